"""The searches, each from the scores of families and the user's constraints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple, TypeAlias

import numpy as np

from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.scores.families import FamilyScores, Graph
from bnet.learning.structure.search import exact
from bnet.learning.structure.search.budget import Budget
from bnet.learning.structure.search.climbing import climb, hill_climb
from bnet.learning.structure.search.moves import Move, Position
from bnet.learning.structure.search.orders import StopRule, search_orders
from bnet.learning.structure.search.trees import chow_liu_tree

_EXACT_WORK = 100_000_000


class SearchTask(NamedTuple):
    """The families of ``constraints.start`` are already scored."""

    scores: FamilyScores
    constraints: Constraints
    random: np.random.Generator
    budget: Budget
    negligible_gain: Callable[[Graph], float] = lambda graph: 0
    """From a graph on, the gain that is not worth a longer search."""


class SearchResult(NamedTuple):
    graph: Graph
    method: str
    moves: Sequence[Move] = ()
    score: float | None = None
    """None where the search does not know it: with gaps, or when time ran out."""


@dataclass(frozen=True)
class HillClimbing:
    tabu: int = 0
    restarts: int = 0

    def expected_families(self, variables: int) -> int:
        return (4 + self.restarts) * variables + 2 * self.tabu

    def __call__(self, task: SearchTask) -> SearchResult:
        position = Position(task.scores, task.constraints, task.constraints.start)
        hill_climb(position, self.tabu, self.restarts, task.random, task.budget)
        score = task.scores.total(position.graph)
        return SearchResult(position.graph, "hill climbing", position.moves, score)


@dataclass(frozen=True)
class Strongest:
    effort: float = 1

    def expected_families(self, variables: int) -> int:
        return int(variables * min(2 ** (variables - 2), 64))

    def __call__(self, task: SearchTask) -> SearchResult:
        scores, constraints, random, budget, negligible_gain = task
        # Hill climbing comes first. It gives a good answer whenever time runs out, and on dense
        # graphs a better start than any order by correlation.
        position = Position(scores, constraints, constraints.start)
        hill_climb(position, tabu=0, restarts=0, random=random, budget=budget)
        climbed = list(position.graph)
        if (best := self._exact_if_quick(task)) is not None:
            return SearchResult(best, "exact", score=scores.total(best))
        if not budget.has_time():
            return SearchResult(climbed, "hill climbing", score=scores.total(climbed))
        stop = StopRule(self.effort, negligible_gain(climbed))
        graph = search_orders(scores, constraints, climbed, stop, random, budget)
        if not budget.finishes(scores.prepare(enumerate(graph))):
            return SearchResult(graph, "orders")
        position.jump_to(graph)
        climb(position, budget)
        return SearchResult(position.graph, "orders", score=scores.total(position.graph))

    def _exact_if_quick(self, task: SearchTask) -> Graph | None:
        variables = len(task.constraints.start)
        if variables > (exact.MOST_VARIABLES if self.effort >= 1 else exact.ALWAYS_EXACT):
            return None
        most_work = inf if variables <= exact.ALWAYS_EXACT else _EXACT_WORK * self.effort
        return exact.best_graph(task.scores, task.constraints, most_work, task.budget)


@dataclass(frozen=True)
class SpanningTree:
    """Chow and Liu's tree, on the gain in log-likelihood of each edge."""

    root: int | None
    """None for the best one, which only experiments can tell."""

    def expected_families(self, variables: int) -> int:
        return variables

    def __call__(self, task: SearchTask) -> SearchResult:
        tree = chow_liu_tree(task.scores, self.root)
        return SearchResult(tree, "Chow-Liu", score=task.scores.total(tree))


SearchMethod: TypeAlias = HillClimbing | Strongest | SpanningTree
"""Each runs a task, and says beforehand roughly how many families it will score."""
