"""The network that users hold. It checks arguments and delegates to the layers below."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from math import inf, ldexp, log
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from bnet.display import Grid, Tabular
from bnet.errors import InvalidArgument
from bnet.files import PathLike
from bnet.inference.engine import Engine
from bnet.inference.evidence import Findings, by_symbol, read_evidence
from bnet.labels import Names, State, as_names, listing
from bnet.limits import DEFAULT_MEMORY_LIMIT, check_limit
from bnet.model import graphs
from bnet.model.cpt import CPT
from bnet.model.distribution import Distribution, Marginals

if TYPE_CHECKING:
    import networkx as nx

    from bnet.drawing.diagram import Diagram
    from bnet.inference.report import Plan

OneOrMore: TypeAlias = str | Iterable[str]
Structure: TypeAlias = "BayesianNetwork | nx.DiGraph[str] | Iterable[tuple[str, str]]"


class BayesianNetwork(Tabular):
    """An immutable network, valid from construction. Its edges follow from its tables.

    >>> net = BayesianNetwork([
    ...     CPT("Rain", {"yes": 0.2, "no": 0.8}),
    ...     CPT("Grass", {"yes": {"wet": 0.9, "dry": 0.1},
    ...                   "no": {"wet": 0.2, "dry": 0.8}}, parents=["Rain"]),
    ... ])
    >>> net.query("Rain", given={"Grass": "wet"})
    Rain  probability
    yes      0.529412
    no       0.470588

    Every question takes ``given={name: state or set of states}``, ``do={name: state}`` and
    ``likelihood={name: {state: weight}}``, and a ``memory_limit`` in bytes.
    """

    def __init__(self, tables: Iterable[CPT]) -> None:
        self._tables = graphs.connect(tables)
        self._parents = {name: table.parents for name, table in self._tables.items()}
        self._names = Names(list(self._tables))
        self._engine = Engine(
            map(self._tables.__getitem__, graphs.topological_order(self._parents))
        )

    @property
    def variables(self) -> tuple[str, ...]:
        """The names, in the order the tables were given."""
        return self._names.labels

    @property
    def tables(self) -> tuple[CPT, ...]:
        return tuple(self._tables.values())

    @cached_property
    def graph(self) -> nx.DiGraph[str]:
        """The structure, as a frozen networkx graph."""
        return graphs.frozen_graph(self._parents)

    def states(self, name: str) -> tuple[State, ...]:
        return self[name].states

    def replace(self, *tables: CPT) -> BayesianNetwork:
        """A new network with these tables in place of those of the same names, or added."""
        return BayesianNetwork((self._tables | graphs.tables_by_name(tables)).values())

    def independent(self, a: OneOrMore, b: OneOrMore, given: OneOrMore | None = None) -> bool:
        """Whether the graph makes ``a`` independent of ``b`` once ``given`` is observed."""
        sides = self._resolve(a, "a"), self._resolve(b, "b"), self._resolve(given or (), "given")
        return graphs.independent(self.graph, *sides)

    def markov_blanket(self, name: str) -> set[str]:
        """The variables that, once observed, make all others irrelevant to ``name``."""
        return graphs.markov_blanket(self.graph, self._names.resolve(name))

    def query(
        self,
        variables: OneOrMore,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Distribution:
        """The exact distribution of one variable, or the joint of several, given the evidence."""
        check_limit(memory_limit)
        model, targets = self._engine.model, self._targets(variables)
        evidence = read_evidence(model, given, do, likelihood)
        table = self._engine.posterior(targets, evidence, memory_limit)
        return Distribution([model.variables[symbol] for symbol in targets], table)

    def marginals(
        self,
        variables: OneOrMore | None = None,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Marginals:
        """The distribution of each variable by itself; by default, of all of them."""
        check_limit(memory_limit)
        model = self._engine.model
        targets = self._targets(self.variables if variables is None else variables)
        evidence = read_evidence(model, given, do, likelihood)
        tables = [self._engine.posterior(symbol, evidence, memory_limit) for symbol in targets]
        asked = zip(map(model.variables.__getitem__, targets), tables, strict=True)
        return Marginals({one.name: Distribution([one], table) for one, table in asked})

    def probability(
        self,
        event: Findings,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> float:
        """P(event | evidence), where the event is written like ``given``."""
        return min(ldexp(*self._probability(event, given, do, likelihood, memory_limit)), 1.0)

    def log_probability(
        self,
        event: Findings,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> float:
        """The natural log of ``probability``, right even where that is too small for a float."""
        mantissa, exponent = self._probability(event, given, do, likelihood, memory_limit)
        return min(log(mantissa) + exponent * log(2), 0.0) if mantissa else -inf

    def plan(
        self,
        variables: OneOrMore,
        given: OneOrMore | None = None,
        *,
        do: OneOrMore | None = None,
        likelihood: OneOrMore | None = None,
    ) -> Plan:
        """The order and cost of a query, without running it. The evidence needs only its names."""
        from bnet.inference.report import describe

        def findings(names: OneOrMore | None, argument: str) -> Findings:
            if isinstance(names, Mapping):
                return names
            tables = [self._tables[name] for name in sorted(self._resolve(names or (), argument))]
            if argument == "likelihood":
                return {table.name: dict.fromkeys(table.states, 1) for table in tables}
            return {table.name: table.states[0] for table in tables}

        arguments = findings(given, "given"), findings(do, "do"), findings(likelihood, "likelihood")
        evidence = read_evidence(self._engine.model, *arguments)
        return describe(self._engine, self._targets(variables), evidence)

    def draw(
        self,
        given: Findings | None = None,
        *,
        do: Findings | None = None,
        likelihood: Findings | None = None,
        beliefs: bool | None = None,
        tables: bool = False,
        only: OneOrMore | None = None,
        around: OneOrMore | None = None,
        direction: Literal["down", "right"] = "down",
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
    ) -> Diagram:
        """A diagram of the structure, with ``tables`` or ``beliefs`` if asked.

        Evidence turns beliefs on. ``only`` shows the named variables, and ``around`` shows them
        with their Markov blankets.
        """
        from bnet.drawing.network import draw_network
        from bnet.drawing.selection import select

        shown = select(self._parents, only, around)
        read_evidence(self._engine.model, given, do, likelihood)  # checked even without beliefs
        kinds: dict[Literal["likelihood", "given", "do"], Findings | None]
        kinds = {"likelihood": likelihood, "given": given, "do": do}
        findings = {
            self._names.resolve(name): kind
            for kind, named in kinds.items()
            if named is not None
            for name, _ in named.items()
        }
        if beliefs is None:
            beliefs = any(named is not None for named in kinds.values())
        marginals = None
        if beliefs:
            marginals = self.marginals(
                shown, given, do=do, likelihood=likelihood, memory_limit=memory_limit
            )
        return draw_network(
            self._parents,
            shown,
            tables=self._tables if tables else None,
            beliefs=marginals,
            findings=findings,
            direction=direction,
        )

    def save(self, path: PathLike) -> None:
        """Write the network, whole or not at all, in the format that the extension names."""
        from bnet.formats.storage import write_tables

        write_tables(self.tables, path)

    def to_pgmpy(self) -> Any:
        """The same network as a ``pgmpy.models.DiscreteBayesianNetwork``."""
        from bnet.formats.pgmpy import to_model

        return to_model(self.tables)

    def _probability(
        self,
        event: Findings,
        given: Findings | None,
        do: Findings | None,
        likelihood: Findings | None,
        memory_limit: float,
    ) -> tuple[float, int]:
        check_limit(memory_limit)
        model = self._engine.model
        evidence = read_evidence(model, given, do, likelihood)
        return self._engine.probability(by_symbol(model, event, "event"), evidence, memory_limit)

    def _resolve(self, names: OneOrMore, argument: str) -> set[str]:
        return set(map(self._names.resolve, as_names(names, argument)))

    def _targets(self, variables: OneOrMore) -> str:
        if isinstance(variables, str):
            return self._engine.model.symbol(variables)
        if isinstance(variables, Mapping):
            raise InvalidArgument(
                "Name the variables to ask about, and pass the evidence as given={...}."
            )
        names = as_names(variables, "variables")
        targets = "".join(map(self._engine.model.symbol, names))
        if not targets or len(set(targets)) < len(targets):
            raise InvalidArgument(f"Name one variable or more, each once, not [{listing(names)}].")
        return targets

    def __getitem__(self, name: str) -> CPT:
        return self._tables[self._names.resolve(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __contains__(self, name: object) -> bool:
        return self._names.find(name) is not None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BayesianNetwork) and self._tables == other._tables

    def __hash__(self) -> int:
        return hash(frozenset(self._tables))

    def __reduce__(self) -> tuple[Any, ...]:
        return BayesianNetwork, (self.tables,)

    def _grid(self) -> Grid:
        edges = sum(map(len, self._parents.values()))
        rows = ([t.name, listing(t.states, str), listing(t.parents, str)] for t in self.tables)
        title = f"BayesianNetwork (variables: {len(self):,}, edges: {edges:,})"
        return Grid(title, ["variable", "states", "parents"], rows, len(self), label_columns=3)


def parents_of(structure: Structure) -> graphs.Parents:
    """Each variable's parents, from any form of structure, checked for cycles."""
    if isinstance(structure, BayesianNetwork):
        return {table.name: table.parents for table in structure.tables}
    parents = graphs.parents_in(structure)
    graphs.topological_order(parents)
    return parents


def load(path: PathLike) -> BayesianNetwork:
    """Read a network in the format that the file's extension names."""
    from bnet.formats.storage import read_tables

    return BayesianNetwork(read_tables(path))


def from_pgmpy(model: Any) -> BayesianNetwork:
    """The same network as a ``pgmpy.models.DiscreteBayesianNetwork``."""
    from bnet.formats.pgmpy import from_model

    return BayesianNetwork(from_model(model))


def draw(
    structure: Structure,
    *,
    only: OneOrMore | None = None,
    around: OneOrMore | None = None,
    direction: Literal["down", "right"] = "down",
    **options: Any,
) -> Diagram:
    """A diagram of a graph, a list of edges or a network, which also takes its own options."""
    from bnet.drawing.network import draw_network
    from bnet.drawing.selection import select

    if isinstance(structure, BayesianNetwork):
        return structure.draw(only=only, around=around, direction=direction, **options)
    if options:
        raise InvalidArgument(
            f"A graph has no tables, so it cannot be drawn with {listing(options)}. "
            "Draw bnet.fit(graph, data) instead."
        )
    parents = graphs.parents_in(structure)
    return draw_network(parents, select(parents, only, around), direction=direction)
