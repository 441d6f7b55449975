"""Find the rows that have no comparison: those whose like never had one of the treatments."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet._support.labels import listing
from bnet.causal.regression import FEW_STATES
from bnet.causal.sample import Sample
from bnet.causal.study import Study

# A treatment is absent by more than chance from rows that would hold so many at its overall rate.
_EXPECTED_IN_STRATUM = 15
_EXPECTED_IN_TAIL = 30
_LEAST_TAIL_SHARE = 0.2


def unknown_rows(
    study: Study, covariates: Sequence[str], propensities: Array
) -> tuple[NDArray[np.bool_], list[str]]:
    """For each treatment, the rows whose outcome under it is unknown. Then notes that say so.

    A small stratum that lacks a treatment is filled in from like ones. A large one, or one of a
    covariate's few states, is unknown.
    """
    sample = study.sample
    discrete = [name for name in covariates if name in sample.variables]
    strata = sample.strata(discrete)
    is_unknown = np.zeros((2, len(sample)), bool)
    is_filled = np.zeros(len(sample), bool)
    notes = []
    for arm, (words, is_in_arm) in enumerate(zip(study.arms, study.arm_rows(), strict=True)):
        expected = sample.counts * (sample.counts @ is_in_arm) / sample.counts.sum()
        places = []
        for name in discrete:
            codes = sample.codes(name)
            lacks = _lacks(codes, is_in_arm)
            if len(np.unique(codes)) > FEW_STATES:  # enough to learn how states differ
                lacks &= _is_large(codes, expected)
            places += _describe(sample, [name], lacks)
            is_unknown[arm] |= lacks
        is_empty = _lacks(strata, is_in_arm) & ~is_unknown[arm]
        is_large = _is_large(strata, expected)
        places += _describe(sample, discrete, is_empty & is_large)
        is_unknown[arm] |= is_empty & is_large

        is_beyond = (propensities[arm] < propensities[arm, is_in_arm].min()) & ~is_unknown[arm]
        share = sample.shares @ is_beyond
        if share >= _LEAST_TAIL_SHARE and expected @ is_beyond >= _EXPECTED_IN_TAIL:
            places.append(f"the values of {listing(covariates, str)} lie in a certain range")
            is_unknown[arm] |= is_beyond
        if places:
            notes.append(
                f"{words}{', or near it,' if study.is_dose else ''} never occurs "
                f"where {'; or '.join(places[:3])}"
                f"{f'; or in {len(places) - 3:,} more strata' if places[3:] else ''}. "
                f"That is {percent(sample.shares[is_unknown[arm]].sum())} of the rows, and the "
                "interval allows them any outcome."
            )
        is_filled |= is_empty & ~is_unknown[arm]
    if is_filled.any():
        notes.append(
            f"Small strata with {percent(sample.shares[is_filled].sum())} of the rows lack one of "
            "the treatments. The regression fills those in from like strata."
        )
    return is_unknown, notes


def percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"


def _lacks(strata: NDArray[np.intp], is_in_arm: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.asarray(np.bincount(strata, is_in_arm)[strata] == 0)


def _is_large(strata: NDArray[np.intp], expected: Array) -> NDArray[np.bool_]:
    return np.asarray(np.bincount(strata, expected)[strata] >= _EXPECTED_IN_STRATUM)


def _describe(sample: Sample, names: Sequence[str], rows: NDArray[np.bool_]) -> list[str]:
    """The strata of these rows, largest first."""
    if not rows.any():
        return []
    chosen = sample.take(rows)
    strata = chosen.strata(names)
    first = np.unique(strata, return_index=True)[1]
    largest_first = first[np.argsort(-np.bincount(strata, chosen.weights), kind="stable")]
    codes = {name: chosen.codes(name) for name in names}
    return [
        ", ".join(f"{name} = {sample.variables[name].states[codes[name][row]]}" for name in names)
        for row in largest_first
    ]
