"""A few thousand rows in memory, on which a column is regressed many times."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices
from bnet._support.normal import mass_below
from bnet.dataset.cases import Cases
from bnet.dataset.sample import share_of_rows
from bnet.learning.statistics.regression import least_squares
from bnet.model.cuts import LARGEST

_SAMPLE_ROWS = (300, 3000)
_SAMPLE_CELLS = 1_000_000
_MOST_GROUPS = 12
_LEAST_GROUP_ROWS = 20
_ROWS_PER_REGRESSOR = 8
_MOST_REGRESSORS = 24
_LEAST_COMPLETE_SHARE = 0.25
_RIDGE = 1e-10


class Regression(NamedTuple):
    """Of one continuous column on others, by their places, in each group of rows apart."""

    column: int
    regressors: list[int]
    groups: list[Indices]


class RowSample:
    """The same rows, whatever their order and partitions."""

    def __init__(self, cases: Cases, share: float | None = None) -> None:
        self.names = cases.continuous
        rows = share_of_rows(cases, share or _share(cases))
        self.numbers = np.array([rows.columns[name] for name in self.names], float)
        """By continuous column and row."""
        self.codes = {name: rows.columns[name] for name in cases.variables}
        self.weights = np.ones(rows.rows) if rows.weights is None else rows.weights
        self._experiments = np.zeros(rows.rows, np.intp)
        if rows.experiment_codes is not None:
            self._experiments += rows.experiment_codes

    @cached_property
    def plain(self) -> Array:
        """The continuous columns without any transform, standardised."""
        return self.standardised(self.numbers)

    def size(self, rows: Indices) -> float:
        """How many rows they are worth. Large weights make no chance pattern any surer."""
        return min(len(rows), float(self.weights[rows].sum()))

    def present(self, column: int) -> Indices:
        return np.flatnonzero(~np.isnan(self.numbers[column]))

    def standardised(self, numbers: Array) -> Array:
        """Each column with a mean of 0 and an sd of 1, or all 0 if it is constant. A gap is 0."""
        is_present = ~np.isnan(numbers)
        shares = is_present * self.weights
        shares /= np.maximum(shares.sum(axis=-1, keepdims=True), np.finfo(float).tiny)
        filled = np.where(is_present, numbers, 0)
        deviations = (filled - np.vecdot(filled, shares)[..., None]) * is_present
        sds = np.sqrt(np.vecdot(deviations**2, shares))[..., None]
        return np.asarray(deviations / np.where(sds > 0, sds, 1))

    def regression(
        self, column: int, continuous: Sequence[int] = (), discrete: Sequence[str] = ()
    ) -> Regression:
        """On the first of the ``continuous`` columns, for as long as enough rows have them all, and
        within the commonest configurations of the ``discrete`` ones.

        Experiments are kept apart, since setting a variable shifts whatever depends on it.
        """
        rows = self.present(column)
        enough = len(rows) * _LEAST_COMPLETE_SHARE
        regressors = []
        for other in continuous[:_MOST_REGRESSORS]:
            complete = rows[~np.isnan(self.numbers[other].take(rows))]
            if len(complete) >= enough:
                rows = complete
                regressors.append(other)
        keys = self._experiments[rows]
        for name in discrete:
            codes = self.codes[name][rows].astype(np.intp) + 1  # a gap is a group of its own
            keys = np.unique(keys * (codes.max(initial=0) + 1) + codes, return_inverse=True)[1]
        commonest = np.argsort(-np.bincount(keys), kind="stable")[:_MOST_GROUPS]
        groups = [rows[keys == key] for key in commonest]
        numbers = self.numbers[column]
        usable = [g for g in groups if len(g) >= _LEAST_GROUP_ROWS and np.ptp(numbers[g]) > 0]
        return Regression(column, regressors, usable)

    def telling(self, column: int, count: int) -> list[str]:
        """The discrete columns whose states account for the most of a column's variance."""
        rows = self.present(column)
        weights = self.weights[rows]
        weighted = self.plain[column, rows] * weights

        def explained(name: str) -> float:
            codes = self.codes[name][rows].astype(np.intp) + 1
            totals = np.bincount(codes, weights)
            sums = np.bincount(codes, weighted)[totals > 0]
            return float((sums**2 / totals[totals > 0]).sum()) - 2 * len(sums)

        return [
            n for n in sorted(self.codes, key=explained, reverse=True)[:count] if explained(n) > 0
        ]

    def closest(self, column: int, others: Sequence[int]) -> list[int]:
        """Other continuous columns, most correlated first."""
        others = [other for other in others if other != column]
        closeness = np.abs(self.plain[others] @ (self.plain[column] * self.weights))
        return [others[place] for place in np.argsort(-closeness, kind="stable")]

    def residuals(self, targets: Array, regressors: Array, rows: Indices) -> Array:
        """Of each of the ``targets`` in these rows, after least squares on the first of the
        ``regressors``: as many as the rows can bear."""
        count = len(rows) // _ROWS_PER_REGRESSOR
        design = np.vstack([np.ones(len(rows)), regressors[:count].take(rows, axis=1)])
        shares = self.weights[rows] / self.weights[rows].sum()
        targets = targets.take(rows, axis=1)
        targets = targets - targets[:, :1]  # so that a large offset costs no digits
        return np.asarray(targets - least_squares(design.T, targets.T, shares, _RIDGE).T @ design)

    def mean(self, values: Array, rows: Indices) -> Array:
        """Along the last axis, which runs over these rows."""
        return np.asarray(values @ self.weights[rows] / self.weights[rows].sum())

    def fits(self, regression: Regression) -> Iterator[tuple[Indices, Array, float]]:
        """For each group: its rows, the residuals of the plain column there, and their sd."""
        column, regressors, groups = regression
        for rows in groups:
            [residuals] = self.residuals(self.numbers[[column]], self.plain[regressors], rows)
            yield rows, residuals, sqrt(self.mean(residuals**2, rows))

    def skew(self, regression: Regression) -> tuple[float, float]:
        """That of a column's residuals in its groups, and how many rows they are worth."""
        cubes = size = 0.0
        for rows, residuals, sd in self.fits(regression):
            scores = residuals / (sd or 1)
            cubes += self.size(rows) * float(self.mean(scores**2 * scores, rows))
            size += self.size(rows)
        return (cubes / size, size) if size else (0, 0)

    def expected_negatives(self, regression: Regression) -> float:
        """How many rows a plain Gaussian would put below 0."""
        count = 0.0
        for rows, residuals, sd in self.fits(regression):
            if sd:
                shares = shares_below_zero((self.numbers[regression.column, rows] - residuals) / sd)
                count += self.size(rows) * float(self.mean(shares, rows))
        return count


