"""Fit the tables of a known structure."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from bnet.data.frames import Frame
from bnet.errors import InvalidArgument, InvalidStructure, WrongType
from bnet.inference.draws import seed_sequence
from bnet.labels import Names, OneOrMore, State, as_names, check_choice, listing
from bnet.learning.cases import Cases, read_cases, with_hidden
from bnet.learning.counting import count
from bnet.learning.em import MAX_ITER, TOLERANCE, Settings, expected_counts
from bnet.learning.states import declared_states
from bnet.learning.tables import check_sizes, embed, estimate
from bnet.limits import (
    DEFAULT_MEMORY_LIMIT,
    check_count,
    check_limit,
    check_non_negative,
    check_table_size,
)
from bnet.model.cpt import Tally
from bnet.model.equivalence import undecided_edges
from bnet.model.graphs import Parents
from bnet.model.rows import Array
from bnet.model.variable import Variable
from bnet.network import BayesianNetwork, Structure, parents_of
from bnet.questions import Seed

Missing: TypeAlias = Literal["em", "available", "state"]


def fit(
    structure: Structure,
    data: Any,
    alpha: float = 1.0,
    *,
    states: Mapping[str, Iterable[State]] | None = None,
    sample_weight: Any = None,
    prior_weight: float | None = None,
    missing: Missing = "em",
    latent: Mapping[str, Iterable[State] | int] | OneOrMore = (),
    discrete: OneOrMore = (),
    ignore: OneOrMore = (),
    max_iter: int = MAX_ITER,
    tol: float = TOLERANCE,
    restarts: int | None = None,
    seed: Seed = 0,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
) -> BayesianNetwork:
    """A network with the given structure, and tables counted from ``data``.

    ``structure`` is a graph, a list of edges, or a network, whose states are kept. ``alpha`` is
    added to every count: 1 is the Laplace correction, and 0 is maximum likelihood. With
    ``prior_weight``, the network's own tables are the prior instead, each of their rows worth
    that many rows of data.

    Gaps, and the hidden variables in ``latent={name: states}``, are filled in by EM.

    >>> days = {"Rain": ["yes", "yes", "no"], "Grass": ["wet", "wet", "dry"]}
    >>> net = fit([("Rain", "Grass")], days)
    >>> net["Grass"]["yes"]
    {'dry': 0.25, 'wet': 0.75}
    """
    parents = parents_of(structure)
    names = Names(list(parents))
    known = structure.tables if isinstance(structure, BayesianNetwork) else ()
    alpha = check_non_negative("alpha", alpha)
    if prior_weight is not None:
        prior_weight = check_non_negative("prior_weight", prior_weight)
        if not known or alpha != 1:
            raise InvalidArgument(
                "prior_weight takes the prior from a network's tables, in place of alpha. "
                "Pass a network as the structure, and leave alpha out."
            )
    states = declared_states(states)
    if needed := [name for name in as_names(ignore, "ignore") if names.find(name) is not None]:
        raise InvalidArgument(f"Cannot ignore {listing(needed)}, which the structure needs.")
    settings = _em_settings(missing, max_iter, tol, restarts, seed, memory_limit)

    frame = Frame(data)
    fixed = {table.name: table.variable for table in known}
    for name, declared in _in_structure(states, names, frame).items():
        fixed[name] = Variable(name, declared)
    hidden = _hidden_variables(latent, names, fixed)
    childless = set(hidden).difference(*parents.values())
    if childless and prior_weight is None:
        raise InvalidStructure(
            f"The hidden {listing(sorted(childless))} has no child, so data says nothing about it."
        )
    cases = read_cases(
        frame,
        [name for name in parents if name not in hidden],
        sample_weight,
        fixed=fixed,
        discrete=_in_structure(dict.fromkeys(as_names(discrete, "discrete")), names, frame),
        missing=missing,
    )
    cases = with_hidden(cases, hidden)
    families = _families(parents, cases, memory_limit)
    priors: dict[str, float | Array] = dict.fromkeys(parents, alpha)
    if prior_weight is not None:
        priors = {t.name: prior_weight * embed(t.values, t, families[t.name]) for t in known}
    before, undecided = {}, _undecided_parents(structure, parents)
    for name, family in families.items():
        nothing = np.zeros([len(variable.states) for variable in family])
        before[name] = Tally(
            nothing,
            priors[name],
            fixed_states=name in fixed or name in hidden or name in cases.with_levels,
            levels=name in cases.with_levels,
            hidden=name in hidden,
            undecided=undecided.get(name),
        )
    return _count_in(before, families, cases, missing, settings)


def update(
    net: BayesianNetwork,
    data: Any,
    *,
    sample_weight: Any = None,
    missing: Missing = "em",
    max_iter: int = MAX_ITER,
    tol: float = TOLERANCE,
    restarts: int | None = None,
    seed: Seed = 0,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
) -> BayesianNetwork:
    """A fitted network with more rows counted in. On complete data, it equals one fit on all rows.

    A new value becomes a state, unless the variable's states were declared.
    """
    if not isinstance(net, BayesianNetwork):
        raise WrongType(f"update takes a fitted network, not {type(net).__name__}.")
    tallies = {table.name: table.tally for table in net.tables if table.tally}
    if unfitted := [name for name in net.variables if name not in tallies]:
        raise InvalidArgument(
            f"There are no counts to add to for {listing(unfitted)}: only fit makes them, and only "
            "JSON files keep them. To start from these tables, say how many rows they are worth: "
            "bnet.fit(net, data, prior_weight=10)."
        )
    settings = _em_settings(missing, max_iter, tol, restarts, seed, memory_limit)
    frame = Frame(data)
    variables = {table.name: table.variable for table in net.tables}
    present = frame.match(variables)
    hidden = {n: one for n, one in variables.items() if tallies[n].hidden and n not in present}
    cases = read_cases(
        frame,
        [name for name in variables if name not in hidden],
        sample_weight,
        fixed={name: one for name, one in variables.items() if tallies[name].fixed_states},
        growing={
            n: v for n, v in variables.items() if tallies[n].levels or not tallies[n].fixed_states
        },
        missing=missing,
    )
    cases = with_hidden(cases, hidden)
    families = _families(parents_of(net), cases, memory_limit)
    for name, tally in tallies.items():
        widen, prior = partial(embed, table=net[name], family=families[name]), tally.prior
        tallies[name] = tally._replace(
            counts=widen(tally.counts),
            prior=widen(prior) if isinstance(prior, np.ndarray) else prior,
        )
    return _count_in(tallies, families, cases, missing, settings)


def _count_in(
    before: Mapping[str, Tally],
    families: Mapping[str, Sequence[Variable]],
    cases: Cases,
    missing: Missing,
    settings: Settings,
) -> BayesianNetwork:
    hidden = [name for name, tally in before.items() if tally.hidden and name in cases.with_gaps]
    if hidden and missing == "available":
        raise InvalidArgument(
            f'No row has the hidden {listing(hidden)}. Leave out missing="available".'
        )
    trace = None
    if cases.with_gaps and missing != "available":
        counts, trace = expected_counts(families, before, cases, settings)
    else:
        columns = [[variable.name for variable in family] for family in families.values()]
        counts = dict(zip(families, count(cases, columns), strict=True))
    after = {n: tally._replace(counts=tally.counts + counts[n]) for n, tally in before.items()}
    return BayesianNetwork(estimate(families, after), trace)


def _undecided_parents(structure: Structure, parents: Parents) -> dict[str, tuple[str, ...]]:
    """What a search recorded about the edges that the structure still has."""
    edges: Iterable[tuple[str, str]] | None
    if isinstance(structure, BayesianNetwork):
        edges = structure.undecided_edges
    else:
        record = getattr(structure, "graph", {})
        edges = record.get("undecided")
        if "known" in record:  # worked out again, since the graph may have been edited
            known = set(map(tuple, record["known"]))
            edges = [*(edges or ()), *undecided_edges(parents, lambda *edge: edge in known)]
    marked = set(map(tuple, edges or ()))
    return {
        name: tuple(parent for parent in own if (parent, name) in marked)
        for name, own in (parents.items() if edges is not None else ())
    }


def _hidden_variables(
    latent: Any, names: Names, known: Mapping[str, Variable]
) -> dict[str, Variable]:
    """From ``{name: states}`` or ``{name: number of states}``, or names whose states are known."""
    if not isinstance(latent, Mapping):
        latent = dict.fromkeys(as_names(latent, "latent"))
    hidden = {}
    for written, states in latent.items():
        name = names.resolve(written)
        if states is None and name not in known:
            raise InvalidArgument(f"Give the hidden variable's states: latent={{{name!r}: [...]}}.")
        if isinstance(states, Real):
            size = check_count(f"The number of states of {name!r}", states, least=1)
            check_table_size(name, [size, 16])
            states = range(size)
        hidden[name] = known[name] if states is None else Variable(name, states)
    return hidden


def _families(parents: Parents, cases: Cases, memory_limit: float) -> dict[str, list[Variable]]:
    families = {name: [cases.variables[n] for n in (*own, name)] for name, own in parents.items()}
    check_sizes(families, memory_limit)
    return families


def _in_structure(options: Mapping[str, Any], names: Names, frame: Frame) -> dict[str, Any]:
    """Options by variable. One for a column outside the structure is not a misspelling."""
    return {
        names.resolve(name): option
        for name, option in options.items()
        if name in names.labels or name not in frame.titles or names.matches(name)
    }


def _em_settings(
    missing: Missing,
    max_iter: int,
    tol: float,
    restarts: int | None,
    seed: Seed,
    memory_limit: float,
) -> Settings:
    check_limit(memory_limit)
    check_choice("missing", missing, ["em", "available", "state"])
    return Settings(
        max_iter=check_count("max_iter", max_iter, least=1),
        tol=check_non_negative("tol", tol),
        restarts=None if restarts is None else check_count("restarts", restarts, least=0),
        seeds=seed_sequence(seed),
        memory_limit=memory_limit,
    )
