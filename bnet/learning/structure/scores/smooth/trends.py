"""What the default score needs of ordered rows, whatever its prices are."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices, n_log_n
from bnet._support.limits import CELL_BYTES, DEFAULT_MEMORY_LIMIT, check_memory
from bnet.dataset.cases import Cases
from bnet.errors import Option
from bnet.learning.batches import in_batches
from bnet.learning.statistics.counting import count
from bnet.learning.statistics.neighbours.sums import Request, Sums
from bnet.learning.structure.scores.formulas import Score
from bnet.learning.structure.scores.smooth.features import Features, is_scale
from bnet.model.priors.curves import middle_ranks
from bnet.model.variable import Variable

_MOST_COARSE_INTERVALS = 4
_CELLS_PER_BLOCK = 2**22


class Trends:
    """The correlations of all variables' features, and the rows with coarse intervals."""

    def __init__(self, cases: Cases, unit: float, compiles: bool) -> None:
        """Each row is worth ``unit`` times its weight."""
        variables = list(cases.variables.values())
        self.total = cases.total_weight * unit
        self.is_scale = np.array([is_scale(variable) for variable in variables])
        self.marginals = count(cases, [[name] for name in cases.variables])
        self.features = list(map(Features.of, variables, self.marginals))
        self.starts: Indices = np.cumsum([0, *(one.values.shape[1] for one in self.features)])
        """Variable j has the features from ``starts[j]`` to ``starts[j + 1]``."""
        self.correlations, self.information = self._of_pairs(cases, compiles)
        """The second is the mutual information of each pair of variables, from its crosstab."""

        intervals = min(max(round(self.total**0.2), 2), _MOST_COARSE_INTERVALS)
        groups = {
            variable.name: _coarse_groups(variable, counts, intervals)
            for variable, counts in zip(variables, self.marginals, strict=True)
            if variable.cuts and is_scale(variable)
        }
        self.coarse = _regrouped(cases, groups)
        self.coarse_marginals = count(self.coarse, [[name] for name in cases.variables])

    def score_alone(self, counts: Array, score: Score) -> float:
        """Of a variable without parents."""
        shares = counts[counts > 0] / counts.sum()
        return float(self.total * shares @ np.log(shares) - score.table_cost(1, len(counts)))

    def _of_pairs(self, cases: Cases, compiles: bool) -> tuple[Array, Array]:
        features, starts = self.features, self.starts
        check_memory(
            CELL_BYTES * int(starts[-1]) ** 2,
            DEFAULT_MEMORY_LIMIT,
            f"Looking for trends among {len(features):,} columns",
            "Use fewer columns, or ",
            Option("score", "bic"),
            ".",
        )
        correlations, information = np.empty((starts[-1], starts[-1])), []
        first_states, done = np.cumsum([0, *cases.shape(cases.variables)]), 0
        crosstabs = zip(features, _crosstabs(cases, compiles), strict=True)
        for block in in_batches(crosstabs, lambda pair: pair[1].size, _CELLS_PER_BLOCK):
            information += [_mutual_information(shares, first_states[:-1]) for _, shares in block]
            by_state = np.vstack([one.values.T @ shares for one, shares in block])
            by_variable = zip(np.hsplit(by_state, first_states[1:-1]), features, strict=True)
            lines = np.hstack([sums @ other.values for sums, other in by_variable])
            correlations[done : done + len(lines)] = lines
            done += len(lines)
        return correlations, np.array(information)


def _crosstabs(cases: Cases, compiles: bool) -> Iterator[Array]:
    """For each variable, the share of the rows in its states and each state of each variable."""
    sums, done = Sums(cases, compiles), 0
    while places := range(done, len(cases.variables)):
        ready = sums.prefetch((Request((place,)) for place in places), len(places))
        for place in places[:ready]:
            yield sums.counts([place]).counts[0] / cases.total_weight
        done += ready


def _mutual_information(shares: Array, first_states: Indices) -> Array:
    """Of one variable with each, from its crosstab with them all."""
    by_state = n_log_n(shares).sum(axis=0) - n_log_n(shares.sum(axis=0))
    negative_entropy = n_log_n(shares.sum(axis=1) / len(first_states)).sum()
    return np.asarray(np.add.reduceat(by_state, first_states) - negative_entropy)


def _coarse_groups(variable: Variable, counts: Array, intervals: int) -> NDArray[np.int8]:
    """For each state, its place among intervals of about equal weight. Gaps stay apart."""
    assert variable.positions is not None
    ranks = middle_ranks(variable.positions, counts)
    groups = np.minimum((ranks * intervals).round(9) // 1, intervals - 1)
    return np.unique(groups, return_inverse=True)[1].astype(np.int8)


def _regrouped(cases: Cases, groups: dict[str, NDArray[np.int8]]) -> Cases:
    def columns(partition: Cases) -> dict[str, NDArray[np.int8]]:
        regrouped = {name: groups[name].take(partition.columns[name]) for name in groups}
        return partition.columns | regrouped

    coarse = {name: Variable(name, range(groups[name].max() + 1)) for name in groups}
    return cases.changed(columns, variables=cases.variables | coarse)
