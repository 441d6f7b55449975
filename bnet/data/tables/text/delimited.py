"""A text file as blocks of rows with their line numbers. Arrow does the parsing."""

import codecs
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from bnet._support.files import Fault, extension_of, read_pieces
from bnet._support.limits import format_bytes
from bnet._support.text import as_utf8, encoding_fault
from bnet.data.tables.layout import HEAD_ROWS, TableLayout
from bnet.data.tables.source import TEXT, FileBlock, FileRow, ReadOptions
from bnet.data.tables.text.arff import arff_as_csv, read_arff_header, with_arff_gaps
from bnet.data.tables.text.separators import as_plain_csv, find_separator
from bnet.errors import TooLarge

PIECE_BYTES = 2**23
LONGEST_LINE = 2**24
HEAD_BYTES = 2**18
FOOTER_BYTES = 2**12
MOST_COLUMNS = 100_000
_DECLARED_SEPARATOR = re.compile(rb'"?sep=([\t !#-~])"?[\t;, ]*\n', re.IGNORECASE)


class _OpenQuote(Fault):
    """The text ends inside a quoted cell, which the next piece may close."""

    def __init__(self, line: int) -> None:
        advice = 'Close it, and write a quote inside a quoted cell twice ("").'
        problem = "A double quote opens a cell and is not closed."
        super().__init__(f"{problem} {advice}", line=line)
        self.line: int = line


def text_blocks(path: Path, options: ReadOptions, known: Set[str]) -> Iterator[FileBlock]:
    """The cases of a text file, a few megabytes at a time."""
    try:
        yield from _read(path, options, known)
    except UnicodeError as error:
        raise encoding_fault(error) from None


def _read(path: Path, options: ReadOptions, known: Set[str]) -> Iterator[FileBlock]:
    pieces = _whole_lines(path, options.encoding)
    text = b""
    while len(text) < HEAD_BYTES and (piece := next(pieces, b"")):
        text += _with_line_feeds(piece)
    is_arff = extension_of(path) == ".arff"
    if is_arff:
        names, text = read_arff_header(text)
        options = replace(options, header=False, names=options.names or names)
        pieces = map(arff_as_csv, map(_with_line_feeds, pieces))
    separator = options.separator
    if declared := _DECLARED_SEPARATOR.match(text):
        separator = separator or declared[1].decode()
        text = text[declared.end() - 1 :]
    head_line = options.header or 1
    head = _first_lines(_from_line(text, head_line))
    separator = separator or find_separator(head, path)
    # Between commas, one cell too many is more often an unquoted 0,5 than a row's name.
    row_names = separator != "," or b'\n"' in head
    layout = TableLayout(
        _head(head, separator, head_line), "line", options, known, row_names, is_arff
    )
    if separator == " " and 0 in layout.column_names:  # numpy writes "# " before the column names
        layout.column_names[0] = layout.column_names[0].removeprefix("# ")
    pieces = chain([_from_line(text, layout.first_row)], pieces)
    for block in _read_ahead(_blocks(pieces, separator, layout)):
        yield with_arff_gaps(block) if is_arff else replace(block, separator=separator)


def _blocks(pieces: Iterator[bytes], separator: str, layout: TableLayout) -> Iterator[FileBlock]:
    line = layout.first_row
    unfinished = b""
    for piece in pieces:
        text = as_plain_csv(unfinished + piece, separator)
        unfinished = b""
        if (table := _parse_even_lines(text, separator, layout.width)) is not None:
            yield layout.block_of_columns(table.columns, np.arange(line, line + len(table)))
            line += len(table)
            continue
        text = _with_line_feeds(text)
        records: list[FileRow] = []
        try:
            records.extend(_records(text, separator, line, layout.width))
            line += text.count(b"\n")
        except _OpenQuote as quote:
            unfinished = _from_line(text, quote.line - line + 1)
            line = quote.line
        yield layout.block(records)
        if len(unfinished) > LONGEST_LINE:
            break
    if unfinished:
        raise _OpenQuote(line)


def _read_ahead(blocks: Iterator[FileBlock]) -> Iterator[FileBlock]:
    """The next block is parsed while the caller works on this one."""
    with ThreadPoolExecutor(1) as reader:
        block = next(blocks, None)
        while block is not None:
            following = reader.submit(next, blocks, None)
            yield block
            block = following.result()


def _parse(
    text: bytes, separator: str, width: int, uneven: Callable[..., str] | None = None
) -> pa.Table:
    """The rows of ``width`` cells. Any other goes to ``uneven``, or else raises ArrowInvalid."""
    names = list(map(str, range(width)))
    # Arrow numbers the rows only on one thread, and a row must not be longer than a block.
    block_size = len(text) + 1 if uneven else max(2**20, 2**10 * width)
    reading = pa.csv.ReadOptions(column_names=names, block_size=block_size, use_threads=not uneven)
    parsing = pa.csv.ParseOptions(
        delimiter=separator,
        newlines_in_values=b'"' in text,
        ignore_empty_lines=False,
        invalid_row_handler=uneven,
    )
    as_text = dict.fromkeys(names, TEXT)
    converting = pa.csv.ConvertOptions(column_types=as_text, check_utf8=not text.isascii())
    return pa.csv.read_csv(pa.BufferReader(text), reading, parsing, converting)


