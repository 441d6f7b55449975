"""Notice rows that are several sequences, though the call takes them for one."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Indices
from bnet._support.labels import ColumnKey
from bnet.data.frames.frame import Frame
from bnet.dataset.deciding.subjects import is_id_name
from bnet.dataset.integers import has_fractions, span
from bnet.errors import ColumnName, DataError, Option
from bnet.temporal.sequences import Sequences

NAME_OF_TIME = re.compile(
    r"(year|yr|half|semester|term|quarter|qtr|q|season|month|mnth|mon|mo|week|wk|weekday|dow|day"
    r"|doy|date|hour|hr|minute|min|second|sec|period|time|timestamp|t|step|wave|cycle|visit)"
    r"([ _.]?(id|idx|index|no|num|number|name|of.*))?"
    r"|[年月]份?|季度|周|星期|日期?|时间|时刻|小时|期",
    re.IGNORECASE,
)
_NAME_OF_SPAN = re.compile("age|years|months|weeks|days|hours", re.IGNORECASE)
"""Beside another column of time, these are more likely to be measurements."""
_TEXT_OF_TIME = re.compile(
    r"[0-9]{1,2}:[0-9]{2}.*|Q[1-4]|[0-9]{1,2}月|Jan(uary)?|Feb(ruary)?|Mar(ch)?|Apr(il)?|May|June?"
    r"|July?|Aug(ust)?|(Sep|Oct|Nov|Dec)(.*ber)?|Mon|Tue|Wed|Thu|Fri|Sat|Sun|[A-Z][a-z]+day"
)
_LEAST_PAIRS = 5
"""With fewer pairs of steps, any column of whole numbers might pass for a count of them."""
_LEAST_CLASHES = 10
"""If chance would give a unit the same time twice this often, having none is no accident."""
_MOST_PAIRED_COLUMNS = 6
_JUMP = 3
"""In mean steps. Noise goes so far once in sixty."""
_MOST_REGIMES = 20


def refuse_panel(
    frame: Frame,
    sequences: Sequences,
    others: Sequence[ColumnKey],
    dates: Collection[ColumnKey],
    rising: Collection[ColumnKey],
) -> None:
    """In one series, the columns of time tell the rows apart. In a panel they do so only together
    with some of the ``others``, which name its units.

    Only its name or its texts tell a column of months from one of twelve firms.
    """
    if any(name in dates or NAME_OF_TIME.fullmatch(str(name)) for name in rising):
        return
    names = [name for name in frame.column_names if name != sequences.column_name]
    time_names = [name for name in names if name in dates or NAME_OF_TIME.fullmatch(str(name))]
    time_names = time_names or [name for name in others if _NAME_OF_SPAN.fullmatch(str(name))]
    time_names = [name for name in time_names if not _has_fractions(frame, name)] or time_names
    others = [name for name in others if name not in time_names]
    units = next(_units(frame, sequences, time_names, others), None)
    if units is None:
        return
    if len(units) > 1:
        raise DataError(
            "The times come again for each pair of ",
            ColumnName(units[0]),
            " and ",
            ColumnName(units[1]),
            ". Join those two in one column, and name it in ",
            Option("sequence"),
            ". If one of them tells the time, join it to the time instead.",
        )
    raise DataError(
        "These rows are several sequences, one for each value of ",
        ColumnName(units[0]),
        ". Pass ",
        Option("sequence", units[0]),
        ". If they are one series, drop that column.",
    )


def _units(
    frame: Frame, sequences: Sequences, time_names: list[ColumnKey], others: list[ColumnKey]
) -> Iterator[tuple[ColumnKey, ...]]:
    """Each column or pair of columns that tells sequences apart."""
    given = () if sequences.column_name is None else (sequences.column_name,)
    others = [name for name in others if (time_names or not given) and _is_label(frame, name)]
    if not time_names:
        named = list(filter(_names_units, others))
        yield from ((name,) for name in named if _are_stacked(_numbered(frame, [name])))
        yield from ((name,) for name in others if _breaks_series(frame, name))
        return
    time_names = time_names + [name for name in others if _has_texts_of_time(frame, name)]
    others = [name for name in others if name not in time_names]
    if others and not given and len(time_names) == 1:
        yield from ((name,) for name in others if _starts_again(frame, name, time_names[0]))
    if not others or _numbered(frame, [*given, *time_names]).max() >= frame.rows * 2 / 3:
        return
    times = _numbered(frame, time_names)
    candidates = [(*given, name) for name in others]
    candidates += [] if given else combinations(others[:_MOST_PAIRED_COLUMNS], 2)
    yield from (names for names in candidates if _share_times(_numbered(frame, names), times))
    yield from ((name,) for name in others if not given and _breaks_series(frame, name))


def _names_units(name: ColumnKey) -> bool:
    return is_id_name(name) or str(name).lower() in ("sequence", "series")


def _has_fractions(frame: Frame, name: ColumnKey) -> bool:
    return (numbers := frame.numbers(name)) is not None and has_fractions(numbers)


def _is_label(frame: Frame, name: ColumnKey) -> bool:
    if (numbers := frame.numbers(name)) is not None:
        return not has_fractions(numbers) and span(numbers) > 0
    try:
        return len(frame.column(name).values) > 1
    except DataError:  # such as for lists
        return False


def _has_texts_of_time(frame: Frame, name: ColumnKey) -> bool:
    return all(_TEXT_OF_TIME.fullmatch(str(value)) for value in frame.column(name).values)


def _numbered(frame: Frame, names: Sequence[ColumnKey]) -> Indices:
    """A number for each combination of the columns' values, in the order in which they appear."""
    numbers = np.zeros(frame.rows, np.intp)
    for name in names:
        codes = frame.column(name).codes.astype(np.intp) + 1
        keys = numbers * (codes.max() + 1) + codes
        _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[numbers]


