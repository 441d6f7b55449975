"""Supplied factors whose scopes differ from row to row."""

from typing import TypeAlias

import numpy as np

from bnet._support.arrays import Integers
from bnet._support.compiler import kernel
from bnet.inference.flat import Packed, by_item, filled, unpack_network
from bnet.inference.planning.pattern import SUPPLIED

RowScopes: TypeAlias = Integers
"""A line for each row, with one scope after another: its length, and then its variables. A length
of 0 ends the line. The scopes go to the supplied factors in order, and the rest are left out."""


@kernel
def with_scopes(packed: Packed, line: Integers, roles: Integers, starts: Integers) -> Packed:
    """The network of one row. Its ``roles``, and where its factors start, are set in place."""
    old = unpack_network(by_item(packed))
    count = len(old.sizes)
    new_holders = filled(count, 0)
    added = at = 0
    while line[at]:
        for member in range(at + 1, at + 1 + line[at]):
            new_holders[line[member]] += 1
        added += line[at]
        at += 1 + line[at]

    result = np.empty(len(packed) + 2 * added, np.int64)
    for place in range(packed[3]):
        result[place] = packed[place]
    result[4] += added  # the families and the holders are longer
    result[5] += added
    result[6] += 2 * added
    new = unpack_network(by_item(result))

    end = new.holder_starts[0] = 0
    for variable in range(count):
        for holder in range(old.holder_starts[variable], old.holder_starts[variable + 1]):
            new.holders[end] = old.holders[holder]
            end += 1
        end += new_holders[variable]
        new.holder_starts[variable + 1] = end

    end = at = start = new.family_starts[0] = 0
    for factor in range(2 * count):
        is_supplied = factor < count and roles[factor] & SUPPLIED != 0
        if is_supplied and not line[at]:
            roles[factor] = 0
        elif is_supplied:
            starts[factor] = start
            cells = 1
            for member in range(at + 1, at + 1 + line[at]):
                variable = new.families[end] = line[member]
                new.holders[new.holder_starts[variable + 1] - new_holders[variable]] = factor
                new_holders[variable] -= 1
                cells *= old.sizes[variable]
                end += 1
            start += cells
            at += 1 + line[at]
        for member in range(old.family_starts[factor], old.family_starts[factor + 1]):
            new.families[end] = old.families[member]
            end += 1
        new.family_starts[factor + 1] = end
    return result
