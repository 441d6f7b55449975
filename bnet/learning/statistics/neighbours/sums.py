"""Add up the counts and products of every part of the rows, here or on a cluster."""

from collections.abc import Iterable, Sequence
from functools import partial
from math import prod
from typing import NamedTuple, cast

from bnet._support.arrays import Array
from bnet.data.frames.partitions import OnePartition
from bnet.dataset.cases import Cases
from bnet.learning.batches import in_batches
from bnet.learning.statistics.counting import SparseCounts
from bnet.learning.statistics.neighbours.counter import NeighbourCounter
from bnet.learning.statistics.neighbours.products import NeighbourProducts, Scaling
from bnet.learning.statistics.neighbours.recent import RecentCounts

_CELLS_PER_TRIP = 2**23
_LEAST_ROWS_TO_KEEP_COUNTS = 50_000


class Request(NamedTuple):
    """A family by kind. One with no continuous members asks for counts, and others for products."""

    discrete: tuple[int, ...]
    continuous: tuple[int, ...] = ()


class _Part:
    """One part of the rows, ready for both kinds of request."""

    def __init__(self, cases: Cases, compiles: bool, scaling: Scaling | None) -> None:
        self.counter = NeighbourCounter.of(cases, compiles)
        if scaling:
            self.products = NeighbourProducts(cases, scaling, compiles)

    def answer(self, request: Request) -> object:
        if request.continuous:
            return self.products.of_family(*request)
        return self.counter.counts(request.discrete)


class Sums:
    """Rows in several parts stay where they are, and one round trip answers many requests."""

    def __init__(self, cases: Cases, compiles: bool, scaling: Scaling | None = None) -> None:
        self._sizes, self._rows = cases.shape(cases.variables), cases.rows
        new_part = partial(_Part, compiles=compiles, scaling=scaling)
        self._parts = cases.partitions.map(new_part).kept()
        self._local = self._parts.value if isinstance(self._parts, OnePartition) else None
        self._fetched: dict[Request, object] = {}
        self._counter: NeighbourCounter | RecentCounts | None = None
        if self._local:
            self._counter = self._local.counter
            # Sums of weights would be rounded differently as threads kept different tables.
            if cases.rows >= _LEAST_ROWS_TO_KEEP_COUNTS and not cases.is_weighted:
                self._counter = RecentCounts(self._counter, self._sizes, cases.rows)

    def prefetch(self, requests: Iterable[Request], count: int) -> int:
        """Get ready for the first of ``count`` requests, and say for how many."""
        if self._local:
            return count
        trip = next(in_batches(requests, self._cells, _CELLS_PER_TRIP))
        answers = self._parts.total(lambda part: list(map(part.answer, trip)))
        self._fetched = dict(zip(trip, answers, strict=True))
        return len(trip)

    def counts(self, family: Sequence[int]) -> SparseCounts:
        if self._counter:
            return self._counter.counts(family)
        return cast(SparseCounts, self._fetch(Request(tuple(family))))

    def products(self, request: Request) -> list[Array]:
        return cast(list[Array], self._fetch(request))

    def _fetch(self, request: Request) -> object:
        if self._local:
            return self._local.answer(request)
        if request not in self._fetched:
            self.prefetch([request], 1)
        return self._fetched[request]

    def _cells(self, request: Request) -> int:
        lines = min(prod(self._sizes[place] for place in request.discrete), self._rows)
        return lines * sum(self._sizes) * max(len(request.continuous), 1) ** 2
