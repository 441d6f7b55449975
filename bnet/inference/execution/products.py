"""One step in loops: multiply two tables, and sum or maximise over some of their axes."""

from math import inf, log1p
from typing import Final

import numpy as np

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import interpreted_as, kernel
from bnet._support.limits import CELL_BYTES
from bnet.inference.execution.matrices import multiply_as_matrices
from bnet.inference.execution.memory import RowBlock
from bnet.inference.flat import unsigned
from bnet.inference.planning.steps import MAX, SUM, Program, Step

# An axis of a step has a length, a stride in each of the three tables, a layout that says which of
# them hold it, and a position in its loop.
_LENGTH, _IN_LEFT, _IN_RIGHT, _IN_RESULT, _LAYOUT, _POSITION = range(6)
_LEFT, _RIGHT, _RESULT = 4, 2, 1
_RUN_LAYOUTS: Final = (_LEFT | _RESULT, _RIGHT | _RESULT, _LEFT | _RIGHT | _RESULT)
_INNER: Final = -2  # takes the place of the layout of an axis that the inner loops cover

# The lines of the offsets: of the result's cells, and of the terms of one cell, in each table.
_CELLS_LEFT, _CELLS_RIGHT, _TERMS_LEFT, _TERMS_RIGHT = range(4)

_MOST_AXES: Final = 66
_LONG_RUN: Final = 24  # cells in a row, for which vector instructions pay
_LONGEST_RUN: Final = 512
_LONGEST_AXIS: Final = 64
_MANY_CELLS: Final = 8
_AMPLE_CELLS: Final = 100
_MOST_LISTED: Final = 1024
_MOST_TERMS_AT_ONCE: Final = 5000  # in the interpreter, beyond which matrices are quicker
_LOG2_E: Final = 1.4426950408889634


@kernel
def new_scratch() -> tuple[Integers, Integers]:
    """Room for the axes of any step, and for the offsets of its inner loops."""
    return np.empty((2 * _MOST_AXES, 6), np.int64), np.empty((4, _MOST_LISTED), np.int64)


def _multiply_at_once(program: Program, step: Step, block: RowBlock, *_: object) -> None:
    """All tables have their axes in one order, so numpy can line them up by axes of length 1."""
    steps, scopes, _variables, sizes = program
    workspace, _first_row, width, in_logs, _has_exponents = block
    tables = steps[step.left], steps[step.right], step
    is_large = step.kind == SUM and step.work * (width if step.varies else 1) > _MOST_TERMS_AT_ONCE
    if is_large and multiply_as_matrices(workspace, program, tables, width, in_logs):
        return
    left, right, result = [scopes[table.start : table.end] for table in tables]
    axes = sorted({*left, *right, *result})
    views = []
    for table in tables:
        shape = [1] * len(axes)
        for variable in scopes[table.start : table.end]:
            shape[axes.index(variable)] = sizes[variable]
        if step.varies:
            shape.append(width if table.varies else 1)
        views.append(np.ndarray(shape, float, workspace, CELL_BYTES * table.address))
    terms = views[0] + views[1] if in_logs else views[0] * views[1]
    dropped = tuple([axis for axis, variable in enumerate(axes) if variable not in result])
    combine = np.maximum if step.kind == MAX else np.logaddexp2 if in_logs else np.add
    views[2][...] = combine.reduce(terms, dropped, keepdims=True) if dropped else terms


