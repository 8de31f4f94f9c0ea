"""The delay and the dimension that unfold a series."""

import math
from typing import Any

import numpy as np

from .._checks import check_int
from .results import Curve, Estimate
from .space import Series

MAX_DIM = 8


def embedding_delay(x: Any) -> Estimate:
    """The lag between delay coordinates, in rows.

    It is the first lag at which the autocorrelation falls below 1 - 1/e (Rosenstein, Collins and
    De Luca 1993), capped at a quarter of the mean period and a fiftieth of the series.
    """
    return delay_of(Series(x))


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
    """
    series = Series(x, n_jobs).steadied()
    return dimension_of(series, lag, theiler, check_int("max_dim", max_dim))


def delay_of(series: Series) -> Estimate:
    shown = series.autocorrelation[: max(10, 8 * series.lag)]
    fitted = slice(series.lag, series.lag + 1)
    curve = Curve(np.arange(len(shown), dtype=float), shown, "lag", "autocorrelation", fitted)
    settings = {"mean_period": series.period, **series.changes}
    return Estimate("Embedding delay", series.lag, 0, curve, settings)


def dimension_of(
    series: Series, lag: int | None = None, theiler: int | None = None, max_dim: int = MAX_DIM
) -> Estimate:
    channels = len(series.channels)
    shares: list[float] = []
    for dim in range(1, max_dim + 1):
        space = series.embed(dim, lag, theiler)
        if shares and (space.width > 3 * max_dim or space.spare_rows(space.lag) < series.rows / 2):
            break
        times = space.followable(space.lag, 1000)
        nearest = space.neighbours(times, 1, space.followable(space.lag, 50_000))[:, 0]
        before = space.squared_distances(times, nearest)
        ahead = series.channels[:, dim * space.lag :]
        added = ((ahead[:, times] - ahead[:, nearest]) ** 2).sum(axis=0)
        false = (added > 100 * (before + series.resolution**2)) | (before + added > 4 * channels)
        shares.append(float(false.mean()))
        if shares[-1] < 0.01:
            break
    unfolded = shares[-1] < 0.01
    best = len(shares) - 1 if unfolded else int(np.argmax(np.array(shares) <= min(shares) + 0.01))
    dims = np.arange(1.0, len(shares) + 1)
    return Estimate(
        "Embedding dimension",
        best + 1,
        0 if unfolded else math.nan,
        Curve(dims, np.array(shares), "dimension", "false neighbours", slice(best, best + 1)),
        {"lag": space.lag, "theiler": space.theiler, **series.changes},
        "" if unfolded else f"{shares[best]:.0%} of neighbours stay false",
    )
