"""Tables as they come: many series, with a column for the time."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

import bnet

EDGES = [("sales[t-1]", "sales")]


@pytest.fixture(scope="module")
def panel():
    """Shops of very different sizes, which grow by 1 or by 3 a year."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"shop": np.arange(20).repeat(12), "year": np.tile(range(2000, 2012), 20)})
    rows["kind"] = np.where(rows["shop"] % 2, "town", "village")
    growth = np.where(rows["kind"] == "town", 3, 1) + random.normal(0, 0.5, len(rows))
    rows["sales"] = 50 * rows["shop"] + pd.Series(growth).groupby(rows["shop"]).cumsum()
    return rows


def test_a_forecast_by_default_beats_the_last_value(panel):
    past, future = panel[panel["year"] < 2009], panel[panel["year"] >= 2009]
    with pytest.warns(bnet.BnetWarning, match="Left out for telling the time: 'year'"):
        net = bnet.learn_dynamic(past, "shop")
    assert net.edges == (("kind", "sales"), ("kind[t-1]", "kind"), ("sales[t-1]", "sales"))
    ahead = net.forecast("sales", past, 3, sequence="shop")["mean"].to_numpy()
    last = past.groupby("shop")["sales"].last().repeat(3).to_numpy()
    assert abs(ahead - future["sales"]).mean() < abs(last - future["sales"]).mean() / 4


def test_a_measurement_keeps_its_cuts_for_a_discrete_child():
    random = np.random.default_rng(0)
    heat = random.normal(size=600)
    rows = {"Heat": heat, "Alarm": np.roll(heat, 1) > 1, "Load": random.normal(size=600).cumsum()}
    net = bnet.learn_dynamic(rows)
    assert net["Alarm"].parents == ("Heat[t-1]",)
    assert isinstance(net["Load"], bnet.Gaussian)
    assert bnet.learn_dynamic(rows, required=[("Load", "Heat")])["Load"].cuts


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize(
    "as_time",
    [
        lambda years: years,
        lambda years: years.astype(str) + "-06",
        lambda years: pd.to_datetime(years.astype(str)),
        lambda years: pd.to_datetime(years.astype(str)).dt.date,
    ],
)
def test_rows_out_of_order_are_refused(panel, library, as_time):
    rows = panel.assign(year=as_time(panel["year"]))
    net = bnet.fit_dynamic(EDGES, library(rows), "shop")
    assert net == bnet.fit_dynamic(EDGES, library(rows.sort_values("year", kind="stable")), "shop")
    newest_first = library(rows[::-1].assign(number=range(len(rows))))
    for call in (
        lambda: bnet.fit_dynamic(EDGES, newest_first, "shop"),
        lambda: bnet.learn_dynamic(newest_first, "shop", ignore="year"),
        lambda: net.forecast("sales", newest_first, sequence="shop"),
    ):
        with pytest.raises(bnet.DataError, match="column 'year': the time goes back"):
            call()


@pytest.mark.parametrize("order", [["shop", "year"], ["year", "shop"]])
@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows,
        lambda rows: rows.drop(index=[0, 1, 2, 23]),
        lambda rows: rows[rows["shop"] < 12],  # as many as there are months
        lambda rows: rows.assign(year=rows["year"] - 2000),
        lambda rows: rows.rename(columns={"year": "Jahr"}),
        lambda rows: rows.assign(year=rows["year"] // 4, quarter=rows["year"] % 4),
        lambda rows: rows.assign(year=rows["year"].astype(str) + "Q1"),
        lambda rows: rows.eval("Days = year - 2000").drop(columns="year"),
        lambda rows: rows.set_index(["shop", "year"]),
        pl.from_pandas,
    ],
)
def test_a_forgotten_sequence_is_named(panel, order, change):
    net = bnet.DynamicNetwork(
        [bnet.Gaussian("sales", 0, 1)], [bnet.Gaussian("sales", 0, 1, {"sales[t-1]": 1})]
    )
    rows = change(panel.sort_values(order))
    for call in (partial(bnet.fit_dynamic, EDGES), bnet.learn_dynamic, net.log_likelihood):
        with pytest.raises(bnet.DataError, match='Pass sequence="shop"'):
            call(rows)


