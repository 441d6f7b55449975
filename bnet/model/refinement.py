"""What a fitted network keeps of a close relation between numbers, which intervals would blur."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.labels import State
from bnet.model.moments import Moments
from bnet.model.table import Table
from bnet.model.variable import MISSING_STATE, Variable

MOST_TERMS = 24
GAUSSIAN_CUTS = (-1.5, -0.5, 0.5, 1.5)
"""In sds from its mean: the bounds of the intervals that a Gaussian's error factors go by."""


class Term(NamedTuple):
    """An input of a regression: a variable's number or, with a ``state``, 1 for it and else 0."""

    name: str
    state: State | None = None


class Refinement(NamedTuple):
    """Enough to regress one measurement on any of the ``terms``."""

    terms: tuple[Term, ...]
    moments: Moments
    """Of the terms and then the variable, over the rows that had them all."""
    interval_factors: Array
    """By the interval of a prediction: how many times larger than usual its squared error is."""
    state_factors: Mapping[Term, float]
    """The same for the states of labels in which the regression does worse than it claims."""

    def among(self, names: Container[str]) -> Refinement:
        places = [place for place, term in enumerate(self.terms) if term.name in names]
        return Refinement(
            tuple([self.terms[place] for place in places]),
            self.moments.of_columns([*places, len(self.terms)]),
            self.interval_factors,
            {term: factor for term, factor in self.state_factors.items() if term.name in names},
        )

    def renamed(self, names: Mapping[str, str]) -> Refinement:
        def renamed(term: Term) -> Term:
            return Term(names[term.name], term.state)

        factors = {renamed(term): factor for term, factor in self.state_factors.items()}
        return self._replace(terms=tuple(map(renamed, self.terms)), state_factors=factors)


def interval_count(table: Table) -> int:
    return len(table.states) or len(GAUSSIAN_CUTS) + 1


def term_values(
    terms: Sequence[Term],
    columns: Mapping[str, NDArray[Any]],
    variables: Mapping[str, Variable],
    rows: int,
) -> Array:
    """By term and row, with NaN where it is unknown.

    The ``columns`` hold the numbers of measurements, cut or not, and the codes of other variables.
    """
    values = np.full((len(terms), rows), np.nan)
    for place, (name, state) in enumerate(terms):
        if name not in columns:
            continue
        variable = variables.get(name)
        if variable is None or variable.cuts is not None:
            values[place] = columns[name]
        else:
            values[place] = _by_code(variable, state).take(columns[name])
    return values


def _by_code(variable: Variable, state: State | None) -> Array:
    """A term's value in each state, and last in a gap."""
    by_state = np.full(len(variable.states), np.nan)
    if state is not None:
        by_state[:] = np.arange(len(by_state)) == variable.find(state)
        by_state[[other == MISSING_STATE for other in variable.states]] = np.nan
    elif variable.numbers:  # unless an update brought a word among them
        by_state[:] = variable.positions
    return np.append(by_state, np.nan)
