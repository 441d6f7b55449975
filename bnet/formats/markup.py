"""XML for the formats that use it. Entities are never expanded, and nothing is fetched."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import TypeAlias

from lxml import etree

from bnet.errors import TooLarge
from bnet.formats.checks import Fault, clipped
from bnet.formats.flat import FlatList

Element: TypeAlias = etree._Element

MAX_TAGS = 10_000_000  # each takes over 100 bytes of memory, and 4 in the file
NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
SPACES = " \t\r\n"

_LAST_EXACT_LINE = 65_535
_BLANK = re.compile(rb"(?:\xef\xbb\xbf)?\s*+")
_LATE_DECLARATION = re.compile(rb"\A(?:\xef\xbb\xbf)?(\s++)(<\?xml\s[^>]*+>)")
_BAD_BYTES = etree.ErrorTypes.ERR_INVALID_ENCODING
_NO_ENTITIES = "and bnet expands no entities. Write the text out in full."


def parse(content: bytes, root_name: str) -> Element:
    if _BLANK.fullmatch(content):
        raise Fault("The file is empty.", 1)
    _check_tag_count(content.count(b"<"))
    # A parser keeps a log, so threads cannot share one. Without huge_tree, a table ends at 10 MB.
    parser = etree.XMLParser(
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(_LATE_DECLARATION.sub(rb"\2\1", content, 1), parser)
    except etree.XMLSyntaxError as error:
        reason = " ".join(map(clipped, error.msg.rsplit(", line ", 1)[0].split()[:30]))
        advice = "Save it as UTF-8." if error.code == _BAD_BYTES else "Is it damaged or cut short?"
        message = f"It is not well-formed XML: {reason.rstrip('.')}. {advice}"
        raise Fault(message, max(error.lineno or 1, 1)) from None
    for entry in parser.error_log:
        if entry.type == etree.ErrorTypes.WAR_UNDECLARED_ENTITY:
            raise Fault(f"It refers to an entity from another file, {_NO_ENTITIES}", entry.line)
    dtd = root.getroottree().docinfo.internalDTD
    if dtd is not None and (entities := dtd.entities()):
        name = clipped(str(entities[0].name))
        line = 1 + content.count(b"\n", 0, max(content.find(b"<!ENTITY"), 0))
        raise Fault(f"It declares the entity {name!r}, {_NO_ENTITIES}", line)
    if name_of(root) != root_name.lower():
        raise fault(
            root,
            f"It starts with {shown(root)}, not <{root_name}>. Is its extension the right one?",
        )
    return root


def name_of(element: Element) -> str:
    """In lower case and without a namespace, since tools differ in both."""
    return _plain_name(str(element.tag))


@lru_cache(maxsize=64)
def _plain_name(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


def shown(element: Element) -> str:
    return _shown_tag(str(element.tag))


@lru_cache(maxsize=64)
def _shown_tag(tag: str) -> str:
    return f"<{clipped(tag.rpartition('}')[2])}>"


class Children:
    """The elements directly inside one element, by name."""

    def __init__(self, element: Element) -> None:
        self.element = element
        self._by_name: dict[str, list[Element]] = {}
        for child in element:
            self._by_name.setdefault(_plain_name(str(child.tag)), []).append(child)

    def all(self, name: str) -> list[Element]:
        return self._by_name.get(name.lower(), [])

    def one(self, name: str) -> Element:
        found = self.all(name)
        if len(found) != 1:
            message = f"{shown(self.element)} needs one <{name}>, but has {len(found)}."
            raise fault(found[1] if found else self.element, message)
        return found[0]

    def allow_only(self, names: Collection[str]) -> None:
        for name in self._by_name:
            if name not in names:
                first = self._by_name[name][0]
                raise fault(
                    first,
                    f"{shown(self.element)} holds {shown(first)}, which bnet cannot read. "
                    "Remove it if it is no part of the model.",
                )


def text_of(element: Element) -> str:
    if len(element):
        raise fault(element, f"{shown(element)} must hold only text, not {shown(element[0])}.")
    return element.text or ""


def list_in(element: Element) -> FlatList:
    return FlatList.split(shown(element), text_of(element), lambda: line_of(element))


def line_of(element: Element) -> int:
    line = element.sourceline or 1
    if line > _LAST_EXACT_LINE:  # libxml2 then gives the line on which the first text ends
        return line - (element.text or "").count("\n")
    return line


def fault(element: Element, message: str) -> Fault:
    return Fault(message, line_of(element))


def add(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    child = etree.SubElement(parent, tag, attributes)
    child.text = text
    return child


def to_text(root: Element) -> str:
    body = etree.tostring(root, encoding="unicode", pretty_print=True)
    text = f'<?xml version="1.0" encoding="UTF-8"?>\n{body}'
    _check_tag_count(text.count("<"))
    return text


def _check_tag_count(count: int) -> None:
    if count > MAX_TAGS:
        raise TooLarge(f"It has {count:,} XML tags, and the limit is {MAX_TAGS:,}.")