def test_a_network_remembers_its_sequence_column(panel, tmp_path):
    rows = panel.drop(columns="year")
    bnet.fit_dynamic(EDGES, rows, "shop").rename({"sales": "销量"}).save(tmp_path / "net.json")
    net, rows = bnet.load(tmp_path / "net.json"), rows.rename(columns={"sales": "销量"})
    with pytest.raises(bnet.DataError, match=r'hold 20 of them\. Pass sequence="shop"'):
        net.forecast("销量", rows)
    assert len(net.forecast("销量", rows[rows["shop"] == 3])) == 1


MONTHS = pd.date_range("2001-01-01", periods=96, freq="MS")


@pytest.mark.parametrize(
    "times",
    [
        {"year": MONTHS.year, "month": MONTHS.month},
        {"年": MONTHS.year, "月": MONTHS.month_name()},
        {"year": MONTHS.year},
        {"date": MONTHS, "half": MONTHS.month > 6},
        {"when": MONTHS.year * 100 + MONTHS.month},
        {"date": pd.bdate_range("2001-01-01", periods=96)},
        {"weekday": np.arange(96) % 7, "campaign": np.arange(96) // 24},
    ],
)
def test_one_series_is_not_taken_for_a_panel(times):
    sales = {"sales": np.random.default_rng(0).normal(size=96).cumsum()}
    assert bnet.fit_dynamic(EDGES, sales | times) == bnet.fit_dynamic(EDGES, sales)


def test_only_what_depends_on_a_discrete_column_with_gaps_is_cut(panel):
    random = np.random.default_rng(0)
    rows = panel.assign(staff=(panel["kind"] == "town") + random.normal(0, 0.2, len(panel)))
    rows["sales"] = random.normal(size=len(rows)).cumsum()
    rows.loc[5, ["kind", "sales", "staff"]] = None
    net = bnet.learn_dynamic(rows, "shop", ignore="year")
    assert net["staff"].cuts
    assert isinstance(net["sales"], bnet.Gaussian)
    assert net.forecast("sales", rows, sequence="shop")["sd"].between(0.8, 1.2).all()


def test_a_label_with_a_gap_does_not_cut_a_series_that_grows(panel):
    rows = panel.copy()
    rows.loc[5, ["kind", "sales"]] = None
    net = bnet.learn_dynamic(rows, "shop", ignore="year")
    assert (net.forecast("sales", rows, sequence="shop")["sd"] < 1.3).all()


def test_dates_in_the_index_count_too(panel):
    rows = panel.set_index(pd.to_datetime(panel["year"].astype(str))).drop(columns="year")
    net = bnet.fit_dynamic(EDGES, rows, "shop")
    with pytest.raises(bnet.DataError, match="the time goes back"):
        net.forecast("sales", rows[::-1], sequence="shop")


def test_the_sequence_may_be_a_level_of_the_index(panel):
    rows = panel.set_index(["shop", "year"])
    ahead = bnet.learn_dynamic(rows, "shop").forecast("sales", rows, 2, sequence="shop")
    net = bnet.learn_dynamic(panel, "shop", ignore="year")
    assert ahead.equals(net.forecast("sales", panel, 2, sequence="shop"))


def test_a_count_of_the_rows_does_not_excuse_years_that_go_back(panel):
    with pytest.raises(bnet.DataError, match="column 'year': the time goes back"):
        bnet.fit_dynamic(EDGES, panel.assign(t=range(len(panel))))


def test_a_skipped_step_is_refused(panel):
    with pytest.raises(bnet.DataError, match="skips from 2004 to 2006"):
        bnet.fit_dynamic(EDGES, panel.drop(index=5), "shop")


def test_a_date_that_only_one_sequence_lacks_is_refused(panel):
    rows = panel.assign(year=panel["year"].astype(str) + "-06")
    with pytest.raises(bnet.DataError, match="skips from 2004-06 to 2006-06"):
        bnet.fit_dynamic(EDGES, rows.drop(index=5), "shop")


def test_a_repeated_step_is_refused(panel):
    with pytest.raises(bnet.DataError, match="2005 comes twice"):
        bnet.fit_dynamic(EDGES, pd.concat([panel[:6], panel[5:]]), "shop")


def test_other_columns_need_no_order(panel):
    random = np.random.default_rng(0)
    rows = panel.assign(number=random.permutation(len(panel)), size=panel["sales"].round())
    expected = bnet.fit_dynamic(EDGES, panel, "shop")
    assert bnet.fit_dynamic(EDGES, rows, "shop") == expected
    assert bnet.fit_dynamic(EDGES, rows.drop(columns="year"), "shop") == expected


WALK = bnet.DynamicNetwork(
    [bnet.Gaussian("sales", 0, 1)], [bnet.Gaussian("sales", 0, 1, {"sales[t-1]": 1})]
)
SHOPS = np.arange(8).repeat(12)
DAYS = pd.date_range("2001-01-01", periods=96)
RANDOM = np.random.default_rng(0)


def with_sales(columns):
    return pd.DataFrame({**columns, "sales": np.linspace(0, 1, 96) ** 2})


@pytest.mark.parametrize(
    "columns",
    [
        {"date": DAYS[:4].repeat(24), "hr": np.arange(96) % 24},
        {"date": DAYS[:8].repeat(12), "slot": [f"{step % 12}:30" for step in range(96)]},
        {"year": MONTHS.year, "label": MONTHS.month_name()},
        {"hour": np.arange(96) % 24, "price": np.arange(96) // 4},
        {"at": (pd.bdate_range("2001-01-01", periods=96) - pd.Timestamp(0)).days * 86400},
        {"at": DAYS + pd.to_timedelta(RANDOM.random(96), "D"), "batch_id": SHOPS},
        {"day": np.arange(40, 136) // 100, "minute": np.arange(40, 136) % 100},
        {"step": np.arange(96), "due": RANDOM.permutation(DAYS)},
        {"age": RANDOM.integers(20, 30, 96), "days": RANDOM.integers(0, 5, 96), "lot": SHOPS},
    ],
)
def test_honest_series_are_answered(columns):
    assert np.array_equal(
        WALK.log_likelihood(with_sales(columns)), WALK.log_likelihood(with_sales({}))
    )


def test_irregular_times_are_no_variable_and_must_rise():
    rows = with_sales({"time": np.random.default_rng(0).random(96).cumsum()})
    with pytest.warns(bnet.BnetWarning, match="telling the time: 'time'"):
        assert bnet.learn_dynamic(rows).variables == ("sales",)
    with pytest.raises(bnet.DataError, match="the time goes back"):
        WALK.forecast("sales", rows[::-1])


def test_sequences_need_not_share_their_dates():
    overlapping = DAYS[0] + pd.to_timedelta(np.arange(96) - 1.1 * SHOPS, "h")
    rows = with_sales({"shop": SHOPS, "at": overlapping})
    assert len(WALK.forecast("sales", rows, sequence="shop")) == 8


VISITS = np.concatenate([RANDOM.choice(30, 12, replace=False) for _ in range(8)])


@pytest.mark.parametrize(
    "rows",
    [
        with_sales({"shop": SHOPS, "time": RANDOM.random((8, 12)).cumsum(axis=1).ravel()}),
        with_sales({"shop": SHOPS, "date": DAYS[VISITS]}).sort_values("date"),
        with_sales({"shop": SHOPS, "year": 2000 + np.arange(96) % 12, "time": RANDOM.random(96)}),
        with_sales({"shop": SHOPS, "t": np.arange(96) % 12}).set_index("t"),
        with_sales({"shop": SHOPS, "t": np.arange(96) % 12}).set_index("shop"),
        with_sales({"shop": SHOPS})
        .set_index(MONTHS[np.arange(96) % 12].to_period("M"))
        .sort_index(),
        with_sales({"shop_id": SHOPS}),
    ],
)
def test_panels_of_other_shapes_are_noticed(rows):
    name = "shop_id" if "shop_id" in rows else "shop"
    with pytest.raises(bnet.DataError, match=f'Pass sequence="{name}"'):
        WALK.forecast("sales", rows)
    assert len(WALK.forecast("sales", rows, sequence=name)) == 8


def test_simulated_sequences_are_not_taken_for_one():
    with pytest.raises(bnet.DataError, match='Pass sequence="sequence"'):
        bnet.fit_dynamic(EDGES, WALK.sample(5, sequences=3, seed=0))


@pytest.mark.parametrize("sequence", [None, "shop"])
def test_units_that_take_two_columns_are_noticed(sequence):
    rows = with_sales({"shop": SHOPS // 2, "item": SHOPS % 2, "date": DAYS[np.arange(96) % 12]})
    with pytest.raises(bnet.DataError, match="each pair of 'shop' and 'item'"):
        bnet.fit_dynamic(EDGES, rows.sort_values("date"), sequence)
