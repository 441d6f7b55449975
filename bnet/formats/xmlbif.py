"""XMLBIF: version 0.3 is read and written, and version 0.2 is read."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from bnet.formats.common import markup
from bnet.formats.common.faults import clipped, unsupported
from bnet.formats.common.markup import NOT_XML, SPACES, Children, Element, escaped
from bnet.formats.common.number_lists import rows_text
from bnet.formats.common.outline import Order
from bnet.formats.common.word_lists import WordList
from bnet.formats.exchange.comments import ON_NODE, ON_TABLE, comments_of_elements
from bnet.formats.exchange.dialect import Dialect, IdRule
from bnet.formats.exchange.document import Document
from bnet.formats.exchange.file_outline import FileOutline
from bnet.formats.exchange.node import SPELLING, FileNode, Kept, NodeKind, texts_at
from bnet.formats.exchange.properties import keep_properties, properties_of, read_properties
from bnet.formats.exchange.records import Record

# pyAgrum 2.1 and 2.2 write this in every variable, a dash short at each end.
_AGRUM_COMMENT = re.compile(rb"<!- OUTCOME are not used [^<>\r\n]*->")
_KINDS: dict[str, NodeKind] = {
    "nature": "chance",
    "chance": "chance",
    "discrete": "chance",
    "decision": "decision",
    "utility": "utility",
}
_IN_NETWORK = {"name", "property", "variable", "definition", "probability"}
_IN_DEFINITION = {"for", "given", "table", "property"}
# Tools indent the text of an element, so spaces around a label are not part of it.
_IDS = IdRule(f"[^{NOT_XML}{SPACES}](?:[^{NOT_XML}]*[^{NOT_XML}{SPACES}])?")
_XMLBIF = Dialect(
    "XMLBIF",
    _IDS,
    _IDS,
    is_inert=lambda extra: markup.writable(extra.text) == extra.text,
    comment=markup.comment,
    holds={"decisions"},
    forgets=True,
)


def read(content: bytes, encoding: str | None) -> Record:
    root = markup.parse(_well_formed(content), "BIF", encoding)
    comments = markup.take_comments(root)
    network = Children(Children(root).one("NETWORK"))
    network.allow_only(_IN_NETWORK)
    outline = FileOutline(_XMLBIF, markup.line_of, "<DEFINITION>")
    outline.kept = keep_properties(_properties(network), "network")
    outline.kept += [Kept(SPELLING, "name", name.text or "") for name in network.get("name", ())]
    owners = {part: (_declare(part, outline), ON_NODE) for part in network.get("variable", ())}
    outline.close(network.element, "<VARIABLE>")
    old_order: Order = "usual" if root.get("VERSION") == "0.3" else "variable slowest"
    orders: dict[str, Order] = {"definition": "usual", "probability": old_order}
    tables: dict[str, tuple[WordList, Order]] = {}
    for kind, order in orders.items():
        for element in network.get(kind, ()):
            parts = Children(element)
            parts.allow_only(_IN_DEFINITION)
            parents = list(map(_label, parts.get("given", ())))
            family = outline.connect(_label(parts.one("FOR")), parents, element)
            node = outline.nodes[family.name]
            owners[element] = node.id, ON_TABLE
            if "property" in parts:
                node.kept += keep_properties(_properties(parts), "table", "rows")
            if node.kind != "decision":
                tables[family.name] = markup.list_in(parts.one("TABLE"), "<TABLE>"), order
    outline.add_comments(comments_of_elements(comments, owners))
    return outline.network(lambda family: family.full_table(*tables[family.name]))


def _well_formed(content: bytes) -> bytes:
    if content.startswith(b"<?XML VERSION"):  # version 0.2 is older than the rule of lower case
        content = content.replace(b"<?XML VERSION", b"<?xml version", 1)
    return _AGRUM_COMMENT.sub(b"", content)


def _declare(element: Element, outline: FileOutline[Element]) -> str:
    parts = Children(element)
    name = _label(parts.one("NAME"))
    kinds = [element.get("TYPE") or element.get("type", "nature")]
    if "type" in parts:  # an element in version 0.2
        kinds += map(_label, parts["type"])
    for kind in kinds:
        if kind.lower() not in _KINDS:
            raise markup.fault(element, unsupported(name, f"a {clipped(kind.lower())} variable"))
    states = parts.get("outcome") or parts.get("value", [])
    node = FileNode(name, list(map(_label, states)), _KINDS[kinds[0].lower()])
    if "property" in parts:
        read_properties(node, _properties(parts), _writable)
    outline.add(node, element)
    return name


def _properties(parts: Children) -> list[str]:
    return [text for part in parts.get("property", ()) if (text := (part.text or "").strip(SPACES))]


def _label(element: Element) -> str:
    return markup.text_of(element).strip(SPACES)


def write(record: Record) -> str:
    return markup.document(_elements(Document(record, _XMLBIF)))


def _elements(document: Document) -> Iterator[str]:
    yield from document.comments
    yield f'<BIF VERSION="0.3">\n  <NETWORK>\n    <NAME>{escaped(document.name)}</NAME>'
    yield from _property_elements(texts_at(document.extras, "network"), "    ")
    ids = {node_id: escaped(node_id) for node_id in document.nodes}
    for node in document.nodes.values():
        kind = "nature" if node.kind == "chance" else node.kind
        yield from node.comments
        yield f'    <VARIABLE TYPE="{kind}">\n      <NAME>{ids[node.id]}</NAME>'
        yield _outcomes(tuple(node.states) or ("0",))  # pyAgrum gives a utility one
        if properties := properties_of(node, _writable):
            yield from _property_elements(properties)
        yield "    </VARIABLE>"
    for node in document.nodes.values():
        yield from node.table_comments
        yield f"    <DEFINITION>\n      <FOR>{ids[node.id]}</FOR>"
        for parent in node.parents:
            yield f"      <GIVEN>{ids[parent]}</GIVEN>"
        if node.kind != "decision":
            rows = rows_text(node.values, " ", "\n        ")
            yield f"      <TABLE>\n        {rows}\n      </TABLE>"
        if node.extras:
            yield from _property_elements(texts_at(node.extras, "table"))
        yield "    </DEFINITION>"
    yield "  </NETWORK>\n</BIF>"


@lru_cache(maxsize=64)
def _outcomes(states: tuple[str, ...]) -> str:
    return "\n".join([f"      <OUTCOME>{escaped(state)}</OUTCOME>" for state in states])


def _writable(text: str) -> str:
    """pgmpy refuses a property with a second equals sign."""
    return markup.writable(text).strip().replace("=", "\N{FULLWIDTH EQUALS SIGN}")


def _property_elements(texts: Iterable[str], indent: str = "      ") -> list[str]:
    return [f"{indent}<PROPERTY>{escaped(text)}</PROPERTY>" for text in texts]
