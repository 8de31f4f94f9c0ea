"""Forecast errors. Each takes the truth first, as (rows,) or (rows, channels).

For plain squared and absolute errors, use `sklearn.metrics`.
"""

from typing import Any

import numpy as np
from sklearn.metrics import mean_absolute_error, mean_squared_error

from ._checks import Array, as_series, check_int, check_real


def nrmse(y_true: Any, y_pred: Any, *, reference: Any = None) -> float:
    """sqrt(mean squared error / variance), both summed over channels.

    The variance is that of `reference`, such as the training data, or else of `y_true`.
    """
    truth, forecast = _pair(y_true, y_pred)
    variance = _reference(reference, truth).var(axis=0).mean()
    if variance == 0:
        raise ValueError("NRMSE is undefined, because the series is constant")
    return float(np.sqrt(mean_squared_error(truth, forecast) / variance))


def smape(y_true: Any, y_pred: Any) -> float:
    """The mean of 200 |error| / (|truth| + |forecast|), in percent. 0 / 0 counts as 0."""
    truth, forecast = _pair(y_true, y_pred)
    size = np.abs(truth) + np.abs(forecast)
    return float(200 * np.mean(np.abs(truth - forecast) / np.where(size > 0, size, 1)))


def mase(y_true: Any, y_pred: Any, y_train: Any, season_length: int = 1) -> float:
    """Mean absolute error over that of the seasonal naive forecast on the training data."""
    truth, forecast = _pair(y_true, y_pred)
    lag = check_int("season_length", season_length)
    train = _reference(y_train, truth, "y_train", lag + 1)
    naive = mean_absolute_error(train[lag:], train[:-lag], multioutput="raw_values")
    if not naive.all():
        raise ValueError("MASE is undefined, because the training data repeats exactly")
    return float(np.mean(mean_absolute_error(truth, forecast, multioutput="raw_values") / naive))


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
    spread = _reference(reference, truth).std(axis=0)
    if not spread.all():
        raise ValueError("valid prediction time is undefined, because a channel is constant")
    with np.errstate(over="ignore"):
        error = np.sqrt(np.mean(((forecast - truth) / spread) ** 2, axis=1))
    steps = np.argmax(np.append(error > check_real("threshold", threshold), True))
    return float(steps * check_real("dt", dt) * check_real("lyapunov_exponent", lyapunov_exponent))


def _pair(y_true: Any, y_pred: Any) -> tuple[Array, Array]:
    truth, forecast = as_series("y_true", y_true), as_series("y_pred", y_pred)
    if truth.shape != forecast.shape:
        raise ValueError(f"y_true has shape {truth.shape}, but y_pred has {forecast.shape}")
    return truth, forecast


def _reference(data: Any, truth: Array, name: str = "reference", min_rows: int = 1) -> Array:
    rows = truth if data is None else as_series(name, data, min_rows)
    if rows.shape[1] != truth.shape[1]:
        raise ValueError(f"{name} has {rows.shape[1]} channels, but y_true has {truth.shape[1]}")
    return rows
