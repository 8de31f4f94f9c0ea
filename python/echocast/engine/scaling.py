"""The scaling and the bounds of a model, from its data and its arguments."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from .._checks import Array
from ..sequences import Sequences

_CONSTANT = 1e-290  # the spread below which dividing by it could overflow
_MUTED = 1e6
"""The spread of a constant beside columns that vary, in its own size. Nothing is known of what its
moves mean, so they must not stir the reservoir; the readout can still learn them later."""
_ROUNDINGS = 8  # in the last place; a few sums and products leave no more
_WIDEST_ROUNDING = _ROUNDINGS * float(np.finfo(np.float32).eps)


def without_rounding(data: Sequences, usual: Array | None = None) -> Sequences:
    """`data`, in which inputs that differ from their `usual` value only by rounding equal it.

    Standardising would blow that rounding up into a signal. The usual value is the mean by default.
    """
    means, _, lows, highs = data.summary.tolist()
    centres = means if usual is None else usual.tolist()
    changed = None
    for column, (centre, low, high) in enumerate(zip(centres, lows, highs, strict=False)):
        gap = max(high - centre, centre - low)
        if not 0 < gap <= _WIDEST_ROUNDING * abs(centre):
            continue
        is_row = column < data.channels
        name, own = ("rows", column) if is_row else ("exog", column - data.channels)
        arrays = getattr(changed or data, name)
        if arrays and gap <= _ROUNDINGS * _precision(getattr(data, name)[0]) * abs(centre):
            is_own, summary = np.arange(arrays[0].shape[1]) == own, (changed or data).summary.copy()
            summary[:, column] = centre, 0, centre, centre
            exact: Any = {name: [np.where(is_own, np.float64(centre), array) for array in arrays]}
            changed = replace(changed or data, known_summary=summary, **exact)
    return changed or data


def _precision(array: Any) -> float:
    return float(np.finfo(np.float32 if array.dtype == np.float32 else float).eps)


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
    is_constant, size = scaling[1] < _CONSTANT, np.abs(scaling[0])
    unit = np.where(size < _CONSTANT, 1, size) * (1 if is_constant.all() else _MUTED)
    scaling[1, is_constant] = unit[is_constant]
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
