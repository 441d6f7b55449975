"""Find the tables that a question needs."""

import numpy as np

from bnet._support.arrays import Integers
from bnet._support.compiler import fastest, kernel
from bnet.inference.flat import (
    FlatNetwork,
    Packed,
    by_item,
    family_of,
    filled,
    holders_of,
    unpack_network,
    variable_count,
)
from bnet.inference.planning.pattern import OBSERVED, REQUIRED, SOURCE, Pattern

# A table is crossed once it is taken, and so are the other wanted tables that hold its variable.
_LEFT_OUT, _WANTED, _TAKEN, _CROSSED = range(4)


def relevant_tables(network: Packed, pattern: Pattern) -> list[int]:
    """The variables whose tables a plan of this pattern would load."""
    count = variable_count(network)
    asked = np.array(pattern.asked, np.int64)
    tables = fastest(_prune_packed, 5 * count)(network, pattern.roles(count), asked)
    return list(np.asarray(tables).tolist())


@kernel
def _prune_packed(packed: Packed, roles: Integers, asked: Integers) -> Integers:
    return prune(unpack_network(by_item(packed)), by_item(roles), by_item(asked))


@kernel
def prune(network: FlatNetwork, roles: Integers, asked: Integers) -> Integers:
    """The tables that take part, nearest to the asked variables first.

    A table sums to 1 unless its variable is an ancestor of the question. Among the ancestors,
    a table that no chain of unobserved variables links to the asked ones is only a constant.
    """
    count = len(roles)
    tables = filled(count, 0)
    taken = 0
    marks = filled(count, _LEFT_OUT)
    for variable in asked:
        if not roles[variable] & OBSERVED:
            marks[variable] = _WANTED
    _want_ancestors(network, roles, SOURCE | REQUIRED, marks)
    for variable in asked:
        if marks[variable] == _WANTED and not roles[variable] & OBSERVED:
            taken = _take_linked(network, roles, variable, marks, tables, taken)

    for table in range(count):
        if marks[table] == _WANTED:
            marks[table] = _LEFT_OUT
    _want_ancestors(network, roles, REQUIRED, marks)
    for table in range(count):
        if marks[table] == _WANTED:
            taken = _take_linked(network, roles, table, marks, tables, taken)
    return tables[:taken]


@kernel
def _want_ancestors(network: FlatNetwork, roles: Integers, role: int, marks: Integers) -> None:
    """Want the tables with this role, and those of the unobserved ancestors of any wanted one."""
    for depth in range(len(roles) - 1, -1, -1):
        table = network.parents_first[depth]
        if marks[table] == _WANTED or (marks[table] == _LEFT_OUT and roles[table] & role):
            marks[table] = _WANTED
            for parent in family_of(network, table):
                if not roles[parent] & OBSERVED:
                    marks[parent] = _WANTED


@kernel
def _take_linked(
    network: FlatNetwork, roles: Integers, first: int, marks: Integers, tables: Integers, taken: int
) -> int:
    """Add the wanted tables that are linked to the first, breadth first. Return the new count."""
    visited = taken
    tables[taken] = first
    marks[first] = _TAKEN
    taken += 1
    while visited < taken:
        for variable in family_of(network, tables[visited]):
            if not (roles[variable] & OBSERVED or marks[variable] == _CROSSED):
                for table in holders_of(network, variable):
                    if marks[table] == _WANTED:
                        tables[taken] = table
                        marks[table] = _TAKEN
                        taken += 1
                marks[variable] = _CROSSED
        visited += 1
    return taken
