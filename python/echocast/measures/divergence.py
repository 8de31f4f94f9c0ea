"""Divergence curves: the mean log distance of neighbours as they are followed in time."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import _kernels
from .._checks import Array
from .results import slope
from .space import Space, Times, random_pairs

GROUPS = 8


@dataclass(frozen=True)
class Divergence:
    """One curve for each of several stretches of the series, and the level of unrelated points."""

    space: Space
    curves: Array
    parted: Array
    saturation: float
    times: Times
    nearest: Times

    @property
    def separation(self) -> float:
        """The median time between neighbours, as a share of the series: 0.29 if stationary."""
        return float(np.median(np.abs(self.nearest[:, 0] - self.times)) / (self.times[-1] + 1))

    @cached_property
    def curve(self) -> Array:
        return self.curves.mean(axis=0)

    def slopes(self, fitted: slice) -> Array:
        """Of each curve, per row."""
        curves = self.curves[:, fitted]
        return slope(np.arange(curves.shape[1], dtype=np.float64), curves)

    def scaling_region(self) -> slice:
        """From when offsets have turned to the unstable direction until they begin to saturate.

        That is when 30% of them near the size of the attractor, or when the curve nears a plateau
        of its own, as it does where orbits keep their phase.
        """
        series, curve = self.space.series, self.curve
        is_flow = series.autocorrelation[1] > 0.5 or series.period > 5
        start = round(0.75 * series.period) if is_flow else self.space.window
        saturated = self.parted > 0.3
        half = len(curve) // 2
        if curve[-1] - curve[half] < 0.5 * (curve[half] - curve[0]) and half > 2 * start:
            saturated |= curve > curve[start] + 0.6 * (curve[-1] - curve[start])
        stop = max(int(np.argmax(np.append(saturated, True))), 2)
        return slice(start if stop - start >= max(3, stop // 4) else (stop - 1) // 2, stop)


def long_horizon(space: Space) -> int:
    """Long enough for weak chaos to show: 25 mean periods, if the series allows."""
    return max(1, min(max(30, round(25 * space.series.period)), space.spare_rows() // 4))


def follow(
    space: Space, horizon: int, neighbours: int, references: int, spare: int = 0
) -> Divergence:
    """Follows up to `references` points, each with its nearest `neighbours`.

    `spare` further neighbours are found, but not followed.
    """
    series = space.series
    affordable = max(200, 20_000_000 // (horizon * neighbours))
    times = space.followable(horizon, min(references, affordable))
    nearest = space.neighbours(times, neighbours + spare, space.followable(horizon))

    floor = series.resolution * math.sqrt(space.width)
    unrelated = space.squared_distances(*random_pairs(space.size, 2000))
    saturation = np.log(unrelated + floor**2).mean() / 2
    far = math.exp(saturation - 1)
    followed = np.ascontiguousarray(nearest[:, :neighbours])
    curves, parted = _kernels.measures.follow_neighbours(
        space.embedding, times, followed, horizon, floor, far, GROUPS, series.threads
    )
    return Divergence(space, curves, parted.mean(axis=0), float(saturation), times, nearest)
