from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy import stats
from sklearn.linear_model import LogisticRegression

import bnet
from bnet import between, estimate_effect
from bnet.causal.sample import Sample
from tests.benchmarks.quality.effects import CONTINUOUS, CURVED, DISCRETE, SCENARIOS, estimate

TRIANGLE = [("z", "x"), ("z", "y"), ("x", "y")]
WIDEST = {"rare": 0.025, "front-door": 0.055, "rare-treatment": 0.27}
"""The last has about 140 treated rows, few of them like the typical row."""


def counted(*cells):
    """Rows from (z, x, rows, rows with y = 1)."""
    rows = [(z, x, int(row < events)) for z, x, count, events in cells for row in range(count)]
    return pd.DataFrame(rows, columns=list("zxy"))


@pytest.mark.parametrize("name", [name for name in SCENARIOS if not name.endswith("-small")])
def test_the_interval_is_narrow_and_near_the_truth(name, monkeypatch):
    monkeypatch.setattr(Sample, "resamples", 40)
    rows = 20_000 if name.startswith("visits") else 3000  # as precise, at five rows a subject
    effect, truth = estimate(SCENARIOS[name][0], rows, seed=0)
    width = np.ptp(effect.interval)
    assert abs(effect.difference - truth) < 0.75 * width
    assert width < WIDEST.get(name, 0.09 if abs(truth) < 0.5 else 0.35)


def test_intervals_cover_in_small_samples():
    runs = [estimate(CONTINUOUS, 60, seed) for seed in range(100)]
    assert (
        90 <= sum(effect.interval[0] <= truth <= effect.interval[1] for effect, truth in runs) < 100
    )


def test_without_confounders_the_interval_is_the_usual_one():
    x = np.arange(400) % 2
    y = x + np.random.default_rng(0).normal(size=400) * (1 + x)
    welch = stats.ttest_ind(y[x == 1], y[x == 0], equal_var=False).confidence_interval()
    assert estimate_effect([("x", "y")], {"x": x, "y": y}, "y", "x").interval == approx(
        welch, abs=2e-3
    )
    never = estimate_effect(
        [("x", "y")], {"x": x, "y": pd.Categorical(0 * x, [0, 1])}, {"y": 1}, "x"
    )
    wilson = stats.binomtest(0, 200).proportion_ci(method="wilson").high
    assert never.interval == approx((-wilson, wilson), rel=0.2)


def test_the_form_and_order_of_the_data_change_nothing():
    edges, rows, _ = CURVED(np.random.default_rng(0), 300)
    expected = estimate_effect(edges, rows, "y", "x")
    shuffled = rows.sample(frac=1, random_state=0).iloc[:, ::-1]
    for data in shuffled, pl.from_pandas(rows), rows.to_dict("list"):
        assert estimate_effect(edges[::-1], data, "y", "x") == expected


def test_partitions_and_counts_stand_for_their_rows():
    import dask.dataframe as dd

    edges, rows, _ = DISCRETE(np.random.default_rng(0), 500)
    expected = estimate_effect(edges, rows, {"y": 1}, "x")
    counts = rows.value_counts().reset_index()
    assert estimate_effect(edges, counts, {"y": 1}, "x", sample_weight="count") == expected
    assert estimate_effect(edges, dd.from_pandas(rows, npartitions=3), {"y": 1}, "x") == expected
    survey = estimate_effect(edges, rows, {"y": 1}, "x", sample_weight=np.full(500, 1234.5))
    assert survey.interval == approx(expected.interval)
    fractions = estimate_effect(edges, counts, {"y": 1}, "x", sample_weight=counts["count"] + 0.01)
    assert fractions.interval == approx(expected.interval, abs=1e-3)


