"""Score the families of discrete variables: count the rows, then apply a ``TableScore``."""

from collections.abc import Sequence
from itertools import accumulate
from math import inf, prod

import numpy as np

from bnet._support.arrays import Array
from bnet._support.limits import CELL_BYTES, DEFAULT_MEMORY_LIMIT, format_bytes
from bnet.dataset.cases import Cases
from bnet.errors import ColumnName, Option, TooLarge
from bnet.learning.statistics.neighbours.sums import Request, Sums
from bnet.learning.structure.scores.families import WORK_PER_FAMILY, Family, Scorer
from bnet.learning.structure.scores.formulas import Score
from bnet.learning.structure.scores.tables import table_score

MOST_CELLS = 2**22
"""A search gives no variable a table larger than this."""

_MOST_COUNT_BYTES = DEFAULT_MEMORY_LIMIT // 4


class DiscreteScorer(Scorer):
    def __init__(self, cases: Cases, score: Score, compiles: bool) -> None:
        self._score, self._rows, self._names = score, cases.rows, list(cases.variables)
        self.sizes = cases.shape(cases.variables)
        self._starts = np.cumsum([0, *self.sizes])
        self.varies = np.array(self.sizes) > 1
        self._width, self._most_states = sum(self.sizes), max(self.sizes)

        # Each cell of a table that has rows is counted beside every state of every variable.
        room = _MOST_COUNT_BYTES // (CELL_BYTES * self._width)
        if self._most_states > room:
            raise self._too_many_states()
        always_fits = self._rows * self._most_states <= room
        self._most_cells = MOST_CELLS if always_fits else min(MOST_CELLS, room)

        self._sums = Sums(cases, compiles)
        self._table_score = table_score(score, compiles, 0 if cases.is_weighted else cases.rows)

    def neighbours(self, child: int, parents: Sequence[int]) -> Array:
        family, beside = [*parents, child], self.request(child, parents).beside
        counted = self._sums.counts(family, beside)
        if beside is None:
            scores = self._table_score.neighbours(np.array(family), self._starts, counted)
        else:
            columns = [*family, *beside]
            starts = np.array([0, *accumulate([self.sizes[column] for column in columns])])
            scores = np.full(len(self.sizes), -inf)
            scores[columns] = self._table_score.neighbours(np.arange(len(family)), starts, counted)
        cells = self._cells(family)
        if cells * self._most_states > self._most_cells:
            too_large = cells * np.array(self.sizes) > self._most_cells
            too_large[family] = False
            scores[too_large] = -inf
        return scores

    def ceiling(self, child: int, parents: Sequence[int]) -> float:
        """Even a perfect fit scores no more than minus its penalty."""
        return -self._score.table_cost(self._cells(parents), self.sizes[child])

    def work(self, child: int, parents: Sequence[int]) -> float:
        cells = min(self._cells(parents), self._rows) * self.sizes[child]
        return WORK_PER_FAMILY + (cells + self._rows / 64) * self._width

    def prefetch(self, families: Sequence[Family]) -> int:
        requests = (self.request(child, sorted(parents)) for child, parents in families)
        return self._sums.prefetch(requests, len(families))

    def request(self, child: int, parents: Sequence[int]) -> Request:
        self._checked_cells([*parents, child])
        return Request((*parents, child))

    def _cells(self, variables: Sequence[int]) -> int:
        return prod([self.sizes[variable] for variable in variables])

    def _checked_cells(self, family: Sequence[int]) -> int:
        cells = self._cells(family)
        if cells > self._most_cells:  # only the user's own edges can make it so
            raise TooLarge(
                "The required and start edges give ",
                ColumnName(self._names[family[-1]]),
                f" a table of {cells:,} cells, and this search allows {self._most_cells:,}. "
                "Give it fewer parents.",
            )
        return cells

    def _too_many_states(self) -> TooLarge:
        name = self._names[self.sizes.index(self._most_states)]
        return TooLarge(
            f"Searching with the {self._most_states:,} states of ",
            ColumnName(name),
            f" needs over {format_bytes(DEFAULT_MEMORY_LIMIT)} of memory. "
            "Merge its rare states, or pass ",
            Option("ignore", [name]),
            ".",
        )
