from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import bnet

ASIA = bnet.datasets.asia()


@pytest.fixture(scope="module")
def patients():
    return ASIA.sample(600, seed=0).astype(str)


def test_a_fixed_network_scores_as_it_does_on_the_whole_table(patients):
    scores = bnet.cross_validate(patients, {"true": lambda rows: ASIA}, "bronc", folds=3)
    logs, shares = ASIA.log_likelihood(patients), ASIA.query_rows("bronc", patients)["yes"]
    ill = patients["bronc"] == "yes"
    assert scores.loc["true"].to_dict() == {
        "log_likelihood": pytest.approx(logs.mean()),
        "standard_error": pytest.approx(logs.std(ddof=1) / 600**0.5),
        "accuracy": pytest.approx(((shares > 0.5) == ill).mean()),
        "log_loss": pytest.approx(log_loss(ill, shares)),
        "auc": pytest.approx(roc_auc_score(ill, shares), abs=0.005),
    }


def test_an_empty_list_is_the_baseline_without_edges(patients):
    models = {
        "empty": [],
        "independent": lambda rows: bnet.learn(rows[["smoke", "bronc"]], max_parents=0),
    }
    scores = bnet.cross_validate(patients, models, "bronc", folds=2)
    assert scores.loc["empty"].to_dict() == pytest.approx(scores.loc["independent"].to_dict())


def test_leaving_one_out_matches_the_formula():
    rows = {"x": list("aaabb")}
    laplace = {"laplace": lambda rows: bnet.learn(rows, alpha=1)}
    expected = (3 * np.log(3 / 6) + 2 * np.log(2 / 6)) / 5
    assert bnet.cross_validate(rows, laplace, folds=5).iloc[0, 0] == pytest.approx(expected)


def test_each_row_is_held_out_once_and_each_fold_has_every_class(patients):
    seen = []

    def remember(rows):
        seen.append(rows)
        return ASIA

    bnet.cross_validate(patients, {"spy": remember}, "lung", folds=4)
    assert pd.concat(seen).index.value_counts().to_dict() == dict.fromkeys(range(600), 3)
    assert np.ptp([(rows["lung"] == "yes").sum() for rows in seen]) <= 1


def test_a_model_gains_nothing_by_leaving_columns_out(patients):
    models = {"true": ASIA.graph.edges, "one edge": [("smoke", "bronc")]}
    scores = bnet.cross_validate(patients, models, "dysp", folds=3)
    assert scores["log_likelihood"].idxmax() == "true"
    assert scores.loc["one edge", "auc"] == 0.5


def test_the_order_of_rows_and_columns_and_the_library_change_nothing(patients):
    def scores(rows):
        return bnet.cross_validate(rows, {"true": ASIA.graph}, "bronc", folds=3).to_numpy()

    shuffled = patients.sample(frac=1, random_state=1).iloc[:, ::-1]
    assert scores(shuffled) == pytest.approx(scores(patients))
    assert scores(pl.from_pandas(patients)) == pytest.approx(scores(patients))


@pytest.mark.parametrize("discretize", [False, "quantile"])
def test_a_numeric_target_gets_its_root_mean_squared_error(discretize):
    random = np.random.default_rng(0)
    shop = random.choice(["a", "b"], 800)
    rows = pd.DataFrame({"shop": shop, "profit": 10 * (shop == "b") + random.normal(0, 4, 800)})
    rows.loc[:50, "profit"] = np.nan
    model = {"m": lambda rows: bnet.fit([("shop", "profit")], rows, discretize=discretize)}
    scores = bnet.cross_validate(rows, model, "profit", folds=3)
    assert list(scores) == ["log_likelihood", "standard_error", "rmse"]
    assert scores.loc["m", "rmse"] == pytest.approx(4, abs=0.4)


def test_a_class_that_training_never_saw_is_a_wrong_prediction():
    rows = {"x": [*"ab" * 5, "a", "a"], "y": [*"ab" * 5, "c", None]}
    scores = bnet.cross_validate(rows, {"m": [("x", "y")]}, "y", folds=3).iloc[0]
    assert scores["accuracy"] == pytest.approx(10 / 11)
    assert np.isfinite(scores).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": [("smoke", "lung")]}, "map each name"),
        ({"models": {"m": bnet.hill_climb}}, "'m' must give a network"),
        ({"target": "lnug"}, "Did you mean 'lung'"),
        ({"folds": 1}, "from 2 up"),
        ({"folds": 601}, "at most the 600 rows"),
        ({"groups": "smoke"}, "at most its 2 values"),
        ({"groups": "smoke", "target": "smoke"}, "cannot be the target"),
        ({"groups": True}, "name of a column"),
    ],
)
def test_refusals(patients, arguments, message):
    with pytest.raises(bnet.BnetError, match=message):
        bnet.cross_validate(patients, **{"models": {"m": ASIA.graph}} | arguments)


