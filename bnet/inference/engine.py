"""Exact answers to single questions."""

from collections.abc import Iterable
from functools import lru_cache, partial
from math import frexp, prod
from typing import Any

import numpy as np

from bnet.errors import ImpossibleEvidence, TooLarge
from bnet.inference.evidence import Evidence
from bnet.inference.execution import contract
from bnet.inference.model import Model
from bnet.inference.planning import ADVICE, Contraction
from bnet.inference.pruning import ancestral_scopes, connected
from bnet.limits import CELL_BYTES, check_memory
from bnet.model.cpt import CPT
from bnet.model.rows import Array

_CACHED_STEPS = 100_000
_MOST_TRIALS = 60
_TRIAL_BYTES = 2**22


class Engine:
    """A model with its cached plans. Plans never change, so threads can share them."""

    def __init__(self, tables: Iterable[CPT]) -> None:
        self.model = Model(tables)
        plans = min(max(_CACHED_STEPS // len(self.model.sizes), 8), 2048)
        self.plan = lru_cache(plans)(partial(Contraction, self.model))

    def posterior(self, targets: str, evidence: Evidence, memory_limit: float) -> Array:
        """P(targets | evidence), with one axis per target."""
        if not evidence.observed.keys().isdisjoint(targets):
            return self._with_observed_targets(targets, evidence, memory_limit)
        sources = evidence.sources()
        plan = self.plan(evidence.pattern(targets, sources))
        plan.check_size(memory_limit)
        self.require_possible(plan.unused, evidence, memory_limit)
        table, total, _ = contract(plan, evidence)
        if not total:
            raise self.impossible(evidence)
        if len(targets) > 1:
            table = table.transpose([plan.scopes[-1].index(symbol) for symbol in targets])
        return table / total

    def _with_observed_targets(self, targets: str, evidence: Evidence, limit: float) -> Array:
        shape = [self.model.sizes[symbol] for symbol in targets]
        check_memory(CELL_BYTES * prod(shape), limit, "An exact answer", ADVICE)
        free = evidence.unobserved(targets)
        if not free:
            self.require_possible(evidence.sources(), evidence, limit)
        inner = self.posterior(free, evidence, limit) if free else 1.0
        table = np.zeros(shape)
        table[tuple([evidence.observed.get(symbol, slice(None)) for symbol in targets])] = inner
        return table

    def total(self, sources: str, evidence: Evidence, memory_limit: float) -> tuple[float, int]:
        """The probability of the findings on ``sources``, as ``mantissa * 2**exponent``."""
        plan = self.plan(evidence.pattern("", sources))
        plan.check_size(memory_limit)
        _, total, exponent = contract(plan, evidence)
        state_of = evidence.observed.__getitem__
        mantissa, shift = frexp(total)
        exponent += shift
        for owner in plan.constants:
            cell = self.model.values[owner].item(*map(state_of, self.model.families[owner]))
            factor, own_shift = frexp(cell)
            mantissa, shift = frexp(mantissa * factor)
            exponent += shift + own_shift
        return mantissa, exponent

    def require_possible(self, sources: str, evidence: Evidence, memory_limit: float) -> None:
        """Findings that cannot change an answer can still contradict each other."""
        doubtful = evidence.doubtful(sources)
        if doubtful and not self.total(doubtful, evidence, memory_limit)[0]:
            raise self.impossible(evidence)

    def impossible(self, evidence: Evidence) -> ImpossibleEvidence:
        """The error, naming as few findings as a short search shows to be impossible together."""
        culprits = evidence.sources()
        chunk, start = (len(culprits) + 1) // 2, 0
        for _ in range(_MOST_TRIALS):
            if start >= len(culprits):
                chunk, start = (chunk + 1) // 2 if chunk > 1 else 0, 0
            if not chunk:
                break
            fewer = evidence.without(set(culprits[start : start + chunk]))
            if self._is_plainly_impossible(fewer):
                evidence, culprits = fewer, culprits[:start] + culprits[start + chunk :]
            else:
                start += chunk
        return evidence.impossible(culprits)

    def _is_plainly_impossible(self, evidence: Evidence) -> bool:
        try:
            return not self.total(evidence.doubtful(evidence.sources()), evidence, _TRIAL_BYTES)[0]
        except TooLarge:
            return False

    def probability(
        self, event: dict[str, Any], evidence: Evidence, memory_limit: float
    ) -> tuple[float, int]:
        """P(event | evidence) as ``mantissa * 2**exponent``."""
        asked = evidence.unobserved(sorted(event))
        joint = evidence.without(())
        contradicts = joint.restrict(event) is not None
        sources = evidence.sources()
        if contradicts or not asked:
            self.require_possible(sources, evidence, memory_limit)
            return float(not contradicts), 0
        # Findings that are independent of the event would only cancel in the ratio.
        linked, _ = connected(
            asked, *ancestral_scopes(self.model, evidence.pattern(asked, sources))
        )
        relevant = "".join([symbol for symbol in sources if symbol in linked])
        others = "".join([symbol for symbol in sources if symbol not in linked])
        self.require_possible(others, evidence, memory_limit)
        below, below_exponent = self.total(relevant, evidence, memory_limit)
        if not below:
            raise self.impossible(evidence)
        above, exponent = self.total("".join(sorted({*relevant, *asked})), joint, memory_limit)
        return above / below, exponent - below_exponent
