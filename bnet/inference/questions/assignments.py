"""A state for each variable at once: the most probable assignments, and random ones."""

from __future__ import annotations

from itertools import filterfalse
from math import log
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bnet._support.labels import OneOrMore, listing
from bnet._support.limits import CELL_BYTES, check_count, check_memory
from bnet.errors import InvalidArgument, PythonAdvice
from bnet.inference.evidence import Findings, single_states
from bnet.inference.exact import explanation
from bnet.inference.flat import Scope
from bnet.inference.questions.question import PreparedNetwork, Question
from bnet.inference.questions.refining import refined
from bnet.model.measurements.summary import IntervalSummary
from bnet.model.variable import Variable
from bnet.results.explanation import Explanation

if TYPE_CHECKING:
    import pandas as pd

    from bnet.inference.sampling.draws import Seed


def variables_to_choose(
    network: PreparedNetwork,
    variables: OneOrMore | None,
    given: Findings | None,
    do: Findings | None,
) -> Scope:
    """Those named, or else every discrete variable that the evidence leaves open."""
    model = network.engine.model
    if variables is None:
        settled = single_states(model, given)
        if do is not None:
            settled |= single_states(model, do)
        settled.update(model.gaussians)
        return tuple(filterfalse(settled.__contains__, network.everything))
    discrete, continuous = network.split_by_kind(network.targets(variables))
    if continuous:
        raise InvalidArgument(
            f"{listing(model.names(continuous))} is continuous, and ",
            PythonAdvice("mean", "most_probable chooses states. Ask for query(name).mean instead"),
            ".",
        )
    return discrete


def most_probable(question: Question, count: int) -> list[Explanation]:
    network, targets, _, memory_limit = question
    evidence = refined(question).discrete_evidence()
    variables = evidence.model.variables
    found = explanation.most_probable(network.engine, targets, evidence, count, memory_limit)
    return [
        Explanation(
            {variables[v].name: variables[v].states[states[v]] for v in targets},
            min(log2_probability * log(2), 0.0),
        )
        for states, log2_probability in found
    ]


def sample(question: Question, n: int, seed: Seed, intervals: bool) -> pd.DataFrame:
    from bnet.data.frames.output import coded_frame
    from bnet.inference.sampling import ancestral, mixed
    from bnet.inference.sampling.draws import seed_sequence

    question = refined(question)
    network, _, evidence, memory_limit = question
    n = check_count("n", n, least=0)
    seeds = seed_sequence(seed)
    variables = evidence.model.variables
    measured = [] if intervals else sorted(v for v in variables if variables[v].summary)
    job = f"A sample of {n:,} rows"
    check_memory(CELL_BYTES * n * len(measured), memory_limit, job, *ancestral.ADVICE)
    if evidence.model.gaussians:
        columns = mixed.sample(question.gaussian_case(drawing=True), n, seeds)
    else:
        columns = ancestral.sample(network.engine, n, evidence, seeds, memory_limit)
    numbers = {v: one.numbers(columns[v]) for v, one in evidence.model.transforms.items()}
    for index, child_seeds in zip(measured, seeds.spawn(len(measured)), strict=True):
        summary = evidence.summaries.get(index)
        numbers[index] = draw_within(variables[index], columns[index], child_seeds, summary)
    numbers |= {v: np.full(n, number) for v, number in evidence.numbers.items() if v in numbers}
    tables = zip(network.record.tables.values(), network.everything, strict=True)
    return coded_frame(
        {
            table.name: ((), numbers[v]) if v in numbers else (table.states, columns[v])
            for table, v in tables
        }
    )


def draw_within(
    variable: Variable,
    codes: NDArray[Any],
    seeds: np.random.SeedSequence,
    summary: IntervalSummary | None = None,
) -> NDArray[Any]:
    """A number within each drawn interval. A ``summary`` is of what evidence leaves in them."""
    assert variable.summary
    levels = np.random.default_rng(seeds).random(len(codes))
    if summary is None:
        numbers = variable.require_numbers().within(codes, levels)
    else:
        numbers = variable.with_cuts(variable.cuts, summary).require_numbers().within(codes, levels)
        numbers = variable.summary.like_those_seen(numbers)
    is_whole = variable.summary.is_whole and (np.abs(numbers) < 2**53).all()
    return numbers.astype(np.int64) if is_whole else numbers
