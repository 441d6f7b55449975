"""Many columns and few rows."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import softmax
from scipy.stats import multivariate_normal

import bnet

Y = np.arange(30) % 2
WIDE = np.random.default_rng(0).normal(size=(30, 5000)) + Y[:, None] / 2


@pytest.mark.parametrize("shared", [False, True])
def test_a_wide_discriminant_integrates_gaps_out(shared):
    rows = np.column_stack([WIDE[:, :120], np.ones(30)])
    model, new = bnet.GaussianDiscriminant(shared).fit(rows[:26], Y[:26]), rows[26:].copy()
    new[1, 5:60] = new[2, :-2] = new[3, -1] = np.nan
    joints = model.predict_joint_log_proba(new)
    constant = model.predict_joint_log_proba(np.where(np.arange(121) < 120, np.nan, 1)[None])
    for row, joint in zip(new, joints, strict=True):
        seen = np.flatnonzero(~np.isnan(row[:-1]))
        densities = [
            multivariate_normal(mean[seen], covariance[np.ix_(seen, seen)]).logpdf(row[seen])
            for mean, covariance in zip(model.means_, model.covariances_, strict=True)
        ]
        assert joint == approx(densities + (np.log(0.5) if np.isnan(row[-1]) else constant[0]))
    assert model.predict_proba(new) == approx(softmax(joints, axis=1))


def test_what_is_too_wide_is_refused_with_advice():
    with pytest.raises(bnet.TooLarge, match="Use GaussianNB"):
        bnet.GaussianDiscriminant().fit(WIDE, np.arange(30) % 5)
    with pytest.raises(bnet.TooLarge, match="gaps in 600 columns"):
        bnet.GaussianDiscriminant().fit(np.where(WIDE > 3, np.nan, WIDE)[:, :600], Y)
    model = bnet.GaussianDiscriminant(shared_covariance=True).fit(WIDE[:, :2001], Y)
    with pytest.raises(bnet.TooLarge, match="an edge for each pair"):
        _ = model.network_
    with pytest.raises(bnet.TooLarge, match="5,000 columns with only 30 rows"):
        bnet.NetworkClassifier().fit(WIDE, Y)
