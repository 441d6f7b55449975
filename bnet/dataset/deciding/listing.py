"""Tell the cells of a table of counts from rows that are each one respondent.

Respondents share their values at least as often as chance has it. A table lists each combination
once, or equally often if it has lost a column.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from math import prod
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices
from bnet._support.labels import ColumnKey
from bnet.data.frames.frame import MANY_ROWS, Frame
from bnet.dataset.deciding.subjects import is_id_name
from bnet.dataset.integers import FEW_VALUES, has_fractions, span
from bnet.dataset.weights import WeightSummary
from bnet.errors import DataError

_LEAST_FILLED = 2 / 3
_MOST_OF_CHANCE = 0.8
"""A survey's quotas also spread rows more evenly than chance does, but only a little more."""
_LEAST_DEVIATIONS = 3
_LEAST_ROWS_FOR_A_CLASS = 5


@dataclass(frozen=True)
class Listing:
    """The first rows of a table, with a number for each value. A cell may be listed as empty."""

    columns: dict[ColumnKey, Array]
    weights: Array

    @classmethod
    def of(cls, partition: tuple[Frame, Array | None]) -> Listing:
        frame, weights = partition
        weights = np.ones(frame.rows) if weights is None else weights
        rows = slice(MANY_ROWS)
        columns = {}
        for name in [*frame.column_names, *frame.carried]:
            with suppress(DataError):  # a column that no model uses may hold anything
                columns[name] = _numbered_values(frame, name, rows)
        return cls(columns, weights[rows])

    def __add__(self, other: Listing) -> Listing:
        columns = {
            name: np.append(column, other.columns[name])[:MANY_ROWS]
            for name, column in self.columns.items()
            if name in other.columns
        }
        return Listing(columns, np.append(self.weights, other.weights)[:MANY_ROWS])

    @property
    def measurements(self) -> int:
        """How many columns have a value of their own in most rows, as a panel's have. In a pair
        of columns, that may be a dose beside its outcome."""
        sizes = [codes.max() + 1 for codes in self._codes.values()]
        most = max(len(self.weights) / 2, FEW_VALUES)
        return sum(size > most for size in sizes) if len(sizes) > 2 else 0

    @property
    def is_full(self) -> bool:
        """Whether the rows list most combinations of values, and each equally often."""
        repeats, possible = self._combinations()
        return not np.ptp(repeats) and len(repeats) / possible >= _LEAST_FILLED

    @property
    def are_few(self) -> bool:
        """Whether the values could form few combinations beside those that are listed."""
        repeats, possible = self._combinations()
        if repeats.max() == 1 and len(self._codes) > 2:
            return possible <= max(2 * len(repeats), len(repeats) ** 2 / 4)
        return len(repeats) / possible >= _LEAST_FILLED

    @property
    def are_cells(self) -> bool:
        """Whether the table is full, or all rows repeat alike, or some column's values repeat far
        less often than by chance among the rows that agree in the columns of fewer values."""
        groups = np.zeros(len(self.weights), np.intp)
        all_pairs = max(_equal_pairs(groups), 1)
        for name, codes in self._codes.items():
            if is_id_name(name):  # which never repeats within a wave of a survey, either
                continue
            chance = min(_equal_pairs(codes) / all_pairs, 1 / (codes.max() + 1))
            expected = chance * _equal_pairs(groups)
            groups = _divided(groups, codes)
            deviations = _LEAST_DEVIATIONS * (expected * (1 - chance)) ** 0.5
            if _equal_pairs(groups) < min(_MOST_OF_CHANCE * expected, expected - deviations):
                return True
        repeats = np.bincount(groups)
        return bool(1 < repeats.min() == repeats.max() < len(groups)) or self.is_full

    @property
    def has_class_weights(self) -> bool:
        """Whether one column of a few values settles the weights."""
        weights = _as_codes(self.weights)
        most = len(weights) // _LEAST_ROWS_FOR_A_CLASS
        columns = self._codes.values()
        return any(_divided(codes, weights).max() == codes.max() < most for codes in columns)

    @cached_property
    def _codes(self) -> dict[ColumnKey, Indices]:
        """The columns from the fewest values to the most, without those that are constant, that
        number the rows, or that are the weights on some scale."""
        weights = _as_codes(self.weights)
        found = {}
        for name, numbers in self.columns.items():
            codes = _as_codes(numbers)
            are_serial = is_id_name(name) or span(numbers) < 2 * len(codes)
            numbers_rows = (
                codes.max() + 1 == len(codes) and are_serial and not has_fractions(numbers)
            )
            is_weight = np.array_equal(codes, weights) and np.allclose(
                numbers * self.weights.max(), self.weights * numbers.max()
            )
            if codes.any() and not (numbers_rows or is_weight):
                found[name] = codes
        return dict(sorted(found.items(), key=lambda pair: (pair[1].max(), str(pair[0]))))

    def _combinations(self) -> tuple[Indices, int]:
        """How often each distinct row is listed, and how many the values could form. A column
        that only groups the values of the widest, as counties do towns, adds none."""
        columns = list(self._codes.values())
        if columns and 2 * (widest := columns[-1]).max() < len(widest):
            columns = [c for c in columns[:-1] if _divided(widest, c).max() > widest.max()]
            columns.append(widest)
        groups = reduce(_divided, columns, np.zeros(len(self.weights), np.intp))
        return np.bincount(groups), prod(int(codes.max()) + 1 for codes in columns)


def judged_weights(frame: Frame, sample_weight: object, weights: WeightSummary) -> WeightSummary:
    """The same summary, once the rows have shown whether large whole weights are a survey's.

    All the frame's columns have a say, so every model of one table reads its weights alike.
    """
    if not weights.may_be_rounded:
        return weights
    listing = frame.weighted_partitions(frame.column_names, sample_weight).total(Listing.of)
    # A table of counts may have a rate or a total beside them.
    return replace(weights, are_rounded=listing.measurements > 1 or not listing.are_cells)


def _numbered_values(frame: Frame, name: ColumnKey, rows: slice) -> Array:
    """Numbers that agree between partitions, as codes would not."""
    if (numbers := frame.numbers(name)) is not None:
        return numbers[rows].astype(float)
    column = frame.column(name)
    used, places = np.unique(column.codes[rows], return_inverse=True)
    digests = [np.nan if code < 0 else crc32(ascii(column.values[code]).encode()) for code in used]
    return np.array(digests, float)[places]


def _as_codes(numbers: NDArray[Any]) -> Indices:
    return np.unique(numbers, return_inverse=True)[1]


def _divided(groups: Indices, codes: Indices) -> Indices:
    return _as_codes(groups * (codes.max() + 1) + codes)


def _equal_pairs(codes: Indices) -> float:
    repeats = np.bincount(codes)
    return float(repeats @ (repeats - 1) / 2)
