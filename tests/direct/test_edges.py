"""Regressors outside their training range, in both models that use the regression."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import echocast as ec
from echocast.frames import DataWarning

ROWS, AHEAD = 2000, 24
RANDOM, T = np.random.default_rng(0), np.arange(ROWS)
PRICE, (NOISE, OTHER, WEATHER) = RANDOM.uniform(4, 6, ROWS), RANDOM.normal(size=(3, ROWS))
HEAT = 18 + 6 * np.sin(T / 50) + 3 * np.sin(T * np.pi / 12) + WEATHER
SALES, LOAD = 100 - 5 * PRICE + 0.3 * NOISE, 50 + 2 * np.abs(HEAT - 18) + NOISE


@pytest.fixture(params=["direct", "long"])
def fit(request):
    def fitted(y, exog):
        if request.param == "direct":
            return ec.DirectForecaster(AHEAD).fit(y, exog=exog)
        hours = pd.date_range("2022", periods=len(y), freq="h")
        return ec.AutoForecaster().fit(pd.Series(y, hours), exog=exog)

    return fitted


def at(model, *values):
    """The last step's forecast and 80% bounds, with the regressors held at these values."""
    result = model.forecast(AHEAD, exog=np.tile(values, (AHEAD, 1)), level=80)
    return pd.DataFrame(result).to_numpy()[-1]


def test_a_linear_effect_goes_on_and_the_interval_widens(fit, tmp_path):
    model = fit(SALES, PRICE)
    results = np.array([at(model, price) for price in (5, 6.5, 10, 0)])
    np.testing.assert_allclose(results[:, 0], [75, 67.5, 50, 100], atol=0.5)
    inside, near, far, _ = results[:, 2] - results[:, 1]
    assert inside < near < 2 * inside < 5 < far < 20
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(at(ec.load(tmp_path / "model"), 10), results[2])


def test_two_values_are_enough_for_a_slope(fit):
    price = np.where(PRICE > 5, 6.0, 4.0)
    assert at(fit(100 - 5 * price + 0.3 * NOISE, price), 10)[0] == pytest.approx(50, abs=0.5)


@pytest.mark.parametrize("heat", [-5, 40])
def test_each_arm_of_a_v_goes_on(fit, heat):
    forecast, low, high = at(fit(LOAD, HEAT), heat)
    truth = 50 + 2 * abs(heat - 18)
    assert forecast == pytest.approx(truth, abs=5)  # 22 or more past the load at the edge
    assert low < truth < high


def test_an_effect_that_has_levelled_off_stays_level(fit):
    model = fit(50 + 10 * np.minimum(PRICE, 5.3) + 0.3 * NOISE, PRICE)
    assert at(model, 10)[0] == pytest.approx(103, abs=1.5)
    assert at(model, 1)[0] == pytest.approx(60, abs=4)


def test_a_delayed_effect_builds_up(fit):
    effect = lfilter([1 / 8], [1, -7 / 8], np.r_[PRICE, np.full(AHEAD, 10)] - 5)
    model = fit(100 - 5 * effect[:ROWS] + 0.1 * NOISE, PRICE)
    forecast = model.forecast(AHEAD, exog=np.full(AHEAD, 10.0))
    np.testing.assert_allclose(forecast, 100 - 5 * effect[ROWS:], atol=3)


def test_an_irrelevant_regressor_hardly_moves_the_forecast(fit):
    model = fit(LOAD, np.column_stack([HEAT, OTHER]))
    assert at(model, 24, 50)[0] == pytest.approx(at(model, 24, 0)[0], abs=2)


@pytest.mark.parametrize("steps", [np.ones(ROWS), OTHER**2])
def test_a_trending_regressor_counts_once(fit, steps):
    count = steps.cumsum()
    y, exog = LOAD + count / 2, np.column_stack([HEAT, count])
    forecast = fit(y[:-AHEAD], exog[:-AHEAD]).forecast(AHEAD, exog=exog[-AHEAD:])
    assert np.abs(forecast - (y - NOISE)[-AHEAD:]).mean() < 2


@pytest.mark.parametrize("move", ["update", "partial_fit"])
def test_a_model_follows_a_regressor_far_past_its_first_range(move):
    count = (OTHER**2).cumsum()
    y = count / 2 + NOISE
    model = ec.DirectForecaster(AHEAD).fit(y[:500], exog=count[:500])
    for start in range(500, 1900, 200):
        getattr(model, move)(y[start : start + 200], exog=count[start : start + 200])
    assert np.abs(model.forecast(100, exog=count[1900:]) - count[1900:] / 2).mean() < 2


@pytest.mark.parametrize("wild", [1e6, -1e299])
def test_a_wild_value_gives_a_warning_and_spares_the_other_rows(fit, wild):
    with pytest.warns(DataWarning, match="regressor 0 has the value .* range of 4.* to 5.9"):
        result = pd.DataFrame(fit(SALES, PRICE).forecast(3, exog=[5, wild, 5], level=80))
    assert np.isfinite(result).all(axis=None)
    np.testing.assert_allclose(result.iloc[[0, 2]], 75, atol=1)


def test_one_typo_in_a_further_chunk_does_not_spoil_the_regression():
    model = ec.DirectForecaster(AHEAD).fit(SALES[:1900], exog=PRICE[:1900])
    model.partial_fit(SALES[1900:], exog=np.where(T == 1920, 1e6, PRICE)[1900:])
    with pytest.warns(DataWarning, match="far outside"):
        assert at(model, 4)[0] == pytest.approx(80, abs=0.5)
