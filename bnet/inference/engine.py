"""Exact answers to single questions."""

from collections.abc import Container, Iterable, Mapping
from functools import cached_property, lru_cache, partial
from math import floor, inf, prod
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from bnet._support.arrays import Array
from bnet._support.labels import listing
from bnet._support.limits import CELL_BYTES, check_memory, format_bytes
from bnet.errors import ImpossibleEvidence, Option, Part, PythonAdvice, TooLarge
from bnet.inference.absences import factorised, factorised_sources
from bnet.inference.evidence import Evidence
from bnet.inference.execution.executor import Outcome, execute
from bnet.inference.flat import Scope
from bnet.inference.model import Model
from bnet.inference.planning.contraction import Contraction
from bnet.inference.planning.ordering import HOPELESS_COST
from bnet.inference.planning.pattern import JOINT, Pattern
from bnet.inference.planning.planner import QUICK_ATTEMPTS, plan_contraction
from bnet.inference.planning.pruning import relevant_tables
from bnet.model.refinement import Refinement
from bnet.model.table import Table

if TYPE_CHECKING:
    from bnet.inference.refining.cut import CutRefiner
    from bnet.inference.refining.refiner import Refiner

Kind = TypeVar("Kind", bound="Refiner")

ADVICE: tuple[Part, ...] = (
    "Ask about fewer variables at once, or raise ",
    Option("memory_limit"),
    ". ",
    PythonAdvice("estimate", "query and marginals"),
    " can also give an estimate, with ",
    Option("method", "sampling"),
    ".",
)

_CACHED_TABLES = 50_000  # in all the plans that are kept
_CACHED_STRUCTURES = 16
_MOST_TRIALS = 60
_TRIAL_BYTES = 2**22