@interpreted_as(_multiply_at_once)
def multiply(
    program: Program,
    step: Step,
    block: RowBlock,
    axes: Integers,
    offsets: Integers,
    part: int,
    parts: int,
) -> None:
    """Work out one of ``parts`` shares of a step's result.

    The inner loop runs along the result's last axis if that is long, and otherwise through lists of
    offsets. The other axes turn like the wheels of an odometer.
    """
    steps, cells = program.steps, block.workspace
    maximise = step.kind == MAX
    count = _line_up(program, step, block.width, axes)
    layout, length = axes[0, _LAYOUT], axes[0, _LENGTH]
    is_run = length >= _LONG_RUN and layout in _RUN_LAYOUTS and not block.in_logs
    if is_run:
        axes[0, _LAYOUT] = _INNER
        made, terms = length, 1
    else:
        made = _list_offsets(axes, count, _RESULT, _AMPLE_CELLS, offsets, _CELLS_LEFT)
        ample = _AMPLE_CELLS if made < _MANY_CELLS else _MANY_CELLS
        terms = _list_offsets(axes, count, 0, ample, offsets, _TERMS_LEFT)
    wheels, summed_turns, kept_turns = _set_wheels(axes, count)

    first, last = 0, kept_turns
    left, right, result = steps[step.left].address, steps[step.right].address, step.address
    if parts > 1:
        first, last = kept_turns * part // parts, kept_turns * (part + 1) // parts
        turn = first * summed_turns
        for wheel in range(_MOST_AXES, wheels):
            turn, axes[wheel, _POSITION] = divmod(turn, axes[wheel, _LENGTH])
            left += axes[wheel, _POSITION] * axes[wheel, _IN_LEFT]
            right += axes[wheel, _POSITION] * axes[wheel, _IN_RIGHT]
            result += axes[wheel, _POSITION] * axes[wheel, _IN_RESULT]

    for _ in range(first, last):
        for place in range(made):
            cells[unsigned(result + place)] = -inf if block.in_logs else 0.0
        for _ in range(summed_turns):
            if not is_run:
                _by_offsets(
                    cells, left, right, result, offsets, made, terms, maximise, block.in_logs
                )
            elif layout == _LEFT | _RIGHT | _RESULT:
                _pairwise(cells, left, right, result, length, maximise)
            else:
                source, fixed = (left, right) if layout & _LEFT else (right, left)
                factor = cells[unsigned(fixed)]
                if factor:
                    _scaled(cells, source, factor, result, length, maximise)
            for wheel in range(_MOST_AXES, wheels):
                axes[wheel, _POSITION] += 1
                wraps = axes[wheel, _POSITION] == axes[wheel, _LENGTH]
                move = 1 - axes[wheel, _LENGTH] if wraps else 1
                left += move * axes[wheel, _IN_LEFT]
                right += move * axes[wheel, _IN_RIGHT]
                result += move * axes[wheel, _IN_RESULT]
                if not wraps:
                    break
                axes[wheel, _POSITION] = 0


@kernel
def _line_up(program: Program, step: Step, width: int, axes: Integers) -> int:
    """List the step's axes from the last, which is that of the rows. Neighbours that lie alike in
    all three tables become one. Return how many there are."""
    steps, scopes = program.steps, program.scopes
    left, right = steps[step.left], steps[step.right]
    in_left, in_right, in_result = left.end, right.end, step.end
    has_left, has_right, has_result = left.varies, right.varies, step.varies
    size = width if has_result else 1
    left_stride = right_stride = result_stride = 1
    count, layout = 0, -1
    while True:
        previous, layout = layout, _LEFT * has_left + _RIGHT * has_right + _RESULT * has_result
        longest = _LONGEST_RUN if count == 1 else _LONGEST_AXIS
        if layout == previous and axes[count - 1, _LENGTH] * size <= longest:
            axes[count - 1, _LENGTH] *= size
        else:
            count -= count == 1 and axes[0, _LENGTH] == 1
            axes[count, _LENGTH] = size
            axes[count, _IN_LEFT] = left_stride * has_left
            axes[count, _IN_RIGHT] = right_stride * has_right
            axes[count, _IN_RESULT] = result_stride * has_result
            axes[count, _LAYOUT] = layout
            count += 1
        left_stride *= size if has_left else 1
        right_stride *= size if has_right else 1
        result_stride *= size if has_result else 1

        from_left = scopes[in_left - 1] if in_left > left.start else -1
        from_right = scopes[in_right - 1] if in_right > right.start else -1
        from_result = scopes[in_result - 1] if in_result > step.start else -1
        variable = max(from_left, from_right, from_result)
        if variable < 0:
            return count
        size = program.sizes[variable]
        has_left, has_right = int(from_left == variable), int(from_right == variable)
        has_result = int(from_result == variable)
        in_left -= has_left
        in_right -= has_right
        in_result -= has_result


@kernel
def _list_offsets(
    axes: Integers, count: int, kept: int, ample: int, offsets: Integers, line: int
) -> int:
    """List where the cells of the last few axes lie in each table, and return how many they are.

    The axes are those that the result has if ``kept``, and otherwise those that it lacks.
    """
    offsets[line, 0] = offsets[line + 1, 0] = 0
    length = 1
    has_room = True
    for axis in range(count):
        suits = (axes[axis, _LAYOUT] != _INNER) & (axes[axis, _LAYOUT] & _RESULT == kept)
        longer = length * axes[axis, _LENGTH]
        has_room &= (not suits) | ((length < ample) & (longer <= _MOST_LISTED))
        if suits & has_room:
            left_stride, right_stride = axes[axis, _IN_LEFT], axes[axis, _IN_RIGHT]
            for place in range(longer - length):
                later = unsigned(place + length)
                offsets[line, later] = offsets[line, place] + left_stride
                offsets[line + 1, later] = offsets[line + 1, place] + right_stride
            axes[axis, _LAYOUT] = _INNER
            length = longer
    return length


