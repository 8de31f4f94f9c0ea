"""Correlation sums and the correlation dimension."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _kernels
from .._checks import Array, as_numbers, as_series, check_choice, check_int
from .._runtime import thread_count
from .embedding import dimension_of
from .results import Curve, Estimate, slope
from .space import Series, Space, random_pairs, spread

MAX_COUNTED = 50_000
"""Estimates count the pairs of this many points at most, spread over the whole series."""


def correlation_sum(
    points: Any, radii: Any, theiler: int = 0, norm: str = "euclidean", *, n_jobs: int | None = None
) -> Array:
    """For each radius, the share of the pairs i < j - theiler that are at most that far apart.

    `points` has one point a row, and `norm` is "euclidean" or "maximum". The counts are exact, and
    memory is linear in the number of points (Grassberger and Procaccia 1983; Theiler 1986).
    """
    maximum = (
        check_choice("norm", norm, ("euclidean", "maximum", "max", "chebyshev")) != "euclidean"
    )
    theiler = check_int("theiler", theiler, 0)
    rows, limits = as_series("points", points, theiler + 2), as_numbers("radii", radii)
    if not (limits >= 0).all():
        raise ValueError("radii must be zero or more, and not NaN")
    # A power of two changes no comparison, and keeps squared distances in range.
    power = -math.frexp(max(rows.max(), -rows.min()))[1]
    with np.errstate(over="ignore"):
        scaled = np.ldexp(limits.ravel(), power, dtype=np.float64)
    order = np.argsort(scaled)
    counts = np.empty(len(order))
    counts[order] = _kernels.measures.count_pairs(
        (np.ldexp(rows.T, power, order="C"), 1, 1),
        scaled[order],
        theiler,
        maximum,
        thread_count(n_jobs),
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
    """
    series = Series(x, n_jobs).steadied(dim)
    if dim is not None:
        return correlation_dimension_of([series.embed(dim, lag, theiler)])
    unfolded = int(dimension_of(series, lag, theiler).value)
    return correlation_dimension_of(spaces_after(series, unfolded, lag, theiler))


def spaces_after(
    series: Series, unfolded: int, lag: int | None = None, theiler: int | None = None
) -> list[Space]:
    return [series.embed(unfolded + more, lag, theiler) for more in (1, 2, 3)]


@dataclass(frozen=True)
class Sample:
    """Delay vectors whose pairs are counted, one coordinate a row."""

    space: Space
    points: Array
    theiler: int

    @classmethod
    def of(cls, space: Space) -> "Sample":
        times = spread(space.size, MAX_COUNTED)
        return cls(space, space.points(times), math.ceil(space.theiler * len(times) / space.size))

    @property
    def size(self) -> int:
        return self.points.shape[1]

    @property
    def pairs(self) -> int:
        return math.comb(self.size - self.theiler, 2)

    def radius(self, share: float, maximum: bool = False) -> float:
        """About the radius that holds this share of the pairs."""
        first, second = random_pairs(self.size, round(100 / share))
        apart = np.abs(first - second) > self.theiler
        gaps = self.points[:, first[apart]] - self.points[:, second[apart]]
        distances = np.sort(np.linalg.norm(gaps, np.inf if maximum else 2, axis=0))
        return float(np.interp(share * (len(distances) - 1), np.arange(len(distances)), distances))

    def count(self, radii: Array, maximum: bool = False, width: int | None = None) -> Array:
        """The pairs within each radius, in the first `width` coordinates."""
        embedding, threads = (self.points[:width], 1, 1), self.space.series.threads
        counts = _kernels.measures.count_pairs(embedding, radii, self.theiler, maximum, threads)
        return counts.astype(np.float64)


def correlation_dimension_of(spaces: list[Space]) -> Estimate:
    fits = [_fit(Sample.of(space)) for space in spaces]
    defined = sorted((fit for fit in fits if not math.isnan(fit.value)), key=float)
    if not defined:
        return fits[0]
    middle, values = defined[len(defined) // 2], [fit.value for fit in fits]
    note = middle.note
    if (values[-1] - values[0]) > 0.25 * max(1, len(values) - 1):
        note = "no scaling region: the slope grows with the embedding dimension, as for noise"
    error = math.hypot(middle.uncertainty, np.std([fit.value for fit in defined]))
    return replace(middle, uncertainty=error, note=note)


def _fit(sample: Sample) -> Estimate:
    """Fits the stretch, spanning a tenfold rise in pairs, whose local slope varies least."""
    space = sample.space
    floor = 4 * space.series.resolution * math.sqrt(space.width)
    largest = max(sample.radius(min(400 / sample.size, 0.08)), 2 * floor)
    radii = largest * 2 ** (np.arange(-48, 1) / 4)
    radii = radii[radii >= floor]
    counts = sample.count(radii)
    log_r, log_c = np.log(radii[counts > 0]), np.log(counts[counts > 0] / sample.pairs)
    counts = counts[counts > 0]

    def estimate(value: float, error: float, fitted: slice | None, note: str) -> Estimate:
        curve = Curve(log_r, log_c, "log radius", "log correlation sum", fitted)
        return Estimate("Correlation dimension", value, error, curve, space.settings, note)

    if len(counts) == len(radii) and counts[0] == counts[:9][-1] > sample.size:
        return estimate(0, 0, slice(0, 9), "the series repeats a finite set of states")
    local, steps = np.diff(log_c) / np.diff(log_r), np.arange(len(counts))
    ends = np.maximum(np.searchsorted(counts, 10 * counts), steps + 3)
    # Short series may have no tenfold rise above one pair a point; they make do with fewer.
    for least in (sample.size, 10):
        starts = np.flatnonzero((counts >= least) & (ends < len(counts)))
        if len(starts):
            inside = (steps[:-1] >= starts[:, None]) & (steps[:-1] < ends[starts, None])
            slopes = np.where(inside, local, 0)
            wobbles = slopes.std(axis=1, where=inside) / slopes.mean(axis=1, where=inside)
            start, wobble = starts[wobbles.argmin()], float(wobbles.min())
            fitted = slice(start, ends[start] + 1)
            value = float(slope(log_r[fitted], log_c[fitted]))
            note = "no scaling region: the local slope is not constant" if wobble > 0.15 else ""
            return estimate(value, value * wobble, fitted, note)
    return estimate(math.nan, math.nan, None, "no scaling region: too few close pairs")
