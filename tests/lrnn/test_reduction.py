"""The sizes and the forecasts that LRNN reaches on signals with known answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import echocast as ec

MSO = ec.datasets.mso(300)
PAPER = {"init": "reservoir", "fit_intercept": False, "refine": False, "prune": False}


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


@pytest.mark.parametrize("seed", [*range(10), 58])
def test_reservoir_start_finds_mso8(seed):
    model = ec.LRNN(70, 0.5, init="reservoir", random_state=seed).fit(MSO[:150])
    assert model.n_states_ == 16
    assert_allclose(model.forecast(150), MSO[150:], atol=1e-10)


def test_paper_method_matches_numpy():
    random = np.random.default_rng(3)
    series = MSO[:120] + 0.1 * np.random.default_rng(0).normal(size=120)
    scale = np.sqrt(np.mean(series**2))
    inputs, recurrent = random.normal(size=12), random.normal(size=(12, 12))
    recurrent /= np.abs(np.linalg.eigvals(recurrent)).max()
    reservoir, states = np.full(12, 12**-0.5), []
    for value in series / scale:
        states.append([value, *reservoir])
        reservoir = inputs * value + recurrent @ reservoir
    outputs = np.linalg.lstsq(np.array(states[:-1]), series[1:] / scale)[0]
    weights = np.vstack([outputs, np.c_[inputs, recurrent]])

    def error(values):
        powers = np.array(values) ** np.arange(120)[:, None]
        basis = np.hstack([powers.real, powers.imag])
        return rmse(basis @ np.linalg.lstsq(basis, series)[0], series)

    values = [value for value in np.linalg.eigvals(weights) if value.imag >= 0]
    ranked = sorted(values, key=lambda value: -error([v for v in values if v != value]))
    tolerance = 1.0001 * error(ranked[:3])

    model = ec.LRNN(12, tolerance, random_state=3, **PAPER).fit(series)
    assert_allclose(model.unreduced_weights_, weights, atol=1e-6)
    dense = [(np.linalg.matrix_power(weights, h) @ states[-1])[0] * scale for h in range(1, 6)]
    assert_allclose(model.forecast_unreduced(5), dense, atol=1e-7)
    kept = model.eigenvalues_[model.eigenvalues_.imag >= 0]
    assert_allclose(np.sort(kept), np.sort(ranked[:3]), atol=1e-7)
    assert model.rmse_ == pytest.approx(error(ranked[:3]))


@pytest.mark.parametrize("seed", range(10))
def test_random_frequencies_need_no_settings(seed):
    series = ec.datasets.mso(300, np.random.default_rng(seed).random(8))
    model = ec.LRNN().fit(series[:200])
    assert model.n_states_ == 16
    assert rmse(model.forecast(100), series[200:]) < 1e-5


@pytest.mark.parametrize("init", ["hankel", "reservoir"])
@pytest.mark.parametrize("seed", range(4))
def test_noise_gets_no_states(seed, init):
    noisy = MSO[:150] + 0.01 * np.random.default_rng(seed).normal(size=150)
    model = ec.LRNN(init=init).fit(noisy)
    assert (model.kind_, model.n_states_) == ("modes", 16)
    assert rmse(model.forecast(150), MSO[150:]) < 0.02


T = np.arange(121.0)
POLYNOMIALS = [np.poly(np.random.default_rng(degree).random(degree)) for degree in range(1, 9)]


@pytest.mark.parametrize(
    ("series", "states"),
    [
        (np.sin(np.pi * T / 100), 2),
        (5 + np.sin(T), 3),
        (4 * T / 100 * (1 - T / 100), 3),
        (lfilter([0, 1], [1, -1, -1], 1.0 * (T == 0))[:51], 2),
        ((-1) ** T + 0.9**T, 2),
        (T % 7, 7),
        (T * np.sin(0.3 * T) + T**2 * 0.9**T + T / 10, 9),
        *((np.polyval(each, T / 100), len(each)) for each in POLYNOMIALS),
    ],
)
def test_smallest_size(series, states):
    model = ec.LRNN().fit(series[:-20])
    assert model.n_states_ == states
    assert_allclose(model.forecast(20), series[-20:], atol=1e-8 * np.abs(series).max())


def test_clustering_turns_a_split_root_into_a_chain():
    series = 4 * T / 100 * (1 - T / 100)
    settings = {"init": "reservoir", "fit_intercept": False, "cluster_distance": 0.03}
    model = ec.LRNN(40, 0.01, **settings).fit(series[:101])
    assert_allclose(model.transition_.toarray(), np.eye(3) + np.eye(3, k=1), atol=1e-6)


@pytest.mark.parametrize("init", ["hankel", "reservoir"])
def test_tolerance_is_in_signal_units_and_trades_size(init):
    series = 100 * np.sin(0.3 * T) + np.sin(0.9 * T)
    for tolerance, states in [(1, 2), (0.5, 4)]:
        model = ec.LRNN(tolerance=tolerance, init=init).fit(series)
        assert model.n_states_ == states
        assert model.rmse_ == pytest.approx(rmse(model.reconstruct(series), series), abs=1e-9)
        assert model.rmse_ <= tolerance


@pytest.mark.parametrize("init", ["hankel", "reservoir"])
def test_tolerance_out_of_reach(init):
    with pytest.raises(ValueError, match=r"tolerance=0.01 cannot be met.*lowest training RMSE"):
        ec.LRNN(5, 0.01, init=init).fit(np.random.default_rng(0).normal(size=200))


def test_pruning_shrinks_a_reconstruction():
    path = np.random.default_rng(0).normal(size=(80, 2)).cumsum(axis=0)
    paper, ours = (ec.LRNN(100, 0.5, **each).fit(path) for each in (PAPER, {"init": "reservoir"}))
    assert max(paper.rmse_, ours.rmse_) <= 0.5
    assert ours.n_states_ < 0.8 * paper.n_states_


@pytest.mark.parametrize("settings", [{}, {"init": "reservoir", "tolerance": 0.1}])
def test_channels_share_blocks_and_can_be_chosen(settings):
    series = np.c_[np.sin(0.3 * T), np.cos(0.3 * T) + np.sin(0.8 * T)]
    model = ec.LRNN(**settings).fit(series[:100])
    assert model.n_states_ == 4
    assert_allclose(model.forecast(21), series[100:], atol=1e-9)
    model = ec.LRNN(channels=[0], **settings).fit(series[:100])
    assert model.n_states_ == 2
    assert_allclose(model.forecast(21)[:, 0], series[100:, 0], atol=1e-9)


@pytest.mark.parametrize("settings", [{}, {"init": "reservoir", "tolerance": 0.01}])
def test_sequences_too_short_alone_are_enough_together(settings):
    random, frequencies = np.random.default_rng(0), np.linspace(0.2, 2.5, 8)
    waves = [np.sin(T[:, None] * frequencies + 7 * random.random(8)) for _ in range(6)]
    series = [each @ random.uniform(0.5, 2, (8, 1)) for each in waves]
    model = ec.LRNN(**settings).fit([each[: 27 + i] for i, each in enumerate(series[:5])])
    assert model.n_states_ == 16
    assert_allclose(model.forecast(20), series[4][31:51], atol=1e-7)
    assert_allclose(model.forecast(20, history=series[5][:40]), series[5][40:60], atol=1e-7)


def test_long_series_reveals_slow_weak_and_damped_modes():
    t = np.arange(40_100)
    signal = np.sin(t / 900) + np.exp(-t / 3e4) * np.sin(0.3 * t) + 0.03 * np.sin(1.1 * t)
    model = ec.LRNN().fit(signal[:-100] + 0.5 * np.random.default_rng(0).normal(size=40_000))
    assert model.n_states_ == 6
    assert rmse(model.forecast(100), signal[-100:]) < 0.02


def test_random_process_gets_its_best_linear_forecast():
    recurrence = [1, -1.5, 0.8]
    shocks = np.r_[np.random.default_rng(0).normal(size=5000), np.zeros(30)]
    series = 10 + lfilter([1], recurrence, shocks)
    model = ec.LRNN().fit(series[:5000])
    assert model.kind_ == "autoregression"
    assert model.rmse_ == pytest.approx(1, abs=0.05)
    assert_allclose(model.forecast(30), series[5000:], atol=0.4)


@pytest.mark.parametrize("rows", [8, 15, 40, 200, 3000])
def test_random_walks_never_explode(rows):
    for seed in range(12 if rows < 1000 else 2):
        walk = np.random.default_rng(seed).normal(size=rows).cumsum()
        assert np.abs(ec.LRNN().fit(walk).forecast(rows) - walk[-1]).max() < 10 * np.ptp(walk)


def test_overflow_is_an_error():
    model = ec.LRNN().fit(2.0 ** np.arange(20))
    assert model.forecast(900)[-1] == pytest.approx(2.0**919)
    with pytest.raises(ValueError, match="diverges at step"):
        model.forecast(2000)


@pytest.mark.parametrize(
    "series",
    [np.sin(T) + 5 * (T == 120), 1.0 * (T > 117), 1.0 * (T > 106), np.sin(T**2 / 121)],
    ids=["outlier", "late step", "step", "chirp"],
)
def test_a_surprising_end_is_not_taken_for_growth(series):
    assert np.abs(ec.LRNN().fit(series).forecast(60)).max() < 5 * np.ptp(series)


def test_smooth_chaos_is_predicted_as_well_as_it_was_fitted():
    series = ec.datasets.lorenz63(3000)[:, 0]
    model = ec.LRNN().fit(series[:2000])
    assert rmse(model.predict(series[2000:-1]), series[2001:]) < 3 * model.rmse_ < 0.01


def test_many_noisy_channels_share_one_mode():
    random = np.random.default_rng(0)
    series = np.sin(0.3 * T[:, None] + 7 * random.random(60)) + 0.1 * random.normal(size=(121, 60))
    assert ec.LRNN().fit(series).n_states_ == 2
