"""The default search, which gives a graph or a whole network."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from bnet._support.labels import OneOrMore
from bnet.dataset.options import DataOptions, Discretize, States
from bnet.inference.sampling.draws import Seed
from bnet.learning.parameters.em import NEGLIGIBLE_GAIN, EMSettings
from bnet.learning.parameters.estimation import count_in
from bnet.learning.parameters.refinements import with_refinements
from bnet.learning.statistics.discrete import check_alpha
from bnet.learning.statistics.sufficient import Statistics
from bnet.learning.structure.constraints import EdgeOptions
from bnet.learning.structure.options import SearchMissing, SearchOptions
from bnet.learning.structure.scores.formulas import ScoreName, ScoreOptions
from bnet.learning.structure.trials.strongest import run_strongest
from bnet.network import BayesianNetwork, Structure

if TYPE_CHECKING:
    import networkx as nx


def learn_structure(
    data: object,
    score: ScoreName | None = None,
    *,
    effort: float = 1,
    penalty: float | None = None,
    ess: float = 1.0,
    max_parents: int | None = None,
    required: Structure | None = None,
    forbidden: Structure | None = None,
    allowed: Structure | None = None,
    tiers: Iterable[OneOrMore] | None = None,
    start: Structure | None = None,
    time_limit: float | None = None,
    seed: Seed = 0,
    target: str | None = None,
    ignore: OneOrMore | None = None,
    discrete: OneOrMore | None = None,
    continuous: OneOrMore | None = None,
    discretize: Discretize = None,
    transform: bool = True,
    states: States = None,
    sample_weight: object = None,
    interventions: str | None = None,
    missing: SearchMissing = "em",
) -> nx.DiGraph[str]:
    """Find a graph with the strongest search: exact for few variables, and otherwise over orders.

    Ties go by what the columns hold, so renaming them changes no edge unless two are just alike.

    Parameters
    ----------
    data : frame, dict of columns or 2-D array
        The rows to learn from: pandas, polars, Arrow or Dask.
    score : {"adjusted", "bic", "aic", "loglik", "k2", "bdeu", "bds"}, optional
        What the search maximises. By default it is ``"adjusted"``: BIC with a price for each edge,
        which keeps chance edges out however many columns there are. ``"bic"`` is the textbook's.
    effort : float, default 1
        Scales the work of the search. Work is counted and not timed, so results repeat.
    penalty : float, optional
        A multiple of BIC's penalty. Given without a ``score``, it means ``score="bic"``.
    ess : float, default 1
        The prior counts that ``"bdeu"`` and ``"bds"`` spread over each table.
    max_parents : int, optional
        The most parents of any variable.
    required, forbidden : list of (parent, child), optional
        Edges that the graph must have, and must not have.
    allowed : list of (parent, child), optional
        The only edges that the graph may have.
    tiers : list of lists of names, optional
        Earliest first. No edge leads from a later tier to an earlier one.
    start : graph, list of edges or network, optional
        The graph to begin from. The required edges are added to it. A network, here or in the
        other edges, also finds its columns by title.
    time_limit : float, optional
        Seconds after which the best graph so far is returned.
    seed : int, default 0
        For the random moves of the search, and the draws that fill in missing values.
    target : str, optional
        The column that will be predicted. It guides the cuts of mixed data. If nothing else steers
        the search, the target gets the parents of a regression where that predicts it better.
    ignore, discrete, continuous : name or list of names, optional
        Columns to leave out, and columns whose kind is not to be guessed.
    discretize : bool, str or dict, optional
        How to cut continuous columns into intervals, as in `fit`. By default most are cut in mixed
        data, and ``False`` keeps them all Gaussian.
    transform : bool, default True
        Whether the default score sees a clearly skewed Gaussian column on a scale such as its
        logarithm. The graph carries these transforms to `fit`.
    states : dict, optional
        All the states of some columns, including any that no row has.
    sample_weight : array or column name, optional
        How many rows each row stands for. Shares and survey weights are scaled, as in `fit`.
    interventions : str, optional
        The column that names the variables that were set in each row, with commas between them.
        Such a row does not count for their own tables, and it can decide directions.
    missing : {"em", "state"}, default "em"
        Fill in missing values by structural EM, or make them a state of their own.

    Returns
    -------
    networkx.DiGraph
        Its ``graph`` attribute holds the ``"method"``, the ``"undecided"`` edges, and the
        ``"score"`` as `score` gives it, which is BIC unless a score was named.

    Notes
    -----
    **The search** is exact, by dynamic programming, for up to 5 variables. With an ``effort`` of 1
    or more it is exact for up to 16, where few sets of parents could be best. Otherwise it improves
    an order of the variables, starting from hill climbing. Each variable takes parents from those
    before it, and slides to the place where the graph scores best. Then a few move at random and
    the order settles again, until that has long brought no gain. Raise ``effort`` if a dense graph
    differs between seeds. ``time_limit`` counts neither reading the data nor compiling.
    `score` has the formulas.

    **The result's** ``graph`` attribute also holds the ``"kinds"`` and ``"cuts"`` of the columns,
    which `fit` follows, whether it ``"refines"`` answers as `learn` describes, and the edges whose
    direction is ``"known"`` from constraints or experiments. Each node keeps its first name as
    ``learned_as``, so all this survives renaming or copying the graph.

    **Columns.** Mixed data is cut, because a Gaussian cannot be the cause of a discrete outcome.
    All other columns guide the cuts or, past 16 measurements, the discrete ones and the ``target``.
    Identifiers are left out with a warning, unless their kind is declared. They are text that
    differs in over half of at least ten cells, and whole numbers that never repeat although a
    measurement in that range would. Years with one row each count too, and so does a repeated id
    with many values, such as ``patient_id``. Weights must sum to 1, as
    shares, or to at least 2.

    **Nearly linear measurements**, such as a total and its parts, tell each other's values more
    finely than intervals can. They stay Gaussian if draws from that network have the shapes, ranges
    and crosstabs of the rows, held-out rows are likelier, and no column is clearly worse predicted.
    An edge to one from a discrete variable is then undecided, unless the search with cuts decided
    it that way. There is no such trial with a ``target``, or with the options that `learn` lists.

    **Missing values** are filled by stochastic structural EM: 5 to 45 rounds of searching, and of
    redrawing each from its Markov blanket. Filled cells agree with the graph that filled them, so
    an edge stays only if it also pays on the rows that have its whole family. Two columns that are
    never seen together are therefore never joined. The ``"score"`` is None for a Bayesian score,
    under a ``time_limit``, or where a pass of EM would take over 10⁸ multiplications.

    **Experiments** decide an edge once they set one of its ends and not the other. They must set a
    variable regardless of its parents: if a treatment only nudges it, give the treatment a column.
    A set value that was not recorded is taken to be like the recorded ones. A variable that was set
    in every row gets no parents, and has only its prior for a table, which a Gaussian lacks.

    **Sizes.** No table gets over 4,194,304 cells, or 131,072 where order is used, and no Gaussian
    over 4,096 configurations.

    Examples
    --------
    >>> from bnet import datasets
    >>> graph = learn_structure(datasets.asia().sample(5000, seed=0)[["tub", "lung", "either"]])
    >>> sorted(graph.edges)
    [('lung', 'either'), ('tub', 'either')]
    """
    options = SearchOptions(
        ScoreOptions.checked(score, ess, penalty),
        EdgeOptions(max_parents, required, forbidden, allowed, tiers, start),
        DataOptions(
            ignore=ignore,
            discrete=discrete,
            continuous=continuous,
            discretize=discretize,
            states=states,
            sample_weight=sample_weight,
            interventions=interventions,
            missing=missing,
        ),
        target,
        seed,
        time_limit,
        transform,
    )
    outcome = run_strongest(data, options, effort, is_for_network=False)
    return outcome.as_graph(ScoreOptions.checked(score or "bic", ess, penalty))


def learn(
    data: object,
    score: ScoreName | None = None,
    *,
    alpha: float | None = None,
    effort: float = 1,
    penalty: float | None = None,
    ess: float = 1.0,
    max_parents: int | None = None,
    required: Structure | None = None,
    forbidden: Structure | None = None,
    allowed: Structure | None = None,
    tiers: Iterable[OneOrMore] | None = None,
    start: Structure | None = None,
    time_limit: float | None = None,
    seed: Seed = 0,
    target: str | None = None,
    ignore: OneOrMore | None = None,
    discrete: OneOrMore | None = None,
    continuous: OneOrMore | None = None,
    discretize: Discretize = None,
    transform: bool = True,
    states: States = None,
    sample_weight: object = None,
    interventions: str | None = None,
    missing: SearchMissing = "em",
) -> BayesianNetwork:
    """Learn a network's edges and tables: `learn_structure`, and then `fit`.

    Parameters
    ----------
    data : frame, dict of columns or 2-D array
        The rows to learn from: pandas, polars, Arrow or Dask.
    score, effort
        As in `learn_structure`.
    alpha : float, optional
        The count that is added to every cell of a table. By default tables shrink, as in `fit`.
    penalty, ess, max_parents, required, forbidden, allowed, tiers, start, time_limit, seed
        As in `learn_structure`.
    target, ignore, discrete, continuous, discretize, transform, states, sample_weight, missing
        As in `learn_structure`.
    interventions : str, optional
        The column that names the variables that were set in each row, as in `learn_structure`.

    Notes
    -----
    Where the score uses the order of states, the weakest edges are dropped until no clique has over
    4,194,304 cells, and no linked Gaussians over 16,384 bell curves, so that exact answers stay
    quick. Required edges stay. The more this loses, the sooner the search ends. If EM is too slow,
    call `learn_structure`, and then `fit` with ``missing="available"``.

    With a ``target``, the graph is tried against a stepwise regression, on held-out rows among up
    to 6,000. If the regression's loss is 2% lower, its columns become the target's parents, and a
    numeric target is Gaussian. Such edges predict, and say nothing about causes, so they count as
    undecided. There is no trial if you set a ``score``, ``alpha``, ``discretize``,
    ``interventions``, a constraint or a ``time_limit``.

    **Refinements.** Tables see only the interval of a number. So a cut measurement may also keep
    its covariances with up to 24 other measurements and states. When you give numbers, it is
    regressed on those that are given and pay BIC's price. If intervals would add a quarter to that
    regression's squared error, its prediction counts as a noisy reading of the measurement, which
    supplies the precision that they lose. The reading counts for less in the intervals, and in the
    states of labels, where up to 10,000 rows showed larger errors. An answer may pass the range
    seen, though never 0 for an amount. Samples and imputed numbers stay within it.

    That holds wherever you ask about the measurement: in ``query``, ``marginals``, ``probability``,
    ``most_probable``, ``sample``, ``explain``, ``query_rows`` and ``impute``. The tables alone
    answer a question that is only about labels, any after a ``do``, and densities and diagnosis.
    A Gaussian with a cut parent is refined too, if it is asked about alone, and not in ``sample``.
    Editing a table takes its variable out of every regression. There are none under 30 rows, or if
    you set ``alpha`` or ``discretize``. With a ``score``, ``interventions``, ``max_parents``,
    ``allowed`` or ``forbidden``, they read only a measurement's parents and children.

    Examples
    --------
    >>> from bnet import datasets
    >>> net = learn(datasets.asia().sample(5000, seed=0))
    >>> net["either"].parents
    ('lung', 'tub')
    """
    alpha = check_alpha(alpha)
    options = SearchOptions(
        replace(ScoreOptions.checked(score, ess, penalty), tables_shrink=alpha is None),
        EdgeOptions(max_parents, required, forbidden, allowed, tiers, start),
        DataOptions(
            ignore=ignore,
            discrete=discrete,
            continuous=continuous,
            discretize=discretize,
            states=states,
            sample_weight=sample_weight,
            interventions=interventions,
            missing=missing,
        ),
        target,
        seed,
        time_limit,
        transform,
    )
    outcome = run_strongest(data, options, effort, is_for_network=True)
    record, selection = outcome.as_record(), outcome.selection
    cases, settings = selection.cases, EMSettings(least_gain=NEGLIGIBLE_GAIN)
    before = Statistics.empty(
        record.parents, cases, alpha, settings.memory_limit, selection.declared.fixed
    )
    net = count_in(before, cases, "em", settings, record.provenance)
    if alpha is not None or discretize is not None:
        return net
    return BayesianNetwork(with_refinements(net.record, cases, across_graph=record.refines))
