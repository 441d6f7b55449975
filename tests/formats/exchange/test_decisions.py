"""Influence diagrams are read and written, with the same expected utility everywhere."""

import re

import numpy as np
import pytest

import bnet
from bnet import CPT, Decision, DecisionNetwork, Utility
from tests.formats.exchange.test_kept_text import GENIE
from tests.formats.samples import edited, loaded, refusal, reloaded

FORMATS = ["a.xml", "a.net", "a.xdsl", "a.dne"]
UMBRELLA = """\
<smile version="1.0" id="a"><nodes>
<cpt id="Sky"><state id="wet"/><state id="dry"/><probabilities>0.3 0.7</probabilities></cpt>
<decision id="Take"><state id="yes"/><state id="no"/></decision>
<utility id="Mood"><parents>Sky Take</parents><utilities>80 0 90 100</utilities></utility>
<utility id="Cost"><parents>Take</parents><utilities>-1 0</utilities></utility>
</nodes></smile>
"""


def repair():
    """The repair must remember the report, though it has no edge from it."""
    rng = np.random.default_rng(1)
    wear, report, test = ["<1", ">=1"], ["好", "very bad"], [True, False]
    given = {"磨损": wear, "Test it": test}
    return DecisionNetwork(
        [
            CPT.from_array("磨损", [0.6, 0.4], wear, cuts=[1]),
            Decision("Test it", test),
            CPT.from_array("Report", [[[0.9, 0.1], [1, 0]], [[0.2, 0.8], [1, 0]]], report, given),
            Decision("Order", [0, 1], parents=["Report"]),
            Decision("Repair", ["now", "later"], parents=["Order"]),
            Utility("Fee", {True: -2, False: 0}, parents=["Test it"]),
            Utility.from_array("Stock", rng.normal(-30, 9, 2), {"Order": [0, 1]}),
            Utility.from_array(
                "Run", [[0, 50], [40, -90]], {"磨损": wear, "Repair": ["now", "later"]}
            ),
            Utility("Base", 7),
        ]
    )


@pytest.mark.parametrize("name", FORMATS)
def test_a_diagram_comes_back(tmp_path, name):
    back = reloaded(repair(), tmp_path / name)
    assert back.record.nodes == repair().record.nodes
    first = (tmp_path / name).read_bytes()
    back.save(tmp_path / name)
    assert (tmp_path / name).read_bytes() == first


@pytest.mark.parametrize("name", ["a.bif", "a.uai"])
def test_a_format_without_decisions_refuses(tmp_path, name):
    with pytest.raises(bnet.FormatError, match=r"cannot hold decisions\. Save as \.json"):
        repair().save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def agrum_utility(path):
    gum = pytest.importorskip("pyagrum")
    diagram = gum.loadID(str(path))
    solver = gum.ShaferShenoyLIMIDInference(diagram)
    solver.makeInference()
    return solver.MEU()["mean"]


def test_pyagrum_finds_the_same_expected_utility(tmp_path):
    net = DecisionNetwork(list(repair().record.nodes.values())[:-1])  # it fails on a constant
    net.save(tmp_path / "a.bifxml")
    assert agrum_utility(tmp_path / "a.bifxml") == pytest.approx(net.solve().expected_utility)


@pytest.mark.filterwarnings("ignore:.*cannot carry")
@pytest.mark.parametrize(
    "name",
    [
        "xmlbif/refuse_oil_wildcatter.xml",
        "net/refuse_mildew_decision.net",
        "xdsl/refuse_farm_decision.xdsl",
        "dne/refuse_cost_of_testing.dne",
    ],
)
def test_diagrams_from_real_tools(reference_data, tmp_path, name):
    net = bnet.load(reference_data / "formats" / name)
    right = net.solve().expected_utility
    assert "oil" not in name or right == pytest.approx(22.5)
    for other in FORMATS:
        assert reloaded(net, tmp_path / other).record.nodes == net.record.nodes
    net.save(tmp_path / "a.bifxml")
    assert agrum_utility(tmp_path / "a.bifxml") == pytest.approx(right)