@kernel
def _set_wheels(axes: Integers, count: int) -> tuple[int, int, int]:
    """Copy the outer axes to the lines from ``_MOST_AXES`` on, with those that are summed over
    first, so that each part of the result is finished while it is in the cache.

    Returns the end of those lines, and the turns of the summed axes and of the others.
    """
    wheel, summed_turns, kept_turns = _MOST_AXES, 1, 1
    for kept in range(2):
        for axis in range(count):
            if axes[axis, _LAYOUT] != _INNER and axes[axis, _LAYOUT] & _RESULT == kept:
                for column in range(_LAYOUT):
                    axes[wheel, column] = axes[axis, column]
                axes[wheel, _POSITION] = 0
                wheel += 1
                if kept:
                    kept_turns *= axes[axis, _LENGTH]
                else:
                    summed_turns *= axes[axis, _LENGTH]
    return wheel, summed_turns, kept_turns


@kernel
def _pairwise(
    cells: Array, left: int, right: int, result: int, length: int, maximise: bool
) -> None:
    for place in range(length):
        at = unsigned(result + place)
        term = cells[unsigned(left + place)] * cells[unsigned(right + place)]
        cells[at] = _combine(cells[at], term, maximise)


@kernel
def _scaled(
    cells: Array, source: int, factor: float, result: int, length: int, maximise: bool
) -> None:
    for place in range(length):
        at = unsigned(result + place)
        cells[at] = _combine(cells[at], cells[unsigned(source + place)] * factor, maximise)


@kernel
def _by_offsets(
    cells: Array,
    left: int,
    right: int,
    result: int,
    offsets: Integers,
    made: int,
    terms: int,
    maximise: bool,
    in_logs: bool,
) -> None:
    """Where there are enough cells, they are the inner loop, which takes two terms at a time."""
    if made >= _MANY_CELLS and not in_logs:
        for pair in range(terms >> 1):
            i, j = _term(left, right, offsets, 2 * pair)
            k, m = _term(left, right, offsets, 2 * pair + 1)
            for cell in range(made):
                first = _product(cells, i, j, offsets, cell, False)
                second = _product(cells, k, m, offsets, cell, False)
                at = unsigned(result + cell)
                cells[at] = _combine(cells[at], _combine(first, second, maximise), maximise)
        i, j = _term(left, right, offsets, terms - 1)
        for cell in range(made if terms & 1 else 0):
            at = unsigned(result + cell)
            cells[at] = _combine(cells[at], _product(cells, i, j, offsets, cell, False), maximise)
    else:
        for cell in range(made):
            total = cells[unsigned(result + cell)]
            for term in range(terms):
                i, j = _term(left, right, offsets, term)
                product = _product(cells, i, j, offsets, cell, in_logs)
                if in_logs and not maximise:
                    total = _add_logs(total, product)
                else:
                    total = _combine(total, product, maximise)
            cells[unsigned(result + cell)] = total


@kernel
def _term(left: int, right: int, offsets: Integers, term: int) -> tuple[int, int]:
    """Where the first cell finds this term's two factors."""
    return left + offsets[_TERMS_LEFT, term], right + offsets[_TERMS_RIGHT, term]


@kernel
def _product(
    cells: Array, left: int, right: int, offsets: Integers, cell: int, in_logs: bool
) -> float:
    x = cells[unsigned(left + offsets[_CELLS_LEFT, unsigned(cell)])]
    y = cells[unsigned(right + offsets[_CELLS_RIGHT, unsigned(cell)])]
    return float(x + y if in_logs else x * y)


@kernel
def _combine(total: float, term: float, maximise: bool) -> float:
    return (term if term > total else total) if maximise else total + term


@kernel
def _add_logs(a: float, b: float) -> float:
    low, high = min(a, b), max(a, b)
    return high if low == -inf else high + _LOG2_E * log1p(2.0 ** (low - high))
