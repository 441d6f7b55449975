"""The probability or density of an event, given the evidence."""

from collections.abc import Mapping
from math import exp, inf, isfinite, ldexp, log
from typing import Any

import numpy as np

from bnet._support.labels import listing
from bnet.errors import InvalidArgument, PythonAdvice
from bnet.inference.evidence import Evidence
from bnet.inference.questions.estimates import Sampling
from bnet.inference.questions.question import Question
from bnet.inference.questions.refining import refined
from bnet.model.cuts import Range, as_number


def probability(question: Question, event: dict[int, Any], sampling: Sampling | None) -> float:
    _refuse_points(question, event)
    return min(ldexp(*_mantissa_and_exponent(refined(question), event, sampling)), 1.0)


def log_probability(question: Question, event: dict[int, Any]) -> float:
    _refuse_points(question, event)
    return min(_log_of_states(refined(question), event), 0.0)


def log_density(question: Question, event: dict[int, Any]) -> float:
    logs = _log_of_states(question, event)
    model = question.evidence.model
    for index, value in sorted(event.items()):
        number = as_number(value)
        if not isfinite(number) or index in question.evidence.numbers:
            continue
        if index in model.transforms:
            logs += model.transforms[index].log_slopes(number).item()
        elif index in model.variables and (density := model.variables[index].density):
            codes = np.array([model.variables[index].index(value)])
            logs += density.logs(np.array([number]), codes).item()
    return logs


def _log_of_states(question: Question, event: dict[int, Any]) -> float:
    """A number stands for its interval or its score, where it has one."""
    mantissa, exponent = _mantissa_and_exponent(question, event, None)
    return log(mantissa) + exponent * log(2) if mantissa else -inf


def _refuse_points(question: Question, event: Mapping[int, Any]) -> None:
    _, continuous = question.network.split_by_kind(question.targets)
    if points := [variable for variable in continuous if not isinstance(event[variable], Range)]:
        raise InvalidArgument(
            f"{listing(question.evidence.model.names(points))} is continuous, so any one value "
            "has probability 0. Ask about a range, with ",
            PythonAdvice("range", "bnet.between(low, high)"),
            PythonAdvice("log_density", ", or call log_density"),
            ".",
        )


def _mantissa_and_exponent(
    question: Question, event: dict[int, Any], sampling: Sampling | None
) -> tuple[float, int]:
    network, targets, evidence, memory_limit = question
    _, continuous = network.split_by_kind(targets)
    if not continuous and not (sampling and evidence.measured):
        return network.engine.probability(event, question.discrete_evidence(), memory_limit)
    from bnet.inference.gaussian.case import log_conditional

    def log_total(findings: Evidence) -> float:
        if not sampling:
            return question.given(findings).gaussian_case().log_total()
        from bnet.inference.sampling.estimation import estimate_log_total

        return estimate_log_total(network.engine, findings, *sampling, memory_limit)

    logs = log_conditional(network.engine, event, evidence, log_total)
    exponent, rest = divmod(logs, log(2))
    return (exp(rest), int(exponent)) if logs > -inf else (0.0, 0)
