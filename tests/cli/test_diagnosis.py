from pathlib import Path

from pytest import approx

import bnet

ASIA, GIVEN = bnet.datasets.asia(), {"xray": "yes", "smoke": "no"}
TYPED = "--given xray=yes --given smoke=no"


def test_each_ranking_equals_the_librarys(as_json):
    for line, frame, column in [
        ("influence asia.bif lung", ASIA.influence("lung", GIVEN), "influence"),
        (
            "next asia.bif lung --cost tub=9",
            ASIA.next_observation("lung", GIVEN, costs={"tub": 9}),
            "per_cost",
        ),
        ("sensitivity asia.bif lung yes", ASIA.sensitivity("lung", "yes", GIVEN), "derivative"),
    ]:
        ranking = as_json(f"{line} {TYPED}")["ranking"]
        assert [row["variable"] for row in ranking] == frame["variable"].tolist()
        assert [row[column] for row in ranking] == approx(frame[column].tolist())


def test_pictures_and_short_tables(ok, refused):
    text = ok(f"sensitivity asia.bif lung yes {TYPED} --top 2 --plot t.svg --diagram d.svg")
    assert len(text.splitlines()) == 4
    assert "steepest derivative" in Path("d.svg").read_text("utf-8")
    assert "entry raised" in Path("t.svg").read_text("utf-8")
    assert "--plot" in refused("sensitivity asia.bif lung yes --plot t.dot", status=2)
    assert "--cost" in refused("next asia.bif lung --cost 5", status=2)


def test_intervals(ok, as_json):
    ok("fit melons.csv --edge '好瓜->色泽' -o a.json")
    expected = bnet.load("a.json").query("好瓜", interval=0.9).interval
    found = as_json("query a.json --interval 0.9")["好瓜"]["intervals"]
    assert list(map(tuple, found)) == list(expected.values())


def test_spread_sets_low_and_high(as_json, refused):
    ranking = as_json(f"sensitivity asia.bif lung yes {TYPED} --spread 0.5")["ranking"]
    expected = ASIA.sensitivity("lung", "yes", GIVEN, spread=0.5)
    for title in ("low", "high"):
        assert [row[title] for row in ranking] == approx(expected[title].tolist())
    assert "--spread is a share" in refused("sensitivity asia.bif lung yes --spread 2")
