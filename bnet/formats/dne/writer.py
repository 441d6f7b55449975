"""DNE as Netica lays it out."""

import re
from collections.abc import Iterator, Mapping

from bnet.formats.common.number_lists import parenthesised
from bnet.formats.dne.delays import tables_to_write
from bnet.formats.dne.syntax import CONTINUATION, DNE, INNER_SECTION, SIGNATURE, quoted, writable
from bnet.formats.exchange import note
from bnet.formats.exchange.document import Document, SavedNode
from bnet.formats.exchange.node import SPELLING, rounded, texts_at
from bnet.formats.exchange.records import Record, facts_of
from bnet.model.cuts import number_text
from bnet.model.dynamic import DynamicRecord, split_lag

_ORDER = (
    *["kind", "discrete", "measure", "chance", "numstates", "states", "statetitles", "levels"],
    *["inputs", "parents", "delays", "persist", "probs", "functable", "numcases"],
)
_KINDS = {"chance": "NATURE", "decision": "DECISION", "utility": "UTILITY"}
_NODE_LIST = re.compile(r'"(?:[^"\\]|\\[\s\S])*"|\b(Nodes|ElimOrder|parents) ?= ?\(([^()]*)\)')
_NEXT_ROW = ",\n\t\t"


def write(record: Record) -> str:
    is_dynamic = isinstance(record, DynamicRecord)
    tables, persistent = tables_to_write(record) if isinstance(record, DynamicRecord) else ({}, ())
    kept = [extra for extra in facts_of(record).extras if extra.format == DNE.title]
    constants = {re.split(r"[ (]+", f"{e.key} ")[1] for e in kept if e.place == "constant"}
    document = Document(record, DNE, taken=constants)
    for name, table in tables.items():
        node = document.nodes[document.id_of(name)]
        node.source = table
        node.parents = list(map(document.id_of, table.parents))
    classes = texts_at(document.extras, "class")
    before, after = _network_parts(document, constants)
    view = next((key for key in before if re.fullmatch(r"visual \w+", key)), "visual V1")
    if any(node.position for node in document.nodes.values()):
        document.place_below()
        before.setdefault(view, f"{view} {{\n\t}};")
    nodes = [
        _node(document, node, view, is_dynamic, node.name in persistent)
        for node in document.nodes.values()
    ]
    start = [f"// {SIGNATURE}\n", *document.comments, f"bnet {document.name} {{"]
    return "\n".join([*start, *classes, *before.values(), *nodes, *after, "};\n"])


def _network_parts(document: Document, constants: set[str]) -> tuple[dict[str, str], list[str]]:
    """What comes before the nodes, and what comes after them because it may name some."""
    ids = document.successors | {name: name for name in constants}

    def followed(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        listed = filter(None, map(ids.get, found[2].replace(",", " ").split()))
        return f"{found[1]} = ({', '.join(listed)})"

    before = {}
    after = []
    eliminated = {node.id for node in document.nodes.values() if node.kind != "utility"}
    for extra in document.extras:
        text = _NODE_LIST.sub(followed, extra.text)
        if extra.key == "ElimOrder":
            after += [text] if eliminated <= set(re.findall(r"\w+", text)) else []
        elif extra.place == "constant" or extra.key.startswith("NodeSet "):
            after.append(text)
        elif extra.place == "network":
            before[extra.key] = text
    return before, after


def _node(document: Document, node: SavedNode, view: str, is_dynamic: bool, persists: bool) -> str:
    kept = dict(_kept(document, node))
    fields = {key: f"{key} = {value};" for key, value in _fields(node, kept, is_dynamic)}
    if persists:
        fields["persist"] = "persist = (1);"
    statements = dict.fromkeys(_ORDER, "") | fields | kept
    inner: dict[str, list[str]] = {}
    if node.position:
        x, y = node.position = rounded(node.position)
        inner[view] = [f"center = ({x}, {y});"]
    for extra in node.extras:
        if INNER_SECTION.fullmatch(extra.place):
            inner.setdefault(extra.place, []).append(extra.text)
    if text := node.full_note():
        inner.setdefault("user U1", []).append(f'{note.KEY} = "{text}";')
    lines = [f"\nnode {node.id} {{", *node.comments, *node.table_comments]
    lines += filter(None, statements.values())
    for header in sorted(inner):
        lines += [f"{header} {{", *(f"\t{statement}" for statement in inner[header]), "\t};"]
    return "\n\t".join([*lines, "};"])


def _kept(document: Document, node: SavedNode) -> Iterator[tuple[str, str]]:
    statements = {e.key: e.text for e in node.extras if e.place in (SPELLING, "node")}
    for key, text in statements.items():
        if key in ("equation", "inputs"):
            value = CONTINUATION.sub("", text.partition(" = ")[2])
            if followed := document.followed(value):
                yield key, text if followed == value else f"{key} = {followed}"
        elif text or key == "states":
            yield key, text


def _fields(
    node: SavedNode, kept: Mapping[str, str], is_dynamic: bool
) -> Iterator[tuple[str, str]]:
    yield "kind", _KINDS[node.kind]
    yield "discrete", "FALSE" if node.bounds or node.kind == "utility" else "TRUE"
    yield "chance", "CHANCE" if node.kind == "chance" else "DETERMIN"
    if node.states:
        yield "states", f"({', '.join(node.states)})"
    if node.state_titles and "statetitles" not in kept:
        node.state_titles = {state: writable(text) for state, text in node.state_titles.items()}
        titles = [quoted(node.state_titles.get(state, "")) for state in node.states]
        yield "statetitles", f"({', '.join(titles)})"
    if node.bounds:
        yield "levels", f"({', '.join(map(number_text, node.bounds)).replace('inf', 'INFINITY')})"
    links = [split_lag(parent) if is_dynamic else (parent, 0) for parent in node.parents]
    yield "parents", f"({', '.join([parent for parent, _ in links])})"
    if any(lag for _, lag in links):
        yield "delays", f"({', '.join([f'({lag})' for _, lag in links])})"
    if node.kind == "utility":
        yield "functable", parenthesised(node.values[..., 0], ", ", _NEXT_ROW)
    elif node.kind == "chance" and "functable" not in kept:
        yield "probs", parenthesised(node.values, ", ", _NEXT_ROW)
    for key, text in node.written_texts(writable, "title", "comment").items():
        yield key, quoted(text)
