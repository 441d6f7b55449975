"""Change what variables are called, and what describes them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from math import isfinite

from bnet._support.labels import State, listing
from bnet.errors import InvalidArgument, Option, WrongType
from bnet.model.cuts import as_number
from bnet.model.record import NetworkRecord
from bnet.model.table import Table
from bnet.model.variable import checked_name


def rename(record: NetworkRecord, written: Mapping[str, str]) -> NetworkRecord:
    """All at once, so that two variables can swap their names."""
    if not isinstance(written, Mapping):
        raise WrongType(f"The names must be {{old: new}}, not {written!r}.")
    changes = {record.names.resolve(old): checked_name(new) for old, new in written.items()}
    if len(changes) < len(written):
        raise InvalidArgument(f"A variable is renamed twice, among {listing(written)}.")
    names = {name: changes.get(name, name) for name in record.tables}
    if shared := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise InvalidArgument(f"Two variables would both be called {shared[0]!r}.")
    tables = {
        names[name]: table.renamed(changes) if changes.keys() & {name, *table.parents} else table
        for name, table in record.tables.items()
    }
    info = {names[name]: entry for name, entry in record.info.items()}
    return replace(record, tables=tables, info=info, provenance=record.provenance.renamed(names))


def describe(
    record: NetworkRecord,
    name: str,
    title: str | None,
    description: str | None,
    position: tuple[float, float] | None,
    state_titles: Mapping[State, str] | None,
) -> NetworkRecord:
    name = record.names.resolve(name)
    info = record.info[name]
    if title is not None:
        info = replace(info, title=_text("title", title))
    if description is not None:
        info = replace(info, description=_text("description", description))
    if position is not None:
        info = replace(info, position=_point(position))
    if state_titles is not None:
        info = replace(info, state_titles=_state_titles(record.tables[name], state_titles))
    return replace(record, info={**record.info, name: info})


def _text(argument: str, text: object) -> str | None:
    if not isinstance(text, str):
        raise WrongType(Option(argument), f" takes text, not {text!r}.")
    if text.encode(errors="replace").decode() != text:
        raise InvalidArgument(Option(argument), f" is not valid Unicode: {text!r}.")
    return text if text.strip() else None


def _point(position: tuple[float, float]) -> tuple[float, float]:
    try:
        x, y = map(as_number, position)
        if isfinite(x) and isfinite(y) and not isinstance(position, str):
            return x, y
    except (TypeError, ValueError):
        pass
    raise InvalidArgument(Option("position"), f" must be two numbers, (x, y), not {position!r}.")


def _state_titles(table: Table, written: Mapping[State, str]) -> dict[State, str]:
    """The titles that the variable has, and the written ones, in the order of its states."""
    variable = table.variable
    if not isinstance(written, Mapping):
        raise WrongType(Option("state_titles"), f" must be {{state: title}}, not {written!r}.")
    if variable is None:
        raise InvalidArgument(f"{table.name!r} is continuous, so it has no states to give titles.")
    titles: dict[State, str | None] = dict(variable.titles)
    for state, title in written.items():
        titles[variable.state(state)] = _text("state_titles", title)
    return {state: text for state in variable.states if (text := titles.get(state))}
