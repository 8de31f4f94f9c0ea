"""Forecast errors. Each takes the truth first, as (rows,) or (rows, channels).

Frames hold values only. Their columns are matched by name, and rows by date where two pandas
indexes hold the same dates. For plain squared and absolute errors, use `sklearn.metrics`.
"""

from typing import Any

import numpy as np

from ._checks import Array, as_series, check_int, check_real
from ._kinds import column_names, is_frame

__all__ = ["mase", "nrmse", "smape", "statistics_distance", "valid_prediction_time"]

SEGMENT = 128
"""The rows of each piece of a spectrum. Longer ones would tell apart runs of the same system."""
_QUANTILES = 64


def nrmse(y_true: Any, y_pred: Any, *, reference: Any = None) -> float:
    """The normalised root mean squared error: sqrt(mean squared error / variance).

    Both are summed over the channels before they are divided.

    Parameters
    ----------
    y_true : array or frame of shape (rows,) or (rows, channels)
        The true values.
    y_pred : array or frame of the same shape
        The forecast.
    reference : array or frame, optional
        The rows whose variance to use, such as the training data. None takes `y_true`.

    Returns
    -------
    float
        0 for an exact forecast. Without `reference`, the mean of `y_true` scores 1.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.metrics.nrmse([0, 4], [1, 3])  # errors of 1, and a standard deviation of 2
    0.5
    """
    truth, forecast = _pair(y_true, y_pred)
    rows = truth if reference is None else _alike("reference", reference, y_true, truth)
    if not np.ptp(rows, axis=0).any():
        raise ValueError("NRMSE is undefined, because the series is constant")
    return float(_root_mean_square(truth - forecast)) / float(_root_mean_square(_centred(rows)))


def smape(y_true: Any, y_pred: Any) -> float:
    """The symmetric mean absolute percentage error.

    It is the mean of `200 |y_true - y_pred| / (|y_true| + |y_pred|)`, where 0 / 0 counts as 0.

    Parameters
    ----------
    y_true : array or frame of shape (rows,) or (rows, channels)
        The true values.
    y_pred : array or frame of the same shape
        The forecast.

    Returns
    -------
    float
        A percentage from 0 to 200.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.metrics.smape([90, 50], [110, 50])  # the mean of 20 and 0
    10.0
    """
    return float(percentage_errors(*_pair(y_true, y_pred)).mean())


def mase(y_true: Any, y_pred: Any, y_train: Any, season_length: int = 1) -> float:
    """The mean absolute scaled error.

    Each channel's mean absolute error is divided by that of the seasonal naive forecast on the
    training data, the mean of `|y_train[t] - y_train[t - season_length]|`.

    Parameters
    ----------
    y_true : array or frame of shape (rows,) or (rows, channels)
        The true values.
    y_pred : array or frame of the same shape
        The forecast.
    y_train : array or frame
        The training data, longer than one season.
    season_length : int, default=1
        The rows in a season. With 1, the naive forecast is the last value.

    Returns
    -------
    float
        The mean over channels. Below 1, the errors are smaller than those naive ones.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.metrics.mase([8, 10], [7, 11], y_train=[0, 2, 4, 6])  # errors of 1, and steps of 2
    0.5
    """
    truth, forecast = _pair(y_true, y_pred)
    lag = check_int("season_length", season_length)
    naive = naive_error(_alike("y_train", y_train, y_true, truth, lag + 1), lag)
    if not naive.all():
        raise ValueError("MASE is undefined, because the training data repeats exactly")
    return float(np.mean(np.abs(truth - forecast) / naive))


