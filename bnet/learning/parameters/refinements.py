"""Choose and count the regressions that refine a learned network's answers about cut variables.

Each is counted on the rows that have all its terms, so it affords only some that have gaps.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bnet._support.arrays import Array
from bnet.dataset.cases import Cases
from bnet.dataset.sample import as_measured, even_sample
from bnet.inference.refining.refiner import Refiner
from bnet.inference.refining.regression import COLLINEAR, LEAST_VARIANCE, sweep
from bnet.model.moments import Moments
from bnet.model.record import NetworkRecord
from bnet.model.refinement import MOST_TERMS, Refinement, Term, term_values
from bnet.model.variable import MISSING_STATE, Variable

_MOST_SAMPLE_ROWS = 3000
_MOST_STATES = 32
_MOST_CANDIDATES = 100
_LEAST_ROWS = 30
_ROWS_PER_TERM = 4
_MOST_HIDDEN_ERROR = 1.5
_BLOCK_CELLS = 2**21


def with_refinements(record: NetworkRecord, cases: Cases) -> NetworkRecord:
    """A network that was fitted to the cases, with the regressions that can refine its answers."""
    variables = {name: table.variable for name, table in record.tables.items() if table.variable}
    targets = {name for name, variable in variables.items() if variable.summary}
    if not targets:
        return record
    sample = even_sample(cases.only(sorted(cases.columns)), _MOST_SAMPLE_ROWS)
    terms = _chosen_terms(sample, targets)
    counted = {name: Refinement(terms[name], moments) for name, moments in _count(terms, cases)}
    useful = {
        name: refinement
        for name, refinement in counted.items()
        if Refiner(variables[name], refinement, variables).refines_a_whole_row()
    }
    return replace(record, provenance=replace(record.provenance, refinements=useful))


def with_more_rows(record: NetworkRecord, cases: Cases) -> NetworkRecord:
    """With the cases counted into its regressions, but for any in which something was set."""
    known = record.provenance.refinements
    added = _count({name: refinement.terms for name, refinement in known.items()}, cases)
    summed = {name: known[name]._replace(moments=known[name].moments + new) for name, new in added}
    return replace(record, provenance=replace(record.provenance, refinements=summed))


def _chosen_terms(sample: Cases, targets: set[str]) -> dict[str, tuple[Term, ...]]:
    terms = [
        term for name in sample.columns for term in _terms_of(name, sample.variables.get(name))
    ]
    values = term_values(terms, sample.columns, sample.variables, sample.rows)
    is_gap = np.isnan(values)
    means = np.nansum(values, axis=1) / (~is_gap).sum(axis=1).clip(min=1)
    filled = Moments.of(np.where(is_gap, means[:, None], values), None, (), None)
    sds, correlations = filled.sds_and_correlations()
    scores = (values - means[:, None]) / sds[:, None]
    chosen = {}
    for target, term in enumerate(terms):
        if term.name in targets:
            telling, spare = _ranked(correlations, target, sample.rows)
            if places := _affordable(telling, spare, scores, target):
                chosen[term.name] = tuple([terms[place] for place in places])
    return chosen


def _terms_of(name: str, variable: Variable | None) -> list[Term]:
    if variable is None:
        return [Term(name)]
    states = [state for state in variable.states if state != MISSING_STATE]
    if len(states) <= 2:
        return [Term(name, states[-1])]
    indicators = [Term(name, state) for state in states] if len(states) <= _MOST_STATES else []
    return [Term(name), *indicators] if variable.numbers else indicators


def _ranked(correlations: Array, target: int, rows: int) -> tuple[list[int], list[int]]:
    """The terms that forward selection takes, and others that may stand in for them, best first.

    Some terms tell only together, so the selection goes on, and is then cut back by BIC.
    """
    strengths = np.abs(correlations[target]).round(9)
    by_strength = [at for at in np.argsort(-strengths, kind="stable").tolist() if at != target]
    places = [*by_strength[:_MOST_CANDIDATES], target]
    matrix = correlations[np.ix_(places, places)]
    steps: list[int] = []
    costs = [0.0]
    while len(steps) < min(MOST_TERMS, rows // _ROWS_PER_TERM):
        left = matrix.diagonal()[:-1]
        gains = matrix[-1, :-1] ** 2 / np.where(left > COLLINEAR, left, np.inf)
        if not gains.any():
            break
        best = int(gains.round(12).argmax())
        sweep(matrix, best, np.empty(len(places)))
        steps.append(places[best])
        costs.append(rows * np.log(max(matrix[-1, -1], LEAST_VARIANCE)) + len(steps) * np.log(rows))
    telling = steps[: np.argmin(costs)]
    return telling, [at for at in places[:MOST_TERMS] if at not in (*telling, target)]


def _affordable(telling: list[int], spare: list[int], scores: Array, target: int) -> list[int]:
    """Those that leave enough rows, and no rows that are easier to predict than the rest."""
    rows = np.flatnonzero(~np.isnan(scores[target]))
    ranked = [*telling, *spare][:MOST_TERMS] if telling else []
    kept: list[int] = []
    for term in sorted(ranked, key=lambda at: np.isnan(scores[at, rows]).any()):
        left = rows[~np.isnan(scores[term, rows])]
        if len(left) < max(_ROWS_PER_TERM * (len(kept) + 1), _LEAST_ROWS):
            continue
        if len(left) < len(rows):
            family = scores[[*kept, target]]
            if _error(family[:, rows]) > _MOST_HIDDEN_ERROR * _error(family[:, left]):
                continue
        kept.append(term)
        rows = left
    return sorted(kept, key=ranked.index)


def _error(lines: Array) -> float:
    """The variance of the last line, given the others."""
    scatter = Moments.of(lines, None, (), None).scatter
    slopes = np.linalg.lstsq(scatter[:-1, :-1], scatter[:-1, -1])[0]
    error = (scatter[-1, -1] - slopes @ scatter[:-1, -1]) / (lines.shape[1] - len(lines))
    return max(float(error), COLLINEAR)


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
    measured = as_measured(partition)
    for name in measured.set_variables:
        measured = measured.counted_for(name)
    for block in measured.blocks(_BLOCK_CELLS // len(measured.columns) + 1):
        for gaps, terms in groups.items():
            values = term_values(terms, block.columns, block.variables, block.rows)
            rows = np.flatnonzero(~np.isnan(values).any(axis=0))
            weights = None if block.weights is None else block.weights[rows]
            totals[gaps] += Moments.of(values.take(rows, axis=1), None, (), weights)
    return totals
