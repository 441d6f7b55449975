"""Tables and edges from sequences."""

from functools import partial
from itertools import accumulate

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bnet
from bnet import CPT, Gaussian
from bnet.model.dynamic import split_lag
from tests.temporal.random_networks import findings, random_dynamic

HMM = [("H[t-1]", "H"), ("H", "Y")]
ONE_ITERATION = {"prior_weight": 1e-12, "max_iter": 1, "restarts": 0}


def test_no_row_is_paired_with_one_of_another_sequence():
    rows = pd.DataFrame({"unit": list("abab" + "aab"), "X": list("uvuv" + "uvv")})
    net = bnet.fit_dynamic([("X[t-1]", "X")], rows, "unit", alpha=0)
    assert net["X"].counts.tolist() == [[2, 1], [0, 2]]
    assert net.first[0].counts.tolist() == [1, 1]


def test_a_weight_counts_as_copies_of_a_sequence():
    rows = random_dynamic(1, discrete=2, gaussians=1, switches=1).sample(30, sequences=6, seed=0)
    twice = pd.concat([rows, rows[rows["sequence"] < 2].eval("sequence = sequence + 6")])
    weighted = rows.assign(weight=1 + (rows["sequence"] < 2)).sort_index(
        key=lambda row: row % 30, kind="stable"
    )
    edges = [("D0[t-1]", "D0"), ("D0", "G0"), ("G0[t-2]", "G0")]
    for learner in (partial(bnet.fit_dynamic, edges), bnet.learn_dynamic):
        net = learner(weighted, "sequence", alpha=1, sample_weight="weight")
        expected = learner(twice, "sequence", alpha=1)
        assert net.edges == expected.edges
        for name in net:
            assert_allclose(net[name].values, expected[name].values, rtol=1e-9)


COUNT = np.random.default_rng(0).poisson(0.1, 80).cumsum()
LEARNERS = [bnet.learn_dynamic, partial(bnet.fit_dynamic, [("X[t-1]", "X")])]


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_count_that_trends_is_forecast_past_its_last_value(learner, sign):
    rows = pd.DataFrame({"X": sign * COUNT}).mask(np.arange(80)[:, None] == 40)
    mean, sd = learner(rows).forecast("X", rows, 10).iloc[-1]
    assert sign * mean > COUNT[-1] + 0.5
    assert sd > 0.5


def test_trends_are_found_through_noise_and_within_sequences():
    noisy = np.random.default_rng(0).poisson(np.linspace(1, 9, 60))
    assert isinstance(bnet.learn_dynamic({"X": noisy})["X"], Gaussian)
    panel = pd.DataFrame({"unit": ["a", "b"] * 80, "X": np.c_[COUNT + 4, COUNT].ravel()})
    assert isinstance(bnet.learn_dynamic(panel, "unit")["X"], Gaussian)


