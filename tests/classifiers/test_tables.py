"""The classifiers that take a table as it is."""

import pickle
from collections import Counter
from itertools import combinations
from math import log, prod

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from pytest import approx

import bnet
from bnet import AODE, SPODE, TAN, NaiveBayes, NetworkClassifier
from tests import reference
from tests.generate import forward_sample, random_network
from tests.small import seeds, words

MELONS = bnet.datasets.watermelon()
X, Y = MELONS.drop(columns="好瓜"), MELONS["好瓜"]
WORDS = X.iloc[:, :6]
FAMILY = [NaiveBayes, SPODE, TAN, AODE, NetworkClassifier]


def table(seed, rows=90, gaps=0.0, measured=False):
    rng = np.random.default_rng(seed)
    frame = forward_sample(random_network(seed, size=5, max_states=4), rows, seed).astype(str)
    y = pd.Series(rng.integers(3, size=rows), name="y")
    frame["echo"] = np.where(rng.random(rows) < 0.6, y, 0)
    if measured:
        frame["size"] = y + rng.normal(size=rows)
    return frame.mask(rng.random(frame.shape) < gaps), y


def test_the_textbook_naive_bayes():
    plain, laplace = NaiveBayes(alpha=0).fit(X, Y), NaiveBayes().fit(X, Y)
    assert np.exp(plain.predict_joint_log_proba(X[:1])[0]) == approx([6.85842e-5, 0.0523787], 1e-5)
    assert np.exp(laplace.predict_joint_log_proba(X[:1])[0]) == approx([7.72236e-5, 0.025631], 1e-5)
    assert laplace.predict_proba(X[:1])[0, 1] == approx(0.996996, abs=1e-6)
    assert laplace.network_["好瓜"]["是"] == approx(9 / 19)
    assert laplace.network_["敲声"]["是"]["清脆"] == approx(1 / 11)
    good = [line["是"] for line in plain.explain(X.iloc[0]).factors.values()]
    assert good == approx(
        [8 / 17, 3 / 8, 5 / 8, 6 / 8, 7 / 8, 5 / 8, 6 / 8, 1.95901, 0.78805], 1e-5
    )
    assert plain.kinds_ == dict.fromkeys(WORDS, "discrete") | dict.fromkeys(
        X.columns[6:], "continuous"
    )


def test_the_textbook_one_dependence_models():
    assert SPODE("敲声").fit(WORDS, Y).predict_proba(X[:1])[0, 1] == approx(0.884858, abs=1e-6)
    assert AODE().fit(WORDS, Y).predict_proba(X[:1])[0, 1] == approx(0.963299, abs=1e-6)


@pytest.mark.parametrize("name", ["breast-cancer", "soybean", "vote"])
def test_aode_equals_weka(reference_data, name):
    frame = pd.read_csv(reference_data / f"data/uci/{name}.csv", na_values="?")
    model = AODE().fit(frame.iloc[:, :-1], frame.iloc[:, -1])
    weka = pd.read_csv(reference_data / f"data/uci/{name}.aode.csv")[model.classes_]
    assert model.predict_proba(frame) == approx(weka.to_numpy(), abs=1e-9)


def plain_aode(frame, y, row, min_count):
    rows = (
        frame.assign(y=y).astype(object).where(frame.assign(y=y).notna(), None).to_dict("records")
    )
    sizes, known = frame.nunique(), {name: v for name, v in row.items() if not pd.isna(v)}

    def entry(*family, label):
        counts, key = reference.count(rows, ("y", *family)), (label, *map(known.get, family))
        total = sum(n for other, n in counts.items() if other[:-1] == key[:-1])
        return (counts[key] + 1) / (total + sizes[family[-1]])

    def with_parent(parent, label):
        counts = reference.count(rows, ("y", parent))
        joint = (counts[label, known[parent]] + 1) / (sum(counts.values()) + 3 * sizes[parent])
        return joint * prod(entry(parent, n, label=label) for n in known if n != parent)

    def naive(label):
        return ((y == label).sum() + 1) / (len(y) + 3) * prod(entry(n, label=label) for n in known)

    parents = [name for name, value in known.items() if (frame[name] == value).sum() >= min_count]
    return [sum(with_parent(p, c) for p in parents) if parents else naive(c) for c in range(3)]


