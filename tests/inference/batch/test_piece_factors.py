import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given as for_all
from hypothesis import settings
from hypothesis import strategies as st
from pytest import approx

import bnet
from bnet import CPT, BayesianNetwork, Gaussian
from bnet.inference.batch import piece_factors, rows
from bnet.inference.batch.expectation import Expectation
from bnet.inference.batch.frames import FrameQuestions
from bnet.inference.engine import Engine
from tests.gaussian_reference import Posterior, kinds, random_mixed

PAIR = BayesianNetwork([Gaussian("X", sd=1), Gaussian("Y", 1, sd=1, weights={"X": 2})])


def close(expected):
    return approx(expected, rel=1e-9, abs=1e-9)


@settings(max_examples=15)
@for_all(st.integers(0, 10**6))
def test_rows_equal_the_slow_twin(route, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(piece_factors, "_MOST_SHARED_CELLS", rng.choice([1, 256]))
    monkeypatch.setattr(rows, "MOST_BLOCK_CELLS", rng.choice([0, 2**20]))
    net = random_mixed(seed, rng.integers(4), rng.integers(1, 7), zeros=rng.choice([0, 0.3]))
    names = rng.permutation(net.variables)[: rng.integers(2, len(net) + 2)].tolist()
    frame = net.sample(7, seed=seed)[names]
    shares = rng.choice([0, rng.choice([0, 0.4, 0.4]), 1], len(names), p=[0.3, 0.6, 0.1])
    frame = frame.mask(rng.random(frame.shape) < shares)
    discrete, continuous = kinds(net)
    logs, filled = net.log_likelihood(frame), net.impute(frame).to_dict("records")
    targets = [*discrete[:1], continuous[seed % len(continuous)]]
    answers = {name: net.query_rows(name, frame.assign()) for name in targets if [name] != names}
    for row, cells in enumerate(frame.to_dict("records")):
        given = {name: cell for name, cell in cells.items() if not pd.isna(cell)}
        twin = Posterior(net, given)
        assert logs[row] == close(twin.log_total)
        states = {name: cell for name, cell in filled[row].items() if name in discrete}
        best = max(twin.probability({n: world[n] for n in states}) for world in twin.worlds)
        assert twin.probability(states) == close(best)
        after = Posterior(net, given | states)
        for name in set(names).intersection(continuous):
            assert filled[row][name] == close(after.moments([name])[0].item())
        for name, answer in answers.items():
            twin = Posterior(net, {other: cell for other, cell in given.items() if other != name})
            if name in discrete:
                expected = [twin.probability({name: state}) for state in net.states(name)]
            else:
                mean, variance = twin.moments([name])
                expected = [mean.item(), variance.item() ** 0.5]
            assert answer.iloc[row].tolist() == close(expected)


def test_many_rows_with_gaps_equal_single_questions():
    net = random_mixed(3, 2, 25)
    frame = net.sample(400, seed=0)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.5)
    logs = net.log_likelihood(frame)
    for row in range(0, 400, 40):
        assert logs[row] == close(net.log_density(frame.iloc[row].dropna()))


def switched_chain(length):
    """Each Gaussian follows the one before, and has a discrete parent of its own."""
    tables = []
    for number in range(length):
        weights = {f"x{number - 1}": 0.8} if number else {}
        table = {
            state: {"intercept": mean, "sd": sd, "weights": weights}
            for state, mean, sd in [("a", 0, 1), ("b", 2, 0.5)]
        }
        tables.append(CPT(f"d{number}", {"a": 0.3, "b": 0.7}))
        tables.append(Gaussian(f"x{number}", table, parents=f"d{number}"))
    return BayesianNetwork(tables)


@pytest.mark.parametrize("memory_limit", [2**30, 3000], ids=["in the loops", "by own plans"])
def test_rows_whose_gaps_link_different_parents_equal_the_slow_twin(route, memory_limit):
    net = switched_chain(4)
    frame = net.sample(12, seed=0)
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.6)
    logs = net.log_likelihood(frame, memory_limit=memory_limit)
    means = net.query_rows("x1", frame, memory_limit=memory_limit)["mean"]
    for row in range(len(frame)):
        given = frame.iloc[row].dropna()
        assert logs[row] == close(Posterior(net, dict(given)).log_total)
        twin = Posterior(net, dict(given.drop("x1", errors="ignore")))
        assert means[row] == close(twin.moments(["x1"])[0].item())


