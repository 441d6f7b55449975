import gzip
import random
from contextlib import suppress

import pytest

import bnet
from bnet.data.tables.text import delimited


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\n", {"a": [], "b": []}),
        ("a\nx y\n\nz\n", {"a": ["x y", "z"]}),
        ('a,b\n"x\r\ny",5"\n"1,""2""",z\n', {"a": ["x\ny", '1,"2"'], "b": ['5"', "z"]}),
        ('a,b\nx, "y, z"\n', {"a": ["x"], "b": ["y, z"]}),
        (",a\n0,x\n1,y\n", {"Unnamed: 0": [0, 1], "a": ["x", "y"]}),
        ("0,1,2\n0,1,2\n1,1,0\n", {"0": [0, 1], "1": [1, 1], "2": [2, 0]}),
        ("ill,old\nill,old\nwell,old\n", {"ill": ["ill", "well"], "old": ["old", "old"]}),
        ("kg, net;m\n1,5;2\n2,5;3\n", {"kg, net": [1.5, 2.5], "m": [2, 3]}),
        ("a,b\nx;y,u\nz;y,v\n", {"a": ["x;y", "z;y"], "b": ["u", "v"]}),
        ("Survey\nof May\nby us\na;b\nx;y\n", {"a": ["x"], "b": ["y"]}),
        ("a\n0,5\n2\n1,25\n", {"a": [0.5, 2, 1.25]}),
        ('="a",="b"\n="007",="5"\n', {"a": ["007"], "b": [5]}),
        ('a,b\n"a \\"x\\" y","5\\""\n"C:\\",z\n', {"a": ['a "x" y', "C:\\"], "b": ['5"', "z"]}),
        ('a,b\n"x\\"",y","u,=""v"""\n', {"a": ['x\\",y'], "b": ['u,="v"']}),
        ("age\n1~5\n6~9\n", {"age": ["1~5", "6~9"]}),
        ("a,b\nx,\n,y\n", {"a": ["x", None], "b": [None, "y"]}),
        ("Größe,b\nmüde,café\n".encode("latin-1"), {"Größe": ["müde"], "b": ["café"]}),
    ],
)
def test_layouts(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "It is empty"),
        (" \n,,\n", "It is empty"),
        ("a,b,c\n1,2,3\n\n4,5\n6,7,8\n", r"line 4: It has 2 cells \('4', '5'\), but line 1 has 3"),
        ('a,b\n"x\ny",2\n3,4,5\n6,7\n', "line 4: It has 3 cells"),
        ("a,b\n1,2,\n3,4,5\n", "line 3: '5' is in column 3, which has no name"),
        ("a,b\nx\ny\nz\n", "line 2: It has 1 cell "),
        ("a,,c\n1,2,3\n4,,6\n", "line 2: '2' is in column 2"),
        ("61,1,1,140\n45,0,2,?\n", "line 1: .*header=False"),
        ("sun,yes\n" * 300 + "sun,no\n", "line 1: .*header=False"),
        ("Ann,34,170\nBob,51,182\n", "line 1: .*header=False"),
        ("sun,yes\nrain,yes\nsun,no\n", "line 1: .*header=False"),
        ("a,b\n1,2\n3,4\n5\n", "line 4: It has 1 cell"),
        ("a,b\nx,1,2\ny,3,4\n", "line 2: '2' is in column 3"),
        ("a,b, a\n1,2,3\n", "line 1: More than one column has the name 'a'"),
        ('a,b\n1,"x\n2,y\n', "line 2: A double quote"),
        ('a,b\n1,x\n2,"y', "line 3: A double quote"),
        ('a,b\n1,"x\n2,"y\n3,z\n', "line 2: A double quote"),
        ('a,b\n1,x\n2,"\n3,"\n4,y\n', "line 3: .*double quote"),
        ("a,b\n1,2\na,b\n3,4\n", "line 3: It repeats the column names"),
        ("5.1,3.5,rose\n4.9,3.0,rose\n", "line 1: .* look like values"),
        ("1,0,yes\n0,1,no\n1,1,yes\n", "line 1: .* look like values"),
        ("\ufeffa,b\nx,1\n\ufeffa,b\ny,2\n", "line 3: It repeats the column names"),
        ("Survey, May\na,b\n" + "x,1\n" * 9, "line 2: 'a', 'b' look like column names.*header=2"),
        ("色泽，好瓜\n青绿，是\n", "full-width '，'"),
        ("a^b^c\nx^1^2\n", r"separated by '\^'"),
        ('"a,b,c"\n"x,1,2"\n', "inside one pair of quotes"),
        ("city      age  n\nNew York  31   2\nRome      40   1\n", "separated by spaces"),
        ("<!DOCTYPE html>\n<p>Sign in</p>\n", "a web page"),
        ('[{"a":1,"b":2},\n{"a":3,"b":4}]\n', "It is JSON"),
        ("a,b;c\nu,v;w\n", "separator=';' or separator=','"),
        ("a,b\n1,2\n".encode("utf-16-le"), "zero bytes.*encoding="),
        (b"a\n\x81\n", "do not fit any likely encoding.*encoding="),
        ("0,x,c\n1,y,b\n2,y,b\n", "line 1: .*header=False"),
        ("1999,x,c\n2000,y,b\n2001,y,b\n", "line 1: .*header=False"),
        ("0,1\n1,1\n1,0\n0,0\n", "line 1: .*header=False"),
        ("a,b,c\n-,years,stone\nx,1,2\ny,3,4\n", "line 2: .* column names or units"),
        ("age group\nGroup 1\nGroup 2\n", "two words.*separator=' '"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-6], "gzip data is damaged"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(bnet.DataError, match=rf"table\.csv.*{message}"):
        read(text)


