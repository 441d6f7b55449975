"""The nodes of a DNE file, each with the fields that it sets or inherits."""

import re
from collections.abc import Iterator

from bnet.formats.checks import Fault, check_file_size, clipped
from bnet.formats.sections import Document, Grammar, Section, Value

_GRAMMAR = Grammar(
    "/",
    r"//[^\n]*+ | /\* (?: [^*]++ | \*(?!/) )*+ \*/",
    r'" (?: [^"\\]++ | \\[\s\S] )*+ "',
    formula_key="equation",
)
_FIELDS = {
    *["kind", "discrete", "chance", "parents", "delays", "probs", "functable"],
    *["states", "statetitles", "levels", "numstates"],
}
_NODE = re.compile(r"(define\s++)?(?:node|param)\s++([^\s(]++)\s*+(?:\(([^()]*+)\))?")
_ESCAPE = re.compile(r"\\(?:\n[ \t]*+|(.))")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", None: ""}


class Node:
    def __init__(self, document: Document, name: str, start: int, fields: dict[str, Value]) -> None:
        self.document, self.name, self.start, self.fields = document, name, start, fields

    def word(self, key: str) -> str:
        """A keyword in upper case, or a number. It is empty if the field is not set."""
        value = self.fields.get(key)
        return self.document.plain(value.text).strip().upper() if value else ""

    def labels(self, key: str) -> list[str]:
        """The entries of a list. One that is left empty keeps its place."""
        entries = [""]
        for item in self.document.items(self.fields[key]) if key in self.fields else ():
            if item == ",":
                entries.append("")
            elif entries[-1]:
                raise self.fault(key, f"has no comma before {clipped(item)!r}.")
            else:
                entries[-1] = item
        if not entries[-1]:
            entries.pop()
        return [_unquoted(entry) if entry[:1] == '"' else entry for entry in entries]

    def fault(self, key: str, message: str) -> Fault:
        return self.document.fault(self.fields[key].start, f"{key!r} of {self.name!r} {message}")


def _unquoted(string: str) -> str:
    return _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), string[1:-1])


def parse(text: str) -> Document:
    return Document(text, _GRAMMAR, _FIELDS)


def nodes_in(document: Document) -> Iterator[Node]:
    classes: dict[str, dict[str, Value]] = {}
    size = len(document.text)
    for section in _contents(document):
        header = _NODE.fullmatch(section.header)
        if not header:
            if section.header.split()[:1] in (["node"], ["param"]) or _defines_table(section):
                message = f"Expected 'node name {{', but found {clipped(section.header)!r}."
                raise document.fault(section.start, message)
            continue
        for inner in section.sections:
            if _NODE.fullmatch(inner.header):
                raise document.fault(
                    inner.start, f"The node {header[2]!r} has no '}}' before this."
                )
        fields = section.values
        if header[3]:
            inherited = _inherited(document, section, header[3], classes)
            size += sum(len(value.text) for value in inherited.values())
            check_file_size(size)  # a few lines could otherwise repeat a long list without end
            fields = inherited | fields
        if header[1]:
            classes[header[2]] = fields
        else:
            yield Node(document, header[2], section.start, fields)


def _defines_table(section: Section) -> bool:
    """Unknown sections are skipped, but not a node whose keyword is misspelt."""
    return "probs" in section.values or "functable" in section.values


def _contents(document: Document) -> Iterator[Section]:
    seen_network = False
    for section in document.sections:
        kind = section.header.split()[:1]
        if kind == ["define"]:
            yield section
        elif kind != ["bnet"]:
            message = f"Expected 'bnet name {{', but found {clipped(section.header)!r}."
            raise document.fault(section.start, f"{message} Is there a '}}' too many?")
        elif seen_network:
            raise document.fault(section.start, "A second network starts here.")
        else:
            seen_network = True
            yield from section.sections


def _inherited(
    document: Document, section: Section, names: str, classes: dict[str, dict[str, Value]]
) -> dict[str, Value]:
    fields: dict[str, Value] = {}
    for name in names.replace(",", " ").split():
        if name not in classes:
            message = f"There is no 'define node {clipped(name)}' before this to inherit from."
            raise document.fault(section.start, message)
        for key, value in classes[name].items():
            if key not in section.values and fields.setdefault(key, value).text != value.text:
                message = f"{clipped(section.header)!r} inherits two values of {key!r}. Set one."
                raise document.fault(section.start, message)
    return fields
