import numpy as np
import pandas as pd
import pytest

import bnet
from bnet.cli.main import main


def column(values, separator=","):
    return "".join(f"{value}{separator}x\n" for value in ["a", *values])


@pytest.mark.parametrize("rows", [12, 3000])
@pytest.mark.parametrize("mark", ["-99", "-999", "-999.0", " -9999", "-99.9", "−999"])
@pytest.mark.parametrize("digits", [0, 2])
def test_nines_far_below_the_rest_are_missing(read, rows, mark, digits):
    written = [f"{number:.{digits}f}" for number in np.linspace(-20, 40, rows)]
    with pytest.warns(bnet.BnetWarning, match=r"Read as missing: '-99[9.]*' \(2\)"):
        table = read(column([mark, *written, mark]))
    assert table["a"] == [None, *map(float, written), None]


@pytest.mark.parametrize(
    "others", [["-600", "5"], ["-2000", "5"], ["-1,234", "5.5"], ["-1e4", "5"]], ids=str
)
@pytest.mark.usefixtures("small_blocks")
def test_nines_among_other_low_numbers_stay(read, others):
    table = read(column(["-999", *["5"] * 40, *others], ";"))
    assert table["a"][0] == -999


def test_a_few_rows_do_not_show_that_99_is_a_mark(read):
    assert read(column([-99, -40]))["a"] == [-99, -40]
    with pytest.warns(bnet.BnetWarning, match="-999"):
        assert read(column([-999, -40]))["a"] == [None, -40]


def test_positive_nines_stay(read):
    assert read(column([*range(20), 999]))["a"][-1] == 999


def test_nines_with_a_decimal_comma(read):
    with pytest.warns(bnet.BnetWarning, match="-99.9"):
        assert read(column(["-99,9", *["1,5"] * 10], ";"))["a"][:2] == [None, 1.5]


def test_nines_that_are_kept_or_are_a_state_stay(read):
    text = column([-999, 1, 2])
    assert read(text, keep="-999")["a"] == read(text, {"a": [-999, 1, 2]})["a"] == [-999, 1, 2]


@pytest.mark.usefixtures("small_blocks")
def test_chunks_agree_with_the_whole(save):
    path = save(column([*range(100), -999]))
    with pytest.warns(bnet.BnetWarning, match="-999"):
        chunks, whole = list(bnet.read_chunks(path, rows=7)), bnet.read_table(path)
    pd.testing.assert_frame_equal(pd.concat(chunks), whole)


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet"])
def test_a_named_number_is_missing_however_it_is_stored(tmp_path, cells, name):
    frame = pd.DataFrame({"births": [0, 1, 999], "insulin": [0, 80, 999], "bmi": [0, 2.5, 999]})
    bnet.write_table(frame, tmp_path / name)
    assert cells(bnet.read_table(tmp_path / name, gaps=999)) == {
        "births": [0, 1, None],
        "insulin": [0, 80, None],
        "bmi": [0, 2.5, None],
    }
    assert cells(bnet.read_table(tmp_path / name, gaps={"insulin": 0, "bmi": ["0", "999"]})) == {
        "births": [0, 1, 999],
        "insulin": [None, 80, 999],
        "bmi": [None, 2.5, None],
    }


def test_marks_for_a_column_that_is_absent_are_refused(read):
    with pytest.raises(bnet.DataError, match="gaps names 'b', but the columns are 'a'"):
        read(column([1, 2]), gaps={"b": 0})
    with pytest.raises(TypeError, match="keep must be a list"):
        read(column([1, 2]), keep={"a": "N/A"})


def test_a_copy_loses_only_the_marks_that_are_named(save, tmp_path):
    source, copy = save("a,b\n-999.0,-9999\n1.5,2\n"), tmp_path / "copy.csv"
    main(["convert", str(source), str(copy), "--gaps=-999"])
    assert copy.read_text("utf-8-sig") == "a,b\n,-9999\n1.5,2\n"
