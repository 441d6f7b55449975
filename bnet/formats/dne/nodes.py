"""The nodes of a DNE file, each with the fields that it sets or inherits."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bnet._support.files import Fault
from bnet.formats.common.faults import clipped
from bnet.formats.common.limits import check_file_size
from bnet.formats.common.sections import Section, Setting, sections_in
from bnet.formats.common.source_text import Source
from bnet.formats.common.word_lists import WordList

_FIELDS = {
    *["kind", "discrete", "chance", "parents", "delays", "probs", "functable", "equation"],
    *["states", "statetitles", "levels", "numstates"],
}
_TABLES = {"probs", "functable"}
_NODE = re.compile(
    r"(?P<define>define\s+)?(?:node|param)\s+(?P<name>[^\s(]+)\s*(?:\((?P<classes>[^()]*)\))?"
)


class NeticaNode:
    def __init__(self, name: str, section: Section) -> None:
        self.name = name
        self.section = section
        self.fields = section.values

    def word(self, key: str) -> str:
        """A keyword in upper case, or a number. It is empty if the field is not set."""
        return self.section.word(key).upper()

    def labels(self, key: str) -> list[str]:
        """The entries of a list. One that is left empty keeps its place."""
        if key not in self.fields:
            return []
        source = self.section.source
        entries = []
        for entry in self.fields[key].inside_list().split(","):
            words = entry.split()
            if len(words) > 1:
                raise self.fault(key, f"has no comma before {source.excerpt(words[1])}.")
            entries.append(words[0] if words else "")
        if not entries[-1]:
            entries.pop()
        return source.labels(entries)

    def levels(self) -> WordList:
        return replace(self.fields["levels"].flattened(), title=f"'levels' of {self.name!r}")

    def fault(self, key: str, message: str) -> Fault:
        return self.fields[key].fault(f"{key!r} of {self.name!r} {message}")


def parts_of(source: Source) -> Iterator[NeticaNode | Section]:
    """The nodes, and every other section, that of the network itself included."""
    classes: dict[str, dict[str, Setting]] = {}
    size = len(source.text)
    for section in _contents(source):
        header = _NODE.fullmatch(section.header)
        if not header:
            # Unknown sections are skipped, but not a node whose keyword is misspelt.
            if section.keyword in ("node", "param") or _TABLES & section.values.keys():
                message = f"Expected 'node name {{', but found {clipped(section.header)!r}."
                raise section.fault(message)
            yield section
            continue
        for inner in section.sections:
            if _NODE.fullmatch(inner.header):
                raise inner.fault(f"The node {header['name']!r} has no '}}' before this.")
        if header["classes"]:
            inherited = _inherited(section, header["classes"], classes)
            size += sum(len(value.text) for value in inherited.values())
            check_file_size(size)  # a few lines could otherwise repeat a long list without end
            section.values = inherited | section.values
        if header["define"]:
            classes[header["name"]] = section.values
            yield section
        else:
            yield NeticaNode(header["name"], section)


def _contents(source: Source) -> Iterator[Section]:
    seen_network = False
    for section in sections_in(source, _FIELDS):
        if section.keyword == "define":
            yield section
        elif section.keyword != "bnet":
            message = f"Expected 'bnet name {{', but found {clipped(section.header)!r}."
            raise section.fault(f"{message} Is there a '}}' too many?")
        elif seen_network:
            raise section.fault("A second network starts here.")
        else:
            seen_network = True
            yield section
            yield from section.sections


def _inherited(
    section: Section, names: str, classes: dict[str, dict[str, Setting]]
) -> dict[str, Setting]:
    fields: dict[str, Setting] = {}
    for name in names.replace(",", " ").split():
        if name not in classes:
            message = f"There is no 'define node {clipped(name)}' before this to inherit from."
            raise section.fault(message)
        for key, value in classes[name].items():
            differs = fields.setdefault(key, value).text != value.text
            if differs and key in _FIELDS and key not in section.values:
                message = f"{clipped(section.header)!r} inherits two values of {key!r}. Set one."
                raise section.fault(message)
    return fields
