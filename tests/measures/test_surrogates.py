"""Surrogates keep what they promise, and the test has its level and its power."""

import numpy as np
import pytest
from scipy.signal import lfilter

from echocast import datasets
from echocast.measures import sample_entropy, surrogate_data, surrogate_test

METHODS = pytest.mark.parametrize("method", ["iaaft", "phase", "shuffle"])


def autoregression(weight, seed=0, rows=300):
    return lfilter([1], [1, -weight], np.random.default_rng(seed).standard_normal(2 * rows))[rows:]


@METHODS
@pytest.mark.parametrize("rows", [1000, 1001])
def test_what_surrogates_keep(method, rows):
    x = np.column_stack([datasets.henon(rows), np.full(rows, 5.0)])
    (surrogate,) = surrogate_data(x, method=method)
    assert abs(np.corrcoef(x[:, 0], surrogate[:, 0])[0, 1]) < 0.2
    assert (surrogate[:, 2] == 5).all()
    assert np.corrcoef(surrogate.T[:2]) == pytest.approx(np.corrcoef(x.T[:2]), abs=0.02)
    if method != "phase":
        assert (np.sort(surrogate, axis=0) == np.sort(x, axis=0)).all()
    if method != "shuffle":
        ours, wanted = (np.abs(np.fft.rfft(each[:, 0]))[1:] for each in (surrogate, x))
        error = np.linalg.norm(ours - wanted) / np.linalg.norm(wanted)
        assert error < (0.05 if method == "iaaft" else 1e-12)


@METHODS
def test_seeds_and_units(method):
    x = autoregression(0.7)
    first, p_value = surrogate_data(x, 2, method), surrogate_test(x, method=method, count=9).p_value
    assert (first != surrogate_data(x, 2, method, random_state=1)).any()
    for scale, shift in [(1, 0), (1e300, 0), (1e-300, 0), (1, 1e9)]:
        other = x * scale + shift
        assert (surrogate_data(other, 2, method) - shift) / scale == pytest.approx(first, abs=1e-4)
        assert surrogate_test(other, method=method, count=9).p_value == p_value


@pytest.mark.parametrize(
    ("method", "weight", "seen"),
    [("iaaft", 0.9, np.exp), ("phase", 0.9, np.array), ("shuffle", 0, np.exp)],
)
def test_false_alarms_are_near_the_level(method, weight, seen):
    series = (seen(autoregression(weight, 1000 + seed)) for seed in range(100))
    tests = [
        surrogate_test(x, method=method, count=4, random_state=s) for s, x in enumerate(series)
    ]
    assert 10 <= sum(test.p_value <= 0.2 for test in tests) <= 30


@METHODS
def test_chaos_is_told_from_noise(method):
    for x in (datasets.henon(300)[:, 0], datasets.lorenz63(1000, 0.05)[:, 0], datasets.henon(300)):
        assert surrogate_test(x, method=method, count=19).p_value == 0.05


def test_shuffles_show_linear_memory():
    assert surrogate_test(autoregression(0.6), method="shuffle").p_value == 0.01


def test_any_statistic_and_either_side():
    x = datasets.henon(500)[:, 0]
    for alternative, p_value in [(None, 0.1), ("less", 0.05), ("greater", 1)]:
        test = surrogate_test(x, sample_entropy, count=19, alternative=alternative)
        assert test.p_value == p_value
        assert test.value == sample_entropy(x[test.settings["rows"]]).value
    assert surrogate_test(x, np.std, count=19).p_value == 1
    assert surrogate_test(x, len, count=1, match_ends=False).value == 500


@METHODS
def test_degenerate_series_get_a_p_value(method):
    time = np.arange(50)
    for x in (time, time % 2, time == 0, time == 49, time == 25, time > 24, np.arange(500) == 1):
        assert 0 < surrogate_test(x, method=method, count=3).p_value <= 1


def test_bad_input_is_refused():
    x = autoregression(0.5)
    for function in (surrogate_data, surrogate_test):
        for bad, cause in [
            (np.ones(99), "constant"),
            (x[:5], "at least"),
            ([*x, np.inf], "row 300"),
        ]:
            with pytest.raises(ValueError, match=cause):
                function(bad)
        with pytest.raises(ValueError, match=r"limit|at most"):
            function(x, count=10**12)
    with pytest.raises(ValueError, match="NaN"):
        surrogate_test(x, lambda _: np.nan)