def test_a_row_pays_only_for_what_its_own_gaps_link():
    net = switched_chain(40)
    frame = net.sample(3, seed=0)
    frame = frame.mask(np.arange(80) // 2 % 3 == np.arange(3)[:, None])
    frame.iloc[0] = None  # with nothing measured, its gaps need no solving
    logs = net.log_likelihood(frame, memory_limit=10**6)
    assert logs == close([0, *(net.log_density(frame.iloc[row].dropna()) for row in (1, 2))])
    with pytest.raises(bnet.TooLarge, match="row 0"):
        net.query_rows("x39", frame)


def test_the_expected_moments_equal_those_of_the_slow_twin(route):
    net = switched_chain(3)
    frame = net.sample(10, seed=0)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.5)
    weights = np.arange(1.0, 11)
    questions = FrameQuestions(Engine(net.tables), frame, "error", "error", 2**30)
    encoded = questions.encode(questions.frame)
    indices = encoded.engine.model.indices
    expectation = Expectation(encoded, tuple(indices.values()), weights)
    found, measured, _ = expectation({indices[table.name]: table.values for table in net.tables})

    for place, state in enumerate("ab"):
        weight, measured_weight, sums, products = 0, 0, np.zeros(2), np.zeros((2, 2))
        for row, row_weight in enumerate(weights):
            given = dict(frame.iloc[row].dropna())
            if share := row_weight * Posterior(net, given).probability({"d2": state}):
                mean, covariance = Posterior(net, given | {"d2": state}).moments(["x1", "x2"])
                weight += share
                measured_weight += share * ("x2" in given)
                sums += share * mean
                products += share * (covariance + np.outer(mean, mean))
        moments = found[indices["x2"]]
        assert moments.weight[place] == close(weight)
        assert measured[indices["x2"]][place] == close(measured_weight)
        assert moments.mean[place] == close(sums / weight)
        assert moments.scatter[place] == close(products - np.outer(sums, sums) / weight)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_each_library_gets_its_own_kind_back(library):
    frame = library({"X": [None, 1.0, 2.0], "Y": [6, None, 1], "note": ["a", "b", "c"]})
    filled, answer = PAIR.impute(frame), PAIR.query_rows("Y", frame)
    assert type(filled) is type(answer) is type(frame)
    assert np.array([filled["X"], filled["Y"]]) == close(np.array([[2, 1, 2], [6, 3, 1]]))
    assert np.array([answer["mean"], answer["sd"]]) == close(np.array([[1, 3, 5], [5**0.5, 1, 1]]))


def test_cells_that_are_no_measurement_are_refused_by_row_and_column():
    with pytest.raises(bnet.DataError, match=r"row 1, column 'X': -inf"):
        PAIR.log_likelihood({"X": [0, -np.inf]})
    with pytest.raises(bnet.DataError, match=r"row 1, column 'X'.*'n/a' is not a number"):
        PAIR.log_likelihood({"X": ["0.5", "n/a"]})
    assert PAIR.query_rows("Y", {"X": ["0.5", "n/a"]}, unknown="missing")["mean"].tolist() == [2, 1]


def test_an_impossible_row_is_named_or_left_as_nan():
    table = {state: {"intercept": mean, "sd": 1} for state, mean in [("a", 0), ("b", 1)]}
    net = BayesianNetwork([CPT("C", {"a": 1, "b": 0}), Gaussian("X", table, parents="C")])
    frame = {"C": ["a", "b"], "X": [None, None]}
    with pytest.raises(bnet.ImpossibleEvidence, match="row 1"):
        net.query_rows("X", frame)
    assert net.impute(frame, impossible="nan")["X"].isna().tolist() == [False, True]
