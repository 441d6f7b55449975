"""The plain record of a network over time, and the names of its earlier steps."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array
from bnet._support.labels import Names
from bnet._support.limits import DEFAULT_MEMORY_LIMIT, check_count, check_memory
from bnet.errors import CycleError, InvalidStructure, Option, WrongType
from bnet.graphs.dag import Parents, check_acyclic
from bnet.model.cpt import CPT
from bnet.model.gaussian import Gaussian
from bnet.model.provenance import Provenance
from bnet.model.record import Extra, NetworkRecord, VariableInfo
from bnet.model.table import Table

MOST_LAGS = 1000

_BYTES_PER_TABLE = 2000
_LAGGED = re.compile(r"(.+)\[t-([1-9][0-9]{0,17})\]", re.DOTALL)
_INTERVAL = re.compile(r"interval\((.+)\)", re.DOTALL)


def lagged(name: str, lag: int) -> str:
    """The name of a variable as it was ``lag`` steps ago.

    >>> lagged("Rain", 2), lagged("Rain", 0)
    ('Rain[t-2]', 'Rain')
    """
    return f"{name}[t-{lag}]" if lag else name


def at_step(name: str, time: int) -> str:
    """The name of a variable's copy in an unrolled network."""
    return f"{name}[{time}]"


@lru_cache(4096)
def split_lag(name: str) -> tuple[str, int]:
    """The inverse of ``lagged``.

    >>> split_lag("Rain[t-2]"), split_lag("Rain")
    (('Rain', 2), ('Rain', 0))
    """
    match = _LAGGED.fullmatch(name)
    return (match[1], int(match[2])) if match else (name, 0)


def longest_lag(parents: Iterable[str]) -> int:
    """How many steps a table with these parents looks back."""
    return max((split_lag(parent)[1] for parent in parents), default=0)


def interval_of(name: str) -> str:
    """The name of the variable that says which interval a Gaussian lies in.

    >>> interval_of("Wear"), interval_of("Wear[t-1]")
    ('interval(Wear)', 'interval(Wear)[t-1]')
    """
    variable, lag = split_lag(name)
    return lagged(f"interval({variable})", lag)


def gaussian_of(name: str, step: Mapping[str, Table]) -> str | None:
    """The inverse of ``interval_of``, if that is a Gaussian and this variable has cuts."""
    match = _INTERVAL.fullmatch(name)
    if match and match[1] in step and not step[match[1]].variable and step[name].cuts is not None:
        return match[1]
    return None


def causes_of(table: Table, step: Mapping[str, Table]) -> tuple[str, ...]:
    """Its parents, or for an interval the Gaussian that settles it."""
    gaussian = gaussian_of(table.name, step)
    return (gaussian,) if gaussian else table.parents


class Intervals(NamedTuple):
    """How a variable such as ``interval(Wear)`` is read from a Gaussian.

    Through it a discrete variable can depend on a measurement that still follows a trend. Its own
    table, on its past alone, only stands in where the measurement is unknown.
    """

    gaussian: str
    cuts: Array
    """On the scale of the Gaussian's table."""


def check_step(parents: Parents) -> None:
    """Refuse a cycle within one step, a child in the past, and a lag beyond ``MOST_LAGS``."""
    for name in parents:
        if split_lag(name)[1]:
            raise InvalidStructure(
                f"{name!r} lies in the past, so it can only be a parent. "
                f"Describe {split_lag(name)[0]!r}, which serves every step."
            )
        if longest_lag(parents[name]) > MOST_LAGS:
            raise InvalidStructure(f"{name!r} looks back more than {MOST_LAGS:,} steps.")
    try:
        check_acyclic({name: [p for p in parents[name] if p in parents] for name in parents})
    except CycleError as cause:
        error = CycleError(
            f"The edges form a cycle within one step: {' -> '.join(map(repr, cause.names))}. "
            f"Let one of them come from the step before, as {lagged(cause.names[0], 1)!r}."
        )
        error.names = cause.names
        raise error from None


