"""The functions of chaotic_library (Kovantsev and Vysotskiy), with its arguments and returns."""

import math
from typing import Any

import numpy as np

from . import _kernels
from ._checks import Array, as_numbers, as_series, check_int, check_real, warn
from .measures.cleaning import standardise
from .measures.correlation import correlation_dimension_of
from .measures.embedding import MAX_DIM, Embedding
from .measures.entropy import MAX_BINS, block_entropy_of, correlation_entropy_of
from .measures.hurst import MIN_ROWS, hurst_exponent
from .measures.lyapunov import lyapunov_exponent_of
from .measures.noise import channel_noise_factors
from .measures.results import slope
from .measures.state_space import MIN_SPARE_ROWS, CleanSeries

__all__ = [
    "embedding_dimension",
    "fourier_harmonic_count",
    "hurst_trajectory",
    "ks_entropy",
    "max_lyapunov_exponent",
    "moving_least_squares",
    "noise_factor",
    "normalize_01",
]


def normalize_01(data: Any) -> tuple[Array, float, float]:
    """(scaled, minimum, range), with data = scaled * range + minimum. A constant scales to 0."""
    values = as_series("data", data).reshape(np.shape(data))
    minimum, extent = float(values.min()), float(np.ptp(values))
    return (values - minimum) / (extent or 1), minimum, extent


def moving_least_squares(x: Any, y: Any) -> tuple[float, float]:
    """(slope, intercept) of the least-squares line through the points."""
    inputs, outputs = _scalar_series("x", x, 2), _scalar_series("y", y, 2)
    if len(inputs) != len(outputs):
        raise ValueError(f"x has {len(inputs)} rows, but y has {len(outputs)}")
    if (extent := np.ptp(inputs)) == 0:
        raise ValueError("x is constant, so the line has no slope")
    gradient = float(slope((inputs - inputs[0]) / extent, outputs) / extent)
    return gradient, float(outputs.mean() - gradient * inputs.mean())


def noise_factor(data: Any, axis: int = 0, ddof: int = 1) -> Any:
    """1 - std(abs(diff(data))) / std(data) along `axis`: a number, or one for each channel."""
    values, ddof = np.moveaxis(as_numbers("data", data), axis, 0), check_int("ddof", ddof, 0)
    rows = as_series("data", values, ddof + 2)
    channels = standardise(rows)
    if len(channels) < rows.shape[1]:
        raise ValueError(f"channel {np.ptp(rows, axis=0).argmin()} of data is constant")
    factors = channel_noise_factors(channels, ddof)
    return factors if values.ndim == 2 else float(factors[0])


def fourier_harmonic_count(x: Any, sampling_interval: float = 0.1) -> int:
    """The positive-frequency bins above their mean amplitude; `spectral_peaks` counts real peaks.

    The count does not depend on `sampling_interval`.
    """
    check_real("sampling_interval", sampling_interval, above=True)
    values = standardise(_scalar_series("x", x, 3)[:, None])[0]
    amplitudes = np.abs(np.fft.rfft(values)[1 : (len(values) + 1) // 2])
    return int(np.sum(amplitudes > amplitudes.mean()))


def hurst_trajectory(series: Any) -> tuple[Array, Array, float, int]:
    """(log_tau, log_rs, H, memory_point), for the first tau = 3..n-1 values of the series.

    `log_tau` is log(tau / 2), but 0 at first. `log_rs` is log R/S, and 0 while the values are all
    equal. `memory_point` is the index at which it first falls, or its last index. H is the value
    of `measures.hurst_exponent`.
    """
    channels = standardise(_scalar_series("series", series, MIN_ROWS)[:, None])
    log_rs = np.nan_to_num(np.log(_kernels.measures.prefix_rescaled_ranges(channels[0])[2:-1]))
    log_tau = np.log(np.arange(3, channels.shape[1]) / 2)
    log_tau[0] = 0
    memory_point = int(np.argmax(np.append(np.diff(log_rs) < 0, True)))
    return log_tau, log_rs, hurst_exponent(series).value, memory_point


def embedding_dimension(
    time_series: Any, epsilon: float | None = None, max_dim: int | None = None
) -> tuple[int, float, float]:
    """(dimension, D2, K2 per sample), with a dimension of `max_dim` at most.

    `epsilon` is checked and not used: the dimension comes from false neighbours, and the radii
    from the data, so that there is no tolerance to set. With too few close pairs, it warns and
    gives rough values: the slope of the whole correlation sum, and an upper bound on K2.
    """
    if epsilon is not None:
        check_real("epsilon", epsilon)
    series = CleanSeries(time_series, min_rows=MIN_ROWS)
    embedding = Embedding(series, max_dim=MAX_DIM if max_dim is None else max_dim)
    fit = correlation_dimension_of(embedding)
    d2, k2 = fit.value, correlation_entropy_of(embedding, 1).value
    if math.isnan(d2 + k2):
        warn("too few close pairs: D2 is rough, and K2 may be far too high", UserWarning)
    if math.isnan(d2) and fit.curve is not None and len(fit.curve.x) > 1:
        d2 = float(slope(fit.curve.x, fit.curve.y))
    if math.isnan(k2):
        k2 = block_entropy_of(series, 1).value
    return int(embedding.false_neighbours.value), d2, k2


def max_lyapunov_exponent(
    x: Any, emb_dim: int | None = None, lag: int | None = None, fit_len: int | None = None
) -> float:
    """The largest Lyapunov exponent per sample. It warns if the data support none.

    Neighbours are followed for `fit_len` rows, or as far as a short series allows.
    """
    dim = None if emb_dim is None else check_int("emb_dim", emb_dim)
    embedding = Embedding(CleanSeries(x, min_rows=MIN_ROWS), dim, lag)
    if fit_len is not None:
        room = embedding.space(extra=1).spare_rows() - MIN_SPARE_ROWS
        fit_len = min(check_int("fit_len", fit_len), max(1, room))
    estimate = lyapunov_exponent_of(embedding, 1, fit_len)
    if estimate.verdict in ("noise", "undetermined"):
        warn(f"the verdict on x is {estimate.verdict}: {estimate.note}", UserWarning)
    return estimate.value


def ks_entropy(x: Any, n_bins: int = 10) -> float:
    """The Kolmogorov-Sinai entropy in nats per sample, as `measures.block_entropy` gives it."""
    bins = check_int("n_bins", n_bins, 2, MAX_BINS)
    return block_entropy_of(CleanSeries(x, min_rows=MIN_ROWS), 1, bins).value


def _scalar_series(name: str, data: Any, min_rows: int) -> Array:
    rows = as_series(name, data, min_rows)
    if rows.shape[1] != 1:
        raise ValueError(f"{name} must have one channel, got {rows.shape[1]}")
    return rows[:, 0]
