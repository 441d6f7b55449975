"""Sum the products of a Gaussian's family, with each other variable beside it."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import compiled, kernel
from bnet.data.frames.columns import combine
from bnet.dataset.cases import Cases, row_keys

_LEAST_ROWS_TO_CONDENSE = 64


class Scaling(NamedTuple):
    """What standardises the continuous columns: a shift, and then a factor."""

    centres: Array
    factors: Array


class NeighbourProducts:
    """Over one part of the rows, without gaps. Variables are numbered within their kind, and the
    continuous variable -1 is a column of ones."""

    def __init__(self, cases: Cases, scaling: Scaling, compiles: bool) -> None:
        numbers = np.ones((cases.rows, len(cases.continuous) + 1))
        for place, name in enumerate(cases.continuous):
            numbers[:, place] = cases.columns[name] - scaling.centres[place]
        numbers[:, :-1] *= scaling.factors
        if cases.weights is not None:
            numbers *= np.sqrt(cases.weights)[:, None]
        codes = [cases.columns[name] for name in cases.variables]
        rows = _condense(numbers, row_keys(codes))
        self._numbers = numbers[rows]
        self._codes = [column[rows] for column in codes]
        self._sizes = cases.shape(cases.variables)
        starts = np.cumsum([0, *self._sizes[:-1]])
        self._state_columns = (np.column_stack(self._codes) + starts).astype(np.uint32)
        self._kernel = compiled(sum_products) if compiles else sum_products

    def of_family(self, discrete: Sequence[int], continuous: Sequence[int]) -> list[Array]:
        """The two results of ``sum_products``. Without discrete parents, the first is empty."""
        shape = [self._sizes[parent] for parent in discrete]
        rows, width = self._numbers.shape
        cells = np.zeros(rows, np.int32)
        if discrete:
            cells[:] = combine([self._codes[parent] for parent in discrete], shape)
        members = len(continuous)
        crosses = np.zeros((prod(shape) if discrete else 0, members + 1, width))
        pairs = -(-members * (members + 1) // 8) * 4  # a multiple of 4 runs in vector instructions
        by_state = np.zeros((prod(shape), sum(self._sizes), pairs))
        family = np.array(continuous) % width
        self._kernel(cells, family, self._numbers, self._state_columns, crosses, by_state)
        return [crosses, by_state]


def _condense(numbers: Array, keys: NDArray[np.void]) -> Integers:
    """Overwrite each large group of rows that have one key with its triangular QR factor, which has
    the same sums of products in fewer rows. Return the rows that still count."""
    width = numbers.shape[1]
    order = np.argsort(keys, kind="stable")
    _, firsts, lengths = np.unique(keys[order], return_index=True, return_counts=True)
    is_large = lengths >= max(2 * width, _LEAST_ROWS_TO_CONDENSE)
    is_kept = np.ones(len(numbers), bool)
    for first, length in zip(firsts[is_large], lengths[is_large], strict=True):
        rows = order[first : first + length]
        numbers[rows[:width]] = np.linalg.qr(numbers[rows], mode="r")
        is_kept[rows[width:]] = False
    return np.flatnonzero(is_kept)


@kernel
def sum_products(
    cells: NDArray[np.int32],
    family: Integers,
    numbers: Array,
    columns: NDArray[np.uint32],
    crosses: Array,
    by_state: Array,
) -> None:
    """For each row, ``cells`` has its configuration of the discrete parents, and ``columns`` the
    place of each discrete variable's state among all states.

    ``crosses[cell, i]`` sums member i of the ``family`` times each column of ``numbers``, and its
    last line sums their squares; it may have no cells. ``by_state[cell, column]`` sums the product
    of each pair of members, as the rows of a lower triangle.
    """
    members, pairs = len(family), by_state.shape[2]
    width = numbers.shape[1] if len(crosses) else 0
    values, products = np.empty(members), np.zeros(pairs)
    for row, cell in enumerate(cells):
        pair = 0
        for i in range(members):
            value = values[i] = numbers[row, family[i]]
            for j in range(i + 1):
                products[pair] = value * values[j]
                pair += 1
            for column in range(width):
                crosses[cell, i, column] += value * numbers[row, column]
        for column in range(width):
            crosses[cell, members, column] += numbers[row, column] ** 2
        for variable in range(columns.shape[1]):
            state = columns[row, variable]
            for pair in range(pairs):
                by_state[cell, state, pair] += products[pair]
