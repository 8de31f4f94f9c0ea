"""AutoForecaster after blips and shifts, and on short, skewed and intermittent series."""

import numpy as np
import pytest

import echocast as ec
from echocast._kernels import auto as kernel

pytestmark = pytest.mark.filterwarnings("ignore:.*with the level")
seeds = pytest.mark.parametrize("seed", range(3))


def noise(deviation, rows, seed=0):
    return np.random.default_rng(seed).normal(0, deviation, rows)


def lines(model, horizon, level=80, **more):
    """The lower bound, the forecast and the upper bound."""
    result = model.forecast(horizon, level=level, **more)
    return [result[f"forecast{end}"] for end in (f"-lo-{level}", "", f"-hi-{level}")]


def fit(series, season=None, **more):
    return ec.AutoForecaster(season, n_jobs=1).fit(series, **more)


def months(rows):
    time = np.arange(rows)
    return (1000 + 5 * time) * (1 + 0.2 * np.sin(np.pi * time / 6))


@pytest.mark.parametrize("rows", [20, 60, 400, 1500])
@pytest.mark.parametrize(("age", "width"), [(5, 2), (2, 1), (4, 3)])
@pytest.mark.parametrize("height", [0, 1000, 1e9])
def test_a_blip_that_has_passed_leaves_no_trace(rows, age, width, height):
    y = 100 + noise(2, rows, 1)
    y[-age : width - age] = height
    low, forecast, high = lines(fit(y), 14)
    assert np.abs(forecast - 100).max() < 4
    assert low.min() > 80 and high.max() < 120


@seeds
@pytest.mark.parametrize("rows", [140, 730])
def test_a_finished_promotion_leaves_the_week_and_the_intervals(rows, seed):
    usual = 100 + 20 * (np.arange(rows + 28) % 7 > 4)
    y = usual + noise(4, rows + 28, seed)
    y[rows - 3 : rows - 1] *= 3
    low, forecast, high = lines(fit(y[:rows]), 28)
    assert np.abs(forecast / usual[rows:] - 1).max() < 0.06
    assert np.mean((low < y[rows:]) & (y[rows:] < high)) > 0.6 and (high - low).mean() < 20


@seeds
@pytest.mark.parametrize("rows", [40, 48, 100])
@pytest.mark.parametrize("last", [0, 400])
def test_an_unfinished_month_is_set_aside_with_a_note(rows, last, seed):
    y = months(rows) + noise(30, rows, seed)
    y[-1] = last
    with pytest.warns(ec.frames.DataWarning, match="the last row breaks"):
        model = fit(y)
    np.testing.assert_allclose(model.forecast(12), months(rows + 12)[rows:], rtol=0.1)
    assert model.season_lengths_ == [12]
    assert "set aside: the last row" in model.explain()


@seeds
@pytest.mark.parametrize("rows", [12, 35, 300])
def test_the_interval_covers_both_ends_of_an_open_shock(rows, seed):
    low, forecast, high = lines(fit(np.append(22 + noise(2, rows, seed), 200)), 6)
    assert np.abs(forecast - 22).max() < 5
    assert (low < 22).all() and (high > 150).all() and (high < 500).all()


@pytest.mark.parametrize("way", ["fit", "update", "history"])
def test_belief_in_a_new_level_grows_row_by_row(way):
    y, forecasts = 50 + noise(1, 106) + 30 * (np.arange(106) >= 100), []
    for end in range(101, 107):
        model = fit(y[:end] if way == "fit" else y[:100])
        if way == "update":
            model.update(y[100:end])
        low, forecast, high = lines(model, 1, history=y[:end] if way == "history" else None)
        forecasts.append(forecast[0])
        assert high[0] > 79 and (low[0] < 51) == (end < 105)
    assert (np.diff(forecasts[:5]) > 2).all()
    np.testing.assert_allclose(np.take(forecasts, [0, 4, 5]), [50, 80, 80], atol=2)


