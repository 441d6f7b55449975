"""Add up the counts and products of every part of the rows, here or on a cluster."""

from collections.abc import Iterable, Sequence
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
    beside: tuple[int, ...] | None = None
    """If given, the counts have columns only for the family, and then for these variables."""


class _Counts:
    """Answers requests for counts, over one part of the rows."""

    def __init__(self, cases: Cases, compiles: bool, is_only_part: bool) -> None:
        self._counter = NeighbourCounter.of(cases, compiles)
        self._whole: NeighbourCounter | RecentCounts = self._counter
        # Sums of weights would be rounded differently as threads kept different tables.
        if is_only_part and cases.rows >= _LEAST_ROWS_TO_KEEP_COUNTS and not cases.is_weighted:
            self._whole = RecentCounts(self._counter, cases.shape(cases.variables), cases.rows)

    def answer(self, request: Request) -> object:
        family, _, beside = request
        if beside is None:
            return self._whole.counts(family)
        return self._counter.among([*family, *beside]).counts(range(len(family)))


class _Products(NeighbourProducts):
    def answer(self, request: Request) -> object:
        return self.of_family(request.discrete, request.continuous)


class Sums:
    """Rows in several parts stay where they are, and one round trip answers many requests."""

    def __init__(self, cases: Cases, compiles: bool, scaling: Scaling | None = None) -> None:
        """It gives products if there is a ``scaling``, and otherwise counts."""
        self._sizes, self._rows = cases.shape(cases.variables), cases.rows
        is_only_part = isinstance(cases.partitions, OnePartition)

        def new_part(part: Cases) -> _Counts | _Products:
            if scaling:
                return _Products(part, scaling, compiles)
            return _Counts(part, compiles, is_only_part)

        self._parts = cases.partitions.map(new_part).kept()
        self._local = self._parts.value if isinstance(self._parts, OnePartition) else None
        self._fetched: dict[Request, object] = {}

    def prefetch(self, requests: Iterable[Request], count: int) -> int:
        """Get ready for the first of ``count`` requests, and say for how many."""
        if self._local:
            return count
        trip = next(in_batches(requests, self._cells, _CELLS_PER_TRIP))
        answers = self._parts.total(lambda part: list(map(part.answer, trip)))
        self._fetched = dict(zip(trip, answers, strict=True))
        return len(trip)

    def counts(self, family: Sequence[int], beside: tuple[int, ...] | None = None) -> SparseCounts:
        return cast(SparseCounts, self._fetch(Request(tuple(family), (), beside)))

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
