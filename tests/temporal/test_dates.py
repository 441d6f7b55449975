import numpy as np
import pandas as pd
import pytest

import bnet

FORMATS = ["%m/%d/%Y", "%d/%m/%Y", "%d.%m.%y", "%d-%b-%y", "%b %d, %Y", "%Y年%m月%d日", "%Y/%m/%d"]
MONTHS = pd.date_range("1960", periods=400, freq="MS")
DAYS = pd.date_range("2023-11-20", periods=120)
HOURS = pd.date_range("2024-03-25", periods=400, freq="h", tz="Europe/Berlin")
WORKING_DAYS = pd.bdate_range("2023-01-02", periods=200)
TRADING_HOURS = HOURS[(HOURS.hour >= 9) & (HOURS.hour < 17) & (HOURS.day_of_week < 5)]


def fit(dates):
    sales = np.random.default_rng(0).normal(size=len(dates)).cumsum()
    rows = pd.DataFrame({"when": dates, "sales": sales})
    return bnet.fit_dynamic([("sales[t-1]", "sales")], rows)["sales"]


@pytest.mark.parametrize("dates", [MONTHS, DAYS], ids=["months", "days"])
@pytest.mark.parametrize("pattern", FORMATS)
def test_dates_as_text_must_rise_and_have_no_hole(dates, pattern):
    texts = dates.strftime(pattern)
    assert fit(texts) == fit(dates)
    with pytest.raises(bnet.DataError, match="the time goes back"):
        fit(texts[::-1])
    with pytest.raises(bnet.DataError, match="the time skips"):
        fit(texts.delete(range(40, 100)))


@pytest.mark.parametrize("pattern", ["%m/%d/%y %H:%M", "%d/%m/%Y %I:%M %p", "%Y-%m-%dT%H:%M%z"])
def test_times_of_day_as_text_must_rise(pattern):
    texts = HOURS.strftime(pattern)
    assert fit(texts) == fit(HOURS)
    with pytest.raises(bnet.DataError, match="the time goes back"):
        fit(texts[::-1])


@pytest.mark.parametrize("pattern", ["%YQ%q", "Q%q %Y", "%Y q%q"])
def test_quarters_must_rise(pattern):
    texts = pd.period_range("2001-01", periods=40, freq="Q").strftime(pattern)
    assert fit(texts) == fit(range(40))
    with pytest.raises(bnet.DataError, match="the time goes back"):
        fit(texts[::-1])


@pytest.mark.parametrize(
    "dates",
    [
        WORKING_DAYS,
        WORKING_DAYS.delete([30, 70, 71, 72, 73, 74]),
        TRADING_HOURS,
        HOURS.tz_localize(None),
        DAYS[np.random.default_rng(0).random(120) < 0.4],
        MONTHS.strftime("%b-%y"),
        MONTHS.year + MONTHS.month / 100,
    ],
    ids=["weekends", "holidays", "nights", "summer time", "visits", "no century", "year.month"],
)
def test_usual_pauses_are_no_holes(dates):
    assert fit(dates) == fit(range(len(dates)))


def test_a_long_hole_among_working_days_is_refused():
    with pytest.raises(bnet.DataError, match="the time skips"):
        fit(WORKING_DAYS.delete(range(50, 120)))


def test_firms_without_times_are_told_from_regimes():
    random = np.random.default_rng(0)
    noise = random.normal(size=100)
    firms = {"firm": np.repeat(list("abcdefghij"), 10), "sales": noise}
    firms["sales"] = noise + random.normal(100, 30, 10).repeat(10)
    with pytest.raises(bnet.DataError, match='sequence="firm"'):
        bnet.fit_dynamic([("sales[t-1]", "sales")], firms)
    lengths = [10, 45, 20, 25]
    regimes = {
        "law": np.repeat(list("abcd"), lengths),
        "sales": np.repeat([9, 50, 20, 90], lengths),
    }
    regimes["sales"] = regimes["sales"] + noise
    assert list(bnet.fit_dynamic([("sales[t-1]", "sales")], regimes)) == ["sales"]
