"""The scaling and the bounds of a model, from its data and its arguments."""

from functools import lru_cache
from typing import Any

import numpy as np

from .._checks import Array
from ..engine.examples import Examples

_CONSTANT = 1e-290  # the spread below which a channel counts as constant


def units_of(
    examples: Examples, given: Any, standardize: bool, centre: bool
) -> tuple[Array, Array]:
    """Centres over spreads, for the inputs and for the outputs."""
    inputs = outputs = _units(examples.inputs, standardize, centre)
    if given is None and examples.outputs is examples.inputs:
        return inputs, outputs
    outputs = _units(examples.outputs, standardize, centre).copy()
    if given is not None:
        inputs = _pair("input_stats", "(mean, std)", given, inputs.shape[1], (np.nan, np.nan))
        if not (np.isfinite(inputs).all() and (inputs[1] > 0).all()):
            raise ValueError("input_stats must be finite, with a positive std")
    channels = examples.data.rows[0].shape[1]
    outputs[:, :channels] = inputs[:, :channels]
    return inputs, outputs


def _units(summary: Array, standardize: bool, centre: bool) -> Array:
    if standardize and centre and min(summary.tolist()[1]) >= _CONSTANT:
        return summary[:2]
    units = summary[:2].copy()
    units[1, units[1] < _CONSTANT] = 1
    if not centre:  # a shift would bring back the intercept
        units[0] = 0
    if not standardize:
        units[:] = [[0], [1]]
    return units


def bounds_of(given: Any, examples: Examples) -> Array:
    """Lower over upper bounds for all outputs. The user's apply to the ones that are shown."""
    bounds = _unbounded(examples.outputs.shape[1])
    if given is not None:
        bounds = bounds.copy()
        shown = bounds[:, examples.data.rows[0].shape[1] if examples.data.targets else 0 :]
        shown[:] = _pair("output_bounds", "(low, high)", given, shown.shape[1], (-np.inf, np.inf))
        if not (shown[0] < shown[1]).all():
            raise ValueError(f"output_bounds must have low below high, got {given!r}")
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