def shares_below_zero(means: Array) -> Array:
    """Of Gaussians with these means and an sd of 1."""
    return mass_below(-means)


class ColumnShapes(NamedTuple):
    """Of the continuous columns in the sample."""

    rows: Array
    """How many rows each is worth."""
    means: Array
    sds: Array
    skews: Array
    has_negatives: NDArray[np.bool_]

    @classmethod
    def of(cls, cases: Cases) -> "ColumnShapes":
        """Every fit asks this, and most nothing more, so only sums leave the partitions."""
        parts = cases.partitions.each(partial(_central_sums, _share(cases))).values()
        counts, weights, means, squares, cubes, lowest = np.stack(list(parts), axis=1)
        total = weights.sum(axis=0)
        shares = weights / np.where(total > 0, total, 1)
        mean = (shares * means).sum(axis=0)
        offsets = means - mean
        sds = np.sqrt((shares * (squares + offsets**2)).sum(axis=0))
        thirds = (shares * (cubes + 3 * offsets * squares + offsets**3)).sum(axis=0)
        skews = thirds / np.where(sds**3 > 0, sds**3, np.inf)
        return cls(np.minimum(counts.sum(axis=0), total), mean, sds, skews, lowest.min(axis=0) < 0)


def _central_sums(share: float, partition: Cases) -> Array:
    """Counts, weights, means, mean squared and cubed deviations, and lowest numbers."""
    sample = RowSample(partition, share)
    deviations, weights = sample.numbers, sample.weights
    is_present = ~np.isnan(deviations) if partition.with_gaps else np.ones((1, len(weights)), bool)
    totals = is_present @ weights
    divisors = np.where(totals > 0, totals, 1)
    lowest = np.fmin.reduce(deviations, axis=1, initial=LARGEST)
    deviations -= lowest[:, None]  # so that a constant column has no deviations at all
    if partition.with_gaps:
        deviations[~is_present] = 0
    shifts = deviations @ weights / divisors
    deviations -= shifts[:, None]
    if partition.with_gaps:
        deviations[~is_present] = 0
    powers = deviations**2
    squares = powers @ weights / divisors
    powers *= deviations
    cubes = powers @ weights / divisors
    counts = is_present.sum(axis=1)
    return np.array(np.broadcast_arrays(counts, totals, lowest + shifts, squares, cubes, lowest))


def _share(cases: Cases) -> float:
    return float(np.clip(_SAMPLE_CELLS / len(cases.continuous), *_SAMPLE_ROWS)) / cases.rows
