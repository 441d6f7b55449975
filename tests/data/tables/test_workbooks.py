import re
import zipfile
from datetime import datetime

import openpyxl
import pytest

import bnet
from bnet.data.tables import workbooks


@pytest.fixture
def book(tmp_path):
    def book(merged=(), **sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for area in merged:
                sheet.merge_cells(area)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return book


def test_cells_read_as_the_sheet_shows_them(book, cells):
    rows = [
        ["flag", "code", 2024, "day", "sum"],
        [True, "01", 1.234, datetime(2024, 5, 1), "#N/A"],
        [False, 1, " 2", datetime(2024, 5, 1, 9, 30), "#DIV/0!"],
    ]
    with pytest.warns(bnet.BnetWarning, match="'#DIV/0!' "):
        table = bnet.read_table(book(data=rows))
    assert cells(table) == {
        "flag": ["TRUE", "FALSE"],
        "code": ["01", "1"],
        "2024": [1.234, 2],
        "day": ["2024-05-01", "2024-05-01 09:30:00"],
        "sum": [None, None],
    }


def test_a_decimal_comma_leaves_true_numbers_alone(book, cells):
    path = book(data=[[], ["a"], [1.234], ["0,5"]])
    with pytest.raises(bnet.DataError, match="row 4: '0,5'"):
        bnet.read_table(path)
    assert cells(bnet.read_table(path, decimal=",")) == {"a": [1.234, 0.5]}


def test_a_merged_label_fills_its_rows(book, cells):
    path = book(["A1:B1", "A3:A4"], data=[["Heading"], ["a", "b"], ["x", 1], [None, 2], [None, 3]])
    assert cells(bnet.read_table(path)) == {"a": ["x", "x", None], "b": [1, 2, 3]}


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        ("><f>A2</f><v/>", "no result"),
        ("><f>A2</f>", "no result"),
        ("><f>A2</f><v>0</v>", "no result"),  # a stand-in, since the file asks to be worked out
        ("><f>A2</f><v>5</v>", 5),
        (' t="str"><f>A2</f><v></v>', None),
    ],
)
def test_a_formula_needs_its_result(book, cells, tmp_path, saved, expected):
    path = tmp_path / "edited.xlsx"
    with (
        zipfile.ZipFile(book(data=[["a", "b"], [5, "=A2"]])) as old,
        zipfile.ZipFile(path, "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, re.sub("><f>.*?(?=</c>)", saved, old.read(name).decode()))
    if expected == "no result":
        with pytest.raises(bnet.DataError, match="cell B2: The formula '=A2' has no saved result"):
            bnet.read_table(path)
    else:
        assert cells(bnet.read_table(path))["b"] == [expected]


def test_a_sheet_without_titles(book, cells):
    path = book(data=[[], [None, 1.5, "x"], [None, 2.5, "y"]])
    with pytest.raises(bnet.DataError, match=r"row 2: .*header=False"):
        bnet.read_table(path)
    assert cells(bnet.read_table(path, header=False)) == {"x0": [1.5, 2.5], "x1": ["x", "y"]}


def test_opendocument(tmp_path, cells):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{cell.format(text)}</table:table-row>" for text in "ax")
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="one">{rows}</table:table>')
    assert cells(bnet.read_table(tmp_path / "book.ods")) == {"a": ["x"]}


def test_choosing_a_sheet(book):
    path = book(May=[["a"], [1]], June=[["b"], [2]])
    with pytest.warns(bnet.BnetWarning, match="'May' is read, and not 'June'"):
        assert list(bnet.read_table(path)) == ["a"]
    assert (
        list(bnet.read_table(path, sheet="june")) == list(bnet.read_table(path, sheet=3)) == ["b"]
    )
    assert list(bnet.read_table(path, sheet="3")) == ["b"]
    with pytest.raises(bnet.DataError, match=r"no sheet 'Juno'\. Did you mean 'June'"):
        bnet.read_table(path, sheet="Juno")


def test_empty_damaged_and_huge_workbooks(book, save, monkeypatch):
    with pytest.raises(bnet.DataError, match="It is empty"):
        bnet.read_table(book())
    path = book(data=[["a"], [1]])
    with pytest.raises(bnet.DataError, match="not a workbook"):
        bnet.read_table(save(path.read_bytes()[:900], "cut.xlsx"))
    monkeypatch.setattr(workbooks, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(bnet.TooLarge, match="unpacks"):
        bnet.read_table(path)


def test_a_sheet_of_notes_gives_way_to_a_table(tmp_path, cells):
    book = openpyxl.Workbook()
    book.active.title = "Read me"
    book.active.append(["Exported in May"])
    table = book.create_sheet("Cases")
    table.append(["a", "b"])
    table.append(["x", "y"])
    book.save(tmp_path / "book.xlsx")
    with pytest.warns(bnet.BnetWarning, match="'Cases' is read, and not 'Read me'"):
        assert cells(bnet.read_table(tmp_path / "book.xlsx")) == {"a": ["x"], "b": ["y"]}


def test_a_name_merged_down_through_two_tiers(tmp_path):
    book = openpyxl.Workbook()
    for row in [["sex", "Body"], [None, "height", "weight", "waist"], *[["f", 170, 60, 70]] * 9]:
        book.active.append(row)
    book.active.merge_cells("A1:A2")
    book.active.merge_cells("B1:D1")
    book.save(tmp_path / "tiers.xlsx")
    assert list(bnet.read_table(tmp_path / "tiers.xlsx")) == ["sex", "height", "weight", "waist"]
