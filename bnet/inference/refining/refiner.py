"""One cut variable's regression, ready to refine the answers for any rows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices
from bnet._support.compiler import fastest
from bnet.inference.refining.intervals import weigh_intervals
from bnet.inference.refining.regression import LEAST_VARIANCE, predict
from bnet.model.measurements.summary import IntervalSummary
from bnet.model.moments import Moments
from bnet.model.refinement import Refinement, term_values
from bnet.model.variable import Variable

FURTHEST = 1e50  # in sds, so that squares stay finite
NOTICEABLE_BLUR = 0.25  # as a share of the regression's squared error
_SDS_TO_AN_END = 6
_WORK_PER_INTERVAL = 40
_WORK_PER_CORRELATION = 4


class Predictions(NamedTuple):
    """For each row. All are in sds of the variable, and the numbers are from its mean."""

    numbers: Array
    leverages: Array
    errors: Array
    """The squared error that the regression claims for a usual row."""
    blurs: Array
    """What intervals would add to it. It is 0 where no measurement is used."""


class Readings(NamedTuple):
    """What predictions say of the intervals, by interval and each of the ``rows`` that has one."""

    rows: Indices
    likelihoods: Array
    means: Array
    variances: Array

    def posteriors(self, probabilities: Array) -> Array:
        """From the tables' own, for all the rows. A reading that they rule out is not heeded."""
        before = probabilities[:, self.rows]
        joint = before * self.likelihoods
        joint = np.where(joint.any(axis=0), joint, before)
        return np.asarray(joint / joint.sum(axis=0))

    def mean_and_sd(self, posteriors: Array) -> Array:
        """A line of means and a line of sds."""
        mean = self.means[0] + (posteriors * (self.means - self.means[0])).sum(axis=0)
        variance = (posteriors * (self.variances + (self.means - mean) ** 2)).sum(axis=0)
        return np.array([mean, np.sqrt(variance)])


