"""The text of a BIF file with comments and quoted labels set aside, and lists of labels in it."""

import re

from bnet.formats.checks import Fault, clipped
from bnet.formats.lines import line_at, with_plain_newlines

_ASIDE = re.compile(r'"[^"\n]*"|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)')
_TICKET = re.compile(r' ?("\d+") ?')


class Source:
    """In ``text``, comments are blank and each quoted label is a numbered ticket, like ``"7"``.

    So every brace, comma and semicolon left is syntax, and string methods can cut tables up.
    Lines keep their numbers.
    """

    def __init__(self, text: str) -> None:
        self.text = text = with_plain_newlines(text)
        self._tickets: dict[str, str] = {}
        if '"' in text or "/" in text:
            self.text = _ASIDE.sub(self._set_aside, text)
        self._quoted = {ticket: label for label, ticket in self._tickets.items()}

    def _set_aside(self, match: re.Match[str]) -> str:
        found = match[0]
        if found[0] == '"':
            ticket = self._tickets.setdefault(found[1:-1], f'"{len(self._tickets)}"')
            return f" {ticket} "
        if found[1] == "*" and not found.endswith("*/", 2):
            raise self.fault(match.start(), "The comment that starts with /* is never closed.")
        return "\n" * found.count("\n") or " "

    def words(self, text: str) -> list[str]:
        """The labels in a list as the format defines it: commas and bars count as spaces."""
        words = text.replace(",", " ").replace("|", " ").split()
        return [self._quoted.get(word, word) for word in words] if self._quoted else words

    def labels(self, text: str, count: int) -> list[str]:
        """The labels in a list that should have ``count`` of them."""
        words = self.words(text)
        if len(words) > count and '"' not in text:
            # pgmpy puts no quotes around a label with spaces, so only its commas separate.
            phrases = [phrase.strip() for phrase in text.split(",")]
            if len(phrases) == count and all(phrases):
                return phrases
        return words

    def excerpt(self, text: str) -> str:
        """The first line of a piece of ``text`` as the file has it, for a message."""
        line = clipped(text.strip().partition("\n")[0])
        return repr(_TICKET.sub(lambda m: f'"{self._quoted.get(m[1], "")}"', line))

    def line(self, position: int) -> int:
        return line_at(self.text, position)

    def fault(self, position: int, message: str) -> Fault:
        return Fault(message, self.line(position))
