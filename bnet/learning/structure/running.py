"""Run a search on rows, which may have gaps."""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from bnet.dataset.cases import Cases
from bnet.graphs.dag import Parents
from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.gaps.completion import Completion
from bnet.learning.structure.gaps.evidence import EdgeSupport
from bnet.learning.structure.narrowing import Narrowing
from bnet.learning.structure.scores.choice import family_scores
from bnet.learning.structure.scores.families import Graph
from bnet.learning.structure.scores.formulas import Score, ScoreOptions
from bnet.learning.structure.scores.smooth.scorer import uses_order
from bnet.learning.structure.scoring import score_if_quick
from bnet.learning.structure.search.budget import Budget
from bnet.learning.structure.search.strategies import (
    HillClimbing,
    SearchMethod,
    SearchResult,
    SearchTask,
    SpanningTree,
    Strongest,
)

_LEAST_ROUNDS = 4
_ROUNDS_PER_SHARE = 40  # the more is missing, the longer the draws take to settle
_SWEEPS = 3
_DISCOUNTS = (0.2, 0.7)
_EARLY_EFFORT = 0.2
_FEW_COLUMNS = 10
_FEW_GAPS = 0.15  # a share of the cells, whose draws hardly gain from a better graph


@dataclass(frozen=True)
class Search:
    strategy: SearchMethod
    score: ScoreOptions
    constraints: Constraints
    budget: Budget
    repeats: int = 1
    """How many such searches will be run, which says whether compiling pays."""
    is_for_network: bool = False
    """Whether the graph must be narrow enough for its network to answer exactly."""

    def run(self, cases: Cases, random: np.random.Generator) -> SearchResult:
        score = self.score.for_cases(cases)
        if not cases.with_gaps:
            return self._on_complete_rows(cases, score, random)
        found = self._structural_em(cases, score, random)
        if self._loses_to_fewest_edges(found.graph, cases):
            return SearchResult(self.constraints.required, found.method)
        return found

    def _on_complete_rows(
        self, cases: Cases, score: Score, random: np.random.Generator
    ) -> SearchResult:
        expected = self.repeats * self.strategy.expected_families(len(cases.columns))
        scores, start = family_scores(cases, score, expected), self.constraints.start
        if not self.budget.finishes(scores.prepare(enumerate(start))):
            return SearchResult(start, "hill climbing")
        task = SearchTask(scores, self.constraints, random, self.budget)
        has_mixtures = score.uses_order and cases.variables and cases.continuous
        if not (self.is_for_network and (uses_order(cases, score) or has_mixtures)):
            return self.strategy(task)
        sizes = dict.fromkeys(cases.columns, 0)
        sizes.update(zip(cases.variables, cases.shape(cases.variables), strict=True))
        narrowing = Narrowing(scores, self.constraints, list(sizes.values()))
        found = self.strategy(task._replace(negligible_gain=narrowing.negligible_gain))
        return SearchResult(narrowing.narrowed(found.graph), found.method)

    def _structural_em(
        self, cases: Cases, score: Score, random: np.random.Generator
    ) -> SearchResult:
        """Rounds of search and of filling in alternate. Each round compares graphs on one
        completion of all the rows, and starts afresh so that no early mistake is inherited.

        Draws confirm the graph that they came from, in two ways. They hide any edge that it lacks,
        so the early rounds pay less for their edges. And they vouch for any edge that it has, so
        each must also show in the cells that were observed.
        """
        completion = Completion(cases, random)
        support = EdgeSupport(cases, score, self.constraints)
        rounds = _LEAST_ROUNDS + round(_ROUNDS_PER_SHARE * completion.share)
        # Draws need no narrow graph, so an early one is narrowed only if it may be the last.
        may_be_network = self.is_for_network and self.budget.is_limited
        early = replace(self, repeats=self.repeats * rounds, is_for_network=may_be_network)
        if isinstance(self.strategy, Strongest):  # the early graphs only guide the draws
            is_easy = completion.share < _FEW_GAPS or len(cases.columns) <= _FEW_COLUMNS
            lighter = Strongest(self.strategy.effort * _EARLY_EFFORT)
            early = replace(early, strategy=HillClimbing() if is_easy else lighter)

        best = SearchResult(self.constraints.start, "hill climbing")
        drawn_from: list[Parents] = [dict.fromkeys(cases.columns, ())]
        for discount in [*np.linspace(*_DISCOUNTS, rounds).tolist(), 1]:
            if not self.budget.finishes(chain.from_iterable(map(completion.redraw, drawn_from))):
                break
            on_copies = replace(score.discounted(discount), unit=float(completion.unit))
            search = early if discount < 1 else self
            found = search._on_complete_rows(completion.cases, on_copies, random)
            early = replace(early, repeats=0)  # the first round counted the work of them all
            graph = found.graph
            if not isinstance(self.strategy, SpanningTree):
                graph = support.supported(graph, discount, self.budget)
            if self.budget.has_time() or best.graph == self.constraints.start:
                best = SearchResult(graph, found.method, found.moves)
            drawn_from = [self.constraints.by_name(best.graph)] * _SWEEPS
        return best

    def _loses_to_fewest_edges(self, graph: Graph, cases: Cases) -> bool:
        """Whether the required edges alone score higher on the observed cells, if that is known."""
        fewest = self.constraints.required
        if graph == fewest or isinstance(self.strategy, SpanningTree) or not self.budget.has_time():
            return False
        parents = self.constraints.by_name(graph)
        to_beat = score_if_quick(self.constraints.by_name(fewest), cases, self.score)
        if to_beat is None:
            return False
        # EM only climbs, so a few rough iterations usually settle it.
        scores = (score_if_quick(parents, cases, self.score, rough) for rough in (True, False))
        return all(score is not None and score < to_beat for score in scores)
