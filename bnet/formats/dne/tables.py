"""The table of a node, from its ``probs`` or from the results in its ``functable``."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bnet.formats.common.outline import Cells, Family
from bnet.formats.common.sections import Setting
from bnet.formats.common.word_lists import WordList, to_count, to_number
from bnet.formats.dne.nodes import NeticaNode

_INNERMOST = re.compile(r"\(([^()]*)\)")
_UNDEFINED = ("@undef", "*")
_IMPOSSIBLE = "@imposs"
"""Fills a row whose parents' states never occur together, so that any probabilities will do."""


def table_field(node: NeticaNode) -> Setting | None:
    probs = node.fields.get("probs")
    functable = node.fields.get("functable")
    return (functable or probs) if node.word("chance") == "DETERMIN" else (probs or functable)


def table_of(node: NeticaNode, family: Family) -> Cells:
    if node.word("kind") == "UTILITY":
        if "functable" not in node.fields:
            raise node.section.fault("there is no 'functable'. Make it a table in Netica.")
        return family.full_table(node.fields["functable"].flattened())
    value = table_field(node)
    if value is None:
        return _uniform_table(node, family)
    listed = value.flattened()
    for mark in _UNDEFINED:
        if mark in value.text and mark in listed.words:
            message = f"marks an entry as undefined ({mark}). Give it a value in Netica."
            raise listed.fault(message, listed.words.index(mark))
    if value.key == "functable" or "#" in value.text:
        return family.deterministic_table(listed, _Results(node, family).find, [_IMPOSSIBLE])
    if len(listed.words) == family.height * family.width and _IMPOSSIBLE not in value.text:
        return family.full_table(listed)
    return _with_incomplete_rows(family, listed, _row_lengths(family, listed, value.text))


def _uniform_table(node: NeticaNode, family: Family) -> Cells:
    if "equation" in node.fields:
        raise node.section.fault(
            "there is only an equation, which bnet does not evaluate. Make it a table in Netica.",
        )
    values = np.full((family.height, family.width), 1 / family.width)
    return values, lambda _: node.section.source.line(node.section.start)


def _row_lengths(family: Family, listed: WordList, text: str) -> list[int]:
    """How many entries each row has. A row may leave out its last."""
    count = len(listed.words)
    if count == family.height * family.width:
        return [family.width] * family.height
    lengths = [len(row.replace(",", " ").split()) for row in _INNERMOST.findall(text)]
    if lengths == [family.height * (family.width - 1)]:  # a flat list
        lengths = [family.width - 1] * family.height
    fits = len(lengths) == family.height and set(lengths) <= {family.width - 1, family.width}
    if not fits or sum(lengths) != count:
        needed = family.height * family.width
        raise listed.fault(f"needs {needed:,} numbers, but has {count:,}.")
    return lengths


def _with_incomplete_rows(family: Family, listed: WordList, lengths: list[int]) -> Cells:
    """A last number that is left out is what remains of 1, and an impossible row is uniform."""
    given = np.arange(family.width) < np.array(lengths)[:, None]
    marked = np.zeros_like(given)
    marked[given] = [word == _IMPOSSIBLE for word in listed.words]
    impossible = marked.any(axis=1)
    if (mixed := impossible & (marked != given).any(axis=1)).any():
        message = f"has {_IMPOSSIBLE} in only part of a row."
        raise listed.fault(message, sum(lengths[: mixed.argmax()]))
    words = ["0" if word == _IMPOSSIBLE else word for word in listed.words]
    values = np.zeros(given.shape)
    values[given] = replace(listed, words=words).numbers(len(words))
    short = ~given[:, -1]
    # Numbers out of range are refused with the row. Clipped, they cannot overflow before that.
    values[short, -1] = np.maximum(1 - values[short].clip(0, 1).sum(axis=1), 0)
    values[impossible] = 1 / family.width
    return values, lambda cell: listed.line(sum(lengths[: cell // family.width]))


class _Results:
    """A result is a state's name, its number after ``#``, or a value among the node's levels."""

    def __init__(self, node: NeticaNode, family: Family) -> None:
        self._variable = family.variable
        levels = list(map(float, node.section.words("levels")))
        are_intervals = len(levels) > family.width
        bounds = pairwise(levels) if are_intervals else ((level, level) for level in levels)
        self._ranges = sorted((min(pair), max(pair), place) for place, pair in enumerate(bounds))
        self._lows = [low for low, _, _ in self._ranges]

    def find(self, word: str) -> int | None:
        if word.startswith("#"):
            place = to_count(word[1:])
            return place if place is not None and place < len(self._variable.states) else None
        if self._ranges and (number := to_number(word)) is not None:
            return self._holding(number)
        return self._variable.find(word)

    def _holding(self, value: float) -> int | None:
        """A bound belongs to the first range that starts at it, so a point beats an interval."""
        at = min(bisect_left(self._lows, value), bisect_right(self._lows, value) - 1)
        low, high, place = self._ranges[at]
        return place if low <= value <= high else None