ROWS = "x,p,1,2.5\ny,q,3,4.5\n" * 3


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (ROWS + "Total,,12,21\n\n", "line 8"),
        (ROWS + ",total:,12,21\nMean,,2,3.5\n", "line 8, line 9"),
        (ROWS + ",,,\nSource: UCI,,,\n", "line 9"),
        (ROWS + "\nMade by us\nin May\n", "line 9, line 10"),
        (ROWS + "(6 rows)\n", "line 8"),
        (",,kg,kg\n" + ROWS, "line 2"),
        (",,-,-\n" + ROWS, "line 2"),
        (ROWS + "\n(6 行受影响)\n", "line 9"),
        ("---,---,---,---\n" + ROWS, "line 2"),
        (":---,-,--,---:\n" + ROWS, "line 2"),
        ("-,-,years,mg/L\n" + ROWS, "line 2"),
    ],
)
def test_units_totals_and_notes_are_no_cases(read, text, lines):
    with pytest.warns(bnet.BnetWarning, match=rf"units, totals or notes: {lines}\. "):
        table = read("a,b,c,d\n" + text)
    assert table == read("a,b,c,d\n" + ROWS)


def test_a_total_can_be_a_label(read):
    assert read("loss,n\nTotal,1\nnone,2\nTotal,3\n")["loss"] == ["Total", "none", "Total"]
    assert read("mark,n\nGood,1\nAverage,2\n")["mark"] == ["Good", "Average"]
    for options in ({"keep": "Total"}, {"states": {"loss": ["none", "Total"]}}):
        assert read("loss,n\nnone,2\nTotal,3\n", **options)["loss"] == ["none", "Total"]


@pytest.mark.parametrize(
    ("text", "line", "label"),
    [
        ("brand,price\nShell,1.5\nBP,1.6\nTotal,1.4\n", 4, "Total"),
        ("name,age,height\nAnn,30,170\nBob,40,180\nMax,35,\n", 4, "Max"),
        ("operation,side\n" + "Partial,left\nTotal,\n" * 3, 3, "Total"),
        ("a,b,c,d\n合计,p,12,21\n" + ROWS, 2, "合计"),
        ("a,b\nx,1\ny,2\n\nz,\n", 5, "z"),
    ],
)
def test_a_row_that_may_be_a_case_is_never_dropped(read, text, line, label):
    with pytest.raises(bnet.DataError, match=f"line {line}: '{label}' could start a case.*keep="):
        read(text)
    first, *_ = read(text, keep=label).values()
    assert label in first


def test_words_above_numbers_can_be_a_case(read):
    assert read("cars,pets\nnone,none\n1,2\n2,1\n1,1\n")["cars"] == ["none", "1", "2", "1"]


