"""The columns that an estimator was fitted on, and later tables matched to them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import check_array

from bnet.data.arrays import ArrayFrame, as_frame
from bnet.data.frames import Frame
from bnet.data.parted import PartedFrame, is_dask
from bnet.data.series import is_table
from bnet.errors import DataError, WrongType
from bnet.labels import Names


def as_input(data: Any, sparse: bool, titles: list[str] | None = None) -> Frame:
    if isinstance(data, PartedFrame) or is_dask(data):
        return as_frame(data)
    if is_table(data) and not hasattr(data, "toarray"):
        frame = Frame(data)
        if not (frame.rows and frame.titles):
            raise DataError("X needs at least one row and one column.")
        return frame
    plain = type(data) is np.ndarray and data.ndim == 2 and data.size and data.dtype.kind != "c"
    if not plain:
        if isinstance(data, list | tuple) and np.asarray(data[:1], dtype=object).ndim == 2:
            cells = np.array(data, dtype=object)  # so that text does not turn numbers into text
            data = cells if any(isinstance(cell, str) for cell in cells.flat) else data
        try:
            data = check_array(
                data, "csr" if sparse else False, dtype=None, ensure_all_finite=False
            )
        except (TypeError, ValueError) as error:
            raise (WrongType if isinstance(error, TypeError) else DataError)(str(error)) from None
    return ArrayFrame(data, titles if titles and len(titles) == data.shape[1] else None)


@dataclass(frozen=True)
class Features:
    names: list[str]
    named: bool
    """True if the names are a frame's own, and not made up from positions."""

    @classmethod
    def of(cls, frame: Frame) -> Features:
        named = not isinstance(frame, ArrayFrame) and all(type(t) is str for t in frame.titles)
        return cls(list(map(str, frame.titles)), named)

    @cached_property
    def labels(self) -> Names:
        return Names(self.names)

    def name_of(self, column: str | int) -> str:
        """An array's columns have no names of their own, so they may go by position."""
        if (
            isinstance(column, int | np.integer)
            and not self.named
            and 0 <= column < len(self.names)
        ):
            return self.names[column]
        return self.labels.resolve(column)

    def align(self, data: Any, sparse: bool, owner: str) -> Frame:
        """A frame's columns go by name. An array's go by position, as do those of a frame if the
        estimator was fitted on an array."""
        frame = as_input(data, sparse, self.names)
        if not isinstance(frame, ArrayFrame):
            if self.named or self.labels.find(frame.titles[0]) is not None:
                return frame
            frame = as_input(np.asarray(frame.as_array()), sparse, self.names)
        if len(frame.titles) != len(self.names):
            raise DataError(
                f"X has {len(frame.titles)} features, but {owner} is expecting "
                f"{len(self.names)} features as input."
            )
        return frame
