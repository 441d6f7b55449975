"""The E-step over sequences, which for a hidden Markov model is that of Baum and Welch."""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations_with_replacement
from math import prod
from typing import Any, TypeAlias

import numpy as np

from bnet._support.arrays import Array
from bnet._support.compiler import fastest, summing_kernel
from bnet.data.frames.columns import GAP, combine
from bnet.data.frames.partitions import OnePartition, Partitions
from bnet.dataset.cases import Cases
from bnet.learning.parameters.e_step import EStep
from bnet.learning.parameters.em_problem import EMProblem
from bnet.learning.statistics.gaussians import GaussianFamily
from bnet.learning.statistics.sufficient import Counts, Statistics
from bnet.model.cpt import CPT
from bnet.model.dynamic import split_lag
from bnet.model.gaussian import Gaussian
from bnet.model.moments import Moments
from bnet.model.table import Table
from bnet.temporal.inference.factors import CellGrid
from bnet.temporal.inference.posterior import Posterior
from bnet.temporal.inference.schedule import Schedule
from bnet.temporal.inference.steps import Steps, gaps_in
from bnet.temporal.learning.families import TimedFamily, counted_cases, unshifted_cases
from bnet.temporal.learning.series import Series

Share: TypeAlias = tuple[str, Any, Array | None]
"""A family's key, counts or moments for it, and for a Gaussian the weight that measured it."""


class SequenceProblem(EMProblem):
    """No step is independent of the others, so every step of a family with gaps needs inference."""

    def __init__(
        self,
        before: Statistics,
        series: Series,
        families: list[TimedFamily],
        hidden: Collection[str],
        memory_limit: float,
        free_scales: Collection[str],
    ) -> None:
        """Nothing but their columns in the series sets the units of the ``free_scales``."""
        self._series = series
        self._families = families
        self._hidden = hidden
        self._memory_limit = memory_limit
        self._free_scales = free_scales
        super().__init__(before, unshifted_cases(series, families), memory_limit)

    def _told_apart(self, hidden: set[str]) -> set[str]:
        """What tells a variable's states apart at one step does so at all."""
        variables = {name: split_lag(name)[0] for name in hidden}
        variables |= {family.key: family.name for family in self._families}
        told_apart = {variables[name] for name in super()._told_apart(hidden)}
        return {name for name in hidden if variables[name] in told_apart}

    def _count_known(self, before: Statistics, cases: Cases) -> tuple[Counts, Counts]:
        return before.count(counted_cases(self._series, self._families)), _no_counts(before)

    def _plan_e_steps(
        self, tables: Mapping[str, Table], cases: Cases, hidden: set[str], memory_limit: float
    ) -> Partitions[Any]:
        starts = sorted({family.start for family in self._families})
        uncertain = [family for family in self._families if family.key in self.uncertain]
        self._keys = [
            {f.name: f.key for f in uncertain if f.start <= time < f.end} for time in starts
        ]
        self._placeholders = {f.key: tables[f.key].renamed({f.key: f.name}) for f in self._families}
        self._step = {table.name: table for table in self._placeholders.values()}
        self._structure = self._schedule(self._placeholders)
        columns = {
            name: column if name in self._structure.sizes else column.astype(float, copy=False)
            for name, column in self._series.cases.columns.items()
            if name not in self._hidden
        }
        self.steps = Steps(columns, self._structure.sizes, self._series.sequences.phases(starts))
        with self._series.naming_steps(self.steps, self._step):
            self._posterior = Posterior(self._structure, self.steps, memory_limit, smoothed=True)
        return OnePartition(self._expect)

    def _schedule(self, tables: Mapping[str, Table]) -> Schedule:
        phases = [{name: tables[key] for name, key in keys.items()} for keys in self._keys]
        return Schedule(phases, self._step)

    def _expect(self, values: Mapping[str, Array]) -> tuple[Counts, dict[str, Array], float]:
        """As an ``EStep`` does."""
        tables = {key: _with_values(self._placeholders[key], values[key]) for key in self.uncertain}
        recursion, kalman = self._posterior.recursion, self._posterior.kalman
        recursion.schedule = kalman.schedule = self._schedule(tables)
        shares, log_likelihood = self._of_kalman() if kalman.names else ([], 0.0)
        with self._series.naming_steps(self.steps, self._step):
            for sweep in recursion.smoothed(counting=True):
                log_likelihood += sweep.log_likelihood()
                for grid in sweep.grids:
                    shares += self._of_grid(grid, grid.part_of(sweep.counts), values)
        found = _no_counts(self._before)
        measured = {key: found[key].weight for key in self._before.gaussian}
        for key, counts, weight in shares:
            if weight is None:
                found[key] += counts
            else:
                found[key] += counts.reshaped(measured[key].shape)
                measured[key] = measured[key] + weight.reshape(measured[key].shape)
        # All that is known of a hidden Gaussian is filled in, so that has to count.
        hidden = measured.keys() & {f.key for f in self._families if f.name in self._hidden}
        return found, measured | {key: found[key].weight for key in hidden}, log_likelihood

    def _of_grid(
        self, grid: CellGrid, weights: Array, values: Mapping[str, Array]
    ) -> Iterator[Share]:
        """Each cell of a factor is a row, with its belief as its weight."""
        group = self._structure.group(grid.names, grid.phase)
        keys = {table.name: self._keys[grid.phase][table.name] for table in group.tables}
        if not group.needs_inference(grid):
            for table in group.tables:
                counts = _count(table, grid, weights)
                yield keys[table.name], counts, None if table.variable else counts.weight
            return
        weights = weights.ravel()
        used = np.flatnonzero(weights)
        columns = {
            n: column[used] for n, column in grid.flat_columns().items() if n in group.members
        }
        e_step = EStep(group.network, list(keys), self._memory_limit, columns, weights[used], {}, 0)
        found, measured, _ = e_step({name: values[key] for name, key in keys.items()})
        yield from ((key, found[name], measured.get(name)) for name, key in keys.items())

    def _of_kalman(self) -> tuple[list[Share], float]:
        """The moments of each family's means, plus the covariances of its gaps."""
        kalman = self._posterior.kalman
        band, log_density = kalman.smooth(self._memory_limit)
        rows = slice(0, len(self.steps))
        # Left alone, EM would drift for ever through models that differ only in their units.
        for name in set(kalman.names).intersection(self._free_scales):
            guess = self._series.cases.columns[name]
            kalman.rescale(band, name, guess.mean(), guess.std())
        shares: list[Share] = []
        for key in [f.key for f in self._families if f.name in kalman.names]:
            table = self._placeholders[key]
            phases = [phase for phase, keys in enumerate(self._keys) if key in keys.values()]
            at = np.flatnonzero(np.isin(self.steps.phases, phases))
            shape = table.values.shape[:-1]
            states = [self.steps.column(parent, rows)[at] for parent in table.parent_states]
            groups = combine(states, shape) if states else np.zeros(len(at), np.intp)
            family = *table.continuous_parents, table.name
            means = [kalman.mean(band, name, rows)[at] for name in family]
            moments = Moments.of(means, groups, (prod(shape),), None)
            for i, j in combinations_with_replacement(range(len(family)), 2):
                covariances = kalman.covariance(band, family[i], family[j])[at]
                moments.scatter[:, i, j] += np.bincount(groups, covariances, prod(shape))
                moments.scatter[:, j, i] = moments.scatter[:, i, j]
            is_measured = ~gaps_in(self.steps.column(table.name, rows)[at])
            shares.append(
                (key, moments, np.bincount(groups, is_measured, prod(shape)).astype(float))
            )
        return shares, log_density