@pytest.mark.parametrize("learner", LEARNERS)
def test_grades_levels_and_declared_states_are_no_trends(learner):
    grades = np.random.default_rng(0).integers(1, 8, 80)
    worn_out = np.minimum(np.arange(80) // 4, 4)
    for values in (grades, worn_out, np.arange(60) // 20, pd.Categorical(COUNT)):
        assert isinstance(learner(pd.DataFrame({"X": values}))["X"], CPT)
    assert isinstance(learner({"X": COUNT}, discrete="X")["X"], CPT)


def test_a_regression_on_two_lags_is_least_squares():
    series = np.random.default_rng(0).normal(size=60).cumsum()
    net = bnet.fit_dynamic([("X[t-1]", "X"), ("X[t-2]", "X")], {"X": series})
    design = np.column_stack([np.ones(58), series[1:-1], series[:-2]])
    expected = np.linalg.lstsq(design, series[2:])[0]
    assert_allclose([net["X"].intercept, *net["X"].weights.values()], expected, rtol=1e-9)
    assert net.first[0].sd > series.std() / 2  # two first steps alone would claim far less


def test_all_steps_share_their_cuts():
    random = np.random.default_rng(0)
    heat = np.convolve(random.normal(size=2004), np.ones(5), "valid")
    rows = {"Heat": heat, "Alarm": np.roll(heat, 1) > 2}
    net = bnet.fit_dynamic([("Heat[t-1]", "Heat"), ("Heat[t-1]", "Alarm")], rows)
    assert net["Heat"].cuts == net.first[0].cuts == net["Alarm"].parent_variables[0].cuts
    assert net.forecast("Alarm", {"Heat": [3.0]})["True"].item() > 0.95
    intervals = np.searchsorted(net["Heat"].cuts, [*heat[:-1], 3.0], "right")
    seen_next = heat[1:][intervals[:-1] == intervals[-1]].mean()
    ahead = net.forecast("Heat", {"Heat": [3.0]}, numbers=True)
    assert ahead["mean"].item() == pytest.approx(seen_next, abs=0.15)
    assert net.sample(50, seed=0)["Heat"].between(heat.min(), heat.max()).all()


@pytest.mark.filterwarnings("ignore:EM stopped")
@pytest.mark.parametrize("seed", range(3))
def test_one_iteration_counts_what_the_unrolled_network_expects(seed):
    net = random_dynamic(seed)
    hidden = sorted({split_lag(parent)[0] for parent, _ in net.edges})[:2]
    rows = net.sample(6, seed=seed).drop(columns=hidden)
    fitted = bnet.fit_dynamic(net, rows, latent=hidden, **ONE_ITERATION)
    unrolled = net.unroll(6)
    for name in net:
        expected = 0
        for time in range(6):
            if net.record.tables_at(time)[name] is net[name]:
                family = [
                    f"{n}[{time - lag}]" for n, lag in map(split_lag, [*net[name].parents, name])
                ]
                expected += unrolled.query(family, findings(rows)).to_numpy()
        assert_allclose(fitted[name].counts.ravel(), np.ravel(expected), atol=1e-9)


@pytest.mark.parametrize("switches", [0, 1])
def test_em_with_gaps_in_gaussians_climbs_to_the_likelihood_of_its_tables(switches):
    net = random_dynamic(3, discrete=1, gaussians=2, lags=1, switches=switches)
    rows = net.sample(6, sequences=40, seed=0)
    random = np.random.default_rng(0)
    rows[["G0", "G1"]] = rows[["G0", "G1"]].mask(random.random((240, 2)) < 0.2)
    fitted = bnet.fit_dynamic(net, rows, "sequence", alpha=0, tol=1e-3)
    logs = fitted.em_trace.log_likelihood
    assert (np.diff(logs) > -1e-9).all()
    assert logs[-1] > net.log_likelihood(rows, sequence="sequence").sum()
    assert logs[-1] == pytest.approx(fitted.log_likelihood(rows, sequence="sequence").sum(), abs=1)


@pytest.mark.parametrize("emission", ["discrete", "gaussian"])
@pytest.mark.usefixtures("compiled_recursions")
def test_a_hidden_markov_model_is_found(emission):
    shown = {
        "discrete": CPT("Y", {True: 0.9, False: 0.1}, parents=["H"]),
        "gaussian": Gaussian(
            "Y", {True: {"intercept": 3, "sd": 1}, False: {"sd": 1}}, parents=["H"]
        ),
    }
    sticky = CPT("H", {True: 0.9, False: 0.1}, parents=["H[t-1]"])
    truth = bnet.DynamicNetwork([CPT("H", 0.5)], [sticky, shown[emission]])
    rows = truth.sample(1000, seed=0)
    net = bnet.fit_dynamic(HMM, rows[["Y"]], latent={"H": 2}, tol=1e-4, restarts=1)
    assert net.info["H"].hidden
    assert_allclose(net["H"].values.diagonal(), 0.9, atol=0.04)
    agreement = (net.most_probable(rows[["Y"]])["H"] == rows["H"].astype(int)).mean()
    assert max(agreement, 1 - agreement) > 0.88


def test_a_state_space_model_is_found():
    truth = bnet.DynamicNetwork(
        [Gaussian("H", 50, sd=3)],
        [Gaussian("H", 5, 1, {"H[t-1]": 0.9}), Gaussian("Y", 0, 1.5, {"H": 1})],
    )
    rows = truth.sample(600, seed=0)[["Y"]]
    net = bnet.fit_dynamic(HMM, rows, latent={"H": "continuous"})
    assert net["H"].weights["H[t-1]"] == pytest.approx(0.9, abs=0.06)
    assert net["Y"].sd == pytest.approx(1.689, abs=0.01)  # the maximum, by a direct search
    assert net.log_likelihood(rows).sum() > truth.log_likelihood(rows).sum() - 1


def test_edges_are_learned_at_their_lags():
    copy = {True: 0.85, False: 0.15}
    truth = bnet.DynamicNetwork(
        [CPT("雨", 0.5), CPT("河", 0.5)],
        [CPT("雨", copy, parents=["雨[t-1]"]), CPT("河", copy, parents=["雨[t-2]"])],
    )
    rows = truth.sample(20, sequences=100, seed=0)
    net = bnet.learn_dynamic(rows, sequence="sequence", lags=2)
    assert net.edges == truth.edges
    assert net == bnet.learn_dynamic(rows.iloc[:, ::-1], sequence="sequence", lags=2)
    without = bnet.learn_dynamic(rows, "sequence", 2, forbidden=[("雨[t-2]", "河")])
    assert ("雨[t-2]", "河") not in without.edges


ROWS = pd.DataFrame({"unit": [1, 1, 2, 2], "X": list("abab"), "Y": [0.1, 0.9, None, 0.3]})


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        ([("X", "X[t-1]")], {}, "lies in the past"),
        ([("X", "Y"), ("Y", "X")], {}, "cycle within one step"),
        ([("X[t-2]", "X")], {"sequence": "unit"}, "needs 3 rows or more"),
        ([("X[t-1]", "X")], {"sequence": "X"}, "both a variable and"),
        ([("X[t-1]", "X")], {"sequence": "Y"}, "every row needs a sequence"),
        ([("H[t-1]", "H"), ("X", "H")], {"latent": {"H": 2}}, "no child but itself"),
        ([("H", "X")], {"latent": {"H": "continuous"}}, "cannot have the hidden Gaussian"),
        (HMM, {"latent": {"H": 2}, "missing": "available"}, "No row has the hidden"),
        ([("X[t-1]", "X")], {"sample_weight": [1, 0, 1, 1]}, "weight of row 1 is 0"),
        (HMM, {"latent": {"H": 2}, "sample_weight": [1, 1, 2, 2]}, "does not go with EM"),
        (HMM, {"prior_weight": 1}, "Pass a DynamicNetwork"),
        ([*HMM, ("Y[t-1]", "Y")], {"latent": {"H": 2}, "continuous": "Y"}, "switching model"),
    ],
)
def test_refusals(edges, options, message):
    with pytest.raises(bnet.BnetError, match=message):
        bnet.fit_dynamic(edges, ROWS, **options)


