"""Fit the tables of a known structure."""

from collections.abc import Iterable, Mapping, Sequence
from math import inf
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from bnet.data.columns import GAP
from bnet.data.frames import Frame
from bnet.errors import DataError, InvalidArgument, WrongType
from bnet.labels import Names, State, as_names, check_choice, listing
from bnet.learning.cases import Cases, read_cases
from bnet.learning.counting import count
from bnet.learning.tables import check_sizes, embed, estimate
from bnet.limits import DEFAULT_MEMORY_LIMIT, check_limit
from bnet.model.cpt import Tally
from bnet.model.graphs import Parents
from bnet.model.rows import Array
from bnet.model.variable import Variable
from bnet.network import BayesianNetwork, OneOrMore, Structure, parents_of

Missing: TypeAlias = Literal["available", "state"] | None


def fit(
    structure: Structure,
    data: Any,
    alpha: float = 1.0,
    *,
    states: Mapping[str, Iterable[State]] | None = None,
    sample_weight: Any = None,
    prior_weight: float | None = None,
    missing: Missing = None,
    discrete: OneOrMore = (),
    ignore: OneOrMore = (),
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
) -> BayesianNetwork:
    """A network with the given structure, and tables counted from ``data``.

    ``structure`` is a graph, a list of edges, or a network, whose states are kept. ``alpha`` is
    added to every count: 1 is the Laplace correction, and 0 is maximum likelihood. With
    ``prior_weight``, the network's own tables are the prior instead, each of their rows worth
    that many rows of data.

    >>> net = fit([("Rain", "Grass")], {"Rain": ["yes", "yes", "no"], "Grass": ["wet", "wet", "dry"]})
    >>> net["Grass"]["yes"]
    {'dry': 0.25, 'wet': 0.75}
    """
    parents = parents_of(structure)
    names = Names(list(parents))
    known = structure.tables if isinstance(structure, BayesianNetwork) else ()
    alpha = _pseudo_count("alpha", alpha)
    if prior_weight is not None:
        prior_weight = _pseudo_count("prior_weight", prior_weight)
        if not known or alpha != 1:
            raise InvalidArgument(
                "prior_weight takes the prior from a network's tables, in place of alpha. "
                "Pass a network as the structure, and leave alpha out."
            )
    if states is not None and not isinstance(states, Mapping):
        raise WrongType(f"states must map each name to a list of states, not {states!r}.")
    if needed := [name for name in as_names(ignore, "ignore") if names.find(name) is not None]:
        raise InvalidArgument(f"Cannot ignore {listing(needed)}, which the structure needs.")
    _check_options(missing, memory_limit)

    frame = Frame(data)
    fixed = {table.name: table.variable for table in known}
    for name, declared in _in_structure(states or {}, names, frame).items():
        fixed[name] = Variable(name, declared)
    cases = read_cases(
        frame,
        names.labels,
        sample_weight,
        fixed=fixed,
        growing={},
        discrete=_in_structure(dict.fromkeys(as_names(discrete, "discrete")), names, frame),
        gaps_as_states=missing == "state",
    )
    families = _families(parents, cases, memory_limit)
    priors: dict[str, float | Array] = dict.fromkeys(parents, alpha)
    if prior_weight is not None:
        priors = {t.name: prior_weight * embed(t.values, t, families[t.name]) for t in known}
    start = {
        name: Tally(np.zeros([len(v.states) for v in family]), priors[name], name in fixed)
        for name, family in families.items()
    }
    return _count_in(start, families, frame, cases, missing)


def update(
    net: BayesianNetwork,
    data: Any,
    *,
    sample_weight: Any = None,
    missing: Missing = None,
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
    _check_options(missing, memory_limit)
    frame = Frame(data)
    variables = {table.name: table.variable for table in net.tables}
    cases = read_cases(
        frame,
        net.variables,
        sample_weight,
        fixed={name: one for name, one in variables.items() if tallies[name].fixed_states},
        growing=variables,
        gaps_as_states=missing == "state",
    )
    families = _families(parents_of(net), cases, memory_limit)
    for name, (counts, prior, fixed_states) in tallies.items():
        if isinstance(prior, np.ndarray):
            prior = embed(prior, net[name], families[name])
        tallies[name] = Tally(embed(counts, net[name], families[name]), prior, fixed_states)
    return _count_in(tallies, families, frame, cases, missing)


def _count_in(
    start: Mapping[str, Tally],
    families: Mapping[str, Sequence[Variable]],
    frame: Frame,
    cases: Cases,
    missing: Missing,
) -> BayesianNetwork:
    if cases.with_gaps and missing != "available":
        gappy = sorted(cases.with_gaps)
        row = frame.describe_row(int((cases.codes[gappy[0]] == GAP).argmax()))
        raise DataError(
            f"There are missing cells in {listing(gappy)}, such as in {row}. Pass "
            'missing="available" to count each table from the rows that have its columns, or '
            'missing="state" to make a gap a state of its own.'
        )
    counts = count(cases, [[variable.name for variable in families[name]] for name in start])
    tallies = {
        name: tally._replace(counts=tally.counts + new)
        for (name, tally), new in zip(start.items(), counts, strict=True)
    }
    return BayesianNetwork(estimate(families, tallies))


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


def _pseudo_count(argument: str, value: object) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) < inf):
        raise InvalidArgument(f"{argument} must be a finite number of 0 or more, not {value!r}.")
    return float(value)


def _check_options(missing: Missing, memory_limit: float) -> None:
    check_limit(memory_limit)
    if missing is not None:
        check_choice("missing", missing, ["available", "state"])
