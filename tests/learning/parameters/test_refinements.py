import json
import pickle

import dask.dataframe as dd
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import bnet

PARTS = {"food": 20, "房租": 55, "fun": 7.5}
AMOUNTS = [*PARTS, "total"]


def budgets(rows, seed=0, noise=0):
    """No part is a bell curve, and the total decides a label, so all stay cut."""
    random = np.random.default_rng(seed)
    parts = {
        "food": random.lognormal(3, 0.7, rows),
        "房租": random.gamma(6, 10, rows) * (random.random(rows) < 0.7),
        "fun": random.exponential(15, rows),
    }
    table = pd.DataFrame(parts).round(2)
    table["total"] = table.sum(axis=1) + random.normal(0, noise, rows)
    table["lavish"] = np.where(table["total"] + random.normal(0, 10, rows) > 110, "yes", "no")
    return table


def errors(net, name, rows):
    return net.query_rows(name, rows, numbers=True)["mean"] - rows[name]


def total_of(net, given=PARTS):
    return net.query("total", given).mean


@pytest.fixture(scope="module")
def net():
    learned = bnet.learn(budgets(600))
    assert all(learned[name].cuts for name in AMOUNTS)
    return learned


@pytest.fixture(scope="module")
def noisy():
    return bnet.learn(budgets(600, noise=4))


@pytest.mark.parametrize("name", AMOUNTS)
def test_each_term_of_an_exact_sum_follows_from_the_others(net, name):
    assert errors(net, name, budgets(300, seed=1)).abs().max() < 1e-3


def test_a_noisy_sum_has_the_error_and_the_sd_of_a_regression(noisy):
    rows = budgets(1000, seed=1, noise=4)
    assert errors(noisy, "total", rows).std() == pytest.approx(4, rel=0.1)
    assert noisy.query_rows("total", rows, numbers=True)["sd"].mean() == pytest.approx(4, rel=0.15)


def test_a_total_may_pass_any_seen_but_an_amount_stops_at_zero(net):
    assert total_of(net, PARTS | {"food": 900}) == pytest.approx(962.5)
    assert net.query("房租", {"food": 20, "fun": 7.5, "total": 27.5}).mean == 0
    assert net.query("fun", {"food": 20, "房租": 55, "total": 60}).quantile(0.01) >= 0


def test_every_way_to_ask_gives_one_answer(noisy):
    answer = noisy.query("total", PARTS)
    state, row = answer.most_probable(), pd.DataFrame([PARTS])
    assert answer.mean == pytest.approx(82.5, abs=answer.sd / 2)
    for other in noisy.marginals(given=PARTS)["total"], noisy.query("total", PARTS, interval=0.9):
        assert (other.mean, other.sd, other[state]) == pytest.approx(
            (answer.mean, answer.sd, answer[state])
        )
    assert noisy.query_rows("total", row).iloc[0].tolist() == pytest.approx(list(answer.values()))
    numbers = noisy.query_rows("total", row, numbers=True).iloc[0]
    assert numbers.tolist() == pytest.approx([answer.mean, answer.sd])
    assert noisy.probability({"total": state}, PARTS) == pytest.approx(answer[state])
    assert noisy.log_probability({"total": state}, PARTS) == pytest.approx(np.log(answer[state]))
    assert noisy.most_probable("total", PARTS).probability == pytest.approx(answer[state])
    joint = noisy.query(["total", "lavish"], PARTS).to_numpy()
    assert joint.sum(axis=1) == pytest.approx(answer.to_numpy())
    assert noisy.query("total", PARTS, method="sampling").mean == pytest.approx(
        answer.mean, abs=0.1
    )
    drawn = noisy.sample(5000, PARTS, seed=0)["total"]
    assert (drawn.mean(), drawn.std()) == pytest.approx((answer.mean, answer.sd), abs=0.2)
    assert answer.quantile([0.1, 0.9]) == pytest.approx(drawn.quantile([0.1, 0.9]), abs=0.3)


