"""Divide rows with different gaps into batches that each share one plan."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet.data.columns import GAP, Codes
from bnet.inference.engine import Engine
from bnet.inference.model import PLANNED_ROWS, ROW
from bnet.inference.planning import Contraction
from bnet.inference.pruning import Pattern

_PLANNING_PER_TABLE = 40_000  # in multiplications
_LEAST_GAIN = 0.08  # the share of its cost that a split must save to repay moving the rows


class Batch(NamedTuple):
    plan: Contraction
    rows: NDArray[np.intp] | None
    """The rows' positions, or None for all of them."""
    codes: Mapping[str, Codes]
    count: int

    def positions(self, chunk: slice) -> slice | NDArray[np.intp]:
        return chunk if self.rows is None else self.rows[chunk]


class Question(NamedTuple):
    """What is asked of every row."""

    targets: str = ""
    sources: str | None = None
    """By default, the columns that have any value."""
    choose_gaps: bool = False


def batches(
    engine: Engine, question: Question, codes: Mapping[str, Codes], count: int, memory_limit: float
) -> Iterator[Batch]:
    """A column without gaps selects from the tables, while one with gaps stays as an axis of them.

    Where that axis is costly, the rows are split into those with the value and those without.
    """
    # A variable with one state is observed in every row, as it is in every single question.
    codes = {**codes, **dict.fromkeys(engine.model.constants, np.zeros(count, np.int8))}
    pending: list[tuple[NDArray[np.intp] | None, Mapping[str, Codes], int]] = [(None, codes, count)]
    while pending:
        rows, codes, count = pending.pop()
        present = {symbol: np.count_nonzero(column != GAP) for symbol, column in codes.items()}
        pattern = _pattern(question, present, count)
        plan = engine.try_plan(pattern)
        parts = _split(plan, pattern, codes, present, count, memory_limit)
        if not parts:
            yield Batch(plan or engine.plan(pattern), rows, codes, count)
        for part in parts:
            own = {symbol: column[part] for symbol, column in codes.items()}
            pending.append((part if rows is None else rows[part], own, len(part)))


def _pattern(question: Question, present: Mapping[str, int], count: int) -> Pattern:
    columns = sorted(present)
    seen = "".join([symbol for symbol in columns if present[symbol]])
    return Pattern(
        targets=question.targets,
        sources=seen if question.sources is None else question.sources,
        observed="".join([symbol for symbol in seen if present[symbol] == count]),
        weighted="".join([symbol for symbol in seen if present[symbol] < count]),
        chosen="".join([s for s in columns if present[s] < count]) if question.choose_gaps else "",
        rows=4 ** (count.bit_length() // 2),
    )


def _split(
    plan: Contraction | None,
    pattern: Pattern,
    codes: Mapping[str, Codes],
    present: Mapping[str, int],
    count: int,
    memory_limit: float,
) -> list[NDArray[np.intp]]:
    if not pattern.weighted:
        return []
    if plan:
        program = plan.program
        planning, per_row = _PLANNING_PER_TABLE * program.inputs, program.cost / PLANNED_ROWS
        if per_row <= 4 * planning and program.memory(keep_all=True) <= memory_limit:
            gains = _gains(plan, present, count) if per_row * count > planning else {}
            best = max(gains, key=gains.__getitem__, default="")
            if not best or gains[best] < max(2 * planning, _LEAST_GAIN * per_row * count):
                return []
            return [np.flatnonzero(codes[best] != GAP), np.flatnonzero(codes[best] == GAP)]
    # Running one row costs more than planning it, so each pattern of gaps gets its own plan.
    gaps = np.packbits([codes[symbol] == GAP for symbol in pattern.weighted], axis=0)
    _, groups, sizes = np.unique(gaps, axis=1, return_inverse=True, return_counts=True)
    return np.split(np.argsort(groups.ravel(), kind="stable"), sizes.cumsum()[:-1])


def _gains(plan: Contraction, present: Mapping[str, int], count: int) -> dict[str, float]:
    """The multiplications saved by making each column complete in the rows that have it."""
    program = plan.program
    work_with = dict.fromkeys(plan.pattern.weighted, 0)
    for left, right, work in program.steps:
        symbols = set(program.scopes[left] + program.scopes[right])
        for symbol in symbols.intersection(work_with) if ROW in symbols else ():
            work_with[symbol] += work
    return {
        symbol: work / PLANNED_ROWS * present[symbol] * (1 - 1 / program.sizes[symbol])
        for symbol, work in work_with.items()
    }
