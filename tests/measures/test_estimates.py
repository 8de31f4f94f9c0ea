"""The estimates against published and analytic values."""

import numpy as np
import pytest
from scipy.signal import butter, lfilter, sosfilt

from echocast import datasets, ks_entropy, measures

LN2 = np.log(2)
TIME = np.arange(5000)


def noise(rows=5000, seed=0):
    return np.random.default_rng(seed).standard_normal(rows)


def fractional_noise(hurst, seed, rows=5000):
    covariance = np.diff(np.abs(np.arange(-1, rows + 2)) ** (2 * hurst), 2) / 2
    gains = np.sqrt(np.fft.hfft(covariance)[: rows + 1])
    return np.fft.irfft(gains * np.fft.rfft(noise(2 * rows, seed)))[:rows]


CHAOS = {
    "logistic": (lambda: datasets.logistic(5000), 1, LN2, 1),
    "henon": (lambda: datasets.henon(10_000)[:, 0], 1, 0.4192, 1.22),
    "lorenz 0.01": (lambda: datasets.lorenz63(20_000, 0.01)[:, 0], 0.01, 0.9056, 2.05),
    "lorenz 0.05": (lambda: datasets.lorenz63(10_000, 0.05)[:, 0], 0.05, 0.9056, 2.05),
    "lorenz state": (lambda: datasets.lorenz63(10_000, 0.05), 0.05, 0.9056, 2.05),
    "mackey-glass": (lambda: datasets.mackey_glass(20_000, 3), 3, 0.0052, 1.95),
}


@pytest.mark.parametrize("name", CHAOS)
def test_exponent_and_dimension_with_no_settings(name):
    make, dt, exponent, dimension = CHAOS[name]
    x = make()
    found, d2 = measures.lyapunov_exponent(x, dt), measures.correlation_dimension(x)
    assert (found.verdict, found.note, d2.note) == ("chaotic", "", "")
    assert found.value == pytest.approx(exponent, rel=0.08)
    assert abs(found.value - exponent) < 4 * found.uncertainty < exponent / 2
    assert d2.value == pytest.approx(dimension, rel=0.07)


@pytest.mark.parametrize("method", ["rosenstein", "kantz"])
def test_the_classic_methods_read_the_slope_of_their_curve(method):
    found = measures.lyapunov_exponent(datasets.lorenz63(10_000, 0.05)[:, 0], 0.05, method=method)
    curve = found.curve
    assert found.verdict == "chaotic"
    assert found.value == pytest.approx(0.9056, rel=0.15)
    assert found.value == pytest.approx(
        np.polyfit(curve.x[curve.fitted], curve.y[curve.fitted], 1)[0]
    )


def test_given_settings_are_used():
    given = {"dim": 3, "lag": 1, "theiler": 9, "horizon": 12, "method": "rosenstein"}
    found = measures.lyapunov_exponent(datasets.henon(5000)[:, 0], **given)
    assert given.items() <= found.settings.items()
    assert len(found.curve.x) == 13
    assert found.value == pytest.approx(0.4192, rel=0.05)


def test_chaos_through_noise_and_through_rounding():
    lorenz = datasets.lorenz63(10_000, 0.05)[:, 0]
    noisy = measures.lyapunov_exponent(lorenz + 0.02 * lorenz.std() * noise(10_000), 0.05)
    rounded = measures.lyapunov_exponent((255 * datasets.logistic(10_000)).astype(np.uint8))
    assert noisy.verdict == rounded.verdict == "chaotic"
    assert noisy.value == pytest.approx(0.9056, rel=0.15)
    assert rounded.value == pytest.approx(LN2, rel=0.1)


NOISES = {
    "white": lambda e: e,
    "walk": np.cumsum,
    "ar1": lambda e: lfilter([1], [1, -0.9], e),
    "ar2": lambda e: lfilter([1], [1, -1.6, 0.9], e),
    "smooth": lambda e: sosfilt(butter(8, 0.05, output="sos"), e),
    "skewed": lambda e: np.exp(lfilter([0.3], [1, -0.9], e)),
    "rare events": lambda e: e > 1.5,
    "jump in level": lambda e: e + 5 * (np.arange(len(e)) > len(e) / 2),
}


@pytest.mark.parametrize("name", NOISES)
def test_noise_is_called_noise(name):
    for seed, rows in enumerate([300, 1000, 5000]):
        found = measures.lyapunov_exponent(NOISES[name](noise(rows, seed)))
        assert found.verdict == "noise"
        assert "no scaling region" in str(found)


REGULAR = {
    "sine": np.sin(0.31 * TIME),
    "whole period": np.sin(2 * np.pi * TIME / 20),
    "noisy sine": np.sin(0.31 * TIME) + 0.1 * noise(),
    "torus": np.sin(0.31 * TIME) + np.sin(0.31 * np.sqrt(2) * TIME),
    "bent torus": np.exp(np.sin(0.2 * TIME) + np.sin(0.2 * np.sqrt(3) * TIME)),
    "square wave": np.sin(0.31 * TIME) > 0,
    "period four": datasets.logistic(5000, r=3.5),
    "eight sines": datasets.mso(5000),
}


