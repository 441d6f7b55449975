"""From the nodes of an XDSL file to tables. All the rest of the file is kept as its frame."""

import re
from collections.abc import Mapping

from bnet.formats.common import markup
from bnet.formats.common.faults import clipped, unsupported
from bnet.formats.common.markup import Children, Element
from bnet.formats.common.outline import Cells, Family, Order
from bnet.formats.common.word_lists import WordList, first_names, level_names
from bnet.formats.exchange import note
from bnet.formats.exchange.comments import ON_NODE, comments_of_elements
from bnet.formats.exchange.file_outline import FileOutline
from bnet.formats.exchange.node import SPELLING, FileNode, Kept, NodeKind
from bnet.formats.exchange.records import Record
from bnet.formats.xdsl.noisymax import read_gate
from bnet.formats.xdsl.plate import Plate
from bnet.formats.xdsl.syntax import APP, FRAME, READ_ELEMENTS, XDSL, parents_in, read_genie
from bnet.formats.xdsl.weights import SUM, weights_of
from bnet.model.cuts import as_number
from bnet.model.table import Table

_KINDS: dict[str, NodeKind] = {
    "cpt": "chance",
    "deterministic": "chance",
    "noisymax": "chance",
    "decision": "decision",
    "utility": "utility",
}
_MENTION = re.compile(r"\bnode\b|\bparent\b")
_OTHER_KINDS = {"equation": "a continuous equation node"}


def read(content: bytes, encoding: str | None) -> Record:
    root = markup.parse(content, "smile", encoding)
    comments = markup.take_comments(root)
    document = Children(root)
    outline = FileOutline(XDSL, markup.line_of, "table")
    definitions: dict[str, Children] = {}
    sums = []
    for element in document.one("nodes"):
        parts = Children(element)
        tag = markup.name_of(element)
        if tag == SUM:
            sums.append(parts)
            outline.kept.append(Kept("element", SUM, markup.text_from(element)))
            continue
        node = _node(parts, tag)
        outline.add(node, element)
        definitions[node.id] = parts
        if tag == "noisymax":
            outline.gates.add(node.id)
    outline.close(root, "node")
    for name, parts in definitions.items():
        place = parts.one("parents") if "parents" in parts else parts.element
        outline.connect(name, parents_in(parts), place)
    owners = {parts.element: (name, ON_NODE) for name, parts in definitions.items()}
    outline.add_comments(comments_of_elements(comments, owners))
    weights = weights_of(sums, [n.id for n in outline.nodes.values() if n.kind == "utility"])
    is_dynamic = "dynamic" in document or bool(root.xpath("*/*/@dynamic"))
    plate = Plate(document, definitions, outline) if is_dynamic else None
    app = read_genie(root, outline.nodes)
    _keep_frame(document, app, outline)
    outline.mentions_nodes |= bool(sums)
    # aGrUM orders its tables against the format, and signs its files.
    order: Order = "first parent fastest" if app.startswith("aGrUM") else "usual"
    return outline.network(
        lambda family: _table(family, definitions[family.name], order, weights),
        plate.steps if plate and plate.names else None,
    )


def _node(parts: Children, tag: str) -> FileNode:
    element = parts.element
    name = element.get("id")
    if name is None:
        raise markup.fault(element, f"{markup.shown(element)} has no id. Give it one.")
    if tag not in _KINDS:
        what = _OTHER_KINDS.get(tag, f"a {clipped(tag)} node")
        raise markup.fault(element, unsupported(name, what))
    node = FileNode(name, (), _KINDS[tag])
    _read_states(parts, node)
    if tag == "deterministic":
        node.kept.append(Kept(SPELLING, tag, ""))
    for key, text in element.items():
        if key not in ("id", "dynamic"):
            node.kept.append(Kept("attribute", key, text, "" if key == "target" else "states"))
    if not READ_ELEMENTS.issuperset(parts):
        for part in element:
            key = markup.name_of(part)
            if key == "property" and part.get("id") == note.KEY:
                node.note = part.text or ""
            elif key not in READ_ELEMENTS:
                kept = Kept("element", key, markup.text_from(part))
                node.kept.append(kept if key == "property" else kept._replace(scope="rows"))
    return node


def _read_states(parts: Children, node: FileNode) -> None:
    """A state needs no id if it stands for an interval, and is then named like ``0 to 5``."""
    ids = []
    for number, state in enumerate(parts.get("state", ())):
        attributes = dict(state.items())
        if "id" not in attributes and "intervals" not in parts:
            problem = "a <state> has no id, and there are no <intervals> to name it."
            raise markup.fault(state, f"In {node.id!r}, {problem}")
        ids.append(attributes.pop("id", ""))
        for key, text in attributes.items():
            node.kept.append(Kept(f"state {number}", key, text, "states"))
    node.states = ids
    if "intervals" in parts:
        element = parts.one("intervals")
        listed = markup.list_in(element, f"In {node.id!r}, <intervals>")
        intervals = level_names(listed, intervals=True)
        if ids and len(ids) != len(intervals):
            problem = f"has {len(ids):,} states, but its bounds give {len(intervals):,}."
            raise markup.fault(element, f"{node.id!r} {problem}")
        node.states = first_names(ids, intervals)
        node.bounds = list(map(as_number, listed.words))
        node.kept.append(Kept("bounds", "intervals", " ".join(listed.words), "states"))
        if not any(ids):
            node.kept.append(Kept(SPELLING, "states", "", "states"))


def _keep_frame(document: Children, app: str, outline: FileOutline[Element]) -> None:
    """As one piece of text, which costs next to nothing until the network is saved."""
    root = document.element
    others = document.keys() - {"nodes", "dynamic"}
    # The tree is left as it is: lxml takes quadratic time to free a part that was cut off.
    texts = [
        markup.text_from(part if markup.name_of(part) in others else _emptied(part))
        for part in root
    ]
    start, end_mark, end = markup.text_from(_emptied(root)).rpartition("</")
    frame = "".join([start, *texts, end_mark, end])
    outline.mentions_nodes = bool(_MENTION.search(frame))
    is_bare = not others or (others == {"extensions"} and app.startswith((APP, "aGrUM")))
    outline.kept.append(Kept(SPELLING if is_bare else "file", FRAME, frame))


def _emptied(element: Element) -> Element:
    empty = element.makeelement(element.tag, element.attrib, element.nsmap)
    empty.text = ""
    return empty


def _table(
    family: Family, parts: Children, order: Order, weights: Mapping[str, float]
) -> Cells | Table:
    tag = markup.name_of(parts.element)
    if tag == "cpt":
        return family.full_table(_list(parts, "probabilities"), order)
    if tag == "utility":
        values, line = family.full_table(_list(parts, "utilities"))
        return values * weights.get(family.name, 1), line
    if tag == "deterministic":
        return family.deterministic_table(_list(parts, "resultingstates"), family.variable.find)
    strengths = _list(parts, "strengths") if family.parents else None
    return read_gate(family, strengths, _list(parts, "parameters"))


def _list(parts: Children, tag: str) -> WordList:
    return markup.list_in(parts.one(tag), f"<{tag}>")
