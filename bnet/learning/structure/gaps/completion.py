"""Fill gaps with draws from the current graph: the E-step of stochastic structural EM.

Each gap is redrawn given its Markov blanket, so the cost does not depend on how hard exact
inference in the graph would be.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from bnet._support.limits import DEFAULT_MEMORY_LIMIT
from bnet.dataset.cases import Cases
from bnet.graphs.dag import Parents
from bnet.learning.statistics.discrete import probabilities
from bnet.learning.statistics.gaussians import gaussian_families
from bnet.learning.statistics.regression import parameters
from bnet.learning.statistics.set_values import (
    SetValues,
    indicator_of,
    with_indicator,
    with_indicators,
)
from bnet.learning.statistics.sufficient import count_tables
from bnet.learning.structure.gaps.draws import Blanket, FilledRows

_ENOUGH_ROWS = 10_000
_MOST_COPIES = 20
_CELLS_PER_STEP = 5_000_000  # a fraction of a second


class Completion:
    """Copies of the rows, each with its own draws. A copy is worth ``unit`` times its weight."""

    def __init__(self, cases: Cases, random: np.random.Generator) -> None:
        copies = min(max(int(_ENOUGH_ROWS / cases.total_weight), 1), _MOST_COPIES)
        self.unit = 1 if cases.is_weighted else 1 / copies
        self._random, self._with_gaps = random, cases.with_gaps
        marked = with_indicators(cases)
        self._set_values = {name: SetValues.of(marked, name) for name in cases.set_variables}
        self._draws = cases.partitions.map(partial(FilledRows.of, copies)).kept()
        self.share = cases.total(_weight_of_gaps) / cases.total_weight / len(cases.columns)
        """The share of cells that are missing."""
        rows = self._draws.total(lambda draws: draws.cases.rows)
        self.cases = cases.made_of(self._draws.map(lambda draws: draws.cases), rows=rows)

    def redraw(self, parents: Parents) -> Iterator[None]:
        """Fit the graph to the rows as they are, then draw every gap again, in short steps.

        The first graph must have no edges, since nothing is filled in yet.
        """
        blankets = self._fit(parents)
        names = [name for name in self.cases.columns if name in self._with_gaps]
        size = max(_CELLS_PER_STEP // self.cases.rows, 1)
        for start in range(0, len(names), size):
            yield
            self._draw(names[start : start + size], blankets)
        filled = self._draws.map(lambda draws: draws.cases)
        self.cases = self.cases.made_of(filled, with_gaps=frozenset())

    def _draw(self, names: Sequence[str], blankets: Mapping[str, Blanket]) -> None:
        seed = int(self._random.integers(2**63))

        def redrawn(number: int, draws: FilledRows) -> FilledRows:
            return draws.redrawn(names, blankets, np.random.default_rng([seed, number]))

        self._draws = self._draws.numbered(redrawn).kept()

    def _fit(self, parents: Parents) -> dict[str, Blanket]:
        cases, with_gaps = self.cases, self._with_gaps
        blankets = {name: Blanket([], []) for name in with_gaps}
        families = {name: (*parents[name], name) for name in cases.variables}
        families = {name: one for name, one in families.items() if not with_gaps.isdisjoint(one)}
        everyone = gaussian_families(parents, cases.variables, DEFAULT_MEMORY_LIMIT).values()
        gaussians = [family for family in everyone if not with_gaps.isdisjoint(family.columns)]
        counted = count_tables(cases, families, gaussians)
        for child, family in families.items():
            table = probabilities(counted[child] * self.unit, 1 / counted[child].shape[-1])
            if child in self._set_values:
                family = (indicator_of(child).name, *family)
                table = self._set_values[child].with_table(table)
            logs = np.log(table)
            for name in with_gaps.intersection(family):
                blankets[name].tables.append((family, logs))
        for gaussian in gaussians:
            values = parameters(counted[gaussian.name].scaled(self.unit))
            if gaussian.name in self._set_values:
                gaussian = with_indicator(gaussian)
                values = self._set_values[gaussian.name].with_table(values)
            for name in with_gaps.intersection(gaussian.columns):
                blankets[name].regressions.append((gaussian, values))
        return blankets


def _weight_of_gaps(partition: Cases) -> float:
    gaps = sum(map(partition.gaps, partition.with_gaps), np.zeros(partition.rows))
    return float(gaps.sum() if partition.weights is None else gaps @ partition.weights)
