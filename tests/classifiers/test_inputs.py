"""The forms in which rows, labels and weights reach a classifier."""

from itertools import product

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from sklearn import naive_bayes

import bnet
from bnet import AODE, SPODE, TAN, NaiveBayes, NetworkClassifier

TABULAR = [NaiveBayes, SPODE, TAN, AODE, NetworkClassifier]
ALL = [*TABULAR, bnet.GaussianDiscriminant, bnet.GaussianNB, bnet.MultinomialNB, bnet.BernoulliNB]
Y = np.arange(40) % 2
X = pd.DataFrame(np.random.default_rng(0).random((40, 3)) + Y[:, None] / 2, columns=list("cab"))
WORDS = X.assign(word=np.where(X["a"] > 0.7, "big", "small"))


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize("lazy", [False, True])
def test_a_column_of_weights_is_no_evidence(kind, lazy):
    data = X.assign(w=1.0 + Y, y=Y)
    data = dd.from_pandas(data, npartitions=2) if lazy else data
    model = kind().fit(data.drop(columns="y"), data["y"], sample_weight="w")
    assert model.feature_names_in_.tolist() == list(X)
    assert model.predict_proba(X) == approx(
        kind().fit(X, data["y"].compute() if lazy else data["y"], 1.0 + Y).predict_proba(X)
    )


def test_one_weight_serves_every_row():
    assert bnet.GaussianNB().fit(X, Y, 2).class_count_.tolist() == [40, 40]
    with pytest.raises(bnet.DataError, match="sample_weight as numbers"):
        bnet.GaussianNB().fit(X.to_numpy(), Y, "x0")


def test_a_later_fit_does_not_change_a_lazy_answer():
    model = NaiveBayes().fit(X, Y)
    expected, lazy = model.predict(X), model.predict(dd.from_pandas(X, npartitions=2))
    model.fit(X, 1 - Y)
    assert lazy.compute().tolist() == expected.tolist()


@pytest.mark.parametrize("kind", [NaiveBayes, bnet.GaussianNB])
def test_columns_without_text_for_names(kind):
    expected = kind().fit(X, Y).predict_proba(X)
    of_array = kind().fit(X.to_numpy(), Y)
    assert of_array.predict_proba(X.set_axis(["x1", "x2", "x3"], axis=1)) == approx(expected)
    assert of_array.predict_proba(X.set_axis(["x0", "x1", "x2"], axis=1).iloc[:, ::-1]) == approx(
        expected
    )
    numbered = X.set_axis(range(3), axis=1)
    model = kind().fit(numbered, pd.Series(Y, name="0"))
    assert len(model.network_.variables) == 4
    assert model.predict_proba(numbered.assign(other=1).iloc[:, ::-1]) == approx(expected)
    with pytest.raises(bnet.DataError, match="no column '0'"):
        model.predict(numbered.rename(columns={0: "other"}))


@pytest.mark.parametrize("kind", [NaiveBayes, AODE, bnet.GaussianDiscriminant])
def test_every_way_to_write_a_gap(kind):
    model, gappy = kind().fit(X, Y), X.mask(X > 1.2)
    expected = model.predict_proba(gappy)
    assert model.predict_proba(np.ma.masked_greater(X.to_numpy(), 1.2)) == approx(expected)
    assert model.predict_proba([row.dropna().to_dict() for _, row in gappy.iterrows()]) == approx(
        expected
    )
    assert model.predict_proba([[pd.NA] * 3])[0] == approx([0.5, 0.5], abs=0.01)


def test_a_gap_is_never_the_state_that_spells_it():
    model = NaiveBayes().fit([["<NA>"], ["NaT"], ["a"]], [0, 0, 1])
    assert model.predict_proba([[pd.NA], [pd.NaT]]) == approx(np.array([[0.6, 0.4]] * 2))


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, pa.table, np.array])
def test_a_few_rows_are_read_as_many_are(form):
    model = NaiveBayes(discretize={"a": [0.7]}).fit(X, Y)
    on_the_cut = X.assign(a=0.7)
    for rows in (on_the_cut, on_the_cut[:2]):
        found = model.predict_proba(form(rows.astype(np.float32)))
        assert found == approx(model.predict_proba(rows), abs=1e-5)
        with pytest.raises(bnet.DataError, match="no measurement"):
            model.predict(form(rows.assign(a=1e200)))


