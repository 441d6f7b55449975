"""Describe each variable's states by a few numbers, on which one variable can be regressed.

A *scale* is a variable whose order is worth using: a measurement that was cut, or a rating or count
with five states or more. Its first feature is a normal score, and the next ones bend more and more.
The features of any other variable contrast each label with the rarer ones.
"""

from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array
from bnet.model.priors.curves import curves, standardised
from bnet.model.variable import Variable

_LEAST_STATES_OF_A_SCALE = 5  # a table over fewer is cheap enough
_MOST_CURVES_OF_A_MEASUREMENT = 7
_MOST_FEATURES = 32


def is_scale(variable: Variable) -> bool:
    least = 3 if variable.cuts else _LEAST_STATES_OF_A_SCALE
    if len(variable.states) < least or variable.positions is None:
        return False
    return bool(np.isfinite(variable.positions).sum() >= least)


class Features(NamedTuple):
    """The features of one variable. They are uncorrelated, with mean 0 and variance 1."""

    values: Array
    """By (state, feature)."""
    entropies: Array
    """The first features stand for the variable as a child. This is the most that can be told of
    each of those, and its sum is the variable's entropy."""

    @classmethod
    def of(cls, variable: Variable, counts: Array) -> "Features":
        seen = np.flatnonzero(counts)
        shares = counts[seen] / counts.sum()
        if is_scale(variable):
            assert variable.positions is not None
            most = _MOST_CURVES_OF_A_MEASUREMENT if variable.cuts else _MOST_FEATURES
            columns, entropies = _curves(variable.positions[seen], shares, most)
        else:
            columns, entropies = _contrasts(shares)
        features = standardised([columns], shares)
        values = np.zeros((len(counts), features.shape[1]))
        values[seen] = features
        return cls(values, entropies[: values.shape[1]])


def _curves(positions: Array, shares: Array, most: int) -> tuple[Array, Array]:
    """A state without a position, such as "(missing)", has a feature of its own before the line."""
    is_placed = np.isfinite(positions)
    unplaced, lines = curves(positions, shares, most)
    entropies = _entropies_in_turn(np.concatenate([shares[~is_placed], shares[is_placed]]))
    of_unplaced, of_line = np.split(entropies, [unplaced.shape[1]])
    return np.column_stack([unplaced, lines]), np.append(of_unplaced, of_line.sum())


def _contrasts(shares: Array) -> tuple[Array, Array]:
    commonest = np.argsort(-shares.round(12), kind="stable")
    count = min(len(shares) - 1, _MOST_FEATURES)
    indicators = np.arange(len(shares))[:, None] == commonest[:count]
    return indicators.astype(float), _entropies_in_turn(shares[commonest])


def _entropies_in_turn(shares: Array) -> Array:
    """The entropy of whether it is each state in turn, once the earlier ones are ruled out."""
    left = shares[::-1].cumsum()[::-1]
    terms = np.append(left * np.log(left), 0)
    return np.asarray(terms[:-1] - terms[1:] - shares * np.log(shares))
