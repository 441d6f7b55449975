"""Training data as integer codes and measurements."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.threads import map_in_order
from bnet.data.frames.columns import GAP, Codes, code_type
from bnet.data.frames.frame import MANY_ROWS
from bnet.data.frames.partitions import OnePartition, Partitions, Result
from bnet.dataset.encoding import interval_codes
from bnet.dataset.experiments import Experiment
from bnet.dataset.states import with_missing_state
from bnet.model.measurements.transform import Transform
from bnet.model.variable import MISSING_STATE, Variable


@dataclass(frozen=True)
class Cases:
    """Encoded rows in memory, which are one partition.

    Code that reads them only through ``partitions`` or ``total`` also serves ``PartitionedCases``.
    """

    variables: dict[str, Variable]
    """The discrete columns."""
    columns: dict[str, NDArray[Any]]
    """Their codes, and the numbers of the continuous ones, in which NaN is a gap."""
    weights: Array | None
    rows: int
    with_gaps: frozenset[str]
    with_levels: frozenset[str] = frozenset()
    """The columns whose states are the levels of a categorical type."""
    measurements: Mapping[str, Array] = field(default_factory=dict)
    """In a partition, the numbers behind the codes of the columns that were cut, and behind the
    scores of those that were transformed."""
    transforms: Mapping[str, Transform] = field(default_factory=dict)
    """For each continuous column that was put on another scale, its transform."""
    experiments: tuple[Experiment, ...] = ()
    """The groups of variables that some rows set, if the user gave ``interventions``."""
    experiment_codes: Codes | None = None
    """Each row's position in ``experiments``."""
    rows_per_weight: float | None = None
    """The scale for the weights of any later rows of the same model, once weights have set one."""

    @property
    def partitions(self) -> Partitions[Cases]:
        return OnePartition(self)

    def total(self, function: Callable[[Cases], Result]) -> Result:
        return self.partitions.total(function)

    def made_of(self, partitions: Partitions[Cases], **facts: Any) -> Cases:
        """Cases made of other partitions. ``facts`` are new values for fields."""
        return partitions.total(lambda partition: replace(partition, **facts))

    def changed(self, columns: Callable[[Cases], dict[str, Any]], **facts: Any) -> Cases:
        """Replace each partition's columns. ``facts`` are new values for the other fields."""
        return replace(self, columns=columns(self), **facts)

    def kept(self) -> Cases:
        """The same cases, read and encoded only once however many passes follow."""
        return self

    @property
    def is_weighted(self) -> bool:
        return self.weights is not None

    @property
    def total_weight(self) -> float:
        return self.rows if self.weights is None else float(self.weights.sum())

    @property
    def least_weight(self) -> float:
        """The smallest weight above 0."""
        return 1 if self.weights is None else float(self.weights[self.weights > 0].min())

    @property
    def continuous(self) -> list[str]:
        return [name for name in self.columns if name not in self.variables]

    @property
    def is_large(self) -> bool:
        return self.rows >= MANY_ROWS

    @property
    def set_variables(self) -> list[str]:
        """The variables that an intervention set in some row."""
        return sorted(frozenset().union(*self.experiments).intersection(self.columns))

    @property
    def always_set(self) -> list[str]:
        """The variables that were set in every row, so that no row counts for their tables."""
        everywhere = frozenset.intersection(*self.experiments) if self.experiments else ()
        return [name for name in self.set_variables if name in everywhere]

    def was_set(self, name: str) -> NDArray[np.bool_]:
        """The rows of a partition in which a variable was set."""
        if self.experiment_codes is None:
            return np.zeros(self.rows, bool)
        by_experiment = np.array([name in experiment for experiment in self.experiments])
        return by_experiment.take(self.experiment_codes)

    def counted_for(self, name: str) -> Cases:
        """The rows that count for a variable's own table: those in which it was not set."""
        if not any(name in experiment for experiment in self.experiments):
            return self
        return self.take(np.flatnonzero(~self.was_set(name)))

    def shape(self, names: Iterable[str]) -> list[int]:
        return [len(self.variables[name].states) for name in names]

    def only(self, names: Sequence[str]) -> Cases:
        return self.changed(
            lambda partition: {name: partition.columns[name] for name in names},
            variables={name: self.variables[name] for name in names if name in self.variables},
            with_gaps=self.with_gaps.intersection(names),
        )

    def gaps(self, *names: str) -> NDArray[np.bool_]:
        """The rows of a partition that lack any of these columns."""
        is_gap = np.zeros(self.rows, bool)
        for name in names:
            column = self.columns[name]
            is_gap |= np.isnan(column) if column.dtype.kind == "f" else column == GAP
        return is_gap

    def only_counting(self, rows: NDArray[np.bool_]) -> Cases:
        """A partition in which the other rows have no weight."""
        weights = 1.0 if self.weights is None else self.weights
        return replace(self, weights=np.where(rows, weights, 0.0))

    def take(self, rows: Any) -> Cases:
        """Some rows of a partition, without its ``measurements``."""
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        weights = None if self.weights is None else self.weights.take(rows)
        codes = None if self.experiment_codes is None else self.experiment_codes.take(rows)
        return replace(
            self,
            columns=columns,
            weights=weights,
            rows=len(rows),
            experiment_codes=codes,
            measurements={},
        )

    def blocks(self, rows: int) -> Iterator[Cases]:
        """A partition in parts of so many rows, without its ``measurements``."""
        for start in range(0, self.rows, rows):
            yield self.take(np.arange(start, min(start + rows, self.rows)))

    def with_column(self, variable: Variable, codes: Codes) -> Cases:
        """A partition with one more column."""
        variables = self.variables | {variable.name: variable}
        return replace(self, variables=variables, columns=self.columns | {variable.name: codes})


