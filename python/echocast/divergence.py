"""How a forecast that runs away is reported."""

import numpy as np

from ._checks import Array, warn


class DivergenceWarning(RuntimeWarning):
    """A forecast went far outside the range of the data."""


class DivergenceError(ValueError, ArithmeticError):
    """A forecast overflowed."""


def check_overflow(forecasts: Array, advice: str) -> None:
    """Raises if (sequences, steps, outputs) forecasts are not all finite."""
    if not (finite := np.isfinite(forecasts)).all():
        step, sequence = np.argwhere(~finite.all(axis=2).T)[0]
        report_divergence(forecasts, sequence, step, advice)


def report_divergence(forecasts: Array, sequence: int, step: int, advice: str) -> None:
    """An error if the forecasts overflow, and else a warning."""
    which = f"the forecast from history {sequence}" if len(forecasts) > 1 else "the forecast"
    if not np.isfinite(forecasts).all():
        raise DivergenceError(f"{which} diverges at step {step} and overflows; {advice}")
    message = f"{which} diverges: from step {step} it is outside the data's range; {advice}"
    warn(message, DivergenceWarning)
