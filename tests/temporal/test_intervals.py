"""A label that depends on the level of a measurement, which stays Gaussian."""

import pickle
from math import log

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import bnet
from bnet import CPT, Gaussian

INTERVAL = "interval(磨损)"
STAYING = {"low": {"low": 0.8, "high": 0.2}, "high": {"low": 0.1, "high": 0.9}}
MACHINE = bnet.DynamicNetwork(
    [Gaussian("磨损", 0, 2), CPT(INTERVAL, {"low": 0.7, "high": 0.3}, cuts=[1])],
    [
        Gaussian("磨损", 0.3, 1, {"磨损[t-1]": 1}),
        CPT(INTERVAL, STAYING, [f"{INTERVAL}[t-1]"], cuts=[1]),
        CPT("Alarm", {"low": 0.1, "high": 0.8}, [INTERVAL]),
    ],
)
LOG = pd.DataFrame({"磨损": [-1, 1, 2.5, 0.4], "Alarm": [False, True, False, False]})


def wearing(random):
    wear = random.normal(0.3, 1, 600).cumsum()
    return pd.DataFrame({"Wear": wear, "Alarm": wear + random.logistic(0, 50, 600) > 140})


def shops(random, count):
    sales = 100 * np.exp(random.normal(0.02, 0.05, (count, 15)).cumsum(axis=1))
    sales = (sales * random.lognormal(0, 0.5, (count, 1))).ravel()
    return pd.DataFrame({"shop": np.arange(count).repeat(15), "sales": sales, "bonus": sales > 110})


def loss_of_peers(numbers, labels, new_numbers, new_labels):
    """On the new rows: that of a crosstab by deciles, and that of a logistic regression."""
    cuts = np.quantile(numbers, np.arange(1, 10) / 10)
    deciles = cuts.searchsorted(numbers)
    rates = (np.bincount(deciles, labels) + 0.5) / (np.bincount(deciles) + 1)
    regression = LogisticRegression().fit(np.c_[numbers], labels)
    guesses = rates[cuts.searchsorted(new_numbers)], regression.predict_proba(np.c_[new_numbers])
    return [log_loss(new_labels, guess) for guess in guesses]


@pytest.mark.parametrize("seed", range(3))
def test_a_trend_goes_on_and_its_alarm_follows_it(seed):
    random = np.random.default_rng(seed)
    rows, new = wearing(random), wearing(random)
    net = bnet.learn_dynamic(rows)
    assert net["Wear"] == bnet.learn_dynamic(rows[["Wear"]])["Wear"]
    ahead = net.forecast("Wear", rows, 20)["mean"].iloc[-1]
    assert ahead == pytest.approx(rows["Wear"].iloc[-1] + 6, abs=3)
    best = min(loss_of_peers(rows["Wear"], rows["Alarm"], new["Wear"], new["Alarm"]))
    for ask in net.filter, net.smooth:
        assert log_loss(new["Alarm"], ask("Alarm", new[["Wear"]])) < best + 0.02
    beyond = net.forecast("Alarm", {"Wear": [1000.0]})["True"].item()
    assert beyond == pytest.approx(rows["Alarm"][-100:].mean(), abs=0.15)


@pytest.mark.parametrize("seed", range(4))
def test_a_label_that_drives_a_walk_stays_its_parent(seed):
    random = np.random.default_rng(seed)
    boom = random.random(200) < 0.5
    net = bnet.learn_dynamic({"Boom": boom, "Sales": random.normal(2 * boom - 1).cumsum()})
    assert net.edges == (("Boom", "Sales"), ("Sales[t-1]", "Sales"))


@pytest.fixture(scope="module")
def sold():
    return shops(np.random.default_rng(0), 40)


@pytest.fixture(scope="module")
def learned(sold):
    return bnet.learn_dynamic(sold, "shop")


def test_a_threshold_in_a_panel_is_forecast_from_the_number(sold, learned):
    assert learned["sales"].transform
    assert learned["bonus"].parents == ("interval(sales)",)
    new = shops(np.random.default_rng(1), 300)
    ahead = learned.forecast("bonus", new[new.index % 15 < 5], 3, sequence="shop")["True"][2::3]
    early = sold.index[sold.index % 15 < 12]
    pairs = sold["sales"][early], sold["bonus"][early + 3], new["sales"][4::15], new["bonus"][7::15]
    assert log_loss(new["bonus"][7::15], ahead) < min(loss_of_peers(*pairs)) + 0.01
    drawn = learned.sample(15, sequences=100, seed=0)
    assert list(drawn) == ["sequence", "sales", "bonus"]
    assert (drawn["bonus"] == (drawn["sales"] > 110)).mean() > 0.98


