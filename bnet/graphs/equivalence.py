"""From a DAG to its equivalence class: the DAGs that imply the same independences."""

from collections.abc import Callable
from typing import TypeAlias

from bnet.graphs.dag import Edge, Parents, with_parents_first
from bnet.graphs.meek import apply_meek_rules
from bnet.graphs.mixed import MixedGraph

KnownDirection: TypeAlias = Callable[[str, str], bool]
"""Whether the direction of a (parent, child) edge is known from outside the data."""


def equivalence_class(parents: Parents, known: KnownDirection | None = None) -> MixedGraph:
    """The DAG's edges, directed where all equivalent DAGs that keep the ``known`` ones agree.

    >>> equivalence_class({"a": [], "b": ["a"], "c": [], "d": ["b", "c"]}).undirected_edges()
    [('a', 'b')]
    """
    return _with_undirected(parents, undecided_edges(parents, known))


def undecided_edges(parents: Parents, known: KnownDirection | None = None) -> set[Edge]:
    """The (parent, child) edges that some DAG of the equivalence class has the other way round.

    >>> sorted(undecided_edges({"a": [], "b": ["a"], "c": ["b"]}))
    [('a', 'b'), ('b', 'c')]
    >>> undecided_edges({"a": [], "b": ["a"], "c": ["b"]}, known=lambda parent, _: parent == "a")
    set()
    """
    reversible = _reversible_edges(parents)
    free = {edge for edge in reversible if not known(*edge)} if known else reversible
    if len(free) in (0, len(reversible)):
        return free
    graph = _with_undirected(parents, free)
    apply_meek_rules(graph)
    return {(parent, child) for parent, child in free if parent in graph.neighbours[child]}


def decided_parents(parents: Parents, known: KnownDirection | None = None) -> dict[str, list[str]]:
    """The DAG without its ``undecided_edges``.

    >>> decided_parents({"a": [], "b": ["a"], "c": [], "d": ["b", "c"]})
    {'a': [], 'b': [], 'c': [], 'd': ['b', 'c']}
    """
    undecided = undecided_edges(parents, known)
    return {
        child: [parent for parent in family if (parent, child) not in undecided]
        for child, family in parents.items()
    }


def _reversible_edges(parents: Parents) -> set[Edge]:
    """Chickering's method. A variable's edges follow from those of its latest parent."""
    order = with_parents_first(parents)
    place = {name: number for number, name in enumerate(order)}
    compelled: dict[str, set[str]] = {}
    reversible: set[Edge] = set()
    for child in order:
        family = compelled[child] = set(parents[child])
        if not family:
            continue
        latest = max(family, key=place.__getitem__)
        is_collider = family.difference(parents[latest]) != {latest}
        if not is_collider and compelled[latest] <= family:
            compelled[child] = compelled[latest]
            reversible.update((parent, child) for parent in family - compelled[child])
    return reversible


def _with_undirected(parents: Parents, undirected: set[Edge]) -> MixedGraph:
    edges = ((parent, child) for child in parents for parent in parents[child])
    return MixedGraph(parents, (edge for edge in edges if edge not in undirected), undirected)
