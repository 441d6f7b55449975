"""The table of a node, from its ``probs`` or from the results in its ``functable``."""

import re
from bisect import bisect_left, bisect_right
from itertools import pairwise

import numpy as np

from bnet.formats.dne.nodes import Node
from bnet.formats.flat import FlatList, deterministic_table, full_table
from bnet.formats.numbers import is_number, to_count
from bnet.formats.outline import Family
from bnet.model.cpt import CPT

_INNERMOST = re.compile(r"\(([^()]*+)\)")
_NO_VALUE = {"@undef": "undefined", "*": "undefined", "@imposs": "impossible"}


def table_of(node: Node, family: Family) -> CPT:
    keys = ["functable", "probs"] if node.word("chance") == "DETERMIN" else ["probs", "functable"]
    value = node.fields.get(keys[0]) or node.fields.get(keys[1])
    if value is None:
        message = (
            "there is only an equation, which bnet does not evaluate. Make it a table in Netica."
            if "equation" in node.fields
            else "there is no 'probs' or 'functable'. Fill it in or learn it in Netica."
        )
        raise family.fault(message, node.document.line(node.start))
    listed = node.document.flattened(value)
    if "@" in value.text or "*" in value.text:
        _check_defined(family, listed)
    if value.key == "functable" or "".join(listed.words[:1]).startswith("#"):
        return deterministic_table(family, listed, _Results(node, family).find)
    if len(listed.words) >= family.height * family.width:
        return full_table(family, listed)
    return _with_short_rows(family, listed, node.document.plain(value.text))


def _check_defined(family: Family, listed: FlatList) -> None:
    for index, word in enumerate(listed.words):
        if word in _NO_VALUE:
            message = f"marks an entry as {_NO_VALUE[word]} ({word}). Give it a value in Netica."
            raise listed.fault(family, message, index)


def _with_short_rows(family: Family, listed: FlatList, text: str) -> CPT:
    """A row may leave out its last number, which is then what remains of 1."""
    height, width = family.height, family.width
    lengths = [len(row.replace(",", " ").split()) for row in _INNERMOST.findall(text)]
    if len(lengths) == 1 and lengths[0] == height * (width - 1):
        lengths = [width - 1] * height
    fits = len(lengths) == height and set(lengths) <= {width - 1, width}
    if not fits or sum(lengths) != len(listed.words):
        return full_table(family, listed)  # which says how many numbers it needs
    given = np.arange(width) < np.array(lengths)[:, None]
    values = np.zeros((height, width))
    values[given] = listed.numbers(family, len(listed.words))
    short = ~given[:, -1]
    # Numbers out of range are refused with the row. Clipped, they cannot overflow before that.
    values[short, -1] = np.maximum(1 - values[short].clip(0, 1).sum(axis=1), 0)
    return family.table(values, lambda row: listed.line(sum(lengths[:row])))


class _Results:
    """A result is a state's name, its number after ``#``, or a value among the node's levels."""

    def __init__(self, node: Node, family: Family) -> None:
        self._variable = family.variable
        levels = list(map(float, node.labels("levels")))
        bounds = (
            pairwise(levels) if len(levels) > family.width else zip(levels, levels, strict=True)
        )
        self._ranges = sorted((min(pair), max(pair), place) for place, pair in enumerate(bounds))
        self._lows = [low for low, _, _ in self._ranges]

    def find(self, word: str) -> int | None:
        if word.startswith("#"):
            place = to_count(word[1:])
            return place if place is not None and place < len(self._variable.states) else None
        if self._ranges and is_number(word):
            return self._holding(float(word))
        return self._variable.find(word)

    def _holding(self, value: float) -> int | None:
        """A bound belongs to the first range that starts at it, so a point beats an interval."""
        at = min(bisect_left(self._lows, value), bisect_right(self._lows, value) - 1)
        low, high, place = self._ranges[at]
        return place if low <= value <= high else None