def test_answers_follow_the_plain_formulas():
    chances = np.where(LOG["磨损"] >= 1, 0.8, 0.1)
    assert_allclose(MACHINE.filter("Alarm", LOG[["磨损"]])["True"], chances)
    densities = norm.logpdf(LOG["磨损"], [0, -0.7, 1.3, 2.8], [2, 1, 1, 1])
    expected = densities + np.log(np.where(LOG["Alarm"], chances, 1 - chances))
    assert_allclose(MACHINE.log_likelihood(LOG), expected)
    steps = np.arange(1, 6)
    ahead = 0.1 + 0.7 * norm.sf(1, 0.4 + 0.3 * steps, np.sqrt(steps))
    assert_allclose(MACHINE.forecast("Alarm", LOG, 5)["True"], ahead)


def test_the_intervals_own_table_stands_in_for_a_missing_number():
    rows = pd.DataFrame({"磨损": [2, None, 3], "Alarm": [True, None, None]})
    assert MACHINE.filter("Alarm", rows)["True"][1] == pytest.approx(0.1 + 0.7 * 0.9)
    assert MACHINE.log_likelihood(rows).sum() == pytest.approx(
        norm.logpdf(2, 0, 2) + norm.logpdf(3, 2.6, np.sqrt(2)) + log(0.8)
    )
    filled = MACHINE.most_probable(rows)
    assert filled.to_dict("list") == {"磨损": pytest.approx([2, 2.5, 3]), "Alarm": [True] * 3}
    alarms = {"Alarm": [True, True]}
    chain = bnet.BayesianNetwork(MACHINE.record.unrolled(3))
    expected = chain.query("Alarm[2]", {"Alarm[0]": True, "Alarm[1]": True})[True]
    assert MACHINE.forecast("Alarm", alarms)["True"].item() == pytest.approx(expected)


@pytest.mark.parametrize("gaps", [[], [1], [2, 3]])
def test_a_tracker_agrees(gaps):
    rows = LOG.copy()
    rows.loc[gaps, "磨损"] = None
    tracker = MACHINE.tracker()
    for row in rows.to_dict("records"):
        tracker.update(row)
    assert tracker.log_likelihood == pytest.approx(MACHINE.log_likelihood(rows).sum())
    ahead = MACHINE.forecast("Alarm", rows, 3)["True"].iloc[-1]
    assert tracker.query("Alarm", ahead=3)[True] == pytest.approx(ahead)
    assert tracker.update({"磨损": 7}).query("Alarm")[True] == pytest.approx(0.8)


@pytest.mark.parametrize("target", ["磨损", "Alarm"])
def test_a_forecast_with_feedback_agrees_with_simulation(target):
    line = {"sd": 1, "weights": {"磨损[t-1]": 1}}
    repairs = {False: line | {"intercept": 0.5}, True: line | {"intercept": -1.5}}
    net = MACHINE.replace(Gaussian("磨损", repairs, parents=["Alarm[t-1]"]))
    simulated = net.forecast(target, LOG, 4, method="sampling", samples=5000)
    assert_allclose(net.forecast(target, LOG, 4), simulated, atol=0.02 + 0.04 * (target == "磨损"))


@pytest.mark.parametrize("extension", ["json", "net"])
def test_files_and_pickles_keep_the_link(extension, tmp_path):
    MACHINE.save(tmp_path / f"net.{extension}")
    for net in bnet.load(tmp_path / f"net.{extension}"), pickle.loads(pickle.dumps(MACHINE)):
        assert_allclose(net.log_likelihood(LOG), MACHINE.log_likelihood(LOG))


def test_edits_keep_the_link_or_are_refused():
    renamed = MACHINE.rename({"磨损": "Wear"})
    assert renamed["Alarm"].parents == ("interval(Wear)",)
    assert MACHINE.remove(["Alarm", INTERVAL]).variables == ("磨损",)
    fed_back = Gaussian("磨损", {True: {"sd": 1}, False: {"sd": 2}}, parents=["Alarm"])
    for edit, message in [
        (lambda: MACHINE.rename({INTERVAL: "Level"}), "takes its name from"),
        (lambda: MACHINE.unroll(2), "A plain network cannot read"),
        (lambda: MACHINE.draw(2, {"磨损[0]": 3}), "beliefs cannot read"),
        (MACHINE.without_cuts, "without cuts cannot read"),
        (lambda: MACHINE.remove("磨损"), "must stay Gaussian"),
        (lambda: MACHINE.remove(INTERVAL), "another variable depends on it"),
        (lambda: MACHINE.replace(fed_back), "cycle within one step"),
        (
            lambda: MACHINE.replace(
                CPT(
                    INTERVAL,
                    {True: STAYING["low"], False: STAYING["high"]},
                    ["Alarm[t-1]"],
                    cuts=[1],
                )
            ),
            "only depend on its own past",
        ),
    ]:
        with pytest.raises(bnet.InvalidStructure, match=message):
            edit()


def test_refits_and_updates_read_the_interval_from_its_column(sold, learned):
    assert bnet.fit_dynamic(learned.edges, sold, "shop") == learned
    half = bnet.fit_dynamic(learned, sold[:300], "shop")
    updated = bnet.update_dynamic(half, sold[300:], "shop")
    for name in learned:
        assert_allclose(updated[name].values, learned[name].values, rtol=1e-6)


