"""From the nodes of a file to a network, with its real labels back in place of the ids."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from math import isfinite
from operator import attrgetter
from typing import TypeAlias, TypeVar

import numpy as np

from bnet._support.files import Fault
from bnet._support.labels import State
from bnet.errors import InvalidStructure, InvalidTable, WrongType
from bnet.formats.common.faults import clipped
from bnet.formats.common.outline import Cells, Family, Outline, Place
from bnet.formats.exchange import note
from bnet.formats.exchange.comments import Comment, keep_comments
from bnet.formats.exchange.dialect import Dialect
from bnet.formats.exchange.digests import Digests
from bnet.formats.exchange.node import ORIGIN, SPELLING, FileNode, Kept, cuts_within, position_from
from bnet.formats.exchange.records import Record
from bnet.formats.exchange.reshaping import restated
from bnet.model.cpt import CPT, Draft, build_tables
from bnet.model.cuts import as_number
from bnet.model.decisions.decision import Decision
from bnet.model.decisions.record import DecisionRecord, Node
from bnet.model.decisions.utility import Utility, utility_over
from bnet.model.dynamic import DynamicRecord, lagged
from bnet.model.provenance import Provenance
from bnet.model.record import Extra, NetworkRecord, VariableInfo
from bnet.model.table import Table
from bnet.model.variable import CutVariable, Variable

StepSplitter: TypeAlias = Callable[[Mapping[str, Table]], tuple[Iterable[Table], Iterable[Table]]]
"""From the tables by their ids, to the first and the later tables of a network over time."""

Value = TypeVar("Value")

_NO_INFO = VariableInfo()


class FileOutline(Outline[Place]):
    """A reader adds the nodes, closes the list, connects each, and asks for the network."""

    def __init__(
        self, dialect: Dialect, line: Callable[[Place], int | None], table_term: str
    ) -> None:
        super().__init__(line, table_term)
        self.nodes: dict[str, FileNode] = {}
        self.kept: list[Kept] = []
        """What belongs to no one node."""
        self.mentions_nodes = False
        """Whether any of that names a node."""
        self._dialect = dialect
        self._copies: dict[str, tuple[str, int]] = {}
        self._implied: set[str] = set()
        self._labelled: dict[str, Variable] = {}
        self._picks: dict[str, list[int]] = {}

    def add(self, node: FileNode, place: Place, states_place: Place | None = None) -> None:
        self.declare(node.id, node.states, place, node.kind, states_place=states_place)
        self.nodes[node.id] = node

    def add_copy(self, copy_id: str, master: str, lag: int, place: Place) -> None:
        """Declare an id for the node ``master`` as it was ``lag`` steps ago."""
        master = self._declared_name(master, "The node", place)
        if master not in self.nodes:
            raise self._fault(place, f"{clipped(copy_id)!r} is a copy of a copy.")
        self.declare(copy_id, self._variables[master].states, place, self.nodes[master].kind)
        self._copies[copy_id] = master, lag

    def past(self, name: str, lag: int, place: Place) -> str:
        """The id of a parent ``lag`` steps back, for a format that gives it no node."""
        past_id = lagged(name, lag)
        if lag and past_id not in self._copies:
            self.add_copy(past_id, name, lag, place)
            self.connect(past_id, [], place)
            self._implied.add(past_id)
        return past_id

    def add_comments(self, comments: Iterable[Comment]) -> None:
        """Once the nodes are connected."""
        self.kept += keep_comments(comments, self.nodes, self._parents)

    def network(
        self, read_table: Callable[[Family], Cells | Table], steps: StepSplitter | None = None
    ) -> Record:
        """``read_table`` is asked for neither a decision nor a parent from ``past``."""
        special: dict[str, Node] = {}
        others = {name: node for name, node in self.nodes.items() if node.kind != "chance"}
        for name, node in others.items():
            if node.kind == "decision":
                if name not in self._families:
                    self.connect(name, [], self._declared_at[name])
                special[name] = Decision(name, node.states, self._parents[name])
                self._families[name] = Family(self._variables[name], (), ())
                self._implied.add(name)
                if not node.note:
                    node.kept.append(Kept(SPELLING, "parents", "", "rows"))

        def read_any(family: Family) -> Cells | Table:
            """Whatever has no table is uniform for now, so that it is checked with the rest."""
            if family.name not in self._implied:
                found = read_table(family)
                if family.name not in others or not isinstance(found, tuple):
                    return found
                special[family.name] = _utility(family, found)
            return np.full(family.height * family.width, 1 / family.width), lambda _: 0

        tables = self.tables(read_any if others or self._implied else read_table)
        for past_id in self._implied & self._copies.keys():
            del tables[past_id]
        try:
            return self._assembled({**tables, **special}, steps, has_decisions=bool(special))
        except (InvalidStructure, InvalidTable) as error:
            raise self._fault(next(iter(self._declared_at.values())), error) from None

    def _assembled(
        self, by_id: dict[str, Node], steps: StepSplitter | None, has_decisions: bool
    ) -> Record:
        for name, node in self.nodes.items():
            if node.note or node.bounds:
                self._restore(node, by_id[name], by_id)
        if self._labelled or self._copies:
            by_id = self._relabelled(by_id)
        info = {by_id[name].name: self._info(node) for name, node in self.nodes.items()}
        if len(info) < len(self.nodes):
            raise InvalidStructure(f"The {note.KEY!r} note of a node gives it the name of another.")
        extras = tuple([Extra(self._dialect.title, *kept[:3]) for kept in self.kept])
        if has_decisions:
            if steps:
                raise InvalidStructure("It has both decisions and time steps. Unroll it first.")
            record = DecisionRecord.of(by_id.values(), info)
            info = self._with_extras(by_id, info)
            return replace(record, network=replace(record.network, info=info, extras=extras))
        tables = {name: table for name, table in by_id.items() if isinstance(table, Table)}
        if steps:
            dynamic = DynamicRecord.of(*steps(tables), info)
            later = {name: dynamic.step[by_id[name].name] for name in self.nodes}
            return replace(dynamic, info=self._with_extras(later, info), extras=extras)
        by_name = {table.name: table for table in tables.values()} if self._labelled else tables
        return NetworkRecord(by_name, self._with_extras(by_id, info), Provenance(), extras)

    def _restore(self, node: FileNode, built: Node, by_id: dict[str, Node]) -> None:
        """Put back what the node's note and bounds say."""
        try:
            entries = note.decoded(node.note) if node.note else {}
            self._labelled[node.id] = self._variable(node, entries)
        except (Fault, InvalidTable, WrongType) as error:
            start = f"The {note.KEY!r} note of {clipped(node.id)!r} is damaged, so delete it: "
            raise Fault(start, error, line=self._line(self._declared_at[node.id])) from None
        node.is_hidden = entries.get("hidden") == (False, True)
        node.title = _meant(entries, "title", node.title)
        node.description = _meant(entries, "description", node.description)
        position = _meant(entries, "position", node.position and list(node.position))
        node.position = position_from(position or ())
        titles = [list(pair) for pair in node.state_titles.items()]
        node.state_titles = dict(_meant(entries, "state_titles", titles))
        if isinstance(built, Decision):
            parents = _meant(entries, "parents", list(built.parents))
            by_id[node.id] = Decision(node.id, node.states, parents)

    def _variable(self, node: FileNode, entries: note.NoteEntries) -> Variable:
        name = _meant(entries, "name", node.id)
        if node.kind in ("gaussian", "utility"):
            return self._variables[node.id].renamed(name)
        ids = _meant(entries, "order", list(node.states))
        if ids != list(node.states):
            self._picks[node.id] = list(map(node.states.index, ids))
            node.states = ids
        label_of = dict(zip(*entries.get("states", ((), ())), strict=True))
        labels: list[State] = [label_of.get(state, state) for state in ids]
        if len(set(map(type, labels))) > 1 or len(set(labels)) < len(ids):  # states were added
            labels = list(ids)
        cuts = cuts_within(node.bounds)
        if cuts is None or any(isfinite(as_number(label)) for label in labels):
            shown, cuts = entries.get("cuts", (None, None))
            if shown != ids:
                return Variable(name, labels, entries.get("ordered") == (ids, True))
        return CutVariable(name, cuts, labels)

    def _relabelled(self, by_id: Mapping[str, Node]) -> dict[str, Node]:
        variables = self._variables | self._labelled
        picks = dict(self._picks)
        for name, (master, lag) in self._copies.items():
            variables[name] = variables[master].renamed(lagged(variables[master].name, lag))
            if master in picks:
                picks[name] = picks[master]
        names = {name: variable.name for name, variable in variables.items()}
        relabelled = dict(by_id)
        drafts: dict[str, Draft] = {}  # built together, which is many times quicker
        for name, built in by_id.items():
            node = restated(built, picks) if picks else built
            if isinstance(node, Decision):
                known = [names[parent] for parent in node.parents]
                relabelled[name] = Decision(names[name], variables[name].states, known)
            elif isinstance(node, Utility):
                parents = [variables[parent] for parent in node.parents]
                relabelled[name] = utility_over(names[name], parents, node.values)
            elif type(node) is CPT:
                given = tuple([variables[parent] for parent in node.parents])
                drafts[name] = variables[name], given, node.values
            else:
                relabelled[name] = node.renamed(names, variables)
        relabelled.update(zip(drafts, build_tables(list(drafts.values())), strict=True))
        return relabelled

    def _info(self, node: FileNode) -> VariableInfo:
        """A title that only repeats a label is none."""
        if not (node.title or node.description or node.position or node.state_titles or node.note):
            return _NO_INFO
        variable = self._labelled.get(node.id) or self._variables[node.id]
        state_titles = {
            label: title
            for state, label in zip(node.states, variable.states, strict=False)
            if (title := node.state_titles.get(state)) and title != str(label)
        }
        title = None if node.title in ("", variable.name) else node.title
        description = node.description or None
        return VariableInfo(node.is_hidden, title, description, node.position, state_titles)

    def _with_extras(
        self, by_id: Mapping[str, Node], info: dict[str, VariableInfo]
    ) -> dict[str, VariableInfo]:
        has_kept = self.mentions_nodes or any(map(attrgetter("kept"), self.nodes.values()))
        if not has_kept and all(map(self._dialect.names.allows, self.nodes)):
            return info
        origins = dict(zip(info, self.nodes, strict=True))
        digests = Digests({name: by_id[origins[name]] for name in info}, info, origins)
        described = {}
        for name, origin in origins.items():
            kept = [Kept(ORIGIN, "id", origin, "states"), *self.nodes[origin].kept]
            extras = [
                Extra(self._dialect.title, place, key, text, digests.basis(name, scope))
                for place, key, text, scope in kept
            ]
            described[name] = replace(info[name], extras=tuple(extras))
        return described


def _meant(entries: note.NoteEntries, field: str, shown: Value) -> Value:
    return entries[field][1] if field in entries and entries[field][0] == shown else shown


def _utility(family: Family, cells: Cells) -> Utility:
    try:
        return utility_over(family.name, family.parents, cells[0].reshape(family.shape))
    except InvalidTable as error:
        raise Fault("a number is unfit. ", error, line=cells[1](0)) from None
