import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError

from echocast.frames import DataWarning
from toy_forecasters import Drift

DAYS = pd.date_range("2024-01-01", periods=70, name="day")
WALK = pd.Series(np.random.default_rng(0).normal(size=70).cumsum(), DAYS, name="level")
WIDE = pd.DataFrame({"a": WALK, "b": 100 - WALK})
PANEL = WIDE.rename_axis("ds").reset_index().melt("ds", var_name="unique_id", value_name="y")


def test_a_series_gives_a_series():
    result = Drift(1).fit(WALK[:60]).forecast(10)
    expected = pd.Series(WALK.iloc[59] + np.arange(1, 11), DAYS[60:], name="level")
    pd.testing.assert_series_equal(result, expected, check_freq=False)
    assert (
        Drift()
        .fit(pl.Series("v", [1, 2]))
        .forecast(1)
        .equals(pl.Series("v", [2.0]), check_names=True)
    )
    assert Drift().fit(pd.Series([1, 2])).forecast(1).name is None


def test_the_names_of_the_bounds():
    bounds = [
        "forecast",
        "forecast-lo-80",
        "forecast-hi-80",
        "forecast-lo-97.5",
        "forecast-hi-97.5",
    ]
    for data in (WALK, WALK.to_numpy()):
        assert list(Drift().fit(data).forecast(3, level=[97.5, 80])) == bounds
    result = Drift().fit(WIDE).forecast(3, level=80)
    assert list(result) == ["a", "a-lo-80", "a-hi-80", "b", "b-lo-80", "b-hi-80"]


def test_a_history_brings_its_own_dates_and_columns():
    result = Drift().fit(WIDE).forecast(1, history=WIDE[["b", "a"]][:10][::-1])
    assert result.to_dict("index") == {DAYS[10]: WIDE.iloc[9].to_dict()}
    with pytest.raises(ValueError, match=r"fitted on the columns \['a', 'b'\]"):
        Drift().fit(WIDE).forecast(1, history=WIDE.set_axis(["a", "c"], axis=1))


def test_a_short_history_keeps_to_business_days():
    series = WALK.set_axis(pd.bdate_range("2024-01-01", periods=70))
    assert list(Drift().fit(series).forecast(5, history=series[:3]).index) == list(
        series.index[3:8]
    )


def test_appended_rows_move_the_dates():
    model = Drift().fit(WALK[:50]).update(WALK[50:55]).update(WALK.to_numpy()[55:58])
    assert model.forecast(1).to_dict() == {DAYS[58]: WALK.iloc[57]}
    with pytest.raises(ValueError, match="2024-02-28 is due, but row 0 is dated 2024-03-01"):
        model.update(WALK[60:])


def test_regressors_are_matched_by_name_and_date():
    drivers = pd.DataFrame({"price": np.arange(70.0), "other": -1.0}, DAYS)
    model = Drift().fit(WALK[:60], exog=drivers[:60][::-1])
    shuffled = drivers[["other", "price"]][::-1]
    np.testing.assert_allclose(model.forecast(2, exog=shuffled) - WALK.iloc[59], [60, 61])
    for exog in (shuffled, drivers.to_numpy()[:22]):
        np.testing.assert_allclose(
            model.forecast(2, history=WALK[:20], exog=exog) - WALK.iloc[19], [20, 21]
        )
    with pytest.raises(ValueError, match="no row for 2024-03-11"):
        model.forecast(11, exog=drivers)
    with pytest.raises(ValueError, match=r"lacks the columns \['price'\]"):
        model.forecast(2, exog=drivers[["other"]])
    with pytest.raises(ValueError, match="must have 22 rows"):
        model.forecast(2, history=WALK[:20], exog=drivers.to_numpy())


def test_one_series_is_not_filled():
    with pytest.raises(ValueError, match="NaN at row 3, column 1"):
        Drift().fit(WIDE.assign(b=WIDE.b.mask(DAYS[3] == DAYS)))
    with pytest.raises(ValueError, match="no rows between 2024-01-03 and 2024-01-05"):
        Drift().fit(WALK.drop(DAYS[3]))


def test_a_panel_gets_a_model_for_each_series():
    short = pd.DataFrame({"unique_id": "short", "ds": DAYS[:3], "y": 1.0})
    with pytest.warns(DataWarning, match=r"short \(5 rows are needed\)"):
        model = Drift(1, min_rows=5).fit(pd.concat([short, PANEL]))
    result = pickle.loads(pickle.dumps(model)).forecast(4, level=80).set_index("unique_id")
    assert list(result.index.unique()) == ["a", "b"]
    for name in "ab":
        alone = Drift(1).fit(WIDE[name]).forecast(4, level=80)
        np.testing.assert_array_equal(result.loc[name].set_index("ds"), alone)
    assert model.fit(WALK).forecast(1).name == "level"


def test_a_series_too_short_for_intervals_keeps_its_forecast():
    model = Drift().fit(PANEL[:75])
    with pytest.warns(DataWarning, match="NaN for series b"):
        result = model.forecast(1, level=80)
    assert result.notna().sum().tolist() == [2, 2, 2, 1, 1]


def test_a_panel_with_regressors_and_history():
    data = PANEL.assign(price=np.arange(140.0))
    past, shuffled = data[data.ds < DAYS[60]], data.sample(frac=1, random_state=0)
    model = Drift().fit(past)
    result = model.forecast(1, exog=shuffled.drop(columns="y"))
    np.testing.assert_allclose(result.forecast, WIDE.iloc[59] + [60, 130])
    result = model.forecast(1, history=data[70:80], exog=shuffled)
    np.testing.assert_allclose(result.forecast, WIDE.b.iloc[9] + 80)


def test_a_dask_panel_runs_by_partition():
    data = pd.concat(
        [PANEL.assign(unique_id=PANEL.unique_id + str(i)) for i in range(3)], ignore_index=True
    )
    data.loc[data.unique_id == "b2", "y"] = np.nan
    with pytest.warns(DataWarning, match="b2") as seen:
        expected = Drift(1).fit(data).forecast(2, level=80)
        model = Drift(1).fit(dd.from_pandas(data.sample(frac=1, random_state=0), 8, sort=False))
    assert len(seen) == 2
    result = model.forecast(2, level=80)
    assert isinstance(result, dd.DataFrame)
    result = result.compute().sort_values(["unique_id", "ds"], ignore_index=True)
    pd.testing.assert_frame_equal(result, expected, check_dtype=False)


def test_bad_requests():
    with pytest.raises(NotFittedError):
        Drift().forecast(1)
    model = Drift().fit(WALK)
    for horizon in (0, 1.5, "3", True):
        with pytest.raises(ValueError, match="horizon"):
            model.forecast(horizon)
    with pytest.raises(ValueError, match="bytes"):
        model.forecast(10**12)
    for level in (0.8, 100, [80, -1], "80", np.nan):
        with pytest.raises(ValueError, match="level"):
            model.forecast(1, level=level)
