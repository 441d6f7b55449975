"""From a network to a workbook: what goes in its cells."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import fsum

from bnet._support.files import Fault
from bnet._support.labels import Names, State
from bnet.errors import TooLarge
from bnet.formats.exchange import comments
from bnet.formats.exchange.dialect import check_kinds, lost_refinements, warn_of_losses
from bnet.formats.exchange.records import Record, extras_of
from bnet.formats.workbook import layout
from bnet.formats.workbook.layout import caption
from bnet.formats.workbook.sheets import Book, CellValue, TableSection
from bnet.model.cpt import GateCPT
from bnet.model.record import Extra, NetworkRecord
from bnet.model.table import Table

MOST_NUMBERS = 500_000


def write(record: Record) -> bytes:
    check_kinds(record, "A workbook", holds={"gaussian"})
    assert isinstance(record, NetworkRecord)
    _check_contents(record)
    book = Book(layout.TABLES, layout.INSTRUCTIONS)
    for table in record.tables.values():
        book.add_section(_section(table, record), _notes(record.info[table.name].extras))
    book.add_list(layout.VARIABLES, layout.VARIABLE_COLUMNS, _variable_rows(record))
    book.add_list(layout.STATES, layout.STATE_COLUMNS, _state_rows(record))
    if notes := _notes(record.extras):
        book.add_list(layout.NOTES_SHEET, [layout.NOTES], [[note] for note in notes])
    content = book.content()
    is_fitted = any(table.tally for table in record.tables.values())
    dropped = [extra for extra in extras_of(record) if extra.place not in comments.PLACES]
    counts = ["counts of its fitted tables"] if is_fitted else []
    warn_of_losses("A workbook", dropped, counts + lost_refinements(record))
    return content


def _notes(extras: Sequence[Extra]) -> list[str]:
    return [line.strip() for line in comments.comment_lines(extras, *comments.PLACES)]


def _check_contents(record: NetworkRecord) -> None:
    count = 0
    for name, table in record.tables.items():
        if not all(str(label).strip() for label in (name, *table.states)):
            raise Fault(f"A workbook cannot hold a blank label, as {name!r} has. Save as .json.")
        count += (table.gate.rows[1:] if isinstance(table, GateCPT) else table.values).size
    if count > MOST_NUMBERS:
        raise TooLarge(
            f"It has {count:,} numbers, and the limit for a workbook is {MOST_NUMBERS:,}. "
            "Save as .json."
        )


def _section(table: Table, record: NetworkRecord) -> TableSection:
    names = record.names
    heading = str(caption(names, table.name))
    note = " ".join((record.info[table.name].description or "").split()) or None
    if isinstance(table, GateCPT):
        return _gate_section(table, names, heading)
    given = [layout.GIVEN.format(caption(names, name)) for name in table.parent_states]
    states = [[caption(parent, s) for s in parent.states] for parent in table.parent_variables]
    if table.variable:
        kind = layout.TABLE
        columns = [layout.PROBABILITY.format(caption(table.variable, s)) for s in table.states]
    else:
        kind = layout.GAUSSIAN
        weights = [layout.WEIGHT.format(caption(names, name)) for name in table.continuous_parents]
        columns = [layout.INTERCEPT, layout.SD, *weights]
    numbers = table.values.reshape(-1, len(columns)).tolist()
    keys = list(product(*states))
    return TableSection(kind, heading, note, given, columns, keys, numbers, bool(table.variable))


def _gate_section(table: GateCPT, names: Names, heading: str) -> TableSection:
    gate = table.gate
    keys: list[Sequence[State | None]] = [
        (caption(names, parent.name), caption(parent, state))
        for parent in table.parent_variables
        for state in parent.states
    ]
    leak, *numbers = gate.rows.tolist()
    if gate.kind == "k_of_n":
        kind, template = layout.K_OF_N.format(gate.k), layout.COUNTS_AS
    else:
        kind, template = layout.GATES[gate.kind], layout.PROBABILITY
        keys.append((layout.LEAK, None))
        numbers.append(leak)
    columns = [template.format(caption(table.variable, table.states[at])) for at in gate.levels]
    # The lowest level is left out if reading would find it again, to the last digit.
    is_implied = len(columns) > 1 and all(row[0] == 1 - fsum(row[1:]) for row in numbers)
    if is_implied:
        columns = columns[1:]
        numbers = [row[1:] for row in numbers]
    labels = [layout.CAUSE, layout.CAUSE_STATE]
    hint = layout.GATE_HINTS[gate.kind]
    return TableSection(kind, heading, hint, labels, columns, keys, numbers, not is_implied)


def _variable_rows(record: NetworkRecord) -> Iterator[Sequence[CellValue]]:
    for name, info in record.info.items():
        variable = record.tables[name].variable
        flags = [bool(variable and variable.is_ordered) or None, info.hidden or None]
        yield [name, info.title, info.description, *(info.position or (None, None)), *flags]


def _state_rows(record: NetworkRecord) -> Iterator[Sequence[CellValue]]:
    for name, table in record.tables.items():
        lower_bounds = dict(zip(table.states[1:], table.cuts or (), strict=False))
        for state in table.states:
            yield [name, state, record.info[name].state_titles.get(state), lower_bounds.get(state)]
