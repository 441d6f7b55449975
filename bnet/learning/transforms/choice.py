"""Choose a transform for each Gaussian column that is clearly skewed, or plainly ends at 0.

A transform can make a column normal and yet bend a relation that was straight, so the columns
choose together.
"""

from collections.abc import Collection, Sequence
from functools import partial
from math import inf

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet.dataset.cases import Cases
from bnet.dataset.cuts.grades import MOST_GRADES
from bnet.graphs.dag import Parents
from bnet.graphs.separation import with_markov_blankets
from bnet.learning.transforms.candidates import candidates
from bnet.learning.transforms.rating import TransformRater
from bnet.learning.transforms.row_sample import (
    ColumnShapes,
    Regression,
    RowSample,
    shares_below_zero,
)
from bnet.model.measurements.transform import Transform

_LEAST_SKEW = 0.3
_STANDARD_ERRORS = 4.5
_MOST_NEGATIVES = 0.5  # that a Gaussian may expect among as many rows
_MOST_NEGATIVE_SHARE = 0.005
_SURELY_SOME = 3  # if a Gaussian expects more, it is a 1 in 20 chance that there are none
_LIKELY_PARENTS = 2  # discrete ones, before a search has found any
_EXACT = 0.01  # a column of whose sd its neighbours leave less is a sum of them
_ROUNDS = 2


def choose_transforms(
    cases: Cases, parents: Parents | None = None, hidden: Collection[str] = ()
) -> dict[str, Transform]:
    """For the families of a known structure, or else for a search.

    Skew that the parents explain calls for no transform, and a hidden parent may explain any.
    Grades are normal on no scale.
    """
    if not cases.continuous:
        return {}
    shapes = ColumnShapes.of(cases)
    is_skewed = _is_clear(shapes.skews, shapes.rows)
    ends_at_zero = _ends_at_zero(shapes)
    doubtful = np.flatnonzero(is_skewed | ends_at_zero).tolist()
    if not doubtful:
        return {}

    sample = RowSample(cases)
    places = {name: place for place, name in enumerate(sample.names)}
    discrete_parents = {}
    unexplained = set()
    for column in sorted(doubtful, key=lambda column: -abs(shapes.skews[column])):
        family = (
            parents[sample.names[column]] if parents else sample.telling(column, _LIKELY_PARENTS)
        )
        are_grades = len(np.unique(sample.numbers[column, sample.present(column)])) <= MOST_GRADES
        if are_grades or any(parent in hidden for parent in family):
            continue
        discrete_parents[column] = [parent for parent in family if parent not in places]
        continuous = [places[parent] for parent in family if parent in places]
        regression = sample.regression(column, continuous, discrete_parents[column])
        if _is_clear(*sample.skew(regression)) or (
            ends_at_zero[column] and sample.expected_negatives(regression) > _MOST_NEGATIVES
        ):
            unexplained.add(column)
    if not unexplained:
        return {}

    extremes = list(cases.partitions.each(partial(_extremes, sample.names)).values())
    lowest = np.min([lows for lows, _ in extremes], axis=0).tolist()
    highest = np.max([highs for _, highs in extremes], axis=0).tolist()
    raters = []
    for column, discrete in discrete_parents.items():
        nearby = with_markov_blankets(parents, {sample.names[column]}) if parents else places
        neighbours = sample.closest(
            column, sorted(places[name] for name in nearby if name in places)
        )
        regression = sample.regression(column, neighbours, discrete)
        is_exact = _is_exact(sample, regression)
        if discrete and not is_exact:  # without groups, there are rows for a longer sum
            is_exact = _is_exact(sample, sample.regression(column, neighbours))
        if not is_exact:
            present = sample.present(column)
            transforms = candidates(
                sample.numbers[column, present],
                sample.weights[present],
                lowest[column],
                highest[column],
                has_left_tail=shapes.skews[column] < 0 and is_skewed[column],
                keep_sign=column in unexplained,
            )
            raters.append(TransformRater(sample, regression, transforms))
    # Columns that go together can each be stuck with the other's scale, so there are two starts.
    linear = tuple(rater.most_linear() for rater in raters)
    normal = tuple(int(rater.ratings_alone.argmax()) for rater in raters)
    _, picks = max(_climb(sample, raters, start) for start in {linear, normal})
    chosen = {
        sample.names[rater.column]: rater.transforms[pick]
        for rater, pick in zip(raters, picks, strict=True)
    }
    return {name: transform for name, transform in chosen.items() if transform}


def _climb(
    sample: RowSample, raters: Sequence[TransformRater], start: Sequence[int]
) -> tuple[float, list[int]]:
    """Let each column in turn take its best transform. Returns the total rating, and the picks."""
    picks = list(start)
    columns = sample.plain.copy()
    for rater, pick in zip(raters, picks, strict=True):
        columns[rater.column] = rater.standardised[pick]
    for _ in range(_ROUNDS):
        before = list(picks)
        total = 0.0
        for place, rater in enumerate(raters):
            ratings = rater.ratings(columns)
            picks[place] = int(ratings.argmax())
            columns[rater.column] = rater.standardised[picks[place]]
            total += ratings.max()
        if picks == before:
            break
    return total, picks


def _is_clear(skews: Array | float, rows: Array | float) -> NDArray[np.bool_]:
    """Whether skew is both large, and beyond what chance gives in so many normal rows."""
    return np.asarray((np.abs(skews) > _LEAST_SKEW) & (skews**2 * rows > 6 * _STANDARD_ERRORS**2))


def _ends_at_zero(shapes: ColumnShapes) -> NDArray[np.bool_]:
    """Whether a column lacks the negative numbers that a Gaussian would give it. That shows on
    fewer rows than skew does, and in uniform numbers too."""
    is_amount = ~shapes.has_negatives & (shapes.sds > 0)
    below = shares_below_zero(shapes.means / np.where(is_amount, shapes.sds, 1)) * is_amount
    expected = below * shapes.rows
    is_common = (below > _MOST_NEGATIVE_SHARE) & (expected > _MOST_NEGATIVES)
    return np.asarray(is_common | (expected > _SURELY_SOME))


def _is_exact(sample: RowSample, regression: Regression) -> bool:
    """Whether a column is a linear function of its neighbours, which any transform would spoil."""
    numbers = sample.numbers[regression.column]
    return all(sd <= _EXACT * numbers[rows].std() for rows, _, sd in sample.fits(regression))


def _extremes(names: Sequence[str], partition: Cases) -> tuple[list[float], list[float]]:
    counted = True if partition.weights is None else partition.weights > 0
    columns = [partition.columns[name] for name in names]
    return (
        [float(np.fmin.reduce(column, initial=inf, where=counted)) for column in columns],
        [float(np.fmax.reduce(column, initial=-inf, where=counted)) for column in columns],
    )