def valid_prediction_time(
    y_true: Any,
    y_pred: Any,
    *,
    dt: float = 1.0,
    lyapunov_exponent: float = 1.0,
    threshold: float = 0.4,
    reference: Any = None,
) -> float:
    """How long the forecast stays close to the truth.

    It ends at the first row where the root mean square over channels of error / standard deviation
    passes `threshold`.

    Parameters
    ----------
    y_true : array or frame of shape (rows,) or (rows, channels)
        The true values.
    y_pred : array or frame of the same shape
        The forecast.
    dt : float, default=1.0
        The time between rows.
    lyapunov_exponent : float, default=1.0
        The system's largest exponent, for a result in Lyapunov times.
    threshold : float, default=0.4
        The largest error that counts as close, in standard deviations.
    reference : array or frame, optional
        The rows whose standard deviations to use, such as the training data. None takes `y_true`.

    Returns
    -------
    float
        The number of rows before that one, or of all rows if there is none, times `dt` times
        `lyapunov_exponent`.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.metrics.valid_prediction_time([1, -1, 1, -1], [1, -0.9, 0.7, 0], dt=0.5)  # 3 rows
    1.5
    """
    truth, forecast = _pair(y_true, y_pred)
    rows = truth if reference is None else _alike("reference", reference, y_true, truth)
    if not np.ptp(rows, axis=0).all():
        raise ValueError("valid prediction time is undefined, because a channel is constant")
    deviations = _root_mean_square(_centred(rows), axis=0)
    with np.errstate(over="ignore"):
        error = np.sqrt(np.mean(((forecast - truth) / deviations) ** 2, axis=1))
    steps = np.argmax(np.append(error > check_real("threshold", threshold), True))
    return float(steps * check_real("dt", dt) * check_real("lyapunov_exponent", lyapunov_exponent))


def statistics_distance(y_true: Any, y_pred: Any) -> float:
    """How far the long-run statistics of a forecast lie from the truth's, in step or not.

    It is the larger of two distances, each a mean over channels: Wasserstein's between the
    distributions of the values, in standard deviations of the truth, and the Euclidean one between
    the amplitude spectra, over the larger of their norms.

    Parameters
    ----------
    y_true : array or frame of shape (rows,) or (rows, channels)
        A run of the true system, of at least 128 rows.
    y_pred : array or frame
        A forecast of the same channels, also of at least 128 rows. The lengths may differ.

    Returns
    -------
    float
        About 0.1 for two runs of one system, and at least 1 for a forecast that is constant.

    Examples
    --------
    >>> import numpy as np
    >>> import echocast as ec
    >>> run, other = (ec.datasets.logistic(5000, random_state=seed) for seed in (0, 1))
    >>> ec.metrics.statistics_distance(run, other) < 0.2
    True
    >>> round(ec.metrics.statistics_distance(run, np.full(500, 0.5)), 1)
    1.0
    """
    truth = _values("y_true", y_true, y_true, SEGMENT)
    forecast = _alike("y_pred", y_pred, y_true, truth, SEGMENT)
    if not np.ptp(truth, axis=0).all():
        raise ValueError("the distance is undefined, because a channel is constant")
    return float(statistics_gap(statistics_of(truth), statistics_of(forecast)))


