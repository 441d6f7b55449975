"""NET as Hugin lays it out, with one level of parentheses for each parent."""

import re
from collections.abc import Iterator, Sequence

from bnet.formats.checks import NOT_IDENTIFIER, Fault, writable
from bnet.formats.numbers import row_texts
from bnet.model.cpt import CPT

# Tools disagree on whether a backslash escapes.
_UNWRITABLE = re.compile(r'["\\\x00-\x08\x0a-\x1f\x7f]')


def write(tables: Sequence[CPT]) -> str:
    return "\n".join(_lines(tables))


def _lines(tables: Sequence[CPT]) -> Iterator[str]:
    yield "net\n{\n}\n"
    for table in tables:
        yield f"node {writable(table.name, NOT_IDENTIFIER, 'NET')}\n{{"
        yield f"    states = ({' '.join(_states(table))});\n}}\n"
    for table in tables:
        given = f" | {' '.join(table.parents)}" if table.parents else ""
        yield f"potential ({table.name}{given})\n{{"
        yield f"    data = {_nested(table)};\n}}\n"


def _states(table: CPT) -> Iterator[str]:
    for state in table.states:
        if state == "":
            raise Fault(
                f"NET cannot hold the state '' of {table.name!r}, because an empty label means "
                "that a state has none. Save as .json, which can."
            )
        yield f'"{writable(state, _UNWRITABLE, "NET", table.name)}"'


def _nested(table: CPT) -> str:
    groups = [f"({row})" for row in row_texts(table)]
    for depth, size in reversed(list(enumerate(table.values.shape[:-1], 1))):
        separator = "\n" + " " * (len("    data = ") + depth)
        starts = range(0, len(groups), size)
        groups = [f"({separator.join(groups[start : start + size])})" for start in starts]
    return groups[0]
