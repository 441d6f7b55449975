"""Adjust for confounders, doubly robustly.

A regression predicts each row's outcome under each treatment. Its errors in the rows that had the
treatment, weighted by the inverse of their chance of having it, then correct the mean prediction.
So the estimate is right if either the regression or those chances are.
"""

from collections.abc import Sequence
from math import log, sqrt

import numpy as np
from numpy.typing import NDArray

from bnet._support.arrays import Array
from bnet.causal.overlap import unknown_rows
from bnet.causal.regression import (
    Basis,
    Block,
    Regression,
    as_matrix,
    chances,
    covariate_blocks,
    interaction,
)
from bnet.causal.sample import effective_size
from bnet.causal.study import Means, Study

_MOST_LEVERAGE = 0.9
_JACKKNIFE_FOLDS = 40


def adjusted_means(study: Study, covariates: Sequence[str]) -> Means:
    sample = study.sample
    blocks = covariate_blocks(sample, covariates)
    is_in_arm = study.arm_rows()
    propensities = _propensities(study, covariates, blocks, is_in_arm)
    is_unknown, notes = unknown_rows(study, covariates, propensities)
    if study.is_dose:
        blocks.append(_expected_dose(study, blocks))
        corrections = np.zeros((2, len(sample)))
    else:
        corrections = sample.weights * is_in_arm / propensities
        corrections *= (~is_unknown @ sample.shares / corrections.sum(axis=1))[:, None]
    return _OutcomeModel(study, blocks, is_unknown).means(corrections)._replace(notes=tuple(notes))


def _propensities(
    study: Study, covariates: Sequence[str], blocks: Sequence[Block], is_in_arm: NDArray[np.bool_]
) -> Array:
    """Each row's chance of each treatment. Where every stratum has both, it is their share there,
    and the estimate is then exactly that of a crosstab."""
    sample = study.sample
    if sample.variables.keys() >= set(covariates):
        strata = sample.strata(covariates)
        totals = np.array([np.bincount(strata, sample.weights * arm) for arm in is_in_arm])
        if totals.all():
            return np.asarray((totals / np.bincount(strata, sample.weights))[:, strata])
    treated = chances(blocks, is_in_arm[1].astype(float), sample)
    is_either = (is_in_arm.sum(axis=0) == 1).all()
    control = 1 - treated if is_either else chances(blocks, is_in_arm[0].astype(float), sample)
    # A floor that falls with the rows keeps one row from deciding the estimate (Gruber's bound).
    floor = min(10 / (sqrt(sample.size) * log(sample.size + 1)), 1)
    return np.maximum([control, treated], floor * (is_in_arm @ sample.shares)[:, None])


def _expected_dose(study: Study, blocks: Sequence[Block]) -> Block:
    """With this among its columns, what the regression shrinks away is no confounder."""
    sample = study.sample
    doses = sample.columns[study.treatment]
    standard = Basis(sample, study.treatment).blocks(doses)[0].columns[:, 0]
    model = Regression(blocks, standard, sample.shares * sample.size, is_logistic=False)
    return Block(model.fitted[:, None], is_shrunk=False)


