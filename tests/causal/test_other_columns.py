"""Columns outside the formula, which say whose row each is or why it is incomplete."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import bnet
from bnet.cli.main import main
from tests.benchmarks.quality.effects import drop_out

EDGE = [("x", "y")]


def visits(subjects=200, each=6):
    random = np.random.default_rng(0)
    once = pd.DataFrame({"x": np.arange(subjects) % 2, "y": random.normal(size=subjects)})
    return once, once.loc[once.index.repeat(each)].reset_index(names="patient_id")


def width(rows, **options):
    return np.ptp(bnet.estimate_effect(EDGE, rows, "y", "x", **options).interval)


def test_copies_of_a_subjects_row_do_not_narrow_the_interval():
    once, repeated = visits()
    assert width(repeated) == approx(width(once), rel=0.05)
    assert width(repeated, groups=False) == approx(width(once) / 6**0.5, rel=0.05)
    assert "same patient_id being alike (200 groups)" in str(
        bnet.estimate_effect(EDGE, repeated, "y", "x")
    )


@pytest.mark.parametrize("library", [pl.from_pandas, lambda rows: dd.from_pandas(rows, 7)])
def test_any_column_can_name_the_groups(library):
    repeated = visits()[1]
    named = repeated.assign(病房=repeated["patient_id"].map("第{}号".format))
    assert width(library(named.drop(columns="patient_id")), groups="病房") == approx(
        width(repeated), rel=0.02
    )


def test_groups_that_cannot_serve_are_refused():
    rows = visits()[1].assign(ward=lambda rows: rows["x"])
    with pytest.raises(bnet.DataError, match="have the same 'ward'"):
        width(rows, groups="ward")
    with pytest.raises(bnet.InvalidArgument, match="cannot be the treatment"):
        width(rows, groups="x")
    with pytest.raises(bnet.BnetError, match="'wards'"):
        width(rows, groups="wards")


def test_the_command_takes_groups(tmp_path, capsys):
    visits()[1].to_csv(path := tmp_path / "visits.csv", index=False)
    command = ["effect", str(path), "--edge", "x->y", "--outcome", "y", "--treatment", "x"]
    main(command)
    assert "200 groups" in capsys.readouterr().out
    main([*command, "--no-groups"])
    assert "From 1,200 rows" in (printed := capsys.readouterr().out)
    assert "groups" not in printed


@pytest.mark.parametrize("is_in_graph", [True, False])
def test_drop_out_by_an_interim_score_is_allowed_for(is_in_graph):
    edges, rows, truth = drop_out(np.random.default_rng(0), 20_000, noise_columns=3)
    assert rows.groupby("x")["y"].mean().diff()[1] < 0.85
    effect = bnet.estimate_effect(edges if is_in_graph else EDGE, rows, "y", "x")
    assert effect.difference == approx(truth, abs=0.06)
    assert effect.notes[0].endswith("The weights allow for x, m.")


def test_a_filled_in_copy_of_the_outcome_changes_nothing():
    edges, rows, _ = drop_out(np.random.default_rng(0), 2000)
    filled = rows.assign(filled=rows["y"].fillna(0))
    assert bnet.estimate_effect(edges, filled, "y", "x").difference == approx(
        bnet.estimate_effect(edges, rows, "y", "x").difference
    )
