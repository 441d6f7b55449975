"""Answers that are estimated from random draws."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from bnet._support.labels import check_choice
from bnet._support.limits import check_count
from bnet.errors import InvalidArgument, Option
from bnet.inference.questions.question import Question

if TYPE_CHECKING:
    from bnet.inference.flat import Scope
    from bnet.inference.sampling.draws import Seed
    from bnet.inference.sampling.estimation import Answer
    from bnet.results.estimate import Estimate
    from bnet.results.joint_mixture import JointMixture
    from bnet.results.mixture import Mixture

DEFAULT_SAMPLES = 100_000


class Sampling(NamedTuple):
    samples: int
    seeds: np.random.SeedSequence


def read_sampling(method: str, samples: int | None, seed: Seed) -> Sampling | None:
    """None where the answer is to be exact."""
    if method == "exact" and samples is None:
        return None
    from bnet.inference.sampling.draws import seed_sequence

    check_choice("method", method, ["exact", "sampling"])
    if method == "exact":
        raise InvalidArgument(
            "An exact answer draws no samples. Add ", Option("method", "sampling"), "."
        )
    count = DEFAULT_SAMPLES if samples is None else check_count("samples", samples, least=1)
    return Sampling(count, seed_sequence(seed))


def estimate(question: Question, sampling: Sampling) -> Estimate | Mixture | JointMixture:
    """The joint distribution of the targets."""
    return _estimates(question, [question.targets], sampling)[0]


def estimate_each(question: Question, sampling: Sampling) -> list[Estimate | Mixture]:
    """The distribution of each target, all from the same samples."""
    found = _estimates(question, [(target,) for target in question.targets], sampling)
    return cast("list[Estimate | Mixture]", found)


def _estimates(question: Question, groups: Sequence[Scope], sampling: Sampling) -> list[Answer]:
    from bnet.inference.sampling import estimation

    network, _, evidence, memory_limit = question
    return estimation.estimate(network.engine, groups, evidence, *sampling, memory_limit)
