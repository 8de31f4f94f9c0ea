"""The kinds of data that AutoForecaster takes and gives, and what it refuses."""

import pickle
import signal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import echocast as ec
from echocast.frames import DataWarning


def sales(rows, seed=0):
    time, noise = np.arange(rows), np.random.default_rng(seed).normal(size=rows)
    return 100 + time / 10 + 10 * np.sin(2 * np.pi * time / 12) + 5 * (time % 12 == 3) + noise


def alone(series, horizon=6, season=None):
    return ec.AutoForecaster(season).fit(series).forecast(horizon)


def panel(**series):
    def rows(name, y):
        dates = pd.date_range("2010-01-01", periods=len(y), freq="MS")
        return pd.DataFrame({"unique_id": name, "ds": dates, "y": y})

    return pd.concat(map(rows, series, series.values()), ignore_index=True)


A, B, LONG = sales(60), sales(84, 1), sales(260, 2)


def test_channels_and_lists_are_forecast_as_each_series_alone():
    both, expected = np.column_stack([A, B[:60]]), np.column_stack([alone(A), alone(B[:60])])
    np.testing.assert_array_equal(alone(both), expected)
    np.testing.assert_array_equal(alone(both.tolist()), expected)
    np.testing.assert_array_equal(alone([A, B[:60]]), expected.T)
    np.testing.assert_array_equal(alone([A.tolist(), LONG.tolist()]), [alone(A), alone(LONG)])
    np.testing.assert_array_equal(
        alone(np.array([both, both[:, ::-1]])), [expected, expected[:, ::-1]]
    )


def test_storage_does_not_matter_and_the_model_keeps_its_own_copy():
    whole = A.round()
    frozen = np.repeat(whole, 2)[::2]
    frozen.flags.writeable = False
    for series in whole.astype(np.int16), whole.astype(np.float32), frozen, whole.tolist():
        np.testing.assert_array_equal(alone(series), alone(whole))
    model, expected = ec.AutoForecaster().fit(whole), alone(whole)
    whole[:] = 0
    np.testing.assert_array_equal(model.forecast(6), expected)


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas], ids=["pandas", "polars"])
def test_a_shuffled_panel_comes_back_as_its_own_kind(convert):
    data = convert(panel(a=A, b=B).sample(frac=1, random_state=0))
    model = ec.AutoForecaster().fit(data)
    result = model.forecast(6, level=[80])
    assert type(result) is type(data)
    assert list(result.columns) == [
        "unique_id",
        "ds",
        "forecast",
        "forecast-lo-80",
        "forecast-hi-80",
    ]
    assert result["ds"].to_numpy()[0] == np.datetime64("2015-01-01")
    np.testing.assert_array_equal(result["forecast"], np.r_[alone(A, 6, 12), alone(B, 6, 12)])
    assert [each.season_source for each in model.choices_] == ["dates", "dates"]


def test_a_dask_panel_gives_the_same_forecasts():
    data = panel(a=A, b=B, c=LONG)
    model = ec.AutoForecaster().fit(dd.from_pandas(data, npartitions=3))
    result = model.forecast(6).compute().sort_values(["unique_id", "ds"])
    np.testing.assert_array_equal(result["forecast"], alone(data)["forecast"])
    assert sorted(each.series for each in model.choices_) == ["a", "b", "c"]
    assert model.explain("c").startswith("c: 260 rows, class long")


def test_unusable_series_are_named_and_lose_no_other():
    data = panel(a=A, empty=np.full(9, np.nan), huge=A * 1e304, tiny=A[:2])
    with pytest.warns(DataWarning, match="tiny .it has 2 rows, but at least 3"):
        model = ec.AutoForecaster(12).fit(data)
    assert set(model.report_.skipped) == {"empty", "huge", "tiny"}
    assert model.explain("tiny").startswith("tiny: left out")
    np.testing.assert_array_equal(model.forecast(6)["forecast"], alone(A, 6, 12))
    with pytest.warns(DataWarning, match="left out series 2 .*infinity.*, 0 "):
        result = alone([A[:1], B, np.r_[A, np.inf]])
    np.testing.assert_array_equal(result, [[np.nan] * 6, alone(B), [np.nan] * 6])


def test_missing_values_are_filled_and_reported():
    with pytest.warns(DataWarning, match="filled 1 missing value"):
        forecast = alone(np.where(np.arange(84) == 30, np.nan, B))
    np.testing.assert_allclose(forecast, alone(B), atol=1)


