from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import bnet
from bnet import CPT, BayesianNetwork, Gaussian, between
from bnet.graphs.dag import edges_of
from bnet.graphs.equivalence import undecided_edges
from bnet.graphs.orientations import orientations
from bnet.inference.causes.reversal import with_reversed
from tests import reference
from tests.benchmarks.quality.effects import CONTINUOUS
from tests.generate import random_event, random_network

ASIA = bnet.datasets.asia()
TRIANGLE = [("z", "x"), ("z", "y"), ("x", "y")]


def linear_rows(rows, seed=0):
    z, u, v = np.random.default_rng(seed).normal(size=(3, rows))
    return {"z": z, "x": z + u, "y": 2 * (z + u) - 3 * z + v}


def test_effects_match_enumeration():
    checked = without_path = 0
    for seed in range(60):
        net, rng = random_network(seed, size=5), np.random.default_rng(seed)
        x, y = rng.permutation(net.variables)[:2].tolist()
        given = {
            name: value for name, value in random_event(rng, net).items() if name not in (x, y)
        }
        if len(net.states(x)) > 1:
            event, contrast = {y: net.states(y)[0]}, net.states(x)[:2]
            found = net.effect(event, x, contrast, given)
            truth = [reference.probability(net, event, given=given, do={x: s}) for s in contrast]
            assert [found.control, found.treated] == approx(truth)
            checked += 1
            without_path += "no path" in repr(found)
    assert checked > 50 > without_path > 10


def test_means_and_ranges_of_a_gaussian():
    rows = {"a": {"intercept": 0, "sd": 1}, "b": {"intercept": 5, "sd": 2}}
    rows = {state: row | {"weights": {"x": 2 + row["sd"]}} for state, row in rows.items()}
    tables = [
        CPT("g", {"a": 0.25, "b": 0.75}),
        Gaussian("x", sd=1),
        Gaussian("y", rows, parents="g"),
    ]
    net = BayesianNetwork(tables)
    assert net.effect("y", "x", (0, 2)).difference == approx(2 * (0.25 * 3 + 0.75 * 4))
    assert net.effect("y", "g", ("a", "b"), given={"x": 1}).difference == approx(6)
    event = {"y": between(1, None)}
    assert net.effect(event, "x", (0, 2)).treated == approx(net.probability(event, do={"x": 2}))


def test_means_of_cut_and_transformed_outcomes():
    rng = np.random.default_rng(0)
    x = rng.random(2000) < 0.5
    rows = {"x": x, "y": np.exp(x + rng.normal(size=2000))}
    for options in {}, {"discretize": "quantile"}:
        net = bnet.fit([("x", "y")], rows, **options)
        found = net.effect("y", "x", interval=0.99, samples=500)
        assert found.treated == approx(net.query("y", do={"x": True}).mean)
        assert found.interval[0] < np.exp(1.5) - np.exp(0.5) < found.interval[1] < 3.8


def test_the_interval_of_a_difference_of_betas():
    rows = {"x": [0] * 10 + [1] * 10, "y": [1] * 2 + [0] * 9 + [1] * 9}
    found = bnet.fit([("x", "y")], rows, alpha=1).effect(
        {"y": 1}, "x", interval=0.9, samples=20_000
    )
    rng = np.random.default_rng(0)
    draws = rng.beta(10, 2, 10**5) - rng.beta(3, 9, 10**5)
    assert found.interval == approx(np.quantile(draws, [0.05, 0.95]), abs=0.01)


def test_a_gaussian_interval_is_the_t_interval():
    rows = linear_rows(12)
    net = bnet.fit(TRIANGLE, rows, transform=False)
    design = np.column_stack([np.ones(12), rows["z"], rows["x"]])
    slopes, [squares], *_ = np.linalg.lstsq(design, rows["y"])
    covariance = np.linalg.inv(design.T @ design) * squares / 9
    expected = stats.t(9, slopes[2], np.sqrt(covariance[2, 2])).interval(0.9)
    found = net.effect("y", "x", (0, 1), interval=0.9, samples=20_000)
    assert found.interval == approx(expected, abs=0.02)
    point = np.array([1, 2, -1])
    expected = stats.t(9, point @ slopes, np.sqrt(point @ covariance @ point)).interval(0.9)
    answer = net.query("y", {"z": 2, "x": -1}, interval=0.9, samples=20_000)
    assert answer.interval == approx(expected, abs=0.08)
    assert "90% credible interval for the mean" in repr(answer)