class Refiner:
    """Its public attributes are all that ``page/scripts/refining.js`` needs to do the same."""

    def __init__(
        self, variable: Variable, refinement: Refinement, variables: Mapping[str, Variable]
    ) -> None:
        """``variables`` has the discrete ones among the terms. The kernels work in sds."""
        assert variable.summary
        self.terms, moments, self.interval_factors, self.state_factors = refinement
        self.names = {term.name for term in (*self.terms, *self.state_factors)}
        self._summary = variable.summary
        self._variables = variables
        self.cases = float(moments.weight)
        self.centres = moments.mean
        self.sds, self.correlations = moments.sds_and_correlations()
        members = [*(variables.get(term.name) for term in self.terms), variable]
        self.blurs = np.array(list(map(_blur, members, self.sds)))
        self._cuts = (np.array(variable.cuts) - self.centres[-1]) / self.sds[-1]

        means, sds = variable.require_numbers().mean_and_sd(np.eye(len(variable.states)))
        is_one_number = (self._summary.lows == self._summary.highs) | (sds == 0)
        self.ends = np.where(is_one_number, means, _ends(variable, self._summary))
        # A whole number stands for all that would be rounded to it.
        lows, highs = self.ends + np.array([[-0.5], [0.5]]) * self._summary.is_whole
        shapes = (np.array([means, means, lows, highs]) - self.centres[-1]) / self.sds[-1]
        shapes[1] = np.where(is_one_number, 0, sds / self.sds[-1]) ** 2
        self.shapes = np.ascontiguousarray(shapes.T)

    def is_noticeable(self) -> bool:
        """Whether a row that has every term gets a reading, in some interval."""
        usual = self._regress(self.centres[:-1, None])
        least = NOTICEABLE_BLUR * self.interval_factors.min() * usual.errors.item()
        return bool(usual.blurs.item() >= least)

    def predict(self, columns: Mapping[str, NDArray[Any]], rows: int) -> Predictions:
        """The ``columns`` are as ``term_values`` takes them."""
        return self._regress(term_values(self.terms, columns, self._variables, rows))

    def intervals_of(self, predictions: Predictions) -> Indices:
        return np.asarray(self._cuts.searchsorted(predictions.numbers, "right"))

    def read(self, columns: Mapping[str, NDArray[Any]], rows: int) -> Readings:
        predictions = self.predict(columns, rows)
        factors = self.interval_factors[self.intervals_of(predictions)]
        for term, factor in self.state_factors.items():
            [has_state] = term_values([term], columns, self._variables, rows)
            factors = np.fmax(factors, factor * has_state)
        read = np.flatnonzero(predictions.blurs >= NOTICEABLE_BLUR * factors * predictions.errors)
        numbers, leverages, errors, blurs = (line[read] for line in predictions)
        errors *= factors[read]
        # The tables know the rest already: 1 / noise = 1 / error - 1 / (error + blur).
        noises = errors * (1 + errors / blurs) * (1 + (1 + leverages.clip(min=0)) / self.cases)
        found = np.empty((3, len(self.shapes), len(read)))
        weigh = fastest(weigh_intervals, _WORK_PER_INTERVAL * found[0].size)
        weigh(self.shapes, np.array([numbers, noises]), found)
        logs, means, variances = found
        likelihoods = np.exp(logs - logs.max(axis=0))
        means = (self.centres[-1] + self.sds[-1] * means).clip(*self.ends[..., None])
        return Readings(read, likelihoods, means, variances * self.sds[-1] ** 2)

    def _regress(self, values: Array) -> Predictions:
        gaps = 2.0 ** np.arange(len(values)) @ np.isnan(values)
        order = gaps.argsort()
        starts = np.flatnonzero(np.diff(gaps[order], prepend=-1, append=-1))
        scores = ((values.T[order] - self.centres[:-1]) / self.sds[:-1]).clip(-FURTHEST, FURTHEST)
        found = np.empty((len(order), len(Predictions._fields)))
        regress = fastest(predict, _WORK_PER_CORRELATION * self.correlations.size * len(starts))
        regress(
            self.correlations, self.blurs, self.cases, np.ascontiguousarray(scores), starts, found
        )
        return Predictions(*found[order.argsort()].T)

    def summary(self, readings: Readings) -> IntervalSummary:
        """What the intervals hold, given the reading of the first row."""
        means, variances = readings.means[:, 0], readings.variances[:, 0]
        reach = _SDS_TO_AN_END * np.sqrt(variances)
        ends = np.array([means - reach, means + reach])
        lows, highs = (np.rint(ends) if self._summary.is_whole else ends).clip(*self.ends)
        moments = Moments(np.ones(len(means)), means[:, None], variances[:, None, None])
        ties = np.zeros_like(self._summary.ties)
        return IntervalSummary(moments, lows, highs, ties, self._summary.is_whole)

    def fills(self, readings: Readings, probabilities: Array) -> Array:
        """To impute: the number nearest to each mean that the median's interval can hold."""
        posteriors = readings.posteriors(probabilities)
        medians = (posteriors.cumsum(axis=0) < 0.5).sum(axis=0)
        numbers = readings.mean_and_sd(posteriors)[0].clip(*self.ends[:, medians])
        return self._summary.like_those_seen(numbers)


def _blur(variable: Variable | None, sd: float) -> float:
    """The variance within a measurement's intervals, in units of the sd. A Gaussian has none."""
    if variable is None:
        return LEAST_VARIANCE
    if variable.summary is None:
        return 0
    within = np.average(variable.summary.variances, weights=variable.summary.weights)
    return max(float(within / sd**2), LEAST_VARIANCE)


def _ends(variable: Variable, summary: IntervalSummary) -> Array:
    """The lowest numbers that the intervals can hold, and the highest. An amount stops at 0."""
    cuts = np.array(variable.cuts)
    starts = np.ceil(cuts) if summary.is_whole else cuts
    stops = starts - 1 if summary.is_whole else np.nextafter(cuts, -np.inf)
    least = -np.inf if summary.lows.min() < 0 else 0
    return np.array([[least, *starts], [*stops, np.inf]])
