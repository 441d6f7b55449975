"""Distributions that were estimated by sampling, with their standard errors."""

from collections.abc import Sequence
from math import sqrt
from typing import Self

import numpy as np

from bnet._support.arrays import Array
from bnet._support.labels import ByState
from bnet.model.measurements.transform import Transform
from bnet.model.variable import Variable
from bnet.results.distribution import Distribution, Key
from bnet.results.mixture import Mixture

_TITLE = "Estimate from an effective {:,.0f} samples"


class Estimate(Distribution):
    """A ``Distribution`` with standard errors, as ``method="sampling"`` returns it.

    Notes
    -----
    Samples are drawn with the evidence in view, so its rarity does not matter. If an exact pass
    fits in 512 MiB and in half of ``memory_limit``, they are independent draws from the posterior.
    Otherwise they are importance samples from mini-buckets, which is variable elimination with
    bounded tables. If those are worth under a quarter of their number, 2,000 Gibbs chains run too,
    and each variable gets the more precise estimate.

    The standard error comes from the disagreement among 100 independent parts of the sample. It is
    at least that of as many plain samples as these are worth, so a state that no sample reached is
    not shown as certain. Wide networks with many zeros get the largest errors. Below an effective
    size of 50 there is a warning.

    Examples
    --------
    >>> import bnet
    >>> estimate = bnet.datasets.asia().query("lung", {"xray": "yes"}, method="sampling")
    >>> round(estimate["yes"], 1)
    0.5
    """

    __slots__ = ("_effective_sample_size", "_standard_errors")

    def __init__(
        self,
        variables: Sequence[Variable],
        probabilities: Array,
        standard_errors: Array,
        effective_sample_size: float,
    ) -> None:
        super().__init__(variables, probabilities)
        self._standard_errors = standard_errors
        self._effective_sample_size = effective_sample_size

    @property
    def standard_error(self) -> dict[Key, float]:
        """The standard error of each probability, under the same keys.

        Examples
        --------
        >>> import bnet
        >>> estimate = bnet.datasets.asia().query("smoke", method="sampling", samples=10_000)
        >>> round(estimate.standard_error["yes"], 3)
        0.006
        """
        errors = self._standard_errors.ravel().tolist()
        return ByState(zip(self, errors, strict=True), self._exact_key)

    @property
    def effective_sample_size(self) -> float:
        """The number of independent, unweighted samples that would be as precise.

        Examples
        --------
        >>> import bnet
        >>> estimate = bnet.datasets.asia().query("smoke", method="sampling", samples=10_000)
        >>> round(estimate.effective_sample_size)
        10000
        """
        return self._effective_sample_size

    def _columns(self) -> dict[str, Array]:
        return super()._columns() | {"standard_error": self._standard_errors}

    def _title(self) -> str:
        return _TITLE.format(self._effective_sample_size)


class MixtureEstimate(Mixture):
    """A ``Mixture`` with a component for each distinct sample, as ``method="sampling"`` returns it.

    Notes
    -----
    Only the discrete variables and the ranges are drawn, and the Gaussians are conditioned exactly
    for each draw. Rare rows of their tables are drawn more often, at a lower weight, so that a rare
    but large loss is counted.

    Examples
    --------
    >>> from bnet import BayesianNetwork, Gaussian, between
    >>> net = BayesianNetwork([Gaussian("X", sd=1)])
    >>> round(net.query("X", given={"X": between(0, None)}, method="sampling").mean, 1)
    0.8
    """

    __slots__ = ("_effective_sample_size", "_standard_error")

    def __init__(
        self,
        name: str,
        weights: Array,
        means: Array,
        sds: Array,
        standard_error: float,
        effective_sample_size: float,
    ) -> None:
        super().__init__(name, weights, means, sds)
        self._standard_error = standard_error
        self._effective_sample_size = effective_sample_size

    @property
    def standard_error(self) -> float:
        """The standard error of the mean.

        Examples
        --------
        >>> from bnet import BayesianNetwork, Gaussian, between
        >>> net = BayesianNetwork([Gaussian("X", sd=1)])
        >>> estimate = net.query("X", given={"X": between(0, None)}, method="sampling")
        >>> round(estimate.standard_error, 3)
        0.002
        """
        return self._standard_error

    @property
    def effective_sample_size(self) -> float:
        """The number of independent, unweighted samples that would be as precise.

        Examples
        --------
        >>> from bnet import BayesianNetwork, Gaussian, between
        >>> net = BayesianNetwork([Gaussian("X", sd=1)])
        >>> estimate = net.query("X", given={"X": between(0, None)}, method="sampling")
        >>> round(estimate.effective_sample_size)
        100000
        """
        return self._effective_sample_size

    def _in_units(self, transform: Transform, observed: float | None) -> Self:
        """The error of the mean grows as the spread of the draws' own means does."""
        mapped = super()._in_units(transform, observed)
        before = self._weights @ (self._means - self.mean) ** 2
        after = mapped._weights @ (mapped._means - mapped.mean) ** 2
        mapped._standard_error *= sqrt(after / before) if before else 1
        return mapped

    def _density_sds(self) -> Array:
        """Sampled points have no density, so they are smoothed by Silverman's rule."""
        return np.where(self._sds > 0, self._sds, self.sd * self.effective_sample_size**-0.2)

    def _summary(self) -> dict[str, float]:
        return super()._summary() | {"standard_error": self.standard_error}

    def _title(self) -> str:
        return _TITLE.format(self.effective_sample_size)
