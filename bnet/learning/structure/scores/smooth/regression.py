"""What a regression on the parents' features tells of a child, from their correlations alone."""

from math import inf, log, sqrt

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.compiler import kernel

_COLLINEAR = 1e-9


@kernel
def neighbour_information(
    correlations: Array,
    starts: NDArray[np.intp],
    widths: NDArray[np.intp],
    family: NDArray[np.intp],
    entropies: Array,
) -> Array:
    """The log-likelihood that a row gains from the parents, as each variable joins or leaves.

    The ``family`` ends in the child, whose entry is that of the family as it is. A parent enters
    with the first ``widths`` of its features, and the child with one for each of its ``entropies``.
    """
    child, parents = family[-1], family[:-1]
    room = widths[parents].sum() + widths.max() + len(entropies)
    factor, chosen = np.empty((room, room)), np.empty(room, np.intp)
    information = np.full(len(widths), -inf)
    for left_out in family:  # which ends with all the parents in the factor
        size = 0
        for parent in parents:
            if parent != left_out:
                size = _extend(correlations, factor, chosen, size, starts[parent], widths[parent])
        information[left_out] = _told(correlations, factor, chosen, size, starts[child], entropies)
    for other in range(len(widths)):
        if information[other] == -inf and not widths[other]:
            information[other] = information[child]
        elif information[other] == -inf:
            wider = _extend(correlations, factor, chosen, size, starts[other], widths[other])
            information[other] = _told(
                correlations, factor, chosen, wider, starts[child], entropies
            )
    return information


@kernel
def _told(
    correlations: Array,
    factor: Array,
    chosen: NDArray[np.intp],
    size: int,
    first: int,
    entropies: Array,
) -> float:
    """As for Gaussians, except that no feature of the child gains more than its entropy."""
    _extend(correlations, factor, chosen, size, first, len(entropies))
    total = 0.0
    for feature, entropy in enumerate(entropies):
        pivot = factor[size + feature, size + feature]
        total += entropy if pivot == inf else min(-log(pivot), entropy)
    return total


@kernel
def _extend(
    correlations: Array, factor: Array, chosen: NDArray[np.intp], size: int, first: int, count: int
) -> int:
    """Add features to the Cholesky factor of the ``size`` chosen ones, and return its new size.

    A feature that the earlier ones determine gets an infinite pivot, so it explains nothing.
    """
    for row in range(size, size + count):
        feature = chosen[row] = first + row - size
        residual = 1.0
        for earlier in range(row):
            entry = correlations[chosen[earlier], feature]
            for between in range(earlier):
                entry -= factor[row, between] * factor[earlier, between]
            factor[row, earlier] = entry / factor[earlier, earlier]
            residual -= factor[row, earlier] ** 2
        factor[row, row] = sqrt(residual) if residual > _COLLINEAR else inf
    return size + count
