"""Lay out the links for a block of steps. Nothing here depends on the numbers in the tables."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from math import prod
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices
from bnet._support.limits import CELL_BYTES, check_memory
from bnet.errors import Option
from bnet.model.dynamic import split_lag
from bnet.temporal.inference.cells import (
    Radix,
    Selection,
    cells_of,
    digits_of,
    distinct_steps,
    radix_of,
    select,
)
from bnet.temporal.inference.factors import CellGrid
from bnet.temporal.inference.forward_backward import Trellis
from bnet.temporal.inference.links import Link, LinkFactor
from bnet.temporal.inference.schedule import Schedule
from bnet.temporal.inference.steps import Steps, gaps_in

MOST_STEPS = 2**16
MOST_CELLS = 2**21
KEPT_BLOCK_SCALE = 20
"""Blocks that are kept for the way back gain nothing by being small."""

_MOST_COUNTED = 1e200


class FactorCells:
    """The cells of a factor at some steps, in rows. Steps with the same findings share a row."""

    def __init__(
        self,
        schedule: Schedule,
        factor: LinkFactor,
        steps: Steps,
        rows: slice,
        start: int = 0,
        order: Literal["C", "F"] = "F",
    ) -> None:
        self.names, scope = factor
        shown = _shown_members(schedule, factor, steps)
        first_alike = schedule.first_alike(self.names)
        columns = [steps.column(name, rows) for name in shown]
        columns += [steps.phases[rows]] if any(first_alike) else []
        self._count = rows.stop - rows.start
        self._row_of_step = None
        if not any(column.dtype.kind == "f" for column in columns):
            columns, self._row_of_step = distinct_steps(columns, self._count)
        self._rows = len(columns[0]) if columns else 1
        phases = np.take(first_alike, columns.pop()) if any(first_alike) else 0
        findings = dict(zip(shown, columns, strict=True))
        radices = {n: radix_of(findings.get(n), steps.sizes[split_lag(n)[0]]) for n in scope}

        self.grids: list[CellGrid] = []
        for phase, size, chosen, count in self._groups(first_alike, phases, prod(radices.values())):
            values = {name: column[chosen] for name, column in findings.items()}
            digits = digits_of(np.arange(size)[:, None], scope, select(radices, chosen))
            values |= {
                name: digit + np.maximum(values[name], 0) if name in values else digit
                for name, digit in digits.items()
            }
            known = frozenset(n for n in values if n in digits or _is_whole(n, values[n], steps))
            self.grids.append(
                CellGrid(self.names, phase, chosen, start, order, (size, count), values, known)
            )
            start += size * count
        self.cells = slice(self.grids[0].start, start)

    def starts(self) -> NDArray[np.uint32]:
        """For each step, where its cells start."""
        return self.by_step(self.by_row([grid.row_starts() for grid in self.grids]))

    def strides(self) -> NDArray[np.uint32]:
        """For each step, how far apart its cells lie, if the order is ``"C"``."""
        counts = [np.array([grid.shape[1]], np.uint32) for grid in self.grids]
        return self.by_step(self.by_row(counts))

    def by_row(self, by_grid: Sequence[NDArray[Any]]) -> NDArray[Any]:
        if len(by_grid) == 1:
            return by_grid[0]
        by_row = np.empty(self._rows, by_grid[0].dtype)
        for grid, part in zip(self.grids, by_grid, strict=True):
            by_row[grid.rows] = part
        return by_row

    def by_step(self, by_row: NDArray[Any]) -> NDArray[Any]:
        """One number may serve all steps."""
        if self._row_of_step is None or len(by_row) == 1:
            return by_row
        return by_row.take(self._row_of_step)

    def total(self, by_row: Array) -> float:
        """The sum over the steps."""
        return float(by_row.sum() if self._row_of_step is None else self._uses @ by_row)

    @cached_property
    def _uses(self) -> Indices:
        """For each row, how many steps have it."""
        rows = np.broadcast_to(self.by_step(np.arange(self._rows)), self._count)
        return np.bincount(rows, minlength=self._rows)

    def _groups(
        self, first_alike: list[int], phases: Indices | int, sizes: Radix
    ) -> Iterator[tuple[int, int, Selection, int]]:
        """Each phase and number of cells that some rows have, with those rows and their count."""
        for phase in sorted(set(first_alike)):
            for size in [sizes] if isinstance(sizes, int) else np.unique(sizes).tolist():
                are_alike = (phases == phase) & (sizes == size)
                if are_alike is True:
                    yield phase, size, slice(None), self._rows
                elif len(chosen := np.flatnonzero(are_alike)):
                    yield phase, size, chosen, len(chosen)


class LinkLayout:
    """A link's part of a trellis, for each pattern of gaps that some step has."""

    def __init__(self, link: Link, by_step: Mapping[str, Radix], count: int) -> None:
        radices = {name: by_step[name] for name in (*link.after, *link.summed)}
        varying = {name: radix for name, radix in radices.items() if not isinstance(radix, int)}
        gaps = [(radix > 1).view(np.int8) for radix in varying.values()]
        gaps, self.pattern_of_step = distinct_steps(gaps, count)
        for (name, radix), is_gap in zip(varying.items(), gaps, strict=True):
            radices[name] = np.where(is_gap, radix.max(), 1)

        self.layouts = np.empty((len(gaps[0]) if gaps else 1, 4), np.intp)
        for column, axes in enumerate([link.before, link.after, link.summed], 1):
            self.layouts[:, column] = prod(radices[name] for name in axes)
        starts, _, sizes, _ = self.layouts.T
        starts[:] = sizes.cumsum() - sizes
        self.uses = np.bincount(self.pattern_of_step, minlength=len(sizes)) if gaps else [count]

        patterns = np.arange(len(sizes)).repeat(sizes)
        self._radices = select(radices, patterns)
        cells = np.arange(len(patterns)) - starts[patterns]
        self._digits = digits_of(cells, link.after, self._radices)
        self.places = np.empty((len(cells), 3), np.intp)
        for column, axes in enumerate([link.before, link.moves.scope, link.weights.scope]):
            self.places[:, column] = self.cells_in(axes)

    def cells_in(self, axes: Sequence[str]) -> Indices | int:
        """Where each cell of the message after falls in a table with other axes."""
        return cells_of(self._digits, axes, self._radices)


