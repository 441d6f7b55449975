"""Expectation maximisation: fill the gaps with what the tables expect, refit, and repeat."""

from dataclasses import dataclass, field, replace
from math import inf
from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array
from bnet._support.limits import DEFAULT_MEMORY_LIMIT
from bnet._support.progress import Progress
from bnet.dataset.cases import Cases
from bnet.errors import Option, PythonAdvice, TooLarge, warn
from bnet.learning.parameters.em_problem import EMProblem
from bnet.learning.statistics.sufficient import Counts, Statistics
from bnet.model.provenance import Trace

MAX_ITER = 500
TOLERANCE = 1e-6
NEGLIGIBLE_GAIN = 1e-10
"""In nats a row. Cells that hardly any row reaches can go on moving long after this."""

_RESTARTS_FOR_HIDDEN = 4
_TIE_PER_ROW = 1e-7
_ROUGH_GAIN = 1e-3
_STEPS_PER_LEAP = 3
_FIRST_LEAP = 4.0
_LONGEST_LEAP = 1e4


@dataclass(frozen=True)
class EMSettings:
    max_iter: int | None = None
    """None for a call without that option, which gets the default."""
    tol: float = TOLERANCE
    restarts: int | None = None
    seeds: np.random.SeedSequence = field(default_factory=lambda: np.random.SeedSequence(0))
    memory_limit: float = DEFAULT_MEMORY_LIMIT
    most_cost: float = inf
    """For a trial whose tables nobody sees. An iteration that would take more operations is
    refused, and a slow climb is not reported."""
    least_gain: float = -inf
    """A climb also ends when a round of steps gains less than this, in nats a row."""


class Climb(NamedTuple):
    """Where one climb ended."""

    counts: Array
    trace: Trace


def run_em(before: Statistics, cases: Cases, settings: EMSettings) -> tuple[Statistics, Trace]:
    """``before`` plus the counts and moments that EM expects of the cases."""
    problem = EMProblem(before, cases, settings.memory_limit)
    counts, trace = best_run(problem, settings)
    return problem.statistics(counts), trace


def expected_counts(before: Statistics, cases: Cases, settings: EMSettings) -> tuple[Counts, Trace]:
    """Only what EM would add to ``before``."""
    problem = EMProblem(before, cases, settings.memory_limit)
    counts, trace = best_run(problem, settings)
    return problem.result(counts), trace


def best_run(problem: EMProblem, settings: EMSettings) -> Climb:
    """The best of several climbs.

    A climb holds its prior and any borrowed parameters fixed, so its objective never falls. Both
    depend on the counts, so they are worked out again from the best climb, for one last climb.
    """
    progress = Progress("EM iterations", None)
    is_trial = settings.most_cost < inf
    if is_trial and problem.cost > settings.most_cost:
        raise TooLarge("EM on these rows would take too long.")
    random = np.random.default_rng(settings.seeds)
    restarts = settings.restarts
    if restarts is None:
        restarts = _RESTARTS_FOR_HIDDEN if problem.uninformed else 0
    # Runs that differ only in how they name hidden states tie, and the first is kept.
    tie = _TIE_PER_ROW * problem.total_weight
    shrinks = problem.discrete.shrinks
    is_rough = shrinks and not problem.uninformed
    first = settings
    if is_rough:  # it serves only to work out the prior
        first = replace(settings, tol=settings.tol**0.5, least_gain=_ROUGH_GAIN)
    with progress:
        best = _climb(problem, problem.first_start(random), first, progress)
        support = problem.gaussians.support
        for _ in range(restarts):
            start = problem.random_start(random, problem.uncertain)
            run = _climb(problem, start, first, progress)
            if run.trace.objective[-1] > best.trace.objective[-1] + tie:
                best = run
                support = problem.gaussians.support
        problem.gaussians.support = support
        if shrinks:
            problem.discrete.shrink(best.counts)
        if shrinks or problem.gaussians.held_count:
            best = _climb(problem, best.counts, settings, progress)
    if not (best.trace.converged or is_trial):
        _warn_of_stop(settings.max_iter)
    return best


def _warn_of_stop(max_iter: int | None) -> None:
    if max_iter is None:
        warn(
            f"EM stopped after {MAX_ITER} iterations, before it converged. It is slow where many "
            "values are missing, so leaving out the emptiest columns may help."
        )
        return
    warn(
        "EM stopped after ",
        Option("max_iter", max_iter),
        " iterations, before it converged. Raise ",
        Option("max_iter"),
        PythonAdvice("em_trace", ", or look at the network's em_trace to judge how near it came"),
        ".",
    )


def _climb(problem: EMProblem, start: Array, settings: EMSettings, progress: Progress) -> Climb:
    """EM, with a leap after every two steps that is kept only if the objective does not fall."""
    problem.gaussians.start_climb()
    log_likelihoods: list[float] = []
    objectives: list[float] = []
    path: list[Array] = []  # the counts since the last leap
    longest_leap = _FIRST_LEAP
    counts = accepted = start
    is_leap = converged = starts_again = False
    iterations = 0
    while iterations < (settings.max_iter or MAX_ITER) and not converged:
        step = problem.step(counts)
        iterations += 1
        progress.advance()
        if is_leap and not step.objective >= objectives[-1]:
            counts = accepted
            path = [accepted]
            is_leap = False
            longest_leap = max(longest_leap / 16, 2)
            continue
        if starts_again:
            log_likelihoods.clear()
            objectives.clear()
        log_likelihoods.append(step.log_likelihood)
        objectives.append(step.objective)
        converged = iterations > 1 and problem.change(counts, step.expected) <= settings.tol
        if len(objectives) > _STEPS_PER_LEAP:
            gain = step.objective - objectives[-1 - _STEPS_PER_LEAP]
            converged |= gain < settings.least_gain * problem.total_weight
        counts = accepted = step.expected
        path.append(accepted)
        held_count = problem.gaussians.held_count
        problem.gaussians.support = step.support
        # Borrowing costs some likelihood, so a new climb begins from lower down.
        if starts_again := problem.gaussians.held_count > held_count:
            converged = False
            path = []
        is_leap = len(path) == _STEPS_PER_LEAP
        if is_leap:
            counts = _leap(np.array(path), problem.discrete.cells, longest_leap)
            path = []
            longest_leap = min(4 * longest_leap, _LONGEST_LEAP)
    trace = Trace(tuple(log_likelihoods), tuple(objectives), iterations, converged)
    return Climb(accepted, trace)


def _leap(path: Array, cells: int, longest: float) -> Array:
    """Squared extrapolation (SQUAREM). The first ``cells`` are counts, which leap as square roots
    so that none goes below zero."""
    path[:, :cells] **= 0.5
    first, second, third = path
    step = second - first
    bend = third - 2 * second + first
    length = np.clip(np.sqrt((step @ step) / max(bend @ bend, 1e-300)), 1, longest)
    counts: Array = first + 2 * length * step + length**2 * bend
    counts[:cells] **= 2
    return counts
