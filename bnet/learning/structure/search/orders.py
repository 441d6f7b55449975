"""Search over orders of the variables, which escapes the optima that trap hill climbing.

Rounds alternate between two jobs. A kernel improves the order, with the sets of parents that are
scored. Then the most promising of the sets that it reached have their own neighbours scored.
"""

from graphlib import TopologicalSorter
from math import inf
from typing import NamedTuple

import numpy as np

from bnet._support.compiler import fastest
from bnet.learning.structure.constraints import Constraints
from bnet.learning.structure.scores.families import FamilyScores, Graph
from bnet.learning.structure.search.budget import Budget
from bnet.learning.structure.search.insertion import Kicks, Ordering, improve_order, new_trial
from bnet.learning.structure.search.library import SetLibrary
from bnet.learning.structure.search.parent_sets import WORK_LEFT

_PATIENCE = 5
"""The search ends after this many rounds without a gain,"""
_PATIENCE_PER_ROUND = 0.25
"""and this many more for each round that it took to get there."""
_LEAST_PER_ROUND = 16
_MOST_KICKS_PER_ROUND = 250
_MOVES_PER_KICK = 4
_FEW_GAUSSIANS = 32  # since growing kicks nearly double the time
_WORK_PER_ROUND = 300_000_000  # a fraction of a second, after which the clock is read
_TURNS_PER_CUBE = 3000  # of the number of variables, for a whole search that is interpreted
_LEAST_SHARE = 0.25  # what a round counts for, if its work ran out before its kicks


class StopRule(NamedTuple):
    effort: float
    """Multiplies the patience."""
    negligible_gain: float
    """A smaller one does not renew the patience."""


def search_orders(
    scores: FamilyScores,
    constraints: Constraints,
    start: Graph,
    stop: StopRule,
    random: np.random.Generator,
    budget: Budget,
) -> Graph:
    """A graph that scores at least as well as ``start``."""
    per_round = max(len(start), _LEAST_PER_ROUND)
    kicks = min(per_round, _MOST_KICKS_PER_ROUND)
    library = SetLibrary(scores, constraints, budget)
    chosen = library.restart_from(start)
    if chosen is None:
        return start
    library.add(list(scores.known))
    order = np.array([*TopologicalSorter(dict(enumerate(map(sorted, start)))).static_order()])
    ordering = Ordering(order, 2 * np.argsort(order), chosen)

    # Small kicks seldom free a dense part that points the wrong way. So where new sets are cheap,
    # as among a few Gaussians, kicks grow with each round that gains nothing.
    growth = 1 if 0 < len(library.known.gaussians.groups) <= _FEW_GAUSSIANS else 0
    improve = fastest(improve_order, _TURNS_PER_CUBE * len(start) ** 3)
    least_gain = library.known.tolerance + stop.negligible_gain
    best_total, rounds, last_gain = -inf, 0.0, 0.0
    while rounds - last_gain < stop.effort * (_PATIENCE + _PATIENCE_PER_ROUND * last_gain):
        # To turn an edge round in a large family takes a long chain of new sets.
        parents = library.known.sets["parents"][chosen]
        wanted = library.most_promising(chosen, max(per_round, int(parents @ parents) // 3))
        if library.is_full():
            graph = library.graph_of(chosen)
            if (renumbered := library.restart_from(graph)) is None:
                return graph
            chosen[:] = renumbered
        library.add(wanted)
        if not budget.step():
            break

        library.known.counters[WORK_LEFT] = _WORK_PER_ROUND
        trial = new_trial(ordering, first=int(random.random() * len(start)))
        most_moves = int(_MOVES_PER_KICK * (1 + growth * (rounds - last_gain)))
        done = improve(library.known, ordering, trial, Kicks(kicks, most_moves), random)
        rounds += max(done / kicks, _LEAST_SHARE)
        if (total := library.total(chosen)) > best_total + least_gain:
            best_total, last_gain = total, rounds
    return library.graph_of(chosen)
