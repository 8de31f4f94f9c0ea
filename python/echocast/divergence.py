"""How a closed loop that runs away is reported."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._checks import Array

_MARGIN, _FENCE = 2, 0.1  # widths of the data's range


class DivergenceWarning(RuntimeWarning):
    """A forecast went far outside the range of the data."""


class DivergenceError(ValueError, ArithmeticError):
    """A forecast overflowed."""


def is_astray(forecasts: Array, low: Array, high: Array) -> NDArray[np.bool_]:
    """Marks the values that lie far outside [low, high], NaN included."""
    reach = (_MARGIN + 0.5) * (high - low) + 1e-12 * np.abs(high)
    return ~(np.abs(forecasts - (low + high) / 2) <= reach)


def fence_of(extent: Array) -> Array:
    """Bounds just outside the data's range, which turn a loop that slips back towards the data."""
    return extent + _FENCE * np.array([extent[0] - extent[1], extent[1] - extent[0]])


def touches(forecasts: Array, fence: Array) -> Any:
    """Marks the steps of (..., steps, channels) at which a channel that varies is at the fence."""
    return (((forecasts <= fence[0]) | (forecasts >= fence[1])) & (fence[0] < fence[1])).any(
        axis=-1
    )


def is_stuck(forecasts: Array, fence: Array) -> NDArray[np.bool_]:
    """The same, but only in runs that spend over a fifth of their steps there."""
    marks = touches(forecasts, fence)
    return marks & (marks.mean(axis=-1, keepdims=True) > 0.2)


def check_forecast(forecasts: Array, low: Array, high: Array, fence: Array | None = None) -> None:
    """Reports the first step at which (origins, steps, channels) forecasts go astray."""
    summary = _core.engine.summarise([forecasts.reshape(-1, len(low))], 1)
    if is_astray(summary[[0, 2, 3]], low, high).any():
        faults = is_astray(forecasts, low, high).any(axis=2)
    elif fence is None or not (faults := is_stuck(forecasts, fence)).any():
        return
    step, origin = np.argwhere(faults.T)[0]
    which = f"the forecast from history {origin}" if len(forecasts) > 1 else "the forecast"
    advice = "try a larger ridge_alpha or noise, or set output_bounds"
    if not np.isfinite(forecasts).all():
        raise DivergenceError(f"{which} diverges at step {step} and overflows; {advice}")
    message = f"{which} diverges: from step {step} it is outside the data's range; {advice}"
    warnings.warn(message, DivergenceWarning, stacklevel=5)
