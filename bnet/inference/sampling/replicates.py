"""Add up weighted draws into estimates, with their standard errors.

Draw i belongs to replicate ``i % REPLICATES``. The replicates are independent even where the draws
are not, so their disagreement measures the error of weighted draws and of Markov chains alike.
"""

from collections.abc import Iterable
from math import inf, prod, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet.data.frames.columns import Codes
from bnet.inference.evidence import Evidence
from bnet.inference.flat import Scope
from bnet.inference.sampling.components import Components
from bnet.inference.sampling.proposal import effective_size, relative_weights
from bnet.results.estimate import Estimate, MixtureEstimate
from bnet.results.joint_mixture import JointMixture

REPLICATES = 100
PARTS = 2 * REPLICATES
"""Each replicate is counted in two parts: its earlier draws, and its later ones."""

_CHANCE_CORRELATION = 3 / sqrt(REPLICATES)


class WeightedDraws(NamedTuple):
    """Some consecutive draws."""

    log_weights: Array
    log_likelihood: Array
    """Of the measurements and ranges that ``log_weights`` leaves out."""
    cells: dict[Scope, Codes]
    """For each group of discrete targets, the cell that each draw fell in."""
    states: dict[int, Codes]
    """Of the discrete variables on which continuous targets depend."""
    values: dict[int, Array]
    """Of the ranges on which they depend."""


class Replicates:
    """For the draws of Markov chains, ``effective_starts`` is what their starts were worth."""

    def __init__(
        self,
        evidence: Evidence,
        chunks: Iterable[WeightedDraws],
        samples: int,
        effective_starts: float | None,
    ) -> None:
        self._evidence = evidence
        self._effective_starts = effective_starts
        self._parts = np.arange(samples) % REPLICATES
        self._parts[samples // 2 :] += REPLICATES
        self._sums: dict[Scope, Array] = {}
        self.states: dict[int, Codes] = {}
        self.values: dict[int, Array] = {}
        log_weights = np.empty(samples)
        log_unit = -inf
        start = 0
        for chunk in chunks:
            drawn = slice(start, start + len(chunk.log_weights))
            start = drawn.stop
            log_weights[drawn] = chunk.log_weights + chunk.log_likelihood
            _keep(self.states, chunk.states, drawn, samples)
            _keep(self.values, chunk.values, drawn, samples)
            highest = max(log_unit, log_weights[drawn].max())
            if highest > -inf:
                weights = np.exp(log_weights[drawn] - highest)
                self._add(chunk.cells, self._parts[drawn], weights, np.exp(log_unit - highest))
                log_unit = highest
        self.effective_size = effective_size(log_weights)
        self._weights = relative_weights(log_weights)
        self._totals = self._by_part(self._weights)

    def distribution(self, group: Scope) -> tuple[Estimate, float]:
        """The estimate for some discrete variables, and the draws' effective number for it."""
        sums = self._sums[group]
        probabilities = sums.sum(axis=1) / sums.sum()
        residuals = sums - probabilities[:, None] * self._totals
        variances, effective = self._precision(residuals, probabilities @ (1 - probabilities))
        # The replicates agree on a state that none of them reached. So the variance is at least
        # that of as many plain samples as they are worth, with two more on either side.
        padded = (probabilities * effective + 2) / (effective + 4)
        errors = np.sqrt(np.maximum(variances, padded * (1 - padded) / (effective + 4)))
        is_open = self._open_cells(group)
        variables = [self._evidence.model.variables[variable] for variable in group]
        errors = errors.reshape(is_open.shape) * is_open
        estimate = Estimate(variables, probabilities.reshape(is_open.shape), errors, effective)
        return estimate, effective

    def mixture(
        self, group: Scope, components: Components
    ) -> tuple[MixtureEstimate | JointMixture, float]:
        """The same for continuous variables."""
        names = self._evidence.model.names(group)
        means, covariances, of_draw = components
        draw_shares = self._weights / self._weights.sum()
        shares = np.bincount(of_draw, draw_shares).astype(float)
        deviations = means - means[shares.argmax()]  # so that a large mean costs no digits
        deviations -= shares @ deviations
        squares = (deviations**2).sum(axis=1)
        residuals = [self._by_part(self._weights * column[of_draw]) for column in deviations.T]
        variances, effective = self._precision(np.array(residuals), shares @ squares)
        if len(group) > 1:
            return JointMixture(names, shares, means, covariances), effective
        error = sqrt(max(variances[0], draw_shares**2 @ squares[of_draw]))
        sds = np.sqrt(covariances[:, 0, 0])
        return MixtureEstimate(names[0], shares, means[:, 0], sds, error, effective), effective

    def _add(self, cells: dict[Scope, Codes], parts: Codes, weights: Array, scale: float) -> None:
        """Count draws in, with the earlier sums brought to the unit of their weights."""
        sizes = self._evidence.model.sizes
        for group, drawn in cells.items():
            cell_count = prod(sizes[variable] for variable in group)
            sums = np.bincount(drawn * np.intp(PARTS) + parts, weights, cell_count * PARTS)
            earlier = self._sums.get(group, np.zeros(()))
            self._sums[group] = scale * earlier + sums.reshape(-1, PARTS).astype(float)

    def _by_part(self, values: Array) -> Array:
        return np.bincount(self._parts, values, PARTS).astype(float)

    def _precision(self, residuals: Array, variance_of_one: float) -> tuple[Array, float]:
        """The variances of some means, and the number of plain draws that would be as precise.

        ``residuals`` has, for each mean, each part's weighted sum of deviations from it.
        """
        earlier, later = np.split(residuals / self._totals.sum(), 2, axis=1)
        variances: Array = ((earlier + later) ** 2).sum(axis=1)
        if self._effective_starts is None:
            return variances, self.effective_size
        if variance_of_one < 1e-300 or not variances.any():  # no chain has shown that it can move
            return variances, min(self.effective_size, REPLICATES)
        # As far as chains remember their starts, the replicates are worth no more than those.
        correlation = 2 * (earlier * later).sum() / (earlier**2 + later**2).sum()
        memory = max(correlation - _CHANCE_CORRELATION, 0) / (1 - _CHANCE_CORRELATION)
        variances *= 1 + float(memory) * max(REPLICATES / self._effective_starts - 1, 0)
        return variances, min(self.effective_size, float(variance_of_one / variances.sum()))

    def _open_cells(self, group: Scope) -> Array:
        """1 for each cell, but 0 where the evidence itself settles the probability."""
        evidence = self._evidence
        mask = np.ones(())
        for variable in group:
            states = np.arange(evidence.model.sizes[variable])
            if variable in evidence.observed:
                allowed = states == evidence.observed[variable]
            else:
                allowed = evidence.weights.get(variable, np.ones(len(states))) > 0
            mask = np.multiply.outer(mask, allowed)
        return mask * float(mask.sum() > 1)


def _keep(
    columns: dict[int, NDArray[Any]], chunk: dict[int, NDArray[Any]], drawn: slice, samples: int
) -> None:
    for variable, part in chunk.items():
        if variable not in columns:
            columns[variable] = np.empty(samples, part.dtype)
        columns[variable][drawn] = part
