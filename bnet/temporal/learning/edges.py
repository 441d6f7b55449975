"""Search for the edges of a step, with a column for each lag."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bnet.dataset.cases import Cases
from bnet.dataset.cuts.columns import cut_mixed
from bnet.dataset.cuts.grades import find_grades
from bnet.dataset.options import Declared
from bnet.graphs.dag import Parents, ancestors
from bnet.graphs.equivalence import decided_parents
from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.running import Search
from bnet.learning.structure.scores.formulas import Score
from bnet.learning.structure.scores.given import family_statistics
from bnet.learning.structure.search.budget import Budget
from bnet.model.dynamic import check_step, lagged, split_lag
from bnet.temporal.learning.autoregression import choose_logarithms, costs_of_cuts, spurious_pairs
from bnet.temporal.learning.series import Series

_MOST_COST = 1.03  # the factor by which intervals may raise a squared error
_MOST_COST_FOR_CLEAR_GAIN = 3
_CLEAR_GAIN = 0.01  # as a share of a discrete variable's log loss


def step_parents(graph: Parents) -> Parents:
    """The parents of each variable of a step, from a graph that may have nodes for the past too."""
    check_step({name: chosen for name, chosen in graph.items() if chosen or not split_lag(name)[1]})
    variables = dict.fromkeys(split_lag(name)[0] for name in graph)
    return {name: tuple(graph.get(name, ())) for name in variables}


def search_edges(
    search: Search,
    series: Series,
    declared: Declared,
    seeds: np.random.SeedSequence,
    time_limit: float | None,
    transform: bool,
) -> tuple[Parents, Series]:
    """The parents of each variable, and the series with the cuts that they need.

    Intervals hide the small changes of a series. So a first search, on intervals, finds only the
    edges that a Gaussian could not have. A measurement stays Gaussian if it has none, or if they
    are not worth what its intervals would cost the forecasts of measurements.
    """
    names = list(search.constraints.names.labels)
    required = step_parents(search.constraints.by_name(search.constraints.required))
    variables = np.array([split_lag(name)[0] for name in names])
    lags = np.array([split_lag(name)[1] for name in names])

    def among(chosen: Collection[str]) -> NDArray[np.bool_]:
        return np.isin(variables, list(chosen))

    def run(rows: Series, allowed: NDArray[np.bool_]) -> Parents:
        windows = rows.windows(names)
        constraints = copy(search.constraints)
        constraints.check_kinds(windows.continuous)
        constraints.allowed = constraints.allowed & allowed & (lags == 0)[:, None]
        with Budget("Search steps", time_limit) as budget:
            narrowed = replace(search, constraints=constraints, budget=budget)
            found = narrowed.run(windows, np.random.default_rng(seeds))
        return step_parents(constraints.by_name(found.graph))

    # A column that never changes, such as a shop's region, only follows itself, and its past
    # would be no better a parent than its present.
    is_constant = among(series.constants())
    is_own_past = (variables[:, None] == variables) & (lags == 1)
    allowed = np.where(is_constant[:, None], is_own_past, ~(is_constant & (lags > 0)))

    def run_without_spurious(rows: Series) -> Parents:
        credible = allowed.copy()
        if search.score.name == "adjusted":
            for parent, child in spurious_pairs(rows, lags.max()):
                credible[np.ix_(variables == child, variables == parent)] = False
        return run(rows, credible)

    cut = partial(cut_mixed, declared=declared, guide=None, fine=search.score.uses_order)
    chosen = series.with_shared_cuts(names, cut, declared.missing)
    optional = set(series.cases.continuous).intersection(chosen.cases.variables)
    if not declared.method and (optional := optional - declared.methods.keys()):
        time_limit = time_limit and time_limit / 2  # for each search
        is_optional, switches = among(optional), series.unknown_switches
        # Within a step, the edge from a measurement to a discrete variable can point the other way.
        telling = np.where(is_optional[:, None], bool(switches), ~(is_optional & (lags == 0)))
        found = run(chosen, allowed & telling)
        sources = _without_lags(found)
        needing = {parent for child in sources.keys() - optional for parent in sources[child]}
        needing |= {name for name in optional if switches.intersection(sources[name])}
        windows = chosen.windows(names)
        clear = set(_clear_predictors(found, optional, windows, search.score.for_cases(windows)))
        costs = costs_of_cuts(series, lags.max(), needing & optional, chosen.cases)
        needing -= {
            name
            for name, cost in costs.items()
            if cost > (_MOST_COST_FOR_CLEAR_GAIN if name in clear else _MOST_COST)
        }
        gaussians = optional - ancestors(_without_lags(required), needing)
        chosen = series.with_cuts_of(chosen, gaussians, declared.missing)
        allowed &= ~np.outer(among(chosen.cases.continuous), among(chosen.unknown_switches))
    if transform:
        chosen = chosen.with_transforms(choose_logarithms(chosen))
    if find_grades(chosen.cases, declared):
        # A search on the grades as numbers shows which are effects of Gaussians.
        time_limit = time_limit and time_limit / 2
        directed = _directed_parents(run_without_spurious(chosen), search.constraints)
        chosen = chosen.with_grades_cut(directed, declared)
    return run_without_spurious(chosen), chosen


def _clear_predictors(
    parents: Parents, measurements: set[str], windows: Cases, score: Score
) -> Iterator[str]:
    """The measurements without which a discrete variable would be forecast clearly worse, even if
    its last state took their place."""

    def loss(child: str, given: Sequence[str]) -> float:
        family = family_statistics(windows, {child: given})[child]
        rows = int(np.count_nonzero(~windows.gaps(child, *given)))
        return (score.edge_price * len(given) - family.score(score)) / max(rows, 1)

    for child in (parents.keys() & windows.variables.keys()) - measurements:
        others = [name for name in parents[child] if split_lag(name)[0] not in measurements]
        if predictors := set(parents[child]).difference(others):
            without = min(loss(child, others), loss(child, sorted({*others, lagged(child, 1)})))
            if loss(child, parents[child]) < (1 - _CLEAR_GAIN) * without:
                yield from (split_lag(name)[0] for name in predictors)


def _directed_parents(parents: Parents, constraints: Constraints) -> Parents:
    """Without the edges that could as well point the other way."""

    def is_fixed(parent: str, child: str) -> bool:
        return split_lag(parent)[1] > 0 or constraints.fixes_direction(parent, child)

    return decided_parents({**dict.fromkeys(constraints.names.labels, ()), **parents}, is_fixed)


def _without_lags(parents: Parents) -> Parents:
    return {name: tuple(split_lag(p)[0] for p in chosen) for name, chosen in parents.items()}
