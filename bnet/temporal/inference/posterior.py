"""What some steps say about the unknowns: the two recursions together."""

from collections.abc import Iterator, Mapping
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array, Indices
from bnet.data.frames.columns import GAP, code_type
from bnet.model.dynamic import split_lag
from bnet.temporal.inference.blocks import FactorCells
from bnet.temporal.inference.cells import Radix, cells_of, digits_of
from bnet.temporal.inference.forward_backward import BEST, LOGS, PLAIN
from bnet.temporal.inference.kalman import Band, Kalman
from bnet.temporal.inference.links import LinkFactor
from bnet.temporal.inference.recursion import Message, Recursion, Sweep
from bnet.temporal.inference.schedule import Schedule
from bnet.temporal.inference.steps import Steps


class Past(NamedTuple):
    """The belief in the unknowns that the next step may read, by the names that it uses."""

    log_chances: Array
    states: Mapping[str, Indices]
    """For each of the chances."""
    band: Band | None = None
    """Of the Gaussians, which are independent of those states."""


NO_PAST = Past(np.zeros(1), {})


class Components(NamedTuple):
    """A Gaussian's belief at some steps. The arrays go by component and step."""

    rows: slice
    weights: Array
    means: Array
    sds: Array


class Posterior:
    def __init__(
        self,
        schedule: Schedule,
        steps: Steps,
        memory_limit: float,
        target: str = "",
        smoothed: bool = False,
        past: Past | None = None,
    ) -> None:
        """Unless it is ``smoothed``, a step is given only those so far, and any ``past``."""
        self._smoothed = smoothed
        self._schedule = schedule
        self._steps = steps
        self._memory_limit = memory_limit
        self._target = target
        self._past = past
        self._plan = plan = schedule.plan(steps.complete, target)
        unknowns = [name for name in plan.kalman if name not in steps.complete]
        if past:  # whose gaps were others
            unknowns = sorted(schedule.step.keys() - schedule.sizes.keys())
        self.recursion = Recursion(schedule, plan.links, steps, memory_limit, smoothed)
        self.kalman = Kalman(schedule, plan.kalman, unknowns, steps)

    def _sweeps(self, mode: int = PLAIN) -> Iterator[Sweep]:
        """A block may come twice, and then its second sweep holds."""
        if self._smoothed:
            return self.recursion.smoothed()
        if not (self._past and self._plan.links):
            return self.recursion.forward(mode)
        radices = self._radices_before(self._steps.first)
        logs = np.full(prod(radices.values()), -np.inf)
        logs.put(cells_of(self._past.states, radices, radices), self._past.log_chances)
        return self.recursion.forward(LOGS, Message(logs, total=0.0))

    def _radices_before(self, step: int) -> dict[str, Radix]:
        """Of the axes of the message that comes into a step."""
        rows = slice(step, step + 1)
        return {name: self._steps.radix(name, rows) for name in self._plan.links[0].before}

    def _filtered_bands(self) -> Iterator[tuple[slice, Band, Array]]:
        return self.kalman.filter(self._past.band if self._past else None)

    def log_likelihoods(self) -> Array:
        """Of each step, given the earlier ones."""
        logs = np.zeros(len(self._steps))
        for sweep in self._sweeps():
            logs[sweep.block.rows] = sweep.log_likelihoods()
        for rows, _, densities in self._filtered_bands():
            logs[rows] += densities
        return logs

    def as_past(self) -> tuple[Past, float]:
        """What these steps hand on, and their log-likelihood."""
        past, total = NO_PAST, 0.0
        for sweep in self._sweeps(LOGS):
            values, log_total, _ = sweep.last
            radices = self._radices_before(sweep.block.rows.stop)
            digits = digits_of(np.arange(len(values)), list(radices), radices)
            sizes = self._schedule.sizes
            states = {n: digits[n] for n in radices if radices[n] == sizes[split_lag(n)[0]]}
            past = Past(values - log_total, states)
            total += sweep.log_likelihoods().sum()
        for _, band, densities in self._filtered_bands():
            past = past._replace(band=band)
            total += densities.sum()
        return past, float(total)

    def beliefs(self) -> Array:
        """A column for each step: the target's probabilities, or else its mean and its sd."""
        is_discrete = self._target in self._schedule.sizes
        return self._probabilities() if is_discrete else self._means_and_sds()

    def _probabilities(self) -> Array:
        size = self._schedule.sizes[self._target]
        beliefs = np.empty((size, len(self._steps)))
        for sweep in self._sweeps():
            found = sweep.beliefs(self._plan.asked, size, self._smoothed)
            if found.shape == beliefs.shape:
                beliefs = found
            else:
                beliefs[:, sweep.block.rows] = found
        if (codes := self._steps.columns.get(self._target)) is not None:
            known = np.flatnonzero(codes != GAP)
            beliefs[0, known] = 0
            beliefs[codes[known], known] = 1
        return beliefs

    def components(self) -> Iterator[Components]:
        """Of a Gaussian target. Going forward also finds any step that is impossible."""
        target, everything = self._target, slice(0, len(self._steps))
        for sweep in self._sweeps():
            if self._plan.block:
                yield self._mixture(sweep)
        if self._plan.block:
            return
        if target in self._steps.complete:
            yield Components(everything, np.ones(1), self._steps.columns[target][None], np.zeros(1))
            return
        whole = [(everything, *self.kalman.smooth(self._memory_limit))] if self._smoothed else []
        for rows, band, _ in whole or self._filtered_bands():
            means = self.kalman.mean(band, target, rows)
            sds = np.sqrt(self.kalman.covariance(band, target, target))
            yield Components(rows, np.ones(1), means[None], sds[None])

    def _mixture(self, sweep: Sweep) -> Components:
        """One component for each configuration of the block's discrete parents that are unknown."""
        _, asked, block, _ = self._plan
        factor = FactorCells(
            self._schedule, LinkFactor(block, asked), self._steps, sweep.block.rows
        )
        moments = np.zeros((2, factor.cells.stop))
        for grid in factor.grids:
            group = self._schedule.group(block, grid.phase)
            if self._target in group.members:
                found = group.moments(self._target, grid, self._memory_limit)
                grid.part_of(moments[0])[:], grid.part_of(moments[1])[:] = found
        weights = sweep.beliefs(asked, max(grid.shape[0] for grid in factor.grids), self._smoothed)
        cells = factor.starts() + np.arange(len(weights))[:, None]
        return Components(sweep.block.rows, weights, *moments.take(cells, axis=1, mode="clip"))

    def _means_and_sds(self) -> Array:
        found = np.zeros((2, len(self._steps)))
        transform = self._schedule.step[self._target].transform
        for rows, weights, means, sds in self.components():
            if transform:
                means, sds = transform.moments(means, sds)
            mean = (weights * means).sum(axis=0)
            mean += (weights * (means - mean)).sum(axis=0)  # what rounding lost
            found[:, rows] = mean, np.sqrt((weights * (sds**2 + (means - mean) ** 2)).sum(axis=0))
        return found

    def best_path(self) -> dict[str, NDArray[Any]]:
        """The codes of each discrete variable that has gaps, in the most probable assignment."""
        path = {
            name: np.empty(len(self._steps), code_type(size))
            for name, size in self._schedule.sizes.items()
            if name not in self._steps.complete
        }
        best = None
        for sweep in self.recursion.in_reverse(BEST):
            best, states = sweep.trace_back(best, path)
            for name, codes in states.items():
                path[name][sweep.block.rows] = codes
        return path
