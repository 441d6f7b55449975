"""From the nodes of a DNE file to a network. Findings and beliefs are not the model.

Of the fields, titles, positions and levels are read, and the rest are kept.
"""

from collections.abc import Mapping
from functools import partial

from bnet._support.labels import listing
from bnet.errors import TooLarge, warn
from bnet.formats.common.faults import clipped, unsupported
from bnet.formats.common.sections import Section
from bnet.formats.common.source_text import Source, text_in
from bnet.formats.common.word_lists import first_names, level_names, to_count
from bnet.formats.dne.delays import delays_of, steps_from
from bnet.formats.dne.nodes import NeticaNode, parts_of
from bnet.formats.dne.syntax import DNE, INNER_SECTION, SIGNATURE, SYNTAX
from bnet.formats.dne.tables import table_field, table_of
from bnet.formats.exchange import note
from bnet.formats.exchange.comments import Span, comments_in
from bnet.formats.exchange.file_outline import FileOutline
from bnet.formats.exchange.node import SPELLING, FileNode, Kept, NodeKind, Subject, position_in
from bnet.formats.exchange.records import Record

MAX_STATES = 1_000_000  # in all nodes: 'numstates' can ask for billions in a few bytes

_CONSTANT_KINDS = {"CONSTANT", "ASSUME"}
_KINDS: dict[str, NodeKind] = {
    "": "chance",
    "NATURE": "chance",
    "DECISION": "decision",
    "UTILITY": "utility",
}
_OTHER_KINDS = {"DISCONNECTED": "a DISCONNECTED stub of a network fragment"}

_WRITTEN_ANEW = {"kind", "parents", "delays", "probs", "functable", "states"}
_SPELLINGS: dict[str, Subject] = {
    "title": "titles",
    "comment": "titles",
    "discrete": "states",
    "numstates": "states",
    "statetitles": "state titles",
    "chance": "table",
    "persist": "rows",
    "belief": "network",
}
_SCOPES: dict[str, Subject] = {
    "levels": "states",
    "statecomments": "states",
    "evidence": "states",
    "value": "states",
    "likelihood": "states",
    "inputs": "rows",
    "numcases": "rows",
    "fading": "rows",
    "equation": "table",
}


def read(content: bytes, encoding: str | None) -> Record:
    source = Source(text_in(content, encoding), SYNTAX)
    outline = FileOutline(DNE, source.line, "table")
    outline.mentions_nodes = True
    nodes: dict[str, NeticaNode] = {}
    constants: set[str] = set()
    room = MAX_STATES
    for part in parts_of(source):
        if isinstance(part, Section):
            outline.kept += _kept_from_network(part)
        elif part.word("kind") in _CONSTANT_KINDS:
            constants.add(part.name)
            outline.kept += _kept_from_network(part.section)
        else:
            kind = _kind(part)
            node = FileNode(part.name, () if kind == "utility" else _states(part, room), kind)
            room -= len(node.states)
            _read_fields(part, node)
            outline.add(node, part.section.start)
            nodes[part.name] = part
    outline.close(len(source.text), "nature node")
    is_dynamic = _connect(nodes, constants, outline)
    spans = (Span(node.section.start, node.section.end, name) for name, node in nodes.items())
    outline.add_comments(c for c in comments_in(source, spans) if c.text.strip() != SIGNATURE)

    steps = partial(steps_from, nodes=nodes) if is_dynamic else None
    record = outline.network(lambda family: table_of(nodes[family.name], family), steps)
    chance = [name for name, node in outline.nodes.items() if node.kind == "chance"]
    if blank := [name for name in chance if table_field(nodes[name]) is None]:
        warn(f"The file has no table for {listing(blank)}. As in Netica, every row is uniform.")
    return record


def _kind(node: NeticaNode) -> NodeKind:
    word = node.word("kind")
    if word not in _KINDS:
        what = _OTHER_KINDS.get(word, f"a {clipped(word)} node")
        raise node.section.fault(unsupported(node.name, what))
    return _KINDS[word]


