"""Simulate sequences: each variable of each step is drawn from its table, parents first."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnet._support.arrays import Array, Integers
from bnet._support.compiler import fastest, kernel
from bnet._support.limits import CELL_BYTES, check_count, check_limit, check_memory
from bnet.data.frames.columns import code_type
from bnet.errors import InvalidArgument, Option
from bnet.inference.model import Model
from bnet.inference.questions.assignments import draw_within
from bnet.inference.sampling.draws import Seed, seed_sequence
from bnet.model.dynamic import Intervals, split_lag
from bnet.temporal.inference.schedule import Schedule
from bnet.temporal.prepared import PreparedDynamicNetwork
from bnet.temporal.sequences import Sequences

if TYPE_CHECKING:
    import pandas as pd

SEQUENCE_COLUMN = "sequence"

_CHUNK_CELLS = 2**22
_ADVICE = "Draw fewer steps, or raise ", Option("memory_limit"), "."


class _Draws(NamedTuple):
    """What a phase draws, in order, as flat arrays."""

    phase_starts: Integers
    tables: Integers
    """For each: its column, its number of states or 0, where its numbers start in ``entries``,
    and where its discrete parents start, its continuous ones start, and both end in ``parents``.
    One with states and a continuous parent is that parent's interval, and its numbers are cuts."""
    parents: Integers
    """For each: its column, its lag and its number of states."""
    entries: Array


class Simulator:
    def __init__(
        self, schedule: Schedule, intervals: Mapping[str, Intervals], memory_limit: float
    ) -> None:
        self._intervals = intervals
        self._memory_limit = memory_limit
        self._columns = {name: column for column, name in enumerate(sorted(schedule.step))}
        self._gaussians = [column for n, column in self._columns.items() if n not in schedule.sizes]
        self._width = len(self._columns)
        self._tables: list[list[int]] = []
        self._parents: list[list[int]] = []
        self._entries: list[Array] = []
        self._entry_count = 0
        phase_starts = [0]
        for phase in range(len(schedule.phases)):
            self._add_phase(Model(schedule.group(tuple(self._columns), phase).network))
            phase_starts.append(len(self._tables))
        lists = phase_starts, self._tables, np.reshape(self._parents, (-1, 3))
        starts, tables, parents = (np.array(numbers, np.int64) for numbers in lists)
        self._draws = _Draws(starts, tables, parents, np.concatenate(self._entries, axis=None))

    def _add_phase(self, model: Model) -> None:
        """The variables that a gate's chain adds get columns after the named ones."""
        places = {v: (len(self._columns) + extra, 0) for extra, v in enumerate(model.owners)}
        self._width = max(self._width, len(self._columns) + len(places))
        for name, variable in model.indices.items():
            places[variable] = self._columns[split_lag(name)[0]], split_lag(name)[1]
        intervals = {model.indices[name]: each for name, each in self._intervals.items()}
        for variable in model.depths:
            column, lag = places[variable]
            if lag:
                continue
            if regression := model.gaussians.get(variable):
                discrete, continuous, parameters = regression
                size, entries = 0, np.moveaxis(parameters, 0, -1)
            elif variable in intervals:
                discrete, continuous = (), (model.indices[intervals[variable].gaussian],)
                size, entries = model.sizes[variable], np.append(intervals[variable].cuts, np.inf)
            else:
                discrete, continuous = model.families[variable][:-1], ()
                sums = model.values[variable].cumsum(axis=-1)
                size, entries = model.sizes[variable], sums / sums[..., -1:]
            first = len(self._parents)
            self._parents += [[*places[v], model.sizes[v]] for v in (*discrete, *continuous)]
            ends = first + len(discrete), len(self._parents)
            self._tables.append([column, size, self._entry_count, first, *ends])
            self._entries.append(entries)
            self._entry_count += entries.size

    def run(
        self,
        phases: ArrayLike,
        count: int,
        random: np.random.Generator,
        past: Mapping[tuple[str, int], NDArray[Any]],
    ) -> dict[str, Array]:
        """Each variable's codes or numbers, by sequence and step, after any ``past`` values of
        some variables at the steps below 0."""
        lead = max((-time for _, time in past), default=0)
        phase_of_row = np.concatenate([np.full(lead, -1), phases]).astype(np.int64)
        shape = count, len(phase_of_row), self._width
        check_memory(2 * CELL_BYTES * prod(shape), self._memory_limit, "The sample", *_ADVICE)
        values = random.random(shape)
        values[..., self._gaussians] = random.standard_normal((*shape[:2], len(self._gaussians)))
        for (name, time), earlier in past.items():
            values[:, lead + time, self._columns[name]] = earlier
        rows = values.reshape(-1, self._width)
        simulate = fastest(_simulate, 20 * rows.size)
        size = _CHUNK_CELLS // self._width + 1
        with np.errstate(all="ignore"):
            for start in range(0, len(rows), size):
                simulate(self._draws, phase_of_row, rows, start, min(start + size, len(rows)))
        drawn = {name: values[:, lead:, column] for name, column in self._columns.items()}
        for name, column in drawn.items():
            if not np.isfinite(column).all():
                raise InvalidArgument(
                    f"{name!r} grows past the range of floating-point numbers. Check its weights."
                )
        return drawn


