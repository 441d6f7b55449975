"""Score the families of Gaussian variables, from one matrix of correlations."""

from collections.abc import Sequence
from math import e, exp, inf, log, pi, sqrt
from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import compiled, kernel
from bnet.dataset.cases import Cases
from bnet.learning.statistics.gaussians import GaussianFamily
from bnet.learning.statistics.neighbours.products import Scaling
from bnet.learning.statistics.regression import (
    NOISE,
    column_variances,
    correlations_of,
    least_variance,
    standardising_factors,
)
from bnet.learning.structure.scores.families import Scorer
from bnet.learning.structure.scores.formulas import Score

_COLLINEAR_FACTOR = 1e10
_VECTOR = 8  # a loop whose length is a multiple of this runs wholly in vector instructions


class Standardised(NamedTuple):
    """The continuous columns, as a search sees them."""

    scaling: Scaling
    correlations: Array
    """With zeros for a constant column."""
    log_variances: Array
    """A constant column has only its size for a scale."""

    @classmethod
    def of(cls, cases: Cases) -> "Standardised":
        *others, last = cases.continuous
        moments = cases.total(GaussianFamily(last, (), tuple(others)).count)
        variances = column_variances(moments)
        floors = list(map(least_variance, variances.tolist(), moments.mean.tolist()))
        scaling = Scaling(moments.mean, standardising_factors(moments))
        return cls(scaling, correlations_of(moments), np.log(floors) - log(NOISE))


class GaussianScorer(Scorer):
    """A score takes microseconds, so the search over orders calls the kernel for itself."""

    def __init__(self, cases: Cases, score: Score, compiles: bool) -> None:
        columns = Standardised.of(cases)
        self.correlations = columns.correlations
        self.varies = columns.scaling.factors > 0
        self.total = float(cases.total_weight * score.unit)
        self.baselines = -self.total / 2 * (columns.log_variances + log(2 * pi * e))
        """Each variable's log-likelihood without parents."""
        inputs = np.arange(len(self.varies) + 1.0)
        self.costs = score.gaussian_cost(np.ones_like(inputs), inputs)
        """The penalty for each number of parents."""
        self._tolerance = score.tolerance
        self._kernel = compiled(gaussian_neighbours) if compiles else gaussian_neighbours
        self._best_fits: dict[int, float] = {}

    def neighbours(self, child: int, parents: Sequence[int]) -> Array:
        family = np.array([*parents, child])
        scores = self._kernel(self.correlations, family, self.total, self.costs, False)
        return np.asarray(scores + self.baselines[child])

    def ceiling(self, child: int, parents: Sequence[int]) -> float:
        """The fit with every parent, unless so many would leave too few rows to spare."""
        count = len(self.varies)
        if 2 * (count + 1) > self.total:
            return inf
        if child not in self._best_fits:
            fit = self.neighbours(child, [other for other in range(count) if other != child])
            self._best_fits[child] = fit[child] + self.costs[count - 1] + self._tolerance
        return float(self._best_fits[child] - self.costs[len(parents)])


@kernel
def gaussian_neighbours(
    correlations: Array, family: Integers, total: float, costs: Array, only_gains: bool
) -> Array:
    """The scores of a family's neighbours, for standardised columns and up to a constant.

    With ``only_gains``, an addition that would lower the score gets -inf, which saves its log.
    """
    child, count, columns = family[-1], len(family) - 1, len(correlations)
    projections = _orthogonalise(correlations, family[:-1])
    squares, products = np.zeros(projections.shape[1]), np.zeros(projections.shape[1])
    for i in range(count):
        share = projections[i, child]
        for column in range(len(squares)):
            squares[column] += projections[i, column] ** 2
            products[column] += share * projections[i, column]
    residual = correlations[child, child] - squares[child]

    scores = np.full(columns, -inf)
    # A line that needs over half the rows fits them by accident.
    if count == 0 or 2 * (count + 2) <= total:
        enough = residual * exp(-2 * (costs[count + 1] - costs[count]) / total)
        for column in range(columns):
            variance = 1 - squares[column]  # what the parents leave of the column
            covariance = correlations[child, column] - products[column]
            left = residual - covariance**2 / variance if variance > NOISE else residual
            if left < enough or not only_gains:
                scores[column] = _fit(left, count + 1, total) - costs[count + 1]
    for i in range(count):
        slope, precision = products[columns + i], squares[columns + i]
        left = residual + slope**2 / precision
        scores[family[i]] = _fit(left, count - 1, total) - costs[count - 1]
    scores[child] = _fit(residual, count, total) - costs[count]
    return scores


@kernel
def _orthogonalise(correlations: Array, parents: Integers) -> Array:
    """Make the parents orthogonal by Cholesky's method, and project every column on each.

    The columns are followed by the inverse of the Cholesky factor. Lines of zeros come last, so
    that four lines can be taken off at a time.
    """
    columns = len(correlations)
    width = -(-(columns + len(parents)) // _VECTOR) * _VECTOR
    lines, line = np.zeros((len(parents) + 3, width)), np.empty(width)
    for i, parent in enumerate(parents):
        for column in range(width):
            line[column] = correlations[parent, column] if column < columns else 0
        line[columns + i] = 1
        for j in range(0, i, 4):
            a, b = lines[j, parent], lines[j + 1, parent]
            c, d = lines[j + 2, parent], lines[j + 3, parent]
            for column in range(width):
                line[column] -= (a * lines[j, column] + b * lines[j + 1, column]) + (
                    c * lines[j + 2, column] + d * lines[j + 3, column]
                )
        if line[parent] > NOISE:
            factor = 1 / sqrt(line[parent])
        else:  # the earlier parents fix this one, so it explains nothing, and any of them can go
            factor = _COLLINEAR_FACTOR
            line[:columns] = 0
        for column in range(width):
            lines[i, column] = factor * line[column]
    return lines


@kernel
def _fit(residual: float, parents: int, total: float) -> float:
    """An exact fit gets the least variance, but only if it has rows to spare."""
    if residual <= NOISE:
        residual = NOISE if 2 * (parents + 1) <= total else 1.0
    return -total / 2 * log(residual)
