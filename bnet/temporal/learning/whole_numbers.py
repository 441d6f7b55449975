"""Whole numbers with no end to their scale are measurements. As states, they could never pass the
greatest so far."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from bnet._support.arrays import Array, Indices
from bnet.dataset.states import is_number
from bnet.model.variable import MISSING_STATE
from bnet.temporal.learning.series import Series

_LEAST_VALUES_OF_TREND = 4
_LEAST_VALUES_OF_TAIL = 6
_MOST_RARE_ROWS = 3
_MOST_MISSED_RISES = 7  # which chance would leave out once in a thousand times


def with_counts_as_numbers(series: Series, declared: Container[str]) -> Series:
    """The ``declared`` columns keep their kind, and so do categorical ones."""
    cases = series.cases
    counts = {}
    for name, variable in cases.variables.items():
        values = [np.nan if state == MISSING_STATE else state for state in variable.states]
        if name in declared or name in cases.with_levels or not all(map(is_number, values)):
            continue
        if np.isfinite(np.array(values, float)).sum() >= _LEAST_VALUES_OF_TREND:
            numbers = np.array([*values, np.nan], float).take(cases.columns[name])
            is_known = ~np.isnan(numbers)
            if _is_open_ended(numbers[is_known], series.sequences.numbers()[is_known]):
                counts[name] = numbers
    cases = replace(
        cases,
        variables={n: variable for n, variable in cases.variables.items() if n not in counts},
        columns=cases.columns | counts,
        with_gaps=cases.with_gaps.union(n for n in counts if np.isnan(counts[n]).any()),
    )
    return replace(series, cases=cases)


def _is_open_ended(numbers: Array, sequences: Indices) -> bool:
    has_next = sequences[1:] == sequences[:-1]
    before = numbers[:-1][has_next]
    after = numbers[1:][has_next]
    if (before == after).all():
        return False
    return _keeps_rising(before, after) or _keeps_rising(-before, -after) or _thins_out(numbers)


def _keeps_rising(before: Array, after: Array) -> bool:
    """Whether it never falls, and has not stayed at its top for too long to rise again."""
    is_at_top = before == after.max()
    has_stopped = is_at_top.sum() * (after > before).sum() > _MOST_MISSED_RISES * (~is_at_top).sum()
    return bool((after >= before).all() and not has_stopped)


def _thins_out(numbers: Array) -> bool:
    """Whether the greatest value is rare, as in a count, and no far-off code such as 99."""
    values, rows = np.unique(numbers, return_counts=True)
    is_rare = rows[-1] <= _MOST_RARE_ROWS and 2 * rows[-1] < rows.mean()
    are_close = np.ptp(values) < 3 * len(values)
    return bool(len(values) >= _LEAST_VALUES_OF_TAIL and is_rare and are_close)
