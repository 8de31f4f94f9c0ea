"""Seasons that are long, faint in their slow part, wandering, or seen only twice."""

import numpy as np
import pytest
from scipy.signal import lfilter

from echocast._kernels import auto as kernel


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


@pytest.mark.parametrize(("period", "rows"), [(288, 9000), (1000, 20_000), (1440, 20_000)])
def test_long_periods_are_found(period, rows):
    shifts = 2.0 * (np.arange(rows) % period < period / 3)
    assert kernel.find_seasons(shifts + 0.5 * noise(rows), []) == [period]


def test_a_slow_wave_is_found_on_a_noisy_walk():
    rows = 60_000
    series = np.sin(2 * np.pi * np.arange(rows) / 1440) + 0.03 * noise(rows, 1).cumsum()
    assert kernel.find_seasons(series + 0.5 * noise(rows), []) == [1440]


def test_a_week_shows_in_the_detail_of_smooth_weather():
    time = np.arange(8000)
    weather = 0.05 * lfilter([1], np.poly([0.95, 0.9]), noise(8000))
    day = 3 * np.sin(2 * np.pi * time / 48)
    mornings = 0.2 * (time % 336 < 240) * (time % 48 // 6 == 2)
    assert kernel.find_seasons(day + weather + mornings, [48, 336]) == [48, 336]
    assert kernel.find_seasons(day + weather, [48, 336]) == [48]


def test_a_cycle_whose_length_wanders_is_found_once():
    phase = 2 * np.pi * np.arange(2700) / 130 + 0.02 * noise(2700, 1).cumsum()
    (period,) = kernel.find_seasons(np.sin(phase) + 0.5 * noise(2700), [])
    assert period == pytest.approx(130, abs=4)


def test_slow_noise_seldom_shows_a_cycle():
    series = [0.1 * noise(3000, seed).cumsum() + noise(3000, 99 + seed) for seed in range(20)]
    assert sum(bool(kernel.find_seasons(x, [])) for x in series) <= 1


def test_two_exact_cycles_are_not_taken_for_a_harmonic():
    cycle = 3 * np.sin(8 * np.pi * np.arange(97) / 97) + noise(97)
    assert kernel.find_seasons(np.tile(cycle, 2), []) == [97]


@pytest.mark.parametrize("rows", [20, 96, 400])
def test_a_step_halfway_is_not_two_cycles(rows):
    assert kernel.find_seasons(200.0 * (np.arange(rows) >= rows / 2) + noise(rows), []) == []
