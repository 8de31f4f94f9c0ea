"""A default forecast leaves the data only where the data support it."""

import numpy as np
import pytest

import echocast as ec

TIME = np.arange(150)


def forecast(curve, noise, seed, rows=100):
    series = curve[:rows] + np.random.default_rng(seed).normal(0, noise, rows)
    return ec.LRNN().fit(series).forecast(len(curve) - rows)


@pytest.mark.parametrize("seed", range(8))
def test_a_noisy_curve_that_levels_off_stays_level(seed):
    assert np.abs(forecast(100 * np.tanh(TIME / 40), 0.5, seed) - 100).max() < 6
    assert np.abs(forecast(100 * np.exp(-5 * np.exp(-TIME / 15)), 0.5, seed) - 100).max() < 15


@pytest.mark.parametrize("middle", [30, 40, 50, 60])
@pytest.mark.parametrize("width", [6, 8, 10])
def test_so_does_an_exact_logistic_curve(middle, width):
    assert np.abs(forecast(100 / (1 + np.exp((middle - TIME) / width)), 0, 0) - 100).max() < 10


@pytest.mark.parametrize("rows", [8, 11, 16, 40, 200])
@pytest.mark.parametrize("noise", [0, 0.01, 2])
def test_no_length_of_such_a_curve_runs_away(rows, noise):
    time = np.arange(rows + 50) / rows
    for curve in (np.tanh(2.5 * time), 1 / (1 + np.exp(5 - 9 * time)), np.exp(-9 * 0.002**time)):
        assert np.abs(forecast(100 * curve, noise, rows, rows) - 100).max() < 1000


@pytest.mark.parametrize("seed", range(10))
def test_true_growth_goes_on(seed):
    for curve in (TIME**2 / 100, np.exp(TIME / 22)):
        assert forecast(curve, 1, seed)[-1] == pytest.approx(curve[-1], rel=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_a_spike_in_the_last_row_is_not_amplified(seed):
    counts = np.random.default_rng(seed).poisson(15, 176).astype(float)
    counts[-1] = 500
    assert np.abs(ec.LRNN().fit(counts).forecast(50)).max() < 550
