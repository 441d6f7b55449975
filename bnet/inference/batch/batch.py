"""Answer one question about many rows, a chunk at a time."""

from collections.abc import Callable, Iterator, Mapping
from itertools import compress
from math import ceil, inf, prod
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Integers
from bnet._support.threads import stream, thread_count
from bnet.data.frames.columns import GAP, Codes
from bnet.inference.batch.block_factors import BlockChunk, BlockFactors
from bnet.inference.batch.grouping import Grouping, by_gaps
from bnet.inference.batch.piece_factors import PieceChunk, PieceFactors, by_factor
from bnet.inference.engine import Engine
from bnet.inference.execution.executor import EachRow, Inputs, Outcome, execute
from bnet.inference.flat import Scope
from bnet.inference.model import Model
from bnet.inference.planning.contraction import Contraction
from bnet.inference.planning.pattern import BEST, JOINT, Pattern

Result = TypeVar("Result")

MOST_CHUNK_ROWS = 12_000

_CHUNK_CELLS = 2**20
_CHUNK_PRICE = 10**8
_CHUNK_PRICE_PER_MOMENTS = 250_000  # repays Python's work on one Gaussian in each chunk
_THREADED_PRICE = 3_000_000
_FEW_ROWS = 128


class RowQuestion(NamedTuple):
    """What is asked of every row."""

    goal: int
    targets: Scope = ()
    tables: Scope | None = None
    """The variables whose tables count. By default, the columns that have any value."""
    moments: Scope = ()
    """The Gaussians whose moments are needed."""


class Chunk(NamedTuple):
    rows: Integers
    plan: Contraction | EachRow
    gaussians: BlockChunk | PieceChunk | None


def _silent_columns(model: Model, codes: Mapping[int, Codes]) -> dict[int, Codes]:
    """Where a gate's effect is absent, so is that of every link. That keeps its causes apart."""
    unknown = {v for v in model.variables if v not in codes or codes[v].min(initial=0) == GAP}
    columns: dict[int, Codes] = {}
    for gate, chain in model.chains.items():
        if gate in codes and chain.k == 1 and len(unknown.intersection(chain.causes)) > 1:
            is_absent = codes[gate] == chain.levels[0]
            if is_absent.any():
                column = np.where(is_absent, 0, GAP).astype(np.int8)
                columns |= dict.fromkeys(chain.auxiliaries, column)
    return columns


