"""The properties of BIF and XMLBIF: free text, which by custom is ``key = value``."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from bnet.formats.exchange import note
from bnet.formats.exchange.node import SPELLING, FileNode, Kept, Subject, position_in
from bnet.model.cuts import as_number, number_text

if TYPE_CHECKING:
    from bnet.formats.exchange.document import SavedNode

_PROPERTY = re.compile(r"(\w+)\s*=\s*(.*)", re.DOTALL)
_FIRST_WORD = re.compile(r"\w+")
_TICKS = re.compile(r".*\[([^,\[\]]+(?:,[^,\[\]]+){2,})\]")
_ABOUT_STATES = {"observed", "fault", "normal", "query", "explanation"}


def read_properties(
    node: FileNode, texts: Iterable[str], writable: Callable[[str], str], quote: str = ""
) -> None:
    """Fill in the node from the properties of its variable, and keep the rest."""
    for text in texts:
        found = _PROPERTY.fullmatch(_unquoted(text, quote))  # JavaBayes quotes all of it
        key, value = (found[1], _unquoted(found[2], quote)) if found else ("", "")
        if key == note.KEY:
            node.note = value
        elif key == "position" and (point := position_in(value)):
            node.position = point
        elif key in ("label", "description"):
            if value == node.id or value != writable(value):  # which bnet would not write
                node.kept.append(Kept(SPELLING, key, text, "titles"))
            if key == "label":
                node.title = value
            elif value != node.id:  # aGrUM fills it in so
                node.description = value
        elif key == "fast":  # aGrUM's own account of the name and the states
            node.kept.append(Kept(SPELLING, key, text, "states"))
            if ticks := _TICKS.fullmatch(value):
                bounds = list(map(as_number, ticks[1].split(",")))
                node.bounds = bounds if len(bounds) == len(node.states) + 1 else ()
        else:
            [kept] = keep_properties([text], "variable")
            node.kept.append(kept._replace(scope="states") if kept.key in _ABOUT_STATES else kept)


def keep_properties(texts: Iterable[str], place: str, scope: Subject = "") -> list[Kept]:
    words = ((_FIRST_WORD.search(text), text) for text in texts)
    return [Kept(place, word[0] if word else "property", text, scope) for word, text in words]


def properties_of(node: SavedNode, writable: Callable[[str], str], quote: str = "") -> list[str]:
    """Those of its variable. ``writable`` gives the nearest text that the format can hold."""
    described = node.written_texts(writable, "label", "description")
    texts = [f"{key} = {quote}{text}{quote}" for key, text in described.items()]
    if described.get("description") == node.id:  # which is read as none
        node.description = ""
    if node.position:
        texts.append(f"position = ({', '.join(map(number_text, node.position))})")
    for extra in node.extras:
        is_echo = extra.place == SPELLING and extra.key in ("label", "description")
        is_fast = extra.key == "fast" and _fast_name(extra.text) == node.id
        if extra.place == "variable" or is_echo or is_fast:
            texts.append(extra.text)
        if is_fast and _TICKS.fullmatch(extra.text):
            node.omit_from_note("cuts")
    if text := node.full_note():
        texts.append(f"{note.KEY} = {quote}{text}{quote}")
    return texts


def _fast_name(text: str) -> str:
    """From such as ``fast = rain{yes|no}``."""
    return re.split(r"[\[{]", text.partition("=")[2])[0].strip()


def _unquoted(text: str, quote: str) -> str:
    is_quoted = quote and text.count(quote) == 2 and text[0] == text[-1] == quote
    return text[1:-1] if is_quoted else text