def statistics_of(runs: Array) -> tuple[Array, Array]:
    """Each channel's quantiles and amplitude spectrum (Welch's), for (..., rows, channels)."""
    values, rows = np.swapaxes(runs, -1, -2).astype(float, order="C"), runs.shape[-2]
    quantiles = np.sort(values)[
        ..., ((np.arange(_QUANTILES) + 0.5) * rows / _QUANTILES).astype(int)
    ]
    values -= values.mean(axis=-1, keepdims=True)
    size = np.abs(values).max(axis=-1, keepdims=True)  # squares of the values could overflow
    values /= np.where(size > 0, size, 1)
    pieces = np.lib.stride_tricks.sliding_window_view(values, SEGMENT, -1)[..., :: SEGMENT // 2, :]
    power = np.abs(np.fft.rfft(pieces * np.hanning(SEGMENT))) ** 2
    return quantiles, size * np.sqrt(power.mean(axis=-2))


def statistics_gap(truth: tuple[Array, Array], other: tuple[Array, Array]) -> Array:
    """`statistics_distance` from two results of `statistics_of`."""
    unit = truth[1].max(axis=-1, keepdims=True)
    unit = np.where(unit > 0, unit, 1)
    spread = (truth[0] / unit).std(axis=-1)
    wasserstein = np.abs((other[0] - truth[0]) / unit).mean(axis=-1) / np.where(spread, spread, 1)
    # Over the larger power, so that a faint copy of the spectrum counts as no spectrum.
    unit = np.maximum(unit, other[1].max(axis=-1, keepdims=True))
    one, two = truth[1] / unit, other[1] / unit
    power = np.maximum((one**2).sum(axis=-1), (two**2).sum(axis=-1))
    spectral = np.sqrt(((one - two) ** 2).sum(axis=-1) / np.where(power, power, 1))
    return np.maximum(wasserstein.mean(axis=-1), spectral.mean(axis=-1))


def percentage_errors(truth: Array, forecast: Array) -> Array:
    """The terms of `smape`."""
    size = np.abs(truth) + np.abs(forecast)
    return 200 * np.abs(truth - forecast) / np.where(size > 0, size, 1)


def seasonal_changes(rows: Array, lag: int) -> Array:
    """The errors of the seasonal naive forecast; of persistence if there is no whole season."""
    lag = lag if len(rows) > lag else 1
    return rows[lag:] - rows[:-lag]


def naive_error(rows: Array, lag: int) -> Array:
    """What `mase` divides by, for each channel."""
    return np.abs(seasonal_changes(rows, lag)).mean(axis=0)


def _root_mean_square(values: Array, axis: int | None = None) -> Array:
    """In units of the largest value, as the squares of raw ones can overflow or underflow."""
    size = np.abs(values).max(axis=axis)
    return size * np.sqrt(np.mean((values / np.where(size > 0, size, 1)) ** 2, axis=axis))


def _centred(rows: Array) -> Array:
    changes = rows - rows[0]  # else the rounding of its mean gives a constant channel a variance
    return changes - changes.mean(axis=0)


def _pair(y_true: Any, y_pred: Any) -> tuple[Array, Array]:
    truth, forecast = _values("y_true", y_true, y_true), _values("y_pred", y_pred, y_true)
    if truth.shape != forecast.shape:
        raise ValueError(f"y_true has shape {truth.shape}, but y_pred has {forecast.shape}")
    return truth, forecast


def _alike(name: str, data: Any, y_true: Any, truth: Array, min_rows: int = 1) -> Array:
    """`data` as rows with the channels of the truth, of any length."""
    if data is None:
        raise ValueError(f"{name} must be a series, got None")
    rows = _values(name, data.sort_index() if _is_dated(data) else data, y_true, min_rows)
    if rows.shape[1] != (channels := truth.shape[1]):
        raise ValueError(f"{name} has {rows.shape[1]} channels, but y_true has {channels}")
    return rows


def _values(name: str, data: Any, y_true: Any, min_rows: int = 1) -> Array:
    """`data` as an array, in the order of the columns and dates that it shares with `y_true`."""
    if is_frame(data) and hasattr(type(data), "columns"):
        import narwhals.stable.v2 as nw

        frame = nw.from_native(data)
        for key, dtype in frame.collect_schema().items():
            if key in ("unique_id", "ds") or dtype.is_temporal():
                raise ValueError(f"{name} has the column {key!r}; pass only its columns of values")
        names = column_names(y_true) if is_frame(y_true) else []
        wanted = [key for key in names if key in frame.columns]
        if len(wanted) == len(frame.columns) and wanted != frame.columns:
            data = frame[:, [frame.columns.index(key) for key in wanted]].to_native()
    if _is_dated(data) and _is_dated(y_true) and len(data) == len(y_true):
        rows = data.index.get_indexer(y_true.index)
        data = data.iloc[rows] if (rows >= 0).all() else data
    return as_series(name, data, min_rows)


def _is_dated(data: Any) -> bool:
    """Whether `data` has a pandas index of distinct dates or periods."""
    return hasattr(data, "iloc") and hasattr(data.index, "year") and data.index.is_unique
