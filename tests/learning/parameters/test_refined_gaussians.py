"""A Gaussian that closely follows a cut parent, in a structure of the user's."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import bnet

COPY = [("a", "copy"), ("a", "high")]
SUM = [("a", "sum"), ("b", "sum"), ("a", "high")]
PRICE = [("area", "price"), ("area", "high")]


def readings(rows, seed=0):
    random = np.random.default_rng(seed)
    a, b, far = random.normal(100, 30, (3, rows))
    area = np.exp(a / 50)
    close = {"copy": random.normal(a, 2), "sum": random.normal(a + b, 2)}
    skewed = {"area": area, "price": 10 * area * random.lognormal(0, 0.02, rows)}
    return pd.DataFrame({"a": a, "b": b, **close, **skewed, "far": far + a, "high": far < a})


@pytest.mark.parametrize("rows", [1000, 3000])
@pytest.mark.parametrize(("edges", "name"), [(COPY, "copy"), (SUM, "sum"), (PRICE, "price")])
def test_it_has_nearly_the_error_of_a_regression_and_an_honest_sd(edges, name, rows):
    net, new = bnet.fit(edges, readings(rows)), readings(2000, seed=1)
    assert net[name].kind == "gaussian"
    found = net.query_rows(name, new[list(net)])
    truth = {"copy": new["a"], "sum": new["a"] + new["b"], "price": 10 * new["area"]}[name]
    errors = found["mean"] - new[name]
    assert errors.std() < 1.25 * (truth - new[name]).std()
    assert (errors.abs() < 2 * found["sd"]).mean() > 0.88


@pytest.mark.parametrize(
    ("edges", "name", "given"), [(SUM, "sum", {"a": 133, "b": 80}), (PRICE, "price", {"area": 21})]
)
def test_every_way_to_ask_gives_one_answer(edges, name, given, tmp_path):
    net = bnet.fit(edges, readings(1000))
    belief = net.query(name, given)
    assert belief.sd < 0.8 * bnet.BayesianNetwork(net.tables).query(name, given).sd
    net.save(tmp_path / "net.json")
    row = pd.DataFrame([given | {name: np.nan}])
    means = [
        net.marginals(given=given)[name].mean,
        bnet.load(tmp_path / "net.json").query(name, given).mean,
        net.query_rows(name, row)["mean"].item(),
        net.impute(row)[name].item(),
    ]
    assert means == pytest.approx([belief.mean] * 4)
    assert net.query_rows(name, row)["sd"].item() == pytest.approx(belief.sd)
    below = net.probability({name: bnet.between(None, belief.mean + 1)}, given)
    assert below == pytest.approx(belief.cdf(belief.mean + 1))
    assert net.query(name, given, method="sampling").mean == pytest.approx(belief.mean, abs=0.1)
    assert net.query(name, given | {name: 5}).mean == 5


def test_a_loose_child_and_an_intervention_are_left_to_the_tables():
    net = bnet.fit([*COPY, ("a", "far")], readings(1000))
    plain = bnet.BayesianNetwork(net.tables)
    assert net.query("far", {"a": 133}).mean == plain.query("far", {"a": 133}).mean
    assert net.query("copy", do={"a": 133}).mean == plain.query("copy", do={"a": 133}).mean


def test_gaps_partitions_updates_and_hidden_variables():
    rows = readings(1000)
    rows = rows.assign(copy=rows["copy"].mask(rows.index % 5 == 0))
    for net in (
        bnet.fit(COPY, dd.from_pandas(rows, 3)),
        bnet.update(bnet.fit(COPY, rows[:500]), rows[500:]),
        bnet.fit([*COPY, ("kind", "a")], rows, latent={"kind": 2}, restarts=0, tol=0.01),
    ):
        assert net.query("copy", {"a": 175}).mean == pytest.approx(175, abs=2)


@pytest.mark.parametrize("rows", [100, 1000])
def test_a_credible_interval_holds_the_true_mean_as_often_as_it_claims(rows):
    held, widths = [], []
    for seed in range(10):
        net = bnet.fit(SUM, readings(rows, seed))
        for given in readings(4, seed + 100)[["a", "b"]].to_dict("records"):
            low, high = net.query("sum", given, interval=0.9, samples=200, seed=seed).interval
            held.append(low <= sum(given.values()) <= high)
            widths.append(high - low)
    assert np.mean(held) >= 0.8
    assert np.median(widths) < 4  # single values spread over 6.6
