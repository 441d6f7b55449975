"""The variables that have no column: which they are, and where EM starts the Gaussian ones."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from bnet._support.labels import Names, as_names, listing
from bnet.dataset.options import Declared
from bnet.errors import DataError, InvalidStructure
from bnet.graphs.dag import Parents
from bnet.learning.parameters.fitting import Latent, hidden_variables
from bnet.model.dynamic import DynamicRecord, split_lag
from bnet.model.variable import Variable
from bnet.temporal.learning.series import Series


def read_latent(
    latent: Latent, names: Names, declared: Declared, known: DynamicRecord | None
) -> tuple[dict[str, Variable], set[str]]:
    """The discrete variables, and the names of the Gaussians."""
    if not isinstance(latent, Mapping):
        latent = dict.fromkeys(as_names(latent, "latent"))
    gaussians = {
        names.resolve(name)
        for name, kind in latent.items()
        if (isinstance(kind, str) and kind == "continuous")
        or (kind is None and known and not known.step[names.resolve(name)].variable)
    }
    others = {name: kind for name, kind in latent.items() if names.resolve(name) not in gaussians}
    return hidden_variables(others, names, declared.fixed), gaussians


def children_of(name: str, parents: Parents) -> list[str]:
    """At any lag."""
    return sorted(c for c in parents if any(split_lag(p)[0] == name for p in parents[c]))


def check_children(parents: Parents, hidden: Collection[str]) -> None:
    if childless := sorted(name for name in hidden if children_of(name, parents) in ([], [name])):
        raise InvalidStructure(
            f"The hidden {listing(childless)} has no child but itself, "
            "so data says nothing about it."
        )


def with_hidden_gaussians(
    series: Series, parents: Parents, names: Collection[str], seeds: np.random.SeedSequence
) -> Series:
    """EM starts a hidden Gaussian as a blurred copy of a child, which sets its units."""
    cases = series.cases
    random = np.random.default_rng(seeds)
    guesses = {}
    for turn, name in enumerate(sorted(names)):
        children = children_of(name, parents)
        if discrete := [child for child in children if child in cases.variables]:
            raise InvalidStructure(
                f"The discrete {discrete[0]!r} cannot have the hidden Gaussian {name!r} as a "
                f"parent. Give {name!r} a number of states instead."
            )
        measured = [cases.columns[child] for child in children if child in cases.columns]
        guide = measured[turn % len(measured)] if measured else random.standard_normal(cases.rows)
        if np.isnan(guide).all():
            raise DataError(f"No child of the hidden {name!r} has any value.")
        guide = np.pad(series.bridged(guide), 1, "edge")
        noise = np.diff(guide).std() / 4 * random.standard_normal(cases.rows)
        guesses[name] = (guide[:-2] + guide[1:-1] + guide[2:]) / 3 + noise
    with_gaps = cases.with_gaps.union(names)
    return replace(
        series, cases=replace(cases, columns=cases.columns | guesses, with_gaps=with_gaps)
    )
