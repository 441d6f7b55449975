"""A dynamic network's record, with what its questions share."""

from collections.abc import Container, Iterable
from functools import cached_property, lru_cache
from heapq import heappop, heappush

from bnet.inference.engine import Engine
from bnet.inference.questions.question import PreparedNetwork
from bnet.model.dynamic import DynamicRecord, Intervals, placeholder, split_lag
from bnet.model.record import NetworkRecord
from bnet.temporal.inference.schedule import Schedule

_CACHED_SCHEDULES = 32


class PreparedDynamicNetwork:
    def __init__(self, record: DynamicRecord) -> None:
        self.record = record
        self.whole = Schedule(list(map(record.tables_at, record.phase_starts)), record.step)
        self._with_only = lru_cache(_CACHED_SCHEDULES)(self.whole.with_only)

    @cached_property
    def columns(self) -> Engine:
        """It has each variable that can have a column, and serves to read findings."""
        step, intervals = self.record.step, self.record.intervals
        roots = [placeholder(table, name) for name, table in step.items() if name not in intervals]
        return PreparedNetwork(NetworkRecord.of(roots, self.record.info)).engine

    def intervals_of(self, measured: Container[str], target: str = "") -> dict[str, Intervals]:
        """Those that are read from these Gaussians, and that bear on any ``target``."""
        found = {n: each for n, each in self.record.intervals.items() if each.gaussian in measured}
        causes = self.delays([target]) if target and found else found
        return {name: each for name, each in found.items() if name in causes}

    def schedule_for(self, names: Iterable[str]) -> Schedule:
        """Without the variables that have no bearing on these."""
        return self._with_only(frozenset(self.delays(names)))

    def delays(self, names: Iterable[str]) -> dict[str, int]:
        """For each variable that bears on the named ones, the fewest steps that this takes."""
        delays: dict[str, int] = {}
        pending = [(0, name) for name in sorted(names)]
        while pending:
            delay, name = heappop(pending)
            if name not in delays:
                delays[name] = delay
                for parent, lag in map(split_lag, self.whole.families[name]):
                    heappush(pending, (delay + lag, parent))
        return delays

    def __reduce__(self) -> tuple[object, ...]:
        return PreparedDynamicNetwork, (self.record,)  # without the caches
