"""The Gaussians of one EM problem. Their moments travel as one flat array, free of units."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet.dataset.cases import Cases
from bnet.dataset.cuts.ranks import counted_numbers
from bnet.errors import ColumnName, DataError
from bnet.learning.statistics import regression
from bnet.learning.statistics.gaussians import GaussianStatistics, column_moments
from bnet.learning.statistics.sufficient import Counts
from bnet.model.moments import Moments
from bnet.model.table import Table

_TINY = 1e-150  # keeps a configuration without rows from dividing by zero
_VALUES_KEPT = 1000
_ENOUGH_ROWS_PER_MEAN = 10


class Support(NamedTuple):
    """How well the rows support each configuration of a family, at some point in a climb.

    Borrowed parameters are not the likeliest, so the objective could fall if they kept changing.
    They are held from when they are first borrowed until the climb ends.
    """

    measured: Array
    """The weight of the rows that have the variable itself."""
    starved: NDArray[np.bool_]
    """With little but filled gaps, which are no evidence, it keeps to its available cases."""
    collapsed: NDArray[np.bool_]
    """It once shrank to a point, and so borrows the pooled variance."""
    held: Array
    """The parameters that are held, and NaN for the others."""


class GaussianFamilies:
    def __init__(
        self,
        before: Mapping[str, GaussianStatistics],
        with_gaps: list[str],
        available: Counts,
        known: Counts,
        cases: Cases,
    ) -> None:
        """``available`` has each family's moments over the rows with all its columns, and ``known``
        those that need no inference."""
        self._before = before
        self._families = {name: before[name].family for name in sorted(before)}
        self._earlier = {name: before[name].moments for name in self._families}
        self._total_weight = cases.total_weight
        self._row_weight = min(cases.least_weight, 1)
        self.uncertain = [name for name in with_gaps if name in before]
        self._available: dict[str, Moments] = {name: available[name] for name in self._families}
        self._known: dict[str, Moments] = {name: known[name] for name in self._families}
        # Available cases that vary keep a configuration's variance from shrinking to nothing.
        self._varies = {
            name: _residuals(self._with_earlier(name, available[name])) > 0
            for name in self.uncertain
        }
        self._means = {}
        self._sds = {}
        for name, moments in column_moments(cases).items():
            if name in self._earlier:
                moments += self._earlier[name].merged().of_columns([-1])
            if not moments.weight:
                raise DataError("The column ", ColumnName(name), " has no values.")
            self._means[name] = moments.mean.item()
            self._sds[name] = regression.column_variances(moments).item() ** 0.5
        never_whole = [name for name in self.uncertain if not self._available[name].weight.any()]
        self._least_variances = _rounding_variances(cases, never_whole)
        self.start_climb()

    def start_climb(self) -> None:
        self.support = {}
        for name in self.uncertain:
            family = self._families[name]
            nowhere = np.zeros(family.shape, bool)
            held = np.full((*family.shape, len(family.continuous) + 1), np.nan)
            self.support[name] = Support(self._available[name].weight, nowhere, nowhere, held)

    @property
    def held_count(self) -> int:
        """How many parameters are borrowed."""
        return sum(int(np.isfinite(each.held).sum()) for each in self.support.values())

    def _with_earlier(self, name: str, moments: Moments) -> Moments:
        return self._before[name].plus(moments).moments

    def _units(self, name: str) -> tuple[Array, Array]:
        """The centre and the scale of each continuous column of a family."""
        columns = self._families[name].continuous
        centre = np.array([self._means[column] for column in columns])
        return centre, np.array([self._sds[column] or 1 for column in columns])

    def _flat(self, by_table: Mapping[str, Moments]) -> Array:
        """Means and covariances count for more, the more rows they stand for."""
        arrays = [np.zeros(0)]
        for name in self.uncertain:
            moments = by_table[name]
            centre, scale = self._units(name)
            root = np.sqrt(moments.weight)[..., None]
            mean = (moments.mean - centre) / scale * root
            scatter = moments.scatter / np.outer(scale, scale) / np.maximum(root, _TINY)[..., None]
            arrays += [root, mean, scatter]
        return np.concatenate([array.ravel() for array in arrays])

    def _by_table(self, flat: Array) -> dict[str, Moments]:
        """The inverse of ``_flat``."""
        by_table = dict(self._known)
        for name in self.uncertain:
            like = self._known[name]
            ends = np.cumsum([like.weight.size, like.mean.size, like.scatter.size])
            root, mean, scatter, flat = np.split(flat, ends)
            centre, scale = self._units(name)
            root = np.abs(root).reshape(*like.weight.shape, 1)
            by_table[name] = Moments(
                np.asarray(root[..., 0] ** 2),
                centre + mean.reshape(like.mean.shape) / np.maximum(root, _TINY) * scale,
                scatter.reshape(like.scatter.shape) * root[..., None] * np.outer(scale, scale),
            )
        return by_table

    def parameters(self, flat: Array) -> dict[str, Array]:
        by_table = self._by_table(flat)
        totals = [self._with_earlier(name, moments) for name, moments in by_table.items()]
        fitted = regression.parameters_of_each(totals, unbiased=False)
        tables = dict(zip(by_table, fitted, strict=True))
        for name, support in self.support.items():
            tables[name] = np.where(np.isnan(support.held), tables[name], support.held)
        return tables

    def expected(
        self, found: Counts, measured: Mapping[str, Array]
    ) -> tuple[Array, dict[str, Support]]:
        """The moments of the whole rows plus those ``found`` for the rest, and their support."""
        totals = {}
        support = {}
        for name in self.uncertain:
            known = self._known[name]
            shape = self._families[name].shape
            total = known + found[name].reshaped(shape)
            weight = known.weight + measured[name].reshape(shape)
            support[name] = self.support[name]._replace(measured=weight)
            if not self._varies[name].all():
                total, support[name] = self._with_borrowing(name, total, support[name])
            totals[name] = total
        return self._flat(totals), support

    def _with_borrowing(
        self, name: str, total: Moments, support: Support
    ) -> tuple[Moments, Support]:
        """Find the configurations that are now starved or collapsed, and hold what they borrow."""
        available = self._available[name]
        is_at_risk = ~self._varies[name]
        enough = (len(self._families[name].continuous) + 1) * self._row_weight
        starved = support.starved | (is_at_risk & (support.measured - available.weight < enough))
        if starved.all() and not available.weight.any():  # there is nothing to borrow
            starved = support.starved
        total = available.where(starved, total)
        shrunk = regression.collapsed(self._with_earlier(name, total)).reshape(starved.shape)
        collapsed = (support.collapsed | (shrunk & is_at_risk)) & ~starved
        if least := self._least_variances.get(name):
            total.scatter[..., -1, -1] += np.maximum(least * total.weight - _residuals(total), 0)
        is_new = np.broadcast_to(starved[..., None], support.held.shape).copy()
        is_new[..., 1] |= collapsed
        is_new &= np.isnan(support.held)
        held = support.held
        if is_new.any():
            moments = self._with_earlier(name, total)
            borrowed = regression.parameters(moments, unbiased=False, borrowing=collapsed.ravel())
            held = np.where(is_new, borrowed, held)
        return total, Support(support.measured, starved, collapsed, held)

    def log_likelihoods(self, tables: Mapping[str, Array]) -> tuple[float, float]:
        """That of the rows that need no inference, and that of the rows counted earlier."""

        def total(by_table: Mapping[str, Moments]) -> float:
            counted = [name for name in by_table if by_table[name].weight.any()]
            return sum(regression.log_likelihood(by_table[name], tables[name]) for name in counted)

        return total(self._known), total(self._earlier)

    def change(self, old: Array, new: Array) -> float:
        """The most that a mean or covariance moved, in units of the columns' own sd."""
        return float(np.abs(new - old).max(initial=0) / self._total_weight**0.5)

    def result(self, flat: Array) -> dict[str, Moments]:
        """Each configuration is worth as many rows as measured the variable."""
        by_table = self._by_table(flat)
        for name, support in self.support.items():
            moments = by_table[name]
            scatter = moments.scatter.copy()
            scatter[..., -1, -1] -= _residuals(moments) * support.collapsed
            share = np.minimum(support.measured / np.maximum(moments.weight, _TINY**2), 1)
            by_table[name] = Moments(moments.weight, moments.mean, scatter).scaled(share)
        return by_table

    def statistics(self, flat: Array) -> dict[str, GaussianStatistics]:
        """What was known before, with these expected moments added."""
        expected = self.result(flat)
        return {
            name: old.plus_expected(expected[name], self._available[name])
            for name, old in self._before.items()
        }

    def start(self, random: np.random.Generator, randomised: Collection[str]) -> Array:
        """The available cases. A ``randomised`` table gives each configuration a random mean."""
        by_table = {}
        for name in self.uncertain:
            family = self._families[name]
            moments = self._available[name]
            earlier_weight = self._earlier[name].weight.sum()
            guess = self._one_typical_row(name)
            rows = moments.weight.sum() + earlier_weight
            has_few_rows = rows <= len(family.continuous) * self._row_weight
            if name in randomised:
                # With the axes in the order of their names, the order of edges is irrelevant.
                order = np.argsort([parent.name for parent in family.discrete_parents])
                means = guess.mean[..., -1].transpose(order)
                means += self._sds[name] * random.standard_normal(means.shape)
                moments = guess.scaled(self._total_weight + earlier_weight)
            elif has_few_rows and not self._varies[name].all():
                moments += guess.scaled(self._row_weight)
            by_table[name] = moments
        return self._flat(by_table)

    def steadied(self, flat: Array) -> Array:
        """With a typical row added to each configuration of families that start from few rows."""
        by_table = self._by_table(flat)
        for name in self.uncertain:
            available = self._available[name]
            enough = _ENOUGH_ROWS_PER_MEAN * available.mean.size * self._row_weight
            if 0 < available.weight.sum() < enough and not self._earlier[name].weight.any():
                by_table[name] += self._one_typical_row(name).scaled(self._row_weight)
        return self._flat(by_table)

    def _one_typical_row(self, name: str) -> Moments:
        """In each configuration, with independent columns that vary as they do in all the data."""
        family = self._families[name]
        centre, _ = self._units(name)
        covariance = np.diag([self._sds[column] ** 2 for column in family.continuous])
        mean = np.tile(centre, (*family.shape, 1))
        return Moments(np.ones(family.shape), mean, np.tile(covariance, (*family.shape, 1, 1)))

    def told_apart(self, hidden: set[str]) -> set[str]:
        """The hidden variables whose states differ in what some child knew before."""
        found = set()
        for name, family in self._families.items():
            earlier = self._earlier[name]
            for axis, parent in enumerate(family.discrete_parents):
                if np.ptp(earlier.mean, axis).any() or np.ptp(earlier.scatter, axis).any():
                    found.add(parent.name)
        return found & hidden

    def placeholders(self) -> dict[str, Table]:
        """Tables for planning, in which every discrete parent matters."""
        tables: dict[str, Table] = {}
        for name, family in self._families.items():
            shape = (*family.shape, len(family.continuous_parents) + 2)
            values = np.arange(1, np.prod(shape) + 1, dtype=float).reshape(shape)
            tables[name] = family.table(values)
        return tables


def _rounding_variances(cases: Cases, names: Sequence[str]) -> dict[str, float]:
    """The noise that rounding adds to each column, going by the least step between its values.

    A hidden state could otherwise claim one repeated value, with a density that has no limit.
    """

    def lowest_values(partition: Cases) -> dict[str, set[float]]:
        columns = {n: counted_numbers(partition.columns[n], partition.weights)[0] for n in names}
        return {name: set(np.unique(columns[name])[:_VALUES_KEPT].tolist()) for name in names}

    found = cases.total(lowest_values) if names else {}
    steps = {name: np.diff(sorted(values)[:_VALUES_KEPT]) for name, values in found.items()}
    return {name: steps[name].min() ** 2 / 12 for name in steps if len(steps[name])}


def _residuals(moments: Moments) -> Array:
    """The sum of squares that the regression leaves in each configuration."""
    return regression.LeastSquares.of(moments).residual.reshape(moments.weight.shape)
