"""Some rows in memory, for work that takes many passes. They are picked by hashes of their cells,
so neither the order of the rows nor their partitions matter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
from numpy.typing import NDArray

from bnet.dataset.cases import Cases

_MOST_ROWS = 2**17
_MOST_CELLS = 2**23
_MOST_EVEN_CELLS = 2**21
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)


def distinct_sample(cases: Cases, most_rows: int = _MOST_ROWS) -> Cases:
    """Distinct rows with their total weights: all of them, or those with the lowest hashes.

    A weight is then the same as a repeated row.
    """
    block_rows = min(_MOST_ROWS, _MOST_CELLS // len(cases.columns))

    def of_partition(part: Cases) -> _Lowest:
        blocks = part.blocks(block_rows)
        first = next(blocks)
        start = _Lowest.of(first, _hashes(first), min(most_rows, block_rows))
        return reduce(_Lowest.with_rows, blocks, start)

    return cases.total(of_partition).cases


def even_sample(cases: Cases, most_rows: int) -> Cases:
    """Rows in proportion to their weights, ``as_measured``. Only columns of labels are discrete."""
    most = min(most_rows, _MOST_EVEN_CELLS // len(cases.columns))
    labels = {name: found for name, found in cases.variables.items() if found.cuts is None}
    if len(labels) < len(cases.columns):
        most = min(most, cases.rows)  # a copy of a held-out row would give its numbers away
    sample = distinct_sample(cases.made_of(cases.partitions.map(as_measured)))
    reached = np.cumsum(np.asarray(sample.weights))
    spacing = max(reached[-1] / most, 1)
    picked = sample.take(reached.searchsorted(np.arange(spacing / 2, reached[-1], spacing)))
    return replace(picked, variables=labels, weights=None)


def as_measured(partition: Cases) -> Cases:
    """With the numbers that were read, in place of intervals and transformed scores."""
    return replace(partition, columns=partition.columns | dict(partition.measurements))


def share_of_rows(cases: Cases, share: float) -> Cases:
    """About this share of the rows that have weight. It is quick, and only measurements count."""
    return joined(list(cases.partitions.each(partial(_share_of_partition, share)).values()))


def joined(parts: Sequence[Cases]) -> Cases:
    """The rows of several partitions as one, without their ``measurements``."""
    first = parts[0]
    if len(parts) == 1:
        return first
    weights = [part.weights for part in parts if part.weights is not None]
    codes = [part.experiment_codes for part in parts if part.experiment_codes is not None]
    return replace(
        first,
        columns={name: np.concatenate([p.columns[name] for p in parts]) for name in first.columns},
        weights=np.concatenate(weights) if weights else None,
        rows=sum(part.rows for part in parts),
        experiment_codes=np.concatenate(codes) if codes else None,
        measurements={},
    )


@dataclass(frozen=True)
class _Lowest:
    """The ``most`` distinct rows with the lowest hashes, in a form that adds."""

    cases: Cases
    hashes: NDArray[np.uint64]
    most: int

    @classmethod
    def of(cls, cases: Cases, hashes: NDArray[np.uint64], most: int) -> _Lowest:
        hashes, rows, inverse = np.unique(hashes, return_index=True, return_inverse=True)
        weights = np.bincount(inverse, cases.weights).astype(float)
        kept = np.flatnonzero(weights)[:most]
        return cls(replace(cases.take(rows[kept]), weights=weights[kept]), hashes[kept], most)

    def with_rows(self, cases: Cases) -> _Lowest:
        hashes = _hashes(cases)
        if len(self.hashes) == self.most:  # only lower ones need sorting
            low = np.flatnonzero(hashes <= self.hashes[-1])
            cases, hashes = cases.take(low), hashes[low]
        return self + self.of(cases, hashes, self.most)

    def __add__(self, other: _Lowest) -> _Lowest:
        both = joined([self.cases, other.cases])
        return self.of(both, np.append(self.hashes, other.hashes), self.most)


def _share_of_partition(share: float, partition: Cases) -> Cases:
    is_picked = np.ones(partition.rows, bool)
    if partition.weights is not None:
        is_picked = partition.weights > 0
    if share < 1:
        hashes = np.zeros(partition.rows, np.uint64)
        for name in partition.continuous:
            hashes += partition.columns[name].astype(float, copy=False).view(np.uint64)
        _scramble(hashes)
        is_picked &= hashes < np.uint64(share * 2**64)
    return partition if is_picked.all() else partition.take(np.flatnonzero(is_picked))


def _hashes(cases: Cases) -> NDArray[np.uint64]:
    hashes = np.zeros(cases.rows, np.uint64)
    for column in cases.columns.values():
        # Equal numbers must have equal bits, which NaNs and the two zeros need not.
        hashes += (np.fmin(column, np.inf, dtype=float) + 0.0).view(np.uint64)
        _scramble(hashes)
        _scramble(hashes)
    return hashes


def _scramble(hashes: NDArray[np.uint64]) -> None:
    hashes ^= hashes >> np.uint64(32)
    hashes *= _SCRAMBLER
