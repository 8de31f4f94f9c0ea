"""Sample entropy and permutation entropy: how irregular a series is, at one scale.

Both take the data as given, so that their values compare with those of other programs.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _kernels
from .._checks import Array, as_series, check_int, check_real, check_size
from .._runtime import thread_count
from .cleaning import exact_scale, varying_columns
from .results import Curve, Estimate

MIN_VECTORS = 5
"""Fewer delay vectors make no statistic. Bandt and Pompe's worked example has this many."""
TOLERANCE = 0.2
"""The customary one, in standard deviations."""
STRICT_ROWS = 5000
"""antropy takes a distance equal to the tolerance for a match only from this many rows on."""
MAX_TEMPLATE = 100
"""Longer templates match only in a series that repeats, and cost time and memory."""
MAX_PATTERN = 20
"""Longer patterns cannot be numbered in 64 bits."""
MIN_OCCURRENCES = 5
"""Patterns that are rarer than this on average make the entropy too low."""


def sample_entropy(
    x: Any,
    *,
    dim: int = 2,
    lag: int = 1,
    tolerance: float | None = None,
    strict: bool | None = None,
    n_jobs: int | None = None,
) -> Estimate:
    """-log of the chance that stretches which match for `dim` values also match for the next.

    It is in nats: near 0 for a regular series, and 2.19 for Gaussian white noise (Richman and
    Moorman 2000). Every pair of stretches is counted, in memory linear in the rows.

    Parameters
    ----------
    x : array-like of shape (rows,) or (rows, channels)
        The series. Several channels give the mean of their entropies.
    dim : int, default=2
        The values in a stretch, m, up to 100.
    lag : int, default=1
        The rows between those values.
    tolerance : float, optional
        Stretches match if no values differ by more than this, r, in the units of `x`. By default
        it is 0.2 standard deviations of the channel, with ddof=0.
    strict : bool, optional
        Whether a difference of exactly `tolerance` is no match. By default it is so below 5,000
        rows, as in antropy. Set it to compare quantised series of different lengths.
    n_jobs : int, optional
        Threads; by default, all usable cores.

    Returns
    -------
    Estimate
        The entropy, with no uncertainty. It is NaN if no stretches match, and infinite if no match
        lasts. The curve is the log of the share of pairs that match, at both lengths.

    Examples
    --------
    >>> import echocast as ec
    >>> round(ec.measures.sample_entropy(ec.datasets.logistic(5000)).value, 1)
    0.6
    """
    dim, lag = check_int("dim", dim, 1, MAX_TEMPLATE), check_int("lag", lag)
    if tolerance is not None:
        tolerance = check_real("tolerance", tolerance, above=True)
    rows, threads = as_series("x", x, dim * lag + MIN_VECTORS), thread_count(n_jobs)
    check_size("the delay vectors", 2 * len(rows) * (dim + 1))
    strict = len(rows) < STRICT_ROWS if strict is None else bool(strict)
    pairs = math.comb(len(rows) - dim * lag, 2)

    def log_share(vectors: tuple[Array, int, int], radii: Array) -> float:
        matches = _kernels.measures.count_pairs(vectors, radii, 0, True, threads).item()
        return math.log(matches / pairs) if matches else -math.inf

    def of_channel(values: Array) -> Estimate:
        scale = exact_scale(values)
        values = values * scale
        radius = TOLERANCE * _deviation(values[0]) if tolerance is None else tolerance * scale
        radii = np.array([math.nextafter(radius, 0) if strict else radius])
        # The last short stretches have no next value, so they are left out.
        short = log_share((values[:, :-lag], dim, lag), radii)
        long = log_share((values, dim + 1, lag), radii)
        lengths, heights = np.array([dim, dim + 1.0]), np.array([short, long])
        curve = Curve(lengths, heights, "values in a stretch", "log share of matches", slice(0, 2))
        settings = {"dim": dim, "lag": lag, "tolerance": radius / scale, "strict": strict}
        note = (
            "too few matches; it needs more rows or a wider tolerance" if long == -math.inf else ""
        )
        return Estimate("Sample entropy", short - long, math.nan, curve, settings, note)

    return _mean_over_channels(of_channel, rows)


def permutation_entropy(x: Any, *, dim: int = 3, lag: int = 1, normalize: bool = False) -> Estimate:
    """The Shannon entropy, in bits, of the orders in which `dim` successive values lie.

    It is 0 for a monotone series and log2(dim!) for white noise, and no increasing transform of
    the values changes it (Bandt and Pompe 2002). Of equal values, the earlier counts as lower.

    Parameters
    ----------
    x : array-like of shape (rows,) or (rows, channels)
        The series. Several channels give the mean of their entropies.
    dim : int, default=3
        The values in a pattern, from 2 to 20; also called its order.
    lag : int, default=1
        The rows between those values.
    normalize : bool, default=False
        Whether to divide by log2(dim!), which gives a value from 0 to 1.

    Returns
    -------
    Estimate
        The entropy, with no uncertainty. The curve is the share of each pattern that occurs, by
        its place among the permutations of ranks: 0 rises throughout, and dim! - 1 falls.

    Examples
    --------
    >>> import echocast as ec
    >>> round(ec.measures.permutation_entropy([4, 7, 9, 10, 6, 11, 3], dim=2).value, 3)
    0.918
    """
    dim, lag = check_int("dim", dim, 2, MAX_PATTERN), check_int("lag", lag)
    rows = as_series("x", x, (dim - 1) * lag + MIN_VECTORS)
    size, kinds = len(rows) - (dim - 1) * lag, math.factorial(dim)

    def of_channel(values: Array) -> Estimate:
        if kinds <= size:
            counts = _kernels.measures.ordinal_patterns((values, dim, lag), True)
            counts = counts[patterns := counts.nonzero()[0]]
        else:  # a table of all the patterns would outgrow the series
            codes = _kernels.measures.ordinal_patterns((values, dim, lag), False)
            patterns, counts = np.unique(codes, return_counts=True)
        shares = counts / size
        bits = abs(float((shares * np.log2(shares)).sum()))
        value = min(bits / math.log2(kinds), 1.0) if normalize else bits
        curve = Curve(patterns.astype(np.float64), shares, "pattern", "share")
        settings = {"dim": dim, "lag": lag, "normalize": bool(normalize)}
        rare = size < MIN_OCCURRENCES * len(counts)
        note = "too few rows for so many patterns; likely too low" if rare else ""
        return Estimate("Permutation entropy", value, math.nan, curve, settings, note)

    return _mean_over_channels(of_channel, rows)


def _mean_over_channels(measure: Callable[[Array], Estimate], rows: Array) -> Estimate:
    """Measures each channel that varies, as an array of one row. Lists settings that differ."""
    columns = varying_columns(rows)
    each = [measure(rows.T[column : column + 1]) for column in columns]
    if len(each) == 1:
        return each[0]
    values = np.array([estimate.value for estimate in each])
    curve = Curve(np.array(columns, np.float64), values, "channel", "entropy", slice(0, len(each)))
    listed = {key: [estimate.settings[key] for estimate in each] for key in each[0].settings}
    settings = {key: used if len(set(used)) > 1 else used[0] for key, used in listed.items()}
    note = max(estimate.note for estimate in each)
    return replace(each[0], value=float(values.mean()), curve=curve, settings=settings, note=note)


def _deviation(values: Array) -> float:
    """np.std, without the overhead that would dominate a short series."""
    centred = values - np.add.reduce(values) / len(values)
    return math.sqrt(np.add.reduce(centred * centred) / len(values))
