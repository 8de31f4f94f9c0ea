"""The scaling and the bounds of a model, from its data and its arguments."""

from typing import Any

import numpy as np

from .._checks import Array
from ..engine.examples import Examples

_UNBOUNDED = np.array([[-np.inf], [np.inf]])


def units_of(
    examples: Examples, given: Any, standardize: bool, centre: bool
) -> tuple[Array, Array]:
    """Centres over spreads, for the inputs and for the outputs."""
    inputs, outputs = examples.inputs[:2].copy(), examples.outputs[:2].copy()
    for units in (inputs, outputs):
        units[1, units[1] < 1e-290] = 1
        if not centre:  # a shift would bring back the intercept
            units[0] = 0
        if not standardize:
            units[:] = [[0], [1]]
    if given is not None:
        inputs = _pair("input_stats", "(mean, std)", given, inputs.shape[1], (np.nan, np.nan))
        if not (np.isfinite(inputs).all() and (inputs[1] > 0).all()):
            raise ValueError("input_stats must be finite, with a positive std")
    channels = examples.data.rows[0].shape[1]
    outputs[:, :channels] = inputs[:, :channels]
    return inputs, outputs


def bounds_of(given: Any, examples: Examples) -> Array:
    """Lower over upper bounds for all outputs. The user's apply to the ones that are shown."""
    bounds = _UNBOUNDED.repeat(examples.outputs.shape[1], axis=1)
    if given is not None:
        shown = bounds[:, examples.data.rows[0].shape[1] if examples.data.targets else 0 :]
        shown[:] = _pair("output_bounds", "(low, high)", given, shown.shape[1], (-np.inf, np.inf))
        if not (shown[0] < shown[1]).all():
            raise ValueError(f"output_bounds must have low below high, got {given!r}")
    return bounds


def _pair(name: str, form: str, given: Any, count: int, missing: tuple[float, float]) -> Array:
    try:
        sides = [
            blank if side is None else side for side, blank in zip(given, missing, strict=True)
        ]
        return np.array([np.broadcast_to(side, count) for side in sides], dtype=float)
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} must be {form}, each a number or {count} numbers, got {given!r}"
        ) from None