@pytest.mark.parametrize("min_count", [1, 30, 1000])
def test_aode_equals_the_plain_formulas(min_count):
    frame, y = table(1, gaps=0.25)
    model = AODE(min_count).fit(frame, y)
    expected = [plain_aode(frame, y, row, min_count) for _, row in frame[:8].iterrows()]
    assert np.exp(model.predict_joint_log_proba(frame)[:8]) == approx(np.array(expected), 1e-10)
    for parent, net in model.networks_.items():
        assert net == SPODE(parent).fit(frame, y).network_


def test_the_super_parent_and_the_tree_follow_conditional_mutual_information():
    frame, y = table(3, rows=300, gaps=0.1)

    def information(a, b):
        rows = list(frame[[a, b]].assign(y=y).dropna().itertuples(index=False))
        both, left, right, classes = (
            Counter(tuple(row[i] for i in part) for row in rows)
            for part in ((0, 1, 2), (0, 2), (1, 2), (2,))
        )
        ratios = {k: n * classes[k[2:]] / left[k[::2]] / right[k[1:]] for k, n in both.items()}
        return sum(both[key] * log(ratio) for key, ratio in ratios.items()) / len(rows)

    graph = nx.Graph((a, b, {"weight": information(a, b)}) for a, b in combinations(frame, 2))
    assert SPODE().fit(frame, y).super_parent_ == max(
        frame, key=graph.degree(weight="weight").__getitem__
    )
    tree = TAN(root="echo").fit(frame, y).network_.graph.subgraph(frame.columns)
    assert (nx.is_arborescence(tree), tree.in_degree["echo"]) == (True, 0)
    best = nx.maximum_spanning_tree(graph).size("weight")
    assert sum(graph.edges[edge]["weight"] for edge in tree.edges) == approx(best)


def test_tan_keeps_every_variable():
    frame = words("CXYZ: nnnn nnny nyyn nyyy ynnn ynny yyyn yyyy").assign(K="k")
    assert set(TAN().fit(frame.drop(columns="C"), frame["C"]).network_.variables) == set("CXYZK")


@pytest.mark.parametrize("kind", [NaiveBayes, SPODE, TAN])
def test_pgmpy_agrees(kind):
    from pgmpy.inference import VariableElimination

    model = kind().fit(WORDS, Y)
    engine = VariableElimination(model.network_.to_pgmpy())
    for _, row in WORDS[:4].iterrows():
        theirs = engine.query(["好瓜"], row.to_dict(), show_progress=False).values
        assert model.predict_proba(row.to_frame().T)[0] == approx(theirs, abs=1e-12)


