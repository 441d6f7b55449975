"""Expectation maximisation: fill the gaps with what the tables expect, refit, and repeat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import numpy as np

from bnet.data.columns import GAP
from bnet.errors import warn
from bnet.inference.engine import Engine
from bnet.inference.expectation import Expectation
from bnet.learning.cases import Cases, distinct_rows
from bnet.learning.counting import count
from bnet.learning.tables import probabilities
from bnet.model.answers import Trace
from bnet.model.cpt import CPT, Tally
from bnet.model.graphs import topological_order
from bnet.model.rows import Array
from bnet.model.variable import Variable
from bnet.progress import Progress

_RESTARTS_FOR_HIDDEN = 4


@dataclass(frozen=True)
class Settings:
    max_iter: int
    tol: float
    restarts: int | None
    seeds: np.random.SeedSequence
    memory_limit: float


class _Run(NamedTuple):
    counts: Array
    trace: Trace


def expected_counts(
    families: Mapping[str, Sequence[Variable]],
    before: Mapping[str, Tally],
    cases: Cases,
    settings: Settings,
) -> tuple[dict[str, Array], Trace]:
    """The counts to add to ``before``, from the best of the runs, with that run's trace."""
    problem = _Problem(families, before, cases, settings.memory_limit)
    random = np.random.default_rng(settings.seeds)
    restarts = settings.restarts
    if restarts is None:
        restarts = _RESTARTS_FOR_HIDDEN if problem.uninformed else 0
    with Progress("EM iterations", None) as progress:
        best = _climb(problem, problem.first_start(random), settings, progress)
        for _ in range(restarts):
            run = _climb(
                problem, problem.random_start(random, problem.uncertain), settings, progress
            )
            # Runs that differ only in how they name hidden states tie, and the first is kept.
            if run.trace.objective[-1] > best.trace.objective[-1] + 1e-7 * problem.total_weight:
                best = run
    if not best.trace.converged:
        warn(
            f"EM stopped after max_iter={settings.max_iter} iterations, before it converged. "
            "Raise max_iter, or look at the network's em_trace to judge how near it came."
        )
    return problem.by_table(best.counts), best.trace


def _climb(problem: "_Problem", counts: Array, settings: Settings, progress: Progress) -> _Run:
    """EM, with a leap after every two steps that is kept only if the objective does not fall."""
    logs: list[float] = []
    objectives: list[float] = []
    path: list[Array] = []
    latest, leaping, converged, iterations = counts, False, False, 0
    while iterations < settings.max_iter and not converged:
        expected, log_likelihood, objective = problem.step(counts)
        iterations += 1
        progress.advance()
        if leaping and not objective >= objectives[-1]:
            counts, leaping, path = latest, False, [latest]
            continue
        logs.append(log_likelihood)
        objectives.append(objective)
        change = np.abs(expected - counts).max()
        converged = iterations > 1 and bool(change <= settings.tol * problem.total_weight)
        counts = latest = expected
        path.append(expected)
        leaping = len(path) == 3
        if leaping:
            counts, path = _leap(*path), []
    return _Run(latest, Trace(tuple(logs), tuple(objectives), iterations, converged))


def _leap(first: Array, second: Array, third: Array) -> Array:
    """Squared extrapolation (SQUAREM), on square roots so that no count goes below zero."""
    start = np.sqrt(first)
    step = np.sqrt(second) - start
    bend = np.sqrt(third) - start - 2 * step
    length = np.clip(np.sqrt((step @ step) / max(bend @ bend, 1e-300)), 1, 64)
    counts: Array = (start + 2 * length * step + length**2 * bend) ** 2
    return counts


