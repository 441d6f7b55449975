"""Tables of coarse states. A large one is counted beside only the parents that it could take."""

from collections.abc import Sequence
from math import prod

import numpy as np

from bnet.dataset.cuts.fine import MOST_TABLE_CELLS
from bnet.learning.statistics.neighbours.sums import Request
from bnet.learning.structure.scores.discrete import DiscreteScorer
from bnet.learning.structure.scores.families import WORK_PER_FAMILY
from bnet.learning.structure.scores.formulas import Score
from bnet.learning.structure.scores.smooth.trends import Trends


class CoarseTables(DiscreteScorer):
    """A new parent may score -inf if the fitted table would be too large, or if the coarse one
    could not pay for its parameters. Among labels alone only the first counts."""

    def __init__(self, trends: Trends, score: Score, compiles: bool) -> None:
        super().__init__(trends.coarse, score, compiles)
        self.alone = [trends.score_alone(counts, score) for counts in trends.coarse_marginals]
        self._fine_sizes = list(map(len, trends.marginals))
        self._scales = set(np.flatnonzero(trends.is_scale).tolist())
        self._within: dict[tuple[int, int], list[int]] = {}

    def work(self, child: int, parents: Sequence[int]) -> float:
        family, _, beside = self.request(child, parents)
        share = 1 if beside is None else (len(family) + len(beside)) / len(self.sizes)
        return WORK_PER_FAMILY + share * (super().work(child, parents) - WORK_PER_FAMILY)

    def request(self, child: int, parents: Sequence[int]) -> Request:
        whole = super().request(child, parents)
        family = whole.discrete
        if self._cells(family) * self._width < 2 * WORK_PER_FAMILY:
            return whole
        most_fine = MOST_TABLE_CELLS // prod([self._fine_sizes[member] for member in family])
        most_coarse = self._most_states
        if (ceiling := self.ceiling(child, parents)) and not self._scales.isdisjoint(family):
            most_coarse = int(self.alone[child] / ceiling)
        additions = self._no_larger_than(most_fine, most_coarse)
        if 2 * len(additions) > len(self.sizes):
            return whole
        return Request(family, beside=tuple([new for new in additions if new not in family]))

    def _no_larger_than(self, most_fine: int, most_coarse: int) -> list[int]:
        if (most_fine, most_coarse) not in self._within:
            fits = np.less_equal(self._fine_sizes, most_fine)
            fits &= np.less_equal(self.sizes, most_coarse)
            self._within[most_fine, most_coarse] = np.flatnonzero(fits).tolist()
        return self._within[most_fine, most_coarse]
