"""Split the Gaussians of each row into pieces, which its measurements keep apart.

A missing Gaussian links its equation to those of its children. Linked equations give one factor,
on just those of their discrete parents that the row lacks. Mostly one of the Gaussians, the *host*,
has all these parents itself, and the factor then fits in a table that every row can have.
"""

from math import isnan
from typing import Final, NamedTuple

import numpy as np

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import fastest, kernel
from bnet.inference.execution.memory import StateCodes
from bnet.inference.execution.row_scopes import RowScopes
from bnet.inference.flat import filled
from bnet.inference.gaussian.equations import ALWAYS, NEVER, Equations, each_by_item

NOWHERE: Final = -1

_WORK_PER_MEMBER = 5


class Columns(NamedTuple):
    """The rows, and the tables that they share."""

    values: Array
    """By Gaussian and row. A gap is NaN."""
    codes: StateCodes
    hosts: Integers
    """For each Gaussian, the one with the table on the same discrete parents, or ``NOWHERE``."""
    table_starts: Integers
    """For each host, the first cell of its table."""
    table_strides: Integers
    """For each discrete parent of each Gaussian. One that no row lacks has a stride of 0."""


class Pieces(NamedTuple):
    """Each array has a line for each of the ``rows``. Linked equations with the same host are one
    piece. A row's first piece has those that lack no discrete parent."""

    rows: Integers
    roots: Integers
    """For each Gaussian, one that stands for all that it is linked to, or ``NOWHERE``."""
    parents_first: Integers
    """The Gaussians, piece by piece."""
    in_order: Integers
    """The same, with each piece in the order of elimination."""
    starts: Integers
    """Where each piece starts in those."""
    hosts: Integers
    """For each piece, or ``NOWHERE``."""
    scopes: RowScopes
    """Of the pieces, of which only the first has a length of 0."""
    counts: Integers
    """Of the pieces."""
    unhosted: Integers
    """How many of the pieces after the first have no host."""
    cells: Array
    """In the factors of all the pieces."""
    solved: Array
    """The number of equations in all configurations of all the pieces."""


def find_pieces(equations: Equations, columns: Columns, rows: Integers) -> Pieces:
    count = len(equations.variables)
    widths = count, count, count, count + 2, count + 1, count + len(equations.parents) + 2
    lines = [np.empty((len(rows), width), np.int64) for width in widths]
    totals = [np.zeros(len(rows), kind) for kind in (np.int64, np.int64, float, float)]
    pieces = Pieces._make([rows, *lines, *totals])
    work = _WORK_PER_MEMBER * len(rows) * (len(equations.members) + len(equations.parents))
    fastest(_split_rows, work)(equations, columns, pieces)
    return pieces


@kernel
def _split_rows(equations: Equations, columns: Columns, pieces: Pieces) -> None:
    equations = each_by_item(equations)
    columns = each_by_item(columns)
    pieces = each_by_item(pieces)
    count = len(equations.variables)
    hosts = filled(count, 0)
    keys = filled(count, 0)
    cursors = filled(2 * count + 1, 0)
    last_listed = filled(len(equations.sizes), NOWHERE)
    for place in range(len(pieces.rows)):
        _link(equations, columns, pieces, place)
        _choose_hosts(equations, columns, pieces, place, hosts, keys)
        _sort_by_key(equations, pieces, place, keys, cursors)
        _list_scopes(equations, columns, pieces, place, last_listed)


@kernel
def _link(equations: Equations, columns: Columns, pieces: Pieces, place: int) -> None:
    """Set the roots, by union-find. A gap that leads to nothing wanted or measured is left out."""
    roots, row, count = pieces.roots, pieces.rows[place], len(equations.variables)
    for gaussian in range(count):
        role = equations.roles[gaussian]
        is_left_out = role == NEVER or (role != ALWAYS and isnan(columns.values[gaussian, row]))
        roots[place, gaussian] = NOWHERE if is_left_out else gaussian
    for depth in range(count - 1, -1, -1):
        child = equations.parents_first[depth]
        for member in range(equations.member_starts[child], equations.member_starts[child + 1] - 1):
            parent = equations.members[member]
            if isnan(columns.values[parent, row]) and roots[place, child] != NOWHERE:
                top = parent if roots[place, parent] == NOWHERE else _root(roots, place, parent)
                roots[place, top] = _root(roots, place, child)
    for gaussian in range(count):
        if roots[place, gaussian] != NOWHERE:
            roots[place, gaussian] = _root(roots, place, gaussian)


