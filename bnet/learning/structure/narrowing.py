"""Drop the weakest edges of a graph until its network can answer exactly, and quickly."""

from collections.abc import Sequence
from math import log, prod
from typing import NamedTuple

from bnet.graphs.cliques import MOST_CLIQUE_CELLS, cliques
from bnet.inference.planning.gaussian_blocks import linked_groups
from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.scores.families import FamilyScores, Graph

_SHARE_PER_ROUND = 0.05
_MOST_SECOND_CHANCES = 100
_MOST_BELL_CURVES = 2**14


class _Edge(NamedTuple):
    worth: float
    """What it adds to the score, for the room that it takes."""
    parent: int
    child: int


def narrowed(
    graph: Graph, scores: FamilyScores, constraints: Constraints, sizes: Sequence[int]
) -> Graph:
    """Each round drops a few edges from the cliques that are too large. Not all of them are to
    blame, so the best then get a second chance. The size of a Gaussian is 0."""
    graph = list(graph)
    dropped: list[_Edge] = []
    while weakest := _weakest_edges(graph, scores, constraints, sizes):
        for edge in weakest[: 1 + int(_SHARE_PER_ROUND * len(weakest))]:
            graph[edge.child] -= {edge.parent}
            dropped.append(edge)
    for _, parent, child in sorted(dropped, reverse=True)[:_MOST_SECOND_CHANCES]:
        graph[child] |= {parent}
        if _crowded(graph, sizes):
            graph[child] -= {parent}
    return graph


def _weakest_edges(
    graph: Graph, scores: FamilyScores, constraints: Constraints, sizes: Sequence[int]
) -> list[_Edge]:
    """For each child, its weakest edge that links two crowded variables. The weakest come first."""
    crowded = _crowded(graph, sizes)
    families = [family for family in enumerate(graph) if len(crowded & {family[0], *family[1]}) > 1]
    list(scores.prepare(families))
    weakest = []
    for child, parents in families:
        found = scores.neighbours(child, parents)
        edges = [
            _Edge(round((found[child] - found[parent]) / _room(sizes[parent]), 6), parent, child)
            for parent in parents & crowded - constraints.required[child]
        ]
        if edges:
            weakest.append(min(edges))
    return sorted(weakest)


def _room(size: int) -> float:
    return log(1 + max(size, 1))


def _crowded(graph: Graph, sizes: Sequence[int]) -> set[int]:
    """The members of the cliques that are too large, and of the mixtures."""
    gaussians = {variable for variable, size in enumerate(sizes) if not size}
    mixtures = _mixtures(graph, gaussians)
    families = [{child, *parents} for child, parents in enumerate(graph) if sizes[child]]
    families += [mixture - gaussians for mixture in mixtures]
    limits = [(clique, MOST_CLIQUE_CELLS) for clique in cliques(families)]
    limits += [(mixture, _MOST_BELL_CURVES // len(mixture & gaussians)) for mixture in mixtures]
    return {
        member
        for members, most in limits
        if prod(sizes[member] or 1 for member in members) > max(most, 1)
        for member in members
    }


def _mixtures(graph: Graph, gaussians: set[int]) -> list[set[int]]:
    """Linked Gaussians, with all their discrete parents. Each has a curve in each configuration."""
    families = {child: gaussians & {child, *graph[child]} for child in gaussians}
    groups = linked_groups(families, sorted(gaussians))
    return [set(group).union(*(graph[member] for member in group)) for group in groups]
