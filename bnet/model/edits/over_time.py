"""Edits of a network over time: those of a plain network, made on one step and its past."""

from collections.abc import Iterable, Mapping
from typing import Any

from bnet._support.labels import OneOrMore
from bnet.errors import InvalidStructure
from bnet.model.dynamic import DynamicRecord, interval_of, lagged, longest_lag, split_lag, with_past
from bnet.model.edits import labels, numbers, removal
from bnet.model.record import tables_by_name
from bnet.model.table import Table


def with_tables(record: DynamicRecord, tables: Iterable[Table]) -> DynamicRecord:
    """With these among the step's tables, and only the first tables that are then needed."""
    new = tables_by_name(map(record.window.in_names, tables_by_name(tables).values()))
    first = [table for table in record.first if table.name not in new]
    for name in record.step:
        first += _first_tables(record, new[name]) if name in new else []
    return record.edited(first, {**record.step, **new}.values())


def _first_tables(record: DynamicRecord, new: Table) -> list[Table]:
    """The variable's old tables that serve before the new one can, one for each lag."""
    old = [record.step[new.name], *(table for table in record.first if table.name == new.name)]
    by_lag = {longest_lag(table.parents): table for table in old}
    return [table for lag, table in by_lag.items() if lag < longest_lag(new.parents)]


def set_row(
    record: DynamicRecord,
    name: str,
    row: Mapping[Any, Any] | float,
    given: Mapping[str, Any] | None,
) -> DynamicRecord:
    edited = numbers.set_row(record.window, record.names.resolve(name), row, given)
    return record.edited(record.first, (edited.tables[name] for name in record.step))


def rename(record: DynamicRecord, written: Mapping[str, str]) -> DynamicRecord:
    renamed = labels.rename(record.first_step, written)
    new = dict(zip(record.first_step.tables, renamed.tables, strict=True))
    for name, (gaussian, _) in record.intervals.items():
        if new[name] not in (name, interval_of(new[gaussian])):
            raise InvalidStructure(f"{name!r} takes its name from {gaussian!r}. Rename that.")
        new[name] = interval_of(new[gaussian])
    renamed = labels.rename(record.first_step, new)

    def with_new_names(table: Table) -> Table:
        family = {member: split_lag(member) for member in (table.name, *table.parents)}
        return table.renamed({old: lagged(new[name], lag) for old, (name, lag) in family.items()})

    step = map(with_new_names, record.step.values())
    return record.edited(map(with_new_names, record.first), step, renamed.info)


def remove(record: DynamicRecord, names: OneOrMore) -> DynamicRecord:
    """Each phase loses the variables by itself. A child that comes to look back gets a first table
    from the phases before."""
    unwanted = record.names.resolve_all(names, "name")
    used: dict[str, list[Table]] = {name: [] for name in record.step if name not in unwanted}
    kept = [table for table in (*record.first, *record.step.values()) if table.name in used]
    read = {split_lag(parent)[0] for table in kept for parent in table.parents}
    if needed := sorted(read.intersection(record.intervals, unwanted)):
        raise InvalidStructure(f"Cannot remove {needed[0]!r} while another variable depends on it.")
    for time in record.phase_starts:
        window = with_past(list(record.tables_at(time).values()), record.step, record.info)
        left = removal.remove(window, list(unwanted)).tables
        for name, tables in used.items():
            if past := [p for p in left[name].parents if split_lag(p)[0] in unwanted]:
                raise InvalidStructure(
                    f"Cannot remove {split_lag(past[0])[0]!r}: it carries the past to {name!r}. "
                    "Keep it, or first replace the tables that depend on it."
                )
            if left[name] not in tables[-1:]:
                tables.append(left[name])
    first = [table for tables in used.values() for table in tables[:-1]]
    return record.edited(first, [tables[-1] for tables in used.values()])
