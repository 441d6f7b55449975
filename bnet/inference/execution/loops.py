"""Run the steps of a program in order, for one block of rows after another."""

from math import inf, nan
from typing import Any

import numpy as np

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import kernel
from bnet.inference.execution.memory import Outputs, RowBlock, Share, Sources
from bnet.inference.execution.products import multiply, new_scratch
from bnet.inference.execution.row_scopes import RowScopes, with_scopes
from bnet.inference.execution.traceback import decide
from bnet.inference.execution.transfers import (
    add_to_totals,
    load,
    load_fitting_states,
    locate,
    report,
    take_out_exponent,
)
from bnet.inference.flat import Packed, Records, by_item, unfilled, unpack_network
from bnet.inference.planning.pattern import JOINT, OBSERVED, REQUIRED, SOURCE, WEIGHTED
from bnet.inference.planning.planner import QUICK_ATTEMPTS, write_program
from bnet.inference.planning.steps import DECIDE, LOAD, MAX, ONE, TOTAL, UNLOAD, unpack_program


@kernel
def run_steps(
    packed_network: Packed,
    packed_program: Packed,
    source_arrays: tuple[Any, ...],
    output_arrays: tuple[Any, ...],
    workspace: Array,
    width: int,
    in_logs: bool,
    has_exponents: bool,
    share_numbers: tuple[int, ...],
) -> None:
    """Plain tuples pass to compiled code faster than named ones, so they are named here.

    numba counts references to the arguments of a callee that returns early or drops one in a
    branch. That can cost more than a small step, so the callees here avoid both.
    """
    network, program = unpack_network(by_item(packed_network)), unpack_program(packed_program)
    entries, entry_starts, supplied, supplied_starts, states, weights = source_arrays
    sources = Sources(
        entries, by_item(entry_starts), supplied, by_item(supplied_starts), by_item(states), weights
    )
    outputs = Outputs(*output_arrays)
    share = Share(*share_numbers)
    steps, tables = program.steps[share.first_step : share.end_step], len(network.sizes)
    axes, offsets = new_scratch()
    choices = by_item(np.empty((len(program.sizes), width), np.int64))
    places = by_item(np.empty(width + _largest_factor(steps), np.int64))
    for first_row in range(share.first_row, share.end_row, width):
        block = RowBlock(workspace, first_row, width, in_logs, has_exponents)
        afresh = share.starts_afresh and first_row == share.first_row
        for step in steps:
            if not (afresh or step.varies):
                continue
            kind, factor = step.kind, step.place
            has_gaps = kind == LOAD and factor >= tables and sources.supplied_starts[factor] < 0
            if kind == UNLOAD or (kind == LOAD and not has_gaps):
                locate(network, program, step, sources, block, places)
            if kind == ONE:
                workspace[step.address] = 0.0 if in_logs else 1.0
                workspace[step.address + 1] = 0.0
            elif kind <= MAX:
                if has_gaps:
                    load_fitting_states(step, sources.states, block, places)
                elif kind == LOAD:
                    load(step, sources, block, places)
                elif share.parts:
                    multiply(program, step, block, axes, offsets, share.part, share.parts)
                if has_exponents:
                    take_out_exponent(program, step, block)
            elif kind == TOTAL:
                add_to_totals(program.steps[step.left], block, outputs)
            elif kind == DECIDE:
                decide(program, step, block, choices, outputs)
            else:
                report(program, step, sources, block, places, outputs)


@kernel
def run_from_python(*arguments: Any) -> None:
    """numba compiles a kernel's callees twice if both Python and another kernel call it."""
    run_steps(*arguments)


@kernel
def _largest_factor(steps: Records) -> int:
    largest = 1
    for step in steps:
        if step.cells > largest and step.kind in (LOAD, UNLOAD):
            largest = step.cells
    return largest


@kernel
def plan_and_run_each_row(
    shared_network: Packed,
    scopes: RowScopes,
    shared_roles: Integers,
    asked: Integers,
    goal: int,
    most_cost: float,
    source_arrays: tuple[Any, ...],
    output_arrays: tuple[Any, ...],
    in_logs: bool,
) -> None:
    """Give each row the plan of its own gaps. A row that would cost more gets a total of NaN.

    A weighted variable is observed in some rows. A finding that cannot change the answer is
    required only if its table can rule it out.
    """
    sizes = unpack_network(shared_network).sizes
    sources, totals = Sources(*source_arrays), Outputs(*output_arrays).totals
    roles = unfilled(len(shared_roles))
    zero = -inf if in_logs else 0.0
    for row in range(sources.states.shape[1]):
        for variable in range(len(roles)):
            role, state = shared_roles[variable], sources.states[variable, row]
            if role & WEIGHTED and state >= 0:
                role ^= WEIGHTED | OBSERVED
            elif role & WEIGHTED:  # a gap is no evidence, though other goals still cover it
                role = 0 if goal == JOINT else role & REQUIRED
            if role & SOURCE and role & REQUIRED:
                entry = sources.entry_starts[variable] + state
                end = sources.entry_starts[variable + 1]
                while entry < end and sources.entries[entry] != zero:
                    entry += sizes[variable]
                role ^= REQUIRED if entry >= end else 0
            roles[variable] = role
        network = shared_network
        if len(scopes):
            network = with_scopes(network, scopes[row], roles, sources.supplied_starts)
        program, needs = write_program(network, roles, asked, goal, 0, 1, QUICK_ATTEMPTS)
        cost, steps, _, cells = needs[:4]
        if cost > most_cost:
            totals[0, row] = nan
            continue
        arrays = network, program, source_arrays, output_arrays, np.empty(cells)
        run_steps(*arrays, 1, in_logs, in_logs, (0, steps, row, row + 1, 1, 0, 1))
