"""The delay at the first minimum of the mutual information between a series and its past."""

import math

import numpy as np

from .._checks import Array
from .results import Curve, Estimate
from .state_space import CleanSeries, Times, sample_times

BINS, REACH = 64, 4
"""The histogram spans this many standard deviations on each side at most."""
BLUR = 0.15
"""A plain histogram has minima of its own, so it is blurred: by this many standard deviations,
over the sixth root of the number of pairs, as suits a density of two variables. More would hide
the shallow first minimum of the Lorenz system."""
MAX_PAIRS = 50_000
LAG_STEP = 0.01
"""Lags are tried at this relative spacing: each one up to 100, and a few hundred beyond."""
MIN_RISE = 0.01
"""From a minimum, the curve must rise by this share of its height at lag 0, and by its standard
error. The tail of a noise's curve ripples by less."""


def information_delay(series: CleanSeries) -> Estimate:
    lags = _lags(series)
    times = sample_times(series.rows - lags[-1], MAX_PAIRS)
    information = np.mean([_information(x, times, lags) for x in series.channels], axis=0)
    place, note = _first_minimum(information, len(times)), ""
    if place is None:
        place = int(np.searchsorted(lags, series.lag))
        note = "the mutual information has no clear minimum, so this is by the autocorrelation"
    fitted = slice(place, place + 1)
    curve = Curve(lags.astype(np.float64), information, "lag", "mutual information", fitted)
    settings = {"method": "mutual_information", **series.changes}
    return Estimate("Embedding delay", int(lags[place]), 0, curve, settings, note)


def _lags(series: CleanSeries) -> Times:
    """From 0 to twice the autocorrelation's first zero. Later minima unfold nothing."""
    zero = int(np.argmax(series.autocorrelation < 0))
    last = max(min(2 * zero, series.rows // 3), series.lag)
    spaced = np.geomspace(1, last, 2 + int(math.log(last) / LAG_STEP)).round().astype(np.intp)
    return np.union1d(spaced, [0, series.lag])


def _information(values: Array, times: Times, lags: Times) -> Array:
    """In nats, between the values at `times` and those each lag later."""
    values = values.clip(-REACH, REACH)
    centres = np.linspace(values.min(), values.max(), BINS)
    bins = np.rint((values - centres[0]) / (centres[1] - centres[0])).astype(np.intp)
    blur = np.exp(-0.5 * ((centres[:, None] - centres) / (BLUR * len(times) ** (-1 / 6))) ** 2)
    blur /= blur.sum(axis=0)
    first, information = bins[times] * BINS, []
    for lag in lags:
        counts = np.bincount(first + bins[times + lag], minlength=BINS**2).reshape(BINS, BINS)
        joint = blur @ (counts / len(times)) @ blur.T
        information.append(_entropy(joint.sum(0)) + _entropy(joint.sum(1)) - _entropy(joint))
    return np.array(information)


def _entropy(shares: Array) -> float:
    shares = shares[shares > 0]
    return float(-(shares * np.log(shares)).sum())


def _first_minimum(information: Array, pairs: int) -> int | None:
    """The place of the lowest point before the curve first rises by more than chance."""
    lowest = np.minimum.accumulate(information)
    chance = np.maximum(MIN_RISE * information[0], np.sqrt(np.abs(information) / pairs))
    risen = information - lowest > chance
    return int(information[: risen.argmax()].argmin()) if risen.any() else None
