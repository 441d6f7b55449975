"""What each finding says alone, and what the others say without it.

One question for each finding always does. Where it can, one pass serves them all instead: the
derivatives by discrete findings, or a batch with a row for each finding where some are measured.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import inf, log
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.limits import CELL_BYTES
from bnet.data.frames.columns import GAP
from bnet.errors import TooLarge
from bnet.inference.batch.rows import Rows
from bnet.inference.evidence import Evidence
from bnet.inference.exact.derivatives import derivatives
from bnet.inference.exact.leaf_gates import without_each_absence
from bnet.inference.exact.marginals import marginals
from bnet.inference.execution.transfers import TRUSTED
from bnet.inference.planning.pattern import JOINT
from bnet.inference.planning.planner import PRICE_PER_STEP
from bnet.inference.questions.question import Question
from bnet.model.cuts import Range
from bnet.results.mixture import Mixture

Belief: TypeAlias = Array | Mixture
"""About one target: the probability of each state, or a mixture."""

_FEW_FINDINGS = 3
_LARGEST_RATIO = 1e100  # beyond this, what derivatives neglect could show


def belief(question: Question) -> Belief:
    network, targets, evidence, memory_limit = question
    if targets[0] in evidence.model.gaussians:
        return question.mixtures(targets)[targets[0]]
    return network.engine.posterior(targets, question.discrete_evidence(), memory_limit)


def logs_alone(question: Question) -> list[float]:
    """The log probability of each finding, with the others left out."""
    findings = question.findings()
    found: dict[int, float] = {}
    if len(findings) > _FEW_FINDINGS:
        with suppress(TooLarge):
            if rows := _as_rows(question, np.eye(len(findings), dtype=bool)):
                logs = rows.log_likelihood().tolist()
                found = {v: value for v, value in zip(findings, logs, strict=True) if value > -inf}
            else:
                found = _logs_from_marginals(question)
    return [
        found[finding]
        if finding in found
        else question.given(question.evidence.without(set(findings) - {finding})).log_evidence()
        for finding in findings
    ]


def without_each(question: Question, log_all: float) -> Iterator[tuple[Belief, float]]:
    """For each finding, the belief and the log probability of the evidence without it."""
    findings = question.findings()
    beliefs: dict[int, Belief] = {}
    logs: dict[int, float] = {}
    if len(findings) > _FEW_FINDINGS:
        with suppress(TooLarge):
            if rows := _as_rows(question, ~np.eye(len(findings), dtype=bool)):
                logs = dict(zip(findings, rows.log_likelihood().tolist(), strict=True))
                beliefs = dict(zip(findings, _beliefs_by_row(question, rows), strict=False))
            else:
                for finding, joint in _joints_without_each(question).items():
                    beliefs[finding] = joint / joint.sum()
                    logs[finding] = log_all + log(joint.sum())
    for finding in findings:
        if finding in beliefs:
            yield beliefs[finding], logs[finding]
        else:
            others = question.given(question.evidence.without([finding]))
            yield belief(others), logs[finding] if finding in logs else others.log_evidence()


def _as_rows(question: Question, kept: NDArray[np.bool_]) -> Rows | None:
    """Rows with the findings that each keeps, if those are plain states and numbers."""
    network, _, evidence, memory_limit = question
    has_ranges = any(isinstance(found, Range) for found in evidence.measured.values())
    if not evidence.measured or has_ranges or evidence.weights or evidence.forced:
        return None
    if 4 * CELL_BYTES * kept.size > memory_limit:
        return None
    codes = {}
    numbers = {}
    for finding, is_kept in zip(question.findings(), kept, strict=True):
        if finding in evidence.measured:
            numbers[finding] = np.where(is_kept, np.array(evidence.measured[finding]), np.nan)
        else:
            codes[finding] = np.where(is_kept, evidence.observed[finding], GAP)
    return Rows(network.engine, codes, len(kept), memory_limit, numbers=numbers)


def _beliefs_by_row(question: Question, rows: Rows) -> list[Belief]:
    """Empty for a target that is a finding, or that may have several components."""
    model = question.evidence.model
    (target,) = question.targets
    if target in question.findings():
        return []
    if target in model.variables:
        posteriors = np.empty((model.sizes[target], rows.count))
        rows.posterior(target, posteriors)
        return list(posteriors.T)
    if any(regression.discrete_parents for regression in model.gaussians.values()):
        return []
    (name,) = model.names([target])
    means, sds = rows.moments((target,))[target][..., None]
    return [Mixture(name, np.ones(1), mean, sd) for mean, sd in zip(means, sds, strict=True)]


def _logs_from_marginals(question: Question) -> dict[int, float]:
    """For the discrete findings, but for those too improbable for plain numbers."""
    network, _, evidence, memory_limit = question
    findings = evidence.sources()
    nothing = evidence.without({*findings, *evidence.measured})
    priors = marginals(network.engine, findings, nothing, memory_limit)
    weights = _as_weights(evidence).weights
    chances = {finding: float(priors[finding] @ weights[finding]) for finding in findings}
    return {finding: log(chance) for finding, chance in chances.items() if chance > TRUSTED}


def _joints_without_each(question: Question) -> dict[int, Array]:
    """P(target, the other findings) / P(all findings), where that is the cheaper way.

    It is the sum of the derivatives by a finding's weights. Absent effects have another way.
    """
    network, targets, evidence, memory_limit = question
    (target,) = targets
    soft = _as_weights(evidence)
    if evidence.measured or target in soft.observed or target in evidence.model.gaussians:
        return {}
    findings = evidence.sources()

    def price(findings_as: Evidence) -> float:
        plan = network.engine.plan(findings_as.pattern(JOINT, (), findings))
        return plan.needs.cost + PRICE_PER_STEP * len(plan.program.steps)

    # A pass down takes twice the pass up, for each state. A finding otherwise takes two queries.
    if 3 * evidence.model.sizes[target] * price(soft) >= 2 * len(findings) * price(evidence):
        return without_each_absence(network.engine, target, evidence, memory_limit)
    by_weight = derivatives(network.engine, target, soft, memory_limit).by_weight
    joints = {finding: slopes.sum(axis=1) for finding, slopes in by_weight.items()}
    return {finding: joint for finding, joint in joints.items() if joint.max() < _LARGEST_RATIO}


def _as_weights(evidence: Evidence) -> Evidence:
    """The same evidence, with each observation as weights of 0 and 1."""
    observed = [finding for finding in evidence.sources() if finding in evidence.observed]
    soft = evidence.without(set(observed))
    for finding in observed:
        soft.weights[finding] = np.zeros(evidence.model.sizes[finding])
        soft.weights[finding][evidence.observed[finding]] = 1
    return soft
