"""Reuse counts. A search keeps coming back to parts of the families that it has counted."""

from collections import defaultdict
from collections.abc import Sequence
from math import prod
from threading import Lock

import numpy as np

from bnet._support.arrays import Array
from bnet.learning.statistics.counting import SparseCounts
from bnet.learning.statistics.neighbours.counter import NeighbourCounter

_MOST_BYTES = 2**27
_LEAST_ROWS_PER_CELL = 32  # or else summing a table takes as long as counting the rows


class RecentCounts:
    """Sums a family's counts out of a kept table that has all its members, if there is one."""

    def __init__(self, counter: NeighbourCounter, sizes: Sequence[int], rows: int) -> None:
        self._counter, self._sizes, self._rows = counter, sizes, rows
        self._tables: dict[tuple[int, ...], Array] = {}
        self._holding: defaultdict[int, set[tuple[int, ...]]] = defaultdict(set)
        self._bytes = 0
        self._lock = Lock()

    def counts(self, family: Sequence[int]) -> SparseCounts:
        """As ``NeighbourCounter.counts``."""
        shape = [self._sizes[member] for member in family]
        if prod(shape) * _LEAST_ROWS_PER_CELL > self._rows:
            return self._counter.counts(family)
        with self._lock:
            wider = set.intersection(*[self._holding[member] for member in family])
            members = min(wider, key=len, default=tuple(family))
            table = self._tables.get(members)
        if table is None:
            counted = self._counter.counts(family)
            self._keep(members, counted.counts.reshape(*shape, -1))
            return counted
        absent = tuple(axis for axis, member in enumerate(members) if member not in family)
        present = [member for member in members if member in family]
        counts = table.sum(absent).transpose(*map(present.index, family), -1)
        seen = np.arange(prod(shape[:-1]))
        return SparseCounts(seen, np.ascontiguousarray(counts).reshape(len(seen), shape[-1], -1))

    def _keep(self, members: tuple[int, ...], table: Array) -> None:
        with self._lock:
            if self._bytes > _MOST_BYTES:
                self._tables.clear()
                self._holding.clear()
                self._bytes = 0
            self._tables[members] = table
            self._bytes += table.nbytes
            for member in members:
                self._holding[member].add(members)
