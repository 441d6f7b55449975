"""The Dirichlet posteriors of fitted tables, and draws from them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import numpy as np

from bnet._support.arrays import Array
from bnet.model.cpt import CPT
from bnet.model.gates import Gate
from bnet.model.priors.shrinkage import CountedFamily, shrinkage_priors

LEAST_VERSIONS = 40  # with so few, chance moves an interval's width by a tenth
_MOST_VERSIONS = 160
_VERSIONED_CELLS = 2**16
_PRIOR_CASES = 20  # of the simple model, for each variable in it; set by simulated coverage
_LEAST_CASES = 1e-9
_LEAST_TOTAL = 1e-250
_LEAST_GAMMA = 1e-300  # a possible state stays above 0


def variance_inflations(tables: Iterable[CPT]) -> dict[str, float]:
    """For each variable, the factor on its variance if whether it is missing depends on a child.

    The complete cases must then be weighted up unevenly, by the inverse of their share of a cell.
    """
    inflations: dict[str, float] = {}
    for table in tables:
        if (tally := table.tally) and tally.filled is not None:
            complete = np.maximum(tally.counts - tally.filled, 0)
            weights = _smoothed_shares(tally.counts) / _smoothed_shares(complete)
            inflation = float((tally.counts * weights).sum() / tally.counts.sum())
            for parent in table.parents:
                inflations[parent] = max(inflations.get(parent, 1), inflation)
    return inflations


def _smoothed_shares(counts: Array) -> Array:
    return np.asarray((counts + 1) / (counts + 1).sum(axis=-1, keepdims=True))


def posteriors(
    tables: Sequence[CPT], inflations: Mapping[str, float], random: np.random.Generator
) -> list[Array]:
    """The concentrations of fitted tables, with a first axis of versions to draw from.

    Rows that share a simple model err together where it errs. So that model is fitted again to
    perturbed copies of the counts (the Bayesian bootstrap), and each copy makes a version.
    """
    cells = sum(table.values.size for table in tables)
    count = int(np.clip(_VERSIONED_CELLS // max(cells, 1), LEAST_VERSIONS, _MOST_VERSIONS))
    copies = [_perturbed_copies(table, count, random) for table in tables]
    priors = iter(shrinkage_priors([copy for each in copies for copy in each]))
    found = []
    for table, each in zip(tables, copies, strict=True):
        assert table.tally is not None
        versions = islice(priors, len(each)) if each else [table.tally.prior]
        found.append(np.array([_concentrations(table, prior, inflations) for prior in versions]))
    return found


def _perturbed_copies(table: CPT, count: int, random: np.random.Generator) -> list[CountedFamily]:
    """Of the counts and of the prior's strength, if the table's rows share a simple model."""
    tally = table.tally
    if not (tally and tally.shrinks and table.parents):
        return []
    counts = tally.evidence()
    strength = float(np.sum(tally.prior)) * len(table.states) / counts.size
    # A row's cases share that row's quirks, so they vary more than independent cases would.
    totals = counts.sum(axis=-1, keepdims=True)
    dispersion = np.maximum((totals + strength) / (1 + strength), 1)
    # The model is itself shrunk, so on few cases it follows only half of the noise.
    cases = max((totals / dispersion).sum(), _PRIOR_CASES * counts.ndim)
    dispersion *= 1 + _PRIOR_CASES * counts.ndim / cases
    copies = random.gamma(counts / dispersion, dispersion, (count, *counts.shape))
    strengths = strength * random.lognormal(size=count)
    variables = (*table.parent_variables, table.variable)
    return [CountedFamily(variables, *pair) for pair in zip(copies, strengths, strict=True)]


def _concentrations(table: CPT, prior: float | Array, inflations: Mapping[str, float]) -> Array:
    """A row is as sure as its prior and its complete cases."""
    tally = table.tally
    assert tally is not None
    strength = (tally.counts + prior).sum(axis=-1, keepdims=True)
    shares = (tally.counts + prior) / strength if tally.shrinks else table.values
    if tally.filled is not None:
        filled = tally.filled.sum(axis=-1, keepdims=True)
        filled_share = filled / np.maximum(strength, 1e-300)
        strength = np.maximum(strength - filled, 0)
        inflation = max(inflations.get(name, 1) for name in (table.name, *table.parents))
        # A few missing values can hide only so much.
        strength /= 1 + np.minimum(inflation - 1, filled_share**2 * strength)
    return np.asarray(shares * np.where(strength > 1e-9, strength, len(table.states)))


def draw_tables(concentrations: Array, count: int, random: np.random.Generator) -> Array:
    """``count`` tables along the first axis, each from one version of the concentrations."""
    shapes = concentrations[random.integers(len(concentrations), size=count)]
    gammas = random.standard_gamma(shapes)
    ones = np.ones(shapes.shape[-1])
    # A row underflows only if its concentrations are tiny, and then one state takes nearly all.
    is_lost = gammas @ ones < _LEAST_TOTAL
    races = shapes[is_lost] / random.standard_exponential(shapes[is_lost].shape)
    gammas[is_lost] = races == races.max(axis=-1, keepdims=True)
    np.maximum(gammas, _LEAST_GAMMA, out=gammas, where=shapes > 0)
    gammas /= (gammas @ ones)[..., None]
    return gammas


def draw_gate(gate: Gate, information: Array, count: int, random: np.random.Generator) -> Array:
    """``count`` versions of a fitted gate's rows, along the second axis.

    No row shows which cause acted, so the doubts about the strengths go together. Each hazard is
    drawn from a beta distribution, and its draws take the ranks of correlated normals.
    """
    precisions, directions = np.linalg.eigh(information)
    roots = directions / np.sqrt(np.maximum(precisions, _LEAST_CASES))[:, None]
    cases = 1 / (roots**2).sum(axis=-1, keepdims=True)
    hazards = gate.hazards[..., None]
    shape = (*cases.shape[:-1], count)
    acted, spared = np.maximum([cases * hazards, cases * (1 - hazards)], _LEAST_GAMMA)
    betas = np.sort(random.beta(acted, spared, shape)) * (hazards > 0)
    ranks = (roots @ random.standard_normal(shape)).argsort().argsort()
    drawn = np.take_along_axis(betas, ranks, axis=-1)
    at_most = np.cumprod(1 - drawn[::-1], axis=0)[::-1]
    return np.moveaxis(np.diff(at_most, axis=0, prepend=0, append=1), 0, -1)
