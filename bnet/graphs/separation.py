"""Which variables a DAG makes independent of which."""

from collections.abc import Set

from bnet._support.labels import Names, OneOrMore, as_names, listing
from bnet.errors import InvalidArgument
from bnet.graphs.dag import Parents, ancestors


class MoralGraph:
    """The members of each family are joined. Only the families are kept, since listing their pairs
    would take quadratic time."""

    def __init__(self, parents: Parents, names: Set[str]) -> None:
        """Over the ``names``, which include all their ancestors."""
        self._parents = parents
        self._families = {name: [name] for name in names}  # each is known by its child
        for child in names:
            for parent in parents[child]:
                self._families[parent].append(child)

    def reached(self, start: Set[str], barrier: Set[str]) -> set[str]:
        """By a walk that stops at the members of the ``barrier``, and includes those it meets."""
        reached = set(start)
        pending = list(start - barrier)
        crossed: set[str] = set()
        while pending:
            for child in self._families[pending.pop()]:
                if child not in crossed:
                    crossed.add(child)
                    new = {child, *self._parents[child]} - reached
                    reached |= new
                    pending += new - barrier
        return reached

    def boundary(self, start: str, barrier: Set[str]) -> frozenset[str]:
        """The part of the barrier that a walk from ``start`` runs into."""
        return frozenset(self.reached({start}, barrier) & barrier)


def are_independent(
    parents: Parents, names: Names, a: OneOrMore, b: OneOrMore, given: OneOrMore | None
) -> bool:
    """``d_separated``, for variables as a user names them."""
    first = set(map(names.resolve, as_names(a, "a")))
    second = set(map(names.resolve, as_names(b, "b")))
    return d_separated(parents, first, second, names.resolve_all(given, "given"))


def d_separated(parents: Parents, a: Set[str], b: Set[str], given: Set[str]) -> bool:
    """Whether ``given`` blocks every path between ``a`` and ``b``.

    That is so if it cuts them apart in the moral graph of all their ancestors, in which the
    members of each family are joined. An observed variable is independent of everything.

    >>> collider = {"a": [], "b": [], "c": ["a", "b"]}
    >>> d_separated(collider, {"a"}, {"b"}, set()), d_separated(collider, {"a"}, {"b"}, {"c"})
    (True, False)
    """
    if shared := (a & b) - given:
        raise InvalidArgument(f"{listing(sorted(shared))} is on both sides of the question.")
    graph = MoralGraph(parents, ancestors(parents, a | b | given))
    return graph.reached(a, given).isdisjoint(b - given)


def requisite(parents: Parents, names: Set[str], given: Set[str]) -> set[str]:
    """The variables whose tables can change the distribution of ``names`` once ``given`` is known.

    >>> sorted(requisite({"a": [], "b": ["a"], "c": ["b"], "d": ["c"]}, {"c"}, {"b", "d"}))
    ['c', 'd']
    """
    relevant = ancestors(parents, names | given)
    reached = MoralGraph(parents, relevant).reached(names, given) - given
    return {name for name in relevant if name in reached or not reached.isdisjoint(parents[name])}


def with_markov_blankets(parents: Parents, names: Set[str]) -> set[str]:
    """The variables with their parents, their children, and their children's other parents.

    >>> sorted(with_markov_blankets({"a": [], "b": [], "c": ["a", "b"], "d": ["c"]}, {"a"}))
    ['a', 'b', 'c']
    """
    children = [child for child, family in parents.items() if not names.isdisjoint(family)]
    return {member for child in (*names, *children) for member in (child, *parents[child])}
