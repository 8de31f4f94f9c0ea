"""The fence: a run that strays far from the data is handed to a fallback that cannot explode."""

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._checks import Array, warn
from ..core import Future
from ..divergence import DivergenceWarning, report_divergence

_ADVICE = "try a larger ridge_alpha or noise, or set output_bounds"
_NEAR = 0.1  # widths of the data's range: new records stay this near, a slide does not
_FENCE = 0.5  # widths too; even a rare burst of chaos stays inside
_ROUNDING = 1e-9  # of its value, which is all the width that a constant has
_SLIDE_STEPS = 16  # a loop starts to slide some steps before it leaves the range
_HEADROOM = 2  # the fence moves out this many times as fast as the data grew


class Handover(NamedTuple):
    """Where a fallback took over."""

    crossed: int
    """The step at which the run crossed the fence."""
    step: int
    sequence: int


NO_HANDOVER = Handover(sys.maxsize, 0, 0)


def limits_of(extent: Array) -> Array:
    """Bounds just outside the range of the data."""
    return extent + _NEAR * np.array([extent[0] - extent[1], extent[1] - extent[0]])


def leaves_range(runs: Array, seen: Array, *margin: float) -> NDArray[np.bool_]:
    """Marks the runs of (..., steps, channels) that go far outside the range of the rows `seen`."""
    steps = _kernels.rows.steps_near(runs.reshape(-1, *runs.shape[-2:]), seen, *margin)
    return np.array(steps).reshape(runs.shape[:-2]) < runs.shape[-2]


def touches(runs: Array, limits: Array) -> Any:
    """Marks the steps of (..., steps, channels) at which a channel that varies is at a limit."""
    outside = (runs <= limits[0]) | (runs >= limits[1])
    return (outside & (limits[0] < limits[1])).any(axis=-1)


def check_range(forecasts: Array, seen: Array) -> bool:
    """Whether a forecast leaves the range. Reports the first step at which one does."""
    steps = _kernels.rows.steps_near(forecasts, seen)
    if (step := min(steps)) < forecasts.shape[1]:
        report_divergence(forecasts, steps.index(step), step, _ADVICE)
    return step < forecasts.shape[1]


def report(forecasts: Array, sequence: int, fault: str) -> None:
    which = f"the forecast from history {sequence}" if len(forecasts) > 1 else "the forecast"
    warn(f"{which} {fault}", DivergenceWarning)


def crossings(
    engine: Any, runs: Array, future: Future, threads: int
) -> Iterator[tuple[int, int, int, Array]]:
    """For each run that crosses the fence: its number, that step, the steps before it began to
    slide, and the range. That covers the data, the last rows and any baseline's own forecast."""
    network, steps = engine.network, runs.shape[1]
    for i in np.flatnonzero(leaves_range(runs, engine.extent, _FENCE)).tolist():
        seen, exog = [engine.extent[:, : network.channels], engine.recent[i]], future and future[i]
        if network.baseline:
            job = engine.states[[i]], engine.last_rows[[i]], future and [future[i]], steps, threads
            seen.append(network.generate([_no_correction(network)], *job)[0, 0])
        extent = np.array([np.vstack(seen).min(axis=0), np.vstack(seen).max(axis=0)])
        beyond = _widths_beyond(runs[i, :, : network.channels], extent)
        if (is_out := beyond > _distances(network, steps, exog)).any():
            crossed = int(is_out.argmax())
            inside = int(np.flatnonzero(beyond[:crossed] <= 0).max(initial=0))
            yield i, crossed, max(0, inside - _SLIDE_STEPS), extent


def fence(engine: Any, runs: Array, future: Future, threads: int) -> Handover:
    """Hands each run that crosses the fence to the fallback, and tells of the first.

    The fallback is the baseline alone or, without one, a coarse readout held near the range.
    """
    network, first = engine.network, NO_HANDOVER
    for i, crossed, kept, extent in crossings(engine, runs, future, threads):
        if network.baseline:
            weights, limits = _no_correction(network), None
        else:
            weights = engine.weights("coarse", threads)
            limits = limits_of(np.hstack([extent, engine.extent[:, network.channels :]]))
        fed = np.vstack([engine.last_rows[i], runs[i, :kept, : network.channels]])
        parts = [[fed[:-1]], [future[i][:kept]]] if future else [[fed[:-1]]]
        state = network.kernel.advance(parts, engine.states[[i]], threads)
        job = state, fed[-1:], future and [future[i][kept:]], runs.shape[1] - kept, threads, limits
        runs[i, kept:] = network.generate([weights], *job)[0, 0]
        first = min(first, Handover(crossed, kept, i))
    return first


def _no_correction(network: Any) -> tuple[Array, Array]:
    return np.zeros((network.channels, network.kernel.size)), np.zeros(network.channels)


def _widths_beyond(run: Array, extent: Array) -> Array:
    """How far each step lies outside the range; infinite after an overflow."""
    width = extent[1] - extent[0] + _ROUNDING * np.abs(extent[1]) + np.finfo(float).tiny
    with np.errstate(all="ignore"):
        beyond = (np.maximum(extent[0] - run, run - extent[1]) / width).max(axis=1)
    return np.where(np.isnan(beyond), np.inf, beyond)


def unusualness(network: Any, exog: Any) -> float:
    """The furthest that regressors lie from their mean, in standard deviations; at least 1."""
    centre, spread = network.input_scaling[:, network.channels :]
    return np.abs((exog - centre) / spread).max(initial=1) if len(centre) else 1


def _distances(network: Any, steps: int, exog: Any) -> Array:
    """Of the fence from the range at each step. Unusual regressors may rightly drive a run out."""
    most = np.log(np.finfo(float).max) / 2
    return _FENCE * unusualness(network, exog) + np.expm1(
        np.minimum(_HEADROOM * network.growth * np.arange(1, steps + 1), most)
    )
