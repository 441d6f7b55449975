"""Training data as integer codes and measurements."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet.data.columns import GAP, Codes, Column, code_type
from bnet.data.frames import MANY_ROWS, Frame
from bnet.errors import DataError, warn
from bnet.labels import is_gap, listing
from bnet.learning import states
from bnet.model import encoding
from bnet.model.encoding import Counted
from bnet.model.rows import Array
from bnet.model.variable import MISSING_STATE, Variable
from bnet.workers import map_in_order

_LEAST_ROWS_FOR_IDENTIFIERS = 10


@dataclass(frozen=True)
class Cases:
    variables: dict[str, Variable]
    """The discrete columns."""
    columns: dict[str, NDArray[Any]]
    """Their codes, and the numbers of the continuous ones, in which NaN is a gap."""
    weights: Array | None
    rows: int
    with_gaps: frozenset[str]
    with_levels: frozenset[str] = frozenset()

    @property
    def total_weight(self) -> float:
        return self.rows if self.weights is None else float(self.weights.sum())

    @property
    def continuous(self) -> list[str]:
        return [name for name in self.columns if name not in self.variables]

    @property
    def is_large(self) -> bool:
        return self.rows >= MANY_ROWS

    def shape(self, names: Iterable[str]) -> list[int]:
        return [len(self.variables[name].states) for name in names]

    def gaps(self, *names: str) -> NDArray[np.bool_]:
        """The rows that lack any of these columns."""
        found = np.zeros(self.rows, bool)
        for name in names:
            found |= _gaps(self.columns[name])
        return found

    def take(self, rows: Any) -> "Cases":
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        weights = None if self.weights is None else self.weights.take(rows)
        with_gaps = frozenset(name for name in self.with_gaps if _gaps(columns[name]).any())
        return Cases(self.variables, columns, weights, len(rows), with_gaps)

    def with_column(self, variable: Variable, codes: Codes) -> "Cases":
        variables = self.variables | {variable.name: variable}
        return replace(self, variables=variables, columns=self.columns | {variable.name: codes})

    def only(self, names: Sequence[str]) -> "Cases":
        return replace(
            self,
            variables={name: self.variables[name] for name in names if name in self.variables},
            columns={name: self.columns[name] for name in names},
            with_gaps=self.with_gaps.intersection(names),
        )


def _gaps(column: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(np.isnan(column) if column.dtype.kind == "f" else column == GAP)


class _Encoded(NamedTuple):
    variable: Variable | None
    column: NDArray[Any]
    has_gaps: bool
    has_levels: bool = False
    twins: Sequence[str] = ()


def read_cases(
    frame: Frame,
    names: Sequence[str],
    sample_weight: Any,
    *,
    missing: str,
    fixed: Mapping[str, Variable],
    growing: Mapping[str, Variable] = {},
    discrete: Collection[str] = (),
    continuous: Collection[str] = (),
    may_be_identifiers: Collection[str] = (),
) -> Cases:
    """Encode the named columns. Rows of weight zero decide nothing.

    A value outside the ``fixed`` variables' states is an error, while ``growing`` ones gain a
    state for it; one that is both gains only the levels of a categorical column. Any other
    variable takes its kind and states from its column. Those that ``may_be_identifiers`` are left
    out if they look like one, or are empty.
    """
    if not frame.rows:
        raise DataError("The data has no rows, so there is nothing to count.")
    titles, weights = frame.require(names), frame.weights(sample_weight)
    counted = None if weights is None or weights.all() else weights > 0

    def measured(name: str) -> _Encoded:
        numbers = encoding.read_measurements(frame, titles[name], "", counted)
        return _Encoded(None, numbers, bool(np.isnan(numbers.min())))

    def encode(name: str) -> _Encoded | None:
        title, variable = titles[name], fixed.get(name)
        if variable is not None and name not in growing:
            codes = encoding.read_states(frame, title, variable, "", counted)
            return _settled(variable, codes, counted, missing)
        undecided = name not in growing and name not in discrete
        if name in continuous or (undecided and _is_plainly_continuous(frame, title, counted)):
            return measured(name)
        column, twins = frame.column(title), []
        if variable is None or column.declared:
            if name in may_be_identifiers and _is_identifier(column, counted):
                return None
            present = column.values
            if not column.declared:
                present = list(compress(present, encoding.used_codes(column, counted)))
            present = [value for value in present if not is_gap(value)]
            if not present and name in may_be_identifiers:
                return None
            if name in growing:
                variable = states.grown(growing[name], present, column.declared)
            elif undecided and not column.declared and states.are_measured(present):
                return measured(name)
            else:
                variable = states.new_variable(name, present, column.declared)
            twins = [] if column.declared else states.case_twins(variable.states)
        encoding.refuse_unknown(frame, title, column, variable, counted)
        one = _settled(variable, encoding.recode(column, variable), counted, missing)
        return one._replace(has_levels=column.declared and name not in fixed, twins=twins)

    results = zip(names, map_in_order(encode, names, frame.rows >= MANY_ROWS), strict=True)
    encoded = {name: one for name, one in results if one}
    for name, one in encoded.items():
        if one.twins:
            warn(
                f"In {name!r}, the labels {listing(one.twins)} differ only in letter case or "
                "trailing zeros, and are kept apart. Fit with states= to merge them or confirm it."
            )
    return Cases(
        variables={name: one.variable for name, one in encoded.items() if one.variable},
        columns={name: one.column for name, one in encoded.items()},
        weights=weights,
        rows=frame.rows,
        with_gaps=frozenset(name for name, one in encoded.items() if one.has_gaps),
        with_levels=frozenset(name for name, one in encoded.items() if one.has_levels),
    )


def _is_plainly_continuous(frame: Frame, title: Any, counted: Counted) -> bool:
    """Decided without listing the column's values, unless they might number the rows."""
    numbers = frame.numbers(title)
    if numbers is None:
        return False
    numbers = numbers if counted is None else numbers[counted]
    if states.has_fractions(numbers[:100]):
        return True
    return states.are_measurements(numbers) and states.span(numbers) != len(numbers) - 1


