"""Beliefs about the steps after the last row of each sequence."""

from collections.abc import Iterator
from itertools import groupby, islice
from math import prod
from typing import Any

import numpy as np

from bnet._support.arrays import Array
from bnet._support.limits import CELL_BYTES, check_memory
from bnet._support.progress import Progress
from bnet.data.frames.columns import GAP
from bnet.data.frames.returned import new_frame_like
from bnet.errors import Option, Part, TooLarge
from bnet.inference.questions.estimates import Sampling
from bnet.model.dynamic import longest_lag
from bnet.model.table import Table
from bnet.temporal.inference.posterior import Posterior
from bnet.temporal.inference.refusals import naming_steps
from bnet.temporal.inference.schedule import Schedule
from bnet.temporal.inference.steps import Steps
from bnet.temporal.questions import StepQuestions, as_asked, belief_columns
from bnet.temporal.sampling import Simulator
from bnet.temporal.sequences import Sequences
from bnet.temporal.switching import Belief, Node, last_belief, mixture_forecast

_BATCH_CELLS = 2**22
_ADVICE = " A forecast can also be estimated, with ", Option("method", "sampling"), "."


def forecast(
    rows: StepQuestions, target: str, ahead: int, as_numbers: bool, sampling: Sampling | None
) -> Any:
    """A frame with ``ahead`` rows for each sequence, and the columns that tell them apart."""
    sequences, table = rows.sequences, rows.network.record.step[target]
    column_names = belief_columns(table, as_numbers)
    cells = (len(rows.steps) + ahead * len(sequences.lengths)) * (len(table.states) + 4)
    advice = "Ask for fewer steps, or raise ", Option("memory_limit"), "."
    check_memory(CELL_BYTES * cells, rows.memory_limit, f"A forecast of {ahead:,} steps", *advice)
    found = (
        _estimated(rows, table, ahead, sampling)
        if sampling
        else exact_forecast(rows, target, ahead)
    )
    columns = dict(zip(column_names, as_asked(table, found, as_numbers), strict=True))
    if sequences.column_name is None:
        return new_frame_like(rows.frame, columns, {})
    steps_ahead = np.tile(np.arange(1, ahead + 1), len(sequences.lengths))
    copied = {sequences.column_name: sequences.row_of(sequences.starts.repeat(ahead))}
    frame, _ = rows.frame.with_index_as_columns()
    return new_frame_like(frame, {"steps_ahead": steps_ahead, **columns}, copied)


def exact_forecast(rows: StepQuestions, target: str, ahead: int) -> Array:
    table = rows.network.record.step[target]
    schedule = rows.network.schedule_for([target, *rows.steps.columns])
    gaussians = [each for phase in schedule.phases for each in phase.values() if not each.variable]
    carry_over = any(longest_lag(each.continuous_parents) for each in gaussians)
    switch = any(each.parent_states for each in gaussians)
    reads_intervals = rows.network.intervals_of(rows.steps.columns, target)
    try:
        if reads_intervals or (carry_over and switch and not table.variable):
            return _by_mixtures(rows, schedule, table, ahead)
        return _filtered_on(rows, schedule, target, ahead)
    except TooLarge as error:
        raise TooLarge(error, *_ADVICE) from None


def _filtered_on(rows: StepQuestions, past: Schedule, target: str, ahead: int) -> Array:
    """Filter on through empty steps. Each has only the tables that can still reach the target."""
    network, lengths = rows.network, rows.sequences.lengths
    longer = Sequences(lengths + ahead)
    steps_left = longer.lengths.repeat(longer.lengths) - 1 - longer.times()
    is_future = steps_left < ahead
    steps_left = steps_left[is_future]

    delays = network.delays([target])
    levels = sorted(set(delays.values()))
    tables = list(past.phases)
    for level in levels:
        tables += past.with_only({name for name in delays if delays[name] <= level}).phases
    phases = longer.phases(network.record.phase_starts).astype(np.int32)
    phases[is_future] += len(past.phases) * np.searchsorted(levels, steps_left, "right")

    columns = {}
    for name, column in rows.steps.columns.items():
        columns[name] = np.empty(len(phases), column.dtype)
        columns[name][~is_future] = column
        gap = GAP if name in past.sizes else np.nan
        # Where a variable no longer matters, any known value spares the work.
        columns[name][is_future] = np.where(steps_left >= delays.get(name, ahead), gap, 0)
    steps = Steps(columns, past.sizes, phases)

    def describe(position: int) -> Part:
        if is_future[position]:
            return "the forecast"
        return rows.sequences.describe(rows.frame, int(np.count_nonzero(~is_future[:position])))

    with naming_steps(steps, past.step, describe):
        posterior = Posterior(Schedule(tables, past.step), steps, rows.memory_limit, target)
        return posterior.beliefs()[:, is_future]


def _by_mixtures(rows: StepQuestions, schedule: Schedule, target: Table, ahead: int) -> Array:
    """Sequences that end alike go together, as far as their components stay few."""
    sizes = [schedule.sizes.get(name, 1) for name in schedule.families]
    window = rows.network.record.lags + 1
    most_together = _BATCH_CELLS // (prod(sizes) ** window * (len(sizes) * window) ** 2) + 1
    found = [np.zeros((len(target.states) or 2, 0))]
    for (phases, *_), alike in groupby(_endings(rows, schedule, target.name, ahead), _layout):
        future = [schedule.in_order(phase) for phase in phases]
        remaining = (ending for _, ending in alike)
        while endings := list(islice(remaining, most_together)):
            found.append(
                mixture_forecast(target, future, rows.intervals, endings, rows.memory_limit)
            )
    return np.hstack(found)


def _layout(start: tuple[list[int], Belief]) -> tuple[list[int], list[Node], set[Node]]:
    phases, ending = start
    return phases, ending.gaussians, set(ending.states)


def _estimated(rows: StepQuestions, table: Table, ahead: int, sampling: Sampling) -> Array:
    """Draw each sequence's last unknowns exactly, and simulate on from them."""
    simulator = Simulator(rows.network.whole, rows.intervals, rows.memory_limit)
    random = np.random.default_rng(sampling.seeds)
    found = [np.zeros((len(table.states) or 2, 0))]
    for phases, ending in _endings(rows, rows.network.whole, table.name, ahead):
        past = ending.draw(sampling.samples, random)
        draws = simulator.run(phases, sampling.samples, random, past)[table.name]
        if table.variable:
            found.append(np.array([(draws == s).mean(axis=0) for s in range(len(table.states))]))
        else:
            draws = table.transform.numbers(draws) if table.transform else draws
            found.append(np.array([draws.mean(axis=0), draws.std(axis=0)]))
    return np.hstack(found)


def _endings(
    rows: StepQuestions, schedule: Schedule, target: str, ahead: int
) -> Iterator[tuple[list[int], Belief]]:
    """For each sequence, the phases ahead and the belief in its last steps."""
    record, sequences = rows.network.record, rows.sequences
    intervals = rows.network.intervals_of(rows.steps.columns, target)
    rows.log_likelihoods()  # which names any step that has no answer
    with Progress("Sequences", len(sequences.lengths)) as progress:
        for start, length in zip(sequences.starts, sequences.lengths, strict=True):
            steps = rows.steps.take(slice(start, start + length))
            phases = [record.phase_at(time) for time in range(length, length + ahead)]
            yield phases, last_belief(schedule, steps, record.lags, intervals, rows.memory_limit)
            progress.advance()
