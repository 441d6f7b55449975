"""What the intervals of a cut variable held, as statistics that add."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf

import numpy as np

from bnet._support.arrays import Array
from bnet.errors import InvalidTable
from bnet.model.cuts import LARGEST, Cuts
from bnet.model.moments import Groups, Moments

ROW_WIDTH = 8


@dataclass(frozen=True)
class IntervalSummary:
    """Each array has an entry for each interval, which is 0 for one that held no number."""

    moments: Moments
    lows: Array
    highs: Array
    ties: Array
    """The weights exactly at the lowest number, at 0 and at the highest, in three columns."""
    is_whole: bool

    @classmethod
    def of(
        cls, numbers: Array, codes: Groups, weights: Array | None, cuts: Cuts
    ) -> IntervalSummary:
        """From numbers that have no gaps and some weight, each with the code of its interval."""
        count = len(cuts) + 1
        codes = codes.astype(np.intp)
        if numbers.dtype == np.float32:  # its 0.7 belongs above a cut at 0.7, but is just below
            numbers = np.maximum(numbers, np.array([-inf, *cuts]).take(codes))
        moments = Moments.of([numbers], codes, (count,), weights)
        lows = np.where(moments.weight > 0, inf, 0.0)
        highs = -lows
        np.minimum.at(lows, codes, numbers)
        np.maximum.at(highs, codes, numbers)
        ties = np.zeros((count, 3))
        for place, tied in enumerate([lows.take(codes), 0, highs.take(codes)]):
            rows = np.flatnonzero(numbers == tied)
            tied_weights = None if weights is None else weights[rows]
            ties[:, place] = np.bincount(codes[rows], tied_weights, count)
        return cls(moments, lows, highs + 0.0, ties, bool((numbers == np.rint(numbers)).all()))

    @classmethod
    def from_rows(cls, name: str, cuts: Cuts, rows: Array, is_whole: bool) -> IntervalSummary:
        """The inverse of ``to_rows``, checked against the variable's cuts."""
        weights, means, scatter, lows, highs = rows[:, :5].T
        ties = rows[:, 5:]
        bounds = np.array([-LARGEST, *cuts, np.nextafter(LARGEST, inf)])
        lie_within = (bounds[:-1] <= lows) & (lows <= highs) & (highs < bounds[1:])
        is_valid = np.isfinite(rows).all() and min(weights.min(), scatter.min(), ties.min()) >= 0
        if not (is_valid and weights.any() and lie_within[weights > 0].all()):
            raise InvalidTable(
                f"What the intervals of {name!r} held must be finite and lie between its cuts, "
                "with some weight and none below 0."
            )
        moments = Moments(weights, means[:, None], scatter[:, None, None])
        return cls(moments, lows, highs, ties, is_whole)

    def to_rows(self) -> Array:
        """For each interval: its weight, mean, scatter, lowest, highest, and the three ties."""
        scatter = self.moments.scatter[:, 0]
        return np.column_stack(
            [self.weights, self.means, scatter, self.lows, self.highs, self.ties]
        )

    @property
    def weights(self) -> Array:
        return self.moments.weight

    @property
    def means(self) -> Array:
        return self.moments.mean[:, 0]

    @property
    def variances(self) -> Array:
        return self.moments.scatter[:, 0, 0] / np.where(self.weights > 0, self.weights, 1)

    def like_those_seen(self, numbers: Array) -> Array:
        """The nearest numbers within the range seen, which are whole if those were."""
        is_seen = self.weights > 0
        numbers = numbers.clip(self.lows[is_seen].min(), self.highs[is_seen].max())
        return np.rint(numbers) if self.is_whole else numbers

    def __add__(self, other: IntervalSummary) -> IntervalSummary:
        ends = [np.where(s.weights > 0, [s.lows, s.highs], np.nan) for s in (self, other)]
        lows = np.nan_to_num(np.fmin(*ends)[0])
        highs = np.nan_to_num(np.fmax(*ends)[1])
        ties = self._ties_at(lows, highs) + other._ties_at(lows, highs)
        is_whole = self.is_whole and other.is_whole
        return IntervalSummary(self.moments + other.moments, lows, highs, ties, is_whole)

    def _ties_at(self, lows: Array, highs: Array) -> Array:
        """Those that are still at the ends, once the intervals reach this far."""
        still_tied = [self.lows == lows, np.ones(len(lows), bool), self.highs == highs]
        return np.asarray(self.ties * np.column_stack(still_tied))
