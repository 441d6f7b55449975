"""Intervals of numbers: the cuts of a variable, their labels, and ranges as evidence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from math import inf, isfinite, nan
from numbers import Real

import numpy as np

from bnet._support.labels import listing
from bnet.errors import InvalidArgument, InvalidTable, WrongType

Cuts = tuple[float, ...]

LARGEST = 1e100
"""No measurement may be further from 0, so that squares and their sums stay finite."""


@dataclass(frozen=True)
class Range:
    """The numbers from ``low`` up to, but not including, ``high``."""

    low: float
    high: float

    def __contains__(self, number: object) -> bool:
        return self.low <= as_number(number) < self.high

    def __repr__(self) -> str:
        return f"between({number_text(self.low)}, {number_text(self.high)})"


def between(low: float | None = None, high: float | None = None) -> Range:
    """Make a range of numbers, to use as evidence or in an event.

    Parameters
    ----------
    low, high
        The range includes ``low`` but not ``high``. None leaves that side unbounded. For a
        variable with cuts, each must be one of its cuts.

    Examples
    --------
    >>> from bnet import BayesianNetwork, Gaussian
    >>> net = BayesianNetwork([Gaussian("Height", intercept=170, sd=10)])
    >>> round(net.probability({"Height": between(160, 180)}), 3)
    0.683
    >>> between(0.2, None)
    between(0.2, inf)
    """
    lower = -inf if low is None else as_number(low)
    upper = inf if high is None else as_number(high)
    if not lower < upper:
        raise InvalidArgument(
            f"between takes two numbers, the lower first, not {low!r} and {high!r}."
        )
    return Range(lower, upper)


def as_number(value: object) -> float:
    """The number that a value is or spells, or else NaN. A boolean is no measurement."""
    if isinstance(value, bool) or not isinstance(value, (str, Real, Decimal)):
        return nan
    try:
        # By way of text, so that a single-precision 0.7 stays 0.7.
        return float(str(value) if isinstance(value, np.float32) else value)
    except (ValueError, OverflowError):
        return nan


def checked_cuts(name: str, cuts: object) -> Cuts:
    if isinstance(cuts, Real):
        cuts = [cuts]
    if isinstance(cuts, str) or not isinstance(cuts, Iterable):
        raise WrongType(f"The cuts of {name!r} must be a list of numbers, not {cuts!r}.")
    given = list(cuts)
    numbers = tuple(map(as_number, given))
    if not (all(map(isfinite, numbers)) and all(a < b for a, b in pairwise(numbers))):
        raise InvalidTable(
            f"The cuts of {name!r} must be finite numbers in rising order, not {listing(given)}. "
            "The outer two intervals are unbounded, so give only the inner bounds."
        )
    return numbers


def interval_labels(cuts: Sequence[float]) -> list[str]:
    """The labels of the intervals that the cuts make.

    >>> interval_labels([0.2, 5])
    ['<0.2', '[0.2, 5)', '>=5']
    """
    texts = list(map(number_text, cuts))
    if not texts:
        return ["any"]
    return [f"<{texts[0]}", *(f"[{a}, {b})" for a, b in pairwise(texts)), f">={texts[-1]}"]


def statement(name: str, state: object) -> str:
    """Text that says that a variable is in a state.

    >>> [statement("x", state) for state in ("green", ">=5", "[2, 5)", "<unk>")]
    ['x=green', 'x>=5', 'x in [2, 5)', 'x=<unk>']
    """
    text = str(state)
    if text.startswith(("<", ">")) and isfinite(as_number(text.lstrip("<>="))):
        return f"{name}{text}"
    if text.startswith("[") and text.endswith(")"):
        return f"{name} in {text}"
    return f"{name}={text}"


def number_text(number: float) -> str:
    """The shortest text that gives the number back."""
    return repr(float(number) + 0.0).removesuffix(".0")  # adding 0 turns -0.0 into 0.0