@kernel
def _simulate(draws: _Draws, phases: Integers, values: Array, start: int, end: int) -> None:
    """Replace each cell's random number, which is uniform or else normal, by its draw."""
    tables, parents, entries = draws.tables, draws.parents, draws.entries
    for row in range(start, end):
        phase = phases[row % len(phases)]
        if phase < 0:
            continue
        for table in range(draws.phase_starts[phase], draws.phase_starts[phase + 1]):
            column, size, at, first, middle, last = tables[table]
            configuration = 0
            for parent in range(first, middle):
                state = int(values[row - parents[parent, 1], parents[parent, 0]])
                configuration = configuration * parents[parent, 2] + state
            at += configuration * (size if size else 2 + last - middle)
            if size:
                deciding = parents[middle, 0] if middle < last else column
                state = 0
                while state < size - 1 and entries[at + state] <= values[row, deciding]:
                    state += 1
                values[row, column] = state
            else:
                number = entries[at] + entries[at + 1] * values[row, column]
                for parent in range(middle, last):
                    earlier = values[row - parents[parent, 1], parents[parent, 0]]
                    number += entries[at + 2 + parent - middle] * earlier
                values[row, column] = number


def sample(
    network: PreparedDynamicNetwork,
    steps: int,
    sequences: int | None,
    intervals: bool,
    seed: Seed,
    memory_limit: float,
) -> pd.DataFrame:
    from bnet.data.frames.output import coded_frame

    check_limit(memory_limit)
    steps = check_count("steps", steps, least=0)
    count = 1 if sequences is None else check_count("sequences", sequences, least=0)
    record, seeds = network.record, seed_sequence(seed)
    if sequences is not None and SEQUENCE_COLUMN in record.step:
        raise InvalidArgument(
            f"A variable is called {SEQUENCE_COLUMN!r}, as the column for ",
            Option("sequences"),
            " would be. Draw one sequence at a time.",
        )
    check_memory(4 * CELL_BYTES * steps, memory_limit, "The sample", *_ADVICE)
    phases = Sequences(np.array([steps])).phases(record.phase_starts)
    simulator = Simulator(network.whole, record.intervals, memory_limit)
    drawn = simulator.run(phases, count, np.random.default_rng(seeds), {})
    columns: dict[str, tuple[Sequence[Any], NDArray[Any]]] = {}
    if sequences is not None:
        columns[SEQUENCE_COLUMN] = (), np.arange(count).repeat(steps)
    seeds_of = dict(zip(sorted(record.step), seeds.spawn(len(record.step)), strict=True))
    for name, table in record.step.items():
        if name in record.intervals:
            continue
        values = drawn[name].ravel()
        if table.variable is None:
            columns[name] = (), table.transform.numbers(values) if table.transform else values
            continue
        codes = values.astype(code_type(len(table.states)))
        if table.variable.summary and not intervals:
            columns[name] = (), draw_within(table.variable, codes, seeds_of[name])
        else:
            columns[name] = table.states, codes
    return coded_frame(columns)
