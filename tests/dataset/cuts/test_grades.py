"""A few repeated numbers with fractions are fitted as a crosstab would count them."""

from functools import partial

import dask.dataframe as dd
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import bnet

EDGES = [("dose", "growth")]
COUNTS = [170, 20, 10]
ROWS = pd.DataFrame({"dose": np.repeat([0, 0.5, 1], COUNTS)})
ROWS["growth"] = 10 * (ROWS["dose"] == 0.5) + np.random.default_rng(0).normal(size=200)


@pytest.mark.parametrize("rows", [ROWS, dd.from_pandas(ROWS, 7)], ids=["pandas", "dask"])
def test_answers_follow_the_crosstab(rows):
    net = bnet.fit(EDGES, rows)
    assert net.query("dose").quantile([0.5, 0.9, 0.99]).tolist() == [0, 0.5, 1]
    assert set(net.sample(500, seed=0)["dose"]) == {0, 0.5, 1}
    means = [net.query("growth", {"dose": dose}).mean for dose in (0, 0.5, 1)]
    assert means == approx(ROWS.groupby("dose")["growth"].mean().tolist(), abs=0.3)


def test_weights_count_as_rows():
    rows = {"dose": [0, 0.5, 1, 2, 3, 4], "growth": [1.5, 2.1, 3.3, 0, 0, 0]}
    assert len(bnet.fit(EDGES, rows, sample_weight=[*COUNTS, 0, 0, 0]).states("dose")) == 3


LEARNERS = {
    "fit": partial(bnet.fit, EDGES),
    "laplace": partial(bnet.fit, EDGES, alpha=1),
    "learn": bnet.learn,
    "hill_climb": lambda rows, **options: bnet.fit(bnet.hill_climb(rows, **options), rows),
    "fit_dynamic": lambda rows, **options: bnet.fit_dynamic(
        [*EDGES, ("dose[t-1]", "dose")], rows, **options
    ).unroll(1),
    "learn_dynamic": lambda rows, **options: bnet.learn_dynamic(rows, **options).unroll(1),
}


@pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
def test_every_learner_cuts_grades_unless_they_are_declared(learner):
    def kinds(**options):
        net = learner(ROWS.sample(frac=1, random_state=0).reset_index(drop=True), **options)
        return [net[name].kind for name in sorted(net.variables)]

    assert kinds() == ["discrete", "gaussian"]
    assert kinds(continuous="dose") == kinds(discretize=False) == ["gaussian", "gaussian"]


def test_scores_and_tests_see_an_effect_that_is_no_line():
    rows = pd.DataFrame({"dose": [0, 0.5, 1] * 50})
    rows["growth"] = 3 * (rows["dose"] == 0.5) + np.random.default_rng(0).normal(size=150)
    labels = rows.astype({"dose": str})
    test = bnet.independence_test(rows, "dose", "growth")
    assert test.statistic == approx(bnet.independence_test(labels, "dose", "growth").statistic)
    assert bnet.pc(rows).has_edge("dose", "growth")

    def gain(data):
        apart = nx.empty_graph(["dose", "growth"], nx.DiGraph)
        return bnet.score(EDGES, data) - bnet.score(apart, data)

    assert gain(rows) == approx(gain(labels))


def test_grades_never_cost_a_gaussian_its_kind_or_its_children():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 3)), columns=list("abc"))
    rows["dose"] = np.digitize(rows["a"] + rows["b"] + rows.pop("c"), [-1, 1]) / 2
    edges = {("a", "dose"), ("b", "dose")}
    for net in (
        bnet.fit(sorted(edges), rows),
        bnet.learn(rows),
        bnet.fit(bnet.pc(rows).graph["dag"], rows),
    ):
        assert set(net.graph.edges) == edges
        assert {table.kind for table in net.tables} == {"gaussian"}
    pair = rows[["a", "dose"]]
    for steer in {"tiers": ["a", "dose"]}, {"start": [("a", "dose")]}:
        assert list(bnet.hill_climb(pair, **steer).edges) == [("a", "dose")]


def test_a_regression_on_many_grades_stays_one_regression():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.integers(3, size=(300, 30)) / 2).add_prefix("gene")
    edges = [(gene, "height") for gene in rows]
    rows["height"] = rows.sum(axis=1) + random.normal(size=300) / 10
    assert list(bnet.fit(edges, rows)["height"].weights.values()) == approx([1] * 30, abs=0.1)


def test_numbers_that_seldom_repeat_or_are_many_stay_gaussian():
    assert bnet.fit(EDGES, ROWS.iloc[[0, 1, 170, 171, 199]])["dose"].kind == "gaussian"
    many = ROWS.assign(dose=np.repeat(np.arange(8) / 2, 25))
    for rows in many, dd.from_pandas(many, 8):
        assert bnet.fit(EDGES, rows)["dose"].kind == "gaussian"
