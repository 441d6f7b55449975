"""The counts that rows with gaps are expected to give: the E-step of EM."""

from collections.abc import Callable, Mapping
from functools import partial
from math import fsum, inf, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet.data.columns import Codes
from bnet.inference.batching import Question, batches
from bnet.inference.chunks import Runner
from bnet.inference.engine import Engine
from bnet.inference.model import PLANNED_ROWS
from bnet.model.rows import Array


class Expectation:
    """Rows planned once, and then run under many values of the tables of ``owners``."""

    def __init__(
        self,
        engine: Engine,
        owners: str,
        codes: Mapping[str, Codes],
        weights: Array,
        memory_limit: float,
    ) -> None:
        self._model, self._weights, self._memory_limit = engine.model, weights, memory_limit
        question = Question(sources="".join(sorted(owners)))
        self._batches = list(batches(engine, question, codes, len(weights), memory_limit))

    @property
    def cost(self) -> int:
        """The multiplications in one pass up."""
        return sum(batch.plan.program.cost * batch.count for batch in self._batches) // PLANNED_ROWS

    def __call__(
        self, values: Mapping[str, Array], advance: Callable[[int], None]
    ) -> tuple[dict[str, Array], float]:
        """The expected counts of each table, and the weighted log-likelihood of the rows.

        A row that the values rule out adds no counts, and makes the log-likelihood -inf.
        """
        counts = {owner: np.zeros(table.shape) for owner, table in values.items()}
        logs = []
        for batch in self._batches:
            runner = Runner(self._model, batch, batch.plan.families, self._memory_limit, values)
            weights = self._weights if batch.rows is None else self._weights[batch.rows]
            views = [counts[owner].transpose(runner.axes(owner)) for owner in runner.selectors]
            for log_likelihood, parts in runner.stream(partial(_count_chunk, runner, weights)):
                advance(0)
                logs.append(log_likelihood)
                for view, part in zip(views, parts, strict=True):
                    view += part.reshape(view.shape)
        return counts, fsum(logs)


def _count_chunk(runner: Runner, all_weights: Array, chunk: slice) -> tuple[float, list[Array]]:
    result, plan = runner.outcome(chunk), runner.batch.plan
    logs, weights = runner.log_likelihood(chunk, result), all_weights[chunk]
    counted = np.where(logs > -inf, weights, 0)
    heaviest = weights.max()  # set aside, so that dividing by a tiny total cannot overflow
    scale = counted / heaviest / np.maximum(result.total, 1e-300)
    parts: list[NDArray[Any]] = []
    for position, (owner, selectors) in enumerate(runner.selectors.items()):
        columns = prod(runner.model.sizes[symbol] for symbol in selectors)
        if position >= len(plan.owners):
            parts.append(np.bincount(runner.selection(owner, chunk), counted, columns))
            continue
        beliefs = result.outputs[position].reshape(-1, len(weights))
        if selectors:
            cells = np.arange(len(beliefs))[:, None] * columns + runner.selection(owner, chunk)
            part = np.bincount(cells.ravel(), (beliefs * scale).ravel(), len(beliefs) * columns)
        else:
            part = beliefs @ scale
        parts.append(part * heaviest)
    return float(logs @ weights), parts
