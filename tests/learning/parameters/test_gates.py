"""A wide or logical gate stays a gate when its network is fitted."""

import json
from copy import deepcopy

import dask.dataframe as dd
import numpy as np
import pytest
from pytest import approx

import bnet
from bnet import CPT
from bnet.learning.parameters import gates

NO_YES = ("no", "yes")


@pytest.fixture
def as_if_wide(monkeypatch):
    monkeypatch.setattr(gates, "MOST_FULL_ROWS", 1)


def roots(names, chance=0.3):
    return [CPT(name, {"no": 1 - chance, "yes": chance}) for name in names]


def noisy_or(strengths, leak, chance=0.3):
    return bnet.BayesianNetwork([CPT.noisy_or("e", strengths, leak), *roots(strengths, chance)])


def fault_tree(chance):
    two = CPT.k_of_n("two", 2, list("abc"), present="yes")
    return bnet.BayesianNetwork([*roots("abc", chance), two])


def test_a_small_noisy_gate_follows_the_crosstab_and_takes_more_rows():
    rows = {"a": NO_YES * 200, "b": ["no", "no", "yes", "yes"] * 100}
    rows["e"] = ["no", "yes", "yes", "no"] * 100  # which no noisy-or can give
    net = bnet.update(bnet.fit(noisy_or({"a": 0.5, "b": 0.5}, 0.1), rows), rows)
    low, high = net.query("e", {"a": "yes", "b": "yes"}, interval=0.9).interval["yes"]
    assert 0 <= low < high < 0.02


def test_strengths_are_the_likeliest(as_if_wide):
    rows = noisy_or({"a": 0.8, "b": 0.3}, 0.1).sample(400, seed=0)
    net = bnet.fit(noisy_or({"a": 0.5, "b": 0.5}, 0), rows, alpha=0, tol=1e-9)
    gate = net["e"].gate
    assert net.variables == ("e", "a", "b")
    assert [strengths[0, 1] for strengths in gate.strengths] == [0, 0]

    def log_likelihood(a, b, leak):
        spared = (1 - leak) * (1 - a * (rows.a == "yes")) * (1 - b * (rows.b == "yes"))
        return np.log(np.where(rows.e == "yes", 1 - spared, spared)).sum()

    best = np.array([gate.strengths[0][1, 1], gate.strengths[1][1, 1], gate.leak[1]])
    for step in (*np.eye(3) * 1e-4, *np.eye(3) * -1e-4):
        assert log_likelihood(*best + step) < log_likelihood(*best)


def test_forty_causes_with_gaps():
    strengths = {f"c{number}": [0.1, 0.9][number % 2] for number in range(40)}
    rows = noisy_or(strengths, 0.02, chance=0.04).sample(1500, seed=0)
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.01)
    net = bnet.fit(noisy_or(dict.fromkeys(strengths, 0.5), 0), rows, tol=1e-3)
    found = [rows[1, 1] for rows in net["e"].gate.strengths]
    assert found == approx(list(strengths.values()), abs=0.25)


def test_a_noisy_max_with_restarts_and_partitions(as_if_wide):
    def network(mild, severe):
        causes = {"a": {"no": {}, "yes": {"mild": mild, "severe": severe}}}
        gate = CPT.noisy_max("e", causes, ["none", "mild", "severe"], {"mild": 0.1})
        return bnet.BayesianNetwork([*roots("a"), gate])

    rows = network(0.2, 0.6).sample(3000, seed=0)
    net = bnet.fit(network(0.5, 0.1), rows, restarts=1)
    assert net["e"].gate.strengths[0] == approx(np.array([[1, 0, 0], [0.2, 0.2, 0.6]]), abs=0.04)
    in_parts = bnet.fit(network(0.5, 0.1), dd.from_pandas(rows, 2), tol=1e-4)
    assert in_parts["e"].values == approx(net["e"].values, abs=1e-3)


def test_a_prior_weight_holds_strengths_near_the_given_ones(as_if_wide):
    given = noisy_or({"a": 0.5, "b": 0.5}, 0.2)
    rows = noisy_or({"a": 0.9, "b": 0.1}, 0.01).sample(100, seed=0)
    assert bnet.fit(given, rows, prior_weight=1e5)["e"].values == approx(given["e"].values, 1e-2)


def test_a_rule_stays_and_fills_gaps_in_fit_and_update():
    rows = {"a": ["yes", "yes"], "b": ["no", "no"], "c": [None, "no"], "two": [True, False]}
    net = bnet.fit(fault_tree(0.5), rows)
    updated = bnet.update(net, rows)
    assert updated["two"].gate == net["two"].gate == fault_tree(0.5)["two"].gate
    assert (net["c"].counts, updated["c"].counts) == (approx([1, 1]), approx([2, 2]))