class Batch:
    def __init__(
        self,
        engine: Engine,
        question: RowQuestion,
        codes: Mapping[int, Codes],
        positions: Integers,
        memory_limit: float,
        factors: BlockFactors | PieceFactors | None = None,
    ) -> None:
        """``positions`` say where its rows are among all rows."""
        self.engine = engine
        self.positions = positions
        self._factors = factors
        self._question = question
        self._memory_limit = memory_limit
        self._silent = _silent_columns(engine.model, codes) if engine.model.chains else {}
        codes = {**codes, **self._silent}
        self._columns = sorted(codes.keys() - engine.model.constants.keys())
        shape = len(self._columns), len(positions)
        self._codes = np.array([codes[column] for column in self._columns] or np.zeros(shape, int))
        self._gaps = self._codes == GAP
        self._share_scopes = factors is None or factors.share_scopes
        grouping = self._grouping()
        groups = grouping.groups() if self._share_scopes else [grouping.each_alone()]
        gaussian_price = factors.price if factors else 0
        self._groups = [group._replace(price=group.price + gaussian_price) for group in groups]
        self.price = sum(group.price * len(group.rows) for group in self._groups)

    def _grouping(self) -> Grouping:
        gaps = dict(zip(self._columns, self._gaps, strict=True))
        return Grouping(self.engine, self._pattern_of, gaps, self.positions, self._memory_limit)

    def _pattern_of(self, rows: Integers) -> Pattern:
        """A column without gaps selects from the tables. One with gaps stays as an axis of them,
        with weights that keep only the states that fit each row."""
        goal, asked, tables, _ = self._question
        model, count = self.engine.model, len(rows)
        gaps = self._gaps if count == len(self.positions) else self._gaps.take(rows, axis=1)
        lacking, seen = gaps.any(axis=1), ~gaps.all(axis=1)

        def columns(chosen: NDArray[np.bool_]) -> Scope:
            return tuple(compress(self._columns, chosen.tolist()))

        supplied = self._factors.supplied_for(self.positions[rows]) if self._factors else ()
        gaussians = [family[-1] for family in supplied]
        sources: Scope = ()
        tables = columns(seen) if tables is None else (*tables, *self._silent)
        required = (*tables, *gaussians)
        if goal == BEST:
            asked = tuple([v for v in columns(lacking)[::-1] if v not in self._silent])
        elif goal == JOINT and asked:  # other cells matter only if they can be impossible
            sources, required = required, model.with_zeros(required)
        observed = (*columns(~lacking), *model.constants, *gaussians)
        rounded = count if count < _FEW_ROWS else 2 ** count.bit_length()  # so that plans recur
        weighted = columns(lacking & seen)
        return Pattern(goal, asked, observed, required, sources, weighted, supplied, rounded)

    def stream(self, function: Callable[[Chunk], Result]) -> Iterator[Result]:
        """The function of each chunk of rows, in order."""
        sizes = self.engine.model.sizes
        cells = len(sizes) + prod(sizes[target] for target in self._question.targets)
        if self._factors:
            cells += self._factors.cells
        least = _THREADED_PRICE / 2 + _CHUNK_PRICE_PER_MOMENTS * len(self._question.moments)
        share = min(max(self.price / 8, least), _CHUNK_PRICE)
        chunks, memory = [], 0.0
        for rows, plan, price in self._groups:
            size = max(int(min(_CHUNK_CELLS / cells, share / price, MOST_CHUNK_ROWS)), 1)
            size = ceil(len(rows) / ceil(len(rows) / size))  # so that threads finish together
            if isinstance(plan, Contraction):
                size += -size % plan.needs.width
            memory = max(memory, plan.memory)
            chunks += [(rows[at : at + size], plan) for at in range(0, len(rows), size)]
        fits = 3 * thread_count() * memory < self._memory_limit

        def answer(rows_and_plan: tuple[Integers, Contraction | EachRow]) -> Result:
            rows, plan = rows_and_plan
            gaussians = self._factors.of_chunk(self.positions[rows]) if self._factors else None
            return function(Chunk(rows, plan, gaussians))

        return stream(answer, chunks, self.price > _THREADED_PRICE and fits)

    def inputs(self, chunk: Chunk, weights: Array | None = None) -> tuple[Inputs, Array | float]:
        """With the powers of two that were taken out of the Gaussians' factors."""
        rows = chunk.rows
        states = np.zeros((len(self.engine.model.sizes), len(rows)), np.int32)
        is_run = (np.diff(rows) == 1).all()
        states[self._columns] = (
            self._codes[:, rows[0] : rows[-1] + 1] if is_run else self._codes.take(rows, axis=1)
        )
        inputs = Inputs(states, {}, weights)
        return chunk.gaussians.added_to(inputs) if chunk.gaussians else (inputs, 0.0)

    def outcome(
        self, chunk: Chunk, model: Model | None = None, weights: Array | None = None
    ) -> Outcome:
        """``model`` stands in for the engine's own, with other numbers in its tables."""
        model = model or self.engine.model
        inputs, exponents = self.inputs(chunk, weights)
        outcome = execute(model, chunk.plan, inputs)
        costly = np.flatnonzero(np.isnan(outcome.totals[0]))
        for places in self._with_like_gaps(chunk, costly):
            rows = chunk.rows[places]
            plan = self._grouping().with_one_plan(rows, self._pattern_of(rows)).plan
            again = inputs.select(places)
            if not self._share_scopes:
                [logs] = again.supplied.values()
                again = again._replace(supplied=by_factor(model, logs, plan.pattern.supplied))
            outcome.replace_rows(places, execute(model, plan, again))
        outcome.totals[1] += exponents
        if self._factors:  # a density too small even for a logarithm
            outcome.totals[0, exponents == -inf] = 0
        return outcome

    def _with_like_gaps(self, chunk: Chunk, places: Integers) -> list[Integers]:
        """Groups of these places in the chunk, each of which can have one plan."""
        if not (self._share_scopes and len(places)):
            return list(places[:, None])
        return [places[alike] for alike in by_gaps(list(self._gaps[:, chunk.rows[places]]))]