def test_regressors_go_with_frames_lists_and_histories():
    price = np.random.default_rng(3).normal(size=66)
    y = A - 4 * price[:60]
    model = ec.AutoForecaster(12).fit(y, exog=price[:60])
    expected = model.forecast(6, exog=price[60:])
    np.testing.assert_array_equal(model.forecast(6, history=y, exog=price), expected)
    np.testing.assert_array_equal(model.forecast(6, history=[y], exog=[price]), [expected])
    listed = ec.AutoForecaster(12).fit([y, y], exog=[price[:60]] * 2)
    np.testing.assert_array_equal(listed.forecast(6, exog=[price[60:]] * 2), [expected] * 2)
    data = panel(a=np.r_[y, np.zeros(6)]).assign(price=price)
    framed = ec.AutoForecaster().fit(data[:60]).forecast(6, exog=data[60:].drop(columns="y"))
    np.testing.assert_array_equal(framed["forecast"], expected)
    with pytest.raises(ValueError, match="fitted with exog, so it needs exog"):
        model.forecast(6)


@pytest.mark.parametrize("rows", [84, 260])
def test_a_history_is_followed_in_its_own_phase(rows):
    series = sales(rows + 80)
    model = ec.AutoForecaster(12).fit(series[:rows])
    np.testing.assert_array_equal(model.forecast(6, history=series[:rows]), model.forecast(6))
    for start, end in (0, rows + 7), (rows - 41, rows), (rows + 5, rows + 63):
        forecast = model.forecast(12, history=series[start:end])
        assert np.abs(forecast - series[end : end + 12]).mean() < 1.5
    with pytest.raises(ValueError, match=r"it has 5 rows, but at least \d+ are needed"):
        model.forecast(6, history=series[:5])


def test_a_panel_history_is_matched_by_id():
    model = ec.AutoForecaster().fit(panel(a=A, b=B))
    np.testing.assert_array_equal(
        model.forecast(6, history=panel(b=B))["forecast"], alone(B, 6, 12)
    )
    with pytest.raises(ValueError, match="series c, which was not fitted"):
        model.forecast(6, history=panel(c=B))


def test_threads_refits_and_copies_give_the_same_bits(tmp_path):
    data = [sales(rows, rows) for rows in range(20, 300, 20)]
    model = ec.AutoForecaster(n_jobs=1).fit(data)
    model.save(tmp_path / "model")
    twins = ec.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))
    for twin in *twins, clone(model).set_params(n_jobs=3).fit(data):
        np.testing.assert_equal(twin.forecast(6, level=80), model.forecast(6, level=80))
        assert twin.explain() == model.explain()
    assert (ec.AutoForecaster(random_state=1).fit(data).forecast(6) != model.forecast(6)).any()


def test_threads_that_share_one_series_give_the_same_bits():
    alone, shared = (ec.AutoForecaster(12, n_jobs=n).fit(sales(300, 1)) for n in (1, 3))
    np.testing.assert_equal(shared.forecast(18, level=80), alone.forecast(18, level=80))


def test_it_says_what_it_chose_and_why():
    text = ec.AutoForecaster([12, 52]).fit(A).explain()
    for words in "class noisy", "12 (explains 9", "52 needs two whole cycles", "theta line 33%":
        assert words in text
    with pytest.raises(NotFittedError):
        ec.AutoForecaster().explain()


@pytest.mark.parametrize(
    ("change", "data", "message"),
    [
        ({"season_length": 0}, A, "season_length"),
        ({"season_length": "monthly"}, A, "season_length"),
        ({"season_length": [2, 3, 4, 5, 6]}, A, "at most 4"),
        ({"members": "none"}, A, "members"),
        ({"strategy": "direct"}, A, "strategy"),
        ({"random_state": -1}, A, "random_state"),
        ({}, A[:2], "at least 3"),
        ({}, np.r_[A, np.inf], "infinity at row 60"),
        ({}, [A, np.ones((9, 2))], "same channels"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model_as_it_was(change, data, message):
    model = ec.AutoForecaster().fit(B)
    with pytest.raises(ValueError, match=message):
        model.set_params(**change).fit(data)
    np.testing.assert_array_equal(model.forecast(6), alone(B))


def test_a_horizon_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="at most 100,000"):
        alone(A, 10**7)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.floats(-1e100, 1e100) | st.sampled_from([0.0, 1.0]), min_size=3, max_size=40),
    st.sampled_from([1, 1, 9]),
    st.sampled_from([None, 2, 7, [3, 4]]),
    st.booleans(),
)
def test_any_finite_series_gets_finite_ordered_bounds(values, repeats, season, positive):
    series = np.tile(np.abs(values) if positive else values, repeats)
    mid, low, high = ec.AutoForecaster(season).fit(series).forecast(9, level=90).values()
    assert np.isfinite([low, mid, high]).all() and (low <= mid).all() and (mid <= high).all()


def test_ctrl_c_stops_a_long_fit_and_leaves_the_model_as_it_was():
    model, channels = ec.AutoForecaster().fit(A), np.tile(sales(4000)[:, None], 500)
    # A timer on CPU time fires inside the kernel however busy the machine is.
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(channels)
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    np.testing.assert_array_equal(model.forecast(6), alone(A))