class Engine:
    """A model with the plans of its recent questions."""

    def __init__(
        self,
        tables: Iterable[Table],
        titles: Mapping[str, str] | None = None,
        refinements: Mapping[str, Refinement] | None = None,
    ) -> None:
        self._tables = list(tables)
        self._refinements = refinements or {}
        self.model = model = Model(self._tables, titles)
        kept = min(max(_CACHED_TABLES // max(len(model.sizes), 1), 8), 512)
        self.flat = flat = lru_cache(_CACHED_STRUCTURES)(model.flat)

        @lru_cache(kept)
        def plans(pattern: Pattern, attempts: int) -> Contraction:
            return plan_contraction(flat(pattern.supplied), pattern, attempts)

        self._plans = plans
        if model.gaussians:
            from bnet.inference.planning.gaussian_blocks import find_blocks

            self.blocks = lru_cache(kept)(partial(find_blocks, model))

    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's worker gets the tables, and makes its own plans."""
        return Engine, (self._tables, self.model.titles, self._refinements)

    @cached_property
    def refiners(self) -> Mapping[int, "CutRefiner"]:
        if not self._refinements:
            return {}
        from bnet.inference.refining.cut import CutRefiner

        return self._refiners_of(self.model.variables, CutRefiner)

    @cached_property
    def gaussian_refiners(self) -> Mapping[int, "Refiner"]:
        if not self._refinements:
            return {}
        from bnet.inference.refining.refiner import Refiner

        return self._refiners_of(self.model.gaussians, Refiner)

    def _refiners_of(self, targets: Container[int], kind: type[Kind]) -> dict[int, Kind]:
        variables = {variable.name: variable for variable in self.model.variables.values()}
        return {
            self.model.index(name): kind(name, refinement, variables)
            for name, refinement in self._refinements.items()
            if self.model.index(name) in targets
        }

    def quick_plan(self, pattern: Pattern) -> Contraction:
        """A plan without any search for a better order, by which to judge a question's cost."""
        return self._plans(pattern, QUICK_ATTEMPTS)

    def plan(self, pattern: Pattern) -> Contraction:
        return self.improved(self.quick_plan(pattern))

    def improved(self, quick: Contraction) -> Contraction:
        """The plan after as long a search for a better order as its cost repays."""
        attempts = quick.needs.attempts
        return self._plans(quick.pattern, attempts) if attempts > QUICK_ATTEMPTS + 1 else quick

    def relevant_tables(self, pattern: Pattern) -> list[int]:
        return relevant_tables(self.flat(pattern.supplied), pattern)

    def run(self, plan: Contraction, evidence: Evidence, memory_limit: float) -> Outcome:
        check_size(plan, memory_limit)
        return execute(self.model, plan, evidence.inputs(plan))

    def answer(self, plan: Contraction, evidence: Evidence, memory_limit: float) -> Outcome:
        """As ``run``, for evidence that must be possible."""
        outcome = self.run(plan, evidence, memory_limit)
        if not outcome.totals.item(0):
            raise self.impossible(evidence)
        return outcome

    def posterior(self, targets: Scope, evidence: Evidence, memory_limit: float) -> Array:
        """P(targets | evidence), with one axis per target."""
        evidence = factorised(evidence)
        if not evidence.observed.keys().isdisjoint(targets):
            return self._with_observed_targets(targets, evidence, memory_limit)
        plan = self.posterior_plan(targets, evidence)
        answers = self.answer(plan, evidence, memory_limit).answers
        return answers.reshape([*map(self.model.sizes.__getitem__, targets)])

    def posterior_plan(self, targets: Scope, evidence: Evidence) -> Contraction:
        """A finding that cannot change the answer may still contradict others, if its table can
        rule it out."""
        sources = evidence.sources()
        return self.plan(evidence.pattern(JOINT, targets, evidence.doubtful(sources), sources))

    def _with_observed_targets(self, targets: Scope, evidence: Evidence, limit: float) -> Array:
        shape = [self.model.sizes[target] for target in targets]
        check_memory(CELL_BYTES * prod(shape), limit, "An exact answer", *ADVICE)
        free = evidence.unobserved(targets)
        if not free:
            self.require_possible(evidence.sources(), evidence, limit)
        inner = self.posterior(free, evidence, limit) if free else 1.0
        table = np.zeros(shape)
        table[tuple([evidence.observed.get(target, slice(None)) for target in targets])] = inner
        return table

    def total(self, sources: Scope, evidence: Evidence, memory_limit: float) -> tuple[float, int]:
        """The probability of the findings on ``sources``, as ``mantissa * 2**exponent``."""
        scale = 0.0
        if self.model.chains:
            evidence, sources, scale = factorised_sources(evidence, sources)
        plan = self.plan(evidence.pattern(JOINT, (), sources))
        mantissa, exponent = self.run(plan, evidence, memory_limit).total()
        return mantissa * 2 ** (scale % 1), exponent + floor(scale)

    def probability(
        self, event: Mapping[int, Any], evidence: Evidence, memory_limit: float
    ) -> tuple[float, int]:
        """P(event | evidence) as ``mantissa * 2**exponent``."""
        evidence = factorised(evidence)
        asked = evidence.unobserved(sorted(event))
        joint = evidence.without(())
        contradicts = joint.restrict(event) is not None
        sources = evidence.sources()
        if contradicts or not asked:
            self.require_possible(sources, evidence, memory_limit)
            return float(not contradicts), 0
        # Findings that are independent of the event would only cancel in the ratio.
        linked = set(self.relevant_tables(evidence.pattern(JOINT, asked, (), sources)))
        relevant = tuple([source for source in sources if source in linked])
        self.require_possible([s for s in sources if s not in linked], evidence, memory_limit)
        plan = self.plan(evidence.pattern(JOINT, (), relevant))
        below, below_exponent = self.answer(plan, evidence, memory_limit).total()
        above, exponent = self.total(tuple(sorted({*relevant, *asked})), joint, memory_limit)
        return above / below, exponent - below_exponent

    def require_possible(self, sources: Iterable[int], evidence: Evidence, limit: float) -> None:
        doubtful = evidence.doubtful(sources)
        if doubtful and not self.total(doubtful, evidence, limit)[0]:
            raise self.impossible(evidence)

    def impossible(self, evidence: Evidence) -> ImpossibleEvidence:
        culprits = self._fewest_findings(evidence)
        findings = listing(map(culprits.describe, culprits.sources()), str)
        if settings := listing(map(culprits.describe, self._guilty_settings(culprits)), str):
            return ImpossibleEvidence(
                "The evidence has probability 0: after ", Option("do"),
                f" sets {settings}, the network rules out {findings}. ", Option("given"),
                " is what is observed after the intervention.",
                PythonAdvice("counterfactual", " For what came before it, call counterfactual."),
            )  # fmt: skip
        return ImpossibleEvidence(
            f"The evidence has probability 0: the network rules out {findings}. "
            "Check these findings, or the zeros in the tables (fitting with ",
            Option("alpha"),
            " above 0 leaves none).",
        )

    def culprits(self, evidence: Evidence) -> str:
        """As few findings as a short search shows to be impossible together."""
        fewest = self._fewest_findings(evidence)
        return listing(map(fewest.describe, fewest.sources()), str)

    def _guilty_settings(self, evidence: Evidence) -> Scope:
        """The interventions without which the evidence would be possible."""
        guilty = []
        for variable in [v for v in evidence.forced if v in evidence.observed][:_MOST_TRIALS]:
            fewer = evidence.without({variable})
            fewer.forced = tuple([other for other in evidence.forced if other != variable])
            if self._is_plainly_impossible(fewer):
                evidence = fewer
            else:
                guilty.append(variable)
        return tuple(guilty)

    def _fewest_findings(self, evidence: Evidence) -> Evidence:
        evidence = evidence.as_given or evidence
        evidence = evidence.without(evidence.densities)  # no density is 0
        culprits = evidence.sources()
        chunk, start = (len(culprits) + 1) // 2, 0
        for _ in range(_MOST_TRIALS):
            if start >= len(culprits):
                chunk = (chunk + 1) // 2 if chunk > 1 else 0
                start = 0
            if not chunk:
                break
            fewer = evidence.without(set(culprits[start : start + chunk]))
            if self._is_plainly_impossible(fewer):
                evidence = fewer
                culprits = culprits[:start] + culprits[start + chunk :]
            else:
                start += chunk
        return evidence

    def _is_plainly_impossible(self, evidence: Evidence) -> bool:
        try:
            return not self.total(evidence.doubtful(evidence.sources()), evidence, _TRIAL_BYTES)[0]
        except TooLarge:
            return False


def check_size(plan: Contraction, memory_limit: float) -> None:
    memory = plan.memory
    if memory == inf:
        least = format_bytes(HOPELESS_COST)
        raise TooLarge(f"An exact answer needs more than {least} of memory. ", *ADVICE)
    if memory > memory_limit:
        check_memory(int(memory), memory_limit, "An exact answer", *ADVICE)
