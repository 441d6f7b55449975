"""Numbers that stand for a missing value, such as -999."""

import re
from collections import Counter
from collections.abc import Iterable
from math import inf

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bnet.data.tables.cells import PLAIN

_NINES = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99_999, -999_999)
_LEAST_ROWS = 10
"""In fewer rows, a number such as -99 may lie far from the others by chance."""


class NumericMarks:
    """Counts the ``named`` numbers in a column, and any ``_NINES`` far below all its others.

    Positive nines are not looked for, since 999 is as often a price or the top of a scale.
    """

    def __init__(self, named: Iterable[str], kept: Iterable[str], decimal: str) -> None:
        values = _numbers_in(kept, decimal)
        self._named = list(_numbers_in(named, decimal) - values)
        self._nines = [number for number in _NINES if number not in values]
        self._counts: Counter[float] = Counter()
        self._lowest = inf
        """Of the other numbers."""

    def survey(self, numbers: pa.Array | pa.ChunkedArray, counts: pa.Array | None = None) -> None:
        lowest = pc.min(numbers).as_py()
        if lowest is None:
            return
        if not self._named and lowest not in self._nines:
            self._lowest = min(self._lowest, lowest)
            return
        values = numbers.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        is_mark = np.isin(values, [*self._named, *self._nines])
        for mark in np.unique(values[is_mark]).tolist():
            is_this = values == mark
            self._counts[mark] += int(is_this.sum() if counts is None else is_this @ counts)
        self._lowest = np.fmin.reduce(values[~is_mark], initial=self._lowest)

    def add(self, other: "NumericMarks") -> None:
        self._counts.update(other._counts)
        self._lowest = min(self._lowest, other._lowest)

    def named(self) -> list[float]:
        return [mark for mark in self._counts if mark in self._named]

    def nines(self, rows: int) -> dict[float, int]:
        """Those that no other number comes halfway down to, with their counts."""
        return {
            mark: count
            for mark, count in self._counts.items()
            if mark not in self._named and mark / 2 < self._lowest
            if rows >= _LEAST_ROWS or mark <= -999
        }


def _numbers_in(texts: Iterable[str], decimal: str) -> set[float]:
    numerals = (text.replace(decimal, ".") for text in texts)
    return {float(numeral) for numeral in numerals if re.fullmatch(PLAIN, numeral)}
