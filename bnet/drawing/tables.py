"""A conditional probability table, cut to a size that can be read."""

from itertools import islice, product

import numpy as np

from bnet.drawing.markup import cell, element, table, visible
from bnet.drawing.numbers import decimal
from bnet.drawing.style import MUTED, NOTE_SIZE, RULE
from bnet.model.cpt import CPT

MOST_ROWS = 16
MOST_STATES = 8
MOST_PARENTS = 6
_GAP = 8


def probability_table(cpt: CPT) -> str:
    """A row for each configuration of the parents and a column for each state, as far as fits."""
    values = cpt.values.reshape(-1, len(cpt.states))
    # The last parents are the ones that vary in the first rows.
    parents, states = cpt.parents[-MOST_PARENTS:], cpt.states[:MOST_STATES]
    header = [cell(visible(parent), colour=MUTED, gap=_GAP) for parent in parents]
    header += [cell(visible(state), bold=True, right=True, gap=_GAP) for state in states]
    rows = [header, [element("td", colspan=len(header), height=1, bgcolor=RULE)]]
    keys = islice(product(*cpt.parent_states.values()), MOST_ROWS)
    for key, row in zip(keys, values, strict=False):
        certain = bool(np.count_nonzero(row) == 1)
        labels = [cell(visible(state), gap=_GAP) for state in key[-MOST_PARENTS:]]
        numbers = [cell(decimal(p, certain), right=True, gap=_GAP) for p in row[:MOST_STATES]]
        rows.append(labels + numbers)
    cuts = [
        f"{which} {most} of {total:,} {what}"
        for which, most, total, what in [
            ("first", MOST_ROWS, len(values), "rows"),
            ("first", MOST_STATES, len(cpt.states), "states"),
            ("last", MOST_PARENTS, len(cpt.parents), "parents"),
        ]
        if total > most
    ]
    if cuts:
        note = "... " + ", ".join(cuts)
        rows.append([cell(note, size=NOTE_SIZE, colour=MUTED, colspan=len(header))])
    return table(rows)
