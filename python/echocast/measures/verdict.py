"""Whether a series is chaotic, regular or noise.

Heights on the divergence curve are natural logarithms of distance.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from .divergence_curve import DivergenceCurve, long_horizon
from .jacobians import Growth, tangent_growth
from .peaks import spectral_peaks_of
from .state_space import StateSpace, sample_times

Verdict = Literal["chaotic", "regular", "noise"]

SATURATED_GAP = 0.3
"""A curve that ends this near the level of unrelated points has forgotten its neighbours."""
CLOSE_GAP = 1.2
"""One that ends this far below it kept them within a third of the attractor's size."""
DIFFUSION_RISE = 0.45
"""While the time doubles, diffusion adds log(2) / 2 to the curve. Chaos must add more."""
SHEAR_RISE = 0.8
"""And shear, as between orbits of different periods, adds log(2). Only chaos adds more."""
LEVEL_RISE = 0.2
"""A curve that rises less in all is level: noise about a cycle moves it by as much."""
FLAT_RANGE = 0.01
"""A curve within this range does not move at all, as for a line or an exact cycle."""
MIN_TIME_APART = 0.12
"""The median time between neighbours, as a share of the series, is 0.29 if it is stationary. An
oscillation that drifts, such as a chirp, finds its neighbours nearer in time."""
MAX_UNEXPLAINED = 0.3
"""Determinism lets neighbours explain most of a linear forecast's error."""
MIN_STANDARD_ERRORS = 2
"""A growth rate must pass zero by this many, as local models of a torus also show a little."""
MIN_PERIODS = 8
"""Over fewer, smooth noise also keeps its neighbours."""
MIN_LINE_SHARE = 0.9
"""Many frequencies leave no close neighbours, but their lines hold this share of the power."""
MAX_LINE_RISE = 0.3
"""Resonant noise has such lines too, but its neighbours part by more than this."""


@dataclass
class Evidence:
    """What a verdict rests on, gathered on first use: it can cost far more than a slope."""

    space: StateSpace
    dim: int | None
    references: int

    @cached_property
    def curve(self) -> DivergenceCurve:
        return DivergenceCurve(self.space, long_horizon(self.space), 2, self.references, spare=2)

    @cached_property
    def growth(self) -> Growth:
        expected = float(self.curve.slopes(self.curve.scaling_region()).mean())
        return tangent_growth(self.space, self.dim, expected)

    @cached_property
    def verdict(self) -> Verdict:
        """Chaos needs both nonlinear determinism and neighbours that part faster than by drift."""
        series, heights, horizon = self.space.series, self.curve.log_distance, self.curve.horizon
        # All pairs part until the delay window has passed the values that made them neighbours.
        start = min(self.space.window + self.space.lag, horizon // 2)
        end_height = heights[3 * horizon // 4 :].mean()
        gap = self.curve.saturation - end_height
        times = np.arange(start, horizon // 2 + 1)
        doubling_rise = (heights[2 * times] - heights[times]).max()

        saturates, beats_shear = gap < SATURATED_GAP, doubling_rise > SHEAR_RISE
        parts = saturates or doubling_rise > DIFFUSION_RISE
        drifts = _time_apart(self.curve) < MIN_TIME_APART and not beats_shear
        if parts and not drifts and _unexplained_share(self.curve) < MAX_UNEXPLAINED:
            certain = saturates and beats_shear  # which saves fitting the Jacobians
            if certain or self.growth.rate > MIN_STANDARD_ERRORS * self.growth.error:
                return "chaotic"

        rise = end_height - heights[start]
        recurs = rise < LEVEL_RISE and not saturates and series.rows > MIN_PERIODS * series.period
        if recurs or gap > CLOSE_GAP or np.ptp(heights) < FLAT_RANGE:
            return "regular"
        has_lines = rise < MAX_LINE_RISE and spectral_peaks_of(series).share > MIN_LINE_SHARE
        return "regular" if has_lines else "noise"


def _time_apart(curve: DivergenceCurve) -> float:
    """The median time between neighbours, as a share of the series."""
    return float(np.median(np.abs(curve.nearest[:, 0] - curve.times)) / (curve.times[-1] + 1))


def _unexplained_share(curve: DivergenceCurve) -> float:
    """The share of a linear forecast's squared error that the errors of neighbours do not explain.

    A linear Gaussian process, however smooth or persistent, has errors that are independent of the
    past, so its share is above 1. Low-dimensional determinism brings it near 0.
    """
    space = curve.space
    steps = np.unique(np.minimum(space.lag * np.array([1, 2, 4]), curve.horizon))
    groups = np.column_stack([curve.times, curve.nearest])[sample_times(len(curve.times), 500)]
    times = groups.ravel()
    inputs = np.vstack([space.points(times), np.ones(len(times))])
    ahead = space.series.channels[:, times + space.window + steps[:, None]].reshape(-1, len(times))
    weights = np.linalg.lstsq(inputs @ inputs.T, inputs @ ahead.T)[0]
    errors = (ahead - weights.T @ inputs).reshape(-1, len(steps), *groups.shape)
    left = (errors[..., 0] - errors[..., 1:].mean(axis=-1)) ** 2
    shares = (left.mean(axis=(0, 2)) + 1e-12) / ((errors**2).mean(axis=(0, 2, 3)) + 1e-12)
    return float(shares.min())