@dataclass(frozen=True)
class DynamicRecord:
    """Tables that form a network over time. Make one with ``of``."""

    first: tuple[Table, ...]
    """What stands in for a step's table until there is enough past. A variable may have several:
    at each step, the one that looks back furthest without passing the start is used."""
    step: Mapping[str, Table]
    """By name. A parent in an earlier step has a name such as ``Rain[t-1]``."""
    info: Mapping[str, VariableInfo]
    provenance: Provenance
    extras: tuple[Extra, ...] = ()
    """Those that belong to no one variable."""

    @classmethod
    def of(
        cls,
        first: Iterable[Table],
        step: Iterable[Table],
        info: Mapping[str, VariableInfo] | None = None,
        provenance: Provenance | None = None,
    ) -> DynamicRecord:
        """Check that the tables fit together. ``info`` may leave variables out."""
        later = _listed(step)
        check_step({table.name: table.parents for table in later})
        info = info or {}
        window = with_past(later, {table.name: table for table in later}, info)
        by_name = {table.name: window.tables[table.name] for table in later}
        early = [_fitted_in(table, by_name, info) for table in _listed(first)]
        places = {name: place for place, name in enumerate(by_name)}
        early.sort(key=lambda table: (places[table.name], longest_lag(table.parents)))
        described = {name: window.info[name] for name in by_name}
        record = cls(tuple(early), by_name, described, provenance or Provenance())
        record._check_start()
        record._check_intervals()
        return record

    def edited(
        self,
        first: Iterable[Table],
        step: Iterable[Table],
        info: Mapping[str, VariableInfo] | None = None,
    ) -> DynamicRecord:
        """With these tables in place of all. Given ``info``, only their labels may have changed."""
        provenance = self.provenance if info else replace(self.provenance, em_trace=None)
        edited = DynamicRecord.of(first, step, info or self.info, provenance)
        for name, (gaussian, _) in self.intervals.items():
            if name in edited.step and name not in edited.intervals and edited.step[name].cuts:
                raise InvalidStructure(
                    f"{name!r} is read from {gaussian!r}, which must stay Gaussian."
                )
        return replace(edited, extras=self.extras)

    def _check_start(self) -> None:
        starts = set()
        for table in self.first:
            start = table.name, longest_lag(table.parents)
            if start in starts:
                raise InvalidStructure(f"{table.name!r} has two first tables for step {start[1]}.")
            starts.add(start)
        for name, table in self.step.items():
            past = [parent for parent in table.parents if split_lag(parent)[1]]
            if past and (name, 0) not in starts:
                raise InvalidStructure(
                    f"{name!r} looks back to {past[0]!r}, but nothing comes before the first "
                    "step. Give it a first table, with no parent in the past."
                )
        for time in self.phase_starts:
            tables = self.tables_at(time).items()
            check_step({name: causes_of(table, self.step) for name, table in tables})

    def _check_intervals(self) -> None:
        for table in (*self.first, *self.step.values()):
            others = [parent for parent in table.parents if split_lag(parent)[0] != table.name]
            if others and table.name in self.intervals:
                raise InvalidStructure(
                    f"{table.name!r} is read from {self.intervals[table.name].gaussian!r}, so it "
                    f"can only depend on its own past, and not on {others[0]!r}."
                )

    @cached_property
    def intervals(self) -> dict[str, Intervals]:
        """The variables that have no column of their own, as they are read from a Gaussian's."""
        found = {}
        for name, table in self.step.items():
            if gaussian := gaussian_of(name, self.step):
                cuts, transform = np.array(table.cuts), self.step[gaussian].transform
                found[name] = Intervals(gaussian, transform.scores(cuts) if transform else cuts)
        return found

    def check_no_intervals(self, kind: str) -> None:
        """Refuse to become a ``kind`` of network in which they would lose their Gaussians."""
        for name, (gaussian, _) in self.intervals.items():
            raise InvalidStructure(
                f"{kind} cannot read {name!r} from the Gaussian {gaussian!r}. Ask with filter, "
                "smooth or forecast, or learn the network again with ",
                Option("discretize", "quantile"),
                ".",
            )

    @cached_property
    def names(self) -> Names:
        titles = {name: info.title for name, info in self.info.items() if info.title}
        return Names(list(self.step), titles)

    @cached_property
    def parents(self) -> Parents:
        return {name: table.parents for name, table in self.step.items()}

    @cached_property
    def lags(self) -> int:
        """How many steps pass before the step's own tables serve every variable: at least 1."""
        return max(1, *map(longest_lag, self.parents.values()))

    @cached_property
    def phase_starts(self) -> list[int]:
        """Step 0, and each step at which some variable changes to another table."""
        changes = {longest_lag(table.parents) for table in self.first}
        return sorted({0, *changes, *(_first_use(self.step[table.name]) for table in self.first)})

    def phase_at(self, time: int) -> int:
        """The place of the last of the ``phase_starts`` that a step has reached."""
        return bisect_right(self.phase_starts, time) - 1

    def tables_at(self, time: int) -> dict[str, Table]:
        """The table of each variable at a step, counted from 0."""
        tables = dict(self.step)
        for table in self.first:
            if longest_lag(table.parents) <= time < _first_use(self.step[table.name]):
                tables[table.name] = table
        return tables

    @cached_property
    def first_step(self) -> NetworkRecord:
        """A plain network with every variable, by its own name."""
        return NetworkRecord.of(self.tables_at(0).values(), self.info)

    @cached_property
    def window(self) -> NetworkRecord:
        """A plain network of the step's tables, with a root for each parent in the past."""
        return with_past(list(self.step.values()), self.step, self.info)

    def unrolled(self, steps: int) -> NetworkRecord:
        """A plain network with a copy of each variable for each step, such as ``Rain[0]``."""
        steps = check_count("steps", steps, least=1)
        needed = _BYTES_PER_TABLE * steps * len(self.step)
        check_memory(needed, DEFAULT_MEMORY_LIMIT, f"Unrolling {steps:,} steps", "Unroll fewer.")
        tables, info = [], {}
        phases = list(map(self.tables_at, self.phase_starts))
        for time in range(steps):
            for name, table in phases[self.phase_at(time)].items():
                family = {member: split_lag(member) for member in (name, *table.parents)}
                names = {old: at_step(new, time - lag) for old, (new, lag) in family.items()}
                tables.append(table.renamed(names))
                title = self.info[name].title
                info[names[name]] = replace(
                    self.info[name], title=title and at_step(title, time), position=None, extras=()
                )
        return NetworkRecord.of(tables, info)

    def __reduce__(self) -> tuple[object, ...]:
        return DynamicRecord, (self.first, self.step, self.info, self.provenance, self.extras)


