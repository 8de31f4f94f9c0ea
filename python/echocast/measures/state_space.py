"""The state space of a series: its cleaned channels, their time scales and delay vectors."""

import copy
import math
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
"""A shorter series has no room for a lag of one row: see `CleanSeries.lag`."""
MIN_SPARE_ROWS = 10
"""Each point needs some others, outside its Theiler window, to choose its neighbours from."""
MAX_CHANNELS = 12
"""A k-d tree is slow in more dimensions, so wider series keep their principal components."""
MAX_INDEXED = 200_000
"""Longer series are searched at this many times, spread over their whole length."""
MAX_RESOLUTION = 0.03
"""Values further apart than this, in standard deviations, are distinct states and not rounding."""


def sample_times(size: int, most: int) -> Times:
    """Up to `most` ascending times below `size`, evenly spread but in step with no period."""
    if size <= most:
        return np.arange(size)
    edges = np.arange(most + 1) * size // most
    return edges[:-1] + (np.random.default_rng(0).random(most) * np.diff(edges)).astype(np.intp)


def random_pairs(size: int, count: int) -> Times:
    """Two rows of `count` times below `size`, the same at every call."""
    return np.random.default_rng(0).integers(size, size=(2, count), dtype=np.intp)


def power_spectrum(channels: Array, length: int | None = None) -> Array:
    """The squared amplitude at each frequency, as a mean over the channels."""
    spectrum = np.fft.rfft(channels, length)
    return (spectrum.real**2 + spectrum.imag**2).mean(axis=0)


class CleanSeries:
    """A checked and cleaned series, and the time scales from which the default settings follow."""

    def __init__(self, x: Any, n_jobs: int | None = None, min_rows: int = MIN_ROWS) -> None:
        self.threads = thread_count(n_jobs)
        self.raw = as_series("x", x, min_rows)
        self.channels, self.changes = clean(self.raw)
        self.rows = self.channels.shape[1]
        if len(self.channels) > MAX_CHANNELS:
            sample = self.channels[:, sample_times(self.rows, 2000)]
            axes = np.linalg.svd(sample, full_matrices=False).U[:, :MAX_CHANNELS]
            self.channels = axes.T @ self.channels * math.sqrt(MAX_CHANNELS / len(self.channels))

    def with_values(self, channels: Array, **changes: Any) -> "CleanSeries":
        """Other values, with the time scales found so far."""
        other = copy.copy(self)
        other.channels, other.rows = channels, channels.shape[1]
        other.changes = self.changes | changes
        return other

    def afresh(self, channels: Array, **changes: Any) -> "CleanSeries":
        """Other values, with time scales of their own."""
        other = self.with_values(channels, **changes)
        for name in ("_power", "period", "autocorrelation", "lag", "resolution"):
            vars(other).pop(name, None)
        return other

    @cached_property
    def _power(self) -> Array:
        """The periodogram, summed over segments of a power of two rows."""
        length = min(1 << 16, 1 << (self.rows - 1).bit_length())
        segments = (self.channels[:, at : at + length] for at in range(0, self.rows, length))
        return sum((power_spectrum(segment, length) for segment in segments), np.zeros(1))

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
        """Where the autocorrelation falls below 1 - 1/e.

        A slow component delays that, so the lag is at most a quarter of the mean period, and short
        enough to fit `MIN_ROWS` times in the series.
        """
        fall = int(np.argmax(self.autocorrelation < 1 - 1 / math.e))
        return max(1, min(fall, round(self.period / 4), self.rows // MIN_ROWS))

    @cached_property
    def resolution(self) -> float:
        """The distance below which rounding, such as a recorder's, hides the dynamics.

        Two values rounded to steps of 1 have a gap that is wrong by 0.4, as a root mean square.
        """
        steps = np.diff(np.sort(self.channels[:, :20_000]))
        return min(max(0.4 * float(steps[steps > 0].min(initial=1)), 1e-7), MAX_RESOLUTION)


class StateSpace:
    """Delay vectors: point t holds every channel at t, t + lag, ..., t + (dim - 1) lag.

    Points within `theiler` rows lie on one stretch of orbit, and do not count as neighbours. By
    default that is a mean period, or three lags if those are longer, up to a tenth of the series.
    """

    def __init__(
        self, series: CleanSeries, dim: int, lag: int | None = None, theiler: int | None = None
    ) -> None:
        self.series, self.dim = series, check_int("dim", dim)
        self.lag = series.lag if lag is None else check_int("lag", lag)
        if theiler is None:
            theiler = min(max(round(series.period), 3 * self.lag), series.rows // 10)
        self.theiler = check_int("theiler", theiler, 0)
        self.window = (self.dim - 1) * self.lag
        self.size = series.rows - self.window
        self.width = self.dim * len(series.channels)
        self.vectors = series.channels, self.dim, self.lag  # as the kernels take them
        self.settings = dict(dim=self.dim, lag=self.lag, theiler=self.theiler, **series.changes)
        self._require_rows(0)
        check_size("the delay vectors", 2 * min(self.size, MAX_INDEXED) * self.width)

    def spare_rows(self, ahead: int = 0) -> int:
        """The points that can be followed `ahead` steps, less those in one Theiler window."""
        return self.size - ahead - 2 * self.theiler - 1

    def _require_rows(self, ahead: int) -> None:
        if (missing := MIN_SPARE_ROWS - self.spare_rows(ahead)) > 0:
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

    def start_times(self, ahead: int, most: int = MAX_INDEXED) -> Times:
        """Up to `most` times whose points can be followed `ahead` steps."""
        self._require_rows(ahead)
        return sample_times(self.size - ahead, most)

    def neighbours(self, times: Times, count: int, library: Times) -> Times:
        """For each time, the `count` times of `library` with the nearest points."""
        return _kernels.measures.nearest_neighbours(
            self.vectors, library, times, count, self.theiler, self.series.threads
        )