def test_a_count_may_pass_the_greatest_so_far():
    counts = np.random.default_rng(0).poisson(4, 150)
    net = bnet.learn_dynamic({"X": counts})
    assert net.forecast("X", {"X": [counts.max() + 1]})["mean"].item() == pytest.approx(4, abs=0.4)
    refused = np.where(np.arange(150) == 7, 99, counts % 6)
    assert isinstance(bnet.learn_dynamic({"X": refused})["X"], CPT)


@pytest.fixture(scope="module")
def firms():
    """Of very different sizes, which change by some per cent a step, and more in a boom."""
    random = np.random.default_rng(0)
    boom = random.random((60, 12)) < 0.5
    logs = random.normal(5, 2, (60, 1)) + random.normal(0.1 * boom, 0.05).cumsum(axis=1)
    return pd.DataFrame(
        {"firm": np.arange(60).repeat(12), "boom": boom.ravel(), "X": np.exp(logs).ravel()}
    )


GROWTH = [("X[t-1]", "X"), ("boom", "X")]


@pytest.mark.parametrize("learner", [bnet.learn_dynamic, partial(bnet.fit_dynamic, GROWTH)])
def test_an_amount_is_forecast_in_proportion_to_its_size(learner, firms):
    net = learner(firms, "firm")
    starts = pd.DataFrame({"firm": [0, 1], "X": [10.0, 1000.0]})
    ahead = net.forecast("X", starts, 3, sequence="firm")[["mean", "sd"]]
    assert_allclose(ahead["sd"][::3] / starts["X"].to_numpy(), 0.074, rtol=0.15)
    estimate = net.forecast("X", starts, 3, sequence="firm", method="sampling", samples=1500)
    assert_allclose(ahead, estimate[["mean", "sd"]], rtol=0.06)
    assert not learner(firms, "firm", transform=False)["X"].transform


