"""How many rows a weight stands for. Weights may be counts, shares, or those of a survey."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf

import numpy as np

from bnet._support.arrays import Array
from bnet.dataset.integers import has_fractions

_ROUNDED_SHARES = 1e-3
_LEAST_SURVEY_MEAN = 3
_LEAST_SURVEY_SIZE = 30
_SMALL_COUNT = 12
"""Just above the counts that published tables withhold."""
_MOST_SMALL_IN_A_SURVEY = 0.05


@dataclass(frozen=True)
class WeightSummary:
    """Of the rows that have some weight."""

    rows: int = 0
    total: float = 0
    squares: float = 0
    least: float = inf
    has_fractions: bool = False
    small_rows: int = 0
    are_rounded: bool = False
    """Whether whole weights belong to respondents, which only the rows can show."""

    @classmethod
    def of(cls, weights: Array | None, rows: int) -> WeightSummary:
        """Without weights, each of the ``rows`` has a weight of 1."""
        if weights is None:
            return cls(rows, rows, rows, 1)
        counted = weights[weights > 0]
        with np.errstate(over="ignore"):
            squares = np.square(counted).sum().item()
        least = counted.min(initial=inf).item()
        small = int(np.count_nonzero(counted <= _SMALL_COUNT))
        total = counted.sum().item()
        return cls(len(counted), total, squares, least, has_fractions(counted), small)

    def __add__(self, other: WeightSummary) -> WeightSummary:
        return WeightSummary(
            self.rows + other.rows,
            self.total + other.total,
            self.squares + other.squares,
            min(self.least, other.least),
            self.has_fractions or other.has_fractions,
            self.small_rows + other.small_rows,
        )

    def scales(self, earlier: float | None) -> tuple[float, float | None]:
        """The rows that a weight of 1 stands for here, and the same for later rows of the model.

        An ``earlier`` scale holds, or the batches would lose their proportions. Shares sum to 1
        within their own batch, so they neither follow it nor set it.
        """
        if abs(self.total - 1) <= _ROUNDED_SHARES:
            return self.rows / self.total, earlier
        scale = earlier or (self.total / self.squares if self._are_from_a_survey else 1.0)
        return scale, scale

    @property
    def are_counts(self) -> bool:
        """Whether each row stands for many observations, rather than for one that weighs more."""
        return (self.are_large or not self.has_fractions) and not self._are_from_a_survey

    @property
    def are_large(self) -> bool:
        return self.total > _LEAST_SURVEY_MEAN * self.rows

    @property
    def are_survey_sized(self) -> bool:
        """Large, and on many rows. A few rows with large fractions are expected counts."""
        return self.are_large and self.total / self.squares * self.total >= _LEAST_SURVEY_SIZE

    @property
    def are_few_and_uneven(self) -> bool:
        """Such weights would make too poor a survey to be one."""
        return 2 * self.total / self.squares * self.total < self.rows < _LEAST_SURVEY_SIZE

    @property
    def may_be_rounded(self) -> bool:
        """Whole, but otherwise like a survey's. Counts that leave cells empty are often small."""
        are_seldom_small = self.small_rows < _MOST_SMALL_IN_A_SURVEY * self.rows
        return not self.has_fractions and self.are_survey_sized and are_seldom_small

    @property
    def _are_from_a_survey(self) -> bool:
        """Such weights stand for people who were never asked, so the evidence is only Kish's
        effective sample size."""
        return (self.has_fractions or self.are_rounded) and self.are_survey_sized
