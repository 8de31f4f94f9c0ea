"""The regression on regressors and dates, on series whose effects are known."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import echocast as ec
from echocast import _kernels
from echocast.direct.known_inputs import KnownInputs
from echocast.direct.link import Link
from echocast.direct.stretch import Stretch

RANDOM = np.random.default_rng(0)
PRICE, NOISE, OTHER = RANDOM.normal(size=(3, 1500))
OFFER = RANDOM.random(1500) < 0.1
EXOG = np.column_stack([PRICE, OFFER])
SALES = 5 * OFFER - 2 * PRICE + 0.2 * NOISE
HOURS = pd.date_range("2024-02-01", periods=1500, freq="h", tz="Europe/Berlin")


def error(y, exog, seen=1476):
    model = ec.DirectForecaster(24).fit(y[:seen], exog=exog[:seen])
    return model, np.abs(model.forecast(24, exog=exog[seen:][:24]) - y[seen:][:24]).mean()


def test_profiles_are_inputs_times_harmonics():
    angles = PRICE[:37]
    rows = np.column_stack([np.cos(angles), np.sin(angles), EXOG[:37]])
    block = _kernels.direct.Profiles(4, [3, 2], 3)
    features = _kernels.engine.transform(block, [[rows]], np.zeros((1, 0)), 1)[0]
    waves = [1, *(f(k * angles) for k in (1, 2, 3) for f in (np.cos, np.sin))]
    expected = [rows[:, factor] * wave for factor in (3, 2) for wave in waves]
    np.testing.assert_allclose(features.T, expected, atol=1e-14)


def test_the_link_is_a_logarithm_in_range_and_can_be_inverted_anywhere():
    link = Link.candidates(np.linspace(10, 30, 9)[:, None]).select([1])
    steps = np.diff(link.apply(np.array([[10], [20], [40]])), axis=0)
    assert steps[0] == pytest.approx(steps[1])
    values = np.array([[-1e6], [0], [15], [1e6]])
    np.testing.assert_allclose(link.invert(link.apply(values)), values, atol=1e-9)


@pytest.mark.parametrize("drift", [0, np.arange(1500) / 30, 0.05 * OTHER.cumsum()])
def test_linear_effects_are_found_under_drift(drift):
    assert error(SALES + drift, EXOG)[1] < 0.3


def test_effects_on_a_short_series_are_found():
    assert error(SALES, EXOG, 60)[1] < 0.4


def test_effects_that_multiply_follow_the_level():
    y = np.exp(np.arange(1500) / 1000 + 0.1 * SALES)
    assert error(y, EXOG)[1] < 0.03 * y[-24:].mean()


def test_the_reservoir_finds_a_delayed_and_bent_effect():
    heat = lfilter([0.3], [1, -0.95], PRICE)
    y = np.abs(lfilter([0.2], [1, -0.8], heat)) + 0.02 * NOISE
    model, miss = error(y, heat)
    assert "reservoir" in model.effects_
    assert miss < 0.3 * np.abs(ec.DirectForecaster(24).fit(y[:1476]).forecast(24) - y[1476:]).mean()


@pytest.mark.parametrize("exog", [OTHER, OTHER.cumsum(), np.ones(1500)])
def test_a_useless_regressor_is_left_out(exog):
    model, _ = error(NOISE, exog)
    assert model.effects_ == []


def test_each_channel_and_each_series_has_effects_of_its_own():
    assert error(np.column_stack([SALES, -100 * SALES + 5]) / [1, 100], EXOG)[1] < 0.3
    panel = pd.concat(
        pd.DataFrame({"unique_id": gain, "ds": HOURS, "y": gain * SALES, "p": PRICE, "o": OFFER})
        for gain in (-1, 50)
    )
    past, future = panel[panel.ds < HOURS[1476]], panel[panel.ds >= HOURS[1476]]
    model = ec.DirectForecaster(24).fit(past[past.ds < HOURS[1400]])
    result = model.update(past[past.ds >= HOURS[1400]]).forecast(24, exog=future.drop(columns="y"))
    assert np.abs((result.forecast.array - future.y.array) / future.unique_id.array).mean() < 0.3


def test_the_profile_follows_the_local_clock_across_a_change():
    office = pd.Series(4 * np.exp(-((HOURS.hour - 13) ** 2) / 8) + 0.1 * NOISE, HOURS)
    seen = HOURS.searchsorted("2024-03-30 20:00")
    model = ec.DirectForecaster(48).fit(office[:seen])
    assert (model.forecast(48) - office[seen : seen + 48]).abs().max() < 0.4
    # Without dates, the lags alone carry the profile on.
    undated = model.forecast(24, history=office.to_numpy()[:1000])
    assert np.abs(undated - office.array[1000:1024]).max() < 0.4


def test_a_history_needs_dates_if_regressors_are_read_beside_them():
    model = ec.DirectForecaster(4).fit(pd.Series(SALES, HOURS), exog=EXOG)
    with pytest.raises(ValueError, match="history needs dates"):
        model.forecast(4, history=SALES[:96], exog=EXOG[:100])


def test_a_history_that_holds_the_last_rows_needs_no_dates():
    model = ec.DirectForecaster(4).fit(pd.Series(SALES, HOURS)[:1400], exog=EXOG[:1400])
    dated = model.forecast(4, history=pd.Series(SALES, HOURS)[:1431], exog=EXOG[:1435])
    np.testing.assert_allclose(model.forecast(4, history=SALES[:1431], exog=EXOG[:1435]), dated)


def test_a_history_that_loses_the_yearly_cycle_gives_a_warning():
    hours = pd.date_range("2020", periods=4500, freq="6h")
    y = 9 * np.sin(hours.day_of_year.to_numpy() / 58.1) + np.random.default_rng(1).normal(size=4500)
    model = ec.DirectForecaster(100, lags=20).fit(pd.Series(y, hours))
    with pytest.warns(ec.frames.DataWarning, match="no dates.*yearly cycle"):
        model.forecast(4, history=y[:2000])


def test_the_earlier_weights_have_not_learned_from_the_last_third():
    y = np.where(np.arange(1500) < 1000, 1, 2) * SALES
    known = KnownInputs.fit([Stretch(y[:, None], EXOG)])
    slopes = [
        np.polyfit(SALES, own.effects(EXOG, None)[:, 0], 1)[0] for own in (known, known.earlier())
    ]
    assert slopes[0] / slopes[1] == pytest.approx(4 / 3, 0.05)


@pytest.mark.parametrize("size", [7, 1200])
def test_further_chunks_train_the_regression(size):
    y = np.where(np.arange(1500) < 200, 1, 2) * SALES
    model = ec.DirectForecaster(24).partial_fit(y[:200], exog=EXOG[:200])
    for at in range(200, 1476, size):
        part = slice(at, min(at + size, 1476))
        model.partial_fit(y[part], exog=EXOG[part], forgetting=0.995)
    assert np.abs(model.forecast(24, exog=EXOG[1476:]) - y[1476:]).mean() < 0.5


def test_dask_and_history_give_the_same_forecast():
    expected = error(SALES, EXOG)[0].forecast(24, exog=EXOG[1476:])
    model = ec.DirectForecaster(24).fit(da.from_array(SALES[:1476], 400), exog=EXOG[:1476])
    np.testing.assert_allclose(model.forecast(24, exog=EXOG[1476:]), expected, atol=1e-6)
    np.testing.assert_allclose(model.forecast(24, history=SALES[:1476], exog=EXOG), expected, 1e-6)
