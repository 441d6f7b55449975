"""Fit the tables of a network over time, or learn its edges too."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING, TypeAlias

from numpy.typing import ArrayLike

from bnet._support.labels import Names, OneOrMore, listing
from bnet._support.limits import DEFAULT_MEMORY_LIMIT, check_count, check_non_negative
from bnet.any_network import Network, wrong_kind
from bnet.data.frames.frame import Frame
from bnet.dataset.cases import with_hidden
from bnet.dataset.options import DataOptions, Declared, Discretize, Missing, States
from bnet.dataset.reading import read_cases
from bnet.dataset.selection import MOST_COLUMNS, Selection, declared_for, select_columns
from bnet.errors import InvalidArgument, InvalidStructure, Option, TooLarge, WrongType, warn
from bnet.graphs.dag import Edge, parents_in
from bnet.inference.sampling.draws import Seed
from bnet.learning.parameters.em import MAX_ITER, TOLERANCE
from bnet.learning.parameters.estimation import em_settings
from bnet.learning.parameters.fitting import Latent, check_prior_weight
from bnet.learning.statistics.discrete import check_alpha
from bnet.learning.statistics.sufficient import Statistics
from bnet.learning.structure.constraints import Constraints, EdgeOptions
from bnet.learning.structure.running import Search
from bnet.learning.structure.scores.formulas import ScoreName, ScoreOptions
from bnet.learning.structure.search.budget import Budget
from bnet.learning.structure.search.strategies import Strongest
from bnet.learning.transforms.mapping import check_transform
from bnet.model.dynamic import check_step, interval_of, lagged, longest_lag
from bnet.model.structure import StructureRecord
from bnet.temporal.clocks import checked_clocks, checked_sequences
from bnet.temporal.learning.autoregression import choose_logarithms
from bnet.temporal.learning.edges import StepSearch, step_parents
from bnet.temporal.learning.estimation import Estimation, fit_tables
from bnet.temporal.learning.hidden import check_children, read_latent, with_hidden_gaussians
from bnet.temporal.learning.series import Series, in_memory
from bnet.temporal.learning.whole_numbers import with_counts_as_numbers
from bnet.temporal.network import DynamicNetwork
from bnet.temporal.sequences import Sequences

if TYPE_CHECKING:
    import networkx as nx

DynamicStructure: TypeAlias = "DynamicNetwork | nx.DiGraph[str] | Iterable[Edge]"


def fit_dynamic(
    edges: DynamicStructure,
    data: object,
    sequence: str | None = None,
    latent: Latent = (),
    *,
    alpha: float | None = None,
    prior_weight: float | None = None,
    states: States = None,
    missing: Missing = "em",
    sample_weight: ArrayLike | str | None = None,
    discrete: OneOrMore = (),
    continuous: OneOrMore = (),
    discretize: Discretize = None,
    transform: bool = True,
    max_iter: int = MAX_ITER,
    tol: float = TOLERANCE,
    restarts: int | None = None,
    seed: Seed = 0,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
) -> DynamicNetwork:
    """Fit one set of tables and cuts for all steps, from rows that are in the order of time.

    A variable that looks back also gets a first table, from the steps that have too little past.
    Missing values and hidden variables are filled in by EM, over whole sequences.
    Whole numbers that only rise or fall, or whose greatest is rare as in a count, are a measurement
    unless declared discrete.

    Parameters
    ----------
    edges : list of (parent, child), graph or DynamicNetwork
        A parent in an earlier step is written as ``"Rain[t-1]"``. A network's states, cuts and
        transforms are kept. A measurement with a discrete child is cut into intervals. To keep it
        Gaussian, write that edge from ``"interval(Wear)"``, as ``learn_dynamic`` does.
    data : frame, mapping of columns or array
        A row for each step, from pandas, polars or Arrow.
    sequence : str, optional
        The column that tells sequences apart. No row is paired with one of another sequence.
    latent : mapping or list of str, optional
        The variables that have no column, as ``{name: states}``, ``{name: number of states}`` or
        ``{name: "continuous"}``. Names alone will do where ``edges`` is a network.
    prior_weight : float, optional
        In place of ``alpha``: the network's own tables are the prior and the start of EM, and
        each of their rows is worth this many steps. Their zeros stay.
    sample_weight : array or str, optional
        How much each step counts, above 0, or the column that says so. It does not go with EM.
    transform : bool, default True
        Whether an amount whose changes grow with its size is fitted as its logarithm, if no
        variable is hidden. Questions and answers stay in its own units.
    alpha, states, missing, discrete, continuous, discretize
        As in ``fit``.
    max_iter, tol, restarts, seed, memory_limit
        As in ``fit``.

    Returns
    -------
    DynamicNetwork
        With any run of EM as ``em_trace``.

    Examples
    --------
    A hidden Markov model with two states:

    >>> days = {"Sales": [10, 12, 11, 9, 30, 33, 29, 31, 11, 10, 12, 32, 30]}
    >>> edges = [("Mood[t-1]", "Mood"), ("Mood", "Sales")]
    >>> net = fit_dynamic(edges, days, latent={"Mood": 2}, continuous="Sales")
    >>> sorted(net["Sales"].intercept.round().tolist())
    [11.0, 31.0]
    """
    if isinstance(edges, Network) and not isinstance(edges, DynamicNetwork):
        raise wrong_kind(edges)
    known = edges.record if isinstance(edges, DynamicNetwork) else None
    graph = edges.record.parents if isinstance(edges, DynamicNetwork) else parents_in(edges)
    parents = step_parents(graph)
    alpha = check_alpha(alpha)
    check_transform(transform)
    settings = em_settings(missing, max_iter, tol, restarts, seed, memory_limit)
    prior_weight = check_prior_weight(prior_weight, alpha, known is not None, "DynamicNetwork")
    options = DataOptions(
        discrete=discrete,
        continuous=continuous,
        discretize=discretize,
        states=states,
        missing=missing,
        sample_weight=sample_weight,
    )
    frame = in_memory(data).with_aliases(known.names.titles if known else {})
    structure = known.first_step.structure if known else StructureRecord(dict.fromkeys(parents, ()))
    declared = declared_for(structure, frame, options)
    names = Names(list(parents), frame.aliases)
    variables, gaussians = read_latent(latent, names, declared, known)
    hidden = {*variables, *gaussians}
    if prior_weight is None:
        check_children(parents, hidden)

    intervals = (parents.keys() & map(interval_of, parents)) - frame.match(parents).keys() - hidden
    observed = [name for name in parents if name not in hidden | intervals]
    cases = with_hidden(read_cases(frame, observed, declared, sample_weight), variables)
    sequences = checked_sequences(frame, sequence, frame.match(parents).values(), None)
    series = with_counts_as_numbers(Series.of(cases, sequences, frame), declared.named | hidden)
    series.check_length(max(map(longest_lag, parents.values())))
    series = series.with_cuts_for(parents, declared, fine=alpha is None)
    series = series.with_intervals(parents, declared.fixed, fine=alpha is None)
    if uncut := sorted(intervals - series.cases.variables.keys()):
        raise InvalidStructure(
            f"{uncut[0]!r} needs a discrete child, and a measurement that stays Gaussian."
        )
    series = with_hidden_gaussians(series, parents, gaussians, settings.seeds)
    if known and (transform or prior_weight is not None):
        series = series.with_transforms(known.first_step.transforms)
    elif transform and not hidden:
        series = series.with_transforms(choose_logarithms(series))
    how = Estimation(alpha, declared, settings, hidden, known, prior_weight)
    return DynamicNetwork(fit_tables(parents, series, how))


def learn_dynamic(
    data: object,
    sequence: str | None = None,
    lags: int = 1,
    *,
    score: ScoreName | None = None,
    alpha: float | None = None,
    effort: float = 1,
    penalty: float | None = None,
    max_parents: int | None = None,
    required: Iterable[Edge] | None = None,
    forbidden: Iterable[Edge] | None = None,
    allowed: Iterable[Edge] | None = None,
    time_limit: float | None = None,
    seed: Seed = 0,
    ignore: OneOrMore | None = None,
    discrete: OneOrMore | None = None,
    continuous: OneOrMore | None = None,
    discretize: Discretize = None,
    transform: bool = True,
    states: States = None,
    missing: Missing = "em",
    sample_weight: ArrayLike | str | None = None,
) -> DynamicNetwork:
    """Learn the edges within a step and from earlier steps, and fit their tables.

    Whole numbers and amounts are read as in ``fit_dynamic``.

    Parameters
    ----------
    data : frame, mapping of columns or array
        A row for each step, in the order of time. A column of dates, or of whole numbers that
        count the steps, is no variable unless it is named in ``continuous`` or ``discrete``.
        It only serves to check that order.
    sequence : str, optional
        The column that tells sequences apart. No row is paired with one of another sequence.
    lags : int, default 1
        How many steps a variable may look back.
    required, forbidden, allowed : list of (parent, child), optional
        As in ``learn_structure``, with a parent in an earlier step written as ``"Rain[t-1]"``.
    missing : {"em", "available", "state"}, default "em"
        As in ``fit``. The search itself fills missing values in, unless they are a state.
    sample_weight, transform
        As in ``fit_dynamic``.
    score, alpha, effort, penalty, max_parents, time_limit, seed
        As in ``learn``.
    ignore, discrete, continuous, discretize, states
        As in ``learn``.

    Returns
    -------
    DynamicNetwork

    Notes
    -----
    A discrete variable can only depend on the interval that a measurement lies in. The measurement
    is cut if that raises no squared error of a forecast by over 3%. Otherwise it stays Gaussian,
    and the network gains a variable such as ``"interval(Wear)"``, which ``DynamicNetwork``
    describes. Each depends on its last value, unless there are more than four.

    Where some measurements are missing, one that depends on a discrete column with missing values
    is also cut if that costs so little, and otherwise loses that edge.

    Any two series that drift look related. So in ten sequences or fewer, the default score lets a
    drifting measurement be the parent of another only if its t statistic in that one's
    autoregression reaches 4.5. From 80 steps on, that also has its recent speeds.

    Examples
    --------
    >>> from bnet.datasets import umbrella
    >>> learn_dynamic(umbrella().sample(2000, seed=0)).edges
    (('Rain', 'Umbrella'), ('Rain[t-1]', 'Rain'))
    """
    lags = check_count("lags", lags, least=1)
    alpha = check_alpha(alpha)
    check_transform(transform)
    scoring = ScoreOptions.checked(score, 1.0, penalty)
    strategy = Strongest(check_non_negative("effort", effort))
    if time_limit not in (None, inf):
        time_limit = check_non_negative("time_limit", time_limit)
    settings = em_settings(missing, None, TOLERANCE, None, seed, DEFAULT_MEMORY_LIMIT)
    options = DataOptions(
        ignore=ignore,
        discrete=discrete,
        continuous=continuous,
        discretize=discretize,
        states=states,
        missing=missing,
        sample_weight=sample_weight,
    )
    frame = in_memory(data)
    sequences = Sequences.of(frame, sequence, ())
    selection = _select_variables(frame, sequences, options)
    check_step(dict.fromkeys(selection.names, ()))
    declared = selection.declared
    series = with_counts_as_numbers(Series.of(selection.cases, sequences, frame), declared.named)
    series.check_length(lags)
    if len(selection.names) * (lags + 1) > MOST_COLUMNS:
        raise TooLarge(f"A search takes up to {MOST_COLUMNS:,} columns, counting each lag as one.")
    names = sorted(lagged(name, lag) for name in selection.names for lag in range(lags + 1))
    edges = EdgeOptions(max_parents, required, forbidden, allowed, alias=interval_of)
    constraints = Constraints(names, edges, selection.left_out)
    search = Search(strategy, scoring, constraints, Budget(), is_for_network=True)
    parents, series = StepSearch(search, declared, settings.seeds, time_limit, transform).edges(
        series
    )
    in_order = {**dict.fromkeys(selection.names, ()), **parents}
    return DynamicNetwork(fit_tables(in_order, series, Estimation(alpha, declared, settings)))


def update_dynamic(
    net: DynamicNetwork,
    data: object,
    sequence: str | None = None,
    *,
    sample_weight: ArrayLike | str | None = None,
    missing: Missing = "em",
    max_iter: int = MAX_ITER,
    tol: float = TOLERANCE,
    restarts: int | None = None,
    seed: Seed = 0,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
) -> DynamicNetwork:
    """Count more sequences into a fitted network over time, as ``update`` counts more rows.

    The network keeps no rows, so these start anew: none is paired with a row of an earlier call.

    Parameters
    ----------
    net : DynamicNetwork
        From ``fit_dynamic`` or ``learn_dynamic``, or from a JSON file of one. It is not changed.
    data, sequence, sample_weight
        As in ``fit_dynamic``.
    missing, max_iter, tol, restarts, seed, memory_limit
        As in ``update``.

    Returns
    -------
    DynamicNetwork

    Examples
    --------
    >>> net = fit_dynamic([("Sky[t-1]", "Sky")], {"Sky": ["sun", "sun", "rain"]})
    >>> update_dynamic(net, {"Sky": ["rain", "rain", "sun"]})["Sky"].counts.tolist()
    [[1.0, 1.0], [1.0, 1.0]]
    """
    if not isinstance(net, DynamicNetwork):
        raise WrongType(f"update_dynamic takes a DynamicNetwork, not {type(net).__name__}.")
    if unfitted := sorted({table.name for table in (*net.first, *net.step) if not table.tally}):
        raise InvalidArgument(
            f"There are no counts to add to for {listing(unfitted)}. To start from these tables, "
            "say how many steps they are worth: bnet.fit_dynamic(net, data, prior_weight=10)."
        )
    settings = em_settings(missing, max_iter, tol, restarts, seed, memory_limit)
    known, provenance = net.record, net.record.provenance
    frame = in_memory(data).with_aliases(known.names.titles)
    columns = frame.match(known.step)
    hidden = set(known.first_step.hidden) - columns.keys()
    gaussians = {name for name in hidden if not known.step[name].variable}
    cases = Statistics.of(known.first_step).cases_to_add(
        frame,
        sample_weight,
        missing,
        provenance.rows_per_weight,
        without={*gaussians, *known.intervals},
    )
    sequences = checked_sequences(frame, sequence, columns.values(), provenance.sequence)
    series = Series.of(cases, sequences, frame)
    series = series.with_intervals(known.parents, known.first_step.structure.variables, fine=True)
    series = series.with_transforms(known.first_step.transforms)
    series = with_hidden_gaussians(series, known.parents, gaussians, settings.seeds)
    declared = Declared(missing, continuous=set(series.cases.continuous))
    how = Estimation(None, declared, settings, hidden, known, adds_to_counts=True)
    updated = fit_tables(known.parents, series, how)
    provenance = replace(updated.provenance, sequence=provenance.sequence)
    return DynamicNetwork(replace(updated, provenance=provenance))


def _select_variables(frame: Frame, sequences: Sequences, options: DataOptions) -> Selection:
    """No later step will have one of the times in the data, so a clock is no variable."""
    declared = options.resolve(Names(list(map(str, frame.column_names))))
    undeclared = [name for name in frame.column_names if str(name) not in declared.named]
    clocks = set(map(str, checked_clocks(frame, sequences, undeclared)))
    if unexpected := sorted(clocks - declared.ignored):
        warn(
            f"Left out for telling the time: {listing(unexpected)}. Name a column in ",
            Option("continuous", ...),
            " to keep it as a trend, or in ",
            Option("ignore", ...),
            ".",
        )
    if sequences.column_name is not None:
        clocks.add(str(sequences.column_name))
    return select_columns(frame, options, without=clocks)
