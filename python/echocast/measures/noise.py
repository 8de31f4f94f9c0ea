"""The noise factor: how even the steps of a series are, beside its spread."""

from typing import Any

import numpy as np

from .._checks import Array, as_series
from .cleaning import standardise
from .results import STRETCHES, Curve, Estimate, standard_error


def noise_factor(x: Any) -> Estimate:
    """`1 - std(|x[t] - x[t-1]|) / std(x)`: near 1 for a smooth series, and 0.15 for white noise.

    It is the mean over channels. The curve shows it in up to eight stretches of the series.

    Parameters
    ----------
    x : array-like of shape (rows,) or (rows, channels)
        The series.

    Returns
    -------
    Estimate
        The factor, with an uncertainty from the scatter of the stretches.

    Examples
    --------
    >>> import echocast as ec
    >>> round(ec.measures.noise_factor(ec.datasets.mso(2000, 1)).value, 1)
    0.9
    """
    channels = standardise(as_series("x", x, 3))
    rows = channels.shape[1]
    parts = np.array_split(np.abs(np.diff(channels)), max(1, min(STRETCHES, rows // 8)), axis=1)
    local = np.array([1 - part.std(axis=1, ddof=1).mean() for part in parts])
    middles = (np.arange(len(parts)) + 0.5) * rows / len(parts)
    curve = Curve(middles, local, "row", "noise factor", slice(0, len(parts)))
    value = float(channel_noise_factors(channels).mean())
    return Estimate("Noise factor", value, standard_error(local), curve, {"ddof": 1})


def channel_noise_factors(channels: Array, ddof: int = 1) -> Array:
    return 1 - np.abs(np.diff(channels)).std(axis=1, ddof=ddof) / channels.std(axis=1, ddof=ddof)
