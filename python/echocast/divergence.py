"""How a closed loop that runs away is reported."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _kernels
from ._checks import Array

_FENCE = 0.1  # widths of the data's range
_SUDDEN, _ABSURD = 256, 1e9  # steps after the fence, and widths beyond it


class DivergenceWarning(RuntimeWarning):
    """A forecast went far outside the range of the data."""


class DivergenceError(ValueError, ArithmeticError):
    """A forecast overflowed."""


def is_astray(runs: Array, seen: Array) -> NDArray[np.bool_]:
    """Marks the runs of (..., steps, channels) that go far outside the range of the rows `seen`."""
    steps = _kernels.rows.steps_near(runs.reshape(-1, *runs.shape[-2:]), seen)
    return np.array(steps).reshape(runs.shape[:-2]) < runs.shape[-2]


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


def explodes(run: Array, fence: Array) -> bool:
    """Whether a run is absurd soon after it first reaches the fence. Slower growth may be right."""
    soon = run[: touches(run, fence).argmax() + _SUDDEN]
    width = fence[1] - fence[0]
    return not ((np.abs(soon - fence[0]) / _ABSURD <= width) | (width == 0)).all()


def check_forecast(forecasts: Array, seen: Array, fence: Array | None = None) -> None:
    """Reports the first step at which (origins, steps, channels) forecasts go astray."""
    steps = _kernels.rows.steps_near(forecasts, seen)
    if (step := min(steps)) < forecasts.shape[1]:
        origin = steps.index(step)
    elif fence is not None and (faults := is_stuck(forecasts, fence)).any():
        step, origin = np.argwhere(faults.T)[0]
    else:
        return
    which = f"the forecast from history {origin}" if len(forecasts) > 1 else "the forecast"
    advice = "try a larger ridge_alpha or noise, or set output_bounds"
    if not np.isfinite(forecasts).all():
        raise DivergenceError(f"{which} diverges at step {step} and overflows; {advice}")
    message = f"{which} diverges: from step {step} it is outside the data's range; {advice}"
    warnings.warn(message, DivergenceWarning, stacklevel=5)
