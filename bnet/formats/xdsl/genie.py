"""Writing GeNIe's part of a file, which has the titles, descriptions and positions of nodes."""

from collections.abc import Iterable, Mapping

from lxml import etree

from bnet.formats.common import markup
from bnet.formats.common.markup import Element
from bnet.formats.exchange.document import Document, SavedNode
from bnet.formats.exchange.node import ORIGIN, rounded, texts_at
from bnet.formats.xdsl.syntax import APP, box_in, description_in, genie_in
from bnet.model.dynamic import split_lag

_STYLE = {
    "interior": {"color": "e5f6f7"},
    "outline": {"color": "000080"},
    "font": {"color": "000000", "name": "Arial", "size": "8"},
}
_ORDER = ("name", "interior", "outline", "font", "position", "comment")
_MENTIONS = "(.//@node | .//@parent | .//@child)/.."
_HALF_SIZE = (48.0, 18.0)


def update_layout(root: Element, document: Document, in_plate: Iterable[str]) -> None:
    """Make the frame of the file that the network came from true of the network as it is now."""
    _follow_references(root, document)
    nodes = document.nodes
    genie = genie_in(root)
    if genie is None:
        if not any(node.title or node.description or node.position for node in nodes.values()):
            return
        extensions = root.find("{*}extensions")
        extensions = etree.SubElement(root, "extensions") if extensions is None else extensions
        name = root.get("id", "")
        genie = etree.SubElement(extensions, "genie", version="1.0", app=APP, name=name)
    if genie.get("app", "").startswith("aGrUM"):  # which would give the tables another order
        genie.set("app", APP)
    for submodel in genie.iter("{*}submodel"):
        while submodel.get("id") in nodes:
            submodel.set("id", f"{submodel.get('id')}_")
    elements = {element.get("id"): element for element in genie.iter("{*}node")}
    unplaced = {name for name, element in elements.items() if element.find("{*}position") is None}
    # GeNIe needs a position, but a node that came without one is left as it was.
    document.place_below(leave=unplaced)
    for node in nodes.values():
        element = elements.get(node.id)
        if element is None:
            element = etree.SubElement(genie, "node", id=node.id)
            for tag, attributes in _STYLE.items():
                etree.SubElement(element, tag, attributes)
        _describe(element, node)
    points = [point for name in in_plate if (point := nodes[name].position)]
    if points and genie.find("{*}plate") is None:
        xs, ys = zip(*map(rounded, points), strict=True)
        plate = etree.Element("plate", leftwidth="20", rightwidth="20")
        plate.text = f"{min(xs) - 80} {min(ys) - 50} {max(xs) + 80} {max(ys) + 50}"
        genie.insert(0, plate)


def _follow_references(root: Element, document: Document) -> None:
    """Give each mention of a node its new id, and remove whatever is about one that has gone.

    Outside the layout, such as in a case or a cost, a mention also needs the same states.
    """
    unchanged = {node.id for node in document.nodes.values() if texts_at(node.extras, ORIGIN)}
    same_states = {old: new for old, new in document.successors.items() if new in unchanged}
    for part in root:
        ids = document.successors if markup.name_of(part) == "extensions" else same_states
        nodes = part.iterdescendants("{*}node")
        stale = [element for element in nodes if not _follow_node(element, ids, document)]
        stale += [other for other in part.xpath(_MENTIONS) if not _follow(other, ids, document)]
        for element in stale:
            if (parent := element.getparent()) is not None:
                parent.remove(element)


def _follow(element: Element, ids: Mapping[str, str], document: Document) -> bool:
    """Return whether the element is still about something, as ``_follow_node`` does."""
    for key in {"node", "parent", "child"}.intersection(element.attrib):
        if (new := ids.get(element.get(key, ""))) is None:
            return False
        element.set(key, new)
    if (child := document.nodes.get(element.get("child", ""))) and "parent" in element.attrib:
        return element.get("parent") in [split_lag(parent)[0] for parent in child.parents]
    return True


def _follow_node(element: Element, ids: Mapping[str, str], document: Document) -> bool:
    if (old := element.get("id", "")) not in ids:
        return not old
    if ids[old] != old:
        element.set("id", ids[old])
    if node := document.nodes.get(ids[old]):
        for state in list(element.iterchildren("{*}state")):
            if state.get("id") not in node.states:
                element.remove(state)
        for listed in element.iterchildren("{*}parents"):
            parents = [ids.get(parent, "") for parent in (listed.text or "").split()]
            listed.text = " ".join(parents)
            if not all(parents):
                return False
    return True


def _describe(element: Element, node: SavedNode) -> None:
    """Set its texts, and change the node's own fields to what they will be read as."""
    parts = {markup.name_of(part): part for part in element[:]}
    node.title = markup.writable(node.title)
    comment = markup.writable(node.description)
    old_comment = parts["comment"].text or "" if "comment" in parts else ""
    is_unchanged = description_in(old_comment) == comment
    comment = old_comment if is_unchanged else comment.replace("\n", "\\n")
    node.description = description_in(comment)
    corners = ""
    if node.position:
        old = box_in(parts.get("position"))
        half = old[1] if old else _HALF_SIZE
        left, top = rounded((node.position[0] - half[0], node.position[1] - half[1]))
        right, bottom = rounded((left + 2 * half[0], top + 2 * half[1]))
        node.position = (left + right) / 2, (top + bottom) / 2
        corners = f"{left} {top} {right} {bottom}"
    texts = {"name": node.title or node.id, "position": corners, "comment": comment}
    for tag, text in texts.items():
        if tag in parts and not text:
            element.remove(parts.pop(tag))
        elif text:
            if tag not in parts:
                parts[tag] = etree.Element(tag)
                earlier = _ORDER[: _ORDER.index(tag)]
                element.insert(sum(name in parts for name in earlier), parts[tag])
            if parts[tag].text != text:  # reading is far quicker than setting
                parts[tag].text = text
