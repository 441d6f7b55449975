"""Divide a frame's rows into folds."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices
from bnet.data.frames.frame import Frame

_MOST_DRAWN_EXACTLY = 10**9  # the limit of numpy's hypergeometric draws


class WeightedRows(NamedTuple):
    """Some rows, as a frame of the user's own kind."""

    data: Any
    weights: Array | None
    groups: Indices | None


def training_and_test_rows(
    frame: Frame,
    weights: Array | None,
    are_counts: bool,
    groups: Indices | None,
    folds: int,
    balanced: object,
    random: np.random.Generator,
) -> Iterator[tuple[WeightedRows, WeightedRows]]:
    """Each fold gets its share of the ``balanced`` column's values. Rows of no weight are in none.

    Weights that ``are_counts`` are dealt among the folds, and others stay with their row.
    Rows with the same number in ``groups`` stay together.
    The rows are sorted before they are shuffled, so the order in which they came changes nothing.
    """
    keys = [_sort_key(frame, key) for key in sorted(frame.column_names, key=str)]
    order = np.lexsort(keys if weights is None else [weights, *keys])
    order = random.permutation(order if weights is None else order[weights[order] > 0])
    strata = np.zeros(frame.rows) if balanced is None else _sort_key(frame, balanced)
    order = order[np.argsort(strata[order], kind="stable")]
    whole = np.ones(frame.rows) if weights is None else weights.copy()

    def rows_with(amounts: Array) -> WeightedRows:
        places = np.flatnonzero(amounts)
        data = frame.table[places].to_native()
        return WeightedRows(
            data,
            None if weights is None else amounts[places],
            None if groups is None else groups[places],
        )

    parts: Iterator[Array]
    if are_counts:
        # Rounding the running sum carries each fraction to the next row, so that none is lost.
        whole[order] = np.diff(whole[order].cumsum().round(), prepend=0)
        parts = _dealt_counts(whole[order].astype(np.int64), strata[order], folds, random)
    else:
        turns = np.arange(len(order))
        if groups is not None:  # each takes its turn where its first row stands
            _, first, members = np.unique(groups[order], return_index=True, return_inverse=True)
            turns = first.argsort().argsort()[members]
        parts = (whole[order] * (turns % folds == fold) for fold in range(folds))
    for part in parts:
        held_out = np.zeros(frame.rows)
        held_out[order] = part
        yield rows_with(whole - held_out), rows_with(held_out)


def _dealt_counts(
    counts: NDArray[np.int64], strata: NDArray[Any], folds: int, random: np.random.Generator
) -> Iterator[Array]:
    """How many copies of each row each fold gets, if the copies are shuffled within their sorted
    ``strata`` and dealt in turn. Even shares would make every fold like its training rows, and
    so hide overfitting."""
    edges = np.append(np.unique(strata, return_index=True)[1], len(counts))
    copies_before = np.append(0, counts.cumsum())[edges]
    left = counts.copy()
    for fold in range(folds):
        sizes = np.diff((copies_before + fold) // folds)
        dealt = np.zeros_like(left)
        for stratum in np.flatnonzero(sizes):
            rows = slice(edges[stratum], edges[stratum + 1])
            if counts[rows].sum() < _MOST_DRAWN_EXACTLY:
                dealt[rows] = random.multivariate_hypergeometric(left[rows], sizes[stratum])
            else:
                dealt[rows] = random.binomial(left[rows], 1 / (folds - fold))
        left -= dealt
        yield dealt.astype(float)


def _sort_key(frame: Frame, column_name: object) -> NDArray[Any]:
    if (numbers := frame.numbers(column_name)) is not None:
        return numbers
    column = frame.column(column_name)
    texts = np.array([*map(str, column.values), ""], object)  # the last is for a gap
    return np.unique(texts, return_inverse=True)[1][column.codes]
