"""The largest Lyapunov exponent from local models of the dynamics."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from .. import _kernels
from .._checks import Array
from .results import STRETCHES, standard_error
from .state_space import MAX_INDEXED, CleanSeries, StateSpace, Times

DIMS = (1, 2, 3, 4, 6, 8, 12, 16)
RIDGES = {3.0: (1e-9, 1e-7, 1e-5, 1e-4, 1e-3, 1e-2), 1.5: (1e-7, 1e-5, 1e-3)}
"""Those tried for each width of the Gaussian kernel, in radii of the neighbourhood."""
NEIGHBOURS = 39
MAX_ERROR_RATIO = 2
"""A model that predicts this many times worse than the best has the wrong slopes too."""
TRIAL_STEPS = (1200, 8000)
"""Short chains rank models that agree; others need long ones."""
AGREEMENT = 0.02
"""Models whose rates spread by less than this share need no longer trial."""
POINTS_PER_LAG = 16
"""A finely sampled orbit is thinned to this: more points slow the search and add no accuracy."""
MIN_RESOLUTION = 1e-5
"""A series that is rounded more coarsely repeats its points, and repeats show no slope."""
SPURIOUS_MARGIN = 0.5
"""The attractor's curvature can add an exponent of twice the true one. A first exponent is spurious
if it passes the expected rate by this share, while the second is within this share of it."""


class Model(NamedTuple):
    space: StateSpace
    width: float
    ridge: float


class Growth(NamedTuple):
    """The growth rate of a tangent vector, per row, under the Jacobians of `model`."""

    rate: float
    error: float
    model: Model


def tangent_growth(space: StateSpace, dim: int | None, expected: float) -> Growth:
    """Chains the Jacobians of local models, as Eckmann, Kamphorst, Ruelle and Ciliberto (1986) do.

    The models are those that predict unseen points nearly as well as the best. Their faults mostly
    add growth, so the one at the lower quartile is taken, and their spread counts in the error.
    `expected` is a rough rate, which serves only to recognise a spurious first exponent.
    """
    series, lag, theiler = space.series, space.lag, space.theiler
    smooth = _moving_average(series, min(lag, series.lag))
    room = min(smooth.rows // 3, smooth.rows - 2 * theiler - 12) // lag
    most = max(2, min(room, 24 // len(series.channels)))
    dims = [dim] if dim else [size for size in DIMS if size <= most]
    models = _good_models([StateSpace(smooth, size, lag, theiler) for size in dims])

    chain = cache(_Chain)
    for steps in TRIAL_STEPS:
        trials = [chain(model.space, steps).rates(model, expected).mean() for model in models]
        spread = np.ptp(np.quantile(trials, [0.1, 0.6])) / 2
        if spread < AGREEMENT * abs(np.median(trials)) or series.rows < steps * lag:
            break
    chosen = models[np.argsort(trials)[round((len(trials) - 1) / 4)]]
    rates = _Chain(chosen.space, 20_000).rates(chosen, expected)
    return Growth(float(rates.mean()), math.hypot(standard_error(rates), spread), chosen)


def _moving_average(series: CleanSeries, length: int) -> CleanSeries:
    """It has the same exponents, and less measurement noise."""
    if length == 1:
        return series
    sums = np.cumsum(series.channels, axis=1)
    return series.with_values((sums[:, length:] - sums[:, :-length]) / length)


def _good_models(spaces: list[StateSpace]) -> list[Model]:
    errors: dict[Model, float] = {}
    for space in spaces:
        local = _Neighbourhoods(space, space.start_times(space.lag, 400))
        models = [Model(space, width, ridge) for width in RIDGES for ridge in RIDGES[width]]
        errors |= {model: np.abs(local.fit(model)[1]).mean() for model in models}
        least = min(errors.values())
        if min(errors[model] for model in models) > 3 * least:
            break  # more delays would only cost time
    ranked = sorted(errors, key=errors.__getitem__)
    return [model for model in ranked[:20] if errors[model] <= MAX_ERROR_RATIO * least]


class _Neighbourhoods:
    def __init__(self, space: StateSpace, times: Times) -> None:
        self.times = times
        count = max(2, min(NEIGHBOURS, space.spare_rows(space.lag) // 2))
        size, enough = space.size - space.lag, count + 2 * space.theiler + 1
        most = min(MAX_INDEXED, max(POINTS_PER_LAG * size // space.lag, enough))
        library = space.start_times(space.lag, most)
        if space.series.resolution > MIN_RESOLUTION:
            mix = np.random.default_rng(0).random((space.width, 1))
            distinct = np.unique((mix * space.points(library)).sum(axis=0), return_index=True)[1]
            library = library[distinct] if len(distinct) >= enough else library
        self.nearest = space.neighbours(times, count, library)

    def fit(self, model: Model) -> tuple[Array, Array]:
        """The Jacobians, and the errors in predicting each point from its neighbours."""
        space, width, ridge = model
        return _kernels.measures.local_jacobians(
            space.vectors, self.times, self.nearest, width, ridge, space.series.threads
        )


class _Chain(_Neighbourhoods):
    """Runs of times one lag apart, from all stretches of the series, of `most` steps in all."""

    def __init__(self, space: StateSpace, most: int) -> None:
        steps = np.arange(0, space.size - space.lag, space.lag)
        self.runs = min(STRETCHES, len(steps))
        length = max(2, min(most, 20_000_000 // space.width**2) // STRETCHES)
        self.has_gaps = len(steps) > self.runs * length
        runs = np.array_split(steps, self.runs)
        super().__init__(space, np.concatenate([run[:length] for run in runs]))

    def rates(self, model: Model, expected: float) -> Array:
        """The mean growth in each run."""
        space, jacobians = model.space, self.fit(model)[0]
        growth = _kernels.measures.log_stretches(jacobians, space.width, min(2, space.width))
        # After the start, and after each gap, the vectors need some steps to find their direction.
        runs = np.array_split(growth / space.lag, self.runs)
        skip = min(2 * space.dim + 4, len(runs[-1]) // 2)
        rates = np.array(
            [run[skip * (i == 0 or self.has_gaps) :].mean(axis=0) for i, run in enumerate(runs)]
        )
        first, second = rates.mean(axis=0)[[0, -1]] - expected
        spurious = abs(second) < SPURIOUS_MARGIN * expected < first
        return rates[:, -1 if spurious else 0]