def test_intervals_interventions_and_labels_are_answered_by_the_tables_alone(net):
    tables = bnet.BayesianNetwork(net.tables)
    intervals = {name: net[name].variable.state(number) for name, number in PARTS.items()}
    for name, given in ("total", intervals), ("lavish", PARTS):
        assert dict(net.query(name, given)) == pytest.approx(dict(tables.query(name, PARTS)))
    assert total_of(tables) != pytest.approx(82.5, abs=0.01)
    decided = bnet.learn(budgets(600), tiers=[list(PARTS), ["total"], ["lavish"]])
    after = decided.query("total", PARTS, do={"lavish": "no"})
    assert total_of(decided) == pytest.approx(82.5)
    assert after.mean == pytest.approx(total_of(bnet.BayesianNetwork(decided.tables)))


def test_a_range_on_the_target_holds_whatever_the_reading(net):
    highest = bnet.between(net["total"].cuts[-2], None)
    assert total_of(net, PARTS | {"total": highest}) in highest


def test_impute_fills_a_sum_within_the_range_seen(net):
    rows = pd.DataFrame([PARTS, PARTS | {"food": 900}]).assign(total=np.nan)
    filled = net.impute(rows)["total"].tolist()
    assert filled == pytest.approx([82.5, budgets(600)["total"].max()])


def test_whole_numbers_stay_whole():
    rows = budgets(400)
    rows[list(PARTS)] = rows[list(PARTS)].round().astype(int)
    rows["total"] = rows[list(PARTS)].sum(axis=1)
    net, parts = bnet.learn(rows), {"food": 20, "房租": 55, "fun": 7}
    assert net.query("total", parts).quantile([0.01, 0.99]).tolist() == [82, 82]
    assert set(net.sample(20, parts, seed=0)["total"]) == {82}


def test_labels_and_counts_are_terms_too():
    random = np.random.default_rng(1)
    rows = budgets(600).assign(kids=random.integers(4, size=600), town=["a", "b", "c"] * 200)
    rows["total"] += 9 * rows["kids"] + 20 * (rows["town"] == "b")
    assert total_of(bnet.learn(rows), PARTS | {"kids": 2, "town": "b"}) == pytest.approx(120.5)


def test_rows_with_gaps_agree_with_single_queries(noisy):
    rows = budgets(40, seed=2).drop(columns="total")
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.3)
    alone = [total_of(noisy, row.dropna().to_dict()) for _, row in rows.iterrows()]
    for frame in rows, pl.from_pandas(rows), dd.from_pandas(rows, 2):
        means = noisy.query_rows("total", frame, numbers=True)["mean"]
        assert list(means) == pytest.approx(alone)


def test_gaps_weights_and_partitions_in_the_training_rows():
    rows = budgets(500).assign(weight=2)
    rows.loc[::9, "food"] = rows.loc[::13, "total"] = rows.loc[::7, "lavish"] = np.nan
    assert total_of(bnet.learn(dd.from_pandas(rows, 2), sample_weight="weight")) == pytest.approx(
        82.5
    )


def test_a_relation_that_holds_only_where_another_column_is_filled_in_is_not_spread():
    rows = budgets(600)[["food", "fun", "lavish"]]
    is_member = np.arange(600) % 2 == 0
    rows["total"] = np.where(is_member, 1, 2) * rows["food"]
    rows["fun"] = rows["fun"].where(is_member)
    answer = bnet.learn(rows).query("total", {"food": 30})
    assert (answer.mean, answer.sd) == pytest.approx((45, 15), abs=6)


def parcels(rows, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.uniform(0, [100, 10], (rows, 2)), columns=["goods", "postage"])
    table["total"] = table.sum(axis=1) + random.normal(0, 1, rows)
    table["how"] = "post"
    return table.assign(large=table["total"] + random.normal(0, 15, rows) > 60)


