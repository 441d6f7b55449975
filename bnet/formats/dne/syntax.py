"""What DNE can hold: its strings, its ids and its fields."""

import re

from bnet.formats.common.sections import is_statement
from bnet.formats.common.source_text import BLOCK_COMMENT, Syntax
from bnet.formats.exchange.dialect import Dialect, IdRule
from bnet.formats.exchange.node import SPELLING
from bnet.model.record import Extra

SIGNATURE = "~->[DNET-1]->~"
"""The comment by which Netica knows its format."""
INNER_SECTION = re.compile(r"(?:visual|user) \w+")
"""The sections of a node in which bnet has something of its own to put."""
CONTINUATION = re.compile(r"\\\n[ \t]*")

_STRING = r'"[^"\\]*(?:\\[\s\S][^"\\]*)*(?:"|\Z)'
_ESCAPE = re.compile(r"\\(?:\n[ \t]*|(.))")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", None: ""}
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "\t": r"\t", "\r": r"\r"})
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_IDS = IdRule("[A-Za-z][A-Za-z0-9_]{0,29}", longest=30)


def _unescaped(string: str) -> str:
    return _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), string)


SYNTAX = Syntax(re.compile(f"({_STRING}|//.*|{BLOCK_COMMENT})"), _unescaped, "equation")


def writable(text: str) -> str:
    return _CONTROL.sub(" ", text)


def quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def _is_inert(extra: Extra) -> bool:
    if extra.place == SPELLING and extra.key == "name":
        return bool(_IDS.allows(extra.text))
    if extra.place == SPELLING and not extra.text:
        return True
    is_variable = extra.key.startswith(("node ", "param ")) and extra.place != "constant"
    if is_variable or extra.key in ("kind", "states", "parents", "delays"):
        return False
    return is_statement(extra.text, extra.key, SYNTAX)


DNE = Dialect(
    "DNE",
    _IDS,
    _IDS,
    _is_inert,
    comment="//{}".format,
    holds={"decisions", "time", "bounds", "state titles"},
    needs_parents_first=True,
)