def test_one_column_of_two_words_is_never_split(save):
    path = save("blood type\nA positive\nO negative\n", "table.txt")
    with pytest.raises(bnet.DataError, match="two words"):
        bnet.read_table(path)
    assert list(bnet.read_table(path, separator=",")) == ["blood type"]
    path = save("first name\thome town\nAnn Lee\tNew York\n", "table.dat")
    assert list(bnet.read_table(path)) == ["first name", "home town"]


def test_a_file_without_titles(read):
    text = "# made in May\n61,1,yes,\n45,?,no,\n"
    assert read(text, header=False) == {"x0": [61, 45], "x1": [1, None], "x2": ["yes", "no"]}
    assert read(text, names=["a", "b", "c"])["a"] == [61, 45]
    with pytest.raises(bnet.DataError, match="names has 2 names, but the table has 3"):
        read(text, names=["a", "b"])


def test_names_never_make_a_case_of_the_titles(read):
    text = "a,b\n" + "x,1\n" * 9
    with pytest.raises(bnet.DataError, match=r"look like column names.*header=1"):
        read(text, names=["c", "d"])
    assert read(text, names=["c", "d"], header=1) == {"c": ["x"] * 9, "d": [1] * 9}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b c\nx 1 p\ny 2 q\n", {"a": ["x", "y"], "b": [1, 2], "c": ["p", "q"]}),
        ("# items,b\n1,x\n", {"# items": [1], "b": ["x"]}),
        ('  a   b\n "x y"\t1 \n z  2\n', {"a": ["x y", "z"], "b": [1, 2]}),
        ("a b c\nx\u00a0y 1 2\nz 3 4\n", {"a": ["x\u00a0y", "z"], "b": [1, 3], "c": [2, 4]}),
        ("a b\n1,5 2\n0,5 3\n", {"a": [1.5, 0.5], "b": [2, 3]}),
        ("# a b\n1.5 2\n0.5 3\n", {"a": [1.5, 0.5], "b": [2, 3]}),
        ('"a"\n"1" "x"\n"2" NA\n', {"Unnamed: 0": [1, 2], "a": ["x", None]}),
        (
            "a\tb\nAnn\tx\t1\nBob\tx\t2\n",
            {"Unnamed: 0": ["Ann", "Bob"], "a": ["x", "x"], "b": [1, 2]},
        ),
        ("a;\nx;0,58\ny;0,67\n", {"a": ["x", "y"], "Unnamed: 1": [0.58, 0.67]}),
        ("a\tb\n1\t\t2\n3\t4\n", {"a": [1, 3], "b": [2, 4]}),
        ("Made in May\na, b, c\n1, 2, 3\n4, 5, 6\n", {"a": [1, 4], "b": [2, 5], "c": [3, 6]}),
        ("full name\nAnn Lee\nBob\n", {"full name": ["Ann Lee", "Bob"]}),
    ],
)
def test_spaces_and_columns_without_a_title(save, cells, text, expected):
    assert cells(bnet.read_table(save(text, "table.txt"))) == expected


def test_arff(save, cells):
    text = r"""% @data is further down
@RELATION weather
@attribute 'the sky' {NA, 'it\'s, wet', -}
@ATTRIBUTE heat	real

@DATA
% a comment, with a comma
NA, 1.5
'it\'s, wet',? % another
-,3
"""
    expected = {"the sky": ["NA", "it's, wet", "-"], "heat": [1.5, None, 3]}
    assert cells(bnet.read_table(save(text, "weather.arff"))) == expected
    assert len(bnet.read_table(save(text + "\nTotal,9\n", "weather.arff"))) == 4
    for wrong, message in [
        (text + "NA,1,2\n" + "NA,1\n", "line 11: It has 3 cells"),
        (text.replace("NA, 1.5", "{1 1.5}"), "sparse"),
        ("a,b\n", "not an ARFF file"),
    ]:
        with pytest.raises(bnet.DataError, match=message):
            bnet.read_table(save(wrong, "weather.arff"))


@pytest.mark.parametrize(
    "heading",
    [
        "Survey, May\n",
        "Name:,Li,\nDate:,May,\n",
        "Survey, May, by us\n\n",
        "Survey, May, by us, for you\n",
        "# Survey, May, by us\n",
    ],
)
def test_a_heading_may_hold_the_separator(read, heading):
    table = "a,b,c\n" + "x,1,p\ny,2,q\n" * 5
    assert read(heading + table) == read(table)


