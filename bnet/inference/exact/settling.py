"""Before a costly search for the best assignment, settle the variables that bounds can.

Mini-buckets maximise a variable out of several small products in place of one large one. With a
pass down, that bounds the best assignment through each state from above. A state whose bound is
below the probability of any one assignment is not part of the best.
"""

from itertools import compress
from math import inf, log

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Integers
from bnet.inference.engine import Engine
from bnet.inference.evidence import Evidence
from bnet.inference.exact.diffusion import diffused
from bnet.inference.execution.executor import Outcome, execute
from bnet.inference.execution.traceback import TIE
from bnet.inference.flat import Scope
from bnet.inference.planning.contraction import Contraction
from bnet.inference.planning.pattern import BEST, BEST_BOUNDS

WORTH_BOUNDS = 12_000_000
"""The cost from which an attempt pays."""

_GUESS_MARGINS = (0.05, 0.5, 1.5, 4, 6, 8, 12)  # in bits
_FAR = 100  # bits, beyond which a bound may have underflowed
_GUESS_SHARE = 0.1  # of the cost of the whole search
_LEAST_SAVING = 0.7  # a round must cut the cost to this share for another to follow


def settle(
    engine: Engine, plan: Contraction, evidence: Evidence, memory_limit: float
) -> tuple[Evidence, Contraction]:
    """The evidence, with further variables observed in states that every best assignment has, and
    the quick plan for the variables that are left."""
    reached, most_cost = -inf, inf
    logs = engine.model.log_entries.copy()
    while WORTH_BOUNDS < (cost := plan.needs.cost) < most_cost:
        chosen = plan.pattern.asked
        if len(plan.variables) > len(chosen):  # the bounds allow for no sums
            break
        bounds = engine.quick_plan(plan.pattern._replace(goal=BEST_BOUNDS))
        if bounds.memory > memory_limit:
            break
        ceiling, leaders, margins = _bounds(bounds, evidence, *diffused(plan, evidence, logs))
        if ceiling == -inf:
            break
        for margin in _GUESS_MARGINS:
            if margin >= ceiling - reached:
                break
            guess = _with_states(evidence, chosen, leaders, margins > margin)
            trial = _plan_for_rest(engine, chosen, guess)
            if trial.needs.cost > _GUESS_SHARE * cost or trial.memory > memory_limit:
                break
            reached = max(reached, _log2(engine.run(trial, guess, memory_limit)))
        is_sure = margins > ceiling - reached + 100 * TIE
        evidence = _with_states(evidence, chosen, leaders, is_sure)
        plan = _plan_for_rest(engine, chosen, evidence)
        most_cost = _LEAST_SAVING * cost
    return evidence, plan


def _plan_for_rest(engine: Engine, chosen: Scope, evidence: Evidence) -> Contraction:
    rest = evidence.unobserved(chosen)
    return engine.quick_plan(evidence.pattern(BEST, rest, evidence.sources()))


def _bounds(
    plan: Contraction, evidence: Evidence, entries: Array, bits: float
) -> tuple[float, Integers, Array]:
    """In bits: a bound on the best assignment; and for each asked variable, its most promising
    state, and how far below that bound any other state stays."""
    outcome = execute(evidence.model.with_entries(entries), plan, evidence.inputs(plan))
    sizes = np.array([evidence.model.sizes[variable] for variable in plan.pattern.asked])
    shares = np.zeros((len(sizes), sizes.max()))
    shares[np.arange(sizes.max()) < sizes[:, None]] = outcome.answers[:, 0]
    runners_up = np.sort(shares, axis=1)[:, -2]
    margins = -np.log2(np.maximum(runners_up, 2.0**-_FAR))
    return _log2(outcome) + bits, shares.argmax(axis=1), margins


def _with_states(
    evidence: Evidence, variables: Scope, states: Integers, which: NDArray[np.bool_]
) -> Evidence:
    """Weights are left alone, since they count towards the probability."""
    other = evidence.without(())
    for variable, state in compress(zip(variables, states.tolist(), strict=True), which.tolist()):
        if variable not in evidence.weights:
            other.observed[variable] = state
    return other


def _log2(outcome: Outcome) -> float:
    return float(outcome.log_totals()[0]) / log(2)
