"""Add to a question what the numbers given say of the measurements that it asks about."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bnet.inference.evidence import Evidence
from bnet.inference.questions.question import PreparedNetwork, Question
from bnet.model.cuts import Range
from bnet.model.gaussian import Gaussian
from bnet.model.record import NetworkRecord
from bnet.model.variable import Variable

if TYPE_CHECKING:
    from bnet.inference.refining.cut import Readings
    from bnet.inference.refining.refiner import Columns


class Draws(NamedTuple):
    """Asks for a regression from the posterior for each state of a variable."""

    variable: Variable
    random: np.random.Generator


def refined(question: Question) -> Question:
    if reading := gaussian_reading(question):
        network = question.network
        tables = [*network.record.tables.values(), reading]
        network = PreparedNetwork(NetworkRecord.of(tables, network.record.info))
        evidence = question.evidence.without(())
        evidence.model = network.engine.model
        evidence.measured[len(tables) - 1] = 0
        return question._replace(network=network, evidence=evidence)
    if readings := interval_readings(question):
        evidence = question.evidence.without(())
        for target, found in readings.items():
            evidence.weigh(target, found.likelihoods[:, 0])
            evidence.summaries[target] = question.network.engine.refiners[target].summary(found)
        return question.given(evidence)
    return question


def gaussian_reading(question: Question, draws: Draws | None = None) -> Gaussian | None:
    """A child of a lone Gaussian target: how far that is from its reading. It is observed at 0."""
    network, targets, given, _ = question
    if not (len(targets) == 1 and _has_numbers(given)) or targets[0] in given.measured:
        return None
    if not (refiner := network.engine.gaussian_refiners.get(targets[0])):
        return None
    from bnet.inference.refining.gaussian import read_scores

    [name], transform = given.model.names(targets), given.model.transforms.get(targets[0])
    read, numbers, sds = read_scores(refiner, transform, *_as_rows(given, draws))
    if not len(read):
        return None
    values = np.column_stack([-numbers, sds, np.ones(len(read))])
    return Gaussian.from_variables(
        max(network.record.tables) + " reading",  # last by name, so the others keep their numbers
        [draws.variable] if draws else [],
        [name],
        values if draws else values[0],
        transforms={name: transform} if transform else None,
    )


def interval_readings(question: Question, draws: Draws | None = None) -> dict[int, Readings]:
    """For the cut targets that get one. Their likelihoods are weights on the intervals."""
    engine, given = question.network.engine, question.evidence
    if not _has_numbers(given):
        return {}
    readings = {}
    for target in sorted(engine.refiners.keys() & given.unobserved(question.targets)):
        found = engine.refiners[target].read(*_as_rows(given, draws))
        # A range that the user gave for the target overrules a reading far outside it.
        if (found.likelihoods.T * given.weights.get(target, 1)).any():
            readings[target] = found
    names = set(given.model.names(readings))
    for target, found in readings.items():
        refiner = engine.refiners[target]
        # Close copies have much the same reading, which must count only once.
        copies = 1 + sum(
            refiner.correlations[-1, :-1][[t.name in names for t in refiner.terms]] ** 2
        )
        readings[target] = found._replace(likelihoods=found.likelihoods ** (1 / copies))
    return readings


def _has_numbers(evidence: Evidence) -> bool:
    """A regression describes rows that were only observed, so it has no say after a ``do``."""
    return bool(evidence.numbers or evidence.measured) and not evidence.forced


def _as_rows(
    evidence: Evidence, draws: Draws | None
) -> tuple[Columns, int, np.random.Generator | None]:
    """The findings as a row for each draw: numbers of measurements, and codes of the others."""
    variables = evidence.model.variables
    cells: dict[int, float] = {
        v: code for v, code in evidence.observed.items() if variables[v].cuts is None
    }
    cells |= {v: found for v, found in evidence.measured.items() if not isinstance(found, Range)}
    cells |= evidence.numbers
    rows, random = (len(draws.variable.states), draws.random) if draws else (1, None)
    names = evidence.model.names(cells)
    columns = {name: np.full(rows, cell) for name, cell in zip(names, cells.values(), strict=True)}
    return columns, rows, random
