"""Training data as integer codes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet.data.columns import GAP, Codes, Column
from bnet.data.frames import MANY_ROWS, Frame
from bnet.errors import DataError, warn
from bnet.labels import is_gap, listing
from bnet.learning import states
from bnet.model.encoding import recode, refuse_unknown, used_codes
from bnet.model.rows import Array
from bnet.model.variable import Variable
from bnet.workers import map_in_order

_LEAST_ROWS_FOR_IDENTIFIERS = 10


@dataclass(frozen=True)
class Cases:
    variables: dict[str, Variable]
    codes: dict[str, Codes]
    weights: Array | None
    rows: int
    with_gaps: frozenset[str]
    with_levels: frozenset[str] = frozenset()

    @property
    def total_weight(self) -> float:
        return self.rows if self.weights is None else float(self.weights.sum())

    def shape(self, names: Iterable[str]) -> list[int]:
        return [len(self.variables[name].states) for name in names]

    def take(self, rows: Any) -> "Cases":
        codes = {name: column.take(rows) for name, column in self.codes.items()}
        weights = None if self.weights is None else self.weights.take(rows)
        with_gaps = frozenset(name for name in self.with_gaps if codes[name].min() == GAP)
        return Cases(self.variables, codes, weights, len(rows), with_gaps)


class _Encoded(NamedTuple):
    variable: Variable
    codes: Codes
    has_gaps: bool
    has_levels: bool
    twins: list[str]


def read_cases(
    frame: Frame,
    names: Sequence[str],
    sample_weight: Any,
    *,
    missing: str,
    fixed: Mapping[str, Variable],
    growing: Mapping[str, Variable] = {},
    discrete: Collection[str] = (),
    may_be_identifiers: Collection[str] = (),
) -> Cases:
    """Encode the named columns. Rows of weight zero decide nothing.

    A value outside the ``fixed`` variables' states is an error, while ``growing`` ones gain a
    state for it; one that is both gains only the levels of a categorical column. Any other
    variable takes its states from its column. Those that ``may_be_identifiers`` are left out if
    they look like one.
    """
    if not frame.rows:
        raise DataError("The data has no rows, so there is nothing to count.")
    titles, weights = frame.require(names), frame.weights(sample_weight)
    counted = None if weights is None or weights.all() else weights > 0

    def encode(name: str) -> _Encoded | None:
        column = frame.column(titles[name])
        variable, twins = fixed.get(name), []
        if variable is None or (column.declared and name in growing):
            if name in may_be_identifiers and _is_identifier(column, counted):
                return None
            present = column.values
            if not column.declared:
                present = list(compress(present, used_codes(column, counted)))
            present = [value for value in present if not is_gap(value)]
            if name in growing:
                variable = states.grown(growing[name], present, column.declared)
            else:
                variable = states.new_variable(name, present, column.declared, name in discrete)
            twins = [] if column.declared else states.case_twins(variable.states)
        refuse_unknown(frame, titles[name], column, variable, counted)
        codes = recode(column, variable)
        has_gaps = codes.min() == GAP
        if has_gaps and counted is not None and not (codes[counted] == GAP).any():
            codes, has_gaps = np.maximum(codes, 0), False
        keeps_gaps = missing == "em" and states.MISSING_STATE in variable.states
        if has_gaps and (missing == "state" or keeps_gaps):
            variable = states.with_missing_state(variable)
            codes, has_gaps = recode(column, variable, variable.index(states.MISSING_STATE)), False
        return _Encoded(variable, codes, has_gaps, column.declared and name not in fixed, twins)

    results = zip(names, map_in_order(encode, names, frame.rows >= MANY_ROWS), strict=True)
    encoded = {name: one for name, one in results if one}
    for name, one in encoded.items():
        if one.twins:
            warn(
                f"In {name!r}, the labels {listing(one.twins)} differ only in letter case or "
                "trailing zeros, and are kept apart. Fit with states= to merge them or confirm it."
            )
    return Cases(
        variables={name: one.variable for name, one in encoded.items()},
        codes={name: one.codes for name, one in encoded.items()},
        weights=weights,
        rows=frame.rows,
        with_gaps=frozenset(name for name, one in encoded.items() if one.has_gaps),
        with_levels=frozenset(name for name, one in encoded.items() if one.has_levels),
    )


def _is_identifier(column: Column, counted: NDArray[np.bool_] | None) -> bool:
    rows = len(column.codes) if counted is None else int(counted.sum())
    if rows < _LEAST_ROWS_FOR_IDENTIFIERS or 2 * len(column.values) <= rows:
        return False
    values = [v for v in compress(column.values, used_codes(column, counted)) if not is_gap(v)]
    return states.identify_rows(values, rows)


def with_hidden(cases: Cases, hidden: Mapping[str, Variable]) -> Cases:
    """The cases with a column of nothing but gaps for each hidden variable."""
    return replace(
        cases,
        variables={**cases.variables, **hidden},
        codes=cases.codes | dict.fromkeys(hidden, np.broadcast_to(np.int8(GAP), cases.rows)),
        with_gaps=cases.with_gaps.union(hidden),
    )


def distinct_rows(
    cases: Cases, names: Sequence[str], weights: Array
) -> tuple[dict[str, Codes], Array]:
    """Each distinct row of the named columns once, in sorted order, with its total weight."""
    rows = np.flatnonzero(weights)
    if not names:
        return {}, weights.sum(keepdims=True)
    keys = row_keys([cases.codes[name][rows] for name in names])
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    codes = {name: cases.codes[name][rows[first]] for name in names}
    return codes, np.bincount(inverse, weights[rows]).astype(float)


def in_sorted_order(cases: Cases) -> Cases:
    """Random draws over these rows do not depend on the order in which they were given."""
    rows = np.arange(cases.rows)
    if cases.weights is not None:
        rows = np.argsort(cases.weights)[np.count_nonzero(cases.weights == 0) :]
    keys = row_keys([column[rows] for column in cases.codes.values()])
    return cases.take(rows[np.argsort(keys, kind="stable")])


def row_keys(columns: Sequence[Codes]) -> NDArray[np.void]:
    table = np.stack(columns, axis=1)
    return table.view(np.dtype((np.void, table.itemsize * len(columns)))).ravel()
