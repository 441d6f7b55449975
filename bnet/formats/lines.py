"""Line numbers for messages. They are worked out only once something is wrong."""

import re
from itertools import islice

_WORD = re.compile(r"\S+")


def with_plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def line_at(text: str, position: int) -> int:
    """The line of the first thing at or after ``position``, or else of the last thing."""
    found = _WORD.search(text, position)
    return 1 + text.count("\n", 0, found.start() if found else len(text.rstrip()))


def line_of_word(text: str, index: int) -> int:
    """The line of ``text.split()[index]``, or else of the last word."""
    found = next(islice(_WORD.finditer(text), index, None), None)
    return line_at(text, found.start() if found else len(text))
