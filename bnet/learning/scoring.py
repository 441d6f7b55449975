"""The score of a given graph."""

from collections.abc import Sequence
from math import fsum, prod
from typing import Any, Unpack

import numpy as np

from bnet.data.arrays import as_frame
from bnet.errors import DataError, TooLarge
from bnet.labels import check_choice, check_options, listing
from bnet.learning.cases import Cases, row_keys
from bnet.learning.counting import count
from bnet.learning.em import Settings, expected_counts
from bnet.learning.gaussians import count_moments, gaussian_families
from bnet.learning.regression import greatest_likelihood
from bnet.learning.scores import Score, ScoreName, check_score
from bnet.learning.selection import DataOptions, cases_for, check_weights, declared_for
from bnet.learning.statistics import Statistics
from bnet.limits import DEFAULT_MEMORY_LIMIT, check_table_size
from bnet.model.graphs import Parents
from bnet.network import Structure, parents_of

_MOST_DENSE_CELLS = 2**20
_QUICK_COST = 100_000_000


def score(
    graph: Structure,
    data: Any,
    score: ScoreName = "bic",
    *,
    ess: float = 1.0,
    **options: Unpack[DataOptions],
) -> float:
    """How well the graph suits the data, as a natural log: higher is better.

    With gaps, ``loglik``, ``aic`` and ``bic`` use the likelihood of the observed cells, at the
    tables that EM finds.

    >>> round(score([("A", "B")], {"A": [0, 0, 1, 1], "B": [0, 0, 1, 1]}, "loglik"), 4)
    -2.7726
    """
    check_options(options, DataOptions)
    name, ess = check_score(score, ess)
    check_choice("missing", options.get("missing", "em"), ["em", "state"])
    parents, frame = parents_of(graph), as_frame(data)
    cases = cases_for(parents, frame, declared_for(graph, parents, frame, options), options)
    check_weights(cases)
    scorer = Score(name, ess, cases.total_weight)
    scorer.check_kinds(cases.continuous)
    if cases.with_gaps:
        return _score_with_gaps(parents, cases, scorer, Settings())
    families = [(*sorted(parents[child]), child) for child in sorted(cases.variables)]
    dense = [family for family in families if prod(cases.shape(family)) <= _MOST_DENSE_CELLS]
    counts = dict(zip(dense, count(cases, dense), strict=True))
    fits = [
        scorer.of_table(
            counts[family] if family in counts else _occurring_counts(cases, family),
            _configurations(cases, family),
        )
        for family in families
    ]
    gaussians = list(gaussian_families(parents, cases.variables, DEFAULT_MEMORY_LIMIT).values())
    fits += map(greatest_likelihood, count_moments(cases, gaussians))
    return fsum(fits) - fsum(scorer.gaussian_cost(prod(f.shape), len(f.inputs)) for f in gaussians)


def score_if_quick(parents: Parents, cases: Cases, name: str) -> float | None:
    """The score on rows with gaps, unless it is not defined or EM would be slow."""
    scorer = Score(name, 1, cases.total_weight)
    try:
        return _score_with_gaps(parents, cases, scorer, Settings(most_cost=_QUICK_COST))
    except (DataError, TooLarge):
        return None


def _score_with_gaps(parents: Parents, cases: Cases, scorer: Score, settings: Settings) -> float:
    if scorer.penalty is None:
        raise DataError(
            f"There are gaps in {listing(sorted(cases.with_gaps))}, and {scorer.name} has no "
            'formula for them. Use score="bic", or missing="state".'
        )
    before = Statistics.empty(parents, cases, 0.0, settings.memory_limit)
    _, trace = expected_counts(before, cases, settings)
    shapes = [tally.counts.shape for tally in before.tallies.values()]
    costs = [scorer.cost(prod(shape[:-1]), shape[-1]) for shape in shapes]
    costs += [scorer.gaussian_cost(prod(f.shape), len(f.inputs)) for f in before.gaussians.values()]
    return trace.log_likelihood[-1] - fsum(costs)


def _configurations(cases: Cases, family: Sequence[str]) -> float:
    configurations = prod(cases.shape(family[:-1]))
    if configurations > 1e200:
        raise TooLarge(f"The parents of {family[-1]!r} have over 1e200 configurations.")
    return float(configurations)


def _occurring_counts(cases: Cases, family: Sequence[str]) -> Any:
    """Counts for only the configurations that have rows, where the whole table would be huge."""
    _, configuration = np.unique(
        row_keys([cases.columns[name] for name in family[:-1]]), return_inverse=True
    )
    states, height = cases.shape(family)[-1], int(configuration.max()) + 1
    check_table_size(family[-1], [height, states])
    cells = configuration * states + cases.columns[family[-1]]
    return np.bincount(cells, cases.weights, height * states).reshape(height, states).astype(float)
