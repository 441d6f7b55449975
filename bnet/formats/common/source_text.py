"""The text of a file, with its comments and quoted strings set aside."""

import re
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

from bnet._support.files import Fault
from bnet._support.text import as_utf8, encoding_fault
from bnet.formats.common.faults import clipped, line_at

# So that a failed match is never tried again further on, this runs to the end if it is not closed.
BLOCK_COMMENT = r"/\*(?s:.*?)(?:\*/|\Z)"

_TICKET = re.compile(r' ?("\d+") ?')
_BARE_TICKET = re.compile(r'"\d+"')


def text_in(content: bytes, encoding: str | None) -> str:
    """The text of a file, with a line feed for every line ending."""
    try:
        text = b"".join(as_utf8([content], encoding)).decode("utf-8-sig")
    except UnicodeError as error:
        raise encoding_fault(error) from None
    if not text or text.isspace():
        raise Fault("The file is empty.", line=1)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removesuffix("\x1a")  # the end mark of DOS programs


def _said(comment: str) -> str:
    if comment.startswith("/*"):
        return comment[2:-2]
    return comment.removeprefix("%" if comment[0] == "%" else "//")


class Syntax(NamedTuple):
    """How a format writes comments and strings."""

    aside: re.Pattern[str]
    """Matches a string or a comment, as its only group. A match that starts with ``:`` is kept."""
    unescape: Callable[[str], str] = str
    formula_key: str = ""
    """Of the one setting whose value may hold an equals sign."""


class Source:
    """In ``text``, comments are blank and each string is a numbered ticket, like ``"7"``.

    So every brace, comma and semicolon left is syntax, and string methods can cut tables up.
    Lines keep their numbers.
    """

    def __init__(self, text: str, syntax: Syntax) -> None:
        self.syntax = syntax
        self._strings: dict[str, str] = {}
        self._quoted: dict[str, str] = {}
        # With a line feed last, a string or comment that is never closed cannot look closed.
        text += "\n"
        has_asides = any(mark in text for mark in '"/%')  # far quicker than the pattern
        pieces = syntax.aside.split(text) if has_asides else [text]
        if not pieces[-1]:
            is_string = pieces[-2][0] == '"'
            opening = "string that starts here" if is_string else "comment that starts with /*"
            line = 1 + "".join(pieces[:-2]).count("\n")
            raise Fault(f"The {opening} is never closed. Is the file cut short?", line=line)
        asides = pieces[1::2]
        stand_ins = {aside: self._stand_in(aside) for aside in dict.fromkeys(asides)}
        pieces[1::2] = map(stand_ins.__getitem__, asides)
        self.text = "".join(pieces)
        self.comments: list[tuple[int, str]] = []
        """The position of each in ``text``, and what it says."""
        if said := {aside: _said(aside) for aside in stand_ins if aside[0] in "/%"}:
            starts = list(accumulate(map(len, pieces)))[::2]
            found = zip(starts, asides, strict=False)
            self.comments = [(start, said[aside]) for start, aside in found if aside in said]

    def _stand_in(self, aside: str) -> str:
        if aside[0] == ":":
            return aside
        line_feeds = "\n" * aside.count("\n")
        if aside[0] != '"':
            return line_feeds or " "
        ticket = f'"{len(self._strings)}"'
        self._quoted[ticket] = aside
        self._strings[ticket] = self.syntax.unescape(aside[1:-1]) if "\\" in aside else aside[1:-1]
        return f" {ticket} {line_feeds}"

    def labels(self, words: list[str]) -> list[str]:
        """The words, with its string in place of each ticket."""
        return list(map(self._strings.get, words, words)) if self._strings else words

    def string(self, text: str) -> str:
        """The string for which a piece of ``text`` is the ticket. Empty if it is anything else."""
        return self._strings.get(text.strip(), "")

    def verbatim(self, text: str) -> str:
        """A piece of ``text`` without comments or layout, and with its strings as they were."""
        text = " ".join(text.split())
        if text in self._quoted or '"' not in text:
            return self._quoted.get(text, text)
        text = text.replace("( ", "(").replace(" )", ")").replace(" ,", ",")
        return _BARE_TICKET.sub(lambda at: self._quoted.get(at[0], at[0]), text)

    def excerpt(self, text: str) -> str:
        """The first line of a piece of ``text`` as the file has it, for a message."""
        line = clipped(text.strip().partition("\n")[0])
        return repr(clipped(_TICKET.sub(lambda at: f'"{self._strings.get(at[1], "")}"', line)))

    def line(self, position: int) -> int:
        return line_at(self.text, position)

    def fault(self, position: int, message: str) -> Fault:
        return Fault(message, line=self.line(position))
