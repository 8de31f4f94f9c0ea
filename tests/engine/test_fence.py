"""A tuned model's forecast cannot explode, and sound runs are left as they are."""

import warnings

import numpy as np
import pytest

import echocast as ec
from echocast.engine.holdout import growth_of


@pytest.fixture(scope="module")
def logistic():
    """The map is learned exactly, and throws a start just outside [0, 1] to minus infinity."""
    return ec.NGRC(k=1).fit(ec.datasets.logistic(1000))


def test_a_run_from_an_untried_history_goes_to_the_fallback_and_says_so(logistic):
    assert not logistic.fenced_
    with pytest.warns(ec.DivergenceWarning, match="history 1 .* from step 0 .* fallback"):
        usual, stray = logistic.forecast(200, history=np.array([[[0.3]], [[1.01]]]))[..., 0]
    assert np.abs(stray - 0.5).max() < 0.62
    np.testing.assert_allclose(usual[:2], [0.84, 0.5376], atol=1e-6)


@pytest.mark.parametrize("history", [[3.0], [3.0, 1.01], [-1e6]])
def test_a_history_far_outside_the_range_does_not_explode(logistic, history):
    with pytest.warns(ec.DivergenceWarning):
        assert np.abs(logistic.forecast(200, history=history)).max() < 1.2 * np.abs(history).max()


def test_a_later_sound_forecast_is_not_reported():
    model = ec.NGRC(k=1).fit(ec.datasets.logistic(1000)).update([1.01])
    with pytest.warns(ec.DivergenceWarning):
        model.forecast(50)
    with warnings.catch_warnings(action="error"):
        model.update([0.3]).forecast(50)


@pytest.mark.filterwarnings("ignore::echocast.DivergenceWarning")
@pytest.mark.parametrize("model", [ec.ESN(100), ec.NGRC()], ids=type)
@pytest.mark.parametrize("rows", [2, 5, 30])
def test_no_short_history_explodes(lorenz, model, rows):
    histories = lorenz[3000 : 3000 + 40 * rows].reshape(40, rows, 3)
    forecasts = model.fit(lorenz[:2000]).forecast(500, history=histories)
    assert (np.abs(forecasts - lorenz.mean(axis=0)) < 1.2 * np.ptp(lorenz, axis=0)).all()


@pytest.mark.filterwarnings("ignore::echocast.DivergenceWarning")
@pytest.mark.parametrize("model", [ec.ESN(100), ec.NGRC()], ids=type)
@pytest.mark.parametrize("seed", range(3))
def test_demand_stays_near_its_range_after_a_heat_wave(model, seed):
    time, rng = np.arange(3000 + 500 * seed), np.random.default_rng(seed)
    weather = np.convolve(rng.normal(size=len(time)), np.hanning(100), "same")
    demand = (4000 + 40 * weather) * (1 + 0.2 * np.sin(time * np.pi / 24))
    demand += rng.normal(0, 20, len(time))
    demand[-400:-200] *= 1 + 0.8 * np.hanning(200)
    histories = [demand[:end, None] for end in range(-400, -100, 20)]
    forecasts = model.fit(demand[:-500]).forecast(500, history=histories)
    assert np.abs(forecasts - demand.mean()).max() < 1.5 * np.ptp(demand)


def test_a_run_is_the_free_one_until_shortly_before_it_leaves_the_range():
    model = ec.NGRC(k=1, p=1, ridge_alpha=0).fit((-1.05) ** np.arange(100))
    with pytest.warns(ec.DivergenceWarning, match="diverges"):
        free = model.forecast(300, history=[0.01])
    model._engine.network.growth = 0.0
    with pytest.warns(ec.DivergenceWarning, match="fallback"):
        fenced = model.forecast(300, history=[0.01])
    slip = np.argmax(np.abs(free) > 130)
    np.testing.assert_array_equal(fenced[: slip - 20], free[: slip - 20])
    assert abs(fenced[-1]) < 10


def test_slow_growth_out_of_the_range_is_kept_and_reported():
    time = np.arange(6600)
    series = np.sin(time / 3) * np.exp(time / 1500)
    with pytest.warns(ec.DivergenceWarning, match="diverges"):
        forecast = ec.NGRC().fit(series[:600]).forecast(6000)
    np.testing.assert_allclose(forecast, series[600:], atol=1e-4)


def test_a_larger_swing_that_ends_inside_the_range_is_kept_and_reported():
    time = np.arange(761)
    series = np.sin(time / 3) * np.exp(-time / 2000)
    model = ec.NGRC().fit(series[:600]).update(8 * series[600:661])
    with pytest.warns(ec.DivergenceWarning, match="diverges"):
        np.testing.assert_allclose(model.forecast(100), 8 * series[661:], atol=1e-6)


def test_a_curve_that_is_heading_out_of_its_range_goes_on():
    parabola = (np.arange(1200.0) - 330) ** 2
    np.testing.assert_allclose(ec.NGRC().fit(parabola[:600]).forecast(300), parabola[600:900], 1e-6)


def test_an_unusual_regressor_may_drive_a_run_out_of_the_range():
    price = np.r_[np.random.default_rng(0).normal(size=300), 8, 8]
    model = ec.NGRC(p=1).fit(-5 * price[:300], exog=price[:300])
    np.testing.assert_allclose(model.forecast(2, exog=price[300:]), -40, atol=0.01)


def test_one_shift_is_no_growth():
    wave = np.sin(np.arange(500.0))[:, None]
    assert growth_of(wave + 50 * (np.arange(500) > 450)[:, None]) < 1e-5
    assert growth_of(wave * 1.01 ** np.arange(500)[:, None]) == pytest.approx(0.01, rel=0.1)
