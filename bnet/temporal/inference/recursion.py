"""Run the recursions of the discrete unknowns, a block of steps at a time."""

from collections.abc import Container, Iterator, Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.compiler import fastest
from bnet._support.limits import CELL_BYTES, check_memory
from bnet._support.progress import Progress
from bnet.data.frames.columns import code_type
from bnet.errors import Option
from bnet.temporal.inference import forward_backward as kernels
from bnet.temporal.inference.blocks import StepBlock, split_into_blocks
from bnet.temporal.inference.factors import CellGrid
from bnet.temporal.inference.forward_backward import BEST, LOGS, PLAIN
from bnet.temporal.inference.links import Link
from bnet.temporal.inference.refusals import ImpossibleStep
from bnet.temporal.inference.schedule import Schedule
from bnet.temporal.inference.steps import Steps

MOST_KEPT_BYTES = 2**29
"""Beyond this, the way back works out a block's messages again from the one that came into it."""
_LOWEST = -np.finfo(float).max
"""The peak of a row that is impossible, since -inf cannot be subtracted."""


class Message(NamedTuple):
    values: Array
    total: float
    doubt: float = 0.0
    """A bound on what underflow has cost it."""


class Underflow(Exception):
    """A state that may matter has become too unlikely for plain numbers."""


class Sweep:
    """The factors and the messages of one block. Making it runs the forward recursion."""

    def __init__(
        self,
        block: StepBlock,
        schedule: Schedule,
        mode: int,
        first: Message | None,
        memory_limit: float,
    ) -> None:
        self.block = block
        self.first = first
        self.mode = mode
        self._most_states = max(schedule.sizes.values(), default=1)
        self.grids: list[CellGrid] = []
        # One large allocation gets its pages far more cheaply than several small ones.
        cells = block.factor_cells
        arrays = np.empty(2 * cells + block.trellis.turns + 1)
        self._factors, self.counts = arrays[:cells], arrays[cells : 2 * cells]
        self._totals = arrays[2 * cells :]
        with np.errstate(divide="ignore", over="ignore"):
            self._peaks = [
                factor.by_row([self._fill_in(g, schedule, memory_limit) for g in factor.grids])
                for factor in block.factors
            ]
        if mode == PLAIN:
            np.exp(self._factors, out=self._factors)
        if first is None:  # no table looks back from here, so any one cell will do
            zero, one = (0.0, 1.0) if mode == PLAIN else (-inf, 0.0)
            first = Message(np.full(block.first_cells, zero), one)
            first.values[0] = one
        done, self.last = self._maximise(first) if mode == BEST else self._sum(first)
        if done < block.trellis.turns:
            step = block.rows.start + done // block.links
            raise Underflow if mode == PLAIN else ImpossibleStep(step)

    def _fill_in(self, grid: CellGrid, schedule: Schedule, memory_limit: float) -> Array:
        """Set a grid's factors to their logs, less the greatest of each row, which is returned."""
        group = schedule.group(grid.names, grid.phase)
        self.grids.append(group.completed(grid, memory_limit) if self.mode == BEST else grid)
        cells = grid.part_of(self._factors)
        logs = cells if grid.order == "C" else np.empty(grid.shape)
        group.write_logs(self.grids[-1], memory_limit, logs)
        peaks: Array = logs.max(axis=0, initial=_LOWEST)
        np.subtract(logs, peaks, out=cells)
        return peaks

    def _sum(self, first: Message) -> tuple[int, Message]:
        """Go forward. Return the turns that could be done, and the last message."""
        block = self.block
        self._messages = np.empty(block.first_cells + block.message_cells)
        self._messages[: block.first_cells] = first.values
        self._totals[0] = first.total
        done, doubt = fastest(kernels.forward, block.work)(
            block.trellis, self._factors, self._messages, self._totals, self.mode, first.doubt
        )
        return done, Message(self._messages[-block.last_cells :].copy(), self._totals[-1], doubt)

    def _maximise(self, first: Message) -> tuple[int, Message]:
        """As ``_sum``, for the best path."""
        block = self.block
        messages = np.zeros(2 * block.widest)
        messages[: block.first_cells] = first.values - first.total
        self._choices = np.empty(block.message_cells, code_type(block.trellis.layouts[:, 3].max()))
        viterbi = fastest(kernels.viterbi, block.work)
        done, start = viterbi(block.trellis, self._factors, messages, self._choices)
        last = messages[start : start + block.last_cells]
        return done, Message(last, last.max())

    @property
    def memory(self) -> int:
        """Roughly, in bytes, with the block's own arrays."""
        block = self.block
        cells = 2 * block.factor_cells + block.message_cells + 6 * block.trellis.turns
        return int(CELL_BYTES * cells)

    def log_likelihoods(self) -> Array:
        """Of each step's findings, given the earlier ones."""
        totals = np.log(self._totals[1:]) if self.mode == PLAIN else self._totals[1:]
        logs: Array = totals.reshape(self.block.count, -1).sum(axis=1)
        for factor, peaks in zip(self.block.factors, self._peaks, strict=True):
            logs += factor.by_step(peaks)
        return logs

    def log_likelihood(self) -> float:
        """The sum of ``log_likelihoods``, more quickly."""
        totals = np.log(self._totals[1:]) if self.mode == PLAIN else self._totals[1:]
        pairs = zip(self.block.factors, self._peaks, strict=True)
        return float(totals.sum() + sum(factor.total(peaks) for factor, peaks in pairs))

    def go_back(self, last: Array | None, counting: bool) -> Array:
        """Turn the messages into beliefs given all steps. Take the backward message from any later
        block, and return the one for the block before.

        If ``counting``, set ``counts`` to the expected count of each cell of the factors.
        """
        block, is_plain = self.block, self.mode == PLAIN
        if last is None:
            last = np.ones(1) if is_plain else np.exp(self.last.values - self.last.total)
        later = np.zeros(2 * block.widest)
        later[: block.last_cells] = last
        counts = self.counts if counting else self.counts[:0]
        counts[:] = 0
        backward = fastest(kernels.backward if is_plain else kernels.backward_in_logs, block.work)
        start = backward(block.trellis, self._factors, self._messages, self._totals, later, counts)
        for moves in block.factors[::2] if counting and is_plain else ():
            self.counts[moves.cells] *= self._factors[moves.cells]
        return later[start : start + block.first_cells]

    def trace_back(self, best: int | None, names: Container[str]) -> tuple[int, dict[str, Any]]:
        """From the ``best`` cell of the last message, if a later block chose one: that of the
        first message, and the states of the named variables along the way."""
        block = self.block
        path = np.empty((2, block.count, block.links), np.uint32)
        best = int(self.last.values.argmax()) if best is None else best
        trace = fastest(kernels.trace_back, block.work / 4)
        best = int(trace(block.trellis, self._choices, best, path.reshape(2, -1)))
        found: dict[str, NDArray[Any]] = {}
        states = np.empty(len(self._factors), code_type(self._most_states))
        for number, factor in enumerate(block.factors):
            link, side = divmod(number, 2)
            for name in filter(names.__contains__, factor.names):
                for grid in [grid for grid in self.grids if grid.names == factor.names]:
                    grid.part_of(states)[:] = grid.columns[name]
                found[name] = states.take(path[side, :, link])
        return best, found

    def beliefs(self, axes: Sequence[str], cells: int, smoothed: bool) -> Array:
        """Over the gaps of some axes, which have at most so many ``cells``, by cell and step."""
        block, lines = self.block, self.block.cells_in(axes)
        if smoothed and len(block.trellis.layouts) == 1 and np.array_equal(lines, range(cells)):
            return self._messages[block.first_cells :].reshape(-1, cells).T
        totals, mode = (
            (np.ones_like(self._totals), PLAIN) if smoothed else (self._totals, self.mode)
        )
        beliefs = np.zeros((cells, block.count))
        add_up = fastest(kernels.add_up_beliefs, block.work / 2)
        add_up(block.trellis, self._messages, totals, mode, lines, beliefs)
        return beliefs


