"""The steps that bring factors into the workspace, and take the answers out of it."""

from math import frexp, inf, nan
from typing import Final

import numpy as np

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import interpreted_as, kernel
from bnet.inference.execution.memory import Outputs, RowBlock, Sources, StateCodes
from bnet.inference.flat import FlatNetwork, unsigned
from bnet.inference.planning.steps import REPORT, Program, Step

TRUSTED: Final = 1e-270
"""No table holds a number above 1, so each underflow costs a result less than 1e-308. That is
nothing beside a total above this one."""
AMPLE_TOTAL: Final = 1e-30
"""Above this total, even a probability of 1e-240 in an answer has all its digits."""

_RESCALE_BELOW: Final = 1e-30
_MOST_BITS: Final = 900.0
_LEAST_FACTOR: Final = 2.0**-400  # no product of two such numbers can underflow


@kernel
def width_of(table: Step, block: RowBlock) -> int:
    return block.width if table.varies else 1


@kernel
def address_of(table: Step, block: RowBlock, cell: int, row: int) -> int:
    """Where a cell lies for a row of the block. The cell after the last holds the exponent."""
    return table.address + (cell * block.width + row if table.varies else cell)


@kernel
def locate(
    network: FlatNetwork,
    program: Program,
    step: Step,
    sources: Sources,
    block: RowBlock,
    places: Integers,
) -> None:
    """Find the entries of the step's factor that are loaded. A row's entries start at
    ``places[row]``, and each cell's offset from there follows after the rows."""
    sizes, families = network.sizes, network.families
    _, scopes, variables, _ = program
    factor, width = step.place, width_of(step, block)
    first, last = network.family_starts[factor], network.family_starts[factor + 1] - 1
    start = sources.supplied_starts[factor]
    if start < 0:
        start = sources.entry_starts[factor]
    for row in range(width):
        places[row] = start

    stride = 1
    for member in range(last, first - 1, -1):
        variable = families[member]
        is_axis = False
        for axis in range(step.start, step.end):
            is_axis |= variables[scopes[axis]] == variable
        if not is_axis and sizes[variable] > 1:
            last_row = sources.states.shape[1] - 1
            for row in range(width):
                state = sources.states[variable, min(block.first_row + row, last_row)]
                places[row] += stride * state
        stride *= sizes[variable]

    places[width] = 0
    cells = 1
    for axis in range(step.end - 1, step.start - 1, -1):
        variable = variables[scopes[axis]]
        stride, member = 1, last
        while families[member] != variable:
            stride *= sizes[families[member]]
            member -= 1
        ahead = unsigned(cells)
        for cell in range(unsigned(width), unsigned(width + cells * (sizes[variable] - 1))):
            places[cell + ahead] = places[cell] + stride
        cells *= sizes[variable]


@kernel
def load(step: Step, sources: Sources, block: RowBlock, places: Integers) -> None:
    """Copy the entries that ``locate`` found."""
    workspace, entries, width = block.workspace, sources.entries, width_of(step, block)
    last_row = sources.states.shape[1] - 1
    supplied = sources.supplied_starts[step.place] >= 0
    if width == 1 and not supplied:
        _load_one_case(step, entries, workspace, places)
    else:
        for cell in range(step.cells):
            offset, first = places[width + cell], step.address + cell * width
            for row in range(width):
                entry, at = unsigned(places[row] + offset), unsigned(first + row)
                if supplied:
                    workspace[at] = sources.supplied[entry, min(block.first_row + row, last_row)]
                else:
                    workspace[at] = entries[entry]


def _load_at_once(step: Step, entries: Array, workspace: Array, places: Integers) -> None:
    offsets = places[1 : 1 + step.cells]
    workspace[step.address : step.address + step.cells] = entries[places[0] :].take(offsets)


@interpreted_as(_load_at_once)
def _load_one_case(step: Step, entries: Array, workspace: Array, places: Integers) -> None:
    start, address = places[0], step.address
    for cell in range(step.cells):
        workspace[unsigned(address + cell)] = entries[unsigned(start + places[1 + cell])]


