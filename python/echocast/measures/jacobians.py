"""The largest Lyapunov exponent from local models of the dynamics."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._checks import Array
from .results import standard_error
from .space import Series, Space, Times, spread

DIMS = (1, 2, 3, 4, 6, 8, 12, 16)
RIDGES = (1e-9, 1e-7, 1e-5, 1e-4, 1e-3, 1e-2)
NEIGHBOURS = 39
KERNEL_WIDTH = 3.0
RUNS = 8


@dataclass(frozen=True)
class Growth:
    """The growth rate of a tangent vector, per row."""

    rate: float
    error: float
    settings: dict[str, Any]


@dataclass(frozen=True)
class _Model:
    space: Space
    ridge: float
    miss: float


def tangent_growth(series: Series, dim: int | None, lag: int, theiler: int) -> Growth:
    """Chains the Jacobians of the local model that best predicts points it has not seen.

    The chain is that of Eckmann, Kamphorst, Ruelle and Ciliberto (1986), with kernel ridge
    regression in place of linear fits. The error includes the distance to the second-best model.
    """
    smooth = series.smoothed(min(lag, series.lag))
    room = min(smooth.rows // 3, smooth.rows - 2 * theiler - 12) // lag
    most = max(2, min(room, 24 // len(series.channels)))
    models: list[_Model] = []
    for size in [dim] if dim else [size for size in DIMS if size <= most]:
        models.append(_best_ridge(smooth.embed(size, lag, theiler)))
        if models[-1].miss > 3 * min(model.miss for model in models):
            break
    best, *others = sorted(models, key=lambda model: model.miss)
    rates = _rates(best, 20_000)
    error = standard_error(rates)
    if others and others[0].miss < 2 * best.miss:
        error = math.hypot(error, (_rates(others[0], 2000).mean() - _rates(best, 2000).mean()) / 2)
    return Growth(float(rates.mean()), error, {"dim": best.space.dim, "ridge": best.ridge})


def _neighbours(space: Space, times: Times) -> Times:
    count = max(2, min(NEIGHBOURS, space.spare_rows(space.lag) // 2))
    return space.neighbours(times, count, space.lag)


def _fit(space: Space, times: Times, nearest: Times, ridge: float) -> tuple[Array, Array]:
    return _core.measures.local_jacobians(
        space.embedding, times, nearest, KERNEL_WIDTH, ridge, space.series.threads
    )


def _best_ridge(space: Space) -> _Model:
    times = spread(space.size - space.lag, 500)
    nearest = _neighbours(space, times)
    misses = [np.abs(_fit(space, times, nearest, ridge)[1]).mean() for ridge in RIDGES]
    return _Model(space, RIDGES[np.argmin(misses)], float(min(misses)))


def _rates(model: _Model, most: int) -> Array:
    """The mean growth in each of several runs, which together take up to `most` steps."""
    space = model.space
    runs = np.array_split(np.arange(0, space.size - space.lag, space.lag), RUNS)
    length = min(most, 20_000_000 // space.width**2) // RUNS
    times = np.concatenate([run[:length] for run in runs])
    jacobians, _ = _fit(space, times, _neighbours(space, times), model.ridge)
    stretches = _core.measures.log_stretches(jacobians, space.width, 1)[:, 0] / space.lag
    # After the start, and after each gap, the vector needs some steps to find its direction.
    parts = np.array_split(stretches, min(RUNS, len(stretches)))
    after_gap = [index == 0 or len(runs[0]) > length for index in range(len(parts))]
    skip = min(2 * space.dim + 4, len(parts[-1]) // 2)
    return np.array([part[skip * gap :].mean() for part, gap in zip(parts, after_gap, strict=True)])
