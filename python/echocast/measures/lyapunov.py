"""The largest Lyapunov exponent of a series."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._checks import check_choice, check_int, check_real
from .divergence import Divergence, follow, long_horizon
from .embedding import dimension_of
from .jacobians import Growth, tangent_growth
from .results import Curve, Estimate, standard_error
from .space import Series, Space
from .verdict import Verdict, judge

NEIGHBOURS = {"auto": 2, "rosenstein": 1, "kantz": 4}
NOTES = {
    "chaotic": "",
    "regular": "neighbours do not part exponentially",
    "noise": "no scaling region, so this slope is not an exponent",
}


class LyapunovEstimate(Estimate):
    """Also has the `verdict`, and the `slope` of the divergence curve, whatever the method."""

    slope: float

    def __init__(self, *fields: Any, slope: float, inquiry: "_Inquiry") -> None:
        super().__init__(*fields)
        vars(self).update(slope=slope, _inquiry=inquiry)

    @property
    def verdict(self) -> Verdict:
        return vars(self)["_inquiry"].verdict

    @property
    def note(self) -> str:
        return vars(self)["note"] or NOTES[self.verdict]

    @note.setter
    def note(self, text: str) -> None:
        vars(self)["note"] = text

    def __repr__(self) -> str:
        return f"{self.name}, {self.verdict}: {self.summary()}"


@dataclass
class _Inquiry:
    """The evidence for a verdict, gathered on first use: it can cost far more than a slope."""

    space: Space
    dim: int | None
    references: int

    @cached_property
    def overview(self) -> Divergence:
        return follow(self.space, long_horizon(self.space), 2, self.references, spare=2)

    @cached_property
    def growth(self) -> Growth:
        space, rough = self.space, self.overview.slopes(self.overview.scaling_region()).mean()
        return tangent_growth(space.series, self.dim, space.lag, space.theiler, float(rough))

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.overview, lambda: self.growth)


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
    return lyapunov_of(Series(x, n_jobs).steadied(dim), dt, dim, lag, theiler, horizon, method)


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
    inquiry = _Inquiry(space, dim, 4000 if method == "auto" else 400)

    if horizon is None and method == "auto":
        shown = inquiry.overview
    else:
        shown = follow(space, horizon or long_horizon(space), NEIGHBOURS[method], 20_000)
    time = np.arange(len(shown.curve), dtype=np.float64)
    # A slope with a named method and horizon stands by itself.
    verdict = inquiry.verdict if horizon is None or method == "auto" else None
    fitted = slice(len(time) // 4, len(time)) if verdict == "regular" else shown.scaling_region()
    slopes = shown.slopes(fitted) / dt
    slope = float(slopes.mean())
    value, error, note = slope, standard_error(slopes), ""
    settings = {**space.settings, "horizon": len(time) - 1, "method": method, "dt": dt}
    if method == "auto" and verdict == "chaotic":
        value, error = inquiry.growth.rate / dt, inquiry.growth.error / dt
        settings |= {f"jacobian_{name}": choice for name, choice in inquiry.growth.settings.items()}
        if not 0.5 * value < slope < 2 * value:
            note = f"the divergence curve disagrees, with a slope of {slope:.3g}"
    return LyapunovEstimate(
        "Lyapunov exponent",
        value,
        error,
        Curve(time * dt, shown.curve, "time", "mean log distance", fitted),
        settings,
        note,
        inquiry=inquiry,
        slope=slope,
    )