def test_a_long_series_sets_an_open_shock_aside_too():
    y = 100 + 10 * np.sin(np.pi * np.arange(2006) / 12)
    with pytest.warns(ec.frames.DataWarning, match="the last row breaks"):
        model = fit(np.append(y[:1999] + noise(1, 1999), 0))
    low, forecast, _ = lines(model, 6)
    assert "profile readout" in model.explain() and "set aside" in model.explain()
    assert np.abs(forecast - y[2000:]).max() < 2 and low.max() < 20


def test_a_season_that_slips_is_no_shock():
    time = np.arange(960)
    y = 20 + 5 * np.sin(np.pi * (time + np.maximum(time - 890, 0) / 20) / 12) + noise(0.02, 960)
    assert np.abs(kernel.without_shocks(y, [24]).values - y).max() < 0.3


def test_a_series_that_keeps_dropping_back_is_not_made_to_climb():
    y = np.arange(600.0) % 97 + noise(0.5, 600)
    assert np.abs(kernel.without_shocks(y, []).values - y).mean() < 3


@pytest.mark.parametrize("age", [1, 3, 30])
def test_a_small_change_in_a_row_makes_a_small_change_in_the_forecast(age):
    y, heights = noise(1, 80), np.arange(0, 20, 0.1)
    series = [y + height * (np.arange(80) == 80 - age) for height in heights]
    assert np.abs(np.diff(fit(series, 1).forecast(3), axis=0)).max() < 0.15


@pytest.mark.parametrize("age", [5, 12, 50, 336])
@pytest.mark.parametrize(("rows", "season"), [(500, 0), (900, 10), (2000, 10)])
@pytest.mark.parametrize("shift", [50, -20])
def test_a_shift_is_followed_all_the_way(rows, season, age, shift):
    time = np.arange(rows + 48)
    truth = 100 + season * np.sin(np.pi * time / 12) + shift * (time >= rows - age)
    forecast = fit(truth[:rows] + noise(2, rows, age)).forecast(48)
    # Five rows cannot tell whether the season has grown with the level.
    assert np.abs(forecast - truth[rows:]).mean() < (4 if age == 5 else 2)


@pytest.mark.parametrize("season", [None, 12])
def test_sales_in_november_and_december_are_no_shocks(season):
    y = np.zeros((4, 12))
    y[:, 10:] = [[54, 201], [54, 211], [62, 211], [73, 259]]
    forecast = fit(y.ravel(), season).forecast(12)
    assert forecast[:10].max() < 5 and 270 < forecast.sum() < 360


@seeds
@pytest.mark.parametrize("years", [3, 8])
def test_a_peak_in_every_december_is_no_shock(years, seed):
    truth = 100 + 300 * (np.arange(12 * years) % 12 == 11)
    model = fit(truth * (1 + noise(0.05, len(truth), seed)))
    np.testing.assert_allclose(model.forecast(12), truth[:12], rtol=0.15)


@seeds
@pytest.mark.parametrize("share", [0.01, 0.5, 0.8, np.array([0.01, 0.1, 0.3, 0.5, 0.65, 0.8])])
@pytest.mark.parametrize("start", [50, 62])
def test_six_low_months_do_not_come_back(start, share, seed):
    y = months(96) + noise(20, 96, seed)
    y[start : start + 6] *= share
    error = np.abs(fit(y[:84]).forecast(12) - y[84:]).mean()
    assert error < np.abs(y[72:84] - y[84:]).mean()


@seeds
@pytest.mark.parametrize("rows", [48, 100, 400])
def test_a_share_that_has_levelled_off_stays_level(rows, seed):
    share = 98 / (1 + np.exp(6 - 16 * np.arange(rows) / rows))
    assert np.abs(fit(share + noise(0.5, rows, seed)).forecast(12) - 98).max() < 3


