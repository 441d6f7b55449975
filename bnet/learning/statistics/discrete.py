"""The family of a discrete variable: its counts, and its table from counts and a prior."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np

from bnet._support.arrays import Array
from bnet._support.limits import CELL_BYTES, check_memory, check_non_negative, check_table_size
from bnet.errors import Option, warn
from bnet.learning.batches import in_batches
from bnet.model.cpt import CPT, build_tables
from bnet.model.moments import Moments
from bnet.model.priors.shrinkage import CountedFamily, shrinkage_priors
from bnet.model.table import Table
from bnet.model.tally import Tally
from bnet.model.variable import Variable, describe_row

_ARRAYS_PER_TABLE = 5  # counts and probabilities, each with a working copy, and a prior
_BATCH_CELLS = 2**14  # enough to repay the calls of numpy, and few enough to stay in the cache
_MOST_ROWS_NAMED = 5


class DiscreteStatistics(NamedTuple):
    """What has been counted of one discrete variable and its parents."""

    variables: tuple[Variable, ...]
    """The parents, and then the variable itself."""
    tally: Tally

    @property
    def variable(self) -> Variable:
        return self.variables[-1]

    @property
    def columns(self) -> list[str]:
        return [variable.name for variable in self.variables]

    def plus(self, counts: Array) -> DiscreteStatistics:
        return self.with_tally(counts=self.tally.counts + counts)

    def plus_expected(self, expected: Array, available: Array) -> DiscreteStatistics:
        """With EM's counts, and a record of how far they go beyond the ``available`` cases."""
        filled = np.maximum(expected - available, 0)
        if self.tally.filled is not None:
            filled += self.tally.filled
        return self.plus(expected).with_tally(filled=filled if filled.any() else None)

    def with_alpha(self, alpha: float | None) -> DiscreteStatistics:
        return self.with_tally(prior=alpha or 0.0, shrinks=alpha is None)

    def with_tally(self, **changes: Array | float | None) -> DiscreteStatistics:
        """With other values for some fields of the tally."""
        return DiscreteStatistics(self.variables, self.tally._replace(**changes))  # type: ignore[arg-type]

    def widened(self, variables: Mapping[str, Variable]) -> DiscreteStatistics:
        """Laid out for variables that may have more states."""
        wider = tuple(variables[name] for name in self.columns)
        arrays = {
            field: embed(array, self.variables, wider)
            for field, array in self.tally._asdict().items()
            if isinstance(array, np.ndarray)
        }
        return DiscreteStatistics(wider, self.tally).with_tally(**arrays)

    def with_prior(
        self, table: Table, weight: float, columns: Mapping[str, Moments]
    ) -> DiscreteStatistics:
        """Each row of the table is worth ``weight`` rows of data."""
        assert table.variable is not None
        values = embed(table.values, (*table.parent_variables, table.variable), self.variables)
        return self.with_tally(prior=weight * values, shrinks=False)


def check_alpha(alpha: object) -> float | None:
    """None stands for the default prior."""
    return None if alpha is None else check_non_negative("alpha", alpha)


def with_default_priors(
    families: Mapping[str, DiscreteStatistics],
) -> dict[str, DiscreteStatistics]:
    """Those families that take the default prior, each with the one for its present counts."""
    shrinking = {name: family for name, family in families.items() if family.tally.shrinks}
    counted = [
        CountedFamily(variables, tally.evidence()) for variables, tally in shrinking.values()
    ]
    batches = in_batches(counted, lambda family: family.counts.size, _BATCH_CELLS)
    priors = chain.from_iterable(map(shrinkage_priors, batches))
    return {
        name: family.with_tally(prior=prior)
        for (name, family), prior in zip(shrinking.items(), priors, strict=True)
    }


def discrete_tables(families: Collection[DiscreteStatistics]) -> list[CPT]:
    """The fitted tables, with one warning for all the rows that nothing decides."""
    _warn_of_undecided([family for family in families if not family.tally.shrinks])
    drafts = [
        (variables[-1], variables[:-1], probabilities(tally.counts, tally.prior))
        for variables, tally in families
    ]
    return build_tables(drafts, [tally for _, tally in families])


def _warn_of_undecided(families: Collection[DiscreteStatistics]) -> None:
    named: list[str] = []
    count = 0
    for (*parents, variable), tally in families:
        if isinstance(tally.prior, np.ndarray) or not tally.prior:
            rows = np.argwhere((tally.counts + tally.prior).sum(axis=-1) == 0)
            count += len(rows)
            for row in rows[: _MOST_ROWS_NAMED - len(named)]:
                given = f" given {describe_row(parents, row)}" if parents else ""
                named.append(f"{variable.name!r}{given}")
    if named:
        more = f"; or {count - len(named):,} more rows" if count > len(named) else ""
        remedy = "Such a row is set to the uniform distribution."
        warn(f"No data decides {'; '.join(named)}{more}. {remedy}")


def probabilities(counts: Array, prior: float | Array) -> Array:
    """Each row of counts plus prior, scaled to sum to 1. An empty row is uniform."""
    values: Array = counts + prior
    totals = values.sum(axis=-1, keepdims=True)
    if np.count_nonzero(totals) < totals.size:
        values += totals == 0
        totals = values.sum(axis=-1, keepdims=True)
    values /= totals
    return values


def embed(values: Array, old: Sequence[Variable], new: Sequence[Variable]) -> Array:
    """An array whose first axes are the ``old`` variables, with more or reordered states."""
    if tuple(old) == tuple(new):
        return values
    wider = np.zeros([*(len(variable.states) for variable in new), *values.shape[len(new) :]])
    places = [list(map(now.index, was.states)) for was, now in zip(old, new, strict=True)]
    wider[np.ix_(*places)] = values
    return wider


def check_sizes(shapes: Mapping[str, Sequence[int]], memory_limit: float) -> None:
    """Refuse to fit discrete tables of these shapes if they cannot be held."""
    if not shapes:
        return
    cells = {name: prod(shape) for name, shape in shapes.items()}
    largest = max(shapes, key=lambda name: (cells[name], len(shapes[name])))
    check_memory(
        _ARRAYS_PER_TABLE * CELL_BYTES * sum(cells.values()),
        memory_limit,
        "Fitting these tables",
        f"The largest is that of {largest!r}, with {len(shapes[largest]) - 1} parents. "
        "Give it fewer parents or fewer states, or raise ",
        Option("memory_limit"),
        ".",
    )
    most_parents = max(shapes, key=lambda name: len(shapes[name]))
    check_table_size(most_parents, shapes[most_parents], memory_limit)
