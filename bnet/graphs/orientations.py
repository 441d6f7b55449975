"""The equivalent DAGs in which setting one variable could have another effect."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from bnet.errors import CycleError
from bnet.graphs.dag import Edge, Parents, ancestors, edges_of
from bnet.graphs.extension import extend_to_dag
from bnet.graphs.meek import apply_meek_rules
from bnet.graphs.mixed import MixedGraph


class Orientation(NamedTuple):
    parents: Parents
    reversals: list[Edge]
    """The edges to turn round, in an order in which each step keeps the DAG equivalent."""


def orientations(parents: Parents, undecided: Collection[Edge], name: str) -> list[Orientation]:
    """The DAG itself, and an equivalent one for each other set of parents that ``name`` can have.

    Equivalent DAGs that give it the same parents agree on all its effects.

    >>> chain = {"a": [], "b": ["a"], "c": ["b"]}
    >>> [found.reversals for found in orientations(chain, [("a", "b"), ("b", "c")], "b")]
    [[], [('a', 'b')], [('a', 'b'), ('b', 'c')]]
    """
    found = [Orientation(parents, [])]
    if not any(name in edge for edge in undecided):
        return found
    edges = set(edges_of(parents))
    mixed = MixedGraph(parents, edges.difference(undecided), undecided)
    neighbours = mixed.neighbours[name]
    for causes in _cliques(mixed, sorted(neighbours)):
        if causes == neighbours.intersection(parents[name]):
            continue
        graph = mixed.copy()
        for other in neighbours:
            graph.direct(*((other, name) if other in causes else (name, other)))
        apply_meek_rules(graph)
        try:
            target = extend_to_dag(graph, preferred=edges).parents
        except CycleError:
            continue
        if reversals := _reversals(parents, edges.difference(edges_of(target))):
            found.append(Orientation(target, reversals))
    return found


def edges_leaned_on(
    parents: Parents, undecided: Collection[Edge], forced: Collection[str], ends: Collection[str]
) -> list[Edge]:
    """The undecided edges by which a path that could be causal leaves a forced variable for one
    of the ``ends``. Without any, the directions do not matter to the effect.

    >>> chain = {"a": [], "b": ["a"], "c": ["b"]}
    >>> edges_leaned_on(chain, [("a", "b"), ("b", "c")], forced=["b"], ends=["a"])
    [('a', 'b')]
    """
    leaving = [(a, b) for a, b in undecided if (a in forced) != (b in forced)]
    if not leaving:
        return []
    possible_parents = {name: list(family) for name, family in parents.items()}
    for parent, child in undecided:
        possible_parents[parent].append(child)
    possible_parents.update({name: [] for name in forced})
    on_the_way = ancestors(possible_parents, ends).difference(forced)
    return [edge for edge in leaving if not on_the_way.isdisjoint(edge)]


def _cliques(graph: MixedGraph, names: list[str]) -> Iterator[set[str]]:
    """The subsets whose members are all adjacent. Any others would form a new collider."""
    yield set()
    for place, name in enumerate(names):
        later = [other for other in names[place + 1 :] if other in graph.adjacent[name]]
        yield from (clique | {name} for clique in _cliques(graph, later))


def _reversals(parents: Parents, edges: set[Edge]) -> list[Edge] | None:
    """Chickering's steps: turn an edge whose ends have the same other parents, until all are
    turned. None if that gets stuck, since the result would be no equivalent DAG."""
    current = {name: set(family) for name, family in parents.items()}
    pending = sorted(edges)
    reversals = []
    while pending:
        covered = [(a, b) for a, b in pending if current[b] - {a} == current[a]]
        if not covered:
            return None
        parent, child = covered[0]
        current[child].remove(parent)
        current[parent].add(child)
        pending.remove((parent, child))
        reversals.append((parent, child))
    return reversals
