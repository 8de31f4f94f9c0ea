"""The delay by mutual information."""

import numpy as np
import pytest
from scipy.signal import lfilter

from echocast import datasets, measures

NOISE = np.random.default_rng(7).standard_normal(20_000)


def delay(x):
    return measures.embedding_delay(x, "mutual_information")


@pytest.mark.parametrize("seed", [10, 11, 12])
def test_the_first_minimum_of_lorenz(seed):
    x = datasets.lorenz63(10_000, 0.01, random_state=seed)[:, 0]
    assert 15 <= delay(x).value <= 18
    assert delay(x).value == delay(1e-9 * x).value == delay(x + 1e9).value


@pytest.mark.parametrize("period", [24, 47.3, 100])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_sine_gives_a_quarter_period(period, noise):
    x = np.sin(2 * np.pi * np.arange(4000) / period) + noise * NOISE[:4000]
    assert delay(x).value == pytest.approx(period / 4, rel=0.2)


@pytest.mark.parametrize("rows", [50, 5000])
def test_maps_and_white_noise_give_one(rows):
    for x in (datasets.logistic(rows), datasets.henon(rows), NOISE[:rows], np.arange(rows) % 2):
        assert delay(x).value == 1


def test_gaussian_noise_has_its_analytic_curve_and_no_minimum():
    x = lfilter([1], [1, -0.8], NOISE)
    found = delay(x)
    above_chance = found.curve.y[1:5] - found.curve.y[-1]  # a histogram's bias lifts every lag
    assert above_chance == pytest.approx(-np.log(1 - 0.64 ** np.arange(1, 5)) / 2, abs=0.03)
    assert "no clear minimum" in found.note
    assert found.value == measures.embedding_delay(x).value
