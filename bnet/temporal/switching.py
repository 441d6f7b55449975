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
from bnet.model.table import Table
from bnet.temporal.inference.posterior import mean_and_sd

Node: TypeAlias = tuple[str, int]
"""A variable and its step, where 0 is the first of the future."""

_COPIES = 4  # of the covariances, while components are merged


class Ending(NamedTuple):
    """The belief in the last steps of a sequence, by names such as ``Rain[t-1]``."""

    chances: Array
    states: dict[str, Indices]
    """For each of the chances."""
    means: dict[str, float]
    """Of the Gaussians, which are independent of those states."""
    root: Array
    """Times its transpose, their covariance."""

    def draw(self, count: int, random: np.random.Generator) -> dict[str, NDArray[Any]]:
        chosen = random.choice(len(self.chances), count, p=self.chances)
        noise = self.root @ random.standard_normal((self.root.shape[1], count))
        draws = {name: self.means[name] + row for name, row in zip(self.means, noise, strict=True)}
        return draws | {name: codes[chosen] for name, codes in self.states.items()}


class _Components(NamedTuple):
    """A mixture of Gaussians, each of which belongs to some states."""

    chances: Array
    states: dict[Node, Indices]
    gaussians: list[Node]
    means: Array
    covariances: Array


def switching_moments(
    target: str, future: Sequence[Sequence[Table]], ending: Ending, memory_limit: float
) -> Array:
    """A mean and an sd for each step of the ``future``, whose tables come parents first."""
    turns: list[tuple[Table, int, set[Node]]] = []
    needed: set[Node] = set()
    for time in reversed(range(len(future))):
        for table in reversed(future[time]):
            if (table.name, time) in needed or table.name == target:
                turns.append((table, time, needed))
                needed = needed - {(table.name, time)} | {_node(p, time) for p in table.parents}

    mixture = _merged(_at_start(ending), needed)
    found = np.zeros((2, len(future)))
    for table, time, needed_later in reversed(turns):
        count = len(mixture.chances) * (len(table.states) or 1)
        cells = count * (len(mixture.states) + _COPIES * (len(mixture.gaussians) + 1) ** 2)
        check_memory(CELL_BYTES * cells, memory_limit, "The exact forecast")
        mixture = (_with_states if table.variable else _with_gaussian)(mixture, table, time)
        if table.name == target:
            sds = np.sqrt(mixture.covariances[:, -1, -1])
            found[:, time] = mean_and_sd(
                mixture.chances, mixture.means[:, -1], sds, table.transform
            )
        mixture = _merged(mixture, needed_later)
    return found


def _node(name: str, time: int = 0) -> Node:
    variable, lag = split_lag(name)
    return variable, time - lag


def _at_start(ending: Ending) -> _Components:
    count, gaussians = len(ending.chances), len(ending.means)
    return _Components(
        ending.chances,
        {_node(name): codes for name, codes in ending.states.items()},
        list(map(_node, ending.means)),
        np.broadcast_to(list(ending.means.values()), (count, gaussians)),
        np.broadcast_to(ending.root @ ending.root.T, (count, gaussians, gaussians)),
    )


def _rows_of(table: Table, time: int, mixture: _Components) -> Array:
    """The row that each component's states choose."""
    rows = table.values[tuple(mixture.states[_node(p, time)] for p in table.parent_states)]
    return np.broadcast_to(rows, (len(mixture.chances), rows.shape[-1]))


def _with_states(mixture: _Components, table: Table, time: int) -> _Components:
    """Each component splits into one for each state."""
    chances = mixture.chances[:, None] * _rows_of(table, time, mixture)
    old, new_states = chances.nonzero()
    states = {node: codes[old] for node, codes in mixture.states.items()}
    return _Components(
        chances[old, new_states],
        states | {(table.name, time): new_states},
        mixture.gaussians,
        mixture.means[old],
        mixture.covariances[old],
    )


def _with_gaussian(mixture: _Components, table: Table, time: int) -> _Components:
    rows = _rows_of(table, time, mixture)
    intercepts, sds, weights = rows[:, 0], rows[:, 1], rows[:, 2:]
    parents = [mixture.gaussians.index(_node(p, time)) for p in table.continuous_parents]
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


def _merged(mixture: _Components, kept: Container[Node]) -> _Components:
    """Over the ``kept`` alone, with one component for each configuration of their states."""
    states = {node: codes for node, codes in mixture.states.items() if node in kept}
    groups = np.zeros(len(mixture.chances), np.intp)
    firsts = groups[:1]
    for codes in states.values():
        joined = groups * (int(codes.max()) + 1) + codes
        _, firsts, groups = np.unique(joined, return_index=True, return_inverse=True)
    chances = np.bincount(groups, mixture.chances).astype(float)
    shares = mixture.chances / chances[groups]

    places = [place for place, node in enumerate(mixture.gaussians) if node in kept]
    means = np.zeros((len(chances), len(places)))
    np.add.at(means, groups, shares[:, None] * mixture.means[:, places])
    offsets = mixture.means[:, places] - means[groups]
    around = mixture.covariances[:, places][:, :, places] + offsets[:, :, None] * offsets[:, None]
    covariances = np.zeros((len(chances), len(places), len(places)))
    np.add.at(covariances, groups, shares[:, None, None] * around)
    return _Components(
        chances,
        {node: codes[firsts] for node, codes in states.items()},
        [mixture.gaussians[place] for place in places],
        means,
        covariances,
    )
