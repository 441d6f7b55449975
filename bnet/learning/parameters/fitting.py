"""Fit the tables of a known structure."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import TypeAlias

from numpy.typing import ArrayLike

from bnet._support.labels import Names, OneOrMore, State, as_names, check_choice, listing
from bnet._support.limits import (
    DEFAULT_MEMORY_LIMIT,
    check_count,
    check_limit,
    check_non_negative,
    check_table_size,
)
from bnet.data.frames.arrays import as_frame
from bnet.dataset.cases import Cases, with_hidden
from bnet.dataset.cuts.columns import cut_where_needed
from bnet.dataset.options import DataOptions, Discretize, Missing, States
from bnet.dataset.reading import read_cases
from bnet.dataset.selection import declared_for
from bnet.errors import (
    ColumnName,
    DataError,
    InvalidArgument,
    InvalidStructure,
    Option,
    PythonAdvice,
    WrongType,
    warn,
)
from bnet.inference.sampling.draws import Seed, seed_sequence
from bnet.learning.parameters.em import MAX_ITER, TOLERANCE, EMSettings, run_em
from bnet.learning.parameters.gates import OpenGates, new_prior, remembered_prior, takes_more_rows
from bnet.learning.statistics.discrete import check_alpha
from bnet.learning.statistics.intervals import with_interval_summaries
from bnet.learning.statistics.sufficient import Statistics
from bnet.learning.transforms.choice import choose_transforms
from bnet.learning.transforms.mapping import check_transform, log_jacobian, with_transforms
from bnet.model.gaussian import Gaussian
from bnet.model.measurements.transform import Transform
from bnet.model.provenance import Provenance, Trace
from bnet.model.record import NetworkRecord, VariableInfo
from bnet.model.table import Table
from bnet.model.variable import Variable
from bnet.network import BayesianNetwork, Structure, read_structure

Latent: TypeAlias = Mapping[str, Iterable[State] | int | None] | OneOrMore


def fit(
    structure: Structure,
    data: object,
    alpha: float | None = None,
    *,
    states: States = None,
    sample_weight: ArrayLike | str | None = None,
    interventions: str | None = None,
    prior_weight: float | None = None,
    missing: Missing = "em",
    latent: Latent = (),
    discrete: OneOrMore = (),
    continuous: OneOrMore = (),
    discretize: Discretize = None,
    transform: bool = True,
    ignore: OneOrMore = (),
    max_iter: int = MAX_ITER,
    tol: float = TOLERANCE,
    restarts: int | None = None,
    seed: Seed = 0,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
) -> BayesianNetwork:
    """Fit a table for each variable of a known structure, by counting the rows of ``data``.

    A continuous column is Gaussian, unless it has a discrete child or ``discretize`` cuts it into
    intervals. Missing values and hidden variables are filled in by EM.

    Parameters
    ----------
    structure : graph, list of (parent, child) edges, or BayesianNetwork
        A network's states, cuts and transforms are kept, as are those of a learned graph.
    data : frame, mapping of columns or array
        From pandas, polars, Arrow or Dask. Columns outside the structure are not read.
    alpha : float, optional
        Added to every count. 1 is the Laplace correction, and 0 is maximum likelihood. By default,
        each row of a table shrinks towards a simple model of the whole table, by a strength that
        the counts choose.
    states : mapping, optional
        ``{name: states}``, in order, seen or not. Any other value is then an error.
    sample_weight : sequence or str, optional
        How many rows each row counts as, or the name of the column that says so. Weights that sum
        to 1 are shares of the rows. Survey weights, which have fractions and average over 3, are
        scaled down to their effective sample size, if that is 30 or more. Whole numbers are counts.
    interventions : str, optional
        The column that names the variables that were set in each row, with commas between them.
        Such a row does not count for their own tables. An empty cell means that none was set.
    prior_weight : float, optional
        In place of ``alpha``: the network's own tables are the prior, and each of their rows is
        worth this many rows of data.
    missing : {"em", "available", "state"}, default "em"
        Whether missing values are filled in, skipped by each table, or a state of their own.
    latent : mapping or list of str, optional
        The variables that have no column, as ``{name: states}`` or ``{name: number of states}``.
        Names alone will do where the structure is a network.
    discrete, continuous : str or list of str, optional
        Columns whose kind is declared, rather than decided from their values.
    discretize : bool, str or mapping, optional
        How to cut continuous columns: "mdl", "quantile", "uniform", or ``{name: cuts or method}``.
        False keeps them all Gaussian.
    transform : bool, default True
        Whether a Gaussian column that is clearly skewed is fitted on a scale such as its logarithm.
        Questions and answers stay in its own units.
    ignore : str or list of str, optional
        Columns that must not be used. One that the structure needs is an error.
    max_iter : int, default 500
        The most passes over the data in one run of EM.
    tol : float, default 1e-6
        EM has converged when no count moves by more than this share of its row of the table.
    restarts : int, optional
        Further runs of EM from random tables: 4 if there are hidden variables to discover, else 0.
    seed : int or numpy generator, default 0
        For those random tables.
    memory_limit : float, default 4 GiB
        In bytes. Larger tables raise ``TooLarge`` before they are made.

    Returns
    -------
    BayesianNetwork
        It remembers its counts for ``update``, and any run of EM as ``em_trace``.

    Notes
    -----
    **States.** A categorical column has its levels as states, in order, seen or not. The levels of
    an ordered one, or of a polars ``Enum``, are taken to rise. Text, booleans and whole numbers
    that span less than 20 have their sorted values. So do codes, such as 1 to 4 with 99 for
    "refused": up to 20 whole numbers, or 100 that are scattered like postcodes, where the median
    value has as many rows as there are values (at least 5, and 10 always suffice). All other
    numbers are measurements.

    Dates and other types become text. Labels that differ only in outer spaces are one state. Those
    that differ in letter case stay apart, as genotypes must, with a warning. A column of 20 or more
    different numbers and a few words is refused if the numbers have fractions or the words mark
    missing values, and otherwise gets a warning. ``discrete`` confirms that it holds labels. An
    integer names the column of its digits, and an array's columns are ``x0``, ``x1`` and so on.

    **Weights** that sum to 1, within 0.001, are shares: they are scaled to sum to the number of
    rows that have any weight. Rows of weight 0 decide nothing.

    **Missing values.** With ``missing="state"`` a variable's states become text, and later missing
    values are counted in that state too, unless ``missing="available"``. A Gaussian's are still
    filled in by EM. With ``alpha=0``, a configuration of the parents that no row has gets a uniform
    row and a warning.

    **The default cuts** make 0.6 √n intervals for n rows, from 2 to 12. A common cause gets up to
    2 n^0.25 or 40, so that little confounding is left. A number with more than one
    interval's share of the rows, such as 0 among amounts, gets its own. The rest are cut at
    quantiles that lie closer together in the tails. Up to four more cuts go where a discrete or cut
    neighbour of at most 64 states changes by more than chance explains. Intervals are fewer where a
    table would pass 131,072 cells, or a clique of exact inference 4,194,304. With an ``alpha``,
    each cell is a parameter of its own, so the default is the coarser ``"mdl"``, guided by the
    column's first discrete child by name, or else its first discrete parent.

    **Grades** are up to five repeated numbers, such as doses of 0, 0.5 and 1. Each gets an interval
    of its own. The column stays Gaussian if it has a Gaussian parent, or if a child would be left
    with under five rows for each configuration of its parents. A search goes by the edges whose
    direction it can tell, and a test of independence always takes grades as states.

    **A noisy gate** of the network becomes a full table, if that has at most 1,024 rows. A wider
    one stays a gate: EM fits its leak and the strength of each state that does anything, by default
    under a prior of one case. A k-of-n gate stays as it is, and a row that breaks it is an error.
    To fit full tables throughout, pass ``net.graph``.

    `CPT.prior` describes the default prior, `Gaussian` the regressions and their scales,
    `Discretizer` the named ways to cut, and `Trace` EM.

    Examples
    --------
    >>> days = {"Rain": ["yes", "yes", "no"], "Grass": ["wet", "wet", "dry"]}
    >>> fit([("Rain", "Grass")], days, alpha=1)["Grass"]["yes"]
    {'dry': 0.25, 'wet': 0.75}
    >>> fit([("Rain", "Grass")], days, alpha=0)["Grass"]["yes"]
    {'dry': 0.0, 'wet': 1.0}
    """
    graph = read_structure(structure)
    parents = graph.parents
    known = structure if isinstance(structure, BayesianNetwork) else None
    alpha = check_alpha(alpha)
    check_transform(transform)
    if prior_weight is not None:
        prior_weight = check_non_negative("prior_weight", prior_weight)
        if known is None or alpha is not None:
            raise InvalidArgument(
                Option("prior_weight"),
                " takes the prior from a network's tables, in place of ",
                Option("alpha"),
                ". Pass a network as the structure, and leave ",
                Option("alpha"),
                " out.",
            )
    settings = em_settings(missing, max_iter, tol, restarts, seed, memory_limit)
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
    frame = as_frame(data).with_aliases(graph.titles)
    declared = declared_for(graph, frame, options)
    hidden = hidden_variables(latent, Names(list(parents), frame.aliases), declared.fixed)
    childless = set(hidden).difference(*parents.values())
    if childless and prior_weight is None:
        raise InvalidStructure(
            f"The hidden {listing(sorted(childless))} has no child, so data says nothing about it."
        )
    observed = [name for name in parents if name not in hidden]
    cases = with_hidden(read_cases(frame, observed, declared, sample_weight), hidden)
    cases = cut_where_needed(parents, cases, declared, fine=alpha is None)
    if transform and graph.transforms is None:
        cases = with_transforms(cases, choose_transforms(cases, parents, hidden))
    elif transform or prior_weight is not None:
        cases = with_transforms(cases, graph.transforms)
    tables = {} if known is None else known.record.tables
    gates = OpenGates(tables, partial(new_prior, alpha, prior_weight))
    others = {name: parents[name] for name in parents if name not in gates.gates}
    gates.check(cases, missing)
    before = Statistics.empty(others, cases, alpha, memory_limit, declared.fixed, hidden)
    if known is not None and prior_weight is not None:
        before = before.with_prior(known.record, prior_weight, cases)
    before = gates.added_to(before)
    fitted = count_in(before, with_hidden(cases, gates.hidden), missing, settings, graph.provenance)
    if known is None:
        return fitted
    return BayesianNetwork(known.record.refitted(gates.closed(fitted.record, cases)))


def update(
    net: BayesianNetwork,
    data: object,
    *,
    sample_weight: ArrayLike | str | None = None,
    interventions: str | None = None,
    missing: Missing = "em",
    max_iter: int = MAX_ITER,
    tol: float = TOLERANCE,
    restarts: int | None = None,
    seed: Seed = 0,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
) -> BayesianNetwork:
    """Count more rows into a fitted network. On complete data, this equals one fit on all rows.

    A new value becomes a state, unless the variable's states were declared. Each variable keeps
    its kind, its cuts or transform, and its ``alpha``. The default prior is worked out again from
    all the counts. A k-of-n gate stays as it is. A wide noisy gate comes near to one fit on all
    rows: its strengths are the prior, each worth as many cases as the earlier rows told of it.

    Parameters
    ----------
    net : BayesianNetwork
        From ``fit`` or ``learn``, or from a JSON file of such a network. It is not changed.
    data : frame, mapping of columns or array
        The new rows.
    sample_weight : sequence or str, optional
        How many rows each row counts as, or the name of the column that says so. They keep the
        scale of the network's earlier weights, so a survey can be counted in parts.
    interventions : str, optional
        The column that names the variables that were set in each row, as in ``fit``.
    missing : {"em", "available", "state"}, default "em"
        As in ``fit``. EM fills in only the new rows, with the earlier counts as its prior.
    max_iter, tol, restarts, seed, memory_limit
        As in ``fit``.

    Returns
    -------
    BayesianNetwork
        A new network.

    Examples
    --------
    >>> net = fit([("Rain", "Grass")], {"Rain": ["yes", "no"], "Grass": ["wet", "dry"]})
    >>> grass = update(net, {"Rain": ["yes"], "Grass": ["flooded"]})["Grass"]
    >>> grass.states, grass.counts.tolist()
    (('dry', 'flooded', 'wet'), [[1.0, 0.0, 0.0], [0.0, 1.0, 1.0]])
    """
    if not isinstance(net, BayesianNetwork):
        raise WrongType(
            f"update takes a fitted BayesianNetwork, not {type(net).__name__}. A network over time "
            "learns from more rows with fit_dynamic(net, data, prior_weight=...)."
        )
    if unfitted := [
        table.name for table in net.tables if not (table.tally or takes_more_rows(table))
    ]:
        raise InvalidArgument(
            f"There are no counts to add to for {listing(unfitted)}: only fit makes them, and only "
            "JSON files keep them. To start from these tables, say how many rows they are worth: ",
            PythonAdvice("prior_weight", "bnet.fit(net, data, prior_weight=10)"),
            ".",
        )
    settings = em_settings(missing, max_iter, tol, restarts, seed, memory_limit)
    gates = OpenGates(net.record.tables, remembered_prior)
    before = gates.added_to(Statistics.of(net.record))
    frame = as_frame(data).with_aliases(net.record.titles)
    scale = net.record.provenance.rows_per_weight
    cases = before.cases_to_add(frame, sample_weight, missing, scale, interventions=interventions)
    cases = with_transforms(cases, net.record.transforms)
    gates.check(cases, missing)
    before = before.widened(cases.variables, memory_limit)
    updated = count_in(before, cases, missing, settings, net.record.provenance)
    return BayesianNetwork(net.record.refitted(gates.closed(updated.record, cases)))


def count_in(
    before: Statistics, cases: Cases, missing: Missing, settings: EMSettings, provenance: Provenance
) -> BayesianNetwork:
    """The network that has counted the cases as well as what it knew ``before``."""
    hidden = sorted(before.hidden & cases.with_gaps)
    if hidden and missing == "available":
        raise InvalidArgument(
            f"No row has the hidden {listing(hidden)}. Leave out ",
            Option("missing", "available"),
            ".",
        )
    _check_observed_somewhere(before, cases)
    before = with_interval_summaries(before, cases)
    trace = None
    if cases.with_gaps and missing != "available":
        after, trace = run_em(before, cases, settings)
        trace = _shifted(trace, log_jacobian(cases))
    else:
        after = before.plus(before.count(cases))
    info = dict.fromkeys(before.hidden, VariableInfo(hidden=True))
    tables = [_on_scales(table, cases.transforms) for table in after.tables()]
    provenance = replace(provenance, em_trace=trace, rows_per_weight=cases.rows_per_weight)
    return BayesianNetwork(NetworkRecord.of(tables, info, provenance))


def _shifted(trace: Trace, logs: float) -> Trace:
    """With a constant added to the log-likelihood."""
    log_likelihood = tuple(value + logs for value in trace.log_likelihood)
    objective = tuple(value + logs for value in trace.objective)
    return replace(trace, log_likelihood=log_likelihood, objective=objective)


def _on_scales(table: Table, transforms: Mapping[str, Transform]) -> Table:
    """The same numbers, read as being about the scores of the transformed variables."""
    if not (transforms and isinstance(table, Gaussian)):
        return table
    parents = table.parent_variables, table.continuous_parents
    return Gaussian.from_variables(table.name, *parents, table.values, table.tally, transforms)


def _check_observed_somewhere(before: Statistics, cases: Cases) -> None:
    """Without rows, a discrete variable still has its prior, but a Gaussian has no scale."""
    for name in cases.always_set:
        if name in before.discrete and not before.discrete[name].tally.counts.any():
            warn(ColumnName(name), " was set in every row, so its table is only its prior.")
        elif name in before.gaussian and not before.gaussian[name].moments.weight.any():
            raise DataError(
                ColumnName(name),
                " was set in every row, so no row counts for its table. Add rows in which it was "
                "observed, or take it out of the cells of ",
                Option("interventions"),
                " and allow it no parents.",
            )


def hidden_variables(
    latent: Latent, names: Names, known: Mapping[str, Variable]
) -> dict[str, Variable]:
    """From ``{name: states}`` or ``{name: number of states}``, or names whose states are known."""
    if not isinstance(latent, Mapping):
        latent = dict.fromkeys(as_names(latent, "latent"))
    hidden = {}
    for written, states in latent.items():
        name = names.resolve(written)
        if states is None and name not in known:
            raise InvalidArgument(
                f"The hidden {name!r} is discrete. Give its states: ",
                Option("latent", ...),
                PythonAdvice("latent", f"{{{name!r}: [...]}}"),
                ".",
            )
        if isinstance(states, int | Real):
            size = check_count(f"The number of states of {name!r}", states, least=1)
            check_table_size(name, [size, 16])
            states = range(size)
        hidden[name] = known[name] if states is None else Variable(name, states)
    return hidden


def em_settings(
    missing: Missing,
    max_iter: int,
    tol: float,
    restarts: int | None,
    seed: Seed,
    memory_limit: float,
) -> EMSettings:
    check_limit(memory_limit)
    check_choice("missing", missing, ["em", "available", "state"])
    return EMSettings(
        max_iter=check_count("max_iter", max_iter, least=1),
        tol=check_non_negative("tol", tol),
        restarts=None if restarts is None else check_count("restarts", restarts, least=0),
        seeds=seed_sequence(seed),
        memory_limit=memory_limit,
    )
