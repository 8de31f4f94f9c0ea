"""The functions that chaotic_library's users import."""

import numpy as np
import pytest

import echocast as ec

TIME = np.arange(400)
SERIES = np.sin(0.31 * TIME) + 0.5 * np.sin(0.0071 * TIME**2) + 0.002 * TIME


def test_normalize_01():
    scaled, minimum, extent = ec.normalize_01(SERIES)
    assert (scaled.min(), scaled.max(), minimum) == (0, 1, SERIES.min())
    np.testing.assert_allclose(scaled * extent + minimum, SERIES, atol=1e-15)
    assert ec.normalize_01(np.array([-30_000, 30_000], np.int16))[2] == 60_000
    assert ec.normalize_01([5.0, 5.0])[0].tolist() == [0, 0]


def test_a_line_fit_survives_timestamps():
    assert ec.moving_least_squares(TIME, SERIES) == pytest.approx(np.polyfit(TIME, SERIES, 1))
    stamps = 1_700_000_000 + TIME
    assert ec.moving_least_squares(stamps, 2 * stamps + 1)[0] == pytest.approx(2, rel=1e-12)
    with pytest.raises(ValueError, match="constant"):
        ec.moving_least_squares([1, 1], [1, 2])
    with pytest.raises(ValueError, match="3 rows, but y has 2"):
        ec.moving_least_squares([1, 2, 3], [1, 2])


@pytest.mark.parametrize("ddof", [0, 1])
def test_noise_factor(ddof):
    table = np.stack([SERIES, SERIES**2])
    expected = 1 - np.abs(np.diff(table)).std(axis=1, ddof=ddof) / table.std(axis=1, ddof=ddof)
    assert ec.noise_factor(SERIES, ddof=ddof) == pytest.approx(expected[0])
    np.testing.assert_allclose(ec.noise_factor(table, axis=1, ddof=ddof), expected)
    with pytest.raises(ValueError, match="channel 1 of data is constant"):
        ec.noise_factor(np.column_stack([SERIES, np.ones(400)]))


@pytest.mark.parametrize("x", [SERIES, SERIES[1:]])
def test_fourier_harmonic_count(x):
    amplitudes = np.abs(np.fft.fft(x))[np.fft.fftfreq(len(x)) > 0]
    assert ec.fourier_harmonic_count(x) == np.sum(amplitudes > amplitudes.mean())


def test_hurst_trajectory():
    log_tau, log_rs, hurst, memory_point = ec.hurst_trajectory(SERIES)
    prefixes = [SERIES[:tau] for tau in range(3, 400)]
    expected = np.log([np.ptp(np.cumsum(p - p.mean())) / p.std(ddof=1) for p in prefixes])
    np.testing.assert_allclose(log_rs, expected)
    np.testing.assert_allclose(log_tau, [0, *np.log(np.arange(4, 400) / 2)])
    assert memory_point == np.flatnonzero(np.diff(expected) < 0)[0] == 29
    assert hurst == ec.measures.hurst_exponent(SERIES).value


def test_the_measures_of_the_henon_map_are_right():
    x = ec.datasets.henon(5000)[:, 0]
    assert ec.embedding_dimension(x, 0.1, 10) == pytest.approx((2, 1.22, 0.325), rel=0.1)
    assert ec.max_lyapunov_exponent(x) == pytest.approx(0.419, rel=0.03)
    given = ec.max_lyapunov_exponent(x, emb_dim=6, lag=1, fit_len=20)
    assert given == pytest.approx(0.419, rel=0.05)
    assert ec.ks_entropy(x) == pytest.approx(0.419, rel=0.15)


def test_an_exponent_of_noise_comes_with_its_verdict():
    with pytest.warns(UserWarning, match="noise"):
        ec.max_lyapunov_exponent(np.random.default_rng(0).random(500))


def test_its_modules_are_there():
    from echocast.chaotic_measures import hurst_trajectory
    from echocast.enhanced_esn_fan import EnhancedESN_FAN

    assert hurst_trajectory is ec.hurst_trajectory and EnhancedESN_FAN is ec.EnhancedESN_FAN
    assert len(ec.chaotic_measures.__all__) == 8
    assert set(ec.chaotic_measures.__all__) < set(ec.__all__)


@pytest.mark.filterwarnings("ignore:the verdict", "ignore:too few")
@pytest.mark.parametrize("rows", [32, 36, 49])
@pytest.mark.parametrize("x", [SERIES, TIME, np.sin(TIME / 5), np.random.default_rng(0).random(50)])
def test_three_years_of_months_are_enough(x, rows):
    x = x[:rows].tolist()
    values = [*ec.embedding_dimension(x), ec.ks_entropy(x), ec.max_lyapunov_exponent(x)]
    assert np.isfinite([*values, ec.max_lyapunov_exponent(x, 6, 1, 20)]).all()
    assert len(ec.hurst_trajectory(x)[0]) == rows - 3


def test_rough_values_of_a_short_series_come_with_a_warning():
    with pytest.warns(UserWarning, match="too few close pairs"):
        assert ec.embedding_dimension(ec.datasets.henon(36)[:, 0])[1] == pytest.approx(1.2, abs=0.6)


def test_a_sparsity_of_zero_keeps_no_links():
    model = ec.EnhancedESN_FAN(1, sparsity=0).fit(SERIES[:35, None], SERIES[1:36])
    assert not model.W.any()
    assert model.score(SERIES[:35, None], SERIES[1:36]) > 0.8
