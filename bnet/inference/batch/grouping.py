"""Divide rows with different gaps into groups that each share a plan.

A shared plan runs in vector instructions, but it has an axis for every column with a gap in any
of its rows. Where those make its tables large, the rows are split by the columns that matter
most. Those that end up in small or costly groups get a plan each.
"""

from collections.abc import Callable, Iterator, Sequence
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Integers
from bnet._support.limits import format_bytes
from bnet.errors import Option, TooLarge
from bnet.inference.engine import Engine
from bnet.inference.execution.executor import BYTES_PER_MULTIPLICATION, MOST_COST_IN_LOOPS, EachRow
from bnet.inference.flat import Packed
from bnet.inference.planning.contraction import Contraction
from bnet.inference.planning.ordering import HOPELESS_COST, PRICE_ALONG_ROWS
from bnet.inference.planning.pattern import BELIEFS, Pattern
from bnet.inference.planning.planner import PRICE_PER_PLAN, PRICE_PER_STEP

_MOST_BYTES_PER_BLOCK = 2**27
_MOST_SAVING = 1000  # by splitting, as a factor
_LEAST_SAVING = 0.05  # as a share, to repay moving the rows
_STEPS_JUDGED = 64
_PLANNING_FOR_BELIEFS = 0.05
"""Each row's beliefs are written out cell by cell, with no vector instructions. Beside that,
planning costs only this share of its usual price."""


class RowTooLarge(TooLarge):
    """Raised with the row's position, so that whoever has the frame can name it."""

    def __init__(self, position: int, memory: float, memory_limit: float) -> None:
        self.position = position
        size = format_bytes(memory) if memory < inf else f"more than {format_bytes(HOPELESS_COST)}"
        super().__init__(
            f"An exact answer for one row needs {size} of memory, and the limit is "
            f"{format_bytes(memory_limit)}. Too many of its unknown cells depend on each other: "
            "leave such rows out, or raise ",
            Option("memory_limit"),
            ".",
        )

    def __reduce__(self) -> tuple[type[TooLarge], tuple[object, ...]]:
        return TooLarge, self.parts


class Group(NamedTuple):
    rows: Integers
    plan: Contraction | EachRow
    price: float
    """Of one row, in multiplications."""