class Recursion:
    """The links of some steps, in blocks. The ``schedule`` may get other numbers between runs."""

    def __init__(
        self,
        schedule: Schedule,
        links: Sequence[Link],
        steps: Steps,
        memory_limit: float,
        goes_back: bool,
    ) -> None:
        self.schedule = schedule
        self._memory_limit = memory_limit
        self._links = links
        self._steps = steps
        self._rows = (
            split_into_blocks(schedule, links, steps, memory_limit, goes_back) if links else []
        )
        self._kept_blocks: dict[int, StepBlock] = {}

    def _sweep(self, rows: slice, mode: int, first: Message | None) -> Sweep:
        block = self._kept_blocks.get(rows.start)
        block = block or StepBlock(self.schedule, self._links, self._steps, rows)
        return Sweep(block, self.schedule, mode, first, self._memory_limit)

    def forward(self, mode: int = PLAIN, first: Message | None = None) -> Iterator[Sweep]:
        """The blocks in order, of which only one is held at a time.

        If a state that matters comes near underflow, they all come again, in logarithms.
        """
        try:
            with Progress("Steps forward", len(self._steps)) as progress:
                for rows in self._rows:
                    sweep = self._sweep(rows, mode, first)
                    first = sweep.last
                    progress.advance(sweep.block.count)
                    yield sweep
        except Underflow:
            yield from self.forward(LOGS)

    def in_reverse(self, mode: int = PLAIN) -> Iterator[Sweep]:
        """The blocks after going forward, from the last to the first."""
        kept: dict[int, Sweep] = {}
        firsts: dict[int, Message | None] = {}
        room = min(MOST_KEPT_BYTES, self._memory_limit / 4)
        for sweep in self.forward(mode):
            start, mode = sweep.block.rows.start, sweep.mode
            firsts[start] = sweep.first
            room -= sweep.memory
            if room >= 0 or start in kept:
                kept[start] = sweep
                self._kept_blocks[start] = sweep.block
            needed = sweep.last.values.nbytes * len(self._rows)
            advice = "Split the rows into sequences, or raise ", Option("memory_limit"), "."
            check_memory(needed, self._memory_limit, "Going back over these steps", *advice)
        with Progress("Steps back", len(self._steps)) as progress:
            for rows in reversed(self._rows):
                progress.advance(rows.stop - rows.start)
                first = firsts[rows.start]
                yield kept.pop(rows.start) if rows.start in kept else self._sweep(rows, mode, first)

    def smoothed(self, counting: bool = False) -> Iterator[Sweep]:
        """As ``in_reverse``, after going back too."""
        later = None
        for sweep in self.in_reverse():
            later = sweep.go_back(later, counting)
            yield sweep
