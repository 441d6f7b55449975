"""A forecast in which unknown states choose the rows of Gaussians, or Gaussians settle intervals.

Such a belief is a mixture that grows with every step. But the future has no findings, so merging
the components that later tables cannot tell apart leaves every mean and covariance exact.
A Gaussian within an interval is taken for one with the same moments, which is an approximation only
if what follows from the interval bears on later steps.
"""

from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices
from bnet._support.limits import CELL_BYTES, check_memory
from bnet._support.normal import parts_between
from bnet.errors import TooLarge
from bnet.model.dynamic import Intervals, lagged, split_lag
from bnet.model.moments import Moments
from bnet.model.table import Table
from bnet.temporal.inference.posterior import NO_PAST, Past, Posterior
from bnet.temporal.inference.schedule import Schedule
from bnet.temporal.inference.steps import Steps
from bnet.temporal.intervals import LEAST_CHANCE, bounds_in_sds

Node: TypeAlias = tuple[str, int]
"""A variable and its step, where 0 is the first of the future."""

_SEQUENCE: Node = ("", 0)
"""A state that keeps the components of each sequence apart."""
_COPIES = 4  # of the covariances, while components are merged
_MOST_PARTS = 2**15  # of one sequence's mixture, beyond which sampling is far quicker


class Belief(NamedTuple):
    """A mixture of Gaussians. Its arrays go by component, and each of those has its own states."""

    chances: Array
    states: dict[Node, Indices]
    gaussians: list[Node]
    means: Array
    covariances: Array

    def draw(self, count: int, random: np.random.Generator) -> dict[Node, NDArray[Any]]:
        chosen = random.choice(len(self.chances), count, p=self.chances)
        sds = np.sqrt(self.covariances.diagonal(axis1=1, axis2=2).clip(min=0))
        units = np.where(sds > 0, sds, 1)  # so that large variances do not drown small ones
        variances, directions = np.linalg.eigh(self.covariances / units[:, None] / units[..., None])
        roots = sds[..., None] * directions * np.sqrt(variances.clip(0))[:, None]
        noise = random.standard_normal((count, len(self.gaussians)))
        numbers = self.means[chosen]
        for place, column in enumerate(noise.T):
            numbers += roots[chosen, :, place] * column[:, None]
        draws = dict(zip(self.gaussians, numbers.T, strict=True))
        return draws | {node: codes[chosen] for node, codes in self.states.items()}


def last_belief(
    schedule: Schedule,
    steps: Steps,
    lags: int,
    intervals: Mapping[str, Intervals],
    memory_limit: float,
    before: Past | None = None,
) -> Belief:
    """The belief in the last steps. A Gaussian that is missing in the very last lies within its
    interval, which the labels may have shown."""
    past = NO_PAST
    means: dict[str, float] = {}
    covariance = np.zeros((0, 0))
    if len(steps) and schedule.families.keys() - steps.complete:
        posterior = Posterior(schedule, steps, memory_limit, past=before)
        past, _ = posterior.as_past()
        if past.band:
            means, covariance = posterior.kalman.last_unknowns(past.band)
    chances = np.exp(past.log_chances)
    possible = np.flatnonzero(chances)
    states = {node_of(name): codes[possible] for name, codes in past.states.items()}
    for name, column in steps.columns.items():
        for lag, value in enumerate(column[::-1][:lags], 1):
            if name in steps.sizes:
                states.setdefault((name, -lag), np.full(len(possible), value, np.intp))
            else:
                means.setdefault(lagged(name, lag), value)
    covariance = np.pad(covariance, (0, len(means) - len(covariance)))
    belief = Belief(
        chances[possible] / chances.sum(),
        states,
        list(map(node_of, means)),
        np.tile(list(means.values()), (len(possible), 1)),
        np.tile(covariance, (len(possible), 1, 1)),
    )
    for name, each in intervals.items():
        if lagged(name, 1) in past.states and (each.gaussian, -1) in belief.gaussians:
            belief = _truncated(belief, each, (name, -1))
    return belief


