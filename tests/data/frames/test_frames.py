import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bnet

AB = [("A", "B")]
LIBRARIES = {
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas on arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow in chunks": lambda columns: pa.Table.from_batches(pa.table(columns).to_batches(1)),
    "dict": dict,
}


def fit_column(frame, **options):
    table = bnet.fit(AB, frame, missing="available", **options)["A"]
    return [(type(s), s, n) for s, n in zip(table.states, table.counts.tolist(), strict=True)]


def typed(counts):
    return [(type(state), state, count) for state, count in counts.items()]


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    ("cells", "counts"),
    [
        (["是", "否", "是"], {"否": 1, "是": 2}),
        (["b", None, "a", "", " "], {"a": 1, "b": 1}),
        (["None", "nan", "?"], {"?": 1, "None": 1, "nan": 1}),
        (["a", "a ", " b"], {" b": 1, "a": 2}),
        ([10, -2, 10], {-2: 1, 10: 2}),
        ([2**40 + 127, 2**40 + 129], {2**40 + 127: 1, 2**40 + 129: 1}),
        ([3, None, 1], {1: 1, 3: 1}),
        ([3.0, float("nan"), None, 1.0], {1: 1, 3: 1}),
        ([True, False, True], {False: 1, True: 2}),
        ([True, None, True], {True: 2}),
        ([Decimal(2), Decimal(1)], {1: 1, 2: 1}),
        ([datetime.date(2020, 1, 2), None], {"2020-01-02": 1}),
    ],
)
def test_every_library_gives_the_same_states(library, cells, counts):
    frame = LIBRARIES[library]({"A": cells, "B": ["x"] * len(cells)})
    assert fit_column(frame) == typed(counts)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_column_of_gaps_and_a_column_of_lists(library):
    empty = LIBRARIES[library]({"A": [None, None], "B": ["x", "x"]})
    assert fit_column(empty, states={"A": ["n"]}) == typed({"n": 0})
    nested = LIBRARIES[library]({"A": [[1], [2]], "B": ["x", "x"], "C": ["x", "x"]})
    with pytest.raises(bnet.DataError, match="'A' holds lists"):
        fit_column(nested)
    assert bnet.fit([("B", "C")], nested).variables == ("B", "C")


def test_declared_levels_are_the_states_seen_or_not():
    levels, cells = ["low", "mid", "high"], ["high", None, "low", "high"]
    frame = pd.DataFrame({"A": pd.Categorical(cells, levels), "B": "x"})
    enum = pl.DataFrame({"A": pl.Series(cells, dtype=pl.Enum(levels)), "B": ["x"] * 4})
    on_arrow = pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype)
    for one in (frame, pa.table(frame), enum, on_arrow):
        assert fit_column(one) == typed({"low": 1, "mid": 0, "high": 2})


def test_arrow_chunks_may_have_different_dictionaries():
    chunks = [pa.array(cells).dictionary_encode() for cells in (["b", "a"], ["c", "a"])]
    table = pa.table({"A": pa.chunked_array(chunks), "B": ["x"] * 4})
    assert fit_column(table) == typed({"b": 1, "a": 2, "c": 1})


def test_polars_categoricals_do_not_leak_between_columns():
    frame = pl.DataFrame({"B": ["x", "y", "x"], "A": ["b", None, "a"]}).cast(pl.Categorical)
    assert fit_column(frame) == typed({"a": 1, "b": 1})


def test_intervals_and_declared_numbers_become_text():
    frame = pd.DataFrame({"A": [10.5, 2.5, 2.5], "B": "x"})
    assert fit_column(frame, discrete="A") == typed({"2.5": 2, "10.5": 1})
    frame["A"] = pd.cut(frame["A"], [0, 5, 20])
    assert fit_column(frame) == typed({"(0, 5]": 2, "(5, 20]": 1})


def test_values_that_pandas_retyped_still_match_a_files_states():
    frame = pd.DataFrame({"A": [True, False, True], "B": [1, None, 0]})
    net = bnet.fit(AB, frame, states={"A": ["TRUE", "FALSE"], "B": ["0", "1"]}, missing="available")
    assert net["B"].counts.tolist() == [[1, 1], [0, 0]]


def test_labels_that_differ_in_case_are_named():
    frame = pd.DataFrame({"A": ["yes", "Yes", "no"], "B": "x"})
    with pytest.warns(bnet.BnetWarning, match="'Yes', 'yes' differ only in letter case"):
        assert len(fit_column(frame)) == 3
    assert fit_column(frame, states={"A": ["yes", "no"]}) == typed({"yes": 2, "no": 1})


def test_column_names_match_by_spelling():
    assert fit_column({" a ": ["n"], "B": ["x"]}) == typed({"n": 1})
    assert fit_column({"a": ["n"], "A": ["y"], "B": ["x"]}) == typed({"y": 1})
    with pytest.raises(bnet.DataError, match="'A ', 'a' both match 'A'"):
        fit_column({"a": ["n"], "A ": ["y"], "B": ["x"]})
    with pytest.raises(bnet.DataError, match="same name"):
        fit_column(pd.DataFrame([["n", "y", "x"]], columns=["A", "A", "B"]))


def test_an_arrays_columns_are_numbered():
    net = bnet.fit([("x0", "x1")], np.array([[0, 1], [1, 1], [1, 0]]))
    assert net["x1"].counts.tolist() == [[0, 1], [1, 1]]


def test_a_row_is_named_by_position_and_index():
    frame = pd.DataFrame({"A": ["n", "z"], "B": "x"}, index=["first", "second"])
    with pytest.raises(bnet.UnknownState, match=r"row 1 \(index 'second'\), column 'A'"):
        fit_column(frame, states={"A": ["n"]})


def test_a_lazy_frame_must_be_collected():
    with pytest.raises(bnet.WrongType, match="collect"):
        fit_column(pl.LazyFrame({"A": ["n"], "B": ["x"]}))


@pytest.mark.parametrize("library", ["pandas", "pandas objects", "polars", "arrow"])
def test_a_value_that_first_appears_late_is_counted(library):
    cells = ["a"] * 30_000 + [None, "late", "".join(["la", "te"])]
    frame = LIBRARIES[library]({"A": cells, "B": ["x"] * len(cells)})
    assert fit_column(frame) == typed({"a": 30_000, "late": 2})


@pytest.mark.parametrize("objects", [2, 30_000])
def test_equal_texts_are_one_state_however_many_objects_hold_them(objects):
    cells = [f"no. {place % 2}" for place in range(objects)] * (30_000 // objects) + [None]
    frame = pd.DataFrame({"A": cells, "B": "x"}, dtype=object)
    assert fit_column(frame) == typed({"no. 0": 15_000, "no. 1": 15_000})


def test_odd_columns():
    repeated = pd.DataFrame([["n", "x", 1, 2]], columns=["A", "B", "other", "other"])
    assert fit_column(repeated) == typed({"n": 1})
    assert bnet.fit(AB, repeated).impute(repeated).equals(repeated)
    single = pd.DataFrame({"A": np.float32([0.1, 0.2]), "B": "x"})
    assert fit_column(single, discrete="A") == typed({"0.1": 1, "0.2": 1})
    assert fit_column(pa.table({"A": [0.0, -0.0], "B": ["x", "x"]})) == typed({0: 2})
    with pytest.raises(bnet.DataError, match="'A' cannot be read as labels"):
        fit_column(pl.DataFrame({"A": pl.Series([object()], dtype=pl.Object), "B": ["x"]}))
