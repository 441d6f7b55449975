import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import bnet

NAMES = ["NaiveBayes", "SPODE", "AODE", "TAN", "NetworkClassifier", "GaussianDiscriminant"]
NAMES += ["GaussianNB", "MultinomialNB", "BernoulliNB"]
MELONS = bnet.datasets.watermelon()


@pytest.mark.filterwarnings(
    "ignore::bnet.errors.BnetWarning", "ignore::sklearn.exceptions.SkipTestWarning"
)
@pytest.mark.parametrize("name", [*NAMES, "Discretizer"])
def test_the_estimator_checks_pass(name):
    results = check_estimator(getattr(bnet, name)(), on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_a_grid_search_over_a_pipeline_in_two_processes():
    steps = Pipeline([("cut", bnet.Discretizer()), ("model", bnet.NaiveBayes())])
    grid = {"model": [getattr(bnet, name)() for name in NAMES], "cut__method": ["mdl", "uniform"]}
    search = GridSearchCV(steps, grid, cv=2, n_jobs=2, error_score="raise").fit(
        *load_iris(return_X_y=True)
    )
    assert search.best_score_ > 0.93
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_the_discretizer_labels_frames_and_keeps_gaps(library):
    frame = library({"x": [0.5, None, 7.0], "n": [1, 2, 3], "t": ["a", "b", "c"]})
    cut = bnet.Discretizer([1, 5]).fit_transform(frame)
    assert type(cut) is type(frame)
    assert bnet.fit([("x", "t"), ("n", "t")], cut).states("x") == ("<1", "[1, 5)", ">=5")
    assert pa.table(cut).to_pydict() == {"x": ["<1", None, ">=5"], "n": [1, 2, 3], "t": list("abc")}


def test_the_discretizer_numbers_arrays_and_finds_the_learners_cuts():
    rows, y = MELONS.drop(columns="好瓜"), MELONS["好瓜"]
    inside = bnet.AODE().fit(rows, y)
    pipeline = make_pipeline(bnet.Discretizer(), bnet.AODE()).fit(rows, y)
    assert pipeline[0].cuts_ == inside.cuts_
    assert pipeline.predict_proba(rows) == approx(inside.predict_proba(rows))
    chosen = bnet.Discretizer({"x1": [2]}).fit_transform([[0.5, 1.5], [9.5, 2]])
    assert chosen.tolist() == [[0.5, 0], [9.5, 1]]


def test_bayes_table():
    table = bnet.BayesTable([[30, 50, 20], [2, 6, 12]])
    assert table.prior == approx([5 / 6, 1 / 6])
    assert table.likelihood == approx(np.array([[0.3, 0.5, 0.2], [0.1, 0.3, 0.6]]))
    assert table.posterior[0] == approx([15 / 16, 25 / 28, 5 / 8])
    assert table.network.query("class", {"value": 2})[0] == approx(5 / 8)
    assert table.decide(rule="likelihood").tolist() == [0, 0, 1]
    assert table.decide().tolist() == [0, 0, 0]
    assert table.decide(loss=[[0, 10], [1, 0]]).tolist() == [0, 1, 1]
    with pytest.raises(bnet.InvalidArgument, match="loss matrix"):
        table.decide(rule="risk")
    with pytest.raises(bnet.InvalidTable, match="not negative"):
        bnet.BayesTable([[1, -1]])


def test_a_labelled_bayes_table_and_its_plot(tmp_path):
    table = bnet.BayesTable({"_a": {"$x$": 3, "never": 0}, "b": {"$x$": 1, "y": 4}})
    assert table.posterior[:, 1] == approx(table.prior)
    assert table.decide().tolist() == ["_a", "b", "b"]
    assert "0.750000" in repr(table)
    figure = table.plot()
    figure.savefig(tmp_path / "a.png")
    assert [bar.get_height() for bar in figure.axes[1].patches] == approx(table.posterior.ravel())
    assert [text.get_text() for text in figure.legends[0].texts] == ["_a", "b"]
    assert not figure.axes[0].get_xticklabels()[0].get_parse_math()


def test_the_forms_of_a_bayes_table():
    crossed = pd.crosstab(np.array([0.0, 0, 1, 1]), pd.cut([1, 1, 1, 7], [0, 5, 9]))
    table = bnet.BayesTable(crossed)
    assert (table.classes, table.values) == ((0, 1), ("(0, 5]", "(5, 9]"))
    for counts in (pl.DataFrame({"u": [2, 1], "v": [0, 1]}), pa.table({"u": [2, 1], "v": [0, 1]})):
        other = bnet.BayesTable(counts, classes=["a", "b"])
        assert (other.values, other.counts.tolist()) == (("u", "v"), table.counts.tolist())
    assert bnet.BayesTable({"a": [2, 0], "b": [1, 1]}).decide().tolist() == ["a", "b"]
    with pytest.raises(bnet.InvalidTable, match="'a' more than once"):
        bnet.BayesTable(crossed.set_axis(["a", "a"]))


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_the_discretizer_gives_columns_in_the_order_of_training(library):
    model = bnet.Discretizer([1]).fit(library({"x": [0.5, 7.0], "t": ["a", "b"]}))
    cut = model.transform(library({"other": [1], "t": ["a"], "x": [0.5]}))
    assert pa.table(cut).column_names == ["x", "t", "other"]
    renamed = model.set_output(transform="pandas").transform(pd.DataFrame({"t": ["a"], "x": [0.5]}))
    assert renamed.to_dict("records") == [{"x": "<1", "t": "a"}]


def test_what_guides_the_discretizer():
    rows, y = np.arange(60.0)[:, None] + 0.5, 1.0 * (np.arange(60) >= 10)
    assert bnet.Discretizer().fit(rows, [*y[:-1], np.nan]).cuts_ == {"x0": (10,)}
    for no_classes in (None, rows[:, 0], np.c_[y, y]):
        assert bnet.Discretizer().fit(rows, no_classes).cuts_ == {"x0": (30,)}
    with pytest.raises(bnet.DataError, match="60 rows, but y has 5"):
        bnet.Discretizer().fit(rows, y[:5])
    with pytest.raises(bnet.InvalidArgument, match="bins=5"):
        bnet.Discretizer(5).fit(rows)


def test_set_output_leaves_a_discretizer_the_columns_that_it_names():
    frame = pd.DataFrame({"x": [0.5, 2.5], "kind": ["a", "b"]})
    cutter, wider = bnet.Discretizer([2]).fit(frame), frame.assign(id=1)
    assert list(cutter.transform(wider)) == ["x", "kind", "id"]
    result = cutter.set_output(transform="pandas").transform(wider)
    assert result.to_dict("list") == {"x": ["<2", ">=2"], "kind": ["a", "b"]}
