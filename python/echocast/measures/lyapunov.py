"""The largest Lyapunov exponent of a series."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from .._checks import check_choice, check_int, check_real
from .divergence import follow, long_horizon
from .embedding import dimension_of
from .jacobians import tangent_growth
from .results import Curve, Estimate, standard_error
from .space import Series
from .verdict import Verdict, judge

NEIGHBOURS = {"auto": 2, "rosenstein": 1, "kantz": 4}
NOTES = {
    "chaotic": "",
    "regular": "neighbours do not part exponentially",
    "noise": "no scaling region, so this slope is not an exponent",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LyapunovEstimate(Estimate):
    """Also has the `verdict`, and the `slope` of the divergence curve, whatever the method."""

    verdict: Verdict
    slope: float

    def __repr__(self) -> str:
        return f"{self.name}, {self.verdict}: {self.summary()}"


def lyapunov_exponent(
    x: Any,
    dt: float = 1.0,
    *,
    dim: int | None = None,
    lag: int | None = None,
    theiler: int | None = None,
    horizon: int | None = None,
    method: str = "auto",
    n_jobs: int | None = None,
) -> LyapunovEstimate:
    """The rate at which nearby states part, in nats per unit of `dt`, and a verdict on it.

    Neighbours in `dim` delays of `lag` rows, more than `theiler` rows apart, are followed for
    `horizon` rows. Settings left out are chosen from the data.

    - "rosenstein" is the slope against time of the mean log distance to the nearest neighbour
      (Rosenstein, Collins and De Luca 1993).
    - "kantz" averages the distance over four neighbours before the logarithm (after Kantz 1994).
    - "auto" chains local Jacobians if the series is chaotic, and is such a slope otherwise.
    """
    check_choice("method", method, NEIGHBOURS)
    dt = check_real("dt", dt, above=True)
    horizon = None if horizon is None else check_int("horizon", horizon)
    return lyapunov_of(Series(x, n_jobs), dt, dim, lag, theiler, horizon, method)


def lyapunov_of(
    series: Series,
    dt: float,
    dim: int | None = None,
    lag: int | None = None,
    theiler: int | None = None,
    horizon: int | None = None,
    method: str = "auto",
    unfolded: int | None = None,
) -> LyapunovEstimate:
    """`unfolded` is the embedding dimension, if the caller has it already."""
    size = (unfolded or int(dimension_of(series, lag, theiler).value)) + 1 if dim is None else dim
    space = series.embed(size, lag, theiler)
    overview = follow(space, long_horizon(space), 2, 4000 if method == "auto" else 400, spare=2)
    rough = float(overview.slopes(overview.scaling_region()).mean())
    growth = cache(lambda: tangent_growth(series, dim, space.lag, space.theiler, rough))
    verdict = judge(overview, growth)

    shown = overview
    if horizon is not None or method != "auto":
        shown = follow(space, horizon or long_horizon(space), NEIGHBOURS[method], 20_000)
    time = np.arange(len(shown.curve), dtype=np.float64)
    fitted = slice(len(time) // 4, len(time)) if verdict == "regular" else shown.scaling_region()
    slopes = shown.slopes(fitted) / dt
    value, error, note = float(slopes.mean()), standard_error(slopes), NOTES[verdict]
    settings = {**space.settings, "horizon": len(time) - 1, "method": method, "dt": dt}
    if method == "auto" and verdict == "chaotic":
        value, error = growth().rate / dt, growth().error / dt
        settings |= {f"jacobian_{name}": choice for name, choice in growth().settings.items()}
        if not 0.5 * value < slopes.mean() < 2 * value:
            note = f"the divergence curve disagrees, with a slope of {slopes.mean():.3g}"
    return LyapunovEstimate(
        "Lyapunov exponent",
        value,
        error,
        Curve(time * dt, shown.curve, "time", "mean log distance", fitted),
        settings,
        note,
        verdict=verdict,
        slope=float(slopes.mean()),
    )