class StepBlock:
    """The factors of each link, moves and then weights, and the trellis that joins them."""

    def __init__(
        self, schedule: Schedule, links: Sequence[Link], steps: Steps, rows: slice
    ) -> None:
        self.rows = rows
        self.count = rows.stop - rows.start
        self.links = len(links)
        self.factors: list[FactorCells] = []
        self.factor_cells = 0
        radices = _radices(links, steps, rows)
        self._parts = parts = [LinkLayout(link, radices, self.count) for link in links]
        turns = []
        earlier_layouts = earlier_places = 0
        for link, part in zip(links, parts, strict=True):
            layout_of_step = part.pattern_of_step.astype(np.uint32) + np.uint32(earlier_layouts)
            part.layouts[:, 0] += earlier_places
            earlier_layouts += len(part.layouts)
            earlier_places += len(part.places)
            moves = FactorCells(schedule, link.moves, steps, rows, self.factor_cells)
            weights = FactorCells(schedule, link.weights, steps, rows, moves.cells.stop, "C")
            turns.append((layout_of_step, moves.starts(), weights.starts(), weights.strides()))
            self.factors += moves, weights
            self.factor_cells = weights.cells.stop
        layouts = np.concatenate([part.layouts for part in parts])
        places = np.concatenate([part.places for part in parts])
        by_turn = map(self._by_turn, zip(*turns, strict=True))
        self.trellis = Trellis(self.count * self.links, layouts, places, *by_turn)

        _, before, after, runs = layouts.T
        uses = np.concatenate([part.uses for part in parts])
        self.first_cells = int(before[self.trellis.layout_of_turn[0]])
        self.last_cells = int(after[self.trellis.layout_of_turn[-1]])
        self.widest = int(max(before.max(), after.max()))
        self.message_cells = int(uses @ after)
        """Of all messages after the first."""
        self.work = int(uses @ (after * (runs + 6) + 8)) * (len(steps) - steps.first) // self.count
        """Of all blocks, so that a long job has its kernels compiled from the start."""

    def _by_turn(self, by_link: Sequence[NDArray[np.uint32]]) -> NDArray[np.uint32]:
        if len(by_link) == 1:
            return by_link[0]
        by_turn = np.empty((self.count, self.links), np.uint32)
        for link, by_step in enumerate(by_link):
            by_turn[:, link] = by_step
        return by_turn.ravel()

    def cells_in(self, axes: Sequence[str]) -> Indices:
        """As the last link's ``cells_in``, for each of the trellis's places."""
        cells = np.zeros(len(self.trellis.places), np.intp)
        cells[-len(self._parts[-1].places) :] = self._parts[-1].cells_in(axes)
        return cells


