"""What the columns of a table hold. Summaries add, so any partitioning gives the same one."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnet._support.labels import ColumnKey, is_gap
from bnet._support.threads import map_in_order
from bnet.data.frames.columns import GAP, Column
from bnet.data.frames.partitions import add_results
from bnet.dataset.deciding.row_numbers import RowNumbers
from bnet.dataset.encoding import used_codes
from bnet.dataset.integers import are_measurements
from bnet.dataset.options import Declared
from bnet.dataset.partition import Partition
from bnet.dataset.states import is_number
from bnet.dataset.weights import WeightSummary

Content: TypeAlias = Literal["levels", "booleans", "numbers", "labels"]

MOST_STATES = 1_000_000


class ColumnSummary(NamedTuple):
    """What one column holds, in the rows that have some weight."""

    gaps: int
    values: list[Any] | None
    """Its distinct values or declared levels, without gaps. None if there are too many."""
    contents: frozenset[Content] = frozenset()
    has_measurements: bool = False
    """Whether some partition was plainly continuous, and so listed no values."""
    row_numbers: RowNumbers | None = None
    is_ordered: bool = False
    """Whether its type says that its levels are in order."""

    @property
    def has_levels(self) -> bool:
        return self.contents == {"levels"}

    def __add__(self, other: ColumnSummary) -> ColumnSummary:  # type: ignore[override]
        values = None
        if self.values is not None and other.values is not None:
            # 1.0 is 1 here, as it is in one column.
            values = _unless_too_many(list(dict.fromkeys(self.values + other.values)))
        row_numbers = None
        if self.row_numbers and other.row_numbers:
            row_numbers = self.row_numbers + other.row_numbers
        return ColumnSummary(
            self.gaps + other.gaps,
            values,
            self.contents | other.contents,
            self.has_measurements or other.has_measurements,
            row_numbers,
            self.is_ordered and other.is_ordered and values == self.values,
        )


@dataclass(frozen=True)
class TableSummary:
    """The columns and weights of a table, over the partitions in which some row has weight."""

    columns: dict[str, ColumnSummary] = field(default_factory=dict)
    partition_numbers: frozenset[int] = frozenset()
    rows: int = 0
    weights: WeightSummary = field(default_factory=WeightSummary)

    def __add__(self, other: TableSummary) -> TableSummary:
        return TableSummary(
            add_results(self.columns, other.columns),
            self.partition_numbers | other.partition_numbers,
            self.rows + other.rows,
            self.weights + other.weights,
        )


def summarise(
    column_names: Mapping[str, ColumnKey],
    declared: Declared,
    droppable: Collection[str],
    number: int,
    partition: Partition,
) -> TableSummary:
    """Summarise one partition. Only ``droppable`` columns are examined for row numbers."""

    def summarise_column(name: str) -> ColumnSummary:
        column_name = column_names[name]
        if declared.is_settled(name):
            encoded = partition.encoded(column_name, declared.fixed.get(name))
            return ColumnSummary(_count_gaps(partition.counted_cells(encoded)), [])
        numbers = _numbers(partition, column_name) if declared.may_be_continuous(name) else None
        if numbers is not None and are_measurements(numbers):
            gaps = _count_gaps(numbers) if numbers.dtype.kind == "f" else 0
            summary = ColumnSummary(gaps, [], frozenset(["numbers"]), True)
        else:
            summary = summarise_labels(partition, partition.column(column_name))
        if name in droppable and (numbers is not None or summary.values == []):
            cells = np.full(summary.gaps, np.nan) if numbers is None else numbers
            return summary._replace(row_numbers=RowNumbers.of(cells, summary.gaps))
        return summary

    weights = WeightSummary.of(partition.weights, partition.rows)
    if not weights.rows:
        return TableSummary()
    summaries = map_in_order(summarise_column, column_names, partition.is_large)
    columns = dict(zip(column_names, summaries, strict=True))
    return TableSummary(columns, frozenset([number]), partition.rows, weights)


def _numbers(partition: Partition, column_name: ColumnKey) -> NDArray[Any] | None:
    """The counted cells of a column that holds only numbers and gaps, even as Python objects."""
    numbers = partition.numbers(column_name)
    if numbers is not None:
        return partition.counted_cells(numbers)
    column = partition.column(column_name)
    if column.declared or not any(map(is_number, column.values)):
        return None
    codes = partition.counted_cells(column.codes)
    values = [np.nan if is_gap(value) else value for value in column.values] + [np.nan]
    used = used_codes(column, partition.counted)
    if not all(map(is_number, compress(values, used))):
        return None
    return np.array([value if is_number(value) else 0 for value in values], float).take(codes)


def summarise_labels(partition: Partition, column: Column) -> ColumnSummary:
    codes = partition.counted_cells(column.codes)
    gaps = _count_gaps(codes)
    values = column.values
    if not column.declared:
        values = list(compress(values, used_codes(column, partition.counted)))
    if any(map(is_gap, values)):
        gaps += int(np.array([*map(is_gap, column.values), False])[codes].sum())
        values = [value for value in values if not is_gap(value)]
    contents: frozenset[Content] = frozenset(["levels"])
    if not column.declared:
        contents = frozenset(map(_content, {type(value): value for value in values}.values()))
    is_ordered = column.declared and column.is_ordered
    return ColumnSummary(gaps, _unless_too_many(values), contents, is_ordered=is_ordered)


def _count_gaps(cells: NDArray[Any]) -> int:
    return int(np.count_nonzero(np.isnan(cells) if cells.dtype.kind == "f" else cells == GAP))


def _content(value: object) -> Content:
    if isinstance(value, bool):
        return "booleans"
    return "numbers" if is_number(value) else "labels"


def _unless_too_many(values: list[Any]) -> list[Any] | None:
    return values if len(values) <= MOST_STATES else None
