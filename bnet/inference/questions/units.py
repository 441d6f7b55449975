"""Answers in their variables' own units, where inference saw only a score or an interval."""

from typing import TypeVar

import numpy as np

from bnet.inference.evidence import Evidence
from bnet.model.measurements.summary import IntervalSummary
from bnet.results.distribution import Distribution
from bnet.results.joint_mixture import JointMixture
from bnet.results.mixture import Mixture

Belief = TypeVar("Belief")


def in_units(belief: Belief, evidence: Evidence) -> Belief:
    """Any other belief is returned as it is."""
    model = evidence.model
    if (evidence.numbers or evidence.summaries) and isinstance(belief, Distribution):
        target = model.index(belief.variables[0])
        summary = evidence.summaries.get(target)
        if target in evidence.numbers:
            number, code = np.array([evidence.numbers[target]]), evidence.observed[target]
            cuts = model.variables[target].cuts or ()
            summary = IntervalSummary.of(number, np.array([code]), None, cuts)
        return belief._holding(summary) if summary else belief
    if not (model.transforms and isinstance(belief, Mixture | JointMixture)):
        return belief
    targets = list(map(model.index, belief.variables))
    transforms = list(map(model.transforms.get, targets))
    observed = list(map(evidence.numbers.get, targets))
    if isinstance(belief, JointMixture):
        return belief._in_units(transforms, observed) if any(transforms) else belief
    return belief._in_units(transforms[0], observed[0]) if transforms[0] else belief