def test_rows_that_borrow_from_one_regression_err_together():
    rng = np.random.default_rng(0)
    rows = {name: rng.integers(4, size=150) for name in "abcd"}
    rows["x"] = rng.integers(2, size=150)
    rows["y"] = sum(rows.values()) + rng.normal(size=150)
    net = bnet.fit([(name, "y") for name in "abcdx"], rows, transform=False)
    width = np.ptp(net.effect("y", "x", interval=0.95, samples=500).interval)
    assert 0.95 < width / (2 * 1.96 * np.sqrt(4 / 150)) < 1.5


def test_a_confounder_is_cut_more_finely_as_the_rows_grow():
    edges, rows, _ = CONTINUOUS(np.random.default_rng(0), 30_000)
    uncut = bnet.estimate_effect(edges, rows, {"y": 1}, "x")
    bias = bnet.fit(edges, rows).effect({"y": 1}, "x").difference - uncut.difference
    assert abs(bias) < 0.25 * np.ptp(uncut.interval) / (2 * 1.96)


def test_an_interval_given_a_measurement():
    def width(rows):
        rng = np.random.default_rng(0)
        kind = rng.random(rows) < 0.5
        net = bnet.fit([("kind", "size")], {"kind": kind, "size": 2 * kind + rng.normal(size=rows)})
        lower, upper = net.query("kind", {"size": 1}, interval=0.99, samples=500).interval[True]
        assert lower < 0.5 < upper
        return upper - lower

    assert 7 < width(100) / width(10_000) < 13


def test_a_report_says_what_it_rests_on():
    rows = linear_rows(200)
    cut = bnet.fit([("x", "y")], rows, discretize={"x": [0]})
    assert cut.effect("y", "x", (-0.1, 0.1)).contrast == ("<0", ">=0")
    signs = {name: rows[name] > 0 for name in "xy"}
    guessed = bnet.fit(TRIANGLE, signs, latent={"z": 2}).effect({"y": True}, "x")
    assert "The hidden z is a cause of both" in repr(guessed)


def test_no_path_claims_no_certainty():
    net = bnet.fit(ASIA, ASIA.sample(500, seed=0))
    found = net.effect({"smoke": "yes"}, "lung", interval=0.95)
    assert (found.difference, found.interval) == (0, None)
    assert "no path from lung to smoke" in repr(found)
    selected = net.effect({"tub": "yes"}, "lung", given={"xray": "yes"}, interval=0.95, samples=200)
    assert selected.interval[0] < selected.difference < selected.interval[1]


def test_orientations_give_every_set_of_parents_in_the_class():
    names = tuple("abcd")
    classes = {}
    for edges in reference.all_graphs(names):
        parents = {name: sorted(a for a, b in edges if b == name) for name in names}
        fixed = edges - undecided_edges(parents)
        classes.setdefault((fixed, frozenset(map(frozenset, edges))), []).append(parents)
    for members in classes.values():
        found = orientations(members[-1], undecided_edges(members[-1]), "b")
        assert all(way.parents in members for way in found)
        assert sorted(tuple(way.parents["b"]) for way in found) == sorted(
            {tuple(member["b"]) for member in members}
        )


def test_reversals_keep_the_joint():
    gaussian = bnet.fit(TRIANGLE, linear_rows(50))
    reversed_count = 0
    for net in gaussian, *(random_network(seed, size=4, zeros=0.2) for seed in range(15)):
        parents = net.record.parents
        for way in orientations(parents, undecided_edges(parents), net.variables[1]):
            other = BayesianNetwork(with_reversed(net.record.tables, way.reversals).values())
            assert edges_of(other.record.parents) == edges_of(way.parents)
            joints = [each.query(list(net)) for each in (net, other)]
            parts = [j.covariance + j.mean if net is gaussian else j.to_numpy() for j in joints]
            assert parts[0] == approx(parts[1])
            reversed_count += len(way.reversals)
    assert reversed_count > 10


