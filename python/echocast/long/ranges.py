"""Ranges of steps ahead. Each has its own weights, and the steps between two get a mix."""

from typing import Any

import numpy as np

from .._checks import Array

_RECENCY = 1.7  # the density of origins grows as time to the power of this, less one


def centres(count: int) -> Array:
    """The log of the middle step of each range. Range k holds the steps from 2^k to 2^(k+1) - 1."""
    first = 2.0 ** np.arange(count)
    return np.log(first * (2 * first - 1)) / 2


def at_steps(table: Array, steps: Any) -> Array:
    """From a row for each range to one for each step. Past the last range, its row holds."""
    place = np.interp(np.log(steps), centres(len(table)), np.arange(len(table)))
    below = place.astype(int)
    share = (place - below).reshape(-1, *[1] * (table.ndim - 1))
    return (1 - share) * table[below] + share * table[np.minimum(below + 1, len(table) - 1)]


def sample(number: int, first: int, end: int, count: int) -> tuple[Any, Any]:
    """Origins, in order of time, and steps of one range, within the rows from `first` to `end`."""
    random, least = np.random.default_rng(number), 1 << number
    steps = random.integers(least, 2 * least, count)
    times = ((np.arange(count) + random.random(count)) / count) ** (1 / _RECENCY)
    return first + (times * (end - steps - first)).astype(int), steps
