"""The mean of a target, or the probability of an event on it, under each draw of the tables."""

from typing import Any

import numpy as np

from bnet._support.arrays import Array
from bnet._support.normal import mass_below
from bnet.errors import InvalidArgument, PythonAdvice
from bnet.inference.diagnosis.drawn_networks import DRAW
from bnet.inference.evidence import indicator, is_several
from bnet.inference.flat import Scope
from bnet.inference.questions.question import Question
from bnet.model.cuts import Range


def distributions(question: Question, targets: Scope) -> Array:
    """P(targets | evidence) with a last axis of draws, which is one long without any."""
    engine = question.network.engine
    draw = engine.model.indices.get(DRAW)
    asked = targets if draw is None else (*targets, draw)
    if not asked:
        return np.ones(1)
    joint = engine.posterior(asked, question.discrete_evidence(), question.memory_limit)
    if draw is None:
        return joint[..., None]
    with np.errstate(invalid="ignore"):  # the evidence can all but rule a draw out
        return np.asarray(joint / joint.sum(axis=tuple(range(len(targets)))))


def expectations(question: Question, event: Any = None) -> Array:
    """For each draw, the mean of the one target, or the probability that it is in ``event``."""
    variable = question.evidence.model.variables.get(question.targets[0])
    if variable is None:
        return _of_gaussian(question, event)
    chances = distributions(question, question.targets)
    if event is None:
        return np.asarray(variable.require_numbers().mean_and_sd(chances)[0])
    if is_several(event):
        return indicator(variable, event) @ chances
    return np.asarray(chances[variable.index(event)])


def _of_gaussian(question: Question, event: Any) -> Array:
    from bnet.inference.gaussian.mixtures import check_blocks

    [target] = question.targets
    case, model = question.gaussian_case(), question.evidence.model
    if not (event is None or isinstance(event, Range)):
        raise InvalidArgument(
            f"{model.names([target])[0]!r} is continuous, so any one value has probability 0. "
            "Name it alone for its mean, or give a range with ",
            PythonAdvice("range", "bnet.between(low, high)"),
            ".",
        )
    [block] = case.blocks_around([target])
    check_blocks(case, [block], [target])
    draw = model.indices.get(DRAW)
    parents = tuple([parent for parent in case.free_parents(block) if parent != draw])
    if not parents:
        case.engine.require_possible(case.evidence.sources(), case.evidence, case.memory_limit)
    weights = distributions(question, parents)
    solution = case.solve(block)
    means, sds = solution.mean(target), solution.sd(target)
    transform = model.transforms.get(target)
    if event is not None:
        scores = transform.score_range(event) if transform else event
        above = [mass_below((means - end) / sds) for end in (scores.low, scores.high)]
        means = above[0] - above[1]
    elif transform:
        means = transform.moments(means, sds)[0]
    components = np.broadcast_to(means, case.configurations(block))
    weights = weights.reshape(-1, weights.shape[-1])
    return np.asarray((weights * components.reshape(len(weights), -1)).sum(axis=0))
