import pickle
from math import exp, log, pi, sqrt

import numpy as np
import pytest
from hypothesis import given as for_all
from hypothesis import settings
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import multivariate_normal, norm

import bnet
from bnet import CPT, BayesianNetwork, Gaussian, between
from tests.gaussian_reference import Posterior, kinds, random_findings, random_mixed

SEEDS = st.integers(0, 10**6)


def close(expected):
    return approx(expected, rel=1e-9, abs=1e-9)


def switched(name, switch, means, sds=(1, 1), **weights):
    rows = [{"intercept": m, "sd": s, "weights": weights} for m, s in zip(means, sds, strict=True)]
    return Gaussian(name, dict(zip("ab", rows, strict=True)), parents=[switch])


def coin(name, p=0.5):
    return CPT(name, {"a": p, "b": 1 - p})


def random_question(seed):
    rng = np.random.default_rng(seed)
    net = random_mixed(seed, rng.integers(4), rng.integers(1, 8), zeros=rng.choice([0, 0.3]))
    do = random_findings(rng, net, 0.1)
    given = {n: v for n, v in random_findings(rng, net, 0.4).items() if n not in do}
    return rng, net, {"given": given, "do": do}


@settings(max_examples=40)
@for_all(SEEDS)
def test_every_answer_equals_the_slow_twin(route, seed):
    rng, net, evidence = random_question(seed)
    twin, (discrete, continuous) = Posterior(net, **evidence), kinds(net)
    if not twin.worlds:
        for name in net.variables:
            with pytest.raises(bnet.ImpossibleEvidence):
                net.query(name, **evidence)
        return
    beliefs = net.marginals(**evidence)
    for name in discrete:
        expected = {state: twin.probability({name: state}) for state in net.states(name)}
        assert dict(net.query(name, **evidence)) == close(expected)
        assert dict(beliefs[name]) == close(expected)
        state = net.states(name)[0]
        assert net.probability({name: state}, **evidence) == close(expected[state])
    for name in continuous:
        mean, variance = (part.item() for part in twin.moments([name]))
        for found in (net.query(name, **evidence), beliefs[name]):
            assert (found.mean, found.variance) == close((mean, variance))
        weights, means, sds = twin.components(name)
        if name not in evidence["given"] | evidence["do"]:
            below = weights @ norm.cdf(mean + 1, means, sds)
            assert found.pdf(mean + 1) == close(weights @ norm.pdf(mean + 1, means, sds))
            assert found.cdf(mean + 1) == close(below)
            assert found.quantile(below) == approx(mean + 1)
            assert net.probability({name: between(None, mean + 1)}, **evidence) == close(below)
    if len(continuous) > 1:
        names = rng.permutation(continuous)[:3].tolist()
        joint, (mean, covariance) = net.query(names, **evidence), twin.moments(names)
        assert joint.mean == close(mean)
        assert joint.covariance == close(covariance)
    assert net.log_density(evidence["given"], do=evidence["do"]) == close(twin.log_total)
    best = net.most_probable(**evidence)
    assert best.probability == close(twin.weights.max())
    assert twin.probability(best.assignment) == close(best.probability)


@settings(max_examples=30)
@for_all(SEEDS)
def test_one_range_is_exact_for_discrete_targets(seed):
    net = random_mixed(seed)
    (name, *_), (seen, *_, ranged) = kinds(net)
    twin = Posterior(net, {seen: 1})
    weights, means, sds = twin.components(ranged)
    weights = weights * (norm.cdf(2, means, sds) - norm.cdf(-1, means, sds))
    twin.weights = weights / weights.sum()
    found = net.query(name, {seen: 1, ranged: between(-1, 2)})
    assert dict(found) == close({state: twin.probability({name: state}) for state in found})


