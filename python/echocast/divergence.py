"""How a forecast that runs away is reported."""

import numpy as np

from ._checks import Array, warn


class DivergenceWarning(RuntimeWarning):
    """A forecast went far outside the range of the data, or a long one lost its statistics.

    The forecast is still returned, and the message says what went wrong. A model that tuned its own
    ridge hands a run that strays to a fallback that cannot explode; the message then gives the step
    from which the fallback takes over.

    Examples
    --------
    A series that doubles soon leaves its range. To make that an error:

    >>> import warnings
    >>> import numpy as np
    >>> import echocast as ec
    >>> model = ec.NGRC(k=1, p=1, ridge_alpha=0).fit(2.0 ** np.arange(20))
    >>> with warnings.catch_warnings(action="error", category=ec.DivergenceWarning):
    ...     model.forecast(50)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    echocast.divergence.DivergenceWarning: the forecast diverges: ...
    """


class DivergenceError(ValueError, ArithmeticError):
    """A forecast overflowed, or a model has no Lyapunov spectrum as its run left the attractor.

    It is both a ValueError and an ArithmeticError.

    Examples
    --------
    >>> import numpy as np
    >>> import echocast as ec
    >>> model = ec.NGRC(k=1, p=1, ridge_alpha=0).fit(2.0 ** np.arange(20))
    >>> model.forecast(2000)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    echocast.divergence.DivergenceError: the forecast diverges at step ... and overflows; ...
    """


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
