"""Each threshold, with a series that is measured rightly with it and wrongly without it."""

import sys
from math import inf

import numpy as np
import pytest
from scipy.signal import lfilter

from echocast import datasets, measures
from echocast.measures import correlation, jacobians
from echocast.measures.state_space import CleanSeries, StateSpace


def noise(rows, seed=0):
    return np.random.default_rng(seed).standard_normal(rows)


def sines(rows, *frequencies):
    return sum(np.sin(frequency * np.arange(rows)) for frequency in frequencies)


def sawtooth(rows, frequency):
    return frequency * np.arange(rows) % 6.283


def chirp(rows, frequency):
    time = np.arange(rows)
    return np.sin(frequency * time * (1 + time / rows))


def resonance(rows, frequency, seed):
    return lfilter([1], [1, -1.96 * np.cos(frequency), 0.98**2], noise(rows, seed))


def pink(rows, seed):
    spectrum = np.fft.rfft(noise(rows, seed))
    return np.fft.irfft(spectrum / np.sqrt(np.maximum(np.arange(len(spectrum)), 1)))


def lorenz(rows, dt=0.05, channel=0):
    return datasets.lorenz63(rows, dt)[:, channel]


def henon(rows):
    return datasets.henon(rows)[:, 0]


def noisy(x, share):
    return x + share * x.std() * noise(len(x))


def rounded(x, levels):
    return np.round((x - x.min()) / np.ptp(x) * levels)


def changes(x):
    return measures.embedding_dimension(x).settings


def verdict(x):
    return measures.lyapunov_exponent(x).verdict


def slope(x, horizon):
    return measures.lyapunov_exponent(x, method="rosenstein", horizon=horizon)


def near(estimate, truth, share):
    return estimate.value == pytest.approx(truth, rel=share)


def refuses(measure, x, **settings):
    try:
        measure(x, **settings)
    except ValueError:
        return True
    return False


d2, k2 = measures.correlation_dimension, measures.correlation_entropy
exponent, hurst = measures.lyapunov_exponent, measures.hurst_exponent
dimension, peaks = measures.embedding_dimension, measures.spectral_peaks
TIME = np.arange(2000)
BOWL = np.linspace(-1, 1, 2000) ** 2

