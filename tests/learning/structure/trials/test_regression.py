import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import bnet


def linear_table(rows, seed=0):
    """Six measurements and a shop settle the profit, with little noise."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 6))).add_prefix("x")
    profit = frame.sum(axis=1) + random.normal(0, 0.3, rows)
    shop = random.choice(["a", "b"], rows)
    return frame.assign(shop=shop, profit=profit + 2 * (shop == "b"))


def error_of(net, rows):
    return (net.query_rows("profit", rows, numbers=True)["mean"] - rows["profit"]).std()


@pytest.fixture(scope="module")
def net():
    return bnet.learn(linear_table(400), target="profit")


def test_a_linear_target_is_predicted_as_least_squares_would(net):
    assert error_of(net, linear_table(1000, seed=1)) == pytest.approx(0.3, rel=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_the_regression_keeps_its_names_when_rounding_reorders_the_columns(seed):
    rows = linear_table(300, seed).round({"x1": 0, "x3": 1, "x5": 1, "profit": 1})
    rows["x1"] += 0.5
    net = bnet.learn(rows, target="profit")
    assert set(net["profit"].parents) == set(rows.columns) - {"profit"}


def test_predictors_claim_no_direction(net):
    assert {(parent, "profit") for parent in net["profit"].parents} <= set(net.undecided_edges)


def test_the_graph_refits_to_the_same_network(net):
    rows = linear_table(400)
    assert bnet.fit(bnet.learn_structure(rows, target="profit"), rows) == net


def test_the_order_of_rows_and_columns_and_partitions_change_no_edge(net):
    shuffled = linear_table(400).sample(frac=1, random_state=0).iloc[:, ::-1]
    for rows in (shuffled, dd.from_pandas(shuffled, 3)):
        assert set(bnet.learn_structure(rows, target="profit").edges) == set(net.graph.edges)


def test_gaps_and_weights():
    rows = linear_table(400).assign(weight=2)
    rows.loc[::9, "x1"] = rows.loc[::13, "profit"] = np.nan
    net = bnet.learn(rows, target="profit", sample_weight="weight")
    assert error_of(net, linear_table(1000, seed=1)) == pytest.approx(0.3, rel=0.15)


def test_a_curved_target_keeps_its_cuts():
    rows = linear_table(600)
    rows["profit"] = 3 * np.abs(rows["x0"]) + rows["x1"] / 10
    assert error_of(bnet.learn(rows, target="profit"), rows) < 0.4 * rows["profit"].std()


def test_a_class_with_many_weak_causes_gets_them_all():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.choice(["n", "y"], (1500, 8))).add_prefix("c")
    rows["ill"] = random.logistic(size=1500) < (rows == "y").sum(axis=1) - 4
    assert len(bnet.learn(rows, target="ill").markov_blanket("ill")) == 8


def test_a_graph_that_predicts_well_is_kept():
    patients = bnet.datasets.asia().sample(3000, seed=0)
    assert bnet.learn(patients, target="bronc") == bnet.learn(patients)


def test_constraints_come_first():
    net = bnet.learn(linear_table(400), target="profit", max_parents=2)
    assert max(len(table.parents) for table in net.tables) == 2


@pytest.mark.parametrize("seed", [2, 3])
def test_a_graph_does_not_win_by_having_seen_the_held_out_rows(seed):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.normal(size=(40, 6)) + random.normal(size=(40, 1))).add_prefix("x")
    shop = random.choice(["a", "b"], 40)
    rows = rows.assign(shop=shop, profit=rows.sum(axis=1) + random.normal(0, 4, 40))
    assert bnet.learn(rows, target="profit")["profit"].kind == "gaussian"


def test_columns_that_tell_only_together_are_found():
    random = np.random.default_rng(0)
    costs, margin = random.normal(0, 100, 300), random.normal(size=300)
    profit = margin + random.normal(0, 0.1, 300)
    rows = pd.DataFrame({"costs": costs, "sales": costs + margin, "profit": profit})
    rows["shop"] = random.choice(["a", "b"], 300)
    assert error_of(bnet.learn(rows, target="profit"), rows) == pytest.approx(0.1, rel=0.15)
