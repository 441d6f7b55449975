"""Match the values in a column to a variable's states."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.data.columns import GAP, Codes, Column, code_type
from bnet.data.frames import Frame
from bnet.errors import UnknownState
from bnet.labels import is_gap
from bnet.model.variable import Variable


def used_codes(column: Column, counted: NDArray[np.bool_] | None) -> list[bool]:
    """For each value, and last for the gap, whether one of the ``counted`` rows has it."""
    codes = column.codes if counted is None else column.codes[counted]
    count = len(column.values)
    if count <= 16:  # comparing narrow codes is much quicker than scattering them
        return [bool((codes == code).any()) for code in (*range(count), GAP)]
    used = np.zeros(count + 1, dtype=bool)
    used[codes] = True
    return list(map(bool, used))


def state_positions(variable: Variable, values: Sequence[Any]) -> list[int | None]:
    """Each value's state, ``GAP`` where it is missing, and None where it is unknown."""
    found = map(variable.find, values)
    return [GAP if at is None and is_gap(v) else at for v, at in zip(values, found, strict=True)]


def refuse_unknown(
    frame: Frame,
    title: object,
    column: Column,
    variable: Variable,
    counted: NDArray[np.bool_] | None = None,
    advice: str = "",
) -> None:
    """Raise for the first counted row whose value is not a state."""
    unknown = [position is None for position in state_positions(variable, column.values)]
    if not any(unknown):
        return
    wrong = np.array([*unknown, False])[column.codes]
    if counted is not None:
        wrong &= counted
    if wrong.any():
        row = int(wrong.argmax())
        raise UnknownState(
            f"In {frame.describe_row(row)}, column {title!r}: "
            f"{variable.describe_unknown(column.values[column.codes[row]])}{advice}"
        )


def recode(column: Column, variable: Variable, gap: int = GAP) -> Codes:
    """Each row's state. Missing and unknown values become ``gap``."""
    positions = state_positions(variable, column.values)
    lookup = [gap if position in (None, GAP) else position for position in positions]
    dtype = code_type(len(variable.states))
    if gap == GAP and lookup == list(range(len(lookup))):
        return column.codes.astype(dtype, copy=False)
    return np.array([*lookup, gap], dtype=dtype).take(column.codes)
