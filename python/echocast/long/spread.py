"""How far the truth may lie above and below a forecast, given the situation at its origin.

The mean error on each side is log-linear in the recent volatility, its profile at the hour and day
of the target, and where the forecast lies. The quantiles are those of past errors over that mean.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import ndtr, ndtri

from .._checks import Array
from .._kernels import long as kernels
from . import ranges
from .filters import delayed, leaky_mean, moving_mean, smoothed
from .tracks import TINY, Track, Tracks

_SCORES = np.linspace(-3, 3, 25)  # the quantiles that are kept, as scores of a normal law
_MIDDLE = len(_SCORES) // 2
_FLOOR = 0.03  # of the long-run size, added to the others before their logs are taken
_ROUNDS, _MOST_PULL = 5, 8  # of scoring; an error pulls as at most this many times its mean
_RIDGE, _RIDGE_AHEAD, _CARRY = 0.15, 6, 0.9  # as for the profile readout
_HEADROOM = 0.3  # how far a log scale may pass those of the training pairs
_MOST_GROWTH = 0.5  # past the last range, errors grow at most as those of a random walk


class Situation:
    """The features of the spread, as logs of ratios to the series' long-run volatility."""

    def __init__(self, tracks: Tracks) -> None:
        seasons, plain, day = tracks.seasons, tracks.plain, tracks.seasons.base_rows
        self.tracks, self.level = tracks, leaky_mean(tracks.base, 16 * day)
        misses = np.abs(plain - delayed(moving_mean(plain, day), day))
        jumps = np.abs(plain - delayed(plain, 1))
        self.usual = leaky_mean(misses, 64 * day) + TINY
        self.sizes = [
            *(Track(leaky_mean(misses, span)) for span in (3, day, 7 * day)),
            *(Track(leaky_mean(jumps, span)) for span in (4, day, 7 * day)),
            Track(tracks.noise),
        ]
        if seasons.day:
            reach = day // 24 + 1
            profiles = leaky_mean(misses, 24, day), leaky_mean(jumps, 12, day), tracks.daily_misses
            self.sizes += [Track(profile, period=day) for profile in profiles]
            self.sizes.append(Track(smoothed(leaky_mean(misses, 5, day), reach, day), period=day))
        if week := seasons.week:
            profile = smoothed(leaky_mean(misses, 12, week), day // 24 + 1, week)
            self.sizes.append(Track(profile, period=week))

    def read(self, origins: Any, steps: Any, forecasts: Array, known: Array) -> tuple[Array, Array]:
        """The features, as (features, pairs), and the long-run volatility of each pair."""
        usual, base, level = self.usual[origins], self.tracks.base[origins], self.level[origins]
        sizes = np.log(self.tracks.read(self.sizes, origins, steps) / usual + _FLOOR)
        offsets = [forecasts - base, base - level, self.tracks.plain[origins] - base]
        sides = np.tanh(np.array(offsets) / (3 * usual))
        return np.vstack([np.ones(len(usual)), sizes, sides, np.abs(sides), known]), usual


@dataclass
class Spread:
    weights: Array
    """(ranges, the sides below and above, features)."""
    bounds: Array
    """(ranges, sides, the least and the greatest log scale)."""
    scores: Array
    """(ranges, quantiles): of the errors over the scale of their side."""

    @classmethod
    def fit(cls, samples: list[tuple[Array, Array]], optimism: Array, rows: int) -> Self:
        """From each range's features and errors, the latter over the long-run volatility.

        `optimism` says how many times larger the errors are on rows that a fit has not seen.
        """
        weights, bounds, scores = [np.zeros((2, len(samples[0][0])))], [], []
        for number, (design, errors) in enumerate(samples):
            sizes = np.maximum([-errors, errors], 0)
            ridge = _RIDGE + _RIDGE_AHEAD * 2**number / rows
            weights.append(_log_linear(design, sizes, _CARRY * weights[-1], ridge))
            logs = np.einsum("sf,fp->sp", weights[-1], design)
            bounds.append([logs.min(axis=1) - _HEADROOM, logs.max(axis=1) + _HEADROOM])
            ratios = errors / np.exp(np.where(errors < 0, *logs))
            own = np.quantile(ratios, ndtr(_SCORES))
            scores.append((own - own[_MIDDLE]) * optimism[number])
        return cls(np.array(weights[1:]), np.array(bounds).swapaxes(1, 2), np.array(scores))

    def offsets(self, design: Array, steps: Any, probabilities: list[float]) -> Array:
        """Quantiles of the error over the long-run volatility, as (probabilities, steps)."""
        logs = np.einsum("psf,fp->ps", ranges.at_steps(self.weights, steps), design)
        bounds = ranges.at_steps(self.bounds, steps)
        below, above = np.exp(np.clip(logs, bounds[..., 0], bounds[..., 1])).T
        wanted = ndtri(probabilities)
        further = np.maximum(np.abs(wanted) / _SCORES[-1], 1)
        table = np.array([np.interp(wanted, _SCORES, own) * further for own in self.scores])
        ratios = ranges.at_steps(table, steps).T
        return ratios * np.where(ratios < 0, below, above)


def growth(mean_errors: Array, steadiness: float, steps: Any) -> Array:
    """A factor for the steps past the last range.

    Errors go on growing as in the last three ranges, or with the steps if a trend is carried on.
    """
    centres, (early, _, late) = ranges.centres(len(mean_errors)), np.log(mean_errors[-3:] + TINY)
    power = np.clip((late - early) / (centres[-1] - centres[-3]), 0, _MOST_GROWTH)
    return np.exp(max(power, steadiness) * np.maximum(np.log(steps) - centres[-1], 0))


def _log_linear(design: Array, sizes: Array, prior: Array, ridge: float) -> Array:
    """A gamma regression of each row of `sizes`, by Fisher scoring. The first feature is 1."""
    pairs, ridges = design.shape[1], np.r_[0, np.full(len(design) - 1, ridge)]
    inverse = np.linalg.inv(
        kernels.weighted_gram(design, np.full(pairs, 1 / pairs)) + np.diag(ridges)
    )
    weights, sizes = prior.copy(), sizes + TINY
    for _ in range(_ROUNDS):
        ratios = sizes / np.exp(np.einsum("sf,fp->sp", weights, design))
        means = ratios.mean(axis=1, keepdims=True)
        pulls = np.minimum(ratios / means, _MOST_PULL)
        pulls -= pulls.mean(axis=1, keepdims=True)
        weights[:, :1] += np.log(means)
        weights += (
            np.einsum("sp,fp->sf", pulls, design) / pairs + ridges * (prior - weights)
        ) @ inverse
    return weights
