"""AutoForecaster on long series, against the values that made them."""

import pickle

import numpy as np
import pandas as pd
import pytest

import echocast as ec

ROWS, AHEAD = 3000, 1000
T = np.arange(ROWS + AHEAD)
DATES = pd.date_range("2021-01-04", periods=len(T), freq="h")
NOISE = np.random.default_rng(0).normal(size=len(T))
SHAPE = 100 + 10 * np.sin(T * np.pi / 12) - 8 * (DATES.day_of_week.to_numpy() > 4)
LOAD = pd.Series(SHAPE + NOISE, DATES)


def fit(values, rows=ROWS, **arguments):
    return ec.AutoForecaster(**arguments).fit(pd.Series(values, DATES)[:rows])


def error(model, truth, horizon=48):
    return np.abs(np.ravel(model.forecast(horizon)) - truth[ROWS : ROWS + horizon]).mean()


@pytest.fixture(scope="module")
def model():
    return fit(LOAD)


def test_the_day_and_the_week_hold_far_ahead(model):
    assert error(model, SHAPE, AHEAD) < 0.4
    assert model.season_lengths_ == [24, 168]
    assert "profile readout" in model.explain()
    assert np.ptp(model.forecast(50_000, level=99).to_numpy()) < 60


@pytest.mark.parametrize(("gain", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e11), (-1, 0)])
def test_units_do_not_matter(gain, offset):
    forecast = fit(gain * LOAD + offset).forecast(48).to_numpy()
    assert np.abs((forecast - offset) / gain - SHAPE[ROWS : ROWS + 48]).mean() < 0.4


def test_a_trend_goes_on_past_the_learned_steps():
    truth = SHAPE + 0.05 * T
    assert error(fit(truth + NOISE), truth, AHEAD) < 4


def test_the_lag_readout_takes_waves_that_no_calendar_has():
    truth = np.sin(T * np.pi / 12) + np.sin(T * 2 * np.pi / 12.42)
    model = fit(truth + 0.02 * NOISE)
    assert error(model, truth, 200) < 0.03
    assert model.choices_[0].weights["lag readout"] > 0.8


@pytest.mark.parametrize("refit", [True, False])
@pytest.mark.parametrize(
    ("age", "end", "change"),
    [(5, 3, 1e9), (1, 0, 1e4), (55, 7, 200), (6, None, 50), (50, None, -15), (336, None, 50)],
)
def test_shocks_pass_and_shifts_stay(age, end, change, refit):
    shock = change * ((ROWS - age <= T) & (end is None or ROWS - end > T))
    y = LOAD + shock
    model = fit(y) if refit else fit(y, ROWS - 400).update(y[ROWS - 400 : ROWS])
    assert error(model, SHAPE + shock) < 1.6


def test_nights_stay_dark_and_quantiles_do_not_cross():
    sun = np.maximum(np.sin(T * np.pi / 12), 0).round(9)
    y = sun * np.random.default_rng(1).uniform(3, 10, len(T))
    result = fit(y).forecast(240, quantiles=[0.001, 0.1, 0.5, 0.9, 0.999]).to_numpy()
    np.testing.assert_allclose(result[:, 3], result[:, 0])
    assert result.min() >= 0
    assert (np.diff(result[:, 1:]) >= 0).all()
    assert result[sun[ROWS : ROWS + 240] == 0, 4].mean() < 0.1


def test_intervals_follow_the_hour_and_the_skew():
    is_wild = DATES.hour.to_numpy() >= 12
    y = SHAPE - 200 + np.random.default_rng(2).exponential(np.where(is_wild, 4, 1))
    middle, low, high = fit(y).forecast(AHEAD, level=80).to_numpy().T
    held = (low <= y[ROWS:]) & (y[ROWS:] <= high)
    assert 0.7 < held[is_wild[ROWS:]].mean() < 0.9
    assert 0.7 < held[~is_wild[ROWS:]].mean() < 0.92
    assert (high - middle).mean() > 1.5 * (middle - low).mean()


def test_update_and_history_agree_and_follow_a_drift(model):
    y = LOAD + 0.03 * np.maximum(T - ROWS, 0)
    updated = pickle.loads(pickle.dumps(model)).update(y[ROWS:-500]).update(y[-500:-48])
    pd.testing.assert_series_equal(updated.forecast(48), model.forecast(48, history=y[:-48]))
    assert np.abs(updated.forecast(48) - y[-48:]).mean() < 4
    small = model.forecast(48, history=LOAD[:ROWS] / 1000)
    np.testing.assert_allclose(1000 * small, model.forecast(48))


