"""Directed acyclic graphs: read, checked and put in order."""

from __future__ import annotations

import graphlib
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, TypeAlias

from bnet._support.labels import is_name, plain
from bnet.errors import CycleError, InvalidStructure, WrongType

if TYPE_CHECKING:
    import networkx as nx

Edge: TypeAlias = tuple[str, str]
"""A (parent, child) pair."""

Parents: TypeAlias = Mapping[str, Sequence[str]]
"""A structure without networkx, which is slow to import: every variable, with its parents."""


def edges_of(parents: Mapping[str, Iterable[str]]) -> list[Edge]:
    return sorted((parent, child) for child in parents for parent in parents[child])


def neighbours_in(parents: Parents) -> dict[str, set[str]]:
    """Each variable's parents and children."""
    neighbours = {name: set(family) for name, family in parents.items()}
    for child, family in parents.items():
        for parent in family:
            neighbours[parent].add(child)
    return neighbours


def ancestors(parents: Mapping[str, Iterable[str]], names: Iterable[str]) -> set[str]:
    """The variables themselves, and all from which a path leads to one of them."""
    reached = set(names)
    pending = list(reached)
    while pending:
        new = set(parents[pending.pop()]) - reached
        reached |= new
        pending += new
    return reached


def without_cycles(names: Iterable[str], edges: Iterable[Edge]) -> Parents:
    """Add the edges in turn, reversing any that would close a cycle."""
    parents: dict[str, list[str]] = {name: [] for name in names}
    for parent, child in edges:
        if child in ancestors(parents, [parent]):
            parents[parent].append(child)
        else:
            parents[child].append(parent)
    return parents


def topological_order(parents: Parents) -> list[str]:
    """Parents before children, in an order that depends on the names and edges alone."""
    children: dict[str, list[str]] = {}
    for name in sorted(parents):
        children.setdefault(name, [])
        for parent in sorted(parents[name]):
            children.setdefault(parent, []).append(name)
    waiting = {name: len(parents.get(name, ())) for name in children}
    order = [name for name in children if not waiting[name]]
    for name in order:
        for child in children[name]:
            waiting[child] -= 1
            if not waiting[child]:
                order.append(child)
    if len(order) < len(children):
        _refuse_cycle(parents)
    return order


def _refuse_cycle(parents: Parents) -> None:
    sorter = graphlib.TopologicalSorter({name: sorted(parents[name]) for name in sorted(parents)})
    try:
        sorter.prepare()
    except graphlib.CycleError as cause:
        cycle = " -> ".join(map(repr, cause.args[1]))
        error = CycleError(f"The edges form a cycle: {cycle}. Remove or reverse one.")
        error.names = tuple(cause.args[1])
        raise error from None


def _has_parents_first(parents: Parents) -> bool:
    seen: set[str] = set()
    for name in parents:
        if not seen.issuperset(parents[name]):
            return False
        seen.add(name)
    return True


def with_parents_first(parents: Parents) -> list[str]:
    """The names in their own order if that will do, and else in topological order."""
    return list(parents) if _has_parents_first(parents) else topological_order(parents)


def check_acyclic(parents: Parents) -> None:
    with_parents_first(parents)


def parents_in(structure: nx.DiGraph[str] | Iterable[Edge]) -> dict[str, list[str]]:
    """Each variable's parents, from a directed graph or a list of (parent, child) edges."""
    nodes, edges = _nodes_and_edges(structure)
    parents: dict[str, list[str]] = {_node_name(node): [] for node in nodes}
    for edge in edges:
        if not isinstance(edge, tuple | list) or len(edge) != 2:
            raise WrongType(f"An edge is a (parent, child) pair, not {edge!r}.")
        parent, child = map(_node_name, edge)
        parents.setdefault(parent, [])
        parents.setdefault(child, []).append(parent)
    if not parents:
        raise InvalidStructure("The structure has no variables.")
    return {name: list(dict.fromkeys(repeated)) for name, repeated in parents.items()}


def _nodes_and_edges(structure: Any) -> tuple[Iterable[object], Iterable[object]]:
    if hasattr(structure, "is_directed"):  # a networkx graph, known without importing networkx
        if not structure.is_directed():
            raise InvalidStructure("The graph is undirected. Use a networkx.DiGraph.")
        edges = [(parent, child) for child in structure for parent in structure.pred[child]]
        return structure.nodes, edges
    # A view of a graph's edges is a mapping too, but unlike a dict it is also a set of pairs.
    is_mapping = hasattr(structure, "keys") and not isinstance(structure, Set)
    if is_mapping or isinstance(structure, str) or not isinstance(structure, Iterable):
        raise WrongType(
            "A structure is a networkx.DiGraph, a list of (parent, child) edges or a network, "
            f"not {type(structure).__name__}."
        )
    if isinstance(structure, set | frozenset):  # their order would depend on the hash seed
        return (), sorted(structure, key=repr)
    return (), structure


def _node_name(node: object) -> str:
    if not is_name(node):
        raise WrongType(f"A variable's name must be a string or an integer, not {node!r}.")
    return str(plain(node))


def as_graph(parents: Parents) -> nx.DiGraph[str]:
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(parents)
    graph.add_edges_from((parent, name) for name in parents for parent in parents[name])
    return graph