def mixture_forecast(
    target: Table,
    future: Sequence[Sequence[Table]],
    intervals: Mapping[str, Intervals],
    endings: Sequence[Belief],
    memory_limit: float,
) -> Array:
    """The target's probabilities, or its mean and sd, for each ending and each step of the
    ``future``, whose tables come parents first. The endings are about the same variables."""
    turns: list[tuple[Table, int, set[Node]]] = []
    needed = {_SEQUENCE}
    for table, time in reversed(_in_order_of_use(future, intervals, target)):
        if (table.name, time) in needed or table.name == target.name:
            turns.append((table, time, needed))
            read = [intervals[table.name].gaussian] if table.name in intervals else table.parents
            needed = needed - {(table.name, time)} | {node_of(name, time) for name in read}

    mixture = _merged(_stacked(endings), needed)
    found = np.zeros((len(target.states) or 2, len(endings), len(future)))
    for table, time, needed_later in reversed(turns):
        count = len(mixture.chances) * (len(table.states) or 1)
        cells = count * (len(mixture.states) + _COPIES * (len(mixture.gaussians) + 1) ** 2)
        check_memory(CELL_BYTES * cells, memory_limit, "The exact forecast")
        if table.name in intervals:
            mixture = _with_intervals(mixture, intervals[table.name], (table.name, time))
        elif table.variable:
            mixture = _split(mixture, (table.name, time), _rows_of(table, time, mixture))
        else:
            mixture = _with_gaussian(mixture, table, time)
        if table.name == target.name and table.variable:
            places = mixture.states[table.name, time], mixture.states[_SEQUENCE]
            np.add.at(found[..., time], places, mixture.chances)
        elif table.name == target.name:
            found[..., time] = _means_and_sds(mixture, table)
        mixture = _merged(mixture, needed_later)
    return found.reshape(len(found), -1)


def _in_order_of_use(
    future: Sequence[Sequence[Table]], intervals: Container[str], target: Table
) -> list[tuple[Table, int]]:
    """An interval multiplies the components, so it waits until a child reads it."""
    order = []
    waiting: dict[Node, tuple[Table, int]] = {}
    for time, tables in enumerate(future):
        for table in tables:
            if table.name in intervals and table.name != target.name:
                waiting[table.name, time] = table, time
                continue
            parents = [node_of(parent, time) for parent in table.parents]
            order += [*(waiting.pop(node) for node in parents if node in waiting), (table, time)]
    return order


def _stacked(beliefs: Sequence[Belief]) -> Belief:
    chances, states, gaussians, means, covariances = zip(*beliefs, strict=True)
    joined = {node: np.concatenate([each[node] for each in states]) for node in states[0]}
    joined[_SEQUENCE] = np.arange(len(beliefs)).repeat(list(map(len, chances)))
    return Belief(
        np.concatenate(chances), joined, gaussians[0], np.vstack(means), np.vstack(covariances)
    )


def _means_and_sds(mixture: Belief, table: Table) -> tuple[Array, Array]:
    """Of the newest Gaussian in each sequence, in its own units."""
    means, sds = mixture.means[:, -1], np.sqrt(mixture.covariances[:, -1, -1])
    if table.transform:
        means, sds = table.transform.moments(means, sds)
    sequences = mixture.states[_SEQUENCE]
    centres = np.bincount(sequences, mixture.chances * means)
    squares = sds**2 + (means - centres[sequences]) ** 2
    return np.asarray(centres), np.sqrt(np.bincount(sequences, mixture.chances * squares))


def node_of(name: str, time: int = 0) -> Node:
    variable, lag = split_lag(name)
    return variable, time - lag


def _rows_of(table: Table, time: int, mixture: Belief) -> Array:
    """The row that each component's states choose."""
    rows = table.values[tuple(mixture.states[node_of(p, time)] for p in table.parent_states)]
    return np.broadcast_to(rows, (len(mixture.chances), rows.shape[-1]))