CASES = {
    "cleaning": [
        (
            "MOST_OUTLIERS",
            50,
            lambda: "outliers" not in changes((TIME % 100 == 50) + 1e-3 * noise(2000)),
        ),
        ("OUTLIER_RANGES", 0.1, lambda: "outliers" not in changes(np.exp(noise(2000) / 2))),
        (
            "TREND_SHARE",
            0,
            lambda: (
                "detrended" not in CleanSeries(sines(2000, 2 * np.pi / 25) + 2e-5 * TIME).changes
            ),
        ),
        ("TREND_STRAIGHTNESS", 0, lambda: "detrended" not in hurst(noise(2000).cumsum()).settings),
        ("ROUNDING", 0, lambda: len(CleanSeries(np.c_[0.1 * TIME, henon(2000)]).channels) == 1),
    ],
    "state_space": [
        ("MIN_ROWS", 1, lambda: measures.embedding_delay(sines(200, 0.05)).value == 4),
        ("MIN_SPARE_ROWS", 0, lambda: refuses(d2, henon(100), dim=2, theiler=46)),
        ("MAX_CHANNELS", 99, lambda: len(CleanSeries(noise((200, 40))).channels) == 12),
        ("MAX_RESOLUTION", inf, lambda: d2(TIME % 4).value == 0),
    ],
    "embedding": [
        ("FALSE_RATIO", inf, lambda: dimension(henon(2000)).value == 2),
        ("FALSE_DISTANCE", inf, lambda: "stay false" in dimension(noise(500)).note),
        (
            "NEGLIGIBLE_SHARE",
            1e-9,
            lambda: dimension(datasets.rossler(2000, 0.25)[:, 0]).value == 3,
        ),
    ],
    "drift": [
        ("PIECE_PERIODS", 0, lambda: verdict(sines(2000, 0.03)) == "regular"),
        ("PLAIN_SHARE", inf, lambda: measures.embedding_delay(lorenz(2000) + 50 * BOWL).value == 4),
        ("MAX_GAP", inf, lambda: "detrended" not in changes(noise(2000) + 5 * BOWL)),
        ("MAX_SWEEPS", inf, lambda: "detrended" not in changes(sines(2000, 0.012, 0.9))),
        (
            "DRIFT_NARROWING",
            1,
            lambda: "detrended" not in changes(lorenz(2000) + 10 * (TIME > 1000)),
        ),
        ("DRIFT_VOTES", 0, lambda: "detrended" not in changes(henon(2000) + (TIME > 1000))),
    ],
    "correlation": [
        ("MAX_PAIR_SHARE", 1, lambda: near(d2(lorenz(500, channel=2)), 2.05, 0.1)),
        ("MIN_RADIUS", 1e-3, lambda: near(d2(rounded(datasets.logistic(3000), 255)), 1, 0.1)),
        ("MIN_SLOPES", 1, lambda: d2(noise((2000, 12)), dim=3, lag=1).uncertainty != 0),
        ("MAX_SLOPE_SCATTER", inf, lambda: "not constant" in d2(rounded(lorenz(100), 255)).note),
        ("MIN_RADIUS_RATIO", 1, lambda: "factor of two" in d2(noise(5000), dim=6).note),
        ("MAX_SLOPE_GAIN", inf, lambda: "slope grows" in d2(noise(2000)).note),
    ],
    "entropy": [
        ("MAX_FALL", inf, lambda: np.isnan(measures.block_entropy(lorenz(2000)).value)),
        ("CLOSE_SHARE", 1, lambda: near(k2(datasets.logistic(300, r=3.6)), 0.183, 0.1)),
        ("MIN_PAIRS", 0, lambda: near(k2(datasets.rossler(300, 0.25)[:, 0], 0.25), 0.0714, 0.5)),
        (
            "MIN_OCCURRENCES",
            1,
            lambda: near(measures.block_entropy(datasets.logistic(2000)), 0.693, 0.1),
        ),
    ],
    "hurst": [
        ("WALK_MARGIN", 0, lambda: not hurst(pink(200, 6)).settings["differenced"]),
        (
            "MISFIT_SIGMAS",
            inf,
            lambda: near(hurst(lfilter([1], [1, -0.6], noise(50_000))), 0.5, 0.16),
        ),
        ("MIN_FREQUENCIES", 0, lambda: "no power law" in hurst(noisy(sines(2000, 0.03), 0.1)).note),
        ("MAX_RESIDUAL", inf, lambda: "not straight" in hurst(sines(2000, 0.3), "dfa").note),
    ],
    "peaks": [
        ("FALSE_ALARMS", 10, lambda: peaks(noise(2000)).value == 0),
        ("POWER_FLOOR", 0, lambda: peaks(sines(2000, np.pi / 10).round(6)).value == 1),
        ("MIN_CYCLES", 2, lambda: peaks(sines(2000, 0.0063, 0.3)).value == 1),
    ],
    "divergence_curve": [
        ("HORIZON_PERIODS", 2, lambda: verdict(datasets.mackey_glass(2000, 3)) == "chaotic"),
        ("TURNING_PERIODS", 0, lambda: near(slope(lorenz(500, channel=2), 60), 0.0453, 0.1)),
        ("FLOW_PERIOD", inf, lambda: near(slope(lorenz(500, channel=2), 60), 0.0453, 0.1)),
        ("SATURATED_SHARE", 1, lambda: near(slope(lorenz(500, channel=2), 60), 0.0453, 0.1)),
        (
            "PLATEAU_SHARE",
            9,
            lambda: near(slope(datasets.rossler(3000, 1.5)[:, 0], 150), 0.107, 0.23),
        ),
    ],
    "jacobians": [
        (
            "MAX_ERROR_RATIO",
            inf,
            lambda: near(exponent(datasets.lorenz63(2500, 0.05)), 0.0453, 0.04),
        ),
        (
            "MIN_RESOLUTION",
            inf,
            lambda: near(exponent(rounded(datasets.logistic(10_000), 255)), 0.693, 0.1),
        ),
        ("SPURIOUS_MARGIN", 0, lambda: near(exponent(lorenz(600, 0.15), 0.15), 0.9056, 0.15)),
    ],
    "lyapunov": [
        ("MAX_DISAGREEMENT", inf, lambda: "disagrees" in exponent(lorenz(800, channel=1)).note),
    ],
    "verdict": [
        ("SATURATED_GAP", -inf, lambda: verdict(noisy(datasets.logistic(300), 0.05)) == "chaotic"),
        ("SATURATED_GAP", inf, lambda: verdict(sawtooth(1000, 0.05)) == "regular"),
        ("CLOSE_GAP", inf, lambda: verdict(sines(1000, 0.31) > 0) == "regular"),
        ("DIFFUSION_RISE", -inf, lambda: verdict(sawtooth(1000, 0.05)) == "regular"),
        ("SHEAR_RISE", -inf, lambda: verdict(chirp(500, 0.9)) != "chaotic"),
        ("LEVEL_RISE", -inf, lambda: verdict(sines(200, 0.31) + 0.3 * noise(200)) == "regular"),
        ("LEVEL_RISE", inf, lambda: verdict(noise(200, 1) > 1.2) == "noise"),
        ("FLAT_RANGE", 0, lambda: verdict(sawtooth(200, 0.02)) == "regular"),
        ("MIN_TIME_APART", 0, lambda: verdict(chirp(500, 0.9)) != "chaotic"),
        ("MAX_UNEXPLAINED", inf, lambda: verdict(resonance(200, 0.9, 0)) == "noise"),
        (
            "MAX_RATE_RATIO",
            1e9,
            lambda: verdict(noisy(np.exp(sines(1000, 1.09, 0.6, 1.1)), 0.03)) != "chaotic",
        ),
        ("MIN_PERIODS", 0, lambda: verdict(noise(200).cumsum().cumsum()) != "regular"),
        ("MIN_LINE_SHARE", inf, lambda: verdict(noisy(datasets.mso(1000), 0.2)) == "regular"),
        ("MAX_LINE_RISE", inf, lambda: verdict(resonance(200, 0.4, 2)) == "noise"),
        (
            "TORUS_LINE_SHARE",
            inf,
            lambda: verdict(np.exp(sines(1000, 0.25, 0.9, 0.88))) == "regular",
        ),
    ],
}


