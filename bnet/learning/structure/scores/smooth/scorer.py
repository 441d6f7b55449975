"""Score a family by the better of two models, which are the two parts of its fitted table.

A *regression* on the parents' features finds trends, U-shapes and thresholds with few parameters.
A *table* finds interactions, with each measurement in a few coarse intervals. Labels given labels
always have a table, so the regression of a label adds only what scales tell beyond that.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import inf, prod
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.compiler import fastest
from bnet.dataset.cases import Cases
from bnet.dataset.cuts.fine import MOST_TABLE_CELLS
from bnet.learning.structure.scores.families import (
    WORK_PER_FAMILY,
    Family,
    FamilyScores,
    ParentSet,
    Scorer,
)
from bnet.learning.structure.scores.formulas import Score
from bnet.learning.structure.scores.smooth.coarse import CoarseTables
from bnet.learning.structure.scores.smooth.features import is_scale
from bnet.learning.structure.scores.smooth.regression import neighbour_information
from bnet.learning.structure.scores.smooth.trends import Trends

Number = TypeVar("Number", np.float64, np.intp)

_PRICE_OF_BENDING = 3.0


def uses_order(cases: Cases, score: Score) -> bool:
    """Whether these rows are scored with the help of order."""
    return score.uses_order and any(map(is_scale, cases.variables.values()))


class _Terms(NamedTuple):
    """For each variable as a parent of one child: how many features it brings, and their cost."""

    widths: NDArray[np.intp]
    costs: Array


class SmoothScorer(Scorer):
    def __init__(self, trends: Trends, score: Score, compiles: bool) -> None:
        self._trends, self._is_scale = trends, trends.is_scale
        self._total, self._price = trends.total, score.parameter_price
        self._sizes = np.array([len(counts) for counts in trends.marginals], float)
        self.varies = self._sizes > 1
        self._alone = [trends.score_alone(counts, score) for counts in trends.marginals]
        self._coarse = CoarseTables(trends, score, compiles)
        self._tables = FamilyScores(replace(score, edge_price=0), [self._coarse] * len(self._sizes))
        self._terms: dict[int, _Terms] = {}
        self._corrections: dict[Family, Array] = {}

    def neighbours(self, child: int, parents: Sequence[int]) -> Array:
        gains = np.maximum(
            self._regression_gains(child, parents), self._table_gains(child, parents)
        )
        gains[self._too_large(child, parents)] = -inf
        return gains + self._alone[child]

    def ceiling(self, child: int, parents: Sequence[int]) -> float:
        return 0 if self._cells([*parents, child]) <= MOST_TABLE_CELLS else -inf

    def work(self, child: int, parents: Sequence[int]) -> float:
        tables = self._tables_needed(child, frozenset(parents))
        return 3 * WORK_PER_FAMILY + sum(self._tables.work(*family) for family in tables)

    def prefetch(self, families: Sequence[Family]) -> int:
        needed = dict.fromkeys(table for one in families for table in self._tables_needed(*one))
        list(self._tables.prepare(needed))
        return len(families)

    def _regression_gains(self, child: int, parents: Sequence[int]) -> Array:
        """What each neighbour scores above the child alone, as a regression."""
        gains = self._regressed(child, parents)
        if self._is_scale[child]:
            return gains
        labels = self._labels(parents)
        if (child, labels) not in self._corrections:
            table = self._tables.neighbours(child, labels) - self._coarse.alone[child]
            is_same = len(labels) == len(parents)
            extra = table - (gains if is_same else self._regressed(child, sorted(labels)))
            self._corrections[child, labels] = np.where(self._is_scale, extra[child], extra)
        return gains + self._corrections[child, labels]

    def _regressed(self, child: int, parents: Sequence[int]) -> Array:
        if child not in self._terms:
            self._terms[child] = self._terms_of(child)
        widths, costs = self._terms[child]
        family = np.array([*parents, child])
        factors = self._small_sample_factors(_neighbour_sums(widths, family))
        wanted = np.where(self._too_large(child, parents), 0, widths)
        fits = self._total * self._information(family, wanted)
        return np.asarray(fits - _neighbour_sums(costs, family) * factors)

    def _small_sample_factors(self, features: NDArray[np.intp]) -> Array:
        """As in the corrected AIC, weights cost more as their features use up the rows."""
        return np.asarray(self._total / np.maximum(self._total - features - 2, 0.5))

    def _information(self, family: NDArray[np.intp], widths: NDArray[np.intp]) -> Array:
        trends = self._trends
        entropies = trends.features[family[-1]].entropies
        work = len(widths) * (sum(widths[family].tolist()) + len(entropies)) ** 2
        information = fastest(neighbour_information, work)
        return information(trends.correlations, trends.starts, widths, family, entropies)

    def _terms_of(self, child: int) -> _Terms:
        """The formula for Gaussians can claim more for a pair than its crosstab holds, as when a
        rare state goes with another. Such a parent pays the excess back."""
        widths = self._chosen_widths(child)
        claimed = self._information(np.array([child]), widths)
        excess = np.maximum(claimed - self._trends.information[child], 0)
        costs = self._costs_of_weights(child, widths, self._is_scale)
        return _Terms(widths, costs + self._total * excess)

    def _costs_of_weights(
        self, child: int, widths: NDArray[np.intp], is_scale: NDArray[np.bool_] | bool
    ) -> Array:
        """With the price of choosing how far a scale's curve may bend."""
        weights = len(self._trends.features[child].entropies) * widths
        return np.asarray(self._price * weights + _PRICE_OF_BENDING * (is_scale & (widths > 1)))

    def _table_gains(self, child: int, parents: Sequence[int]) -> Array:
        """What each neighbour scores above the child alone, as a table of coarse states."""
        if not self._may_have_table(child, parents):
            return np.full(len(self._sizes), -inf)
        gains = self._tables.neighbours(child, frozenset(parents)) - self._coarse.alone[child]
        return np.where(gains > 0, gains, -inf)  # as for the tables that were not counted

    def _may_have_table(self, child: int, parents: Collection[int]) -> bool:
        """Whether the smallest neighbour's table would pay, if it fitted perfectly."""
        fewer = sorted(parents, key=self._coarse.sizes.__getitem__)[:-1]
        return not fewer or self._coarse.ceiling(child, fewer) > self._coarse.alone[child]

    def _tables_needed(self, child: int, parents: ParentSet) -> list[Family]:
        sets = [parents] if self._may_have_table(child, parents) else []
        if not self._is_scale[child]:
            sets.append(self._labels(parents))
        return [(child, chosen) for chosen in dict.fromkeys(sets)]

    def _chosen_widths(self, child: int) -> NDArray[np.intp]:
        """How many features each parent enters with: all of a label's, and of a scale's as many as
        pay when it is the only parent."""
        correlations, starts = self._trends.correlations, self._trends.starts
        outputs = len(self._trends.features[child].entropies)
        squares = (correlations[starts[child] : starts[child] + outputs] ** 2).sum(axis=0)
        widths = np.diff(starts)
        degrees = np.arange(1, widths.max() + 1)
        if not outputs or not len(degrees):
            return widths
        places = np.minimum(starts[:-1, None] + degrees, starts[1:, None]) - 1
        explained = (squares[places] * (degrees <= widths[:, None])).cumsum(axis=1) / outputs
        fits = -self._total * outputs / 2 * np.log(np.maximum(1 - explained, 1e-9))
        costs = self._costs_of_weights(child, degrees, True) * self._small_sample_factors(degrees)
        merits = fits - costs
        return np.where(self._is_scale, np.minimum(merits.argmax(axis=1) + 1, widths), widths)

    def _too_large(self, child: int, parents: Sequence[int]) -> NDArray[np.bool_]:
        """For each variable, whether the fitted table has no room for it as a further parent."""
        too_large = self._sizes > MOST_TABLE_CELLS / self._cells([*parents, child])
        too_large[[*parents, child]] = False
        return too_large

    def _labels(self, variables: Collection[int]) -> ParentSet:
        return frozenset(variable for variable in variables if not self._is_scale[variable])

    def _cells(self, variables: Sequence[int]) -> float:
        return float(prod(map(self._sizes.item, variables)))


def _neighbour_sums(amounts: NDArray[Number], family: NDArray[np.intp]) -> NDArray[Number]:
    """The parents' total as each variable joins or leaves. The ``family`` ends in the child."""
    changes = amounts.copy()
    changes[family] *= -1
    changes[family[-1]] = 0
    changes += amounts[family[:-1]].sum()
    return changes