def placeholder(table: Table, name: str) -> Table:
    """A root by another name, with the states or the scale of the table's variable."""
    if table.variable is None:
        transforms = {name: table.transform} if table.transform else {}
        return Gaussian.from_variables(name, [], [], [0, 1], transforms=transforms)
    uniform = np.full(len(table.states), 1 / len(table.states))
    return CPT.from_variables(table.variable.renamed(name), [], uniform)


def _first_use(table: Table) -> int:
    return max(longest_lag(table.parents), 1)


def _listed(tables: Iterable[Table]) -> list[Table]:
    listed = list(tables) if isinstance(tables, Iterable) else None
    if listed is None or not all(isinstance(table, Table) for table in listed):
        raise WrongType(
            "A dynamic network is made of two lists of CPTs and Gaussians. "
            "To get the tables from edges and data, call bnet.fit_dynamic(edges, data)."
        )
    return listed


def with_past(
    tables: list[Table], step: Mapping[str, Table], info: Mapping[str, VariableInfo]
) -> NetworkRecord:
    """The tables, and a placeholder for each of their parents that is not among them."""
    outside = {parent for table in tables for parent in table.parents}
    outside -= {table.name for table in tables}
    sources = {parent: step.get(split_lag(parent)[0]) for parent in sorted(outside)}
    for parent, source in sources.items():
        if source is None:
            hint = Names(list(step)).hint(split_lag(parent)[0], "variables")
            raise InvalidStructure(
                f"The parent {parent!r} has no table. {hint} "
                f"One in an earlier step is written as {lagged(next(iter(step)), 1)!r}."
            )
    roots = [placeholder(source, parent) for parent, source in sources.items() if source]
    described = dict(info)
    for parent in outside:
        name, lag = split_lag(parent)
        if entry := info.get(name):
            described[parent] = replace(entry, title=entry.title and lagged(entry.title, lag))
    return NetworkRecord.of([*roots, *tables], described)


def _fitted_in(table: Table, step: Mapping[str, Table], info: Mapping[str, VariableInfo]) -> Table:
    """A first table, with its states and rows in the order of the step's."""
    name = table.name
    if name not in step:
        hint = Names(list(step)).hint(name, "variables")
        raise InvalidStructure(f"{name!r} has a first table, but none for later steps. {hint}")
    later = step[name]
    if longest_lag(table.parents) >= _first_use(later):
        raise InvalidStructure(
            f"A first table of {name!r} looks back too far to be used: "
            f"its later table takes over at step {_first_use(later)}."
        )
    kinds = [(set(map(repr, t.states)), t.cuts, t.transform) for t in (table, later)]
    if kinds[0] != kinds[1] or (table.cuts is not None and table.states != later.states):
        raise InvalidStructure(
            f"{name!r} must be the same variable at every step, but its first table has "
            f"{_describe(table)} and its later one {_describe(later)}."
        )
    if later.variable and table.states != later.states:
        values = table.values[..., [table.states.index(state) for state in later.states]]
        table = CPT.from_variables(later.variable, table.parent_variables, values)
    elif later.variable:  # which may know more, such as what its intervals hold
        table = table.renamed({}, {name: later.variable})
    return with_past([table], step, info).tables[name]


def _describe(table: Table) -> str:
    if table.variable is None:
        return f"a Gaussian for {table.transform.describe('it') if table.transform else 'it'}"
    cuts = "" if table.cuts is None else f" with the cuts {list(table.cuts)}"
    return f"the states {list(table.states)}{cuts}"
