"""Find the table among the rows of a text file or a sheet: its columns and its cases."""

import re
from collections.abc import Iterable, Sequence, Set

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bnet._support.arrays import Indices, Integers
from bnet._support.files import Fault
from bnet._support.labels import listing
from bnet.data.tables import headers
from bnet.data.tables.cells import GAPS, unescaped
from bnet.data.tables.source import (
    TEXT,
    FileBlock,
    FileRow,
    ReadOptions,
    pass_either,
    refuse_repeats,
)
from bnet.errors import Option

HEAD_ROWS = 200
"""The column names are looked for in this many rows that are not empty."""

_SUMS = ("Grand Total", "Grand total", "Subtotal", "合计", "总计", "小计", "合計", "總計")
_TOTAL = re.compile("|".join([*_SUMS, "totals?|totale|sum|summe|gesamt|итого|mean|平均值?"]), re.I)
_STATISTIC = re.compile(r"average|avg|median|m(in|ax)(imum)?|s\.?d\.?", re.I)
_ROW_COUNT = r"\(\d+ (rows?|行|zeilen?|lignes?|filas?|строк).*\)"
_NOTE = re.compile(rf"```|{_ROW_COUNT}|(# |(source|notes?|注|备注|数据来源)[:：]).*", re.I)
_MOST_FOOTER_ROWS = 10
_IF_NO_HEADER = (" If the file has no column names, pass ", Option("header", False), ".")


