"""The rows of a trial: an even sample in memory, with each measurement as it was read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet.data.frames.output import coded_frame
from bnet.dataset.cases import Cases
from bnet.dataset.sample import distinct_sample
from bnet.model.variable import Variable

if TYPE_CHECKING:
    import pandas as pd

MOST_LABELS = 64
"""A column with more states than this stays out of a regression."""

_MOST_CELLS = 2**21


def trial_rows(cases: Cases, most_rows: int) -> Cases:
    """Rows are picked in proportion to their weights. Only the columns of labels are discrete."""
    most = min(most_rows, _MOST_CELLS // len(cases.columns))
    labels = {name: found for name, found in cases.variables.items() if found.cuts is None}
    if len(labels) < len(cases.columns):
        most = min(most, cases.rows)  # a copy of a held-out row would give its numbers away
    sample = distinct_sample(cases.made_of(cases.partitions.map(_as_measured)))
    reached = np.cumsum(np.asarray(sample.weights))
    spacing = max(reached[-1] / most, 1)
    picked = sample.take(reached.searchsorted(np.arange(spacing / 2, reached[-1], spacing)))
    return replace(picked, variables=labels, weights=None)


def _as_measured(partition: Cases) -> Cases:
    """With the numbers that were read, in place of intervals and transformed scores."""
    return replace(partition, columns=partition.columns | dict(partition.measurements))


def frame_of(columns: Mapping[str, NDArray[Any]], labels: Mapping[str, Variable]) -> pd.DataFrame:
    states = {name: variable.states for name, variable in labels.items()}
    return coded_frame({name: (states.get(name, ()), cells) for name, cells in columns.items()})


def features_of(column: NDArray[Any], variable: Variable | None) -> Array:
    """By feature and row: a measurement, or an indicator for each state but one. Each is centred,
    and has a length of 1."""
    features = column[None] if variable is None else column == np.unique(column)[1:, None]
    features = features[features.min(axis=1) < features.max(axis=1)]
    centred = features - features.mean(axis=1, dtype=float, keepdims=True)
    return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True))
