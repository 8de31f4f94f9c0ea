"""Tuned models on series with a moving level, seasons and trends."""

import copy

import dask.array as da
import numpy as np
import pandas as pd
import pytest

import echocast as ec
from echocast._kernels import features
from echocast.features.baseline import NO_TREND, Baseline

both = pytest.mark.parametrize("model", [ec.ESN(100), ec.NGRC()], ids=type)


def seasonal(rows, seed=0, period=24):
    """A sharp season on a wandering level."""
    rng = np.random.default_rng(seed)
    level = np.cumsum(rng.normal(0, 0.3, rows))
    return 100 + level + np.resize(rng.normal(0, 10, period), rows) + rng.normal(size=rows)


def test_the_smoother_equals_holt_winters():
    x, network = seasonal(200, period=5), ec.NGRC(k=1, p=1, standardize=False, ridge_alpha=1)
    network = network.fit(x)._engine.network.on_baseline(
        Baseline([1, 5], [0.3, 0.1], 0.02, np.ones(1)), 0
    )
    errors = network.kernel.transform([[x[:, None]]], network.start_states(1), 1)[0][:, 0]
    level, trend, season = 0, 0, x[:5].copy()
    for t in range(5, 200):
        error, rate = x[t] - level - trend - season[t % 5], max(0.1, 1 / (t // 5 + 1))
        assert errors[t] == pytest.approx(error, abs=1e-9)
        season[t % 5] += rate * error
        level += trend + 0.3 * (1 - rate) * error
        trend = 0.99 * trend + max(0.02, 1 / t) * (0.3 * (1 - rate) + rate / 5) * error


@pytest.mark.parametrize(
    ("periods", "rates"),
    [([], []), ([2], [0]), ([1, 0], [0, 0]), ([1], [2]), ([1, 1 << 40], [0, 0])],
)
def test_a_damaged_smoother_is_refused(periods, rates):
    with pytest.raises(ValueError, match="out of range"):
        features.Smoother(periods, rates, NO_TREND)


@both
@pytest.mark.parametrize(
    ("rows", "age", "shift"),
    [(500, 50, 50), (200, 5, 50), (100, 10, -30), (2000, 20, 20), (1000, 336, 50)],
)
def test_a_new_level_is_kept(model, rows, age, shift):
    y = 100 + np.random.default_rng(age).normal(0, 2, rows)
    y[-age:] += shift
    np.testing.assert_allclose(model.fit(y).forecast(50), 100 + shift, atol=5)


@pytest.mark.parametrize(
    ("rows", "seed", "units"), [(300, 6, 500), (150, 1, 100), (1000, 2, 100), (600, 3, 100)]
)
def test_intervals_on_a_random_walk_are_near_a_random_walks(rows, seed, units):
    walk = np.random.default_rng(seed).normal(size=rows).cumsum()
    result = ec.ESN(units).fit(walk).forecast(10, level=80)
    half, exact = (
        (result["forecast-hi-80"] - result["forecast-lo-80"]) / 2,
        1.28 * np.arange(1, 11) ** 0.5,
    )
    assert 0.5 < (half / exact).min() < (half / exact).max() < 2
    assert (np.abs(result["forecast"] - walk[-1]) < exact).all()


@both
@pytest.mark.parametrize(("rows", "period"), [(120, 12), (1000, 24), (3000, 168)])
def test_a_season_on_a_moving_level_beats_the_naive_forecasts(model, rows, period):
    y = seasonal(rows + 11 * period, rows, period)
    ends = range(rows, rows + 10 * period, period)
    forecasts = model.fit(y[:rows]).forecast(period, history=[y[:end, None] for end in ends])
    truth = y[rows : rows + 10 * period]
    assert period in model.baseline_["season_rates"]
    assert (
        np.abs(forecasts.ravel() - truth).mean()
        < np.abs(y[rows - period :][: len(truth)] - truth).mean()
    )


@both
@pytest.mark.parametrize("season", [0, 20])
def test_a_trend_goes_on(model, season):
    time = np.arange(400)
    truth = time / 2 + season * np.sin(time * np.pi / 6)
    y = truth[:300] + np.random.default_rng(0).normal(0, 3, 300)
    np.testing.assert_allclose(model.fit(y).forecast(100), truth[300:], atol=8)


def test_dates_suggest_a_season_that_was_seen_only_twice():
    y = pd.Series(seasonal(30, period=12), pd.date_range("2020", periods=30, freq="MS"))
    assert 12 in ec.NGRC().fit(y).baseline_["season_rates"]


def test_chaos_needs_no_baseline(lorenz):
    noisy = lorenz[:2000] + np.random.default_rng(0).normal(0, 0.1, (2000, 3))
    assert ec.ESN(100).fit(noisy).baseline_ is None


@both
def test_every_call_follows_the_same_baseline(model, tmp_path):
    y = seasonal(900)
    model.fit(y[:800])
    assert model.baseline_
    outputs, stepped = model.predict(y[800:]), copy.deepcopy(model)
    np.testing.assert_allclose([stepped.step(row) for row in y[800:]], outputs)
    np.testing.assert_allclose(model.predict(da.from_array(y[800:], 30)), outputs)
    np.testing.assert_allclose(stepped.forecast(30), model.forecast(30, history=y))
    np.testing.assert_allclose(model.forecast(30, history=y + 500), stepped.forecast(30) + 500)
    for training in True, False:
        stepped.save(tmp_path / "model", training=training)
        np.testing.assert_array_equal(
            ec.load(tmp_path / "model").forecast(30), stepped.forecast(30)
        )
    np.testing.assert_allclose(
        model.partial_fit(y[800:]).forecast(30), stepped.forecast(30), atol=1
    )
    np.testing.assert_allclose(
        model.fit(da.from_array(y, 250)).forecast(30), copy.deepcopy(model).fit(y).forecast(30)
    )


def test_a_regressor_acts_beside_a_moving_level():
    price = np.random.default_rng(1).normal(size=624)
    y = seasonal(624) - 5 * price
    model = ec.NGRC().fit(y[:600], exog=price[:600])
    cheap, dear = (model.forecast(24, exog=price[600:] + np.eye(24)[5] * own) for own in (0, 1))
    assert model.baseline_
    assert (dear - cheap)[5] == pytest.approx(-5, abs=0.5)


def test_a_moving_level_has_an_exponent_of_zero():
    model = ec.NGRC().fit(seasonal(600))
    assert ec.measures.lyapunov_spectrum(model, steps=20_000).value == pytest.approx(0, abs=1e-3)


@both
@pytest.mark.parametrize(("price", "dtype"), [(9.99, float), (1234.5, float), (9.99, np.float32)])
def test_a_price_that_is_constant_up_to_rounding_is_a_constant(model, price, dtype):
    rng = np.random.default_rng(0)
    sold, y = rng.uniform(1, 9, 300).astype(dtype), 299 + rng.normal(size=300)
    prices, later = dtype(price) * sold / sold, np.full(5, 1.05 * price)
    assert np.ptp(prices) > 0
    exact = model.fit(y, exog=np.full(300, price)).forecast(5, exog=later)
    np.testing.assert_allclose(exact, 299, atol=2)
    np.testing.assert_allclose(model.fit(y, exog=prices).forecast(5, exog=later), exact, atol=1e-3)
    np.testing.assert_allclose(
        model.partial_fit(y, exog=prices).forecast(5, exog=later), 299, atol=2
    )