def test_rows_that_lack_a_term_and_follow_another_rule_are_not_answered_by_the_first():
    rows = parcels(1500)
    courier = rows.index % 3 == 0
    rows.loc[courier, "total"] += 30 - rows["postage"]
    rows.loc[courier, ["postage", "how"]] = np.nan, "courier"
    answer = bnet.learn(rows).query("total", {"goods": 50, "how": "courier"})
    assert abs(answer.mean - 80) < 2 * answer.sd


@pytest.mark.parametrize("count", [5, 50])
def test_a_label_with_a_rule_of_its_own_agrees_with_its_crosstab(count):
    rows = parcels(2000)
    rows.loc[: count - 1, ["total", "how"]] = 0, "free"
    net, given = bnet.learn(rows), {"goods": 90, "postage": 5, "how": "free"}
    assert total_of(net, given) <= total_of(bnet.BayesianNetwork(net.tables), given) + 1
    assert total_of(net, given | {"how": "post"}) == pytest.approx(95, abs=3)


def test_an_update_that_it_cannot_count_and_does_not_fit_weakens_it():
    net, given = bnet.learn(parcels(500)), {"goods": 50}
    updated = bnet.update(net, parcels(5000).eval("total = total + 30").assign(postage=np.nan))
    by_tables = total_of(bnet.BayesianNetwork(updated.tables), given)
    assert total_of(updated, given) == pytest.approx(by_tables, abs=1)


def test_a_noisy_sum_far_beyond_the_range_seen():
    answer = bnet.learn(parcels(1000)).query("total", {"goods": 10_000, "postage": 5})
    assert answer.mean == pytest.approx(10_005, abs=3 * answer.sd)
    assert answer.sd < 30


def test_close_copies_count_one_reading_once():
    random = np.random.default_rng(0)
    rows = parcels(1500).drop(columns="postage")
    rows = rows.assign(
        **{f"copy{n}": rows["total"] + random.normal(0, 0.1, 1500) for n in range(5)}
    )
    drawn = bnet.learn(rows).sample(3000, {"goods": 41}, seed=0)
    assert drawn["total"].std() == pytest.approx(3.1, rel=0.3)


def test_repeated_rows_of_noise_invent_no_relation():
    rows = pd.DataFrame(np.random.default_rng(0).lognormal(size=(40, 12))).add_prefix("x")
    rows = pd.concat([rows.assign(label=["a", "b"] * 20)] * 10)
    assert len(bnet.learn(rows).record.provenance.refinements) <= 1


def test_a_missing_state_is_left_to_the_tables():
    rows = budgets(400)
    gappy = rows.assign(food=rows["food"].where(rows.index % 9 > 0))
    learned = bnet.learn(gappy, missing="state")
    for net in learned, bnet.update(bnet.learn(rows), gappy, missing="state"):
        assert net.query("food", {"total": 80, "fun": 5})["(missing)"] > 0
        assert total_of(net) == pytest.approx(82.5)


def test_a_curve_is_not_straightened():
    x = np.random.default_rng(0).uniform(0, 3, 1000)
    rows = pd.DataFrame({"x": x, "y": x**3, "z": np.cos(3 * x), "side": x > 1})
    learned = bnet.learn(rows)
    for name in "yz":
        by_tables = errors(bnet.BayesianNetwork(learned.tables), name, rows)
        assert errors(learned, name, rows).std() < 1.05 * by_tables.std()


def test_refitting_saving_and_renaming_keep_the_regressions(net, tmp_path):
    rows = budgets(600)
    net.save(tmp_path / "net.json")
    graph = bnet.learn_structure(rows)
    copies = bnet.load(tmp_path / "net.json"), pickle.loads(pickle.dumps(net))
    for other in *copies, bnet.fit(graph, rows), bnet.fit(net, rows), net.remove("lavish"):
        assert total_of(other) == pytest.approx(82.5)
    names = {"food": "total", "total": "food"}
    relabelled = bnet.fit(nx.relabel_nodes(graph, names), rows.rename(columns=names))
    for other in net.rename(names), relabelled:
        assert other.query("food", {"total": 20, "房租": 55, "fun": 7.5}).mean == pytest.approx(
            82.5
        )


