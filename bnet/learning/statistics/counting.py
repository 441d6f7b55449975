"""The one routine that counts rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np

from bnet._support.arrays import Array
from bnet._support.threads import map_in_order
from bnet.data.frames.columns import GAP, combine
from bnet.dataset.cases import Cases

_CHUNK_ROWS = 2**17
_MOST_SHARED_CELLS = 2**15
_LEAST_ROWS_TO_SHARE = 4000
_PASSES_TRIED = 8


@dataclass(frozen=True)
class SparseCounts:
    """The counts of the configurations that were ``seen``, in a form that adds."""

    seen: Any
    counts: Array

    def __add__(self, other: "SparseCounts") -> "SparseCounts":
        if np.array_equal(self.seen, other.seen):
            return SparseCounts(self.seen, self.counts + other.counts)
        seen = np.union1d(self.seen, other.seen)
        counts = np.zeros((len(seen), *self.counts.shape[1:]))
        for term in (self, other):
            counts[seen.searchsorted(term.seen)] += term.counts
        return SparseCounts(seen, counts)


def count(cases: Cases, families: Sequence[Sequence[str]]) -> list[Array]:
    """For each family of columns, the total weight of each combination of its states.

    A row with a gap is left out of the families that hold that column, and of no other.
    """
    return cases.total(partial(_count, families)) if families else []


class _Pass(NamedTuple):
    """One joint table to count, and the places of the families that it covers."""

    columns: list[str]
    families: list[int]


def _count(families: Sequence[Sequence[str]], cases: Cases) -> list[Array]:
    if cases.rows < _LEAST_ROWS_TO_SHARE:
        return [_count_joint(cases, family) for family in families]
    passes = _share_passes(cases, families)
    joints = map_in_order(lambda one: _count_joint(cases, one.columns), passes, cases.is_large)
    counts: dict[int, Array] = {}
    for (columns, places), joint in zip(passes, joints, strict=True):
        for place in places:
            axes = [columns.index(name) for name in families[place]]
            others = [axis for axis in range(len(columns)) if axis not in axes]
            arranged = joint.transpose(axes + others)
            counts[place] = arranged.reshape(*arranged.shape[: len(axes)], -1).sum(axis=-1)
    return [counts[place] for place in range(len(families))]


def _share_passes(cases: Cases, families: Sequence[Sequence[str]]) -> list[_Pass]:
    """Pack families into small joint tables, since a pass over the rows costs more than a table."""
    most_cells = min(cases.rows // 32, _MOST_SHARED_CELLS)
    alone: list[_Pass] = []
    shared: list[_Pass] = []
    for place, family in enumerate(families):
        if 1 in cases.shape(family) or not cases.with_gaps.isdisjoint(family):
            alone.append(_Pass(list(family), [place]))
            continue
        for candidate in reversed(shared[-_PASSES_TRIED:]):
            new = [name for name in family if name not in candidate.columns]
            if not new or prod(cases.shape(candidate.columns + new)) <= most_cells:
                candidate.columns.extend(new)
                candidate.families.append(place)
                break
        else:
            shared.append(_Pass(list(family), [place]))
    return alone + shared


def _count_joint(cases: Cases, names: Sequence[str]) -> Array:
    shape = cases.shape(names)
    cells = prod(shape)
    total = np.zeros(cells + 1)  # rows with gaps fall in the spare cell
    step = max(_CHUNK_ROWS, cells)
    for start in range(0, cases.rows, step):
        rows = slice(start, start + step)
        index = combine([cases.columns[name][rows] for name in names], shape)
        for name in cases.with_gaps.intersection(names):
            np.putmask(index, cases.columns[name][rows] == GAP, cells)
        weights = None if cases.weights is None else cases.weights[rows]
        total += np.bincount(index, weights, minlength=cells + 1)
    return total[:cells].reshape(shape)
