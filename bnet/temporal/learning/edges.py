"""Search for the edges of a step, with a column for each lag."""

from collections.abc import Collection, Sequence, Set
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnet.dataset.cuts.columns import cut_mixed
from bnet.dataset.cuts.grades import find_grades
from bnet.dataset.options import Declared
from bnet.graphs.dag import Parents, ancestors
from bnet.graphs.equivalence import decided_parents
from bnet.learning.structure.running import Search
from bnet.learning.structure.scores.given import family_statistics
from bnet.learning.structure.search.budget import Budget
from bnet.model.dynamic import check_step, interval_of, lagged, split_lag
from bnet.temporal.learning.autoregression import choose_logarithms, costs_of_cuts, spurious_pairs
from bnet.temporal.learning.series import Series

Allowed: TypeAlias = NDArray[np.bool_]
"""By child and parent."""

_MOST_COST = 1.03  # the factor by which intervals may raise a squared error
_MOST_CHAINS = 4  # intervals that remember their past, whose joint an empty row must pass on


def step_parents(graph: Parents) -> Parents:
    """The parents of each variable of a step, from a graph that may have nodes for the past too."""
    check_step({name: chosen for name, chosen in graph.items() if chosen or not split_lag(name)[1]})
    variables = dict.fromkeys(split_lag(name)[0] for name in graph)
    return {name: tuple(graph.get(name, ())) for name in variables}


