"""Drop the weakest edges of a graph until its network can answer exactly, and quickly."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log, prod
from typing import NamedTuple

from bnet.graphs.cliques import MOST_CLIQUE_CELLS, cliques
from bnet.inference.planning.gaussian_blocks import linked_groups
from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.scores.families import FamilyScores, Graph

_SHARE_PER_ROUND = 0.05
_MOST_SECOND_CHANCES = 100
_MOST_BELL_CURVES = 2**14
_NEGLIGIBLE_SHARE = 0.01  # of the score that narrowing loses


class _Edge(NamedTuple):
    worth: float
    """What it adds to the score, for the room that it takes."""
    parent: int
    child: int


@dataclass(frozen=True)
class Narrowing:
    scores: FamilyScores
    constraints: Constraints
    sizes: Sequence[int]
    """That of a Gaussian is 0."""

    def narrowed(self, graph: Graph) -> Graph:
        """Each round drops a few edges from the cliques that are too large. Not all of them are to
        blame, so the best then get a second chance."""
        graph = list(graph)
        dropped: list[_Edge] = []
        while weakest := self._edges_to_drop(graph):
            for edge in weakest[: 1 + int(_SHARE_PER_ROUND * len(weakest))]:
                graph[edge.child] -= {edge.parent}
                dropped.append(edge)
        for _, parent, child in sorted(dropped, reverse=True)[:_MOST_SECOND_CHANCES]:
            graph[child] |= {parent}
            if _crowded(graph, self.sizes):
                graph[child] -= {parent}
        return graph

    def negligible_gain(self, graph: Graph) -> float:
        """What a search may gain on this graph, and yet be no better once it is narrowed."""
        narrow = self.narrowed(graph)
        loss = 0 if narrow == graph else self.scores.total(graph) - self.scores.total(narrow)
        return _NEGLIGIBLE_SHARE * max(0, loss)

    def _edges_to_drop(self, graph: Graph) -> list[_Edge]:
        """Paths alone can make a clique. Then the edges that lead out of it must go."""
        crowded = _crowded(graph, self.sizes)
        weakest = self._weakest_edges(graph, crowded)
        if weakest or not crowded or _crowded(self.constraints.required, self.sizes):
            return weakest
        families = [{child, *parents} for child, parents in enumerate(graph)]
        return self._weakest_edges(graph, crowded.union(*filter(crowded.intersection, families)))

    def _weakest_edges(self, graph: Graph, among: set[int]) -> list[_Edge]:
        """For each child, its weakest edge that links two of these variables, weakest first."""
        families = [one for one in enumerate(graph) if len(among & {one[0], *one[1]}) > 1]
        list(self.scores.prepare(families))
        weakest = []
        for child, parents in families:
            found = self.scores.neighbours(child, parents)
            edges = [
                _Edge(round((found[child] - found[one]) / _room(self.sizes[one]), 6), one, child)
                for one in parents & among - self.constraints.required[child]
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