@pytest.mark.parametrize("first", ["rare,1,odd", "X,?,P", "rare,,", "?,?,?", "x,,odd"])
def test_an_unusual_first_row_is_still_a_row(read, first):
    table = read(f"a,b,c\n\n{first}\n" + "z,3,r\n" * 9 + "x,1,p\n", {"a": ["x"], "c": ["p"]})
    assert (list(table), len(table["a"])) == (["a", "b", "c"], 11)


def test_options_settle_what_cannot_be_guessed(read):
    assert read("Made,May\na,b\nx,y\n", header=2) == {"a": ["x"], "b": ["y"]}
    assert read("a,b\na,b\n", header=1) == {"a": ["a"], "b": ["b"]}
    assert read("a,b;c\nu,v;w\n", separator=";") == {"a,b": ["u,v"], "c": ["w"]}
    assert read('a   b\n 1 "x y" \n', separator=" ") == {"a": [1], "b": ["x y"]}
    assert read("敲聲\n濁響\n".encode("gbk"), encoding="gbk") == {"敲聲": ["濁響"]}
    with pytest.raises(bnet.DataError, match="line 9: It has no column names"):
        read("a\n1\n", header=9)


@pytest.mark.parametrize(
    "options",
    [
        {"keep": "-", "gaps": "-"},
        {"names": 0.5},
        {"names": [""]},
        {"separator": ";;"},
        {"decimal": ";"},
        {"header": 0},
        {"sheet": "one"},
        {"gaps": [None]},
        {"states": ["a"]},
        {"states": {"a": "yes"}},
    ],
)
def test_bad_options_are_named(read, options):
    with pytest.raises(bnet.InvalidArgument, match=next(iter(options))):
        read("a\n1\n", **options)


def test_paths_that_are_not_tables(tmp_path, save):
    with pytest.raises(bnet.MissingFile, match="no such file"):
        bnet.read_table(tmp_path / "absent.csv")
    for name, message in [("a.json", "is unknown"), ("a.ods", "rename"), ("a.parquet", "damaged")]:
        with pytest.raises(bnet.DataError, match=message):
            bnet.read_table(save("a,b\n1,2\n", name))


def test_limits(read, monkeypatch):
    with pytest.raises(bnet.TooLarge, match="memory_limit"):
        read("a\n" + "x\n" * 1000, memory_limit=1000)
    monkeypatch.setattr(delimited, "MOST_COLUMNS", 2)
    with pytest.raises(bnet.TooLarge, match="over 2 columns"):
        read("a,b,c\n")
    monkeypatch.setattr(delimited, "LONGEST_LINE", 100)
    with pytest.raises(bnet.TooLarge, match="A line"):
        read("x" * 200)


@pytest.mark.filterwarnings("ignore::bnet.BnetWarning")
def test_damage_never_raises_another_error(read):
    rng = random.Random(0)
    marks = [*'ab01,,,;\t\n\n\r""\'. ?-e', "sep=", "NA", "甜", "\ufeff"]
    for _ in range(200):
        with suppress(bnet.DataError):
            assert read("".join(rng.choices(marks, k=rng.randrange(25))))


def test_a_stray_zero_byte_can_be_found(read):
    with pytest.raises(bnet.DataError, match=r"zero bytes, first after .*ripe'"):
        read("a,b\n" + "green,1\n" * 20 + "ripe\0,2\n")


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (
            'a\n"好吃，便宜"\n"太贵，不好"\n"还行，一般"\n',
            ["好吃，便宜", "太贵，不好", "还行，一般"],
        ),
        ("a,b\n(1 low),1\n(2 mid),2\n(3 high),\n", ["(1 low)", "(2 mid)", "(3 high)"]),
        ("a,b\n---,+\n+++,++\n+,---\n", ["---", "+++", "+"]),
    ],
)
def test_labels_that_look_like_separators_notes_or_rules_stay_labels(tmp_path, text, labels):
    (tmp_path / "labels.csv").write_text(text, "utf-8")
    assert bnet.read_table(tmp_path / "labels.csv")["a"].tolist() == labels
