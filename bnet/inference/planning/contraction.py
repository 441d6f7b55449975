"""A plan: the steps that answer every question of one pattern."""

from math import inf
from typing import NamedTuple

from bnet._support.limits import CELL_BYTES
from bnet.inference.flat import Packed, Scope, part
from bnet.inference.planning.pattern import Pattern
from bnet.inference.planning.steps import KIND_NAMES, LOAD, Program, program_arrays
from bnet.inference.planning.workspace import Needs


class StepInWords(NamedTuple):
    """``planning/steps.py`` says what each kind does."""

    kind: str
    left: int
    right: int
    place: int
    scope: Scope
    cells: int


class Contraction(NamedTuple):
    """A plan. Nothing in it ever changes, so threads can share it."""

    network: Packed
    pattern: Pattern
    packed: Packed
    needs: Needs

    @property
    def program(self) -> Program:
        return program_arrays(self.packed)

    @property
    def variables(self) -> list[int]:
        """Those that its tables hold, in the order of elimination."""
        return list(part(self.packed, 2).tolist())

    @property
    def memory(self) -> float:
        """The most bytes held at once, beyond the network's own tables."""
        needs = self.needs
        return CELL_BYTES * (needs.workspace + needs.scratch) if needs.cost < inf else inf

    def factors(self) -> list[int]:
        """The factors that it loads, numbered as in ``FlatNetwork``."""
        steps = self.program.steps
        return list(steps["place"][steps["kind"] == LOAD].tolist())

    def steps(self) -> list[StepInWords]:
        """The plan as a plain list, on the network's variables."""
        program = self.program
        axes = program.variables[program.scopes].tolist()
        return [
            StepInWords(KIND_NAMES[kind], left, right, place, tuple(axes[start:end]), cells)
            for kind, left, right, place, _, start, end, cells, *_ in program.steps.tolist()
        ]
