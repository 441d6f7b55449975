import numpy as np
import pytest
from hypothesis import given as for_all
from hypothesis import settings
from pytest import approx

import bnet
from bnet import CPT, BayesianNetwork
from tests import reference
from tests.generate import network_on
from tests.inference.diagnosis.cases import ASIA, MIXED, question
from tests.small import seeds


def moved(net, entry, value):
    """The network with one entry changed, and the rest of its row giving way."""
    table = net[entry.variable]
    values, place = table.values.copy(), table.states.index(entry.state)
    row = values[tuple(v.index(s) for v, s in zip(table.parent_variables, entry.row, strict=True))]
    row[place] = 0
    rest = row / row.sum() if row.any() else (np.arange(len(row)) != place) / (len(row) - 1)
    row[:] = rest * (1 - value)
    row[place] = value
    return net.replace(CPT.from_variables(table.variable, table.parent_variables, values))


def check_sensitivity(rng, net, name, evidence, entries=8):
    state = net.states(name)[-1]
    frame, before = net.sensitivity(name, state, **evidence), net.query(name, **evidence)
    tables = [table for table in net.tables if isinstance(table, CPT)]
    assert len(frame) == sum(t.values.size // (2 if len(t.states) == 2 else 1) for t in tables)
    is_binary = [len(net.states(variable)) == 2 for variable in frame["variable"]]
    assert (frame["value"][is_binary] <= 0.5).all()
    assert (
        frame["derivative"]
        .abs()
        .round(8)
        .mask(frame["value"].isin([0, 1]), -1)
        .is_monotonic_decreasing
    )
    leader = next(s for s, p in before.items() if p > max(before.values()) - 1e-9)

    def at(value):
        try:
            return moved(net, entry, value).query(name, **evidence)
        except bnet.ImpossibleEvidence:
            return before

    for entry in frame.iloc[rng.permutation(len(frame))[:entries]].itertuples():
        if len(net.states(entry.variable)) == 1:
            assert entry.derivative == 0
            continue
        step = 1e-6 * (1 if entry.value < 0.5 else -1) / (1 + abs(entry.derivative))
        near, far = (at(entry.value + n * step)[state] - before[state] for n in (1, 2))
        assert entry.derivative == approx((4 * near - far) / (2 * step), rel=1e-6, abs=1e-6)
        shift = 0.1 * min(entry.value, 1 - entry.value)
        ends = sorted(at(entry.value + sign * shift)[state] for sign in (-1, 1))
        assert [entry.low, entry.high] == approx(ends, abs=1e-9)
        if np.isnan(entry.threshold):
            assert all(at(end)[leader] > max(at(end).values()) - 1e-6 for end in (1e-7, 1 - 1e-7))
        else:
            tied = at(entry.threshold)
            assert [tied[leader], tied[entry.becomes]] == approx([max(tied.values())] * 2)


@settings(max_examples=20)
@for_all(seeds)
def test_derivatives_and_thresholds(route, seed):
    rng, net, evidence = question(seed)
    name = net.variables[0]
    if reference.query(net, [name], **evidence) is None:
        with pytest.raises(bnet.ImpossibleEvidence):
            net.sensitivity(name, net.states(name)[0], **evidence)
    else:
        check_sensitivity(rng, net, name, evidence)


def test_every_entry_of_asia_and_a_measured_finding():
    rng = np.random.default_rng(0)
    check_sensitivity(rng, ASIA, "lung", {"given": {"xray": "yes", "smoke": "no"}}, entries=18)
    check_sensitivity(rng, MIXED, "D", {"given": {"X": 1.5}})


def test_entries_of_0_or_1_come_last_and_shade_nothing():
    both = {(a, b): float(a and b) for a in (True, False) for b in (True, False)}
    net = BayesianNetwork([CPT("a", 0.1), CPT("b", 0.2), CPT("both", both, parents=["a", "b"])])
    frame = net.sensitivity("both", True)
    assert frame["variable"].tolist() == ["a", "b", *["both"] * 4]
    assert frame["derivative"][:2].tolist() == approx([0.2, 0.1])
    assert frame["derivative"].max() == approx(0.9 * 0.8)
    source = net.draw(shade=frame).source
    assert [line.split()[0] for line in source.splitlines() if "#a63603" in line] == ["a"]


def test_derivatives_survive_evidence_that_underflows():
    net = network_on({"c": []} | {f"x{i}": ["c"] for i in range(2)})
    likely = {"s0": {"s0": 0.001, "s1": 0.999}, "s1": {"s0": 0.002, "s1": 0.998}}
    unlikely = {"s0": likely["s1"], "s1": likely["s0"]}
    net = net.replace(*(CPT(f"x{i}", [likely, unlikely][i % 2], "c") for i in range(400)))
    frame = net.sensitivity("c", "s0", {f"x{i}": "s0" for i in range(400)})
    [(state, derivative)] = frame.query("variable == 'c'")[["state", "derivative"]].to_numpy()
    assert derivative == approx(1 if state == "s0" else -1)


def test_sensitivity_refuses_what_memory_cannot_hold():
    states = list(range(500))
    child = CPT.from_array("B", np.eye(500), states, {"A": states})
    net = BayesianNetwork([CPT("A", dict.fromkeys(states, 0.002)), child])
    with pytest.raises(bnet.TooLarge, match="Sensitivity needs"):
        net.sensitivity("B", 0)
