import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from echocast import frames


def future(index, horizon):
    panel = frames.read(pd.Series(np.arange(len(index), dtype=float), index))
    return panel.layout.write({"": np.zeros(horizon)}).index, panel


FREQUENCIES = {
    "250ms": [14400, 345600],
    "min": [60, 1440],
    "30min": [48, 336],
    "h": [24, 168],
    "D": [7],
    "2D": [],
    "B": [5],
    "bh": [8, 40],
    "W": [52],
    "2W": [26],
    "SMS": [24],
    "SME": [24],
    "4W": [13],
    "MS": [12],
    "ME": [12],
    "BME": [12],
    "BMS": [12],
    "WOM-3FRI": [12],
    "WOM-1MON": [12],
    pd.offsets.LastWeekOfMonth(weekday=3): [12],
    "QS": [4],
    "QE-NOV": [4],
    "6MS": [2],
    "YS": [],
    "YE": [],
}


@pytest.mark.parametrize("zone", [None, "America/New_York"])
@pytest.mark.parametrize("freq", FREQUENCIES, ids=str)
def test_dates_continue_as_pandas_does(freq, zone):
    dates = pd.date_range("2021-01-04", periods=260, freq=freq, tz=zone, unit="us", name="when")
    for rows in (130, 131, 133):
        index, panel = future(dates[:rows], 120)
        assert index.equals(dates[rows : rows + 120])
        assert (index.dtype, index.name) == (dates.dtype, "when")
        assert panel.layout.seasons == FREQUENCIES[freq]
        assert not str(panel.report)


@pytest.mark.parametrize("freq", ["h", "D", "B", "W", "MS", "ME", "QE", "YS"])
def test_gaps_do_not_hide_the_frequency(freq):
    dates = pd.date_range("2001-01-01", periods=60, freq=freq)
    index, panel = future(dates[:50].delete([1, 7, 8, 48]), 10)
    assert list(index) == list(dates[50:])
    assert panel.report.gaps == {"y": 4}


@pytest.mark.parametrize("freq", ["D", "W", "MS", "ME", "QS", "YE"])
@pytest.mark.parametrize("start", ["2021-01-01", "2023-02-01", "2023-04-03"])
def test_three_rows_are_enough(freq, start):
    dates = pd.date_range(start, periods=12, freq=freq)
    assert list(future(dates[:3], 9)[0]) == list(dates[3:])


@pytest.mark.parametrize(
    ("start", "freq", "zone"),
    [
        ("2021-03-13", "h", "America/New_York"),
        ("2021-03-12", "h", "America/New_York"),
        ("2021-10-29", "h", "Europe/Berlin"),
        ("2021-03-01", "D", "Europe/Berlin"),
        pytest.param(
            "2021-03-01",
            "D",
            "dateutil/Europe/Berlin",
            marks=pytest.mark.skipif(
                pd.__version__ < "3", reason="pandas 2 cannot make these dates"
            ),
        ),
        ("2021-03-01", "D", datetime.timezone(datetime.timedelta(hours=5, minutes=30))),
    ],
)
def test_clock_changes(start, freq, zone):
    dates = pd.date_range(start, periods=300, freq=freq, tz=zone)
    index, _ = future(dates[:40], 260)
    assert [str(each) for each in index] == [str(each) for each in dates[40:]]


def test_a_midnight_that_the_clocks_skip_stays_on_its_day():
    index, _ = future(pd.date_range("2018-10-20", "2018-11-03", tz="America/Sao_Paulo"), 2)
    assert [f"{each:%d %H}" for each in index] == ["04 01", "05 00"]


def test_the_thirtieth_survives_february():
    dates = pd.DatetimeIndex(
        [pd.Timestamp("2022-08-30") + pd.DateOffset(months=i) for i in range(10)]
    )
    assert list(future(dates[:7], 3)[0]) == list(dates[7:])


def test_a_shop_closed_on_sundays():
    dates = pd.date_range("2024-01-01", periods=70)
    dates = dates[dates.day_of_week < 6]
    index, panel = future(dates[:40], 20)
    assert list(index) == list(dates[40:])
    assert panel.layout.seasons == [6]


def test_jittered_times_keep_their_step():
    jitter = pd.to_timedelta(np.random.default_rng(0).uniform(-2, 2, 500), "s")
    dates = pd.date_range("2024-01-01", periods=500, freq="min") + jitter
    index, panel = future(dates, 3)
    assert list(index - dates[-1]) == list(pd.to_timedelta([1, 2, 3], "min"))
    assert len(panel.values) == 500


