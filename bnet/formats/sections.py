"""The grammar that NET and DNE share: ``header { key = value; ... }``, nested.

A value stays one piece of text, to be cut up in bulk by whoever needs it. Every repeat is
possessive, so that no damage can make a pattern backtrack.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from bnet.formats.checks import Fault, clipped
from bnet.formats.flat import FlatList
from bnet.formats.lines import line_at, with_plain_newlines

MAX_DEPTH = 64


class Grammar:
    """``comment`` and ``string`` are patterns. Only the value of ``formula_key`` may hold ``=``."""

    def __init__(self, mark: str, comment: str, string: str, formula_key: str) -> None:
        gap = rf"\s*+ (?: (?:{comment}) \s*+ )*+"
        piece = rf'[^;={{}}"{mark}]++ | {string} | {comment}'
        brackets = rf"\( (?: [^(){{}}{mark}]++ | {comment} )*+ \)"
        # Elsewhere an equals sign shows that a semicolon is lost, and a statement with it.
        statement = rf"""{gap} (?:
              {formula_key} {gap} = (?P<formula> (?: {piece} | = )*+ ) ;
            | (?P<key> [^\s;={{}}"({mark}]++ ) {gap} =
              (?: (?P<value> (?: {piece} )*+ ) ; | (?P<nested> {gap} \w*+ {gap} \{{ ) )
            | (?P<close> \}} ) ;?
            | (?P<empty> ; )
            | (?P<header> (?: [^;={{}}"({mark}]++ | {comment} | {brackets} )++ ) \{{
            | (?P<last> \Z )
            | (?P<bad> )
        )"""
        self.mark, self.formula_key = mark, formula_key
        self.statement = re.compile(statement, re.VERBOSE)
        self.comment = re.compile(comment, re.VERBOSE)
        self.item = re.compile(rf'{comment} | ( {string} | , | [^\s,"{mark}]++ )', re.VERBOSE)


class Value(NamedTuple):
    key: str
    text: str
    start: int
    """The position of the equals sign."""


class Section(NamedTuple):
    header: str
    """Without comments."""
    start: int
    values: dict[str, Value]
    sections: list["Section"]


class Document:
    """A parsed file. Of its values, only those of the ``wanted`` keys are kept."""

    def __init__(self, text: str, grammar: Grammar, wanted: Collection[str]) -> None:
        self.text, self._grammar = with_plain_newlines(text), grammar
        self.sections = self._parse(wanted)

    def _parse(self, wanted: Collection[str]) -> list[Section]:
        opened = [Section("", 0, {}, [])]
        for match in self._grammar.statement.finditer(self.text):
            kind = match.lastgroup
            if kind == "value" and len(opened) > 1:
                if match["key"] in wanted:
                    self._keep(opened[-1], match["key"], match, "value")
            elif kind == "header":
                self._open(opened, self.plain(match["header"]).strip(), match.start("header"))
            elif kind == "last":
                break
            elif kind == "bad" or (len(opened) == 1 and kind != "empty"):
                raise self._unexpected(match)
            elif kind == "close":
                opened.pop()
            elif kind == "formula":
                self._keep(opened[-1], self._grammar.formula_key, match, "formula")
            elif kind == "nested":  # a value with keys of its own, such as a font
                self._open(opened, f"{match['key']} =", match.start("key"))
        if len(opened) > 1:
            message = f"The file ends inside {clipped(opened[-1].header)!r}. Is it cut short?"
            raise self.fault(len(self.text), message)
        return opened[0].sections

    def _keep(self, section: Section, key: str, match: re.Match[str], group: str) -> None:
        value = Value(key, match[group], match.start(group) - 1)
        if section.values.setdefault(key, value) is not value:
            raise self.fault(value.start, f"{clipped(section.header)!r} sets {key!r} twice.")

    def _open(self, opened: list[Section], header: str, start: int) -> None:
        if len(opened) > MAX_DEPTH:
            raise self.fault(start, f"Its braces are nested past the limit of {MAX_DEPTH} levels.")
        section = Section(header, start, {}, [])
        opened[-1].sections.append(section)
        opened.append(section)

    def _unexpected(self, match: re.Match[str]) -> Fault:
        start = match.start("key" if match["key"] else str(match.lastgroup))
        found = clipped(self.text[start:].partition("\n")[0])
        return self.fault(
            start,
            f"Expected 'kind name {{', or 'key = value;' inside one, but found {found!r}. "
            "Is a semicolon, quote or brace missing, or the file cut short?",
        )

    def plain(self, text: str) -> str:
        """Text that holds no strings, without its comments. Lines keep their numbers."""
        if self._grammar.mark not in text:
            return text
        if "/*" in text:
            return self._grammar.comment.sub(lambda m: "\n" * m[0].count("\n") or " ", text)
        return self._grammar.comment.sub("", text)

    def items(self, value: Value) -> list[str]:
        """The words, quoted strings and commas inside the parentheses of a list."""
        items = list(filter(None, self._grammar.item.findall(value.text)))
        if not items or items[0][0] != "(" or items[-1][-1] != ")":
            raise self.fault(value.start, f"{value.key!r} must be a list in parentheses.")
        items[0] = items[0][1:]
        items[-1] = items[-1][:-1]
        return list(filter(None, items))

    def flattened(self, value: Value) -> FlatList:
        """The words of a list, however it is nested."""
        text = self.plain(value.text)
        if text.count("(") != text.count(")"):
            raise self.fault(value.start, f"The parentheses of {value.key!r} do not balance.")
        text = text.replace("(", " ").replace(")", " ").replace(",", " ")
        return FlatList.split(repr(value.key), text, lambda: self.line(value.start))

    def line(self, position: int) -> int:
        return line_at(self.text, position)

    def fault(self, position: int, message: str) -> Fault:
        return Fault(message, self.line(position))
