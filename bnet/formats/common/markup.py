"""XML for the formats that use it. Entities are never expanded, and nothing is fetched."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import islice
from typing import TypeAlias

from lxml import etree

from bnet._support.files import Fault
from bnet._support.text import encoding_fault
from bnet.errors import TooLarge
from bnet.formats.common.faults import clipped
from bnet.formats.common.source_text import text_in
from bnet.formats.common.word_lists import WordList, words_of

Element: TypeAlias = etree.Element

MAX_TAGS = 10_000_000  # each takes over 100 bytes of memory, and 4 in the file
NOT_XML = r"\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff"
SPACES = " \t\r\n"

_NOT_XML = re.compile(f"[{NOT_XML}]")
_NEEDS_ESCAPE = re.compile('[&<>"\t\n\r]')
_DASH_BEFORE_DASH = re.compile(r"-(?=-|\Z)")
_LAST_EXACT_LINE = 65_535
_BLANK = re.compile(rb"(?:\xef\xbb\xbf)?\s*")
_LATE_DECLARATION = re.compile(rb"(?:\xef\xbb\xbf)?(\s+)(<\?xml\s[^>]*>)")
_BAD_BYTES = etree.ErrorTypes.ERR_INVALID_ENCODING
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
    | {space: f"&#{ord(space)};" for space in "\t\n\r"}  # which a parser would change
)
_NO_ENTITIES = "and bnet expands no entities. Write the text out in full."


def parse(content: bytes, root_name: str, encoding: str | None = None) -> Element:
    """Its comments stay until ``take_comments``. An ``encoding`` overrides the declared one."""
    if encoding is not None:
        content = text_in(content, encoding).encode()
    if _BLANK.fullmatch(content):
        raise Fault("The file is empty.", line=1)
    _check_tag_count(content.count(b"<"))
    if late := _LATE_DECLARATION.match(content):
        content = late[2] + late[1] + content[late.end() :]
    # A parser keeps a log, so threads cannot share one. Without huge_tree, a table ends at 10 MB.
    parser = etree.XMLParser(
        encoding=encoding and "utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        huge_tree=True,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        reason = " ".join(map(clipped, error.msg.rsplit(", line ", 1)[0].split()[:30]))
        message = f"It is not well-formed XML: {reason.rstrip('.')}"
        if error.code == _BAD_BYTES:
            raise encoding_fault(message) from None
        message += ". Is it damaged or cut short?"
        raise Fault(message, line=max(error.lineno or 1, 1)) from None
    for entry in parser.error_log:
        if entry.type == etree.ErrorTypes.WAR_UNDECLARED_ENTITY:
            message = f"It refers to an entity from another file, {_NO_ENTITIES}"
            raise Fault(message, line=entry.line)
    dtd = root.getroottree().docinfo.internalDTD
    if dtd is not None and (entities := dtd.entities()):
        name = clipped(str(entities[0].name))
        line = 1 + content.count(b"\n", 0, max(content.find(b"<!ENTITY"), 0))
        raise Fault(f"It declares the entity {name!r}, {_NO_ENTITIES}", line=line)
    if name_of(root) != root_name.lower():
        problem = f"It starts with {shown(root)}, not <{root_name}>."
        raise fault(root, f"{problem} Is its extension the right one?")
    return root


def take_comments(root: Element) -> list[tuple[str, str, list[Element]]]:
    """Each one's text, the text before it on its line, and the elements that it is before or in."""
    outside = [*list(root.itersiblings(preceding=True))[::-1], *root.itersiblings()]
    found: list[tuple[str, str, list[Element]]] = [(c.text or "", "", []) for c in outside]
    for note in root.iter(etree.Comment):
        parent, previous = note.getparent(), note.getprevious()
        assert parent is not None
        before = (parent.text if previous is None else previous.tail) or ""
        code = before.rpartition("\n")[2].strip()
        following = islice(note.itersiblings("*"), 1)
        found.append((note.text or "", code, [*following, *note.iterancestors()]))
    etree.strip_tags(root, etree.Comment)
    return found


def comment(line: str) -> str:
    """XML allows no two dashes in a row in a comment."""
    return f"<!--{_DASH_BEFORE_DASH.sub('- ', line)}-->"


def name_of(element: Element) -> str:
    """In lower case and without a namespace, since tools differ in both."""
    return _plain_name(str(element.tag))


@lru_cache(maxsize=64)
def _plain_name(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


def shown(element: Element) -> str:
    name = str(element.tag).rpartition("}")[2]
    return f"<{clipped(name)}>"


class Children(dict[str, list[Element]]):
    """The elements directly inside one element, by their names in lower case."""

    __slots__ = ("element",)

    def __init__(self, element: Element) -> None:
        self.element = element
        for child in element[:]:  # a slice is quicker than an iterator
            self.setdefault(_plain_name(str(child.tag)), []).append(child)

    def one(self, name: str) -> Element:
        """The only element of this name, which is spelled as the format spells it."""
        found = self.get(name.lower(), ())
        if len(found) != 1:
            message = f"{shown(self.element)} needs one <{name}>, but has {len(found)}."
            raise fault(found[1] if found else self.element, message)
        return found[0]

    def allow_only(self, names: Collection[str]) -> None:
        for name in self:
            if name not in names:
                first = self[name][0]
                raise fault(
                    first,
                    f"{shown(self.element)} holds {shown(first)}, which bnet cannot read. "
                    "Remove it if it is no part of the model.",
                )


def text_of(element: Element) -> str:
    if len(element):
        raise fault(element, f"{shown(element)} must hold only text, not {shown(element[0])}.")
    return element.text or ""


def list_in(element: Element, title: str) -> WordList:
    return words_of(title, text_of(element), lambda: line_of(element))


def line_of(element: Element) -> int:
    line = element.sourceline or 1
    if line > _LAST_EXACT_LINE:  # libxml2 then gives the line on which the first text ends
        return line - (element.text or "").count("\n")
    return line


def fault(element: Element, message: str) -> Fault:
    return Fault(message, line=line_of(element))


def escaped(text: str) -> str:
    """For the text of an element, or for an attribute in double quotes."""
    return text.translate(_ESCAPES) if _NEEDS_ESCAPE.search(text) else text


def writable(text: str) -> str:
    """With a space for each character that XML cannot hold."""
    return _NOT_XML.sub(" ", text)


def text_from(element: Element) -> str:
    return etree.tostring(element, encoding="unicode", with_tail=False).strip()


def document(elements: Iterable[str]) -> str:
    """A file from its lines of markup. Building a tree would take several times as long."""
    text = "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *elements, ""])
    _check_tag_count(text.count("<"))
    return text


def _check_tag_count(count: int) -> None:
    if count > MAX_TAGS:
        raise TooLarge(f"It has {count:,} XML tags, and the limit is {MAX_TAGS:,}.")
