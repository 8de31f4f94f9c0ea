"""Takes a slow drift out of a series, so that its states recur.

A curve fitted to the values would also follow the slow part of the dynamics, and blur the
attractor. But points with nearly the same steps are nearly the same state, so the gaps between
their values show the drift alone. The drift is the curve that best closes those gaps.
"""

from typing import Any, NamedTuple

import numpy as np

from .._checks import Array
from .cleaning import ROUNDING, stretch_means
from .state_space import CleanSeries, StateSpace, Times, sample_times

PIECES = (16, 8, 4, 2, 1)
"""A curved drift is a cubic spline, of as many pieces as leave `PIECE_PERIODS` in each."""
PIECE_PERIODS = 8
"""A piece with fewer mean periods of what is left could follow the dynamics."""
PLAIN_SHARE = 0.25
"""A drift may be plain to see if this share of the variance lies between stretches."""
MAX_ROUGHNESS = 0.7
"""The squared steps between the means of stretches, over their squares. It is under half of this
for a drift, and 2 for unrelated means, such as a short series has."""
DRIFT_NARROWING = 0.8
"""Taking out a drift must shrink a gap to this share: any curve shrinks half of them a little."""
DRIFT_VOTES = 0.65
"""The share of gaps that a drift must narrow. A jump in level narrows only half."""
MAX_GAP = 0.2
"""The median gap that may remain, in standard deviations. The slow part of a noise is no drift:
without it, the steps still do not fix the values."""
MAX_SWEEPS = 3
"""A curve that crosses its own range more often is a slow cycle, and part of the dynamics."""


def has_plain_drift(series: CleanSeries) -> bool:
    """A quick check that finds all but faint drifts."""
    means = stretch_means(series.channels)
    is_smooth = (np.diff(means) ** 2).sum(axis=1) < MAX_ROUGHNESS * (means**2).sum(axis=1)
    return _has_slow_part(series) and bool("detrended" in series.changes or is_smooth.any())


def without_plain_drift(series: CleanSeries) -> CleanSeries:
    """For measures that are too quick to afford a search for faint drifts."""
    return without_drift(series) if has_plain_drift(series) else series


def without_drift(series: CleanSeries) -> CleanSeries:
    """The series less a curved drift, or else less a straight one, or else as it is."""
    pairs, is_plain = _like_steps(series), _has_slow_part(series)
    for pieces in PIECES:
        # A large drift distorts the steps and the time scales, so a fit to the values goes first.
        rough = series.afresh(_residuals(series.channels, pieces)) if is_plain else series
        if rough.channels.std() < ROUNDING:
            break
        if series.rows >= pieces * PIECE_PERIODS * rough.period:
            found = _without_curve(series, rough, pieces, _like_steps(rough) if is_plain else pairs)
            return found or _without_line(series, pairs)
    return _without_line(series, pairs)


class _Pairs(NamedTuple):
    """Times, those whose next steps are most like theirs, and the squared distances of those."""

    times: Times
    nearest: Times
    distances: Array

    def gaps(self, values: Array) -> Array:
        return values[..., self.times] - values[..., self.nearest]


def _has_slow_part(series: CleanSeries) -> bool:
    slow = (stretch_means(series.channels) ** 2).mean(axis=1) > PLAIN_SHARE
    return "detrended" in series.changes or bool(slow.any())


