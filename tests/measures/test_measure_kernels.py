"""The kernels against plain NumPy."""

import os
import signal
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist

from echocast import _kernels, datasets, measures

kernels = _kernels.measures
METRICS = {"euclidean": "euclidean", "maximum": "chebyshev"}


def brute_sum(points, radii, theiler, norm):
    distances = cdist(points, points, METRICS[norm])[np.triu_indices(len(points), theiler + 1)]
    return np.searchsorted(np.sort(distances), radii, side="right") / len(distances)


def delay_vectors(channels, dim, lag):
    size = channels.shape[1] - (dim - 1) * lag
    return np.vstack([channels[:, k * lag :][:, :size] for k in range(dim)]).T


@pytest.mark.parametrize("norm", METRICS)
@pytest.mark.parametrize("theiler", [0, 7, 1040])
@pytest.mark.parametrize("kind", ["continuous", "tenths", "duplicates", "outlier", "offset"])
def test_pair_counts_equal_brute_force(kind, theiler, norm):
    rng = np.random.default_rng(0)
    points = rng.standard_normal((1100, 5))
    points = {
        "continuous": points,
        "tenths": points[:, :3].round(1),
        "duplicates": points[rng.integers(9, size=1100)],
        "outlier": np.vstack([points, np.full(5, 1e9)]),
        "offset": points + 1e9,
    }[kind]
    # Radii that are distances themselves, and the numbers just below them, test every tie.
    ties = cdist(points[:1], points[-20:], METRICS[norm])[0]
    radii = np.concatenate([ties, np.nextafter(ties, 0), np.arange(30) / 10, [np.inf]])
    found = measures.correlation_sum(points, radii, theiler, norm)
    np.testing.assert_array_equal(found, brute_sum(points, radii, theiler, norm))
    assert found[-1] == 1


@settings(deadline=None, max_examples=60, derandomize=True, database=None)
@given(
    arrays(np.int8, st.tuples(st.integers(4, 140), st.integers(1, 11))),
    st.lists(st.integers(0, 60), max_size=6),
    st.integers(0, 2),
    st.sampled_from(list(METRICS)),
)
def test_pair_counts_on_any_lattice(points, radii, theiler, norm):
    found = measures.correlation_sum(points / 7, radii, theiler, norm)
    np.testing.assert_array_equal(found, brute_sum(points / 7, radii, theiler, norm))


@pytest.mark.parametrize("unit", [2.0**-600, 2.0**600])
def test_pair_counts_where_squares_leave_the_range_of_floats(unit):
    points, radii = np.random.default_rng(1).random((200, 2)), np.array([0.1, 0.5])
    found = measures.correlation_sum(points * unit, radii * unit)
    np.testing.assert_array_equal(found, brute_sum(points, radii, 0, "euclidean"))


def test_a_long_series_needs_no_matrix_of_distances():
    x = datasets.henon(30_000)[:, 0]
    tracemalloc.start()
    value = measures.correlation_dimension(x).value
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert value == pytest.approx(1.22, rel=0.05)
    assert peak < 100 * x.nbytes


def test_ctrl_c_stops_a_long_count():
    points = np.random.default_rng(2).standard_normal((1_000_000, 8))
    timer = threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        measures.correlation_sum(points, [2, 3, 4])
    timer.join()


@pytest.mark.parametrize(("count", "theiler", "decimals"), [(1, 0, 9), (5, 40, 9), (39, 3, 0)])
def test_neighbours_are_the_nearest_outside_the_window(count, theiler, decimals):
    channels = np.random.default_rng(3).standard_normal((2, 900)).cumsum(axis=1).round(decimals)
    points = delay_vectors(channels, 5, 2)
    library, queries = np.arange(0, len(points), 2), np.arange(0, len(points), 3)
    found = kernels.nearest_neighbours((channels, 5, 2), library, queries, count, theiler, 2)
    distances = cdist(points[queries], points)
    distances[np.abs(queries[:, None] - np.arange(len(points))) <= theiler] = np.inf
    assert np.isin(found, library).all()
    nearest = np.sort(distances[:, library])[:, :count]
    np.testing.assert_allclose(np.take_along_axis(distances, found, 1), nearest, rtol=1e-14)