@pytest.mark.parametrize(
    "index",
    [
        pd.period_range("2020-01", periods=30, freq="M"),
        pd.period_range("2020Q1", periods=30, freq="Q"),
        pd.period_range("2020-01-06", periods=30, freq="W"),
        pd.timedelta_range(0, periods=30, freq="5s"),
        pd.Index(np.arange(30) * 5 + 1900),
        pd.Index(np.arange(30) / 8),
        pd.Index(pd.date_range("2020-01-01", periods=30).date),
    ],
)
def test_other_kinds_of_index(index):
    result, _ = future(index[:20], 10)
    assert (list(result), result.dtype) == (list(index[20:]), index.dtype)


def test_row_numbers_are_never_sorted_or_filled():
    index, panel = future(pd.Index([0, 1, 7, 3, 3]), 2)
    assert list(index) == [8, 9]
    assert panel.values.ravel().tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    "dtype", [pl.Date, pl.Datetime("ms"), pl.Datetime("ns"), pl.Datetime("us", "Asia/Tokyo")]
)
def test_polars_keeps_its_type(dtype):
    dates = pl.Series("day", pd.date_range("2020-01-01", periods=12, freq="MS")).cast(dtype)
    layout = frames.read(pl.DataFrame({"day": dates[:9], "a": range(9)})).layout
    result = layout.write({"": np.zeros(3)})
    assert result["day"].dtype == dtype
    assert result["day"].to_list() == dates[9:].to_list()


def test_uneven_dates_are_named():
    dates = pd.date_range("2024-01-01", periods=30).insert(5, pd.Timestamp("2024-01-05 11:00"))
    with pytest.raises(ValueError, match="between 2024-01-05 and 2024-01-05 11:00"):
        future(dates, 1)


def test_a_row_lies_within_a_quarter_of_a_step():
    dates = pd.date_range("2024-01-01", periods=30).delete(5)
    future(dates.insert(5, pd.Timestamp("2024-01-06 05:00")), 1)
    with pytest.raises(ValueError, match="not evenly spaced"):
        future(dates.insert(5, pd.Timestamp("2024-01-06 07:00")), 1)


def test_a_stray_date_is_refused_before_anything_is_filled():
    dates = pd.date_range("2024-01-01", periods=30, freq="s").insert(0, pd.Timestamp("1900"))
    with pytest.raises(ValueError, match="absent, as between 1900-01-01 and 2024-01-01"):
        future(dates, 1)


def test_dates_past_the_range_of_their_type_are_refused():
    with pytest.raises(ValueError, match="past the last time"):
        future(pd.date_range("2000", periods=30, freq="YS", unit="ns"), 300)


def test_float_times_lose_the_rounding_of_their_sums():
    index, _ = future(pd.Index(np.full(1000, 0.1).cumsum().round(14)), 2)
    assert list(index) == [100.1, 100.2]


def test_more_gaps_than_steps_do_not_hide_the_step():
    dates = pd.Timestamp("2024") + pd.to_timedelta(np.tile([1, 2, 2], 10).cumsum(), "D")
    assert future(dates, 1)[0][0] - dates[-1] == pd.Timedelta("1D")


@pytest.mark.parametrize(("weeks", "share"), [(2, 0.9), (12, 0.5)])
def test_rows_that_are_absent_by_chance_are_no_timetable(weeks, share):
    dates = pd.date_range("2024-01-01", periods=168 * weeks, freq="h")
    kept = np.random.default_rng(0).random(len(dates)) < share
    kept[5::168] = False
    assert future(dates[kept], 1)[1].layout.seasons == [24, 168]


def test_one_weekend_shows_business_days():
    dates = pd.bdate_range("2024-01-03", periods=12)
    assert list(future(dates[:6], 6)[0]) == list(dates[6:])


def test_a_long_series_has_no_more_say_than_a_short_one():
    hours, days = (pd.date_range("2024", periods=n, freq=f) for n, f in [(500, "h"), (9, "D")])
    parts = (pd.DataFrame({"unique_id": i, "ds": days if i else hours, "y": 1.0}) for i in range(8))
    assert frames.read(pd.concat(parts)).layout.seasons == [7]
