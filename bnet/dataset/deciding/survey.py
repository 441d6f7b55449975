"""The passes over a table that show what its columns hold. Most tables need only the first."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import numpy as np

from bnet._support.labels import ColumnKey, is_gap
from bnet.data.frames.frame import NO_ROWS, NO_WEIGHT
from bnet.data.frames.partitions import Partitions
from bnet.dataset import integers
from bnet.dataset.deciding.kinds import is_identifier
from bnet.dataset.deciding.subjects import are_subjects, is_id_name
from bnet.dataset.deciding.summary import ColumnSummary, TableSummary, summarise, summarise_labels
from bnet.dataset.options import Declared
from bnet.dataset.partition import Partition
from bnet.dataset.states import are_numbers_as_text
from bnet.errors import DataError


def survey(
    partitions: Partitions[Partition],
    column_names: Mapping[str, ColumnKey],
    declared: Declared,
    droppable: Collection[str],
) -> TableSummary:
    """Summarise in one pass, with another for any column whose values the first did not list."""
    summaries = partitions.numbered(partial(summarise, column_names, declared, droppable))
    summary = summaries.total(lambda summary: summary)
    rows = summary.weights.rows
    if not rows:
        has_rows = partitions.total(lambda partition: partition.rows)
        raise DataError(NO_WEIGHT if has_rows else NO_ROWS)
    unlisted = {
        name: column_names[name]
        for name, column in summary.columns.items()
        if _needs_labels(column) or (name in droppable and _has_many_levels(column, rows))
    }
    if unlisted:
        counted = partitions.only(summary.partition_numbers)
        for name, listed in counted.total(partial(_as_labels, unlisted)).items():
            if _needs_labels(summary.columns[name]) or is_identifier(listed, rows):
                summary.columns[name] = listed
    return summary


def further_measurements(
    partitions: Partitions[Partition],
    column_names: Mapping[str, ColumnKey],
    columns: Mapping[str, ColumnSummary],
    rows_per_weight: float,
) -> list[str]:
    """Those of the ``columns`` that hold measurements, though no partition showed it: numbers as
    text, and few numbers that lie far apart and are no codes. This may take a pass."""
    found = []
    doubtful = {}
    for name, column in columns.items():
        if "labels" in column.contents:
            if are_numbers_as_text(column.values or ()):
                found.append(name)
        elif _spans_a_long_range(column):
            if integers.may_be_codes(np.array(column.values, float)):
                doubtful[name] = column_names[name]
            else:
                found.append(name)
    if doubtful:
        for name, weights in partitions.total(partial(_value_weights, doubtful)).items():
            if not integers.repeat_as_codes([rows_per_weight * w for w in weights.values()]):
                found.append(name)
    return found


def subject_ids(
    partitions: Partitions[Partition],
    column_names: Mapping[str, ColumnKey],
    summary: TableSummary,
    rows_per_weight: float,
) -> list[str]:
    """The columns that identify subjects, though their values repeat. This may take a pass."""
    named = {
        name: column_name
        for name, column_name in column_names.items()
        if is_id_name(name) and not is_identifier(summary.columns[name], summary.weights.rows)
    }
    listed = partitions.total(partial(_as_labels, named)) if named else {}
    cases = summary.weights.total * rows_per_weight
    return [
        name
        for name, column in listed.items()
        if column.values is None or are_subjects(name, column.values, cases)
    ]


def _needs_labels(column: ColumnSummary) -> bool:
    """Whether some partitions hold labels and others do not, so all must be read as labels."""
    if "levels" in column.contents:
        return not column.has_levels
    return column.has_measurements and "labels" in column.contents


def _has_many_levels(column: ColumnSummary, rows: int) -> bool:
    """Whether a categorical column would be an identifier, if rows had all its levels."""
    return column.has_levels and (
        column.values is None or 2 * len(column.values) > rows - column.gaps
    )


def _spans_a_long_range(column: ColumnSummary) -> bool:
    """Each partition may span a short range, and all of them together a long one."""
    if column.has_measurements or "numbers" not in column.contents or not column.values:
        return False
    numbers = np.array(column.values, float)
    return integers.has_fractions(numbers) or integers.span(numbers) >= integers.FEW_VALUES


def _as_labels(
    column_names: Mapping[str, ColumnKey], partition: Partition
) -> dict[str, ColumnSummary]:
    """Summarise columns by the values that occur, even if they are measurements or levels."""
    return {
        name: summarise_labels(partition, partition.column(column_name)._replace(declared=False))
        for name, column_name in column_names.items()
    }


def _value_weights(
    column_names: Mapping[str, ColumnKey], partition: Partition
) -> dict[str, dict[Any, float]]:
    """The weight of each value that is present."""
    found = {}
    for name, column_name in column_names.items():
        column = partition.column(column_name)
        weights = np.bincount(column.codes + 1, partition.weights)[1:]
        pairs = zip(column.values, weights.tolist(), strict=False)
        found[name] = {value: weight for value, weight in pairs if weight and not is_gap(value)}
    return found
