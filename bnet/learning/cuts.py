"""Find where to cut a column of numbers into intervals."""

from math import floor, log, log10
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnet.data.columns import GAP, Codes
from bnet.model.cuts import Cuts
from bnet.model.rows import Array

CutMethod: TypeAlias = Literal["mdl", "quantile", "uniform"]

MOST_BINS = 10
_MOST_CANDIDATES = 2048
_CANDIDATE_CELLS = 2**22


def default_bins(rows: float) -> int:
    """Finer intervals need more rows to fill the tables that they make."""
    return int(min(max(round(rows**0.2), 2), MOST_BINS))


def find_cuts(
    numbers: Array,
    weights: Array | None,
    method: str,
    guide: Codes | None = None,
    bins: int | None = None,
) -> Cuts:
    """``mdl`` separates the classes in ``guide``. Where it finds no cut, quantiles are used."""
    used = ~np.isnan(numbers) if weights is None else ~np.isnan(numbers) & (weights > 0)
    if not used.all():
        numbers, weights = numbers[used], None if weights is None else weights[used]
        guide = None if guide is None else guide[used]
    if weights is None:
        values, counts = np.unique(numbers, return_counts=True)
        below = counts.cumsum().astype(float)
    else:
        values, inverse = np.unique(numbers, return_inverse=True)
        below = np.bincount(inverse, weights).cumsum()
    if len(values) < 2:
        return ()
    bins = bins or default_bins(below[-1])
    if method == "uniform":
        edges = np.linspace(float(values[0]), float(values[-1]), bins + 1)
        slack = (edges[1] - edges[0]) * 1e-3
        return tuple(sorted({_shortest(edge, slack) for edge in edges[1:-1].tolist()}))
    after: list[int] = []
    if method == "mdl" and guide is not None and (classes := int(guide.max()) + 1) > 1:
        candidates = _quantile_places(below, min(_MOST_CANDIDATES, _CANDIDATE_CELLS // classes + 2))
        cells = values[candidates].searchsorted(numbers) * classes + guide
        known, size = guide != GAP, (len(candidates) + 1) * classes
        table = np.bincount(cells[known], None if weights is None else weights[known], size)
        after = candidates[_informative_places(table.reshape(-1, classes).astype(float))].tolist()
    after = after or _quantile_places(below, bins).tolist()
    return tuple(_cut_between(values[place], values[place + 1]) for place in after)


def _quantile_places(below: Array, bins: int) -> NDArray[np.intp]:
    """The distinct values after which to cut, so that the parts weigh most nearly the same."""
    if len(below) <= bins:
        return np.arange(len(below) - 1)
    # Just short of each target, so that rounding in the weights decides no tie.
    targets = np.arange(1, bins) / bins * below[-1] * (1 - 1e-11)
    inner = below[:-1]
    return np.unique(((inner[:-1] + inner[1:]) / 2).searchsorted(targets))


def _informative_places(counts: Array) -> list[int]:
    """Fayyad and Irani's rule: split where it tells most about the class, while the information
    gained is more than it costs to describe the cut. ``counts`` has a line for each value."""
    sums = np.vstack([np.zeros(counts.shape[1]), counts.cumsum(axis=0)])
    places, pending = [], [(0, len(counts))]
    while pending:
        start, stop = pending.pop()
        whole = sums[stop] - sums[start]
        total = whole.sum()
        if stop - start < 2 or total <= 2:
            continue
        lefts = sums[start + 1 : stop] - sums[start]
        remaining = _information(lefts) + _information(whole - lefts)
        best = int((remaining < remaining.min() + 1e-10 * total).argmax())
        parts = np.array([whole, lefts[best], whole - lefts[best]])
        classes, information = (parts > 1e-10 * total).sum(axis=1), _information(parts)
        if not classes.all():
            continue
        coding = float([1, -1, -1] @ (classes * information / parts.sum(axis=1)))
        if (
            information[0] - remaining[best]
            > log(total - 1) + log(3 ** int(classes[0]) - 2) - coding
        ):
            places.append(start + best)
            pending += [(start, start + best + 1), (start + best + 1, stop)]
    return sorted(places)


def _information(counts: Array) -> Array:
    """The entropy of each line, times its total."""

    def n_log_n(n: Array) -> Array:
        return np.asarray(n * np.log(np.where(n > 0, n, 1)))

    return np.asarray(n_log_n(counts.sum(axis=-1)) - n_log_n(counts).sum(axis=-1))


def _cut_between(low: np.floating, high: np.floating) -> float:
    """A round number near the middle, above ``low`` and not above ``high``."""
    if high - low == 1 and not low % 1:
        return float(high)
    cut = _shortest((float(low) + float(high)) / 2, (float(high) - float(low)) / 4)
    return cut if low < type(low)(cut) <= high else float(high)


def _shortest(number: float, slack: float) -> float:
    """The number with the fewest digits that is within ``slack``."""
    if not slack:
        return number
    coarsest = -floor(log10(slack)) - 2
    rounded = (round(number, digits) for digits in range(coarsest, coarsest + 4))
    return next((near + 0.0 for near in rounded if abs(near - number) <= slack), number)
