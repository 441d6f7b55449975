"""What the user knows about the edges, checked before any search."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from bnet._support.arrays import Array
from bnet._support.labels import Names, OneOrMore, as_names, listing
from bnet._support.limits import check_count
from bnet.dataset.experiments import Experiment
from bnet.errors import ColumnName, InvalidArgument, Option, UnknownVariable, WrongType
from bnet.graphs.dag import parents_in, topological_order
from bnet.learning.structure.scores.families import Graph
from bnet.network import BayesianNetwork, Structure


@dataclass(frozen=True)
class EdgeOptions:
    """The constraints as the user gave them. They can be checked once the columns are known."""

    max_parents: int | None = None
    required: Structure | None = None
    forbidden: Structure | None = None
    allowed: Structure | None = None
    tiers: Iterable[OneOrMore] | None = None
    start: Structure | None = None
    alias: Callable[[str], str] | None = None
    """Gives another name by which an edge may call a column."""

    def column_names(self, columns: Sequence[str]) -> Names:
        """Where a network is among these, a column answers to its variable's name and title."""
        plain = Names(columns)
        aliases = {name: self.alias(name) for name in columns} if self.alias else {}
        for edges in (self.required, self.forbidden, self.allowed, self.start):
            titles = edges.record.structure.titles if isinstance(edges, BayesianNetwork) else {}
            for name, title in titles.items():
                if plain.find(name) is not None:
                    aliases[plain.resolve(name)] = title
                elif plain.find(title) is not None:
                    aliases[plain.resolve(title)] = name
        return Names(columns, aliases)


class Constraints:
    """``allowed[child, parent]``, the ``required`` edges, and the graph to ``start`` from."""

    def __init__(
        self,
        names: Sequence[str],
        options: EdgeOptions,
        left_out: Collection[str] = (),
        experiments: Collection[Experiment] = (),
    ) -> None:
        self._experiments = experiments
        self.names = options.column_names(names)
        self._left_out = options.column_names(list(left_out))
        count = len(names)
        self.max_parents = count
        if options.max_parents is not None:
            self.max_parents = check_count("max_parents", options.max_parents, 0)

        self._forbidden = self._edges(options.forbidden, "forbidden")
        self._tiers = self._tier_of_each(() if options.tiers is None else options.tiers)
        self.allowed = np.full((count, count), options.allowed is None)
        for parent, child in self._edges(options.allowed, "allowed"):
            self.allowed[child, parent] = True
        for parent, child in self._forbidden:
            self.allowed[child, parent] = False
        if options.tiers is not None:
            self.allowed &= ~(self._tiers[:, None] < self._tiers)  # NaN, for no tier, is never less
        np.fill_diagonal(self.allowed, False)

        self.required = self._with_edges([frozenset()] * count, options.required, "required")
        self.start = self._with_edges(self.required, options.start, "start")

    def reordered(self, order: Sequence[int]) -> Constraints:
        """The same constraints, for the variables numbered in this order."""
        other, places = copy(self), {old: new for new, old in enumerate(order)}

        def renumbered(graph: Graph) -> Graph:
            return [frozenset(places[parent] for parent in graph[old]) for old in order]

        other.names = Names([self.names.labels[old] for old in order])
        other.allowed = self.allowed[np.ix_(order, order)]
        other.required, other.start = renumbered(self.required), renumbered(self.start)
        return other

    def check_kinds(self, continuous: Collection[str]) -> None:
        gaussians = set(continuous)
        for child, parents in self.by_name(self.start).items() if gaussians else ():
            if child not in gaussians and (wrong := gaussians.intersection(parents)):
                raise InvalidArgument(
                    "The discrete ",
                    ColumnName(child),
                    " cannot have the Gaussian ",
                    ColumnName(min(wrong)),
                    " as a parent. Leave out ",
                    Option("discretize", False),
                    ", so that it gets cuts.",
                )

    def fixes_direction(self, parent: str, child: str) -> bool:
        """Whether a constraint does, or an experiment that set one end and not the other."""
        if any((parent in one) != (child in one) for one in self._experiments):
            return True
        tail, head = self.names.index(parent), self.names.index(child)
        return tail in self.required[head] or not self.allowed[tail, head]

    def by_name(self, graph: Graph) -> dict[str, list[str]]:
        names = self.names.labels
        return {
            name: sorted(names[parent] for parent in parents)
            for name, parents in zip(names, graph, strict=True)
        }

    def _index(self, name: str, argument: str) -> int:
        if self.names.find(name) is None and self._left_out.find(name) is not None:
            raise UnknownVariable(
                Option(argument),
                " names ",
                ColumnName(name),
                ", which is left out of the search: it is ignored, or it looks like an identifier "
                "and needs ",
                Option("discrete", [name]),
                ".",
            )
        return self.names.index(name)

    def _edges(self, edges: Structure | None, argument: str) -> list[tuple[int, int]]:
        if edges is None or (isinstance(edges, list | tuple | set) and not edges):
            return []
        parents = edges.record.parents if isinstance(edges, BayesianNetwork) else parents_in(edges)
        return [
            (self._index(parent, argument), self._index(child, argument))
            for child in parents
            for parent in parents[child]
        ]

    def _tier_of_each(self, tiers: Iterable[OneOrMore]) -> Array:
        if isinstance(tiers, str | set | frozenset | Mapping) or not isinstance(tiers, Iterable):
            raise WrongType(
                Option("tiers"),
                f" must be a list of lists of names, earliest first, not {tiers!r}.",
            )
        tier_of = np.full(len(self.names.labels), np.nan)
        for number, names in enumerate(tiers):
            for name in as_names(names, "A tier"):
                variable = self._index(name, "tiers")
                if tier_of[variable] < number:
                    raise InvalidArgument(ColumnName(name), " is in two tiers.")
                tier_of[variable] = number
        return tier_of

    def _with_edges(self, base: Graph, edges: Structure | None, argument: str) -> Graph:
        """``base`` with the edges added, if that keeps every constraint."""
        graph, names = list(base), self.names.labels
        added = self._edges(edges, argument)
        for parent, child in added:
            graph[child] |= {parent}
        if added:
            topological_order(self.by_name(graph))
        for parent, child in added:
            if not self.allowed[child, parent]:
                edge = f"{names[parent]!r} -> {names[child]!r}"
                raise InvalidArgument(f"The {argument} edge {edge} ", *self._why_not(parent, child))
            if len(graph[child]) > self.max_parents:
                raise InvalidArgument(
                    f"With its {argument} edges, ",
                    ColumnName(names[child]),
                    f" has the parents {listing(self.by_name(graph)[names[child]])}, but ",
                    Option("max_parents"),
                    f" is {self.max_parents}.",
                )
        return graph

    def _why_not(self, parent: int, child: int) -> tuple[str, Option, str]:
        if (parent, child) in self._forbidden:
            return "is also ", Option("forbidden"), "."
        if self._tiers[child] < self._tiers[parent]:
            return "goes against ", Option("tiers"), "."
        return "is not among the edges in ", Option("allowed"), "."
