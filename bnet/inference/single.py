"""Run a contraction for one case."""

from typing import Any

import numpy as np

from bnet.inference import execution
from bnet.inference.evidence import Evidence
from bnet.inference.execution import Outcome, careful_outcome, run
from bnet.inference.planning import Contraction
from bnet.inference.program import Program

# Above this total, even a probability of 1e-240 in the answer has all its digits.
_AMPLE_TOTAL = 1e-30
_ALL = slice(None)


def gather(
    plan: Contraction, program: Program, evidence: Evidence, logs: bool = False
) -> list[Any]:
    """A place for each of the program's tables, with the inputs cut down to the evidence."""
    model, observed = evidence.model, evidence.observed
    values, families = model.log_values if logs else model.values, model.families
    tables: list[Any] = [
        values[owner]
        if scope is families[owner]
        else values[owner][tuple([_ALL if s in scope else observed[s] for s in families[owner]])]
        for owner, scope in zip(plan.owners, program.scopes, strict=False)
    ]
    if plan.weighted:
        weights, neutral = evidence.weights, model.zeros if logs else model.ones
        if logs and weights:
            weights = dict(zip(weights, execution.logarithms(list(weights.values())), strict=True))
        tables += [weights[s] if s in weights else neutral[s] for s in plan.weighted]
    if len(plan.pattern.observed) < len(evidence.observed):
        _narrow(plan, tables, evidence, logs)
    tables += [None] * len(program.steps)
    return tables


def _narrow(plan: Contraction, tables: list[Any], evidence: Evidence, logs: bool) -> None:
    """Apply findings that the plan did not expect, by cutting their axes to length 1."""
    for symbol, state in evidence.observed.items():
        for position in plan.holders.get(symbol, ()):
            before = (_ALL,) * plan.program.scopes[position].index(symbol)
            table = tables[position][(*before, slice(state, state + 1))]
            if symbol in evidence.forced and plan.owners[position : position + 1] == [symbol]:
                table = np.full(table.shape, 0.0 if logs else 1.0)
            tables[position] = table


def contract(plan: Contraction, program: Program, evidence: Evidence) -> Outcome:
    tables = gather(plan, program, evidence)
    if not tables:
        return Outcome(np.ones(()), [], 1.0, 0)
    run(program, tables, program.instructions)
    root = tables[program.root]
    total = np.add.reduce(root, None)
    if total > _AMPLE_TOTAL or root.min() > execution.TRUSTED:
        return Outcome(root, [tables[output] for output in program.outputs], total, 0)
    return careful_outcome(program, gather(plan, program, evidence))
