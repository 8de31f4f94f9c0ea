"""Causal filters of a series: each output is made of the rows up to its own."""

import numpy as np

from .._checks import Array
from .._kernels import long as kernels

leaky_mean, moving_mean = kernels.leaky_mean, kernels.moving_mean
moving_median = kernels.moving_median


def delayed(x: Array, lag: int) -> Array:
    """x as it was `lag` rows earlier. The first rows stand for themselves."""
    return np.concatenate([x[:lag], x[:-lag]])


def smoothed(profile: Array, reach: int, period: int) -> Array:
    """The mean over `reach` phases each way. The later ones come from the cycle before."""
    later = delayed(moving_mean(profile, reach), max(period - reach, 1))
    return ((reach + 1) * moving_mean(profile, reach + 1) + reach * later) / (2 * reach + 1)
