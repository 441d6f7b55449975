import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bnet
from bnet import CPT, BayesianNetwork
from bnet._support.display import printable
from tests.drawing.reading import single, texts

AWKWARD = [
    *["温度", "my var", "a:b", 'size 5"', "<b>", "a\\n", "(0, 5]", "None", "1", "True"],
    *["\\N", "\\G\\l", "end\\", "\\\\", '\\"', "&amp;", "&#160;", "&", "]]>", "<!-- x -->", "%3"],
    *["node", "node 0", "{a|b}", " ", "  two  spaces ", "a\u00a0b", "it's", "charset=", "🍉"],
]
PIECES = st.sampled_from([*"\\\"'<>&;#[]{}|:%-/ \n\tNGnl", "amp", "温"]) | st.characters()


def check_every_place(name, state, drawn=str):
    """The name is a node, a table's parent and hidden evidence; the state a bar, row and column."""
    child = CPT(f"child of {name}", {state: {"only": 1.0}}, [name])
    net = BayesianNetwork([CPT(name, {state: 1.0}), child])
    title, row, below = drawn(name), [drawn(state)] if state else [], drawn(child.name)
    assert sorted(texts(net.draw())) == sorted([title, below])
    assert sorted(texts(net.draw(beliefs=True, tables=True))) == sorted(
        [title, below, title, *row * 3, *["only", "100%", "1"] * 2]
    )
    part = net.draw(only=child.name, given={name: state})
    assert f"Evidence not shown: {title} (given)." in texts(part)


@pytest.mark.parametrize("text", AWKWARD)
def test_text_stays_text(text, capfd):
    check_every_place(text, text)
    assert capfd.readouterr().err == ""


@settings(max_examples=60)
@given(st.lists(PIECES, min_size=1, max_size=8), st.lists(PIECES, max_size=8))
def test_any_text_stays_text(name, state):
    check_every_place("".join(name), "".join(state), printable)


def test_control_characters_are_spelled_out():
    assert texts(single({"": 1.0}, "a\nb\x00\ud800").draw()) == ["a\\nb\\x00\\ud800"]


def test_an_empty_state_keeps_its_bar():
    assert texts(single({"": 0.25, "a": 0.75}).draw(beliefs=True)) == ["X", "25.0%", "a", "75.0%"]


def test_names_that_look_alike_stay_separate_nodes():
    assert texts(bnet.draw([("a\n", "a\\n")])) == ["a\\n", "a\\n"]


def test_very_long_text_is_cut_visibly(capfd):
    name = "温" * 20_000
    lines = texts(single({name: 1.0}, name).draw(beliefs=True))
    assert lines[:2] == ["温" * 197 + "..."] * 2
    assert capfd.readouterr().err == ""


def test_nodes_that_share_a_title_show_their_names_too():
    net = BayesianNetwork([CPT(name, 0.5) for name in ("pump", "a", "b", "c", "d")])
    for name, title in {"a": "valve", "b": "valve", "c": "pump", "d": "fan"}.items():
        net = net.describe(name, title=title)
    assert sorted(texts(net.draw())) == ["fan", "pump", "pump (c)", "valve (a)", "valve (b)"]
