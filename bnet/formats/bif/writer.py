"""BIF in the layout of the public network repositories, which other tools read best."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import product

from bnet._support.files import Fault
from bnet.formats.bif.syntax import BIF, writable
from bnet.formats.common.number_lists import rows_text
from bnet.formats.exchange.document import Document
from bnet.formats.exchange.node import texts_at
from bnet.formats.exchange.properties import properties_of
from bnet.formats.exchange.records import Record

_BARE = re.compile(r"(?:[\w.+<>=%?-]|/(?![/*]))+")


def write(record: Record) -> str:
    return "\n".join([*_lines(Document(record, BIF)), ""])


def _lines(document: Document) -> Iterator[str]:
    nodes = document.nodes.values()
    names = {node.id: _word(node.id) for node in nodes}
    states = {node.id: list(map(_word, node.states)) for node in nodes}
    name = document.name.replace('"', "") or "unknown"
    yield from document.comments
    yield f"network {_word(name)} {{"
    yield _ending(texts_at(document.extras, "network"))
    # All variables come first, so that a file cut between two blocks is never a valid network.
    for node in nodes:
        labels = states[node.id]
        yield from node.comments
        yield f"variable {names[node.id]} {{"
        yield f"  type discrete [ {len(labels)} ] {{ {', '.join(labels)} }};"
        yield _ending(properties_of(node, writable, quote='"'))
    for node in nodes:
        parents = ", ".join([names[parent] for parent in node.parents])
        given = f" | {parents}" if parents else ""
        yield from node.table_comments
        yield f"probability ( {names[node.id]}{given} ) {{"
        # Rows are labelled, because tools disagree on the order of a flat table with parents.
        keys = product(*[states[parent] for parent in node.parents])
        rows = rows_text(node.values, ", ", "\n").split("\n")
        for key, row in zip(keys, rows, strict=True):
            yield f"  ({', '.join(key)}) {row};" if key else f"  table {row};"
        yield _ending(texts_at(node.extras, "table"))


def _ending(properties: Iterable[str]) -> str:
    return "".join([f"  property {text};\n" for text in properties]) + "}"


@lru_cache(maxsize=1024)
def _word(label: str) -> str:
    """In quotes, if it is one that the network's own file had and that needs them."""
    if _BARE.fullmatch(label):
        return label
    if not BIF.verbatim.fullmatch(label):
        raise Fault(f"The text that was kept for {label!r} is damaged.")
    return f'"{label}"'