@pytest.mark.parametrize("rows", [8, 12, 24, 36])
def test_bounds_on_few_skewed_rows_stay_within_a_few_times_the_maximum(rows):
    series = np.array([np.random.default_rng(seed).gamma(2, 10, rows) for seed in range(100)])
    low, _, high = lines(fit(list(series)), 12, 95)
    ratios = high.max(axis=1) / series.max(axis=1)
    assert low.min() >= 0 and ratios.max() < 8 and np.median(ratios) < 3.5


@pytest.mark.parametrize(
    "draw",
    [
        lambda random, size: random.gamma(2, 10, size),
        lambda random, size: random.lognormal(0, 0.8, size),
        lambda random, size: random.poisson(3, size),
        lambda random, size: random.poisson(0.2, size) * random.integers(1, 9, size),
    ],
    ids=["gamma", "lognormal", "counts", "rare counts"],
)
@pytest.mark.parametrize("rows", [60, 300])
def test_intervals_of_skewed_data_hold_about_their_level(draw, rows):
    series = draw(np.random.default_rng(0), (40, rows + 12)).astype(float)
    low, _, high = lines(fit(list(series[:, :rows])), 12)
    assert 0.05 < np.mean(series[:, rows:] > high) < 0.16
    assert np.mean(series[:, rows:] < low) < 0.15


@pytest.mark.parametrize("rows", [24, 39, 200])
def test_one_large_sale_at_the_end_leaves_the_rate_low(rows):
    y = np.zeros(rows)
    y[[3, 11, -1]] = 1, 2, 40
    assert fit(y).forecast(12).max() < 2.5 * y.mean()


def test_intermittent_demand_follows_seasons_and_regressors():
    random, time = np.random.default_rng(0), np.arange(728)
    offer = random.random(728) < 0.1
    rate = 0.1 + 0.6 * (time % 7 == 5) + 1.0 * offer
    model = fit(random.poisson(rate[:700]), 7, exog=offer[:700])
    assert model.choices_[0].kind == "intermittent"
    assert np.abs(model.forecast(28, exog=offer[700:]) - rate[700:]).mean() < 0.1


def test_a_rare_event_that_a_regressor_explains_is_no_shock():
    offer = np.isin(np.arange(210), [40, 110, 199, 205])
    y = 100 + 200 * offer + noise(2, 210)
    y[195] = 150
    forecast = fit(y[:200], exog=offer[:200]).forecast(10, exog=offer[200:])
    np.testing.assert_allclose(forecast, 100 + 200 * offer[200:], rtol=0.05)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("rows", [60, 300, 1500])
def test_a_price_that_is_constant_up_to_rounding_is_constant(rows, dtype):
    y = 300 + 20 * np.sin(np.pi * np.arange(rows) / 12) + noise(10, rows)
    price, later = np.full(rows, 9.99, dtype), np.full(6, 10.49)
    price[y > 315] = np.nextafter(price[0], dtype(10))
    exact = fit(y, exog=np.full(rows, 9.99)).forecast(6, exog=later)
    np.testing.assert_allclose(fit(y, exog=price).forecast(6, exog=later), exact, rtol=1e-6)


def test_the_filter_leaves_usual_rows_alone_and_takes_out_the_rest():
    time = np.arange(1000)
    usual = noise(1, 1000) + 10 * np.sin(time * np.pi / 12)
    for series in usual, usual + 100 * (time % 37 == 0), noise(1, 1000).cumsum():
        np.testing.assert_array_equal(kernel.without_shocks(series, [24]).values, series)
    shocked = usual + 1e9 * (time == 300) + 50 * (time >= 900)
    np.testing.assert_allclose(kernel.without_shocks(shocked, [24]).values, usual + 50, atol=4)
    for series, periods in ([], []), ([1, np.nan], []), (usual, [1]):
        with pytest.raises(ValueError, match="must be"):
            kernel.without_shocks(np.array(series, float), periods)
