"""From a structure and a series to tables, by counting or by EM."""

from collections.abc import Collection
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np

from bnet._support.labels import listing
from bnet.dataset.cases import Cases
from bnet.dataset.options import Declared
from bnet.errors import InvalidArgument, Option, TooLarge
from bnet.graphs.dag import Parents
from bnet.learning.parameters.em import EMSettings, best_run
from bnet.learning.statistics.gaussians import column_moments
from bnet.learning.statistics.intervals import with_interval_summaries
from bnet.learning.statistics.regression import column_variances
from bnet.learning.statistics.sufficient import Statistics
from bnet.learning.transforms.mapping import log_jacobian, on_scales, shifted
from bnet.model.dynamic import DynamicRecord, split_lag
from bnet.model.gaussian import Gaussian
from bnet.model.provenance import Provenance, Trace
from bnet.model.record import NetworkRecord, VariableInfo
from bnet.temporal.learning.expectation import SequenceProblem
from bnet.temporal.learning.families import (
    TimedFamily,
    counted_cases,
    timed_families,
    unshifted_cases,
)
from bnet.temporal.learning.series import WITHOUT_EM, Series

_LEAST_STARTS = 5
"""With fewer sequences than this, beyond one for each weight, a first Gaussian needs a prior."""


class Estimation(NamedTuple):
    """How the tables are to be fitted."""

    alpha: float | None
    declared: Declared
    settings: EMSettings
    hidden: Collection[str] = ()
    known: DynamicRecord | None = None
    """The network that gave the structure, if one did."""
    prior_weight: float | None = None
    adds_to_counts: bool = False
    """Whether to go on from what the known network has counted."""


def fit_tables(parents: Parents, series: Series, how: Estimation) -> DynamicRecord:
    """The series has a column for each variable, even for a hidden one."""
    first = [(table.name, table.parents) for table in how.known.first] if how.known else []
    families = timed_families(parents, first)
    series = series.with_grades_cut(parents, how.declared)
    series = _with_interval_summaries(series, how)
    cases = unshifted_cases(series, families)
    before = _before_counting(families, series, cases, how)
    trace = None
    if series.cases.with_gaps and how.declared.missing != "available":
        after, trace = _run_em(before, families, series, how)
    elif how.hidden:
        hidden = f"No row has the hidden {listing(sorted(how.hidden))}. Leave out "
        raise InvalidArgument(hidden, Option("missing", "available"), ".")
    else:
        after = before.plus(before.count(counted_cases(series, families)))

    fitted = {
        family: on_scales(table, cases.transforms).renamed({family.key: family.name})
        for family, table in zip(families, after.tables(), strict=True)
    }
    sequence = series.sequences.column_name
    described = how.known.info if how.known else dict.fromkeys(parents, VariableInfo())
    return DynamicRecord.of(
        [table for family, table in fitted.items() if family.end < inf],
        [table for family, table in fitted.items() if family.end == inf],
        {name: replace(info, hidden=name in how.hidden) for name, info in described.items()},
        Provenance(
            em_trace=trace,
            rows_per_weight=series.cases.rows_per_weight,
            sequence=None if sequence is None else str(sequence),
        ),
    )


def _run_em(
    before: Statistics, families: list[TimedFamily], series: Series, how: Estimation
) -> tuple[Statistics, Trace]:
    if series.cases.is_weighted:
        raise InvalidArgument(
            Option("sample_weight"),
            " does not go with EM over time, where each step bears on the others.",
            *WITHOUT_EM,
        )
    has_units = how.adds_to_counts or how.prior_weight is not None
    free_scales = set() if has_units else set(how.hidden) - series.cases.variables.keys()
    limit = how.settings.memory_limit
    try:
        problem = SequenceProblem(before, series, families, how.hidden, limit, free_scales)
    except TooLarge as error:
        raise TooLarge(error, *WITHOUT_EM) from None
    counts, trace = best_run(problem, how.settings)
    return problem.statistics(counts), shifted(trace, log_jacobian(series.cases))


def _with_interval_summaries(series: Series, how: Estimation) -> Series:
    """All steps of a cut variable share what its intervals hold."""
    cases = series.cases
    roots = dict.fromkeys(cases.variables, ())
    before = Statistics.empty(roots, cases, 0, how.settings.memory_limit)
    if how.known and how.adds_to_counts:
        before = Statistics.of(how.known.first_step).widened(cases.variables, inf)
    summarised = with_interval_summaries(before, cases).discrete
    variables = {name: summarised[name].variable for name in roots}
    return replace(series, cases=replace(cases, variables=variables))


def _before_counting(
    families: list[TimedFamily], series: Series, cases: Cases, how: Estimation
) -> Statistics:
    fixed = [family.key for family in families if family.name in how.declared.fixed]
    hidden = [family.key for family in families if family.name in how.hidden]
    hidden += [name for name in cases.columns if split_lag(name)[0] in how.hidden]
    parents = {family.key: family.parents for family in families}
    limit = how.settings.memory_limit
    before = Statistics.empty(parents, cases, how.alpha, limit, fixed, hidden)
    if how.known and (how.adds_to_counts or how.prior_weight is not None):
        tables = {
            f.key: how.known.tables_at(f.start)[f.name].renamed({f.name: f.key}) for f in families
        }
        known = NetworkRecord.of_checked(tables)
        if how.prior_weight is not None:
            return before.with_prior(known, how.prior_weight, cases)
        return before.with_families(Statistics.of(known).families).widened(cases.variables, limit)
    return _with_typical_starts(before, families, series, cases)


def _with_typical_starts(
    before: Statistics, families: list[TimedFamily], series: Series, cases: Cases
) -> Statistics:
    """A few first steps show no spread, so a first Gaussian also gets rows typical of all steps."""
    gaussians = before.gaussian
    firsts = [family for family in families if family.end < inf and family.key in gaussians]
    columns = column_moments(cases) if firsts else {}
    for timed in firsts:
        family = gaussians[timed.key].family
        is_served = (series.times >= timed.start) & (series.times < timed.end)
        weights = len(family.continuous_parents)
        if np.count_nonzero(is_served & ~cases.gaps(*family.continuous)) < _LEAST_STARTS + weights:
            column = columns[timed.key]
            values = np.zeros((*family.shape, 2 + weights))
            values[..., :2] = column.mean.item(), column_variances(column).item() ** 0.5 or 1e-6
            typical = Gaussian.from_variables(
                timed.key, family.discrete_parents, family.continuous_parents, values
            )
            gaussians[timed.key] = gaussians[timed.key].with_prior(typical, 2 + weights, columns)
    return before.with_families(gaussians)
