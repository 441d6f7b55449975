"""Exact answers for many rows of codes at once, with different cells missing in each."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Integers
from bnet._support.limits import CELL_BYTES
from bnet.data.frames.columns import GAP, Codes
from bnet.errors import ImpossibleEvidence
from bnet.inference.batch.batch import Batch, Chunk, RowQuestion
from bnet.inference.batch.block_factors import BlockFactors
from bnet.inference.batch.piece_factors import PieceFactors, piece_factors
from bnet.inference.engine import Engine
from bnet.inference.evidence import Evidence
from bnet.inference.exact.explanation import MOST_COST_BY_NAME, most_probable
from bnet.inference.execution.executor import EachRow, execute
from bnet.inference.flat import Scope
from bnet.inference.gaussian.equations import Equations
from bnet.inference.planning.gaussian_blocks import Request
from bnet.inference.planning.pattern import BELIEFS, BEST, BEST_IN_ORDER, JOINT

MOST_GAPS_IN_GATE = 16
MOST_BLOCK_CELLS = 2**12
"""For one row. With more, too few rows fit in a chunk for numpy to beat the kernels."""


@dataclass(frozen=True)
class Rows:
    """Columns of codes and of numbers by variable, and what is needed to ask about them."""

    engine: Engine
    codes: Mapping[int, Codes]
    count: int
    memory_limit: float
    advance: Callable[[int], None] = lambda _: None
    numbers: Mapping[int, Array] = field(default_factory=dict)

    def batches(self, question: RowQuestion) -> Iterator[Batch]:
        for rows, factors in self._with_factors(question) if self.count else ():
            codes = self.codes if len(rows) == self.count else self._only(rows).codes
            yield Batch(self.engine, question, codes, rows, self.memory_limit, factors)

    def _with_factors(
        self, question: RowQuestion
    ) -> Iterable[tuple[Integers, BlockFactors | PieceFactors | None]]:
        """Groups of rows, with the factors of the Gaussians that bear on the question."""
        model, everyone = self.engine.model, np.arange(self.count)
        if not (self.numbers or question.moments):
            return [(everyone, None)]
        gaps = {variable: np.count_nonzero(codes == GAP) for variable, codes in self.codes.items()}
        gaps |= {v: np.count_nonzero(np.isnan(numbers)) for v, numbers in self.numbers.items()}
        codes = {variable: column for variable, column in self.codes.items() if not gaps[variable]}
        numbers = {
            gaussian: column for gaussian, column in self.numbers.items() if not gaps[gaussian]
        }
        is_e_step = question.goal == BELIEFS and question.tables is not None
        measured = [] if is_e_step else [v for v in self.numbers if gaps[v] < self.count]
        sources = sorted({*measured, *question.moments})
        blocks = self.engine.blocks(Request(tuple(sources), tuple(sorted(numbers))))
        if question.targets:  # a block whose discrete parents are known changes no posterior
            blocks = tuple(
                [block for block in blocks if set(block.discrete_parents) - codes.keys()]
            )

        columns = [v for block in blocks for v in (*block.unknowns, *block.discrete_parents)]
        if not is_e_step and all(gaps.get(column, 0) in (0, self.count) for column in columns):
            factors = BlockFactors(model, blocks, codes, numbers, question.moments)
            if factors.cells <= min(MOST_BLOCK_CELLS, self.memory_limit / CELL_BYTES):
                return [(everyone, factors)]
        equations = Equations.of(model, blocks, question.moments)
        return piece_factors(
            model, equations, self.codes, self.numbers, self.count, self.memory_limit
        )

    def _fill(
        self, question: RowQuestion, out: NDArray[Any], answer: Callable[[Batch, Chunk], Array]
    ) -> None:
        """Fill the last axis of ``out`` with the answer for each chunk of rows."""

        def fill_chunk(batch: Batch, chunk: Chunk) -> int:
            out[..., batch.positions[chunk.rows]] = answer(batch, chunk)
            return len(chunk.rows)

        for batch in self.batches(question):
            for done in batch.stream(partial(fill_chunk, batch)):
                self.advance(done)

    def log_likelihood(self) -> Array:
        """The natural log of each row's probability or density."""
        logs = np.empty(self.count)
        self._fill(RowQuestion(JOINT), logs, lambda batch, chunk: batch.outcome(chunk).log_totals())
        return logs

    def posterior(self, target: int, out: Array) -> None:
        """Fill ``out``, which has a line per state, with P(target | row), or NaN if impossible."""

        def answer(batch: Batch, chunk: Chunk) -> Array:
            outcome = batch.outcome(chunk)
            outcome.answers[:, outcome.totals[0] == 0] = np.nan
            return outcome.answers

        if target in self.engine.model.constants:
            out[0] = np.where(self.log_likelihood() > -inf, 1, np.nan)
        else:
            self._fill(RowQuestion(JOINT, (target,)), out, answer)

    def fills(self, target: int, cells: Mapping[str, NDArray[Any]]) -> Array:
        """To impute a cut variable: its median, unless the ``cells`` refine it. NaN if known."""
        lacking = np.flatnonzero(self.codes[target] == GAP)
        variable = self.engine.model.variables[target]
        table = np.empty((len(variable.states), len(lacking)))
        self._only(lacking, without=target).posterior(target, table)
        found = np.full(self.count, np.nan)
        found[lacking] = variable.require_numbers().quantiles(table, 0.5)
        if refiner := self.engine.refiners.get(target):
            readings = refiner.read({name: cells[name][lacking] for name in cells}, len(lacking))
            found[lacking[readings.rows]] = refiner.fills(readings, table)
        return found

    def refine(self, gaussian: int, cells: Mapping[str, NDArray[Any]], moments: Array) -> None:
        """Change its ``moments``, which are in its own units, where the ``cells`` give a reading.
        A mixture is taken there for one bell curve."""
        from bnet.inference.refining.gaussian import after_reading, read_scores

        transform = self.engine.model.transforms.get(gaussian)
        refiner = self.engine.gaussian_refiners[gaussian]
        read, readings, noise = read_scores(refiner, transform, cells, self.count)
        if transform and len(read):
            before = self._only(read, without=gaussian).moments((gaussian,))[gaussian]
            moments[:, read] = transform.moments(*after_reading(before, readings, noise))
        else:
            moments[:, read] = after_reading(moments[:, read], readings, noise)

    def moments(self, gaussians: Scope, in_units: bool = False) -> dict[int, Array]:
        """For each Gaussian, a line of means and a line of sds, or NaN in an impossible row."""
        transforms = self.engine.model.transforms if in_units else {}

        def answer(batch: Batch, chunk: Chunk) -> Array:
            assert chunk.gaussians
            outcome = batch.outcome(chunk)
            found = chunk.gaussians.means_and_sds(gaussians, outcome, transforms)
            return np.where(outcome.totals[0] > 0, found, np.nan)

        found = np.empty((len(gaussians), 2, self.count))
        self._fill(RowQuestion(BELIEFS, moments=gaussians), found, answer)
        return dict(zip(gaussians, found, strict=True))

    def completed(self) -> tuple[dict[int, Codes], NDArray[np.bool_]]:
        """The columns that had gaps, with each row's set to their jointly most probable states.

        Also returns which rows are possible. The others keep their gaps.
        """
        gappy = [variable for variable, column in self.codes.items() if column.min() == GAP]
        alone = self._with_open_gates()
        if alone.any():
            found = np.zeros((len(gappy) + 1, self.count), np.int32)
            for row in np.flatnonzero(alone).tolist():
                found[:, row] = self._best_alone(row, gappy)
                self.advance(1)
            found[:, ~alone] = self._only(np.flatnonzero(~alone))._best_together(gappy)
        else:
            found = self._best_together(gappy)
        possible = found[-1] > 0
        filled = {variable: self.codes[variable].copy() for variable in gappy}
        for column, states in zip(filled.values(), found, strict=False):
            np.copyto(column, states, "unsafe", possible & (column == GAP))
        return filled, possible

    def _only(self, rows: Integers, without: int | None = None) -> "Rows":
        codes = {v: column[rows] for v, column in self.codes.items() if v != without}
        numbers = {v: column[rows] for v, column in self.numbers.items() if v != without}
        return replace(self, codes=codes, numbers=numbers, count=len(rows))

    def _with_open_gates(self) -> NDArray[np.bool_]:
        """The rows that lack so many causes of one gate that they need a search of their own."""
        found = np.zeros(self.count, bool)
        for gate, chain in self.engine.model.chains.items():
            if len(chain.causes) > MOST_GAPS_IN_GATE and not self.numbers:
                gaps = sum(self.codes[v] == GAP for v in (*chain.causes, gate) if v in self.codes)
                found |= gaps > MOST_GAPS_IN_GATE
        return found

    def _best_alone(self, row: int, wanted: list[int]) -> list[int]:
        """The states of the wanted variables, and then 1, or only zeros for an impossible row."""
        cells = {variable: int(column[row]) for variable, column in self.codes.items()}
        evidence = Evidence(self.engine.model, {v: s for v, s in cells.items() if s != GAP})
        try:
            [best] = most_probable(self.engine, tuple(cells), evidence, 1, self.memory_limit)
        except ImpossibleEvidence:
            return [0] * (len(wanted) + 1)
        return [*(best.states[variable] for variable in wanted), 1]

    def _best_together(self, gappy: list[int]) -> NDArray[np.int32]:
        """The same for all rows, with a column for each."""

        def answer(batch: Batch, chunk: Chunk) -> Array:
            outcome = batch.outcome(chunk)
            tied = np.flatnonzero(outcome.answers[-1])
            if len(tied):
                pattern = chunk.plan.pattern._replace(goal=BEST_IN_ORDER)
                by_name = EachRow(chunk.plan.network, pattern, MOST_COST_BY_NAME)
                inputs, _ = batch.inputs(chunk)
                again = execute(self.engine.model, by_name, inputs.select(tied))
                cheap = again.totals[0] > 0
                outcome.answers[:, tied[cheap]] = again.answers[:, cheap]
            outcome.answers[-1] = outcome.totals[0] > 0
            return outcome.answers[[*gappy, -1]]

        found = np.empty((len(gappy) + 1, self.count), np.int32)
        self._fill(RowQuestion(BEST, tables=tuple(sorted(self.codes))), found, answer)
        return found
