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
_SDS_TO_AN_END = 6
_WORK_PER_INTERVAL = 40


class Refined(NamedTuple):
    """For the ``rows`` that have a reading. The other arrays go by interval and such a row."""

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
        self.terms, moments = refinement
        self._summary = variable.summary
        self._variables = variables
        self.cases = float(moments.weight)
        self.centres = moments.mean
        self.sds, self.correlations = moments.sds_and_correlations()
        members = [*(variables.get(term.name) for term in self.terms), variable]
        self.blurs = np.array(list(map(_blur, members, self.sds)))

        numbers = variable.require_numbers()
        means, sds = numbers.mean_and_sd(np.eye(len(variable.states)))
        is_one_number = (self._summary.lows == self._summary.highs) | (sds == 0)
        self.ends = np.where(is_one_number, means, _ends(variable, self._summary))
        # A whole number stands for all that would be rounded to it.
        lows, highs = self.ends + np.array([[-0.5], [0.5]]) * self._summary.is_whole
        shapes = (np.array([means, means, lows, highs]) - self.centres[-1]) / self.sds[-1]
        shapes[1] = np.where(is_one_number, 0, sds / self.sds[-1]) ** 2
        self.shapes = np.ascontiguousarray(shapes.T)

    def refines_a_whole_row(self) -> bool:
        return not np.isnan(self._readings(self.centres[:-1, None])).any()

    def refine(self, columns: Mapping[str, NDArray[Any]], rows: int) -> Refined:
        """The ``columns`` are as ``term_values`` takes them."""
        readings = self._readings(term_values(self.terms, columns, self._variables, rows))
        read = np.flatnonzero(~np.isnan(readings[0]))
        found = np.empty((3, len(self.shapes), len(read)))
        weigh = fastest(weigh_intervals, _WORK_PER_INTERVAL * found[0].size)
        weigh(self.shapes, readings.take(read, axis=1), found)
        logs, means, variances = found
        likelihoods = np.exp(logs - logs.max(axis=0))
        means = (self.centres[-1] + self.sds[-1] * means).clip(*self.ends[..., None])
        return Refined(read, likelihoods, means, variances * self.sds[-1] ** 2)

    def _readings(self, values: Array) -> Array:
        scores = (values - self.centres[:-1, None]) / self.sds[:-1, None]
        scores = np.ascontiguousarray(scores.T.clip(-FURTHEST, FURTHEST))
        rows, width = scores.shape
        gaps = np.isnan(scores) @ 2.0 ** np.arange(width)
        order = gaps.argsort()
        regressions = 1 + np.count_nonzero(np.diff(gaps[order]))
        readings = np.empty((2, rows))
        work = width**2 * (rows // 4 + 8 * regressions)
        fastest(predict, work)(self.correlations, self.blurs, self.cases, scores, order, readings)
        return readings

    def summary(self, refined: Refined) -> IntervalSummary:
        """What the intervals hold, given the reading of the first row."""
        means, variances = refined.means[:, 0], refined.variances[:, 0]
        reach = _SDS_TO_AN_END * np.sqrt(variances)
        ends = np.array([means - reach, means + reach])
        lows, highs = (np.rint(ends) if self._summary.is_whole else ends).clip(*self.ends)
        moments = Moments(np.ones(len(means)), means[:, None], variances[:, None, None])
        ties = np.zeros_like(self._summary.ties)
        return IntervalSummary(moments, lows, highs, ties, self._summary.is_whole)

    def typical_numbers(self, refined: Refined, probabilities: Array) -> Array:
        """The number nearest to each mean that the median's interval can hold."""
        posteriors = refined.posteriors(probabilities)
        medians = (posteriors.cumsum(axis=0) < 0.5).sum(axis=0)
        numbers = refined.mean_and_sd(posteriors)[0].clip(*self.ends[:, medians])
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
