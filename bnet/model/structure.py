"""The plain record of a graph. Only this module reads or writes the keys of ``graph.graph``."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from bnet._support.labels import plain
from bnet.graphs.dag import Edge, Parents, as_graph, check_acyclic, edges_of, parents_in
from bnet.graphs.equivalence import undecided_edges
from bnet.model.cuts import Cuts
from bnet.model.measurements.transform import Transform
from bnet.model.provenance import Provenance
from bnet.model.variable import Variable

if TYPE_CHECKING:
    import networkx as nx

Kind: TypeAlias = Literal["discrete", "continuous"]

_FORMER_NAME = "learned_as"


@dataclass(frozen=True)
class StructureRecord:
    """A DAG, with what is known of its variables and of the directions of its edges."""

    parents: Parents
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    """What each variable's column holds, where that is known. A cut variable is continuous."""
    cuts: Mapping[str, Cuts] = field(default_factory=dict)
    provenance: Provenance = field(default_factory=Provenance)
    known_edges: tuple[Edge, ...] | None = None
    """After a search, the edges whose direction the user's constraints or experiments fix."""
    variables: Mapping[str, Variable] = field(default_factory=dict)
    """The states of the discrete variables, which only a network knows."""
    transforms: Mapping[str, Transform] | None = None
    """Those of the Gaussians that have one, or None if that is still to be decided."""
    titles: Mapping[str, str] = field(default_factory=dict)
    """What a variable's column may be called instead."""
    refines: bool = False
    """Whether the regressions that refine cut variables may read more than their neighbours."""

    @classmethod
    def from_graph(cls, graph: nx.DiGraph[str] | Iterable[Edge]) -> StructureRecord:
        """From a list of edges, or from a graph, which may have been copied, edited or renamed."""
        facts: Mapping[str, Any] = getattr(graph, "graph", {})
        edges = parents_in(graph)
        check_acyclic(edges)
        # The facts go by the names that the nodes had, which they carry through any renaming.
        former = {name: name for name in edges}
        if hasattr(graph, "nodes"):
            former |= {str(plain(node)): old for node, old in graph.nodes(_FORMER_NAME) if old}

        def by_name(key: str) -> dict[str, Any]:
            by_former_name = facts.get(key, {})
            return {
                name: by_former_name[old] for name, old in former.items() if old in by_former_name
            }

        def marked_edges(key: str) -> tuple[Edge, ...] | None:
            if facts.get(key) is None:
                return None
            marked = set(map(tuple, facts[key]))
            return tuple((a, b) for a, b in edges_of(edges) if (former[a], former[b]) in marked)

        order = by_name("parents")
        parents = {name: _in_order(edges[name], order.get(name, ()), former) for name in edges}
        is_unedited = all({former[p] for p in edges[n]} == set(order.get(n, ())) for n in edges)
        known = marked_edges("known")
        undecided = marked_edges("undecided")
        if known is not None:  # an edit may have freed directions that the search had decided
            fixed = set(known)
            freed = undecided_edges(parents, lambda parent, child: (parent, child) in fixed)
            undecided = tuple(sorted(freed.union(undecided or ())))
        return cls(
            parents,
            by_name("kinds"),
            by_name("cuts"),
            Provenance(undecided),
            known,
            transforms=by_name("transforms") if "transforms" in facts else None,
            titles=by_name("titles"),
            refines=facts.get("refines", False) and is_unedited,
        )

    def to_graph(self, **search_report: object) -> nx.DiGraph[str]:
        graph = as_graph(self.parents)
        graph.add_nodes_from((name, {_FORMER_NAME: name}) for name in self.parents)
        facts = {
            "kinds": dict(self.kinds),
            "cuts": dict(self.cuts),
            "transforms": None if self.transforms is None else dict(self.transforms),
            # networkx reorders a node's predecessors when it copies a graph.
            "parents": {name: tuple(parents) for name, parents in self.parents.items()},
            "titles": dict(self.titles) or None,
            "refines": self.refines or None,
            "known": self.known_edges,
            "undecided": self.provenance.undecided_edges,
        }
        graph.graph.update({key: fact for key, fact in facts.items() if fact is not None})
        graph.graph.update(search_report)
        return graph


def _in_order(parents: Sequence[str], order: Sequence[str], former: Mapping[str, str]) -> list[str]:
    """Parents that the order does not name come last."""
    places = {name: place for place, name in enumerate(order)}
    return sorted(parents, key=lambda name: places.get(former[name], len(places)))
