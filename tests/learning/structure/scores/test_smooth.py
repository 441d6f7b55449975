import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit
from scipy.stats import norm, rankdata

import bnet
from bnet.dataset.cuts.fine import MOST_TABLE_CELLS
from bnet.dataset.options import DataOptions
from bnet.dataset.selection import select_for_search
from bnet.learning.structure.scores.choice import family_scores
from bnet.learning.structure.scores.formulas import ScoreOptions
from bnet.learning.structure.scores.smooth import coarse


def ratings(rng, rows=250, count=5):
    answers = 4 + rng.normal(size=(rows, 1)) + rng.normal(size=(rows, count))
    return pd.DataFrame(answers.round().clip(1, 7).astype(int)).add_prefix("q")


def mixed(seed, rows=400):
    rng = np.random.default_rng(seed)
    x, y, noise = rng.normal(size=(3, rows))
    return pd.DataFrame(
        {
            "x": x,
            "y": y,
            "amount": np.maximum(np.exp(x + noise) - 1, 0),
            "rating": (4 + x + y + rng.normal(size=rows)).round().clip(1, 7).astype(int),
            "sick": rng.random(rows) < expit(2 * y),
            "shop": rng.choice(list("abc"), rows, p=[0.6, 0.3, 0.1]),
        }
    )


def pairs(graph):
    return {frozenset(edge) for edge in graph.edges}


def test_a_trend_scores_as_a_regression_on_normal_scores():
    rows = ratings(np.random.default_rng(1), count=3)
    scores = norm.ppf((rankdata(rows, axis=0) - 0.5) / len(rows))
    scores -= scores.mean(axis=0)
    [residual] = np.linalg.lstsq(scores[:, :2], scores[:, 2])[1]
    fit = -len(rows) / 2 * np.log(residual / (scores[:, 2] ** 2).sum())
    graph = nx.DiGraph([("q0", "q2"), ("q1", "q2")])
    gain = bnet.score(graph, rows, "adjusted")
    gain -= bnet.score(nx.create_empty_copy(graph), rows, "adjusted")
    edges = np.log(len(rows)) / 2
    weights = np.log(len(rows)) / 2 * len(rows) / (len(rows) - 4)
    assert gain == approx(fit - edges - weights)


@pytest.mark.parametrize("seed", range(3))
def test_neighbours_agree_with_their_own_scores(seed):
    rng = np.random.default_rng(seed)
    rows = mixed(seed).assign(copy=lambda rows: rows["x"], one=1)
    rows.loc[:40, "y"] = np.nan
    cases = select_for_search(rows, DataOptions(missing="state"), fine=True).cases
    scores = family_scores(cases, ScoreOptions().for_cases(cases), np.inf)
    for _ in range(15):
        child, *parents = rng.permutation(8)[: rng.integers(1, 5)].tolist()
        found = scores.neighbours(child, frozenset(parents))
        for other in set(np.flatnonzero(np.isfinite(found)).tolist()) - {child}:
            expected = scores.neighbours(child, frozenset(parents) ^ {other})[child]
            assert found[other] == approx(expected, abs=1e-6)


@pytest.mark.parametrize("weight", [None, 0.5])
def test_the_parents_that_a_table_is_not_counted_beside_change_no_score(weight, monkeypatch):
    rng = np.random.default_rng(0)
    rows = mixed(0).join(pd.DataFrame(rng.normal(size=(400, 6))).add_prefix("z"))
    rows["crossed"] = rows["z0"] * rows["z1"] * np.where(rows["sick"], 1, -1)
    options = DataOptions(sample_weight=weight and np.full(400, weight))
    cases = select_for_search(rows, options, fine=True).cases
    orders = [rng.permutation(13)[: rng.integers(1, 6)].tolist() for _ in range(150)]
    found = []
    for overhead in (0, np.inf):
        monkeypatch.setattr(coarse, "WORK_PER_FAMILY", overhead)
        scores = family_scores(cases, ScoreOptions().for_cases(cases), np.inf)
        found.append([scores.neighbours(child, frozenset(parents)) for child, *parents in orders])
    np.testing.assert_allclose(*found, rtol=1e-12)


def test_score_gives_the_number_that_the_search_found():
    rows = mixed(1)
    graph = bnet.learn_structure(rows, "adjusted")
    assert graph.graph["score"] == approx(bnet.score(graph, rows, "adjusted"), abs=1e-7)
    expected = [("x", "amount"), ("x", "rating"), ("y", "rating"), ("y", "sick")]
    assert pairs(graph) == set(map(frozenset, expected))
    assert set(graph.predecessors("rating")) == {"x", "y"}