def _like_steps(series: CleanSeries) -> _Pairs:
    channels, lag = series.channels, series.lag
    steps = series.with_values(channels[:, lag:] - channels[:, :-lag])
    space = StateSpace(steps, max(2, 6 // len(channels)))
    times = space.start_times(0, 1000)
    nearest = space.neighbours(times, 1, space.start_times(0, 20_000))[:, 0]
    return _Pairs(times, nearest, space.squared_distances(times, nearest))


def _without_line(series: CleanSeries, pairs: _Pairs) -> CleanSeries:
    """A line cannot follow the dynamics, so it need only narrow the gaps."""
    channels, rows = series.channels, series.rows
    apart, gaps = pairs.times - pairs.nearest, pairs.gaps(channels)
    trusted = apart * _trust(pairs.distances)
    slopes = gaps @ trusted / (apart @ trusted)
    slopes *= _narrows(gaps, gaps - np.outer(slopes, apart)) & (np.abs(slopes) * rows > ROUNDING)
    level = channels - np.outer(slopes, np.arange(rows) - (rows - 1) / 2)
    if not slopes.any() or level.std() < ROUNDING:
        return series
    return series.with_values(level, detrended=True)


def _without_curve(
    series: CleanSeries, rough: CleanSeries, pieces: int, pairs: _Pairs
) -> CleanSeries | None:
    """`rough` is the series, or what a first spline leaves of it. None if no channel drifts."""
    rows, channels, found = series.rows, series.channels.copy(), False
    apart = _basis(pairs.times, rows, pieces) - _basis(pairs.nearest, rows, pieces)
    for values, first_guess in zip(channels, rough.channels, strict=True):
        weights, gaps = _closing_fit(apart, pairs.gaps(first_guess), pairs.distances)
        if not _narrows(pairs.gaps(values), gaps):
            continue
        level = first_guess - _spline(weights, rows)
        drift, spread = values - level, level.std()
        recurs = np.median(np.abs(gaps)) < MAX_GAP * spread
        is_slow = np.abs(np.diff(drift)).sum() < MAX_SWEEPS * np.ptp(drift)
        if recurs and is_slow and min(spread, drift.std()) > ROUNDING:
            values[:], found = (level - level.mean()) / spread, True
    return series.afresh(channels, detrended=True) if found else None


def _narrows(before: Array, after: Array) -> Any:
    """Whether most gaps shrink, for each channel."""
    return (np.abs(after) < DRIFT_NARROWING * np.abs(before)).mean(axis=-1) > DRIFT_VOTES


def _trust(squared_errors: Array) -> Array:
    """The weight of each pair in a fit."""
    return 1 / (squared_errors + np.median(squared_errors) + 1e-14)


def _closing_fit(apart: Array, gaps: Array, distances: Array) -> tuple[Array, Array]:
    """The weights of the B-splines that best explain the gaps, and the gaps that remain.

    Unlike states can have like steps, so each round trusts the pairs with wide gaps less.
    """
    left = np.zeros_like(gaps)
    for _ in range(4):
        trusted = apart.T * _trust(distances + left**2)
        weights = np.linalg.lstsq(trusted @ apart, trusted @ gaps, rcond=1e-10)[0]
        left = gaps - apart @ weights
    return np.asarray(weights, np.float64), left


def _residuals(channels: Array, pieces: int) -> Array:
    """The channels less their least-squares splines."""
    rows = channels.shape[1]
    times = sample_times(rows, 4000)
    basis = _basis(times, rows, pieces)
    fits = np.linalg.lstsq(basis.T @ basis, basis.T @ channels[:, times].T)[0]
    return channels - [_spline(weights, rows) for weights in fits.T]


def _basis(times: Times, rows: int, pieces: int) -> Array:
    """The value of each B-spline, with a row for each time."""
    first, values = _local_basis(times, rows, pieces)
    basis = np.zeros((len(times), pieces + 3))
    np.put_along_axis(basis, first[:, None] + np.arange(4), np.transpose(values), axis=1)
    return basis


def _spline(weights: Array, rows: int) -> Array:
    """The weighted sum of the B-splines, at every row."""
    first, values = _local_basis(np.arange(rows), rows, len(weights) - 3)
    return sum((weights[first + k] * values[k] for k in range(4)), np.zeros(rows))


def _local_basis(times: Times, rows: int, pieces: int) -> tuple[Times, list[Array]]:
    """The first of the four uniform cubic B-splines that reach each time, and their values."""
    first, rest = np.divmod(times * pieces, rows)
    since = rest / rows
    until = 1 - since
    inner = [4 - 3 * u * u * (2 - u) for u in (since, until)]
    return first, [until * until * until, *inner, since * since * since]
