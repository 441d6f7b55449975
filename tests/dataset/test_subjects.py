"""Columns that identify subjects with several rows."""

import numpy as np
import pandas as pd
import pytest

import bnet
from bnet.data.frames.frame import Frame
from bnet.dataset.deciding.subjects import subject_column, subject_numbers
from tests.dataset.test_reading import InPieces


def repeated(name, values, each=4):
    return Frame({name: np.repeat(values, each)})


@pytest.mark.parametrize(
    "name",
    ["id", "ID", "Subject", "patient_id", "PatientID", "USUBJID", "编号", "prof_id", "famID"],
)
def test_an_id_with_many_values_and_few_rows_each_holds_subjects(name):
    assert subject_column(repeated(name, range(50))) == name
    assert subject_column(repeated(name, [f"P{n}" for n in range(50)])) == name
    assert subject_column(repeated(name, range(50)), without=[name]) is None
    assert subject_column(repeated(name, range(50), each=1)) is None


@pytest.mark.parametrize(
    ("name", "values", "each"),
    [
        ("region_id", range(12), 4),
        ("product_id", range(50), 200),
        ("id", range(3), 50),
        ("paid", range(50), 4),
        ("patient_days", range(50), 4),
        ("subject", [letter * 5 for letter in "abcdefghijklmnop"], 4),
        ("individual", np.arange(50) / 7, 4),
    ],
)
def test_categories_and_measurements_hold_no_subjects(name, values, each):
    assert subject_column(repeated(name, values, each)) is None


def test_people_come_before_the_groups_that_they_are_in():
    rows = np.arange(800)
    frame = Frame({"school_id": rows // 20, "visit_id": rows // 2, "student_id": rows // 4})
    assert subject_column(frame) == "student_id"
    assert subject_column(frame, without=["student_id"]) == "school_id"


def test_a_row_without_an_id_is_its_own_subject():
    numbers = subject_numbers(Frame(pd.DataFrame({"id": ["a", None, "a", None, "b"]})), "id")
    assert numbers[0] == numbers[2]
    assert sorted(set(numbers)) == [0, 1, 2, 3]


@pytest.mark.parametrize("kind", [int, str, "category"])
def test_searches_leave_subjects_out_unless_their_kind_is_declared(kind):
    ids = np.arange(300) // 5
    rows = pd.DataFrame({"id": ids, "ill": ids < 20, "region_id": ids % 4}).astype({"id": kind})
    for data in rows, InPieces(rows, [100]):
        with pytest.warns(UserWarning, match="by their names and many values: 'id'"):
            assert set(bnet.learn(data).variables) == {"ill", "region_id"}
    with pytest.warns(UserWarning, match="'id'"):
        assert "id" not in bnet.pc(rows)
    assert "id" in bnet.learn(rows, discrete="id").variables
