"""Fill gaps with draws from the current graph: the E-step of stochastic structural EM.

Each gap is redrawn given its Markov blanket, so the cost does not depend on how hard exact
inference in the graph would be.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from bnet.data.columns import GAP, combine
from bnet.inference.draws import Sampler
from bnet.learning.cases import Cases
from bnet.learning.counting import count
from bnet.learning.tables import probabilities
from bnet.limits import DEFAULT_MEMORY_LIMIT, check_memory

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
            gappy = np.any([cases.codes[name] == GAP for name in cases.with_gaps], axis=0)
            draws = np.where(gappy, np.ceil(cases.weights * copies), 1)
            advice = 'Scale the weights down, or pass missing="state".'
            needed = int(draws.sum()) * (_BYTES_PER_CELL * len(cases.codes) + _BYTES_PER_ROW)
            check_memory(
                needed, DEFAULT_MEMORY_LIMIT, "Drawing the gaps of these weighted rows", advice
            )
            self.unit, repeats = 1, draws.astype(np.intp)
            cases = replace(cases, weights=cases.weights / draws)
        self.cases = cases.take(np.repeat(np.arange(cases.rows), repeats))
        codes = self.cases.codes
        self._gaps = {name: np.flatnonzero(codes[name] == GAP) for name in sorted(cases.with_gaps)}
        self.share = sum(map(len, self._gaps.values())) / self.cases.rows / len(codes)
        self.redraw(dict.fromkeys(codes, ()))
        self.cases = replace(self.cases, with_gaps=frozenset())

    def redraw(self, parents: Mapping[str, Sequence[str]]) -> None:
        """Fit the graph to the rows as they are, then draw every gap again."""
        families = [(*own, name) for name, own in parents.items()]
        families = [family for family in families if not self._gaps.keys().isdisjoint(family)]
        holders: dict[str, list[tuple[tuple[str, ...], np.ndarray]]] = {}
        for family, counts in zip(families, count(self.cases, families), strict=True):
            logs = np.log(probabilities(counts * self.unit, 1 / counts.shape[-1]))
            for name in family:
                holders.setdefault(name, []).append((family, logs))
        codes = self.cases.codes
        for name, all_rows in self._gaps.items():
            states = np.arange(len(self.cases.variables[name].states))
            for rows in np.array_split(all_rows, len(all_rows) * len(states) // _BLOCK_CELLS + 1):
                codes[name][rows] = 0
                total = np.zeros((len(states), len(rows)))
                for family, logs in holders[name]:
                    cells = combine([codes[member][rows] for member in family], logs.shape)
                    stride = prod(logs.shape[family.index(name) + 1 :])
                    total += logs.take(cells + stride * states[:, None])
                sampler = Sampler(np.exp(total - total.max(axis=0)).T)
                codes[name][rows] = sampler.draw(np.arange(len(rows)), self._random, len(rows))