@pytest.mark.parametrize("horizon", [1, 8, 77])
def test_divergence_curves(horizon):
    rng = np.random.default_rng(4)
    channels = rng.standard_normal((2, 400))
    points = delay_vectors(channels, 3, 4)
    times = rng.integers(len(points) - horizon, size=(100, 4))
    paths = points[times[..., None] + np.arange(horizon + 1)]
    squares = ((paths[:, :1] - paths[:, 1:]) ** 2).sum(axis=-1).mean(axis=1) + 0.01**2
    curves, parted = kernels.follow_neighbours(
        (channels, 3, 4), times[:, 0], times[:, 1:].copy(), horizon, 0.01, 3, 2, 2
    )
    groups = squares.reshape(2, 50, -1)
    np.testing.assert_allclose(curves, np.log(groups).mean(axis=1) / 2, rtol=1e-12)
    np.testing.assert_allclose(parted, (groups > 9).mean(axis=1))


def test_local_jacobians_and_exponents_of_the_henon_map():
    x = datasets.henon(5000)[:, 0]
    embedding, times = (x[None], 2, 1), np.arange(len(x) - 2)
    nearest = kernels.nearest_neighbours(embedding, times, times, 39, 0, 2)
    jacobians, errors = kernels.local_jacobians(embedding, times, nearest, 3, 1e-9, 2)
    exact = np.column_stack(np.broadcast_arrays(0, 1, 0.3, -2.8 * x[1:-1]))
    assert np.median(np.abs(jacobians - exact).max(axis=1)) < 1e-3
    assert np.median(np.abs(errors)) < 1e-6
    exponents = kernels.log_stretches(exact, 2, 2)[10:].mean(axis=0)
    assert exponents.sum() == pytest.approx(np.log(0.3))
    assert exponents[0] == pytest.approx(0.419, abs=0.015)


def test_rescaled_range_of_every_prefix():
    x = np.random.default_rng(5).integers(-3, 4, 300).astype(float)
    x[:3] = 1, 1, 2
    found = kernels.prefix_rescaled_ranges(x)
    prefixes = [x[:size] for size in range(3, len(x) + 1)]
    assert np.isnan(found[:2]).all()
    np.testing.assert_allclose(
        found[2:], [np.ptp(np.cumsum(p - p.mean())) / p.std(ddof=1) for p in prefixes]
    )


def test_window_statistics():
    channels = np.random.default_rng(6).standard_normal((2, 205))
    windows, time = channels[:, :200].reshape(-1, 20), np.arange(20)
    walks = np.cumsum(windows - windows.mean(axis=1, keepdims=True), axis=1)
    residuals = np.polyfit(time, walks.T, 1, full=True)[1]
    expected = np.mean(np.ptp(walks, axis=1) / windows.std(axis=1)), np.sqrt(residuals.mean() / 20)
    assert kernels.window_statistics(channels, 20) == pytest.approx(expected)


def test_kernels_refuse_times_outside_the_series():
    embedding, times = (np.arange(50.0)[None], 2, 3), np.arange(40)
    table = times[:, None].copy()
    for call in [
        lambda: kernels.count_pairs((embedding[0], 18, 3), np.ones(1), 0, False, 1),
        lambda: kernels.nearest_neighbours(embedding, times + 8, times, 1, 0, 1),
        lambda: kernels.nearest_neighbours(embedding, times, times - 1, 1, 0, 1),
        lambda: kernels.nearest_neighbours(embedding, times, times, 1, 39, 1),
        lambda: kernels.follow_neighbours(embedding, times, table, 8, 0, 1, 1, 1),
        lambda: kernels.local_jacobians(embedding, times, table + 5, 3, 1e-6, 1),
        lambda: kernels.log_stretches(np.ones((5, 3)), 2, 1),
    ]:
        with pytest.raises(ValueError, match=r"series|window|shapes"):
            call()
