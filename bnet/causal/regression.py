"""Regressions that bend as far as the data supports: splines and interactions, each shrunk."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, groupby
from math import isqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array, Indices
from bnet._support.limits import CELL_BYTES, DEFAULT_MEMORY_LIMIT, check_memory
from bnet.causal.sample import Sample
from bnet.errors import ColumnName, DataError, Option, TooLarge

_SCORES = np.linspace(-3, 3, 13)
_LEVELS = np.array([NormalDist().cdf(score) for score in _SCORES])
_WAVES = np.arange(1, 8)
FEW_STATES = 8
_MOST_COLUMNS = 2000
_MOST_INTERACTIONS = 200
_INTERACTION_WORK = 2 * 10**8  # rows times the square of the columns

_FREE_VARIANCE = 25.0  # of a coefficient that is hardly shrunk, on the scale of the outcome
_EXPECTED_VARIANCE = 0.05  # of any other, before the rows are seen
_VARIANCE_UPDATES = 3
_MOST_STEPS = 25
_LARGEST_STEP = 4.0  # in log odds
_TOLERANCE = 3e-3
_LEAST_NOISE = 1e-10
_ROWS_PER_PRODUCT = 1024


class Block(NamedTuple):
    """Columns of a regression whose coefficients are alike in size."""

    columns: Array
    is_shrunk: bool


class Basis:
    """The columns that stand for one variable: its ``trend``, and the ``curve`` around that."""

    def __init__(self, sample: Sample, name: str) -> None:
        column = sample.columns[name]
        variable = sample.variables.get(name)
        self._states = None if variable is None else np.unique(column)
        self._mean = sample.shares @ column
        self._sd = np.sqrt(sample.shares @ (column - self._mean) ** 2) or 1.0
        if variable is None:
            # Waves over normal scores bend where the rows are, however skewed the column is.
            quantiles = np.quantile(column, _LEVELS, weights=sample.weights, method="inverted_cdf")
            self._knots, ties = np.unique(quantiles, return_inverse=True)
            self._scores = np.bincount(ties, _SCORES) / np.bincount(ties)
        else:
            self._positions = variable.positions

    def blocks(self, column: Array) -> list[Block]:
        standard = (column[:, None] - self._mean) / self._sd
        if self._states is None:
            scores = np.interp(column, self._knots, self._scores)[:, None]
            waves = np.cos((scores + 3) * _WAVES * np.pi / 6) / _WAVES
            return [
                Block(standard, False),
                Block(np.hstack([standard**2 / 2, scores, waves]), True),
            ]
        if len(self._states) <= 2:
            return [Block(standard, False)]
        indicators = (column[:, None] == self._states).astype(float)
        if len(self._states) <= FEW_STATES:
            return [Block(indicators, False)]
        if self._positions is None:
            return [Block(indicators, True)]
        places = self._positions[self._states.astype(np.intp)]
        trend = indicators @ (places - places.mean()) / places.std()
        return [Block(trend[:, None], False), Block(indicators, True)]


def covariate_blocks(sample: Sample, names: Sequence[str]) -> list[Block]:
    """A constant, each variable by itself, and as many interactions as are cheap."""
    discrete = [name for name in names if name in sample.variables]
    for name in discrete:
        _refuse_identifier(sample, name)
    width = sum(len(sample.variables[name].states) for name in discrete)
    width += (len(_WAVES) + 3) * (len(names) - len(discrete))
    advice = "If a column of numbers has many values, name it in ", Option("continuous", ...), "."
    if width > _MOST_COLUMNS:
        raise TooLarge(f"Adjusting takes up to {_MOST_COLUMNS:,} terms, not {width:,}. ", *advice)
    needed = 8 * CELL_BYTES * len(sample) * width
    check_memory(needed, DEFAULT_MEMORY_LIMIT, "Adjusting for these columns", *advice)

    by_name = [Basis(sample, name).blocks(sample.columns[name]) for name in names]
    blocks = [Block(np.ones((len(sample), 1)), False), *(b for each in by_name for b in each)]
    room = min(_MOST_INTERACTIONS, isqrt(_INTERACTION_WORK // len(sample)))

    def size(pair: tuple[Array, Array]) -> int:
        return int(pair[0].shape[1] * pair[1].shape[1])

    # Pairs of one size come all together or not at all, so that names decide nothing.
    pairs = sorted(combinations([each[0].columns for each in by_name], 2), key=size)
    products = []
    for _, group in groupby(pairs, size):
        alike = list(group)
        if (cost := sum(map(size, alike))) <= room:
            products += [interaction(*pair) for pair in alike]
            room -= cost
    if products:
        blocks.append(Block(np.hstack(products), True))
    if len(discrete) > 2 and (strata := sample.strata(discrete)).max() < room:
        blocks.append(Block(np.eye(strata.max() + 1)[strata], True))
    return blocks


def _refuse_identifier(sample: Sample, name: str) -> None:
    values = np.count_nonzero(np.bincount(sample.codes(name)))
    if values > max(sample.counts.sum() / 2, FEW_STATES):
        raise DataError(
            ColumnName(name),
            f" looks like an identifier, with {values:,} values in {sample.counts.sum():,.0f} "
            "rows, so most rows have no other to be compared with. Leave it out of the graph.",
        )


def interaction(first: Array, second: Array) -> Array:
    """The product of each column of one with each of the other."""
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)


def as_matrix(blocks: Sequence[Block]) -> Array:
    return np.hstack([block.columns for block in blocks])


class Regression:
    """Logistic for an outcome of 0 and 1, and otherwise linear, for an outcome of variance 1.

    The coefficients of each shrunk block have a normal prior, whose variance the rows choose by
    MacKay's updates. ``weights`` add up to the number of rows that they are worth. The first
    block is the constant.
    """

    def __init__(
        self, blocks: Sequence[Block], outcome: Array, weights: Array, is_logistic: bool
    ) -> None:
        self.design = design = as_matrix(blocks)
        self._is_logistic = is_logistic
        self._block_of = np.repeat(range(len(blocks)), [b.columns.shape[1] for b in blocks])
        self._is_shrunk = np.array([block.is_shrunk for block in blocks])
        self._variances = np.where(self._is_shrunk, _EXPECTED_VARIANCE, _FREE_VARIANCE)
        self.coefficients = np.zeros(design.shape[1])
        self.noise = 1.0
        if is_logistic:  # start from the base rate
            self.coefficients[0] = np.log((weights @ outcome + 1) / (weights @ (1 - outcome) + 1))
        predictor = design @ self.coefficients
        for step in range(_MOST_STEPS):
            if is_logistic or not step:
                self.fitted = self._mean(predictor)
                curvature = weights * self.slopes(self.fitted)
                information = _information(design, curvature)
                sums = (curvature * predictor + weights * (outcome - self.fitted)) @ design
            proposal = self._solve(information, sums)
            change = design @ proposal - predictor
            share = _safe_share(predictor, change) if is_logistic else 1
            self.coefficients += share * (proposal - self.coefficients)
            predictor += share * change
            before, self.fitted = self.fitted, self._mean(predictor)
            if not is_logistic:
                freedom = max(weights.sum() - (self.covariance * information).sum() / self.noise, 1)
                self.noise = max(
                    float(weights @ (outcome - predictor) ** 2) / freedom, _LEAST_NOISE
                )
            moved = weights @ np.abs(self.fitted - before)
            if step > 1 and moved < _TOLERANCE * (weights @ self.slopes(self.fitted)):
                break

    def _solve(self, information: Array, sums: Array) -> Array:
        """The coefficients that these sums give, as the priors' variances settle."""
        for _ in range(_VARIANCE_UPDATES):
            self.precisions = 1 / self._variances[self._block_of]
            curvature = information / self.noise + np.diag(self.precisions)
            self.covariance = np.linalg.inv(curvature)
            coefficients: Array = self.covariance @ sums / self.noise
            squares = np.bincount(self._block_of, coefficients**2)
            known = np.bincount(self._block_of, 1 - self.precisions * self.covariance.diagonal())
            learned = (squares + _EXPECTED_VARIANCE * self.noise) / (known.clip(0) + 1)
            self._variances = np.where(self._is_shrunk, learned, _FREE_VARIANCE)
        return coefficients

    def _mean(self, predictor: Array) -> Array:
        return (1 + np.tanh(predictor / 2)) / 2 if self._is_logistic else predictor.copy()

    def predict(self, design: Array) -> Array:
        return self._mean(design @ self.coefficients)

    def slopes(self, means: Array) -> Array:
        """How fast each mean moves with its linear predictor."""
        return means * (1 - means) if self._is_logistic else np.ones(len(means))

    def leverages(self) -> Array:
        """For each unit of a row's weight, how far its fitted value follows its own outcome."""
        variances = np.einsum("ij,ij->i", self.design @ self.covariance, self.design)
        return np.asarray(variances * self.slopes(self.fitted) / self.noise)

    def held_out_errors(self, errors: Array, weights: Array, folds: Indices) -> Array:
        """Each row's error had its fold been left out of the fit, by one step of Newton's."""
        slopes = self.slopes(self.fitted)
        curvature = np.linalg.inv(self.covariance) * self.noise
        held_out = errors.copy()
        for fold in np.unique(folds):
            rows = folds == fold
            design = self.design[rows]
            rest = curvature - _information(design, (weights * slopes)[rows])
            step = np.linalg.solve(rest, (weights * errors)[rows] @ design)
            held_out[rows] += slopes[rows] * (design @ step)
        return held_out.clip(-1, 1) if self._is_logistic else held_out


def _safe_share(log_odds: Array, change: Array) -> float:
    """How much of a step to take. A row that is all but certain may go any further that way."""
    is_settled = log_odds * np.sign(change) > _LARGEST_STEP
    return _LARGEST_STEP / float(np.abs(change).max(where=~is_settled, initial=_LARGEST_STEP))


def _information(design: Array, curvature: Array) -> Array:
    """A few rows at a time, which stay in the processor's cache."""
    total = np.zeros((design.shape[1], design.shape[1]))
    for start in range(0, len(design), _ROWS_PER_PRODUCT):
        rows = slice(start, start + _ROWS_PER_PRODUCT)
        scaled = design[rows] * np.sqrt(curvature[rows, None])
        total += scaled.T @ scaled
    return total


def chances(blocks: Sequence[Block], event: Array, sample: Sample) -> Array:
    """The probability of an event in each row, by logistic regression."""
    return Regression(blocks, event, sample.shares * sample.size, is_logistic=True).fitted