def _connect(
    nodes: Mapping[str, NeticaNode], constants: set[str], outline: FileOutline[int]
) -> bool:
    """Return whether any link is delayed."""
    is_dynamic = False
    for name, node in nodes.items():
        parents = node.labels("parents")
        if constant := next(filter(constants.__contains__, parents), None):
            message = f"has the CONSTANT node {constant!r}. Make that a nature node, or unlink it."
            raise node.fault("parents", message)
        place = node.fields["parents"].start if parents else node.section.start
        if delays := delays_of(node, len(parents)):
            is_dynamic = True
            parents = [outline.past(*link, place) for link in zip(parents, delays, strict=True)]
        outline.connect(name, parents, place)
    return is_dynamic


def _states(node: NeticaNode, room: int) -> list[str]:
    """Named by 'states', or else by their titles, their levels or their numbers."""
    continuous = node.word("discrete") == "FALSE"
    if continuous and "levels" not in node.fields:
        what = "a continuous node without 'levels'"
        raise node.section.fault(unsupported(node.name, what))
    levels = level_names(node.levels(), continuous) if "levels" in node.fields else []
    lists = {"states": node.labels("states"), "levels": levels}
    counts = {key: len(names) for key, names in lists.items() if names}
    if "numstates" in node.fields:
        if (declared := to_count(node.word("numstates"))) is None:
            raise node.fault("numstates", "must be a whole number.")
        counts["numstates"] = declared
    titles = [] if lists["states"] and all(lists["states"]) else node.labels("statetitles")
    count = next(iter(counts.values()), len(titles))
    for key, other_count in counts.items():
        if other_count != count:
            message = f"gives {other_count:,} states, but {next(iter(counts))!r} gives {count:,}."
            raise node.fault(key, message)
    if count > room:
        raise TooLarge(f"{node.name!r} brings the network past the limit of {MAX_STATES:,} states.")
    return first_names(lists["states"], titles[:count], lists["levels"], [""] * count)


def _read_fields(node: NeticaNode, found: FileNode) -> None:
    found.title = node.section.string("title")
    found.description = node.section.string("comment")
    pairs = zip(found.states, node.labels("statetitles"), strict=False)
    found.state_titles = {state: title for state, title in pairs if title}
    if found.states and node.word("discrete") == "FALSE":
        found.bounds = list(map(float, node.section.words("levels")))
    _keep_spellings(node, found)
    for key, value in node.fields.items():
        if key not in _WRITTEN_ANEW:
            is_spelling = key in _SPELLINGS or (key == "levels" and found.has_open_ends)
            scope = _SPELLINGS.get(key) or _SCOPES.get(key, "")
            place = SPELLING if is_spelling else "node"
            found.kept.append(Kept.of(value, place, scope))
    listed = tuple(node.labels("states"))
    if DNE.states.state_ids(listed) != listed:  # they will get other ids than these know
        found.kept = [k for k in found.kept if k.key not in ("functable", "evidence", "equation")]
    for section in node.section.sections:
        if INNER_SECTION.fullmatch(section.key):
            _read_inner(section, found)
        else:
            found.kept.append(Kept.of(section, "node"))


def _keep_spellings(node: NeticaNode, found: FileNode) -> None:
    """States that have no names, a policy, and a table that says more than its numbers."""
    if found.states and "states" not in node.fields:
        found.kept.append(Kept(SPELLING, "states", "", "state titles"))
    table = table_field(node)
    if table and found.kind == "decision":  # the policy that Netica worked out
        found.kept.append(Kept.of(table, SPELLING, "network"))
    elif table and found.kind == "chance" and (table.key == "functable" or "@" in table.text):
        found.kept.append(Kept.of(table, SPELLING, "table"))


def _read_inner(section: Section, found: FileNode) -> None:
    for key, value in section.values.items():
        if key == note.KEY:
            found.note = section.string(key)
        elif key == "center" and not found.position and (point := position_in(value.text)):
            found.position = point
        else:
            found.kept.append(Kept.of(value, section.key))
    for inner in section.sections:
        found.kept.append(Kept.of(inner, section.key, "layout" if inner.keyword == "link" else ""))


def _kept_from_network(section: Section) -> list[Kept]:
    """From a section that is no variable: the network's own, a constant, a node set, a view."""
    if section.keyword == "bnet":
        name = Kept(SPELLING, "name", section.header.split()[-1])
        return [name, *(Kept.of(value, "network") for value in section.values.values())]
    if not section.values and not section.sections:
        return []
    places = {"node": "constant", "param": "constant", "define": "class"}
    return [Kept.of(section, places.get(section.keyword, "network"))]
