"""Run a plan in plain numbers, and again with more care for the rows that came near underflow."""

from collections.abc import Mapping
from functools import partial
from math import ceil, inf, log
from typing import Any, NamedTuple

import numpy as np

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import fastest
from bnet._support.threads import map_in_order, thread_count
from bnet.inference.execution.direct import WORK_OF_A_SMALL_QUERY, direct_posterior
from bnet.inference.execution.loops import plan_and_run_each_row, run_from_python
from bnet.inference.execution.matrices import multiply_as_matrices
from bnet.inference.execution.memory import StateCodes
from bnet.inference.execution.row_scopes import RowScopes
from bnet.inference.execution.transfers import AMPLE_TOTAL, TRUSTED
from bnet.inference.flat import Packed, Records
from bnet.inference.model import Model
from bnet.inference.planning.contraction import Contraction
from bnet.inference.planning.pattern import BELIEFS, BEST, DERIVATIVES, JOINT, MARGINALS, Pattern
from bnet.inference.planning.steps import MAX, SUM, step_at

BYTES_PER_MULTIPLICATION = 64
"""A bound on the memory of a program, from its cost."""
MOST_COST_IN_LOOPS = 1e6
"""A row that costs more is worth a call of its own, with a better plan and matrix products."""
PLAIN_NUMBERS_FIRST = True

# When a step leaves the loops, by its multiplications.
MATRIX_WORK = 200_000
MATRIX_REUSE = 4  # multiplications for each cell that is read or written
THREAD_WORK = 1_500_000
_WORK_PER_STEP = 30  # in the interpreter
_WORK_PER_VARIABLE = 150  # to plan and run one row in the interpreter
_LEAST_LOG = -1000
_PRICE_OF_LOGS = 150  # of a multiplication and a sum in the loops

_NOTHING, _NO_COLUMNS, _ONE_ROW = np.zeros(0), np.zeros((0, 0)), np.ones(1)
_NO_SCOPES = np.zeros((0, 0), np.int64)
_NO_TOTALS = np.array([[1.0], [0.0]])


class Inputs(NamedTuple):
    """The values of one case, or of many rows."""

    states: StateCodes
    supplied: Mapping[int, Array] = {}
    """By factor, base-2 logarithms of at most 0, with a last axis of one or all of the rows."""
    weights: Array | None = None
    earlier: "Outcome | None" = None
    """From the same plan, which then need not make the tables that do not vary again. Its
    workspace is used in place, so two threads must not share it."""
    scopes: RowScopes = _NO_SCOPES
    """For ``EachRow``. With these, one supplied table holds all of a row's factors, end to end."""

    def select(self, rows: Integers) -> "Inputs":
        supplied = {
            factor: logs if logs.shape[-1] == 1 else logs[..., rows]
            for factor, logs in self.supplied.items()
        }
        weights = None if self.weights is None else self.weights[rows]
        scopes = self.scopes[rows] if len(self.scopes) else self.scopes
        return Inputs(self.states.take(rows, axis=1), supplied, weights, scopes=scopes)


class EachRow(NamedTuple):
    """In place of a plan, for rows that are quicker with a plan for each one's own gaps."""

    network: Packed
    pattern: Pattern
    most_cost: float
    usual_cost: float = 0

    @property
    def memory(self) -> float:
        return BYTES_PER_MULTIPLICATION * self.most_cost


class Outcome(NamedTuple):
    """The arrays of ``Outputs``. An impossible row has a total of 0, and answers of 0."""

    totals: Array
    answers: Array
    sums: Array
    supplied_starts: Integers
    workspace: Array
    in_logs: bool

    def total(self) -> tuple[float, int]:
        """The probability of the first row's evidence, as ``mantissa * 2**exponent``."""
        return self.totals.item(0), int(self.totals.item(1, 0))

    def log_totals(self) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.totals[0]) + self.totals[1] * log(2))

    def for_supplied(self, factor: int, cells: int) -> Array:
        """The beliefs or derivatives of a supplied factor, by cell and row."""
        start = self.supplied_starts[factor]
        return self.answers[start : start + cells]

    def replace_rows(self, rows: Integers, other: "Outcome") -> None:
        """Take in the outcome of rows that this one left out."""
        self.totals[:, rows] = other.totals
        self.answers[:, rows] = other.answers
        np.add(self.sums, other.sums, out=self.sums)


