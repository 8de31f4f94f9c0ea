"""`bounds=` and `point=`."""

import numpy as np
import pandas as pd
import pytest

import echocast as ec


def test_bounds_hold_for_forecasts_and_quantiles(tmp_path):
    rising = np.column_stack([np.linspace(40, 99, 60), np.linspace(60, 1, 60)])
    rising += np.random.default_rng(0).normal(0, 0.3, rising.shape)
    model = ec.AutoForecaster(bounds=([0, 0.5], 100)).fit(rising)
    model.save(tmp_path / "model")
    lines = np.array(list(ec.load(tmp_path / "model").forecast(24, level=95).values()))
    assert (lines[..., 0].max(), lines[..., 1].min()) == (100, 0.5)
    assert model.update(rising[-1:]).forecast(24).max() == 100
    assert "class" in model.explain()


@pytest.mark.parametrize("rows", [48, 150])
@pytest.mark.parametrize(
    "draw", [lambda r, n: r.gamma(2, 10, n), lambda r, n: r.lognormal(0, 1, n)]
)
def test_means_of_skewed_demand_add_up(draw, rows):
    demand = draw(np.random.default_rng(rows), (60, rows, 1))
    means, medians = (
        ec.AutoForecaster(point=point).fit(demand).forecast(12).mean() / demand.mean()
        for point in ("mean", "median")
    )
    assert means == pytest.approx(1, abs=0.12)
    assert medians < means


def test_the_mean_of_a_symmetric_series_is_its_median_and_quantiles_stay():
    days = pd.date_range("2024-01-01", periods=300)
    series = pd.Series(3 * (days.day_of_week < 5) + np.random.default_rng(1).normal(size=300), days)
    mean, median = (
        ec.AutoForecaster(point=point).fit(series).forecast(7, level=80)
        for point in ("mean", "median")
    )
    np.testing.assert_allclose(mean.forecast, median.forecast, atol=0.2)
    np.testing.assert_array_equal(mean["forecast-hi-80"], median["forecast-hi-80"])


@pytest.mark.parametrize("bad", [{"point": "mode"}, {"bounds": (1, 0)}, {"bounds": 3}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        ec.AutoForecaster(**bad).fit(np.arange(30.0))


def test_a_short_dated_history_keeps_the_week_of_a_long_series():
    hours = pd.date_range("2023-01-01", periods=3000, freq="h")
    shape = 50 + 10 * np.sin(hours.hour * np.pi / 12) + 8 * (hours.day_of_week < 5)
    load = pd.Series(shape + np.random.default_rng(2).normal(size=3000), hours)
    model = ec.AutoForecaster().fit(load[:2500])
    for end in range(2700, 2868, 24):
        forecast = model.forecast(48, history=load[end - 60 : end] + 5)
        assert np.abs(forecast - 5 - load[end : end + 48]).mean() < 1.3


def test_very_skewed_noise_gets_its_median_and_its_mean():
    demand = np.random.default_rng(1).lognormal(0, 1.5, (400, 48, 1))
    medians = ec.AutoForecaster().fit(demand).forecast(12)
    assert np.median(medians) == pytest.approx(1, abs=0.1) and medians.max() < 8
    means = ec.AutoForecaster(point="mean").fit(demand).forecast(12)
    assert means.mean() == pytest.approx(np.exp(1.5**2 / 2), rel=0.1)
