"""However a table was saved, it gives the frame and the model of the clean file."""

import csv
import gzip
import io
import random
import re
from contextlib import suppress
from functools import cache

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import bnet


def joined(rows, separator=",", end="\n", cell=str):
    return "".join(separator.join(map(cell, row)) + end for row in rows)


def with_comma(cell):
    return re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell)


def untidy(rows):
    blank = [""] * len(rows[0])
    return [["Survey results", *blank[1:]], blank, *rows[:5], blank, *rows[5:], blank]


def workbook(rows):
    book = openpyxl.Workbook()
    for row in untidy(rows):
        book.active.append([None, *(float(c) if re.fullmatch(r"[\d.]+", c) else c for c in row)])
    book.save(content := io.BytesIO())
    return content.getvalue()


def frame_of(rows):
    return pd.read_csv(io.StringIO(joined(rows)))


FORMS = {
    "clean.csv": joined,
    "gbk.csv": lambda rows: joined(rows, end="\r\n").encode("gbk"),
    "mark.CSV": lambda rows: joined(rows).encode("utf-8-sig"),
    "unicode.txt": lambda rows: joined(rows, "\t", "\r\n").encode("utf-16"),
    "big-endian.csv": lambda rows: ("\ufeff" + joined(rows)).encode("utf-16-be"),
    "old-mac.csv": lambda rows: joined(rows, end="\r"),
    "doubled-ends.csv": lambda rows: joined(rows, end="\r\r\n"),
    "no-last-end.csv": lambda rows: joined(rows).rstrip(),
    "tabs.tsv.gz": lambda rows: gzip.compress(joined(rows, "\t").encode()),
    "semicolons.csv": lambda rows: joined(rows, ";", cell=with_comma),
    "declared.csv": lambda rows: "sep=|\n" + joined(rows, "|"),
    "quoted.csv": lambda rows: joined(rows, cell=lambda cell: f'"{with_comma(cell)}"'),
    "spaces.csv": lambda rows: joined(rows, cell=" {}\u3000".format),
    "spaced-quotes.csv": lambda rows: joined(rows, " , ", cell='"{}"'.format),
    "last-separator.csv": lambda rows: joined(rows[:1]) + joined(rows[1:], end=",\n"),
    "empty-rows.csv": lambda rows: "\n" + joined(rows, end="\n  \n,,\n"),
    "heading.csv": lambda rows: "Results, by week\n\n" + joined(rows, ";", cell=with_comma),
    "padded-heading.csv": lambda rows: joined(untidy(rows)),
    "formulas.csv": lambda rows: joined(rows, cell='="{}"'.format),
    "text.xls": lambda rows: joined(rows, "\t"),
    "sheet.xlsx": workbook,
    "sheet.et": workbook,
    "renamed-sheet.csv": workbook,
    "plain.parquet": lambda rows: frame_of(rows).to_parquet(),
    "indexed.parquet": lambda rows: frame_of(rows).set_index(rows[0][0]).to_parquet(),
    "levels.parquet": lambda rows: frame_of(rows).astype({rows[0][-1]: "category"}).to_parquet(),
}


@cache
def frame_and_model(text, edges):
    frame = pd.read_csv(io.StringIO(text), na_values="?")
    return frame, bnet.fit(edges, frame)


@pytest.fixture(params=["watermelon", "breast-cancer"])
def clean(request):
    if request.param == "watermelon":
        return bnet.datasets.watermelon().to_csv(), (("好瓜", "色泽"), ("好瓜", "敲声"))
    path = request.getfixturevalue("reference_data") / "data" / "uci" / "breast-cancer.csv"
    return path.read_text("utf-8"), (("Class", "node-caps"), ("Class", "deg-malig"))


@pytest.mark.parametrize("form", FORMS)
def test_same_frame_and_model(clean, form, save):
    text, edges = clean
    expected, model = frame_and_model(text, edges)
    frame = bnet.read_table(save(FORMS[form](list(csv.reader(text.splitlines()))), form))
    assert_frame_equal(frame, expected)
    assert bnet.fit(edges, frame) == model


@pytest.mark.filterwarnings("ignore::bnet.BnetWarning")
@pytest.mark.parametrize(
    "form", ["gbk.csv", "quoted.csv", "tabs.tsv.gz", "sheet.xlsx", "indexed.parquet"]
)
def test_a_damaged_file_is_read_or_refused(form, save):
    content = FORMS[form](list(csv.reader(bnet.datasets.watermelon().to_csv().splitlines())))
    content = content.encode() if isinstance(content, str) else content
    rng = random.Random(0)
    for _ in range(20):
        at = rng.randrange(len(content))
        damaged = content[:at] + rng.choice([b'"', b"\n", b",", b"\xff"]) + content[at + 1 :]
        with suppress(bnet.DataError):
            assert len(bnet.read_table(save(damaged, form)))


def test_a_search_still_leaves_out_identifiers_and_sorts_states(save):
    rows = [["name", "a", "b"], *([f"p{n}", "zy"[n % 2], "vu"[n % 2]] for n in range(30))]
    with pytest.warns(bnet.BnetWarning, match="identifiers.*'name'"):
        net = bnet.learn(bnet.read_table(save(joined(rows))))
    assert (net.variables, net.states("a")) == (("a", "b"), ("y", "z"))
