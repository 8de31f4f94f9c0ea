"""Two estimates of the Kolmogorov-Sinai entropy: the rate at which a series makes information."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .._checks import check_int, check_real
from .cleaning import ROUNDING
from .correlation import MIN_RADIUS, PairCounter
from .divergence_curve import FLOW_PERIOD
from .drift import without_plain_drift
from .embedding import Embedding
from .results import Curve, Estimate
from .state_space import CleanSeries, StateSpace

EXTRA_DELAYS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
CLOSE_SHARE = 0.02
"""K2 is a limit at small radii, so the radius holds this share of the pairs at most."""
MIN_PAIRS = 50
"""The logarithm of a smaller count, or of under one pair for ten points, is mostly chance."""
MAX_BINS = 1_000_000
MAX_WORD = 32
MIN_OCCURRENCES = 10
"""Words that are rarer than this on average make the entropy too low."""
MAX_FALL = 0.5
"""An entropy that still falls by this share of itself in a mean period has not settled."""


def correlation_entropy(
    x: Any,
    dt: float = 1.0,
    *,
    dim: int | None = None,
    lag: int | None = None,
    theiler: int | None = None,
    n_jobs: int | None = None,
) -> Estimate:
    """K2, a lower bound on the Kolmogorov-Sinai entropy, in nats per unit of `dt`.

    At a small radius in the maximum norm, C(r) falls as exp(-K2 t) with the span t of the delay
    vectors (Grassberger and Procaccia 1983). The span grows from `dim` delays while enough pairs
    remain, and the value is the rate over its later part.

    Parameters
    ----------
    x : array-like of shape (rows,) or (rows, channels)
        The series.
    dt : float, default=1.0
        The time between rows.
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
        K2, with log C(r) against the span as its curve.

    Examples
    --------
    >>> import echocast as ec
    >>> x = ec.datasets.henon(5000)[:, 0]
    >>> 0.25 < ec.measures.correlation_entropy(x).value < 0.45
    True
    """
    dt = check_real("dt", dt, above=True)
    return correlation_entropy_of(Embedding(CleanSeries(x, n_jobs), dim, lag, theiler), dt)


def block_entropy(x: Any, dt: float = 1.0, *, bins: int = 10) -> Estimate:
    """H(L + 1) - H(L), in nats per unit of `dt`, at the longest word length L the data supports.

    Each channel is cut into `bins` equal intervals, and H(L) is the Shannon entropy of the words
    of L symbols, with Miller's correction. A length is supported while its words occur ten times
    each on average. It suits maps and symbols. A sampled flow needs far longer words than that,
    so its value is NaN; use `correlation_entropy`.

    Parameters
    ----------
    x : array-like of shape (rows,) or (rows, channels)
        The series.
    dt : float, default=1.0
        The time between rows.
    bins : int, default=10
        The symbols of each channel, from 2 to a million.

    Returns
    -------
    Estimate
        The entropy, with its value at each word length as the curve. If that is still falling,
        the note says so.

    Examples
    --------
    >>> import echocast as ec
    >>> round(ec.measures.block_entropy(ec.datasets.logistic(5000), bins=2).value, 1)  # ln 2
    0.7
    """
    dt, bins = check_real("dt", dt, above=True), check_int("bins", bins, 2, MAX_BINS)
    return settled_block_entropy(without_plain_drift(CleanSeries(x)), dt, bins)


def correlation_entropy_of(embedding: Embedding, dt: float) -> Estimate:
    series, space = embedding.series, embedding.space()
    channels = len(series.channels)
    room = min(space.spare_rows() // (2 * space.lag), 96 // channels, EXTRA_DELAYS[-1])
    counter = PairCounter(StateSpace(series, space.dim + room, space.lag, space.theiler))
    radius = counter.radius(min(CLOSE_SHARE, 200 / counter.size), True, space.width)
    radius = max(radius, MIN_RADIUS * series.resolution)

    dims: list[int] = []
    counts: list[float] = []
    for dim in (space.dim + extra for extra in EXTRA_DELAYS if extra <= room):
        count = counter.count(np.array([radius]), True, dim * channels)[0]
        if count < (max(MIN_PAIRS, counter.size / 10) if len(counts) > 1 else 1):
            break
        dims.append(dim)
        counts.append(count)
    spans, log_c = (np.array(dims) - 1) * space.lag * dt, np.log(np.array(counts) / counter.pairs)

    value, error, fitted, note = math.nan, math.nan, None, "no scaling region: too few close pairs"
    if len(counts) > 1:
        fitted, note = slice(max(0, len(counts) - 3), len(counts)), ""
        span = spans[-1] - spans[fitted.start]
        value = float((log_c[fitted.start] - log_c[-1]) / span)
        rates = np.diff(log_c[-4:]) / np.diff(spans[-4:])
        error = math.hypot(np.ptp(rates) / 2, counts[-1] ** -0.5 / span)
    curve = Curve(spans, log_c, "span of the delay vectors", "log correlation sum", fitted)
    settings = {**space.settings, "radius": radius, "dt": dt}
    return Estimate("Correlation entropy K2", value, error, curve, settings, note)


def settled_block_entropy(series: CleanSeries, dt: float, bins: int = 10) -> Estimate:
    """`block_entropy_of`, with a note if longer words would lower it, and NaN if many times."""
    bound = block_entropy_of(series, dt, bins)
    growth = bound.curve.y
    back = max(1, len(growth) // 4)
    if len(growth) > 1:
        fall = (growth[-1 - back] - growth[-1]) / back * series.period
        if fall <= MAX_FALL * growth[-1] + ROUNDING / dt:
            return bound
    is_symbols = all(len(np.unique(values)) <= bins for values in series.raw.T)
    if series.period <= FLOW_PERIOD or is_symbols:
        return replace(bound, note=bound.note or "still falls with the word length; an upper bound")
    note = "so smooth a series needs longer words than its rows support; see K2"
    curve = replace(bound.curve, fitted=None)
    return replace(bound, value=math.nan, uncertainty=math.nan, curve=curve, note=note)


def block_entropy_of(series: CleanSeries, dt: float, bins: int = 10) -> Estimate:
    """The entropy of the last symbol of the longest supported words, settled or not."""
    symbols, alphabet = np.zeros(series.rows, np.intp), 1
    for channel in series.channels:
        # The nudge keeps a value on a bin's edge in the same bin, whatever the units.
        position = (channel - channel.min()) / np.ptp(channel) * bins + ROUNDING
        symbols, counts = _relabel(symbols * bins + np.minimum(position.astype(np.intp), bins - 1))
        alphabet = len(counts)

    words, entropies, supported = symbols, [0.0], True
    while supported and len(entropies) <= min(MAX_WORD, series.rows // 4):
        shares = counts / len(words)
        entropies.append(-(shares * np.log(shares)).sum() + (len(counts) - 1) / (2 * len(words)))
        words, counts = _relabel(words[:-1] * alphabet + symbols[len(entropies) - 1 :])
        supported = MIN_OCCURRENCES * len(counts) <= len(words)
    growth = np.maximum(np.diff(entropies), 0) / dt
    lengths, last = np.arange(1.0, len(growth) + 1), slice(len(growth) - 1, len(growth))
    curve = Curve(lengths, growth, "word length", "entropy of the last symbol", last)
    settings = {"bins": bins, "word_length": len(growth), "dt": dt, **series.changes}
    error = float(np.ptp(growth[-3:])) if len(growth) > 1 else math.nan
    note = "" if len(growth) > 1 else "too few rows for words of two symbols; an upper bound"
    return Estimate("Block entropy", float(growth[-1]), error, curve, settings, note)


def _relabel(codes: Any) -> tuple[Any, Any]:
    """The codes renumbered from zero without gaps, and how often each occurs."""
    if codes.max() > 4 * len(codes):
        return np.unique(codes, return_inverse=True, return_counts=True)[1:]
    counts = np.bincount(codes)
    return (np.cumsum(counts > 0) - 1)[codes], counts[counts > 0]
