"""Slips that would otherwise give a model or a decision that only looks right."""

import dask.dataframe as dd
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from sklearn import naive_bayes

import bnet
from tests.classifiers.test_inputs import TABULAR, X, Y

LEAKY = X.assign(kind=Y)
PARTS = bnet.BayesTable([[30, 50, 20], [2, 6, 12]], ["sound", "faulty"])


@pytest.mark.parametrize("kind", [*TABULAR, bnet.GaussianDiscriminant])
def test_the_target_is_left_out_of_the_columns(kind):
    with pytest.warns(bnet.BnetWarning, match="'kind' is y itself, and is left out") as caught:
        model = kind().partial_fit(LEAKY, LEAKY["kind"]).partial_fit(LEAKY, LEAKY["kind"])
    assert (len(caught), model.target_name_, list(model.feature_names_in_)) == (1, "kind", list(X))
    expected = kind().partial_fit(X, LEAKY["kind"]).partial_fit(X, LEAKY["kind"]).predict_proba(X)
    assert model.predict_proba(X) == approx(expected)
    assert model.predict_proba(LEAKY) == approx(expected)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, lambda f: dd.from_pandas(f, 2)])
def test_the_target_is_known_by_its_name_and_values(form):
    leaky = form(LEAKY)
    with pytest.warns(bnet.BnetWarning, match="y itself"):
        assert list(bnet.NaiveBayes().fit(leaky, leaky["kind"]).kinds_) == list(X)
    assert "kind" in bnet.NaiveBayes().fit(leaky, leaky["kind"] * 0).kinds_


def test_a_target_that_is_numbered_ignored_or_alone():
    numbered = LEAKY.iloc[:, ::-1].set_axis(range(4), axis=1)
    with pytest.warns(bnet.BnetWarning, match="column 0 is y itself"):
        model = bnet.NaiveBayes().fit(numbered, numbered[0].astype("category"))
    assert model.predict_proba(numbered) == approx(bnet.NaiveBayes().fit(X, Y).predict_proba(X))
    assert list(bnet.NaiveBayes(ignore="kind").fit(LEAKY, LEAKY["kind"]).kinds_) == list(X)
    with pytest.raises(bnet.DataError, match="besides 'kind'"):
        bnet.NaiveBayes(ignore="kind").fit(LEAKY[["kind"]], LEAKY["kind"])


@pytest.mark.parametrize("name", ["GaussianNB", "MultinomialNB", "BernoulliNB"])
def test_the_namesakes_warn_of_the_target_and_keep_it(name):
    with pytest.warns(bnet.BnetWarning, match="'kind' is y itself, and gives the answer away"):
        ours = getattr(bnet, name)().fit(LEAKY, LEAKY["kind"])
    theirs = getattr(naive_bayes, name)().fit(LEAKY, Y)
    assert ours.predict_proba(LEAKY) == approx(theirs.predict_proba(LEAKY))


def loss_for(*decisions):
    costs = [(0, 10), (1, 0), (0.7, 0.7)]
    return {d: dict(zip(PARTS.classes, costs[i], strict=True)) for i, d in enumerate(decisions)}


@pytest.mark.parametrize("slip", ["fualty", "Fault", "falty "])
@pytest.mark.parametrize("form", [dict, lambda loss: pd.DataFrame(loss).T])
def test_a_misspelt_class_is_no_decision(slip, form):
    with pytest.raises(bnet.InvalidArgument, match="Did you mean 'faulty'"):
        PARTS.decide(loss=form(loss_for("sound", slip, "reject")))


def test_doubtful_decisions_are_taken_with_a_warning():
    with pytest.warns(bnet.BnetWarning, match="no row for the class 'faulty'"):
        assert PARTS.decide(loss=loss_for("sound", "reject"))[-1] == "reject"
    with pytest.warns(bnet.BnetWarning, match="Did you mean 'sound'"):
        assert PARTS.decide(loss=loss_for("sounds", "fault"))[-1] == "fault"


@pytest.mark.parametrize(
    "decisions",
    [("sound", "faulty", "reject"), ("sound", "faulty", "fault?"), ("ship", "scrap", "reject")],
)
def test_other_decisions_stay(decisions):
    assert PARTS.decide(loss=loss_for(*decisions)).tolist() == [decisions[i] for i in (0, 2, 1)]
