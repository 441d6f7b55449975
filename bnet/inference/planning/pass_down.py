"""The steps that follow the elimination, and read the answer from it.

The product of everything *outside* a table is its partner times the outside of their product.
That is the derivative of the total by the table, and times the table it is the joint of its
variables and the evidence. So one pass down serves all tables at once.
"""

from bnet._support.arrays import Integers
from bnet._support.compiler import kernel
from bnet.inference.flat import FlatNetwork, filled
from bnet.inference.planning.steps import (
    DECIDE,
    LOAD,
    ONE,
    REPORT,
    SUM,
    TOTAL,
    UNLOAD,
    Draft,
    add_step,
)


@kernel
def add_joint(draft: Draft) -> None:
    """The last product summed the joint to its total."""
    total = draft.steps[draft.used[0] - 1].left
    joint = draft.steps[total].left
    add_step(draft, REPORT, joint, total, draft.steps[joint].start, draft.steps[joint].end)


@kernel
def add_decisions(draft: Draft, kind: int) -> None:
    """Go back over the steps of this kind, and fix the variables that each one eliminated."""
    for number in range(draft.used[0] - 1, 0, -1):
        step = draft.steps[number]
        if step.kind == kind and step.summed < step.start:
            add_step(draft, DECIDE, step.left, step.right, step.summed, step.start)


@kernel
def places_in_answer(network: FlatNetwork, asked: Integers, variables: Integers) -> Integers:
    """The marginals lie end to end, as they were asked for. Other variables get -1."""
    by_variable, places = filled(len(network.sizes), -1), filled(len(variables), 0)
    place = 0
    for variable in asked:
        by_variable[variable] = place
        place += network.sizes[variable]
    for turn in range(len(variables)):
        places[turn] = by_variable[variables[turn]]
    return places


@kernel
def add_marginals(draft: Draft, kind: int, places: Integers) -> None:
    """Report each variable that has a place in the answer, from the cheapest table with it."""
    steps, scopes = draft.steps, draft.scopes
    holders, axes = filled(len(places), ONE), filled(len(places), 0)
    prices = filled(len(places), 0)
    for step in steps[: draft.used[0]]:
        for table in (step.left, step.right):
            # The outside of a product is mostly needed anyway, and that of a factor is not.
            price = step.work if steps[table].kind == LOAD else steps[table].cells
            for axis in range(steps[table].start, steps[table].end):
                variable = scopes[axis]
                if places[variable] >= 0 and (holders[variable] == ONE or price < prices[variable]):
                    holders[variable] = table
                    axes[variable] = axis
                    prices[variable] = price
    outsides, roots = _add_outsides(draft, holders)
    for variable in range(len(places)):
        table, axis = holders[variable], axes[variable]
        if table != ONE:
            belief = add_step(draft, kind, table, outsides[table], axis, axis + 1)
            steps[belief].work = steps[table].cells
            report = add_step(draft, REPORT, belief, roots[table], axis, axis + 1)
            steps[report].place = places[variable]


@kernel
def add_unloads(draft: Draft, count: int, beliefs: bool) -> None:
    """For the first ``count`` factors that were loaded, give their outsides or their beliefs."""
    steps = draft.steps
    tables = filled(count, 0)
    for place in range(count):
        tables[place] = place + 1
    outsides, roots = _add_outsides(draft, tables)
    for table in tables:
        start, end = steps[table].start, steps[table].end
        result = outsides[table]
        if beliefs:
            result = table if start == end else add_step(draft, SUM, table, result, start, end)
        unload = add_step(draft, UNLOAD, result, roots[table], start, end)
        steps[unload].place = steps[table].place


@kernel
def _add_outsides(draft: Draft, wanted: Integers) -> tuple[Integers, Integers]:
    """Work out the outsides of the wanted tables. Return, for each table on the way to them, the
    step that gives its outside, and the root of its part of the network."""
    steps, count = draft.steps, draft.used[0]
    needed, outsides, roots = filled(count, 0), filled(count, ONE), filled(count, ONE)
    for table in wanted:
        needed[table] = table != ONE
    for number in range(1, count):
        needed[number] |= needed[steps[number].left] | needed[steps[number].right]
    for number in range(count - 1, 0, -1):
        step = steps[number]
        if step.kind == TOTAL:
            roots[step.left] = step.left
            continue
        for table, partner in ((step.left, step.right), (step.right, step.left)):
            if needed[table]:
                start, end = steps[table].start, steps[table].end
                outsides[table] = add_step(draft, step.kind, outsides[number], partner, start, end)
                steps[outsides[table]].work = step.work
                roots[table] = roots[number]
    return outsides, roots