@pytest.mark.parametrize("kind", [NaiveBayes, SPODE, TAN])
def test_pgmpy_counts_the_same_tables(kind):
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.parameter_estimator import DiscreteBayesianEstimator

    model = kind().fit(WORDS, Y)
    theirs = DiscreteBayesianNetwork(list(model.network_.graph.edges))
    sizes = MELONS.nunique()
    extra = {n: np.ones((sizes[n], sizes[list(theirs.pred[n])].prod())) for n in theirs.nodes}
    if kind is SPODE:  # it smooths the class together with each state of its super-parent
        extra["好瓜"] *= sizes[model.super_parent_]
    counter = DiscreteBayesianEstimator(prior_type="dirichlet", pseudo_counts=extra)
    theirs.fit(WORDS.assign(好瓜=Y).astype("category"), estimator=counter)
    for place in range(4):
        row = WORDS.iloc[place].to_dict()
        expected = VariableElimination(theirs).query(["好瓜"], row, show_progress=False).values
        assert model.predict_proba([row])[0] == approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    "make",
    [
        *[NaiveBayes, SPODE, TAN, NetworkClassifier],
        lambda: NetworkClassifier([("echo", "y"), ("y", "size"), ("v0", "size"), ("v1", "v0")]),
    ],
)
@settings(max_examples=4)
@given(seeds)
def test_probabilities_equal_those_of_the_network(make, seed):
    frame, y = table(seed, gaps=0.15, measured=True)
    model = make().fit(frame, y)
    net, found = model.network_, model.predict_proba(frame)
    assert found == approx(net.query_rows("y", frame).to_numpy(), abs=1e-12)
    joints = model.predict_joint_log_proba(frame)
    assert joints[np.arange(len(y)), y] == approx(net.log_likelihood(frame.assign(y=y)))
    assert np.exp(model.predict_log_proba(frame)) == approx(found)
    assert (model.predict(frame) == found.argmax(axis=1)).all()
    assert model.predict_proba(frame[:5]) == approx(found[:5], abs=1e-12)
    for row in range(3):
        working = model.explain(frame.iloc[row])
        assert working.to_frame()[:-2].prod().tolist() == approx(np.exp(joints[row]).tolist())
        assert list(working.posterior.values()) == approx(found[row].tolist())


@pytest.mark.parametrize("kind", FAMILY)
@settings(max_examples=4)
@given(seeds)
def test_weights_are_rows(kind, seed):
    frame, y = table(seed, gaps=0.1 * (kind is not NetworkClassifier), measured=True)
    repeats = np.random.default_rng(seed).integers(0, 3, len(y))
    rows = frame.index.repeat(repeats)
    weighted, repeated = kind().fit(frame, y, repeats), kind().fit(frame.loc[rows], y[rows])
    test = frame.loc[rows]
    assert weighted.predict_proba(test) == approx(repeated.predict_proba(test), abs=1e-10)


@pytest.mark.parametrize(
    "make",
    [
        NaiveBayes,
        lambda: SPODE("v1", discretize={"size": [1]}),
        lambda: AODE(discretize={"size": [0, 1]}),
        lambda: TAN(discretize={"size": [1]}, ignore=["v0", "v2", "v3", "v4", "echo"]),
        lambda: NetworkClassifier([("v1", "y"), ("y", "size"), ("v0", "size"), ("y", "echo")]),
    ],
)
@pytest.mark.parametrize("classes", [None, [2, 0, 1]])
def test_chunks_equal_one_fit_when_new_values_and_classes_arrive(make, classes):
    frame, y = table(5, gaps=0.1, measured=True)
    frame.loc[60:70, "v1"], frame.loc[65:75, "v0"], y[:30] = "0 new", "new", y[:30].clip(1)
    model = make()
    for start in range(0, 90, 30):
        model = pickle.loads(pickle.dumps(model))
        model.partial_fit(frame[start : start + 30], y[start : start + 30], classes)
    assert model.predict_proba(frame) == approx(
        make().fit(frame, y).predict_proba(frame), abs=1e-12
    )


def test_an_unseen_value_is_missing_with_one_warning():
    rows, y = [[0, 0], [0, 1], [1, 1], [1, 1], [1, 0]], [0, 0, 1, 1, 1]
    with pytest.warns(bnet.BnetWarning, match="x0=2") as caught:
        found = NaiveBayes().fit(rows, y).predict_proba([[2, 1], [3, 7]])
    assert (found[0, 1], len(caught)) == (approx(8 / 13), 1)
    with pytest.raises(bnet.UnknownState, match="row 0, column 'x0'"):
        NaiveBayes(unknown="error").fit(rows, y).predict([[2, 1]])