def weighted_rows():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.normal(size=40), "w": random.integers(0, 5, 40)})
    rows["y"] = np.where(rows["x"] + random.normal(size=40) > 0, "high", "low")
    return rows


def test_a_weight_with_a_fraction_stays_with_its_row():
    rows, trained = weighted_rows(), []
    halves = rows.assign(w=rows["w"] / 2)

    def model(training, sample_weight):
        assert list(training) == ["x", "y"]
        assert sample_weight.tolist() == halves["w"][training.index].tolist()
        trained.append(training.index)
        return bnet.fit([("y", "x")], training, sample_weight=2 * sample_weight)

    scores = bnet.cross_validate(halves, {"m": model}, "y", folds=2, sample_weight="w")
    assert sorted([*trained[0], *trained[1]]) == rows.index[rows["w"] > 0].tolist()

    copies = [rows.loc[index.repeat(rows["w"][index]), ["x", "y"]] for index in trained]
    logs, right, wins = [], [], []
    for training, test in copies, copies[::-1]:
        net = bnet.fit([("y", "x")], training)
        logs += list(net.log_likelihood(test))
        high = net.query_rows("y", test[["x"]])["high"].to_numpy()
        is_high = (test["y"] == "high").to_numpy()
        right += list((high > 0.5) == is_high)
        wins += list((high[is_high, None] > high[~is_high]).ravel())
    error = np.std(logs) / (len(logs) / 2 - 1) ** 0.5
    expected = [np.mean(logs), error, np.mean(right), np.mean(wins)]
    assert scores.loc["m"].drop("log_loss").tolist() == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1, 0.999])
def test_a_table_of_counts_scores_as_its_rows_do(patients, scale):
    rows = patients[["smoke", "bronc", "dysp"]]
    counts = (rows.value_counts() * scale).reset_index(name="n")
    models = {"chain": [("smoke", "bronc"), ("bronc", "dysp")], "none": []}
    expected = bnet.cross_validate(rows, models, "bronc").to_numpy()
    scores = bnet.cross_validate(counts, models, "bronc", sample_weight="n")
    assert scores.to_numpy() == pytest.approx(expected, abs=0.015)
    backwards = bnet.cross_validate(counts[::-1], models, "bronc", sample_weight="n")
    assert backwards.to_numpy() == pytest.approx(scores.to_numpy())
    with pytest.raises(bnet.DataError, match="number of cases in each row"):
        bnet.cross_validate(counts.eval("n = n / n.sum()"), models, folds=2, sample_weight="n")
    with pytest.raises(bnet.DataError, match="number of cases in each row"):
        bnet.cross_validate(counts.eval("n = 100 * n / n.sum()"), models, sample_weight="n")


def test_counts_are_dealt_although_their_rows_repeat(patients):
    counts = patients.value_counts().reset_index(name="n")[["smoke", "bronc", "n"]]
    models = {"edge": [("smoke", "bronc")]}
    expected = bnet.cross_validate(patients[["smoke", "bronc"]], models, "bronc").to_numpy()
    scores = bnet.cross_validate(counts, models, "bronc", sample_weight="n")
    assert scores.to_numpy() == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("columns", [4, 6, 12])
@pytest.mark.parametrize("weights", [(1, 6), (1, 10), (2, 3), (5, 6), (500, 3000)])
def test_a_respondent_is_held_out_whole_and_never_dealt(columns, weights):
    random = np.random.default_rng(0)
    answers = pd.DataFrame(random.choice(list("abc"), (400, columns))).add_prefix("q")
    rows = answers.assign(coin=random.random(400) < 0.5)
    rounded = random.integers(*weights, 400)
    models = {"by heart": [(name, "coin") for name in answers.columns[:6]]}
    for survey in rounded, rounded + 0.5, rounded / rounded.sum():
        assert (
            bnet.cross_validate(rows, models, "coin", 3, sample_weight=survey)["auc"].item() < 0.6
        )


@pytest.mark.parametrize("weight", [3, 2.5, 100])
def test_class_weights_are_not_dealt_even_on_every_combination(weight):
    rows = pd.DataFrame(product("abc", repeat=5)).add_prefix("q")
    models = {"by heart": [(name, "coin") for name in rows]}
    rows["coin"] = np.random.default_rng(0).random(len(rows)) < 0.2

    def spy(training, sample_weight):
        assert np.ptp(sample_weight[training["coin"]]) == 0
        return bnet.fit(models["by heart"], training, sample_weight=sample_weight)

    weights = np.where(rows["coin"], weight, 1)
    scores = bnet.cross_validate(rows, {"spy": spy}, "coin", 3, sample_weight=weights)
    assert scores["auc"].item() < 0.6