def test_ranges_combine_with_each_other_and_with_numbers():
    net = BayesianNetwork([Gaussian("X", sd=1), Gaussian("Y", sd=1, weights={"X": 1})])
    half = {"X": between(0, None)}
    assert net.probability({"X": between(-1, 1)}, half) == close(2 * norm.cdf(1) - 1)
    assert net.probability({"X": between(-2, -1)}, half) == 0
    assert net.probability(half, {"X": 3}) == 1
    assert net.probability(half, do={"X": -3}) == 0
    assert net.log_density({"X": 1}, half) == close(log(2 * norm.pdf(1)))
    assert net.log_probability({"X": between(50, None)}) == close(norm.logsf(50))
    for question in [lambda: net.query("Y", half), lambda: net.probability({"Y": half["X"]}, half)]:
        with pytest.raises(bnet.InvalidArgument, match='method="sampling"'):
            question()


def test_the_joint_density_of_two_variables():
    net = BayesianNetwork([Gaussian("X", 1, sd=2), Gaussian("Y", sd=1, weights={"X": 3})])
    points = [[0, 1], [3, 2]]
    expected = multivariate_normal([3, 1], [[37, 12], [12, 4]]).pdf(points)
    assert net.query(["Y", "X"]).pdf(points) == close(expected)


def test_a_large_offset_costs_no_digits():
    def net(shift):
        child = Gaussian("Y", 5 - 2 * shift, sd=1, weights={"X": 2})
        return BayesianNetwork([coin("C"), switched("X", "C", [shift, shift + 1]), child])

    near, far = (net(shift).marginals(given={"Y": 7.5}) for shift in (0, 1e9))
    assert far["C"]["a"] == close(near["C"]["a"])
    assert (far["X"].mean - 1e9, far["X"].sd) == approx((near["X"].mean, near["X"].sd), abs=1e-6)


def test_measurements_bring_back_a_state_that_others_all_but_ruled_out(route):
    copy = CPT("D", {"a": {"a": 1, "b": 0}, "b": {"a": 0, "b": 1}}, parents="C")
    net = BayesianNetwork(
        [coin("C", 0.3), copy, switched("X", "C", [0, 100]), switched("Y", "D", [0, 100])]
    )
    given = {"X": 0, "Y": 100}
    assert net.query("C", given)["a"] == approx(0.3)
    assert net.probability({"C": "a"}, given) == approx(0.3)
    assert net.marginals(given=given)["D"]["a"] == approx(0.3)
    assert net.query("C", {"X": 0, "D": "b"})["b"] == 1
    assert net.log_probability({"C": "b"}, {"X": 0}) == close(log(7 / 3) - 5000)
    assert net.log_density(given) == close(-5000 - log(2 * pi))
    assert net.query_rows("C", {"X": [0], "Y": [100]})["a"][0] == approx(0.3)


@pytest.mark.parametrize("weight", [0.5, 1, 1.1])
def test_a_long_chain_keeps_its_digits(weight):
    net = BayesianNetwork(
        Gaussian(f"x{i}", sd=1, weights={f"x{i - 1}": weight} if i else {}) for i in range(1000)
    )
    variance = sum(weight ** (2 * i) for i in range(1000))
    assert net.query("x999").variance == approx(variance, rel=1e-9)
    assert net.marginals()["x999"].variance == approx(variance, rel=1e-9)
    assert net.query("x0", {"x999": sqrt(variance)}).mean == close(weight**999 / sqrt(variance))


def test_a_variance_past_floating_point_is_refused():
    net = BayesianNetwork(
        Gaussian(f"x{i}", sd=1, weights={f"x{i - 1}": 10} if i else {}) for i in range(400)
    )
    for question in (lambda: net.query("x399"), net.marginals):
        with pytest.raises(bnet.InvalidArgument, match="floating-point"):
            question()


def test_a_nearly_exact_sensor_and_a_vague_prior():
    net = BayesianNetwork([Gaussian("X", sd=1e9), Gaussian("Y", sd=1e-9, weights={"X": 2})])
    found = net.query("X", {"Y": 3})
    assert (found.mean, found.sd) == approx((1.5, 5e-10), rel=1e-9)


