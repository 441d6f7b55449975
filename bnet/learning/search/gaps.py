"""Fill gaps with draws from the current graph: the E-step of stochastic structural EM.

Each gap is redrawn given its Markov blanket, so the cost does not depend on how hard exact
inference in the graph would be.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from bnet.data.columns import combine
from bnet.inference.draws import Sampler
from bnet.learning.cases import Cases
from bnet.learning.counting import count
from bnet.learning.gaussians import GaussianFamily, gaussian_families
from bnet.learning.regression import parameters
from bnet.learning.tables import probabilities
from bnet.limits import DEFAULT_MEMORY_LIMIT, check_memory
from bnet.model.rows import Array

_ENOUGH_ROWS = 10_000
_MOST_COPIES = 20
_BYTES_PER_CELL, _BYTES_PER_ROW = 8, 64
_BLOCK_CELLS = 2**20


class Completion:
    """Copies of the rows, each with its own draws. A copy is worth ``unit`` times its weight."""

    def __init__(self, cases: Cases, random: np.random.Generator) -> None:
        """The rows must be in an order that does not depend on how they were given."""
        copies = min(max(int(_ENOUGH_ROWS / cases.total_weight), 1), _MOST_COPIES)
        self.unit, self._random = 1 / copies, random
        repeats: Any = copies
        if cases.weights is not None:
            # One draw cannot stand for many rows: its noise would be scored as evidence.
            gappy = cases.gaps(*cases.with_gaps)
            draws = np.where(gappy, np.ceil(cases.weights * copies), 1)
            advice = 'Scale the weights down, or pass missing="state".'
            needed = int(draws.sum()) * (_BYTES_PER_CELL * len(cases.columns) + _BYTES_PER_ROW)
            check_memory(
                needed, DEFAULT_MEMORY_LIMIT, "Drawing the gaps of these weighted rows", advice
            )
            self.unit, repeats = 1, draws.astype(np.intp)
            cases = replace(cases, weights=cases.weights / draws)
        self.cases = cases.take(np.repeat(np.arange(cases.rows), repeats))
        codes = self.cases.columns
        self._gaps = {
            name: np.flatnonzero(self.cases.gaps(name)) for name in sorted(cases.with_gaps)
        }
        self.share = sum(map(len, self._gaps.values())) / self.cases.rows / len(codes)
        self.redraw(dict.fromkeys(codes, ()))
        self.cases = replace(self.cases, with_gaps=frozenset())

    def redraw(self, parents: Mapping[str, Sequence[str]]) -> None:
        """Fit the graph to the rows as they are, then draw every gap again."""
        cases, gaps = self.cases, self._gaps.keys()
        families = [(*parents[name], name) for name in cases.variables]
        families = [family for family in families if not gaps.isdisjoint(family)]
        tables: dict[str, list[tuple[tuple[str, ...], Array]]] = {}
        for family, counts in zip(families, count(cases, families), strict=True):
            logs = np.log(probabilities(counts * self.unit, 1 / counts.shape[-1]))
            for name in family:
                tables.setdefault(name, []).append((family, logs))
        lines: dict[str, list[tuple[GaussianFamily, Array]]] = {}
        for gaussian in gaussian_families(parents, cases.variables, DEFAULT_MEMORY_LIMIT).values():
            if not gaps.isdisjoint(gaussian.columns):
                values = parameters(gaussian.count(cases).scaled(self.unit))
                for name in gaussian.columns:
                    lines.setdefault(name, []).append((gaussian, values))
        for name, rows in self._gaps.items():
            if name not in cases.variables:
                self._draw_numbers(name, rows, lines[name])
                continue
            blocks = len(rows) * len(cases.variables[name].states) // _BLOCK_CELLS + 1
            for block in np.array_split(rows, blocks):
                self._draw_states(name, block, tables[name], lines.get(name, []))

    def _draw_states(
        self,
        name: str,
        rows: Any,
        tables: Sequence[tuple[Sequence[str], Array]],
        lines: Sequence[tuple[GaussianFamily, Array]],
    ) -> None:
        columns, states = self.cases.columns, np.arange(len(self.cases.variables[name].states))
        total = np.zeros((len(states), len(rows)))
        for state in states if lines else ():
            columns[name][rows] = state
            for family, values in lines:
                residuals, own = self._residuals(family, values, rows)
                total[state] -= residuals**2 / 2 + np.log(own[1])
        columns[name][rows] = 0
        for members, logs in tables:
            cells = combine([columns[member][rows] for member in members], logs.shape)
            stride = prod(logs.shape[members.index(name) + 1 :])
            total += logs.take(cells + stride * states[:, None])
        sampler = Sampler(np.exp(total - total.max(axis=0)).T)
        columns[name][rows] = sampler.draw(np.arange(len(rows)), self._random, len(rows))

    def _draw_numbers(
        self, name: str, rows: Any, lines: Sequence[tuple[GaussianFamily, Array]]
    ) -> None:
        """Each equation that holds the variable pulls on it in proportion to its precision."""
        column, precision, pull = self.cases.columns[name], 0.0, 0.0
        column[rows] = np.nan_to_num(column[rows], nan=column[~np.isnan(column)][0])
        for family, values in lines:
            residuals, own = self._residuals(family, values, rows)
            slope = (1 if name == family.name else -own[2 + family.inputs.index(name)]) / own[1]
            precision, pull = precision + slope**2, pull - slope * residuals
        column[rows] += pull / precision + self._random.standard_normal(len(rows)) / precision**0.5

    def _residuals(self, family: GaussianFamily, values: Array, rows: Any) -> tuple[Array, Array]:
        """In units of the sd, with each row's parameters."""
        columns = self.cases.columns
        own = values[tuple(columns[switch.name][rows] for switch in family.switches)].T
        residuals = columns[family.name][rows] - own[0]
        for weight, parent in zip(own[2:], family.inputs, strict=True):
            residuals = residuals - weight * columns[parent][rows]
        return residuals / own[1], own
