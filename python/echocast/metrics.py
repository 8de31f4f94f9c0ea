"""Forecast errors. Each takes the truth first, as (rows,) or (rows, channels).

Frames hold values only. Their columns are matched by name, and rows by date where two pandas
indexes hold the same dates. For plain squared and absolute errors, use `sklearn.metrics`.
"""

from typing import Any

import numpy as np

from ._checks import Array, as_series, check_int, check_real
from ._kinds import column_names, is_frame


def nrmse(y_true: Any, y_pred: Any, *, reference: Any = None) -> float:
    """sqrt(mean squared error / variance), both summed over channels.

    The variance is that of `reference`, such as the training data, or else of `y_true`.
    """
    truth, forecast = _pair(y_true, y_pred)
    rows = _reference(reference, y_true, truth)
    if not np.ptp(rows, axis=0).any():
        raise ValueError("NRMSE is undefined, because the series is constant")
    return float(np.sqrt(np.mean((truth - forecast) ** 2) / rows.var(axis=0).mean()))


def smape(y_true: Any, y_pred: Any) -> float:
    """The mean of 200 |error| / (|truth| + |forecast|), in percent. 0 / 0 counts as 0."""
    return float(percentage_errors(*_pair(y_true, y_pred)).mean())


def mase(y_true: Any, y_pred: Any, y_train: Any, season_length: int = 1) -> float:
    """Mean absolute error over that of the seasonal naive forecast on the training data."""
    truth, forecast = _pair(y_true, y_pred)
    lag = check_int("season_length", season_length)
    naive = naive_error(_reference(y_train, y_true, truth, "y_train", lag + 1), lag)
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
    """How long the forecast stays close: steps times `dt` times `lyapunov_exponent`.

    It ends at the first step where the RMS over channels of error / standard deviation passes
    `threshold`. The standard deviations are those of `reference`, or else of `y_true`.
    """
    truth, forecast = _pair(y_true, y_pred)
    rows = _reference(reference, y_true, truth)
    if not np.ptp(rows, axis=0).all():
        raise ValueError("valid prediction time is undefined, because a channel is constant")
    with np.errstate(over="ignore"):
        error = np.sqrt(np.mean(((forecast - truth) / rows.std(axis=0)) ** 2, axis=1))
    steps = np.argmax(np.append(error > check_real("threshold", threshold), True))
    return float(steps * check_real("dt", dt) * check_real("lyapunov_exponent", lyapunov_exponent))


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


def _pair(y_true: Any, y_pred: Any) -> tuple[Array, Array]:
    truth, forecast = _values("y_true", y_true, y_true), _values("y_pred", y_pred, y_true)
    if truth.shape != forecast.shape:
        raise ValueError(f"y_true has shape {truth.shape}, but y_pred has {forecast.shape}")
    return truth, forecast


def _reference(
    data: Any, y_true: Any, truth: Array, name: str = "reference", min_rows: int = 1
) -> Array:
    if data is None:
        return truth
    rows = _values(name, data.sort_index() if _is_dated(data) else data, y_true, min_rows)
    if rows.shape[1] != (channels := truth.shape[1]):
        raise ValueError(f"{name} has {rows.shape[1]} channels, but y_true has {channels}")
    return rows


def _values(name: str, data: Any, y_true: Any, min_rows: int = 1) -> Array:
    """`data` as an array, in the order of the columns and dates that it shares with `y_true`."""
    if is_frame(data) and hasattr(type(data), "columns"):
        import narwhals as nw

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
