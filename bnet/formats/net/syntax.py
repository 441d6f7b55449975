"""What NET can hold: its strings, its ids and its attributes."""

import re
from functools import partial

from bnet.formats.common.sections import is_statement
from bnet.formats.common.source_text import Syntax
from bnet.formats.exchange.dialect import Dialect, IdRule
from bnet.formats.exchange.node import SPELLING
from bnet.model.record import Extra

TOP = "bnet_top"
"""NET's y grows upwards and bnet's downwards. This setting is the y at which bnet's is 0."""
UNLABELLED = "unlabelled"
"""Marks states that are known only by their values."""
_MARKS = {"states", "parents", "clone", "class", TOP}
"""The keys of kept text that is a word, or nothing, in place of a statement."""
MARGIN = 40
"""Without that setting, the top is this far above the highest node."""

# Some tools escape quotes and others do not, so one that ends a line's statement always closes.
_STRING = r'" [^"\\]* (?: \\ (?: (?= "[ \t]*;[ \t]*\n ) | [\s\S] ) [^"\\]* )* (?: " | \Z )'
_ESCAPE = re.compile(r'\\(["\\])')
_TEXT_ESCAPE = re.compile(r'\\(["\\nt])')
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_ESCAPES = str.maketrans({"\\": r"\\", "\n": r"\n", "\t": r"\t"})
_BARE = re.compile(r'[^\s"%;={}()|,:]+')
_KEYWORDS = (
    "net node potential data class continuous discrete decision utility function temporal "
    "instance infinity normal experience"
)

_ASIDE = re.compile(rf"( {_STRING} | %.* )", re.VERBOSE)
SYNTAX = Syntax(_ASIDE, partial(_ESCAPE.sub, r"\1"), formula_key="model_data")


def text_within(quoted: str) -> str:
    """Unlike a state, a title or a description may have line breaks and tabs."""
    if "\\" not in quoted:
        return quoted[1:-1]
    return _TEXT_ESCAPE.sub(lambda at: {"n": "\n", "t": "\t"}.get(at[1], at[1]), quoted[1:-1])


def writable(text: str) -> str:
    """Tools disagree on whether a quote can be escaped."""
    return _CONTROL.sub(" ", text).replace('"', "'")


def quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def is_mark(extra: Extra) -> bool:
    return extra.place == SPELLING and extra.key in _MARKS


def _is_inert(extra: Extra) -> bool:
    if is_mark(extra):
        return not extra.text or bool(_BARE.fullmatch(extra.text))
    is_value = extra.key != "states" and not extra.text.endswith("};")
    return is_value and is_statement(extra.text, extra.key, SYNTAX)


NET = Dialect(
    "NET",
    IdRule("[A-Za-z_][A-Za-z0-9_]*", _KEYWORDS),
    IdRule(r"(?:[A-Za-z0-9_.+<>=?:&@#$!~^|*'\[\]-]|/(?![/*]))+"),  # what every reader takes
    _is_inert,
    comment="%{}".format,
    holds={"gaussian", "decisions", "time", "bounds", "state titles"},
    forgets=True,
    verbatim=_BARE,
)
