"""Correlation sums and the correlation dimension."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _kernels
from .._checks import Array, as_numbers, as_series, check_choice, check_int
from .._runtime import thread_count
from .cleaning import exact_scale
from .embedding import Embedding
from .results import Curve, Estimate, slope
from .state_space import CleanSeries, StateSpace, random_pairs, sample_times

MAX_COUNTED = 50_000
"""Estimates count the pairs of this many points at most, spread over the whole series."""
MAX_PAIR_SHARE = 0.08
"""A radius that holds more of the pairs meets the edge of the attractor, which flattens C(r)."""
MIN_RADIUS = 4
"""In units of the series' resolution. Below it, C(r) shows the steps of the rounding."""
MIN_SLOPES = 3
"""Fewer local slopes cannot show whether a stretch of the curve is straight."""
MAX_SLOPE_SCATTER = 0.15
"""A stretch whose local slopes scatter by more of their mean is no scaling region."""
MIN_RADIUS_RATIO = 1.9
"""The radii of a scaling region must about double: any curve is straight over a short stretch."""
MAX_SLOPE_GAIN = 0.25
"""Each added delay raises the slope of noise by nearly 1, and that of an attractor by nothing."""


def correlation_sum(
    points: Any, radii: Any, theiler: int = 0, norm: str = "euclidean", *, n_jobs: int | None = None
) -> Array:
    """For each radius, the share of the pairs i < j - theiler that are at most that far apart.

    The counts are exact, and memory is linear in the number of points (Grassberger and Procaccia
    1983; Theiler 1986).

    Parameters
    ----------
    points : array-like of shape (rows,) or (rows, coordinates)
        One point a row, used as given.
    radii : float or array-like
        Distances of zero or more, in any order.
    theiler : int, default=0
        Pairs within this many rows are left out.
    norm : {"euclidean", "maximum"}, default="euclidean"
        The distance. "max" and "chebyshev" also name the second.
    n_jobs : int, optional
        Threads; by default, all usable cores.

    Returns
    -------
    ndarray
        The shares, in the shape of `radii`.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.measures.correlation_sum([0, 1, 2, 4, 8], [1, 4]).tolist()
    [0.2, 0.7]
    """
    check_choice("norm", norm, ("euclidean", "maximum", "max", "chebyshev"))
    theiler = check_int("theiler", theiler, 0)
    rows, limits = as_series("points", points, theiler + 2), as_numbers("radii", radii)
    if not (limits >= 0).all():
        raise ValueError("radii must be zero or more, and not NaN")
    scale = exact_scale(rows)
    with np.errstate(over="ignore"):
        scaled = np.multiply(limits.ravel(), scale, dtype=np.float64)
    order = np.argsort(scaled)
    counts = np.empty(len(order))
    vectors = np.multiply(rows.T, scale, order="C"), 1, 1
    counts[order] = _kernels.measures.count_pairs(
        vectors, scaled[order], theiler, norm != "euclidean", thread_count(n_jobs)
    )
    return counts.reshape(limits.shape) / math.comb(len(rows) - theiler, 2)


def correlation_dimension(
    x: Any,
    *,
    dim: int | None = None,
    lag: int | None = None,
    theiler: int | None = None,
    n_jobs: int | None = None,
) -> Estimate:
    """D2, the slope of log C(r) against log r (Grassberger and Procaccia 1983).

    It is fitted where the curve is straightest. Without `dim`, it is the median over the three
    dimensions after the embedding dimension. For points that are states already, pass `dim=1`.

    Parameters
    ----------
    x : array-like of shape (rows,) or (rows, channels)
        The series.
    dim : int, optional
        The delays of each channel; by default, chosen by false nearest neighbours.
    lag : int, optional
        The rows between delays; by default, `embedding_delay`.
    theiler : int, optional
        Points within this many rows are no neighbours; by default, about a mean period.
    n_jobs : int, optional
        Threads; by default, all usable cores.

    Returns
    -------
    Estimate
        D2, with log C(r) against log r as its curve.

    Examples
    --------
    >>> import echocast as ec
    >>> x = ec.datasets.henon(5000)[:, 0]
    >>> round(ec.measures.correlation_dimension(x).value, 1)
    1.2
    """
    return correlation_dimension_of(Embedding(CleanSeries(x, n_jobs), dim, lag, theiler))


