"""A greedy elimination order, found on the graph that links the variables which share a table.

Eliminating a variable links all its neighbours. Its *fill* is the weight of the links that this
would add, where a link weighs the product of the numbers of states at its ends.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import inf
from typing import Final, NamedTuple

import numpy as np

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import fastest, interpreted_as, kernel
from bnet.inference.flat import Records, Scope, by_item, filled, record_type, unfilled

_END: Final = -1
_UNCHANGED: Final = -2


@dataclass(slots=True, repr=False, eq=False)
class Node:
    """What the graph knows of a variable."""

    first_link: int = 0
    fill: int = 0
    around: int = 0
    """The sum of its neighbours' sizes."""
    beside: int = 0
    """The last variable that it was found next to."""
    next_changed: int = 0
    """The next variable whose fill changed."""


_NODE: Final = record_type(Node)


class Graph(NamedTuple):
    """The neighbours of a variable are a linked list."""

    sizes: Integers
    nodes: Records
    """One for each variable, and a last one that starts the lists of unused links and of changed
    variables."""
    ends: Integers
    following: Integers


def elimination_order(
    scopes: Iterable[Sequence[int]], sizes: Mapping[int, int] | Sequence[int], last: Scope = ()
) -> list[int]:
    """An order for the variables of any tables, however wide, with the ``last`` after the rest."""
    scopes = list(scopes)
    present = {variable for scope in scopes for variable in scope}
    early = sorted(present.difference(last))
    variables = early + sorted(present.intersection(last))
    numbers = {variable: number for number, variable in enumerate(variables)}
    lists = (
        accumulate(map(len, scopes), initial=0),
        (numbers[variable] for scope in scopes for variable in scope),
        (sizes[variable] for variable in variables),
    )
    starts, members, counts = (np.fromiter(items, np.int64) for items in lists)
    work = sum(200 + len(scope) ** 3 for scope in scopes)
    widest = 8
    while True:
        find = fastest(least_fill_order, work * widest / 8)
        order = find(starts, members, counts, len(early), len(variables), 0, widest)
        if len(order) == len(variables):
            return [variables[number] for number in order]
        widest *= 4


@kernel
def least_fill_order(
    starts: Integers,
    scopes: Integers,
    sizes: Integers,
    summed: int,
    free: int,
    seed: int,
    widest: int,
) -> Integers:
    """Always eliminate the variable with the least fill, but the first ``summed`` before others.

    The variables from ``free`` on keep their places. A ``seed`` above 0 varies the choices. The
    order is empty if it would make a table with more than ``widest`` axes.
    """
    count = len(sizes)
    nodes = _new_nodes(count + 1)
    for variable in range(count + 1):
        nodes[variable].first_link = nodes[variable].beside = _END
        nodes[variable].fill = nodes[variable].around = 0
        nodes[variable].next_changed = variable + 1 if variable + 1 < count else _END
    nodes[count].first_link = nodes[count].next_changed = 0
    # With more links than this, some table must have too many axes.
    room = 2 * widest * (count + widest)
    graph = Graph(by_item(sizes), nodes, unfilled(room), unfilled(room))
    order, clique = filled(count, 0), filled(widest, 0)
    for table in range(len(starts) - 1):
        if not _link_all(graph, scopes[starts[table] : starts[table + 1]]):
            return order[:0]

    scores, biases = by_item(np.empty(count + 1)), by_item(np.empty(count))
    winners = filled(2 * count, count)
    noise = seed * 7919
    for variable in range(count):
        noise = noise * 48271 % 2147483647
        biases[variable] = 1 + 0.1 * 4 ** (seed % 3) * noise / 2147483647
        scores[variable] = inf
        order[variable] = variable
    scores[count] = inf

    for turn in range(free):
        _rescore(graph, scores, biases, winners, summed, free, seed % 2 == 1)
        variable = order[turn] = winners[1]
        degree = 0
        link = nodes[variable].first_link
        while link != _END and degree < widest:
            clique[degree] = graph.ends[link]
            degree += 1
            link = graph.following[link]
        if link != _END or (nodes[variable].fill and not _link_all(graph, clique[:degree])):
            return order[:0]
        _remove(graph, variable, clique[:degree])
        biases[variable] = 0
        _note_change(nodes, variable)
    return order


@interpreted_as(lambda count: [Node() for _ in range(count)])
def _new_nodes(count: int) -> Records:
    return np.empty(count, _NODE)


@kernel
def _link_all(graph: Graph, members: Integers) -> bool:
    """Link the members to each other, keeping every fill true. Return whether there was room."""
    sizes, nodes, ends, following = graph
    if nodes[-1].first_link + len(members) ** 2 > len(ends):
        return False
    for place in range(len(members) - 1):
        a = members[place]
        link = nodes[a].first_link
        while link != _END:
            nodes[ends[link]].beside = a
            link = following[link]
        for b in members[place + 1 :]:
            if nodes[b].beside == a:
                continue
            shared = 0
            link = nodes[b].first_link
            while link != _END:
                witness = ends[link]
                if nodes[witness].beside == a:
                    nodes[witness].fill -= sizes[a] * sizes[b]
                    shared += sizes[witness]
                    _note_change(nodes, witness)
                link = following[link]
            for near, far in ((a, b), (b, a)):
                nodes[near].fill += sizes[far] * (nodes[near].around - shared)
                nodes[near].around += sizes[far]
                link = nodes[-1].first_link
                nodes[-1].first_link += 1
                ends[link] = far
                following[link] = nodes[near].first_link
                nodes[near].first_link = link
            nodes[b].beside = a
    return True


@kernel
def _remove(graph: Graph, variable: int, neighbours: Integers) -> None:
    """Take out a variable whose neighbours are all linked."""
    sizes, nodes, ends, following = graph
    for neighbour in neighbours:
        link = nodes[neighbour].first_link
        if ends[link] == variable:
            nodes[neighbour].first_link = following[link]
        else:
            while ends[following[link]] != variable:
                link = following[link]
            following[link] = following[following[link]]
        nodes[neighbour].around -= sizes[variable]
        outside = nodes[neighbour].around + sizes[neighbour] - nodes[variable].around
        nodes[neighbour].fill -= sizes[variable] * outside
        _note_change(nodes, neighbour)


@kernel
def _note_change(nodes: Records, variable: int) -> None:
    if nodes[variable].next_changed == _UNCHANGED:
        nodes[variable].next_changed = nodes[-1].next_changed
        nodes[-1].next_changed = variable


@kernel
def _rescore(
    graph: Graph,
    scores: Array,
    biases: Array,
    winners: Integers,
    summed: int,
    free: int,
    per_neighbour: bool,
) -> None:
    """Score the changed variables again, and replay their matches in a knockout tournament.

    Match 1 is the final, and match i is between the winners of 2i and 2i + 1. A variable with a
    bias of 0 has been eliminated.
    """
    nodes = graph.nodes
    while nodes[-1].next_changed != _END:
        variable = nodes[-1].next_changed
        nodes[-1].next_changed = nodes[variable].next_changed
        nodes[variable].next_changed = _UNCHANGED
        around = nodes[variable].around + 1
        score = nodes[variable].fill * biases[variable] / (around if per_neighbour else 1)
        score += 1e-6 * around
        if variable >= summed:
            score *= 1e30
        scores[variable] = score if biases[variable] and variable < free else inf
        match = len(biases) + variable
        winners[match] = variable
        while match > 1:
            match //= 2
            one, other = winners[2 * match], winners[2 * match + 1]
            winner = one if scores[one] <= scores[other] else other
            if winner == winners[match] and winner != variable:
                break
            winners[match] = winner
