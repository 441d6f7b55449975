"""What the user says to a search, as one checked object."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from bnet._support.labels import is_name
from bnet.data.frames.arrays import as_frame
from bnet.dataset.cases import Cases, with_cuts
from bnet.dataset.cuts.grades import cut_grades, find_grades
from bnet.dataset.options import DataOptions
from bnet.dataset.selection import Selection, select_for_search
from bnet.errors import Option, WrongType
from bnet.graphs.dag import Parents
from bnet.graphs.equivalence import decided_parents
from bnet.inference.sampling.draws import Seed
from bnet.learning.structure.constraints import Constraints, EdgeOptions
from bnet.learning.structure.numbering import in_order_of_content
from bnet.learning.structure.running import Search
from bnet.learning.structure.scores.formulas import ScoreOptions
from bnet.learning.structure.search.budget import Budget
from bnet.learning.structure.search.strategies import SearchMethod, SpanningTree, Strongest
from bnet.learning.transforms.choice import choose_transforms
from bnet.learning.transforms.mapping import check_transform, with_transforms

SearchMissing: TypeAlias = Literal["em", "state"]

_TRIAL_EFFORT = 0.2


@dataclass(frozen=True)
class SearchOptions:
    score: ScoreOptions
    edges: EdgeOptions
    data: DataOptions
    target: str | None = None
    seed: Seed = 0
    time_limit: float | None = None
    transform: bool = False
    """Whether the default score may see skewed columns through transforms."""

    def __post_init__(self) -> None:
        check_one_name("target", self.target)
        check_transform(self.transform)

    @property
    def is_steered(self) -> bool:
        """Whether the user has a say in the score, the edges, the cuts or the time."""
        choices = [self.time_limit, self.data.discretize, self.data.interventions]
        choices += vars(self.edges).values()
        return self.score != ScoreOptions() or any(choice is not None for choice in choices)

    @property
    def allows_refinements(self) -> bool:
        """Whether the score and the cuts are the defaults, and any two columns may be linked."""
        limits = self.edges.max_parents, self.edges.forbidden, self.edges.allowed
        choices = *limits, self.data.discretize, self.data.interventions
        return self.score == ScoreOptions() and all(choice is None for choice in choices)

    def prepare(self, data: object, strategy: SearchMethod) -> tuple[Search, Selection]:
        """Start the clock, read the data, and check the constraints against its columns."""
        budget = Budget("Search steps", self.time_limit)
        frame = as_frame(data)
        columns = self.edges.column_names(list(map(str, frame.column_names)))
        frame = frame.with_aliases(columns.titles)
        selection = select_for_search(frame, self.data, self.target, self.score.uses_order)
        cases, declared = selection.cases, selection.declared
        grades = find_grades(cases, declared)
        if len(grades) == len(cases.continuous):
            cases = with_cuts(cases, grades, declared.missing)
        elif grades and not isinstance(strategy, SpanningTree):
            # A first search, on the grades as numbers, shows which are effects of Gaussians.
            half = Budget(time_limit=self.time_limit and self.time_limit / 2)
            search, numbers = self._search_of(selection, Strongest(_TRIAL_EFFORT), half)
            cases = cut_grades(cases, declared, _directed_parents(search, numbers.cases))
        return self._search_of(selection._replace(cases=cases), strategy, budget)

    def _search_of(
        self, selection: Selection, strategy: SearchMethod, budget: Budget
    ) -> tuple[Search, Selection]:
        cases = selection.cases
        if self.transform and self.score.name == ScoreOptions().name:
            cases = with_transforms(cases, choose_transforms(cases))
        cases = in_order_of_content(cases)
        names = list(cases.columns)
        constraints = Constraints(names, self.edges, selection.left_out, cases.experiments)
        constraints.check_kinds(cases.continuous)
        return Search(strategy, self.score, constraints, budget), selection._replace(cases=cases)


def _directed_parents(search: Search, cases: Cases) -> Parents:
    """The edges that the start has, or that the search finds and could not turn round."""
    constraints = search.constraints
    found = constraints.by_name(search.run(cases, np.random.default_rng(0)).graph)
    start = constraints.by_name(constraints.start)
    decided = decided_parents(found, constraints.fixes_direction)
    return {child: start[child] + parents for child, parents in decided.items()}


def check_one_name(argument: str, name: object) -> None:
    if name is not None and not is_name(name):
        raise WrongType(Option(argument), f" must be the name of one column, not {name!r}.")