def test_a_refit_keeps_its_logarithms_and_em_reports_in_the_units_of_the_data(firms):
    net = bnet.fit_dynamic(GROWTH, firms, "firm")
    rows = firms[:120].assign(X=firms["X"].mask(firms.index % 7 == 3))
    assert bnet.fit_dynamic(net, rows, "firm", prior_weight=5)["X"].transform == net["X"].transform
    refitted = bnet.fit_dynamic(net, rows, "firm", alpha=0)
    total = refitted.log_likelihood(rows, sequence="firm").sum()
    assert refitted.em_trace.log_likelihood[-1] == pytest.approx(total, abs=1)


def test_no_logarithm_bends_a_straight_relation():
    random = np.random.default_rng(0)
    rain = random.lognormal(size=300)
    rows = {"Rain": rain, "River": 20 + 2 * np.roll(rain, 1) + random.normal(0, 0.1, 300)}
    assert bnet.learn_dynamic(rows)["River"].weights["Rain[t-1]"] == pytest.approx(2, abs=0.02)


def links(rows, **options):
    """The pairs of different variables that a learned edge joins."""
    edges = bnet.learn_dynamic(rows, **options).edges
    return {(split_lag(a)[0], b) for a, b in edges if split_lag(a)[0] != b}


def walks(seed, change_of_speed):
    random = np.random.default_rng(seed)
    speeds = random.normal(0, change_of_speed, (800, 4)).cumsum(axis=0)
    return pd.DataFrame(random.normal(speeds).cumsum(axis=0), columns=list("ABCD"))


@pytest.mark.parametrize("change_of_speed", [0, 0.1])
def test_series_that_only_drift_are_seldom_linked(change_of_speed):
    assert np.mean([len(links(walks(seed, change_of_speed))) for seed in range(10)]) < 0.7


def test_drifting_series_are_linked_by_a_real_effect_or_on_demand():
    rows = walks(0, 0.1)
    echo = np.random.default_rng(1).normal(rows["A"].shift(fill_value=0))
    assert ("A", "Echo") in links(rows.assign(Echo=echo))
    assert ("D", "B") in links(rows, required=[("D[t-1]", "B")])
    assert len(links(rows, score="bic")) > 2


def test_a_short_series_keeps_the_cause_of_its_speed():
    def is_found(seed):
        shocks = np.random.default_rng(seed).normal(size=(2, 40))
        cause = shocks[0].cumsum()
        effect = (shocks[1] + np.r_[0, cause[:-1]]).cumsum()
        return ("Cause", "Effect") in links({"Cause": cause, "Effect": effect})

    assert np.mean(list(map(is_found, range(20)))) >= 0.8


def autoregressive(shocks, memory):
    return np.array(list(accumulate(shocks, lambda last, shock: memory * last + shock)))


def test_a_slow_series_mostly_keeps_its_effect():
    def is_found(seed):
        shocks = np.random.default_rng(seed).normal(size=(2, 250))
        cause = autoregressive(shocks[0], 0.95)
        effect = autoregressive(shocks[1] + 0.2 * np.r_[0, cause[:-1]], 0.95)
        return ("Cause", "Effect") in links({"Cause": cause, "Effect": effect})

    assert np.mean(list(map(is_found, range(20)))) >= 0.8


@pytest.mark.parametrize("lag", [0, 1])
@pytest.mark.parametrize("memory", [0.95, 0.99])
def test_a_smooth_measurement_is_cut_for_an_alarm_that_follows_it(memory, lag):
    random = np.random.default_rng(0)
    heat = autoregressive(random.normal(size=2000), memory)
    heat = (heat - heat.mean()) / heat.std()
    alarm = np.roll(heat, lag) + random.logistic(0, 1 / 3, 2000) > 1
    net = bnet.learn_dynamic({"Heat": heat, "Alarm": alarm})
    for last in -1.5, 1.8:
        ahead = net.forecast("Alarm", {"Heat": [last], "Alarm": [False]})["True"].item()
        assert ahead == pytest.approx(alarm[1:][abs(heat[:-1] - last) < 0.3].mean(), abs=0.1)