class Grouping(NamedTuple):
    engine: Engine
    pattern_of: Callable[[Integers], Pattern]
    gaps: dict[int, NDArray[np.bool_]]
    positions: Integers
    """Where the rows are among all rows."""
    memory_limit: float

    def groups(self) -> Iterator[Group]:
        everyone = np.arange(len(self.positions))
        pattern = self.pattern_of(everyone)
        if not pattern.weighted:
            yield self.with_one_plan(everyone, pattern)
            return
        whole = self.engine.quick_plan(pattern)
        if self._price(whole) < _price_of_planning(whole) / 50 / (1 + len(everyone) / 5000):
            yield Group(everyone, whole, self._price(whole))
            return

        alone = self._price_alone()
        pending: list[Integers] = []
        loners: list[Integers] = []
        is_hopeless = whole.needs.cost * PRICE_ALONG_ROWS > _MOST_SAVING * alone
        (loners if is_hopeless else pending).append(everyone)
        while pending:
            rows = pending.pop()
            plan = whole if rows is everyone else self.engine.quick_plan(self.pattern_of(rows))
            parts = self._split(plan, rows)
            if len(parts) > 1:
                for part in parts:
                    is_small = len(part) * alone < 2 * _price_of_planning(plan)
                    (loners if is_small else pending).append(part)
            elif self._price(plan) < alone:
                plan = self.engine.improved(plan)
                yield Group(rows, plan, self._price(plan))
            else:
                loners.append(rows)
        if loners:
            yield self._each_row(np.concatenate(loners), whole.network, pattern, alone)

    def each_alone(self) -> Group:
        """All the rows, each of which brings the scopes of its own supplied factors."""
        everyone = np.arange(len(self.positions))
        pattern = self.pattern_of(everyone)
        return self._each_row(everyone, self.engine.flat(()), pattern, self._price_alone())

    def _each_row(self, rows: Integers, network: Packed, pattern: Pattern, price: float) -> Group:
        most_cost = min(MOST_COST_IN_LOOPS, self.memory_limit / BYTES_PER_MULTIPLICATION)
        return Group(rows, EachRow(network, pattern, most_cost, min(price, most_cost)), price)

    def with_one_plan(self, rows: Integers, pattern: Pattern) -> Group:
        """For rows that have the same gaps."""
        plan = self.engine.plan(pattern)
        if plan.memory > min(self.memory_limit, _MOST_BYTES_PER_BLOCK):
            plan = self.engine.plan(pattern._replace(width=1))
        if plan.memory > self.memory_limit:
            raise RowTooLarge(int(self.positions[rows[0]]), plan.memory, self.memory_limit)
        return Group(rows, plan, self._price(plan))

    def _price(self, plan: Contraction) -> float:
        if plan.memory > self.memory_limit:
            return inf
        overhead = PRICE_PER_STEP * plan.needs.steps / plan.needs.width
        return PRICE_ALONG_ROWS * plan.needs.cost + overhead

    def _price_alone(self) -> float:
        """Of a row with a plan of its own, judged on a few."""
        count = len(self.positions)
        samples = [np.array([row]) for row in {0, count // 2, count - 1}]
        plans = [self.engine.quick_plan(self.pattern_of(row)) for row in samples]
        prices = [_price_of_steps(plan) + plan.needs.cost for plan in plans]
        return min(sum(prices) / len(prices), HOPELESS_COST)

    def _split(self, plan: Contraction, rows: Integers) -> list[Integers]:
        """Split by the column that saves most, again and again while that repays another plan.

        The savings are judged on this plan's largest steps, from which a known variable drops out.
        """
        steps, scopes, variables, sizes = plan.program
        prices = steps["work"] * steps["varies"] * PRICE_ALONG_ROWS
        largest = np.argsort(-prices, kind="stable")[:_STEPS_JUDGED]
        shrink = np.ones((len(variables), len(largest)))
        for place, (first, end) in enumerate(steps[largest][["summed", "end"]].tolist()):
            shrink[scopes[first:end], place] = 1 / sizes[scopes[first:end]]
        useful = np.isin(variables, plan.pattern.weighted) & (shrink < 1).any(axis=1)
        shrink, columns = shrink[useful], variables[useful].tolist()
        shares = np.array([1 - self.gaps[column][rows].mean() for column in columns])
        others = prices.sum() - prices[largest].sum() + len(steps)

        planning = _price_of_planning(plan)
        parts = []
        pending = [(rows, prices[largest], shares)]
        while pending:
            rows, prices, shares = pending.pop()
            savings = (prices.sum() - shrink @ prices) * shares
            saving = savings.max(initial=0)
            least = max(_LEAST_SAVING * (prices.sum() + others), planning / len(rows))
            if saving < least:
                parts.append(rows)
                continue
            best = int(savings.argmax())
            lacking = self.gaps[columns[best]][rows]
            shares = np.where(np.arange(len(shares)) == best, 0, shares)
            sides = (rows[~lacking], prices * shrink[best], shares), (rows[lacking], prices, shares)
            pending += [side for side in sides if len(side[0])]
        return parts


def _price_of_planning(plan: Contraction) -> float:
    return _discount(plan) * 8 * PRICE_PER_PLAN + _price_of_steps(plan)


def _price_of_steps(plan: Contraction) -> float:
    return _discount(plan) * 2 * PRICE_PER_STEP * plan.needs.steps


def _discount(plan: Contraction) -> float:
    return _PLANNING_FOR_BELIEFS if plan.pattern.goal == BELIEFS else 1


def by_gaps(gaps: Sequence[NDArray[np.bool_]]) -> list[Integers]:
    """The rows with each pattern of gaps in these columns."""
    packed = np.packbits(gaps, axis=0)
    order = np.lexsort(packed)
    changes = (packed[:, order[1:]] != packed[:, order[:-1]]).any(axis=0)
    return np.split(order, np.flatnonzero(changes) + 1)