def test_single_precision_is_binarised_as_by_scikit_learn():
    rows = np.array([[0.1], [0.2]], np.float32)
    ours, theirs = (m.BernoulliNB(binarize=0.1).fit(rows, [0, 1]) for m in (bnet, naive_bayes))
    assert ours.feature_count_.tolist() == theirs.feature_count_.tolist() == [[0], [1]]


@pytest.mark.parametrize("kind", TABULAR)
def test_the_order_of_columns_settles_no_tie(kind):
    every = pd.DataFrame(product([0, 1], repeat=4), columns=list("abcd"))
    for seed in range(12):
        half = np.random.default_rng(seed).integers(2, size=(4, 4))
        rows = pd.DataFrame(
            np.r_[half, 1 - half if seed % 2 else half[:, ::-1]], columns=every.columns
        )
        model = kind(states=dict.fromkeys(every, (0, 1)))
        one, other = (
            model.fit(rows[list(order)], np.arange(8) // 4).predict(every)
            for order in ("abcd", "cadb")
        )
        assert one.tolist() == other.tolist()


@pytest.mark.parametrize("kind", TABULAR)
def test_explaining_an_unseen_value_warns_once(kind):
    model, row = kind().fit(WORDS, Y), WORDS[:1].to_dict("list")
    with pytest.warns(bnet.BnetWarning, match="word='new'") as caught:
        working = model.explain(row | {"word": ["new"]})
    assert len(caught) == 1
    assert model.explain(WORDS[:1].to_dict("records")).posterior == model.explain(row).posterior
    assert working.posterior == approx(model.explain(row | {"word": None}).posterior)


def test_the_working_names_intervals():
    model = NaiveBayes(discretize={name: [1, 2] for name in X}).fit(X, Y)
    titles = list(model.explain({"c": 0, "a": 1, "b": 2}).factors)
    assert titles[1:] == ["P(c<1 | class)", "P(a in [1, 2) | class)", "P(b>=2 | class)"]


def test_aode_keeps_the_order_of_columns():
    model = AODE().fit(X, Y)
    assert list(model.networks_) == list(model.explain(X[:1]).parts) == list(X)
    assert model.networks_ == AODE().fit(X, Y).networks_
    assert repr(model.networks_) == "<a network for each of the super-parents 'c', 'a', 'b'>"


def test_kinds_go_by_the_names_of_a_structure():
    model = NetworkClassifier([("y", "A"), ("y", "Word")]).fit(
        WORDS.assign(y=Y), pd.Series(Y, name="y")
    )
    assert model.kinds_ == {"A": "continuous", "Word": "discrete"}


def test_a_fraction_in_a_later_chunk_says_what_to_declare():
    model = NaiveBayes().partial_fit([[1], [2]], [0, 1])
    with pytest.raises(bnet.UnknownState, match="continuous="):
        model.partial_fit([[1.5]], [0])


def test_unusual_labels():
    days = pd.Series(np.array(["2020-01-01", "2020-01-02"], "datetime64[ns]")[Y])
    assert NaiveBayes().fit(X, days).score(X, days) == NaiveBayes().fit(X, Y).score(X, Y)
    assert NaiveBayes().partial_fit(X, Y, {2, 1, 0}).classes_.tolist() == [0, 1, 2]
    with pytest.raises(bnet.InvalidArgument, match="list of labels"):
        NaiveBayes().partial_fit(X, Y, 2)
    loss = {0: {0: 0, 1: 1}, 1: {0: 1, 1: 0}, "ask": {0: 0.1, 1: 0.1}}
    assert set(map(type, NaiveBayes().fit(X, Y).decide(X, loss))) == {int, str}
