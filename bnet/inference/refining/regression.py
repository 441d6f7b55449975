"""Regress a variable on the terms that each row has, from their correlations.

The variable comes last in a matrix of correlations, and all numbers are in sds from their means.
"""

from math import isnan, log

import numpy as np

from bnet._support.arrays import Array, Indices
from bnet._support.compiler import interpreted_as, kernel

COLLINEAR = 1e-8
"""A term that has less variance left than this says nothing new."""

LEAST_VARIANCE = 1e-12
"""What an exact relation leaves, as for a Gaussian: a millionth of the sd."""


def _subtract_outer_by_numpy(matrix: Array, line: Array, pivot: float) -> None:
    matrix -= line[:, None] * (line / pivot)


@interpreted_as(_subtract_outer_by_numpy)
def _subtract_outer(matrix: Array, line: Array, pivot: float) -> None:
    for row in range(len(line)):
        share = line[row] / pivot
        for column in range(len(line)):
            matrix[row, column] -= share * line[column]


@kernel
def sweep(matrix: Array, term: int, line: Array) -> None:
    """Add a term to the regression, or take it out again. ``line`` is room to work in.

    Between the terms that are in, the matrix holds minus their inverse. Between them and the
    others it holds slopes, and elsewhere the covariances that are left.
    """
    pivot = matrix[term, term]
    for other in range(len(line)):
        line[other] = matrix[term, other]
    _subtract_outer(matrix, line, pivot)
    for other in range(len(line)):
        matrix[term, other] = matrix[other, term] = line[other] / abs(pivot)
    matrix[term, term] = -1 / pivot


@kernel
def _is_in(matrix: Array, term: int) -> bool:
    """Its diagonal is then -1 or less. Rounding can put that of a collinear one just below 0."""
    return bool(matrix[term, term] < -0.5)


@kernel
def _regress(matrix: Array, values: Array, cases: float, line: Array) -> None:
    """Add every term that has a value, and take out the weakest until all pay BIC's price."""
    last = len(values)
    for term in range(last):
        if not isnan(values[term]) and matrix[term, term] > COLLINEAR:
            sweep(matrix, term, line)
    while True:
        weakest = -1
        least = np.inf
        for term in range(last):
            if _is_in(matrix, term):
                explained = matrix[term, last] ** 2 / -matrix[term, term]
                if explained < least:
                    weakest, least = term, explained
        if cases * log(1 + least / max(matrix[last, last], LEAST_VARIANCE)) > log(cases):
            return
        sweep(matrix, weakest, line)


@kernel
def _error_and_blur(matrix: Array, blurs: Array, cases: float) -> tuple[float, float]:
    """Its squared error, and what intervals would add to that, or 0 if it uses no measurement."""
    last = len(blurs) - 1
    blur = 0.0
    parameters = 1
    for term in range(last):
        if _is_in(matrix, term):
            blur += matrix[term, last] ** 2 * blurs[term]
            parameters += 1
    error = max(matrix[last, last], LEAST_VARIANCE) * cases / max(cases - parameters, 1.0)
    return error, (blur + blurs[last] if blur else 0.0)


@kernel
def predict(
    correlations: Array, blurs: Array, cases: float, values: Array, starts: Indices, out: Array
) -> None:
    """Fill a row of ``out`` with each prediction, its leverage, its squared error and its blur.

    ``values`` go by row and term. From one of the ``starts`` to the next, rows have the same gaps.
    ``blurs`` are variances within intervals, which are above 0 for just the measurements.
    """
    matrix = np.empty(correlations.shape)
    line = np.empty(len(correlations))
    for run in range(len(starts) - 1):
        start, stop = starts[run], starts[run + 1]
        _copy(correlations, matrix)
        _regress(matrix, values[start], cases, line)
        error, blur = _error_and_blur(matrix, blurs, cases)
        _apply(matrix, values[start:stop], error, blur, out[start:stop])


@interpreted_as(lambda source, target: np.copyto(target, source))
def _copy(source: Array, target: Array) -> None:
    for row in range(len(source)):
        for column in range(len(source)):
            target[row, column] = source[row, column]


def _apply_by_numpy(matrix: Array, values: Array, error: float, blur: float, out: Array) -> None:
    terms = [term for term in range(values.shape[1]) if _is_in(matrix, term)]
    used = values[:, terms]
    out[:, 0] = used @ matrix[terms, -1]
    out[:, 1] = -(used @ matrix[terms][:, terms] * used).sum(axis=1)
    out[:, 2:] = error, blur


@interpreted_as(_apply_by_numpy)
def _apply(matrix: Array, values: Array, error: float, blur: float, out: Array) -> None:
    last = values.shape[1]
    for row in range(len(values)):
        prediction = leverage = 0.0
        for term in range(last):
            if _is_in(matrix, term):
                prediction += matrix[term, last] * values[row, term]
                for other in range(last):
                    if _is_in(matrix, other):
                        leverage -= values[row, term] * matrix[term, other] * values[row, other]
        out[row, 0] = prediction
        out[row, 1] = leverage
        out[row, 2] = error
        out[row, 3] = blur