def switched_chain(length):
    tables = [coin(f"c{i}") for i in range(length)]
    tables += [
        switched(f"x{i}", f"c{i}", [0, 1], **({f"x{i - 1}": 0.9} if i else {}))
        for i in range(length)
    ]
    return BayesianNetwork([*tables, coin("other")])


def test_a_mixture_too_large_to_enumerate_is_refused_and_sampled():
    net = switched_chain(80)
    for question in (
        lambda: net.query("x79"),
        lambda: net.query("c0", {"x79": 1}),
        lambda: net.marginals(),
        lambda: net.query_rows("c0", {"x79": [1.0]}),
    ):
        with pytest.raises(bnet.TooLarge):
            question()
    estimate = net.query("x79", method="sampling", samples=5000)
    assert estimate.mean == approx(0.5 * (1 - 0.9**80) / 0.1, abs=4 * estimate.standard_error)
    assert estimate.variance == approx(1.25 / (1 - 0.81), rel=0.03)


def test_only_the_relevant_part_of_a_large_mixture_is_enumerated():
    net = switched_chain(80)
    assert net.query("other", {"x79": 1})["a"] == 0.5
    assert net.query("x1").mean == close(0.95)
    everything = {f"x{i}": 0.0 for i in range(80)}
    assert net.query("c5", everything)["a"] == close(1 / (1 + exp(-0.5)))


def test_siblings_do_not_multiply_each_others_components():
    tables = [coin(f"c{i}") for i in range(40)] + [Gaussian("z", sd=1)]
    tables += [switched(f"x{i}", f"c{i}", [0, i], z=1) for i in range(40)]
    assert BayesianNetwork(tables).marginals()["x30"].mean == close(15)


def test_answers_print_and_pickle():
    net = BayesianNetwork([coin("C"), switched("X", "C", [1e9, 1e9 + 2])])
    assert pickle.loads(pickle.dumps(net)) == net
    assert "1000000001" in repr(pickle.loads(pickle.dumps(net.query("X"))))
    assert net.query("X").to_frame()["weight"].tolist() == [0.5, 0.5]
    assert list(net.marginals().to_frame()) == ["variable", "state", "probability", "mean", "sd"]
    assert "1.41421" in repr(net.marginals())
    assert net.plan("C", given=["X"]).title == "P(C | X)"
    assert net.plan("X").largest_table == 2
    observed = net.query("X", {"X": "3"})
    assert (observed.mean, observed.sd, observed.cdf([2.9, 3]).tolist()) == (3, 0, [0, 1])


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (lambda net: net.query("C", {"X": float("inf")}), "finite number"),
        (lambda net: net.query("C", {"X": float("nan")}), "leave it out"),
        (lambda net: net.query("C", {"X": True}), "finite number"),
        (lambda net: net.query("C", {"X": [1, 2]}), "between"),
        (lambda net: net.query("C", do={"X": between(1, 2)}), "one state or number"),
        (lambda net: net.query("C", likelihood={"X": {1: 1}}), "no states to weigh"),
        (lambda net: net.query("X", {"C": between(0, 1)}), "no cuts"),
        (lambda net: net.query(["C", "X"]), "one kind"),
        (lambda net: net.probability({"X": 1}), "log_density"),
        (lambda net: net.most_probable("X"), "continuous"),
        (lambda net: net.states("X"), "no states"),
        (lambda net: net.query("C", {"X": 2}, do={"X": 1}), "probability 0"),
        (lambda net: between(2, 1), "lower first"),
    ],
)
def test_bad_questions_name_their_cause(question, message):
    with pytest.raises(bnet.BnetError, match=message):
        question(BayesianNetwork([coin("C"), switched("X", "C", [0, 1])]))