class TableLayout:
    """The column names, from the first filled rows, and the shape that rows must have."""

    def __init__(
        self,
        head: Sequence[FileRow],
        row_word: str,
        options: ReadOptions,
        known: Set[str],
        row_names: bool = False,
        only_cases: bool = False,
    ) -> None:
        """The ``known`` names and states are never totals or units.

        With ``row_names``, a header that is one short leaves out the first column, as in R. A
        format with ``only_cases`` has no totals or notes to look for.
        """
        if options.header and (not head or head[0].number != options.header):
            given, place = Option("header", options.header), f"{row_word} {options.header}"
            raise Fault("It has no column names, though ", given, ".", place=place)
        if not head:
            raise Fault("It is empty.")
        self._row_word = row_word
        self._only_cases = only_cases
        self._keep = {*known, *(options.keep or ())}
        self._is_guessed = options.header is None and options.names is None
        self._units_row: tuple[int, ...] = ()
        self.column_names: dict[int, str]
        """By position. Other positions must stay empty."""
        if self._is_guessed or options.header:
            head = head if options.header else head[headers.table_start(head) :]
            self._header, rows = self._read_header(head, row_names)
            last = head[len(head) - len(rows) - 1]
            self.first_row = last.number + last.line_breaks + 1
        else:
            rows = self._number_columns(head, is_certain=options.header is False)
            self._header = rows[0]
            self.first_row = rows[0].number
        if options.names is not None:
            self._rename(options.names)
        refuse_repeats(self.column_names.values(), self._place(self._header), *_IF_NO_HEADER)
        self._least_width = max(self.column_names) + 1
        self.width = max(headers.usual_width(rows or [self._header]), self._least_width)

    def _read_header(
        self, head: Sequence[FileRow], row_names: bool
    ) -> tuple[FileRow, list[FileRow]]:
        header, *rows = head
        if row_names and _starts_with_row_names(rows, len(header.cells)):
            header = header._replace(cells=["", *header.cells])
        if headers.looks_like_units(head, 1) and self._keep.isdisjoint(rows[0].cells):
            self._units_row = (rows.pop(0).number,)
        if self._is_guessed:
            headers.refuse_second_header([header, *rows], self._row_word)
            if headers.looks_like_values(header, rows):
                problem = f"{listing(header.cells)} look like values, not column names."
                advice = (" If not, pass ", Option("header", header.number), ".")
                raise Fault(problem, *advice, *_IF_NO_HEADER, place=self._place(header))
        self.column_names = {}
        for position, name in enumerate(unescaped(pa.array(header.cells, TEXT)).to_pylist()):
            if name or 2 * sum(1 for row in rows if row.cell(position)) > len(rows):
                self.column_names[position] = name or f"Unnamed: {position}"  # as pandas has it
        return header, rows

    def _number_columns(self, head: Sequence[FileRow], is_certain: bool) -> list[FileRow]:
        """In a file with no header. Only a comment or a lone heading can come before the cases."""
        width = headers.usual_width(head)
        starts = (at for at, row in enumerate(head) if not _is_heading(row, width))
        rows = list(head[next(starts, 0) :])
        if not is_certain and headers.looks_like_header(rows, 0):
            advice = (" To replace them, pass ", Option("header", rows[0].number), ".")
            problem = f"{listing(rows[0].cells)} look like column names."
            raise Fault(problem, *advice, *_IF_NO_HEADER, place=self._place(rows[0]))
        used = [at for at in range(width) if any(row.cell(at) for row in rows)] or [0]
        # A sheet can start in any column, and a line can end with a separator.
        positions = range(used[0] if self._row_word == "row" else 0, used[-1] + 1)
        self.column_names = {position: f"x{at}" for at, position in enumerate(positions)}
        return rows

    def _rename(self, names: Sequence[str]) -> None:
        unnamed = range(max(self.column_names) + 1, len(self._header.cells))
        positions = [*self.column_names, *unnamed]
        if not len(self.column_names) <= len(names) <= len(positions):
            counts = f" has {len(names)} names, but the table has {len(self.column_names)} columns."
            raise Fault(Option("names"), counts)
        self.column_names = dict(zip(positions, names, strict=False))

    def name_column(self, position: int, name: str) -> None:
        """With a name that stands above the row of the others."""
        if name and position in self.column_names:
            self.column_names[position] = name
            refuse_repeats(self.column_names.values(), self._place(self._header))

    def _place(self, record: FileRow) -> str:
        return f"{self._row_word} {record.number}"

    def block(self, records: Iterable[FileRow]) -> FileBlock:
        """From rows of any length. Only empty cells beyond the column names may come and go."""
        numbers, rows, short = [], [], []
        for record in records:
            cells = record.cells
            if len(cells) != self.width:
                if "".join(cells[self.width :]).strip():
                    raise self._uneven(record)
                if len(cells) < self._least_width and record.filled:
                    short.append(record)
                cells = [*cells, *[""] * self.width][: self.width]
            numbers.append(record.number)
            rows.append(cells)
        columns = zip(*rows, strict=True) if rows else [()] * self.width
        arrays = [pa.array(column, TEXT) for column in columns]
        block = self.block_of_columns(arrays, np.array(numbers, np.int64))
        for record in short:
            if record.number not in block.left_out:
                raise self._uneven(record)
        return block

    def block_of_columns(self, columns: list[pa.Array], numbers: Integers) -> FileBlock:
        """From ``width`` columns. Empty rows are left out, and so is a footer."""
        for position, column in enumerate(columns):
            if position not in self.column_names:
                self._refuse_unnamed_cell(position, column, numbers)
        cells = pa.table({name: columns[at] for at, name in self.column_names.items()})
        if (empty := _rows_where_all(map(_is_blank, cells.columns))) is not None:
            kept = np.delete(np.arange(len(cells)), empty)
            cells, numbers = cells.take(kept), numbers[kept]
        block = FileBlock(cells, numbers, self._row_word)
        end = len(block.cells)
        if len(self.column_names) > 1 and not self._only_cases:
            if self._is_guessed:
                self._refuse_repeated_header(block)
            end = self._footer_start(block)
            self._refuse_subtotals(block, end)
        left_out = (*self._units_row, *numbers[end:].tolist())
        self._units_row = ()
        return FileBlock(cells[:end], numbers[:end], self._row_word, left_out=left_out)

    def _refuse_unnamed_cell(self, position: int, column: pa.Array, numbers: Integers) -> None:
        if (row := _first(pc.invert(_is_blank(column)))) >= 0:
            problem = (
                f"{column[row].as_py()!r} is in column {position + 1}, which has no name in "
                f"{self._place(self._header)}. Add a name, or remove the extra cell."
            )
            advice = (" If the column names were misread, pass ", Option("header", ...), ".")
            raise Fault(problem, *advice, place=f"{self._row_word} {numbers[row]}")

    def _footer_start(self, block: FileBlock) -> int:
        """Where the totals and notes below the cases begin. A row that may be either is refused."""
        start = end = len(block.cells)
        for row in reversed(range(max(end - _MOST_FOOTER_ROWS, 1), end)):
            cells = [column[row].as_py().strip() for column in block.cells.columns]
            label, *others = filter(None, cells)
            column = block.cells[cells.index(label)]
            is_new = _first(pc.equal(column, column[row])) == row
            if not is_new or label in self._keep or headers.is_number(label):
                break
            is_apart = block.row_numbers[row] > block.row_numbers[row - 1] + 1
            stands_out = is_apart or "" in cells or headers.is_number(column[0].as_py().strip())
            word = label.rstrip(" :：")
            is_total = _TOTAL.fullmatch(word)
            is_summary = is_total or (stands_out and _STATISTIC.fullmatch(word))
            if others and not (is_summary and all(map(_is_figure, others))):
                break
            is_note = _NOTE.fullmatch(label) or (is_apart and len(label.split()) > 2)
            if is_note or word in _SUMS or (is_total and stands_out):
                start = row
            elif is_summary or is_apart:
                raise _unclear_row(label, block.place(row))
        return start

    def _refuse_subtotals(self, block: FileBlock, end: int) -> None:
        """Among the cases, "Total" is a label unless only its rows leave some column empty."""
        first, *others = block.cells[:end].columns
        words = [word for word in (*_SUMS, "Total", "TOTAL") if word not in self._keep]
        is_total = pc.is_in(first, pa.array(words, TEXT))
        if (row := _first(is_total)) >= 0:
            label = first[row].as_py()
            if label in _SUMS or any(_is_blank(column).equals(is_total) for column in others):
                raise _unclear_row(label, block.place(row))
            self._keep.add(label)

    def _uneven(self, record: FileRow) -> Fault:
        advice = (
            "Give it a cell for each column, or remove it"
            if len(record.cells) < self._least_width
            else "Put double quotes around a cell that holds the separator"
        )
        count = "1 cell" if len(record.cells) == 1 else f"{len(record.cells)} cells"
        return Fault(
            f"It has {count} ({listing(record.cells)}), but {self._place(self._header)} has "
            f"{self._least_width}. {advice}. Was the layout misread?",
            *pass_either(Option("separator", ...), Option("header", ...)),
            ".",
            place=self._place(record),
        )

    def _refuse_repeated_header(self, block: FileBlock) -> None:
        """Files that were joined end to end have their column names again in the middle."""
        columns = zip(self.column_names, block.cells.columns, strict=True)
        again = _rows_where_all(pc.equal(cells, self._header.cells[at]) for at, cells in columns)
        if again is None:
            return
        # A column name may be one of its column's labels, but then other rows have it too.
        pairs = zip(block.cells.columns, block.cells.take(again).columns, strict=True)
        if all(pc.sum(pc.equal(cells, same[0])).as_py() == len(again) for cells, same in pairs):
            advice = ("Remove it, or pass ", Option("header", self._header.number), " to keep it.")
            place = block.place(again[0])
            raise Fault("It repeats the column names. ", *advice, *_IF_NO_HEADER, place=place)


