"""Series whose continuation is known, and bad input."""

import numpy as np
import pandas as pd
import pytest

import echocast as ec

T = np.arange(1024.0)
WAVE = 3 * np.sin(T * np.pi / 12)
NOISY = WAVE + np.random.default_rng(0).normal(0, 0.3, 1024)


def forecast(rows, dated=False):
    hours = pd.date_range("2024", periods=len(rows), freq="h")
    model = ec.DirectForecaster(24).fit(pd.Series(rows, hours) if dated else rows)
    return np.asarray(model.forecast(24))


@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize("series", [0 * T, 0 * T + 7, 2 * T, T**2 / 100, T % 2, WAVE + T])
def test_exact_patterns_go_on(series, dated):
    np.testing.assert_allclose(forecast(series[:1000], dated), series[1000:], atol=1e-3)


def test_rounding_errors_that_repeat_do_not_break_the_solver():
    np.testing.assert_allclose(forecast(np.arange(5000) % 2, True), T[:24] % 2, atol=1e-6)


@pytest.mark.parametrize("rows", [7, 9, 20])
def test_a_short_line_goes_on(rows):
    np.testing.assert_allclose(forecast(T[:rows]), T[rows : rows + 24], atol=1e-3)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e11), (1e-200, 0), (1e200, 0), (-1, 0)])
def test_units_do_not_matter(scale, offset):
    moved = (forecast(NOISY * scale + offset) - offset) / scale
    np.testing.assert_allclose(moved, forecast(NOISY), atol=1e-3)


@pytest.mark.parametrize("size", [12, -1e5])
@pytest.mark.parametrize("at", [500, 950, 995])
def test_a_forecast_stays_at_a_new_level_and_keeps_its_season(size, at):
    rows = (NOISY + size * (at <= T))[:1000]
    unseen = ec.DirectForecaster(24).fit(NOISY[:490]).update(rows[490:]).forecast(24)
    for result in forecast(rows), unseen:
        assert np.abs(result - WAVE[1000:] - size).mean() < 1


@pytest.mark.parametrize("rows", [slice(999, None), slice(980, 990)])
def test_an_outlier_or_a_short_outage_is_no_new_level(rows):
    history = NOISY[:1000].copy()
    history[rows] -= 20
    result = ec.DirectForecaster(24).fit(NOISY[:900]).forecast(24, history=history)
    assert np.abs(result - WAVE[1000:]).mean() < 1.5


def test_a_reset_that_recurs_is_no_new_level():
    counter = np.arange(2024.0) % 201
    np.testing.assert_allclose(forecast(counter[:2000]), counter[2000:], atol=0.1)


def test_short_series_of_a_panel_borrow_the_weights_of_long_ones():
    parts = {"long": NOISY[:1000], "short": 50 * NOISY[970:1000], "tiny": NOISY[:2]}
    panel = pd.concat(
        pd.DataFrame({"unique_id": name, "ds": range(len(y)), "y": y}) for name, y in parts.items()
    )
    with pytest.warns(UserWarning, match="tiny"):
        result = ec.DirectForecaster(24).fit(panel).forecast(24, level=80).set_index("unique_id")
    assert np.abs(result.forecast["short"] / 50 - WAVE[1000:]).mean() < 0.3
    assert result.forecast.notna().all()


def test_intervals_hold_their_share():
    walks = np.random.default_rng(0).normal(size=(2012, 60)).cumsum(axis=0)
    result = ec.DirectForecaster(12).fit(walks[:2000]).forecast(12, level=80)
    held = (result["forecast-lo-80"] < walks[2000:]) & (walks[2000:] < result["forecast-hi-80"])
    assert 0.7 < held.mean() < 0.9


@pytest.mark.parametrize(
    ("model", "rows", "message"),
    [
        (ec.DirectForecaster(0), 99, "horizon"),
        (ec.DirectForecaster(10**9), 99, "horizon must be at most"),
        (ec.DirectForecaster(3, "all"), 99, "lags"),
        (ec.DirectForecaster(3, 5, -1), 99, "ridge_alpha"),
        (ec.DirectForecaster(3, 98), 99, "102 are needed for 98 lags"),
        (ec.DirectForecaster(3), 5, "at least 6"),
    ],
)
def test_bad_arguments_are_named(model, rows, message):
    with pytest.raises(ValueError, match=message):
        model.fit(NOISY[:rows])


def test_y_is_refused():
    for call in ec.DirectForecaster(3).fit, ec.DirectForecaster(3).fit(NOISY).partial_fit:
        for y in NOISY[1:], WAVE[1:]:
            with pytest.raises(ValueError, match=r"takes no y|y must"):
                call(NOISY[:-1], y)


@pytest.mark.parametrize(("rows", "age"), [(44, 5), (240, 17), (1000, 26)])
def test_a_finished_promotion_leaves_no_trace(rows, age):
    series = 100 + NOISY[:rows] - WAVE[:rows]
    series[-age : 3 - age] = 1000
    assert np.abs(forecast(series) - 100).max() < 3


def test_a_price_that_is_constant_up_to_rounding_is_constant():
    price = np.where(NOISY > 1, np.nextafter(9.99, 10), 9.99)
    rounded, exact = (
        ec.DirectForecaster(6).fit(NOISY, exog=own).forecast(6, exog=np.full(6, 10.49))
        for own in (price, np.full(1024, 9.99))
    )
    np.testing.assert_allclose(rounded, exact, atol=1e-6)
