"""The largest Lyapunov exponent from local models of the dynamics."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from .. import _kernels
from .._checks import Array
from .results import standard_error
from .space import MAX_INDEXED, Series, Space, Times

DIMS = (1, 2, 3, 4, 6, 8, 12, 16)
KERNELS = [(3.0, ridge) for ridge in (1e-9, 1e-7, 1e-5, 1e-4, 1e-3, 1e-2)] + [
    (1.5, ridge) for ridge in (1e-7, 1e-5, 1e-3)
]
"""Each is a width, in radii of the neighbourhood, and a ridge."""
NEIGHBOURS = 39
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
    kernel: tuple[float, float]
    miss: float


def tangent_growth(
    series: Series, dim: int | None, lag: int, theiler: int, expected: float
) -> Growth:
    """Chains the Jacobians of local models, as Eckmann, Kamphorst, Ruelle and Ciliberto (1986) do.

    The models are those that predict unseen points nearly as well as the best. Their faults mostly
    add growth, so the one at the lower quartile is taken, and their spread counts in the error.
    `expected` is a rough rate, which serves only to recognise a spurious first exponent.
    """
    smooth = series.smoothed(min(lag, series.lag))
    room = min(smooth.rows // 3, smooth.rows - 2 * theiler - 12) // lag
    most = max(2, min(room, 24 // len(series.channels)))
    dims = [dim] if dim else [size for size in DIMS if size <= most]
    models = _good_models([smooth.embed(size, lag, theiler) for size in dims])

    chain = cache(_Chain)
    # Short chains rank models that agree well enough; others need longer ones.
    for steps in (1200, 8000):
        trials = [chain(m.space, steps).rates(m.kernel, expected).mean() for m in models]
        doubt = np.ptp(np.quantile(trials, [0.1, 0.6])) / 2
        if doubt < 0.02 * abs(np.median(trials)) or series.rows < steps * lag:
            break
    chosen = models[np.argsort(trials)[round((len(trials) - 1) / 4)]]
    rates = _Chain(chosen.space, 20_000).rates(chosen.kernel, expected)
    settings = {"dim": chosen.space.dim, "width": chosen.kernel[0], "ridge": chosen.kernel[1]}
    return Growth(float(rates.mean()), math.hypot(standard_error(rates), doubt), settings)


def _good_models(spaces: list[Space]) -> list[_Model]:
    models: list[_Model] = []
    for space in spaces:
        hoods = _Neighbourhoods(space, space.followable(space.lag, 400))
        misses = [float(np.abs(hoods.fit(kernel)[1]).mean()) for kernel in KERNELS]
        models += [_Model(space, *pair) for pair in zip(KERNELS, misses, strict=True)]
        models.sort(key=lambda model: model.miss)
        if min(misses) > 3 * models[0].miss:
            break
    return [model for model in models[:20] if model.miss <= 2 * models[0].miss]


class _Neighbourhoods:
    def __init__(self, space: Space, times: Times) -> None:
        self.space, self.times = space, times
        count = max(2, min(NEIGHBOURS, space.spare_rows(space.lag) // 2))
        # Neighbours must differ to show a slope: not all from one finely sampled orbit, and not
        # all rounded to the same values.
        size, enough = space.size - space.lag, count + 2 * space.theiler + 1
        library = space.followable(space.lag, min(MAX_INDEXED, max(16 * size // space.lag, enough)))
        if space.series.resolution > 1e-5:
            mix = np.random.default_rng(0).random((space.width, 1))
            distinct = np.unique((mix * space.points(library)).sum(axis=0), return_index=True)[1]
            library = library[distinct] if len(distinct) >= enough else library
        self.nearest = space.neighbours(times, count, library)

    def fit(self, kernel: tuple[float, float]) -> tuple[Array, Array]:
        """The Jacobians, and the errors in predicting each point from its neighbours."""
        return _kernels.measures.local_jacobians(
            self.space.embedding, self.times, self.nearest, *kernel, self.space.series.threads
        )


class _Chain(_Neighbourhoods):
    """Runs of times one lag apart, from all parts of the series, of `most` steps in all."""

    def __init__(self, space: Space, most: int) -> None:
        steps = np.arange(0, space.size - space.lag, space.lag)
        self.runs = min(RUNS, len(steps))
        length = max(2, min(most, 20_000_000 // space.width**2) // RUNS)
        self.has_gaps = len(steps) > self.runs * length
        runs = np.array_split(steps, self.runs)
        super().__init__(space, np.concatenate([run[:length] for run in runs]))

    def rates(self, kernel: tuple[float, float], expected: float) -> Array:
        """The mean growth in each run."""
        space = self.space
        count = min(2, space.width)
        stretches = _kernels.measures.log_stretches(self.fit(kernel)[0], space.width, count)
        # After the start, and after each gap, the vectors need some steps to find their direction.
        runs = np.array_split(stretches / space.lag, self.runs)
        skip = min(2 * space.dim + 4, len(runs[-1]) // 2)
        rates = np.array(
            [run[skip * (i == 0 or self.has_gaps) :].mean(axis=0) for i, run in enumerate(runs)]
        )
        # The attractor's curvature can add an exponent of about twice the true one.
        first, second = rates.mean(axis=0)[[0, -1]]
        spurious = first > 1.5 * expected and abs(second - expected) < 0.5 * expected
        return rates[:, -1 if spurious else 0]
