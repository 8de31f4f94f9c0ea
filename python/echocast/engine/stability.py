"""Limits near the data's range, and the rescue of closed loops that pass them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._checks import Array
from ..divergence import report_divergence

_MARGIN = 0.1  # widths of the data's range: new records stay inside, a slide does not
_STUCK_SHARE = 0.2  # of a run's steps at its limits; a rescue that works needs far fewer
_SUDDEN_STEPS, _ABSURD_WIDTHS = 256, 1e9  # growth slower than this may be the truth
_SLIDE_STEPS = 16  # a loop starts to slide some steps before it reaches its limits


def limits_of(extent: Array) -> Array:
    """Bounds just outside the range of the data."""
    return extent + _MARGIN * np.array([extent[0] - extent[1], extent[1] - extent[0]])


def leaves_range(runs: Array, seen: Array) -> NDArray[np.bool_]:
    """Marks the runs of (..., steps, channels) that go far outside the range of the rows `seen`."""
    steps = _kernels.rows.steps_near(runs.reshape(-1, *runs.shape[-2:]), seen)
    return np.array(steps).reshape(runs.shape[:-2]) < runs.shape[-2]


def touches(runs: Array, limits: Array) -> Any:
    """Marks the steps of (..., steps, channels) at which a channel that varies is at a limit."""
    outside = (runs <= limits[0]) | (runs >= limits[1])
    return (outside & (limits[0] < limits[1])).any(axis=-1)


def is_stuck(runs: Array, limits: Array) -> NDArray[np.bool_]:
    """The same, but only in runs that stay there."""
    marks = touches(runs, limits)
    return marks & (marks.mean(axis=-1, keepdims=True) > _STUCK_SHARE)


def explodes(run: Array, limits: Array) -> bool:
    """Whether a run is absurd soon after it first reaches the limits."""
    soon = run[: touches(run, limits).argmax() + _SUDDEN_STEPS]
    width = limits[1] - limits[0]
    return not ((np.abs(soon - limits[0]) / _ABSURD_WIDTHS <= width) | (width == 0)).all()


def check_range(forecasts: Array, seen: Array, limits: Array | None) -> None:
    """Reports the first step at which a forecast leaves the range, or sticks at its limits."""
    steps = _kernels.rows.steps_near(forecasts, seen)
    if (step := min(steps)) < forecasts.shape[1]:
        sequence = steps.index(step)
    elif limits is not None and (faults := is_stuck(forecasts, limits)).any():
        step, sequence = np.argwhere(faults.T)[0]
    else:
        return
    advice = "try a larger ridge_alpha or noise, or set output_bounds"
    report_divergence(forecasts, sequence, step, advice)


def rescue(engine: Any, runs: Array, threads: int) -> None:
    """Hands each of `runs` that slides to the fallback readout, from a little before it does."""
    network, limits = engine.network, limits_of(engine.extent)
    if network.bounded:
        slides = touches(runs, limits).any(axis=1)
    else:  # nothing is known of what follows rows outside the limits
        pairs = zip(runs, engine.recent, strict=True)
        slides = [explodes(run, limits) and not touches(past, limits).any() for run, past in pairs]
    if not len(chosen := np.flatnonzero(slides)):
        return

    kept = np.maximum(touches(runs[chosen], limits).argmax(axis=1) - _SLIDE_STEPS, 0)
    fed = [
        np.vstack([engine.recent[i][-1], runs[i, :n]]) for i, n in zip(chosen, kept, strict=True)
    ]
    states = network.kernel.advance([[own[:-1] for own in fed]], engine.states[chosen], threads)
    weights, last = engine.weights("coarse", threads), np.array([own[-1] for own in fed])
    steps = runs.shape[1]
    (rests,) = network.generate([weights], states, last, None, steps - kept.min(), threads, limits)
    for i, count, rest in zip(chosen, kept, rests, strict=True):
        # A free run that cannot be brought back stays as it is, and is reported.
        if network.bounded or not is_stuck(rest[: steps - count], limits).any():
            runs[i, count:] = rest[: steps - count]
