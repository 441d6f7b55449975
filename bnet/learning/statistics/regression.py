"""Least squares from moments: the parameters of a Gaussian, and its greatest likelihood.

Inside this file the columns of a family are the first axes of an array, with the child last.
"""

from collections.abc import Sequence
from math import pi

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet.model.cuts import LARGEST
from bnet.model.moments import Moments

NOISE = 1e-12
"""A share of a sum of squares that rounding could explain. It is also the least variance that is
given to a column, as a share of its own."""
_DOUBTFUL = 0.02  # of the noise
_PLAIN = 25  # the square of a t statistic
_ROW_DECIMALS = 9  # so that rounding in a sum of weights never costs a degree of freedom
_RESOLUTION = 8 * np.finfo(float).eps


class LeastSquares:
    """Many regressions at once. A parent that adds no more than ``noise`` is passed over."""

    def __init__(self, scatter: Array, noise: Array, rows: Array | None = None) -> None:
        """``scatter`` is overwritten. With the weight of the ``rows``, a little less than the noise
        still counts as variance, and as a parent if it plainly explains the child."""
        self._table = scatter
        self.used = np.empty((len(scatter) - 1, *scatter.shape[2:]), bool)
        least = noise if rows is None else noise * _DOUBTFUL
        spare_rows = np.inf if rows is None else np.round(rows - 1, _ROW_DECIMALS)
        rounding = least if rows is None else least.copy()
        for parent in range(len(scatter) - 1):
            pivot = scatter[parent, parent]
            used = pivot > noise[parent]
            if rows is not None and not used.all():
                explains = scatter[parent, -1] ** 2 * rows > _PLAIN * pivot * scatter[-1, -1]
                used |= (pivot > least[parent]) & explains
            if rows is not None:
                # Nearly collinear parents magnify the rounding that an exact fit is left with.
                used &= (spare_rows > 0) | (pivot > rounding[parent])
                spare_rows = spare_rows - used
            self.used[parent] = used
            # One step of Gaussian elimination takes the parent out of the later columns.
            later = slice(parent + 1, None)
            gains = scatter[parent, later] / np.where(used, pivot, np.inf)
            scatter[later, later] -= gains[:, None] * scatter[parent, later]
            scatter[parent, later] = gains
            if rows is not None:
                rounding[later] += gains**2 * rounding[parent]
        self.rank: Array = self.used.sum(axis=0)
        threshold = least[-1] if rows is None else np.where(spare_rows > 0, least[-1], rounding[-1])
        self.residual: Array = np.where(scatter[-1, -1] > threshold, scatter[-1, -1], 0)
        """The sum of squares that is left, or 0 where there is no variance."""
        self.freedom: Array = np.maximum(spare_rows, 0)
        """The rows beyond those that the parameters use up."""
        self._rows = rows

    @property
    def variance_freedom(self) -> Array:
        """The divisor of the residual. Weights so small that they leave no freedom stand for it."""
        assert self._rows is not None
        return np.where((self.residual > 0) & (self.freedom < 1), self._rows, self.freedom)

    @classmethod
    def of(cls, moments: Moments) -> "LeastSquares":
        width = moments.mean.shape[-1]
        scatter = moments.scatter.reshape(-1, width, width).transpose(1, 2, 0).copy()
        return cls(scatter, _noise(moments), moments.weight.ravel())

    def slopes(self, fallback: Array) -> Array:
        """A parent that the rows say nothing about takes its slope from ``fallback``."""
        slopes = np.zeros(self.used.shape)
        for parent in reversed(range(len(slopes))):
            gains = self._table[parent]
            slope = gains[-1] - (gains[parent + 1 : -1] * slopes[parent + 1 :]).sum(axis=0)
            slopes[parent] = np.where(self.used[parent], slope, fallback[parent])
        return slopes


def least_squares(design: Array, outcomes: Array, shares: Array, ridge: float) -> Array:
    """The coefficients from weighted rows. A tiny ``ridge`` settles collinear columns."""
    weighted = design.T * shares
    products = weighted @ design + ridge * np.eye(design.shape[1])
    return np.asarray(np.linalg.solve(products, weighted @ outcomes))


def _noise(moments: Moments) -> Array:
    rounding = moments.weight[..., None] * (_RESOLUTION * moments.mean) ** 2
    noise = NOISE * np.abs(moments.scatter.diagonal(0, -2, -1)) + rounding
    return np.asarray(noise.reshape(-1, noise.shape[-1]).T)


def column_variances(whole: Moments) -> Array:
    """Each column's variance over all rows, or 0 if it is constant."""
    squares = whole.scatter.diagonal()
    return np.where(squares > _noise(whole)[:, 0], squares / (whole.weight or 1), 0)


def standardising_factors(whole: Moments) -> Array:
    """One over each column's sd, or 0 if it is constant."""
    variances = column_variances(whole)
    return np.asarray(np.where(variances > 0, variances, np.inf) ** -0.5)


def correlations_of(whole: Moments) -> Array:
    """With zeros for a constant column."""
    factors = standardising_factors(whole)
    return np.asarray(whole.scatter * np.outer(factors, factors) / whole.weight)


def least_variance(variance: float, mean: float) -> float:
    """The floor. A constant column has only its size for a scale."""
    return max(NOISE * (variance or mean**2 or 1), LARGEST**-2)


