"""The way back down a contraction, for those who choose otherwise than the best states."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bnet._support.arrays import Array
from bnet.inference.execution.matrices import table_in
from bnet.inference.planning.contraction import Contraction, StepInWords
from bnet.inference.planning.steps import Program, step_at


class Decision:
    """The ``variables`` that one step eliminated, given those that are ``fixed`` before them."""

    def __init__(self, program: Program, step: StepInWords, workspace: Array) -> None:
        self.variables = step.scope
        self._sides = []
        for table in (step.left, step.right):
            axes, logs = table_in(workspace, program, step_at(program, table), 1)
            scope = program.variables[list(axes)].tolist()
            fixed = [variable for variable in scope if variable not in step.scope]
            logs = logs.transpose([*map(scope.index, fixed), *range(len(scope) - len(fixed))])
            lacking = [len(fixed) + at for at, v in enumerate(step.scope) if v not in scope]
            self._sides.append((np.expand_dims(logs, lacking), fixed))
        self.fixed = tuple(sorted({variable for _, fixed in self._sides for variable in fixed}))

    def scores(self, states: Mapping[int, Any] | Sequence[int]) -> Array:
        """The base-2 logarithm for each choice, with one axis for each of the variables.

        Where the states are arrays, with an entry for each case, the cases are a first axis.
        """
        left, right = (logs[tuple([states[v] for v in fixed])] for logs, fixed in self._sides)
        return np.asarray(left + right)


def decisions(plan: Contraction, workspace: Array) -> list[Decision]:
    """From the root down. The workspace is that of a run in logarithms."""
    program = plan.program
    return [Decision(program, step, workspace) for step in plan.steps() if step.kind == "decide"]
