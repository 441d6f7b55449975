"""Measurements come out of the command as numbers."""

import numpy as np
import pandas as pd
import pytest

import bnet


@pytest.fixture
def sweet(ok):
    ok("fit melons.csv --edge 含糖率->好瓜 --edge 好瓜->色泽 --discretize 含糖率=0.2 -o sweet.json")
    return bnet.load("sweet.json")


def test_a_query_adds_the_mean_and_sd(sweet, ok, as_json):
    belief = sweet.query("含糖率", {"好瓜": "是"})
    command = "query sweet.json 含糖率 --given 好瓜=是"
    found = as_json(command)["含糖率"]
    assert (found["mean"], found["sd"]) == pytest.approx((belief.mean, belief.sd))
    assert ok(command).startswith(f"Mean {belief.mean:.6g}, sd {belief.sd:.6g}\n")
    assert f"{belief.mean:.6g}" in ok("query sweet.json --given 好瓜=是")


def test_a_prediction_adds_them_or_gives_only_them(sweet, as_json):
    command = "predict sweet.json new.csv --target 含糖率"
    both, alone = as_json(command)[0], as_json(f"{command} --numbers")[0]
    mean = sweet.query("含糖率", {"色泽": "青绿"}).mean
    assert both["含糖率_mean"] == alone["含糖率_mean"] == pytest.approx(mean)
    assert "含糖率_predicted" in both.keys() - alone.keys()


def test_a_sample_has_numbers_or_intervals(sweet, as_json):
    command = "sample sweet.json -n 50 --seed 0"
    assert all(0.042 <= row["含糖率"] <= 0.46 for row in as_json(command))
    assert {row["含糖率"] for row in as_json(f"{command} --intervals")} == {"<0.2", ">=0.2"}


def test_a_format_without_transforms_names_the_flag(ok, refused):
    pd.DataFrame(np.random.default_rng(0).lognormal(size=(300, 2)), columns=["a", "b"]).to_csv(
        "amounts.csv", index=False
    )
    assert "--no-transform" in refused("fit amounts.csv --edge a->b -o amounts.net")
    ok("fit amounts.csv --edge a->b --no-transform -o amounts.net")


def test_a_number_that_is_given_says_more_than_its_interval(ok, as_json, refused):
    parts = np.random.default_rng(0).lognormal(3, 1, (400, 2)).round(1) * [1, 0.5]
    rows = pd.DataFrame(parts, columns=["a", "b"]).eval("total = a + b").eval("large = total > 50")
    rows.to_csv("sums.csv", index=False)
    ok("learn sums.csv -o sums.json")
    cut = bnet.load("sums.json")["a"].cuts[0]
    found = as_json(f"query sums.json --given 'a>={cut}' --given a=20 --given b=7.5")
    assert (found["a"]["mean"], found["total"]["mean"]) == pytest.approx((20, 27.5))
    assert "contradicts" in refused(f"query sums.json --given a=20 --given 'a<{cut}'")
