"""The scaling and the bounds of a model, from its data and its arguments."""

from functools import lru_cache
from typing import Any

import numpy as np

from .._checks import Array
from ..sequences import Sequences

_CONSTANT = 1e-290  # the spread below which dividing by it could overflow


def scalings_of(
    data: Sequences, given: Any, standardize: bool, centre: bool
) -> tuple[Array, Array]:
    """Centres over spreads, for the inputs and for the outputs."""
    both, channels = _scaling(data.summary, standardize, centre), data.channels
    inputs = both[:, :channels].copy() if data.targets else both
    outputs = both[:, :channels].copy() if data.exog else both
    if given is not None:
        inputs = _pair("input_stats", "(mean, std)", given, inputs.shape[1], (np.nan, np.nan))
        if not (np.isfinite(inputs).all() and (inputs[1] > 0).all()):
            raise ValueError("input_stats must be finite, with a positive std")
        outputs = np.hstack([inputs[:, :channels], outputs[:, channels:]])
    return inputs, outputs


def _scaling(summary: Array, standardize: bool, centre: bool) -> Array:
    if standardize and centre and min(summary.tolist()[1]) >= _CONSTANT:
        return summary[:2]
    scaling = summary[:2].copy()
    scaling[1, scaling[1] < _CONSTANT] = 1
    if not centre:  # a shift would bring back the intercept
        scaling[0] = 0
    if not standardize:
        scaling[:] = [[0], [1]]
    return scaling


def bounds_of(given: Any, data: Sequences, outputs: int, name: str = "output_bounds") -> Array:
    """Lower over upper bounds for all outputs. The user's apply to the ones that are shown."""
    bounds = _unbounded(outputs)
    if given is not None:
        bounds = bounds.copy()
        shown = bounds[:, data.channels if data.targets else 0 :]
        shown[:] = _pair(name, "(low, high)", given, shown.shape[1], (-np.inf, np.inf))
        if not (shown[0] < shown[1]).all():
            raise ValueError(f"{name} must have low below high, got {given!r}")
    return bounds


@lru_cache(8)
def _unbounded(count: int) -> Array:
    bounds = np.repeat([[-np.inf], [np.inf]], count, axis=1)
    bounds.flags.writeable = False  # models share it
    return bounds


def _pair(name: str, form: str, given: Any, count: int, missing: tuple[float, float]) -> Array:
    pair = np.empty((2, count))
    try:
        for row, (side, blank) in enumerate(zip(given, missing, strict=True)):
            pair[row] = blank if side is None else side
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} must be {form}, each a number or {count} numbers, got {given!r}"
        ) from None
    return pair
