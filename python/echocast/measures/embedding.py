"""The delay and the dimension that unfold a series."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from .._checks import check_choice, check_int
from .drift import without_drift, without_plain_drift
from .information import information_delay
from .results import Curve, Estimate
from .state_space import CleanSeries, StateSpace

MAX_DIM = 8
FALSE_RATIO = 10
"""A neighbour is false if the next delay parts it by this many times its distance."""
FALSE_DISTANCE = 2
"""Or by this many standard deviations: in noise even the nearest neighbours are far."""
NEGLIGIBLE_SHARE = 0.01
"""Fewer false neighbours than this are chance, and so is a smaller gain from one more delay."""


def embedding_delay(x: Any, method: str = "autocorrelation") -> Estimate:
    """The lag between delay coordinates, in rows.

    Parameters
    ----------
    x : array-like of shape (rows,) or (rows, channels)
        The series. The curves of several channels are averaged.
    method : {"autocorrelation", "mutual_information"}, default="autocorrelation"
        "autocorrelation" is the first lag at which that falls below 1 - 1/e (Rosenstein, Collins
        and De Luca 1993), capped at a quarter of the mean period and a fiftieth of the series.
        The other measures use this lag. "mutual_information" is the first minimum of the
        information that values a lag apart share (Fraser and Swinney 1986). If there is none, as
        for maps and most noise, the autocorrelation gives the lag and the note says so.

    Returns
    -------
    Estimate
        The lag, with the autocorrelation, or the mutual information in nats, as its curve.

    Examples
    --------
    >>> import echocast as ec
    >>> x = ec.datasets.lorenz63(20_000, dt=0.01)[:, 0]
    >>> ec.measures.embedding_delay(x, "mutual_information")
    Embedding delay: 16
    """
    check_choice("method", method, ("autocorrelation", "mutual_information"))
    series = without_plain_drift(CleanSeries(x))
    return embedding_delay_of(series) if method == "autocorrelation" else information_delay(series)


def embedding_delay_of(series: CleanSeries) -> Estimate:
    shown = series.autocorrelation[: max(10, 8 * series.lag)]
    fitted = slice(series.lag, series.lag + 1)
    curve = Curve(np.arange(len(shown), dtype=float), shown, "lag", "autocorrelation", fitted)
    settings = {"mean_period": series.period, **series.changes}
    return Estimate("Embedding delay", series.lag, 0, curve, settings)


def embedding_dimension(
    x: Any,
    *,
    lag: int | None = None,
    theiler: int | None = None,
    max_dim: int = MAX_DIM,
    n_jobs: int | None = None,
) -> Estimate:
    """The delays of each channel that unfold the attractor, by false nearest neighbours.

    A neighbour is false if the next delay parts it by over ten times its distance, or by over two
    standard deviations (Kennel, Brown and Abarbanel 1992). The value is the first dimension with
    under 1% of them or, failing that, the first within one percentage point of the least share.

    Parameters
    ----------
    x : array-like of shape (rows,) or (rows, channels)
        The series.
    lag : int, optional
        The rows between delays; by default, `embedding_delay`.
    theiler : int, optional
        Points within this many rows are no neighbours; by default, about a mean period.
    max_dim : int, default=8
        The most delays to try.
    n_jobs : int, optional
        Threads; by default, all usable cores.

    Returns
    -------
    Estimate
        The dimension, with the share of false neighbours in each as its curve.

    Examples
    --------
    >>> import echocast as ec
    >>> x = ec.datasets.henon(5000)[:, 0]
    >>> ec.measures.embedding_dimension(x).value
    2
    """
    return Embedding(CleanSeries(x, n_jobs), None, lag, theiler, max_dim).false_neighbours


class Embedding:
    """A series and the settings that unfold it. Measures share one, so each search runs once."""

    def __init__(
        self,
        series: CleanSeries,
        dim: int | None = None,
        lag: int | None = None,
        theiler: int | None = None,
        max_dim: int = MAX_DIM,
    ) -> None:
        self.series = without_drift(series) if dim is None else without_plain_drift(series)
        self.dim, self.lag, self.theiler = dim, lag, theiler
        self.max_dim = check_int("max_dim", max_dim)

    def space(self, extra: int = 0) -> StateSpace:
        """With the `dim` that was given, or else the embedding dimension and `extra` delays."""
        dim = int(self.false_neighbours.value) + extra if self.dim is None else self.dim
        return StateSpace(self.series, dim, self.lag, self.theiler)

    @cached_property
    def false_neighbours(self) -> Estimate:
        """The embedding dimension. The search ends early if the vectors get too wide or too few."""
        series, most = self.series, self.max_dim
        shares: list[float] = []
        for dim in range(1, most + 1):
            space = StateSpace(series, dim, self.lag, self.theiler)
            if shares and (space.width > 3 * most or space.spare_rows(space.lag) < series.rows / 2):
                break
            shares.append(_false_share(space))
            if unfolded := shares[-1] < NEGLIGIBLE_SHARE:
                break
        near_least = np.array(shares) <= min(shares) + NEGLIGIBLE_SHARE
        best = len(shares) - 1 if unfolded else int(near_least.argmax())
        dims, fitted = np.arange(1.0, len(shares) + 1), slice(best, best + 1)
        curve = Curve(dims, np.array(shares), "dimension", "false neighbours", fitted)
        settings = {"lag": space.lag, "theiler": space.theiler, **series.changes}
        error = 0 if unfolded else math.nan
        note = "" if unfolded else f"{shares[best]:.0%} of neighbours stay false"
        return Estimate("Embedding dimension", best + 1, error, curve, settings, note)


def _false_share(space: StateSpace) -> float:
    series, times = space.series, space.start_times(space.lag, 1000)
    nearest = space.neighbours(times, 1, space.start_times(space.lag, 50_000))[:, 0]
    before = space.squared_distances(times, nearest)
    ahead = series.channels[:, space.dim * space.lag :]
    added = ((ahead[:, times] - ahead[:, nearest]) ** 2).sum(axis=0)
    false = added > FALSE_RATIO**2 * (before + series.resolution**2)
    false |= before + added > FALSE_DISTANCE**2 * len(ahead)
    return float(false.mean())
