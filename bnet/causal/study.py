"""What every estimator is given, and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet.causal.sample import Sample
from bnet.errors import ColumnName, DataError, InvalidArgument, Option
from bnet.inference.causes.contrast import Contrast, Outcome, wording
from bnet.model.cuts import Range, as_number
from bnet.model.variable import Variable

_NEAR_DOSE = 0.5  # in sds


@dataclass(frozen=True)
class Study:
    """Complete rows, in which the outcome is a number from 0 to 1.

    A treatment that is not a dose has the states 0 for the control and 1 for the treated.
    """

    sample: Sample
    treatment: str
    outcome: str
    settings: tuple[float, float]
    """The treatment's column under the control, and under the treatment."""
    arms: tuple[str, str]
    """The same, in words."""
    span: tuple[float, float]
    """The outcomes that 0 and 1 stand for."""

    @classmethod
    def of(cls, sample: Sample, outcome: Outcome, treatment: str, contrast: Contrast) -> Study:
        if outcome.event is None:
            numbers = sample.numbers(outcome.name)
            span = float(numbers.min()), float(numbers.max())
            if span[0] == span[1]:
                raise DataError(ColumnName(outcome.name), " has one value in every row.")
            outcomes = (numbers - span[0]) / (span[1] - span[0])
        else:
            span = 0.0, 1.0
            outcomes = sample.holds(outcome.name, outcome.event).astype(float)
        sample = sample.with_column(outcome.name, outcomes)
        if treatment in sample.variables or any(isinstance(value, Range) for value in contrast):
            sample = _with_arms(sample, treatment, contrast)
            settings = 0.0, 1.0
        else:
            settings = _doses(sample, treatment, contrast)
        control, treated = (f"{treatment} = {wording(value)}" for value in contrast)
        study = cls(sample, treatment, outcome.name, settings, (control, treated), span)
        for rows, words in zip(study.arm_rows(), study.arms, strict=True):
            if not rows.any():
                raise DataError(f"No complete row has {words}, or a value near it.")
        return study

    @property
    def is_dose(self) -> bool:
        return self.treatment not in self.sample.variables

    @property
    def is_binary(self) -> bool:
        return not (self.sample.columns[self.outcome] % 1).any()

    def arm_rows(self) -> NDArray[np.bool_]:
        """For each treatment, the rows that had it, or had a dose near it."""
        doses = self.sample.columns[self.treatment]
        reach = _NEAR_DOSE * np.sqrt(np.cov(doses, aweights=self.sample.weights, ddof=0))
        distances = np.abs(doses - np.array(self.settings)[:, None])
        return np.asarray(distances <= reach * self.is_dose)

    def arm_sizes(self) -> Array:
        """How many rows or groups had each treatment, or all of them for a dose."""
        doses = self.sample.columns[self.treatment]
        arms = [self.sample.take((doses == x) | self.is_dose) for x in self.settings]
        return np.array([arm.independent_size for arm in arms])


class Means(NamedTuple):
    """The outcome under the control and under the treatment, on a study's scale."""

    values: Array
    covariance: Array
    freedom: float
    """The degrees of freedom of the difference's variance."""
    sizes: Array
    """How many plain rows would tell as much about each, if the outcome were rare."""
    unknown_shares: Array = np.zeros(2)
    """The share of the rows for which the data says nothing of each."""
    guesses: Array = np.zeros(2)
    """How much of each value is a guess for those rows."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of_resamples(cls, values: Array, study: Study) -> Means:
        """From the two means under each of ``resampled_weights``, which are the last axis."""
        sizes = study.arm_sizes()
        freedom = 1 / (1 / study.sample.resamples + 1 / max(sizes.min() - 1, 1))
        # The Bayesian bootstrap takes a variance over n + 1 where n - 1 is fair.
        covariance = np.cov(values[:, 1:]) * (sizes.sum() + 2) / max(sizes.sum() - 2, 1)
        return cls(values[:, 0], covariance, freedom, sizes)

    def interval(self, level: float, study: Study) -> tuple[float, float]:
        """For the difference. It allows the unknown rows any outcome within the span."""
        from scipy.special import stdtrit

        control, treated = self.values
        quantile = stdtrit(self.freedom, (1 + level) / 2)
        if study.is_binary:
            if study.sample.groups is None:  # a probability then settles its own variance
                quantile = NormalDist().inv_cdf((1 + level) / 2)
            below, above = self._score_margins(quantile)
        else:
            variance = max(self.covariance.trace() - 2 * self.covariance[0, 1], 0)
            below = above = quantile * sqrt(variance)
        rises = self.unknown_shares - self.guesses
        lower = treated - control - below - self.guesses[1] - rises[0]
        upper = treated - control + above + rises[1] + self.guesses[0]
        limit = 1 if study.is_binary else inf
        return float(max(lower, -limit)), float(min(upper, limit))

    def _score_margins(self, z: float) -> tuple[float, float]:
        """Newcombe's method: Wilson's interval for each probability, which holds for rare
        outcomes too, and then their margins added as errors add."""
        chances, variances = self.values, self.covariance.diagonal()
        # With few events the variance says little, so one event's worth comes from the sizes.
        sizes = (chances * (1 - chances) + 1 / self.sizes) / (variances + 1 / self.sizes**2)
        centres = (chances + z**2 / (2 * sizes)) / (1 + z**2 / sizes)
        halves = z * np.sqrt(chances * (1 - chances) * sizes + z**2 / 4) / (sizes + z**2)
        falls, rises = chances - centres + halves, centres + halves - chances
        correlation = self.covariance[0, 1] / np.sqrt((variances + 1 / self.sizes**2).prod())

        def together(a: float, b: float) -> float:
            return sqrt(max(a**2 + b**2 - 2 * correlation * a * b, 0))

        return together(falls[1], rises[0]), together(rises[1], falls[0])


def _with_arms(sample: Sample, treatment: str, contrast: Contrast) -> Sample:
    """Any other state stays apart from the rest, since a formula may sum over them."""
    control, treated = (sample.holds(treatment, value) for value in contrast)
    for rows, value in zip((control, treated), contrast, strict=True):
        if not rows.any():
            raise DataError("No complete row has ", ColumnName(treatment), f" = {wording(value)}.")
    if (control & treated).any():
        raise InvalidArgument("The two values of ", Option("contrast"), " must not overlap.")
    others = sample.columns[treatment] + 2 if treatment in sample.variables else 2
    present, codes = np.unique(np.select([control, treated], [0, 1], others), return_inverse=True)
    variable = Variable(treatment, [f"arm {number}" for number in range(len(present))])
    return sample.with_column(treatment, codes.astype(float), variable)


def _doses(sample: Sample, treatment: str, contrast: Contrast) -> tuple[float, float]:
    least, most = sample.columns[treatment].min(), sample.columns[treatment].max()
    control, treated = map(as_number, contrast)
    if control == treated or not (least <= control <= most and least <= treated <= most):
        raise InvalidArgument(
            Option("contrast"), " takes two different numbers or ranges of ", ColumnName(treatment),
            f", which runs from {least:g} to {most:g} in the data, not {tuple(contrast)!r}.",
        )  # fmt: skip
    return control, treated
