"""Tell a table's column names from the heading above them, and from the units and values below."""

import re
from collections import Counter
from collections.abc import Sequence

from bnet._support.files import Fault
from bnet._support.labels import listing
from bnet.data.tables.cells import GAPS, UNIT
from bnet.data.tables.source import FileRow
from bnet.errors import Option

_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_RULE = re.compile(r"[+:]?-[-+:]*")
_UNIT = re.compile(rf"[(\[（].*|[^<>]*[^\W\d]/.+|1.*/\D+|{UNIT}")
_ROWS_TO_JUDGE = 8
_ROWS_FOR_EACH_LABEL = 3


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def usual_width(records: Sequence[FileRow]) -> int:
    widths = Counter(len(record.cells) for record in records)
    return max(widths, key=lambda width: (widths[width], width))


def table_start(head: Sequence[FileRow]) -> int:
    """The first row that fills over half of the table's width, unless it is a wide heading."""
    width = usual_width(head[len(head) // 2 :])
    fullest = max(record.filled for record in head if len(record.cells) == width)

    def names_in(record: FileRow) -> int:
        # The column of an index has no name.
        has_index = len(record.cells) == record.filled + 1 == width and not record.cell(0)
        return record.filled + has_index

    start = next((at for at, row in enumerate(head) if 2 * names_in(row) > fullest), 0)
    if start and looks_like_values(head[start], head[start + 1 :]):
        above = head[start - 1]  # column names can leave a column out
        if len(above.cells) in (width, width - 1) and 2 * above.filled >= fullest:
            return start - 1
    full = (at for at in range(start, len(head)) if names_in(head[at]) == fullest)
    rival = next((at for at in full if not head[at].cell(0).startswith("# ")), start)
    if rival > start and looks_like_header(head, rival) and not looks_like_units(head, rival):
        start = rival
    if looks_like_header(head, start + 1):
        first, second, third = head[start : start + 3]
        if second.is_apart_from(first) and not third.is_apart_from(second):
            return start + 1
    return start


def looks_like_header(head: Sequence[FileRow], at: int) -> bool:
    """Whether a row has only words of its own, above columns of numbers or of a few labels."""
    rows = head[at + 1 :]
    if len(rows) < _ROWS_TO_JUDGE:
        return False
    words = _filled_cells(head[at])
    if len(set(words.values())) < len(words):
        return False
    regular = 0
    for position, word in words.items():
        below = _values(rows, position)
        if word in GAPS or is_number(word) or word.casefold() in map(str.casefold, below):
            return False
        few = len(set(below)) * _ROWS_FOR_EACH_LABEL <= len(below)
        regular += len(below) >= _ROWS_TO_JUDGE and (few or all(map(is_number, below)))
    return regular > 1


def looks_like_units(head: Sequence[FileRow], at: int) -> bool:
    """Whether a row has only units above numbers, or is a rule as databases print it."""
    if len(head) < at + 3:
        return False
    words = _words_above_numbers(head[at], head[at + 1 :])
    filled = _filled_cells(head[at]).values()
    # Among empty cells, a dash says that a number has no unit.
    has_dashes = set(filled) == {"-"} and len(filled) < head[at - 1].filled
    is_rule = "---" in " ".join(filled) and all(map(_RULE.fullmatch, filled))
    return is_rule or has_dashes or (bool(words) and all(map(_UNIT.fullmatch, words)))


def _words_above_numbers(record: FileRow, rows: Sequence[FileRow]) -> list[str]:
    """All that a row has apart from gaps, or nothing if that is not so."""
    words = {at: cell for at, cell in _filled_cells(record).items() if cell not in GAPS}
    fit = all(_is_word_above_numbers(word, _values(rows, at)) for at, word in words.items())
    return list(words.values()) if fit else []


def refuse_second_header(head: Sequence[FileRow], row_word: str) -> None:
    """A second row of column names, or one of unknown units, would be counted as a case."""
    if len(head) < 4:
        return
    first, second, *rows = head
    has_blanks = second.filled < first.filled or "-" in second.cells
    has_units = has_blanks and _words_above_numbers(second, rows)
    if has_units or looks_like_header(head, 1):
        raise Fault(
            f"{listing(filter(None, second.cells))} look like column names or units. Pass ",
            Option("header", second.number),
            f" if {row_word} {first.number} is a heading. Otherwise remove them, or pass ",
            Option("header", first.number),
            " to read them as a row.",
            place=f"{row_word} {second.number}",
        )


def looks_like_values(header: FileRow, rows: Sequence[FileRow]) -> bool:
    """Whether the row that should have the column names is a case, which would be lost."""
    names = _filled_cells(header)
    others = [row for row in rows if row.cells != header.cells]
    rows = others if len(rows) - len(others) < 3 else rows  # joined files repeat their column names
    numbers = {at: name for at, name in names.items() if is_number(name)}
    recurring = 0
    for position, name in names.items():
        below = _values(rows, position)
        if _is_word_above_numbers(name, below):
            return False
        recurring += not is_number(name) and (name in below or name in GAPS)
    if numbers and not _are_numbered_names(numbers, rows, len(names)):
        return True
    # One column name alone may recur, as "smoker" does above smoker and non-smoker.
    words = len(names) - len(numbers)
    return 2 * recurring > words and len(numbers) + recurring > 1


def _are_numbered_names(numbers: dict[int, str], rows: Sequence[FileRow], width: int) -> bool:
    """Years above other numbers, or the columns' own numbers from 0 or 1."""
    names = list(numbers.values())
    below = {cell for position in numbers for cell in _values(rows, position)}
    if all(map(_YEAR.fullmatch, names)):
        return not all(map(_YEAR.fullmatch, below))
    series = ([str(first + step) for step in range(len(names))] for first in (0, 1))
    # One or two small numbers are often the first case.
    is_chance = len(names) < 3 and (len(names) < width or not below.isdisjoint(names))
    return names in series and not is_chance


def _is_word_above_numbers(cell: str, below: list[str]) -> bool:
    return cell not in GAPS and not is_number(cell) and bool(below) and all(map(is_number, below))


def _filled_cells(record: FileRow) -> dict[int, str]:
    return {position: text for position, cell in enumerate(record.cells) if (text := cell.strip())}


def _values(rows: Sequence[FileRow], position: int) -> list[str]:
    return [cell for row in rows if (cell := row.cell(position)) not in GAPS]
