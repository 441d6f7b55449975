"""Compare rows that a network drew with the real ones, as histograms and crosstabs would."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bnet._support.arrays import Array
from bnet.dataset.encoding import interval_codes
from bnet.model.cuts import Cuts

if TYPE_CHECKING:
    import pandas as pd

_MOST_MISPLACED = 0.2
_MOST_OUTSIDE = 0.02
_CHANCE_ROWS_OUTSIDE = 4
_STANDARD_ERRORS = 3


def has_shape_of(drawn: pd.Series[float], seen: pd.Series[float]) -> bool:
    """Whether the drawn numbers keep to the range seen, with like shares below every bound."""
    samples = np.sort(drawn), np.sort(seen.dropna())
    bounds = np.concatenate(samples)
    first, second = (one.searchsorted(bounds, "right") / len(one) for one in samples)
    outside = 1 - drawn.between(seen.min(), seen.max()).mean()
    most_outside = _MOST_OUTSIDE + _CHANCE_ROWS_OUTSIDE / seen.count()
    return bool(np.abs(first - second).max() <= _MOST_MISPLACED and outside <= most_outside)


class Crosstabs:
    """For each state or interval of each column: what its rows hold in every other column.

    That is the share of each label, and the mean rank of a measurement, so all lie from 0 to 1.
    """

    def __init__(self, seen: pd.DataFrame, cuts: Mapping[str, Cuts], names: Sequence[str]) -> None:
        self._seen, self._cuts, self._names = seen, cuts, names
        self._rows, self._means, self._variances = self._summary(seen)

    def errors(self, drawn: pd.DataFrame) -> Array:
        """How far each mean of the drawn rows is off, beyond what chance explains."""
        rows, means, variances = self._summary(drawn)
        doubt = (self._variances + 1 / self._rows) / self._rows + (variances + 1 / rows) / rows
        errors = np.abs(means - self._means) - _STANDARD_ERRORS * np.sqrt(doubt)
        return np.asarray(errors.clip(min=0))

    def _summary(self, frame: pd.DataFrame) -> tuple[Array, Array, Array]:
        """Counts, means and variances, by group of rows and by feature."""
        groups = np.vstack([self._groups(frame, name) for name in self._names]).astype(float)
        features = np.vstack([self._features(frame, name) for name in self._names]).T
        rows = np.maximum(groups @ ~np.isnan(features), 1)
        features = np.nan_to_num(features)
        means = groups @ features / rows
        return rows, means, np.maximum(groups @ features**2 / rows - means**2, 0)

    def _groups(self, frame: pd.DataFrame, name: str) -> Array:
        if name in self._cuts:
            codes = interval_codes(frame[name].to_numpy(float), self._cuts[name])
            return np.asarray(codes == np.arange(len(self._cuts[name]) + 1)[:, None])
        return np.array([frame[name] == state for state in self._seen[name].cat.categories])

    def _features(self, frame: pd.DataFrame, name: str) -> Array:
        if name in self._cuts:
            seen = np.sort(self._seen[name].dropna())
            below = seen.searchsorted(frame[name]) + seen.searchsorted(frame[name], "right")
            features = below[None] / (2 * len(seen))
        else:
            features = self._groups(frame, name)
        return np.where(frame[name].isna(), np.nan, features)