@kernel
def load_fitting_states(step: Step, states: StateCodes, block: RowBlock, places: Integers) -> None:
    """The weights of a column with gaps: 1 on a row's state, or on every state in a gap."""
    variable, address, width = step.place - len(states), step.address, width_of(step, block)
    fits, clashes = (0.0, -inf) if block.in_logs else (1.0, 0.0)
    for row in range(width):
        places[row] = states[variable, min(block.first_row + row, states.shape[1] - 1)]
    for state in range(step.cells):
        for row in range(width):
            fitting = (places[row] < 0) | (places[row] == state)
            block.workspace[unsigned(address + state * width + row)] = fits if fitting else clashes


@kernel
def take_out_exponent(program: Program, step: Step, block: RowBlock) -> None:
    """Take a whole power of two out of a table, so that its numbers keep their digits.

    Where plain numbers span too much even so, the exponent is NaN, and spoils all that follows.
    """
    steps, workspace = program.steps, block.workspace
    cells, width = step.cells, width_of(step, block)
    for row in range(width):
        first = address_of(step, block, 0, row)
        highest, least = -inf, inf
        for cell in range(cells):
            value = workspace[unsigned(first + cell * width)]
            highest = max(highest, value)
            least = min(least, value if value else inf)
        if block.in_logs:
            exponent = 0.0 if highest == -inf else np.floor(highest)
            for cell in range(cells):
                workspace[unsigned(first + cell * width)] -= exponent
        elif least < _LEAST_FACTOR:
            exponent = nan
        else:
            mantissa, power = frexp(highest)
            exponent = float(power)
            scale = mantissa / highest if highest else 1.0
            for cell in range(cells):
                workspace[unsigned(first + cell * width)] *= scale
        for table in (steps[step.left], steps[step.right]):
            exponent += workspace[address_of(table, block, table.cells, row)]
        workspace[address_of(step, block, cells, row)] = exponent


@kernel
def add_to_totals(table: Step, block: RowBlock, outputs: Outputs) -> None:
    """In plain numbers, a row that comes near underflow gets a total of 0."""
    totals = outputs.totals
    for row in range(min(block.width, totals.shape[1] - block.first_row)):
        column = block.first_row + row
        factor = block.workspace[address_of(table, block, 0, row)]
        if block.in_logs:
            factor = 2.0**factor
        if block.has_exponents:
            totals[1, column] += block.workspace[address_of(table, block, 1, row)]
        total = totals[0, column] * factor if factor > TRUSTED else 0.0
        if 0 < total < _RESCALE_BELOW or total > 1:
            total, exponent = frexp(total)
            totals[1, column] += exponent
        totals[0, column] = total


@kernel
def report(
    program: Program,
    step: Step,
    sources: Sources,
    block: RowBlock,
    places: Integers,
    outputs: Outputs,
) -> None:
    """Divide a table by its root, and write it out. A row with a total of 0 is left as it was.

    An UNLOAD writes to the places that ``locate`` found.
    """
    steps, workspace = program.steps, block.workspace
    table, root, cells = steps[step.left], steps[step.right], step.cells
    width, stride = width_of(step, block), width_of(table, block)
    whole = step.kind == REPORT
    by_row = whole | (sources.supplied_starts[0 if whole else step.place] >= 0)
    for row in range(min(block.width, outputs.totals.shape[1] - block.first_row)):
        column = block.first_row + row
        divisor = workspace[address_of(root, block, 0, row)]
        exponent, scale = 0.0, 1.0
        if block.has_exponents:
            exponent = workspace[address_of(table, block, cells, row)]
            exponent -= workspace[address_of(root, block, 1, row)]
            scale = 2.0 ** (_MOST_BITS if exponent > _MOST_BITS else exponent)
        first = address_of(table, block, 0, row)
        for cell in range(cells if outputs.totals[0, column] else 0):
            value = workspace[unsigned(first + cell * stride)]
            if block.in_logs:
                value = 2.0 ** min(value - divisor + exponent, _MOST_BITS)
            else:
                value = value / divisor * scale
            place = step.place + cell if whole else places[row] + places[width + cell]
            if by_row:
                outputs.answers[unsigned(place), column] = value
            else:
                outputs.sums[unsigned(place)] += value * sources.weights[column]