@pytest.mark.parametrize("name", REGULAR)
@pytest.mark.parametrize("method", ["auto", "rosenstein"])
def test_regular_motion_has_a_zero_exponent(name, method):
    found = measures.lyapunov_exponent(REGULAR[name], method=method)
    assert found.verdict == "regular"
    assert abs(found.value) < 0.003


@pytest.mark.parametrize("rows", [1000, 2000, 5000])
def test_a_chirp_is_not_chaos(rows):
    time = TIME[:rows]
    assert measures.lyapunov_exponent(np.sin(0.3 * time * (1 + time / rows))).verdict != "chaotic"


def test_dimensions_of_simple_sets():
    for name, dimension in {"period four": 0, "whole period": 0, "sine": 1, "torus": 2}.items():
        found = measures.correlation_dimension(REGULAR[name])
        assert found.value == pytest.approx(dimension, abs=0.15)
    assert "no scaling region" in measures.correlation_dimension(noise()).note


def test_embedding():
    assert measures.embedding_dimension(datasets.logistic(3000)).value == 1
    assert measures.embedding_dimension(datasets.henon(3000)[:, 0]).value == 2
    assert measures.embedding_dimension(datasets.lorenz63(5000, 0.05)[:, 0]).value == 3
    assert "stay false" in measures.embedding_dimension(noise()).note
    # The autocorrelation of this sine is cos(0.05 lag), which passes 1 - 1/e at 17.7.
    assert measures.embedding_delay(np.sin(0.05 * TIME)).value == 18


def test_entropies():
    logistic, henon = datasets.logistic(20_000), datasets.henon(20_000)[:, 0]
    assert measures.correlation_entropy(logistic).value == pytest.approx(LN2, rel=0.05)
    assert measures.correlation_entropy(henon, dt=2).value == pytest.approx(0.325 / 2, rel=0.1)
    assert measures.correlation_entropy(REGULAR["sine"]).value < 0.002
    assert measures.block_entropy(logistic).value == pytest.approx(LN2, rel=0.05)
    assert measures.block_entropy(henon).value == pytest.approx(0.419, rel=0.1)
    assert measures.block_entropy(np.sin(np.pi / 10 * TIME)).value < 0.001
    dice = np.random.default_rng(0).integers(6, size=5000)
    assert measures.block_entropy(dice).value == pytest.approx(np.log(6), rel=0.01)


@pytest.mark.parametrize("dt", [0.001, 0.01, 0.1])
def test_a_sampled_flow_has_no_block_entropy(dt):
    x = datasets.lorenz63(10_000, dt)[:, 0]
    found = measures.block_entropy(x, dt)
    assert np.isnan(found.value)
    assert "longer words" in found.note
    assert ks_entropy(x) == pytest.approx(found.curve.y[-1] * dt, rel=0.1)


def test_block_entropy_says_whether_it_has_settled():
    assert measures.block_entropy(datasets.henon(5000)[:, 0]).note == ""
    assert "upper bound" in measures.block_entropy(datasets.lorenz63(5000, 0.5)[:, 0]).note
    # Symbols that seldom change are as smooth as a flow, but short words do for them.
    switches = np.random.default_rng(0).random(20_000) < 0.01
    assert measures.block_entropy(switches.cumsum() % 2).value == pytest.approx(0.056, rel=0.15)


@pytest.mark.parametrize(("method", "limit"), [("whittle", 0.015), ("dfa", 0.03), ("rs", 0.08)])
def test_hurst_exponent_of_fractional_noise(method, limit):
    errors = [
        measures.hurst_exponent(fractional_noise(hurst, seed), method).value - hurst
        for seed, hurst in enumerate(np.linspace(0.3, 0.9, 20))
    ]
    assert np.sqrt(np.mean(np.square(errors))) < limit


@pytest.mark.parametrize("hurst", [0.3, 0.5, 0.8])
def test_hurst_exponent_of_a_walk_is_that_of_its_steps(hurst):
    found = measures.hurst_exponent(fractional_noise(hurst, 1).cumsum())
    assert found.value == pytest.approx(hurst, abs=0.03)
    assert found.settings["differenced"]


def test_short_memory_is_not_taken_for_persistence():
    found = measures.hurst_exponent(lfilter([1], [1, -0.6], noise(50_000)))
    assert found.value == pytest.approx(0.5, abs=0.08)


