"""Refine a cut variable: a reading weighs its intervals, and narrows the numbers in each."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array, Indices
from bnet._support.compiler import fastest
from bnet.inference.refining.intervals import weigh_intervals
from bnet.inference.refining.refiner import Columns, Refiner
from bnet.model.measurements.summary import IntervalSummary
from bnet.model.moments import Moments
from bnet.model.refinement import Refinement
from bnet.model.variable import Variable

_SDS_TO_AN_END = 6
_WORK_PER_INTERVAL = 40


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


class CutRefiner(Refiner):
    def __init__(
        self, name: str, refinement: Refinement, variables: Mapping[str, Variable]
    ) -> None:
        super().__init__(name, refinement, variables)
        variable = variables[name]
        assert variable.summary
        self._summary = variable.summary
        means, sds = variable.require_numbers().mean_and_sd(np.eye(len(variable.states)))
        is_one_number = (self._summary.lows == self._summary.highs) | (sds == 0)
        self.ends = np.where(is_one_number, means, _ends(variable, self._summary))
        # A whole number stands for all that would be rounded to it.
        lows, highs = self.ends + np.array([[-0.5], [0.5]]) * self._summary.is_whole
        shapes = (np.array([means, means, lows, highs]) - self.centres[-1]) / self.sds[-1]
        shapes[1] = np.where(is_one_number, 0, sds / self.sds[-1]) ** 2
        self.shapes = np.ascontiguousarray(shapes.T)

    def read(
        self, columns: Columns, rows: int, random: np.random.Generator | None = None
    ) -> Readings:
        read, numbers, noises = self.noisy_readings(columns, rows, random)
        found = np.empty((3, len(self.shapes), len(read)))
        weigh = fastest(weigh_intervals, _WORK_PER_INTERVAL * found[0].size)
        weigh(self.shapes, np.array([numbers, noises]), found)
        logs, means, variances = found
        likelihoods = np.exp(logs - logs.max(axis=0))
        means = (self.centres[-1] + self.sds[-1] * means).clip(*self.ends[..., None])
        return Readings(read, likelihoods, means, variances * self.sds[-1] ** 2)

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


def _ends(variable: Variable, summary: IntervalSummary) -> Array:
    """The lowest numbers that the intervals can hold, and the highest. An amount stops at 0."""
    cuts = np.array(variable.cuts)
    starts = np.ceil(cuts) if summary.is_whole else cuts
    stops = starts - 1 if summary.is_whole else np.nextafter(cuts, -np.inf)
    least = -np.inf if summary.lows.min() < 0 else 0
    return np.array([[least, *starts], [*stops, np.inf]])
