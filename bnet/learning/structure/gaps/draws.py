"""Draw the gaps of one partition again, each given its Markov blanket."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array, Indices
from bnet._support.limits import DEFAULT_MEMORY_LIMIT, check_memory
from bnet.data.frames.columns import combine
from bnet.dataset.cases import Cases, in_sorted_order
from bnet.errors import Option
from bnet.inference.sampling.draws import Sampler
from bnet.learning.statistics.gaussians import GaussianFamily
from bnet.learning.statistics.set_values import with_indicators

_BYTES_PER_CELL = 8
_BYTES_PER_ROW = 64
_BLOCK_CELLS = 2**20


class Blanket(NamedTuple):
    """The fitted families that hold a variable."""

    tables: list[tuple[Sequence[str], Array]]
    """The members of each discrete family, and the logs of its table."""
    regressions: list[tuple[GaussianFamily, Array]]
    """Each Gaussian family, and the intercept, sd and weights of each configuration."""


@dataclass(frozen=True)
class FilledRows:
    """One partition's rows, and where their gaps were."""

    cases: Cases
    gaps: dict[str, Indices]

    @classmethod
    def of(cls, copies: int, partition: Cases) -> FilledRows:
        cases, repeats = in_sorted_order(partition), np.array(copies)
        if cases.weights is not None:
            # One draw cannot stand for many rows: its noise would be scored as evidence.
            draws = np.where(cases.gaps(*cases.with_gaps), np.ceil(cases.weights * copies), 1)
            check_memory(
                int(draws.sum()) * (_BYTES_PER_CELL * len(cases.columns) + _BYTES_PER_ROW),
                DEFAULT_MEMORY_LIMIT,
                "Drawing the missing values of these weighted rows",
                "Scale the weights down, or pass ",
                Option("missing", "state"),
                ".",
            )
            cases, repeats = replace(cases, weights=cases.weights / draws), draws.astype(np.intp)
        cases = cases.take(np.repeat(np.arange(cases.rows), repeats))
        return cls(cases, {name: np.flatnonzero(cases.gaps(name)) for name in cases.with_gaps})

    def redrawn(
        self, names: Iterable[str], blankets: Mapping[str, Blanket], random: np.random.Generator
    ) -> FilledRows:
        """In a copy, since a worker may have to repeat this after another has failed."""
        cases = with_indicators(self.cases)
        for name in names:
            rows = self.gaps.get(name)
            if rows is None or not len(rows):
                continue
            cases.columns[name] = cases.columns[name].copy()
            if name not in cases.variables:
                _draw_numbers(cases, name, rows, blankets[name], random)
                continue
            blocks = len(rows) * cases.shape([name])[0] // _BLOCK_CELLS + 1
            for block in np.array_split(rows, blocks):
                _draw_states(cases, name, block, blankets[name], random)
        return FilledRows(cases.only(list(self.cases.columns)), self.gaps)


def _draw_states(
    cases: Cases, name: str, rows: Indices, blanket: Blanket, random: np.random.Generator
) -> None:
    column, states = cases.columns[name], np.arange(len(cases.variables[name].states))
    logs = np.zeros((len(states), len(rows)))
    for state in states if blanket.regressions else ():
        column[rows] = state
        for family, values in blanket.regressions:
            residuals, (_, sd, *_) = _residuals(cases, family, values, rows)
            logs[state] -= residuals**2 / 2 + np.log(sd)
    column[rows] = 0
    for members, table in blanket.tables:
        cells = combine([cases.columns[member][rows] for member in members], table.shape)
        stride = prod(table.shape[members.index(name) + 1 :])
        logs += table.take(cells + stride * states[:, None])
    sampler = Sampler(np.exp(logs - logs.max(axis=0)).T)
    column[rows] = sampler.draw(np.arange(len(rows)), random, len(rows))


def _draw_numbers(
    cases: Cases, name: str, rows: Indices, blanket: Blanket, random: np.random.Generator
) -> None:
    """Each equation that holds the variable pulls on it in proportion to its precision."""
    column = cases.columns[name]
    any_intercept = blanket.regressions[0][1].flat[0]
    column[rows] = np.nan_to_num(column[rows], nan=any_intercept)  # before the first draw
    precision, pull = 0.0, 0.0
    for family, values in blanket.regressions:
        residuals, (_, sd, *weights) = _residuals(cases, family, values, rows)
        slope = (1 if name == family.name else -weights[family.continuous_parents.index(name)]) / sd
        precision += slope**2
        pull -= slope * residuals
    column[rows] += pull / precision + random.standard_normal(len(rows)) / precision**0.5


def _residuals(
    cases: Cases, family: GaussianFamily, values: Array, rows: Indices
) -> tuple[Array, Array]:
    """In units of the sd, with each row's parameters."""
    columns = cases.columns
    by_row = values[tuple(columns[parent.name][rows] for parent in family.discrete_parents)].T
    intercept, sd, *weights = by_row
    residuals = columns[family.name][rows] - intercept
    for weight, parent in zip(weights, family.continuous_parents, strict=True):
        residuals -= weight * columns[parent][rows]
    return residuals / sd, by_row
