import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import bnet
from bnet import BayesianNetwork
from bnet.learning.parameters import em
from tests import reference
from tests.generate import forward_sample, random_network
from tests.small import NY, binary, hub, seeds, words

AB = [("A", "B")]
GAPS = "AB: nn nn ny yy yy y? ?n ?n"


def with_gaps(frame, rng, share):
    return frame.astype(object).mask(rng.random(frame.shape) < share, None)


def test_em_is_the_default_for_gaps():
    net = bnet.fit(AB, words(GAPS), alpha=0)
    assert (net["A"]["y"], net["B"]["n"]["y"]) == approx((0.375, 0.2), abs=1e-6)
    assert net["B"].counts.sum() == approx(8)
    assert net.em_trace.converged
    assert net.em_trace.log_likelihood[-1] == approx(
        net.log_likelihood(words(GAPS)).sum(), abs=1e-5
    )
    assert pickle.loads(pickle.dumps(net)).em_trace == net.em_trace
    assert str(net.em_trace).startswith("EM converged")
    assert bnet.fit(AB, words("AB: nn")).em_trace is None


@pytest.mark.usefixtures("route")
@pytest.mark.filterwarnings("ignore:EM stopped")
@settings(max_examples=30)
@given(seeds)
def test_each_step_agrees_with_enumeration(seed):
    truth, rng = random_network(seed, size=5), np.random.default_rng(seed)
    frame, weights = with_gaps(forward_sample(truth, 12, seed), rng, 0.3), rng.random(12)
    first, second = (
        bnet.fit(truth, frame, alpha=1, sample_weight=weights, max_iter=n, tol=0) for n in (1, 2)
    )
    counts, log_likelihood = reference.expected_counts(first, frame.to_dict("records"), weights)
    assert second.em_trace.log_likelihood[1] == approx(log_likelihood, abs=1e-10)
    for table in second.tables:
        keys = product(*map(second.states, (*table.parents, table.name)))
        assert table.counts.ravel() == approx([counts[table.name][key] for key in keys], abs=1e-12)


@pytest.mark.filterwarnings("ignore:EM stopped", "ignore:No data decides")
@settings(max_examples=30)
@given(seeds, st.sampled_from([0, 1]), st.booleans())
def test_the_objective_never_falls(seed, alpha, hide):
    truth, rng = random_network(seed, zeros=0.2), np.random.default_rng(seed)
    frame = with_gaps(forward_sample(truth, 60, seed), rng, 0.3)
    latent = [parent for parent, _ in truth.graph.edges][:hide]
    net = bnet.fit(truth, frame, alpha, latent=latent, restarts=1, max_iter=40)
    trace = net.em_trace
    assert np.isfinite(trace.objective).all()
    assert (np.diff(trace.objective) > -1e-9).all()
    log_prior = sum(np.log(table.values).sum() for table in net.tables) if alpha else 0
    reached = net.log_likelihood(frame.drop(columns=latent)).sum() + log_prior
    assert reached > trace.objective[-1] - 1e-9


def test_em_undoes_the_bias_of_gaps_that_depend_on_other_cells():
    truth = BayesianNetwork([binary("A", 0.3), binary("B", [0.1, 0.9], "A")])
    frame = forward_sample(truth, 50_000)
    frame["A"] = frame["A"].mask((frame["B"] == "y") & (frame.index % 10 > 0))
    assert bnet.fit(AB, frame)["A"]["y"] == approx(0.3, abs=0.01)
    assert bnet.fit(AB, frame, missing="available")["A"]["y"] < 0.15


@pytest.fixture(scope="module")
def mixture():
    truth, _ = hub([(0.1, 0.8), (0.2, 0.9), (0.7, 0.1), (0.3, 0.6), (0.85, 0.2)])
    return truth, forward_sample(truth, 20_000).drop(columns="C")


def test_a_hidden_variable_is_recovered(mixture):
    truth, frame = mixture
    net = bnet.fit(truth.graph, frame, latent={"C": 2})
    assert net.states("C") == (0, 1)
    assert sorted(net["C"].values) == approx([0.3, 0.7], abs=0.02)
    assert net.log_likelihood(frame).sum() >= truth.log_likelihood(frame).sum()


def test_the_same_seed_gives_the_same_tables_in_any_order(mixture):
    truth, frame = mixture
    edges = list(truth.graph.edges)
    net = bnet.fit(edges, frame, latent={"C": NY})
    again = bnet.fit(edges[::-1], frame.iloc[::-1, ::-1], latent={"C": NY})
    for name in net.variables:
        assert again[name].values == approx(net[name].values, abs=1e-12)
    assert bnet.fit(edges, frame, latent={"C": NY}, seed=1).em_trace != net.em_trace


@pytest.mark.filterwarnings("ignore:EM stopped")
def test_restarts_keep_the_best_run(mixture):
    truth, frame = mixture
    fits = [
        bnet.fit(truth.graph, frame, latent={"C": 2}, max_iter=3, restarts=n) for n in (0, 3, 12)
    ]
    few, more, most = (net.em_trace.objective[-1] for net in fits)
    assert few <= more <= most
    assert few < most


