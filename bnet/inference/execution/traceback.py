"""The way back down a contraction, fixing the variables that each step maximised over."""

from math import inf
from typing import Final

from bnet._support.arrays import Integers
from bnet._support.compiler import kernel
from bnet.inference.execution.memory import Outputs, RowBlock
from bnet.inference.execution.transfers import address_of
from bnet.inference.planning.steps import Program, Step

TIE: Final = 1e-10
"""Base-2 logarithms closer than this differ only by rounding."""

_TIE_RATIO: Final = 2.0**TIE


@kernel
def decide(
    program: Program, step: Step, block: RowBlock, choices: Integers, outputs: Outputs
) -> None:
    """Choose the first of the best states in each row. ``choices`` has a line for each variable.

    The answers get the same, by the network's variables, and a last line that marks any tie.
    """
    steps, scopes, answers = program.steps, program.scopes, outputs.answers
    for row in range(min(block.width, answers.shape[1] - block.first_row)):
        column = block.first_row + row
        if not outputs.totals[0, column]:
            continue
        best, tied = 0, False
        low = high = -inf  # the scores between these tie with the best
        for choice in range(step.cells):
            _set_states(program, step, choice, choices, row)
            left = _cell_at(program, steps[step.left], block, choices, row)
            right = _cell_at(program, steps[step.right], block, choices, row)
            score = left + right if block.in_logs else left * right
            if score > high:
                best, tied = choice, False
                low = score - TIE if block.in_logs else score / _TIE_RATIO
                high = score + TIE if block.in_logs else score * _TIE_RATIO
            elif score > low:
                tied = True
        _set_states(program, step, best, choices, row)
        for axis in range(step.start, step.end):
            answers[program.variables[scopes[axis]], column] = choices[scopes[axis], row]
        if tied:
            answers[-1, column] = 1


@kernel
def _set_states(program: Program, step: Step, choice: int, choices: Integers, row: int) -> None:
    for axis in range(step.end - 1, step.start, -1):
        variable = program.scopes[axis]
        choice, choices[variable, row] = divmod(choice, program.sizes[variable])
    choices[program.scopes[step.start], row] = choice


@kernel
def _cell_at(program: Program, table: Step, block: RowBlock, choices: Integers, row: int) -> float:
    cell = 0
    for axis in range(table.start, table.end):
        variable = program.scopes[axis]
        cell = cell * program.sizes[variable] + choices[variable, row]
    return float(block.workspace[address_of(table, block, cell, row)])
