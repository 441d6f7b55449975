"""Columns that tell the time, such as dates or years, and whether the rows follow them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.labels import ColumnKey
from bnet.data.frames.dates import looks_like_date, readings
from bnet.data.frames.frame import Frame
from bnet.errors import DataError, Option, Part
from bnet.temporal.panels import NAME_OF_TIME, are_mostly, refuse_panel
from bnet.temporal.pauses import are_usual, holes
from bnet.temporal.sequences import Sequences

_SORTS_AS_DATE = re.compile(r"[0-9]{4}([-/][01][0-9](?![0-9])|[- ]?[MW][0-9]{2}$)")
_FIRST_LOOK = 100
_SECONDS_TO_1990 = 631_152_000


class _Clock(NamedTuple):
    name: ColumnKey
    values: NDArray[Any]
    """By step."""
    ticks: NDArray[Any]
    """The same, or numbers in their order."""
    is_off: NDArray[np.bool_]
    """For each pair of steps, whether the time repeats or skips where it should not."""
    is_calendar: bool


def checked_sequences(
    frame: Frame, sequence: str | None, variables: Iterable[ColumnKey], fitted_with: str | None
) -> Sequences:
    """``fitted_with`` is the column that told the sequences of a network's own data apart."""
    used = set(variables)
    sequences = Sequences.of(frame, sequence, used)
    others = [name for name in frame.column_names if name not in used]
    is_forgotten = sequence is None and fitted_with in others
    if is_forgotten and (count := len(Sequences.of(frame, fitted_with, ()).lengths)) > 1:
        raise DataError(
            f"The network was fitted to sequences, and these rows hold {count:,} of them. Pass ",
            Option("sequence", fitted_with),
            ". If they are one series, drop that column.",
        )
    checked_clocks(frame, sequences, others)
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
    best = [clock for clock in best if clock.name in rising] or best  # a date, not its year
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
            is_off = gaps != interval if are_mostly(gaps == interval) else gaps > interval
            return _Clock(name, values, values, is_off, is_calendar=True)
    in_order = gaps
    if (gaps < 0).any():
        in_order = _gaps(values[np.lexsort([values, sequences.numbers()])], sequences)
    if not (in_order.any() and (interval := in_order.min()) and are_mostly(in_order == interval)):
        return None
    if values.min() >= _SECONDS_TO_1990 and interval > 1:  # Unix time, in seconds or their parts
        per_second = 1000 ** (np.log10(values.min() / _SECONDS_TO_1990) // 3)
        return _calendar(sequences, name, values, values, values / per_second)
    return _Clock(name, values, values, gaps != interval, _are_years(values))


def _read_dates(sequences: Sequences, name: ColumnKey, dates: NDArray[Any]) -> _Clock | None:
    """Where day and month could be swapped, by the reading that makes the better clock."""
    if dates.dtype.kind == "M":
        seconds = (dates - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return _calendar(sequences, name, dates, dates, seconds)
    texts = list(map(str, dates.tolist()))
    clocks = [_calendar(sequences, name, dates, seconds, seconds) for seconds in readings(texts)]
    if not clocks and _SORTS_AS_DATE.match(texts[0]) and _SORTS_AS_DATE.match(texts[-1]):
        return _calendar(sequences, name, dates, dates, None)
    if len(clocks) == 1:
        return clocks[0]

    def flaws(clock: _Clock) -> tuple[int, int, int]:
        gaps = _gaps(clock.ticks, sequences)
        return (gaps < 0).sum(), (~are_usual(gaps)).sum(), clock.is_off.sum()

    return min(filter(None, clocks), key=flaws, default=None)


def _calendar(
    sequences: Sequences,
    name: ColumnKey,
    values: NDArray[Any],
    order: NDArray[Any],
    seconds: NDArray[Any] | None,
) -> _Clock | None:
    """A date is missed if it leaves a hole among regular ones, or if other sequences have it."""
    _, ranks, counts = np.unique(order, return_inverse=True, return_counts=True)
    gaps = _gaps(ranks, sequences)
    if not gaps.any():
        return None
    are_shared = len(sequences.lengths) > 1 and are_mostly(counts > 1) and are_mostly(gaps == 1)
    is_off = (gaps != 1) & are_shared
    if seconds is None:
        return _Clock(name, values, ranks, is_off, is_calendar=True)
    is_off |= holes(seconds[sequences.times() > 0], _gaps(seconds, sequences))
    return _Clock(name, values, seconds, is_off, is_calendar=True)


def _read_uneven(frame: Frame, sequences: Sequences, name: ColumnKey) -> _Clock | None:
    """If numbers under the name of a time rise at every step, or fall at every step."""
    if (numbers := frame.numbers(name)) is None:
        return None
    values = sequences.by_step(numbers).astype(float)
    signs = np.sign(_gaps(values, sequences))
    if not (are_mostly(signs != 0) and (signs == signs[0]).all()):
        return None
    return _Clock(name, values, values, np.zeros(len(signs), bool), is_calendar=False)


def _is_coarse(frame: Frame, sequences: Sequences, name: ColumnKey) -> bool:
    """Whether numbers rise now and then, and never fall."""
    if (numbers := frame.numbers(name)) is None:
        return False
    gaps = _gaps(sequences.by_step(numbers).astype(float), sequences)
    return bool(gaps.any() and (gaps >= 0).all())


def _candidate(frame: Frame, sequences: Sequences, name: ColumnKey) -> NDArray[Any] | None:
    """A column by step, if it has no gaps and holds whole numbers, or what may be dates.
    A look at the first rows rules most columns out."""
    if (numbers := frame.numbers(name)) is not None:
        first = numbers[sequences.row_of(np.arange(min(sequences.lengths[0], _FIRST_LOOK)))]
        if len(set(first.tolist())) < len(first) and not (
            _are_years(first) or _are_packed_dates(first)
        ):
            return None
        are_whole = (np.abs(numbers) < 2**62).all() and (numbers == numbers.round()).all()
        return sequences.by_step(numbers).astype(np.int64) if are_whole else None
    series = frame.table.get_column(name)
    if not (looks_like_date(series[0]) and looks_like_date(series[-1])) or series.null_count():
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
    is_faulty = goes_back if goes_back.any() else clock.is_off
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