def split_into_blocks(
    schedule: Schedule, links: Sequence[Link], steps: Steps, memory_limit: float, goes_back: bool
) -> list[slice]:
    """Runs of steps that take a bounded memory. Refuse a single step that needs too much."""
    factors = [factor for link in links for factor in (link.moves, link.weights)]
    # All steps share one row of a factor that has no findings.
    with_findings = [f.scope for f in factors if _shown_members(schedule, f, steps)]
    scale = KEPT_BLOCK_SCALE if goes_back else 1
    most_cells = min(scale * MOST_CELLS, memory_limit / CELL_BYTES / 4)
    blocks = []
    for rows in steps.in_runs(scale * MOST_STEPS):
        radices = _radices(links, steps, rows)
        messages = _count_cells([link.before for link in links], radices)
        of_one_step = np.max(messages + _count_cells([f.scope for f in factors], radices))
        check_memory(
            CELL_BYTES * (len(radices) + 6) * int(of_one_step),
            memory_limit,
            "An exact answer for one step",
            "Too many of its unknowns bear on later steps: give them fewer states, or raise ",
            Option("memory_limit"),
            ".",
        )
        cells = messages + _count_cells(with_findings, radices) + 4 * len(links)
        borders = []
        if (rows.stop - rows.start) * np.max(cells) > most_cells:
            totals = np.broadcast_to(cells, rows.stop - rows.start).cumsum()
            borders = (np.flatnonzero(np.diff(totals // most_cells)) + rows.start + 1).tolist()
        blocks += [slice(*pair) for pair in pairwise([rows.start, *borders, rows.stop])]
    return blocks


def _is_whole(name: str, values: NDArray[Any], steps: Steps) -> bool:
    return split_lag(name)[0] in steps.complete or not gaps_in(values).any()


def _count_cells(tables: Sequence[Sequence[str]], radices: Mapping[str, Radix]) -> Any:
    """Of tables with these axes, at each step. Floats do not wrap around."""
    with np.errstate(over="ignore"):
        cells = sum(prod((radices[name] for name in axes), start=1.0) for axes in tables)
    return np.minimum(cells, _MOST_COUNTED)


def _radices(links: Sequence[Link], steps: Steps, rows: slice) -> dict[str, Radix]:
    axes = {name for link in links for name in (*link.after, *link.summed)}
    return {name: steps.radix(name, rows) for name in axes}


def _shown_members(schedule: Schedule, factor: LinkFactor, steps: Steps) -> list[str]:
    """The variables in a factor's tables or scope that the steps have a column for."""
    members = set(factor.scope).union(*(schedule.families[name] for name in factor.names))
    return [name for name in sorted(members) if split_lag(name)[0] in steps.columns]