@dataclass(frozen=True, kw_only=True)
class PartitionedCases(Cases):
    """Encoded rows on a cluster or in a file. Its ``columns`` have no rows, and only give names."""

    source: Partitions[Cases]
    least_and_total: tuple[float, float] | None
    """Of the weights, or None if the rows have none."""

    @property
    def partitions(self) -> Partitions[Cases]:
        return self.source

    def made_of(self, partitions: Partitions[Cases], **facts: Any) -> Cases:
        shared = {key: fact for key, fact in facts.items() if key != "rows"}
        return replace(self, source=partitions.map(partial(replace, **shared)), **facts)

    def changed(self, columns: Callable[[Cases], dict[str, Any]], **facts: Any) -> Cases:
        without_rows = Cases(self.variables, self.columns, None, 0, self.with_gaps)
        source = self.source.map(lambda partition: partition.changed(columns, **facts))
        return replace(self, source=source, columns=columns(without_rows), **facts)

    def kept(self) -> Cases:
        return replace(self, source=self.source.kept())

    def counted_for(self, name: str) -> Cases:
        if name not in self.set_variables:
            return self
        source = self.source.map(lambda partition: partition.counted_for(name))
        sizes = source.each(lambda partition: (partition.rows, partition.total_weight))
        rows, weight = map(sum, zip(*sizes.values(), strict=True))
        weights = self.least_and_total and (self.least_weight, weight)
        source = source.only({number for number, (_, weight) in sizes.items() if weight})
        return replace(self, source=source, rows=int(rows), least_and_total=weights)

    @property
    def is_weighted(self) -> bool:
        return self.least_and_total is not None

    @property
    def total_weight(self) -> float:
        return self.least_and_total[1] if self.least_and_total else self.rows

    @property
    def least_weight(self) -> float:
        return self.least_and_total[0] if self.least_and_total else 1


def with_gaps_as_state(cases: Cases, missing: str) -> Cases:
    """Recode gaps as the state "(missing)", if ``missing`` says so or a variable already has it."""
    changed = {
        name: with_missing_state(variable)
        for name, variable in cases.variables.items()
        if name in cases.with_gaps
        and (missing == "state" or (missing == "em" and MISSING_STATE in variable.states))
    }

    def recoded(partition: Cases) -> dict[str, Any]:
        columns = dict(partition.columns)
        for name, variable in changed.items():
            state = np.array(variable.index(MISSING_STATE), code_type(len(variable.states)))
            columns[name] = np.where(columns[name] == GAP, state, columns[name])
        return columns

    with_gaps = cases.with_gaps.difference(changed)
    variables = cases.variables | changed
    return cases.changed(recoded, variables=variables, with_gaps=with_gaps) if changed else cases


def with_cuts(cases: Cases, variables: Mapping[str, Variable], missing: str) -> Cases:
    """The cases with these continuous columns cut into their variables' intervals."""
    if not variables:
        return cases

    def recoded(partition: Cases) -> dict[str, Any]:
        def codes(name: str) -> Codes:
            return interval_codes(partition.columns[name], variables[name].cuts or ())

        cut = map_in_order(codes, variables, partition.is_large)
        return partition.columns | dict(zip(variables, cut, strict=True))

    def keeping_numbers(partition: Cases) -> Cases:
        numbers = {name: partition.columns[name] for name in variables}
        return replace(partition, measurements={**partition.measurements, **numbers})

    cases = cases.made_of(cases.partitions.map(keeping_numbers))
    known = {**cases.variables, **variables}
    known = {name: known[name] for name in cases.columns if name in known}
    return with_gaps_as_state(cases.changed(recoded, variables=known), missing)


def with_hidden(cases: Cases, hidden: Mapping[str, Variable]) -> Cases:
    """The cases with a column of nothing but gaps for each hidden variable."""
    if not hidden:
        return cases
    return cases.changed(
        lambda partition: (
            partition.columns | dict.fromkeys(hidden, np.broadcast_to(np.int8(GAP), partition.rows))
        ),
        variables={**cases.variables, **hidden},
        with_gaps=cases.with_gaps.union(hidden),
    )


def distinct_rows(cases: Cases, names: Sequence[str]) -> tuple[dict[str, NDArray[Any]], Array]:
    """Each distinct row of the named columns once, in sorted order, with its total weight."""
    weights = np.ones(cases.rows) if cases.weights is None else cases.weights
    if not names:
        return {}, weights.sum(keepdims=True)
    rows = np.flatnonzero(weights)
    keys = row_keys([cases.columns[name][rows] for name in names])
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    codes = {name: cases.columns[name][rows[first]] for name in names}
    return codes, np.bincount(inverse, weights[rows]).astype(float)


def in_sorted_order(cases: Cases) -> Cases:
    """Sort a partition's rows, so that random draws over them ignore the order they came in."""
    rows = np.arange(cases.rows)
    if cases.weights is not None:
        rows = np.argsort(cases.weights)[np.count_nonzero(cases.weights == 0) :]
    columns = [*cases.columns.values(), cases.experiment_codes]
    keys = row_keys([column[rows] for column in columns if column is not None])
    return cases.take(rows[np.argsort(keys, kind="stable")])


def row_keys(columns: Sequence[NDArray[Any]]) -> NDArray[np.void]:
    """Each row as one string of bytes, which numpy can sort and compare."""
    table = np.stack(columns, axis=1)
    return table.view(np.dtype((np.void, table.itemsize * len(columns)))).ravel()
