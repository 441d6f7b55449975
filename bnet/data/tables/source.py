"""What the formats share: their extensions, the options, and rows before they are interpreted."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import pyarrow as pa

from bnet._support.arrays import Integers
from bnet._support.files import Fault, extension_of, unknown_extension
from bnet._support.labels import OneOrMore, as_names, check_choice, listing
from bnet._support.limits import check_count
from bnet.errors import InvalidArgument, Option, Part, WrongType

Format: TypeAlias = Literal["text", "workbook", "parquet"]
GapMarks: TypeAlias = OneOrMore | Mapping[str, OneOrMore] | None

TEXT = pa.large_string()  # what pandas keeps text in, so that a frame needs no copy
_EXTENSIONS: dict[Format, tuple[str, ...]] = {
    "text": (".csv", ".tsv", ".txt", ".data", ".dat", ".tab", ".test", ".arff"),
    "workbook": (".xlsx", ".xlsm", ".xls", ".ods"),
    "parquet": (".parquet", ".parq", ".pq"),
}
_OPTIONS_WITHOUT_USE = {
    "text": ("sheet",),
    "workbook": ("separator", "encoding"),
    "parquet": ("separator", "encoding", "sheet", "decimal", "header", "names"),
}


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of ``read_table``, checked."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None
    names: Sequence[str] | None = None
    sheet: str | int | None = None
    gaps: GapMarks = None
    keep: str | Iterable[str] | None = None

    def __post_init__(self) -> None:
        if self.decimal is not None:
            check_choice("decimal", self.decimal, [".", ","])
        if not isinstance(self.header, bool | None):
            object.__setattr__(self, "header", check_count("header", self.header, 1))
        for option in ("names", "gaps", "keep"):
            if (given := getattr(self, option)) is not None:
                object.__setattr__(self, option, _texts(given, option))
        if "" in (self.names or ()):
            raise InvalidArgument(Option("names"), " must not have an empty name.")
        if self.separator is not None and not _can_separate(self.separator):
            problem = f" must be one character, such as a semicolon, not {self.separator!r}."
            raise InvalidArgument(Option("separator"), problem)
        if not isinstance(self.sheet, str | int | None) or isinstance(self.sheet, bool):
            problem = f" must be a name, or a number from 1, not {self.sheet!r}."
            raise WrongType(Option("sheet"), problem)
        if both := sorted({*self.gaps_in(None)} & {*(self.keep or ())}):
            raise InvalidArgument(Option("gaps"), " and ", Option("keep"), f" share {both[0]!r}.")

    def gaps_in(self, column_name: str | None) -> tuple[str, ...]:
        """The marks that were named for a column, or with None for every column."""
        marks = self.gaps.get(column_name or "") if isinstance(self.gaps, Mapping) else self.gaps
        return () if marks is None else as_names(marks, "gaps")

    def check_columns(self, column_names: Sequence[str]) -> None:
        named = self.gaps if isinstance(self.gaps, Mapping) else {}
        if absent := [name for name in named if name not in column_names]:
            problem = f" names {listing(absent)}, but the columns are {listing(column_names)}."
            raise Fault(Option("gaps"), problem)

    def check_use(self, file_format: Format, path: Path) -> None:
        for option in _OPTIONS_WITHOUT_USE[file_format]:
            if getattr(self, option) is not None:
                problem = f" does not apply to a file like {str(path)!r}."
                raise InvalidArgument(Option(option, ...), problem)


def _texts(given: Any, option: str) -> tuple[str, ...] | dict[str, Any]:
    if not isinstance(given, Mapping):
        return tuple(map(str.strip, as_names(given, option)))
    if option != "gaps":
        raise WrongType(Option(option), " must be a list, not a mapping.")
    return {str(name): tuple(_texts(marks, "gaps")) for name, marks in given.items()}


def _can_separate(mark: object) -> bool:
    return isinstance(mark, str) and len(mark) == 1 and mark.isascii() and mark not in '"\r\n\0'


class FileRow(NamedTuple):
    """One row of a text file or a sheet, however many cells it has."""

    number: int
    cells: Sequence[str]
    line_breaks: int = 0
    """Those inside quoted cells."""

    @property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))

    def cell(self, position: int) -> str:
        return self.cells[position].strip() if position < len(self.cells) else ""

    def is_apart_from(self, earlier: "FileRow") -> bool:
        return self.number > earlier.number + earlier.line_breaks + 1


@dataclass(frozen=True)
class FileBlock:
    """Consecutive rows, as the file has them."""

    cells: pa.Table
    row_numbers: Integers
    row_word: str = "line"
    """What messages call a row."""
    is_typed: bool = False
    """Whether numbers are stored as numbers, so that text is only text."""
    is_literal: bool = False
    """Whether the file has its own way to say that a value is missing, so that NA is a label."""
    separator: str = ""
    left_out: tuple[int, ...] = ()
    """The numbers of the rows that held units, totals or a note."""
    parsed: dict[str, pa.ChunkedArray] = field(default_factory=dict, init=False)
    """The columns that the survey has already read as numbers."""

    def place(self, row: int) -> str:
        return f"{self.row_word} {self.row_numbers[row]}"


def format_of(path: Path) -> Format:
    extension = extension_of(path)
    for file_format, extensions in _EXTENSIONS.items():
        if extension in extensions:
            if file_format != "text" and path.suffix.lower() == ".gz":
                raise Fault(f"A {extension} file is already compressed. Use it without .gz.")
            return file_format
    raise unknown_extension(extension, "Use .csv, .tsv, .txt, .xlsx or .parquet.")


def usual_separator(path: Path) -> str:
    return "\t" if extension_of(path) in (".tsv", ".tab") else ","


def pass_either(first: Option, second: Option) -> tuple[Part, ...]:
    return " Pass ", first, " or ", second


def refuse_repeats(column_names: Iterable[str], place: str = "", *advice: Part) -> None:
    if repeated := [name for name, count in Counter(column_names).items() if count > 1]:
        raise Fault(f"More than one column has the name {listing(repeated)}.", *advice, place=place)
