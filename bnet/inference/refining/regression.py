"""Regress a variable on the terms that each row has, from their correlations.

The variable comes last in a matrix of correlations, and all numbers are in sds from their means.
"""

from math import isnan, log, nan

import numpy as np

from bnet._support.arrays import Array, Indices
from bnet._support.compiler import interpreted_as, kernel

COLLINEAR = 1e-8
"""A term that has less variance left than this says nothing new."""

LEAST_VARIANCE = 1e-12
"""What an exact relation leaves, as for a Gaussian: a millionth of the sd."""

NOTICEABLE_BLUR = 0.25  # as a share of the regression's squared error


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
def _noise(matrix: Array, blurs: Array, cases: float) -> float:
    """The variance of a reading that adds just the precision which intervals lose, or else NaN."""
    last = len(blurs) - 1
    blur_of_terms = 0.0
    parameters = 1
    for term in range(last):
        if _is_in(matrix, term):
            blur_of_terms += matrix[term, last] ** 2 * blurs[term]
            parameters += 1
    error = max(matrix[last, last], LEAST_VARIANCE) * cases / max(cases - parameters, 1.0)
    blur = blur_of_terms + blurs[last]
    if blur_of_terms == 0 or blur < NOTICEABLE_BLUR * error:
        return nan
    return float(error * (1 + error / blur))  # 1 / noise = 1 / error - 1 / (error + blur)


@kernel
def predict(
    correlations: Array, blurs: Array, cases: float, values: Array, order: Indices, out: Array
) -> None:
    """Put each row's reading in ``out[0]``, and its variance in ``out[1]``, or NaN if it has none.

    ``values`` go by row and term, and the ``order`` keeps rows with the same gaps together.
    ``blurs`` are variances within intervals, which are above 0 for just the measurements.
    """
    last = len(correlations) - 1
    matrix = np.empty((last + 1, last + 1))
    line = np.empty(last + 1)
    noise = nan
    previous = -1
    for row in order:
        has_other_gaps = previous < 0
        for term in range(last):
            has_other_gaps |= isnan(values[row, term]) != isnan(values[previous, term])
        previous = row
        if has_other_gaps:
            _copy(correlations, matrix)
            _regress(matrix, values[row], cases, line)
            noise = _noise(matrix, blurs, cases)
        if isnan(noise):
            out[0, row] = out[1, row] = nan
        else:
            out[0, row], leverage = _reading(matrix, values[row])
            out[1, row] = noise * (1 + (1 + leverage) / cases)


@interpreted_as(lambda source, target: np.copyto(target, source))
def _copy(source: Array, target: Array) -> None:
    for row in range(len(source)):
        for column in range(len(source)):
            target[row, column] = source[row, column]


@kernel
def _reading(matrix: Array, values: Array) -> tuple[float, float]:
    """The prediction, and the squared distance of the values from the usual ones."""
    last = len(values)
    prediction = leverage = 0.0
    for term in range(last):
        if _is_in(matrix, term):
            prediction += matrix[term, last] * values[term]
            for other in range(last):
                if _is_in(matrix, other):
                    leverage -= values[term] * matrix[term, other] * values[other]
    return prediction, max(leverage, 0.0)
