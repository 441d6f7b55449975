"""Add to a question what the numbers given say of the measurements that it asks about."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.inference.evidence import Evidence
from bnet.inference.questions.question import PreparedNetwork, Question
from bnet.model.cuts import Range
from bnet.model.gaussian import Gaussian
from bnet.model.record import NetworkRecord


def refined(question: Question) -> Question:
    """A regression describes rows that were only observed, so it has no say after a ``do``."""
    engine, given = question.network.engine, question.evidence
    if given.forced or not (given.numbers or given.measured):
        return question
    if len(question.targets) == 1 and question.targets[0] in engine.gaussian_refiners:
        return _with_read_gaussian(question)
    return _with_read_intervals(question) if engine.refiners else question


def _with_read_gaussian(question: Question) -> Question:
    """The same question, of a network in which the reading is an observed child of the target."""
    from bnet.inference.refining.gaussian import read_scores

    network, [target], given, _ = question
    [name], transform = given.model.names([target]), given.model.transforms.get(target)
    refiner = network.engine.gaussian_refiners[target]
    read, numbers, sds = read_scores(refiner, transform, _as_row(given), 1)
    if target in given.measured or not len(read):
        return question
    tables = network.record.tables
    reading = Gaussian.from_variables(
        max(tables) + " reading",  # last by name, so the others keep their numbers
        [],
        [name],
        [0, sds.item(), 1],
        transforms={name: transform} if transform else None,
    )
    network = PreparedNetwork(NetworkRecord.of([*tables.values(), reading], network.record.info))
    evidence = given.without(())
    evidence.model = network.engine.model
    evidence.measured[len(tables)] = numbers.item()
    return question._replace(network=network, evidence=evidence)


def _with_read_intervals(question: Question) -> Question:
    engine, given = question.network.engine, question.evidence
    row = _as_row(given)
    readings = {}
    for target in sorted(engine.refiners.keys() & given.unobserved(question.targets)):
        found = engine.refiners[target].read(row, 1)
        # A range that the user gave for the target overrules a reading far outside it.
        if (found.likelihoods.T * given.weights.get(target, 1)).any():
            readings[target] = found
    if not readings:
        return question
    evidence = given.without(())
    names = set(given.model.names(readings))
    for target, found in readings.items():
        refiner = engine.refiners[target]
        # Close copies have much the same reading, which must count only once.
        copies = 1 + sum(
            refiner.correlations[-1, :-1][[t.name in names for t in refiner.terms]] ** 2
        )
        evidence.weigh(target, found.likelihoods[:, 0] ** (1 / copies))
        evidence.summaries[target] = refiner.summary(found)
    return question.given(evidence)


def _as_row(evidence: Evidence) -> dict[str, NDArray[Any]]:
    """The findings as one row: the numbers of measurements, and the codes of other variables."""
    variables = evidence.model.variables
    cells: dict[int, float] = {
        v: code for v, code in evidence.observed.items() if variables[v].cuts is None
    }
    cells |= {v: found for v, found in evidence.measured.items() if not isinstance(found, Range)}
    cells |= evidence.numbers
    names = evidence.model.names(cells)
    return {name: np.array([cell]) for name, cell in zip(names, cells.values(), strict=True)}