class _OutcomeModel:
    """One regression of the outcome on the treatment, the covariates, and their products."""

    def __init__(
        self, study: Study, covariates: Sequence[Block], is_unknown: NDArray[np.bool_]
    ) -> None:
        """Bounds cover the rows whose outcome ``is_unknown``, so they add no sampling error."""
        sample = study.sample
        doses = sample.columns[study.treatment]
        self._study = study
        self._unknown_shares = is_unknown * sample.shares
        self._rows = rows = np.isin(doses, study.settings) | study.is_dose
        self._seen = seen = sample.take(rows)
        outcomes = seen.columns[study.outcome]
        self._centre, self._scale = 0.0, 1.0
        if not study.is_binary:
            self._centre = float(seen.shares @ outcomes)
            self._scale = sqrt(seen.shares @ (outcomes - self._centre) ** 2) or 1.0
        self._outcomes = (outcomes - self._centre) / self._scale
        basis = Basis(seen, study.treatment)
        trends = [block.columns for block in covariates[1:] if not block.is_shrunk]

        def blocks_at(column: Array) -> list[Block]:
            trend, *curves = basis.blocks(column)
            blocks = [*covariates, trend, *(curve._replace(is_shrunk=False) for curve in curves)]
            if trends:
                blocks.append(Block(interaction(trend.columns, np.hstack(trends)), True))
            return blocks

        fitted_to = [block._replace(columns=block.columns[rows]) for block in blocks_at(doses)]
        self._weights = seen.shares * seen.size
        self._model = Regression(fitted_to, self._outcomes, self._weights, study.is_binary)
        predictions, self._gradients = [], []
        for setting, shares in zip(study.settings, ~is_unknown * sample.shares, strict=True):
            design = as_matrix(blocks_at(np.full(len(sample), setting)))
            predictions.append(self._model.predict(design))
            self._gradients.append(shares * self._model.slopes(predictions[-1]) @ design)
        self._predictions = self._centre + self._scale * np.array(predictions)
        """For each treatment, the outcome that each row would have."""

    def means(self, corrections: Array) -> Means:
        """``corrections`` are each treatment's weights on the errors of the rows."""
        sample, model = self._study.sample, self._model
        corrections = corrections[:, self._rows]
        errors = self._scale * (self._outcomes - model.fitted)
        values = self._predictions @ sample.shares + corrections @ errors

        # An outcome moves the estimate through its own error, and through the coefficients.
        imbalances = self._gradients - corrections * model.slopes(model.fitted) @ model.design
        pulls = imbalances @ model.covariance
        influences = corrections + pulls @ model.design.T * self._weights / model.noise
        deviations = (self._predictions - values[:, None]) * sample.shares
        spread = self._spread_of_rows if sample.groups is None else self._spread_of_groups
        covariance, freedom, sizes = spread(influences, errors, deviations)
        covariance += self._scale**2 * pulls * model.precisions @ pulls.T  # what shrinking may cost
        if self._study.is_binary:
            values = values.clip(0, 1)
        guesses = (self._unknown_shares * self._predictions.clip(0, 1)).sum(axis=1)
        return Means(values, covariance, freedom, sizes, self._unknown_shares.sum(axis=1), guesses)

    def _spread_of_rows(
        self, influences: Array, errors: Array, deviations: Array
    ) -> tuple[Array, float, Array]:
        """The covariance, freedom and sizes of ``Means``, if the rows are independent."""
        sample, seen, model = self._study.sample, self._seen, self._model
        leverages = np.minimum(model.leverages() * self._weights / seen.counts, _MOST_LEVERAGE)
        squares = (errors / (1 - leverages)) ** 2
        if self._study.is_binary:  # a rare outcome is mostly absent from the few rows that matter
            squares = (squares + model.slopes(model.fitted)) / 2
        covariance = (
            influences * squares / seen.counts @ influences.T
            + deviations / sample.counts @ deviations.T
        )
        contrast = (influences[1] - influences[0]) ** 2 / seen.counts
        freedom = max(effective_size(contrast, seen.counts) - 2, 1) if contrast.any() else 1
        sizes = 1 / np.maximum((influences**2 / seen.counts).sum(axis=1), 1 / sample.counts.sum())
        return covariance, freedom, sizes

    def _spread_of_groups(
        self, influences: Array, errors: Array, deviations: Array
    ) -> tuple[Array, float, Array]:
        """The same if only groups are. A fit follows a group's own rows, so it is held out."""
        sample, seen = self._study.sample, self._seen
        folds = seen.group_codes % _JACKKNIFE_FOLDS
        scores = deviations.copy()
        scores[:, self._rows] += influences * self._model.held_out_errors(
            errors, self._weights, folds
        )
        totals = sample.by_group(scores)
        contrast = seen.by_group((influences[1] - influences[0]) ** 2 / seen.counts)
        freedom = max(effective_size(contrast, 1) - 1, 1) if contrast.any() else 1
        sizes = 1 / np.maximum((seen.by_group(influences) ** 2).sum(axis=1), 1 / totals.shape[1])
        return totals @ totals.T, freedom, sizes
