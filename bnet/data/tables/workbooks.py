"""Rows from Excel and OpenDocument sheets, as the text that a CSV file of them would hold."""

import zipfile
import zlib
from collections.abc import Iterator, Set
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from lxml import etree
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bnet._support.files import Fault
from bnet._support.labels import Labels, listing
from bnet._support.limits import format_bytes
from bnet.data.tables.layout import HEAD_ROWS, TableLayout
from bnet.data.tables.source import FileBlock, FileRow, ReadOptions
from bnet.errors import Option, TooLarge, warn

MOST_UNPACKED_BYTES = 2**31
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    etree.Error,
    RuntimeError,
    UnicodeError,
    KeyError,
    EOFError,
)


def sheet_blocks(path: Path, options: ReadOptions, known: Set[str]) -> Iterator[FileBlock]:
    """The cases of one sheet."""
    with path.open("rb") as file, _opened(file) as (book, archive):
        name = None if options.sheet is None else _sheet_name(book.sheet_names, options.sheet)
        sheet = _first_sheet(book) if name is None else _load(book, name)
        _refuse_unsaved_formulas(archive, sheet.name)
    mark = options.decimal or "."
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)

    def records(first: int) -> Iterator[FileRow]:
        for number, row in enumerate(rows[first - 1 :], first):
            cells = [cell if type(cell) is str else _text(cell, mark) for cell in row]
            yield FileRow(number, cells)

    filled = (record for record in records(options.header or 1) if record.filled)
    layout = TableLayout(list(islice(filled, HEAD_ROWS)), "row", options, known)
    _fill_merged(sheet, rows, layout.first_row)
    for top, bottom, column in _merged_down(sheet, rows):
        # Beside names in two tiers, a plain name is merged down through both.
        if top < bottom == layout.first_row - 2 and options.names is None:
            layout.name_column(column, _text(rows[top][column], mark).strip())
    yield layout.block(records(layout.first_row))


def read_sheets(content: bytes) -> dict[str, list[list[Any]]]:
    """The rows of every sheet, from A1, with each cell in its own type and "" where it is empty."""
    sheets = {}
    with _opened(BytesIO(content)) as (book, archive):
        if archive and (part := archive.testzip()):
            raise Fault(f"It is damaged, in its part {part!r}.")
        for name in (s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet):
            sheet = _load(book, name)
            _refuse_unsaved_formulas(archive, name)
            sheets[name] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            _fill_merged(sheet, sheets[name], first_row=1)
    return sheets


def _fill_merged(sheet: CalamineSheet, rows: list[list[Any]], first_row: int) -> None:
    """A label merged down a column belongs to each row."""
    for top, bottom, column in _merged_down(sheet, rows):
        if top >= first_row - 1:
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]


def _merged_down(sheet: CalamineSheet, rows: list[list[Any]]) -> Iterator[tuple[int, int, int]]:
    """The top row, the bottom row and the column of each merged cell, from 0."""
    with suppress(MergedCellsNotSupported):  # in OpenDocument
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
            if top < len(rows) and left < len(rows[top]):
                yield top, bottom, left


def _text(cell: Any, mark: str) -> str:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark)
    if isinstance(cell, CellError):
        return cell.value
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime) else str(cell)


@contextmanager
def _opened(file: BinaryIO) -> Iterator[tuple[CalamineWorkbook, zipfile.ZipFile | None]]:
    """The workbook, and its archive if it is one. Any damage, now or later, becomes a fault."""
    try:
        with zipfile.ZipFile(file) if zipfile.is_zipfile(file) else nullcontext() as archive:
            parts = archive.infolist() if archive else []
            if sum(part.file_size for part in parts) > MOST_UNPACKED_BYTES:
                limit = format_bytes(MOST_UNPACKED_BYTES)
                raise TooLarge(f"It unpacks to over {limit}, which is the limit. Use CSV.")
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                yield book, archive
    except PasswordError:
        raise Fault("It is locked with a password. Save a copy without one.") from None
    except _DAMAGE as error:
        problem = f"It is not a workbook that can be opened ({error})."
        advice = "If it is a zip archive, unpack it. If it is text, rename it to .csv."
        raise Fault(f"{problem} {advice}") from None


def _refuse_unsaved_formulas(archive: zipfile.ZipFile | None, sheet_name: str) -> None:
    """A program that writes a formula does not work it out. It saves no result, or a 0."""
    if not (archive and "xl/workbook.xml" in archive.namelist()):
        return
    parser = etree.XMLParser(resolve_entities=False)
    book = etree.fromstring(archive.read("xl/workbook.xml"), parser)
    links = etree.fromstring(archive.read("xl/_rels/workbook.xml.rels"), parser)
    sheets = {sheet.get("name"): sheet for sheet in book.iter("{*}sheet")}
    link_ids = [value for key, value in sheets[sheet_name].items() if key.endswith("}id")]
    target = "".join(link.get("Target", "") for link in links if link.get("Id") in link_ids)
    content = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    if b"f>" not in content:
        return
    is_stale = any(one.get("fullCalcOnLoad") in ("1", "true") for one in book.iter("{*}calcPr"))
    for _, cell in etree.iterparse(BytesIO(content), tag="{*}c", resolve_entities=False):
        formula, result = cell.findtext("{*}f"), cell.findtext("{*}v")
        is_saved = bool(result) or (result == "" and cell.get("t") == "str")
        if formula is not None and (not is_saved or (is_stale and result == "0")):
            raise Fault(
                f"The formula {'=' + formula!r} has no saved result. Open the workbook in Excel "
                "or LibreOffice, and save it again.",
                place=f"sheet {sheet_name!r}, cell {cell.get('r')}",
            )
        cell.clear()


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _first_sheet(book: CalamineWorkbook) -> CalamineSheet:
    shown = (
        _load(book, sheet.name)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    )
    sheets = [sheet for sheet in shown if sheet.height]
    if not sheets:
        raise Fault("It is empty.")
    # A sheet of one row or column is more often a note than a table.
    first = next((sheet for sheet in sheets if min(sheet.height, sheet.width) > 1), sheets[0])
    others = [sheet.name for sheet in sheets if sheet is not first]
    if others:
        choice = f"The sheet {first.name!r} is read, and not {listing(others)}."
        warn(choice, " Choose with ", Option("sheet", ...), ".")
    return first


def _sheet_name(names: list[str], wanted: str | int) -> str:
    sheets = Labels(names)
    position = sheets.find(wanted)
    # A number may come as text, from a command line. A sheet of that very name then comes first.
    numbered = isinstance(wanted, int) or (position is None and wanted.isdecimal())
    if numbered and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    if position is None:
        raise Fault(f"It has no sheet {wanted!r}. {sheets.hint(wanted, 'sheets')}")
    return names[position]
