"""Fit the tables of a known structure."""

from collections.abc import Iterable, Mapping
from functools import partial
from numbers import Real
from typing import TypeAlias

from numpy.typing import ArrayLike

from bnet._support.labels import Names, OneOrMore, State, as_names, listing
from bnet._support.limits import (
    DEFAULT_MEMORY_LIMIT,
    check_count,
    check_non_negative,
    check_table_size,
)
from bnet.data.frames.arrays import as_frame
from bnet.dataset.cases import with_hidden
from bnet.dataset.cuts.columns import cut_where_needed
from bnet.dataset.options import DataOptions, Discretize, Missing, States
from bnet.dataset.reading import read_cases
from bnet.dataset.selection import declared_for
from bnet.errors import InvalidArgument, InvalidStructure, Option, PythonAdvice
from bnet.inference.sampling.draws import Seed
from bnet.learning.parameters.em import MAX_ITER, TOLERANCE
from bnet.learning.parameters.estimation import count_in, em_settings
from bnet.learning.parameters.gates import OpenGates, new_prior
from bnet.learning.parameters.refinements import with_refinements
from bnet.learning.statistics.discrete import check_alpha
from bnet.learning.statistics.sufficient import Statistics
from bnet.learning.transforms.choice import choose_transforms
from bnet.learning.transforms.mapping import check_transform, with_transforms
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
        to 1 are shares of the rows. Survey weights, which average over 3, are scaled down to their
        effective sample size, if that is 30 or more. Whole numbers are counts if one in twenty is
        12 or less, or if the frame lists each combination of its values once or equally often.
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

    **Refinements.** Answers about a measurement are refined as `learn` describes, but only by the
    numbers of its parents and children, so that the structure's independences hold. ``alpha``,
    ``prior_weight`` and ``discretize`` turn that off.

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
    prior_weight = check_prior_weight(prior_weight, alpha, known is not None, "network")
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
    record = fitted.record
    if alpha is None and prior_weight is None and discretize is None:
        record = with_refinements(record, cases, across_graph=graph.refines)
    if known is not None:
        record = known.record.refitted(gates.closed(record, cases))
    return BayesianNetwork(record)


def check_prior_weight(
    weight: float | None, alpha: float | None, has_tables: bool, kind: str
) -> float | None:
    """``kind`` is what to call a structure that has tables."""
    if weight is not None and (alpha is not None or not has_tables):
        raise InvalidArgument(
            Option("prior_weight"),
            " takes the prior from a network's tables, in place of ",
            Option("alpha"),
            f". Pass a {kind} as the structure, and leave ",
            Option("alpha"),
            " out.",
        )
    return None if weight is None else check_non_negative("prior_weight", weight)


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