@dataclass
class StepSearch:
    """A search whose columns are each variable at each lag."""

    search: Search
    declared: Declared
    seeds: np.random.SeedSequence
    time_limit: float | None
    """For all the searches that are still to come."""
    transform: bool

    def __post_init__(self) -> None:
        constraints = self.search.constraints
        self._names = list(constraints.names.labels)
        self._required = step_parents(constraints.by_name(constraints.required))
        self._variables = np.array([split_lag(name)[0] for name in self._names])
        self._lags = np.array([split_lag(name)[1] for name in self._names])

    def edges(self, series: Series) -> tuple[Parents, Series]:
        """The parents of each variable, and the series with the cuts that they need.

        Intervals hide the small changes of a series. So a first search, on intervals, finds only
        the edges that a Gaussian could not have. Their measurement is cut if that costs the
        forecasts next to nothing. Otherwise it stays Gaussian, and they start from its interval.
        """
        declared = self.declared
        fine = self.search.score.uses_order
        cutting = partial(cut_mixed, declared=declared, guide=None, fine=fine)
        cut = series.with_shared_cuts(self._names, cutting, declared.missing)
        optional = set(series.cases.continuous) & cut.cases.variables.keys()
        optional -= declared.methods.keys()
        allowed = self._allowed(series)
        if declared.method or not optional:
            return self._with_gaussians(cut, allowed, {})

        found = self._run(cut, allowed, share=1 / 3)
        decided = _without_lags(self._decided(found))
        labels = found.keys() - optional
        needing = {name for label in labels for name in optional.intersection(decided[label])}
        switches = series.unknown_switches
        needing |= {name for name in optional if switches.intersection(_without_lags(found)[name])}
        costs = costs_of_cuts(series, self._lags.max(), needing, cut.cases)
        cheap = {name for name, cost in costs.items() if cost <= _MOST_COST}
        required = _without_lags(self._required)
        gaussians = optional - ancestors(required, cheap)
        series = series.with_cuts_of(cut, gaussians, declared.missing)

        allowed &= ~np.outer(
            self._among(series.cases.continuous), self._among(series.unknown_switches)
        )

        def with_followers(names: Set[str], share: float) -> tuple[Parents, Series]:
            narrowed = allowed.copy()
            for name in names:
                later = self._among(_not_leading_back(name, found))
                narrowed &= ~np.outer(~later, later & (self._lags == 0))
            return self._with_gaussians(series, narrowed, {n: found[n] for n in names}, share)

        followers = {label for label in labels if gaussians.intersection(decided[label])}
        bound = {label for label in followers if gaussians.intersection(required[label])}
        plain, rows = with_followers(bound, share=1 if followers == bound else 1 / 2)
        gaining = {n for n in followers - bound if self._gain(n, found, cut, plain, rows) > 0}
        return with_followers(bound | gaining, share=1) if gaining else (plain, rows)

    def _with_gaussians(
        self, series: Series, allowed: Allowed, followers: Parents, share: float = 1
    ) -> tuple[Parents, Series]:
        """The ``followers`` keep their parents, with intervals in place of Gaussians."""
        gaussians = set(series.cases.continuous)
        kept = {
            name: [interval_of(p) if split_lag(p)[0] in gaussians else p for p in parents]
            for name, parents in followers.items()
        }
        series = series.with_intervals(
            {**self._required, **kept}, self.declared.fixed, self.search.score.uses_order
        )
        if self.transform:
            series = series.with_transforms(choose_logarithms(series))

        def run(rows: Series, share: float) -> Parents:
            return self._run(rows, allowed & self._credible(rows), share, followers)

        if find_grades(series.cases, self.declared):
            # A search on the grades as numbers shows which are effects of Gaussians.
            series = series.with_grades_cut(self._decided(run(series, share / 2)), self.declared)
        intervals = sorted(series.cases.columns.keys() - self._required.keys())
        chains = {n: [lagged(n, 1)] if len(intervals) <= _MOST_CHAINS else [] for n in intervals}
        return {**run(series, share), **kept, **chains}, series

    def _run(
        self, series: Series, allowed: Allowed, share: float, skipped: Collection[str] = ()
    ) -> Parents:
        """Within a ``share`` of the time that is left. The ``skipped`` get no parents."""
        windows = series.windows(self._names)
        constraints = copy(self.search.constraints)
        constraints.start = constraints.required = [
            frozenset() if name in skipped else parents
            for name, parents in zip(self._names, constraints.required, strict=True)
        ]
        constraints.check_kinds(windows.continuous)
        constraints.allowed = constraints.allowed & allowed & ~self._among(skipped)[:, None]
        seconds = self.time_limit and self.time_limit * share
        if share < 1:
            self.time_limit = self.time_limit and self.time_limit * (1 - share)
        with Budget("Search steps", seconds) as budget:
            search = replace(self.search, constraints=constraints, budget=budget)
            found = search.run(windows, np.random.default_rng(self.seeds))
        return step_parents(constraints.by_name(found.graph))

    def _among(self, variables: Collection[str]) -> NDArray[np.bool_]:
        return np.isin(self._variables, list(variables))

    def _allowed(self, series: Series) -> Allowed:
        """A column that never changes, such as a shop's region, only follows itself, and its past
        would be no better a parent than its present."""
        is_constant = self._among(series.constants())
        is_own_past = (self._variables[:, None] == self._variables) & (self._lags == 1)
        allowed = np.where(is_constant[:, None], is_own_past, ~(is_constant & (self._lags > 0)))
        return np.asarray(allowed & (self._lags == 0)[:, None])

    def _credible(self, series: Series) -> Allowed:
        credible = np.ones((len(self._names), len(self._names)), bool)
        if self.search.score.name == "adjusted":
            for parent, child in spurious_pairs(series, self._lags.max()):
                credible[np.ix_(self._variables == child, self._variables == parent)] = False
        return credible

    def _decided(self, parents: Parents) -> Parents:
        """Without the edges that could as well point the other way."""

        def is_fixed(parent: str, child: str) -> bool:
            has_lag = split_lag(parent)[1] > 0
            return has_lag or self.search.constraints.fixes_direction(parent, child)

        return decided_parents({**dict.fromkeys(self._names, ()), **parents}, is_fixed)

    def _gain(self, label: str, found: Parents, cut: Series, plain: Parents, rows: Series) -> float:
        """What a row's score gains if a label has its ``found`` parents, in place of its ``plain``
        ones and the children that it must give up. One that drives a measurement gains less than 0.
        """

        def mean_score(series: Series, child: str, parents: Sequence[str], *without: str) -> float:
            windows = series.windows({*self._names, *parents})
            score = self.search.score.for_cases(windows)
            family = family_statistics(windows, {child: parents})[child]
            total = family.score(score, without) - score.edge_price * (len(parents) - len(without))
            return total / max(int(np.count_nonzero(~windows.gaps(child, *parents))), 1)

        gain = mean_score(cut, label, found[label]) - mean_score(rows, label, plain[label])
        for child in sorted(plain.keys() - _not_leading_back(label, found)):
            if label in plain[child]:
                gain += mean_score(rows, child, plain[child], label)
                gain -= mean_score(rows, child, plain[child])
        return gain


def _not_leading_back(name: str, parents: Parents) -> set[str]:
    """Variables from which no path within a step leads to a parent of this one: all of them if it
    has no parent there, and otherwise its descendants."""
    within = {child: [p for p in family if p in parents] for child, family in parents.items()}
    return {other for other in within if not within[name] or name in ancestors(within, [other])}


def _without_lags(parents: Parents) -> Parents:
    return {name: tuple(split_lag(p)[0] for p in chosen) for name, chosen in parents.items()}
