"""The score of a given graph."""

from collections.abc import Sequence
from math import fsum, prod
from typing import Literal

import numpy as np

from bnet._support.arrays import Array
from bnet._support.labels import OneOrMore, check_choice, listing
from bnet._support.limits import check_table_size
from bnet.dataset.cases import Cases, row_keys
from bnet.dataset.cuts.columns import cut_where_needed
from bnet.dataset.cuts.ranks import ranks
from bnet.dataset.options import DataOptions, Discretize, States
from bnet.dataset.selection import check_weights, select_for_structure
from bnet.errors import ColumnName, DataError, Option, TooLarge
from bnet.graphs.dag import Parents
from bnet.learning.parameters.em import TOLERANCE, EMSettings, expected_counts
from bnet.learning.statistics.counting import SparseCounts
from bnet.learning.statistics.regression import greatest_likelihood, log_likelihood, parameters
from bnet.learning.statistics.sufficient import Statistics, count_tables
from bnet.learning.structure.scores.formulas import Score, ScoreName, ScoreOptions
from bnet.learning.structure.scores.given import family_statistics
from bnet.learning.structure.scores.smooth.scorer import uses_order
from bnet.learning.structure.scores.tables import table_score
from bnet.learning.transforms.mapping import log_jacobian, with_transforms
from bnet.network import Structure, read_structure

_MOST_DENSE_CELLS = 2**20
_QUICK_COST = 100_000_000
_ROUGH_TOLERANCE = 0.01
_LEAST_GAIN = 1e-6  # the likelihood settles long before the rows of a table that have few cases


def score(
    graph: Structure,
    data: object,
    score: ScoreName = "bic",
    *,
    penalty: float | None = None,
    ess: float = 1.0,
    ignore: OneOrMore | None = None,
    discrete: OneOrMore | None = None,
    continuous: OneOrMore | None = None,
    discretize: Discretize = None,
    states: States = None,
    sample_weight: object = None,
    interventions: str | None = None,
    missing: Literal["em", "state"] = "em",
) -> float:
    """Say how well a graph suits the data, as a natural log: higher is better.

    With missing values, the likelihood is that of the observed cells, at the tables that EM finds.
    The Bayesian scores have no such formula, and refuse them.

    Parameters
    ----------
    graph : networkx.DiGraph, list of (parent, child) or BayesianNetwork
        The structure. The tables of a network are not used.
    data : frame, dict of columns or 2-D array
        A column for each variable of the graph.
    score : {"bic", "adjusted", "aic", "loglik", "k2", "bdeu", "bds"}, default "bic"
        ``"bic"`` is the textbook's, and ``"adjusted"`` also charges for each edge.
    penalty, ess, ignore, discrete, continuous, discretize, states, sample_weight, missing
        As in `learn_structure`.
    interventions : str, optional
        The column that names the variables that were set in each row, as in `learn_structure`.

    Notes
    -----
    For N rows and M pairs of columns:

    - ``"loglik"`` is the greatest log-likelihood. It never falls with a new edge, so a search on it
      needs ``max_parents``.
    - ``"aic"`` takes off 1 for each free parameter, and ``"bic"`` or ``"mdl"`` ln(N) / 2. Declared
      states count even if no row has them.
    - ``"adjusted"`` takes off ln(N) / 4 for each parameter, and ln(N) / 4 + ln(M / 4) for each
      edge. So it affords large tables, yet charges an edge for being the best of M pairs. Under 55
      rows a parameter costs 1, or BIC's price if that is less. With up to three columns the term in
      M is 0.
    - ``"k2"`` is the marginal likelihood with a prior count of 1 in each cell. ``"bdeu"`` spreads
      ``ess`` counts over each table, and ``"bds"`` over the configurations that have rows.

    **Order.** ``"adjusted"`` uses the order of a measurement with three or more intervals, and of
    five or more states that are numbers or ordered levels. A family with such a variable gets the
    better of two scores. One is a regression on normal scores, which finds trends, U-shapes and
    thresholds with few parameters. Its likelihood is capped by the child's entropy, and its weights
    are priced as in the corrected AIC. The other is a table with 2 to 4 intervals for each
    measurement, which finds interactions and changes of spread. Order is not used beside Gaussians,
    or by `learn` with an ``alpha``.

    **Gaussians** take the first four scores, with p + 2 parameters for each configuration of the
    discrete parents and p continuous ones. The variance divides by the total weight W, where
    bnlearn's divides by W − p − 1. So that tiny groups earn nothing, one whose rows are all equal
    is scored at the pooled variance, and a family with more parameters than half the rows at the
    column's own. A column that is cut only because of a discrete child is scored as a density, with
    a parameter for each cut, so that graphs compare.

    Examples
    --------
    >>> round(score([("A", "B")], {"A": [0, 0, 1, 1], "B": [0, 0, 1, 1]}, "loglik"), 4)
    -2.7726
    """
    chosen = ScoreOptions.checked(score, ess, penalty)
    check_choice("missing", missing, ["em", "state"])
    options = DataOptions(
        ignore=ignore,
        discrete=discrete,
        continuous=continuous,
        discretize=discretize,
        states=states,
        sample_weight=sample_weight,
        interventions=interventions,
        missing=missing,
    )
    structure = read_structure(graph)
    measured, _, _, declared = select_for_structure(structure, data, options)
    check_weights(measured)
    cases = cut_where_needed(structure.parents, measured, declared, fine=chosen.uses_order)
    cases = with_transforms(cases, structure.transforms)
    priced = chosen.for_cases(cases)
    asked = declared.methods.keys() if declared.method is None else cases.columns.keys()
    cut_for_graph = [n for n in measured.continuous if n in cases.variables and n not in asked]
    total = _score_graph(structure.parents, cases, priced, EMSettings(least_gain=_LEAST_GAIN))
    return total + log_jacobian(cases) + _log_densities(measured, cases, cut_for_graph, priced)


