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
    """Scales data to run from 0 to 1, with one scale for all channels.

    Parameters
    ----------
    data : array of shape (rows,) or (rows, channels)
        The values.

    Returns
    -------
    scaled : ndarray
        (data - minimum) / range, in the shape of `data`. Constant data gives zeros.
    minimum : float
        The least value.
    range : float
        The greatest value less the least.

    Examples
    --------
    >>> import echocast as ec
    >>> scaled, minimum, extent = ec.normalize_01([10, 15, 30])
    >>> scaled.tolist(), minimum, extent
    ([0.0, 0.25, 1.0], 10.0, 20.0)
    """
    values = as_series("data", data).reshape(np.shape(data))
    minimum, extent = float(values.min()), float(np.ptp(values))
    return (values - minimum) / (extent or 1), minimum, extent


def moving_least_squares(x: Any, y: Any) -> tuple[float, float]:
    """The least-squares line through all the points. Despite the name, it has no window.

    Parameters
    ----------
    x, y : array of shape (points,)
        The coordinates of at least two points. x must vary.

    Returns
    -------
    slope : float
        The rise of the line for each unit of x.
    intercept : float
        Its value at x = 0.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.moving_least_squares([0, 1, 2], [1, 3, 5])
    (2.0, 1.0)
    """
    inputs, outputs = _scalar_series("x", x, 2), _scalar_series("y", y, 2)
    if len(inputs) != len(outputs):
        raise ValueError(f"x has {len(inputs)} rows, but y has {len(outputs)}")
    if (extent := np.ptp(inputs)) == 0:
        raise ValueError("x is constant, so the line has no slope")
    gradient = float(slope((inputs - inputs[0]) / extent, outputs) / extent)
    return gradient, float(outputs.mean() - gradient * inputs.mean())


def noise_factor(data: Any, axis: int = 0, ddof: int = 1) -> Any:
    """1 - std(abs(diff(data))) / std(data): near 1 for a smooth series, and 0.15 for white noise.

    Parameters
    ----------
    data : array of shape (rows,) or (rows, channels)
        The series. No channel may be constant.
    axis : int, default=0
        The axis of time.
    ddof : int, default=1
        What both standard deviations take from their count, as in `numpy.std`.

    Returns
    -------
    float or ndarray of shape (channels,)
        The factor of a 1-D series, or of each channel.

    Examples
    --------
    >>> import echocast as ec
    >>> round(ec.noise_factor([1, 2, 3, 4]), 6)  # all steps are equal
    1.0
    """
    values, ddof = np.moveaxis(as_numbers("data", data), axis, 0), check_int("ddof", ddof, 0)
    rows = as_series("data", values, ddof + 2)
    channels = standardise(rows)
    if len(channels) < rows.shape[1]:
        raise ValueError(f"channel {np.ptp(rows, axis=0).argmin()} of data is constant")
    factors = channel_noise_factors(channels, ddof)
    return factors if values.ndim == 2 else float(factors[0])


