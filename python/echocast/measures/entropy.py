"""Two estimates of the Kolmogorov-Sinai entropy: the rate at which a series makes information."""

import math
from typing import Any

import numpy as np

from .._checks import check_int, check_real
from .correlation import Sample
from .embedding import dimension_of
from .results import Curve, Estimate
from .space import Series, Space

MAX_WORD = 32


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
    """
    dt, series = check_real("dt", dt, above=True), Series(x, n_jobs).steadied(dim)
    dim = int(dimension_of(series, lag, theiler).value) if dim is None else dim
    return correlation_entropy_of(series.embed(dim, lag, theiler), dt)


def block_entropy(x: Any, dt: float = 1.0, *, bins: int = 10) -> Estimate:
    """H(L + 1) - H(L), in nats per unit of `dt`, at the longest word length L the data supports.

    Each channel is cut into `bins` equal intervals, and H(L) is the Shannon entropy of the words
    of L symbols, with Miller's correction. A length is supported while its words occur ten times
    each on average. Finely sampled flows need longer words than that; K2 suits them better.
    """
    dt, bins = check_real("dt", dt, above=True), check_int("bins", bins, 2, 1_000_000)
    return block_entropy_of(Series(x), dt, bins)


def correlation_entropy_of(space: Space, dt: float) -> Estimate:
    series, channels = space.series, len(space.series.channels)
    room = min(space.spare_rows() // (2 * space.lag), 96 // channels)
    longest = Sample.of(series.embed(space.dim + min(room, 48), space.lag, space.theiler))
    first = Sample(space, longest.points[: space.width], longest.theiler)
    radius = max(first.radius(min(0.02, 200 / first.size), maximum=True), 4 * series.resolution)

    dims: list[int] = []
    counts: list[float] = []
    for more in (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48):
        if more > room:
            break
        count = longest.count(np.array([radius]), True, (space.dim + more) * channels)[0]
        if count < (max(50, longest.size / 10) if len(counts) > 1 else 1):
            break
        dims.append(space.dim + more)
        counts.append(count)
    spans, log_c = (np.array(dims) - 1) * space.lag * dt, np.log(np.array(counts) / longest.pairs)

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


def block_entropy_of(series: Series, dt: float, bins: int = 10) -> Estimate:
    symbols, alphabet = np.zeros(series.rows, np.intp), 1
    for channel in series.channels:
        # The nudge keeps a value on a bin's edge in the same bin, whatever the units.
        position = (channel - channel.min()) / np.ptp(channel) * bins + 1e-6
        symbols, counts = _relabel(symbols * bins + np.minimum(position.astype(np.intp), bins - 1))
        alphabet = len(counts)

    words, entropies, supported = symbols, [0.0], True
    while supported and len(entropies) <= min(MAX_WORD, series.rows // 4):
        shares = counts / len(words)
        entropies.append(-(shares * np.log(shares)).sum() + (len(counts) - 1) / (2 * len(words)))
        words, counts = _relabel(words[:-1] * alphabet + symbols[len(entropies) - 1 :])
        supported = 10 * len(counts) <= len(words)
    growth = np.maximum(np.diff(entropies), 0) / dt
    lengths, last = np.arange(1.0, len(growth) + 1), slice(len(growth) - 1, len(growth))
    return Estimate(
        "Block entropy",
        float(growth[-1]),
        float(np.ptp(growth[-3:])) if len(growth) > 1 else math.nan,
        Curve(lengths, growth, "word length", "entropy of the last symbol", last),
        {"bins": bins, "word_length": len(growth), "dt": dt, **series.changes},
        "" if len(growth) > 1 else "too few rows for words of two symbols; an upper bound",
    )


def _relabel(codes: Any) -> tuple[Any, Any]:
    """The codes renumbered from zero without gaps, and how often each occurs."""
    if codes.max() > 4 * len(codes):
        return np.unique(codes, return_inverse=True, return_counts=True)[1:]
    counts = np.bincount(codes)
    return (np.cumsum(counts > 0) - 1)[codes], counts[counts > 0]
