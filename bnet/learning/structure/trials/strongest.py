"""The default search. If nothing steers it, its graph may give way to one that predicts better.

A trial is imported only when it runs, since it needs pandas.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bnet._support.limits import check_non_negative
from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.options import SearchOptions
from bnet.learning.structure.outcome import Outcome, run_search
from bnet.learning.structure.search.strategies import Strongest
from bnet.model.structure import StructureRecord

_MIXED_EFFORT = 0.3  # nearly collinear Gaussians have countless graphs that are all but equal


def run_strongest(
    data: object, options: SearchOptions, effort: float, is_for_network: bool
) -> Outcome:
    outcome = _best_outcome(data, options, check_non_negative("effort", effort), is_for_network)
    return outcome._replace(refines=options.allows_refinements)


def _best_outcome(
    data: object, options: SearchOptions, effort: float, is_for_network: bool
) -> Outcome:
    def run(rows: object, options: SearchOptions, effort: float = effort) -> Outcome:
        search, selection = options.prepare(rows, Strongest(effort))
        return run_search(replace(search, is_for_network=is_for_network), selection, options.seed)

    def quick_search(rows: object, options: SearchOptions) -> StructureRecord:
        return run(rows, options, effort=0).as_record()

    def search_keeping(gaussians: list[str]) -> Outcome:
        kinds = replace(options.data, discretize=dict.fromkeys(gaussians, False))
        return run(data, replace(options, data=kinds), effort * _MIXED_EFFORT)

    first = run(data, options)
    if options.is_steered:
        return first
    if options.target is not None:
        return _or_with_regression(first, options, partial(run, data), quick_search)
    cases = first.selection.cases
    if len(first.selection.cuts) > 1 and not cases.continuous:
        from bnet.learning.structure.trials.gaussians import better_with_gaussians

        return better_with_gaussians(first.as_record(), cases, search_keeping) or first
    return first


def _or_with_regression(
    first: Outcome,
    options: SearchOptions,
    search_again: Callable[[SearchOptions], Outcome],
    quick_search: Callable[[object, SearchOptions], StructureRecord],
) -> Outcome:
    from bnet.learning.structure.trials.regression import better_regression

    target = first.search.constraints.names.resolve(options.target)
    cases = first.selection.cases
    around = better_regression(first.as_record(), cases, target, options, quick_search)
    if around is None:
        return first
    found, search, selection, *_ = search_again(around)
    # The regression's constraints are not the user's, so they must not fix any direction.
    free = Constraints(search.constraints.names.labels, options.edges)
    predictors = [(name, target) for name in free.by_name(found.graph)[target]]
    return Outcome(found, replace(search, constraints=free), selection, predictors)
