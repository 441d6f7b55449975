"""Turn the pattern of a question into a contraction, which can then be run with any values."""

from math import inf
from typing import Any

import numpy as np

from bnet._support.arrays import Integers
from bnet._support.compiler import count_work, fastest, kernel
from bnet.inference.flat import Packed, by_item, filled, unpack_network, variable_count
from bnet.inference.planning.contraction import Contraction
from bnet.inference.planning.elimination import eliminate
from bnet.inference.planning.ordering import (
    ATTEMPT_PRICE,
    LUCK,
    PRICE_ALONG_ROWS,
    begin_draft,
    cheapest_elimination,
    list_factors,
)
from bnet.inference.planning.pass_down import (
    add_decisions,
    add_joint,
    add_marginals,
    add_unloads,
    places_in_answer,
)
from bnet.inference.planning.pattern import (
    BELIEFS,
    BEST,
    BEST_BOUNDS,
    CONDITIONALS,
    DERIVATIVES,
    JOINT,
    MARGINALS,
    Pattern,
)
from bnet.inference.planning.pruning import prune
from bnet.inference.planning.steps import MAX, SUM, pack_program
from bnet.inference.planning.workspace import Needs, measure_needs

QUICK_ATTEMPTS = 3
"""The order that pruning gives, the order of least fill, and a sweep from the roots down."""
PRICE_PER_STEP = 300
"""What it costs to plan or to start a step, in multiplications."""
PRICE_PER_PLAN = 60_000

_MOST_EFFORT = 400_000_000  # in multiplications
_MINI_BUCKET_SHARE = 1 / 2000  # the most work in one product, against all the exact work
_WORK_PER_STEP = 35  # to plan in the interpreter
_WORK_PER_ATTEMPT = 150  # for each factor


def plan_contraction(network: Packed, pattern: Pattern, attempts: int) -> Contraction:
    """The best plan from at most this many attempts at an order.

    Its pattern no longer asks about an observed variable that none of its tables holds.
    """
    goal, asked, observed, _, _, weighted, _, rows, width = pattern
    count = variable_count(network)
    factors = min(count, 10 * (len(asked) + len(observed) + len(weighted)))
    search = _WORK_PER_ATTEMPT * factors * max(attempts - QUICK_ATTEMPTS, 0)
    write = fastest(_write_from_python, search + _WORK_PER_STEP * len(asked))
    roles = pattern.roles(count)
    program, needs = write(network, roles, np.array(asked, np.int64), goal, rows, width, attempts)
    plan = Contraction(network, pattern, program, Needs._make(needs))
    if write is _write_from_python:  # only now is the size of the job known
        count_work(write, _WORK_PER_STEP * plan.needs.steps + count)
    if goal != JOINT or set(asked).isdisjoint(observed):
        return plan
    axes = tuple(filter(set(plan.variables).__contains__, asked))
    return Contraction(network, Pattern(goal, axes, *pattern[2:]), program, plan.needs)


@kernel
def _write_from_python(*arguments: Any) -> tuple[Packed, tuple[Any, ...]]:
    """numba compiles a kernel's callees twice if both Python and another kernel call it."""
    return write_program(*arguments)


@kernel
def write_program(
    packed: Packed,
    roles: Integers,
    asked: Integers,
    goal: int,
    rows: int,
    width: int,
    attempts: int,
) -> tuple[Packed, tuple[Any, ...]]:
    """Prune, order, eliminate, and add the steps that read the answer.

    Returns the program and its ``Needs``, as a plain tuple, which leaves compiled code faster.
    """
    network = unpack_network(by_item(packed))
    roles = by_item(roles)
    asked = by_item(asked)
    tables = prune(network, roles, asked)
    exact_goal = BEST if goal == BEST_BOUNDS else goal
    factors = list_factors(network, roles, asked, exact_goal, tables, rows > 0)
    row_price = max(rows * PRICE_ALONG_ROWS, 1.0)
    draft, order, price = cheapest_elimination(network, factors, exact_goal, row_price, attempts)
    variables = filled(len(order), 0)
    for turn in range(len(order)):
        variables[turn] = factors.variables[order[turn]]
    if price == inf:
        nothing = pack_program(draft.steps[:0], order[:0], variables, draft.sizes)
        return nothing, Needs(inf, 0, 1, 0, 0, 0, 0)[:]

    if goal == BEST_BOUNDS:
        draft = begin_draft(factors, order, factors.starts[-1])
        eliminate(draft, BEST, factors.summed, row_price, inf, price * _MINI_BUCKET_SHARE)
    kind = MAX if goal >= BEST else SUM
    if goal == JOINT and factors.summed < len(order):
        add_joint(draft)
    elif goal in (MARGINALS, BEST_BOUNDS):
        add_marginals(draft, kind, places_in_answer(network, asked, variables))
    elif goal in (BELIEFS, DERIVATIVES):
        add_unloads(draft, len(tables) if goal == BELIEFS else len(factors.places), goal == BELIEFS)
    elif goal >= CONDITIONALS:
        add_decisions(draft, kind)
    steps, scopes = draft.steps[: draft.used[0]], draft.scopes[: draft.used[1]]
    worthwhile = min(LUCK * price, _MOST_EFFORT) / ATTEMPT_PRICE / (len(factors.places) + 1)
    needs = measure_needs(steps, rows, width, int(worthwhile))
    return pack_program(steps, scopes, variables, draft.sizes), needs[:]
