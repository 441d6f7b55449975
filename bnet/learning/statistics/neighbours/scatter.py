"""Count row by row, which suits weights, many states and many configurations."""

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.compiler import kernel

_FULL_BYTE = 255


@kernel
def count_weighted(
    cells: NDArray[np.int32], columns: NDArray[np.unsignedinteger], weights: Array, counts: Array
) -> None:
    """Fill ``counts[cell, column]``, given each row's cell of a family's table, and in
    ``columns[row]`` the column of each variable's state."""
    for row in range(len(cells)):
        cell, weight = np.uint32(cells[row]), weights[row]
        for variable in range(columns.shape[1]):
            counts[cell, columns[row, variable]] += weight


@kernel
def count_bytes(cells: NDArray[np.int32], indicators: NDArray[np.uint8], counts: Array) -> None:
    """The same for rows of weight 1, where ``indicators[row]`` has a 1 in each of its columns.

    Adding two words adds eight pairs of bytes, so a cell is counted in bytes until one may be full.
    """
    words = indicators.view(np.uint64)
    sums = np.zeros((len(counts), words.shape[1]), np.uint64)
    in_bytes, rows = sums.view(np.uint8), np.zeros(len(counts), np.uint8)
    for row in range(len(cells)):
        cell = np.uint32(cells[row])
        for word in range(words.shape[1]):
            sums[cell, word] += words[row, word]
        rows[cell] += 1
        if rows[cell] == _FULL_BYTE:
            _move_counts(in_bytes[cell], counts[cell])
            rows[cell] = 0
    for line in range(len(counts)):
        if rows[line]:
            _move_counts(in_bytes[line], counts[line])


@kernel
def _move_counts(source: NDArray[np.uint8], counts: Array) -> None:
    for column in range(len(counts)):
        counts[column] += source[column]
        source[column] = 0