@pytest.mark.parametrize("kind", ["gaussian", "discrete"])
def test_the_interval_spans_undecided_directions(kind):
    rows = linear_rows(3000)
    rows = rows if kind == "gaussian" else {name: column > 0 for name, column in rows.items()}
    asked = ("y", "x", (0, 1)) if kind == "gaussian" else ({"y": True}, "x")
    learned = bnet.learn(rows)
    assert len(learned.undecided_edges) == 3
    lower, upper = learned.effect(*asked, interval=0.95, samples=300).interval
    for turns in product([1, -1], repeat=3):
        edges = {edge[::turn] for edge, turn in zip(TRIANGLE, turns, strict=True)}
        if reference.is_acyclic(edges):
            assert lower <= bnet.fit(edges, rows).effect(*asked).difference <= upper
    with pytest.warns(bnet.BnetWarning, match="did not decide"):
        learned.effect(*asked)
    known = bnet.learn(rows, required=TRIANGLE).effect(*asked, interval=0.95, samples=300)
    assert np.ptp(known.interval) < (upper - lower) / 4


@pytest.fixture(scope="module")
def wages():
    random = np.random.default_rng(0)
    years = random.normal(size=400)
    degree = random.random(400) < 0.5
    pay = 2 * years + 3 * degree + random.normal(0, 0.3, 400)
    rows = {"years": years, "degree": degree, "pay": pay}
    return rows, bnet.learn(rows, target="pay")


@pytest.mark.parametrize(("outcome", "name"), [({"degree": True}, "degree"), ("years", "years")])
def test_an_undecided_edge_that_cannot_turn_gives_no_effect_of_zero(wages, outcome, name):
    rows, net = wages
    edge = f"'{name}' -> 'pay'.*tiers="
    with pytest.raises(bnet.NotIdentifiable, match=edge):
        net.effect(outcome, "pay", (0, 1))
    with pytest.raises(bnet.NotIdentifiable, match=edge):
        bnet.estimate_effect(net, rows, outcome, "pay", (0, 1))
    with pytest.warns(bnet.BnetWarning, match=edge):
        net.counterfactual(name, {"pay": 0}, do={"pay": 1})


def test_an_effect_along_such_an_edge_names_it_until_the_direction_is_given(wages):
    rows, net = wages
    with pytest.warns(bnet.BnetWarning, match="'degree' -> 'pay'"):
        effect = net.effect("pay", "degree")
    assert effect.difference == approx(3, abs=0.1)
    assert "'degree' -> 'pay'" in effect.notes[0]
    told = bnet.learn(rows, target="pay", tiers=[["years"], ["pay"], ["degree"]])
    assert told.effect({"degree": True}, "pay", (-1, 4)).difference > 0.3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("lung", "smoke"), "has no mean"),
        (({"lung": "yes"}, "lung"), "both the treatment and the outcome"),
        (({"lung": "yes", "tub": "no"}, "smoke"), "one outcome"),
        (({"lung": "yes"}, "smoke", "no"), "takes two values"),
        (({"lung": "yes"}, "smoke", ("no", "NO")), "the same value"),
        (({"lung": "yes"}, "smoke", None, {"smoke": "no"}), "cannot name 'smoke'"),
        (({"lung": "yes"}, "smoke", None, None, 0.9), "only fit makes them"),
    ],
)
def test_bad_questions(arguments, message):
    with pytest.raises(bnet.InvalidArgument, match=message):
        ASIA.effect(*arguments)


def test_the_order_of_states_never_picks_the_control():
    net = bnet.fit([("色泽", "好瓜")], bnet.datasets.watermelon())
    with pytest.raises(bnet.InvalidArgument, match="Say which values of '色泽'"):
        net.effect({"好瓜": "是"}, "色泽")


def test_a_report_keeps_text_as_text():
    net = BayesianNetwork([CPT("<b>", 0.5), CPT("y", 0.5)])
    assert "<b>" not in net.effect({"y": True}, "<b>")._repr_html_()
