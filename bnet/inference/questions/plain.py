"""Plain queries: one discrete variable, given exact states. They are quicker when they return.

The first time, one call of a kernel plans and runs such a query. The second time, its answers for
all states of the findings are worked out at once if that is cheap. Otherwise the tables that no
finding reaches are kept.
"""

from functools import cached_property
from itertools import count
from math import inf, ldexp, nan
from typing import Any, NamedTuple

import numpy as np

from bnet._support.arrays import Array
from bnet._support.compiler import pays_to_compile
from bnet.inference.engine import Engine
from bnet.inference.evidence import Evidence, plain_states
from bnet.inference.execution.direct import WORK_OF_A_SMALL_QUERY, direct_posterior
from bnet.inference.execution.executor import Inputs, Outcome, QuickPosteriors, execute
from bnet.inference.execution.loops import run_from_python
from bnet.inference.execution.transfers import AMPLE_TOTAL
from bnet.inference.model import Model
from bnet.inference.planning.contraction import Contraction
from bnet.inference.planning.pattern import JOINT
from bnet.inference.planning.planner import PRICE_PER_STEP
from bnet.model.variable import Variable
from bnet.results.distribution import Distribution

MOST_CELLS_OF_ANSWERS = 2**20

_EXPECTED_REPEATS = 12
_QUERY_OVERHEAD = 10_000  # what a run costs beside its products, in multiplications
_MOST_CELLS = 2**22
_MOST_GATES = 8  # observed; a plan for all their values gains nothing from the absent ones
_CELLS_PER_QUERY = 200  # the room that remembering a query takes


class _AllAnswers(NamedTuple):
    target: tuple[Variable]
    cells: int
    offsets: dict[str, dict[Any, int]]
    """For each finding, what each of its states adds to the number of a line."""
    posteriors: Array
    """A line for each case. NaN where the findings are impossible, or very rare."""

    def answer(self, given: dict[str, Any]) -> Distribution | None:
        offsets, place = self.offsets, 0
        try:
            for name, state in given.items():
                place += offsets[name][state]
        except KeyError:
            return None
        line = self.posteriors[place]
        return Distribution(self.target, line) if line[0] >= 0 else None


class _FixedTables(NamedTuple):
    target: tuple[Variable]
    cells: int
    model: Model
    plan: Contraction
    idle: list[Outcome]
    """Each holds the tables. A thread takes one out while it works in it."""

    def answer(self, given: dict[str, Any]) -> Distribution | None:
        observed = plain_states(self.model, given)
        if observed is None:
            return None
        if not pays_to_compile(run_from_python, WORK_OF_A_SMALL_QUERY):
            [target] = self.plan.pattern.asked
            posterior = direct_posterior(self.model, target, observed, run_from_python)
            if posterior is not None:
                return Distribution(self.target, posterior)
        states = self.model.state_codes(observed)
        try:
            earlier = self.idle.pop()
        except IndexError:
            earlier = None
        outcome = execute(self.model, self.plan, Inputs(states, earlier=earlier))
        self.idle.append(earlier if earlier and outcome.in_logs else outcome)
        is_possible = outcome.totals.item(0)
        return Distribution(self.target, outcome.answers.ravel()) if is_possible else None


class PlainQueries:
    """The plain queries that one network has met. It starts afresh when it is full."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._met: set[tuple[object, ...]] = set()
        self._prepared: dict[tuple[object, ...], _AllAnswers | _FixedTables | None] = {}
        """By the numbers of the target and the findings, and by each way of writing those."""
        self._cells = 0

    def answer(self, name: object, given: Any) -> Distribution | None:
        """None leaves the query, and any fault in it, to the usual route."""
        if type(name) is not str or type(given) is not dict:
            return None
        key = (name, *given, *map(type, given.values()))  # in a dict, True is 1
        if prepared := self._prepared.get(key):
            return prepared.answer(given)
        engine, model = self._engine, self._engine.model
        observed, target = plain_states(model, given), model.indices.get(name, -1)
        has_choice = target in model.variables and target not in model.constants
        if observed is None or target in observed or not has_choice:
            return None
        if self._cells > _MOST_CELLS:
            self._met.clear()
            self._prepared.clear()
            self._cells = 0
        pattern = (target, *sorted(observed))
        if pattern not in self._met:
            self._met.add(pattern)
            self._cells += _CELLS_PER_QUERY
        elif pattern not in self._prepared:
            self._prepared[pattern] = prepared = _prepare(engine, target, observed)
            self._cells += prepared.cells if prepared else 0
        if prepared := self._prepared.get(pattern):
            self._prepared[key] = prepared
            self._cells += _CELLS_PER_QUERY
            return prepared.answer(given)
        # The usual route keeps the causes of an absent effect apart.
        posterior = None if model.chains else self._quick.posterior(target, observed)
        return None if posterior is None else Distribution((model.variables[target],), posterior)

    @cached_property
    def _quick(self) -> QuickPosteriors:
        return QuickPosteriors(self._engine.model, self._engine.flat(()))


def _prepare(
    engine: Engine, target: int, observed: dict[int, int]
) -> _AllAnswers | _FixedTables | None:
    model = engine.model
    evidence = Evidence(model, observed)
    if sum(map(model.chains.__contains__, observed)) > _MOST_GATES:
        return None
    sources = evidence.sources()
    required = model.with_zeros(sources)
    whole = engine.quick_plan(evidence.pattern(JOINT, (*sources, target), required, sources))
    price = whole.needs.cost if whole.needs.workspace < MOST_CELLS_OF_ANSWERS else inf
    # The other way takes another plan, its first run, and then a run for each query.
    budget = 3 * PRICE_PER_STEP * whole.needs.steps + _EXPECTED_REPEATS * _QUERY_OVERHEAD
    if price < budget:
        return _all_answers(whole, evidence, observed)
    plan = engine.quick_plan(whole.pattern._replace(asked=(target,), rows=100, width=1))
    budget += plan.program.steps["work"].sum(dtype=float) + _EXPECTED_REPEATS * plan.needs.cost
    if price < budget:
        return _all_answers(whole, evidence, observed)
    if plan.memory > _MOST_CELLS * 4:
        return None
    # A single query checks fewer findings, which may save more.
    if required and plan.needs.cost > _QUERY_OVERHEAD:
        usual = engine.posterior_plan((target,), evidence)
        if plan.needs.cost > usual.needs.cost + _QUERY_OVERHEAD:
            return None
    cells = plan.needs.workspace + plan.packed.size
    return _FixedTables((model.variables[target],), cells, model, plan, [])


def _all_answers(plan: Contraction, evidence: Evidence, observed: dict[int, int]) -> _AllAnswers:
    """The joint has an axis for each finding that its tables hold, and then one for the target."""
    model = evidence.model
    *axes, target = plan.pattern.asked
    joint = execute(model, plan, evidence.inputs(plan))
    lines = joint.answers.reshape(-1, model.sizes[target])
    totals = lines.dot(np.ones((model.sizes[target], 1)))
    totals[totals * ldexp(*joint.total()) <= AMPLE_TOTAL] = nan
    lines /= totals
    strides, stride = {}, 1
    for axis in reversed(axes):
        strides[axis] = stride
        stride *= model.sizes[axis]
    offsets = {}
    for finding in observed:
        variable, steps = model.variables[finding], count(0, strides.get(finding, 0))
        offsets[variable.name] = dict(zip(variable.states, steps, strict=False))
    return _AllAnswers((model.variables[target],), lines.size, offsets, lines)
