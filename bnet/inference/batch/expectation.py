"""The counts that rows with gaps are expected to give: the E-step of EM."""

from collections.abc import Mapping
from functools import partial
from math import fsum
from typing import Any, NamedTuple

import numpy as np

from bnet._support.arrays import Array
from bnet.inference.batch.batch import Batch, Chunk, RowQuestion
from bnet.inference.batch.piece_factors import PieceChunk
from bnet.inference.batch.rows import Rows
from bnet.inference.flat import Scope
from bnet.inference.model import Model
from bnet.inference.planning.pattern import BELIEFS
from bnet.model.moments import Moments


class _Counted(NamedTuple):
    """What one chunk of rows adds."""

    log_likelihood: float
    counts: Array
    gaussians: dict[int, tuple[Moments, Array]]


class Expectation:
    """Rows planned once, and then run under many values of the tables of ``variables``.

    The rows' engine must serve nothing else, as each run sets its Gaussians.
    """

    def __init__(self, rows: Rows, variables: Scope, weights: Array) -> None:
        self._model = model = rows.engine.model
        self._weights = np.array(weights, float)
        discrete = tuple(sorted(set(variables).difference(model.gaussians)))
        continuous = tuple([variable for variable in variables if variable in model.gaussians])
        question = RowQuestion(BELIEFS, tables=discrete, moments=continuous)
        self._batches = list(rows.batches(question)) if rows.count else []

    @property
    def cost(self) -> int:
        """Roughly what one run costs, in multiplications."""
        return int(sum(batch.price for batch in self._batches))

    def __call__(self, values: Mapping[int, Array]) -> tuple[dict[int, Any], dict[int, Any], float]:
        """The expected counts or moments of each table; for each Gaussian, how much of that weight
        is from rows that measure it; and the rows' weighted log-likelihood.

        A row that the values rule out adds nothing, and makes the log-likelihood -inf.
        """
        gaussians = self._model.gaussians
        discrete = {v: table for v, table in values.items() if v not in gaussians}
        model = self._model.with_values(discrete)
        found: dict[int, Any] = {}
        measured = {}
        for variable in values.keys() & gaussians.keys():
            shape = gaussians[variable].parameters.shape
            parameters = np.ascontiguousarray(np.moveaxis(values[variable], -1, 0).reshape(shape))
            gaussians[variable] = gaussians[variable]._replace(parameters=parameters)
            found[variable] = Moments.empty(shape[1:], shape[0] - 1)
            measured[variable] = np.zeros(shape[1:])

        logs, counts = [], np.zeros(len(model.entries))
        for batch in self._batches:
            for counted in batch.stream(partial(self._count, model, batch)):
                logs.append(counted.log_likelihood)
                counts += counted.counts
                for variable, (moments, weight) in counted.gaussians.items():
                    found[variable] += moments
                    measured[variable] += weight
        found |= {variable: model.table_in(counts, variable) for variable in discrete}
        return found, measured, fsum(logs)

    def _count(self, model: Model, batch: Batch, chunk: Chunk) -> _Counted:
        weights = self._weights[batch.positions[chunk.rows]]
        outcome = batch.outcome(chunk, model, weights)
        gaussians = {}
        if isinstance(chunk.gaussians, PieceChunk):
            gaussians = chunk.gaussians.family_moments(outcome, weights)
        return _Counted(float(outcome.log_totals() @ weights), outcome.sums, gaussians)
