"""Leave out the rows with gaps, and weight the complete rows to stand for them.

The weights are inverse chances of being complete, given the formula's complete columns and any
*auxiliary* ones: other columns that tell both which rows have gaps and what the gaps would hold.
A column that tells only one of the two causes no bias, and would only make the weights uneven.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.labels import listing
from bnet.causal.regression import Basis, as_matrix, chances, covariate_blocks, interaction
from bnet.causal.sample import Sample
from bnet.errors import DataError, warn

_MOST_UNLIKE_SHARE = 0.1
_MOST_UNLIKE_ROWS = 20
_MOST_AUXILIARIES = 20
_ROWS_PER_AUXILIARY = 10
_MOST_AUXILIARY_CELLS = 4_000_000  # rows times columns
_FALSE_LINKS = 0.05  # the chance that any column of noise seems to have a clear link
_FAINT_LINK = 1.0  # in standard errors
_COPIED_SHARE = 0.999  # of a variance
_ROUNDING = 1e-9


def without_gaps(
    sample: Sample, names: Sequence[str], treatment: str, in_graph: Collection[str]
) -> tuple[Sample, str]:
    """The complete rows of the named columns, and a note. Its other columns may be auxiliary."""
    has_gaps = {name: np.isnan(column).any() for name, column in sample.columns.items()}
    usable = {name: c for name, c in sample.columns.items() if name in names or not has_gaps[name]}
    sample = replace(sample, columns=usable)
    with_gaps = [name for name in names if has_gaps[name]]
    is_complete = _is_complete(sample)
    if not is_complete.any():
        raise DataError(f"No row has values in all of {listing(names)}.")
    note = f"From {sample.counts[is_complete].sum():,.0f} rows"
    if not with_gaps:
        return sample.only(names), f"{note}."
    note += (
        f", weighted to stand also for the {sample.counts[~is_complete].sum():,.0f} with a "
        f"missing value in {listing(with_gaps, str)}."
    )
    predictors = [name for name in names if name not in with_gaps]
    auxiliaries, records = _auxiliaries(sample, predictors, with_gaps, treatment, in_graph)
    predictors += auxiliaries
    sample = sample.only([*names, *auxiliaries])
    is_complete = _is_complete(sample)
    completeness, is_unlike = _completeness(sample, predictors)
    if _are_many(sample, is_unlike):
        raise DataError(
            f"{listing(with_gaps)} is always missing in a part of the data "
            f"({sample.shares @ is_unlike:.0%} of the rows, going by {listing(predictors)}), which "
            "no complete row can stand for. Leave that part out, to get the effect in the rest."
        )
    if auxiliaries:
        note += f" The weights allow for {listing(predictors, str)}."
    if records:
        doubt = (
            f"No complete row is like some of the incomplete ones in {listing(records, str)}, so "
            "the weights ignore that. If it is why values are missing, the estimate may be biased."
        )
        warn(doubt)
        note += f" {doubt}"
    terms = _terms(sample, predictors, treatment)
    weights = _balanced(sample, terms, completeness[is_complete])
    return replace(sample.take(is_complete), weights=weights).only(names), note


def _is_complete(sample: Sample) -> NDArray[np.bool_]:
    return np.asarray(~np.any([np.isnan(column) for column in sample.columns.values()], axis=0))


def _completeness(sample: Sample, predictors: Sequence[str]) -> tuple[Array, NDArray[np.bool_]]:
    """Each row's chance of being complete, and whether it is far below any complete row's."""
    is_complete = _is_complete(sample)
    completeness = chances(covariate_blocks(sample, predictors), is_complete.astype(float), sample)
    return completeness, completeness < completeness[is_complete].min() / 2


def _are_many(sample: Sample, rows: NDArray[np.bool_]) -> bool:
    is_large_share = sample.shares @ rows > _MOST_UNLIKE_SHARE
    return bool(is_large_share and sample.counts @ rows > _MOST_UNLIKE_ROWS)


def _terms(sample: Sample, names: Sequence[str], treatment: str) -> Array:
    """A constant and each column's trend, within each treatment if that has no gaps."""
    trends = [Basis(sample, name).blocks(sample.columns[name])[0].columns for name in names]
    terms = np.hstack([np.ones((len(sample), 1)), *trends])
    if treatment not in names:
        return terms
    return np.hstack([terms, interaction(trends[names.index(treatment)], terms[:, 1:])])


def _balanced(sample: Sample, terms: Array, completeness: Array) -> Array:
    """Inverse probability weights, tilted until the complete rows have nearly the whole sample's
    totals of the terms. That makes up for rare rows that none stands for."""
    from scipy.optimize import minimize
    from scipy.special import logsumexp, softmax

    is_complete = _is_complete(sample)
    kept, lost = sample.take(is_complete), sample.take(~is_complete)
    target, terms = lost.shares @ terms[~is_complete], terms[is_complete]
    log_odds = np.log(kept.shares * (1 / completeness - 1).clip(_ROUNDING))
    ridge = 1 / sqrt(lost.size)

    def loss(tilt: Array) -> tuple[float, Array]:
        logs = log_odds + terms @ tilt
        value = logsumexp(logs) - target @ tilt + ridge * tilt @ tilt / 2
        return value, softmax(logs) @ terms - target + ridge * tilt

    tilt = minimize(loss, np.zeros(len(target)), jac=True, method="L-BFGS-B").x
    return np.asarray(kept.weights + lost.weights.sum() * softmax(log_odds + terms @ tilt))


