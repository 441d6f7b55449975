"""Run a search on rows that may have gaps."""

from dataclasses import dataclass

import numpy as np

from bnet.learning.cases import Cases, in_sorted_order
from bnet.learning.scores import Score
from bnet.learning.search.budget import Budget
from bnet.learning.search.constraints import Constraints
from bnet.learning.search.families import Families
from bnet.learning.search.gaps import Completion
from bnet.learning.search.strategies import Found, Strategy, Strongest, Task

_EM_ROUNDS = 6
_SWEEPS = 3
_EARLY_EFFORT = 0.2


@dataclass(frozen=True)
class Search:
    strategy: Strategy
    score: str
    ess: float
    constraints: Constraints
    budget: Budget

    def run(self, cases: Cases, random: np.random.Generator) -> tuple[Found, float | None]:
        """The graph, and its score if the rows are complete.

        With gaps, rounds of search and of filling in alternate. Each round compares graphs on one
        completion of all the rows, and starts afresh so that no early mistake is inherited.
        """
        if not cases.with_gaps:
            return self._on(cases, 1, self.strategy, random)
        completion, early = Completion(in_sorted_order(cases), random), self.strategy
        if isinstance(early, Strongest):
            early = Strongest(early.effort * _EARLY_EFFORT)
        found, _ = self._on(completion.cases, completion.unit, early, random)
        for rounds_left in reversed(range(_EM_ROUNDS)):
            for _ in range(_SWEEPS):
                if self.budget.step():
                    completion.redraw(self.constraints.by_name(found.graph))
            strategy = early if rounds_left else self.strategy
            if self.budget.has_time():
                latest, _ = self._on(completion.cases, completion.unit, strategy, random)
                found = latest if self.budget.has_time() else found
        return found, None

    def _on(
        self, cases: Cases, unit: float, strategy: Strategy, random: np.random.Generator
    ) -> tuple[Found, float]:
        score = Score(self.score, self.ess, cases.total_weight * unit, unit)
        work = cases.rows * len(cases.codes) * strategy.expected_families(len(cases.codes))
        families = Families(cases, score, work)
        found = strategy(
            Task(families, self.constraints, self.constraints.start, random, self.budget)
        )
        scores = [families.neighbours(*family)[family[0]] for family in enumerate(found.graph)]
        return found, float(np.sum(scores))
