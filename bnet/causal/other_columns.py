"""Columns outside the formula: they may say whose row each is, or why its values are missing."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.labels import ColumnKey, is_gap, is_name
from bnet.causal.regression import FEW_STATES
from bnet.data.frames.frame import Frame
from bnet.dataset.deciding.subjects import is_id_name, subject_column
from bnet.errors import DataError, InvalidArgument, Option, WrongType
from bnet.model.cuts import as_number
from bnet.model.variable import Variable

_MOST_CODES = 50
_MOST_LABELS = 200
_ROWS_PER_STATE = 10


def read_groups(
    frame: Frame, groups: object, sample_weight: object, without: Collection[object], cases: float
) -> tuple[ColumnKey | None, Array | None]:
    """The column that says whose row each is, and a number for each row's group."""
    if groups is False:
        return None, None
    if groups is None:
        names = [name for name in frame.column_names if is_id_name(name) and name not in without]
        columns = _gathered(frame, names, sample_weight)
        if not columns or (name := subject_column(Frame(columns), cases=cases)) is None:
            return None, None
    elif not is_name(groups):
        raise WrongType(Option("groups"), " must be the name of a column, or False.")
    elif (name := frame.column_named(groups)) in without:
        raise InvalidArgument(Option("groups"), " cannot be the treatment, outcome or weights.")
    elif not (columns := _gathered(frame, [name], sample_weight)):
        raise DataError(Option("groups"), " must name just one column, of labels or numbers.")
    # A row with a gap is a group of its own.
    numbers = np.unique(_in_order(columns[name]), return_inverse=True, equal_nan=False)[1]
    return name, numbers.astype(float)


def read_complete(
    frame: Frame, sample_weight: object, without: Collection[object]
) -> tuple[dict[str, Array], dict[str, Variable]]:
    """Each column that varies and has no gaps, and a variable for each that has few values."""
    names = [name for name in frame.column_names if name not in without]
    columns, variables = {}, {}
    for key, cells in _gathered(frame, sorted(names, key=str), sample_weight).items():
        name, numbers = str(key), _in_order(cells)
        if not (np.isfinite(numbers).all() and np.ptp(numbers)):
            continue
        values, codes = np.unique(numbers, return_inverse=True)
        most = _MOST_LABELS if cells.dtype == object else _MOST_CODES
        if len(values) <= np.clip(len(cells) // _ROWS_PER_STATE, FEW_STATES, most):
            numbers = codes.astype(float)
            variables[name] = Variable(name, range(len(values)))
        columns[name] = numbers
    return columns, variables


def _in_order(cells: NDArray[Any]) -> Array:
    """Numbers as they are, and anything else by its rank as text, which keeps dates in order."""
    if cells.dtype.kind == "f":
        return cells.astype(float)
    if cells.dtype != object and np.abs(cells).max() < 2**53:
        return cells.astype(float)
    labels = sorted({cell for cell in cells if not is_gap(cell)}, key=str)
    numbers = [as_number(label) for label in labels]
    if len(set(numbers)) < len(labels) or np.isnan(numbers).any():
        numbers = list(range(len(labels)))
    places = dict(zip(labels, numbers, strict=True))
    return np.array([places.get(cell, np.nan) for cell in cells], float)


def _gathered(
    frame: Frame, names: Sequence[ColumnKey], sample_weight: object
) -> dict[ColumnKey, NDArray[Any]]:
    """The cells in the rows that have some weight, of those columns that can be read."""
    if not names:
        return {}
    by_number = frame.weighted_partitions(names, sample_weight).each(partial(_cells, names))
    parts = [part for _, part in sorted(by_number.items()) if part is not None]
    return {
        name: np.concatenate([part[name] for part in parts])
        for name in names
        if all(name in part for part in parts)
    }


def _cells(
    names: Sequence[ColumnKey], partition: tuple[Frame, Array | None]
) -> dict[ColumnKey, NDArray[Any]] | None:
    frame, weights = partition
    if not frame.rows:
        return None
    columns = {}
    for name in names:
        with suppress(DataError):  # it holds lists, or shares its name
            if (cells := frame.numbers(name)) is None:
                column = frame.column(name)
                cells = np.fromiter([*column.values, None], object)[column.codes]
            columns[name] = cells if weights is None else cells[weights > 0]
    return columns
