"""Random walks are forecast by their last value, and series with a pattern are not."""

import numpy as np
import pytest
from scipy.signal import lfilter

import echocast as ec

T = np.arange(1000)
STEPS = np.random.default_rng(0).normal(size=(20, 1000))


@pytest.mark.parametrize("rows", [300, 1000])
def test_most_walks_are_forecast_by_their_last_value(rows):
    walks = STEPS[:, :rows].cumsum(axis=1)
    moves = [np.abs(ec.DirectForecaster(24).fit(own).forecast(24) - own[-1]).max() for own in walks]
    assert np.mean(np.array(moves) < 1e-9) >= 0.8


@pytest.mark.parametrize(
    "series",
    [
        (STEPS[0] + 0.5).cumsum(),
        STEPS[0].cumsum() + 3 * np.sin(T * np.pi / 12),
        lfilter([1], [1, -0.85], STEPS[0]),
    ],
)
def test_a_drift_a_season_and_a_return_to_the_mean_keep_their_lags(series):
    assert ec.DirectForecaster(24).fit(series).lags_ > 1


def test_given_lags_are_kept():
    assert ec.DirectForecaster(24, lags=10).fit(STEPS[0].cumsum()).lags_ == 10