def test_a_measurement_with_gaps_keeps_its_label():
    rows = wearing(np.random.default_rng(0))[:300].assign(Alarm=lambda rows: rows["Wear"] > 40)
    net = bnet.learn_dynamic(rows.assign(Wear=rows["Wear"].mask(rows.index % 20 == 7)))
    assert net["Wear"].sd == pytest.approx(1, abs=0.1)
    assert log_loss(rows["Alarm"], net.filter("Alarm", rows[["Wear"]])) < 0.05


def test_a_required_edge_starts_from_the_interval():
    rows = wearing(np.random.default_rng(0))
    net = bnet.learn_dynamic(rows, required=[("Wear", "Alarm")])
    assert "interval(Wear)" in net["Alarm"].parents
    assert isinstance(net["Wear"], Gaussian)


def test_a_networks_own_edges_can_be_required(sold, learned):
    assert bnet.learn_dynamic(sold, "shop", required=learned.edges).edges == learned.edges


def test_an_interval_needs_its_name_and_its_gaussian():
    rows = wearing(np.random.default_rng(0))
    with pytest.raises(bnet.DataError, match="kept for the intervals of 'Wear'"):
        bnet.learn_dynamic(rows.rename(columns={"Alarm": "interval(Wear)"}))
    with pytest.raises(bnet.InvalidStructure, match="stays Gaussian"):
        bnet.fit_dynamic([("interval(Wear)", "Alarm"), ("Wear[t-1]", "Alarm")], rows)


def test_many_intervals_pass_an_empty_row():
    walks = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 8)).cumsum(axis=0))
    rows = walks.add_prefix("x").join((walks > walks.median()).add_prefix("high"))
    edges = [edge for n in walks for edge in [(f"x{n}[t-1]", f"x{n}"), (f"x{n}", f"high{n}")]]
    net = bnet.learn_dynamic(rows, required=edges, allowed=edges)
    assert len(net.record.intervals) == 8
    assert net.forecast("x0", rows.reindex([0, -1, 2]))["sd"].item() == pytest.approx(1, abs=0.1)


def test_an_interval_without_a_past_follows_its_missing_gaussian():
    root = CPT(INTERVAL, {"low": 0.7, "high": 0.3}, cuts=[1])
    net = bnet.DynamicNetwork([Gaussian("磨损", 0, 2)], [MACHINE["磨损"], root, MACHINE["Alarm"]])
    rows = pd.DataFrame({"磨损": [2, None, None, 0.5], "Alarm": [True, False, None, False]})
    ahead = 0.1 + 0.7 * norm.sf(1, [2.3, 2.6], np.sqrt([1, 2]))
    between = 0.1 + 0.7 * norm.sf(1, [1.5, 1], np.sqrt(2 / 3))
    assert_allclose(net.filter("Alarm", rows[["磨损"]])["True"][1:3], ahead)
    assert_allclose(net.smooth("Alarm", rows[["磨损"]])["True"][1:3], between)
    assert net.log_likelihood(rows)[1] == pytest.approx(log(1 - ahead[0]))
    tracker = net.tracker()
    for row in rows[:3].to_dict("records"):
        tracker.update(row)
    assert tracker.query("Alarm")[True] == pytest.approx(ahead[1])
    assert tracker.log_likelihood == pytest.approx(net.log_likelihood(rows[:3]).sum())
    assert net.most_probable({"磨损": [5, None, 5]})["Alarm"].all()


@pytest.mark.parametrize("missing", [1, 5, 14])
@pytest.mark.parametrize("method", ["exact", "sampling"])
def test_a_forecast_heeds_the_labels_where_the_last_numbers_are_missing(learned, missing, method):
    new = shops(np.random.default_rng(1), 60)
    past = new[new.index % 15 < 14]
    past = past.assign(sales=past["sales"].mask(past.index % 15 >= 14 - missing))
    ahead = learned.forecast("bonus", past, sequence="shop", method=method)["True"]
    last, truth = new["bonus"][13::15].to_numpy(), new["bonus"][14::15]
    assert log_loss(truth, ahead) < log_loss(truth, np.where(last, 0.98, 0.06)) + 0.04


def test_a_forecast_through_too_many_intervals_is_refused_and_can_be_sampled():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 6))).add_prefix("x")
    edges = [(f"interval({name})", "Alarm") for name in rows] + [("x0[t-1]", "x0")]
    rows["Alarm"] = rows.sum(axis=1) > 0
    net = bnet.fit_dynamic([*edges, *((name, "x5") for name in list(rows)[:5])], rows)
    with pytest.raises(bnet.TooLarge, match=r"combinations of intervals.*sampling"):
        net.forecast("Alarm", rows)
    sampled = net.forecast("Alarm", rows, method="sampling")["True"].item()
    assert sampled == pytest.approx(0.5, abs=0.05)


def test_a_diagram_shows_where_the_interval_comes_from():
    assert MACHINE.draw(tables=True).source.count("->") == 3
    assert MACHINE.draw(2).source.count("->") == 5
