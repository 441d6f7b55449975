import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import bnet


def invoices(rows, seed=0):
    """A total is the sum of its parts, and the wait depends on nothing but the shop."""
    random = np.random.default_rng(seed)
    is_large = random.random(rows) < 0.4
    parts = random.normal(50 + 20 * is_large, 8)
    labour = random.normal(40, 6, rows)
    return pd.DataFrame(
        {
            "shop": np.where(is_large, "large", "small"),
            "parts": parts,
            "labour": labour,
            "total": parts + labour + random.normal(0, 0.2, rows),
            "wait": random.exponential(1 + 3 * is_large) * (random.random(rows) < 0.6),
        }
    )


def error_of(net, name, rows):
    return (net.query_rows(name, rows, numbers=True)["mean"] - rows[name]).std()


def gaussians_of(net):
    return {table.name for table in net.tables if isinstance(table, bnet.Gaussian)}


@pytest.fixture(scope="module")
def net():
    return bnet.learn(invoices(600))


@pytest.mark.parametrize("name", ["parts", "labour", "total"])
def test_each_term_of_a_sum_is_predicted_as_least_squares_would(net, name):
    assert error_of(net, name, invoices(1000, seed=1)) == pytest.approx(0.2, rel=0.1)


def test_other_measurements_are_still_cut_and_agree_with_the_table(net):
    rows = invoices(600)
    assert gaussians_of(net) == {"parts", "labour", "total"}
    for shop, wait in rows.groupby("shop")["wait"].mean().items():
        assert net.query("wait", {"shop": shop}).mean == pytest.approx(wait, rel=0.1)


def test_an_edge_that_could_not_have_left_a_gaussian_is_undecided(net):
    forced = {(a, b) for a, b in net.graph.edges if a == "shop" and b in gaussians_of(net)}
    assert forced
    assert forced <= set(net.undecided_edges)


def test_the_graph_refits_to_the_same_network(net):
    rows = invoices(600)
    assert bnet.fit(bnet.learn_structure(rows), rows) == net


def test_the_order_of_rows_and_columns_and_partitions_change_no_edge(net):
    shuffled = invoices(600).sample(frac=1, random_state=0).iloc[:, ::-1]
    for rows in (shuffled, dd.from_pandas(shuffled, 3)):
        assert set(bnet.learn_structure(rows).edges) == set(net.graph.edges)


def test_gaps_and_weights():
    rows = invoices(600).assign(weight=2)
    rows.loc[::9, "parts"] = rows.loc[::13, "total"] = rows.loc[::7, "shop"] = np.nan
    net = bnet.learn(rows, sample_weight="weight")
    assert error_of(net, "total", invoices(1000, seed=1)) == pytest.approx(0.2, rel=0.15)


def test_a_steered_search_cuts_every_measurement():
    assert not gaussians_of(bnet.learn(invoices(600), tiers=[["parts"], ["shop"]]))


def test_a_threshold_that_decides_a_label_keeps_its_cut():
    rows = invoices(600)
    rows["band"] = np.where((rows["total"] // 12) % 2, "odd", "even")
    net = bnet.learn(rows)
    assert (net.query_rows("band", rows).idxmax(axis=1) == rows["band"]).mean() > 0.9


def temperatures():
    random = np.random.default_rng(0)
    celsius = random.normal(15, 8, 2000)
    rows = {"celsius": celsius, "fahrenheit": (1.8 * celsius + 32).round(1)}
    return pd.DataFrame(rows).assign(site=random.choice(["a", "b"], 2000))


def test_a_rare_label_agrees_with_its_crosstab_beside_a_copy():
    rows = temperatures().eval("frost = celsius < 0")
    assert bnet.learn(rows).query("frost", {"celsius": -2})[True] > 0.95


def test_a_flag_on_three_rows_in_a_thousand_does_too():
    rows = invoices(15_000).drop(columns="wait").eval("flag = labour > 56.5")
    assert bnet.learn(rows).query("flag", {"labour": 58})[True] > 0.9


def test_a_curve_is_not_lost_for_the_sake_of_two_copies():
    rows = temperatures()
    rows["load"] = (
        100 + 20 * np.sin(rows["celsius"] / 4) + np.random.default_rng(1).normal(0, 8, 2000)
    )
    rows["cost"] = (3 * rows["load"]).round(1)
    assert bnet.learn(rows).query("load", {"celsius": 19}).mean == pytest.approx(80, abs=3)


def test_shares_keep_to_their_range():
    rows = temperatures().assign(done=np.random.default_rng(1).uniform(0, 100, 2000))
    rows["left"] = 100 - rows["done"]
    net = bnet.learn(rows)
    assert net.sample(1000, seed=0)["done"].between(0, 100).all()
    assert gaussians_of(net) == {"celsius", "fahrenheit"}


def test_amounts_that_are_mostly_zero_are_no_bell_curves():
    rows = invoices(600)[["shop", "wait"]]
    rows["fee"] = 3 * rows["wait"]
    assert bnet.learn(rows).sample(1000, seed=0)["fee"].min() >= 0


def test_a_measurement_that_causes_a_label_stays_its_parent():
    random = np.random.default_rng(0)
    weight = random.normal(size=4000)
    smokes = random.random(4000) < 0.5
    is_ill = random.logistic(size=4000) < 2 * weight + 2 * smokes - 1
    waist = weight + random.normal(0, 0.13, 4000)
    rows = {"weight": weight, "waist": waist, "smokes": smokes, "ill": is_ill}
    assert set(bnet.learn(rows)["ill"].parents) == {"weight", "smokes"}


def test_a_long_sum_of_skewed_shares_gets_no_transform():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.dirichlet([3] * 6, 400)).add_prefix("share")
    rows["town"] = random.choice(list("abcdefghijkl"), 400)
    rows["share0"] += 0.05 * (rows["town"] < "f")
    rows["share1"] -= 0.05 * (rows["town"] < "f")
    assert error_of(bnet.learn(rows, discretize=False), "share5", rows) < 1e-6


def test_trends_are_still_found_beside_a_gaussian():
    random = np.random.default_rng(0)
    causes = pd.DataFrame(random.normal(size=(500, 4))).add_prefix("x")
    rows = causes.assign(
        y=causes.sum(axis=1) + random.normal(0, 0.5, 500),
        shop=random.choice(["a", "b"], 500),
        other=random.normal(size=500),
    )
    graph = bnet.learn_structure(rows, "adjusted", discretize={"other": False})
    without = bnet.learn_structure(rows, "adjusted", ignore="other")
    assert set(graph.edges) == set(without.edges)
    assert graph.in_degree("y") > 2
    assert bnet.score(graph, rows, "adjusted") == pytest.approx(graph.graph["score"])
