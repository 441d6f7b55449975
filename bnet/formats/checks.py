"""What every format checks: sizes, cycles, and labels that are not text."""

import re
from collections.abc import Iterable, Sequence
from math import prod

from bnet.errors import FormatError, TooLarge
from bnet.limits import MAX_AXES, format_bytes
from bnet.model.variable import Variable

MAX_FILE_BYTES = 512 * 2**20
MAX_CELLS = 100_000_000

_SURROGATE = re.compile("[\ud800-\udfff]")
_MOST_SHOWN = 60


class Fault(FormatError):
    """A fault in a file's content. Whoever opened the file adds its name."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def clipped(text: str) -> str:
    """Text for a message. In a damaged file, one word can run for megabytes."""
    return text if len(text) <= _MOST_SHOWN else f"{text[:_MOST_SHOWN]}..."


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge(
            f"Uncompressed, it is past the limit of {format_bytes(MAX_FILE_BYTES)} for a file."
        )


def check_cells(families: Iterable[tuple[Variable, Sequence[Variable]]]) -> None:
    """Add up all tables before any is built: a few lines of a file can describe gigabytes."""
    total = 0
    for variable, parents in families:
        if len(parents) >= MAX_AXES:
            raise TooLarge(
                f"{variable.name!r} has {len(parents):,} parents, and the limit is {MAX_AXES - 1}."
            )
        total += len(variable.states) * prod([len(parent.states) for parent in parents])
        if total > MAX_CELLS:
            raise TooLarge(
                f"The table of {variable.name!r} brings the network to {total:,} probabilities, "
                f"and the limit for a file is {MAX_CELLS:,}."
            )


def check_unicode(variable: Variable) -> None:
    for label in (variable.name, *variable.states):
        if isinstance(label, str) and not label.isascii() and _SURROGATE.search(label):
            raise Fault(f"The label {label!r} is not valid Unicode: it has a lone surrogate.")
