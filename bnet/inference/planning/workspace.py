"""Give each table of a program its place in one array, reusing the places of spent tables."""

from math import frexp
from typing import Final, NamedTuple

from bnet._support.compiler import kernel
from bnet.inference.flat import Records, filled
from bnet.inference.planning.steps import MAX, ONE, SUM

_SIZE_CLASSES: Final = 70
_BLOCK_CELLS: Final = 2**16
_LEAST_WIDTH: Final = 24


class Needs(NamedTuple):
    """What it takes to run a program."""

    cost: float
    """The multiplications, for one row. Infinity if no order was found."""
    steps: int
    width: int
    """The rows that are worked on at once."""
    workspace: int
    largest_step: int
    """The most multiplications in one step."""
    scratch: int
    """The most cells that one step touches. A matrix product may copy them."""
    attempts: int
    """How many attempts at an order its cost would repay."""


@kernel
def measure_needs(steps: Records, rows: int, most_width: int, attempts: int) -> Needs:
    """Also gives each table its address."""
    width = _block_width(steps, min(rows, most_width)) if rows else 1
    shared_price = 1 / max(rows, 1)
    cost, largest_step, scratch = 0.0, 0, 0
    for step in steps:
        # A step that ends a program runs for every block of rows.
        if step.kind > MAX:
            step.varies = rows > 0
        elif step.kind >= SUM:
            repeats = width if step.varies else 1
            cost += step.work * (1.0 if step.varies else shared_price)
            if step.work * repeats > largest_step:
                largest_step = step.work * repeats
            touched = steps[step.left].cells + steps[step.right].cells + step.cells
            if touched * repeats > scratch:
                scratch = touched * repeats
    workspace = _assign_addresses(steps, width)
    return Needs(cost, len(steps), width, workspace, largest_step, scratch, attempts)


@kernel
def _block_width(steps: Records, most: int) -> int:
    """How many rows to work on at once: many, so long as the largest table stays in the cache."""
    largest = 1
    for step in steps:
        largest = max(largest, step.cells * step.varies)
    width = max(_BLOCK_CELLS // largest // _LEAST_WIDTH, 1) * _LEAST_WIDTH
    return max(min(width, most), 1)


@kernel
def _assign_addresses(steps: Records, width: int) -> int:
    """Return the size of the workspace.

    A table that varies has ``width`` numbers for each cell. After its cells comes one more, for
    its exponent. A table that does not vary is made once, and must outlast the blocks that use it.
    """
    count = len(steps)
    last_uses = filled(count, 0)
    last_uses[ONE] = count
    for number, step in enumerate(steps):
        for table in (step.left, step.right):
            if last_uses[table] < count:
                last_uses[table] = count if step.varies > steps[table].varies else number

    # Spent tables wait in a linked list for each power of two, apart from those that vary.
    spent, following = filled(2 * _SIZE_CLASSES, ONE), filled(count, ONE)
    room, lists = filled(count, 0), filled(count, 0)
    size = 0
    for number, step in enumerate(steps):
        if step.kind > MAX:
            continue
        needed = (step.cells + 1) * (width if step.varies else 1)
        chosen = frexp(needed)[1] + _SIZE_CLASSES * step.varies
        larger = chosen if room[spent[chosen]] >= needed and spent[chosen] != ONE else chosen + 1
        old = spent[larger]
        if old == ONE:
            step.address = size
            size += needed
            room[number] = needed
            lists[number] = chosen
        else:
            spent[larger] = following[old]
            step.address = steps[old].address
            room[number] = room[old]
            lists[number] = larger
        for table in (step.left, step.right):
            if last_uses[table] == number:
                following[table] = spent[lists[table]]
                spent[lists[table]] = table
    return size
