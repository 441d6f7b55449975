"""Labelled rows such as ``(yes, no) 0.2, 0.8;``, cut up a table at a time.

Real networks repeat the same labels and the same numbers thousands of times, within a table and
between tables. So the parsers are dicts that fill themselves, and each distinct text is read once.
"""

import re
from array import array
from collections.abc import Sequence
from itertools import repeat
from operator import getitem

import numpy as np

from bnet.formats.bif.source import Source
from bnet.formats.checks import clipped
from bnet.labels import State, listing
from bnet.model.rows import Array
from bnet.model.variable import Variable

_NEXT_ROW = re.compile(r"\n[ \t]*+\(")


class BadRow(ValueError):
    """The row at ``index`` cannot be read."""

    def __init__(self, message: str, index: int) -> None:
        super().__init__(message)
        self.index = index


class RowParser:
    """Parses the rows of one file."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._places: dict[tuple[tuple[State, ...], ...], _Places] = {}
        self._numbers: dict[int, _Numbers] = {}

    def parse(self, text: str, parents: Sequence[Variable], width: int) -> tuple[list[int], Array]:
        """The place of each row in its table, and the numbers of each row."""
        rows = text.split(";")[:-1]
        if not rows:
            return [], np.empty((0, width))
        # At the last parenthesis, since a state such as (0-5] may hold others.
        labels, _, numbers = zip(*map(str.rpartition, rows, repeat(")")), strict=True)
        states = tuple([parent.states for parent in parents])
        places = self._places.get(states)
        if places is None:
            places = self._places[states] = _Places(self._source, parents)
        packed = self._numbers.setdefault(width, _Numbers(width))
        try:
            values = np.frombuffer(b"".join(map(packed.__getitem__, numbers)))
            return list(map(places.__getitem__, labels)), values.reshape(-1, width)
        except ValueError:
            self._raise_for_first_bad(rows, parents, width)
            raise

    def _raise_for_first_bad(
        self, rows: list[str], parents: Sequence[Variable], width: int
    ) -> None:
        places = _Places(self._source, parents)  # a shared one would name another table's parents
        for index, row in enumerate(rows):
            labels, closed, numbers = row.rpartition(")")
            try:
                if not closed:
                    raise ValueError("has no ')'.")
                places[labels]
                packed_numbers(numbers, width)
            except ValueError as error:
                reason = "has no ';' at its end." if _NEXT_ROW.search(row.strip()) else error
                raise BadRow(f"the row {self._source.excerpt(row)} {reason}", index) from None


class _Places(dict[str, int]):
    """From text such as ``(yes, no`` to the row's place, where the last parent changes fastest."""

    def __init__(self, source: Source, parents: Sequence[Variable]) -> None:
        self._source = source
        self._offsets: list[_Offsets] = []
        stride = 1
        for parent in reversed(parents):
            self._offsets.insert(0, _Offsets(parent, stride))
            stride *= len(parent.states)

    def __missing__(self, text: str) -> int:
        _, opened, inside = text.partition("(")
        labels = self._source.labels(inside, len(self._offsets))
        if len(labels) != len(self._offsets) or not opened:
            names = listing(offsets.parent.name for offsets in self._offsets) or "it has none"
            raise ValueError(f"must name one state for each parent: {names}.")
        place = self[text] = sum(map(getitem, self._offsets, labels))
        return place


class _Offsets(dict[str, int]):
    """From a state of one parent to how far it moves a row down the table."""

    def __init__(self, parent: Variable, stride: int) -> None:
        self.parent, self._stride = parent, stride

    def __missing__(self, label: str) -> int:
        position = self.parent.find(label)
        if position is None:
            raise ValueError(f"is unknown: {self.parent.describe_unknown(clipped(label))}")
        offset = self[label] = position * self._stride
        return offset


class _Numbers(dict[str, bytes]):
    """From text such as ``0.2, 0.8`` to its numbers."""

    def __init__(self, size: int) -> None:
        self._size = size

    def __missing__(self, text: str) -> bytes:
        packed = self[text] = packed_numbers(text, self._size)
        return packed


def packed_numbers(text: str, size: int) -> bytes:
    """Exactly ``size`` doubles, as bytes because those join into an array at almost no cost."""
    words = text.replace(",", " ").replace("|", " ").split()
    try:
        numbers = array("d", list(map(_number if "_" in text else float, words)))
    except ValueError:
        numbers = array("d", map(_number, words))  # fails again, and names the word
    if len(numbers) != size:
        raise ValueError(f"needs {size:,} numbers, but has {len(numbers):,}.")
    return numbers.tobytes()


def _number(word: str) -> float:
    try:
        return float(word.replace("_", "?"))  # Python alone reads 0_1 as a number
    except ValueError:
        found = "quoted text" if word.startswith('"') else repr(clipped(word))
        raise ValueError(f"has {found} where a number belongs.") from None
