"""The sufficient statistics of a structure. They add, and its tables follow from them."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bnet.errors import DataError, InvalidArgument
from bnet.labels import listing
from bnet.learning.cases import Cases
from bnet.learning.counting import count
from bnet.learning.gaussians import GaussianFamily, count_moments, gaussian_families
from bnet.learning.tables import check_sizes, embed, estimate
from bnet.model.cpt import CPT, Tally
from bnet.model.gaussian import Gaussian, GaussianTally
from bnet.model.graphs import Parents, Table
from bnet.model.variable import Variable
from bnet.network import BayesianNetwork, parents_of


@dataclass(frozen=True)
class Statistics:
    names: tuple[str, ...]
    families: dict[str, list[Variable]]
    """For each discrete variable, its parents and then itself."""
    tallies: dict[str, Tally]
    gaussians: dict[str, GaussianFamily]
    moments: dict[str, GaussianTally]

    @classmethod
    def _laid_out(
        cls, parents: Parents, variables: Mapping[str, Variable], memory_limit: float
    ) -> Statistics:
        discrete = [name for name in parents if name in variables]
        families = {name: [variables[n] for n in (*parents[name], name)] for name in discrete}
        check_sizes(families, memory_limit)
        gaussians = gaussian_families(parents, variables, memory_limit)
        return cls(tuple(parents), families, {}, gaussians, {})

    @classmethod
    def empty(
        cls,
        parents: Parents,
        cases: Cases,
        alpha: float,
        memory_limit: float,
        fixed: Container[str] = (),
        hidden: Container[str] = (),
    ) -> Statistics:
        new = cls._laid_out(parents, cases.variables, memory_limit)
        for name, family in new.families.items():
            levels = name in cases.with_levels
            new.tallies[name] = Tally(
                np.zeros([len(variable.states) for variable in family]),
                alpha,
                fixed_states=levels
                or name in fixed
                or name in hidden
                or family[-1].cuts is not None,
                levels=levels,
                hidden=name in hidden,
            )
        new.moments.update({n: GaussianTally(f.nothing()) for n, f in new.gaussians.items()})
        return new

    @classmethod
    def of(
        cls, net: BayesianNetwork, variables: Mapping[str, Variable], memory_limit: float
    ) -> Statistics:
        """What a fitted network remembers, laid out for variables that may have more states."""
        new = cls._laid_out(parents_of(net), variables, memory_limit)
        for table in net.tables:
            name = table.name
            if isinstance(table, Gaussian) and table.tally:
                family = replace(new.gaussians[name], inputs=table.continuous_parents)
                new.gaussians[name] = family
                moments = family.widened(table, table.tally.moments)
                new.moments[name] = table.tally._replace(moments=moments)
            elif isinstance(table, CPT) and table.tally:
                old, prior = (*table.parent_variables, table.variable), table.tally.prior
                widen = partial(embed, old=old, new=new.families[name])
                new.tallies[name] = table.tally._replace(
                    counts=widen(table.tally.counts),
                    prior=widen(prior) if isinstance(prior, np.ndarray) else prior,
                )
        return new

    def with_prior(self, net: BayesianNetwork, weight: float, cases: Cases) -> Statistics:
        """Each row of the network's tables is worth ``weight`` rows of data."""
        tallies, moments = dict(self.tallies), dict(self.moments)
        if changed := [t.name for t in net.tables if isinstance(t, CPT) != (t.name in tallies)]:
            raise InvalidArgument(f"With prior_weight, {listing(changed)} must keep its kind.")
        for table in net.tables:
            name = table.name
            if isinstance(table, CPT):
                old = (*table.parent_variables, table.variable)
                prior = weight * embed(table.values, old, self.families[name])
                tallies[name] = tallies[name]._replace(prior=prior)
            else:
                moments[name] = GaussianTally(self.gaussians[name].imagined(table, weight, cases))
        return replace(self, tallies=tallies, moments=moments)

    def with_undecided(self, parents: Mapping[str, tuple[str, ...]]) -> Statistics:
        if not parents:
            return self
        return replace(
            self,
            tallies={n: tally._replace(undecided=parents[n]) for n, tally in self.tallies.items()},
            moments={n: tally._replace(undecided=parents[n]) for n, tally in self.moments.items()},
        )

    def count(self, cases: Cases) -> dict[str, Any]:
        """The counts or moments of each family, over the rows that have all its columns."""
        columns = [[variable.name for variable in family] for family in self.families.values()]
        found = [*count(cases, columns), *count_moments(cases, list(self.gaussians.values()))]
        return dict(zip([*self.families, *self.gaussians], found, strict=True))

    def plus(self, counts: Mapping[str, Any]) -> Statistics:
        return replace(
            self,
            tallies={n: t._replace(counts=t.counts + counts[n]) for n, t in self.tallies.items()},
            moments={n: t._replace(moments=t.moments + counts[n]) for n, t in self.moments.items()},
        )

    def tables(self) -> list[Table]:
        tables: dict[str, Table] = {t.name: t for t in estimate(self.families, self.tallies)}
        for name, family in self.gaussians.items():
            if not self.moments[name].moments.weight.any():
                raise DataError(f"No row has values in all of {listing(family.columns)}.")
            tables[name] = family.table(self.moments[name])
        return [tables[name] for name in self.names]
