"""Score given families, from their counts or moments."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce
from math import prod
from operator import add

import numpy as np

from bnet._support.arrays import Array
from bnet._support.limits import DEFAULT_MEMORY_LIMIT
from bnet.dataset.cases import Cases
from bnet.graphs.dag import Parents
from bnet.learning.statistics.gaussians import GaussianFamily, gaussian_families
from bnet.learning.statistics.regression import greatest_likelihood
from bnet.learning.statistics.sufficient import count_tables
from bnet.learning.structure.scores.formulas import Score
from bnet.learning.structure.scores.smooth.features import is_scale
from bnet.learning.structure.scores.smooth.scorer import SmoothScorer
from bnet.learning.structure.scores.smooth.trends import Trends
from bnet.learning.structure.scores.tables import table_score
from bnet.model.moments import Moments
from bnet.model.variable import Variable


@dataclass(frozen=True)
class CountedFamily:
    variables: Sequence[Variable]
    """The parents, and then the child."""
    counts: Array
    _with_order: dict[Score, Array] = field(default_factory=dict)

    def score(self, score: Score, without: Collection[str] = ()) -> float:
        """On the same rows, as if some parents were absent. The price of edges is left out."""
        absent = tuple(at for at, one in enumerate(self.variables) if one.name in without)
        kept = [variable for variable in self.variables if variable.name not in without]
        has_trend = len(kept) > 1 and any(map(is_scale, kept))
        if not (score.uses_order and has_trend and self.counts.any()):
            counts = self.counts.sum(absent)
            return table_score(score).of_table(counts, prod(counts.shape[:-1]))
        if len(absent) > 1:
            return CountedFamily(kept, self.counts.sum(absent)).score(score)
        *parents, child = range(len(self.variables))
        if score not in self._with_order:
            scorer = SmoothScorer(self._trends, score, compiles=False)
            self._with_order[score] = scorer.neighbours(child, parents)
        return self._with_order[score].item(absent[0] if absent else child)

    @cached_property
    def _trends(self) -> Trends:
        """From a weighted row for each cell that has a count."""
        cells = np.nonzero(self.counts)
        by_name = {variable.name: variable for variable in self.variables}
        columns = dict(zip(by_name, cells, strict=True))
        cases = Cases(by_name, columns, self.counts[cells], len(cells[0]), frozenset())
        return Trends(cases, unit=1, compiles=False)


@dataclass(frozen=True)
class RegressedFamily:
    family: GaussianFamily
    moments: Moments

    def score(self, score: Score, without: Collection[str] = ()) -> float:
        """On the same rows, as if some parents were absent. The price of edges is left out."""
        kept = [place for place, name in enumerate(self.family.continuous) if name not in without]
        moments = self.moments.of_columns(kept)
        for axis, parent in reversed(list(enumerate(self.family.discrete_parents))):
            if parent.name in without:
                states = range(len(parent.states))
                takes = [partial(np.take, indices=state, axis=axis) for state in states]
                moments = reduce(add, map(moments.regrouped, takes))
        cost = score.gaussian_cost(float(moments.weight.size), len(kept) - 1)
        return greatest_likelihood(moments) - cost


GivenFamily = CountedFamily | RegressedFamily


def family_statistics(cases: Cases, parents: Parents) -> dict[str, GivenFamily]:
    """For each child in ``parents``, over the rows that have its whole family."""
    families = [(*sorted(parents[child]), child) for child in parents if child in cases.variables]
    gaussians = list(gaussian_families(parents, cases.variables, DEFAULT_MEMORY_LIMIT).values())
    found: dict[str, GivenFamily] = {}
    counted = count_tables(cases, {family[-1]: family for family in families}, gaussians)
    for *others, child in families:
        variables = [cases.variables[name] for name in (*others, child)]
        found[child] = CountedFamily(variables, counted[child])
    for gaussian in gaussians:
        found[gaussian.name] = RegressedFamily(gaussian, counted[gaussian.name])
    return found
