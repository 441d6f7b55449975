"""Count row by row, which suits weights, many states and many configurations."""

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.compiler import kernel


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
