import numpy as np
import pytest
from pytest import approx
from scipy.stats import truncnorm

import bnet
from bnet import CPT, BayesianNetwork, Gaussian, between
from tests.gaussian_reference import kinds, random_findings, random_mixed

PAIR = BayesianNetwork([Gaussian("X", sd=1), Gaussian("Y", 1, sd=1, weights={"X": 2})])


@pytest.mark.parametrize("seed", range(6))
def test_samples_and_estimates_follow_the_exact_answers(seed):
    net, rng = random_mixed(seed), np.random.default_rng(seed)
    do = random_findings(rng, net, 0.1)
    typical = net.sample(1, do=do, seed=seed).iloc[0]
    evidence = {"given": typical[rng.random(len(net)) < 0.3], "do": do}
    frame, exact = net.sample(20_000, **evidence, seed=0), net.marginals(**evidence)
    estimates = net.marginals(**evidence, method="sampling", samples=20_000)
    discrete, continuous = kinds(net)
    for name in discrete:
        shares = frame[name].value_counts(normalize=True).to_dict()
        assert shares == approx(dict(exact[name]), abs=0.015)
        for state, error in estimates[name].standard_error.items():
            assert estimates[name][state] == approx(exact[name][state], abs=4 * error + 1e-12)
    for name in continuous:
        error = 4 * estimates[name].standard_error + 1e-9
        assert estimates[name].mean == approx(exact[name].mean, abs=error)
        assert frame[name].mean() == approx(exact[name].mean, abs=0.03 * exact[name].sd + 1e-9)
    covariance = net.query(continuous, **evidence).covariance
    sampled = net.query(continuous, **evidence, method="sampling", samples=20_000).covariance
    for found in (frame[continuous].cov().to_numpy(), sampled):
        assert found == approx(covariance, abs=0.06 * covariance.max())


def test_a_rare_range_is_sampled_without_waste():
    given, mean = {"X": between(8, None)}, truncnorm(8, np.inf).mean()
    frame = PAIR.sample(20_000, given, seed=0)
    assert frame["X"].min() >= 8
    assert frame["Y"].mean() == approx(1 + 2 * mean, abs=0.03)
    estimates = PAIR.marginals(given=given, method="sampling", samples=20_000)
    assert (estimates["X"].mean, estimates["Y"].mean) == approx((mean, 1 + 2 * mean), abs=0.01)
    assert estimates["X"].cdf(7.999) == 0
    assert estimates["X"].pdf(8.2) == approx(truncnorm(8, np.inf).pdf(8.2), rel=0.1)


def test_ranges_that_depend_on_each_other_equal_rejection():
    net = random_mixed(5)
    (name, *_), (first, middle, *_, last) = kinds(net)
    everything = net.sample(400_000, seed=0)
    given = {n: between(*everything[n].quantile([0.3, 0.7])) for n in (first, middle, last)}
    inside = everything[np.all([everything[n].between(r.low, r.high) for n, r in given.items()], 0)]
    frame, estimates = (
        net.sample(20_000, given, seed=1),
        net.marginals(given=given, method="sampling"),
    )
    state = net.states(name)[0]
    for share in ((frame[name] == state).mean(), estimates[name][state]):
        assert share == approx((inside[name] == state).mean(), abs=0.02)
    for other in kinds(net)[1]:
        for mean in (frame[other].mean(), estimates[other].mean):
            assert mean == approx(inside[other].mean(), abs=0.04 * inside[other].std())
    with pytest.raises(bnet.TooFewSamples, match="Widen"):
        PAIR.sample(5, {"X": between(-9, -8), "Y": between(30, 31)})


def test_a_seed_repeats_a_sample():
    net = random_mixed(1)
    assert net.sample(50, seed=3).equals(net.sample(50, seed=3))
    assert len(net.sample(0)) == 0


def test_the_probability_of_linked_ranges_is_estimated():
    event, given = {"Y": between(1, None)}, {"X": between(0, None)}
    quadrant = 0.25 + np.arcsin(2 / 5**0.5) / (2 * np.pi)
    assert PAIR.probability(event, given, method="sampling") == approx(2 * quadrant, abs=0.005)
    assert PAIR.probability({"X": between(0, 1e-17)}) == approx(1e-17 / (2 * np.pi) ** 0.5, 1e-9, 0)


def test_an_estimate_draws_exactly_where_each_measurement_is_easy():
    rows = {state: {"intercept": mean, "sd": 1} for state, mean in [("a", 0), ("b", 3)]}
    tables = [Gaussian("y", sd=1, weights={f"x{i}": 1 for i in range(40)})]
    for i in range(40):
        tables += [CPT(f"s{i}", {"a": 0.5, "b": 0.5}), Gaussian(f"x{i}", rows, parents=f"s{i}")]
        tables.append(Gaussian(f"o{i}", sd=1, weights={f"x{i}": 1}))
    given = {f"o{i}": 3 * (i % 2) for i in range(40)}
    estimate = BayesianNetwork(tables).query("y", given, method="sampling", samples=2000)
    assert estimate.effective_sample_size == approx(2000)
    assert estimate.mean == approx(60, abs=4 * estimate.standard_error)


def test_gaussians_cost_their_distinct_draws_and_not_the_samples():
    rows = {True: {"intercept": 10, "sd": 2}, False: {"intercept": 0, "sd": 1}}
    faults = [CPT(f"fault{i}", 0.25) for i in range(60)]
    losses = [Gaussian(f"loss{i}", rows, parents=f"fault{i}") for i in range(60)]
    # A component for each sample would need 58 MB.
    estimates = BayesianNetwork(faults + losses).marginals(
        method="sampling", samples=20_000, memory_limit=2**25
    )
    for i in range(60):
        share, loss = estimates[f"fault{i}"][True], estimates[f"loss{i}"]
        components = sorted(loss.components.T.tolist())
        assert np.array(components) == approx(np.array([[share, 10, 2], [1 - share, 0, 1]]))
        assert loss.standard_error == approx(10 * (0.25 * 0.75 / 20_000) ** 0.5, rel=0.35)


def test_a_block_is_solved_in_parts_where_memory_is_short():
    rows = {state: {"intercept": int(state), "sd": 1} for state in (True, False)}
    tables = [Gaussian("total", sd=1, weights={f"loss{i}": 1 for i in range(12)})]
    for i in range(12):
        tables += [CPT(f"fault{i}", 0.5), Gaussian(f"loss{i}", rows, parents=f"fault{i}")]
    net = BayesianNetwork(tables)
    total = net.query("total", method="sampling", samples=5000, memory_limit=2**23)
    assert total.mean == approx(6, abs=4 * total.standard_error)
    assert total.variance == approx(1 + 12 * 1.25, rel=0.02)
