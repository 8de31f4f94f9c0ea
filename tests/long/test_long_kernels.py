"""The filters and the Gram matrix, against plain NumPy."""

import numpy as np
import pytest

from echocast._kernels import long as kernels

X = np.random.default_rng(0).normal(size=1000)


@pytest.mark.parametrize("lag", [1, 7, 600, 2000])
@pytest.mark.parametrize("limit", [None, 0.5])
def test_a_leaky_mean_follows_its_recurrence(lag, limit):
    expected = X.copy()
    for t in range(lag, len(X)):
        pull = np.clip(X[t] - expected[t - lag], -(limit or np.inf), limit)
        expected[t] = expected[t - lag] + pull / min(8, t // lag + 1)
    limits = limit and np.full(len(X), limit)
    np.testing.assert_allclose(kernels.leaky_mean(X, 8, lag, limits), expected, atol=1e-12)


def test_moving_means_and_medians():
    means = [X[max(0, t - 23) : t + 1].mean() for t in range(len(X))]
    np.testing.assert_allclose(kernels.moving_mean(X, 24), means, atol=1e-12)
    medians = [np.median(X[t - 28 : t + 1 : 7]) for t in range(28, len(X))]
    np.testing.assert_array_equal(kernels.moving_median(X, 7)[28:], medians)


def test_the_weighted_gram_matrix():
    features, weights = np.random.default_rng(1).normal(size=(37, 1000)), X**2
    expected = (features * weights) @ features.T
    np.testing.assert_allclose(kernels.weighted_gram(features, weights), expected, atol=1e-9)


def test_only_shocks_without_precedent_are_removed():
    usual = X + 10 * np.sin(np.arange(1000) * np.pi / 12)
    np.testing.assert_array_equal(kernels.remove_shocks(usual, 24), usual)
    bursts = usual + 100 * (np.arange(1000) % 37 == 0)
    np.testing.assert_array_equal(kernels.remove_shocks(bursts, 24), bursts)
    shocked = usual + 1e9 * (np.arange(1000) == 300) + 50 * (np.arange(1000) >= 900)
    np.testing.assert_allclose(kernels.remove_shocks(shocked, 24), usual + 50, atol=3)


@pytest.mark.parametrize("name", ["moving_mean", "moving_median", "remove_shocks"])
def test_odd_arguments_are_safe(name):
    with pytest.raises(ValueError, match="lag"):
        getattr(kernels, name)(X, 0)
    for x in np.empty(0), X[:3], np.full(1000, np.nan), np.where(X > 0, np.inf, -np.inf):
        assert len(getattr(kernels, name)(x, 5)) == len(x)
