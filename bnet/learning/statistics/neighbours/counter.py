"""Count a family with each other variable beside it, by the route that suits the rows."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from math import prod
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import compiled
from bnet.data.frames.columns import Codes, combine
from bnet.dataset.cases import Cases
from bnet.learning.statistics.counting import SparseCounts
from bnet.learning.statistics.neighbours.bits import Bits, bits_among, count_bits, pack_bits
from bnet.learning.statistics.neighbours.scatter import count_weighted

_MOST_BITS_PER_VARIABLE = 32


class NeighbourCounter:
    """Over one part of the rows, without gaps. Only the discrete variables are numbered."""

    def __init__(
        self, codes: Sequence[Codes], sizes: Sequence[int], weights: Array | None, compiles: bool
    ) -> None:
        self._codes, self._sizes, self._compiles = codes, sizes, compiles
        self._given_weights, self._rows = weights, len(codes[0])
        self._starts = np.array([0, *accumulate(sizes)])
        self._width = sum(sizes)
        self._bits: Bits | None = None

    @classmethod
    def of(cls, cases: Cases, compiles: bool) -> Self:
        codes, sizes = [cases.columns[n] for n in cases.variables], cases.shape(cases.variables)
        counter = cls(codes, sizes, cases.weights, compiles)
        few_states = sum(sizes) <= _MOST_BITS_PER_VARIABLE * len(sizes)
        if compiles and few_states and cases.weights is None:
            counter._bits = pack_bits(codes, sizes)
        return counter

    def among(self, variables: Sequence[int]) -> "NeighbourCounter":
        """The counter of only these discrete variables, numbered in this order."""
        codes, sizes = [self._codes[v] for v in variables], [self._sizes[v] for v in variables]
        counter = NeighbourCounter(codes, sizes, self._given_weights, self._compiles)
        if self._bits:
            counter._bits = bits_among(self._bits, self._starts.tolist(), variables)
        return counter

    def stacked_counts(self, families: Integers) -> SparseCounts:
        """The ``counts`` of several families of one child and size, one after the other. The
        configurations of family k are numbered from k times the most that any of them has."""
        sizes = np.array(self._sizes)[families]
        configurations, states = sizes[:, :-1].prod(axis=1), sizes.item(-1)
        most = configurations.max()
        if self._bits and not self._is_sparse(most, states):
            seen = np.flatnonzero(np.arange(most) < configurations[:, None])
            return self._count_bits(self._bits, families, seen, states)
        parts = list(map(self.counts, families.tolist()))
        seen = np.concatenate([part.seen + number * most for number, part in enumerate(parts)])
        return SparseCounts(seen, np.concatenate([part.counts for part in parts]))

    def counts(self, family: Sequence[int]) -> SparseCounts:
        """By (configuration of the parents, state of the child, column), for a family that ends
        in its child. There is a column for each state of each discrete variable."""
        shape = [self._sizes[variable] for variable in family]
        seen, states = np.arange(prod(shape[:-1])), shape[-1]
        is_sparse = self._is_sparse(len(seen), states)
        if self._bits and not is_sparse:
            return self._count_bits(self._bits, np.array([family]), seen, states)

        cells = combine([self._codes[variable] for variable in family], shape).astype(np.int32)
        if is_sparse:
            configurations = cells // states
            occurs = np.zeros(len(seen), bool)
            occurs[configurations] = True
            seen = seen[occurs]
            lines = occurs.cumsum(dtype=np.int32) - 1
            cells = lines.take(configurations) * states + cells % states
        counts = np.zeros((len(seen) * states, self._width))
        if self._compiles:
            compiled(count_weighted)(cells, self._state_columns, self._weights, counts)
        else:
            first_columns = cells * np.intp(self._width)
            for columns in self._state_columns.T:
                np.add.at(counts.ravel(), first_columns + columns, self._weights)
        return SparseCounts(seen, counts.reshape(-1, states, self._width))

    def _is_sparse(self, configurations: int, states: int) -> bool:
        """Whether to count only the configurations that have rows."""
        return configurations * states > max(8 * states, self._rows, 256)

    def _count_bits(
        self, bits: Bits, families: Integers, seen: Integers, states: int
    ) -> SparseCounts:
        counts = np.zeros((len(seen) * states, self._width))
        compiled(count_bits)(families, *bits, self._starts, counts)
        return SparseCounts(seen, counts.reshape(-1, states, self._width))

    @cached_property
    def _state_columns(self) -> NDArray[np.unsignedinteger]:
        """For each row, where each variable's state is among all states."""
        code_type = np.min_scalar_type(max(self._width, 256))
        columns = np.array(self._codes, code_type) + self._starts[:-1, None].astype(code_type)
        return np.ascontiguousarray(columns.T)

    @cached_property
    def _weights(self) -> Array:
        return np.ones(self._rows) if self._given_weights is None else np.array(self._given_weights)
