"""Training rows in the order of time, with earlier steps as further columns."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from bnet._support.arrays import Array, Indices
from bnet.data.frames.arrays import as_frame
from bnet.data.frames.frame import Frame
from bnet.data.frames.partitioned import is_dask
from bnet.dataset.cases import Cases, with_cuts
from bnet.dataset.cuts.columns import cut_for_edges
from bnet.dataset.cuts.grades import cut_grades
from bnet.dataset.options import Declared
from bnet.errors import ColumnName, DataError, Option, WrongType
from bnet.graphs.dag import Parents
from bnet.learning.transforms.mapping import with_transforms
from bnet.model.dynamic import interval_of, longest_lag, split_lag
from bnet.model.measurements.transform import Transform
from bnet.model.table import Table
from bnet.model.variable import CutVariable, Variable
from bnet.temporal.inference.refusals import naming_steps
from bnet.temporal.inference.steps import Steps
from bnet.temporal.sequences import Sequences

WITHOUT_EM = (
    " If no variable is hidden, each table can also skip missing values, with ",
    Option("missing", "available"),
    ".",
)
_FAR_APART = 1e3


def in_memory(data: object) -> Frame:
    if is_dask(data):
        raise WrongType("Sequences are learned from in memory. Call the frame's compute() first.")
    return as_frame(data)


@dataclass(frozen=True)
class Series:
    cases: Cases
    """One sequence after another."""
    sequences: Sequences
    frame: Frame

    @classmethod
    def of(cls, cases: Cases, sequences: Sequences, frame: Frame) -> Series:
        """From cases in the order of the frame."""
        columns = {name: sequences.by_step(column) for name, column in cases.columns.items()}
        numbers = {name: sequences.by_step(column) for name, column in cases.measurements.items()}
        weights = None if cases.weights is None else sequences.by_step(cases.weights)
        if weights is not None and not weights.all():
            where = sequences.describe(frame, int(weights.argmin()))
            raise DataError("The weight of ", where, " is 0, but later steps look back to it.")
        cases = replace(cases, columns=columns, measurements=numbers, weights=weights)
        return cls(cases, sequences, frame)

    @cached_property
    def times(self) -> Indices:
        return self.sequences.times()

    def naming_steps(
        self, steps: Steps, tables: Mapping[str, Table]
    ) -> AbstractContextManager[None]:
        return naming_steps(
            steps, tables, partial(self.sequences.describe, self.frame), *WITHOUT_EM
        )

    def check_length(self, lags: int) -> None:
        if self.sequences.lengths.max() <= lags:
            raise DataError(
                f"For a lag of {lags:,}, a sequence needs {lags + 1:,} rows or more, but "
                f"the longest has {self.sequences.lengths.max():,}.",
            )

    def constants(self) -> list[str]:
        """The columns whose known values never change within a sequence."""
        found = []
        for name, column in self.cases.columns.items():
            known = ~self.cases.gaps(name)
            changes = np.diff(column[known])[np.diff(self.sequences.numbers()[known]) == 0]
            if len(changes) and not changes.any():
                found.append(name)
        return found

    def bridged(self, column: Array) -> Array:
        """With a line through each run of gaps, which is level at the ends of a sequence."""
        known = np.flatnonzero(~np.isnan(column))
        if len(known) in (0, len(column)):
            return np.nan_to_num(column)
        places = self.times + _FAR_APART * len(column) * self.sequences.numbers()
        return np.asarray(np.interp(places, places[known], column[known]))

    def copies(self, originals: Mapping[str, str]) -> Cases:
        """Some columns by other names."""
        cases = self.cases

        def among(names: Container[str]) -> dict[str, str]:
            return {name: original for name, original in originals.items() if original in names}

        return Cases(
            {
                name: cases.variables[old].renamed(name)
                for name, old in among(cases.variables).items()
            },
            {name: cases.columns[old] for name, old in originals.items()},
            cases.weights,
            cases.rows,
            frozenset(among(cases.with_gaps)),
            frozenset(among(cases.with_levels)),
            transforms={
                name: cases.transforms[old] for name, old in among(cases.transforms).items()
            },
        )

    def windows(self, names: Iterable[str]) -> Cases:
        """Columns such as ``Rain[t-1]``, for the steps that have all of them in their sequence."""
        parts = {name: split_lag(name) for name in names}
        cases = self.copies({name: variable for name, (variable, _) in parts.items()})
        rows = np.flatnonzero(self.times >= longest_lag(parts))
        columns = {name: cases.columns[name].take(rows - lag) for name, (_, lag) in parts.items()}
        weights = None if cases.weights is None else cases.weights[rows]
        cases = replace(cases, columns=columns, rows=len(rows), weights=weights)
        return replace(
            cases, with_gaps=frozenset(n for n in cases.with_gaps if cases.gaps(n).any())
        )

    @cached_property
    def unknown_switches(self) -> frozenset[str]:
        """The discrete columns with gaps, if Gaussians have some too. Were one of them a parent of
        such a Gaussian, there would be no exact answer."""
        discrete = self.cases.with_gaps.intersection(self.cases.variables)
        return discrete if self.cases.with_gaps - discrete else frozenset()

    def with_transforms(self, transforms: Mapping[str, Transform]) -> Series:
        return replace(self, cases=with_transforms(self.cases, transforms))

    def with_grades_cut(self, parents: Parents, declared: Declared) -> Series:
        """Those with gaps stay Gaussian, since exact answers need the states that choose a row. So
        do those whose interval is a variable."""
        columns = {name: [split_lag(parent)[0] for parent in parents[name]] for name in parents}
        binned = {name for name in self.cases.continuous if interval_of(name) in self.cases.columns}
        declared = replace(declared, continuous=declared.continuous | self.cases.with_gaps | binned)
        return replace(self, cases=cut_grades(self.cases, declared, columns))

    def with_cuts_of(self, other: Series, but: Container[str], missing: str) -> Series:
        """Its measurements cut as in the other series, ``but`` for some."""
        cut = other.cases.variables
        variables = {n: cut[n] for n in self.cases.continuous if n in cut and n not in but}
        return replace(self, cases=with_cuts(self.cases, variables, missing))

    def with_cuts_for(self, parents: Parents, declared: Declared, fine: bool) -> Series:
        """With the cuts that the edges among its columns call for."""
        names = set(parents).union(*parents.values())
        names = {name for name in names if split_lag(name)[0] in self.cases.columns}
        window = {name: [p for p in parents.get(name, ()) if p in names] for name in sorted(names)}
        cut = partial(cut_for_edges, window, declared=declared, fine=fine)
        return self.with_shared_cuts(window, cut, declared.missing)

    def with_intervals(self, parents: Parents, known: Mapping[str, Variable], fine: bool) -> Series:
        """With a column for each parent such as ``interval(Wear)``, whose children guide its cuts
        unless they are ``known``."""
        cases = self.cases
        named = {split_lag(name)[0] for name in set(parents).union(*parents.values())}
        copied = {interval_of(n): n for n in cases.continuous if interval_of(n) in named}
        if taken := sorted(copied.keys() & cases.columns):
            reserved = f" has the name that is kept for the intervals of {copied[taken[0]]!r}."
            raise DataError("The column ", ColumnName(taken[0]), reserved, " Rename it.")
        cases = replace(
            cases,
            columns=cases.columns | {new: cases.columns[old] for new, old in copied.items()},
            with_gaps=cases.with_gaps.union(n for n in copied if copied[n] in cases.with_gaps),
        )
        fixed = {name: known[name] for name in copied if name in known}
        series = replace(self, cases=with_cuts(cases, fixed, "em"))
        guides = {
            child: [parent for parent in family if split_lag(parent)[0] in copied]
            for child, family in parents.items()
            if child not in copied
        }
        return series.with_cuts_for(guides, Declared("em"), fine) if copied else self

    def with_shared_cuts(
        self, names: Iterable[str], cut: Callable[[Cases], Cases], missing: str
    ) -> Series:
        """Where ``cut`` would cut a column or an earlier step of it, cut all its steps alike.

        That can give another Gaussian a discrete child, so it goes on until none is left to cut.
        """
        names = sorted(names, key=lambda name: -split_lag(name)[1])  # the latest step decides
        if not self.cases.continuous:
            return self
        found = cut(self.windows(names)).variables
        variables = {
            variable: CutVariable(variable, found[name].cuts or ())
            for name in names
            if name in found and (variable := split_lag(name)[0]) not in self.cases.variables
        }
        if not variables:
            return self
        series = replace(self, cases=with_cuts(self.cases, variables, missing))
        return series.with_shared_cuts(names, cut, missing)