def test_the_scale_of_a_column_and_a_constant_one_change_nothing():
    numbers = np.tile(X.iloc[:, 6:].to_numpy(), (2, 1))
    expected = NaiveBayes().fit(numbers[:17], Y).predict_proba(numbers)
    changed = np.column_stack([numbers[:, 0] * 1e6, numbers[:, 1] + 1e9, np.full(34, 0.1)])
    model = NaiveBayes().fit(changed[:17], Y)
    changed[:, 2] = 500
    assert model.predict_proba(changed) == approx(expected, abs=1e-5)


@pytest.mark.parametrize("kind", FAMILY)
def test_every_form_of_table_gives_the_same_answer(kind):
    expected = kind().fit(X, Y).predict_proba(X)
    columns = X.to_dict("list")
    for data, y in [
        (pl.DataFrame(columns), pl.Series(Y.tolist())),
        (pa.table(columns), pa.chunked_array([Y.tolist()])),
        (columns, Y.tolist()),
        (X.iloc[::1, ::-1].astype({"色泽": "category"}), Y.astype("category")),
    ]:
        model = kind().fit(data, y.rename("好瓜") if hasattr(y, "rename") else y)
        assert model.classes_.tolist() == ["否", "是"]
        if kind is not NetworkClassifier:  # its ties go by name, and a list of labels has none
            assert model.predict_proba(data) == approx(expected)
            assert model.predict_proba(MELONS.sample(frac=1, axis=1)) == approx(expected)
    if kind in (NaiveBayes, AODE):
        assert kind().fit(X.to_numpy().tolist(), Y).predict_proba(X.to_numpy()) == approx(expected)


@pytest.mark.parametrize("kind", FAMILY)
def test_given_priors_are_the_class_marginal(kind):
    model = kind(priors={"是": 0.9, "否": 0.1}).fit(X, Y)
    assert model.predict_proba({name: [None] for name in X})[0] == approx([0.1, 0.9])
    for net in model.networks_.values() if kind is AODE else [model.network_]:
        assert net["好瓜"]["是"] == approx(0.9)
    if kind is AODE:
        row = WORDS.iloc[0]
        model.fit(WORDS, Y)
        joints = [
            sum(n.probability({**row, "好瓜": c}) for n in model.networks_.values()) for c in "否是"
        ]
        assert list(model.explain(row).log_joint.values()) == approx(np.log(joints).tolist())


def test_decisions_follow_the_loss():
    model = NaiveBayes().fit(X, Y)
    good = model.predict_proba(X)[:, 1]
    assert (model.decide(X, loss=[[0, 1], [9, 0]]) == np.where(good > 0.9, "是", "否")).all()
    loss = {"是": {"是": 0, "否": 1}, "否": {"是": 1, "否": 0}, "ask": {"是": 0.2, "否": 0.2}}
    expected = np.where(good > 0.8, "是", np.where(good < 0.2, "否", "ask"))
    assert model.decide(X, loss).tolist() == expected.tolist()
    assert model.decide(X, pd.DataFrame(loss).T).tolist() == expected.tolist()
    with pytest.raises(bnet.InvalidArgument, match=r"loss\[decision\]\[truth\]"):
        model.decide(X, [[0, 1]])


@pytest.mark.parametrize("kind", FAMILY)
def test_bad_input_is_named_and_changes_nothing(kind):
    with pytest.raises(bnet.NotFitted):
        kind().predict(X)
    model = kind().partial_fit(X, Y, classes=["是", "否"])
    expected = model.predict_proba(X)
    for call, message in [
        (lambda: model.fit(X, Y.mask(Y.index == 3)), "label of row 2 is missing"),
        (lambda: model.fit(X, X["密度"]), "continuous"),
        (lambda: model.fit(X, Y[:5]), "17 rows, but y has 5"),
        (lambda: model.partial_fit(X, ["半"] * 17), "'半' of row 0 is not among"),
        (lambda: model.partial_fit(X.assign(密度=np.inf), Y), "column '密度': inf"),
        (lambda: model.predict(X.drop(columns="根蒂")), "no column '根蒂'"),
        (lambda: model.predict(X.assign(密度=np.inf)), "column '密度': inf"),
        (lambda: model.explain(X), "one row"),
    ]:
        with pytest.raises(bnet.BnetError, match=message):
            call()
    assert model.predict_proba(X) == approx(expected)


