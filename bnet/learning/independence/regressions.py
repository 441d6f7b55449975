"""Tests among variables of any kinds, by least squares within the strata of the discrete ones.

A variable enters as its *features*: a measurement as itself, an ordered variable as the place of
its state, and any other as an indicator for each state but the first. This file takes their
moments, and ``strata.py`` weighs the evidence.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from math import prod
from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array
from bnet._support.labels import listing
from bnet._support.limits import CELL_BYTES, DEFAULT_MEMORY_LIMIT, check_memory
from bnet.data.frames.columns import combine
from bnet.dataset.cases import Cases, with_cuts
from bnet.dataset.cuts.methods import find_cuts
from bnet.learning.batches import in_batches
from bnet.learning.independence.strata import Layout, Strata, weigh_evidence
from bnet.learning.statistics.regression import NOISE, standardising_factors
from bnet.model.moments import Moments
from bnet.model.variable import CutVariable

_ROWS_PER_PARAMETER = 5
_MOST_INTERVALS = 10
_MOST_SHARED_FEATURES = 64
_CELLS_PER_BATCH = 2**21
_COPIES = 6
_UNTESTABLE = (0.0, 0.0, 1.0)


class Test(NamedTuple):
    a: str
    b: str
    given: tuple[str, ...]


class _Regression(NamedTuple):
    """A test, with its variables by their roles. If either end is measured, that one is a."""

    strata: tuple[str, ...]
    """The given variables that are discrete."""
    inputs: tuple[str, ...]
    """The given measurements."""
    b: str
    a: str

    @property
    def regressed(self) -> tuple[str, ...]:
        return (*self.inputs, self.b, self.a)


class RegressionTests:
    def __init__(self, cases: Cases, positions: Mapping[str, Array]) -> None:
        """``positions`` has a number for each state of each ordered variable."""
        self._cases, self._positions = cases, positions
        self._places = {name: at for at, name in enumerate([*cases.continuous, *cases.variables])}
        self._widths = dict.fromkeys(cases.columns, 1)
        for name in cases.variables.keys() - positions.keys():
            self._widths[name] = len(cases.variables[name].states) - 1

    def __call__(self, tests: Sequence[Test]) -> list[Sequence[float]]:
        """The statistic, degrees of freedom and p-value of each."""
        regressions = list(map(self._as_regression, tests))
        found: dict[_Regression, Sequence[float]] = dict.fromkeys(regressions, _UNTESTABLE)
        parts = chain.from_iterable(map(self._parts, self._sharing_strata(list(found))))
        for batch in in_batches(parts, lambda part: part[1].scatter.size, _CELLS_PER_BATCH):
            alike: dict[Layout, dict[_Regression, Strata]] = {}
            for test, strata in batch:
                widths = self._widths[test.b], self._widths[test.a]
                layout = Layout(len(test.inputs), *widths, test.a not in self._cases.variables)
                alike.setdefault(layout, {})[test] = strata
            for layout, some in alike.items():
                found.update(zip(some, weigh_evidence([*some.values()], layout), strict=True))
        return [found[test] for test in regressions]

    def _as_regression(self, test: Test) -> _Regression:
        """It is the same from either end."""
        a, b, given = test
        strata = tuple([name for name in given if name in self._cases.variables])
        inputs = tuple([name for name in given if name not in strata])
        return _Regression(strata, inputs, *sorted([a, b], key=self._places.__getitem__)[::-1])

    def _is_curved(self, test: _Regression) -> bool:
        """The chance of a state is no straight line in the measurements."""
        return bool(test.inputs) and test.a in self._cases.variables

    def _sharing_strata(self, tests: Sequence[_Regression]) -> list[list[_Regression]]:
        """Those that can be tested, in groups that have the same strata and the same rows."""
        groups: dict[object, list[_Regression]] = {}
        for test in tests:
            given, ends = {*test.strata, *test.inputs}, {test.a, test.b}
            if given.isdisjoint(ends) and self._widths[test.a] and self._widths[test.b]:
                with_gaps = self._cases.with_gaps & (given | ends)
                propensities: tuple[str, ...] = ()
                if self._is_curved(test):  # one measurement has the same intervals for any ends
                    propensities = test.inputs if len(test.inputs) == 1 else test.regressed
                groups.setdefault((test.strata, with_gaps, propensities), []).append(test)
        return list(groups.values())

    def _parts(self, tests: Sequence[_Regression]) -> Iterator[tuple[_Regression, Strata]]:
        """The strata of each test in a group, if it has any rows."""
        first = tests[0]
        cases = self._cases.only([*first.strata, *_regressed_in(tests)])
        intervals: list[str] = []
        if self._is_curved(first):
            cases, intervals = self._with_propensities(cases, first)
        return self._in_passes(cases, [*first.strata, *intervals], tests)

    def _in_passes(
        self, cases: Cases, discrete: Sequence[str], tests: Sequence[_Regression]
    ) -> Iterator[tuple[_Regression, Strata]]:
        """One pass over the rows serves as many tests as it can hold."""
        names = _regressed_in(tests)
        width = sum(self._widths[name] for name in names)
        cells = width * max(cases.rows, width * prod(cases.shape(discrete)))
        if len(tests) > 1 and (width > _MOST_SHARED_FEATURES or cells > _CELLS_PER_BATCH):
            yield from self._in_passes(cases, discrete, tests[: len(tests) // 2])
            yield from self._in_passes(cases, discrete, tests[len(tests) // 2 :])
            return
        (rows, scatter), _ = self._strata(cases, discrete, names)
        columns = iter(range(width))
        features = {name: list(islice(columns, self._widths[name])) for name in names}
        for test in tests if len(rows) else ():
            at = np.array([column for name in test.regressed for column in features[name]])
            yield test, Strata(rows, scatter[:, at[:, None], at])

    def _strata(
        self, cases: Cases, discrete: Sequence[str], names: Sequence[str]
    ) -> tuple[Strata, Array]:
        """The features of the ``names`` in each stratum with rows, and what standardised them."""
        shape, positions = cases.shape(discrete), self._positions
        widths = [self._widths[name] for name in names]
        size = _COPIES * CELL_BYTES * (prod(shape) * sum(widths) ** 2 + prod(widths[-2:]) ** 2)
        if size > DEFAULT_MEMORY_LIMIT:
            job = f"A test over the states of {listing([*names[-2:], *discrete])}"
            check_memory(size, DEFAULT_MEMORY_LIMIT, job, "Use fewer variables or fewer states.")

        def of_partition(rows: Cases) -> Moments:
            if rows.with_gaps:
                rows = rows.take(np.flatnonzero(~rows.gaps(*rows.with_gaps)))
            columns = [feature for name in names for feature in _features(rows, name, positions)]
            strata = combine([rows.columns[name] for name in discrete], shape) if shape else None
            by_row = np.stack(columns, axis=1, dtype=float)  # a stratum's rows are quick to gather
            return Moments.of(by_row.T, strata, (prod(shape),), rows.weights)

        moments = cases.only([*discrete, *names]).total(of_partition)
        factors, has_rows = standardising_factors(moments.merged()), moments.weight > 0
        scatter = moments.scatter[has_rows] * np.outer(factors, factors)
        return Strata(moments.weight[has_rows], scatter), factors

    def _with_propensities(self, cases: Cases, test: _Regression) -> tuple[Cases, list[str]]:
        """Add columns that divide the strata further, and name them. They are intervals of the sum
        of measurements that best predicts each end."""
        strata, factors = self._strata(cases, test.strata, test.regressed)
        inputs = len(test.inputs)
        afforded = (strata.rows.mean() if len(strata.rows) else 0) / (
            _ROWS_PER_PARAMETER * (inputs + 1)
        )
        bins = int(min(afforded ** (1 / min(inputs, 2)), _MOST_INTERVALS))
        if bins < 2:
            return cases, []

        slopes = _best_predictors(strata.scatter.sum(axis=0), inputs, self._widths[test.b])
        names = [f"\0propensity {end}" for end in range(len(slopes))]
        slopes = slopes * factors[:inputs]

        def with_sums(rows: Cases) -> dict[str, Array]:
            numbers = np.array([rows.columns[name] for name in test.inputs])
            return rows.columns | dict(zip(names, slopes @ numbers, strict=True))

        cases = cases.changed(with_sums)
        cuts = find_cuts(cases, dict.fromkeys(names, "quantile"), bins=bins)
        intervals = {name: CutVariable(name, found) for name, found in cuts.items()}
        return with_cuts(cases, intervals, "available"), names


def _best_predictors(scatter: Array, inputs: int, of_b: int) -> Array:
    """For b and for a, the slopes of the inputs that best predict some mix of its features."""
    if inputs == 1:
        return np.ones((1, 1))
    inverse = np.linalg.pinv(scatter[:inputs, :inputs], NOISE)
    found = []
    for crosses in np.split(scatter[:inputs, inputs:], [of_b], axis=1):
        best_predicted = np.linalg.eigh(crosses.T @ inverse @ crosses)[1][:, -1]
        slopes = inverse @ crosses @ best_predicted
        found.append(slopes * np.sign(slopes[0] or 1))
    return np.array(found)


def _regressed_in(tests: Sequence[_Regression]) -> list[str]:
    return list(dict.fromkeys(name for test in tests for name in test.regressed))


def _features(rows: Cases, name: str, positions: Mapping[str, Array]) -> list[Array]:
    column = rows.columns[name]
    if name not in rows.variables:
        return [column]
    if name in positions:
        return [positions[name].take(column)]
    return [column == state for state in range(1, *rows.shape([name]))]
