"""Columns that tell the time, such as dates or years, and whether the rows follow them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.labels import ColumnKey
from bnet.data.frames.frame import Frame
from bnet.errors import DataError, Option, Part
from bnet.temporal.panels import NAME_OF_TIME, are_mostly, refuse_panel
from bnet.temporal.sequences import Sequences

_DATE = re.compile(r"[0-9]{4}([-/][01][0-9](?![0-9])|[- ]?Q[1-4]$)")
_FIRST_LOOK = 100
_SECONDS_TO_1990 = 631_152_000


class _Clock(NamedTuple):
    name: ColumnKey
    values: NDArray[Any]
    """By step."""
    ticks: NDArray[Any]
    """The same, or whole numbers in their order."""
    interval: int
    """How many ticks lie between steps, or 0 if that varies."""
    is_calendar: bool


def checked_sequences(
    frame: Frame, sequence: str | None, variables: Iterable[ColumnKey], fitted_with: str | None
) -> Sequences:
    """``fitted_with`` is the column that told the sequences of a network's own data apart."""
    used = set(variables)
    sequences = Sequences.of(frame, sequence, used)
    others = [name for name in frame.column_names if name not in used]
    checked_clocks(frame, sequences, others)
    is_forgotten = sequence is None and fitted_with in others
    if is_forgotten and (count := len(Sequences.of(frame, fitted_with, ()).lengths)) > 1:
        raise DataError(
            f"The network was fitted to sequences, and these rows hold {count:,} of them. Pass ",
            Option("sequence", fitted_with),
            ". If they are one series, drop that column.",
        )
    return sequences


def checked_clocks(
    frame: Frame, sequences: Sequences, column_names: Sequence[ColumnKey]
) -> list[ColumnKey]:
    """Those of the columns that tell the time. The rows must follow the best of them.

    Dates under the name of a time are best, then other dates and such names, and then numbers that
    the sequences share, since others may just number the rows. Any one of equals will do.
    """
    frame, of_index = frame.with_index_as_columns()
    names = [name for name in [*column_names, *of_index] if name != sequences.column_name]
    if frame.rows < 2 or not names:
        return []
    named = [name for name in names if NAME_OF_TIME.fullmatch(str(name))]
    read = {name: _read_clock(frame, sequences, name) for name in names}
    read |= {name: _read_uneven(frame, sequences, name) for name in named if not read[name]}
    clocks = list(filter(None, read.values()))
    dates = [clock.name for clock in clocks if clock.is_calendar]
    rising = [clock.name for clock in clocks if (_gaps(clock.ticks, sequences) > 0).all()]
    refuse_panel(frame, sequences, names, dates, rising)
    # Beside a day that stands still for a while, an hour may start again.
    wraps = any(_is_coarse(frame, sequences, name) for name in named if not read[name])
    judged = [clock for clock in clocks if clock.is_calendar or not wraps]
    best = [clock for clock in judged if clock.is_calendar and clock.name in named]
    best = best or [clock for clock in judged if clock.is_calendar or clock.name in named]
    best = best or [clock for clock in judged if clock.ticks[0] in clock.ticks[1:]] or judged
    faults = [_fault(frame, sequences, clock) for clock in best]
    if faults and all(faults):
        raise DataError(*faults[0], " If this column does not tell the time, drop it.")
    return [clock.name for clock in clocks if clock.name in column_names]


def _gaps(ticks: NDArray[Any], sequences: Sequences) -> NDArray[Any]:
    """From each step to the next of its sequence."""
    return np.delete(np.diff(ticks), sequences.starts[1:] - 1)


def _read_clock(frame: Frame, sequences: Sequences, name: ColumnKey) -> _Clock | None:
    """If a column holds dates that change, years, or whole numbers that count the steps."""
    values = _candidate(frame, sequences, name)
    if values is None:
        return None
    if values.dtype.kind != "i" or _are_packed_dates(values):
        return _read_dates(sequences, name, values)
    gaps = _gaps(values, sequences)
    if _are_years(values) and (gaps > 0).any():
        interval = gaps[gaps > 0].min()
        if are_mostly(gaps[gaps != 0] == interval):  # years repeat beside a column of months
            return _Clock(name, values, values, interval * are_mostly(gaps == interval), True)
    if (gaps < 0).any():
        gaps = _gaps(values[np.lexsort([values, sequences.numbers()])], sequences)
    if not (gaps.any() and gaps.min() and are_mostly(gaps == gaps.min())):
        return None
    if values.min() >= _SECONDS_TO_1990 and gaps.min() > 1:  # Unix time
        return _read_dates(sequences, name, values)
    return _Clock(name, values, values, gaps.min(), _are_years(values))


