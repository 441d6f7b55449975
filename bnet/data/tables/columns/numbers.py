"""The kinds of number that cells show, from which a file's decimal mark follows."""

import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from enum import Enum
from functools import lru_cache, partial
from typing import NamedTuple

from bnet._support.files import Fault
from bnet.data.tables.cells import NUMERAL, PADDED
from bnet.data.tables.source import pass_either
from bnet.errors import ColumnName, Option, Part

_FULL_WIDTH_DIGITS = str.maketrans("－＋．０１２３４５６７８９", "-+.0123456789")


class CellKind(Enum):
    """The kinds of cell that decide a column's type and the file's decimal mark.

    All but the first are kinds of number, and each value is the pattern that shows one.
    """

    WORD = rf"(?!(?:{NUMERAL['.']}|{NUMERAL[',']})$).*"
    NUMBER = r".+"
    POINT = rf"(?!{NUMERAL[',']}$).*"  # a number only if the decimal mark is a point
    COMMA = rf"(?!{NUMERAL['.']}$).*"
    POINT_OR_THOUSANDS = r"[-+−]?[1-9]\d{0,2}\.\d{3}"
    COMMA_OR_THOUSANDS = r"[-+−]?[1-9]\d{0,2},\d{3}"
    COMMA_FRACTION = r"-?0,\d\d+"
    HAS_POINT = r".*\..*"
    HAS_COMMA = r".*,.*"
    HAS_LETTER = r".*[a-zA-Z].*"
    PAST_FLOAT = r"\D*(?:\d\D?){16,}"
    PAST_INTEGER = r"\D*(?:\d\D?){19,}"


@lru_cache(maxsize=4096)
def kinds_of(cell: str, is_measured: bool = False) -> list[CellKind]:
    cell = cell.translate(_FULL_WIDTH_DIGITS)
    fits_cell = partial(re.fullmatch, string=cell, flags=re.ASCII | re.DOTALL)
    if fits_cell(CellKind.WORD.value) or (fits_cell(PADDED) and not is_measured):
        return [CellKind.WORD]
    return [kind for kind in CellKind if fits_cell(kind.value)]


class Example(NamedTuple):
    """A cell that a message can point to."""

    value: str
    column_name: str
    place: str

    @property
    def parts(self) -> tuple[Part, ...]:
        return f"{self.value!r} in the column ", ColumnName(self.column_name)


def decimal_mark(by_column: Sequence[Mapping[CellKind, Example]], separator: str) -> str:
    """One mark for the whole file, from the kinds of number that were seen in its columns."""
    clues = ChainMap(*map(dict, by_column))
    point = clues.get(CellKind.POINT) or (
        separator != ";" and clues.get(CellKind.POINT_OR_THOUSANDS)
    )
    comma = clues.get(CellKind.COMMA)
    doubt = clues.get(CellKind.COMMA_OR_THOUSANDS) or clues.get(CellKind.POINT_OR_THOUSANDS)
    advice = pass_either(Option("decimal", "."), Option("decimal", ","))
    if point and comma:
        clash = (*comma.parts, " has a decimal comma, but ", *point.parts)
        problem = f" ({point.place}) has a decimal point."
        outcome = " to read the other kind as text, or write them alike."
        raise Fault(*clash, problem, *advice, outcome, place=comma.place)
    if comma and separator == "," and CellKind.COMMA_FRACTION not in clues:
        problem = " could be a number or a list, which a decimal point would keep as text."
        raise Fault(*comma.parts, problem, *advice, ".", place=comma.place)
    if doubt and not (point or comma):
        small = doubt.value.replace(",", ".")
        problem = f" could be {small} or {small.replace('.', '')}."
        raise Fault(*doubt.parts, problem, *advice, ".", place=doubt.place)
    return "," if comma else "."
