from math import log, pi, prod

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from pytest import approx

import bnet
from bnet.dataset.options import DataOptions
from bnet.dataset.selection import select_columns
from bnet.learning.structure.scores.choice import family_scores
from bnet.learning.structure.scores.formulas import ScoreOptions
from bnet.learning.structure.scores.given import family_statistics
from tests import reference
from tests.benchmarks import bnlearn
from tests.gaussian_reference import kinds, random_mixed
from tests.small import seeds


def plain_bic(frame, child, parents, unbiased=False):
    """With ``unbiased``, by bnlearn's convention for the variance."""
    switches = [parent for parent in parents if frame[parent].dtype == "category"]
    inputs, total = [parent for parent in parents if parent not in switches], 0
    for _, rows in frame.groupby(switches, observed=True) if switches else [((), frame)]:
        design = np.column_stack([np.ones(len(rows)), rows[inputs]])
        squares = np.linalg.lstsq(design, rows[child])[1].item()
        variance = squares / (len(rows) - unbiased * design.shape[1])
        total -= (len(rows) * log(2 * pi * variance) + squares / variance) / 2
    configurations = prod(len(frame[switch].cat.categories) for switch in switches)
    return total - log(len(frame)) / 2 * configurations * (len(inputs) + 2)


def balanced(seed, discrete, rows=400):
    """Every configuration has rows to spare."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        rng.normal(size=(rows, 4)) @ rng.normal(size=(4, 4)) + 5, columns=[*"aceg"]
    )
    for name in "bdf"[:discrete]:
        frame[name] = pd.Categorical(rng.integers(2 + (name == "d"), size=rows))
        frame["c"] += frame[name].cat.codes
    return frame


@settings(max_examples=30)
@given(seeds)
def test_every_neighbour_has_the_score_of_the_plain_formula(seed):
    rng = np.random.default_rng(seed)
    frame, repeats = balanced(seed, seed % 4), rng.integers(1, 2 + seed % 3, 400)
    cases = select_columns(frame, DataOptions(sample_weight=repeats)).cases
    names, repeated = list(cases.columns), frame.loc[frame.index.repeat(repeats)]
    families = family_scores(cases, ScoreOptions("bic").for_cases(cases), np.inf)
    child = names.index("c")
    parents = {p for p in range(len(names)) if p != child and rng.random() < 0.4}
    scores = families.neighbours(child, frozenset(parents))
    for other in range(len(names)):
        toggled = [names[parent] for parent in ({other} ^ parents) - {child}]
        assert scores[other] == approx(plain_bic(repeated, "c", toggled), rel=1e-9)


@pytest.mark.parametrize("rows", [12, 60, 1500])
def test_neighbours_agree_with_given_families_where_columns_are_degenerate(rows):
    frame = balanced(rows, 3, rows).assign(one=1.5)
    frame["sum"] = frame["a"] + 2 * frame["c"]
    frame["part"] = frame["e"] * frame["b"].cat.codes
    cases = select_columns(frame, DataOptions(continuous=["one", "part"])).cases
    names, score = list(cases.columns), ScoreOptions("bic").for_cases(cases)
    families, rng = family_scores(cases, score, np.inf), np.random.default_rng(0)
    for child in ["sum", "part", "c"] * 4:
        parents = set(rng.choice(names, 4).tolist()) - {child}
        scores = families.neighbours(names.index(child), frozenset(map(names.index, parents)))
        for other in np.flatnonzero(np.isfinite(scores)):
            toggled = sorted(({names[other]} ^ parents) - {child})
            expected = family_statistics(cases, {child: toggled})[child].score(score)
            assert scores[other] == approx(expected, rel=1e-6)


@pytest.mark.skipif(not bnlearn.INSTALLED, reason="Rscript is not on the PATH")
@pytest.mark.parametrize(("discrete", "kind"), [(0, "bic-g"), (2, "bic-cg")])
def test_bnlearn_differs_only_in_its_unbiased_variance(tmp_path, discrete, kind):
    frame, parents = balanced(0, discrete), ["a", "e", *"bd"[:discrete]]
    frame.assign(**{n: "s" + frame[n].astype(str) for n in "bd"[:discrete]}).to_csv(
        tmp_path / "rows.csv", index=False
    )
    structure = "".join(f"[{name}]" for name in frame if name != "c") + f"[c|{':'.join(parents)}]"
    job = f'score(model2network("{structure}"), rows, type = "{kind}")'
    set_up = "rows <- read.csv(args[1], stringsAsFactors = TRUE)"
    [theirs] = bnlearn.run(set_up, job, "result", tmp_path / "rows.csv").answer
    graph = bnet.learn_structure(frame, max_parents=0, discretize=False)
    graph.add_edges_from((parent, "c") for parent in parents)
    convention = sum(
        plain_bic(frame, name, graph.pred[name], True) - plain_bic(frame, name, graph.pred[name])
        for name in "aceg"
    )
    assert bnet.score(graph, frame) + convention == approx(theirs, rel=1e-9)


@pytest.mark.parametrize("discrete", [0, 1])
def test_the_exact_search_finds_the_best_of_all_graphs(discrete):
    frame = balanced(3, discrete, rows=60).drop(columns="g" * discrete or [])
    graph = bnet.learn_structure(frame, "bic", discretize=False)
    names = tuple(frame)
    own = {}

    def total(edges):
        families = [(n, tuple(sorted(a for a, b in edges if b == n))) for n in names if n != "b"]
        own.update({family: plain_bic(frame, *family) for family in families if family not in own})
        return sum(map(own.get, families))

    allowed = [edges for edges in reference.all_graphs(names) if all(b != "b" for _, b in edges)]
    assert total(graph.edges) == approx(max(map(total, allowed)))
    assert graph.graph["score"] == approx(bnet.score(graph, frame))


@pytest.mark.parametrize("search", [bnet.hill_climb, bnet.learn_structure, bnet.chow_liu])
@pytest.mark.parametrize("discrete", [0, 4])
def test_searches_ignore_units_and_the_order_of_columns(search, discrete):
    truth = random_mixed(2, discrete, 14)
    frame, continuous = truth.sample(1000, seed=0), kinds(truth)[1]
    graph = search(frame, discretize=False)
    assert set(search(frame.iloc[::-1, ::-1], discretize=False).edges) == set(graph.edges)
    moved = frame.assign(x1=frame.x1 * 1e6, x2=frame.x2 + 1e9)  # its rounding may decide a tie
    assert bnet.compare(search(moved, discretize=False), graph).shd == 0
    assert not [edge for edge in graph.edges if edge[0] in continuous and edge[1] not in continuous]
    if search is bnet.chow_liu:
        assert len(graph.edges) == len(truth) - 1
    else:
        assert graph.graph["score"] == approx(bnet.score(graph, frame))
    if search is bnet.learn_structure:
        assert graph.graph["score"] >= bnet.score(truth, frame) - 1e-6


@pytest.mark.parametrize("search", [bnet.hill_climb, bnet.learn_structure])
@pytest.mark.parametrize("score", ["bic", "aic"])
def test_no_score_is_gained_from_configurations_of_one_row(search, score):
    melons = bnet.datasets.watermelon()
    graph = search(melons, score, discretize=False)
    assert all(len(set(graph.pred[name]) - {"密度", "含糖率"}) < 3 for name in ("密度", "含糖率"))
    numbered = {"id": list("abcdefghi"), "x": np.arange(9) / 7}
    apart = bnet.hill_climb(numbered, "loglik", max_parents=0, discretize=False)
    assert bnet.score([("id", "x")], numbered, "loglik") == approx(apart.graph["score"])


def test_copies_are_linked_once_and_constants_not_at_all():
    frame = balanced(0, 1).assign(copy=lambda f: 2 * f.a + 1, total=lambda f: f.c + f.e, k=0.1)
    for search in (bnet.hill_climb, bnet.learn_structure):
        graph = search(frame, discretize=False)
        assert graph.degree["k"] == 0
        assert graph.to_undirected().has_edge("a", "copy")
        assert np.isfinite(bnet.fit(graph, frame).log_likelihood(frame)).all()


@pytest.mark.parametrize("discrete", [0, 2])
def test_searches_cover_continuous_gaps(discrete):
    truth = random_mixed(4, discrete, 6, most_parents=2)
    frame = truth.sample(2000, seed=0)
    gappy = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.15)
    graph = bnet.learn_structure(gappy, discretize=False)
    assert graph.graph["score"] == approx(bnet.score(graph, gappy))
    assert graph.graph["score"] > bnet.score(truth, gappy) - 10
    assert bnet.compare(graph, bnet.learn_structure(frame, discretize=False)).shd <= 2


def test_a_required_edge_from_a_gaussian_to_a_discrete_variable_points_to_cuts():
    melons, edge = bnet.datasets.watermelon(), ("密度", "好瓜")
    assert edge in bnet.hill_climb(melons, required=[edge]).edges
    with pytest.raises(bnet.InvalidArgument, match="cuts"):
        bnet.hill_climb(melons, required=[edge], discretize=False)


def test_edge_confidence_on_gaussians():
    x, e, other = np.random.default_rng(0).normal(size=(3, 300))
    found = bnet.edge_confidence({"x": x, "y": x + e, "z": other}, resamples=20).to_frame()
    assert set(found.iloc[0].tolist()[:3]) == {"x", "y", 1}


def test_a_wide_table_of_noise_is_not_fitted_exactly():
    graph = bnet.hill_climb(np.random.default_rng(0).normal(size=(20, 40)))
    assert max(degree for _, degree in graph.in_degree) < 10
