"""The back-door and front-door criteria: which variables to adjust for."""

from collections.abc import Set
from functools import cache

from bnet.errors import TooLarge
from bnet.graphs.dag import Parents, ancestors, topological_order
from bnet.graphs.separation import MoralGraph, d_separated

MOST_SETS = 10_000


def descendants(parents: Parents, name: str) -> set[str]:
    """The variable itself, and all that it can change."""
    reached = {name}
    for child in topological_order(parents):
        if not reached.isdisjoint(parents[child]):
            reached.add(child)
    return reached


def efficient_set(
    parents: Parents, treatment: str, outcome: str, hidden: Set[str]
) -> set[str] | None:
    """The back-door set that says most about the outcome and least about the treatment alone.

    If any set is valid, all the candidates together are. One that tells nothing more about the
    outcome only adds noise to the estimate, so it is left out.

    >>> graph = {"i": [], "z": ["i"], "w": [], "x": ["i", "z"], "y": ["x", "z", "w"]}
    >>> sorted(efficient_set(graph, "x", "y", hidden=set()))
    ['w', 'z']
    """
    chosen = _candidates(parents, treatment, outcome, hidden)
    if not _blocks_back_doors(parents, {treatment}, {outcome}, chosen):
        return None
    return needed(parents, {outcome}, chosen, also_given={treatment})


def needed(parents: Parents, names: Set[str], given: Set[str], also_given: Set[str]) -> set[str]:
    """Those of ``given`` that tell something about ``names`` which the others do not."""
    kept = set(given)
    direct = {parent for name in names for parent in parents[name]}
    for other in sorted(kept - direct):
        if d_separated(parents, names, {other}, (kept - {other}) | also_given):
            kept.remove(other)
    return kept


def front_door(
    parents: Parents, treatment: str, outcome: str, hidden: Set[str]
) -> tuple[set[str], set[str]] | None:
    """Mediators that carry the whole effect and are not confounded, and what that is given."""
    covariates = _candidates(parents, treatment, outcome, hidden)
    between = descendants(parents, treatment) & ancestors(parents, [outcome])
    between -= {treatment, outcome, *hidden}
    first = {name for name in between if treatment in parents[name]}
    for mediators in [first, *({name} for name in sorted(between)), between]:
        if (
            treatment not in ancestors(_without_effects_of(parents, mediators), [outcome])
            and _blocks_back_doors(parents, {treatment}, mediators, covariates)
            and _blocks_back_doors(parents, mediators, {outcome}, covariates | {treatment})
        ):
            return mediators, needed(parents, mediators | {outcome}, covariates, {treatment})
    return None


def minimal_sets(
    parents: Parents, treatment: str, outcome: str, hidden: Set[str]
) -> list[set[str]]:
    """They are the minimal separators of the two in the moral graph of the back-door paths.

    Each leads to others, by moving past one of its members (Kloks and Kratsch's method).
    """
    candidates = _candidates(parents, treatment, outcome, hidden)
    back_doors = _without_effects_of(parents, {treatment})
    graph = MoralGraph(back_doors, ancestors(back_doors, [treatment, outcome]))
    kept = candidates | {treatment, outcome}

    @cache
    def neighbours(name: str) -> frozenset[str]:
        """A path through variables that cannot be adjusted for counts as an edge."""
        return graph.boundary(name, kept - {name})

    if outcome in neighbours(treatment):
        return []
    pending = [graph.boundary(outcome, neighbours(treatment))]
    found = set(pending)
    while pending:
        separator = pending.pop()
        for name in separator - neighbours(outcome):
            other = graph.boundary(outcome, separator | neighbours(name))
            if other not in found:
                found.add(other)
                pending.append(other)
        if len(found) > MOST_SETS:
            raise TooLarge(
                f"There are more than {MOST_SETS:,} minimal adjustment sets. estimate_effect "
                "chooses a set without listing them."
            )
    return sorted(map(set, found), key=lambda names: (len(names), sorted(names)))


def _candidates(parents: Parents, treatment: str, outcome: str, hidden: Set[str]) -> set[str]:
    barred = {outcome, *descendants(parents, treatment), *hidden}
    return ancestors(parents, [treatment, outcome]) - barred


def _blocks_back_doors(
    parents: Parents, causes: Set[str], effects: Set[str], given: Set[str]
) -> bool:
    return d_separated(_without_effects_of(parents, causes), causes, effects, given)


def _without_effects_of(parents: Parents, causes: Set[str]) -> Parents:
    return {name: [p for p in family if p not in causes] for name, family in parents.items()}
