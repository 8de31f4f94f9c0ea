"""Series that look chaotic and are not, or are and cannot show it."""

import numpy as np
import pytest

from echocast import datasets, measures
from echocast.measures import surrogates


def orbit(step, rows, seed):
    values = [np.random.default_rng(seed).random()]
    for _ in range(rows + 199):
        values.append(step(values[-1]))
    return np.array(values[200:])


def pulses(rows, seed, shape="gaussian", gap=50, width=3):
    times = np.random.default_rng(seed).uniform(0, rows, rows // gap)
    u = (np.arange(rows)[:, None] - times) / width
    bell = np.exp(-(u**2) / 2)
    shapes = {"gaussian": bell, "decaying": (u > 0) * np.exp(-abs(u)), "hat": (1 - u**2) * bell}
    return shapes[shape].sum(axis=1)


STEEP_MAPS = {
    "ricker 4": (lambda x: x * np.exp(4 * (1 - x)), 0.515),
    "ricker 4.5": (lambda x: x * np.exp(4.5 * (1 - x)), None),
    "ricker 5": (lambda x: x * np.exp(5 * (1 - x)), 0.43),
    "ricker 6": (lambda x: x * np.exp(6 * (1 - x)), None),
    "gauss": (lambda x: 1 / x % 1, np.pi**2 / 6 / np.log(2)),
    "newton": (lambda x: (x - 1 / x) / 2, np.log(2)),
}


@pytest.mark.parametrize("name", STEEP_MAPS)
@pytest.mark.parametrize(("rows", "seed"), [(500, 0), (3000, 1)])
def test_a_steep_map_gets_its_exponent_or_none(name, rows, seed):
    step, exponent = STEEP_MAPS[name]
    x = orbit(step, rows, seed)
    exponent = exponent or np.log(np.abs(step(x + 1e-20j).imag / 1e-20)).mean()
    found = measures.lyapunov_exponent(x)
    assert found.verdict in ("chaotic", "undetermined")
    assert found.verdict == "undetermined" or found.value == pytest.approx(exponent, rel=0.2)


@pytest.mark.parametrize("shape", ["gaussian", "decaying"])
@pytest.mark.parametrize("noise", [0, 0.001])
@pytest.mark.parametrize(("rows", "seed"), [(2000, 0), (3000, 1), (5000, 2)])
def test_pulses_at_random_times_are_noise(shape, noise, rows, seed):
    x = pulses(rows, seed, shape) + np.random.default_rng(seed).normal(0, noise, rows)
    assert measures.lyapunov_exponent(x).verdict == "noise"


@pytest.mark.parametrize("seed", range(4))
def test_few_pulses_and_ringing_pulses_are_not_chaos(seed):
    noise = np.random.default_rng(0).normal(0, 0.001, 2000)
    for x in (pulses(300, seed), pulses(2000, seed, "hat", 60) + noise):
        assert measures.lyapunov_exponent(x).verdict != "chaotic"


@pytest.mark.parametrize(("rows", "sites"), [(1000, 10), (5000, 10), (3000, 40)])
def test_a_flow_of_many_dimensions_is_undetermined(rows, sites):
    x = datasets.lorenz96(rows, channels=sites, random_state=rows)
    for part in (x, x[:, 0]):
        report = measures.predictability(part)
        assert report.verdict == "undetermined"
        assert np.isnan(report.lyapunov_time)


def test_a_short_stretch_of_chaos_is_neither_noise_nor_regular():
    for seed in range(3):
        lorenz = datasets.lorenz63(300, 0.05, random_state=seed)
        for x in (lorenz, datasets.rossler(500, 0.25, random_state=seed)):
            assert measures.lyapunov_exponent(x[:, 0]).verdict in ("chaotic", "undetermined")


@pytest.mark.parametrize("rows", [300, 500, 1000, 2000])
def test_a_bent_torus_of_three_waves_is_not_chaos(rows):
    x = np.exp(np.sin(np.outer(np.arange(rows), [0.55, 1.15, 0.61])).sum(axis=1))
    assert measures.lyapunov_exponent(x).verdict in ("regular", "undetermined")


def test_a_slope_that_is_not_positive_is_never_chaotic():
    found = measures.lyapunov_exponent(datasets.logistic(1000), method="kantz", horizon=5)
    assert found.verdict == "chaotic"
    vars(found)["value"] = 0.0
    assert found.verdict == "undetermined"


@pytest.mark.parametrize("rows", [200, 201])
def test_surrogates_keep_what_they_should(rows):
    channels, random = datasets.henon(rows).T.copy(), np.random.default_rng(0)
    turned = surrogates.phase_randomised(channels, random)
    np.testing.assert_allclose(abs(np.fft.rfft(turned)), abs(np.fft.rfft(channels)))
    np.testing.assert_allclose(np.cov(turned), np.cov(channels))
    adjusted = surrogates.amplitude_adjusted(channels, random)
    np.testing.assert_array_equal(np.sort(adjusted), np.sort(channels))
    for other in (turned, adjusted):
        assert abs(np.corrcoef(other[0], channels[0])[0, 1]) < 0.4
    scores = surrogates.normal_scores(channels)
    np.testing.assert_array_equal(scores, surrogates.normal_scores(np.exp(channels)))
    assert scores.std() == pytest.approx(1, abs=0.01)
