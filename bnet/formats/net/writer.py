"""NET as Hugin lays it out, with one level of parentheses for each parent."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast

from bnet.formats.common.number_lists import parenthesised
from bnet.formats.exchange import note
from bnet.formats.exchange.document import Document, SavedNode
from bnet.formats.exchange.node import SPELLING, rounded
from bnet.formats.exchange.records import Record
from bnet.formats.net.clones import clones_of
from bnet.formats.net.syntax import MARGIN, NET, TOP, UNLABELLED, is_mark, quoted, writable
from bnet.model.cuts import LARGEST, as_number, number_text
from bnet.model.decisions.record import Node
from bnet.model.decisions.utility import Utility
from bnet.model.dynamic import DynamicRecord, lagged
from bnet.model.gaussian import Gaussian
from bnet.model.table import Table

_KEYWORDS = {"chance": "node", "gaussian": "continuous node"}
_NEXT_ROW = "\n" + " " * len("    data = (")
_MENTION_NODES = {"model_nodes", "model_data", "HR_LinkMode", "HR_LinkGroup"}


def write(record: Record) -> str:
    clones = clones_of(record) if isinstance(record, DynamicRecord) else {}
    document = Document(record, NET)
    marks = document.spellings
    placed = [node for node in document.nodes.values() if node.position]
    if placed:
        document.place_below()
    heights = [rounded(node.position)[1] for node in document.nodes.values() if node.position]
    top = as_number(marks.get(TOP, max(heights, default=0) + MARGIN))
    top = round(top) if abs(top) <= LARGEST else 0
    if 0 < len(placed) < len(heights):  # Hugin measures upwards, from a corner below every node
        top = max(top, max(heights) + MARGIN)
    settings = dict(_settings(document))
    if heights and min(heights) != MARGIN:
        settings[TOP] = f'{TOP} = "{top}";'
    comments = "".join([f"{line}\n" for line in document.comments])
    sections = "\n".join(_sections(document, clones, top))
    if clones or "class" in marks:  # only a class can have clones
        settings = {"inputs": "inputs = ();", "outputs": "outputs = ();"} | settings
        header = f"class {marks.get('class') or 'unknown'}"
        return comments + _section(header, settings.values(), inside=f"\n{sections}")
    return f"{comments}{_section('net', settings.values())}\n{sections}"


def _settings(document: Document) -> Iterator[tuple[str, str]]:
    for extra in document.extras:
        if extra.key in ("inputs", "outputs"):
            listed = extra.text.partition("(")[2].partition(")")[0].split()
            ids = filter(None, map(document.successors.get, listed))
            yield extra.key, f"{extra.key} = ({' '.join(ids)});"
        elif not is_mark(extra):
            yield extra.key, extra.text


def _sections(document: Document, clones: Mapping[str, Table], top: int) -> Iterator[str]:
    masters = [document.nodes[document.id_of(name)] for name in clones]
    wanted = [node.spellings.get("clone") or f"T_{node.id}" for node in masters]
    past = [lagged(node.id, 1) for node in masters]
    clone_ids = dict(zip(past, NET.names.ids(wanted, "clone", taken=document.nodes), strict=True))
    for node in document.nodes.values():
        keyword = _KEYWORDS.get(node.kind, node.kind)
        yield _section(f"{keyword} {node.id}", _attributes(document, node, top))
    for node, clone_id in zip(masters, clone_ids.values(), strict=True):
        yield _section(f"temporal {clone_id} : {node.id}", _kept(document, node, "clone").values())
    for table in clones.values():
        family = [clone_ids[document.id_of(name)] for name in (table.name, *table.parents)]
        yield _potential(family[0], family[1:], [_data(table, family[1:])])
    for node in document.nodes.values():
        parents = [clone_ids.get(p, p) for p in node.parents] if clone_ids else node.parents
        kept = _kept(document, node, "potential") if node.extras else {}
        if node.kind != "decision":  # whose data is a policy, and only kept
            kept.pop("data", None)
            kept = {"data": _data(node.source, parents)} | kept
        yield _potential(node.id, parents, [*node.table_comments, *kept.values()])


def _attributes(document: Document, node: SavedNode, top: int) -> list[str]:
    kept = _kept(document, node, SPELLING, "node") if node.extras else {}
    texts = node.written_texts(writable, "label", "HR_Desc")
    fields = {key: quoted(text) for key, text in texts.items()}
    if node.position:
        x, y = node.position = rounded(node.position)
        fields["position"] = f"({x} {top - y})"
    if node.states:
        fields["states"] = _states(node)
    if node.bounds:  # pyAgrum does not read the word infinity, and no number lies beyond these
        bounds = map(number_text, [-LARGEST, *node.bounds[1:-1], LARGEST])
        fields |= {"subtype": "interval", "state_values": f"({' '.join(bounds)})"}
    if node.state_titles and not any(key.startswith("HR_State_") for key in kept):
        node.state_titles = {state: writable(text) for state, text in node.state_titles.items()}
        for number, state in enumerate(node.states):
            fields[f"HR_State_{number}"] = quoted(node.state_titles.get(state, ""))
    statements = {key: f"{key} = {value};" for key, value in fields.items()} | kept
    if text := node.full_note():
        statements[note.KEY] = f'{note.KEY} = "{text}";'
    return [*statements.values(), *node.comments]  # inside, where UnBBayes keeps descriptions


def _states(node: SavedNode) -> str:
    labels = node.states
    if (spelling := node.spellings.get("states")) is not None:
        escaped = [label.replace("\\", "\\\\").replace('"', '\\"') for label in labels]
        labels = [""] * len(labels) if spelling == UNLABELLED else escaped
    return '("' + '" "'.join(labels) + '")'


def _kept(document: Document, node: SavedNode, *places: str) -> dict[str, str]:
    statements = {}
    for extra in node.extras:
        if extra.place in places and not is_mark(extra):
            key, _, value = extra.text.partition(" = ")
            statements[key] = document.followed(value) if key in _MENTION_NODES else value
    if statements.get("model_data", "") is None or statements.get("model_nodes", "") is None:
        statements["model_data"] = statements["model_nodes"] = None
    return {key: f"{key} = {value}" for key, value in statements.items() if value is not None}


def _section(header: str, statements: Iterable[str], inside: str = "") -> str:
    body = "\n    ".join(["{", *statements])
    return f"{header}\n{body}\n{inside}}}\n"


def _potential(name: str, parents: Sequence[str], statements: Iterable[str]) -> str:
    given = f" | {' '.join(parents)}" if parents else ""
    return _section(f"potential ({name}{given})", statements)


def _data(source: Node, parents: Sequence[str]) -> str:
    if type(source) is Gaussian:
        return f"data = {_normals(source, parents)};"
    values = cast("Table | Utility", source).values
    return f"data = {parenthesised(values, ' ', _NEXT_ROW)};"


def _normals(table: Gaussian, parents: Sequence[str]) -> str:
    groups = []
    for intercept, sd, *weights in table.values.reshape(-1, table.values.shape[-1]).tolist():
        mean = repr(intercept)
        for weight, parent in zip(weights, parents[len(table.parent_variables) :], strict=True):
            mean += f" {'-' if weight < 0 else '+'} {abs(weight)!r} * {parent}"
        groups.append(f"normal ( {mean}, {sd * sd!r} )")
    for size in reversed(table.values.shape[:-1]):
        starts = range(0, len(groups), size)
        groups = [f"({_NEXT_ROW.join(groups[start : start + size])})" for start in starts]
    return groups[0]