def _split(mixture: Belief, node: Node, probabilities: Array) -> Belief:
    """Each component becomes one for each state that is possible in it."""
    chances = mixture.chances[:, None] * probabilities
    old, new_states = chances.nonzero()
    states = {other: codes[old] for other, codes in mixture.states.items()}
    return Belief(
        chances[old, new_states],
        states | {node: new_states},
        mixture.gaussians,
        mixture.means[old],
        mixture.covariances[old],
    )


def _with_intervals(mixture: Belief, intervals: Intervals, node: Node) -> Belief:
    """Each interval takes its part of the Gaussian."""
    chances, _, _ = parts_between(_standardised(mixture, intervals, node)[0])
    chances[mixture.chances[:, None] * chances <= LEAST_CHANCE] = 0
    parts = np.bincount(mixture.states[_SEQUENCE], np.count_nonzero(chances, axis=1))
    if parts.max() > _MOST_PARTS:
        raise TooLarge(
            f"The exact forecast must follow over {_MOST_PARTS:,} combinations of intervals."
        )
    return _truncated(_split(mixture, node, chances), intervals, node)


def _truncated(mixture: Belief, intervals: Intervals, node: Node) -> Belief:
    """Each component gets the moments that its Gaussian has within its interval."""
    bounds, slopes = _standardised(mixture, intervals, node)
    ends = mixture.states[node][:, None] + np.arange(2)
    _, means, variances = parts_between(np.take_along_axis(bounds, ends, axis=1))
    return mixture._replace(
        means=mixture.means + means * slopes,
        covariances=mixture.covariances + ((variances - 1) * slopes)[:, None] * slopes[..., None],
    )


def _standardised(mixture: Belief, intervals: Intervals, node: Node) -> tuple[Array, Array]:
    """For each component: the bounds in its Gaussian's sds, and how far an sd moves each mean."""
    place = mixture.gaussians.index((intervals.gaussian, node[1]))
    sds = np.sqrt(mixture.covariances[:, place, place])
    slopes = mixture.covariances[:, place] / sds[:, None]
    return bounds_in_sds(intervals.cuts, mixture.means[:, place], sds), slopes


def _with_gaussian(mixture: Belief, table: Table, time: int) -> Belief:
    rows = _rows_of(table, time, mixture)
    intercepts, sds, weights = rows[:, 0], rows[:, 1], rows[:, 2:]
    parents = [mixture.gaussians.index(node_of(p, time)) for p in table.continuous_parents]
    mean = intercepts + (weights * mixture.means[:, parents]).sum(axis=1)
    shared = (weights[:, :, None] * mixture.covariances[:, parents]).sum(axis=1)
    covariances = np.pad(mixture.covariances, [(0, 0), (0, 1), (0, 1)])
    covariances[:, -1, :-1] = covariances[:, :-1, -1] = shared
    covariances[:, -1, -1] = sds**2 + (weights * shared[:, parents]).sum(axis=1)
    return mixture._replace(
        gaussians=[*mixture.gaussians, (table.name, time)],
        means=np.column_stack([mixture.means, mean]),
        covariances=covariances,
    )


def _merged(mixture: Belief, kept: Container[Node]) -> Belief:
    """Over the ``kept`` alone, with one component for each configuration of their states."""
    states = {node: codes for node, codes in mixture.states.items() if node in kept}
    groups = np.zeros(len(mixture.chances), np.intp)
    firsts = groups[:1]
    for codes in states.values():
        joined = groups * (int(codes.max()) + 1) + codes
        _, firsts, groups = np.unique(joined, return_index=True, return_inverse=True)
    places = [place for place, node in enumerate(mixture.gaussians) if node in kept]
    merged = Moments.of(mixture.means.T[places], groups, (len(firsts),), mixture.chances)
    within = mixture.covariances[:, places][:, :, places] * mixture.chances[:, None, None]
    np.add.at(merged.scatter, groups, within)
    return Belief(
        merged.weight,
        {node: codes[firsts] for node, codes in states.items()},
        [mixture.gaussians[place] for place in places],
        merged.mean,
        merged.scatter / merged.weight[:, None, None],
    )
