"""The Hurst exponent, by Whittle's likelihood, detrended fluctuations or rescaled ranges."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _kernels
from .._checks import Array, as_series, check_choice
from .cleaning import clean
from .results import Curve, Estimate, slope
from .state_space import power_spectrum

NAME = "Hurst exponent"
MIN_ROWS = 32
WALK_MARGIN = 2
"""A series is a walk if H passes 1 by this many standard errors, or by a quarter."""
MISFIT_SIGMAS = 5
"""A spectrum that misses the model by this many standard deviations does not follow it."""
MIN_FREQUENCIES = 64
"""Dropping an octave from fewer would leave too few to fit."""
MAX_RESIDUAL = 0.1
"""A curve of windows that lies further from its line, in log units, is no power law."""


def hurst_exponent(x: Any, method: str = "whittle") -> Estimate:
    """H: 0.5 for values without memory, more for persistent ones and less for alternating ones.

    - "whittle" fits the spectrum of fractional Gaussian noise (Whittle 1953), over as many of the
      lowest frequencies as follow it. For a walk, such as a price, it gives H of the steps.
    - "dfa" is the growth of detrended fluctuations with the window (Peng and others 1994).
    - "rs" is the growth of the rescaled range, less its small-sample bias (Anis and Lloyd 1976).

    Channels are pooled, each scaled to unit variance.

    Parameters
    ----------
    x : array-like of shape (rows,) or (rows, channels)
        The series.
    method : {"whittle", "dfa", "rs"}, default="whittle"
        As above.

    Returns
    -------
    Estimate
        H, with the spectrum or the statistic of each window size as its curve.

    Examples
    --------
    >>> import echocast as ec
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(5000)
    >>> round(ec.measures.hurst_exponent(noise).value, 1)
    0.5
    """
    check_choice("method", method, ("whittle", "dfa", "rs"))
    channels, changes = clean(as_series("x", x, MIN_ROWS))
    estimate = _of_noise_or_walk(channels) if method == "whittle" else _by_windows(channels, method)
    return replace(estimate, settings=estimate.settings | changes)


def _of_noise_or_walk(channels: Array) -> Estimate:
    estimate = _whittle(channels)
    if not estimate.value >= 1 + min(WALK_MARGIN * estimate.uncertainty, 0.25):
        return replace(estimate, value=min(estimate.value, 1.0))
    steps = _whittle(np.diff(channels))
    note = "; ".join(filter(None, ["of the steps, as the series is a walk", steps.note]))
    settings = {**steps.settings, "differenced": True}
    return replace(steps, value=min(steps.value, 1.0), settings=settings, note=note)


def _noise_spectrum(frequencies: Array, hurst: Array) -> Array:
    """Of fractional Gaussian noise, up to a factor: seven aliases and an integral for the rest."""
    power = -2 * hurst[:, None] - 1
    near = sum(np.abs(frequencies + alias) ** power for alias in range(-3, 4))
    far = sum((3.5 + sign * frequencies) ** (power + 1) for sign in (-1, 1)) / -(power + 1)
    return np.sin(np.pi * frequencies) ** 2 * (near + far)


def _whittle(channels: Array) -> Estimate:
    rows = channels.shape[1]
    power = power_spectrum(channels)[1:] / rows + 1e-24
    # Bands a tenth of an octave wide lose nothing, and make the fit's cost independent of length.
    edges = np.unique((2 ** np.arange(0, math.log2(len(power) + 0.5), 0.1)).astype(int)) - 1
    sizes = np.diff(edges, append=len(power))
    frequencies, power = (edges + (sizes + 1) / 2) / rows, np.add.reduceat(power, edges) / sizes
    grid = np.linspace(0.005, 1.495, 150)  # past 1, the spectrum is that of a walk
    model = _noise_spectrum(frequencies, grid)

    # Short memory and cycles bend the spectrum; the top octave goes until they are out of it.
    for bands in range(len(sizes), 0, -10):
        weights, ratios = sizes[:bands], power[:bands] / model[:, :bands]
        ratios /= np.average(ratios, axis=1, weights=weights)[:, None]
        deviance = -2 * (np.log(ratios) * weights).sum(axis=1)
        fits = _follows_model(ratios[deviance.argmin()], weights)
        if fits or weights.sum() < MIN_FREQUENCIES:
            break
    best = int(np.clip(deviance.argmin(), 1, len(grid) - 2))
    before, at, after = deviance[best - 1 : best + 2]
    step, bend = grid[1] - grid[0], max(before - 2 * at + after, 1e-12)
    value = float(np.clip(grid[best] + step * (before - after) / (2 * bend), 0, 1.5))
    error = min(step * math.sqrt(2 / bend), 0.5)
    note = "" if fits else "no scaling region: the spectrum follows no power law"
    if power[:bands].max() < 1e-20:
        value, error, note = math.nan, math.nan, "nothing varies at low frequencies"
    curve = Curve(np.log(frequencies), np.log(power), "log frequency", "log power", slice(0, bands))
    return Estimate(NAME, value, error, curve, {"method": "whittle", "differenced": False}, note)


def _follows_model(ratios: Array, weights: Array) -> bool:
    """Whether the ratios of power to model differ between octaves by no more than chance."""
    octaves = np.unique(np.log2(np.cumsum(weights)).astype(int), return_index=True)[1]
    sizes = np.add.reduceat(weights, octaves)
    deviance = -2 * sizes @ np.log(np.add.reduceat(ratios * weights, octaves) / sizes)
    return bool(deviance < len(sizes) + MISFIT_SIGMAS * math.sqrt(2 * len(sizes)))


def _by_windows(channels: Array, method: str) -> Estimate:
    rows = channels.shape[1]
    sizes = np.unique(np.geomspace(8, max(16, rows // 8), 16).round().astype(int))
    statistics = [_kernels.measures.window_statistics(channels, size) for size in sizes]
    ranges, fluctuations = np.transpose(statistics)
    # Both are divided by their shortfall for white noise in small windows.
    if method == "dfa":
        label, heights = "log fluctuation", fluctuations / np.sqrt(1 - 4 / sizes**2)
    else:
        label, heights = "log corrected R/S", ranges / [_white_noise_range(size) for size in sizes]
    log_size, log_y = np.log(sizes), np.log(np.maximum(heights, 1e-12))
    value = float(slope(log_size, log_y))
    residual = np.std(log_y - value * log_size)
    # Windows of different sizes share their data, so residuals alone understate the error.
    error = math.hypot(residual / log_size.std() / 2, 1 / math.sqrt(rows))
    note = "no scaling region: the curve is not straight" if residual > MAX_RESIDUAL else ""
    curve = Curve(log_size, log_y, "log window", label, slice(0, len(sizes)))
    return Estimate(NAME, value, error, curve, {"method": method, "differenced": False}, note)


def _white_noise_range(size: int) -> float:
    """The expected R/S of white noise (Anis and Lloyd 1976), over the root of the window's size."""
    steps = np.arange(1, size)
    gammas = math.exp(math.lgamma((size - 1) / 2) - math.lgamma(size / 2))
    return float(gammas * np.sqrt((size - steps) / steps).sum() / math.sqrt(math.pi * size))
