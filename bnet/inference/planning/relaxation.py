"""A plan that maximises some variables before others are summed out, which gives an upper bound."""

from collections.abc import Collection
from math import inf

import numpy as np

from bnet.inference.flat import by_item, unpack_network
from bnet.inference.planning.contraction import Contraction
from bnet.inference.planning.elimination import eliminate
from bnet.inference.planning.ordering import HOPELESS_COST, begin_draft, list_factors
from bnet.inference.planning.pattern import BEST_IN_ORDER, JOINT
from bnet.inference.planning.pruning import prune
from bnet.inference.planning.steps import MAX, SUM, pack_program
from bnet.inference.planning.workspace import measure_needs


def relaxed(total: Contraction, order: list[int], maximised: Collection[int]) -> Contraction | None:
    """The plan of a ``total`` in another order, with maxima over some variables in place of sums.

    None if that order is hopeless.
    """
    network, pattern = unpack_network(by_item(total.network)), total.pattern
    roles, nothing = by_item(pattern.roles(len(network.sizes))), np.zeros(0, np.int64)
    factors = list_factors(network, roles, nothing, JOINT, prune(network, roles, nothing), True)
    numbers = {variable: number for number, variable in enumerate(factors.variables)}
    draft = begin_draft(factors, np.array([numbers[v] for v in order]), len(order))
    # This goal takes out one variable a step, so that each step can have a kind of its own.
    if eliminate(draft, BEST_IN_ORDER, 0, 1.0, HOPELESS_COST, inf) == inf:
        return None
    steps, scopes = draft.steps[: draft.used[0]], draft.scopes[: draft.used[1]]
    for step in steps:
        takes_out_one = step.kind == MAX and step.summed < step.start
        if step.kind == MAX and not (takes_out_one and order[scopes[step.summed]] in maximised):
            step.kind = SUM
    needs = measure_needs(steps, pattern.rows, pattern.width, 0)
    program = pack_program(steps, scopes, np.array(order), draft.sizes)
    return Contraction(total.network, pattern, program, needs)
