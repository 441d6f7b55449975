"""Choose an elimination order, searching for as long as a better one could repay the search."""

from math import frexp, inf
from typing import Final, NamedTuple

from bnet._support.arrays import Integers
from bnet._support.compiler import kernel
from bnet.inference.flat import FlatNetwork, family_of, filled, unfilled
from bnet.inference.planning.elimination import eliminate
from bnet.inference.planning.least_fill import least_fill_order
from bnet.inference.planning.pattern import BEST, BEST_IN_ORDER, JOINT, OBSERVED, SUPPLIED, WEIGHTED
from bnet.inference.planning.steps import LOAD, ONE, Draft, add_step, room_for_steps

HOPELESS_COST: Final = 2.0**54
"""An order is dropped as soon as it takes this many multiplications."""
ATTEMPT_PRICE: Final = 1000
"""What one more attempt costs for each factor, in multiplications. Effort is counted, not timed,
so that a question always gets the same plan."""
PRICE_ALONG_ROWS: Final = 0.25
"""Of a multiplication, against one in a single case's short loops."""

_MOST_AXES: Final = 64
LUCK: Final = 0.2  # the share of the cost that more random attempts can be hoped to save
_OUT_OF_REACH: Final = 2.0**42
_UNSEEN: Final = -1


class Factors(NamedTuple):
    """The factors of a question, on their unobserved variables, which are numbered afresh."""

    places: Integers
    varying: Integers
    starts: Integers
    scopes: Integers
    variables: Integers
    """The network's numbers, farthest from the question first. Where the network has few loops,
    that is a good order."""
    sizes: Integers
    summed: int
    """How many are summed out. The rest are maximised over, or make up the joint."""


@kernel
def list_factors(
    network: FlatNetwork,
    roles: Integers,
    asked: Integers,
    goal: int,
    tables: Integers,
    by_row: bool,
) -> Factors:
    """The tables, and then the weights on their variables."""
    count = len(roles)
    variables, summed = _number_variables(network, roles, asked, goal, tables)
    numbers, sizes = filled(count, _UNSEEN), filled(len(variables), 0)
    for number in range(len(variables)):
        numbers[variables[number]] = number
        sizes[number] = network.sizes[variables[number]]

    places = filled(2 * len(tables), 0)
    factors = len(tables)
    for factor in range(len(tables)):
        places[factor] = tables[factor]
        if roles[tables[factor]] & (WEIGHTED | OBSERVED) == WEIGHTED:
            places[factors] = count + tables[factor]
            factors += 1

    varying, starts = filled(factors, 0), filled(factors + 1, 0)
    scopes = unfilled(len(network.families))
    for factor in range(factors):
        place, end = places[factor], starts[factor]
        varies = place >= count or roles[place] & SUPPLIED != 0
        for variable in family_of(network, place):
            if numbers[variable] == _UNSEEN:
                varies |= network.sizes[variable] > 1
            else:
                scopes[end] = numbers[variable]
                end += 1
        varying[factor] = by_row and varies
        starts[factor + 1] = end
    return Factors(places[:factors], varying, starts, scopes, variables, sizes, summed)


@kernel
def _number_variables(
    network: FlatNetwork, roles: Integers, asked: Integers, goal: int, tables: Integers
) -> tuple[Integers, int]:
    """The variables that are summed out, and then the rest; and how many the first are."""
    seen, late = filled(len(roles), 0), filled(len(roles), 0)
    nearest_first = filled(len(tables), 0)
    count = 0
    for table in tables:
        for variable in family_of(network, table):
            if not (seen[variable] or roles[variable] & OBSERVED):
                nearest_first[count] = variable
                count += 1
            seen[variable] = 1
    if goal in (JOINT, BEST, BEST_IN_ORDER):
        for variable in asked:
            late[variable] = seen[variable] and (goal == JOINT or not roles[variable] & OBSERVED)

    variables = filled(count + len(asked), 0)
    farthest_first = nearest_first[:count][::-1]
    end = 0
    for variable in farthest_first:
        if not late[variable]:
            variables[end] = variable
            end += 1
    summed = end
    for place in range(count if goal == BEST else len(asked)):
        variable = farthest_first[place] if goal == BEST else asked[place]
        if late[variable]:
            variables[end] = variable
            end += 1
    return variables[:end], summed


@kernel
def cheapest_elimination(
    network: FlatNetwork, factors: Factors, goal: int, row_price: float, attempts: int
) -> tuple[Draft, Integers, float]:
    """The steps, the order and the cost of the best attempt. The cost may be infinite."""
    count, summed = len(factors.sizes), factors.summed
    free = count if goal == BEST else summed
    price = ATTEMPT_PRICE * len(factors.places)
    best_order = filled(count, 0)
    for variable in range(count):
        best_order[variable] = variable
    best = begin_draft(factors, best_order, count)
    least = eliminate(best, goal, summed, row_price, HOPELESS_COST, inf)

    for attempt in range(1, attempts):
        if attempt * price > least * (1 if attempt == 1 else LUCK):
            break
        if attempt > 2 and least > _OUT_OF_REACH * row_price:
            break
        most_cost = min(least - 1, HOPELESS_COST)
        if attempt == 2:
            order = _sweep(network, factors, free)
        else:
            seed = attempt - 2 if attempt > 2 else 0
            widest = frexp(most_cost)[1]  # every axis at least doubles a table
            order = least_fill_order(
                factors.starts, factors.scopes, factors.sizes, summed, free, seed, widest
            )
        if len(order) == count:
            draft = begin_draft(factors, order, count)
            cost = eliminate(draft, goal, summed, row_price, most_cost, inf)
            if cost < inf:
                best, best_order, least = draft, order, cost
    return best, best_order, least


@kernel
def _sweep(network: FlatNetwork, factors: Factors, free: int) -> Integers:
    """The order from the roots down, which suits grids and models of time."""
    count = len(factors.sizes)
    numbers, order = filled(len(network.sizes), count), filled(count, 0)
    for number in range(count):
        numbers[factors.variables[number]] = order[number] = number
    early, late = 0, factors.summed
    for variable in network.parents_first:
        if numbers[variable] < factors.summed:
            order[early] = numbers[variable]
            early += 1
        elif numbers[variable] < free:
            order[late] = numbers[variable]
            late += 1
    return order


@kernel
def begin_draft(factors: Factors, order: Integers, eliminations: int) -> Draft:
    """Begin a program that loads the factors, with their variables numbered in this order.

    It has room to eliminate a variable that many times.
    """
    count, loads = len(order), len(factors.places)
    turns, sizes = filled(count, 0), filled(count, 0)
    for turn in range(count):
        turns[order[turn]] = turn
        sizes[turn] = factors.sizes[order[turn]]
    steps = room_for_steps(8 * (loads + eliminations + 1))
    scopes = unfilled(factors.starts[-1] + _MOST_AXES * (loads + eliminations))
    draft = Draft(steps, scopes, sizes, filled(2, 0))
    add_step(draft, ONE, ONE, ONE, 0, 0)
    for factor in range(loads):
        start, end = factors.starts[factor], factors.starts[factor + 1]
        for place in range(start, end):  # an insertion sort
            turn = turns[factors.scopes[place]]
            while place > start and scopes[place - 1] > turn:
                scopes[place] = scopes[place - 1]
                place -= 1
            scopes[place] = turn
        step = add_step(draft, LOAD, ONE, ONE, start, end)
        steps[step].place = factors.places[factor]
        steps[step].varies = factors.varying[factor]
    draft.used[1] = factors.starts[loads]
    return draft
