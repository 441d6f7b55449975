"""Labelled rows such as ``(yes, no) 0.2, 0.8;``, cut up a table at a time."""

from array import array
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import repeat
from operator import getitem

import numpy as np

from bnet.formats.bif.source import Source
from bnet.formats.checks import clipped
from bnet.labels import State, listing
from bnet.model.rows import Array
from bnet.model.variable import Variable


class BadRow(ValueError):
    """The row at ``index`` cannot be read."""

    def __init__(self, message: str, index: int) -> None:
        super().__init__(message)
        self.index = index


class RowParser:
    """Parses the rows of one file.

    Real networks repeat the same labels and the same numbers thousands of times, within a table
    and between tables, so each distinct piece of text is parsed once.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._number_parsers = cache(lambda size: cache(partial(packed_numbers, size)))
        self._label_parsers: dict[tuple[tuple[State, ...], ...], Callable[[str], int]] = {}

    def parse(self, text: str, parents: Sequence[Variable], width: int) -> tuple[list[int], Array]:
        """The place of each row in its table, where the last parent is fastest, and the numbers."""
        rows = text.split(";")[:-1]
        if not rows:
            return [], np.empty((0, width))
        # At the last parenthesis, since a state such as (0-5] may hold others.
        labels, _, numbers = zip(*map(str.rpartition, rows, repeat(")")), strict=True)
        states = tuple([parent.states for parent in parents])
        place_of = self._label_parsers.get(states)
        if place_of is None:
            place_of = self._label_parsers[states] = cache(self._label_parser(parents))
        try:
            places = list(map(place_of, labels))
            packed = b"".join(map(self._number_parsers(width), numbers))
        except ValueError:
            self._raise_for_first_bad(rows, parents, width)
            raise
        return places, np.frombuffer(packed).reshape(-1, width)

    def _raise_for_first_bad(
        self, rows: list[str], parents: Sequence[Variable], width: int
    ) -> None:
        place_of = self._label_parser(parents)  # a shared one would name another table's parents
        for index, row in enumerate(rows):
            labels, closed, numbers = row.rpartition(")")
            try:
                if not closed:
                    raise ValueError("has no ')'.")
                place_of(labels)
                packed_numbers(width, numbers)
            except ValueError as error:
                runs_on = "}" in row or labels.count(")") > labels.count("(") - 2 >= 0
                reason = "has no ';' at its end." if runs_on and "\n" in row.strip() else error
                raise BadRow(f"the row {self._source.excerpt(row)} {reason}", index) from None

    def _label_parser(self, parents: Sequence[Variable]) -> Callable[[str], int]:
        offsets: list[_Offsets] = []
        stride = 1
        for parent in reversed(parents):
            offsets.insert(0, _Offsets(parent, stride))
            stride *= len(parent.states)
        count, split = len(parents), self._source.labels

        def place_of(text: str) -> int:
            _, opened, inside = text.partition("(")
            labels = split(inside, count)
            if len(labels) != count or not opened:
                names = listing(parent.name for parent in parents) or "it has none"
                raise ValueError(f"must name one state for each parent: {names}.")
            return sum(map(getitem, offsets, labels))

        return place_of


class _Offsets(dict[State, int]):
    """How far each state of a parent moves a row down the table."""

    def __init__(self, parent: Variable, stride: int) -> None:
        super().__init__(
            zip(parent.states, range(0, stride * len(parent.states), stride), strict=True)
        )
        self._parent = parent

    def __missing__(self, label: str) -> int:
        position = self._parent.find(label)
        if position is None:
            raise ValueError(f"is unknown: {self._parent.describe_unknown(clipped(label))}")
        return self[self._parent.states[position]]


def packed_numbers(size: int, text: str) -> bytes:
    """Exactly ``size`` doubles, as bytes because those join into an array at no cost."""
    words = text.replace(",", " ").replace("|", " ").split()
    try:
        numbers = array("d", map(_number if "_" in text else float, words))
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