def fourier_harmonic_count(x: Any, sampling_interval: float = 0.1) -> int:
    """The number of positive frequencies whose Fourier amplitude is above their mean.

    Noise has many. `measures.spectral_peaks` counts only the peaks that chance does not explain.

    Parameters
    ----------
    x : array of shape (rows,)
        The series.
    sampling_interval : float, default=0.1
        The time between rows. The count does not depend on it.

    Returns
    -------
    int
        The count.

    Examples
    --------
    >>> import numpy as np
    >>> import echocast as ec
    >>> angle = 2 * np.pi * np.arange(100) / 100
    >>> ec.fourier_harmonic_count(np.sin(3 * angle) + np.sin(10 * angle))
    2
    """
    check_real("sampling_interval", sampling_interval, above=True)
    values = standardise(_scalar_series("x", x, 3)[:, None])[0]
    amplitudes = np.abs(np.fft.rfft(values)[1 : (len(values) + 1) // 2])
    return int(np.sum(amplitudes > amplitudes.mean()))


def hurst_trajectory(series: Any) -> tuple[Array, Array, float, int]:
    """The rescaled range R/S of the first tau values, for tau = 3..n-1, and the Hurst exponent.

    Parameters
    ----------
    series : array of shape (n,)
        The series, of at least 32 values.

    Returns
    -------
    log_tau : ndarray of shape (n - 3,)
        log(tau / 2), except that the first is 0.
    log_rs : ndarray of shape (n - 3,)
        log R/S. It is 0 while the values are all equal.
    H : float
        The value of `measures.hurst_exponent`, not the slope of that curve.
    memory_point : int
        The index after which `log_rs` first falls, or its last index.

    Examples
    --------
    >>> import numpy as np
    >>> import echocast as ec
    >>> noise = np.random.default_rng(0).standard_normal(2000)
    >>> log_tau, log_rs, H, memory_point = ec.hurst_trajectory(noise)
    >>> round(H, 1)  # no memory
    0.5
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
    """The embedding dimension, the correlation dimension D2 and the correlation entropy K2.

    With too few close pairs, it warns and gives rough values: the slope of the whole correlation
    sum, and an upper bound on K2.

    Parameters
    ----------
    time_series : array of shape (rows,) or (rows, channels)
        The series, of at least 32 rows.
    epsilon : float, optional
        Checked and not used: the dimension comes from false neighbours, and the radii from the
        data, so there is no tolerance to set.
    max_dim : int, optional
        The largest dimension to try. None is 8.

    Returns
    -------
    dimension : int
        The number of delays that unfold the attractor; see `measures.embedding_dimension`.
    D2 : float
        The attractor's dimension; see `measures.correlation_dimension`.
    K2 : float
        In nats per row; see `measures.correlation_entropy`.

    Examples
    --------
    >>> import echocast as ec
    >>> dimension, d2, k2 = ec.embedding_dimension(ec.datasets.henon(5000)[:, 0])
    >>> dimension, round(d2, 1)
    (2, 1.2)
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
    """The largest Lyapunov exponent, as `measures.lyapunov_exponent` gives it.

    It warns if the series looks like noise, or if the data cannot tell.

    Parameters
    ----------
    x : array of shape (rows,) or (rows, channels)
        The series, of at least 32 rows.
    emb_dim : int, optional
        The number of delays. None chooses it by false nearest neighbours.
    lag : int, optional
        The rows between delays. None is `measures.embedding_delay`.
    fit_len : int, optional
        The rows for which neighbours are followed, as far as a short series allows. None chooses
        it from the data.

    Returns
    -------
    float
        The exponent, in nats per row.

    Examples
    --------
    >>> import echocast as ec
    >>> round(ec.max_lyapunov_exponent(ec.datasets.logistic(2000)), 1)  # ln 2
    0.7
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
    """The Kolmogorov-Sinai entropy, by the method of `measures.block_entropy`.

    It always gives a number. For a sampled flow, that is an upper bound many times too high.

    Parameters
    ----------
    x : array of shape (rows,) or (rows, channels)
        The series, of at least 32 rows.
    n_bins : int, default=10
        The number of equal intervals that each channel is cut into.

    Returns
    -------
    float
        The entropy, in nats per row.

    Examples
    --------
    >>> import echocast as ec
    >>> round(ec.ks_entropy(ec.datasets.logistic(5000), n_bins=2), 1)  # ln 2
    0.7
    """
    bins = check_int("n_bins", n_bins, 2, MAX_BINS)
    return block_entropy_of(CleanSeries(x, min_rows=MIN_ROWS), 1, bins).value


def _scalar_series(name: str, data: Any, min_rows: int) -> Array:
    rows = as_series(name, data, min_rows)
    if rows.shape[1] != 1:
        raise ValueError(f"{name} must have one channel, got {rows.shape[1]}")
    return rows[:, 0]