def execute(
    model: Model, plan: Contraction | EachRow, inputs: Inputs, in_logs: bool = False
) -> Outcome:
    """The only way to run a plan. ``in_logs`` skips the attempt in plain numbers."""
    in_logs = in_logs or not PLAIN_NUMBERS_FIRST
    outcome = _run(model, plan, inputs, in_logs)
    totals = outcome.totals
    if in_logs:
        return outcome
    if totals.shape[1] > 1:
        again = np.flatnonzero(totals[0] == 0)
        if len(again):
            outcome.replace_rows(again, _run_tiny(model, plan, inputs.select(again)))
        return outcome
    if _is_ample(totals):
        return outcome
    return _run(model, plan, inputs, in_logs=True) if _lost_digits(plan, outcome) else outcome


class QuickPosteriors:
    """A case as one row with gaps, which a single call of a kernel plans and runs. Until that
    kernel has paid for its loading, numpy answers."""

    def __init__(self, model: Model, network: Packed) -> None:
        self._model, self._network, self._sizes = model, network, model.sizes
        self._variables = np.arange(len(model.sizes), dtype=np.int64)
        free = tuple(model.variables.keys() - model.constants.keys())
        pattern = Pattern(JOINT, (), tuple(model.constants), free, sources=free, weighted=free)
        self._roles = pattern.roles(len(model.sizes))
        self._gaps = np.full((len(model.sizes), 1), -1, np.int32)
        self._tables = model.entries, model.entry_starts, _NO_COLUMNS, model.none_supplied

    def posterior(self, target: int, observed: Mapping[int, int]) -> Array | None:
        """None leaves it to ``execute``: the findings are very rare or impossible, or the plan is
        costly."""
        if not PLAIN_NUMBERS_FIRST:
            return None
        run = fastest(plan_and_run_each_row, WORK_OF_A_SMALL_QUERY)
        if run is plan_and_run_each_row:
            return direct_posterior(self._model, target, observed, run)
        states = self._gaps.copy()
        for variable, state in observed.items():
            states[variable, 0] = state
        totals, answers = _NO_TOTALS.copy(), np.zeros((self._sizes[target], 1))
        sources, outputs = (*self._tables, states, _ONE_ROW), (totals, answers, _NOTHING)
        asked = self._variables[target : target + 1]
        question = self._roles, asked, JOINT
        run(self._network, _NO_SCOPES, *question, MOST_COST_IN_LOOPS, sources, outputs, False)
        return answers.ravel() if _is_ample(totals) else None


def _is_ample(totals: Array) -> bool:
    return bool(totals.item(0) > AMPLE_TOTAL and totals.item(1) >= 0)


def _run_tiny(model: Model, plan: Contraction | EachRow, inputs: Inputs) -> Outcome:
    """Rows are mostly tiny only for being long. Then it is enough to rescale each table, which is
    many times quicker than logarithms."""
    if isinstance(plan, Contraction):
        outcome = _run(model, plan, inputs, in_logs=False, rescale=True)
        if all(np.isfinite(part).all() for part in (outcome.totals, outcome.answers, outcome.sums)):
            return outcome
    return _run(model, plan, inputs, in_logs=True)


def _lost_digits(plan: Contraction | EachRow, outcome: Outcome) -> bool:
    """For one case, even the least probability in an answer keeps its digits."""
    mantissa, exponent = outcome.total()
    answers, goal = outcome.answers, plan.pattern.goal
    if goal == MARGINALS:  # among so many, a true zero is too common to repay a second run
        answers = answers[answers > 0]
    if goal not in (JOINT, MARGINALS) or not answers.size:
        return mantissa == 0
    return bool(answers.min() * mantissa * 2.0**exponent < TRUSTED)


