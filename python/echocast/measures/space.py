"""The state space of a series: standardised channels, their time scales and delay vectors."""

import copy
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._checks import Array, as_series, check_int, check_size
from .._runtime import thread_count
from .cleaning import clean

Times = NDArray[np.intp]

MIN_ROWS = 50
MAX_CHANNELS = 12
MAX_INDEXED = 200_000
"""Longer series are searched at this many times, spread over their whole length."""


def spread(size: int, most: int) -> Times:
    """Up to `most` ascending times below `size`, evenly spread but in step with no period."""
    if size <= most:
        return np.arange(size)
    edges = np.arange(most + 1) * size // most
    return edges[:-1] + (np.random.default_rng(0).random(most) * np.diff(edges)).astype(np.intp)


def random_pairs(size: int, count: int) -> Times:
    """Two rows of `count` times below `size`, the same at every call."""
    return np.random.default_rng(0).integers(size, size=(2, count), dtype=np.intp)


class Series:
    """A checked series, and the time scales from which the default settings follow."""

    def __init__(self, x: Any, n_jobs: int | None = None) -> None:
        self.threads = thread_count(n_jobs)
        self.raw = as_series("x", x, MIN_ROWS)
        self.channels, self.changes = clean(self.raw)
        self.rows = self.channels.shape[1]
        if len(self.channels) > MAX_CHANNELS:
            sample = self.channels[:, spread(self.rows, 2000)]
            axes = np.linalg.svd(sample, full_matrices=False).U[:, :MAX_CHANNELS]
            self.channels = axes.T @ self.channels * math.sqrt(MAX_CHANNELS / len(self.channels))

    def steadied(self, dim: int | None = None) -> "Series":
        """Without a drift too faint for a fitted line to settle, which still adds a dimension.

        Points with nearly the same steps are nearly the same state, but for that drift. A given
        `dim` skips the search, unless there was a trend to take out.
        """
        if dim is not None and "detrended" not in self.changes:
            return self
        steps = self._with(self.channels[:, self.lag :] - self.channels[:, : -self.lag])
        space = steps.embed(max(2, 6 // len(self.channels)))
        times = space.followable(0, 1000)
        nearest = space.neighbours(times, 1, space.followable(0, 20_000))[:, 0]
        distances = space.squared_distances(times, nearest)
        weights = (distances + np.median(distances) + 1e-14) ** -0.5
        apart = (times - nearest) * weights
        gaps = (self.channels[:, times] - self.channels[:, nearest]) * weights
        drift = (gaps * apart).sum(axis=1) / (apart**2).sum()
        # A drift narrows most gaps; one jump in the level would narrow only half of them.
        narrowed = np.abs(gaps - np.outer(drift, apart)) < 0.8 * np.abs(gaps)
        drift *= (narrowed.mean(axis=1) > 0.65) & (np.abs(drift) * self.rows > 1e-6)
        level = self.channels - np.outer(drift, np.arange(self.rows) - (self.rows - 1) / 2)
        if not drift.any() or level.std() < 1e-6:
            return self
        other = self._with(level)
        other.changes = self.changes | {"detrended": True}
        return other

    def _with(self, channels: Array) -> "Series":
        """Other values, with the time scales found so far."""
        other = copy.copy(self)
        other.channels, other.rows = channels, channels.shape[1]
        return other

    @cached_property
    def _power(self) -> Array:
        """The periodogram, averaged over channels and over segments of a power of two rows."""
        length = min(1 << 16, 1 << (self.rows - 1).bit_length())
        starts = range(0, self.rows, length)
        spectra = (np.fft.rfft(self.channels[:, at : at + length], length) for at in starts)
        return sum(((s.real**2 + s.imag**2).sum(axis=0) for s in spectra), np.zeros(1))

    @cached_property
    def period(self) -> float:
        """The reciprocal of the power-weighted mean frequency, in rows."""
        power = self._power
        return float(2 * (len(power) - 1) * power.sum() / (power @ np.arange(len(power))))

    @cached_property
    def autocorrelation(self) -> Array:
        covariance = np.fft.irfft(self._power)
        return covariance[: len(self._power)] / covariance[0]

    @cached_property
    def lag(self) -> int:
        """Where the autocorrelation falls below 1 - 1/e, but a quarter of a period at most."""
        fall = int(np.argmax(self.autocorrelation < 1 - 1 / math.e))
        return max(1, min(fall, round(self.period / 4), self.rows // 50))

    @cached_property
    def resolution(self) -> float:
        """The distance below which rounding, such as a recorder's, hides the dynamics."""
        steps = np.diff(np.sort(self.channels[:, :20_000]))
        return min(max(0.4 * float(steps[steps > 0].min(initial=1)), 1e-7), 0.03)

    def smoothed(self, length: int) -> "Series":
        """The moving average, which has the same exponents and less measurement noise."""
        if length == 1:
            return self
        sums = np.cumsum(self.channels, axis=1)
        return self._with((sums[:, length:] - sums[:, :-length]) / length)

    def embed(self, dim: int, lag: int | None = None, theiler: int | None = None) -> "Space":
        dim = check_int("dim", dim)
        lag = self.lag if lag is None else check_int("lag", lag)
        if theiler is None:
            theiler = min(max(round(self.period), 3 * lag), self.rows // 10)
        return Space(self, dim, lag, check_int("theiler", theiler, 0))


@dataclass(frozen=True)
class Space:
    """Delay vectors: point t holds every channel at t, t + lag, ..., t + (dim - 1) lag."""

    series: Series
    dim: int
    lag: int
    theiler: int

    def __post_init__(self) -> None:
        self.require_rows()
        check_size("the delay vectors", 2 * min(self.size, MAX_INDEXED) * self.width)

    @property
    def window(self) -> int:
        return (self.dim - 1) * self.lag

    @property
    def size(self) -> int:
        return self.series.rows - self.window

    @property
    def width(self) -> int:
        return self.dim * len(self.series.channels)

    @property
    def embedding(self) -> tuple[Array, int, int]:
        return self.series.channels, self.dim, self.lag

    @property
    def settings(self) -> dict[str, Any]:
        return {"dim": self.dim, "lag": self.lag, "theiler": self.theiler, **self.series.changes}

    def spare_rows(self, ahead: int = 0) -> int:
        """The points that can be followed `ahead` steps, less those in one Theiler window."""
        return self.size - ahead - 2 * self.theiler - 1

    def require_rows(self, ahead: int = 0) -> None:
        if (missing := 10 - self.spare_rows(ahead)) > 0:
            rows, horizon = self.series.rows, f", horizon={ahead}" if ahead else ""
            raise ValueError(
                f"x has {rows} rows, but at least {rows + missing} are needed for "
                f"dim={self.dim}, lag={self.lag}, theiler={self.theiler}{horizon}"
            )

    def squared_distances(self, first: Times, second: Times) -> Array:
        return ((self.points(first) - self.points(second)) ** 2).sum(axis=0)

    def points(self, times: Times) -> Array:
        """The points at `times`, one coordinate a row."""
        delayed = [self.series.channels[:, times + k * self.lag] for k in range(self.dim)]
        return np.concatenate(delayed)

    def followable(self, ahead: int, most: int = MAX_INDEXED) -> Times:
        """Up to `most` times whose points can be followed `ahead` steps."""
        self.require_rows(ahead)
        return spread(self.size - ahead, most)

    def neighbours(self, times: Times, count: int, library: Times) -> Times:
        """For each time, the `count` times of `library` with the nearest points."""
        return _kernels.measures.nearest_neighbours(
            self.embedding, library, times, count, self.theiler, self.series.threads
        )