def collapsed(moments: Moments) -> NDArray[np.bool_]:
    """The configurations that have rows to spare, and all but no variance beside the others."""
    fit, weight = LeastSquares.of(moments), moments.weight.ravel()
    narrow = fit.residual * weight.sum() < NOISE * fit.residual.sum() * weight
    return np.asarray(narrow & (fit.freedom >= 1))


def parameters(
    moments: Moments, unbiased: bool = True, borrowing: NDArray[np.bool_] | bool = False
) -> Array:
    """The intercept, sd and weights of each configuration.

    One with too few rows or no variance borrows the pooled variance, as do those in ``borrowing``.
    """
    whole = moments.merged()
    weight = moments.weight.ravel()
    means = moments.mean.reshape(-1, len(whole.mean)).T
    child_variance = float(column_variances(whole)[-1])
    separate = LeastSquares.of(moments)
    overall = LeastSquares.of(whole) if weight.size > 1 else separate
    varies = separate.residual > 0
    freedom = separate.variance_freedom

    slopes = overall.slopes(np.zeros(len(means)))
    if weight.size > 1:
        within = moments.scatter.reshape(-1, len(means), len(means)).sum(axis=0)
        common = LeastSquares.of(Moments(whole.weight, whole.mean, within)).slopes(slopes)
        # A line through all of its few rows is an accident.
        slopes = np.where(varies | (freedom >= 1), separate.slopes(common), common)

    pooled = 0.0
    if child_variance:
        pooled = separate.residual.sum() / (freedom.sum() or 1)
        if not pooled and freedom.sum() < 1:  # nothing shows that the fit is really exact
            overall_freedom = max(float(whole.weight) - overall.rank.item() - 1, 1)
            pooled = overall.residual.item() / overall_freedom or child_variance
    else:
        slopes = np.zeros_like(slopes)
        varies = np.zeros_like(varies)
    variances = separate.residual / np.where(varies, freedom if unbiased else weight, 1)
    borrowed = pooled or least_variance(child_variance, whole.mean[-1])
    variances = np.where(varies & np.logical_not(borrowing), variances, borrowed)
    means = np.where((weight > 0) & (child_variance > 0), means, whole.mean[:, None])
    return _rows_of_table(means, slopes, variances).reshape(*moments.weight.shape, -1)


def parameters_of_each(families: Sequence[Moments], unbiased: bool = True) -> list[Array]:
    """``parameters`` for each family. All their configurations are solved together, and only a
    family in which one has to borrow is solved again by itself."""
    places_by_width: dict[int, list[int]] = {}
    for place, moments in enumerate(families):
        places_by_width.setdefault(moments.mean.shape[-1], []).append(place)
    tables = {}
    for width, places in places_by_width.items():
        alike = [families[place] for place in places]
        stacked = Moments(
            np.concatenate([moments.weight for moments in alike], axis=None),
            np.concatenate([moments.mean for moments in alike], axis=None).reshape(-1, width),
            np.concatenate([moments.scatter.reshape(-1, width, width) for moments in alike]),
        )
        fit = LeastSquares.of(stacked)
        has_variance = (fit.freedom >= 1) & (fit.residual > _noise(stacked)[-1])
        is_regular = (has_variance & fit.used.all(axis=0)).tolist()
        variances = fit.residual / np.maximum(fit.freedom if unbiased else stacked.weight, 1)
        rows = _rows_of_table(stacked.mean.T, fit.slopes(np.zeros(width)), variances)
        start = 0
        for place, moments in zip(places, alike, strict=True):
            stop = start + moments.weight.size
            if all(is_regular[start:stop]):
                tables[place] = rows[start:stop].reshape(*moments.weight.shape, -1)
            else:
                tables[place] = parameters(moments, unbiased)
            start = stop
    return [tables[place] for place in range(len(families))]


def _rows_of_table(means: Array, slopes: Array, variances: Array) -> Array:
    """For each regression, its intercept, sd and weights."""
    intercepts = means[-1] - (slopes * means[:-1]).sum(axis=0)
    sds = np.maximum(np.sqrt(variances), 1 / LARGEST)
    return np.vstack([intercepts, sds, slopes]).T


def log_likelihood(moments: Moments, values: Array) -> float:
    """That of the rows behind the moments, under these parameters."""
    direction = np.concatenate([-values[..., 2:], np.ones((*values.shape[:-1], 1))], axis=-1)
    offset = (direction * moments.mean).sum(axis=-1) - values[..., 0]
    squares = np.einsum("...i,...ij,...j->...", direction, moments.scatter, direction)
    squares = np.maximum(squares, 0) + moments.weight * offset**2
    variance = values[..., 1] ** 2
    return float(-0.5 * (squares / variance + moments.weight * np.log(2 * pi * variance)).sum())


def greatest_likelihood(moments: Moments) -> float:
    """A configuration with no variance is charged as a typical one, so it gains nothing by being
    small. If most rows are spent on parameters, it is charged the child's whole variance."""
    whole, fit = moments.merged(), LeastSquares.of(moments)
    variance = float(column_variances(whole)[-1])
    weight, residual = moments.weight.ravel(), fit.residual * bool(variance)
    freedom = np.maximum(weight - fit.rank - 1, 0).sum()
    least = least_variance(variance, whole.mean[-1])
    if 2 * freedom < weight.sum():
        least = max(variance, least)
    variances = np.full(len(weight), max(residual.sum() / max(freedom, 1), least))
    np.divide(residual, weight, out=variances, where=residual > 0)
    return float(-weight @ (np.log(2 * pi * variances) + 1) / 2)
