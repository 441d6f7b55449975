"""Decide from its summary whether a column is discrete, continuous, or of no use."""

from collections.abc import Collection
from typing import Any

import numpy as np

from bnet._support.labels import listing
from bnet.dataset import states
from bnet.dataset.deciding.row_numbers import RowNumbers
from bnet.dataset.deciding.summary import MOST_STATES, ColumnSummary, TableSummary
from bnet.dataset.options import Declared
from bnet.errors import ColumnName, Option, Part, TooLarge, warn
from bnet.model.variable import MISSING_STATE, Variable

LEAST_ROWS_FOR_IDENTIFIERS = 10


def is_identifier(column: ColumnSummary, rows: int) -> bool:
    """Whether a column numbers the rows, or holds text of its own in over half of its cells."""
    cells = rows - column.gaps
    if cells < LEAST_ROWS_FOR_IDENTIFIERS:
        return False
    if column.row_numbers:
        return column.row_numbers.never_repeat(cells)
    if column.values is None:
        return True
    if column.has_measurements or column.has_levels or 2 * len(column.values) <= cells:
        return False
    if len(column.values) == cells and all(map(states.is_whole, column.values)):
        levels = RowNumbers.of(np.array(column.values, float))
        return levels is not None and levels.never_repeat(cells)
    return not all(map(states.is_number, column.values))


def joined_values(column: ColumnSummary) -> list[Any]:
    """The values of a column. Booleans beside numbers are 0 and 1."""
    if column.contents != {"booleans", "numbers"}:
        return column.values or []
    return [0, 1] if column.has_measurements else [value + 0 for value in column.values or ()]


def decide_kinds(
    summary: TableSummary, declared: Declared, droppable: Collection[str], subjects: Collection[str]
) -> dict[str, Variable | None]:
    """A variable for each discrete column, and None for each continuous one.

    A ``droppable`` column that is empty or an identifier is left out, as are the ``subjects``.
    """
    kept = {}
    empty = []
    identifiers = []
    for name, column in summary.columns.items():
        if declared.is_settled(name):
            kept[name] = declared.fixed.get(name)
        elif name in droppable and column.values == [] and not column.has_measurements:
            empty.append(name)
        elif name in droppable and is_identifier(column, summary.weights.rows):
            identifiers.append(name)
        elif name not in subjects:
            kept[name] = variable = _variable_for(name, column, declared)
            if variable and not (column.has_levels or name in declared.fixed):
                _warn_of_twins(variable)
    _warn_of_left_out(empty, identifiers, sorted(subjects))
    return kept


def _variable_for(name: str, column: ColumnSummary, declared: Declared) -> Variable | None:
    if column.has_measurements:
        return None
    if column.values is None:
        raise TooLarge(
            "The column ", ColumnName(name), f" has more than {MOST_STATES:,} distinct labels."
        )
    values = joined_values(column)
    if name in declared.growing:
        if name in declared.fixed and not column.has_levels:
            return declared.fixed[name]
        old = declared.growing[name]
        new = states.grown(old, values, column.has_levels)
        # A new level has a place in the order only if the column lists them all.
        levels = {*states.as_states(values), MISSING_STATE}
        lists_all = column.is_ordered and levels.issuperset(old.states)
        return new.with_order(old.is_ordered and (new is old or lists_all))
    if name not in declared.discrete and not column.has_levels:
        states.check_not_measurements(name, values)
    return states.new_variable(name, values, column.has_levels).with_order(column.is_ordered)


def _warn_of_twins(variable: Variable) -> None:
    if twins := states.case_twins(variable.states):
        warn(
            "In ",
            ColumnName(variable.name),
            f", the labels {listing(twins)} differ only in letter case or trailing zeros, ",
            "and are kept apart. Fit with ",
            Option("states", ...),
            " to merge them or confirm it.",
        )


def _warn_of_left_out(empty: list[str], identifiers: list[str], subjects: list[str]) -> None:
    reasons = {
        "empty": empty,
        "identifiers, since nearly every row has its own value": identifiers,
        "identifiers, by their names and many values": subjects,
    }
    sentences = [f"Left out as {why}: {listing(names)}." for why, names in reasons.items() if names]
    parts: list[Part] = [" ".join(sentences)] if sentences else []
    if identifiers or subjects:
        parts += [
            " Name a column in ",
            Option("discrete", ...),
            " or ",
            Option("continuous", ...),
            " to keep it, or in ",
            Option("ignore", ...),
            ".",
        ]
    if parts:
        warn(*parts)
