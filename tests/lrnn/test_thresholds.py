"""For the thresholds of LRNN's search, data that goes wrong without them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import echocast as ec
from echocast._kernels import lrnn as kernels
from echocast.lrnn.blocks import LEVEL, JordanBlock, cluster
from echocast.lrnn.problem import Fit, Problem, project
from echocast.lrnn.windows import Hankel, window_factor

HORIZON = 20


def sines(x, rows, random, count):
    return ec.datasets.mso(len(x), random.uniform(0, 3, count))


def slow_sines(x, rows, random, count):
    return ec.datasets.mso(len(x), random.uniform(0, 30 / rows, count))


def decays(x, rows, random, count):
    sizes = np.exp(random.uniform(-30, 2, count) * x[:, None])
    return (sizes * random.choice([1, 1, -1], count) ** np.arange(len(x))[:, None]).sum(axis=1)


def polynomial(x, rows, random, degree):
    return np.polyval(np.poly(random.random(degree)), x)


def swelling(x, rows, random, power):
    return x**power * np.sin(3 * random.random() * rows * x) + x**2


def bell(x, rows, random, steepness):
    return np.exp(-(((x - random.uniform(0.3, 0.9)) * steepness) ** 2))


def periodic(x, rows, random, period):
    return np.resize(random.normal(size=period), len(x))


def fit(signal, shape, rows, seed, noise):
    """The model, and its forecast's largest error in ranges of the signal."""
    clean = signal(np.arange(rows + HORIZON) / rows, rows, np.random.default_rng(seed), shape)
    model = ec.LRNN().fit(clean[:rows] + noise * np.random.default_rng(seed).normal(size=rows))
    return model, np.abs(model.forecast(HORIZON) - clean[rows:]).max() / np.ptp(clean)


CASES = {
    "a smooth curve does not run away": (bell, 5, 40, 4, 0, 2),
    "nor does a noisy one": (bell, 10, 40, 28, 1e-6, 2),
    "lags leave rows to fit on": (periodic, 26, 80, 36, 0.01, 0.05),
    "singular values above the noise count": (decays, 8, 40, 1, 1e-6, 1e-3),
    "a cliff ends a signal that fills the spectrum": (sines, 7, 40, 30, 1e-6, 1e-4),
    "a missed mode is added, in several steps": (swelling, 1, 40, 24, 0.01, 0.02),
    "a slow peak may be a real mode": (decays, 7, 80, 4, 0.01, 0.004),
    "trends of a high degree are tried": (polynomial, 6, 40, 42, 1e-6, 0.02),
    "close eigenvalues merge": (swelling, 1, 40, 29, 0, 1e-9),
    "barely damped modes are pinned": (slow_sines, 4, 20, 11, 0, 1e-8),
    "a true mode may leave the range": (decays, 8, 150, 22, 0.01, 0.03),
    "and so may an exact one": (swelling, 3, 30, 3, 0, 0.2),
    "a polynomial's own rounding is no signal": (polynomial, 10, 100, 1, 0, 1e-8),
    "nor is a little more than it": (polynomial, 8, 40, 13, 0, 1e-10),
}


@pytest.mark.parametrize("name", CASES)
def test_forecasts(name):
    *case, most_error = CASES[name]
    assert fit(*case)[1] < most_error


def test_other_modes_may_make_up_for_the_level():
    assert fit(decays, 2, 40, 7, 1e-6)[0].n_states_ == 2


def test_a_reservoir_that_misses_the_tolerance_is_drawn_again():
    model = ec.LRNN(12, 1.7, init="reservoir", refine=False, prune=False)
    assert model.fit(ec.datasets.mso(150)).rmse_ <= 1.7


def problem_of(series):
    return Problem([series.reshape(len(series), -1)], True, 0, 4000)


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_the_work_on_a_long_noisy_series_is_bounded():
    series = ec.datasets.mso(20_000, np.linspace(0.1, 3, 40)) + 0.01 * noise(20_000)
    hankel = Hankel(problem_of(series[:1000]))
    assert (hankel.order, hankel.highest_order) == (64, 255)
    assert window_factor([series[:, None]], 4)[1] < 17_000


def test_an_autoregression_has_at_most_200_lags():
    echo = lfilter([1], np.r_[1, np.zeros(209), -0.9], noise(1000))
    assert ec.LRNN(reservoir_size=300).fit(echo.cumsum()).window_ <= 201


def test_a_model_with_no_rows_to_spare_has_a_finite_break_even():
    blocks = [LEVEL, JordanBlock(0.5 + 0j), *(JordanBlock(np.exp(0.1j * k)) for k in range(1, 25))]
    assert np.isfinite(problem_of(noise(100)).break_even(Fit(blocks, 1), [LEVEL]))


def test_blocks_that_repeat_each_other_rank_last():
    blocks = [JordanBlock(np.exp(0.3j * k)) for k in range(1, 10)]
    for twin in blocks:
        assert problem_of(noise(60)).ranked([LEVEL, *blocks, twin])[-2:] == [twin, twin]


def test_a_scattered_zero_is_one_chain():
    assert cluster(np.array([1e-9j, -1e-9j])) == [JordanBlock(0j, 2)]


@pytest.mark.parametrize(("rows", "channels", "most"), [(1000, 1, 64), (4000, 16, 32), (40, 1, 10)])
def test_a_delay_line_has_few_taps(rows, channels, most):
    inputs = noise(rows, channels)
    assert ec.LRNN().fit(inputs, lfilter([1], [1, -0.9], inputs.sum(axis=1))).window_ <= most


def test_a_delay_line_fits_no_rounding():
    inputs = np.sin(0.3 * np.arange(302))
    model = ec.LRNN().fit(inputs[2:], inputs[:-2])
    assert model.window_ == 2


def test_a_chain_that_dies_early_keeps_its_digits():
    t = np.arange(5000.0)[:, None]
    series = t**7 * 0.5**t / 1e4
    assert_allclose(project([JordanBlock(0.5 + 0j, 8)], series), series, atol=1e-10)


def test_a_dying_mode_skips_the_subnormal_numbers():
    path = kernels.roll_out([JordanBlock(0.5 + 0j)], 10, np.ones((1, 1)), 0, 1100)
    assert path[path > 0].min() > np.finfo(float).tiny


def test_an_empty_column_gets_no_weight():
    readout = kernels.solve([JordanBlock(0j, 3)], np.ones((2, 1)), kernels.rounding_ridge)
    assert_allclose(readout, [[1, 1, 0]])


WAVE = [np.sin(0.3 * np.arange(100))[:, None] + 0.1 * noise(100, 1)]


def test_refinement_gives_up_a_hopeless_goal_at_once():
    start = np.exp(0.3j)
    assert kernels.refine([JordanBlock(start)], WAVE, 50, 0, 1e-6)[0] == [start]


def test_refinement_stops_at_a_negligible_gain():
    (best,), _ = kernels.refine([JordanBlock(np.exp(0.3j))], WAVE, 50, 0, 0)
    near = best * (1 + 1e-7)
    assert kernels.refine([JordanBlock(near)], WAVE, 50, 0, 0)[0] == [near]


def test_a_step_of_refinement_is_short():
    (moved,), _ = kernels.refine(
        [JordanBlock(0.01 + 0j)], [0.5 ** np.arange(30.0)[:, None]], 1, 0, 0
    )
    assert moved == pytest.approx(0.01 * np.e)