@kernel
def _root(roots: Integers, place: int, gaussian: int) -> int:
    while roots[place, gaussian] != gaussian:
        roots[place, gaussian] = roots[place, roots[place, gaussian]]  # shortens later searches
        gaussian = roots[place, gaussian]
    return gaussian


@kernel
def _choose_hosts(
    equations: Equations,
    columns: Columns,
    pieces: Pieces,
    place: int,
    hosts: Integers,
    keys: Integers,
) -> None:
    """Give each root a key: 0 if its equations lack no discrete parent, else 1 plus its host.
    Without a host, it gets a key of its own after all those."""
    row, count = pieces.rows[place], len(keys)
    starts, parents = equations.parent_starts, equations.parents
    most_lacking = keys  # until the hosts are known
    for gaussian in range(count):
        most_lacking[gaussian] = 0
    for gaussian in range(count):
        root = pieces.roots[place, gaussian]
        lacking = 0
        for edge in range(starts[gaussian], starts[gaussian + 1]):
            lacking += columns.codes[parents[edge], row] < 0
        if root != NOWHERE and lacking > most_lacking[root]:
            most_lacking[root] = lacking
            hosts[root] = columns.hosts[gaussian]
    for gaussian in range(count):
        root = pieces.roots[place, gaussian]
        for edge in range(starts[gaussian], starts[gaussian + 1]):
            if columns.codes[parents[edge], row] < 0 and root != NOWHERE and hosts[root] != NOWHERE:
                is_hosted = False
                for other in range(starts[hosts[root]], starts[hosts[root] + 1]):
                    is_hosted |= parents[other] == parents[edge]
                if not is_hosted:
                    hosts[root] = NOWHERE
    for root in range(count):
        if most_lacking[root]:
            keys[root] = 1 + (count + root if hosts[root] == NOWHERE else hosts[root])


@kernel
def _sort_by_key(
    equations: Equations, pieces: Pieces, place: int, keys: Integers, cursors: Integers
) -> None:
    """A counting sort, in which each key makes a piece."""
    roots, count = pieces.roots, len(keys)
    for key in range(len(cursors)):
        cursors[key] = 0
    for gaussian in range(count):
        if roots[place, gaussian] != NOWHERE:
            cursors[keys[roots[place, gaussian]]] += 1
    piece = end = pieces.starts[place, 0] = 0
    for key in range(len(cursors)):
        size = cursors[key]
        cursors[key] = end
        if size or key == 0:
            end += size
            pieces.hosts[place, piece] = key - 1 if key <= count else NOWHERE
            pieces.unhosted[place] += key > count
            piece += 1
            pieces.starts[place, piece] = end
    pieces.counts[place] = piece
    for gaussian in range(count):
        if roots[place, gaussian] != NOWHERE:
            key = keys[roots[place, gaussian]]
            pieces.in_order[place, cursors[key]] = gaussian
            cursors[key] += 1
    for depth in range(count - 1, -1, -1):
        gaussian = equations.parents_first[depth]
        if roots[place, gaussian] != NOWHERE:
            key = keys[roots[place, gaussian]]
            cursors[key] -= 1
            pieces.parents_first[place, cursors[key]] = gaussian


@kernel
def _list_scopes(
    equations: Equations, columns: Columns, pieces: Pieces, place: int, last_listed: Integers
) -> None:
    """``last_listed`` has, for each discrete variable, the last piece of any row that had it."""
    row, starts = pieces.rows[place], equations.parent_starts
    at = 0
    for piece in range(pieces.counts[place]):
        first, end = pieces.starts[place, piece], pieces.starts[place, piece + 1]
        name = place * pieces.hosts.shape[1] + piece
        length = 0
        cells = 1.0
        for position in range(first, end):
            gaussian = pieces.in_order[place, position]
            for edge in range(starts[gaussian], starts[gaussian + 1]):
                parent = equations.parents[edge]
                if columns.codes[parent, row] < 0 and last_listed[parent] != name:
                    last_listed[parent] = name
                    length += 1
                    pieces.scopes[place, at + length] = parent
                    cells *= equations.sizes[parent]
        pieces.scopes[place, at] = length
        at += 1 + length
        pieces.cells[place] += cells
        pieces.solved[place] += cells * (end - first)
    pieces.scopes[place, at] = 0
