"""Divergence curves: the mean log distance of neighbours as they are followed in time."""

import math

import numpy as np

from .. import _kernels
from .._checks import Array
from .results import STRETCHES, slope
from .state_space import StateSpace, random_pairs

HORIZON_PERIODS = 25
"""Weak chaos needs this many mean periods to show."""
FLOW_PERIOD = 5
"""A series with more rows than this in a mean period is a sampled flow; others are maps."""
TURNING_PERIODS = 0.75
"""An offset in a flow takes this many periods to turn to the unstable direction."""
SATURATED_SHARE = 0.3
"""When this share of the pairs nears the size of the attractor, the curve begins to bend."""
PLATEAU_SHARE = 0.6
"""A curve that levels off early is straight for this share of its climb."""


def long_horizon(space: StateSpace) -> int:
    """At least 30 rows, but a quarter of the series at most."""
    wanted = max(30, round(HORIZON_PERIODS * space.series.period))
    return max(1, min(wanted, space.spare_rows() // 4))


class DivergenceCurve:
    """Follows up to `references` points, each with its nearest `neighbours`.

    `log_distance` is the curve, and `saturation` its level for unrelated points. `nearest` also
    holds `spare` further neighbours, which are not followed.
    """

    def __init__(
        self, space: StateSpace, horizon: int, neighbours: int, references: int, spare: int = 0
    ) -> None:
        self.space, self.horizon, threads = space, horizon, space.series.threads
        affordable = max(200, 20_000_000 // (horizon * neighbours))
        self.times = space.start_times(horizon, min(references, affordable))
        self.nearest = space.neighbours(self.times, neighbours + spare, space.start_times(horizon))

        floor = space.series.resolution * math.sqrt(space.width)
        unrelated = space.squared_distances(*random_pairs(space.size, 2000))
        self.saturation = np.log(unrelated + floor**2).mean() / 2
        far = math.exp(self.saturation - 1)
        followed = np.ascontiguousarray(self.nearest[:, :neighbours])
        self._by_stretch, self._parted = _kernels.measures.follow_neighbours(
            space.vectors, self.times, followed, horizon, floor, far, STRETCHES, threads
        )
        self.log_distance = self._by_stretch.mean(axis=0)

    def slopes(self, fitted: slice) -> Array:
        """Per row, for each stretch of the series."""
        curves = self._by_stretch[:, fitted]
        return slope(np.arange(curves.shape[1], dtype=np.float64), curves)

    def scaling_region(self) -> slice:
        """From when offsets have turned to the unstable direction until they begin to saturate.

        In a map they turn within one delay window. Where orbits keep their phase, the curve has a
        plateau of its own: its second half climbs less than half as far as its first. If too little
        is left, the later half of the climb serves.
        """
        period, curve = self.space.series.period, self.log_distance
        start = round(TURNING_PERIODS * period) if period > FLOW_PERIOD else self.space.window
        saturated = self._parted.mean(axis=0) > SATURATED_SHARE
        half = len(curve) // 2
        if curve[-1] - curve[half] < (curve[half] - curve[0]) / 2 and half > 2 * start:
            saturated |= curve > curve[start] + PLATEAU_SHARE * (curve[-1] - curve[start])
        stop = max(int(np.argmax(np.append(saturated, True))), 2)
        return slice(start if stop - start >= max(3, stop // 4) else (stop - 1) // 2, stop)