def test_a_stratum_without_a_treatment_is_reported_and_bounded():
    rows = counted(("a", 0, 400, 80), ("a", 1, 400, 200), ("b", 0, 200, 100))
    with pytest.warns(bnet.BnetWarning, match="x = 1 never occurs where z = b. That is 20%"):
        effect = estimate_effect(TRIANGLE, rows, {"y": 1}, "x")
    assert effect.unsupported == approx(0.2)
    least, most = 0.4 - 0.26, 0.6 - 0.26  # if none or all of the stratum had the outcome
    # Beyond that lies sampling error: 1.96 standard errors of 0.8 * (0.5 - 0.2) are 0.05.
    assert least - effect.interval[0] == approx(0.055, abs=0.01)
    assert effect.interval[1] - most == approx(0.055, abs=0.01)


def test_a_treatment_that_a_measurement_decides_is_reported():
    z, noise = np.random.default_rng(0).normal(size=(2, 500))
    with pytest.warns(bnet.BnetWarning, match="values of z lie in a certain range"):
        effect = estimate_effect(TRIANGLE, {"z": z, "x": z > 0, "y": z + noise}, "y", "x")
    assert effect.unsupported > 0.9
    assert np.ptp(effect.interval) > 5


def test_a_dose_that_some_rows_never_come_near_is_reported():
    z, u, v = np.random.default_rng(0).normal(size=(3, 1000))
    for cause, place in [(z, "the values of z lie in a certain range"), (z > 0, "z = True")]:
        x = 4 * cause + u / 2
        with pytest.warns(bnet.BnetWarning, match=f"x = 0, or near it, never occurs where {place}"):
            effect = estimate_effect(TRIANGLE, {"z": cause, "x": x, "y": x + v}, "y", "x", (0, 3))
        assert effect.unsupported > 0.45
    with pytest.raises(bnet.DataError, match="No complete row has x = 20, or a value near it"):
        estimate_effect([("x", "y")], {"x": 40 * (z > 0) + u, "y": v}, "y", "x", (0, 20))


def test_a_formula_lists_many_covariates_once():
    effect, _ = estimate(SCENARIOS["ten-discrete"][0], 200, seed=0)
    assert effect.formula.startswith("P(y | do(x)) = Σ_{Z} P(y | Z, x) P(Z), with Z = z0, z1, ")


def test_rows_that_no_complete_row_is_like_are_refused():
    z, x, noise = np.random.default_rng(0).normal(size=(3, 300))
    rows = {"z": z, "x": x > 0, "y": np.where(z > 0.5, np.nan, z + noise)}
    with pytest.raises(bnet.DataError, match="'y' is always missing in a part"):
        estimate_effect(TRIANGLE, rows, "y", "x")


def test_the_front_door_reports_what_never_occurs():
    edges = [("u", "x"), ("u", "y"), ("x", "z"), ("z", "y")]
    rows = counted((0, 0, 500, 100), (0, 1, 100, 30), (1, 1, 400, 300))
    with pytest.warns(bnet.BnetWarning, match="Under x = 1, 40% of the rows"):
        effect = estimate_effect(edges, rows, {"y": 1}, "x", hidden="u")
    assert effect.formula == "P(y | do(x)) = Σ_{z} P(z | x) [Σ_{x'} P(y | x', z) P(x')]"
    assert np.ptp(effect.interval) > 0.4


def test_a_networks_cuts_serve_only_to_name_intervals():
    rng = np.random.default_rng(0)
    z = rng.normal(size=1000)
    x = z / 2 + rng.normal(size=1000)
    rows = {"z": z, "x": x, "y": x + z + rng.normal(size=1000) > 0}
    net = bnet.fit(TRIANGLE, rows, discretize={"z": [0], "x": [0]})
    for contrast, plain in [((0, 1), (0, 1)), (net.states("x"), (between(None, 0), between(0)))]:
        found = estimate_effect(net, rows, {"y": True}, "x", contrast)
        expected = estimate_effect(TRIANGLE, rows, {"y": True}, "x", plain)
        assert found.interval == approx(expected.interval)


def test_a_column_may_go_by_its_variables_title():
    rows = counted(("a", 0, 30, 3), ("a", 1, 10, 4), ("b", 0, 10, 4), ("b", 1, 30, 27))
    net = bnet.fit(TRIANGLE, rows).rename({"z": "size, cm"}).describe("x", title="Surgery")
    titled = rows.rename(columns={"x": "Surgery", "z": "size, cm"})
    found = estimate_effect(net, titled, {"y": 1}, "Surgery")
    assert found.difference == approx(0.4)
    assert found.formula.endswith('P(y | "size, cm", x) P("size, cm")')


