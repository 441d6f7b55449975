"""Choose and count the regressions that refine a network's answers about measurements.

Each is counted on the rows that have all its terms, so it affords only some that have gaps.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices
from bnet.data.frames.columns import GAP
from bnet.dataset.cases import Cases
from bnet.dataset.sample import as_measured, distinct_sample
from bnet.graphs.dag import neighbours_in
from bnet.inference.refining.refiner import Refiner
from bnet.inference.refining.regression import COLLINEAR, LEAST_VARIANCE, sweep
from bnet.model.cuts import LARGEST
from bnet.model.moments import Moments
from bnet.model.record import NetworkRecord
from bnet.model.refinement import MOST_TERMS, Refinement, Term, interval_count, term_values
from bnet.model.variable import MISSING_STATE, Variable

_MOST_SAMPLE_ROWS = 10_000
_MOST_STATES = 32
_MOST_CANDIDATES = 100
_LEAST_ROWS = 30
_ROWS_PER_TERM = 4
_PRIOR_ROWS = 3  # imagined in each group, with just the error that is claimed
_LEAST_STATE_FACTOR = 2
_BLOCK_CELLS = 2**21


def with_refinements(record: NetworkRecord, cases: Cases, across_graph: bool) -> NetworkRecord:
    """A network that was fitted to the cases, with the regressions that can refine its answers.

    Unless they reach ``across_graph``, they read only a variable's parents and children, and so
    break no independence that the graph states.
    """
    variables = _variables(record)
    targets = [n for n, v in variables.items() if v.summary and MISSING_STATE not in v.states]
    cut = {name for name, variable in variables.items() if variable.summary}
    targets += [n for n in cases.continuous if not cut.isdisjoint(record.parents[n])]
    inputs: Mapping[str, Set[str]] = dict.fromkeys(targets, cases.columns.keys())
    if targets and not across_graph:
        neighbours = neighbours_in(record.parents)
        measurements = {*cut, *cases.continuous}
        inputs = {
            name: cases.columns.keys() & neighbours[name]
            for name in targets
            if not measurements.isdisjoint(neighbours[name])
        }
    if not inputs:
        return record
    sample = _sample(cases, set(inputs).union(*inputs.values()))
    terms = _chosen_terms(sample, inputs)
    kept = {}
    for name, moments in _count(terms, cases):
        factors = np.ones(interval_count(record.tables[name]))
        refinement = Refinement(terms[name], moments, factors, {})
        if Refiner(name, refinement, variables).is_noticeable():
            kept[name] = _tried(refinement, name, variables, sample, share=1)
    return replace(record, provenance=replace(record.provenance, refinements=kept))


def with_more_rows(record: NetworkRecord, cases: Cases) -> NetworkRecord:
    """Count the cases into a network's regressions. Rows in which anything was set are left out."""
    known, variables = record.provenance.refinements, _variables(record)
    if not known:
        return record
    sample = _sample(cases, cases.columns)
    summed = {}
    for name, added in _count({name: old.terms for name, old in known.items()}, cases):
        if MISSING_STATE not in record.tables[name].states:
            old = known[name]
            share = cases.total_weight / (cases.total_weight + float(old.moments.weight))
            new = old._replace(moments=old.moments + added)
            summed[name] = _tried(new, name, variables, sample, share)
    return replace(record, provenance=replace(record.provenance, refinements=summed))


def _variables(record: NetworkRecord) -> dict[str, Variable]:
    return {name: table.variable for name, table in record.tables.items() if table.variable}


