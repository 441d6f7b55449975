"""Fill gaps with draws from the current graph: the E-step of stochastic structural EM.

Each gap is redrawn given its Markov blanket, so the cost does not depend on how hard exact
inference in the graph would be.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from bnet.data.columns import GAP, combine
from bnet.inference.draws import Sampler
from bnet.learning.cases import Cases
from bnet.learning.counting import count
from bnet.learning.tables import probabilities

_ENOUGH_ROWS = 10_000
_MOST_COPIES = 20
_BLOCK_CELLS = 2**20


class Completion:
    """Copies of the rows, each with its own draws. A copy is worth ``unit`` of a row."""

    def __init__(self, cases: Cases, random: np.random.Generator) -> None:
        """The rows must be in an order that does not depend on how they were given."""
        copies = min(max(_ENOUGH_ROWS // cases.rows, 1), _MOST_COPIES)
        codes = {name: np.tile(column, copies) for name, column in cases.codes.items()}
        weights = None if cases.weights is None else np.tile(cases.weights, copies)
        self.unit, self._random = 1 / copies, random
        self._gaps = {name: np.flatnonzero(codes[name] == GAP) for name in sorted(cases.with_gaps)}
        self.cases = replace(cases, codes=codes, weights=weights, rows=cases.rows * copies)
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
