"""Search for the edges of a step, with a column for each lag."""

from collections.abc import Collection
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bnet.dataset.cuts.columns import cut_mixed
from bnet.dataset.options import Declared
from bnet.graphs.dag import Parents, ancestors
from bnet.learning.structure.running import Search
from bnet.learning.structure.search.budget import Budget
from bnet.model.dynamic import check_step, split_lag
from bnet.temporal.learning.autoregression import choose_logarithms, spoiled_by_cuts, spurious_pairs
from bnet.temporal.learning.series import Series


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
    edges that a Gaussian could not have. A measurement stays Gaussian if it has none, or if
    intervals would spoil a forecast of measurements.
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

    cut = partial(cut_mixed, declared=declared, guide=None, fine=search.score.uses_order)
    chosen = series.with_shared_cuts(names, cut, declared.missing)
    optional = set(series.cases.continuous).intersection(chosen.cases.variables)
    if not declared.method and (optional := optional - declared.methods.keys()):
        time_limit = time_limit and time_limit / 2  # for each search
        is_optional, switches = among(optional), series.unknown_switches
        # Within a step, the edge from a measurement to a discrete variable can point the other way.
        telling = np.where(is_optional[:, None], bool(switches), ~(is_optional & (lags == 0)))
        sources = _without_lags(run(chosen, allowed & telling))
        needing = {parent for child in sources.keys() - optional for parent in sources[child]}
        needing |= {name for name in optional if switches.intersection(sources[name])}
        needing -= set(spoiled_by_cuts(series, lags.max(), needing & optional, chosen.cases))
        gaussians = optional - ancestors(_without_lags(required), needing)
        chosen = series.with_cuts_of(chosen, gaussians, declared.missing)
        allowed &= ~np.outer(among(chosen.cases.continuous), among(chosen.unknown_switches))
    if transform:
        chosen = chosen.with_transforms(choose_logarithms(chosen))
    if search.score.name == "adjusted":
        for parent, child in spurious_pairs(chosen, lags.max()):
            allowed[np.ix_(variables == child, variables == parent)] = False
    return run(chosen, allowed), chosen


def _without_lags(parents: Parents) -> Parents:
    return {name: tuple(split_lag(p)[0] for p in chosen) for name, chosen in parents.items()}