def _unclear_row(label: str, place: str) -> Fault:
    advice = (" Remove the row, or pass ", Option("keep", [label]), " if it is a case.")
    problem = f"{label!r} could start a case, or a row of totals or a note."
    return Fault(problem, *advice, place=place)


def _starts_with_row_names(rows: Sequence[FileRow], name_count: int) -> bool:
    if not rows or any(len(row.cells) != name_count + 1 for row in rows):
        return False
    are_distinct = len({row.cell(0) for row in rows}) == len(rows)
    return are_distinct and any(row.cell(name_count) for row in rows)


def _is_heading(record: FileRow, width: int) -> bool:
    return record.cell(0).startswith("# ") or len(record.cells) == 1 < width


def _is_figure(cell: str) -> bool:
    return cell in GAPS or any(map(str.isdigit, cell))


def _is_blank(column: pa.Array) -> pa.Array:
    return pc.or_(pc.equal(pc.binary_length(column), 0), pc.utf8_is_space(column))


def _first(mask: pa.Array) -> int:
    return int(pc.index(mask, True).as_py())


def _rows_where_all(masks: Iterable[pa.Array]) -> Indices | None:
    """None if there is no such row, which the first mask mostly shows."""
    rows: pa.Array = True
    for mask in masks:
        rows = pc.and_(rows, mask)
        if not pc.any(rows).as_py():
            return None
    return np.flatnonzero(rows)
