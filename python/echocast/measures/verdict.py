"""Whether a series is chaotic, regular or noise."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from .divergence import Divergence
from .jacobians import Growth
from .peaks import peaks_of
from .space import spread

Verdict = Literal["chaotic", "regular", "noise"]


def judge(divergence: Divergence, growth: Callable[[], Growth]) -> Verdict:
    """Chaos needs both nonlinear determinism and neighbours that part faster than by drift.

    `divergence` must run for many periods. `growth` is called only if the curve leaves doubt.
    """
    space, curve = divergence.space, divergence.curve
    series, horizon = space.series, len(curve) - 1
    # Until the delay window has moved past the values that made them neighbours, all pairs part.
    free = min(space.window + space.lag, horizon // 2)
    late = curve[3 * horizon // 4 :].mean()
    rise, gap = late - curve[free], divergence.saturation - late
    # Doubling the time adds log(2) / 2 to the curve under diffusion, and log(2) under shear.
    times = np.arange(free, horizon // 2 + 1)
    doubling = (curve[2 * times] - curve[times]).max()
    parts_at_once = gap < 0.3 and late - curve[2 * free] < 0.2
    # A drifting oscillation, such as a chirp, shears and finds its neighbours close in time.
    drifts = divergence.separation < 0.12 and doubling < 0.8
    parts = (rise > 0.5 and doubling > 0.45) or parts_at_once

    if parts and not drifts and unexplained_share(divergence) < 0.3:
        if rise > 1.2 and doubling > 0.85 and gap < 0.3:
            return "chaotic"
        tangent = growth()
        if tangent.rate > max(2 * tangent.error, 0.5 / horizon, 0.02 / series.period):
            return "chaotic"

    recurs = series.rows > 8 * series.period
    stays_close = gap > 1.2 or (gap > 0.3 and rise < 0.2 and recurs) or np.ptp(curve) < 0.01
    # Too many frequencies leave no close neighbours, but their lines hold nearly all the power.
    return "regular" if stays_close or (rise < 0.3 and peaks_of(series).share > 0.9) else "noise"


def unexplained_share(divergence: Divergence) -> float:
    """The share of a linear forecast's squared error that the errors of neighbours do not explain.

    A linear Gaussian process, however smooth or persistent, has errors that are independent of the
    past, so its share is above 1. Low-dimensional determinism brings it near 0.
    """
    space, horizon = divergence.space, len(divergence.curve) - 1
    steps = np.unique(np.minimum(space.lag * np.array([1, 2, 4]), horizon))
    groups = np.column_stack([divergence.times, divergence.nearest])
    groups = groups[spread(len(groups), 500)]
    group = groups.ravel()
    inputs = np.vstack([space.points(group), np.ones(len(group))])
    ahead = space.series.channels[:, group + space.window + steps[:, None]].reshape(-1, len(group))
    weights = np.linalg.lstsq(inputs @ inputs.T, inputs @ ahead.T)[0]
    errors = (ahead - weights.T @ inputs).reshape(-1, len(steps), *groups.shape)
    left = (errors[..., 0] - errors[..., 1:].mean(axis=-1)) ** 2
    return float(
        np.min((left.mean(axis=(0, 2)) + 1e-12) / ((errors**2).mean(axis=(0, 2, 3)) + 1e-12))
    )
