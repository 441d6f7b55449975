"""The plain record of a network, which formats, drawing, inference and learning exchange."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from bnet._support.labels import Names, State
from bnet.errors import InvalidStructure, Option, WrongType
from bnet.graphs.dag import Parents, check_acyclic, edges_of
from bnet.model.measurements.transform import Transform
from bnet.model.provenance import Provenance
from bnet.model.structure import Kind, StructureRecord
from bnet.model.table import Table, scaled_name
from bnet.model.variable import Variable


class Extra(NamedTuple):
    """Text from a file that bnet does not interpret, kept for saving in the same format."""

    format: str
    place: str
    """Where in the file it belongs, in the format's own terms."""
    key: str
    text: str
    basis: str = ""
    """A digest of what it describes, such as the states. Once they differ, it is not written."""


@dataclass(frozen=True)
class VariableInfo:
    """What describes a variable, whatever table it has. ``net.info[name]`` gives it.

    Attributes
    ----------
    hidden
        True if it was fitted without a column in the data.
    title
        The name that people read, where the variable's own name is an identifier.
    description
        Free text, such as where its numbers came from.
    position
        The centre of its node in points, with y growing downwards.
    state_titles
        ``{state: title}``, for the states that have one.

    Examples
    --------
    >>> from bnet.datasets import asia
    >>> asia().describe("dysp", title="Short of breath").info["dysp"].title
    'Short of breath'
    """

    hidden: bool = False
    title: str | None = None
    description: str | None = None
    position: tuple[float, float] | None = None
    state_titles: Mapping[State, str] = field(default_factory=dict)
    extras: tuple[Extra, ...] = field(default=(), repr=False, compare=False)


_NO_INFO = VariableInfo()


@dataclass(frozen=True)
class NetworkRecord:
    """Tables that form a network, and the facts that outlive an edit. Make one with ``of``."""

    tables: Mapping[str, Table]
    """By name, each with its rows in the order of its parents' own states."""
    info: Mapping[str, VariableInfo]
    provenance: Provenance
    extras: tuple[Extra, ...] = ()
    """Those that belong to no one variable."""

    def __post_init__(self) -> None:
        """Hand the titles of states to the variables, which are what looks a state up."""
        variables = {
            name: table.variable.with_titles(self.info[name].state_titles)
            for name, table in self.tables.items()
            if table.variable and (self.info[name].state_titles or table.variable.titles)
        }
        if variables:
            tables = {name: _sharing(table, variables) for name, table in self.tables.items()}
            object.__setattr__(self, "tables", tables)

    @classmethod
    def of(
        cls,
        tables: Iterable[Table],
        info: Mapping[str, VariableInfo] | None = None,
        provenance: Provenance | None = None,
    ) -> NetworkRecord:
        """Check that the tables fit together. ``info`` may leave variables out."""
        connected = _connected(tables_by_name(tables), info or {})
        record = cls(connected, _info_for(connected, info or {}), provenance or Provenance())
        check_acyclic(record.parents)
        return record

    @classmethod
    def of_checked(cls, tables: Mapping[str, Table]) -> NetworkRecord:
        """From tables that are known to share their variables and to form no cycle."""
        info = dict.fromkeys(tables, _NO_INFO)
        for name, table in tables.items():
            if table.variable and table.variable.titles:
                info[name] = VariableInfo(state_titles=table.variable.titles)
        return cls(tables, info, Provenance())

    @cached_property
    def names(self) -> Names:
        return Names(list(self.tables), self.titles)

    @cached_property
    def titles(self) -> dict[str, str]:
        return {name: info.title for name, info in self.info.items() if info.title}

    @cached_property
    def parents(self) -> Parents:
        return {name: table.parents for name, table in self.tables.items()}

    @cached_property
    def children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {name: [] for name in self.tables}
        for parent, child in edges_of(self.parents):
            children[parent].append(child)
        return children

    @property
    def hidden(self) -> list[str]:
        return [name for name, info in self.info.items() if info.hidden]

    @property
    def transforms(self) -> dict[str, Transform]:
        return {name: table.transform for name, table in self.tables.items() if table.transform}

    @property
    def structure(self) -> StructureRecord:
        kinds: dict[str, Kind] = {}
        for name, table in self.tables.items():
            if table.variable is None or table.cuts is not None:
                kinds[name] = "continuous"
            elif table.tally:  # a table that was written by hand says nothing about a column
                kinds[name] = "discrete"
        cuts = {name: table.cuts for name, table in self.tables.items() if table.cuts is not None}
        variables = {name: table.variable for name, table in self.tables.items() if table.variable}
        provenance = self.provenance.after_edit(self.parents)
        transforms = self.transforms if len(variables) < len(self.tables) else None
        return StructureRecord(
            self.parents,
            kinds,
            cuts,
            provenance,
            variables=variables,
            transforms=transforms,
            titles=self.titles,
            refines=self._refines_across_graph(),
        )

    def _refines_across_graph(self) -> bool:
        return any(
            term.name not in self.parents[name] and name not in self.parents[term.name]
            for name, refinement in self.provenance.refinements.items()
            for term in refinement.terms
        )

    def __reduce__(self) -> tuple[object, ...]:
        fields = self.tables, self.info, self.provenance, self.extras
        return NetworkRecord, fields  # without the caches

    def with_tables(self, tables: Iterable[Table]) -> NetworkRecord:
        """With these tables in place of those of the same names, or added."""
        new = tables_by_name(map(self.in_names, tables_by_name(tables).values()))
        return self.with_only({**self.tables, **new}.values())

    def with_only(self, tables: Iterable[Table]) -> NetworkRecord:
        """With these tables in place of all, and whatever still holds of what else it knew."""
        edited = NetworkRecord.of(tables, self.info)
        untouched = {
            name for name, table in edited.tables.items() if table is self.tables.get(name)
        }
        provenance = self.provenance.after_edit(edited.parents, untouched)
        return replace(edited, provenance=provenance, extras=self.extras)

    def refitted(self, fitted: NetworkRecord) -> NetworkRecord:
        """What a fit made of this network, still described as this one is."""
        info = {n: replace(old, hidden=fitted.info[n].hidden) for n, old in self.info.items()}
        return replace(fitted, info=_info_for(fitted.tables, info), extras=self.extras)

    def in_names(self, table: Table) -> Table:
        """A table that may be written in titles, with the names and states that they stand for."""
        others = [name for name in (table.name, *table.parents) if name not in self.tables]
        if titles := [name for name in others if name in self.titles.values()]:
            table = table.renamed({title: self.names.resolve(title) for title in titles})
        old = self.tables.get(table.name)
        if not (old and old.variable and old.variable.titles and table.variable):
            return table
        by_title: dict[State, State] = {text: state for state, text in old.variable.titles.items()}
        states = [by_title.get(state, state) for state in table.states]
        if set(table.states) == set(old.states) or set(states) != set(old.states):
            return table
        variable = Variable(table.name, states, table.variable.is_ordered).with_cuts(table.cuts)
        return table.renamed({}, {table.name: variable})


