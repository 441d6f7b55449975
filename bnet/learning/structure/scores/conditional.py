"""Score the Gaussians of mixed data. Each has a line for each configuration of its discrete
parents."""

from collections.abc import Sequence
from math import inf, prod

import numpy as np

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import compiled
from bnet.dataset.cases import Cases
from bnet.errors import ColumnName, TooLarge
from bnet.learning.statistics.neighbours.sums import Request, Sums
from bnet.learning.structure.scores.families import WORK_PER_FAMILY, Family, Scorer
from bnet.learning.structure.scores.formulas import Score
from bnet.learning.structure.scores.gaussian import Standardised
from bnet.learning.structure.scores.least_squares import neighbour_likelihoods

MOST_CONFIGURATIONS = 2**12
"""A search gives no Gaussian more configurations of discrete parents than this."""

_INTERCEPT = -1


class ConditionalGaussianScorer(Scorer):
    """Columns are standardised, and a column of ones stands for the intercept."""

    def __init__(self, cases: Cases, score: Score, compiles: bool) -> None:
        self._score, self._rows, self._names = score, cases.rows, list(cases.columns)
        by_kind = {name: place for place, name in enumerate([*cases.variables, *cases.continuous])}
        self._places = [by_kind[name] for name in self._names]
        """Each variable's place when the discrete ones come first."""
        self._by_variable: Integers = np.array(self._places)
        self._first_gaussian = len(cases.variables)

        columns = Standardised.of(cases)
        self._total = cases.total_weight * score.unit
        self._offsets = -self._total / 2 * columns.log_variances
        self._products = cases.total_weight * np.pad(columns.correlations, (0, 1))
        self._products[_INTERCEPT, _INTERCEPT] = cases.total_weight
        self._sums = Sums(cases, compiles, columns.scaling)
        self._shape = cases.shape(cases.variables)
        self._starts = np.cumsum([0, *self._shape])
        self._kernel = compiled(neighbour_likelihoods) if compiles else neighbour_likelihoods
        self._sizes = np.append(self._shape, np.ones(len(cases.continuous)))
        self._is_input = np.arange(len(self._names)) >= self._first_gaussian
        varies = np.append(np.array(self._shape) > 1, columns.scaling.factors > 0)
        self.varies = varies[self._by_variable]

    def neighbours(self, child: int, parents: Sequence[int]) -> Array:
        return self._by_kind(child, parents)[self._by_variable]

    def work(self, child: int, parents: Sequence[int]) -> float:
        return 4 * WORK_PER_FAMILY + self._rows * len(self._names)

    def prefetch(self, families: Sequence[Family]) -> int:
        requests = (self._request(child, sorted(parents)) for child, parents in families)
        return self._sums.prefetch(requests, len(families))

    def _request(self, child: int, parents: Sequence[int]) -> Request:
        places, first = [self._places[member] for member in (*parents, child)], self._first_gaussian
        discrete = [place for place in places if place < first]
        continuous = [place - first for place in places if place >= first]
        configurations = prod([self._shape[parent] for parent in discrete])
        if configurations > MOST_CONFIGURATIONS:  # only the user's own edges can make it so
            raise TooLarge(
                "The required and start edges give ",
                ColumnName(self._names[child]),
                f" {configurations:,} configurations, and a search allows {MOST_CONFIGURATIONS:,}.",
            )
        return Request(tuple(discrete), (_INTERCEPT, *continuous))

    def _by_kind(self, child: int, parents: Sequence[int]) -> Array:
        """The scores of its neighbours, with the discrete variables first."""
        request = self._request(child, parents)
        crosses, by_state = self._sums.products(request)
        continuous, discrete = np.array(request.continuous), np.array(request.discrete, np.int64)
        if not request.discrete:
            crosses = np.vstack([self._products[continuous], self._products.diagonal()])[None]
        sums = crosses * self._score.unit, by_state * self._score.unit
        scores = self._kernel(*sums, continuous, discrete, self._starts, self._total)

        # 1 for a variable that joins the parents, and -1 for one that leaves.
        changes = np.ones(len(scores))
        changes[[self._places[parent] for parent in parents]] = -1
        changes[self._places[child]] = 0
        configurations = (len(by_state) * self._sizes**changes).round()
        inputs = len(continuous) - 2 + changes * self._is_input
        scores += self._offsets[continuous[-1]] - self._score.gaussian_cost(configurations, inputs)
        scores[configurations > MOST_CONFIGURATIONS] = -inf
        if parents:  # lines that need over half the rows fit them by accident
            scores[(changes > 0) & (configurations * (inputs + 1) > self._total / 2)] = -inf
        return scores