def _auxiliaries(
    sample: Sample,
    predictors: Sequence[str],
    with_gaps: Sequence[str],
    treatment: str,
    in_graph: Collection[str],
) -> tuple[list[str], list[str]]:
    """The columns to weight by, strongest first. Then those that seem only to record the gaps."""
    candidates = [name for name in sample.columns if name not in {*predictors, *with_gaps}]
    is_complete = _is_complete(sample)
    complete = sample.take(is_complete)
    fewer_rows = min(complete.size, sample.take(~is_complete).size)
    room = min(_MOST_AUXILIARIES, fewer_rows / _ROWS_PER_AUXILIARY)
    if not candidates or room < 1:
        return [], []
    clear_link = NormalDist().inv_cdf(1 - _FALSE_LINKS / len(candidates))
    values = _terms(complete, with_gaps, "")[:, 1:]
    chosen: list[str] = []
    records: list[str] = []

    def tests() -> tuple[_LinkTest, _LinkTest]:
        known = [*predictors, *chosen]
        return (
            _LinkTest(sample, is_complete[:, None].astype(float), known, treatment),
            _LinkTest(complete, values, known, treatment),
        )

    def strength(name: str) -> float:
        """The weaker of its two links, or 0 unless the other is clear."""
        weaker, stronger = sorted([of_gaps.score(name), of_values.score(name)])
        return weaker if stronger > clear_link else 0

    of_gaps, of_values = tests()
    copies = set(filter(of_values.is_copy, candidates))
    for name in sorted(candidates, key=strength, reverse=True):
        if name in copies or strength(name) < _FAINT_LINK:
            continue
        few = sample.only([*predictors, *with_gaps, *chosen, name])
        if chosen and len(few) * (len(chosen) + 1) > _MOST_AUXILIARY_CELLS:
            break
        is_unlike = _completeness(few, [*predictors, name])[1]
        are_many = _are_many(few, is_unlike)
        are_most = few.shares @ is_unlike > few.shares @ ~_is_complete(few) / 2
        if (are_many or are_most) and not (are_many and name in in_graph):
            records.append(name)
            continue
        chosen.append(name)
        if len(chosen) + 1 > room:
            break
        of_gaps, of_values = tests()
    return chosen, records


class _LinkTest:
    """Score tests of whether a column predicts any of some targets, beyond the ``known`` ones."""

    def __init__(
        self, sample: Sample, targets: Array, known: Sequence[str], treatment: str
    ) -> None:
        self._sample = sample
        self._treatment = [treatment] if treatment in known else []
        self._roots = np.sqrt(sample.shares)[:, None]
        self._known = _orthonormal(self._roots * _terms(sample, known, treatment))
        self._targets = _unit(self._unexplained(targets))
        self._centred = _unit(self._roots * (targets - sample.shares @ targets))

    def _unexplained(self, columns: Array) -> Array:
        columns = self._roots * columns
        return np.asarray(columns - self._known @ (self._known.T @ columns))

    def score(self, name: str) -> float:
        """The better of its trend and its curve, as a normal score (Wilson and Hilferty's)."""
        sample = self._sample
        blocks = Basis(sample, name).blocks(sample.columns[name])
        curve = _terms(sample, [*self._treatment, name], "".join(self._treatment))
        scores = [0.0]
        for columns in blocks[0].columns, np.hstack([curve, as_matrix(blocks)]):
            directions = _orthonormal(self._unexplained(columns))
            if freedom := directions.shape[1]:
                share = ((directions.T @ self._targets) ** 2).sum(axis=0).max()
                variance = 2 / (9 * freedom)
                root = np.cbrt(share * sample.size / freedom)
                scores.append((root - 1 + variance) / sqrt(variance))
        return max(scores)

    def is_copy(self, name: str) -> bool:
        """Whether it repeats a target, as a column does whose gaps someone has filled in."""
        trend = self._roots * _terms(self._sample, [name], "")
        shares = ((_orthonormal(trend).T @ self._centred) ** 2).sum(axis=0)
        return bool(shares.max() > _COPIED_SHARE)


def _unit(columns: Array) -> Array:
    return np.asarray(columns / np.linalg.norm(columns, axis=0).clip(sqrt(_ROUNDING)))


def _orthonormal(columns: Array) -> Array:
    variances, directions = np.linalg.eigh(columns.T @ columns)
    is_kept = variances > _ROUNDING
    return np.asarray(columns @ (directions[:, is_kept] / np.sqrt(variances[is_kept])))
