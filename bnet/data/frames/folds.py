"""Divide a frame's rows into folds."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices
from bnet.data.frames.frame import Frame


class Rows(NamedTuple):
    """Some rows, as a frame of the user's own kind."""

    data: Any
    weights: Array | None


def training_and_test_rows(
    frame: Frame, weights: Array | None, folds: int, balanced: object, random: np.random.Generator
) -> Iterator[tuple[Rows, Rows]]:
    """Each fold gets its share of the ``balanced`` column's values. Rows of no weight are in none.

    The rows are sorted before they are shuffled, so the order in which they came changes nothing.
    """
    keys = [_sort_key(frame, key) for key in sorted(frame.column_names, key=str)]
    order = np.lexsort(keys if weights is None else [weights, *keys])
    order = random.permutation(order if weights is None else order[weights[order] > 0])
    if balanced is not None:
        order = order[np.argsort(_sort_key(frame, balanced)[order], kind="stable")]

    def rows_at(places: Indices) -> Rows:
        places = np.sort(places)
        return Rows(frame.table[places].to_native(), None if weights is None else weights[places])

    fold_of_place = np.arange(len(order)) % folds
    for fold in range(folds):
        yield rows_at(order[fold_of_place != fold]), rows_at(order[fold_of_place == fold])


def _sort_key(frame: Frame, column_name: object) -> NDArray[Any]:
    if (numbers := frame.numbers(column_name)) is not None:
        return numbers
    column = frame.column(column_name)
    texts = np.array([*map(str, column.values), ""], object)  # the last is for a gap
    return np.unique(texts, return_inverse=True)[1][column.codes]
