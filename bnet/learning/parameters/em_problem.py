"""The rows and priors of one fit by EM, and one iteration on them."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np

from bnet._support.arrays import Array
from bnet.data.frames.partitions import Partitions
from bnet.dataset.cases import Cases, distinct_rows
from bnet.graphs.dag import topological_order
from bnet.learning.parameters.e_step import EStep
from bnet.learning.parameters.em_discrete import DiscreteFamilies
from bnet.learning.parameters.em_gaussians import GaussianFamilies, Support
from bnet.learning.statistics.set_values import SetValues, indicator_of, with_indicators
from bnet.learning.statistics.sufficient import Counts, Statistics
from bnet.model.table import Table


class Iteration(NamedTuple):
    expected: Array
    log_likelihood: float
    objective: float
    """The log-likelihood plus the log of the prior."""
    support: dict[str, Support]


class EMProblem:
    """Counts travel as one flat array: the discrete tables, then the moments of the Gaussians."""

    def __init__(self, before: Statistics, cases: Cases, memory_limit: float) -> None:
        cases = cases.kept()
        available, whole = self._count_known(before, cases)
        hidden = set(cases.with_gaps & cases.variables.keys()) - cases.total(_columns_with_values)
        members = {name: family.columns for name, family in before.families.items()}
        self.uncertain = [
            name
            for name in (*sorted(before.discrete), *sorted(before.gaussian))
            if not cases.with_gaps.isdisjoint(members[name])
        ]
        """The variables whose families have gaps."""
        known = available | {name: whole[name] for name in self.uncertain}
        self.discrete = DiscreteFamilies(before, self.uncertain, available, known, cases)
        self.gaussians = GaussianFamilies(before.gaussian, self.uncertain, available, known, cases)
        self._before = before
        self.total_weight = cases.total_weight

        alike = hidden - self._told_apart(hidden)
        self.uninformed = [name for name in self.uncertain if alike.intersection(members[name])]
        """Those whose families have a hidden variable with states that nothing tells apart."""

        tables = {**self.discrete.placeholders(), **self.gaussians.placeholders()}
        self._e_steps = self._plan_e_steps(tables, cases, hidden, memory_limit)

    def _told_apart(self, hidden: set[str]) -> set[str]:
        return self.discrete.told_apart(hidden) | self.gaussians.told_apart(hidden)

    def _count_known(self, before: Statistics, cases: Cases) -> tuple[Counts, Counts]:
        """The counts over the rows that have a whole family, and over those with no gap at all.

        These are counted once. Only the rest needs inference.
        """
        whole = cases.partitions.map(lambda part: part.only_counting(~part.gaps(*part.with_gaps)))
        return before.count(cases), before.count(cases.made_of(whole))

    def _plan_e_steps(
        self, tables: Mapping[str, Table], cases: Cases, hidden: set[str], memory_limit: float
    ) -> Partitions[Any]:
        """An ``EStep`` for each partition. The ``tables`` only give the structure."""
        members = {name: family.columns for name, family in self._before.families.items()}
        order = topological_order({name: members[name][:-1] for name in sorted(tables)})
        columns = sorted({column for name in self.uncertain for column in members[name]} - hidden)
        marked = with_indicators(cases)
        were_set = [name for name in cases.set_variables if name in self.uncertain]
        set_values = {name: SetValues.of(marked, name) for name in were_set}
        in_order = [tables[name] for name in order]
        columns += [indicator_of(name).name for name in were_set]
        uncertain = self.uncertain

        def plan(partition: Cases) -> EStep:
            with_gaps = partition.only_counting(partition.gaps(*partition.with_gaps))
            of_set_values = sum(values.log_likelihood(with_gaps) for values in set_values.values())
            rows = distinct_rows(with_gaps, columns)
            return EStep(in_order, uncertain, memory_limit, *rows, set_values, of_set_values)

        return marked.partitions.map(plan).kept()

    @property
    def cost(self) -> int:
        return int(self._e_steps.total(lambda e_step: e_step.cost))

    def step(self, counts: Array) -> Iteration:
        """Fit tables to the counts (the M-step), and find the counts they expect (the E-step)."""
        discrete, gaussian = self._split(counts)
        tables = self.discrete.parameters(discrete) | self.gaussians.parameters(gaussian)
        found, measured, log_likelihood = self._e_steps.total(lambda e_step: e_step(tables))
        log_prior = 0.0
        for families in (self.discrete, self.gaussians):
            of_known_rows, of_prior = families.log_likelihoods(tables)
            log_likelihood += of_known_rows
            log_prior += of_prior
        moments, support = self.gaussians.expected(found, measured)
        expected = np.concatenate([self.discrete.expected(found), moments])
        return Iteration(expected, log_likelihood, log_likelihood + log_prior, support)

    def change(self, old: Array, new: Array) -> float:
        old_counts, old_moments = self._split(old)
        new_counts, new_moments = self._split(new)
        return max(
            self.discrete.change(old_counts, new_counts),
            self.gaussians.change(old_moments, new_moments),
        )

    def result(self, counts: Array) -> Counts:
        discrete, gaussian = self._split(counts)
        return {**self.discrete.by_table(discrete), **self.gaussians.result(gaussian)}

    def statistics(self, counts: Array) -> Statistics:
        """What was known before, with these expected counts added."""
        discrete, gaussian = self._split(counts)
        gaussians = self.gaussians.statistics(gaussian)
        return self._before.with_families({**self.discrete.statistics(discrete), **gaussians})

    def first_start(self, random: np.random.Generator) -> Array:
        """The available cases, and random tables where nothing tells hidden states apart."""
        start = self.random_start(random, self.uninformed)
        # EM never leaves a zero. One that a prior network states is kept, if the data allows.
        if not (self.discrete.has_prior_network and self.step(start).log_likelihood > -inf):
            self.discrete.lift_zeros(start[: self.discrete.cells])
        # A few available cases can fit far too closely. EM would then blame the misfit of all other
        # rows on their gaps, and fill those with absurd numbers.
        discrete, gaussian = self._split(start)
        steadied = np.concatenate([discrete, self.gaussians.steadied(gaussian)])
        if np.allclose(steadied, start):
            return start
        return max(start, steadied, key=lambda counts: self.step(counts).objective)

    def random_start(self, random: np.random.Generator, names: Sequence[str]) -> Array:
        """The available cases, with random tables for the named variables."""
        starts = self.discrete.start(random, names), self.gaussians.start(random, names)
        return np.concatenate(starts)

    def _split(self, counts: Array) -> tuple[Array, Array]:
        return counts[: self.discrete.cells], counts[self.discrete.cells :]


def _columns_with_values(cases: Cases) -> set[str]:
    return {name for name in cases.with_gaps if not cases.gaps(name).all()}
