"""The effect of a treatment on an outcome, from a network's tables."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from bnet._support.arrays import Array
from bnet._support.labels import listing
from bnet._support.limits import check_limit
from bnet.errors import ImpossibleEvidence, InvalidArgument, Option, warn
from bnet.graphs.dag import Edge, ancestors
from bnet.graphs.orientations import Orientation, orientations
from bnet.inference.causes.coarseness import confounding_left, hidden_share
from bnet.inference.causes.contrast import (
    Contrast,
    Outcome,
    check_directions,
    no_path_note,
    read_contrast,
    read_outcome,
    undecided_note,
    wording,
)
from bnet.inference.causes.reversal import with_reversed
from bnet.inference.diagnosis.drawn_networks import (
    Tables,
    asked_of,
    bearing_on,
    check_level,
    credible_bounds,
)
from bnet.inference.diagnosis.expectations import expectations
from bnet.inference.evidence import Findings, by_variable, read_evidence
from bnet.inference.questions.question import PreparedNetwork, Question
from bnet.inference.sampling.draws import Seed
from bnet.model.record import NetworkRecord
from bnet.results.effect import Effect

_ROUNDING = 1e-9
_NOTABLE = 0.2


def effect(
    network: PreparedNetwork,
    outcome: str | Findings,
    treatment: str,
    contrast: Contrast | None,
    given: Findings | None,
    interval: float | None,
    samples: int | None,
    seed: Seed,
    memory_limit: float,
) -> Effect:
    record = network.record
    level = None if interval is None else check_level(interval)
    treatment = record.names.resolve(treatment)
    measured = read_outcome(outcome, treatment, record.names)
    measured.check_numeric(record.tables[measured.name].variable)
    variable = record.tables[treatment].variable
    contrast = read_contrast(contrast, treatment, variable)
    arms = _arms(network, measured, treatment, contrast, given, memory_limit)
    control, treated = (expectations(arm, measured.event).item() for arm in arms)

    undecided = record.provenance.undecided_edges or ()
    ways = _orientations(record, undecided, treatment)
    notes = check_directions(ways, undecided, treatment, measured.name)
    others = _differences(record.tables, arms, ways[1:], measured)
    differences = [treated - control, *(other.item() for other in others)]
    rounding = _ROUNDING * (abs(control) + abs(treated))
    bounds = None
    is_nil = abs(treated - control) <= max(rounding, _ROUNDING)
    if is_nil and treatment not in _bearing(arms[0], ways):
        treated = control
        notes.append(no_path_note(treatment, measured.name))
    elif level is not None:
        bounds = _interval(arms, ways, measured, level, samples, seed)
        if bounds[1] - bounds[0] <= rounding:
            bounds = None
            notes.append("The tables leave the difference in no doubt, so it gets no interval.")
    shares = {} if is_nil else _cut_common_causes(record, treatment, arms[0])
    left = 0.0
    if shares:
        with suppress(ImpossibleEvidence):  # no case has that treatment
            seen = _seen_difference(arms[0], measured, treatment, contrast, given)
            left = confounding_left(seen - differences[0], shares.values())
    if bounds:
        bounds = min(bounds[0], bounds[0] - left), max(bounds[1], bounds[1] - left)
    if abs(left) > _NOTABLE * (bounds[1] - bounds[0] if bounds else abs(differences[0])):
        notes.append(
            f"The intervals of {listing(shares, str)} leave some confounding, without which "
            f"the difference would be about {differences[0] - left:.2g}. estimate_effect cuts "
            "nothing."
        )
    if max(differences) - min(differences) > rounding:
        notes.append(undecided_note(treatment, differences))
        if level is None:
            warn(notes[-1], " An ", Option("interval", ...), " allows for them all.")
    if record.tables[treatment].tally and record.hidden:
        notes += _hidden_cause_notes(record, treatment, _bearing(arms[0], ways))
    if variable and variable.cuts:  # the network knows a number only by its interval
        contrast = [variable.state(value) for value in contrast]
    return Effect(
        measured.describe(given),
        treatment,
        (wording(contrast[0]), wording(contrast[1])),
        control,
        treated,
        bounds,
        level if bounds else None,
        notes=tuple(notes),
    )


def _arms(
    network: PreparedNetwork,
    outcome: Outcome,
    treatment: str,
    contrast: Contrast,
    given: Findings | None,
    memory_limit: float,
) -> list[Question]:
    """The question about the outcome, under the control and then under the treatment."""
    model = network.engine.model
    check_limit(memory_limit)
    for name in () if given is None else model.names(by_variable(model, given, "given")):
        if name in (treatment, outcome.name):
            raise InvalidArgument(
                Option("given"), f" cannot name {name!r}, which the effect is of or on."
            )
    targets = (model.index(outcome.name),)
    cases = [read_evidence(model, given, {treatment: value}, None) for value in contrast]
    if (cases[0].observed, cases[0].measured) == (cases[1].observed, cases[1].measured):
        raise InvalidArgument(
            f"To the network, {contrast[0]!r} and {contrast[1]!r} are the same value of "
            f"{treatment!r}. Compare two that it tells apart."
        )
    return [Question(network, targets, evidence, memory_limit) for evidence in cases]


def _orientations(
    record: NetworkRecord, undecided: Sequence[Edge], treatment: str
) -> list[Orientation]:
    """A Gaussian cannot be the parent of a discrete variable, so such an edge never turns."""
    tables = record.tables
    reversible = [(a, b) for a, b in undecided if tables[a].kind == tables[b].kind]
    return orientations(record.parents, reversible, treatment)


def _bearing(arm: Question, ways: Sequence[Orientation]) -> set[str]:
    return set().union(*(bearing_on(arm, way.parents) for way in ways))


def _hidden_cause_notes(record: NetworkRecord, treatment: str, bearing: set[str]) -> list[str]:
    common = bearing.intersection(record.hidden, ancestors(record.parents, [treatment]))
    fitted = sorted(name for name in common - {treatment} if record.tables[name].tally)
    return [
        f"The hidden {name} is a cause of both. Other tables for it may fit the data as well, and "
        "give another effect. estimate_effect says whether the data can tell."
        for name in fitted
        if treatment in bearing
    ]


def _cut_common_causes(record: NetworkRecord, treatment: str, arm: Question) -> dict[str, float]:
    """For each fitted cause of both that was cut, the share of it that its intervals hide."""
    causes = (record.tables[name].variable for name in ancestors(record.parents, [treatment]))
    summaries = {cause.name: cause.summary for cause in causes if cause and cause.summary}
    summaries.pop(treatment, None)
    common = bearing_on(arm, record.parents).intersection(summaries) if summaries else ()
    return {name: hidden_share(summaries[name]) for name in sorted(common)}


def _seen_difference(
    arm: Question, outcome: Outcome, treatment: str, contrast: Contrast, given: Findings | None
) -> float:
    """Between the cases that had each value of the treatment, with nothing adjusted for."""
    means = []
    for value in contrast:
        seen = read_evidence(arm.evidence.model, {**(given or {}), treatment: value}, None, None)
        means.append(expectations(arm.given(seen), outcome.event).item())
    return means[1] - means[0]


def _differences(
    tables: Tables, arms: Sequence[Question], ways: Sequence[Orientation], outcome: Outcome
) -> list[Array]:
    """For each orientation, the difference under each draw."""
    differences = []
    for way in ways:
        control, treated = asked_of(with_reversed(tables, way.reversals), *arms)
        differences.append(
            expectations(treated, outcome.event) - expectations(control, outcome.event)
        )
    return differences


def _interval(
    arms: Sequence[Question],
    ways: Sequence[Orientation],
    outcome: Outcome,
    level: float,
    samples: int | None,
    seed: Seed,
) -> tuple[float, float]:
    """It spans the credible interval of each orientation. Both arms share each draw."""
    turned = {name for way in ways for edge in way.reversals for name in edge}
    control, treated = (arm.evidence.observed.items() for arm in arms)
    known = {} if turned else dict(control & treated)

    def differences(tables: Tables) -> Array:
        return np.array(_differences(tables, arms, ways, outcome))

    evidence = arms[0].evidence
    drawn = _bearing(arms[0], ways).difference(evidence.model.names(evidence.forced)) | turned
    lower, upper = credible_bounds(arms[0], drawn, known, differences, level, samples, seed)
    return float(lower.min()), float(upper.max())