@pytest.mark.parametrize("rows", [3, 30, 200])
def test_a_short_history_gives_a_sane_forecast(model, rows):
    result = model.forecast(48, history=LOAD[:rows], level=80).to_numpy()
    assert 70 < result.min() <= result.max() < 130


@pytest.fixture(scope="module")
def weather():
    heat = pd.Series(np.random.default_rng(3).normal(0, 4, len(T))).ewm(span=20).mean().to_numpy()
    truth = SHAPE + 5 * heat**2
    frame = pd.DataFrame({"ds": DATES, "y": truth + NOISE, "heat": heat})
    return frame, truth


def test_a_regressor_acts_through_the_reservoir(weather, tmp_path):
    frame, truth = weather
    model = ec.AutoForecaster().fit(frame[: ROWS - 100]).update(frame[ROWS - 100 : ROWS])
    future = frame[ROWS : ROWS + 200].drop(columns="y")
    result = model.forecast(200, exog=future, level=80)
    assert np.abs(result["forecast"] - truth[ROWS : ROWS + 200]).mean() < 0.8
    assert "reservoir" in model.choices_[0].known_inputs
    model.save(tmp_path / "model")
    loaded = ec.load(tmp_path / "model")
    pd.testing.assert_frame_equal(loaded.forecast(200, exog=future, level=80), result)
    assert loaded.explain() == model.explain()


@pytest.mark.parametrize("end", [ROWS + 77, ROWS - 77])
def test_a_history_without_dates_is_placed_by_known_rows_or_by_its_shape(weather, end):
    frame, truth = weather
    model = ec.AutoForecaster().fit(frame[:ROWS])
    exog = frame[["heat"]].to_numpy()[1000 : end + 48]
    forecast = model.forecast(48, history=frame["y"].to_numpy()[1000:end], exog=exog)
    assert np.abs(forecast - truth[end : end + 48]).mean() < 1


def test_a_mixed_panel_gives_each_series_its_own_model(model):
    parts = {"a": LOAD[ROWS - 300 : ROWS], "b": LOAD[:ROWS], "c": 0 * LOAD[:ROWS] + 5}
    frame = pd.concat(parts, names=["unique_id", "ds"]).rename("y").reset_index()
    panel = ec.AutoForecaster(n_jobs=2).fit(frame)
    assert ["profile readout" in own.weights for own in panel.choices_] == [False, True, False]
    result = panel.forecast(24, level=80).set_index("unique_id").drop(columns="ds")
    np.testing.assert_array_equal(result.loc["b"], model.forecast(24, level=80))
    assert (result.loc["c"] == 5).all(axis=None)
    new = pd.DataFrame({"unique_id": "b", "ds": DATES, "y": LOAD.to_numpy()})[ROWS : ROWS + 9]
    later = panel.update(new).forecast(24).set_index("unique_id")["forecast"]
    np.testing.assert_array_equal(later["b"], model.forecast(24, history=LOAD[: ROWS + 9]))
    np.testing.assert_array_equal(later["a"], result.loc["a", "forecast"])


def test_undated_channels_find_their_seasons():
    model = ec.AutoForecaster().fit(np.column_stack([LOAD, -2 * LOAD])[:ROWS])
    assert all("profile readout" in own.weights for own in model.choices_)
    assert np.abs(model.forecast(168) / [1, -2] - SHAPE[ROWS : ROWS + 168, None]).mean() < 0.5


def test_arguments_keep_their_meaning():
    assert fit(LOAD, season_length=24).season_lengths_ == [24]
    assert fit(LOAD, season_length=1).season_lengths_ == []
    assert list(fit(LOAD, members="reservoirs").choices_[0].weights) == ["reservoirs"]


def test_a_slow_wave_does_not_pass_for_a_week():
    y = np.sin(T * np.pi / 30) + 0.1 * NOISE
    model = ec.AutoForecaster().fit(pd.Series(y, pd.date_range("2001", periods=len(T))))
    assert 60 in model.season_lengths_
    assert 7 not in model.season_lengths_
