"""The most probable assignments: maximise on the way up, and decide on the way down."""

from heapq import heappop, heappush, nsmallest
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np

from bnet.inference.decisions import TIE, choice_scores
from bnet.inference.engine import Engine
from bnet.inference.evidence import Evidence
from bnet.inference.execution import run_in_logs
from bnet.inference.planning import Contraction, check_size
from bnet.inference.single import gather
from bnet.limits import check_memory

_MOST_ORDERED_BY_NAME = 20
_BYTES_PER_STATE = 100


class Assignment(NamedTuple):
    states: dict[str, int]
    log2_probability: float


def most_probable(
    engine: Engine, targets: str, evidence: Evidence, count: int, memory_limit: float
) -> list[Assignment]:
    """Up to ``count`` possible assignments of the targets, best first, with the rest summed out."""
    mantissa, exponent = engine.total(evidence.sources(), evidence, memory_limit)
    if not mantissa:
        raise engine.impossible(evidence)
    chosen = evidence.unobserved(sorted(targets))
    if not chosen:
        return [Assignment(evidence.observed, 0.0)]
    count = min(count, prod(engine.model.sizes[symbol] for symbol in chosen))
    needed = count * (len(engine.model.variables) + 10) * _BYTES_PER_STATE
    check_memory(needed, memory_limit, f"A list of {count:,} assignments", "Lower top.")
    plan = engine.plan_for_all(chosen, evidence, memory_limit, choose=True)
    search = _Search(plan, evidence, memory_limit)
    found = search.best(count)
    if (
        search.met_tie
        and len(chosen) <= _MOST_ORDERED_BY_NAME
        and (
            named := engine.try_plan(evidence.pattern_for_all(chosen, True)._replace(by_name=True))
        )
    ):
        plan, search = named, _Search(named, evidence, memory_limit)
        found = search.best(count)
    factor, shift = engine.constant_factor(plan, evidence)
    best = (search.exponent + shift - exponent) + search.highest + np.log2(factor / mantissa)
    return [Assignment(states | evidence.observed, float(best - loss)) for loss, states in found]


class _Search:
    """Best-first search through the plan's decisions.

    The pass up gives the exact loss of every choice, so each assignment taken from the queue
    deviates once more than an earlier one and is completed by the best choices.
    """

    def __init__(self, plan: Contraction, evidence: Evidence, memory_limit: float) -> None:
        program = plan.program
        check_size(program, memory_limit, keep_all=True)
        self._plan, self.met_tie = plan, False
        self._tables = gather(plan, program, evidence, logs=True)
        first = plan.decisions[-1].made
        self.exponent = run_in_logs(program, self._tables, program.instructions, first, True)
        self.highest = self._tables[program.root]

    def best(self, count: int) -> list[tuple[float, dict[str, int]]]:
        """Assignments with their losses against the best. Ties go to the earlier choices."""
        found: list[tuple[float, dict[str, int]]] = []
        queue: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
        while queue and len(found) < count:
            loss, start = self._pop(queue)
            wanted = count - len(found) - 1
            states, choices, deviations = self._complete(start, wanted)
            found.append((loss, states))
            for extra, depth, choice in nsmallest(wanted + 1, deviations, key=_earliest(choices)):
                heappush(queue, (loss + extra, (*choices[:depth], choice)))
        return found

    def _pop(self, queue: list[tuple[float, tuple[int, ...]]]) -> tuple[float, tuple[int, ...]]:
        tied = [heappop(queue)]
        while queue and queue[0][0] < tied[0][0] + TIE:
            tied.append(heappop(queue))
            self.met_tie = True
        tied.sort(key=lambda entry: entry[1])
        for entry in tied[1:]:
            heappush(queue, entry)
        return tied[0]

    def _complete(
        self, start: tuple[int, ...], wanted: int
    ) -> tuple[dict[str, int], list[int], list[tuple[float, int, int]]]:
        """Follow the choices in ``start``, then the best ones, noting others if more are wanted."""
        states: dict[str, Any] = {}
        choices, deviations, fixed = [], [], len(start)
        for depth, decision in enumerate(self._plan.decisions):
            table = choice_scores(self._tables, decision, states)
            if depth < fixed:
                choice = start[depth]
            else:
                scores = table.ravel().tolist()
                highest = max(scores)
                tied = [at for at, score in enumerate(scores) if score > highest - TIE]
                choice = tied[0]
                self.met_tie |= len(tied) > 1
                if wanted:
                    deviations += [
                        (highest - score, depth, at)
                        for at, score in enumerate(scores)
                        if at != choice and score > -inf
                    ]
            choices.append(choice)
            for symbol, size in zip(decision.symbols[::-1], table.shape[::-1], strict=True):
                choice, states[symbol] = divmod(choice, size)
        return states, choices, deviations


def _earliest(choices: list[int]) -> Any:
    """Order deviations from ``choices`` by loss, then as their full lists of choices would sort."""

    def key(deviation: tuple[float, int, int]) -> tuple[int, bool, int, int]:
        loss, depth, choice = deviation
        later = choice > choices[depth]
        return round(loss / TIE), later, -depth if later else depth, choice

    return key