@pytest.mark.parametrize("name", ["net.bif", "net.xdsl", "net.xlsx"])
def test_another_format_says_that_it_leaves_them_out(net, tmp_path, name):
    with pytest.warns(UserWarning, match="regressions that refine the answers about .*'total'"):
        net.save(tmp_path / name)


def test_an_update_counts_its_rows_into_them(net):
    dearer = budgets(600).eval("total = total + 2")
    assert total_of(bnet.update(net, dearer)) == pytest.approx(83.5, abs=0.3)


def test_a_regression_overrules_no_edit_and_no_limit_on_edges(net):
    rows = budgets(600)
    states = net.states("total")
    even = bnet.CPT("total", dict.fromkeys(states, 1 / len(states)), cuts=net["total"].cuts)
    edited = net.replace(even)
    assert edited.query("total", PARTS) == bnet.BayesianNetwork(edited.tables).query("total", PARTS)
    graph = bnet.learn_structure(rows)
    graph.remove_edges_from([("food", "total"), ("total", "food")])
    unlinked = bnet.learn(rows, forbidden=[("food", "total"), ("total", "food")])
    for other in bnet.fit(graph, rows), unlinked, bnet.learn(rows, max_parents=1):
        for name, refinement in other.record.provenance.refinements.items():
            neighbours = set(nx.all_neighbors(other.graph, name))
            assert {term.name for term in refinement.terms} <= neighbours


def test_a_fit_of_ones_own_structure_is_refined_and_keeps_its_independences():
    rows, new = budgets(600), budgets(300, seed=1)
    edges = [*((part, "total") for part in PARTS), ("total", "lavish"), ("lavish", "copy")]
    rows["copy"] = rows["total"]
    own = bnet.fit(edges, rows)
    for fitted in own, bnet.fit(own, rows), bnet.fit(edges, dd.from_pandas(rows, 3)):
        assert errors(fitted, "total", new).abs().max() < 0.01
        given = {"food": 20, "lavish": "no"}
        assert total_of(fitted, given | {"copy": 70}) == pytest.approx(total_of(fitted, given))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("name", "lavish", "only if all its states have 'intervals'"),
        ("terms", [], "from 1 to 24"),
        ("terms", [["nobody", None]], "each term must name"),
        ("terms", [["lavish", "maybe"]], "each term must name"),
        ("interval_factors", [1], "'interval_factors' needs"),
        ("state_factors", [["lavish", "no", 0]], "a factor must be"),
        ("state_factors", [3], "each term must name"),
        ("means", [1e308] * 5, "no rows could have"),
        ("means", [1], "'means' needs"),
        ("count", 0, "no rows could have"),
        ("scatter", np.arange(25).reshape(5, 5).tolist(), "no rows could have"),
    ],
)
def test_a_damaged_file_is_refused(net, tmp_path, key, value, message):
    path = tmp_path / "net.json"
    net.save(path)
    document = json.loads(path.read_text("utf-8"))
    document["provenance"]["refinements"][0][key] = value
    path.write_text(json.dumps(document))
    with pytest.raises(bnet.errors.BnetError, match=message):
        bnet.load(path)


def test_credible_intervals_surround_the_refined_answer_alone_and_jointly(noisy):
    cut = noisy["total"].cuts[3]
    given = PARTS | {"房租": cut - 27.5}
    alone = noisy.query("total", given, interval=0.9, seed=0)
    low, high = alone.interval[alone.most_probable()]
    assert low < alone[alone.most_probable()] < high
    joint = noisy.query(["lavish", "total"], given, interval=0.9, seed=0)
    assert all(
        low - 0.01 <= joint[key] <= high + 0.01 for key, (low, high) in joint.interval.items()
    )
