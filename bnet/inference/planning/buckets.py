"""The buckets of variable elimination, and the products of the tables that wait in them."""

from math import inf
from typing import Final, NamedTuple

from bnet._support.arrays import Integers
from bnet._support.compiler import kernel
from bnet.inference.flat import filled
from bnet.inference.planning.steps import ONE, TOTAL, Draft, Step, add_step

_MOST_COMPARED: Final = 12  # a hub's bucket may hold thousands of tables


class Buckets(NamedTuple):
    """For each variable, a queue of tables as a linked list that ends in ONE.

    A product joins the back of its queue, so many like tables meet in a balanced tree, which
    rounds less than a chain.
    """

    following: Integers
    """The table after each table. The entries from ``first_bucket`` on start the queues."""
    first_bucket: int
    backs: Integers
    """The last entry of each queue."""
    holder_counts: Integers
    """How many waiting tables hold each variable."""


@kernel
def empty_buckets(draft: Draft, count: int, splits: bool) -> Buckets:
    """The tables of any variable after the first ``count`` wait in the last bucket."""
    variables = len(draft.sizes)
    most_steps = 2 * draft.used[0] + variables + (len(draft.steps) if splits else 0)
    backs = filled(count, 0)
    for bucket in range(count):
        backs[bucket] = most_steps + bucket
    return Buckets(filled(most_steps + variables, ONE), most_steps, backs, filled(variables, 0))


@kernel
def has_tables(buckets: Buckets, variable: int) -> bool:
    return bool(buckets.following[buckets.first_bucket + variable] != ONE)


@kernel
def put(draft: Draft, buckets: Buckets, table: int) -> None:
    """Let a table wait for its first variable. Without one, it is a factor of the total."""
    start, end = draft.steps[table].start, draft.steps[table].end
    if start == end:
        add_step(draft, TOTAL, table, ONE, start, end)
        return
    for place in range(start, end):
        buckets.holder_counts[draft.scopes[place]] += 1
    bucket = min(draft.scopes[start], len(buckets.backs) - 1)
    buckets.following[buckets.backs[bucket]] = table
    buckets.backs[bucket] = table


@kernel
def take_partner(
    draft: Draft, buckets: Buckets, variable: int, table: int, row_price: float, most_price: float
) -> tuple[int, float]:
    """Take out the table that is cheapest to multiply by this one, or else ONE.

    Also returns the price of that product. The partner of ONE is the smallest table.
    """
    previous = before_best = buckets.first_bucket + variable
    least = inf
    for _ in range(_MOST_COMPARED):
        candidate = buckets.following[previous]
        if candidate == ONE:
            break
        price = _price(draft, draft.steps[table], draft.steps[candidate], row_price)
        if price < least:
            least = price
            before_best = previous
        previous = candidate
    best = buckets.following[before_best] if least < inf and least <= most_price else ONE
    if best == ONE:
        least = _price(draft, draft.steps[table], draft.steps[ONE], row_price)
    else:
        buckets.following[before_best] = buckets.following[best]
    back = buckets.backs[variable]  # inside the branch, numba would count references to it
    buckets.backs[variable] = before_best if best == back else back
    for place in range(draft.steps[best].start, draft.steps[best].end):
        buckets.holder_counts[draft.scopes[place]] -= 1
    return best, least


@kernel
def _price(draft: Draft, left: Step, right: Step, row_price: float) -> float:
    scopes = draft.scopes
    price = float(right.cells)
    other = right.start
    for place in range(left.start, left.end):
        while other < right.end and scopes[other] < scopes[place]:
            other += 1
        if other == right.end or scopes[other] != scopes[place]:
            price *= draft.sizes[scopes[place]]
    return price * row_price if left.varies | right.varies else price


@kernel
def add_product(
    draft: Draft, buckets: Buckets, kind: int, left: int, right: int, stay_from: int
) -> int:
    """Add the step that multiplies two tables and eliminates the leading variables that no other
    table holds. The variables from ``stay_from`` on stay in any case.

    A table with no partner always loses its first variable.
    """
    steps, scopes, sizes, used = draft
    first = start = end = used[1]
    in_left, left_end = steps[left].start, steps[left].end
    in_right, right_end = steps[right].start, steps[right].end
    work = 1
    while in_left < left_end or in_right < right_end:
        from_left = scopes[in_left] if in_left < left_end else len(sizes)
        from_right = scopes[in_right] if in_right < right_end else len(sizes)
        variable = scopes[end] = from_left if from_left < from_right else from_right
        in_left += from_left == variable
        in_right += from_right == variable
        work *= sizes[variable]
        is_free = not buckets.holder_counts[variable] or (right == ONE and end == first)
        if start == end and variable < stay_from and is_free:
            start += 1
        end += 1
    used[1] = end
    product = add_step(draft, kind, left, right, start, end)
    steps[product].summed = first
    steps[product].work = work
    return product
