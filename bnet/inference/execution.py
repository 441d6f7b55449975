"""Run a contraction: in plain numbers, and again in logarithms if those came near underflow."""

from math import floor, fsum, log2
from typing import Any

import numpy as np
from numpy import einsum

from bnet.inference.evidence import Evidence
from bnet.inference.kernels import multiply, multiply_logs
from bnet.inference.planning import Contraction
from bnet.model.rows import Array

# No table holds a number above 1, so each underflow costs the result less than 1e-308. That is
# nothing beside a cell above the first bound, or in a distribution whose total passes the second.
TRUSTED_CELL = 1e-280
TRUSTED_TOTAL = 1e-30

_ALL = slice(None)
_ONE = np.ones(())


def gather(plan: Contraction, evidence: Evidence) -> list[Any]:
    """The plan's inputs, cut down to the observed states."""
    values, families = evidence.model.values, evidence.model.families
    state_of = evidence.observed.get
    tables: list[Any] = [
        values[owner]
        if scope is families[owner]
        else values[owner][tuple([state_of(symbol, _ALL) for symbol in families[owner]])]
        for owner, scope in zip(plan.owners, plan.scopes, strict=False)
    ]
    for symbol in plan.weighted:
        tables.append(evidence.weights[symbol])
    return tables


def contract(plan: Contraction, evidence: Evidence) -> tuple[Array, float, int]:
    """The product of the plan's tables as ``table * 2**exponent``, with the table's sum."""
    table = run(plan, gather(plan, evidence))
    total = table.sum()
    if total > TRUSTED_TOTAL or table.min() > TRUSTED_CELL:
        return table, total, 0
    table, exponent = run_in_logs(plan, gather(plan, evidence))
    return table, table.sum(), exponent


def run(plan: Contraction, tables: list[Any]) -> Array:
    scopes = plan.scopes
    for (left, right, _), equation in zip(plan.steps, plan.equations, strict=True):
        if equation:
            tables.append(einsum(equation, tables[left], tables[right]))
        else:
            result = scopes[len(tables)]
            tables.append(
                multiply(tables[left], scopes[left], tables[right], scopes[right], result)
            )
        tables[left] = tables[right] = None
    return tables[-1] if tables else _ONE


def run_in_logs(plan: Contraction, tables: list[Any]) -> tuple[Array, int]:
    scopes, exponent = plan.scopes, 0
    with np.errstate(divide="ignore", under="ignore"):
        tables = [np.log2(table) for table in tables] or [np.zeros(())]
        for left, right, _ in plan.steps:
            result = scopes[len(tables)]
            tables.append(
                multiply_logs(tables[left], scopes[left], tables[right], scopes[right], result)
            )
            tables[left] = tables[right] = None
            exponent += _shift_to_zero(tables[-1])
        exponent += _shift_to_zero(tables[-1])
        return np.exp2(tables[-1]), exponent


def _shift_to_zero(logs: Array) -> int:
    """Take out a whole power of two, which is exact, so that the logarithms keep their digits."""
    highest = logs.max()
    shift = floor(highest) if highest > -np.inf else 0
    logs -= shift
    return shift
