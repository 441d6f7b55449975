"""Remove one unknown from a set of equations, for many cases at once.

Arrays have an axis for the equations first and one for the cases last, which may have length 1.
"""

import numpy as np

from bnet._support.arrays import Array

NEGLIGIBLE = 1e-150  # its square would have lost digits
_MANY_CASES = 64


class Rotation:
    """Givens rotations that gather a column into one equation, in closed form.

    Unlike the normal equations they square no condition number, and unlike a reflection they need
    no pivoting, which would differ among the cases.
    """

    def __init__(self, column: Array) -> None:
        self._column = column * (np.abs(column) > NEGLIGIBLE)
        norms = np.sqrt(_running_sums(self._column * self._column))
        self.norm: Array = norms[-1]
        is_empty = norms == 0
        self._divisors = norms + is_empty
        self._cosines = is_empty.astype(float)
        self._cosines[1:] += norms[:-1] / self._divisors[1:]
        self._scaled_sines = self._column[1:] / self._divisors[1:] / self._divisors[:-1]
        # The first equation that holds the column is used up.
        self._remaining = self._cosines.any(axis=-1)

    def __call__(self, table: Array) -> tuple[Array, Array]:
        """The part of ``table`` in the gathered equation, and the part in the others."""
        aligned = (slice(None), *[None] * (table.ndim - 2))
        sums = _running_sums(self._column[aligned] * table)
        rest = self._cosines[aligned] * table
        rest[1:] -= self._scaled_sines[aligned] * sums[:-1]
        return sums[-1] / self._divisors[-1], rest[self._remaining]


def triangulate(matrix: Array, residuals: Array) -> tuple[Array, Array, Array]:
    """One equation for each unknown, their residuals, and those that no unknown can change."""
    width = matrix.shape[1]
    triangle = np.zeros((width, *matrix.shape[1:]))
    triangle_residuals = np.zeros((width, residuals.shape[-1]))
    for place in range(width):
        rotate = Rotation(matrix[:, 0])
        triangle[place, place] = rotate.norm
        triangle[place, place + 1 :], matrix = rotate(matrix[:, 1:])
        triangle_residuals[place], residuals = rotate(residuals)
    return triangle, triangle_residuals, residuals


def _running_sums(table: Array) -> Array:
    """In place. numpy's own loop runs along the short axis, which is slow for many cases."""
    if table.size < _MANY_CASES * len(table):
        return np.add.accumulate(table, out=table)
    for equation in range(1, len(table)):
        table[equation] += table[equation - 1]
    return table