def _count(table: Table, grid: CellGrid, weights: Array) -> Any:
    """For a table whose parents are known in every cell. A gap in its own column adds nothing."""
    states = [grid.columns[parent] for parent in table.parent_states]
    if table.variable:
        shape = *table.values.shape[:-1], len(table.states) + 1  # a gap wraps round to the last
        cells = np.ravel_multi_index((*states, grid.columns.get(table.name, GAP)), shape, "wrap")
        cells = np.broadcast_to(cells, grid.shape)
        return np.bincount(cells.ravel(), weights.ravel(), prod(shape)).reshape(shape)[..., :-1]
    family = GaussianFamily(table.name, table.parent_variables, table.continuous_parents)
    are_hidden = all(column.shape == (prod(family.shape), 1) for column in states)
    if states and are_hidden and table.name in grid.known:
        measurements = np.array([grid.columns[member] for member in family.continuous])
        order = combine(states, family.shape).ravel().argsort()
        return _weighted_moments(measurements, weights).regrouped(lambda array: array[order])
    variables = {parent.name: parent for parent in table.parent_variables}
    with_gaps = frozenset([table.name]) - grid.known
    return family.count(
        Cases(variables, grid.flat_columns(), weights.ravel(), weights.size, with_gaps)
    )


def _weighted_moments(columns: Array, weights: Array) -> Moments:
    """Where every step has a weight in each group, no row needs to be repeated."""
    found = Moments.empty((len(weights),), len(columns))
    add_up = fastest(_add_up_moments, weights.size * (1 + len(columns)) ** 2 / 2)
    add_up(columns, np.ascontiguousarray(weights), found.weight, found.mean, found.scatter)
    return found


@summing_kernel
def _add_up_moments(
    columns: Array, weights: Array, totals: Array, means: Array, scatter: Array
) -> None:
    for group in range(len(weights)):
        for i in range(len(columns)):
            anchor = columns[i, 0]  # sums of deviations from a row lose no digits to a large mean
            total, shift = 0.0, 0.0
            for row in range(columns.shape[1]):
                total += weights[group, row]
                shift += weights[group, row] * (columns[i, row] - anchor)
            totals[group] = total
            means[group, i] = anchor + shift / total if total else anchor
            for j in range(i + 1):
                mean, other_mean, products = means[group, i], means[group, j], 0.0
                for row in range(columns.shape[1]):
                    deviation = columns[i, row] - mean
                    products += weights[group, row] * deviation * (columns[j, row] - other_mean)
                scatter[group, i, j] = scatter[group, j, i] = products


def _no_counts(statistics: Statistics) -> Counts:
    counts: Counts = {key: np.zeros_like(f.tally.counts) for key, f in statistics.discrete.items()}
    for key, (family, *_) in statistics.gaussian.items():
        counts[key] = Moments.empty(family.shape, len(family.continuous))
    return counts


def _with_values(table: Table, values: Array) -> Table:
    if table.variable:
        return CPT.from_variables(table.variable, table.parent_variables, values)
    parents = table.parent_variables, table.continuous_parents
    return Gaussian.from_variables(table.name, *parents, values)