def _info_for(
    tables: Mapping[str, Table], info: Mapping[str, VariableInfo]
) -> dict[str, VariableInfo]:
    """An entry for each table, with titles only for the states that it has."""
    described = {name: info.get(name, _NO_INFO) for name in tables}
    for name, entry in described.items():
        if entry.state_titles:
            states = tables[name].states
            titles = {state: text for state, text in entry.state_titles.items() if state in states}
            described[name] = replace(entry, state_titles=titles)
    return described


def _sharing(table: Table, variables: Mapping[str, Variable]) -> Table:
    """The same table, where these variables stand for any of its family whose titles differ."""
    family = filter(None, (*table.parent_variables, table.variable))
    if all(variables.get(member.name, member).titles == member.titles for member in family):
        return table
    return table.renamed({}, variables)


def tables_by_name(tables: Iterable[Table]) -> dict[str, Table]:
    if not isinstance(tables, Iterable) or hasattr(tables, "record"):
        raise WrongType(f"Expected a list of CPTs, not a {type(tables).__name__}.")
    by_name: dict[str, Table] = {}
    for table in tables:
        if not isinstance(table, Table):
            if getattr(table, "kind", None) in ("decision", "utility"):
                raise WrongType(
                    f"{table.name!r} is a {table.kind}. List it among the parts of a "
                    "bnet.DecisionNetwork, one of which may be a whole network."
                )
            raise WrongType(
                f"A network is made of CPTs and Gaussians, not {table!r}. "
                "To get the tables from edges and data, call bnet.fit(edges, data)."
            )
        if table.name in by_name:
            raise InvalidStructure(f"{table.name!r} has two tables.")
        by_name[table.name] = table
    return by_name


def _connected(tables: Mapping[str, Table], info: Mapping[str, VariableInfo]) -> dict[str, Table]:
    """The tables, each with its rows in the order of its parents' own states."""
    if not tables:
        raise InvalidStructure("A network needs at least one table.")
    variables = {name: table.variable for name, table in tables.items()}
    connected = dict(tables)
    for name, table in tables.items():
        if tuple(map(variables.get, table.parents)) != table.parent_variables:
            parents = [  # the rows may be keyed by titles
                parent.with_titles(info.get(parent.name, _NO_INFO).state_titles)
                for parent in _discrete_parents(table, tables)
            ]
            connected[name] = table.aligned_with(parents)
    return connected


def _discrete_parents(table: Table, tables: Mapping[str, Table]) -> list[Variable]:
    """The variables of a table's discrete parents. Refuse a parent that is absent or unfit."""
    discrete = []
    weighted = table.continuous_parents
    for name in table.parents:
        if name not in tables:
            hint = Names(list(tables)).hint(name, "variables")
            raise InvalidStructure(
                f"{table.name!r} has the parent {name!r}, which has no table. {hint}"
            )
        parent = tables[name].variable
        if parent is not None:
            if name in weighted:
                raise InvalidStructure(
                    f"{table.name!r} has a weight for {name!r}, which is discrete. Give it a row "
                    f"for each state instead, with parents=[{name!r}]."
                )
            discrete.append(parent)
        elif table.variable is not None:
            raise InvalidStructure(
                f"The discrete {table.name!r} cannot have the Gaussian {name!r} as a parent. "
                f"Give {name!r} cuts instead, as in CPT({name!r}, {{'low': 0.4, 'high': 0.6}}, "
                "cuts=[0.5]): it then still takes numbers as evidence."
            )
        elif name not in weighted:
            raise InvalidStructure(
                f"{table.name!r} has rows for {name!r}, which is continuous. Give it "
                f"weights={{{name!r}: ...}} instead, or make {name!r} a CPT with cuts."
            )
        elif table.transforms.get(name) != tables[name].transform:
            raise InvalidStructure(
                f"{table.name!r} has a weight for {scaled_name(table, name)!r}, but its parent's "
                f"table is that of {scaled_name(tables[name], name)!r}. "
                "To mix fitted Gaussians with others, fit with ",
                Option("transform", False),
                ".",
            )
    return discrete
