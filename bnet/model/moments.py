"""The sufficient statistics of continuous columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnet._support.arrays import Array

Groups: TypeAlias = NDArray[np.integer[Any]]
"""The group of each row."""

_FEW_COLUMNS = 3
_ROWS_PER_PRODUCT = 500


@dataclass(frozen=True)
class Moments:
    """The weight, column means and scatter matrix of each group of rows.

    The scatter sums products of deviations from the means, since raw sums of squares would lose
    a small spread around a large mean.
    The leading axes run over the groups, and the last one or two over the columns.
    """

    weight: Array
    mean: Array
    scatter: Array

    @classmethod
    def empty(cls, groups: tuple[int, ...], columns: int) -> Moments:
        shapes = groups, (*groups, columns), (*groups, columns, columns)
        return cls(*map(np.zeros, shapes))

    @classmethod
    def of(
        cls,
        columns: Sequence[Array] | Array,
        groups: Groups | None,
        shape: tuple[int, ...],
        weights: Array | None,
    ) -> Moments:
        """Take the moments of columns. A row's group is a flat position in the ``shape``.

        A shape of one group needs no ``groups``.
        """
        size = prod(shape)
        width = len(columns)
        if size == 1 or groups is None:
            parts = _of_one_group(np.array(columns, dtype=float), weights)
        elif width > _FEW_COLUMNS and size * _ROWS_PER_PRODUCT < len(groups) * width:
            parts = _of_large_groups(columns, groups, size, weights)
        else:
            parts = _of_many_groups(columns, groups.astype(np.intp), size, weights)
        return cls(*parts).reshaped(shape)

    @classmethod
    def of_each(cls, block: Array, groups: Groups, size: int, weights: Array | None) -> Moments:
        """Take each column's moments by itself, skipping gaps. The axes are (column, group)."""
        members = (groups == np.arange(size)[:, None]) * (1.0 if weights is None else weights)
        weight = members.sum(axis=1)[:, None]
        sums = members @ block
        gaps = None
        if np.isnan(sums).any():
            gaps = np.isnan(block)
            block = np.where(gaps, 0, block)
            weight = members @ ~gaps
            sums = members @ block
        divisor = np.where(weight > 0, weight, 1)
        mean = sums / divisor
        deviations = mean.take(groups, axis=0)
        np.subtract(block, deviations, out=deviations)
        if gaps is not None:
            deviations[gaps] = 0
        step = members @ deviations / divisor  # what rounding cost the mean
        deviations *= deviations
        scatter = np.maximum(members @ deviations - weight * step**2, 0)
        weight = np.broadcast_to(weight, mean.shape)
        return cls(weight.T, (mean + step).T[..., None], scatter.T[..., None, None])

    def __add__(self, other: Moments) -> Moments:
        weight = np.asarray(self.weight + other.weight)
        share = other.weight / np.where(weight > 0, weight, 1)
        gap = other.mean - self.mean
        between = (self.weight * share)[..., None, None] * gap[..., :, None] * gap[..., None, :]
        mean = np.where(self.weight[..., None] > 0, self.mean + share[..., None] * gap, other.mean)
        return Moments(weight, mean, self.scatter + other.scatter + between)

    def merged(self) -> Moments:
        """All the groups as one."""
        columns = self.mean.shape[-1]
        weights = self.weight.ravel()
        means = self.mean.reshape(-1, columns)
        total = weights.sum()
        anchor = means[weights.argmax()]  # summing deviations from it loses no digits
        mean = anchor + weights @ (means - anchor) / (total or 1)
        gaps = means - mean
        within = self.scatter.reshape(-1, columns, columns).sum(axis=0)
        return Moments(np.asarray(total), mean, within + (gaps.T * weights) @ gaps)

    def scaled(self, factor: float | Array) -> Moments:
        """With the weights multiplied by one factor, or by one for each group."""
        scatter = self.scatter * np.asarray(factor)[..., None, None]
        return Moments(np.asarray(self.weight * factor), self.mean, scatter)

    def where(self, kept: NDArray[np.bool_], other: Moments) -> Moments:
        """Its own groups where they are ``kept``, and elsewhere the other's."""
        return Moments(
            np.where(kept, self.weight, other.weight),
            np.where(kept[..., None], self.mean, other.mean),
            np.where(kept[..., None, None], self.scatter, other.scatter),
        )

    def of_columns(self, places: ArrayLike) -> Moments:
        at = np.array(places)
        return Moments(self.weight, self.mean[..., at], self.scatter[..., at[:, None], at])

    def sds_and_correlations(self) -> tuple[Array, Array]:
        """Of one group. A constant column counts as having an sd of 1, and correlations of 0."""
        covariances = self.scatter / (self.weight or 1)
        sds = np.sqrt(covariances.diagonal())
        sds = np.where(sds > 0, sds, 1)
        return sds, covariances / sds / sds[:, None]

    def reshaped(self, groups: tuple[int, ...]) -> Moments:
        axes = self.weight.ndim
        return self.regrouped(lambda array: array.reshape((*groups, *array.shape[axes:])))

    def regrouped(self, arrange: Callable[[Array], Array]) -> Moments:
        """With the groups rearranged by a function that acts on an array's leading axes."""
        return Moments(arrange(self.weight), arrange(self.mean), arrange(self.scatter))


def _of_one_group(table: Array, weights: Array | None) -> tuple[Array, ...]:
    """A second pass over the deviations mends the mean's rounding. ``table`` is overwritten."""
    shares = np.ones(table.shape[1]) if weights is None else weights
    total = shares.sum()
    mean = np.zeros(len(table))
    for _ in range(2):
        step = table @ shares / (total or 1)
        table -= step[:, None]
        mean += step
    if weights is not None:
        table *= np.sqrt(weights)
    return np.asarray(total), mean, table @ table.T


def _of_large_groups(
    columns: Sequence[Array] | Array, groups: Groups, size: int, weights: Array | None
) -> tuple[Array, ...]:
    """One matrix product for each group."""
    order = np.argsort(groups, kind="stable")
    ends = np.bincount(groups, minlength=size).cumsum()
    parts = []
    for rows in np.split(order, ends[:-1]):
        if isinstance(columns, np.ndarray):
            table = columns.T.take(rows, axis=0).T
        else:
            table = np.array([column.take(rows) for column in columns], dtype=float)
        parts.append(_of_one_group(table, None if weights is None else weights.take(rows)))
    return tuple(map(np.array, zip(*parts, strict=True)))


def _of_many_groups(
    columns: Sequence[Array] | Array, groups: Groups, size: int, weights: Array | None
) -> tuple[Array, ...]:
    """One pass over the rows for each pair of columns."""

    def sums(values: Array) -> Array:
        weighted = values if weights is None else values * weights
        return np.bincount(groups, weighted, size).astype(float, copy=False)

    total = np.bincount(groups, weights, size).astype(float)
    divisor = np.where(total > 0, total, 1)
    mean = np.zeros((size, len(columns)))
    scatter = np.empty((size, len(columns), len(columns)))
    deviations = []
    for place, column in enumerate(columns):
        for _ in range(2):
            step = sums(column) / divisor
            column = column - step.take(groups)
            mean[:, place] += step
        deviations.append(column)
    for i, j in combinations_with_replacement(range(len(columns)), 2):
        scatter[:, i, j] = scatter[:, j, i] = sums(deviations[i] * deviations[j])
    return total, mean, scatter