def score_if_quick(
    parents: Parents, cases: Cases, options: ScoreOptions, rough: bool = False
) -> float | None:
    """The graph's score, unless gaps leave it undefined or would make EM slow.

    A ``rough`` one stops EM early, and so is a little too low.
    """
    tolerance = _ROUGH_TOLERANCE if rough else TOLERANCE
    settings = EMSettings(tol=tolerance, most_cost=_QUICK_COST, least_gain=_LEAST_GAIN)
    try:
        return _score_graph(parents, cases, options.for_cases(cases), settings)
    except (DataError, TooLarge):
        return None


def _score_graph(parents: Parents, cases: Cases, score: Score, settings: EMSettings) -> float:
    edges = score.edge_price * sum(map(len, parents.values()))
    if cases.with_gaps and uses_order(cases, score):
        return _score_available_cases(parents, cases, score) - edges
    if cases.with_gaps:
        return _score_with_gaps(parents, cases, score, settings) - edges
    always_set = set(cases.always_set)
    parents = {child: parents[child] for child in parents if child not in always_set}
    huge = [
        child
        for child in parents
        if child in cases.variables
        and prod(cases.shape([*parents[child], child])) > _MOST_DENSE_CELLS
    ]
    others = {child: parents[child] for child in parents if child not in huge}
    scores = [statistics.score(score) for statistics in family_statistics(cases, others).values()]
    scores += [_score_huge_table(cases, child, sorted(parents[child]), score) for child in huge]
    return fsum(scores) - edges


def _log_densities(measured: Cases, cases: Cases, names: Sequence[str], score: Score) -> float:
    """Where it is the graph that calls for cuts, another graph may keep the column Gaussian. So the
    rows are spread evenly over each interval, which makes both scores densities."""
    total = 0.0
    extents = ranks(measured, names, lambda *_: ()) if names else {}
    for name, counts in count_tables(cases, {name: [name] for name in names}, ()).items():
        if cuts := cases.variables[name].cuts:
            widths = np.diff([extents[name].lows[0], *cuts, extents[name].highs[-1]])
            logs = np.log(np.where(widths > 0, widths, 1))  # a last whole number has a width of 1
            total -= float(counts[: len(logs)] @ logs) + score.parameter_price * len(cuts)
    return total


def _score_available_cases(parents: Parents, cases: Cases, score: Score) -> float:
    """Each variable alone, and what its parents gain in the rows that have its whole family. EM
    would overfit the large tables that trends allow."""
    alone = family_statistics(cases, dict.fromkeys(parents, ()))
    return fsum(
        alone[child].score(score) + family.score(score) - family.score(score, parents[child])
        for child, family in family_statistics(cases, parents).items()
    )


def _score_with_gaps(parents: Parents, cases: Cases, score: Score, settings: EMSettings) -> float:
    if score.is_bayesian:
        raise DataError(
            f"Values are missing in {listing(sorted(cases.with_gaps))}, and {score.name} has no "
            "formula for them. Use ",
            Option("score", "bic"),
            ", or ",
            Option("missing", "state"),
            ".",
        )
    before = Statistics.empty(parents, cases, 0.0, settings.memory_limit)
    found, trace = expected_counts(before, cases, settings)
    shapes = [tally.counts.shape for _, tally in before.discrete.values()]
    costs = [score.table_cost(prod(shape[:-1]), shape[-1]) for shape in shapes]
    for name, (family, *_) in before.gaussian.items():
        costs.append(score.gaussian_cost(prod(family.shape), len(family.continuous_parents)))
        # A configuration that borrowed its variance is charged as it would be without gaps.
        fitted = log_likelihood(found[name], parameters(found[name], unbiased=False))
        costs.append(fitted - greatest_likelihood(found[name]))
    return trace.log_likelihood[-1] - fsum(costs)


def _score_huge_table(cases: Cases, child: str, parents: Sequence[str], score: Score) -> float:
    """From the counts of only those configurations that have rows."""
    configurations, [states] = prod(cases.shape(parents)), cases.shape([child])
    if configurations > 1e200:
        raise TooLarge("The parents of ", ColumnName(child), " have over 1e200 configurations.")

    def of_part(part: Cases) -> SparseCounts:
        part = part.counted_for(child)
        keys = row_keys([part.columns[name] for name in parents])
        seen, configuration = np.unique(keys, return_inverse=True)
        check_table_size(child, [len(seen), states])
        cells = configuration * states + part.columns[child]
        counts: Array = np.bincount(cells, part.weights, len(seen) * states).astype(float)
        return SparseCounts(seen, counts.reshape(-1, states))

    return table_score(score).of_table(cases.total(of_part).counts, float(configurations))
