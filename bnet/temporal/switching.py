"""The mean and sd of a forecast in which unknown states choose the rows of Gaussians.

Such a belief is a mixture that grows with every step. But the future has no findings, so merging
the components that later tables cannot tell apart leaves every mean and covariance exact.
"""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices
from bnet._support.limits import CELL_BYTES, check_memory
from bnet.model.dynamic import split_lag
from bnet.model.moments import Moments
from bnet.model.table import Table

Node: TypeAlias = tuple[str, int]
"""A variable and its step, where 0 is the first of the future."""

_SEQUENCE: Node = ("", 0)
"""A state that keeps the components of each sequence apart."""
_COPIES = 4  # of the covariances, while components are merged


class Belief(NamedTuple):
    """A mixture of Gaussians. Its arrays go by component, and each of those has its own states."""

    chances: Array
    states: dict[Node, Indices]
    gaussians: list[Node]
    means: Array
    covariances: Array

    def draw(self, count: int, random: np.random.Generator) -> dict[Node, NDArray[Any]]:
        """If all components have the same Gaussians."""
        chosen = random.choice(len(self.chances), count, p=self.chances)
        sds = np.sqrt(self.covariances[0].diagonal())
        units = np.where(sds > 0, sds, 1)  # so that large variances do not drown small ones
        variances, directions = np.linalg.eigh(self.covariances[0] / np.outer(units, units))
        noise = random.standard_normal((count, len(sds))) * np.sqrt(variances.clip(0))
        numbers = self.means[0] + sds * (noise @ directions.T)
        draws = dict(zip(self.gaussians, numbers.T, strict=True))
        return draws | {node: codes[chosen] for node, codes in self.states.items()}


def switching_moments(
    target: str, future: Sequence[Sequence[Table]], endings: Sequence[Belief], memory_limit: float
) -> Array:
    """A mean and an sd for each ending and each step of the ``future``, whose tables come parents
    first. The endings are about the same variables."""
    turns: list[tuple[Table, int, set[Node]]] = []
    needed = {_SEQUENCE}
    for time in reversed(range(len(future))):
        for table in reversed(future[time]):
            if (table.name, time) in needed or table.name == target:
                turns.append((table, time, needed))
                needed = needed - {(table.name, time)} | {node_of(p, time) for p in table.parents}

    mixture = _merged(_stacked(endings), needed)
    found = np.zeros((2, len(endings), len(future)))
    for table, time, needed_later in reversed(turns):
        count = len(mixture.chances) * (len(table.states) or 1)
        cells = count * (len(mixture.states) + _COPIES * (len(mixture.gaussians) + 1) ** 2)
        check_memory(CELL_BYTES * cells, memory_limit, "The exact forecast")
        mixture = (_with_states if table.variable else _with_gaussian)(mixture, table, time)
        if table.name == target:
            found[..., time] = _means_and_sds(mixture, table)
        mixture = _merged(mixture, needed_later)
    return found.reshape(2, -1)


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


def _with_states(mixture: Belief, table: Table, time: int) -> Belief:
    """Each component splits into one for each state."""
    chances = mixture.chances[:, None] * _rows_of(table, time, mixture)
    old, new_states = chances.nonzero()
    states = {node: codes[old] for node, codes in mixture.states.items()}
    return Belief(
        chances[old, new_states],
        states | {(table.name, time): new_states},
        mixture.gaussians,
        mixture.means[old],
        mixture.covariances[old],
    )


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
