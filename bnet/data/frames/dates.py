"""Dates that are written as text."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_YEAR = "(1[7-9]|2[01])[0-9]{2}"
_LOOKS_LIKE_DATE = re.compile(rf".*{_YEAR}|[0-9]+([-/.])\w+\2[0-9]{{2}}\b")
_QUARTER = re.compile(r"^(?=.*([0-9]{4})).*Q([1-4])\b.*", re.IGNORECASE)
_SECONDS_IN_CENTURY = 36_525 * 86_400


def looks_like_date(value: object) -> bool:
    """A quick test, which most other values fail."""
    return bool(_LOOKS_LIKE_DATE.match(str(value)))


def readings(texts: list[str]) -> Iterator[NDArray[Any]]:
    """The texts as seconds, if all are dates: with the month first, and then with the day first."""
    import pandas as pd

    # Apart, days and times of day repeat, so few texts need parsing.
    parts = pd.Series(texts).str.extract(r"(?s)^(.*?)(?:[ T]([0-9]+:[0-9]{2}.*))?$")
    days = parts[0].str.replace("[年月]", "-", regex=True).str.rstrip("-日")
    days = days.str.replace("^([0-9]{4})([0-9]{2})$", r"\1-\2", regex=True)  # a year and a month
    days = days.str.replace(_QUARTER, lambda found: f"{found[1]}-{3 * int(found[2])}", regex=True)
    times = _seconds("1970-01-01 " + parts[1].fillna("00:00"), is_day_first=False)
    for is_day_first in [False] if re.match(_YEAR, texts[0]) else [False, True]:
        seconds = _seconds(days, is_day_first) + times
        if (abs(seconds) < 3 * _SECONDS_IN_CENTURY).all():
            has_century = re.search(_YEAR, texts[0])
            yield seconds if has_century else np.unwrap(seconds, period=_SECONDS_IN_CENTURY)


def _seconds(texts: Any, is_day_first: bool) -> NDArray[Any]:
    """NaN for a text that is no date."""
    import pandas as pd

    codes, distinct = pd.factorize(texts)
    dates: Any = pd.to_datetime(distinct, "coerce", is_day_first, format="mixed", utc=True)
    since_1970 = dates - pd.Timestamp(0, tz="UTC").as_unit("s")
    return np.asarray(since_1970.total_seconds()[codes])
