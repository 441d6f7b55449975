import numpy as np
import pytest
from scipy.stats import norm, truncnorm

from bnet._support.compiler import compiled
from bnet.inference.refining.intervals import weigh_intervals
from bnet.inference.refining.regression import predict

both_forms = pytest.mark.parametrize(
    "form", [lambda kernel: kernel, compiled], ids=["plain", "numba"]
)


def standardised(table):
    return (table - table.mean(axis=0)) / table.std(axis=0)


def predictions(form, table, values):
    out = np.empty((len(values), 4))
    blurs, starts = np.full(table.shape[1], 0.5), np.arange(len(values) + 1)
    form(predict)(np.corrcoef(table.T), blurs, float(len(table)), values, starts, out)
    return out


@both_forms
@pytest.mark.parametrize("seed", range(3))
def test_a_prediction_is_least_squares_on_the_terms_that_the_row_has(form, seed):
    random = np.random.default_rng(seed)
    terms = random.normal(size=(2000, 4))
    slopes = random.uniform(1, 2, 4)
    table = standardised(np.column_stack([terms, terms @ slopes + random.normal(size=2000)]))
    values = np.where(
        random.random((30, 4)) < [0, 0.4, 0.4, 0.4], np.nan, random.normal(size=(30, 4))
    )
    for row, predicted in zip(values, predictions(form, table, values), strict=True):
        known = np.flatnonzero(~np.isnan(row))
        design = table[:, known]
        found, [squares], *_ = np.linalg.lstsq(design, table[:, -1])
        error = squares / (2000 - len(known) - 1)
        leverage = row[known] @ np.linalg.solve(design.T @ design / 2000, row[known])
        blur = 0.5 * (1 + found @ found)
        assert predicted == pytest.approx([row[known] @ found, leverage, error, blur])


@both_forms
def test_copies_and_idle_terms_change_no_prediction(form):
    x, idle = np.random.default_rng(0).normal(size=(2, 500))
    table = standardised(np.column_stack([x, 3 * x + 1, idle, x / 7, -x]))
    values = np.array([[1, 1, 50, 1], [np.nan, 2, -50, 2], [np.nan, np.nan, 1, np.nan]])
    found, _, errors, blurs = predictions(form, table, values).T
    np.testing.assert_allclose(found, [-1, -2, 0])
    assert errors[:2].max() < 1e-11
    assert blurs[2] == 0


def weighed(form, shapes, reading, noise):
    out = np.empty((3, len(shapes), 1))
    form(weigh_intervals)(np.array(shapes, float), np.array([[reading], [noise]], float), out)
    return out[..., 0]


@both_forms
@pytest.mark.parametrize("reading", [-3, 0.2, 0.95, 1.4])
def test_the_likelihood_of_an_interval_is_the_integral_over_it(form, reading):
    logs, _, _ = weighed(form, [[0.4, 0.09, 0, 1], [1.1, 0, 1.1, 1.1]], reading, 0.5)
    within = truncnorm(-0.4 / 0.3, 0.6 / 0.3, 0.4, 0.3)
    integral = within.expect(lambda x: norm.pdf(reading, x, 0.5**0.5))
    assert logs[0] - logs[1] == pytest.approx(np.log(integral / norm.pdf(reading, 1.1, 0.5**0.5)))


@both_forms
def test_a_vague_reading_changes_nothing_and_a_sharp_one_decides(form):
    shapes = [[0.4, 0.09, 0, 1], [2, 4, 1, np.inf]]
    logs, means, variances = weighed(form, shapes, 5, 1e12)
    np.testing.assert_allclose(
        [logs - logs[0], means, variances], [[0, 0], [0.4, 2], [0.09, 4]], atol=1e-9
    )
    logs, means, variances = weighed(form, shapes, 9, 1e-12)
    assert logs[1] - logs[0] > 1000
    assert (means[1], variances[1]) == pytest.approx((9, 1e-12), rel=1e-6)
