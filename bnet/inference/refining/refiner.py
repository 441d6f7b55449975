"""One measurement's regression, ready to give a noisy reading of it for any rows."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices
from bnet._support.compiler import fastest
from bnet.inference.refining.regression import LEAST_VARIANCE, predict
from bnet.model.refinement import GAUSSIAN_CUTS, Refinement, term_values
from bnet.model.variable import Variable

FURTHEST = 1e50  # in sds, so that squares stay finite
NOTICEABLE_BLUR = 0.25  # as a share of the regression's squared error
_WORK_PER_CORRELATION = 4

Columns: TypeAlias = Mapping[str, NDArray[Any]]
"""As ``term_values`` takes them."""


class Predictions(NamedTuple):
    """For each row. All are in sds of the variable, and the numbers are from its mean."""

    numbers: Array
    leverages: Array
    errors: Array
    """The squared error that the regression claims for a usual row."""
    blurs: Array
    """What intervals would add to it. It is 0 where no measurement is used."""


class Refiner:
    """Its public attributes are all that ``page/scripts/refining.js`` needs to do the same."""

    def __init__(
        self, name: str, refinement: Refinement, variables: Mapping[str, Variable]
    ) -> None:
        """``variables`` has the network's discrete ones. The kernels work in sds."""
        self.terms, moments, self.interval_factors, self.state_factors = refinement
        self.names = {term.name for term in (*self.terms, *self.state_factors)}
        self._variables = variables
        self.cases = float(moments.weight)
        self.centres = moments.mean
        self.sds, self.correlations = moments.sds_and_correlations()
        members = [*(variables.get(term.name) for term in self.terms), variables.get(name)]
        self.blurs = np.array(list(map(_blur, members, self.sds)))
        self.cuts = np.array(GAUSSIAN_CUTS)
        if name in variables:
            self.cuts = (np.array(variables[name].cuts) - self.centres[-1]) / self.sds[-1]

    def is_noticeable(self) -> bool:
        """Whether a row that has every term gets a reading, in some interval."""
        usual = self._regress(self.centres[:-1, None])
        least = NOTICEABLE_BLUR * self.interval_factors.min() * usual.errors.item()
        return bool(usual.blurs.item() >= least)

    def predict(self, columns: Columns, rows: int) -> Predictions:
        return self._regress(term_values(self.terms, columns, self._variables, rows))

    def intervals_of(self, predictions: Predictions) -> Indices:
        return np.asarray(self.cuts.searchsorted(predictions.numbers, "right"))

    def noisy_readings(
        self, columns: Columns, rows: int, random: np.random.Generator | None = None
    ) -> tuple[Indices, Array, Array]:
        """The rows that get one, and its number and its variance in each.

        With ``random``, each row has a regression of its own, drawn from the posterior.
        """
        predictions = self.predict(columns, rows)
        factors = self.interval_factors[self.intervals_of(predictions)]
        for term, factor in self.state_factors.items():
            [has_state] = term_values([term], columns, self._variables, rows)
            factors = np.fmax(factors, factor * has_state)
        read = np.flatnonzero(predictions.blurs >= NOTICEABLE_BLUR * factors * predictions.errors)
        numbers, leverages, errors, blurs = (line[read] for line in predictions)
        errors *= factors[read]
        doubts = (1 + leverages.clip(min=0)) / self.cases
        if random:
            errors *= self.cases / random.chisquare(self.cases, len(read))
            # The tables also pull an answer towards its intervals' means, by about this much.
            pulls = errors / blurs
            numbers = random.normal(numbers, np.sqrt(errors * (doubts + pulls)))
        # The tables know the rest already: 1 / noise = 1 / error - 1 / (error + blur).
        return read, numbers, errors * (1 + errors / blurs) * (1 + doubts)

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


def _blur(variable: Variable | None, sd: float) -> float:
    """The variance within a measurement's intervals, in units of the sd. A Gaussian has none."""
    if variable is None:
        return LEAST_VARIANCE
    if variable.summary is None:
        return 0
    within = np.average(variable.summary.variances, weights=variable.summary.weights)
    return max(float(within / sd**2), LEAST_VARIANCE)
