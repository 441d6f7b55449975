"""Weights may be counts, shares of the rows, or those of a survey, in every learner."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.ensemble import AdaBoostClassifier

import bnet
from tests.dataset.test_reading import InPieces

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(200, 2)), columns=["a", "b"])
Y = (X.a * X.b + X.a > 0).rename("y")
FRAME = X.assign(y=Y)
SHARES = np.append(RNG.dirichlet(np.ones(190)), np.zeros(10))
ROWS = SHARES * 190
SURVEY = RNG.uniform(500, 5000, 200)
ROUNDED = SURVEY.round()
EDGES = [("y", "a"), ("a", "b")]


def effective(weights):
    return weights * weights.sum() / (weights @ weights)


@pytest.mark.parametrize(
    ("given", "rows"), [(SHARES, ROWS), (SURVEY, effective(SURVEY)), (ROUNDED, effective(ROUNDED))]
)
def test_fits_scores_and_searches(given, rows):
    net = bnet.fit(EDGES, FRAME)

    def results(weights):
        return [
            *bnet.fit(EDGES, FRAME, sample_weight=weights)["y"].values,
            *bnet.fit(EDGES, InPieces(FRAME.assign(w=weights), [50]), sample_weight="w")["a"].sd,
            *bnet.update(net, FRAME, sample_weight=weights[::-1])["y"].values,
            bnet.score(EDGES, FRAME, sample_weight=weights),
            bnet.hill_climb(FRAME, sample_weight=weights).graph["score"],
        ]

    assert results(given) == approx(results(rows))


@pytest.mark.parametrize("kind", [bnet.NaiveBayes, bnet.TAN, bnet.GaussianDiscriminant])
def test_classifiers_count_shares_beside_later_rows(kind):
    shares, rows = (kind().fit(X, Y, w).partial_fit(X[:50], Y[:50]) for w in (SHARES, ROWS))
    assert shares.predict_proba(X) == approx(rows.predict_proba(X))


def test_boosting_improves_on_one_classifier():
    cells = np.random.default_rng(0).integers(0, 2, (2000, 5))
    cells[:, 1] = cells[:, 2] = cells[:, 0]  # which naive Bayes counts three times
    labels = cells[:, 0] + cells[:, 3] + cells[:, 4] >= 2
    train, test = (cells[:1000], labels[:1000]), (cells[1000:], labels[1000:])
    boosted = AdaBoostClassifier(bnet.NaiveBayes(), n_estimators=15).fit(*train)
    assert boosted.score(*test) > bnet.NaiveBayes().fit(*train).score(*test) + 0.1


def test_a_survey_is_no_more_evidence_than_its_rows():
    noise = pd.DataFrame(np.random.default_rng(1).integers(3, size=(200, 5))).astype(str)
    net = bnet.learn(noise, sample_weight=SURVEY)
    assert not net.graph.edges
    assert net["0"].counts.sum() == approx(SURVEY.sum() ** 2 / (SURVEY @ SURVEY))


@pytest.mark.parametrize("weights", [ROUNDED // 500, SURVEY / 2000, SURVEY[:20]])
def test_small_or_few_weights_are_counts(weights):
    net = bnet.fit(EDGES, FRAME[: len(weights)], sample_weight=weights)
    assert net["y"].counts.sum() == approx(weights.sum())


@pytest.mark.parametrize("columns", [2, 4, 6, 12])
def test_rounded_weights_of_respondents_are_a_survey(columns):
    rows = pd.DataFrame(np.random.default_rng(1).integers(3, size=(200, columns))).add_prefix("q")
    assert not bnet.learn(rows, sample_weight=ROUNDED).graph.edges
    net = bnet.fit([("q0", "q1")], rows.assign(row=range(200), w=ROUNDED), sample_weight=ROUNDED)
    assert net["q0"].counts.sum() == approx(effective(ROUNDED).sum())
    rounded, scaled = (
        bnet.estimate_effect([("q0", "q1")], rows, {"q1": 1}, "q0", (0, 1), sample_weight=weights)
        for weights in (ROUNDED, effective(ROUNDED))
    )
    assert str(rounded) == str(scaled)


@pytest.mark.parametrize("kind", [bnet.NaiveBayes, bnet.GaussianDiscriminant])
@pytest.mark.parametrize("rows", [X, X.to_numpy()])
def test_classifiers_scale_rounded_weights(kind, rows):
    rounded, scaled = (kind().fit(rows, Y, w) for w in (ROUNDED, effective(ROUNDED)))
    assert rounded.predict_proba(rows) == approx(scaled.predict_proba(rows))


CENSUS = pd.DataFrame(product(range(12), range(8), "fm"), columns=["town", "age", "sex"])
CENSUS["n"] = np.random.default_rng(0).integers(500, 5000, len(CENSUS))


@pytest.mark.parametrize(
    "table",
    [
        CENSUS,
        CENSUS.drop(columns="town"),
        CENSUS.sample(frac=0.5, random_state=0),
        CENSUS.assign(county=CENSUS["town"] // 3, row=CENSUS.index, share=CENSUS["n"] / 7),
        CENSUS.query("age < 3 and sex == 'f'").assign(county=CENSUS["town"] // 2),
        CENSUS.assign(notes=[[]] * len(CENSUS)),
        pd.concat([CENSUS, CENSUS[3:]]),
    ],
)
def test_large_counts_of_a_table_stay_counts(table):
    for rows in table, InPieces(table, [50]):
        net = bnet.fit([("age", "sex")], rows, sample_weight="n")
        assert net["sex"].counts.sum() == table["n"].sum()


@pytest.mark.parametrize("first", [20, 100])
def test_a_survey_in_parts_keeps_its_proportions(first, tmp_path):
    weights = np.where(np.arange(200) < first, SURVEY, (SURVEY / 7).round(1 if first == 20 else 0))
    bnet.fit(EDGES, FRAME[:first], sample_weight=weights[:first]).save(tmp_path / "part.json")
    net = bnet.load(tmp_path / "part.json")
    for rows in (slice(first, 150), slice(150, None)):
        net = bnet.update(net, FRAME[rows], sample_weight=weights[rows])
    counts = net["y"].counts
    assert counts[1] / counts.sum() == approx(np.average(Y, weights=weights))


@pytest.mark.parametrize("kind", [bnet.NaiveBayes, bnet.GaussianDiscriminant])
def test_classifiers_keep_the_scale_of_their_first_weights(kind):
    scale = SURVEY[:100].sum() / (SURVEY[:100] @ SURVEY[:100])
    parts = kind().fit(X[:100], Y[:100], SURVEY[:100]).partial_fit(X[100:], Y[100:], None, 9000)
    whole = kind().fit(X, Y, np.append(SURVEY[:100], np.full(100, 9000)) * scale)
    assert parts.predict_proba(X) == approx(whole.predict_proba(X))