def _run(
    model: Model, plan: Contraction | EachRow, inputs: Inputs, in_logs: bool, rescale: bool = False
) -> Outcome:
    states, tables, weights, earlier, scopes = inputs
    rows, pattern = states.shape[1], plan.pattern
    supplied, starts = _NO_COLUMNS, model.none_supplied
    if tables:
        supplied, starts = _end_to_end(tables, rows, len(starts))
        if rescale:  # so that a tiny number is noticed, and not taken for 0
            np.maximum(supplied, _LEAST_LOG, out=supplied, where=supplied > -inf)
        supplied = supplied if in_logs else np.exp2(supplied, out=supplied)
    if weights is None:
        weights = _ONE_ROW if rows == 1 else np.ones(rows)
    entries = model.log_entries if in_logs else model.entries
    sources = entries, model.entry_starts, supplied, starts, states, weights

    totals = _NO_TOTALS.repeat(rows, 1)
    if pattern.goal in (BELIEFS, DERIVATIVES):
        outputs = totals, np.zeros((len(supplied), rows)), np.zeros(len(entries))
    else:
        outputs = totals, np.zeros((pattern.answer_cells(model.sizes), rows)), _NOTHING

    if isinstance(plan, EachRow):
        workspace = _NOTHING
        count = len(model.sizes)
        run = fastest(plan_and_run_each_row, (_WORK_PER_VARIABLE * count + plan.usual_cost) * rows)
        question = pattern.roles(count), np.array(pattern.asked, np.int64), pattern.goal
        run(plan.network, scopes, *question, float(plan.most_cost), sources, outputs, in_logs)
    else:
        kept = earlier if earlier and earlier.in_logs == in_logs else None
        workspace = kept.workspace if kept else np.empty(plan.needs.workspace)
        _run_contraction(plan, sources, outputs, workspace, in_logs, in_logs or rescale, not kept)
    return Outcome(*outputs, starts, workspace, in_logs)


def _end_to_end(tables: Mapping[int, Array], rows: int, factors: int) -> tuple[Array, Integers]:
    """The tables with a column for each row, and where each starts."""
    columns = [logs.reshape(-1, logs.shape[-1]) for logs in tables.values()]
    ends = np.cumsum([len(logs) for logs in columns])
    starts, joined = np.full(factors, -1, np.int64), np.empty((ends[-1], rows))
    for factor, logs, end in zip(tables, columns, ends.tolist(), strict=True):
        starts[factor] = end - len(logs)
        joined[end - len(logs) : end] = logs
    return joined, starts


def _run_contraction(
    plan: Contraction,
    sources: tuple[Any, ...],
    outputs: tuple[Any, ...],
    workspace: Array,
    in_logs: bool,
    has_exponents: bool,
    afresh: bool,
) -> None:
    network, pattern, packed, (cost, count, width, cells, largest_step, _, _) = plan
    rows = outputs[0].shape[1]
    # The interpreter leaves products to numpy, which holds all the terms of a maximum at once.
    price = 5 if has_exponents or pattern.goal >= BEST else 0.05
    per_cell = 3 if has_exponents or width > 1 else 0.2
    work = (_WORK_PER_STEP * count + per_cell * cells) * ceil(rows / width) + price * cost * rows
    run = fastest(run_from_python, work)
    arguments = network, packed, sources, outputs, workspace, width, in_logs, has_exponents
    if run is run_from_python or largest_step * (_PRICE_OF_LOGS if in_logs else 1) < MATRIX_WORK:
        run(*arguments, (0, count, 0, rows, int(afresh), 0, 1))
        return
    program = plan.program
    large = _large_steps(program.steps, width, in_logs)
    for first_row in range(0, rows, width):
        block = first_row, first_row + 1, int(afresh and first_row == 0)
        done = 0
        for step, as_matrices in large:
            product = step_at(program, step)
            if not (block[2] or product.varies):
                continue
            run(*arguments, (done, step, *block, 0, 1))
            if as_matrices:
                tables = step_at(program, product.left), step_at(program, product.right), product
                made = multiply_as_matrices(workspace, program, tables, width, in_logs)
                run(*arguments, (step, step + 1, *block, 0, 0 if made else 1))
            else:
                parts = 1 if has_exponents else thread_count()  # an exponent needs the whole table
                shares = [(step, step + 1, *block, part, parts) for part in range(parts)]
                map_in_order(partial(run, *arguments), shares, threads=parts > 1)
            done = step + 1
        run(*arguments, (done, count, *block, 0, 1))


def _large_steps(steps: Records, width: int, in_logs: bool) -> list[tuple[int, bool]]:
    """The steps that leave the plain loops, and whether each is a matrix product. That suits one
    which uses each cell many times. The threads share the loops of the others."""
    repeats = np.where(steps["varies"], width, 1)
    work, cells = steps["work"] * repeats, steps["cells"] * repeats
    is_sum, is_max = steps["kind"] == SUM, steps["kind"] == MAX
    as_matrices = is_sum & (work >= MATRIX_WORK / (_PRICE_OF_LOGS if in_logs else 1))
    if not in_logs:
        touched = cells + cells[steps["left"]] + cells[steps["right"]]
        as_matrices &= work >= MATRIX_REUSE * touched
    shared = (is_sum | is_max) & (work >= THREAD_WORK)
    large = np.flatnonzero(as_matrices | shared)
    return list(zip(large.tolist(), as_matrices[large].tolist(), strict=True))