def _read_dates(sequences: Sequences, name: ColumnKey, dates: NDArray[Any]) -> _Clock | None:
    """Months and working days are uneven, so a date is missed only if other sequences have it."""
    if len(sequences.lengths) == 1:
        ticks = np.append(0, (dates[1:] > dates[:-1]).astype(int) - (dates[1:] < dates[:-1]))
        return _Clock(name, dates, ticks.cumsum(), 0, True) if ticks.any() else None
    _, ticks, counts = np.unique(dates, return_inverse=True, return_counts=True)
    gaps = _gaps(ticks, sequences)
    are_shared = are_mostly(counts > 1) and are_mostly(gaps == 1)
    return _Clock(name, dates, ticks, int(are_shared), True) if gaps.any() else None


def _read_uneven(frame: Frame, sequences: Sequences, name: ColumnKey) -> _Clock | None:
    """If numbers under the name of a time rise at every step, or fall at every step."""
    if (numbers := frame.numbers(name)) is None:
        return None
    values = sequences.by_step(numbers).astype(float)
    signs = np.sign(_gaps(values, sequences))
    is_monotonic = are_mostly(signs != 0) and (signs == signs[0]).all()
    return _Clock(name, values, values, 0, is_calendar=False) if is_monotonic else None


def _is_coarse(frame: Frame, sequences: Sequences, name: ColumnKey) -> bool:
    """Whether numbers rise now and then, and never fall."""
    if (numbers := frame.numbers(name)) is None:
        return False
    gaps = _gaps(sequences.by_step(numbers).astype(float), sequences)
    return bool(gaps.any() and (gaps >= 0).all())


def _candidate(frame: Frame, sequences: Sequences, name: ColumnKey) -> NDArray[Any] | None:
    """A column by step, if it has no gaps and holds whole numbers, dates, or texts such as 2024-03,
    which sort as dates do. A look at the first rows rules most columns out."""
    if (numbers := frame.numbers(name)) is not None:
        first = numbers[sequences.row_of(np.arange(min(sequences.lengths[0], _FIRST_LOOK)))]
        if len(set(first.tolist())) < len(first) and not (
            _are_years(first) or _are_packed_dates(first)
        ):
            return None
        are_whole = (np.abs(numbers) < 2**62).all() and (numbers == numbers.round()).all()
        return sequences.by_step(numbers).astype(np.int64) if are_whole else None
    series = frame.table.get_column(name)
    if not (_DATE.match(str(series[0])) and _DATE.match(str(series[-1]))) or series.null_count():
        return None
    dates = series.to_numpy()
    are_alike = dates.dtype != object or len(set(map(type, dates))) == 1
    return sequences.by_step(dates) if are_alike else None


def _are_years(numbers: NDArray[Any]) -> bool:
    return bool(numbers.min() >= 1700 and numbers.max() < 2200)


def _are_packed_dates(numbers: NDArray[Any]) -> bool:
    """Such as 202403, or 20240315."""
    if not 1700_00 <= numbers[0] < 2200_00_00:
        return False
    years, months = np.divmod(numbers // 100 if numbers[0] >= 1700_00_00 else numbers, 100)
    return _are_years(years) and bool(months.min() >= 1 and months.max() <= 12)


def _fault(frame: Frame, sequences: Sequences, clock: _Clock) -> tuple[Part, ...]:
    """What to say of the first step that goes back, or else of one that repeats or skips."""
    gaps = _gaps(clock.ticks, sequences)
    goes_back = gaps < 0
    is_faulty = goes_back if goes_back.any() or not clock.interval else gaps != clock.interval
    if not is_faulty.any():
        return ()
    step = np.flatnonzero(sequences.times())[is_faulty.argmax()]
    if goes_back.any():
        fault: tuple[Part, ...] = (
            "the time goes back, but the rows are taken as steps in order. Sort them by time, "
            "and name any column that tells sequences apart in ",
            Option("sequence"),
            ".",
        )
    else:
        start, end = clock.values[step - 1 : step + 1]
        fault = (
            f"the time {end} comes twice, but each row is taken as one step. Keep one row for it."
            if start == end
            else f"the time skips from {start} to {end}, but each row is taken as one step. "
            "Add a row of missing values for each step between them.",
        )
    return *frame.describe_cell(int(sequences.row_of(step)), clock.name), *fault
