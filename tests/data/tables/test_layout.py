import gzip
import random
from contextlib import suppress

import pytest

import bnet
from bnet.data.tables import delimited, layout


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
        ("a,b\n1,2,\n3,4,5\n", "line 3: '5' is in column 3, which has no title"),
        ("a,b\nx\ny\nz\n", "line 2: It has 1 cell "),
        ("a,,c\n1,2,3\n", "line 2: '2' is in column 2"),
        ("a,b\nx,1,2\ny,3,4\n", "line 2: '2' is in column 3"),
        ("a,b, a\n1,2,3\n", "line 1: More than one column has the title 'a'"),
        ('a,b\n1,"x\n2,y\n', "line 2: A double quote"),
        ('a,b\n1,x\n2,"y', "line 3: A double quote"),
        ('a,b\n1,"x\n2,"y\n3,z\n', "line 2: A double quote"),
        ('a,b\n1,x\n2,"\n3,"\n4,y\n', "line 3: .*double quote"),
        ("a,b\n1,2\na,b\n3,4\n", "line 3: It repeats the titles"),
        ("5.1,3.5,rose\n4.9,3.0,rose\n", "line 1: .* look like values"),
        ("1,0,yes\n0,1,no\n1,1,yes\n", "line 1: .* look like values"),
        ("\ufeffa,b\nx,1\n\ufeffa,b\ny,2\n", "line 3: It repeats the titles"),
        ("Survey, May\na,b\n" + "x,1\n" * 9, "line 2: 'a', 'b' look like titles.*header=2"),
        ("a,b,c\n,kg,m\n" + "x,1,2\n" * 9, "line 2: 'kg', 'm' look like titles or units"),
        ("色泽，好瓜\n青绿，是\n", "full-width '，'"),
        ("a,b;c\nu,v;w\n", "separator=';' or separator=','"),
        ("a b c\n1 2 3\n4 5 6\n", "separator=' '"),
        ("a,b\n1,2\n".encode("utf-16-le"), "zero bytes.*encoding="),
        (b"a\n\x81\x8d\n", "not text in an encoding.*encoding="),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-6], "gzip data is damaged"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(bnet.DataError, match=rf"table\.csv.*{message}"):
        read(text)


def test_a_row_of_totals_is_kept_with_a_warning(read):
    with pytest.warns(bnet.BnetWarning, match=r"\(line 3\) starts with 'Total'"):
        assert read("a,b\nx,1\nTotal,1\n\n") == {"a": ["x", "Total"], "b": [1, 1]}
    assert read("loss\ntotal\nnone\ntotal\n") == {"loss": ["total", "none", "total"]}


def test_so_is_a_note_below_the_table(read):
    with pytest.warns(bnet.BnetWarning, match=r"\(line 4\) starts with 'Source: UCI'"):
        read("a,b\nx,1\n,\nSource: UCI,\n")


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
    with pytest.raises(bnet.DataError, match="line 9: It has no titles"):
        read("a\n1\n", header=9)


@pytest.mark.parametrize(
    "options",
    [
        {"sep": ";"},
        {"separator": ";;"},
        {"decimal": ";"},
        {"header": 0},
        {"sheet": "one"},
        {"gaps": [1]},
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
    for name, message in [("a.json", "is unknown"), ("a.xls", "rename"), ("a.parquet", "damaged")]:
        with pytest.raises(bnet.DataError, match=message):
            bnet.read_table(save("a,b\n1,2\n", name))


def test_limits(read, monkeypatch):
    with pytest.raises(bnet.TooLarge, match="memory_limit"):
        read("a\n" + "x\n" * 1000, memory_limit=1000)
    monkeypatch.setattr(layout, "MOST_COLUMNS", 2)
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


def test_a_row_of_units_gets_one_warning(read):
    with pytest.warns(bnet.BnetWarning, match="'a', 'b' .* line 2 has 'kg', 'm' .* units") as found:
        read("a,b\nkg,m\n0.1,1.5\n0.2,2.5\n0.3,3.5\n")
    assert len(found) == 1


def test_a_stray_zero_byte_can_be_found(read):
    with pytest.raises(bnet.DataError, match=r"zero bytes, first after .*ripe'"):
        read("a,b\n" + "green,1\n" * 20 + "ripe\0,2\n")
