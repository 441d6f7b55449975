from types import SimpleNamespace

import pandas as pd
import pytest

import bnet
from bnet.data.tables.writing import write_table


def test_gaps_and_labels_that_look_like_them(read):
    table = read("a,b,c,d\nNone,TRUE,01,1\nNA,FALSE,1,?\n,null,2,3\n ? ,'tis,2,4\n")
    assert table == {
        "a": ["None", None, None, None],
        "b": ["TRUE", "FALSE", "null", "'tis"],
        "c": ["01", "1", "2", "2"],
        "d": [1, None, 3, 4],
    }


def test_a_state_is_never_a_gap(read):
    net = bnet.BayesianNetwork([bnet.CPT("Region", {"NA": 0.5, "EU": 0.5})])
    for states in (net, {"Region": ["NA", "EU"]}):
        table = read(" region ,other\nNA,NA\n?,x\neu,x\nMars,x\n", states)
        assert table == {"region": ["NA", None, "EU", "Mars"], "other": [None, "x", "x", "x"]}


def test_numbers_are_spelt_as_the_states_are(read):
    states = {"a": ["1", "2"], "b": ["0.46", "1.50"], "c": [1, 2]}
    table = read("a;b;c\n1;0,460;1\n2.0;1.50;2\n", states)
    assert table == {"a": ["1", "2"], "b": ["0.46", "1.50"], "c": [1, 2]}


def test_variables_that_take_numbers(read):
    cut = SimpleNamespace(name="age", states=("young", "old"), cuts=(40,))
    net = SimpleNamespace(tables=[cut, SimpleNamespace(name="dose")])
    assert read("age;dose\n31,5;01\n50;2\n", net) == {"age": [31.5, 50], "dose": [1, 2]}
    assert read("age;dose\n31,5;1\nOld;2\n", net)["age"] == ["31.5", "old"]
    with pytest.raises(bnet.DataError, match=r"line 3: 'n/a' in the column 'dose' is not a number"):
        read("age,dose\n3,1\n4,n/a\n", net)


def test_case_twins_are_named_unless_the_states_settle_them(read):
    with pytest.warns(bnet.BnetWarning, match=r"'a', the labels 'Yes', 'yes' differ only in"):
        assert read("a\nyes\nno\nYes\n") == {"a": ["yes", "no", "Yes"]}
    assert read("a\nyes\nno\nYes\n", {"a": ["yes", "no"]}) == {"a": ["yes", "no", "yes"]}
    assert read("a\nyes\nYes\n", {"a": ["yes", "Yes"]}) == {"a": ["yes", "Yes"]}


def test_the_end_of_a_long_column_counts(read):
    text = "a\n" + "".join(f"{n}.5\n" for n in range(3000))
    assert read(text + "01\n")["a"][-1] == "01"
    assert read(text + "-999\n", gaps="-999")["a"][-2:] == [2999.5, None]


def test_a_word_among_measurements_is_named(read):
    text = "a\n0.1\n0.2\nn/a\n0.4\n"
    with pytest.warns(bnet.BnetWarning, match=r"line 4 has 'n/a'.*gaps=\['n/a'\]"):
        read(text)
    assert read(text, gaps=["n/a"]) == {"a": [0.1, 0.2, None, 0.4]}
    assert read("doors\n2\n3\n4\n5more\n") == {"doors": ["2", "3", "4", "5more"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b\n1,234;0,5\n", [1.234]),
        ("a;b\n1.234;0,5\n", [1234]),
        ("a;b\n1.234;0.5\n", [1.234]),
        ("a,b\n1.234,1\n", [1.234]),
        ('a,b\n"1,234",0.5\n', [1234]),
        ("a;b\n1.234,5;1\n-1 234,5e1;1\n", [1234.5, -12345]),
        ('a\n"1,234,567"\n+2\n−3\n', [1234567, 2, -3]),
        ("a\n.5\n5.\n1E3\n-inf\nNaN\n", [0.5, 5, 1000, float("-inf"), None]),
        ("a\n9007199254740993\n1\n", [9007199254740993, 1]),
        ("a\n9007199254740993\nNA\n", ["9007199254740993", None]),
        ("a\n12345678901234567890\n", ["12345678901234567890"]),
        ("a\n０．５\n－１２\n", [0.5, -12]),
        ("a\n10²\n①\n", ["10²", "①"]),
        ("a\n008.45\n250.10\n", ["008.45", "250.10"]),
        ("a;b\n1,5;0.5\nx;1\n", ["1,5", "x"]),
    ],
)
def test_numbers(read, text, expected):
    assert read(text)["a"] == expected


@pytest.mark.parametrize(
    ("text", "message", "with_point", "with_comma"),
    [
        ("a;b\n7;x\n1,234;y\n", "'1,234' .* 1.234 or 1234", [7, 1234], [7, 1.234]),
        ("a;b\n7;x\n1.234;y\n", "'1.234' .* 1.234 or 1234", [7, 1.234], [7, 1234]),
        ('a,b\n7,x\n"1,2",y\n', "'1,2' .* a number or a list", ["7", "1,2"], [7, 1.2]),
        ("a;b\n7;0.5\n0,5;1\n", "'0,5' .* but '0.5' .*line 2", ["7", "0,5"], [7, 0.5]),
    ],
)
def test_an_ambiguous_number_asks(read, text, message, with_point, with_comma):
    with pytest.raises(bnet.DataError, match=f"line 3: {message}.*decimal="):
        read(text)
    assert (read(text, decimal=".")["a"], read(text, decimal=",")["a"]) == (with_point, with_comma)


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
def test_other_spellings_of_a_gap(read, cells, tmp_path, name):
    assert read("a,b\n？,1\nx,#N/A\n") == {"a": [None, "x"], "b": [1, None]}
    labels = {"a": ["？", "#N/A"]}
    write_table(pd.DataFrame(labels), tmp_path / name)
    assert cells(bnet.read_table(tmp_path / name)) == labels


def test_a_telephone_number_keeps_its_plus(read):
    assert read("a,b\n+8613800138000,+5\n") == {"a": ["+8613800138000"], "b": [5]}


@pytest.mark.parametrize(("form", "unit"), [("{} kg", "kg"), ("${}.5", r"\$"), ("{}%", "%")])
def test_a_unit_in_every_cell_is_named(read, form, unit):
    with pytest.warns(bnet.BnetWarning, match=f"'a' is read as text.* have '{unit}' beside"):
        read("a\n" + "\n".join(map(form.format, range(20))))


@pytest.mark.filterwarnings("error")
def test_numbered_labels_have_no_unit(read):
    read("a,b,c\n" + "".join(f"{n % 12 + 1}月,p{n},{n:03}\n" for n in range(30)))