def _sample(cases: Cases, names: Iterable[str]) -> Cases:
    """Distinct rows, since a copy of a row is no further evidence of a relation."""
    cases = cases.only(sorted(names))
    most = min(_MOST_SAMPLE_ROWS, _BLOCK_CELLS // len(cases.columns))
    return _only_observed(distinct_sample(cases.made_of(cases.partitions.map(as_measured)), most))


def _only_observed(rows: Cases) -> Cases:
    for name in rows.set_variables:
        rows = rows.counted_for(name)
    return rows


def _tried(
    refinement: Refinement, name: str, variables: Mapping[str, Variable], rows: Cases, share: float
) -> Refinement:
    """With factors for the groups of these rows in which it errs by more than it claims.

    That shows noise which grows with size, a label with a rule of its own, and rows with gaps that
    are unlike the rest. The rows are this ``share`` of all that the network has seen.
    """
    refiner = Refiner(name, refinement, variables)
    predictions = refiner.predict(rows.columns, rows.rows)
    misses = (rows.columns[name] - refiner.centres[-1]) / refiner.sds[-1] - predictions.numbers
    read = np.flatnonzero((predictions.blurs > 0) & ~np.isnan(misses))
    excesses = share * (misses[read] ** 2 / predictions.errors[read] - 1)

    def factors(codes: NDArray[Any], size: int) -> Array:
        is_known = codes[read] != GAP
        groups = codes[read][is_known]
        counts = np.bincount(groups, minlength=size) + _PRIOR_ROWS
        return np.asarray(1 + np.bincount(groups, excesses[is_known], size) / counts).clip(
            max=LARGEST
        )

    by_interval = factors(refiner.intervals_of(predictions), len(refinement.interval_factors))
    by_state = dict(refinement.state_factors)
    for label, variable in rows.variables.items():
        if variable.cuts is None:
            found = factors(rows.columns[label], len(variable.states))
            for place in np.flatnonzero(found > _LEAST_STATE_FACTOR):
                term = Term(label, variable.states[place])
                by_state[term] = max(by_state.get(term, 1), found.item(place))
    by_interval = np.maximum(refinement.interval_factors, by_interval)
    return refinement._replace(interval_factors=by_interval, state_factors=by_state)


def _chosen_terms(sample: Cases, inputs: Mapping[str, Set[str]]) -> dict[str, tuple[Term, ...]]:
    terms = [
        term for name in sample.columns for term in _terms_of(name, sample.variables.get(name))
    ]
    values = term_values(terms, sample.columns, sample.variables, sample.rows)
    is_gap = np.isnan(values)
    means = np.nansum(values, axis=1) / (~is_gap).sum(axis=1).clip(min=1)
    filled = Moments.of(np.where(is_gap, means[:, None], values), None, (), None)
    _, correlations = filled.sds_and_correlations()
    chosen = {}
    for target, term in enumerate(terms):
        if term.name in inputs:
            candidates = np.flatnonzero([other.name in inputs[term.name] for other in terms])
            ranked = _ranked(correlations, target, candidates, sample.rows)
            if places := _affordable(ranked, is_gap, target):
                chosen[term.name] = tuple([terms[place] for place in places])
    return chosen


def _terms_of(name: str, variable: Variable | None) -> list[Term]:
    if variable is None or variable.cuts is not None:
        return [Term(name)]
    states = [state for state in variable.states if state != MISSING_STATE]
    if len(states) <= 2:
        return [Term(name, states[-1])]
    indicators = [Term(name, state) for state in states] if len(states) <= _MOST_STATES else []
    return [Term(name), *indicators] if variable.numbers else indicators


def _ranked(correlations: Array, target: int, candidates: Indices, rows: int) -> list[int]:
    """The terms that forward selection takes, and then others that may stand in for them.

    Some terms tell only together, so the selection goes on, and is then cut back. Its price is
    BIC's, and that of naming one term among so many.
    """
    candidates = candidates[candidates != target]
    strengths = np.abs(correlations[target, candidates]).round(9)
    by_strength = candidates[np.argsort(-strengths, kind="stable")].tolist()
    places = [*by_strength[:_MOST_CANDIDATES], target]
    matrix = correlations[np.ix_(places, places)]
    steps: list[int] = []
    costs = [0.0]
    price = np.log(rows * len(correlations))
    while len(steps) < min(MOST_TERMS, rows // _ROWS_PER_TERM):
        left = matrix.diagonal()[:-1]
        gains = matrix[-1, :-1] ** 2 / np.where(left > COLLINEAR, left, np.inf)
        if not gains.any():
            break
        best = int(gains.round(12).argmax())
        sweep(matrix, best, np.empty(len(places)))
        steps.append(places[best])
        costs.append(rows * np.log(max(matrix[-1, -1], LEAST_VARIANCE)) + len(steps) * price)
    selected = steps[: np.argmin(costs)]
    others = [at for at in by_strength[:MOST_TERMS] if at not in selected]
    return [*selected, *others][:MOST_TERMS] if selected else []


def _affordable(ranked: list[int], is_gap: NDArray[np.bool_], target: int) -> list[int]:
    """Those that leave enough complete rows."""
    is_complete = ~is_gap[target]
    kept: list[int] = []
    for term in ranked:
        left = is_complete & ~is_gap[term]
        if np.count_nonzero(left) >= max(_ROWS_PER_TERM * (len(kept) + 1), _LEAST_ROWS):
            kept.append(term)
            is_complete = left
    return kept


def _count(terms: Mapping[str, Sequence[Term]], cases: Cases) -> list[tuple[str, Moments]]:
    """Regressions that have the same columns with gaps share their rows, and one count."""
    families = {name: (*terms[name], Term(name)) for name in terms}
    gaps = {name: cases.with_gaps & {term.name for term in families[name]} for name in terms}
    groups: dict[frozenset[str], list[Term]] = {}
    for name, family in families.items():
        groups[gaps[name]] = list(dict.fromkeys([*groups.get(gaps[name], ()), *family]))
    moments = cases.total(partial(_moments, groups)) if groups else {}
    return [
        (name, moments[gaps[name]].of_columns(list(map(groups[gaps[name]].index, family))))
        for name, family in families.items()
    ]


def _moments(
    groups: Mapping[frozenset[str], list[Term]], partition: Cases
) -> dict[frozenset[str], Moments]:
    totals = {gaps: Moments.empty((), len(terms)) for gaps, terms in groups.items()}
    measured = _only_observed(as_measured(partition))
    for block in measured.blocks(_BLOCK_CELLS // len(measured.columns) + 1):
        for gaps, terms in groups.items():
            values = term_values(terms, block.columns, block.variables, block.rows)
            rows = np.flatnonzero(~np.isnan(values).any(axis=0))
            weights = None if block.weights is None else block.weights[rows]
            totals[gaps] += Moments.of(values.take(rows, axis=1), None, (), weights)
    return totals
