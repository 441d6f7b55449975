"""The steps from a file to typed columns, which are the same for every format and every size."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from bnet._support.files import Fault, naming
from bnet._support.labels import listing
from bnet._support.limits import DEFAULT_MEMORY_LIMIT, format_bytes
from bnet._support.progress import Progress
from bnet._support.threads import map_in_order
from bnet.data.tables.cells import PLAIN_GAPS
from bnet.data.tables.columns.expected import KnownStates, by_column, expectations
from bnet.data.tables.columns.numbers import decimal_mark
from bnet.data.tables.columns.reader import ColumnReader
from bnet.data.tables.parquet import parquet_blocks
from bnet.data.tables.source import FileBlock, Format, ReadOptions, format_of
from bnet.data.tables.text.delimited import text_blocks
from bnet.data.tables.workbooks import sheet_blocks
from bnet.errors import DataError, MissingFile, Option, PythonAdvice, TooLarge, warn

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SIGNATURE_BYTES = 256
_OTHER_FILES = {
    "a web page or XML": rb"<(?:!doctype|\?xml|html|head|meta|table|tr)[\s>]",
    "JSON": rb'\[?\s*\{\s*"[^"]*"\s*:',
    "an SPSS file": rb"\$FL[23]@",
    "a Stata file": rb"<stata_dta>",
    "an SQLite database": rb"SQLite format 3\0",
}
_THREADED_ROWS = 5000


class TableReader:
    """The steps of reading: ``survey`` all ``blocks``, ``decide`` the types, and ``convert``."""

    def __init__(self, path: Path, states: KnownStates, options: ReadOptions) -> None:
        self.path = path
        self.columns: list[ColumnReader] = []
        self._options = options
        self._expected = expectations(states)
        self._has_network = not isinstance(states, Mapping | None)
        self._separator = ""
        self._left_out: list[str] = []
        with reading(path):
            self.format = _format_to_read(path)
        options.check_use(self.format, path)
        self._version = _version(path)

    def read(self, memory_limit: float = DEFAULT_MEMORY_LIMIT) -> pd.DataFrame:
        with reading(self.path):
            blocks = []
            size = 0
            for block in with_progress(self.blocks()):
                size += block.cells.get_total_buffer_size()
                _check_size(size, memory_limit)
                self.survey([block])
                blocks.append(block)
            self.decide()
            blocks.reverse()  # so that each is let go once it is converted
            tables = [self.convert(blocks.pop()) for _ in range(len(blocks))]
        return as_frame(pa.concat_tables(tables))

    def blocks(self, coded: bool = False) -> Iterator[FileBlock]:
        """At least one, so that even a table without rows has column names."""
        if self.format == "parquet":
            blocks = parquet_blocks(self.path, coded)
        else:
            read = text_blocks if self.format == "text" else sheet_blocks
            states = (state for known in self._expected.values() for state in known.states.labels)
            blocks = read(self.path, self._options, {*self._expected, *map(str, states)})
        for block in blocks:
            if _version(self.path) != self._version:
                raise Fault("It changed while it was being read.")
            yield block

    def survey(self, blocks: Iterable[FileBlock]) -> None:
        for block in blocks:
            if not self.columns:
                self._options.check_columns(block.cells.column_names)
                matched = by_column(self._expected, block.cells.column_names)
                self.columns = [ColumnReader(*pair, self._options) for pair in matched.items()]
                self._separator = block.separator
            self._left_out += (f"{block.row_word} {number}" for number in block.left_out)
            survey = partial(ColumnReader.survey, block=block)
            map_in_order(survey, self.columns, len(block.cells) >= _THREADED_ROWS)

    def decide(self, copying: bool = False) -> None:
        """Settle every column, and say in one warning what was not read as it is written."""
        clues = [column.decimal_clues() for column in self.columns]
        decimal = self._options.decimal or decimal_mark(clues, self._separator)
        are_all_used = not (self._has_network or copying)
        used = [column for column in self.columns if are_all_used or column.is_expected]
        for column in self.columns:
            column.decide(decimal, is_used=are_all_used or column.is_expected)
        gaps = sum((column.gap_counts for column in used), Counter[str]())
        named = (mark for column in used for mark in self._options.gaps_in(column.name))
        silent = {*PLAIN_GAPS, *named}
        counts = [f"{mark!r} ({n:,})" for mark, n in gaps.most_common() if mark not in silent]
        changes = {
            "Read as missing": counts,
            "Left out as units, totals or notes": self._left_out,
            "Read as one label": [f"{a!r} as {b!r}" for c in used for a, b in c.merged.items()],
        }
        if said := [f"{what}: {listing(items, str)}. " for what, items in changes.items() if items]:
            advice = ("To keep such text as it is, name it in ", Option("keep", ...), ".")
            warn(f"In {str(self.path)!r}: ", *said, *advice)

    def convert(
        self, block: FileBlock, coded: Collection[str] | None = None, verbatim: Collection[str] = ()
    ) -> pa.Table:
        """Every column, or only those to be ``coded``."""
        columns = [column for column in self.columns if coded is None or column.name in coded]
        # Without a network, emptying them is all that naming the marks can be for.
        emptying = bool(self._options.gaps) and not self._expected

        def cells(column: ColumnReader) -> pa.ChunkedArray:
            if column.name in verbatim:
                return column.copy(block, emptying)
            return column.convert(block, coded is not None)

        arrays = map_in_order(cells, columns, len(block.cells) >= _THREADED_ROWS)
        return pa.table(arrays, [column.name for column in columns])


def as_frame(table: pa.Table, first_row: int = 0) -> pd.DataFrame:
    # Booleans would otherwise change their type in a chunk with a gap.
    frame: pd.DataFrame = table.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    frame.index = pd.RangeIndex(first_row, first_row + len(frame))
    return frame


def reading(path: Path) -> AbstractContextManager[None]:
    return naming("read", path, DataError)


def _format_to_read(path: Path) -> Format:
    if path.is_dir():
        return "parquet"
    if not path.is_file():
        found = "it is not a regular file" if path.exists() else "there is no such file"
        raise MissingFile(f"Cannot read {str(path)!r}: {found}.")
    with path.open("rb") as file:
        start = file.read(_SIGNATURE_BYTES)
    if start.startswith(_WORKBOOK_SIGNATURES):  # it may be just renamed, or be WPS's .et
        return "workbook"
    for kind, signature in _OTHER_FILES.items():
        if re.match(rb"(?:\xef\xbb\xbf)?\s*(?:%b)" % signature, start, re.IGNORECASE):
            raise Fault(f"It is {kind}, not a table that bnet reads. Export it as .csv or .xlsx.")
    # Many programs export text under this name, so that Excel opens it.
    return "text" if path.suffix.lower() == ".xls" else format_of(path)


def _version(path: Path) -> tuple[int, int] | None:
    return None if path.is_dir() else (path.stat().st_size, path.stat().st_mtime_ns)


def with_progress(blocks: Iterable[FileBlock]) -> Iterator[FileBlock]:
    with Progress("Reading rows", None) as progress:
        for block in blocks:
            progress.advance(len(block.cells))
            yield block


def _check_size(size: int, memory_limit: float) -> None:
    if size > memory_limit:
        problem = f"Its cells need more than the limit of {format_bytes(memory_limit)} of memory."
        in_chunks = PythonAdvice("rows", ", or use read_chunks")
        raise TooLarge(problem, " Raise ", Option("memory_limit"), in_chunks, ".")