def _are_stacked(units: Indices) -> bool:
    """Whether there are several, one after another, with two rows each on average."""
    return bool((np.diff(units) >= 0).all() and 0 < units[-1] < len(units) // 2)


def _starts_again(frame: Frame, name: ColumnKey, time_name: ColumnKey) -> bool:
    """Whether a time, however irregular, rises within each unit and falls between most of them."""
    times = frame.numbers(time_name)
    if times is None or not (falls := times[1:] < times[:-1]).any():
        return False
    codes = frame.column(name).codes
    borders = codes[1:] != codes[:-1]
    if (falls & ~borders).any() or 2 * falls.sum() < borders.sum():
        return False
    rises = (times[1:] > times[:-1])[~borders]
    return are_mostly(rises) and _are_stacked(_numbered(frame, [name]))


def _breaks_series(frame: Frame, name: ColumnKey) -> bool:
    """Whether a label comes in blocks that never return, and half the measurements jump between.

    Regimes shift a level too. So the blocks must also be of one length or very many, unless the
    jumps undo a trend.
    """
    codes = frame.column(name).codes
    starts = np.flatnonzero(np.append(True, codes[1:] != codes[:-1]))
    if not 3 <= len(starts) <= frame.rows / 3 or len(np.unique(codes[starts])) < len(starts):
        return False
    if _has_texts_of_time(frame, name):
        return False
    lengths = np.diff(starts, append=frame.rows)
    are_units = len(starts) > _MOST_REGIMES or are_mostly(lengths[1:] == np.median(lengths))
    verdicts = []
    for numbers in map(frame.numbers, frame.column_names):
        if numbers is None:
            continue
        known = np.where(np.isfinite(numbers), numbers, np.nan)
        steps = np.nan_to_num(np.diff(known, prepend=np.nan))
        jumps = steps[starts[1:]]
        steps[starts] = 0
        if len(np.unique(steps)) <= 3:  # a constant, a flag or a count of the steps
            continue
        moved = np.add.reduceat(abs(steps), starts)
        usual = (moved[1:] + moved[:-1]) / np.maximum(lengths[1:] + lengths[:-1] - 2, 1)
        is_jump = abs(jumps) > _JUMP * usual
        trends = np.sign(np.add.reduceat(steps, starts))
        goes_back = is_jump & (jumps * trends[0] < 0) & (trends == trends[0]).all()
        is_steady = abs(steps.sum()) > moved.sum() / 2
        verdicts.append(
            is_jump.mean() >= 0.5 if are_units else is_steady and goes_back.mean() > 0.5
        )
    return any(verdicts) and bool(np.mean(verdicts) >= 0.5)


def _share_times(units: Indices, times: Indices) -> bool:
    """Whether no unit has a time twice, and that is by design."""
    rows = len(units)
    if units.max() >= rows / 2 or len(np.unique(units * rows + times)) < rows:
        return False
    order = units.argsort(kind="stable")
    gaps, borders = np.diff(times[order]), np.diff(units[order]) > 0
    if _are_stacked(units) and 2 * (gaps[borders] > 0).sum() > borders.sum():
        return False  # the time goes on, as the months do while a price lasts
    clashes = _chance_alike(units) * _chance_alike(times) * rows * (rows - 1) / 2
    return are_mostly(gaps[~borders] == 1) or clashes >= _LEAST_CLASHES


def _chance_alike(numbers: Indices) -> float:
    """That two rows have the same number."""
    counts = np.bincount(numbers)
    return float(counts @ (counts - 1) / len(numbers) / (len(numbers) - 1))


def are_mostly(flags: NDArray[np.bool_]) -> bool:
    """Of pairs of steps: whether three quarters are true, and more than a few."""
    return bool(flags.sum() >= max(_LEAST_PAIRS, 0.75 * len(flags)))
