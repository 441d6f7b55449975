"""A program: a list of steps, each a few whole numbers. A step's result goes by its number.

A program numbers its variables in the order in which it eliminates them, and every table has its
axes in that order. So the variable that is summed out next is always the first axis.
"""

from dataclasses import dataclass
from itertools import chain, starmap
from operator import attrgetter
from typing import Final, NamedTuple

import numpy as np

from bnet._support.arrays import Integers
from bnet._support.compiler import interpreted_as, kernel
from bnet.inference.flat import Packed, Records, part, record_type

# The kinds of step. The first four make a table.
ONE: Final = 0
"""The number 1. It is step 0, and stands in wherever a step needs no table."""
LOAD: Final = 1
"""The factor at ``place``, cut down to the observed states."""
SUM: Final = 2
"""``left`` times ``right``, summed over the variables that are not in the step's scope."""
MAX: Final = 3
"""The same, with the maximum in place of the sum."""
TOTAL: Final = 4
"""``left`` has no axis left, so it is a factor of the probability of the evidence."""
REPORT: Final = 5
"""``left`` over ``right`` is the part of the answer that starts at ``place``."""
UNLOAD: Final = 6
"""``left`` over ``right`` has a number for each loaded entry of the factor at ``place``."""
DECIDE: Final = 7
"""Given earlier choices, choose the states of the scope that make the product greatest."""

KIND_NAMES = ("one", "load", "sum", "max", "total", "report", "unload", "decide")

_BEYOND_ANY_MEMORY: Final = 2.0**60


@dataclass(slots=True, repr=False, eq=False)
class Step:
    """Its scope is ``scopes[start:end]``. On the way up, it eliminates ``scopes[summed:start]``."""

    kind: int = ONE
    left: int = ONE
    right: int = ONE
    place: int = 0
    summed: int = 0
    start: int = 0
    end: int = 0
    cells: int = 0
    work: int = 0
    """The multiplications, for one row."""
    varies: int = 0
    """1 if the result differs from row to row."""
    address: int = 0
    """Where the result lies in the workspace."""


STEP: Final = record_type(Step)
_fields_of = attrgetter(*Step.__annotations__)


class Program(NamedTuple):
    steps: Records
    scopes: Integers
    variables: Integers
    """The network's number for each of the program's variables."""
    sizes: Integers


class Draft(NamedTuple):
    """A program that is being written."""

    steps: Records
    scopes: Integers
    sizes: Integers
    used: Integers
    """How many steps there are so far, and how much of ``scopes`` they take."""


@interpreted_as(lambda count: [None] * count)
def room_for_steps(count: int) -> Records:
    return np.empty(count, STEP)


def _new_step(steps: list[Step], number: int) -> Step:
    steps[number] = Step()
    return steps[number]


@interpreted_as(_new_step)
def _blank_step(steps: Records, number: int) -> Step:
    """The step with this number, where the fields that only some steps use are 0."""
    step: Step = steps[number]
    step.place = step.varies = step.address = 0
    return step


@kernel
def add_step(draft: Draft, kind: int, left: int, right: int, start: int, end: int) -> int:
    """Add a step whose scope is already in ``scopes``, and return its number."""
    steps = draft.steps
    number = int(draft.used[0])
    draft.used[0] += 1
    cells = 1.0
    for place in range(start, end):
        cells *= draft.sizes[draft.scopes[place]]
    step = _blank_step(steps, number)
    step.kind = kind
    step.left = left
    step.right = right
    step.summed = step.start = start
    step.end = end
    step.cells = step.work = int(cells if cells < _BEYOND_ANY_MEMORY else _BEYOND_ANY_MEMORY)
    step.varies = steps[left].varies | steps[right].varies
    return number


@kernel
def pack_program(steps: Records, scopes: Integers, variables: Integers, sizes: Integers) -> Packed:
    arrays = _as_numbers(steps), scopes, variables, sizes
    end = len(arrays) + 1
    packed = np.empty(end + len(arrays[0]) + len(scopes) + len(variables) + len(sizes), np.int64)
    packed[0] = end
    for number, array in enumerate(arrays):
        _copy(array, packed[end : end + len(array)])
        end += len(array)
        packed[number + 1] = end
    return packed


@interpreted_as(lambda steps: np.fromiter(chain(*map(_fields_of, steps)), np.int64))
def _as_numbers(steps: Records) -> Integers:
    return steps.view(np.int64)


@interpreted_as(lambda source, target: np.copyto(target, np.asarray(source, np.int64)))
def _copy(source: Integers, target: Integers) -> None:
    """Assigning to a slice would take seconds to compile."""
    for place in range(len(source)):
        target[place] = source[place]


def program_arrays(packed: Packed) -> Program:
    return Program(part(packed, 0).view(STEP), part(packed, 1), part(packed, 2), part(packed, 3))


def step_at(program: Program, number: int) -> Step:
    """One step of ``program_arrays`` as an object."""
    return Step(*program.steps.item(number))


def _program_lists(packed: Packed) -> Program:
    lines = part(packed, 0).reshape(-1, len(Step.__annotations__)).tolist()
    others = [part(packed, number).tolist() for number in (1, 2, 3)]
    return Program._make([list(starmap(Step, lines)), *others])


unpack_program = interpreted_as(_program_lists)(program_arrays)
"""For kernels. The interpreter gets lists, and a ``Step`` for each record."""