def test_refusals():
    rows = {"a": ["yes", "no"], "b": ["yes", "no"], "c": ["no", None], "two": [False, False]}
    with pytest.raises(bnet.DataError, match="impossible under the gates 'two'"):
        bnet.fit(fault_tree(0.5), rows)
    with pytest.raises(bnet.InvalidArgument, match="'two' is fitted by EM"):
        bnet.fit(fault_tree(0.5), rows, missing="available")
    with pytest.raises(bnet.InvalidArgument, match="needs 'c' to keep its states"):
        bnet.fit(fault_tree(0.5), rows, missing="state")
    assert bnet.fit(fault_tree(0.5).graph, rows)["two"].counts.sum() == approx(2)


def test_an_interval_is_as_wide_as_the_likelihood_says(tmp_path, as_if_wide):
    truth = noisy_or({"a": 0.6, "b": 0.4}, 0.2, chance=0.7)
    alike = CPT("b", {"no": {"no": 0.95, "yes": 0.05}, "yes": {"no": 0.05, "yes": 0.95}}, "a")
    rows = truth.replace(alike).sample(4000, seed=0)  # of which few tell the causes apart
    net = bnet.fit(truth, rows)
    gate = net["e"].gate
    rates = -np.log([gate.leak[0], gate.strengths[0][1, 0], gate.strengths[1][1, 0]])
    design = np.column_stack([np.ones(4000), rows["a"] == "yes", rows["b"] == "yes"])
    covariance = np.linalg.inv(design.T / np.expm1(design @ rates) @ design)

    net.save(tmp_path / "net.json")
    reversed_cause = net.replace(CPT("a", {"yes": 0.5, "no": 0.5}))
    for fitted in (net, bnet.load(tmp_path / "net.json"), reversed_cause, deepcopy(net)):
        for b, row in ("no", [1, 1, 0]), ("yes", [1, 1, 1]):
            low, high = fitted.query("e", {"a": "yes", "b": b}, interval=0.9).interval["yes"]
            sd = np.exp(-rates @ row) * np.sqrt(row @ covariance @ row)
            assert high - low == approx(2 * 1.645 * sd, rel=0.1)
    effect = net.effect({"e": "yes"}, "a", interval=0.9)
    assert effect.interval[0] < effect.difference < effect.interval[1]


def test_one_cause_that_always_acts_alone_is_as_sure_as_its_counts(as_if_wide):
    gate = CPT.noisy_max("e", {"a": {"no": {}, "yes": {1: 0.3, 2: 0.3}}}, [0, 1, 2])
    rows = {"a": ["no", "yes", "yes", "yes"], "e": [0, 0, 1, 2]}
    weights = [100_000, 200, 100, 50]
    net = bnet.fit(bnet.BayesianNetwork([*roots("a"), gate]), rows, sample_weight=weights)
    full = bnet.fit(net.graph, rows, alpha=1 / 3, sample_weight=weights)
    found, counted = (one.query("e", {"a": "yes"}, interval=0.9).interval for one in (net, full))
    for state in range(3):
        assert found[state] == approx(counted[state], abs=0.005)


def test_an_update_comes_near_to_one_fit():
    truth = noisy_or({f"c{number}": 0.1 + number / 15 for number in range(11)}, 0.1, chance=0.15)
    rows = truth.sample(1500, seed=0)
    whole = bnet.fit(truth, rows, tol=1e-4)["e"]
    first = bnet.fit(truth, rows[:500], tol=1e-4)
    updated = bnet.update(first, rows[500:], tol=1e-4)["e"]
    assert updated.gate.rows == approx(whole.gate.rows, abs=0.025)
    assert first["e"].gate.rows != approx(whole.gate.rows, abs=0.08)
    assert updated.information.trace(0, 1, 2) == approx(whole.information.trace(0, 1, 2), rel=0.1)
    with pytest.raises(bnet.InvalidArgument, match="no counts to add to for 'e'"):
        bnet.update(first.set("e", {"yes": 0.5}, given={"c0": "yes"}), rows)


@pytest.mark.parametrize("rows", [[], [[1, 0, 0]] * 2, [[-1, 0, 0]] * 3, [["1", 0, 0]] * 3])
def test_a_file_with_wrong_information_is_refused(rows, tmp_path):
    path = tmp_path / "net.json"
    noisy_or({"a": 0.5}, 0.1).save(path)
    document = json.loads(path.read_text())
    document["variables"][0]["fitted"] = {"information": rows}
    path.write_text(json.dumps(document))
    with pytest.raises(bnet.BnetError, match="'information' needs 3 lists"):
        bnet.load(path)
