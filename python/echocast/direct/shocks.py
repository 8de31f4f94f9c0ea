"""Shocks, which are taken out before lags are read: blips that passed, and shifts of level.

Least squares would let one of them rule the weights, and a forecast made soon after it would swing.
"""

from typing import Any

import numpy as np

from .._checks import Array
from .._kernels import auto as kernels

_CYCLES = 3  # in two, a shift of level looks like a season


def without_shocks(rows: Any, limits: Array) -> Array:
    """The rows as `AutoForecaster` cleans them, in the channels where a step passes `limits`."""
    steps = np.diff(rows, axis=0)
    if not (is_abrupt := np.abs(steps, out=steps) > limits).any():
        return rows
    rows = np.array(rows, float)
    for channel in np.flatnonzero(is_abrupt.any(axis=0)):
        series = np.ascontiguousarray(rows[:, channel])
        # A large shock hides the seasons, and without them a peak would pass for a shock.
        rows[:, channel] = _cleaned(series, _seasons(series) or _seasons(_cleaned(series, [])))
    return rows


def _seasons(series: Array) -> list[int]:
    return [own for own in kernels.find_seasons(series, []) if _CYCLES * own <= len(series)]


def _cleaned(series: Array, seasons: list[int]) -> Array:
    return kernels.without_shocks(series, seasons).values
