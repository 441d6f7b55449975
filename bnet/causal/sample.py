"""The rows that an effect is estimated from."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices
from bnet.dataset.cases import Cases, row_keys
from bnet.dataset.weights import WeightSummary
from bnet.errors import ColumnName, InvalidArgument, Option
from bnet.inference.evidence import indicator
from bnet.model.cuts import Range, as_number
from bnet.model.variable import Variable

_RESAMPLED_CELLS = 2_000_000
_RESAMPLES = (40, 1000)


@dataclass(frozen=True)
class Sample:
    """Each distinct row once and in sorted order, so that the order of the data changes nothing."""

    variables: dict[str, Variable]
    columns: dict[str, Array]
    """Codes or measurements, with NaN for a gap."""
    counts: Array
    """How many independent observations each row stands for."""
    weights: Array
    """The weight of all those together."""
    groups: Array | None = None
    """A number that the rows of one subject share. Such rows are not independent after all."""

    @classmethod
    def of(
        cls,
        cases: Cases,
        names: Sequence[str],
        others: Mapping[str, Array],
        variables: Mapping[str, Variable],
        groups: Array | None,
    ) -> Sample:
        """The ``others``, with their ``variables``, and the ``groups`` are for the rows that have
        some weight."""
        parts = cases.partitions.each(partial(_as_table, names))
        table = np.concatenate([parts[number] for number in sorted(parts)])
        *columns, weights = table[table[:, -1] > 0].T
        are_counts = WeightSummary.of(weights, len(weights)).are_counts
        counts = weights if are_counts else np.ones(len(weights))
        by_name = {**dict(zip(names, columns, strict=True)), **others}
        rows = cls({**cases.variables, **variables}, by_name, counts, weights, groups)
        return rows.only(list(by_name))

    def only(self, names: Sequence[str]) -> Sample:
        """These columns, with the rows that are then alike merged."""
        each = self.weights / self.counts
        keys = [*(self.columns[name] for name in names), each]
        keys += [] if self.groups is None else [self.groups]
        _, first, merged = np.unique(row_keys(keys), return_index=True, return_inverse=True)
        counts = np.bincount(merged, self.counts).astype(float)
        return Sample(
            {name: self.variables[name] for name in names if name in self.variables},
            {name: self.columns[name][first] for name in names},
            counts,
            counts * each[first],
            None if self.groups is None else self.groups[first],
        )

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def shares(self) -> Array:
        return np.asarray(self.weights / self.weights.sum())

    @property
    def size(self) -> float:
        """The number of unweighted rows that would be as precise."""
        return effective_size(self.weights, self.counts)

    @property
    def independent_size(self) -> float:
        """The same, if each group tells no more than one row."""
        return self.size if self.groups is None else effective_size(self.by_group(self.weights), 1)

    @property
    def group_codes(self) -> Indices:
        return np.unique(np.asarray(self.groups), return_inverse=True)[1]

    def by_group(self, values: Array) -> Array:
        """The sum for each group, along the last axis."""
        return np.apply_along_axis(partial(np.bincount, self.group_codes), -1, values)

    def take(self, rows: NDArray[np.bool_]) -> Sample:
        columns = {name: column[rows] for name, column in self.columns.items()}
        groups = None if self.groups is None else self.groups[rows]
        return Sample(self.variables, columns, self.counts[rows], self.weights[rows], groups)

    def with_column(self, name: str, column: Array, variable: Variable | None = None) -> Sample:
        variables = {other: v for other, v in self.variables.items() if other != name}
        if variable is not None:
            variables[name] = variable
        return replace(self, variables=variables, columns=self.columns | {name: column})

    def codes(self, name: str) -> Indices:
        return self.columns[name].astype(np.intp)

    def numbers(self, name: str) -> Array:
        """A column's measurements, or the numbers that its states are."""
        if name not in self.variables:
            return self.columns[name]
        return np.array(list(map(as_number, self.variables[name].states)))[self.codes(name)]

    def holds(self, name: str, finding: Any) -> NDArray[np.bool_]:
        """The rows in which a column has a state, one of several, or a number in a range."""
        variable = self.variables.get(name)
        if isinstance(finding, Range) and (
            not variable or (variable.numbers and not variable.cuts)
        ):
            return (finding.low <= self.numbers(name)) & (self.numbers(name) < finding.high)
        if variable is None:
            raise InvalidArgument(
                ColumnName(name), f" is continuous, so give a range of it in place of {finding!r}, "
                "or name it in ", Option("discrete", ...), ".",
            )  # fmt: skip
        return np.asarray(indicator(variable, finding)[self.codes(name)] > 0)

    def strata(self, names: Sequence[str]) -> Indices:
        """For each row, a number that it shares with the rows that agree in these columns."""
        columns = [self.columns[name] for name in names] or [np.zeros(len(self))]
        return np.unique(row_keys(columns), return_inverse=True)[1]

    @property
    def resamples(self) -> int:
        return int(np.clip(_RESAMPLED_CELLS // len(self), *_RESAMPLES))

    def resampled_weights(self) -> Iterator[Array]:
        """The weights themselves, and then those of each resample: the Bayesian bootstrap."""
        yield self.weights
        random = np.random.default_rng(0)
        codes = None if self.groups is None else self.group_codes
        for _ in range(self.resamples):
            if codes is None:
                yield random.standard_gamma(self.counts) * self.weights / self.counts
            else:
                yield random.standard_exponential(codes.max() + 1)[codes] * self.weights


def effective_size(weights: Array, counts: Array | int) -> float:
    return float(weights.sum() ** 2 / (weights**2 / counts).sum())


def _as_table(names: Sequence[str], cases: Cases) -> Array:
    """The columns of a partition, and then its weights."""
    columns = [np.where(cases.gaps(name), np.nan, cases.columns[name]) for name in names]
    weights = np.ones(cases.rows) if cases.weights is None else cases.weights
    return np.column_stack([*columns, weights])
