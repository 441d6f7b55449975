"""The grammar that NET and DNE share: ``header { key = value; ... }``, nested.

A value stays one piece of text, to be cut up in bulk by whoever needs it.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from bnet._support.files import Fault
from bnet.formats.common.faults import clipped
from bnet.formats.common.source_text import Source, Syntax
from bnet.formats.common.word_lists import WordList, words_of

MAX_DEPTH = 64

# The last choice always matches, and reading stops there, so no text is scanned over and over.
# A flat list may hold semicolons, as in the states ([0;5[ [5;9]) that aGrUM writes.
_STATEMENT = re.compile(
    r"""\s* (?:
          (?P<key> [^\s;={}"(]+ ) \s* = (?:
              (?P<value> \s* \( [^(){}=]* \) \s* | [^;{}]* ) ;
            | (?P<nested> \s* (?: \w+ \s* )? ) \{
          )
        | (?P<close> \} ) ;?
        | (?P<empty> ; )
        | (?P<header> [^;={}"(]+ (?: \( [^(){}]* \) \s* )? ) \{
        | (?P<last> \Z )
        | (?P<bad> )
    )""",
    re.VERBOSE,
)

_PLAIN_STATEMENT = re.compile(r'(?P<key>\w+) = (?:[\w.]+|\([\w.,+ -]*\)|"[^"\\\n\r]*");')


@dataclass(slots=True)
class Setting:
    """One ``key = value;``. Its ``text`` is the value, with tickets in place of strings."""

    source: Source
    key: str
    text: str
    start: int
    """The position of the equals sign."""

    @property
    def statement(self) -> str:
        """As the file has it, but for comments and layout."""
        return f"{self.key} = {self.source.verbatim(self.text)};"

    def inside_list(self) -> str:
        """The text between the parentheses of a list."""
        text = self.text.strip()
        if not (text.startswith("(") and text.endswith(")")):
            raise self.fault(f"{self.key!r} must be a list in parentheses.")
        return text[1:-1]

    def flattened(self) -> WordList:
        """The words of a list, however it is nested."""
        if self.text.count("(") != self.text.count(")"):
            raise self.fault(f"The parentheses of {self.key!r} do not balance.")
        text = self.text.replace("(", " ").replace(")", " ").replace(",", " ")
        return words_of(repr(self.key), text, partial(self.source.line, self.start))

    def fault(self, message: str) -> Fault:
        return self.source.fault(self.start, message)


@dataclass(slots=True)
class Section:
    source: Source
    header: str
    start: int
    values: dict[str, Setting]
    sections: list["Section"]
    end: int = 0

    @property
    def keyword(self) -> str:
        """The first word of the header."""
        return self.header.split(maxsplit=1)[0]

    @property
    def key(self) -> str:
        return " ".join(self.header.split())

    @property
    def statement(self) -> str:
        return f"{self.source.verbatim(self.source.text[self.start : self.end])};"

    def word(self, key: str) -> str:
        return self.values[key].text.strip() if key in self.values else ""

    def string(self, key: str) -> str:
        return self.source.string(self.word(key))

    def words(self, key: str) -> list[str]:
        """Those of a list, if it is set."""
        return self.values[key].flattened().words if key in self.values else []

    def fault(self, message: str) -> Fault:
        return self.source.fault(self.start, message)


def sections_in(source: Source, unique: Collection[str]) -> list[Section]:
    """The outermost sections. None may set a key in ``unique`` twice.

    An equals sign in a value that is no formula shows that a semicolon is lost, and a statement
    with it.
    """
    file = Section(source, "", 0, {}, [])
    opened = [file]
    for statement in _STATEMENT.finditer(source.text):
        kind = statement.lastgroup
        section = opened[-1]
        if kind == "value" and section is not file:
            key, text = statement.group("key", "value")
            if "=" in text and key != source.syntax.formula_key:
                raise _unexpected(source, statement)
            value = Setting(source, key, text, statement.start(kind) - 1)
            if section.values.setdefault(key, value) is not value and key in unique:
                raise value.fault(f"{clipped(section.header)!r} sets {key!r} twice.")
        elif kind == "close" and section is not file:
            opened.pop().end = statement.end(kind)
        elif kind == "header" or (kind == "nested" and section is not file):  # such as a font
            header = statement[kind].strip() if kind == "header" else f"{statement['key']} ="
            opened.append(Section(source, header, statement.start(), {}, []))
            section.sections.append(opened[-1])
            if len(opened) > MAX_DEPTH + 1:
                message = f"Its braces are nested past the limit of {MAX_DEPTH} levels."
                raise opened[-1].fault(message)
        elif kind not in ("empty", "last"):
            raise _unexpected(source, statement)
    if opened[-1] is not file:
        message = f"The file ends inside {clipped(opened[-1].header)!r}. Is it cut short?"
        raise source.fault(len(source.text), message)
    return file.sections


def is_statement(text: str, key: str, syntax: Syntax) -> bool:
    """Whether the text is just one value or section, with this key or header."""
    if plain := _PLAIN_STATEMENT.fullmatch(text):
        return plain["key"] == key
    try:
        source = Source(f"test {{\n{text}\n}}".replace("\r", "\n"), syntax)
        [outer] = sections_in(source, ())
        parts: dict[str, Setting | Section] = {inner.header: inner for inner in outer.sections}
        return (parts | outer.values)[key].statement == text
    except (Fault, KeyError, ValueError):
        return False


def _unexpected(source: Source, statement: re.Match[str]) -> Fault:
    found = source.excerpt(source.text[statement.start() :])
    return source.fault(
        statement.start(),
        f"Expected 'kind name {{', or 'key = value;' inside one, but found {found}. "
        "Is a semicolon, quote or brace missing, or the file cut short?",
    )
