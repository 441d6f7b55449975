"""Questions about the rows of a user's frame, which are steps."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet.data.frames.columns import GAP
from bnet.data.frames.frame import Frame
from bnet.data.frames.returned import (
    frame_like,
    with_added_columns,
    with_filled_gaps,
    with_filled_numbers,
)
from bnet.dataset.encoding import interval_codes, typical_numbers
from bnet.inference.batch.frames import FrameQuestions
from bnet.model.table import Table
from bnet.temporal.clocks import checked_sequences
from bnet.temporal.inference.posterior import Posterior
from bnet.temporal.inference.refusals import naming_steps
from bnet.temporal.inference.schedule import Schedule
from bnet.temporal.inference.steps import Steps
from bnet.temporal.intervals import posterior_with
from bnet.temporal.prepared import PreparedDynamicNetwork


class StepQuestions:
    def __init__(
        self,
        network: PreparedDynamicNetwork,
        data: object,
        sequence: str | None,
        unknown: str,
        memory_limit: float,
    ) -> None:
        self.network = network
        self.memory_limit = memory_limit
        self._reader = reader = FrameQuestions(
            network.columns, data, unknown, "error", memory_limit
        )
        self.frame = reader.frame
        fitted_with = network.record.provenance.sequence
        variables = reader.column_names.values()
        self.sequences = checked_sequences(self.frame, sequence, variables, fitted_with)
        reader.check_spelling()
        self._rows = reader.encode(self.frame) if self.frame.rows else None
        indices = network.columns.model.indices
        self._column_names = {
            name: reader.column_names[v] for name, v in indices.items() if v in reader.column_names
        }
        columns = {}
        if self._rows:
            numbers = {v: c.astype(float, copy=False) for v, c in self._rows.numbers.items()}
            encoded = {**self._rows.codes, **numbers}
            columns = {n: self.sequences.by_step(encoded[indices[n]]) for n in self._column_names}
        self.intervals = network.intervals_of(columns)
        for name, (gaussian, cuts) in self.intervals.items():
            columns[name] = interval_codes(columns[gaussian], tuple(cuts))
        phases = self.sequences.phases(network.record.phase_starts)
        self.steps = Steps(columns, network.whole.sizes, phases)

    def _naming_rows(self) -> AbstractContextManager[None]:
        describe = partial(self.sequences.describe, self.frame)
        return naming_steps(self.steps, self.network.record.step, describe)

    def beliefs(self, target: str, smoothed: bool, as_numbers: bool) -> Any:
        table = self.network.record.step[target]
        column_names = belief_columns(table, as_numbers)
        found = as_asked(table, self.by_step(target, smoothed), as_numbers)
        return frame_like(self.frame, column_names, self.sequences.by_row(found))

    def by_step(self, target: str, smoothed: bool) -> Array:
        schedule = self.network.schedule_for([target, *self.steps.columns])
        with self._naming_rows():
            return self._posterior(schedule, target, smoothed).beliefs()

    def _posterior(self, schedule: Schedule, target: str = "", smoothed: bool = False) -> Posterior:
        limit = self.memory_limit
        return posterior_with(self.intervals, schedule, self.steps, limit, target, smoothed)

    def log_likelihoods(self) -> Array:
        schedule_for = self.network.schedule_for
        with self._naming_rows():
            by_step = self._posterior(schedule_for(self.steps.columns)).log_likelihoods()
            for name in self.intervals:  # which its number has already paid for
                alone = Posterior(schedule_for([name]), self.steps, self.memory_limit)
                by_step -= alone.log_likelihoods()
        logs = self.sequences.by_row(by_step)
        if self._rows:
            self._reader.add_log_densities(logs, self.frame, self._rows)
        return logs

    def most_probable(self) -> Any:
        schedule, steps = self.network.whole, self.steps
        with self._naming_rows():
            path = self._posterior(schedule, smoothed=True).best_path()
        steps = Steps({**steps.columns, **path}, steps.sizes, steps.phases)
        for name in schedule.step.keys() - steps.sizes.keys() - steps.complete:
            path[name], _ = Posterior(
                schedule, steps, self.memory_limit, name, smoothed=True
            ).beliefs()
        filled = [n for n in schedule.step if n in path and n not in self.network.record.intervals]
        return self._filled({name: self.sequences.by_row(path[name]) for name in filled})

    def _filled(self, path: Mapping[str, NDArray[Any]]) -> Any:
        """The frame with these values in its gaps, and a new column for each that it lacks."""
        states, numbers, added = {}, {}, {}
        for name, values in path.items():
            table = self.network.record.step[name]
            if name not in self.steps.columns:
                added[name] = table.states, values
                continue
            column_name = self._column_names[name]
            given = self.sequences.by_row(self.steps.columns[name])
            if table.variable is None:
                numbers[column_name] = np.where(np.isnan(given), values, np.nan)
                continue
            codes = np.where(given == GAP, values, GAP)
            if table.cuts is not None and (measured := self.frame.numbers(column_name)) is not None:
                numbers[column_name] = typical_numbers(table.variable, measured)[codes]
            else:
                states[column_name] = table.variable, codes
        frame = Frame(with_filled_gaps(self.frame, states)) if states else self.frame
        frame = Frame(with_filled_numbers(frame, numbers)) if numbers else frame
        return with_added_columns(frame, added)


def belief_columns(table: Table, as_numbers: bool) -> list[str]:
    if table.variable is None or (as_numbers and table.variable.require_numbers()):
        return ["mean", "sd"]
    return list(map(str, table.states))


def as_asked(table: Table, beliefs: Array, as_numbers: bool) -> Array:
    if as_numbers and table.variable:
        return np.array(table.variable.require_numbers().mean_and_sd(beliefs))
    return beliefs
