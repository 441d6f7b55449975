"""A network made ready for one format: its nodes with ids, and the kept text that still holds."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from math import inf
from typing import cast

from bnet._support.arrays import Array
from bnet._support.labels import State
from bnet.formats.exchange import note
from bnet.formats.exchange.comments import ON_NODE, ON_TABLE, PLACES, comment_lines
from bnet.formats.exchange.dialect import (
    Dialect,
    check_kinds,
    check_size,
    lost_refinements,
    warn_of_losses,
)
from bnet.formats.exchange.digests import Digests
from bnet.formats.exchange.node import DESCRIPTIONS, ORIGIN, SPELLING, FileNode, NodeKind
from bnet.formats.exchange.records import Record, facts_of, nodes_of
from bnet.formats.exchange.reshaping import Picks, restated
from bnet.graphs.dag import with_parents_first
from bnet.model.cpt import CPT
from bnet.model.decisions.decision import Decision
from bnet.model.decisions.record import DecisionRecord, Node
from bnet.model.decisions.utility import Utility
from bnet.model.dynamic import lagged, split_lag
from bnet.model.gaussian import Gaussian
from bnet.model.record import Extra, VariableInfo

_WORD = re.compile(r"\\.|\w+")  # the letter of an escape starts no word
_GRID = (160, 100)
_KINDS: dict[type, NodeKind] = {Gaussian: "gaussian", Decision: "decision", Utility: "utility"}


class SavedNode(FileNode):
    """A writer changes its fields to what the format can show, and then asks for ``full_note``."""

    def __init__(self, node_id: str, name: str, source: Node, info: VariableInfo) -> None:
        title = info.title or ("" if node_id == name else name)
        kind = _KINDS.get(type(source), "chance")
        super().__init__(node_id, (), kind, title, info.description or "", info.position)
        self.name = name
        self.source = source
        self.extras: Sequence[Extra] = ()
        """Those that still hold."""
        self.spellings: Mapping[str, str] = {}
        """How the file put things that are unchanged."""
        self.comments: Sequence[str] = ()
        """These and ``table_comments`` are lines, with the format's marks."""
        self.table_comments: Sequence[str] = ()
        self._meant = self._shown()
        self._entries: dict[str, tuple[object, object]] = {}
        if node_id != name:
            self._entries["name"] = node_id, name
        if info.hidden:
            self._entries["hidden"] = False, True

    @property
    def values(self) -> Array:
        """A utility has rows of one number."""
        values = cast("CPT | Utility", self.source).values
        return values[..., None] if self.kind == "utility" else values

    def name_states(self, dialect: Dialect, titles: Mapping[State, str], picks: Picks) -> None:
        if self.kind in ("gaussian", "utility"):
            return
        variable = cast("CPT | Decision", self.source).variable
        labels = tuple(map(str, variable.states))
        is_verbatim = "states" in self.spellings
        ids = self.states = labels if is_verbatim else dialect.states.state_ids(labels)
        if ids != variable.states:
            self._entries["states"] = ids, variable.states
        if self.name in picks and self.kind == "chance":
            spare = dialect.states.ids(["unused"], "state", taken=ids)
            self.states = [*ids, *spare] if len(ids) == 1 else [ids[i] for i in picks[self.name]]
            self._entries["order"] = self.states, ids
        if (cuts := variable.cuts) is not None:
            if "bounds" in dialect.holds and self.states == ids and len(ids) == len(cuts) + 1 > 1:
                self.bounds = (-inf, *cuts, inf)
            else:
                self._entries["cuts"] = ids, cuts
        elif variable.is_ordered:
            self._entries["ordered"] = ids, True
        shows_titles = "state titles" in dialect.holds
        if shows_titles and ids != labels:  # a label that needs an id is its state's title
            triples = zip(variable.states, labels, ids, strict=True)
            titles = {state: text for state, text, name in triples if text != name} | dict(titles)
        if titles:
            pairs = zip(ids, map(titles.get, variable.states), strict=True)
            meant = {state_id: title for state_id, title in pairs if title}
            self._meant[DESCRIPTIONS.index("state_titles")] = list(meant.items())
            self.state_titles = meant if shows_titles else {}

    def written_texts(
        self, writable: Callable[[str], str], title_key: str, description_key: str
    ) -> dict[str, str]:
        """By key, the nearest that the format can hold, unless the file's own spelling is kept."""
        texts = {}
        if self.title and title_key not in self.spellings:
            self.title = texts[title_key] = writable(self.title)
        if self.description and description_key not in self.spellings:
            self.description = texts[description_key] = writable(self.description)
        return texts

    def remember(self, known: Iterable[str]) -> None:
        """Give a decision an edge from all that is known when it is made."""
        parents = list(dict.fromkeys([*self.parents, *known]))
        if parents != self.parents and "parents" not in self.spellings:
            self._entries["parents"] = parents, self.parents
            self.parents = parents

    def omit_from_note(self, field: str) -> None:
        self._entries.pop(field, None)

    def full_note(self) -> str:
        """Empty if the file shows all that is meant."""
        if (shown := self._shown()) != self._meant:
            for field, in_file, meant in zip(DESCRIPTIONS, shown, self._meant, strict=True):
                if in_file != meant:
                    self._entries[field] = in_file, meant
        return note.encoded(self._entries) if self._entries else ""

    def _shown(self) -> list[object]:
        return [self.title, self.description, self.position, list(self.state_titles.items())]


