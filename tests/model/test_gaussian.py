import numpy as np
import pytest

import bnet
from bnet import CPT, BayesianNetwork, Gaussian

COIN = CPT("C", {"a": 0.5, "b": 0.5})
ROWS = {"b": {"intercept": 2, "sd": 3, "weights": {"X": 4}}, "a": {"sd": 1}}


def test_rows_follow_their_labels_and_omitted_numbers_are_zero():
    net = BayesianNetwork([COIN, Gaussian("X", sd=1), Gaussian("Y", ROWS, parents=["X", "C"])])
    table = net["Y"]
    assert table.parents == ("C", "X")
    assert table.values.tolist() == [[0, 1, 0], [2, 3, 4]]
    assert table["b"] == ROWS["b"]
    assert table.to_frame().loc["b", "weight of X"] == 4
    assert (net["X"].intercept, net["X"].sd, net["X"].weights) == (0, 1, {})
    assert "(Gaussian)" in repr(net)
    with pytest.raises(ValueError, match="read-only"):
        table.sd[0] = 5


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Gaussian("X"), "sd, is left out"),
        (lambda: Gaussian("X", sd=0), "sd above 0"),
        (lambda: Gaussian("X", np.inf, sd=1), "intercept is inf"),
        (lambda: Gaussian("X", "1", sd=1), "not a number"),
        (lambda: Gaussian("X", sd=1, weights={"X": 1}), "its own parent"),
        (lambda: Gaussian("X", sd=1, weights=[1]), "parent: weight"),
        (lambda: Gaussian("X", sd=1, parents=["C"]), "neither for 'C'"),
        (lambda: Gaussian("X", {"a": {"sd": 1}}), "needs parents="),
        (lambda: Gaussian("X", {"a": {"sd": 1}}, sd=1, parents="C"), "in each row"),
        (lambda: Gaussian("X", {"a": {"mean": 1, "sd": 1}}, parents="C"), "C='a': 'mean'"),
        (lambda: Gaussian("X", {"a": {"sd": 1}, "b": {"sd": -1}}, parents="C"), "C='b'"),
        (lambda: Gaussian("X", {"a": 1}, parents="C"), "must map each state"),
    ],
)
def test_bad_tables(make, message):
    with pytest.raises(bnet.BnetError, match=message):
        make()


@pytest.mark.parametrize(
    ("child", "message"),
    [
        (CPT("D", {"low": {"y": 1}, "high": {"y": 1}}, parents="X"), "cuts="),
        (Gaussian("Y", sd=1, weights={"C": 1}), "which is discrete"),
        (Gaussian("Y", {"low": {"sd": 1}}, parents="X"), "which is continuous"),
        (Gaussian("Y", {"a": {"sd": 1}}, parents="C"), "no row for C='b'"),
        (Gaussian("Y", sd=1, weights={"Z": 1}), "has no table"),
    ],
)
def test_parents_of_the_wrong_kind(child, message):
    with pytest.raises(bnet.BnetError, match=message):
        BayesianNetwork([COIN, Gaussian("X", sd=1), child])
