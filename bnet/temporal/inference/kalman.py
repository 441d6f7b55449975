"""The Kalman filter and smoother, for Gaussians that are unknown and that later steps read.

Each table gives one equation a step: its noise, in units of its sd. Givens rotations fold the
equations into a triangular matrix, which is a band since no table looks far back. Unlike updates
of a covariance, this loses no digits to a vague first table or to a precise measurement.
"""

from collections.abc import Iterator, Sequence
from math import hypot, log, pi
from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array
from bnet._support.compiler import fastest, kernel
from bnet._support.limits import CELL_BYTES, check_memory
from bnet.errors import InvalidArgument, Option
from bnet.model.dynamic import lagged, longest_lag, split_lag
from bnet.temporal.inference.refusals import SwitchingStep
from bnet.temporal.inference.schedule import Schedule
from bnet.temporal.inference.steps import Steps, gaps_in

BLOCK_CELLS = 2**20


class Band(NamedTuple):
    """A line for each step and unknown, after those of the steps that came before the block.

    The line of a value that was measured is all zeros.
    """

    matrix: Array
    """From the diagonal on, and last the right-hand side."""
    means: Array
    covariances: Array
    """With itself, and with the unknowns of the next lines."""


class Kalman:
    def __init__(
        self, schedule: Schedule, names: Sequence[str], unknowns: Sequence[str], steps: Steps
    ) -> None:
        """``names`` have the equations, and ``unknowns`` get a line at each step.

        The ``schedule`` may get other numbers between runs.
        """
        self.schedule = schedule
        self.names = names
        self._steps = steps
        self._places = {name: place for place, name in enumerate(unknowns)}
        tables = [table for phase in schedule.phases for table in phase.values()]
        self._lags = longest_lag(p for table in tables for p in table.continuous_parents)
        self._past_lines = self._lags * len(unknowns)
        self._width = self._past_lines + len(unknowns)
        self._refuse_switching()

    def _refuse_switching(self) -> None:
        steps = self._steps
        rows = slice(steps.first, len(steps))
        for phase, tables in enumerate(self.schedule.phases):
            for name in filter(tables.__contains__, self.names):
                for parent in tables[name].parent_states:
                    gaps = gaps_in(steps.column(parent, rows)) & (steps.phases[rows] == phase)
                    if gaps.any():
                        raise SwitchingStep(rows.start + int(gaps.argmax()), name, parent)

    def filter(self, band: Band | None = None) -> Iterator[tuple[slice, Band, Array]]:
        """By block, each step given those so far, and the log density of its measurements."""
        size = BLOCK_CELLS // (len(self._places) * self._width + 1) + 1
        for rows in self._steps.in_runs(size) if self.names else ():
            band, logs = self._filter_block(rows, band)
            yield rows, band, logs

    def _empty_band(self, steps: int) -> Band:
        lines = self._past_lines + steps * len(self._places)
        matrix = np.zeros((lines, self._width + 1))
        return Band(matrix, np.zeros(lines), np.zeros((lines, self._width)))

    def _filter_block(self, rows: slice, earlier: Band | None) -> tuple[Band, Array]:
        equations, logs = self._equations(rows)
        band = self._empty_band(len(logs))
        if earlier:
            band.matrix[: self._past_lines] = earlier.matrix[
                len(earlier.matrix) - self._past_lines :
            ]
        with np.errstate(all="ignore"):
            fastest(_filter, 3 * equations.size * self._width)(
                equations, band, len(self._places), logs
            )
        if not (np.isfinite(band.covariances).all() and np.isfinite(logs).all()):
            raise InvalidArgument(
                f"The values or variances around {self.names[0]!r} pass the range of "
                "floating-point numbers. Check the weights, and the units of the data."
            )
        return band, logs

    def smooth(self, memory_limit: float) -> tuple[Band, float]:
        """Each step given all steps, and the log density of all measurements."""
        lines = self._past_lines + len(self._steps) * len(self._places)
        advice = "Smooth fewer rows at once, or raise ", Option("memory_limit"), "."
        needed = CELL_BYTES * lines * 2 * (self._width + 1)
        check_memory(needed, memory_limit, "Smoothing these Gaussians", *advice)
        whole = self._empty_band(len(self._steps))
        total = 0.0
        for rows, band, logs in self.filter():
            whole.matrix[rows.start * len(self._places) :][: len(band.matrix)] = band.matrix
            total += logs.sum()
        fastest(_solve, lines * self._width**2)(whole, 0, lines)
        return whole, total

    def mean(self, band: Band, name: str, rows: slice) -> Array:
        """Of a variable such as ``Level[t-1]``, at the steps that the band covers."""
        measured = self._steps.column(name, rows)
        if split_lag(name)[0] not in self._places:
            return measured
        return np.where(np.isnan(measured), self._by_step(band.means, name), measured)

    def covariance(self, band: Band, first: str, second: str) -> Array:
        """Of two members of a family, at each step."""
        if not {split_lag(first)[0], split_lag(second)[0]} <= self._places.keys():
            return np.zeros((len(band.means) - self._past_lines) // len(self._places))
        first, second = sorted([first, second], key=self._column)
        return self._by_step(band.covariances, first)[:, self._column(second) - self._column(first)]

    def rescale(self, band: Band, name: str, mean: float, sd: float) -> None:
        """Give a hidden variable units in which it has this mean and sd over all steps."""
        means = self._by_step(band.means, name)
        factor = sd / (means.var() + self.covariance(band, name, name).mean()) ** 0.5
        means[:] = mean + factor * (means - means.mean())
        count, place = len(self._places), self._places[name]
        band.covariances[place::count] *= factor
        for other in range(count):
            band.covariances[other::count, (place - other) % count :: count] *= factor

    def last_unknowns(self, band: Band) -> tuple[dict[str, float], Array]:
        """The means of those that the next step may read, and their covariance."""
        count = self._past_lines
        lines = band.matrix[len(band.matrix) - count :]
        square = np.zeros((count, count))
        for line in range(count):
            square[line, line:] = lines[line, : count - line]
        unknown = np.flatnonzero(lines[:, 0])
        root = np.linalg.inv(square[np.ix_(unknown, unknown)])
        names = [lagged(name, lag) for lag in range(self._lags, 0, -1) for name in self._places]
        means = root @ lines[unknown, -1]
        return {names[line]: mean for line, mean in zip(unknown, means, strict=True)}, root @ root.T

    def _column(self, name: str) -> int:
        variable, lag = split_lag(name)
        return (self._lags - lag) * len(self._places) + self._places[variable]

    def _by_step(self, lines: Array, name: str) -> Array:
        return lines[self._column(name) :][: len(lines) - self._past_lines : len(self._places)]

    def _equations(self, rows: slice) -> tuple[Array, Array]:
        """By step and table, the coefficients of the unknowns and last the right-hand side; and
        by step, the part of the log density that the sds give."""
        steps = self._steps
        equations = np.zeros((rows.stop - rows.start, len(self.names), self._width + 1))
        logs = np.zeros(len(equations))
        for phase, tables in enumerate(self.schedule.phases):
            at = np.flatnonzero(steps.phases[rows] == phase)
            for line, name in enumerate(self.names):
                if name not in tables or not len(at):
                    continue
                table = tables[name]
                states = tuple(steps.column(parent, rows)[at] for parent in table.parent_states)
                right, sd, *weights = np.moveaxis(table.values[states], -1, 0)
                family = name, *table.continuous_parents
                for member, weight in zip(family, [-1.0, *weights], strict=True):
                    values = steps.column(member, rows)[at]
                    gaps = np.isnan(values)
                    right = right + weight * np.where(gaps, 0, values)
                    if gaps.any():
                        equations[at, line, self._column(member)] = gaps * (-weight / sd)
                equations[at, line, -1] = right / sd
                logs[at] -= np.log(sd) + log(2 * pi) / 2 * ~gaps_in(steps.column(name, rows)[at])
        return equations, logs


@kernel
def _filter(equations: Array, band: Band, unknowns: int, logs: Array) -> None:
    """Rotate each step's equations into the band, add to its log density, and solve its lines."""
    matrix, width = band.matrix, equations.shape[2] - 1
    for step in range(len(equations)):
        first = step * unknowns
        for table in range(equations.shape[1]):
            equation = equations[step, table]
            for column in range(width):
                if equation[column] == 0:
                    continue
                line = first + column
                diagonal = matrix[line, 0]
                norm = hypot(diagonal, equation[column])
                cosine, sine = diagonal / norm, equation[column] / norm
                logs[step] -= log(norm / diagonal if diagonal else norm)
                for other in range(column, width + 1):
                    place = other - column if other < width else width
                    old = matrix[line, place]
                    matrix[line, place] = cosine * old + sine * equation[other]
                    equation[other] = cosine * equation[other] - sine * old
            logs[step] -= equation[width] ** 2 / 2
        _solve(band, first + width - unknowns, first + width)


@kernel
def _solve(band: Band, first: int, end: int) -> None:
    """The means and covariances of some last lines, by back-substitution and Takahashi's rule."""
    matrix, means, covariances = band
    width = covariances.shape[1]
    for line in range(end - 1, first - 1, -1):
        diagonal = matrix[line, 0]
        if diagonal == 0:
            continue
        reach = min(width, end - line)
        mean, variance = matrix[line, width] / diagonal, 1 / diagonal**2
        for later in range(1, reach):
            weight = -matrix[line, later] / diagonal
            if weight == 0:
                continue
            mean += weight * means[line + later]
            for other in range(1, reach):
                shared = covariances[line + min(later, other), abs(later - other)]
                covariances[line, other] += weight * shared
        for later in range(1, reach):
            variance -= matrix[line, later] / diagonal * covariances[line, later]
        means[line] = mean
        covariances[line, 0] = variance
