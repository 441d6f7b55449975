"""Training data as integer codes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from bnet.data.columns import GAP, Codes
from bnet.data.frames import MANY_ROWS, Frame
from bnet.errors import DataError, warn
from bnet.labels import is_gap, listing
from bnet.learning import states
from bnet.model.encoding import recode, refuse_unknown, used_codes
from bnet.model.rows import Array
from bnet.model.variable import Variable
from bnet.workers import map_in_order


@dataclass(frozen=True)
class Cases:
    variables: dict[str, Variable]
    codes: dict[str, Codes]
    weights: Array | None
    rows: int
    with_gaps: frozenset[str]


def read_cases(
    frame: Frame,
    names: Sequence[str],
    sample_weight: Any,
    *,
    fixed: Mapping[str, Variable],
    growing: Mapping[str, Variable],
    discrete: Collection[str] = (),
    gaps_as_states: bool = False,
) -> Cases:
    """Encode the named columns. Rows of weight zero decide nothing.

    A value outside the ``fixed`` variables' states is an error, while ``growing`` ones gain a
    state for it. Any other variable takes its states from its column.
    """
    if not frame.rows:
        raise DataError("The data has no rows, so there is nothing to count.")
    titles, weights = frame.require(names), frame.weights(sample_weight)
    counted = None if weights is None or weights.all() else weights > 0

    def encode(name: str) -> tuple[Variable, Codes, bool, list[str]]:
        column = frame.column(titles[name])
        variable, twins = fixed.get(name), []
        if variable is None:
            present = column.values
            if not column.declared:
                present = list(compress(present, used_codes(column, counted)))
            present = [value for value in present if not is_gap(value)]
            if name in growing:
                variable = states.grown(growing[name], present, column.declared)
            else:
                variable = states.new_variable(name, present, column.declared, name in discrete)
            twins = [] if column.declared else states.case_twins([*variable.states, *present])
        refuse_unknown(frame, titles[name], column, variable, counted)
        codes = recode(column, variable)
        if codes.min() > GAP:
            return variable, codes, False, twins
        has_gaps = counted is None or bool((codes[counted] == GAP).any())
        if has_gaps and gaps_as_states:
            variable = states.with_missing_state(variable)
        if states.MISSING_STATE in variable.states:
            gap = variable.index(states.MISSING_STATE)
            return variable, recode(column, variable, gap), False, twins
        return variable, codes if has_gaps else np.maximum(codes, 0), has_gaps, twins

    encoded = dict(zip(names, map_in_order(encode, names, frame.rows >= MANY_ROWS), strict=True))
    for name, (variable, _, _, twins) in encoded.items():
        if twins:
            warn(
                f"In {name!r}, the labels {listing(twins)} differ only in letter case. Its states "
                f"are {listing(variable.states)}; fit with states= to merge or separate them."
            )
    return Cases(
        variables={name: parts[0] for name, parts in encoded.items()},
        codes={name: parts[1] for name, parts in encoded.items()},
        weights=weights,
        rows=frame.rows,
        with_gaps=frozenset(name for name, parts in encoded.items() if parts[2]),
    )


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
    table = np.stack([cases.codes[name][rows] for name in names], axis=1)
    keys = table.view(np.dtype((np.void, table.strides[0]))).ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    codes = {name: cases.codes[name][rows[first]] for name in names}
    return codes, np.bincount(inverse, weights[rows]).astype(float)
