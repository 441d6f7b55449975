"""Tell a hole in regular dates from a weekend, a holiday or an irregular visit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.temporal.panels import are_mostly

_HOUR = 3600
_DAY = 24 * _HOUR
_LONGEST_HOLIDAY = 31 * _DAY
_SLACK = 0.15
"""Months differ in length, and a week's figure may come a day early."""
_MOST_ODD = 0.05
"""The share of regular dates' gaps that may be neither a step nor a pause."""


def are_usual(gaps: NDArray[Any]) -> NDArray[np.bool_]:
    usual = np.median(gaps)
    return np.asarray(abs(gaps - usual) < _SLACK * usual)


def holes(ends: NDArray[Any], gaps: NDArray[Any]) -> NDArray[np.bool_]:
    """Which gaps between steps leave steps out. They and their ``ends`` are in seconds."""
    usual = np.median(gaps)
    is_pause: NDArray[np.bool_] = gaps > 1.75 * usual
    if not is_pause.any():
        return is_pause
    is_step = are_usual(gaps)
    if not are_mostly(is_step) or np.mean(~is_step & ~is_pause) > _MOST_ODD:
        return np.zeros_like(is_pause)
    if usual < (1 + _SLACK) * _DAY and _closes_weekly(ends, gaps, is_pause):
        return gaps > _LONGEST_HOLIDAY
    return np.asarray(is_pause & (gaps != usual + _HOUR))  # summer time skips an hour


def _closes_weekly(ends: NDArray[Any], gaps: NDArray[Any], is_pause: NDArray[np.bool_]) -> bool:
    """Whether a pause overnight begins at a time of the week that rarely has a row."""
    usual = np.median(gaps)
    slots = round(7 * _DAY / usual)
    starts = ends - gaps
    taken = np.sort(np.round(starts / usual + 0.25) % slots)
    is_overnight = is_pause & (starts // _DAY < ends // _DAY)
    missed = (np.round(starts[is_overnight] / usual + 0.25) + 1) % slots
    counts = taken.searchsorted(missed, "right") - taken.searchsorted(missed)
    return bool((counts < len(taken) / slots / 2).any())
