"""One large step as a stack of matrix products."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array
from bnet._support.limits import CELL_BYTES
from bnet.inference.flat import Scope
from bnet.inference.planning.steps import Program, Step

ROW = -1
"""Stands for the last axis of a table that varies, which runs along the rows of a block."""

_SAFE_BITS = 1000  # a product of two numbers within this range cannot underflow


class TableView(NamedTuple):
    scope: Scope
    values: Array

    def as_matrices(self, *groups: list[int]) -> Array:
        """With one axis for each group of variables, and summed over any others."""
        kept = [self.scope.index(variable) for group in groups for variable in group]
        others = [axis for axis in range(len(self.scope)) if axis not in kept]
        values = self.values.transpose(kept + others)
        if others:
            values = values.sum(axis=tuple(range(len(kept), len(self.scope))))
        lengths = dict(zip(self.scope, self.values.shape, strict=True))
        return values.reshape([prod([lengths[variable] for variable in group]) for group in groups])


def table_in(workspace: Array, program: Program, step: Step, width: int) -> TableView:
    """A view of a step's result, on the program's own variables."""
    scope = list(map(int, program.scopes[step.start : step.end]))
    shape = [program.sizes[variable] for variable in scope] + [width] * step.varies
    values = np.ndarray(shape, float, workspace, CELL_BYTES * step.address)
    return TableView((*scope, *[ROW] * step.varies), values)


def multiply_as_matrices(
    workspace: Array, program: Program, tables: Sequence[Step], width: int, in_logs: bool
) -> bool:
    """Make the third table from the first two, unless their logarithms span too much to leave."""
    left, right, result = (table_in(workspace, program, table, width) for table in tables)
    if in_logs:
        if _depth(left.values) + _depth(right.values) > _SAFE_BITS:
            return False
        left = TableView(left.scope, np.exp2(left.values))
        right = TableView(right.scope, np.exp2(right.values))
    sum_product(left, right, result)
    if in_logs:
        with np.errstate(divide="ignore"):
            np.log2(result.values, out=result.values)
    return True


def sum_product(left: TableView, right: TableView, result: TableView) -> None:
    """Shared variables that stay run along the stack, and those that go are the inner axis."""
    if result.scope[-1:] == left.scope[-1:]:  # the result's last axis should end the product too
        left, right = right, left
    shared = [variable for variable in left.scope if variable in right.scope]
    stack = [variable for variable in shared if variable in result.scope]
    inner = [variable for variable in shared if variable not in result.scope]
    rows = [v for v in result.scope if v in left.scope and v not in shared]
    columns = [v for v in result.scope if v in right.scope and v not in shared]
    product = left.as_matrices(stack, rows, inner) @ right.as_matrices(stack, inner, columns)

    made = stack + rows + columns
    constant = [variable for variable in result.scope if variable not in made]
    target = result.values.transpose([result.scope.index(v) for v in constant + made])
    target[...] = product.reshape(target.shape[len(constant) :])


def _depth(logs: Array) -> float:
    return -float(np.min(logs, initial=0, where=logs > -np.inf))
