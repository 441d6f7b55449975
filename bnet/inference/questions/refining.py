"""Add to a question what the numbers given say of the cut variables that it asks about."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.inference.evidence import Evidence
from bnet.inference.questions.question import Question
from bnet.model.cuts import Range


def refined(question: Question) -> Question:
    """A regression describes rows that were only observed, so it has no say after a ``do``."""
    engine, given = question.network.engine, question.evidence
    if given.forced or not ((given.numbers or given.measured) and engine.refiners):
        return question
    cells = _cells(given)
    evidence = given.without(())
    for target in given.unobserved(question.targets):
        if refiner := engine.refiners.get(target):
            found = refiner.refine(cells, 1)
            # A range that the user gave for the target overrules a reading far outside it.
            if (found.likelihoods.T * given.weights.get(target, 1)).any():
                evidence.weigh(target, found.likelihoods[:, 0])
                evidence.summaries[target] = refiner.summary(found)
    return question.given(evidence) if evidence.summaries else question


def _cells(evidence: Evidence) -> dict[str, NDArray[Any]]:
    """The findings as one row: the numbers of measurements, and the codes of other variables."""
    variables = evidence.model.variables
    cells: dict[int, float] = {
        v: code for v, code in evidence.observed.items() if variables[v].cuts is None
    }
    cells |= {v: found for v, found in evidence.measured.items() if not isinstance(found, Range)}
    cells |= evidence.numbers
    names = evidence.model.names(cells)
    return {name: np.array([cell]) for name, cell in zip(names, cells.values(), strict=True)}
