"""The likelihoods of a Gaussian's neighbours, which have a regression for each configuration.

A family's *members* are the intercept, the continuous parents and the child, in that order. Their
sums of products come as the rows of a lower triangle, and one Cholesky factor of each triangle
serves every continuous parent that could be added.
"""

from math import log, pi, sqrt

import numpy as np

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import kernel
from bnet.learning.statistics.regression import NOISE

# What is added up over the configurations of each neighbour.
_LOGS, _RESIDUAL, _FREEDOM, _ROWS_WITHOUT_VARIANCE = range(4)
_NONE = -1


@kernel
def neighbour_likelihoods(
    crosses: Array,
    by_state: Array,
    continuous: Integers,
    discrete: Integers,
    starts: Integers,
    total: float,
) -> Array:
    """``greatest_likelihood`` as each discrete variable, and then each continuous one, joins or
    leaves the parents. The sums are those of ``sum_products``, for standardised columns.

    ``continuous`` has the members, and ``discrete`` the other parents. Discrete variable j has the
    states from ``starts[j]`` to ``starts[j + 1]``.
    """
    variables = len(starts) - 1
    tallies = np.zeros((variables + crosses.shape[2] - 1, 4))
    factor = np.empty((len(continuous) + 1, len(continuous)))
    triangles = np.zeros((len(by_state), by_state.shape[2]))
    for cell, triangle in enumerate(triangles):
        for state in range(starts[1]):
            for pair in range(len(triangle)):
                triangle[pair] += by_state[cell, state, pair]
        if triangle[0]:
            _toggle_continuous(tallies[variables:], triangle, crosses[cell], continuous, factor)
            for variable in range(variables):
                for state in range(starts[variable], starts[variable + 1]):
                    _regress(tallies[variable], by_state[cell, state], _NONE, factor)

    # Summing out a parent merges the configurations that differ only in its state.
    stride = len(triangles)
    for parent in discrete:
        size = starts[parent + 1] - starts[parent]
        stride //= size
        merged = np.zeros((len(triangles) // size, triangles.shape[1]))
        for cell in range(len(triangles)):
            into = cell // (stride * size) * stride + cell % stride
            for pair in range(triangles.shape[1]):
                merged[into, pair] += triangles[cell, pair]
        tallies[parent] = 0
        for triangle in merged:
            _regress(tallies[parent], triangle, _NONE, factor)

    likelihoods = np.empty(len(tallies))
    for variable, tally in enumerate(tallies):
        least = NOISE if 2 * round(tally[_FREEDOM], 6) >= total else 1.0
        borrowed = max(tally[_RESIDUAL] / max(tally[_FREEDOM], 1), least)
        logs = tally[_LOGS] + tally[_ROWS_WITHOUT_VARIANCE] * log(borrowed)
        likelihoods[variable] = -(logs + total * (log(2 * pi) + 1)) / 2
    return likelihoods


@kernel
def _toggle_continuous(
    tallies: Array, triangle: Array, crosses: Array, members: Integers, factor: Array
) -> None:
    """Tally one configuration with each continuous column as one more parent, or one fewer."""
    child, spare = len(members) - 1, len(members)  # as rows of the factor
    for place in range(1, child):
        _regress(tallies[members[place]], triangle, place, factor)
    residual, rank = _regress(tallies[members[child]], triangle, _NONE, factor)
    noise = NOISE * crosses[-1, members[child]]
    for column, tally in enumerate(tallies):
        is_member = False
        for member in members:
            is_member |= member == column
        if not is_member:
            variance = crosses[-1, column] - _project(factor, spare, child, crosses[:, column])
            covariance = crosses[child, column]
            for place in range(child):
                covariance -= factor[spare, place] * factor[child, place]
            if variance > NOISE * crosses[-1, column]:
                _add(tally, triangle[0], residual - covariance**2 / variance, rank + 1, noise)
            else:
                _add(tally, triangle[0], residual, rank, noise)


@kernel
def _regress(tally: Array, triangle: Array, left_out: int, factor: Array) -> tuple[float, int]:
    """Tally one configuration, and return its residual sum of squares and its parameters.

    The ``factor`` gets one over each pivot on its diagonal, or 0 for a member that adds nothing.
    """
    if not triangle[0]:
        return 0.0, 0
    rank, first, residual, noise = 0, 0, 0.0, 0.0
    child = factor.shape[1] - 1
    for member in range(child + 1):
        first += member
        noise = NOISE * triangle[first + member]
        residual = triangle[first + member] - _project(factor, member, member, triangle[first:])
        is_used = member != child and member != left_out and residual > noise
        factor[member, member] = 1 / sqrt(residual) if is_used else 0
        rank += 1 if is_used else 0
    _add(tally, triangle[0], residual, rank, noise)
    return residual, rank


@kernel
def _project(factor: Array, row: int, count: int, products: Array) -> float:
    """Fill a row of the factor from a column's products with the first ``count`` members. Return
    the sum of squares that they explain."""
    explained = 0.0
    for member in range(count):
        entry = products[member]
        for earlier in range(member):
            entry -= factor[row, earlier] * factor[member, earlier]
        factor[row, member] = entry * factor[member, member]
        explained += factor[row, member] ** 2
    return explained


@kernel
def _add(tally: Array, rows: float, residual: float, rank: int, noise: float) -> None:
    tally[_FREEDOM] += max(rows - rank, 0)
    if residual > noise:
        tally[_LOGS] += rows * log(residual / rows)
        tally[_RESIDUAL] += residual
    else:
        tally[_ROWS_WITHOUT_VARIANCE] += rows
