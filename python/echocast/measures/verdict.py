"""Whether a series is chaotic, regular or noise, or whether the data cannot tell.

Heights on the divergence curve are natural logarithms of distance.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from .determinism import (
    CycleOrder,
    cycle_order,
    differs_from_linear_noise,
    follows_a_map,
    is_intermittent,
    unexplained_share,
)
from .divergence_curve import DivergenceCurve, long_horizon
from .jacobians import Growth, tangent_growth
from .peaks import spectral_peaks_of
from .state_space import StateSpace
from .surrogates import normal_scores

Verdict = Literal["chaotic", "regular", "noise", "undetermined"]

SATURATED_GAP = 0.3
"""A curve that ends this near the level of unrelated points has forgotten its neighbours."""
CLOSE_GAP = 1.2
"""One that levels off this far below it kept them within a third of the attractor's size."""
RESTING_GAP = -0.5
"""One that ends this far above it shows that unrelated points often coincide, in a state of rest.
Nothing in that state foretells when it ends."""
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
MAX_RATE_RATIO = 3
"""The slope and the Jacobians' rate share no fault. Further apart than this, one has failed."""
LONG_RISE = 2
"""Spikes make a curve steep at first. Once it has risen so far, its mean slope may serve too."""
MAX_CYCLE_ERROR = 0.8
"""Pulses that overlap or ring tell a little about the next. A rule tells more."""
MIN_PERIODS = 8
"""Over fewer, smooth noise also keeps its neighbours."""
MIN_LINE_SHARE = 0.9
"""Many frequencies leave no close neighbours, but their lines hold this share of the power."""
MAX_LINE_RISE = 0.3
"""Resonant noise has such lines too, but its neighbours part by more than this."""
TORUS_LINE_SHARE, MAX_TORUS_RISE = 0.99, 1
"""The neighbours of a torus can seem to part as its waves beat, but lines hold all of its power.
Weak chaos with such lines rises further."""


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
    def slope(self) -> float:
        return float(self.curve.slopes(self.curve.scaling_region()).mean())

    @cached_property
    def growth(self) -> Growth:
        return tangent_growth(self.space, self.dim, self.slope)

    @cached_property
    def verdict(self) -> Verdict:
        """Each of the first three needs evidence of its own."""
        if self.is_regular:
            return "regular"
        if self._diverges and self._cycles_follow_a_rule and self._estimates_agree:
            return "chaotic"
        return "noise" if self._is_random else "undetermined"

    @cached_property
    def is_regular(self) -> bool:
        series, rise = self.space.series, self._rise
        if rise < MAX_TORUS_RISE and self._line_share > TORUS_LINE_SHARE:
            return True
        late_rise = self._end_height - np.array_split(self.curve.log_distance, 3)[1].mean()
        recurs = rise < LEVEL_RISE and self._gap >= SATURATED_GAP
        stays_near = (
            (recurs and series.rows > MIN_PERIODS * series.period)
            or (self._gap > CLOSE_GAP and late_rise < LEVEL_RISE)
            or np.ptp(self.curve.log_distance) < FLAT_RANGE
            or (rise < MAX_LINE_RISE and self._line_share > MIN_LINE_SHARE)
        )
        return bool(stays_near) and not self._diverges

    @cached_property
    def _diverges(self) -> bool:
        """Whether neighbours foretell each other, yet part faster than by drift."""
        heights, times = (
            self.curve.log_distance,
            np.arange(self._start, self.curve.horizon // 2 + 1),
        )
        doubling_rise = (heights[2 * times] - heights[times]).max()
        saturates, beats_shear = self._gap < SATURATED_GAP, doubling_rise > SHEAR_RISE
        parts = saturates or doubling_rise > DIFFUSION_RISE
        drifts = _time_apart(self.curve) < MIN_TIME_APART and not beats_shear
        if drifts or self._gap < RESTING_GAP or not parts or not self._is_predictable:
            return False
        certain = saturates and beats_shear
        return certain or self.growth.rate > MIN_STANDARD_ERRORS * self.growth.error

    @property
    def _estimates_agree(self) -> bool:
        """Whether the divergence curve bears out the Jacobians' rate, and both are positive."""
        climb = self._rise / self.curve.horizon if self._rise > LONG_RISE else self.slope
        least, most = min(climb, self.slope) / MAX_RATE_RATIO, self.slope * MAX_RATE_RATIO
        return 0 < least < self.growth.rate < most

    @property
    def _cycles_follow_a_rule(self) -> bool:
        order = self._cycle_order
        return order is not None and order.ratio < min(
            MAX_CYCLE_ERROR, 1 - MIN_STANDARD_ERRORS * order.chance
        )

    @property
    def _is_random(self) -> bool:
        """Whether surrogates do as well: shuffled cycles for pulses, and else linear noise."""
        series = self.space.series
        if self._gap > CLOSE_GAP or follows_a_map(series):
            return False
        order = self._cycle_order if is_intermittent(series) else None
        if order and order.ratio > MAX_CYCLE_ERROR:
            return self._line_share < MIN_LINE_SHARE  # a distorted sum of waves has bursts too
        return not self._is_predictable and not differs_from_linear_noise(series)

    @cached_property
    def _is_predictable(self) -> bool:
        return unexplained_share(self.curve) < MAX_UNEXPLAINED

    @cached_property
    def _cycle_order(self) -> CycleOrder | None:
        return cycle_order(self.space)

    @cached_property
    def _line_share(self) -> float:
        """Of the power. Normal scores undo a distortion, which spreads it over weak harmonics."""
        series = self.space.series
        return spectral_peaks_of(series.with_values(normal_scores(series.channels))).share

    @property
    def _start(self) -> int:
        """All pairs part until the delay window has passed the values that made them neighbours."""
        return min(self.space.window + self.space.lag, self.curve.horizon // 2)

    @property
    def _end_height(self) -> float:
        return float(self.curve.log_distance[3 * self.curve.horizon // 4 :].mean())

    @property
    def _rise(self) -> float:
        return float(self._end_height - self.curve.log_distance[self._start])

    @property
    def _gap(self) -> float:
        return float(self.curve.saturation - self._end_height)


def _time_apart(curve: DivergenceCurve) -> float:
    """The median time between neighbours, as a share of the series."""
    return float(np.median(np.abs(curve.nearest[:, 0] - curve.times)) / (curve.times[-1] + 1))