class _Problem:
    """The rows and priors of one fit. Counts travel as one flat array over all tables."""

    def __init__(
        self,
        families: Mapping[str, Sequence[Variable]],
        before: Mapping[str, Tally],
        cases: Cases,
        memory_limit: float,
    ) -> None:
        self._before = before
        self._names = {name: [v.name for v in families[name]] for name in sorted(families)}
        self._priors = {name: before[name].counts + before[name].prior for name in self._names}
        self._ends = np.cumsum([prior.size for prior in self._priors.values()])
        self._flat_prior = self._flat(self._priors)
        weights = np.ones(cases.rows) if cases.weights is None else cases.weights
        self.total_weight = float(weights.sum())
        self.uncertain = [n for n, own in self._names.items() if cases.with_gaps.intersection(own)]
        hidden = {name for name, tally in before.items() if tally.hidden}
        self.uninformed = [
            name
            for name, own in self._names.items()
            if hidden.intersection(own)
            and not (before[name].counts.any() or isinstance(before[name].prior, np.ndarray))
        ]
        # Whole rows, and tables without gaps, are counted once. Only the rest needs inference.
        gappy = np.zeros(cases.rows, dtype=bool)
        for name in cases.with_gaps:
            gappy |= cases.codes[name] == GAP
        available = dict(zip(self._names, count(cases, list(self._names.values())), strict=True))
        whole = count(
            replace(cases, weights=weights * ~gappy), [self._names[n] for n in self.uncertain]
        )
        self._available = self._flat(available)
        self._known = self._flat(available | dict(zip(self.uncertain, whole, strict=True)))

        order = topological_order({name: own[:-1] for name, own in self._names.items()})
        engine = Engine(
            CPT.from_variables(families[n][-1], families[n][:-1], probabilities(available[n], 1))
            for n in order
        )
        self._symbols = symbols = engine.model.symbols
        columns = sorted({name for owner in self.uncertain for name in self._names[owner]} - hidden)
        codes, row_weights = distinct_rows(cases, columns, weights * gappy)
        owners = "".join([symbols[name] for name in self.uncertain])
        by_symbol = {symbols[name]: column for name, column in codes.items()}
        self._expectation = Expectation(engine, owners, by_symbol, row_weights, memory_limit)

    def _flat(self, tables: Mapping[str, Array]) -> Array:
        return np.concatenate([tables[name].ravel() for name in self._names])

    def by_table(self, flat: Array) -> dict[str, Array]:
        parts = zip(self._priors.items(), np.split(flat, self._ends[:-1]), strict=True)
        return {name: part.reshape(prior.shape) for (name, prior), part in parts}

    def step(self, counts: Array) -> tuple[Array, float, float]:
        """Fit tables to the counts. Return the counts they expect, with how well they fit."""
        tables = {n: probabilities(c, self._priors[n]) for n, c in self.by_table(counts).items()}
        found, log_likelihood = self._expectation({self._symbols[n]: t for n, t in tables.items()})
        values = self._flat(tables)
        log_likelihood += _sum_of_logs(self._known, values)
        expected = self._known + self._flat({n: found[s] for n, s in self._symbols.items()})
        return expected, log_likelihood, log_likelihood + _sum_of_logs(self._flat_prior, values)

    def first_start(self, random: np.random.Generator) -> Array:
        """The available cases, and random tables where nothing tells hidden states apart."""
        start = self.random_start(random, self.uninformed)
        # EM never leaves a zero. One that a prior network states is kept, if the data allows.
        stated = any(isinstance(tally.prior, np.ndarray) for tally in self._before.values())
        if stated and self.step(start)[1] > -inf:
            return start
        smallest = float(self._available[self._available > 0].min(initial=1))
        return np.where(self._flat_prior == 0, start + smallest, start)

    def random_start(self, random: np.random.Generator, names: Sequence[str]) -> Array:
        start = self._available.copy()
        tables = self.by_table(start)
        for name in names:
            # Drawn with the axes in the order of their names, so the order of edges is irrelevant.
            table = tables[name].transpose(np.argsort(self._names[name]))
            weight = self.total_weight + self._priors[name].sum()
            table[...] = random.exponential(weight, table.shape)
        return start


def _sum_of_logs(counts: Array, values: Array) -> float:
    used = counts > 0
    with np.errstate(divide="ignore"):
        return float(counts[used] @ np.log(values[used]))
