"""From raw rows to channels of unit variance, without outliers or plain straight trends."""

import math
from typing import Any

import numpy as np

from .._checks import Array

MOST_OUTLIERS = 5
"""More far values than this are part of the dynamics, as the spikes of a neuron are."""
OUTLIER_RANGES = 3
"""An outlier lies this many ranges beyond the other values, where heavy tails seldom reach."""
TREND_STRETCHES = 16
TREND_SHARE = 0.01
"""A line with less of the variance may be chance, and taking it out would blur an attractor."""
TREND_STRAIGHTNESS = 0.9
"""So may a line with less of the variance between stretches, as in a random walk."""
ROUNDING = 1e-6
"""What varies less than this, in standard deviations, is rounding error."""
CONSTANT = "the series is constant, so it has no dynamics to measure"


def varying_columns(rows: Array) -> list[int]:
    """Those that are not constant. There must be one."""
    # The ends differ in most series, which spares a pass over them.
    columns = [
        c
        for c in range(rows.shape[1])
        if rows[0, c] != rows[-1, c] or (rows[:, c] != rows[0, c]).any()
    ]
    if not columns:
        raise ValueError(CONSTANT)
    return columns


def exact_scale(values: Array) -> float:
    """A power of two that brings the values below 1. It keeps squares in range, and ties tied."""
    return 2.0 ** min(-math.frexp(np.abs(values).max())[1], 1023)


def standardise(rows: Array) -> Array:
    """The channels that vary, one a row, with mean 0 and variance 1."""
    # Halves and ratios first, as the squares of raw values can overflow or underflow.
    channels = np.divide(rows.T, 2, order="C")
    channels -= channels.min(axis=1, keepdims=True)
    ranges = channels.max(axis=1)
    varies = ranges > 0
    if not varies.any():
        raise ValueError(CONSTANT)
    channels = channels[varies] / ranges[varies, None]
    channels -= channels.sum(axis=1, keepdims=True) / len(rows)
    channels /= np.sqrt((channels**2).sum(axis=1, keepdims=True) / len(rows))
    return channels


def clean(rows: Array) -> tuple[Array, dict[str, Any]]:
    """Standardised channels without outliers or straight trends, and a record of what went."""
    channels, changes = standardise(rows), {}
    if np.abs(channels).max() > 5:  # an outlier lies further out, so this only saves time
        rows = rows.copy()
        if count := sum(map(_mend_outliers, rows.T)):
            channels, changes["outliers"] = standardise(rows), count
    if (trending := _has_trend(channels)).any():
        channels[trending] = _without_trend(channels[trending])
        # A channel that was only a line, such as the time, leaves nothing but rounding.
        varies = channels.std(axis=1) > ROUNDING
        if not varies.any():
            return standardise(rows), changes
        return standardise(channels[varies].T), changes | {"detrended": True}
    return channels, changes


def _mend_outliers(values: Array) -> int:
    """Interpolates, in place, over a few values that lie far beyond all the others.

    One code for a missing value, such as -999, would otherwise set every scale.
    """
    ranks = [MOST_OUTLIERS, len(values) - 1 - MOST_OUTLIERS]
    low, high = np.partition(values, ranks)[ranks] / 8
    far = np.abs(values / 8 - (low + high) / 2) > (OUTLIER_RANGES + 0.5) * (high - low)
    if low == high or not 0 < far.sum() <= MOST_OUTLIERS:
        return 0
    values[far] = np.interp(np.flatnonzero(far), np.flatnonzero(~far), values[~far])
    return int(far.sum())


def stretch_means(channels: Array) -> Array:
    """The mean of each channel in each of `TREND_STRETCHES` equal parts."""
    count, length = TREND_STRETCHES, channels.shape[1] // TREND_STRETCHES
    return channels[:, : length * count].reshape(-1, count, length).sum(axis=2) / length


def _has_trend(channels: Array) -> Any:
    """Whether a line explains the means of each channel's stretches."""
    count, means = TREND_STRETCHES, stretch_means(channels)
    place = np.arange(count) - (count - 1) / 2
    explained = (means @ place) ** 2 / (place @ place)
    return explained > np.maximum(TREND_SHARE * count, TREND_STRAIGHTNESS * (means**2).sum(axis=1))


def _without_trend(channels: Array) -> Array:
    time = np.linspace(-1, 1, channels.shape[1])
    # The taper keeps unfinished cycles at the ends from tilting the line.
    weights = time * (1 - time**2) ** 2
    return channels - np.outer((channels * weights).sum(axis=1) / (time * weights).sum(), time)