def test_sparse_counts_score_as_their_rows_do():
    random = np.random.default_rng(0)
    ill = random.random((3000, 1)) < 0.3
    rows = pd.DataFrame(random.random((3000, 12)) < np.where(ill, 0.3, 0.1)).add_prefix("sign")
    models = {"naive": [("ill", name) for name in rows]}
    rows["ill"] = ill
    expected = bnet.cross_validate(rows, models, "ill", 3).to_numpy()
    counts = rows.value_counts().reset_index()
    scores = bnet.cross_validate(counts, models, "ill", 3, sample_weight="count")
    assert scores.to_numpy() == pytest.approx(expected, abs=0.015)


@pytest.fixture(scope="module")
def visits():
    """Each patient's state is pure chance, and so only the patient's other visits can tell it."""
    random = np.random.default_rng(0)
    people = pd.DataFrame(random.choice(list("abcd"), (120, 4))).add_prefix("q")
    people = people.assign(patient_id=range(120), ill=random.random(120) < 0.5)
    return people.loc[people.index.repeat(random.integers(3, 9, 120))].reset_index(drop=True)


def test_a_patient_is_held_out_whole(visits):
    def auc(rows, **groups):
        models = {"by heart": [(f"q{n}", "ill") for n in range(4)]}
        return bnet.cross_validate(rows, models, "ill", 4, **groups)["auc"].item()

    assert auc(visits) < 0.65 < 0.9 < auc(visits, groups=False)
    assert auc(visits.sample(frac=1, random_state=0)) == pytest.approx(auc(visits))
    assert auc(pl.from_pandas(visits)) == pytest.approx(auc(visits))
    assert auc(visits.rename(columns={"patient_id": "who"}), groups="who") < 0.65


def test_the_standard_error_is_by_groups(visits):
    net, trained = bnet.fit([("q0", "ill")], visits), []

    def spy(rows):
        trained.append(rows)
        return net

    scores = bnet.cross_validate(visits, {"spy": spy}, "ill", 4)
    assert scores.attrs == {"groups": "patient_id"}
    assert pd.concat(rows["patient_id"].drop_duplicates() for rows in trained).size == 3 * 120
    assert np.ptp([rows.groupby("patient_id")["ill"].first().sum() for rows in trained]) <= 1
    logs = pd.Series(np.asarray(net.log_likelihood(visits[["q0", "ill"]])))
    sums = (logs - logs.mean()).groupby(visits["patient_id"]).sum()
    expected = (120 / 119 * (sums**2).sum()) ** 0.5 / len(visits)
    assert scores["standard_error"].item() == pytest.approx(expected)


def test_leaving_one_out_of_counts_matches_the_formula():
    laplace = {"laplace": partial(bnet.learn, alpha=1)}
    scores = bnet.cross_validate({"x": ["a", "b"]}, laplace, folds=5, sample_weight=[3, 2])
    assert scores.iloc[0, 0] == pytest.approx((3 * np.log(3 / 6) + 2 * np.log(2 / 6)) / 5)


@pytest.mark.parametrize("size", [100, 10**10])
def test_each_counted_case_is_held_out_once_and_by_chance(size):
    counts = pd.DataFrame({"smoke": ["yes", "no"] * 2, "lung": ["yes", "yes", "no", "no"]})
    counts["n"] = size * np.array([1, 2, 3, 4])
    trained = []

    def remember(rows, sample_weight):
        trained.append(sample_weight)
        return ASIA

    bnet.cross_validate(counts, {"spy": remember}, "lung", folds=4, sample_weight="n")
    held_out = counts["n"].to_numpy() - trained
    assert held_out.sum(axis=0).tolist() == counts["n"].tolist()
    assert held_out[:, :2].sum(axis=1) == pytest.approx(3 * size / 4, rel=1e-4)
    assert np.ptp(held_out[:, 0]) > 1


def test_shares_of_the_rows_in_any_order_and_a_model_that_takes_no_weights():
    rows = weighted_rows()
    shares = rows.pop("w").clip(upper=1).pipe(lambda counted: counted / counted.sum())
    models = {"edges": [("y", "x")], "none": []}
    plain = bnet.cross_validate(rows[shares > 0], models, "x", 3)
    weighted = bnet.cross_validate(rows[::-1], models, "x", 3, sample_weight=shares[::-1])
    assert weighted.to_numpy() == pytest.approx(plain.to_numpy())
    with pytest.raises(bnet.WrongType, match="'plain' must take the weights"):
        bnet.cross_validate(rows, {"plain": lambda rows: bnet.learn(rows)}, sample_weight=shares)
