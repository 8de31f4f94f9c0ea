"""Signs that a series follows a rule, each measured against what noise would give."""

import math
from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._checks import Array
from .cleaning import clean
from .divergence_curve import DivergenceCurve
from .state_space import MAX_CHANNELS, CleanSeries, StateSpace, sample_times
from .surrogates import amplitude_adjusted, normal_scores

SURROGATES, TESTED_VALUES, TESTED_CHANNELS = 19, 4096, 4
"""These bound the cost of a comparison with surrogates."""
MIN_ASYMMETRY = 3.5
"""In root mean squares of the surrogates' asymmetry. One linear noise in 400 has more."""
MIN_GAIN_RATIO, MIN_GAIN = 5, 0.1
"""Surrogates of smooth noise are rougher than it is, so it gains up to four times what they do.
And a long series shows gains too small to matter, as from one jump in level."""
SWING = 0.5
"""A rise or a fall counts once it passes this many standard deviations, so jitter makes none."""
MIN_CYCLES = 8
"""Fewer have too few orders to tell theirs from chance."""
MAX_TYPICAL_CHANGE = 0.5
"""The median size of a Gaussian change is 0.67 standard deviations. Rests bring it far lower."""
MAX_MAP_SCATTER = 0.5
"""In noise and in pulses, the successors of like values differ by a typical step or more."""


def unexplained_share(curve: DivergenceCurve) -> float:
    """The share of a linear forecast's squared error that the errors of neighbours do not explain.

    A linear Gaussian process, however smooth or persistent, has errors that are independent of the
    past, so its share is above 1. Low-dimensional determinism brings it near 0.
    """
    space = curve.space
    steps = np.unique(np.minimum(space.lag * np.array([1, 2, 4]), curve.horizon))
    groups = np.column_stack([curve.times, curve.nearest])[sample_times(len(curve.times), 500)]
    times = groups.ravel()
    inputs = np.vstack([space.points(times), np.ones(len(times))])
    ahead = space.series.channels[:, times + space.window + steps[:, None]].reshape(-1, len(times))
    weights = np.linalg.lstsq(inputs @ inputs.T, inputs @ ahead.T)[0]
    errors = (ahead - weights.T @ inputs).reshape(-1, len(steps), *groups.shape)
    left = (errors[..., 0] - errors[..., 1:].mean(axis=-1)) ** 2
    shares = (left.mean(axis=(0, 2)) + 1e-12) / ((errors**2).mean(axis=(0, 2, 3)) + 1e-12)
    return float(shares.min())


class CycleOrder(NamedTuple):
    """The error in foretelling how long each cycle lasts, over that for shuffled cycles."""

    ratio: float
    chance: float
    """The standard deviation of that ratio among the shuffles."""


def cycle_order(space: StateSpace) -> CycleOrder | None:
    """Whether cycles that start from like states last alike. None if there are too few.

    A pulse has a shape, so its rows follow from each other as in chaos. But if pulses come at
    random, nothing foretells the next, and shuffling them loses nothing (after Theiler 1995).
    """
    changes = _changes(space.series)
    swings = np.flatnonzero(np.abs(changes) > SWING)
    falls = swings[1:][np.diff(np.sign(changes[swings])) < 0]
    falls = falls[falls + space.series.lag >= space.window]
    if len(falls) <= MIN_CYCLES:
        return None
    # Between rows, as the cycles of a map may all last the same whole number of them.
    times = falls - (changes[falls] + SWING) / (changes[falls] - changes[falls - 1])
    starts = falls[:-1] + space.series.lag - space.window
    random = np.random.default_rng(0)
    ties = 1e-9 * random.random(min(len(starts), TESTED_VALUES))  # else ranked by their time
    starts = starts[:TESTED_VALUES]
    ranks = np.argsort(np.argsort(np.diff(times)[:TESTED_VALUES] + ties))
    # Each cycle is a stretch of orbit of its own, so only the start itself is no neighbour.
    cycles = StateSpace(space.series, space.dim, space.lag, theiler=0)
    nearest = np.searchsorted(starts, cycles.neighbours(starts, 1, starts)[:, 0])
    shuffles = random.permuted(np.tile(ranks, (SURROGATES, 1)), axis=1)
    orders = np.vstack([ranks, shuffles])
    errors = np.abs(orders - orders[:, nearest]).mean(axis=1)
    return CycleOrder(errors[0] / errors[1:].mean(), errors[1:].std() / errors[1:].mean())


def is_intermittent(series: CleanSeries) -> bool:
    """Whether the series rests for much of the time, and moves in bursts."""
    return bool(np.median(np.abs(_changes(series))) < MAX_TYPICAL_CHANGE)


def follows_a_map(series: CleanSeries) -> bool:
    """Whether each value fixes the next. It goes by ranks, which no steep slope can distort."""
    order = np.argsort(series.channels[0, :TESTED_VALUES], kind="stable")
    ranks = np.argsort(order)
    scatter = np.abs(np.diff(ranks[order[order < len(order) - 1] + 1])).mean()
    return bool(scatter < MAX_MAP_SCATTER * np.abs(np.diff(ranks)).mean())


def differs_from_linear_noise(series: CleanSeries) -> bool:
    """Whether it is less reversible in time than its surrogates, or more nonlinear.

    This needs no close neighbours, so it also works where the dynamics have many dimensions.
    """
    # Principal components mix many channels, which makes them all but Gaussian.
    channels = clean(series.raw)[0] if series.raw.shape[1] > MAX_CHANNELS else series.channels
    channels = channels[:TESTED_CHANNELS, :: max(1, series.lag // 2)]
    scores = normal_scores(channels[:, : TESTED_VALUES // len(channels)])
    random = np.random.default_rng(0)
    surrogates = [amplitude_adjusted(scores, random) for _ in range(SURROGATES)]

    def by_chance(statistic: Callable[[Array], float]) -> float:
        return float(np.mean([statistic(each) for each in surrogates]))

    if _asymmetry(scores) > MIN_ASYMMETRY**2 * by_chance(_asymmetry):
        return True
    gain = cubic_gain(scores)
    return gain > MIN_GAIN and gain > MIN_GAIN_RATIO * by_chance(cubic_gain)


def _changes(series: CleanSeries) -> Array:
    """Of the first channel over one lag, in their standard deviations."""
    changes = series.channels[0, series.lag :] - series.channels[0, : -series.lag]
    return changes / max(changes.std(), 1e-12)


def _asymmetry(channels: Array) -> float:
    """The squared skewness of the steps, which is zero if rises mirror falls."""
    steps = np.diff(channels)
    squares = steps**2
    return float(np.mean((squares * steps).mean(axis=1) ** 2 / (squares.mean(axis=1) ** 3 + 1e-30)))


def cubic_gain(channels: Array, over_mean: bool = False) -> float:
    """The log of the factor by which products of three lags cut the squared error of seven lags.

    With `over_mean`, it is the factor by which all these terms cut the error of the mean.
    """
    gains = []
    for values in channels:
        *lags, ahead = sliding_window_view(values, 8).T
        linear = [np.ones(len(ahead)), *lags]
        groups = (
            group for size in (2, 3) for group in combinations_with_replacement(lags[-3:], size)
        )
        terms = np.array([*linear, *map(math.prod, groups), ahead])
        # The last row of the factor splits the target's squares among the terms, in their order.
        parts = np.linalg.cholesky(terms @ terms.T + 1e-6 * np.eye(len(terms)))[-1] ** 2
        gains.append(math.log(parts[1 if over_mean else len(linear) :].sum() / parts[-1]))
    return float(np.mean(gains))
