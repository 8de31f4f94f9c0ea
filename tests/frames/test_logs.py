"""Repeated and uneven times, and `resample`."""

import datetime
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import echocast as ec
from echocast import frames
from toy_forecasters import Drift

pytestmark = pytest.mark.filterwarnings("ignore::echocast.frames.DataWarning")


def log(rows=400, zone=None, seed=0):
    rng = np.random.default_rng(seed)
    seconds = pd.to_timedelta(rng.integers(200, 900, rows).cumsum(), "s")
    times = pd.Timestamp("2023-10-28", tz=zone) + seconds
    return pd.DataFrame({"ds": times, "y": rng.normal(60, 3, rows), "x": rng.normal(size=rows)})


@pytest.mark.parametrize("model", [Drift(), ec.AutoForecaster()])
def test_a_repeated_hour_is_averaged_with_a_note(model):
    times = pd.date_range("2023-10-28 23:00", periods=40, freq="15min", tz="Europe/Berlin")
    series = pd.Series(np.arange(40.0), times.tz_localize(None))
    with pytest.warns(frames.DataWarning, match="averaged the rows of 4 repeated times"):
        result = model.fit(series).forecast(1)
    assert result.index[0] == series.index[-1] + pd.Timedelta("15min")
    expected = series.groupby(level=0).mean()
    np.testing.assert_array_equal(frames.read(series).values[:, 0], expected)


@pytest.mark.parametrize("resample", [None, "1D"])
def test_a_panel_without_ids_is_not_averaged(resample):
    days = pd.date_range("2024", periods=20)
    data = pd.DataFrame({"ds": [*days, *days[8:]], "shop": [*"a" * 20, *"b" * 12], "y": range(32)})
    for given in (data, data.set_index("ds"), data.set_index(["shop", "ds"]).y):
        with pytest.raises(ValueError, match="unique_id"):
            frames.read(given, resample=resample)


@pytest.mark.parametrize("resample", [None, "1W"])
@pytest.mark.parametrize("shops", [["a", "b"], [1, 2]])
def test_a_column_of_ids_is_known_by_a_short_overlap(shops, resample):
    days = pd.date_range("2024", periods=100)
    data = pd.DataFrame({"ds": [*days, *days[88:]], "shop": np.repeat(shops, [100, 12]), "y": 1.0})
    with pytest.raises(ValueError, match="each value of column 'shop'"):
        frames.read(data, resample=resample)


def test_a_column_that_names_summer_time_is_no_id():
    times = pd.date_range("2023-10-29", periods=400, freq="min", tz="Europe/Berlin")
    data = pd.DataFrame({"ds": times.tz_localize(None), "zone": times.strftime("%Z"), "y": 1.0})
    assert frames.read(data).report.repeats == {"y": 60}


def test_a_multiindex_is_one_series_only_if_it_holds_one():
    def stacked(*levels):
        index = pd.MultiIndex.from_product(levels)
        return pd.Series(np.arange(len(index)), index)

    years = range(2000, 2003)
    for levels in (("ab", years), (years, "ab"), ([1, 2], years), ("ab", range(3))):
        with pytest.raises(ValueError, match="unique_id"):
            frames.read(stacked(*map(list, levels)))
    assert len(frames.read(stacked(years, range(1, 13))).values) == 36
    newest_first = stacked(["a"], pd.date_range("2024", periods=3)[::-1])
    assert frames.read(newest_first).values.ravel().tolist() == [2, 1, 0]


def test_rows_that_were_stored_twice_are_no_panel():
    series = pd.Series(np.arange(20.0), pd.date_range("2024", periods=20))
    assert frames.read(pd.concat([series, series])).values[:, 0].tolist() == series.tolist()


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas])
@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "Asia/Kolkata"])
@pytest.mark.parametrize("rule", ["15min", "1h", "1D", "MS", datetime.timedelta(minutes=20)])
def test_resampling_equals_that_of_pandas(rule, zone, convert):
    data = log(zone=zone, rows=1000)
    expected = data.set_index("ds").resample(rule).mean()
    table = frames.read(convert(data.sample(frac=1, random_state=0)), resample=rule)
    np.testing.assert_allclose(np.hstack([table.values, table.exog]), expected)
    result = table.layout.write({"": np.zeros(1)})
    assert result["ds"][0] == expected.index.shift(1)[-1]