@pytest.mark.parametrize("kind", FAMILY)
def test_one_class_identifiers_and_empty_columns(kind):
    with pytest.warns(bnet.BnetWarning, match="empty: 'note'.*identifiers.*'编号'"):
        model = kind().fit(X.reset_index().assign(note=None), ["是"] * 17)
    assert model.predict_proba(X).tolist() == [[1]] * 17


@pytest.mark.parametrize("kind", [NaiveBayes, SPODE, TAN, AODE])
def test_weights_that_sum_to_one_are_shares_of_rows(kind):
    small = kind(alpha=1 / 17).fit(WORDS, Y, np.full(17, 1 / 17))
    assert small.predict_proba(X) == approx(kind().fit(WORDS, Y).predict_proba(X))


def test_a_row_that_every_class_rules_out_is_named():
    model = NaiveBayes(alpha=0).fit([["a", "c"], ["b", "d"]], [0, 1])
    with pytest.raises(bnet.ImpossibleEvidence, match="row 1"):
        model.predict([["a", "c"], ["a", "d"]])


def test_thousands_of_columns_neither_underflow_nor_exhaust_memory():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    wide = rng.integers(4, size=(60, 5000)) | y[:, None] * (rng.random((60, 5000)) < 0.3)
    model = NaiveBayes().fit(wide, y)
    assert (model.predict(wide) == y).all()
    assert "4,944 more" in repr(model.explain(wide[0]))
    with pytest.raises(bnet.TooLarge, match="every pair"):
        AODE().fit(wide, y)


def test_a_structure_names_its_class():
    model = NetworkClassifier(bnet.datasets.watermelon_network().graph.subgraph(["好瓜", "敲声"]))
    assert model.fit(X, Y.tolist()).target_name_ == "好瓜"
    with pytest.raises(bnet.InvalidStructure, match="'好瓜', '甜度'"):
        NetworkClassifier(bnet.datasets.watermelon_network()).fit(X, Y.tolist())


def test_aic_passes_over_a_super_parent_that_only_has_many_states():
    frame, y = table(3, rows=200, gaps=0.05)
    frame = frame.assign(noise=np.random.default_rng(1).integers(19, size=200))
    assert SPODE().fit(frame, y).super_parent_ == "noise"
    assert SPODE(criterion="aic").fit(frame, y).super_parent_ != "noise"
    with pytest.raises(bnet.InvalidArgument, match="criterion"):
        SPODE(criterion="best").fit(frame, y)


def test_aic_picks_the_spode_with_the_best_score():
    for seed in range(4):
        frame, y = table(seed, rows=200)
        graphs = {name: SPODE(name).fit(frame, y).network_.graph for name in frame}
        scores = {name: bnet.score(g, frame.assign(y=y), "aic") for name, g in graphs.items()}
        chosen = SPODE(criterion="aic").fit(frame, y).super_parent_
        assert scores[chosen] == approx(max(scores.values()))


def test_aic_passes_over_a_super_parent_that_whole_classes_lack():
    rng, y = np.random.default_rng(0), np.arange(300) % 3
    hub = rng.integers(2, size=300)
    columns = {f"c{i}": 2 * y + (hub ^ (rng.random(300) < 0.1)) for i in range(5)}
    frame, model = pd.DataFrame(columns).assign(hub=hub), SPODE(criterion="aic")
    assert model.fit(frame, y).super_parent_ == "hub"
    assert model.fit(frame.assign(hub=np.where(y == 0, hub, np.nan)), y).super_parent_ != "hub"