@pytest.mark.parametrize(
    ("module", "name", "loosened", "is_right"),
    [pytest.param(module, *case, id=case[0]) for module in CASES for case in CASES[module]],
)
def test_a_threshold_is_needed(monkeypatch, module, name, loosened, is_right):
    assert is_right()
    monkeypatch.setattr(sys.modules[f"echocast.measures.{module}"], name, loosened)
    assert not is_right()


def test_only_models_that_disagree_get_a_long_trial(monkeypatch):
    chain, lengths = jacobians._Chain, set()
    monkeypatch.setattr(
        jacobians, "_Chain", lambda space, most: lengths.add(most) or chain(space, most)
    )
    long_trial = jacobians.TRIAL_STEPS[-1]
    exponent(datasets.logistic(1500))
    assert long_trial not in lengths
    exponent(noisy(datasets.logistic(1500), 0.02))
    assert long_trial in lengths


def test_a_finely_sampled_orbit_is_thinned_for_its_jacobians():
    space = StateSpace(CleanSeries(lorenz(20_000, 0.001)), dim=3, lag=160, theiler=100)
    nearest = jacobians._Neighbourhoods(space, space.start_times(space.lag, 2000)).nearest
    assert len(np.unique(nearest)) <= space.size / 10


def test_a_long_series_is_searched_and_counted_in_a_sample():
    space = StateSpace(CleanSeries(henon(250_000)), dim=2)
    assert len(space.start_times(0)) == 200_000
    assert correlation.PairCounter(space).size == 50_000


def test_a_named_method_gets_its_slope_without_jacobians(monkeypatch):
    monkeypatch.delattr(jacobians, "_Chain")
    assert near(exponent(henon(2000), method="rosenstein"), 0.419, 0.1)


def test_a_slow_component_does_not_lengthen_the_lag():
    x = sines(20_000, 0.002) + 0.5 * noise(20_000)
    found = measures.embedding_delay(x)
    assert found.value == round(found.settings["mean_period"] / 4) < 10


def test_the_theiler_window_is_a_period_or_three_lags_up_to_a_tenth_of_the_series():
    x = sines(1024, np.pi / 16)
    windows = [d2(x, dim=2, lag=lag).settings["theiler"] for lag in (1, 20, 50)]
    assert windows == [32, 60, 102]


def test_a_series_too_short_for_one_close_pair_a_point_still_has_a_dimension():
    assert near(d2(lorenz(100)), 2.05, 0.1)