def _parse_even_lines(text: bytes, separator: str, width: int) -> pa.Table | None:
    """The columns, if each line is one full row, as in nearly every file."""
    try:
        table = _parse(text, separator, width)
    except pa.ArrowInvalid:
        return None
    if b'"' not in text:
        return table
    lines = np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    return table if len(table) == lines and "\n" not in table[-1][-1].as_py() else None


def _records(text: bytes, separator: str, first_line: int, width: int) -> Iterator[FileRow]:
    """Rows of any length with their line numbers, which is quickest if most have this ``width``."""
    by_width: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: pa.csv.InvalidRow) -> str:
        by_width[row.actual_columns][row.number] = f"{row.text}\n"
        return "skip"

    lines = text.decode().split("\n")  # which says where a bad byte is, unlike Arrow
    even = _rows(_parse(text, separator, width, set_aside)) if text else []
    if max(by_width, default=0) > MOST_COLUMNS:
        raise TooLarge(f"It has over {MOST_COLUMNS:,} columns, which is the limit.")
    uneven: dict[int, Sequence[str]] = {}
    for count, texts in by_width.items():
        table = _parse("".join(texts.values()).encode(), separator, count, set_aside)
        uneven.update(zip(texts, _rows(table), strict=True))
    line = 0
    remaining = iter(even)
    for number in range(1, len(even) + len(uneven) + 1):
        cells = uneven.get(number) or next(remaining)
        breaks = "".join(cells).count("\n") if '"' in lines[line] else 0
        record = FileRow(first_line + line, cells if lines[line] else (), breaks)
        if breaks:
            is_last = number == len(even) + len(uneven)
            _check_quotes(record, "\n".join(lines[line : line + breaks + 1]), separator, is_last)
        yield record
        line += breaks + 1


def _rows(table: pa.Table) -> list[Sequence[str]]:
    return list(zip(*(column.to_numpy().tolist() for column in table.columns), strict=True))


def _check_quotes(record: FileRow, text: str, separator: str, is_last: bool) -> None:
    """A stray quote would make one cell of all the rows up to the next quote."""
    for cell in (cell for cell in record.cells if "\n" in cell):
        if '"' + cell.replace('"', '""') + '"' not in text:
            fault = _OpenQuote(record.number)
            raise fault if is_last else Fault(*fault.parts, place=fault.place)
    first, *_, last = (line.split(separator) for line in text.split("\n"))
    if len(first) == len(last) > 1 and ('"', '"') in zip(first, last, strict=True):
        problem = "A cell is a lone double quote. If it means 'as above', write the value out."
        raise Fault(problem, line=record.number)


def _head(text: bytes, separator: str, line: int = 1) -> list[FileRow]:
    records = _records(as_plain_csv(text, separator), separator, line, 1)
    head: list[FileRow] = []
    try:
        head.extend(islice((record for record in records if record.filled), HEAD_ROWS))
    except Fault:  # below the column names, it will be met again in its turn
        if not head:
            raise
    return head


def _from_line(text: bytes, line: int) -> bytes:
    return b"".join(text.split(b"\n", line - 1)[line - 1 :])


def _first_lines(text: bytes) -> bytes:
    """Enough to find the header in: a quarter of a megabyte, or a thousand lines if sooner."""
    start = len(text) - len(text.lstrip(b"\n"))
    head = text[: text.find(b"\n", HEAD_BYTES + text.find(b"\n", start)) + 1 or None]
    return head[: len(head) - len(_from_line(head, start + 5 * HEAD_ROWS))]


def _whole_lines(path: Path, encoding: str | None) -> Iterator[bytes]:
    """The file's text as UTF-8, in pieces of whole lines. The last one has all of any footer."""
    rest = b""
    for piece in as_utf8(read_pieces(path, PIECE_BYTES), encoding):
        if b"\0" in piece:
            before = piece[: piece.index(b"\0")][-40:].decode(errors="ignore")
            problem = f"It has zero bytes, first after {before!r}, so it is not plain text"
            raise encoding_fault(problem, "utf-16-le")
        end = piece.rfind(b"\n", 0, -FOOTER_BYTES) + 1 or piece.rfind(b"\r", 0, -FOOTER_BYTES) + 1
        if not end and len(rest) + len(piece) > LONGEST_LINE:
            raise TooLarge(f"A line is past the limit of {format_bytes(LONGEST_LINE)}.")
        if end:
            yield _without_marks(b"".join([rest, memoryview(piece)[:end]]))
        rest = piece[end:] if end else rest + piece
    rest = rest.removesuffix(b"\x1a")  # the end mark of DOS programs
    yield _without_marks(rest.removesuffix(b"\n") + b"\n")


def _without_marks(text: bytes) -> bytes:
    """Files that were joined end to end have several byte-order marks."""
    return text.replace(codecs.BOM_UTF8, b"") if b"\xef" in text else text


def _with_line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
