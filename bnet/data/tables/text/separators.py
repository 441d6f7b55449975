"""Find what separates the cells of a text file, and bring its spaces and quotes to one form."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from bnet._support.files import Fault, extension_of
from bnet.data.tables.headers import is_number
from bnet.data.tables.layout import HEAD_ROWS
from bnet.data.tables.source import pass_either, usual_separator
from bnet.errors import Option

_SEPARATORS = "\t;,|"
_OTHER_SEPARATORS = {
    **{mark: f"separated by the full-width {mark!r}" for mark in "，；"},
    **{mark: f"separated by {mark!r}" for mark in ("^", "~", "::", "\x01", "│")},
    **dict.fromkeys(",;\t", "inside one pair of quotes on each line"),
    **dict.fromkeys(("  ", '" "'), "separated by spaces, but not equally many on each line"),
}
_QUOTED = rb'"[^"]*(?:""[^"]*)*"'
_WITH_BACKSLASHES = rb'"(?:[^"\\\n]|\\.)*"'
_QUOTED_CELL = re.compile(rb"(?<![^\n\t;,| ])" + _QUOTED + rb"(?![^\n\t;,| ])")
_CELL_BETWEEN_SPACES = re.compile(_QUOTED + rb"(?!\S)|\S+")
_NUMBER_OR_GAP = re.compile(rb"-?\d+(?:,\d+)?|NA|\?")


def find_separator(text: bytes, path: Path) -> str:
    """The one that divides the most rows, and then the one that divides them most evenly."""
    first_line, *lines = _QUOTED_CELL.sub(b"0", text).replace(b'"', b"").strip().split(b"\n")
    lines = [line for line in lines if line.strip()][:HEAD_ROWS]
    if all(map(_NUMBER_OR_GAP.fullmatch, lines)) and not re.search(rb"[\t;,| ]", first_line):
        _refuse_other_separators(text, usual_separator(path))
        return ";"  # one column, whose decimal commas stay inside their cells
    scores = {}
    for separator in _SEPARATORS:
        counts = [line.count(separator.encode()) for line in (first_line, *lines)]
        divided = [count for count in counts if count]
        if 2 * len(divided) > len(counts) or (counts[-1] and len(divided) > 1):
            scores[separator] = (len(divided), max(Counter(divided).values()))
    winners = [separator for separator in scores if scores[separator] == max(scores.values())]
    if _is_divided_by_spaces(first_line, lines, winners, extension_of(path)):
        return " "
    if not winners:
        _refuse_other_separators(text, usual_separator(path))
        return usual_separator(path)
    best, *rivals = winners
    # Commas inside numbers and column names are the reason for other separators.
    in_numbers = not any(re.search(rb"(?<!\d),|,(?!\d)", line) for line in lines)
    if rivals and best != "\t" and not (rivals == [","] and in_numbers):
        raise Fault(
            f"Its cells could be separated by {best!r} or by {rivals[0]!r}.",
            *pass_either(Option("separator", best), Option("separator", rivals[0])),
            ".",
        )
    return best


def _is_divided_by_spaces(
    first_line: bytes, lines: list[bytes], rivals: list[str], extension: str
) -> bool:
    """Whether the lines have equally many words, and no other separator accounts for them."""
    rows = [line for line in (first_line, *lines) if not line.startswith(b"# ")] or [first_line]
    width = len(rows[-1].split())
    if width < 2 or any(len(row.split()) != width for row in rows[1:]):
        return False
    is_even = len(rows[0].split()) == width
    is_from_r = len(rows[0].split()) == width - 1 and (width > 2 or first_line == b"0")  # row names
    if not (is_even or is_from_r):
        return False
    has_uneven_tabs = len({row.count(b"\t") for row in rows[1:]}) > 1
    if rivals == ["\t"] and (has_uneven_tabs or re.search(rb"\d  +-?\d", rows[-1])):
        return True  # tabs that only line the columns up
    if any(mark in rows[0] or mark + b" " in rows[-1] for mark in map(str.encode, rivals)):
        return False
    columns = zip(*(row.split() for row in rows[1:]), strict=True)
    are_numbers = [all(is_number(cell.decode()) for cell in column) for column in columns]
    if is_from_r or width > 2 or first_line == b"0 0":  # the last is two quoted column names
        return is_even or any(are_numbers)
    # Two words on each line can also be one column, of labels such as "Group 1".
    if extension in (".csv", ".tsv", ".tab") and not any(are_numbers):
        return False
    is_aligned = any(b"  " in row.strip() for row in rows)
    if is_aligned or extension in (".data", ".dat") or (extension == ".txt" and all(are_numbers)):
        return True
    advice = (Option("separator", " "), " for two columns, or ", Option("separator", ","))
    raise Fault("Each line has two words. Pass ", *advice, " for one.")


def _refuse_other_separators(text: bytes, usual: str) -> None:
    """The table would otherwise be read as one column."""
    lines = [line.strip() for line in text.decode().splitlines() if line.strip()]
    unquoted = _QUOTED_CELL.sub(b"", text).decode()
    for mark, problem in _OTHER_SEPARATORS.items():
        is_common = 2 * sum(mark in line for line in lines) > max(len(lines), 2)
        # Labels have such marks too, but they are in quotes, or their column's name has few.
        if is_common and (lines[0].count(mark) > 1 if mark.isascii() else mark in unquoted):
            advice = (". Save it as CSV, or pass ", Option("separator", usual))
            raise Fault(f"Its cells seem to be {problem}", *advice, " if it has one column.")


def as_plain_csv(text: bytes, separator: str) -> bytes:
    """Without the spaces that only line cells up, and with quotes as Arrow knows them.

    Exports write ``="007"`` to keep Excel from making a number of it, and R and MySQL put a
    backslash before a quote inside a cell.
    """
    if separator == " ":
        split = _CELL_BETWEEN_SPACES.findall if b'"' in text else bytes.split
        text = b"\n".join(b" ".join(split(line)) for line in text.splitlines()) + b"\n"
        return re.sub(rb'(?m)^# ([^\s"]+)', rb'"# \1"', text) if b"#" in text else text
    if b'"' not in text:
        return text
    codes = np.frombuffer(text, np.uint8)  # several times as quick as b' "' in text
    is_before_quote = codes[1:] == ord('"')
    if not any(mark in text and is_before_quote[codes[:-1] == mark].any() for mark in b" =\\"):
        return text
    edge = re.escape(separator.encode()) + rb"\r\n"
    cell = rb"(?<![^%b]) *(?:=?(%b)|(%b)) *(?=[%b])" % (edge, _QUOTED, _WITH_BACKSLASHES, edge)
    return re.sub(cell, lambda found: found[1] or found[2].replace(b'\\"', b'""'), text)