def _settled(variable: Variable, codes: Codes, counted: Counted, missing: str) -> _Encoded:
    """Gaps become a state if that is wanted, and are forgotten in rows that do not count."""
    has_gaps = bool(codes.min() == GAP)
    if has_gaps and counted is not None and not (codes[counted] == GAP).any():
        codes, has_gaps = np.maximum(codes, 0), False
    if has_gaps and (missing == "state" or (missing == "em" and MISSING_STATE in variable.states)):
        variable = states.with_missing_state(variable)
        state = np.array(variable.index(MISSING_STATE), code_type(len(variable.states)))
        codes, has_gaps = np.where(codes == GAP, state, codes), False
    return _Encoded(variable, codes, has_gaps)


def with_cuts(cases: Cases, variables: Sequence[Variable], missing: str) -> Cases:
    """The cases with these continuous columns cut into their variables' intervals."""

    def encode(variable: Variable) -> _Encoded:
        codes = encoding.interval_codes(cases.columns[variable.name], variable.cuts or ())
        return _settled(variable, codes, None, missing)

    results = map_in_order(encode, variables, cases.is_large)
    cut = {variable.name: one for variable, one in zip(variables, results, strict=True)}
    known = cases.variables | {name: one.variable for name, one in cut.items() if one.variable}
    return replace(
        cases,
        variables={name: known[name] for name in cases.columns if name in known},
        columns=cases.columns | {name: one.column for name, one in cut.items()},
        with_gaps=cases.with_gaps - {name for name, one in cut.items() if not one.has_gaps},
    )


def _is_identifier(column: Column, counted: Counted) -> bool:
    rows = len(column.codes) if counted is None else int(counted.sum())
    if rows < _LEAST_ROWS_FOR_IDENTIFIERS or 2 * len(column.values) <= rows:
        return False
    used = compress(column.values, encoding.used_codes(column, counted))
    values = [value for value in used if not is_gap(value)]
    return states.identify_rows(values, rows)


def with_hidden(cases: Cases, hidden: Mapping[str, Variable]) -> Cases:
    """The cases with a column of nothing but gaps for each hidden variable."""
    return replace(
        cases,
        variables={**cases.variables, **hidden},
        columns=cases.columns | dict.fromkeys(hidden, np.broadcast_to(np.int8(GAP), cases.rows)),
        with_gaps=cases.with_gaps.union(hidden),
    )


def distinct_rows(
    cases: Cases, names: Sequence[str], weights: Array
) -> tuple[dict[str, NDArray[Any]], Array]:
    """Each distinct row of the named columns once, in sorted order, with its total weight."""
    rows = np.flatnonzero(weights)
    if not names:
        return {}, weights.sum(keepdims=True)
    keys = row_keys([cases.columns[name][rows] for name in names])
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    codes = {name: cases.columns[name][rows[first]] for name in names}
    return codes, np.bincount(inverse, weights[rows]).astype(float)


def in_sorted_order(cases: Cases) -> Cases:
    """Random draws over these rows do not depend on the order in which they were given."""
    rows = np.arange(cases.rows)
    if cases.weights is not None:
        rows = np.argsort(cases.weights)[np.count_nonzero(cases.weights == 0) :]
    keys = row_keys([column[rows] for column in cases.columns.values()])
    return cases.take(rows[np.argsort(keys, kind="stable")])


def row_keys(columns: Sequence[NDArray[Any]]) -> NDArray[np.void]:
    table = np.stack(columns, axis=1)
    return table.view(np.dtype((np.void, table.itemsize * len(columns)))).ravel()
