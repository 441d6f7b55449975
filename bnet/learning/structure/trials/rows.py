"""The rows of a trial, as a frame and as the features of a regression."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet.data.frames.output import coded_frame
from bnet.model.variable import Variable

if TYPE_CHECKING:
    import pandas as pd

MOST_LABELS = 64
"""A column with more states than this stays out of a regression."""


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