def test_spectral_peaks():
    lines = 3 * np.sin(0.31 * TIME) + np.sin(0.9 * TIME) + 0.3 * np.sin(2.2 * TIME)
    for x in (lines, lines + noise(), lines + noise().cumsum() + 0.1 * TIME):
        found = measures.spectral_peaks(x, dt=0.5)
        assert found.value == 3
        np.testing.assert_allclose(found.frequencies * np.pi, [0.31, 0.9, 2.2], atol=1e-3)
    assert measures.spectral_peaks(lfilter([1], [1, -1.0, 0.96], noise(50_000))).value == 1
    for name in ("white", "walk", "ar1", "smooth"):
        counts = [measures.spectral_peaks(NOISES[name](noise(seed=s))).value for s in range(20)]
        assert sum(counts) <= 1


def test_noise_factor_of_white_noise():
    found = measures.noise_factor(noise(50_000))
    assert found.value == pytest.approx(1 - np.sqrt(2 - 4 / np.pi), abs=3 * found.uncertainty)


@pytest.mark.parametrize("rise", [0.01, -10])
def test_a_straight_trend_hides_nothing(rise):
    lorenz = datasets.lorenz63(5000, 0.05)[:, 0]
    for x in (lorenz + rise * TIME, np.column_stack([rise * TIME, lorenz])):
        report = measures.predictability(x, 0.05)
        assert report.verdict == "chaotic"
        assert report.lyapunov_exponent.settings["detrended"]
        assert report.lyapunov_exponent.value == pytest.approx(0.9056, rel=0.1)
        assert report.correlation_dimension.value == pytest.approx(2.05, rel=0.07)
    assert "detrended" not in measures.embedding_delay(lorenz).settings
    assert measures.lyapunov_exponent(noise() + rise * TIME).verdict == "noise"
    drifting = fractional_noise(0.7, 0) + rise * TIME
    assert measures.hurst_exponent(drifting).value == pytest.approx(0.7, abs=0.03)


SPAN = np.linspace(-1, 1, 5000)
DRIFTS = {
    "parabola": 50 * SPAN**2,
    "faint": 4 * SPAN**2,
    "huge": 1e4 * SPAN**2,
    "warming up": 60 * np.exp(-5 * (SPAN + 1)),
    "swell": 25 * np.sin(3 * SPAN),
}


@pytest.mark.parametrize("name", DRIFTS)
def test_a_curved_drift_hides_nothing(name):
    report = measures.predictability(datasets.lorenz63(5000, 0.05)[:, 0] + DRIFTS[name], 0.05)
    assert report.verdict == "chaotic"
    assert report.lyapunov_exponent.settings["detrended"]
    assert report.lyapunov_exponent.value == pytest.approx(0.9056, rel=0.1)
    assert report.correlation_dimension.value == pytest.approx(2.05, rel=0.07)
    assert report.embedding_delay.value == 4
    assert np.isnan(report.block_entropy.value)


def test_a_curved_drift_changes_no_other_verdict_or_measure():
    drift, henon = DRIFTS["parabola"] / 10, datasets.henon(5000)
    assert measures.lyapunov_exponent(np.sin(0.31 * TIME) + drift).verdict == "regular"
    assert measures.lyapunov_exponent(noise() + drift).verdict == "noise"
    x, both = henon[:, 0] + drift, henon + np.c_[drift, 0 * drift]
    assert measures.lyapunov_exponent(both).value == pytest.approx(0.419, rel=0.05)
    assert measures.correlation_dimension(x, dim=3).value == pytest.approx(1.22, rel=0.07)
    assert measures.block_entropy(x).value == pytest.approx(0.419, rel=0.15)
    assert measures.embedding_delay(x).value == 1


@pytest.mark.parametrize("name", ["henon", "lorenz 0.05"])
def test_a_faint_drift_adds_no_dimension(name):
    make, _, _, dimension = CHAOS[name]
    x = make()
    found = measures.correlation_dimension(x + np.linspace(0, 0.3 * x.std(), len(x)))
    assert found.value == pytest.approx(dimension, rel=0.07)


@pytest.mark.parametrize("code", [-999, 1e37])
def test_codes_for_missing_values_hide_nothing(code):
    lorenz, persistent = datasets.lorenz63(5000, 0.05)[:, 0], fractional_noise(0.8, 0)
    lorenz[[0, 1000, 1001]] = persistent[[0, 1000, 1001]] = code
    found = measures.lyapunov_exponent(lorenz, 0.05)
    assert found.value == pytest.approx(0.9056, rel=0.1)
    assert found.settings["outliers"] == 3
    assert measures.hurst_exponent(persistent).value == pytest.approx(0.8, abs=0.03)
    assert lorenz[0] == code


def test_regular_spikes_are_not_outliers():
    found = measures.spectral_peaks((TIME % 500 == 250) + 1e-3 * noise())
    assert "outliers" not in found.settings
    assert found.value > 10


@pytest.mark.parametrize("x", [TIME, TIME % 2, REGULAR["period four"]])
def test_a_series_with_no_slow_variation_has_no_hurst_exponent(x):
    found = measures.hurst_exponent(x)
    assert np.isnan(found.value)
    assert "low frequencies" in found.note
