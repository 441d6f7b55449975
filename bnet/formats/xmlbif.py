"""XMLBIF: version 0.3 is read and written, and version 0.2 is read."""

import re
from collections.abc import Sequence

from lxml import etree

from bnet.formats import markup
from bnet.formats.checks import clipped, unsupported, writable
from bnet.formats.flat import Order, full_table
from bnet.formats.markup import Children, Element, add, line_of
from bnet.formats.numbers import row_texts
from bnet.formats.outline import Outline
from bnet.model.cpt import CPT

# Version 0.2 is older than XML's rule that this line is in lower case.
_OLD_DECLARATION = re.compile(rb"\A<\?XML VERSION")
_CHANCE_TYPES = {"nature", "chance", "discrete"}
# Tools indent the text of an element, so spaces around a label are not part of it.
_UNWRITABLE = re.compile(rf"{markup.NOT_XML}|\A[{markup.SPACES}]|[{markup.SPACES}]\Z")


def read(content: bytes) -> list[CPT]:
    root = markup.parse(_OLD_DECLARATION.sub(b"<?xml version", content, 1), "BIF")
    network = Children(Children(root).one("NETWORK"))
    network.allow_only({"name", "property", "variable", "definition", "probability"})
    outline = Outline(int, "<DEFINITION>")
    for element in network.all("VARIABLE"):
        _declare(Children(element), outline)
    outline.close(line_of(network.element), "<VARIABLE>")
    old_order: Order = "usual" if root.get("VERSION") == "0.3" else "variable slowest"
    kinds: dict[str, Order] = {"DEFINITION": "usual", "PROBABILITY": old_order}
    tables: dict[str, tuple[Element, Order]] = {}
    for kind, order in kinds.items():
        for element in network.all(kind):
            parts = Children(element)
            parts.allow_only({"for", "given", "table", "property"})
            parents = list(map(_label, parts.all("GIVEN")))
            family = outline.connect(_label(parts.one("FOR")), parents, line_of(element))
            tables[family.name] = parts.one("TABLE"), order
    return [
        full_table(family, markup.list_in(tables[family.name][0]), tables[family.name][1])
        for family in outline.families()
    ]


def _declare(parts: Children, outline: Outline) -> None:
    name, element = _label(parts.one("NAME")), parts.element
    kinds = [element.get("TYPE") or element.get("type", "nature"), *map(_label, parts.all("TYPE"))]
    for kind in map(str.lower, kinds):
        if kind not in _CHANCE_TYPES:
            raise markup.fault(element, unsupported(name, f"a {clipped(kind)} variable"))
    states = parts.all("OUTCOME") or parts.all("VALUE")
    outline.declare(name, list(map(_label, states)), line_of(element))


def _label(element: Element) -> str:
    return markup.text_of(element).strip(markup.SPACES)


def write(tables: Sequence[CPT]) -> str:
    root = etree.Element("BIF", VERSION="0.3")
    network = add(root, "NETWORK")
    add(network, "NAME", "unknown")
    for table in tables:
        variable = add(network, "VARIABLE", TYPE="nature")
        add(variable, "NAME", writable(table.name, _UNWRITABLE, "XMLBIF"))
        for state in table.states:
            add(variable, "OUTCOME", writable(state, _UNWRITABLE, "XMLBIF", table.name))
    for table in tables:
        definition = add(network, "DEFINITION")
        add(definition, "FOR", table.name)
        for parent in table.parents:
            add(definition, "GIVEN", parent)
        add(definition, "TABLE", "\n        ".join(["", *row_texts(table)]) + "\n      ")
    return markup.to_text(root)
