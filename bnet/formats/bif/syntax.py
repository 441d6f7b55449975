"""The grammar of BIF: a file is blocks, and a block is statements, with lists and properties.

Neighbouring repeats never match the same characters, so no damage makes a pattern slow.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bnet.formats.common.source_text import BLOCK_COMMENT, Source, Syntax
from bnet.formats.exchange.dialect import Dialect, IdRule
from bnet.model.record import Extra

# The slashes of an address such as http://example.org start no comment.
SYNTAX = Syntax(re.compile(rf'("[^"\n]*"|://[^\s;"]*|//.*|{BLOCK_COMMENT})'))

# The format allows any text between blocks, so a header is whatever ends just before a brace.
_HEADER = re.compile(
    r"""(?<![^\s;}]) (?:
          probability \s* \( (?P<probability> [^()]* ) \)
        | variable (?P<variable> \s+ \S+ | (?: [ \t]+ \S+ ){2,32} )
        | network (?P<network> \s+ \S+ | (?: [ \t]+ \S+ ){0,32} )
    ) \s* \Z""",
    re.IGNORECASE | re.VERBOSE,
)
_BRACE = re.compile(r"[{}]")
_UNFINISHED_HEADER = re.compile(r"\s*(?:probability\s*\(|variable(?:\s+\S+)?\s*\Z)", re.I)

# Consecutive rows are one statement, to be cut up in bulk. Some tools leave the semicolon off
# a property, which must not swallow the statement on the next line.
_STATEMENT = re.compile(
    r"""[\s,|;]* (?:
          (?P<end> \} )
        | (?P<rows> \( [^;}]* ; (?: \s* \( [^;}]* ; ){0,1000} )
        | (?P<type> type \s+ discrete \s* \[ \s* (?P<count> [0-9]{1,12} ) \s* \]
            \s* \{ (?P<states> [^{}]* ) \} )
        | table \b (?P<table> [^;{}]* ) ;
        | default \b (?P<default> [^;{}]* ) ;
        | property \b (?P<property> [^;\n]{0,1000} (?=;) | (?:
              [^;{}\n]+
            | \{ [^;{}]* \}
            | \n \s* (?! \s | property \b | type \s+ \w+ \s* \[ | (?: table | default ) \s+ [\d.]
                       | \( [^;\n]* \) [ \t]* [\d.] )
          )* )
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_ALLOWED = {
    "network": ({"property"}, "a property"),
    "variable": ({"property", "type"}, "'type discrete [ n ] { states };', a property"),
    "probability": (
        {"property", "rows", "table", "default"},
        "'(states) numbers;', 'table numbers;', 'default numbers;', a property",
    ),
}

# The format has no escapes, so nothing can stand for a quote or a line break inside quotes.
_QUOTABLE = r'[^"\x00-\x08\x0a-\x1f\x7f]*'
_UNQUOTED = re.compile(r'[^";{}]*(?:\{[^";{}]*\}[^";{}]*)*')
# bnlearn ends a property at a semicolon or a comment, and pyAgrum at a backslash, even in quotes.
_UNWRITABLE = re.compile(r'["\\;\x00-\x1f\x7f]|(?<=/)(?=/)')
_STAND_INS = {'"': "'", ";": ",", "\\": "|"}
_KEYWORDS = "network variable probability property type discrete default table"


class BifBlock(NamedTuple):
    kind: str
    subject: str
    """The name, or what a probability block has between its parentheses."""
    start: int
    statements: list[re.Match[str]]
    """The ``lastgroup`` of each is its kind."""
    end: int = 0


def blocks_in(source: Source) -> Iterator[BifBlock]:
    text = source.text
    position = 0
    while brace := _BRACE.search(text, position):
        header = _HEADER.search(text, position, brace.start()) if brace[0] == "{" else None
        if not header:
            line_start = max(position, text.rfind("\n", 0, brace.start()) + 1)
            raise source.fault(
                line_start,
                "Expected 'network name {', 'variable name {' or 'probability ( names ) {', "
                f"but found {source.excerpt(text[line_start : brace.end()])}.",
            )
        kind = str(header.lastgroup)
        block = BifBlock(kind, header[kind].strip(), header.start(), [])
        position = _read_statements(source, block, brace.end())
        yield block._replace(end=position)
    if _UNFINISHED_HEADER.match(text, position):
        raise source.fault(
            position, f"The file ends after {source.excerpt(text[position:])}. Is it cut short?"
        )


def _read_statements(source: Source, block: BifBlock, position: int) -> int:
    """Fill in the block's statements, and return the position after its closing brace."""
    kinds, expected = _ALLOWED[block.kind]
    while statement := _STATEMENT.match(source.text, position):
        if statement.lastgroup == "end":
            return statement.end()
        if statement.lastgroup not in kinds:
            break
        block.statements.append(statement)
        position = statement.end()
    rest = source.text[position:].lstrip(" \t\n,|;")
    position = len(source.text) - len(rest)
    where = f"the {block.kind} block {source.excerpt(block.subject)}"
    if "}" not in rest:
        raise source.fault(len(source.text), f"The file ends inside {where}. Is it cut short?")
    raise source.fault(
        position, f"In {where}, expected {expected} or '}}', but found {source.excerpt(rest)}."
    )


def words_in(text: str) -> list[str]:
    """The commas and bars of a list are optional."""
    return text.replace(",", " ").replace("|", " ").split()


def labels_in(source: Source, text: str, count: int) -> list[str]:
    """The labels in a list that should have ``count`` of them."""
    words = words_in(text)
    if len(words) > count and '"' not in text:
        # pgmpy puts no quotes around a label with spaces, so only its commas separate.
        phrases = [phrase.strip() for phrase in text.split(",")]
        if len(phrases) == count and all(phrases):
            return phrases
    return source.labels(words)


def _is_inert(extra: Extra) -> bool:
    """One line with no comment, and outside quotes nothing that would end a property."""
    pieces = SYNTAX.aside.split(extra.text)
    if any(aside[0] == "/" for aside in pieces[1::2]) or re.search("[\n\r]", extra.text):
        return False
    unquoted = [piece for i, piece in enumerate(pieces) if not (i % 2 and piece[0] == '"')]
    return bool(_UNQUOTED.fullmatch("".join(unquoted)))


BIF = Dialect(
    "BIF",
    IdRule("[A-Za-z_][A-Za-z0-9_]*", _KEYWORDS, ignores_case=True),
    IdRule("[A-Za-z_][A-Za-z0-9_.-]*|-?[0-9][0-9]*", _KEYWORDS),
    _is_inert,
    comment="//{}".format,
    verbatim=re.compile(_QUOTABLE),
)


def properties_in(source: Source, block: BifBlock) -> list[str]:
    found = [part["property"] for part in block.statements if part.lastgroup == "property"]
    return [source.verbatim(text) for text in found if text.strip()]


def writable(text: str) -> str:
    return _UNWRITABLE.sub(lambda found: _STAND_INS.get(found[0], " "), text)
