"""Data in parts gives what the same rows give in memory."""

import os
import signal
import threading

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster
from hypothesis import Phase, given, settings
from pytest import approx

import bnet
from bnet.data.cluster import Partitions
from bnet.data.parted import ChunkedFrame
from tests.gaussian_reference import random_mixed
from tests.generate import random_network
from tests.small import seeds

CLASSIFIERS = ["NaiveBayes", "SPODE", "TAN", "AODE", "NetworkClassifier"]
CLASSIFIERS += ["GaussianNB", "MultinomialNB", "BernoulliNB", "GaussianDiscriminant"]


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set({"scheduler": "synchronous", "dataframe.convert-string": False}):
        yield


def pieces(frame):
    """Uneven and sorted, so that they hold different states, and one is empty."""
    frame = frame.sort_values(frame.columns[0])
    return [frame[:7], frame[:0], frame[7 : len(frame) // 2], frame[len(frame) // 2 :]]


def in_dask(frame):
    return dd.from_delayed(
        list(map(dask.delayed, pieces(frame))), meta=frame[:0], verify_meta=False
    )


def in_chunks(frame):
    return ChunkedFrame(frame.columns, lambda: pieces(frame))


def assert_same(net, other, tolerance=1e-12):
    assert net.variables == other.variables
    for table in net.tables:
        own = other[table.name]
        assert (own.parents, own.parent_variables) == (table.parents, table.parent_variables)
        assert getattr(own, "variable", None) == getattr(table, "variable", None)
        assert own.values == approx(table.values, rel=tolerance, abs=tolerance)


def rows(seed, count=300, gaps=0.0, continuous=3):
    truth = random_mixed(seed, 4, continuous) if continuous else random_network(seed)
    frame = truth.sample(count, seed=seed)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category").columns[1:], object))
    return truth, frame.mask(np.random.default_rng(seed).random(frame.shape) < gaps).infer_objects()


@pytest.mark.parametrize("split", [in_dask, in_chunks])
@settings(max_examples=8, phases=[Phase.generate])
@given(seeds)
def test_fit_update_and_score(split, seed):
    truth, frame = rows(seed, gaps=0.1 * (seed % 2))
    frame["w"] = np.random.default_rng(seed).integers(3, size=len(frame))
    options = [{}, {"sample_weight": "w"}, {"missing": "state"}, {"discretize": "mdl"}][
        seed // 2 % 4
    ]
    net = bnet.fit(truth.graph, frame, **options)
    tolerance = 1e-12 if net.em_trace is None else 1e-5
    assert_same(net, bnet.fit(truth.graph, split(frame), **options), tolerance)
    assert_same(
        bnet.update(net, frame[:99]), bnet.update(net, split(frame[:99])), max(tolerance, 1e-9)
    )
    assert bnet.score(truth.graph, split(frame), **options) == approx(
        bnet.score(truth.graph, frame, **options)
    )


def test_em_on_discrete_data_and_hidden_variables():
    truth, frame = rows(2, gaps=0.2, continuous=0)
    assert_same(bnet.fit(truth, frame), bnet.fit(truth, in_dask(frame)))
    edges, options = (
        [("h", name) for name in frame],
        {"latent": {"h": 2}, "restarts": 0, "tol": 1e-3},
    )
    assert_same(bnet.fit(edges, frame, **options), bnet.fit(edges, in_dask(frame), **options), 1e-9)


@pytest.mark.parametrize("search", [bnet.hill_climb, bnet.learn_structure, bnet.chow_liu])
@pytest.mark.parametrize(
    "options", [{}, {"discretize": False}, {"discretize": "uniform", "sample_weight": "w"}]
)
def test_searches(search, options):
    frame = rows(1)[1].assign(w=np.arange(300) % 3)
    expected, found = search(frame, **options), search(in_dask(frame), **options)
    assert set(found.edges) == set(expected.edges)
    assert found.graph["cuts"] == expected.graph["cuts"]
    assert found.graph["score"] == approx(expected.graph["score"])


@settings(max_examples=20)
@given(seeds)
def test_cuts_are_those_of_all_the_rows(seed):
    rng = np.random.default_rng(seed)
    numbers = [
        rng.normal(size=5000) + 1e9,
        np.exp(8 * rng.normal(size=5000)),
        rng.poisson(9, 5000) / 2,
    ]
    frame = pd.DataFrame({"x": numbers[seed % 3].astype([float, np.float32][seed % 5 == 0])})
    frame["c"] = frame.x.rank() + 900 * rng.normal(size=5000) > 2000
    for method in ("mdl", "quantile", "uniform"):
        options = {"discretize": method, "continuous": "x"}
        assert bnet.fit([("x", "c")], in_chunks(frame), **options) == bnet.fit(
            [("x", "c")], frame, **options
        )


def test_kinds_and_identifiers_are_decided_from_all_the_parts():
    frame = pd.DataFrame(
        {"wide": np.arange(40) // 2 + (np.arange(40) > 30), "c": np.arange(40) % 2}
    )
    frame = frame.assign(id=np.arange(40) + 7, name=[f"n{i}" for i in range(40)], blank=np.nan)
    frame["nearly"] = frame["id"].replace({9: 10, 12: 11})
    with pytest.warns(bnet.BnetWarning, match="empty: 'blank'.*value: 'id', 'name'\\."):
        graph = bnet.hill_climb(in_dask(frame))
    assert graph.graph["kinds"] == {"wide": "continuous", "c": "discrete", "nearly": "continuous"}


def test_searches_with_gaps_and_the_bootstrap():
    frame = bnet.datasets.asia().sample(3000, seed=0)[["smoke", "bronc", "dysp"]]
    gappy = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    assert bnet.compare(bnet.hill_climb(in_dask(gappy)), bnet.hill_climb(frame)).shd == 0
    found, expected = (
        bnet.edge_confidence(f, resamples=5).to_frame() for f in (in_dask(frame), frame)
    )
    assert found.iloc[:2, 2].tolist() == expected.iloc[:2, 2].tolist() == [1, 1]


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifiers(name):
    frame = rows(3, gaps=0.05 * (name in CLASSIFIERS[:4]))[1]
    if name not in CLASSIFIERS[:5]:
        frame = frame.select_dtypes(float).abs()
    labels = np.where(frame["x0"] > 1, "high", np.where(frame["x1"] > 1, "middle", "low"))
    frame = pd.concat([pd.DataFrame({"y": labels, "w": np.arange(300) % 3}), frame], axis=1)
    lazy, columns = in_dask(frame), frame.columns[2:].tolist()
    expected = getattr(bnet, name)().fit(frame[columns], frame["y"], frame["w"])
    model = getattr(bnet, name)().fit(lazy[columns], lazy["y"], lazy["w"])
    assert model.classes_.tolist() == expected.classes_.tolist()
    ordered = lazy.compute()
    assert model.predict_proba(lazy).compute().to_numpy() == approx(
        expected.predict_proba(ordered), abs=1e-10
    )
    assert model.predict(lazy).compute().tolist() == expected.predict(ordered).tolist()
    for one, data in [(model, lazy), (expected, frame)]:
        one.partial_fit(data[columns], data["y"])
    assert model.predict_proba(frame) == approx(expected.predict_proba(frame), abs=1e-10)


def test_answers_are_lazy():
    truth, frame = rows(0, gaps=0.2)
    lazy, read = in_dask(frame), []
    watched = lazy.map_partitions(lambda part: read.append(len(part)) or part, meta=frame[:0])
    answers = truth.query_rows("x0", watched), truth.log_likelihood(watched)
    assert not read
    ordered = pd.concat(pieces(frame))
    pd.testing.assert_frame_equal(answers[0].compute(), truth.query_rows("x0", ordered))
    assert answers[1].compute().to_numpy() == approx(truth.log_likelihood(ordered))


def test_a_bad_cell_names_its_partition():
    frame = pd.DataFrame({"a": list("x" * 19 + "z"), "b": list("uv" * 10)})
    with pytest.raises(bnet.UnknownState, match=r"partition 3: In row 9 \(index 19\), column 'a'"):
        bnet.fit([("a", "b")], in_dask(frame), states={"a": ["x", "y"]})
    with pytest.raises(bnet.DataError, match="no rows"):
        bnet.fit([("a", "b")], in_dask(frame[:0]))


@pytest.fixture
def parquet_folder(tmp_path):
    frame = bnet.datasets.asia().sample(8000, seed=0).astype(str)
    for number in range(8):
        frame[number * 1000 :][:1000].to_parquet(tmp_path / f"part{number}.parquet")
    return tmp_path, frame


def test_a_damaged_file_is_named(parquet_folder):
    folder, _ = parquet_folder
    content = (folder / "part5.parquet").read_bytes()
    (folder / "part5.parquet").write_bytes(content[:4] + b"\xff" * 200 + content[204:])
    with pytest.raises(bnet.DataError, match=r"part5\.parquet"):
        bnet.fit(bnet.datasets.asia(), dd.read_parquet(folder))


def test_a_cluster_that_loses_a_worker(parquet_folder, monkeypatch):
    (folder, frame), asia = parquet_folder, bnet.datasets.asia()
    gappy = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options, silence_logs=50) as cluster, Client(cluster) as client:
        total, trips, killed = Partitions.total, iter(range(10**6)), []

        def interrupted(parts, function):
            if next(trips) in (4, 9):
                killed.append(min(client.run(os.getpid).values()))
                threading.Timer(0.01, os.kill, [killed[-1], signal.SIGTERM]).start()
            return total(parts, function)

        monkeypatch.setattr(Partitions, "total", interrupted)
        with dask.config.set(scheduler="distributed"):
            assert_same(bnet.fit(asia, gappy), bnet.fit(asia, dd.from_pandas(gappy, npartitions=4)))
            trips = iter(range(5, 10**6))
            assert set(bnet.hill_climb(dd.read_parquet(folder)).edges) == set(
                bnet.hill_climb(frame).edges
            )
    assert len(killed) >= 2
