"""A belief as one bar for each state."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby

import numpy as np

from bnet._support.arrays import Array
from bnet.drawing.markup import SLACK, block, cell, element, table
from bnet.drawing.nodes.rounding import probability_texts
from bnet.drawing.style import INK, MUTED, TRACK
from bnet.model.variable import MISSING_STATE

MOST_BARS = 12
_LENGTH = 60
_THICKNESS = 9
_GAP = 6


def belief_bars(labels: Sequence[str], values: Array, is_ordered: bool, colour: str) -> str:
    """The states in their own order. Where there are too many, the least probable share bars."""
    if is_ordered and labels[-1] == MISSING_STATE:  # which is next to no interval
        groups = [*_fold(values[:-1], is_ordered), [len(values) - 1]]
    else:
        groups = _fold(values, is_ordered)
    sums = np.array([sum(values[state] for state in group) for group in groups])
    texts = probability_texts(sums, percent=True)
    rows = []
    for group, value, text in zip(groups, sums.tolist(), texts, strict=True):
        label = labels[group[0]]
        if len(group) > 1:
            label = f"{label} … {labels[group[-1]]}" if is_ordered else f"{len(group):,} others"
        ink = INK if is_ordered or len(group) == 1 else MUTED
        bar = _bar_cell(max(round(value * _LENGTH), int(value > 0)), colour)
        number = cell(text, colour=ink, right=True, gap=4)
        rows.append([cell(label, colour=ink), bar, number, SLACK])
    return table(rows)


def _fold(values: Array, is_ordered: bool) -> list[list[int]]:
    """The states of each bar. An ordered state shares one only with its neighbours."""
    states = range(len(values))
    if len(values) <= MOST_BARS:
        return [[state] for state in states]
    # Rounding keeps noise in the last digits from deciding between equal states.
    rounded = np.array([float(f"{value:.9e}") for value in values])
    if is_ordered:
        return _runs(rounded)
    kept = sorted(np.argsort(-rounded, kind="stable")[: MOST_BARS - 1].tolist())
    return [*([state] for state in kept), [state for state in states if state not in kept]]


def _runs(values: Array) -> list[list[int]]:
    """Runs of one length, so that the bars keep the shape, between the two thin tails."""
    below = np.cumsum(values)
    first, last = np.searchsorted(below, below[-1] * np.array([0.005, 0.995])).tolist()
    inner = MOST_BARS - 2
    length = (last - first) // inner + 1
    start = min(max((first + last + 1 - inner * length) // 2, 0), len(values) - inner * length)
    runs = groupby(range(len(values)), lambda state: min(max((state - start) // length, -1), inner))
    return [list(run) for _, run in runs]


@cache
def _bar_cell(filled: int, colour: str) -> str:
    parts = [
        block(length, _THICKNESS, paint)
        for length, paint in [(filled, colour), (_LENGTH - filled, TRACK)]
        if length
    ]
    # The fixed size stops a wide node from stretching its bars: all share one scale.
    bar = table([parts], width=_LENGTH, height=_THICKNESS, fixedsize="true", align="right")
    return element("td", bar, width=_GAP + _LENGTH, align="right")