@pytest.mark.parametrize("times", [lambda ds: ds, lambda ds: (ds - ds[0]).dt.total_seconds() / 7])
def test_the_refusal_of_uneven_times_offers_an_interval_that_works(times):
    data = log().assign(ds=lambda f: times(f.ds))
    with pytest.raises(ValueError, match=r"resample='(15min|200)'") as refusal:
        ec.AutoForecaster().fit(data)
    rule = re.search("resample='(.*?)'", str(refusal.value))[1]
    assert not ec.AutoForecaster(resample=rule).fit(data).report_.gaps


@pytest.mark.parametrize("rule", ["", "soon", "0min", -1, "15", True, [15]])
def test_bad_intervals(rule):
    with pytest.raises(ValueError, match="resample"):
        ec.AutoForecaster(resample=rule).fit(log())


def test_resampling_needs_times():
    with pytest.raises(ValueError, match="resample needs the times"):
        ec.AutoForecaster(resample="1h").fit(np.arange(30.0))


@pytest.mark.parametrize("ids", [[], ["a", "b"]])
def test_all_later_data_is_resampled(ids, tmp_path):
    raw = pd.concat([log(seed=i).assign(unique_id=own) for i, own in enumerate(ids)] or [log()])
    keys = ["unique_id"] * bool(ids) + [pd.Grouper(key="ds", freq="30min")]
    even = raw.groupby(keys).mean().reset_index()

    def results(model, data):
        past, new = data[data.ds < "2023-10-29 12:00"], data[data.ds >= "2023-10-29 12:00"]
        new, longer = new[new.ds < "2023-10-29 18:00"], data[data.ds < "2023-10-29 20:00"]
        exog = data.drop(columns="y")
        model.fit(past.drop(columns="x"), exog=exog).save(tmp_path / "model")
        model = ec.load(tmp_path / "model")
        yield model.forecast(3, exog=exog)
        yield model.forecast(3, history=longer, exog=exog)
        yield model.forecast(3, history=longer.drop(columns="x"), exog=exog)
        yield model.update(new).forecast(3, exog=exog)
        yield ec.backtest(model, data, 3, 2).to_frame()

    ours = results(ec.AutoForecaster(resample="30min"), raw)
    for own, expected in zip(ours, results(ec.AutoForecaster(), even), strict=True):
        pd.testing.assert_frame_equal(own, expected)


def test_an_update_may_open_inside_the_last_interval():
    data = log()[["ds", "y"]]
    hours = data.ds.dt.floor("h")
    cut = next(row for row in range(300, 400) if hours[row] == hours[row - 1])
    model = ec.AutoForecaster(resample="1h").fit(data[:cut])
    with pytest.warns(frames.DataWarning, match="last interval"):
        model.update(data[cut : cut + 1]).update(data[cut + 1 :])
    assert model.forecast(1).ds[0] == hours.max() + pd.Timedelta("1h")


def test_empty_intervals_of_the_future_regressors_are_interpolated():
    layout = frames.read(log(), resample="1h").layout
    first = layout.write({"": np.zeros(1)}).ds[0]
    exog = pd.DataFrame({"ds": first + pd.to_timedelta([5, 10, 190], "min"), "x": [0, 2, 7]})
    assert frames.read_future(layout, exog, 4).ravel().tolist() == [1, 3, 5, 7]
    with pytest.raises(ValueError, match="no row for"):
        frames.read_future(layout, exog, 5)


@pytest.mark.parametrize("freq", ["h", "D", "W", "MS", "QS"])
def test_a_mistyped_year_in_an_update_is_refused(freq):
    dates = pd.date_range("2010", periods=41, freq=freq)
    model = ec.AutoForecaster().fit(pd.Series(np.arange(40.0), dates[:40]))
    late = dates[40] + (pd.Timedelta(weeks=52) if freq == "W" else pd.DateOffset(years=1))
    with pytest.raises(ValueError, match="correct the date"):
        model.update(pd.Series([40.0], [late]))
    assert model.forecast(1).index[0] == dates[40]