def test_no_path_and_undecided_directions():
    rows = counted(("a", 0, 300, 30), ("a", 1, 100, 40), ("b", 0, 100, 40), ("b", 1, 300, 270))
    effect = estimate_effect(TRIANGLE[:2], rows, {"y": 1}, "x")
    assert (effect.difference, effect.interval) == (0, None)
    assert "no path" in repr(effect)
    effect = estimate_effect(bnet.learn_structure(rows), rows, {"y": 1}, "x")
    assert "runs from 0 to 0.6" in " ".join(effect.notes)
    assert effect.interval[0] == 0 < 0.6 < effect.interval[1]


def test_adult_agrees_with_logistic_standardisation(reference_data):
    adult = bnet.read_table(reference_data / "data/real/adult.csv.gz")
    background = ["age", "sex", "race", "nat-count"]
    edges = [("educ", "Income"), *((z, child) for z in background for child in ("educ", "Income"))]
    adult = adult.dropna(subset=background)
    found = estimate_effect(edges, adult, {"Income": ">50K"}, "educ", ("HS-grad", "Bachelors"))
    age = (adult["age"] - 40) / 10
    design = pd.get_dummies(adult[["educ", *background[1:]]], dtype=float)
    design = design.assign(age=age, square=age**2)
    model = LogisticRegression(C=100, solver="newton-cholesky").fit(
        design, adult["Income"] == ">50K"
    )
    design.loc[:, design.columns.str.startswith("educ_")] = 0
    means = [
        model.predict_proba(design.assign(**{f"educ_{state}": 1}))[:, 1].mean()
        for state in ("HS-grad", "Bachelors")
    ]
    assert found.difference == approx(means[1] - means[0], abs=0.02)


def test_the_manuals_figures_for_adult(reference_data, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "causes.md").read_text(encoding="utf-8")
    monkeypatch.chdir(reference_data / "data" / "real")
    names = {"bnet": bnet}
    exec(page.partition("```python")[2].partition("```")[0], names)
    found = names["degree"]
    assert f"from {found.control:.3f} to {found.treated:.3f}: by {found.difference:.3f}" in page
    assert "an interval of {:.3f} to {:.3f}".format(*found.interval) in page


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hidden": "x"}, "must be observed"),
        ({"contrast": (0, 7)}, "no state 7"),
        ({"contrast": ([0, 1], 1)}, "must not overlap"),
        ({"treatment": "z", "contrast": (0, 9)}, "runs from 0.5 to 3.5"),
        ({"treatment": "z"}, "Say which values"),
        ({"outcome": {"y": between(5, 6), "z": 1}}, "one outcome"),
        ({"data": {"x": [0, 1], "y": [0, 1]}}, "no column for 'z'. .* hidden="),
        ({"data": {"z": [None, "a"], "x": [0, 1], "y": [0, 1]}}, "No complete row has 'x' = 0"),
        ({"interval": 95}, "such as 0.9"),
    ],
)
def test_bad_questions(changes, message):
    data = {"z": [0.5, 1.5, 2.5, 3.5], "x": [0, 1, 0, 1], "y": [0, 0, 1, 1]}
    question = {"graph": TRIANGLE, "data": data, "outcome": {"y": 1}, "treatment": "x"}
    with pytest.raises(bnet.BnetError, match=message):
        estimate_effect(**question | changes)


def test_an_identifier_is_refused_as_a_covariate():
    x, y = np.random.default_rng(0).integers(2, size=(2, 1500))
    rows = {"patient": [f"P{number}" for number in range(1500)], "x": x, "y": y}
    edges = [("patient", "x"), ("patient", "y"), ("x", "y")]
    with pytest.raises(bnet.DataError, match="'patient' looks like an identifier"):
        bnet.estimate_effect(edges, rows, "y", "x")