def test_a_prior_network_keeps_the_meaning_of_hidden_states(mixture, tmp_path):
    truth, frame = mixture
    net = bnet.fit(truth, frame[:10_000], latent="C", prior_weight=5)
    assert net["C"]["y"] == approx(0.7, abs=0.02)
    net.save(tmp_path / "net.json")
    updated = bnet.update(bnet.load(tmp_path / "net.json"), frame[10_000:])
    assert updated["C"].counts.sum() == approx(20_000)
    assert updated["C"]["y"] == approx(0.7, abs=0.02)


def test_a_priors_zeros_stay_unless_the_data_needs_them():
    prior = BayesianNetwork(
        [binary("A", 0.5), binary("B", [0, 0.5], "A"), binary("C", [0, 1], "B")]
    )
    assert bnet.fit(prior, words("ABC: n?? ?yy"), prior_weight=1)["B"]["n"]["y"] == 0
    net = bnet.fit(prior, words("ABC: n?y"), prior_weight=1)
    assert net["B"].counts.sum() == approx(1)
    assert net.probability({"A": "n", "C": "y"}) > 0


def test_update_adds_expected_counts_and_drops_no_row():
    first = bnet.fit(AB, words("AB: nn nn ny yy yy"), alpha=0)
    net = bnet.update(first, words("AB: y? ?n ?n"))
    assert net["A"].counts == approx([5, 3], abs=1e-5)
    assert net["B"]["n"]["y"] == approx(0.2, abs=1e-6)
    assert bnet.update(first, words("AB: ??"))["B"].counts.sum() == approx(6)


def test_em_does_not_underflow_on_wide_rows():
    truth, _ = hub([(0.3, 0.6)] * 1200)
    frame = forward_sample(truth, 40)
    net = bnet.fit(truth, frame.assign(C=frame["C"].mask(frame.index % 2 > 0)))
    assert net["C"].counts == approx(frame["C"].value_counts()[NY].to_numpy(), abs=1e-6)


def test_a_few_whole_rows_that_fit_closely_do_not_mislead_em():
    rng = np.random.default_rng(0)
    x = rng.normal(size=60)
    y = 100 * rng.normal(size=60)
    y[:4] = x[:4] + 0.01 * rng.normal(size=4)
    x[4:30] = y[30:] = np.nan
    net = bnet.fit([("x", "y")], {"x": x, "y": y}, transform=False)
    assert net.em_trace.converged
    assert net["x"].sd == approx(np.nanstd(x), rel=0.3)


def test_a_call_without_max_iter_does_not_advise_it(monkeypatch):
    monkeypatch.setattr(em, "MAX_ITER", 1)
    with pytest.warns(bnet.BnetWarning, match="EM stopped after 1 iterations") as caught:
        bnet.learn(words(GAPS))
    assert not any("max_iter" in str(warning.message) for warning in caught)


def test_stopping_early_is_reported():
    with pytest.warns(bnet.BnetWarning, match="max_iter=2"):
        trace = bnet.fit(AB, words(GAPS), max_iter=2).em_trace
    assert (trace.iterations, trace.converged) == (2, False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no column 'A'"),
        ({"latent": "A"}, "latent={'A': "),
        ({"latent": {"Aa": 2}}, "Did you mean 'A'"),
        ({"latent": {"A": 0}}, "number of states"),
        ({"latent": {"A": 10**12}}, "needs .* of memory"),
        ({"latent": {"B": 2}}, "'B' has no child"),
        ({"latent": {"A": 2}, "missing": "available"}, "No row has the hidden 'A'"),
        ({"latent": {"A": 2}, "max_iter": 0}, "max_iter"),
    ],
)
def test_bad_hidden_variables(options, message):
    with pytest.raises(bnet.BnetError, match=message):
        bnet.fit(AB, pd.DataFrame({"B": NY}), **options)


def test_hidden_states_that_the_prior_does_not_tell_apart_are_still_found(mixture):
    truth, frame = mixture
    flat, _ = hub([(0.5, 0.5)] * 5, prior=0.5)
    for net in [
        bnet.fit(flat, frame, prior_weight=2, latent="C"),
        bnet.fit(truth, frame, prior_weight=0, latent="C"),
        bnet.fit(truth, frame.assign(C=None)),
    ]:
        assert sorted(net["C"].values) == approx([0.3, 0.7], abs=0.02)


def test_a_rare_configuration_converges_beside_many_other_rows():
    weights = [1e8, 1e8, 1, 0.001, 3, 1000]
    net = bnet.fit(AB, words("AB: nn ny yn ?n yy y?"), alpha=0, sample_weight=weights)
    assert net["B"]["y"]["y"] == approx(0.75, abs=1e-3)


def test_update_reads_a_column_for_a_variable_that_was_hidden(mixture):
    truth, frame = mixture
    net = bnet.fit(truth, frame[:100], latent="C", prior_weight=5)
    added = bnet.update(net, frame[:50].assign(C="n"))["C"].counts - net["C"].counts
    assert added == approx([50, 0])
