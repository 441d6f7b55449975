import networkx as nx
import pandas as pd
import pytest

import bnet
from bnet.data.tables.cells import GAPS


def test_gaps_and_labels_that_look_like_them(read):
    table = read("a,b,c,d\nNone,TRUE,01,1\nNA,FALSE,1,?\n,none,2,3\n ? ,'tis,2,4\n")
    assert table == {
        "a": ["None", None, None, None],
        "b": ["TRUE", "FALSE", "none", "'tis"],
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
    rows = pd.DataFrame({"age": [20, 60]})
    ages = bnet.fit(
        nx.empty_graph(["age"], nx.DiGraph),
        rows,
        discretize={"age": [40]},
        states={"age": ["young", "old"]},
    )
    net = bnet.BayesianNetwork([ages["age"], bnet.Gaussian("dose", 0, 1)])
    assert read("age,dose\n3,5 mg\n", {"dose": ["5 mg"]})["dose"] == ["5 mg"]
    with pytest.raises(bnet.DataError, match=r"'5 mg' .* Move its unit to the column name"):
        read("age,dose\n3,5 mg\n", net)
    assert read("age;dose\n31,5;01\n50;2\n", net) == {"age": [31.5, 50], "dose": [1, 2]}
    assert read("age;dose\n31,5;1\nOld;2\n", net)["age"] == ["31.5", "old"]
    with pytest.raises(
        bnet.DataError, match=r"line 3: 'some' in the column 'dose' is not a number"
    ):
        read("age,dose\n3,1\n4,some\n", net)


@pytest.mark.parametrize(
    "other", ["No way", "no  way", "no way.", "ｎｏ way", "NO\u00a0WAY", "no way\u200b"]
)
def test_another_spelling_joins_the_commonest(read, other):
    text = f"a,b\n{other},1\nno way,2\nno way,3\n"
    with pytest.warns(bnet.BnetWarning, match="Read as one label: .* as 'no way'"):
        assert read(text)["a"] == ["no way"] * 3
    assert read(text, keep=other)["a"][0] == other


def test_letter_case_can_be_the_meaning(read):
    assert read("a\nAA\nAa\naa\nAaBb\nAABB\n")["a"] == ["AA", "Aa", "aa", "AaBb", "AABB"]
    with pytest.raises(bnet.DataError, match=r"'M', 'm' could be one label or two.*keep=\['M'\]"):
        read("a\nM\nm\nF\n")
    assert read("a\nM\nm\nF\n", keep="M")["a"] == ["M", "m", "F"]


@pytest.mark.parametrize("pair", [("CO", "Co"), ("mW", "MW"), ("mPa", "MPa"), ("CcDe", "cCdE")])
def test_codes_are_never_joined_by_their_capitals(read, pair):
    with pytest.raises(bnet.DataError, match="one label or two"):
        read("\n".join(["a", *pair]))
    many = [*pair, *(f"p{n}" for n in range(30))]
    assert read("\n".join(["a", *many]))["a"] == many


def test_yes_and_no_are_joined(read):
    with pytest.warns(bnet.BnetWarning, match="one label"):
        assert read("a\nyes\nYES\nyes\nNo\nno\nno\n")["a"] == ["yes"] * 3 + ["no"] * 3


def test_two_unicode_forms_are_one_label(read):
    assert read("a\ncafe\u0301\ncaf\u00e9\n")["a"] == ["caf\u00e9"] * 2


def test_known_states_settle_the_spelling(read):
    assert read("a\nyes\nno\nYes\n", {"a": ["yes", "no"]}) == {"a": ["yes", "no", "yes"]}
    assert read("a\nyes\nYes\n", {"a": ["yes", "Yes"]}) == {"a": ["yes", "Yes"]}


def test_the_end_of_a_long_column_counts(read):
    text = "a\n" + "".join(f"{n}.5\n" for n in range(3000))
    assert read(text + "01\n")["a"][-1] == "01"
    assert read(text + "-999\n", gaps="-999")["a"][-2:] == [2999.5, None]


def test_a_word_among_measurements_is_refused(read):
    text = "a\n0.1\n0.2\nlost\n0.4\n"
    with pytest.raises(bnet.DataError, match=r"line 4: 'lost'.*gaps=\['lost'\]") as caught:
        read(text)
    assert (caught.value.column, caught.value.option) == ("a", "gaps")
    assert read(text, gaps=["lost"]) == {"a": [0.1, 0.2, None, 0.4]}
    assert read(text, keep=["lost"]) == {"a": ["0.1", "0.2", "lost", "0.4"]}
    assert read("code\n250.1\n250.2\n8.45\nV57\n")["code"][-1] == "V57"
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
def test_a_label_that_looks_like_a_gap_is_written_as_text(cells, tmp_path, name):
    labels = {"a": [gap for gap in GAPS if gap]}
    bnet.write_table(pd.DataFrame(labels), tmp_path / name)
    assert cells(bnet.read_table(tmp_path / name)) == labels


def test_a_telephone_number_keeps_its_plus(read):
    assert read("a,b\n+8613800138000,+5\n") == {"a": ["+8613800138000"], "b": [5]}


@pytest.mark.parametrize("form", ["{} kg", "${}.0", "{}%"])
def test_measurements_with_a_unit_are_refused(read, form):
    texts = list(map(form.format, range(20)))
    with pytest.raises(bnet.DataError, match=r"line 2: .* Move its unit to the column name.*keep="):
        read("\n".join(["a", *texts]))
    assert read("\n".join(["a", *texts]), keep=texts[0])["a"] == texts
    assert read("\n".join(["a", *texts[:5]]))["a"] == texts[:5]


def test_the_usual_marks_are_said_once_with_their_counts(read):
    text = "a,b,c\n" + "x,1,2.5\n-,N/A,#DIV/0!\ny,NULL,N/A\nx,?,NA\n" * 2
    said = r"missing: 'N/A' \(4\), '-' \(2\), 'NULL' \(2\), '#DIV/0!' \(2\)\. .*keep="
    with pytest.warns(bnet.BnetWarning, match=said) as caught:
        table = read(text)
    assert len(caught) == 1
    assert table["a"] == ["x", None, "y", "x"] * 2
    assert (table["b"], table["c"]) == ([1, None, None, None] * 2, [2.5, None, None, None] * 2)


def test_a_mark_can_be_turned_off_or_confirmed(read):
    assert read("a\nyes\nN/A\nNA\n", keep=["N/A", "NA"])["a"] == ["yes", "N/A", "NA"]
    assert read("a\n+\n-\n", gaps="-")["a"] == ["+", None]


def test_a_mark_beside_its_like_is_a_label(read):
    table = read("region,test,level\nNA,-,NA\nEU,+,LOW\nNA,?,HIGH\n")
    assert list(table.values()) == [["NA", "EU", "NA"], ["-", "+", None], [None, "LOW", "HIGH"]]


@pytest.mark.filterwarnings("ignore::bnet.BnetWarning")
@pytest.mark.parametrize("form", ["{}", "{}.25", "-0.{}1"])
@pytest.mark.parametrize(
    "last", ["-01", "0x1", "+2", "nan", "inf", "1e3", " 7", "-", "9" * 17, "0"]
)
def test_a_long_column_reads_like_a_short_one(save, form, last):
    """Only long ones are parsed before they are surveyed."""
    tails = []
    for rows in (50, 1500):
        text = "a,b\n" + "".join(f"{form.format(n)},x\n" for n in range(rows, 0, -1))
        tails.append(bnet.read_table(save(f"{text}{last},x\n"), keep="0x1")["a"][-3:])
    pd.testing.assert_series_equal(*tails, check_index=False)


@pytest.mark.parametrize("form", ["{}月", "{}班", "{}A", "{}th", "p{}", "{:03}"])
def test_numbered_labels_stay_text(read, form):
    labels = list(map(form.format, range(30)))
    assert read("\n".join(["a", *labels]))["a"] == labels


def test_grades_of_a_test_and_diagnoses(read):
    table = read("protein,rhythm\n-,NA\n1+,AF\n2+,SR\n")
    assert table == {"protein": ["-", "1+", "2+"], "rhythm": [None, "AF", "SR"]}


def test_a_late_fraction_among_grouped_thousands(save):
    path = save("a;b\n1,234,567;x\n" + "5;x\n" * 1500 + "0.5;x\n")
    assert bnet.read_table(path)["a"].tolist() == [1234567, *[5] * 1500, 0.5]


@pytest.mark.parametrize("form", ["({}.50)", "{}.5-", "<{}.5", "`{}.5", "{}.5D+01", "\u202d{}.5"])
def test_measurements_with_marks_are_refused(read, form):
    texts = [form.format(n) if n % 2 else f"{n}.25" for n in range(1, 21)]
    with pytest.raises(bnet.DataError, match=r"line 2: .* Write it as a plain one.*keep="):
        read("\n".join(["a", *texts]))
    assert read("\n".join(["a", *texts]), keep=texts[0])["a"] == texts


@pytest.mark.parametrize("form", ["{}.01.2024", "{0}.5-{0}.9", "1.2.{}"])
def test_dates_ranges_and_versions_are_no_measurements(read, form):
    labels = list(map(form.format, range(1, 29)))
    assert read("\n".join(["a", *labels]))["a"] == labels
