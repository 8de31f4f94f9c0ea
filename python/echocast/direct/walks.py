"""Tells a random walk, whose best forecast is its last value."""

import numpy as np
from scipy.special import chdtri

from .._checks import Array

_FEWEST_ROWS = 100  # in fewer, a real pattern may well pass the tests
_CHANCE = 0.01  # that a walk fails one of the tests


def is_random_walk(series: Array, steps: int, lags: int) -> bool:
    """Whether its changes show no drift, no pattern within `lags`, and no pull within `steps`."""
    if len(series) < _FEWEST_ROWS or not (changes := np.diff(np.asarray(series, float))).any():
        return False
    changes /= np.abs(changes).max()
    count, gaps = len(changes), np.arange(1, min(lags, len(series) // 3) + 1)
    products = np.fft.irfft(np.abs(np.fft.rfft(changes, 1 << (2 * count).bit_length())) ** 2)
    scores = products[gaps] / products[0] * count / np.sqrt(count - gaps)
    # Ljung and Box's test, up to each lag in turn.
    if (np.cumsum(scores**2) > chdtri(gaps, _CHANCE)).any():
        return False
    # These weights give the variance ratio, which shows a slow return to the mean.
    weights = np.maximum(1 - gaps / max(steps, 2), 0)
    pull, drift = (weights @ scores) ** 2 / (weights @ weights), changes.sum() ** 2 / products[0]
    return bool(max(pull, drift) < chdtri(1, _CHANCE))