def test_weights_partitions_and_the_order_of_rows_change_nothing():
    dask = pytest.importorskip("dask.dataframe")
    rows, repeats = mixed(1), np.random.default_rng(0).integers(3, size=400)
    repeated = rows.loc[rows.index.repeat(repeats)].reset_index(drop=True)
    expected = bnet.learn_structure(repeated, "adjusted")
    for found in (
        bnet.learn_structure(rows, "adjusted", sample_weight=repeats),
        bnet.learn_structure(repeated.iloc[::-1, ::-1], "adjusted"),
        bnet.learn_structure(dask.from_pandas(repeated, 2), "adjusted"),
    ):
        assert set(found.edges) == set(expected.edges)
        assert found.graph["cuts"] == expected.graph["cuts"]
        assert found.graph["score"] == approx(expected.graph["score"])


@pytest.mark.parametrize("missing", [0, 0.15])
def test_rating_scales_are_connected(missing):
    rng = np.random.default_rng(0)
    rows = ratings(rng, 300).mask(rng.random((300, 5)) < missing)
    assert nx.is_weakly_connected(bnet.learn_structure(rows))
    assert not bnet.learn_structure(rows, "bic").edges


def test_an_unrelated_text_column_costs_no_edges():
    found = np.zeros(2)
    for seed in range(40):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=250)
        rows = {"x": x, "y": rng.normal(size=250) - 0.26 * x}
        with_text = rows | {"s": rng.choice(["f", "m"], 250)}
        found += [bnet.learn_structure(table).degree("y") > 0 for table in (rows, with_text)]
    assert found[1] >= 0.85 * found[0] > 0


@pytest.mark.parametrize(
    ("outcome", "causes"),
    [
        (lambda a, b, noise: a**2 + noise, "a"),
        (lambda a, b, noise: np.abs(a) + noise / 2 > 1, "a"),
        (lambda a, b, noise: a > 2, "a"),
        (lambda a, b, noise: np.exp(a) * noise, "a"),
        (lambda a, b, noise: a * b + noise / 2, "ab"),
        (lambda a, b, noise: a * b > 0, "ab"),
    ],
    ids=["u-shape", "band", "threshold", "variance", "product", "exclusive or"],
)
def test_dependence_without_a_straight_line_is_found(outcome, causes):
    a, b, noise, coin = np.random.default_rng(0).normal(size=(4, 1000))
    graph = bnet.learn_structure({"a": a, "b": b, "y": outcome(a, b, noise), "coin": coin > 0})
    assert nx.node_connected_component(graph.to_undirected(), "y") == {"y", *causes}


@pytest.mark.parametrize("rows", [20, 300])
def test_noise_gives_a_nearly_empty_graph(rows):
    rng = np.random.default_rng(0)
    draws = [rng.normal, lambda size: rng.poisson(3, size), lambda size: rng.random(size) < 0.1]
    noise = {f"x{place}": draws[place % 3](size=rows) for place in range(30)}
    assert len(bnet.learn_structure(noise).edges) <= 2


def test_ten_rows_of_unrelated_ratings_give_few_edges():
    tables = np.random.default_rng(0).integers(7, size=(4, 10, 5))
    assert sum(len(bnet.learn_structure(table).edges) for table in tables) <= 6


def test_codes_without_an_order_do_as_well_as_text():
    rng = np.random.default_rng(0)
    a = rng.integers(8, size=600)
    b = np.where(rng.random(600) < 0.5, rng.permutation(8)[a], rng.integers(8, size=600))
    codes = pd.DataFrame({"a": a, "b": b, "x": rng.normal(rng.normal(size=8)[b])})
    text = codes.assign(**{name: codes[name].map("s{}".format) for name in "ab"})
    expected = {frozenset("ab"), frozenset("bx")}
    assert pairs(bnet.learn_structure(codes)) == pairs(bnet.learn_structure(text)) == expected


def test_a_family_has_several_cut_parents_in_a_table_of_bounded_size():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(1000, 6))).add_prefix("x")
    rows["y"] = rng.random(1000) < expit(rows.sum(axis=1))
    net = bnet.learn(rows, tiers=[list(rows)[:-1], "y"])
    assert len(net["y"].parents) >= 4
    assert net["y"].values.size <= MOST_TABLE_CELLS


def test_a_fixed_alpha_keeps_the_tables_small():
    rows = mixed(0)
    assert max(table.values.size for table in bnet.learn(rows, alpha=1).tables) < len(rows)
