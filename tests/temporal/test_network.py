"""Defining, sampling, tracking, drawing and saving networks over time, and what is refused."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import bnet
from bnet import CPT, DynamicNetwork, Gaussian
from bnet.datasets import umbrella
from tests.small import run_python
from tests.temporal.random_networks import as_row, findings, random_dynamic, with_gaps

FOLLOWS = {True: 0.8, False: 0.3}
LASTS = CPT("A", FOLLOWS, parents=["A[t-1]"])


@pytest.mark.parametrize(
    ("first", "step", "message"),
    [
        ([], [CPT("A", FOLLOWS, ["B"]), CPT("B", FOLLOWS, ["A"])], "cycle within one step"),
        ([CPT("A", FOLLOWS, ["B"])], [LASTS, CPT("B", FOLLOWS, ["A"])], "cycle within one step"),
        ([], [LASTS], r"'A' looks back to 'A\[t-1\]'.*Give it a first table"),
        ([CPT("A", 0.5)], [CPT("A", FOLLOWS, ["A[t+1]"])], "in an earlier step is written as"),
        ([CPT("A", 0.5)], [CPT("A", FOLLOWS, ["A[t-5000]"])], "more than 1,000 steps"),
        ([CPT("A", 0.5), CPT("A", 0.2)], [LASTS], "two first tables"),
        ([CPT("A", 0.5), CPT("B", 0.2)], [LASTS], "none for later steps"),
        ([CPT("A", {"x": 1})], [LASTS], "the same variable at every step"),
        ([LASTS], [LASTS], "looks back too far"),
        ([], [CPT("A[t-1]", 0.5)], "lies in the past"),
        ([], [], "at least one table"),
    ],
)
def test_faulty_definitions(first, step, message):
    with pytest.raises(bnet.InvalidStructure, match=message):
        DynamicNetwork(first, step)


def test_the_order_of_a_first_tables_states_does_not_matter():
    swapped = DynamicNetwork([CPT.from_array("A", [0.9, 0.1], [True, False])], [LASTS])
    assert swapped.forecast("A", pd.DataFrame({"A": []}))["True"].item() == pytest.approx(0.9)


def test_an_impossible_step_is_named_and_leaves_a_tracker_as_it_was():
    net = DynamicNetwork([CPT("A", 0.5)], [CPT("A", {True: 1.0, False: 0.5}, ["A[t-1]"])])
    rows = pd.DataFrame({"A": [True, False, None, True, False], "unit": list("abaaa")})
    for ask in (net.log_likelihood, net.most_probable, lambda *a, **k: net.forecast("A", *a, **k)):
        with pytest.raises(bnet.ImpossibleEvidence, match=r"to row 4: .* rules out A=False"):
            ask(rows, sequence="unit")
    tracker = net.tracker().update({"A": True})
    with pytest.raises(bnet.ImpossibleEvidence, match="step 1"):
        tracker.update({"A": False})
    assert (tracker.steps, tracker.query("A", ahead=2)[True]) == (1, 1)


def switching():
    rows = {s: {"intercept": 2 * s, "sd": 1, "weights": {"X[t-1]": 0.5}} for s in (False, True)}
    return DynamicNetwork(
        [CPT("A", 0.5), Gaussian("X", 0, 1)], [LASTS, Gaussian("X", rows, parents=["A"])]
    )


def test_a_switching_model_is_refused_and_its_forecast_can_be_sampled():
    net, rows = switching(), {"X": [0.3, 2.5, 3.0]}
    with pytest.raises(bnet.InvalidArgument, match="would grow with every step"):
        net.filter("A", {"X": [0.3, None, 3.0]})
    with pytest.raises(bnet.InvalidArgument, match="would grow with every step"):
        net.forecast("X", {"X": [0.3, None, 3.0]})
    exact = net.unroll(5).query("X[4]", {f"X[{time}]": x for time, x in enumerate(rows["X"])})
    estimate = net.forecast("X", rows, 2, method="sampling", samples=3000).iloc[-1]
    assert_allclose(estimate, [exact.mean, exact.sd], atol=0.1)


@pytest.mark.parametrize("seed", range(12))
def test_forecasts_under_switching_have_the_moments_of_the_unrolled_mixture(seed):
    net = random_dynamic(seed, discrete=2, gaussians=2, zeros=seed % 3 == 0)
    rows = with_gaps(net, seed % 4, seed, kept=["G0", "G1"] if seed % 2 else ["D1"])
    unrolled = net.unroll(len(rows) + 2)
    for name in ["G0", "G1"]:
        ahead = [f"{name}[{len(rows) + time}]" for time in range(2)]
        expected = [as_row(unrolled.query(each, findings(rows))) for each in ahead]
        assert_allclose(net.forecast(name, rows, 2), expected, atol=1e-9)


def test_a_switching_forecast_of_a_panel_is_that_of_each_sequence():
    net = random_dynamic(1, discrete=2, gaussians=2)
    rows = net.sample(4, sequences=6, seed=0).drop(index=[1, 2, 3])
    rows.loc[[11, 14], "D0"] = None
    each = [net.forecast("G1", part, 3) for _, part in rows.groupby("sequence")]
    together = net.forecast("G1", rows, 3, sequence="sequence")
    assert_allclose(together[["mean", "sd"]], pd.concat(each))


@pytest.mark.parametrize("shape", [{"discrete": 3}, {"discrete": 1, "gaussians": 2, "switches": 0}])
def test_sampled_forecasts_approach_exact_ones(shape):
    net = random_dynamic(4, **shape)
    rows = with_gaps(net, 3, seed=1).iloc[:, :2]
    for name in net.variables[1:]:
        estimate = net.forecast(name, rows, 2, method="sampling", samples=1500)
        assert_allclose(estimate, net.forecast(name, rows, 2), atol=0.06, rtol=0.1)


def test_samples_follow_the_tables_and_the_seed():
    net = random_dynamic(2, discrete=2, gaussians=1)
    rows = net.sample(3, sequences=2000, seed=0)
    beliefs = net.unroll(3).marginals()
    for time in range(3):
        step = rows[time::3]
        assert (step["D1"] == 0).mean() == pytest.approx(beliefs[f"D1[{time}]"][0], abs=0.04)
        assert step["G0"].std() == pytest.approx(beliefs[f"G0[{time}]"].sd, rel=0.08)
    reordered = DynamicNetwork(net.first[::-1], net.step[::-1])
    assert reordered.sample(5, seed=1)[list(net)].equals(net.sample(5, seed=1))


def test_too_many_linked_unknowns_are_refused_at_once():
    names = [f"A{i}" for i in range(60)]
    step = [CPT(name, FOLLOWS, [f"{name}[t-1]"]) for name in names]
    any_of = CPT.noisy_or("Alarm", dict.fromkeys(names, 0.1), states=[False, True])
    net = DynamicNetwork([CPT(name, 0.5) for name in names], [*step, any_of])
    with pytest.raises(bnet.TooLarge, match="one step"):
        net.filter("A0", {"Alarm": [True, True]})
    # With a few gaps at a time, the same network is small, and its gate needs no table.
    rows = net.sample(3, seed=0).astype(object)
    rows.loc[1, ["A0", "A1", "A2"]] = None
    given = {
        f"{n}[{t}]": rows.loc[t, n] for n in net for t in range(3) if rows.loc[t, n] is not None
    }
    assert net.smooth("A0", rows)["True"][1] == pytest.approx(
        net.unroll(3).query("A0[1]", given)[True]
    )


@pytest.mark.parametrize("kind", [pl.DataFrame, pa.table])
def test_other_frames_come_back_as_they_came(kind):
    rows = {"town": ["a", "b", "a"], "Umbrella": [True, False, None]}
    net = umbrella()
    for ask in (
        lambda frame: net.smooth("Rain", frame, sequence="town"),
        lambda frame: net.forecast("Rain", frame, 2, sequence="town"),
        lambda frame: net.most_probable(frame, sequence="town"),
    ):
        found = ask(kind(rows))
        assert type(found) is type(kind(rows))
        assert pl.DataFrame(found).to_dict(as_series=False) == ask(pd.DataFrame(rows)).to_dict(
            "list"
        )


def test_no_rows():
    net, empty = umbrella(), pd.DataFrame({"Umbrella": []})
    assert net.filter("Rain", empty).shape == net.most_probable(empty).shape == (0, 2)
    assert net.sample(0).shape == (0, 2)
    assert net.log_likelihood(empty).shape == (0,)


def test_a_tracker_does_not_grow_and_can_be_pickled():
    tracker = umbrella().tracker()
    sizes = [len(pickle.dumps(tracker.update({"Umbrella": True}))) for _ in range(30)]
    assert sizes[-1] == sizes[5]
    assert pickle.loads(pickle.dumps(tracker)).query("Rain") == tracker.query("Rain")


def test_cuts_and_transforms_give_the_numbers_of_a_plain_network():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"Cost": random.lognormal(size=300), "Age": random.normal(size=300)})
    rows["Old"] = rows["Age"] + random.normal(size=300) > 0
    plain = bnet.fit([("Age", "Old"), ("Old", "Cost")], rows)
    assert plain["Cost"].transform
    net, few = DynamicNetwork(step=plain.tables), rows[:4]
    assert_allclose(net.log_likelihood(few), plain.log_likelihood(few))
    for name in ("Cost", "Age"):
        others = few.drop(columns=name)
        assert_allclose(
            net.filter(name, others, numbers=True), plain.query_rows(name, others, numbers=True)
        )
    tracker = net.tracker().update(few.to_dict("records")[0])
    assert tracker.log_likelihood == pytest.approx(plain.log_likelihood(few)[0])


def test_json_keeps_everything(tmp_path):
    net = random_dynamic(1, discrete=2, gaussians=2, switches=1)
    rows = net.sample(30, sequences=5, seed=0)
    edges = [("G0[t-2]", "D0"), ("G0[t-1]", "G0"), ("H[t-1]", "H"), ("H", "G1")]
    fitted = bnet.fit_dynamic(edges, rows, "sequence", {"H": 2}, tol=0.1, restarts=0)
    for original in (net, fitted, DynamicNetwork(step=[CPT("雨", 0.5)])):
        original.save(tmp_path / "net.json")
        loaded = bnet.load(tmp_path / "net.json")
        assert (loaded, loaded.info, loaded.em_trace) == (
            original,
            original.info,
            original.em_trace,
        )
        assert loaded.sample(4, seed=0).equals(original.sample(4, seed=0))


def test_plots():
    days = {"Umbrella": [True, False, True]}
    axes = umbrella().plot("Rain", days, smooth=True, forecast=2).axes[0]
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["False", "True"]
    walk = DynamicNetwork([Gaussian("X", 0, 1)], [Gaussian("X", 1, 1, {"X[t-1]": 1})])
    line = walk.plot("X", {"X": [3.0, None]}, forecast=1).axes[0].lines[0]
    assert_allclose(line.get_ydata(), [3, 4, 5])


def test_a_first_answer_waits_for_no_compiler(tmp_path):
    code = """