def test_a_discrete_column_that_gains_little_costs_a_smooth_measurement_nothing():
    random = np.random.default_rng(0)
    heat = random.normal(size=10_000).cumsum()
    alarm = np.roll(heat > np.median(heat), 1) ^ (random.random(10_000) < 0.455)
    rows = pd.DataFrame({"Heat": heat, "Alarm": alarm})
    assert bnet.learn_dynamic(rows).forecast("Heat", rows)["sd"].item() < 1.1


@pytest.mark.parametrize("columns", [["Dose", "Growth"], ["Dose", "Growth", "Cured"]])
def test_the_middle_grade_may_have_the_greatest_effect(columns):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"Dose": random.choice([0, 0.5, 1], 500)})
    rows["Growth"] = random.normal(3 * (rows["Dose"] == 0.5))
    rows["Cured"] = (rows["Dose"] == 0.5) ^ (random.random(500) < 0.2)
    net = bnet.learn_dynamic(rows[columns]).unroll(2)
    assert net.query("Growth[1]", given={"Dose[1]": 0.5}).mean == pytest.approx(3, abs=0.2)


def test_grades_keep_a_gaussian_parent_in_an_earlier_step():
    pain = np.random.default_rng(0).normal(size=300)
    net = bnet.learn_dynamic({"Pain": pain, "Dose": np.digitize(np.roll(pain, 1), [-1, 1]) / 2})
    assert net["Dose"].parents == ("Pain[t-1]",)


def test_an_amount_may_fall_far_below_its_lowest_so_far():
    prices = 100 * np.exp(np.random.default_rng(0).normal(0.01, 0.03, 300).cumsum())
    net = bnet.learn_dynamic({"Price": prices})
    assert net["Price"].transform
    assert net.forecast("Price", {"Price": [1.0]})["mean"].item() == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("alpha", [None, 1])
def test_an_update_equals_one_fit_on_all_the_sequences(alpha, firms, tmp_path):
    rows = firms.assign(mood=np.where(firms["boom"], "up", "down"), size=np.log(firms["X"]))
    rows.loc[700:, "mood"] = "flat"
    edges = [*GROWTH, ("mood[t-2]", "mood"), ("size[t-1]", "boom"), ("size[t-1]", "size")]
    fit = partial(
        bnet.fit_dynamic, edges, sequence="firm", alpha=alpha, discretize={"size": [3, 6]}
    )
    fit(rows[:360]).describe("X", title="Sales").save(tmp_path / "net.json")
    net = bnet.load(tmp_path / "net.json")
    updated = bnet.update_dynamic(net, rows[360:].rename(columns={"X": "Sales"}), "firm")
    whole = fit(rows)
    assert updated.info == net.info
    for ours, theirs in zip(updated.first + updated.step, whole.first + whole.step, strict=True):
        assert_allclose(ours.values, theirs.values, rtol=1e-6)
    ahead = [each.forecast("size", rows[:12], numbers=True)["mean"] for each in (updated, whole)]
    assert_allclose(*ahead)
    with pytest.raises(bnet.DataError, match='Pass sequence="firm"'):
        bnet.update_dynamic(net, rows)


@pytest.mark.parametrize("kind", [2, "continuous"])
def test_an_update_keeps_the_meaning_of_a_hidden_variable(kind):
    levels = np.tile([0.0, 4.0], 8).repeat(10) + np.random.default_rng(0).normal(size=160)
    net = bnet.fit_dynamic(HMM, {"Y": levels[:80]}, latent={"H": kind}, tol=1e-2, restarts=0)
    updated = bnet.update_dynamic(net, {"Y": levels[80:]}, tol=1e-2)
    assert updated["Y"].tally.moments.weight.sum() == pytest.approx(160)
    assert_allclose(updated["Y"].values, net["Y"].values, atol=0.4)


def test_tables_that_were_written_by_hand_have_no_counts_to_update():
    with pytest.raises(bnet.InvalidArgument, match="prior_weight"):
        bnet.update_dynamic(bnet.datasets.umbrella(), {"Rain": [True]})