def correlation_dimension_of(embedding: Embedding) -> Estimate:
    extras = (1, 2, 3) if embedding.dim is None else (0,)
    fits = [_straightest_fit(embedding.space(extra)) for extra in extras]
    defined = sorted((fit for fit in fits if not math.isnan(fit.value)), key=float)
    if not defined:
        return fits[0]
    middle = defined[len(defined) // 2]
    note = middle.note
    if fits[-1].value - fits[0].value > MAX_SLOPE_GAIN * (len(fits) - 1):
        note = "no scaling region: the slope grows with the embedding dimension, as for noise"
    error = math.hypot(middle.uncertainty, np.std([fit.value for fit in defined]))
    return replace(middle, uncertainty=error, note=note)


class PairCounter:
    """Counts the close pairs in a sample of delay vectors, or in their first `width` values."""

    def __init__(self, space: StateSpace) -> None:
        times = sample_times(space.size, MAX_COUNTED)
        self.points, self.size, self.threads = space.points(times), len(times), space.series.threads
        self.theiler = math.ceil(space.theiler * self.size / space.size)
        self.pairs = math.comb(self.size - self.theiler, 2)

    def radius(self, share: float, maximum: bool = False, width: int | None = None) -> float:
        """About the radius that holds this share of the pairs."""
        first, second = random_pairs(self.size, round(100 / share))
        apart = np.abs(first - second) > self.theiler
        gaps = self.points[:width, first[apart]] - self.points[:width, second[apart]]
        distances = np.sort(np.linalg.norm(gaps, np.inf if maximum else 2, axis=0))
        return float(np.interp(share * (len(distances) - 1), np.arange(len(distances)), distances))

    def count(self, radii: Array, maximum: bool = False, width: int | None = None) -> Array:
        """The pairs within each radius."""
        vectors = self.points[:width], 1, 1
        counts = _kernels.measures.count_pairs(vectors, radii, self.theiler, maximum, self.threads)
        return counts.astype(np.float64)


def _straightest_fit(space: StateSpace) -> Estimate:
    """Fits the stretch, spanning a tenfold rise in pairs, whose local slope varies least."""
    counter = PairCounter(space)
    floor = MIN_RADIUS * space.series.resolution * math.sqrt(space.width)
    largest = max(counter.radius(min(400 / counter.size, MAX_PAIR_SHARE)), 2 * floor)
    radii = largest * 2 ** (np.arange(-48, 1) / 4)
    radii = radii[radii >= floor]
    counts = counter.count(radii)
    log_r, log_c = np.log(radii[counts > 0]), np.log(counts[counts > 0] / counter.pairs)
    counts = counts[counts > 0]

    def estimate(value: float, error: float, fitted: slice | None, note: str) -> Estimate:
        curve = Curve(log_r, log_c, "log radius", "log correlation sum", fitted)
        return Estimate("Correlation dimension", value, error, curve, space.settings, note)

    # No pair is added as the radius grows fourfold, so the close pairs are exact repeats.
    if len(counts) == len(radii) and counts[0] == counts[:9][-1] > counter.size:
        return estimate(0, 0, slice(0, 9), "the series repeats a finite set of states")
    local, steps = np.diff(log_c) / np.diff(log_r), np.arange(len(counts))
    ends = np.maximum(np.searchsorted(counts, 10 * counts), steps + MIN_SLOPES)
    # Short series may have no tenfold rise above one pair a point; they make do with fewer.
    for least in (counter.size, 10):
        starts = np.flatnonzero((counts >= least) & (ends < len(counts)))
        if len(starts):
            inside = (steps[:-1] >= starts[:, None]) & (steps[:-1] < ends[starts, None])
            slopes = np.where(inside, local, 0)
            scatters = slopes.std(axis=1, where=inside) / slopes.mean(axis=1, where=inside)
            start, scatter = starts[scatters.argmin()], float(scatters.min())
            fitted = slice(start, ends[start] + 1)
            value = float(slope(log_r[fitted], log_c[fitted]))
            note = ""
            if scatter > MAX_SLOPE_SCATTER:
                note = "no scaling region: the local slope is not constant"
            elif np.ptp(log_r[fitted]) < math.log(MIN_RADIUS_RATIO):
                note = "no scaling region: the fitted radii span less than a factor of two"
            return estimate(value, value * scatter, fitted, note)
    return estimate(math.nan, math.nan, None, "no scaling region: too few close pairs")