class Document:
    """Making one refuses what the format cannot hold, and warns of what it leaves out."""

    def __init__(
        self,
        record: Record,
        dialect: Dialect,
        picks: Picks | None = None,
        taken: Collection[str] = (),
        gates: Collection[str] = (),
    ) -> None:
        """``picks`` gives states another order in the file, no node gets an id in ``taken``, and
        the ``gates`` are written without a full table."""
        self._dialect = dialect
        self._picks = picks or {}
        sources = nodes_of(record)
        check_kinds(record, dialect.title, dialect.holds)
        check_size(record, unexpanded=gates)
        facts = facts_of(record)
        self._dropped: list[Extra] = []
        self.extras = self._usable(facts.extras)
        """Those of the whole network."""
        self.spellings = _spellings(self.extras)
        self.name = self.spellings.get("name") or "unknown"
        """What the file that the network came from called it."""
        self.comments = self._comments(facts.extras, *PLACES)
        origins, kept = self._sorted_extras(sources, facts.info)
        unfit = [n for n, origin in origins.items() if n == origin and not dialect.names.allows(n)]
        verbatim = list(filter(dialect.verbatim.fullmatch, unfit))
        ids = dialect.names.ids(list(sources), "node", verbatim, taken)
        self._ids = dict(zip(sources, ids, strict=True))
        self.successors = {origin: self._ids[name] for name, origin in origins.items()}
        """From the id that a node had in the file that the network came from, to its new one."""
        self.nodes = {
            self._ids[name]: self._node(name, sources[name], facts.info[name], kept.get(name, []))
            for name in (parents_first(sources) if dialect.needs_parents_first else sources)
        }
        if dialect.forgets and isinstance(record, DecisionRecord):
            self._add_memory(record)
        warn_of_losses(dialect.title, self._dropped, lost_refinements(record))

    def id_of(self, name: str) -> str:
        """A parent in an earlier step has an id such as ``Rain[t-1]``."""
        if name in self._ids:
            return self._ids[name]
        variable, lag = split_lag(name)
        return lagged(self._ids[variable], lag)

    def place_below(self, leave: Collection[str | None] = ()) -> None:
        """Put the nodes that have no position in rows below the others, but ``leave`` some out."""
        nodes = self.nodes.values()
        bottom = max((node.position[1] for node in nodes if node.position), default=-40)
        depths: dict[str, int] = {}
        widths: Counter[int] = Counter()
        for node in nodes:
            if not node.position and node.id not in leave:
                depth = 1 + max((depths.get(parent, 0) for parent in node.parents), default=0)
                depths[node.id] = depth
                widths[depth] += 1
                node.position = widths[depth] * _GRID[0], bottom + depth * _GRID[1]

    def in_file_order(self, source: Node) -> Node:
        """With its states, and those of its parents, in the order that the file gives them."""
        picks = {
            name: self._picks[variable]
            for name in (source.name, *source.parents)
            if (variable := name if name in self._ids else split_lag(name)[0]) in self._picks
        }
        return restated(source, picks)

    def followed(self, formula: str) -> str | None:
        """With the new ids of renamed nodes, or None if one might also mean something else."""
        mentioned = self._renamed.keys() & _WORD.findall(formula) if self._renamed else None
        if not mentioned:
            return formula
        if not mentioned.isdisjoint(self._other_words):
            return None
        return _WORD.sub(lambda word: self._renamed.get(word[0], word[0]), formula)

    @cached_property
    def _renamed(self) -> dict[str, str]:
        return {old: new for old, new in self.successors.items() if old != new}

    @cached_property
    def _other_words(self) -> set[str]:
        """The words in states, and the p with which Netica writes a probability."""
        states = " ".join(state for node in self.nodes.values() for state in node.states)
        return {"p", "P", *_WORD.findall(states)}

    def _usable(self, extras: Iterable[Extra]) -> list[Extra]:
        """Any format carries comments. Of the rest, what is not harmless text of this one goes."""
        usable: list[Extra] = []
        for extra in extras:
            if extra.place not in PLACES:
                is_ours = extra.format == self._dialect.title
                is_usable = is_ours and (extra.place == ORIGIN or self._dialect.is_inert(extra))
                (usable if is_usable else self._dropped).append(extra)
        return usable

    def _sorted_extras(
        self, sources: Mapping[str, Node], info: Mapping[str, VariableInfo]
    ) -> tuple[dict[str, str], dict[str, list[Extra]]]:
        """The origin of each node that has one of its own, and the extras that still hold."""
        usable = {name: self._usable(entry.extras) for name, entry in info.items() if entry.extras}
        origins = {n: e.text for n, extras in usable.items() for e in extras if e.place == ORIGIN}
        counts = Counter(origins.values())
        origins = {name: origin for name, origin in origins.items() if counts[origin] == 1}
        digests = Digests(sources, info, origins)
        kept = {n: [e for e in extras if digests.holds(n, e)] for n, extras in usable.items()}
        return origins, kept

    def _node(self, name: str, source: Node, info: VariableInfo, extras: list[Extra]) -> SavedNode:
        node = SavedNode(self._ids[name], name, source, info)
        if info.extras:
            node.extras = extras
            node.spellings = _spellings(extras)
            node.comments = self._comments(info.extras, ON_NODE)
            node.table_comments = self._comments(info.extras, ON_TABLE)
        node.parents = list(map(self.id_of, source.parents))
        node.name_states(self._dialect, info.state_titles, self._picks)
        if self._picks:
            node.source = self.in_file_order(source)
        return node

    def _comments(self, extras: Iterable[Extra], *places: str) -> list[str]:
        return list(map(self._dialect.comment, comment_lines(extras, *places)))

    def _add_memory(self, record: DecisionRecord) -> None:
        known: list[str] = []
        for name in record.decisions:
            node = self.nodes[self._ids[name]]
            given = node.parents
            node.remember(known)
            known += [*given, node.id]


def parents_first(nodes: Mapping[str, Node]) -> list[str]:
    """The names, in their own order if that will do."""
    parents = {name: [p for p in node.parents if p in nodes] for name, node in nodes.items()}
    return with_parents_first(parents)


def _spellings(extras: Iterable[Extra]) -> dict[str, str]:
    return {extra.key: extra.text for extra in extras if extra.place == SPELLING}
