"""The lag readout against plain NumPy on windows."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import echocast as ec
from echocast.direct.lags import Design, LagReadout


def wandering(rows, channels=1, seed=0):
    noise = np.random.default_rng(seed).normal(size=(2, rows, channels))
    return 3 * np.sin(np.arange(rows) * np.pi / 12)[:, None] + 0.2 * noise[0].cumsum(0) + noise[1]


def ridge_on_windows(series, lags, steps, ridge, forgetting=1.0):
    """(steps, lags) weights on the values themselves, oldest first."""
    parts = [sliding_window_view(own, lags + steps) for own in series if len(own) >= lags + steps]
    roots = np.concatenate([forgetting ** (np.arange(len(own))[::-1] / 2) for own in parts])
    windows = np.vstack(parts)
    windows = (windows - windows[:, :lags].mean(axis=1, keepdims=True)) * roots[:, None]
    past, ahead = windows[:, :lags], windows[:, lags:]
    weights = np.linalg.solve(past.T @ past + ridge * np.eye(lags), past.T @ ahead).T
    return weights + (1 - weights.sum(axis=1, keepdims=True)) / lags


@pytest.mark.parametrize("forgetting", [1, 0.99])
@pytest.mark.parametrize(("lags", "steps"), [(1, 1), (2, 1), (1, 5), (13, 40), (97, 3)])
def test_the_weights_are_those_of_a_ridge_on_windows(lags, steps, forgetting):
    rows = [wandering(n, 2, n) for n in (2500, lags + steps, lags + steps - 1, 333)]
    rows[3] = rows[3].astype(np.float32)[::-1]
    scales = np.arange(1.0, 9).reshape(4, 2)
    readout = LagReadout.fit(rows, scales, Design(lags, steps, 2.0), 1, forgetting)
    series = [x for own, scale in zip(rows, scales, strict=True) for x in (own / scale).T]
    expected = ridge_on_windows(series, lags, steps, 2.0, forgetting)
    np.testing.assert_allclose(readout.weights(lags)[::-1].T, expected, atol=1e-10)


def test_a_forecast_is_the_weights_on_the_last_rows_of_each_channel():
    rows = wandering(900, 3) * [1, 100, 0.01]
    model = ec.DirectForecaster(12, 48, 5.0).fit(rows)
    weights = ridge_on_windows((rows / rows.std(axis=0)).T, 48, 12, 5.0)
    np.testing.assert_allclose(model.coef_, weights, atol=1e-10)
    np.testing.assert_allclose(model.forecast(12), weights @ rows[-48:], rtol=1e-8)
