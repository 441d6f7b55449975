"""What regressions on earlier steps say about measurements: which need logarithms, which must not
be cut, and which only seem related because they drift."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices
from bnet.dataset.cases import Cases
from bnet.dataset.cuts.grades import MOST_GRADES
from bnet.model.measurements.transform import Transform
from bnet.temporal.learning.series import Series

_TINY = 1e-10
_ENOUGH_ROWS = 10_000
_LEAST_GAIN = 5  # in nats, from a logarithm
_ROWS_PER_JOINT_COLUMN = 8
_MOST_JOINT_COLUMNS = 60
_LEAST_INDEPENDENT_VALUES = 11
_LEAST_T = 4.5  # a t statistic that unrelated random walks seldom reach
_SPANS = np.array([4, 16, 64])  # of steps, over which a series' mean speed is taken
_LEAST_SPANS = 20  # in a sequence. In a shorter one, a speed would soak up real effects too.
_ROOM_TO_FALL = 100  # a value far below the lowest so far is no outlier in a series


def choose_logarithms(series: Series) -> dict[str, Transform]:
    """For the amounts whose changes grow with their size, by the likelihood of Box and Cox.

    A logarithm may bend a straight relation between columns, so a few columns choose together.
    """
    names, numbers = _measurements(series, _sampled_steps(series, 1))
    lowest = [float(np.fmin.reduce(series.cases.columns[name])) for name in names]
    transforms = list(map(_logarithm, numbers, lowest))
    if not any(transforms):
        return {}
    scores = numbers.copy()
    gains = np.full(len(names), -np.inf)
    for place, transform in enumerate(transforms):
        if transform:
            scores[place] = transform.scores(numbers[place])
            slopes = transform.log_slopes(numbers[place, 0])
            units = np.log(numbers[place].std() / scores[place].std())
            gains[place] = (slopes.sum() - _LEAST_GAIN) / len(slopes) + units
    windows = _standardised(np.array([numbers, scores]))
    chosen = np.concatenate(
        [_best_scales(windows[:, [place]], gains[[place]], [False]) for place in range(len(names))]
    )
    if len(names) <= min(_MOST_JOINT_COLUMNS, windows.shape[-1] / _ROWS_PER_JOINT_COLUMN):
        chosen = _best_scales(windows, gains, chosen)
    found = zip(names, transforms, chosen, strict=True)
    return {name: transform for name, transform, is_chosen in found if transform and is_chosen}


def _logarithm(numbers: Array, lowest: float) -> Transform | None:
    """If they are amounts. Those that include 0 are shifted by a typical one."""
    if lowest < 0 or len(np.unique(numbers)) <= MOST_GRADES:
        return None
    if lowest:
        return Transform(0.0, lowest / _ROOM_TO_FALL)
    return Transform(-float(np.median(numbers[numbers > 0])), 0.0)


def _best_scales(windows: Array, gains: Array, start: Iterable[bool]) -> NDArray[np.bool_]:
    """Whether each column is likelier on the second of two scales, in a regression of all the
    columns on their last step. Each in turn may change its scale."""
    places = np.arange(windows[..., 0].size).reshape(windows.shape[:-1])
    lines = windows.reshape(places.size, -1)
    products = lines @ lines.T / lines.shape[1] + _TINY * np.eye(places.size)

    def log_likelihood(picks: NDArray[np.bool_]) -> float:
        both = np.where(picks[:, None], places[1], places[0])
        joint, past = (products[np.ix_(at, at)] for at in (both.ravel(), both[:, 1]))
        return float(
            gains[picks].sum() + (np.linalg.slogdet(past)[1] - np.linalg.slogdet(joint)[1]) / 2
        )

    picks = max(np.zeros(len(gains), bool), np.fromiter(start, bool), key=log_likelihood)
    for change in np.eye(len(gains), dtype=bool):
        picks = max(picks, picks ^ change, key=log_likelihood)
    return picks


def costs_of_cuts(series: Series, lags: int, among: Iterable[str], cut: Cases) -> dict[str, float]:
    """For each column, the most that its intervals multiply a measurement's squared error by.

    Others would see only the mean of each interval, and it could not follow their numbers.
    """
    steps = _sampled_steps(series, lags)
    names, numbers = _measurements(series, steps)

    def unexplained(numbers: Array) -> Array:
        """By the discrete columns with gaps, which only intervals can follow."""
        for parent in sorted(series.unknown_switches):
            states = series.cases.columns[parent][steps].astype(np.intp) + 1
            numbers = numbers - _group_means(numbers, states)
        return _standardised(numbers)

    windows = np.array(list(map(unexplained, numbers)))
    present = windows[:, 0]
    least = _error_variances(present, windows[:, 1:])
    costs = {}
    for name in among:
        place = names.index(name)
        intervals = np.searchsorted(cut.variables[name].cuts or (), numbers[place], "right")
        past = windows[:, 1:].copy()
        past[place] = unexplained(_group_means(numbers[place], intervals))[1:]
        errors = _error_variances(present, past)
        errors[place] = _error_variances(present[place], past[place])
        # What the intervals explain must also be learned, with a level and a spread for each.
        cost = 2 * len(cut.variables[name].states) / present.shape[1]
        errors[place] *= 1 + cost * (1 - errors[place])
        costs[name] = float((errors / least).max())
    return costs


def _group_means(numbers: Array, groups: Indices) -> Array:
    sums = np.bincount(groups.ravel(), numbers.ravel())
    return np.asarray(sums[groups] / np.bincount(groups.ravel())[groups])


def _error_variances(targets: Array, past: Array) -> Array:
    design = past.reshape(-1, past.shape[-1]).T
    errors = targets.T - design @ np.linalg.lstsq(design, targets.T)[0]
    return np.asarray((errors**2).sum(axis=0) / max(len(design) - design.shape[1] - 1, 1) + _TINY)


def spurious_pairs(series: Series, lags: int) -> Iterator[tuple[str, str]]:
    """The (parent, child) pairs that a score might link only because the parent drifts.

    A drifting column has too few independent values for a score to judge. So it must pass a high
    threshold in the child's autoregression, which has an extra lag as in a unit-root test. It also
    has the child's recent speeds, for which any drifting column could otherwise stand in.
    """
    steps = _sampled_steps(series, lags + 1)
    if not steps.size:
        return
    names, numbers = _measurements(series, steps)
    windows = _standardised(numbers)
    squared_changes = ((windows[:, 0] - windows[:, 1]) ** 2).mean(axis=1) * series.cases.rows
    independent_values = len(series.sequences.lengths) + squared_changes / 4
    drifting = np.flatnonzero(independent_values < _LEAST_INDEPENDENT_VALUES)
    if not len(drifting):
        return
    spans = _SPANS[series.sequences.lengths.max() >= _LEAST_SPANS * _SPANS]
    spans = np.minimum(spans[:, None], series.times[steps[1]])
    speeds = (numbers[:, 1:2] - _measurements(series, steps[1] - spans)[1]) / spans
    speeds = _standardised(speeds) if len(spans) else speeds
    for child, window, speed in zip(names, windows, speeds, strict=True):
        past = np.vstack([window[1:], speed])
        lines = np.vstack([window[:1], *windows[drifting, :-1]])
        lines -= lines @ np.linalg.pinv(past) @ past
        errors, news = lines[0], lines[1:]
        explained = (news @ errors) ** 2 / ((news**2).sum(axis=1) + _TINY)
        best = explained.reshape(len(drifting), -1).max(axis=1)
        freedom = series.cases.rows - len(past) - 2
        is_unclear = best * freedom < _LEAST_T**2 * (errors @ errors - best)
        yield from ((names[at], child) for at in drifting[is_unclear] if names[at] != child)


def _sampled_steps(series: Series, lags: int) -> Indices:
    """Evenly spaced steps that can look back so far, and below each the steps that it sees."""
    stride = series.cases.rows // _ENOUGH_ROWS + 1
    is_taken = (series.times >= lags) & (series.times % stride == lags % stride)
    return np.flatnonzero(is_taken) - np.arange(lags + 1)[:, None]


def _measurements(series: Series, steps: Indices) -> tuple[list[str], Array]:
    """Their names, and their numbers by column, lag and row."""
    names = sorted(series.cases.continuous)
    columns = [series.bridged(series.cases.columns[name])[steps] for name in names]
    return names, np.reshape(columns, (len(names), *steps.shape))


def _standardised(windows: Array) -> Array:
    """All lags of a column share its unit."""
    sds = windows.std(axis=(-2, -1), keepdims=True)
    return np.asarray((windows - windows.mean(axis=-1, keepdims=True)) / np.where(sds > 0, sds, 1))