import sys, bnet
net = bnet.datasets.umbrella()
net.tracker().update({"Umbrella": True}).query("Rain")
print("pandas" in sys.modules, end=" ")
net.smooth("Rain", net.sample(100, seed=0)[["Umbrella"]])
print("numba" in sys.modules)
"""
    assert run_python(code, tmp_path).decode().split() == ["False", "False"]


def test_removing_a_variable_leaves_the_answers_about_the_others():
    step = [LASTS, CPT("B", FOLLOWS, ["A[t-2]"]), CPT("C", FOLLOWS, ["B"])]
    net = DynamicNetwork([CPT("A", 0.5), CPT("B", 0.1)], step)
    rows = {"C": [True, False, None, True, True]}
    smaller = net.remove("B")
    assert smaller["C"].parents == ("A[t-2]",)
    assert_allclose(smaller.smooth("A", rows), net.smooth("A", rows))
    assert_allclose(smaller.log_likelihood(rows), net.log_likelihood(rows))
    assert net.remove(["B", "C"]) == DynamicNetwork([CPT("A", 0.5)], [LASTS])
    with pytest.raises(bnet.InvalidStructure, match="'A': it carries the past to 'B'"):
        net.remove("A")
    assert smaller.replace(CPT("C", 0.5)).remove("A").variables == ("C",)
