"""Choose the scorer that suits the kinds of the columns."""

from collections.abc import Callable

import numpy as np

from bnet._support import compiler
from bnet._support.limits import DEFAULT_MEMORY_LIMIT, check_memory
from bnet.dataset.cases import Cases
from bnet.learning.statistics.neighbours.bits import count_bits
from bnet.learning.structure.scores.beside_gaussians import BesideGaussians
from bnet.learning.structure.scores.conditional import ConditionalGaussianScorer
from bnet.learning.structure.scores.discrete import DiscreteScorer
from bnet.learning.structure.scores.families import FamilyScores, NoRows, Scorer
from bnet.learning.structure.scores.formulas import Score
from bnet.learning.structure.scores.gaussian import GaussianScorer, gaussian_neighbours
from bnet.learning.structure.scores.least_squares import neighbour_likelihoods
from bnet.learning.structure.scores.smooth.scorer import SmoothScorer, uses_order
from bnet.learning.structure.scores.smooth.trends import Trends

# What it costs to score a family's neighbours uncompiled, in turns of an interpreted loop.
_TURNS_PER_FAMILY = 1000
_TURNS_PER_COLUMN = 40
_TURNS_PER_COUNT = 0.04  # since numpy does the counting
_TURNS_PER_PRODUCT = 8
_COPIES_PER_SCORER = 2  # the columns, and the form in which they are counted


def family_scores(cases: Cases, score: Score, expected_families: float) -> FamilyScores:
    """The scores for a search that will ask for about ``expected_families``.

    A variable that was set in some rows has its families scored on the other rows.
    """
    kernel: Callable[..., object] = gaussian_neighbours
    turns_per_cell = 0.0
    if cases.variables:
        kernel = neighbour_likelihoods if cases.continuous else count_bits
        turns_per_cell = _TURNS_PER_PRODUCT if cases.continuous else _TURNS_PER_COUNT
    per_column = _TURNS_PER_COLUMN + cases.rows * turns_per_cell
    turns = _TURNS_PER_FAMILY + len(cases.columns) * per_column
    compiles = compiler.pays_to_compile(kernel, expected_families * turns)
    scorers = _scorers(cases, score, compiles)
    _check_room_for_copies(cases)
    for name in cases.set_variables:
        rows = cases.counted_for(name)
        scorers[name] = (
            _scorers(rows, score, compiles)[name] if rows.total_weight else NoRows(len(scorers))
        )
    return FamilyScores(score, list(scorers.values()))


def _check_room_for_copies(cases: Cases) -> None:
    """Each variable that was set keeps its own rows, unless correlations are all that it needs."""
    if cases.variables:
        size = _COPIES_PER_SCORER * sum(column.nbytes for column in cases.columns.values())
        copies = len(cases.set_variables)
        job = f"A search with experiments on {copies:,} variables"
        check_memory(size * copies, DEFAULT_MEMORY_LIMIT, job, "Use fewer rows or columns.")


def _scorers(cases: Cases, score: Score, compiles: bool) -> dict[str, Scorer]:
    """The one for each child."""
    if not cases.variables:
        return dict.fromkeys(cases.columns, GaussianScorer(cases, score, compiles))
    if not cases.continuous:
        return dict.fromkeys(cases.columns, _discrete_scorer(cases, score, compiles))
    discrete = _discrete_scorer(cases.only(list(cases.variables)), score, compiles)
    gaussians = ConditionalGaussianScorer(cases, score, compiles)
    is_discrete = np.array([name in cases.variables for name in cases.columns])
    others = BesideGaussians(discrete, is_discrete, gaussians.varies)
    return {name: others if name in cases.variables else gaussians for name in cases.columns}


def _discrete_scorer(cases: Cases, score: Score, compiles: bool) -> Scorer:
    if uses_order(cases, score):
        return SmoothScorer(Trends(cases, score.unit, compiles), score, compiles)
    return DiscreteScorer(cases, score, compiles)
