"""The distribution of one continuous variable: a mixture of Gaussians."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from math import inf, pi, sqrt
from typing import TYPE_CHECKING, Self, TypeAlias, overload

import numpy as np

from bnet._support.arrays import Array
from bnet._support.display import Grid, Tabular, format_number
from bnet._support.normal import mass_below
from bnet.errors import InvalidArgument
from bnet.model.measurements.transform import Transform

if TYPE_CHECKING:
    import pandas as pd

Numbers: TypeAlias = Sequence[float] | Array

_BLOCK_CELLS = 2**20
_SDS_TO_NOTHING = 40  # a Gaussian's tail beyond this is too small for a float


class Mixture(Tabular):
    """The distribution of a continuous variable, as ``query`` returns it: weighted Gaussians.

    A component with an sd of 0 is a single point, as an observed variable is. Where the variable
    has a transform, the components are Gaussian on its scale, and every number is in its own units.

    Examples
    --------
    >>> from bnet import CPT, BayesianNetwork, Gaussian
    >>> rows = {"f": {"intercept": 164, "sd": 8}, "m": {"intercept": 176, "sd": 8}}
    >>> tables = [CPT("Sex", {"f": 0.5, "m": 0.5}), Gaussian("Height", rows, parents=["Sex"])]
    >>> BayesianNetwork(tables).query("Height")
    A mixture of 2 Gaussians
    variable  mean  sd
    Height     170  10
    """

    __slots__ = ("_means", "_name", "_scores", "_sds", "_transform", "_weights")

    def __init__(self, name: str, weights: Array, means: Array, sds: Array) -> None:
        possible = weights > 0
        self._name = name
        self._weights = weights[possible] / weights.sum()
        self._means = means[possible]
        self._sds = sds[possible]
        self._transform: Transform | None = None
        self._scores: Mixture | None = None

    @property
    def variables(self) -> tuple[str, ...]:
        """The variable's name, in a tuple as for any other distribution.

        Examples
        --------
        >>> from bnet import BayesianNetwork, Gaussian
        >>> height = BayesianNetwork([Gaussian("Height", 170, sd=10)]).query("Height")
        >>> height.variables
        ('Height',)
        """
        return (self._name,)

    @property
    def components(self) -> Array:
        """An array whose three rows are the weights, the means and the sds of the components.

        Examples
        --------
        >>> from bnet import BayesianNetwork, Gaussian
        >>> height = BayesianNetwork([Gaussian("Height", 170, sd=10)]).query("Height")
        >>> height.components.tolist()
        [[1.0], [170.0], [10.0]]
        """
        return np.array([self._weights, self._means, self._sds])

    @property
    def mean(self) -> float:
        """The expected value.

        Examples
        --------
        >>> from bnet import BayesianNetwork, Gaussian
        >>> height = BayesianNetwork([Gaussian("Height", 170, sd=10)]).query("Height")
        >>> height.mean
        170.0
        """
        return float(weighted_mean(self._weights, self._means))

    @property
    def variance(self) -> float:
        """The variance within the components, plus that between them.

        Examples
        --------
        >>> from bnet import BayesianNetwork, Gaussian
        >>> height = BayesianNetwork([Gaussian("Height", 170, sd=10)]).query("Height")
        >>> height.variance
        100.0
        """
        return float(self._weights @ (self._sds**2 + (self._means - self.mean) ** 2))

    @property
    def sd(self) -> float:
        """The standard deviation.

        Examples
        --------
        >>> from bnet import BayesianNetwork, Gaussian
        >>> height = BayesianNetwork([Gaussian("Height", 170, sd=10)]).query("Height")
        >>> height.sd
        10.0
        """
        return sqrt(self.variance)

    @overload
    def pdf(self, x: float) -> float: ...
    @overload
    def pdf(self, x: Numbers) -> Array: ...
    def pdf(self, x: float | Numbers) -> float | Array:
        """The probability density.

        Parameters
        ----------
        x : float or array-like
            Where to evaluate it. The result has the same shape.

        Examples
        --------
        >>> from bnet import BayesianNetwork, Gaussian
        >>> height = BayesianNetwork([Gaussian("Height", 170, sd=10)]).query("Height")
        >>> round(height.pdf(170), 4)
        0.0399
        """
        if self._transform and self._scores:
            slopes = self._transform.limit_slopes(x)
            density = np.where(slopes > 0, self._scores.pdf(self._transform.limits(x)), 0) * slopes
            return density if density.ndim else float(density)
        sds = self._density_sds()

        def densities(deviations: Array) -> Array:
            smooth = np.exp(-0.5 * (deviations / sds) ** 2) / (sds * sqrt(2 * pi))
            return np.where(sds > 0, smooth, np.where(deviations == 0, inf, 0))

        return self._mix(densities, x)

    @overload
    def cdf(self, x: float) -> float: ...
    @overload
    def cdf(self, x: Numbers) -> Array: ...
    def cdf(self, x: float | Numbers) -> float | Array:
        """The probability that the variable is at most ``x``.

        Parameters
        ----------
        x : float or array-like
            The upper bound. The result has the same shape.

        Examples
        --------
        >>> from bnet import BayesianNetwork, Gaussian
        >>> height = BayesianNetwork([Gaussian("Height", 170, sd=10)]).query("Height")
        >>> height.cdf([170, 190]).round(3).tolist()
        [0.5, 0.977]
        """
        if self._transform and self._scores:
            return self._scores.cdf(self._transform.limits(x))

        def probabilities(deviations: Array) -> Array:
            smooth = mass_below(deviations / self._sds)
            return np.where(self._sds > 0, smooth, deviations >= 0)

        total = np.minimum(self._mix(probabilities, x), 1.0)
        return total if total.ndim else float(total)

    @overload
    def quantile(self, p: float, tolerance: float = ...) -> float: ...
    @overload
    def quantile(self, p: Numbers, tolerance: float = ...) -> Array: ...
    def quantile(self, p: float | Numbers, tolerance: float = 1e-14) -> float | Array:
        """The value that the variable stays below with probability ``p``.

        Parameters
        ----------
        p : float or array-like
            Above 0 and below 1. The result has the same shape.
        tolerance : float, default 1e-14
            The largest error allowed, as a share of ``sd``.

        Examples
        --------
        >>> from bnet import BayesianNetwork, Gaussian
        >>> height = BayesianNetwork([Gaussian("Height", 170, sd=10)]).query("Height")
        >>> height.quantile([0.025, 0.975]).round(1).tolist()
        [150.4, 189.6]
        """
        levels = checked_levels(p)
        scores = self._scores or self
        quantiles = np.array(
            [scores._bisect(level, tolerance * scores.sd) for level in levels.flat]
        )
        if self._transform:
            quantiles = self._transform.numbers(quantiles)
        return quantiles.reshape(levels.shape) if levels.ndim else quantiles.item()

    def to_dict(self) -> dict[str, float]:
        """The mean and sd as a plain dict, fit for ``json.dumps``.

        Examples
        --------
        >>> from bnet import BayesianNetwork, Gaussian
        >>> BayesianNetwork([Gaussian("Height", 170, sd=10)]).query("Height").to_dict()
        {'mean': 170.0, 'sd': 10.0}
        """
        return {column: float(number) for column, number in self._summary().items()}

    def to_frame(self) -> pd.DataFrame:
        """A pandas frame with the ``weight``, ``mean`` and ``sd`` of each component.

        Examples
        --------
        >>> from bnet import BayesianNetwork, Gaussian
        >>> height = BayesianNetwork([Gaussian("Height", 170, sd=10)]).query("Height")
        >>> height.to_frame()
           weight   mean    sd
        0     1.0  170.0  10.0
        """
        from bnet.data.frames.output import labelled_frame

        return labelled_frame(self.components.T, {}, ["weight", "mean", "sd"])

    def _in_units(self, transform: Transform, observed: float | None) -> Self:
        """Map a distribution on the transform's scale back to the variable's own units."""
        mapped = copy(self)
        if observed is not None:
            mapped._means = np.full(len(self._means), observed)
            return mapped
        mapped._means, mapped._sds = transform.moments(self._means, self._sds)
        mapped._transform = transform
        mapped._scores = self
        return mapped

    def _bisect(self, level: float, precision: float) -> float:
        low = float((self._means - _SDS_TO_NOTHING * self._sds).min())
        high = float((self._means + _SDS_TO_NOTHING * self._sds).max())
        while high - low > precision and low < (middle := (low + high) / 2) < high:
            if self.cdf(middle) < level:
                low = middle
            else:
                high = middle
        return high

    def _density_sds(self) -> Array:
        return self._sds

    def _mix(self, function: Callable[[Array], Array], x: float | Numbers) -> float | Array:
        """The weighted sum of a function of each point's deviation from each component's mean."""
        points = np.asarray(x, dtype=float)
        blocks = np.array_split(points.ravel(), points.size * len(self._means) // _BLOCK_CELLS + 1)
        with np.errstate(all="ignore"):
            sums = [function(block[:, None] - self._means) @ self._weights for block in blocks]
        return np.concatenate(sums).reshape(points.shape) if points.ndim else sums[0].item()

    def _summary(self) -> dict[str, float]:
        """The numbers to show, by column name."""
        return {"mean": self.mean, "sd": self.sd}

    def _title(self) -> str:
        count = len(self._means)
        if self._transform:
            shape = f"a mixture of {count:,} Gaussians" if count > 1 else "Gaussian"
            return f"Skewed: {self._transform.describe(self._name)} is {shape}"
        return f"A mixture of {count:,} Gaussians" if count > 1 else ""

    def _grid(self) -> Grid:
        summary = self._summary()
        row = [self._name, *(format_number(number, self.sd) for number in summary.values())]
        return Grid(self._title(), ["variable", *summary], [row], row_count=1, label_columns=1)


def checked_levels(p: float | Numbers) -> Array:
    levels = np.asarray(p, dtype=float)
    outside = levels[~((levels > 0) & (levels < 1))]
    if outside.size:
        raise InvalidArgument(f"A quantile is between 0 and 1, not {outside[0]:g}.")
    return levels


def weighted_mean(weights: Array, means: Array) -> Array:
    """The mean of a mixture, taken around its first mean so that a large offset costs no digits."""
    return np.asarray(means[0] + weights @ (means - means[0]))
