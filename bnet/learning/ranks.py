"""The order of a column's numbers: as much of it as finding quantiles needs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.data.parts import OnePart
from bnet.learning.cases import Cases
from bnet.model.rows import Array
from bnet.workers import map_in_order

_NEW_BINS = 2**15
_MOST_SPLITS = 4096


@dataclass(frozen=True)
class Ranks:
    """Bins in rising order, each with its least and greatest number and its weight."""

    lows: Array
    highs: Array
    weights: Array

    def __add__(self, other: "Ranks") -> "Ranks":
        lows, highs = np.minimum(self.lows, other.lows), np.maximum(self.highs, other.highs)
        return Ranks(lows, highs, self.weights + other.weights)

    def quantile_places(self, bins: int) -> NDArray[np.intp]:
        """The bins after which to cut, so that the parts weigh most nearly the same."""
        if len(self.weights) <= bins:
            return np.arange(len(self.weights) - 1)
        inner = self.weights.cumsum()[:-1]
        return np.unique(((inner[:-1] + inner[1:]) / 2).searchsorted(self._targets(bins)))

    def _targets(self, bins: int) -> Array:
        """Just short of each quantile, so that rounding in the weights decides no tie."""
        return np.asarray(np.arange(1, bins) / bins * self.weights.sum() * (1 - 1e-11))

    def coarse(self, bin_counts: Sequence[int]) -> NDArray[np.intp]:
        """The bins of several numbers that these quantiles could fall inside."""
        needed = np.full(len(self.weights), len(self.weights) <= max(bin_counts, default=0))
        for bins in bin_counts:
            needed[self.weights.cumsum()[:-1].searchsorted(self._targets(bins))] = True
        return np.flatnonzero(needed & (self.lows < self.highs))


def counted_numbers(part: Cases, name: str) -> tuple[Array, Array | None, Any]:
    """The numbers that are present and count, their weights, and which rows they are."""
    numbers, weights = part.columns[name], part.weights
    used = ~np.isnan(numbers) if weights is None else ~np.isnan(numbers) & (weights > 0)
    rows = slice(None) if used.all() else used
    return numbers[rows], None if weights is None else weights[rows], rows


def _every_number(part: Cases, name: str) -> Ranks:
    numbers, weights, _ = counted_numbers(part, name)
    if weights is None:
        values, counts = np.unique(numbers, return_counts=True)
    else:
        values, inverse = np.unique(numbers, return_inverse=True)
        counts = np.bincount(inverse, weights)
    return Ranks(values, values, counts.astype(float))


def _binned(edges: Mapping[str, Array], part: Cases) -> dict[str, Ranks]:
    found = {}
    for name, own in edges.items():
        exact = _every_number(part, name)
        bounds = np.array([0, *exact.lows.searchsorted(own), len(exact.lows)])
        used, ends = np.diff(bounds) > 0, np.append(exact.lows, np.array(inf, exact.lows.dtype))
        lows, highs = (
            np.where(used, ends[bounds[:-1]], inf),
            np.where(used, ends[bounds[1:] - 1], -inf),
        )
        weights = np.add.reduceat(np.append(exact.weights, 0), bounds[:-1]) * used
        found[name] = Ranks(lows, highs, weights)
    return found


def ranks(
    cases: Cases, names: Sequence[str], bin_counts: Callable[[str, float], Sequence[int]]
) -> dict[str, Ranks]:
    """``bin_counts`` gives the quantiles wanted of a column with a total weight. Over parts, the
    bins that hold them are split again and again, until each holds a single number."""
    if isinstance(cases.parts, OnePart):
        found = map_in_order(partial(_every_number, cases), names, cases.is_large)
        return dict(zip(names, found, strict=True))
    edges, result = dict.fromkeys(names, np.zeros(0)), {}
    while edges:
        for name, own in cases.total(partial(_binned, dict(edges))).items():
            used = own.weights > 0
            result[name] = own = Ranks(own.lows[used], own.highs[used], own.weights[used])
            coarse = own.coarse(bin_counts(name, float(own.weights.sum())) if used.any() else ())
            if len(coarse):
                splits = min(max(_NEW_BINS // len(coarse), 2), _MOST_SPLITS)
                finer = np.linspace(own.lows[coarse], own.highs[coarse], splits + 1)
                edges[name] = np.union1d(own.lows, finer.astype(own.lows.dtype))
            else:
                del edges[name]
    return result
