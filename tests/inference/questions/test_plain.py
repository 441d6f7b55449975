"""A query that returns is answered as it was the first time, faults included."""

from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from unittest.mock import Mock

import pytest

import bnet
from bnet import CPT, BayesianNetwork
from bnet.inference.model import Model
from bnet.inference.questions import plain
from tests.generate import forward_sample, full_tables, grid, random_gates
from tests.small import binary, exactly, hub


@pytest.mark.usefixtures("route")
def test_a_known_pattern_still_checks_its_states():
    a = CPT("A", {0: 0.3, 1: 0.7})
    net = BayesianNetwork(
        [a, CPT.from_array("B", [[0.9, 0.1], [0.2, 0.8]], ["n", "y"], {"A": [0, 1]})]
    )
    for _ in range(3):
        assert net.query("B", {"A": 1})["y"] == exactly(0.8)
        assert net.query("B", {"A": "0"})["y"] == exactly(0.1)
        assert net.query("B", {"A": [0, 1]})["y"] == exactly(0.59)
        assert net.query("A", {"B": "y"})[0] == exactly(3 / 59)
        assert net.query("A", {"B": " Y"})[0] == exactly(3 / 59)
        for state in (True, 2):
            with pytest.raises(bnet.UnknownState):
                net.query("B", {"A": state})


@pytest.mark.usefixtures("route")
def test_findings_in_any_order_are_one_pattern(monkeypatch):
    monkeypatch.setattr(plain, "_prepare", prepare := Mock(wraps=plain._prepare))
    net = grid(3, state_count=3)
    for case in forward_sample(net, 4)[["g0_1", "g2_1", "g2_2"]].to_dict("records"):
        expected = net.query(["g1_1"], case).to_numpy()
        for findings in permutations(case.items()):
            assert net.query("g1_1", dict(findings)).to_numpy() == exactly(expected)
    assert prepare.call_count == 1


@pytest.mark.usefixtures("route")
def test_a_known_pattern_still_finds_a_contradiction_in_a_pruned_part():
    net = BayesianNetwork([binary("A", 0.5), binary("B", [0, 1], "A"), binary("Far", 0.4)])
    for _ in range(3):
        assert net.query("Far", {"A": "y", "B": "y"})["y"] == exactly(0.4)
        with pytest.raises(bnet.ImpossibleEvidence):
            net.query("Far", {"A": "n", "B": "y"})


@pytest.mark.usefixtures("route")
def test_a_known_pattern_does_not_underflow():
    net, findings = hub([(1e-200, 2e-200), (2e-200, 1e-200)])
    for states in (findings, dict.fromkeys(findings, "n")) * 3:
        assert net.query("C", states)["y"] == exactly(0.7)


@pytest.mark.parametrize("route", ["compiled"], indirect=True)
def test_threads_do_not_overwrite_each_other_s_kept_tables(route, monkeypatch):
    monkeypatch.setattr(plain, "MOST_CELLS_OF_ANSWERS", 0)
    net = grid(9)
    cases = forward_sample(net, 20)[["g8_8", "g7_8", "g8_6"]].to_dict("records")
    expected = [BayesianNetwork(net.tables).query("g6_6", case)["s0"] for case in cases]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda case: net.query("g6_6", case)["s0"], cases * 10))
    assert found == exactly(expected * 10)


@pytest.mark.parametrize("route", ["compiled"], indirect=True)
def test_known_findings_that_rule_out_a_state_need_no_logarithms(route, monkeypatch):
    """Summed over the findings' states, the total is above 1, which is no sign of underflow."""
    parents = {"A": ["n", "y"], "B": ["n", "y"]}
    either = CPT.from_array("C", [[[1, 0], [0, 1]], [[0, 1], [0, 1]]], ["n", "y"], parents)
    net = BayesianNetwork([binary("A", 0.5), binary("B", 0.5), either])
    monkeypatch.setattr(Model, "log_entries", None)
    for a, b in ["nn", "ny", "yn", "nn"]:
        assert net.query("C", {"A": a, "B": b})["y"] == ("y" in (a, b))


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("seed", range(4))
def test_gates_answer_a_known_pattern_as_their_full_tables_do(seed):
    net = random_gates(seed)
    full = full_tables(net)
    target, *observed = net.variables[::-2]
    for case in forward_sample(full, 4, seed)[observed].to_dict("records"):
        expected = full.query([target], case).to_numpy()
        assert net.query(target, case).to_numpy() == pytest.approx(expected, rel=1e-9, abs=0)