def test_weighted_sums_of_utilities(tmp_path):
    assert loaded(tmp_path / "a.xdsl", UMBRELLA).solve().expected_utility == pytest.approx(86)
    sums = (
        '<mau id="Both"><parents>Mood Cost</parents><weights>0.5 4</weights></mau>'
        '<mau id="All"><parents>Both Cost</parents><weights>2 1</weights></mau></nodes>'
    )
    layout = '<extensions><genie><node id="All"><name>Total</name></node></genie></extensions>'
    path = tmp_path / "a.xdsl"
    net = loaded(path, edited(UMBRELLA, "</nodes>", sums + layout))
    assert net.solve().expected_utility == pytest.approx(87 - 9)

    tip = bnet.Utility("All", dict.fromkeys(net["Take"].options, 1), ["Take"])
    changed = net.rename({"Cost": "Price"}).replace(tip)
    assert reloaded(changed, path) == changed
    for kept in ("<parents>Both Price</parents>", "<utilities>-1.0 0.0<", "<name>Total</name>"):
        assert kept in path.read_text("utf-8")
    with pytest.warns(bnet.BnetWarning, match="sums of utilities"):
        assert reloaded(net.remove("Cost"), path) == net.remove("Cost")


@pytest.mark.parametrize(
    ("old", "new", "culprit"),
    [
        ("<parents>Take</parents><utilities>-1 0", "<parents>Mood</parents><utilities>1", "child"),
        ("</nodes>", '<decision id="B"><state id="b"/></decision></nodes>', "have no order"),
        ("-1 0", "nan 0", "line 5: .*'Cost'"),
        ("-1 0", "-1", "line 5: .*'Cost'.*needs 2 numbers"),
        ('id="Sky"', 'id="Sky" dynamic="plate"', "outside the temporal plate"),
    ],
)
def test_a_diagram_that_is_wrong(tmp_path, old, new, culprit):
    with pytest.raises(bnet.FormatError, match=culprit):
        loaded(tmp_path / "a.xdsl", edited(UMBRELLA, old, new))
    assert refusal(tmp_path / "a.xdsl", edited(UMBRELLA, old, new)).startswith(", line ")


def test_decisions_added_to_a_file_keep_its_text(tmp_path):
    net = loaded(tmp_path / "a.xdsl", GENIE)
    gain = Utility("Gain", {"loud": -1, "quiet": 0}, parents=["Noise"])
    diagram = DecisionNetwork([net, Decision("Worn", ["yes", "no"]), gain])
    assert reloaded(diagram, tmp_path / "a.xdsl").record.nodes == diagram.record.nodes
    text = (tmp_path / "a.xdsl").read_text()
    assert all(part in text for part in ['<decision id="Worn">', "ff0000", "<submodel"]), text
    assert "fault=" not in text


@pytest.mark.parametrize(
    ("kind", "pattern", "downwards"),
    [
        ("net", r"position = \((\S+) (\S+)\)", -1),
        ("dne", r"center = \((\S+), (\S+)\)", 1),
        ("xdsl", r"<position>(\S+) (\S+) ", 1),
    ],
)
def test_added_nodes_are_placed_below_the_authors(tmp_path, kind, pattern, downwards):
    path = tmp_path / f"pump.{kind}"
    bnet.BayesianNetwork([bnet.CPT("worn", 0.2)]).describe("worn", position=(90, 70)).save(path)
    repair = bnet.Decision("repair", ["yes", "no"], parents=["worn"])
    cost = bnet.Utility("cost", {"yes": -1, "no": 0}, parents=["repair"])
    choice = bnet.DecisionNetwork([bnet.load(path), repair, cost])
    choice.save(path)
    heights = [int(y) for _, y in re.findall(pattern, path.read_text("utf-8"))]
    assert [height - heights[0] for height in heights] == [0, 100 * downwards, 200 * downwards]
    assert min(heights) > 0
    positions = [bnet.load(path).info[name].position for name in ("worn", "repair", "cost")]
    assert positions == [(90, 70), None, None]
