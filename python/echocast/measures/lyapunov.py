"""The largest Lyapunov exponent of a series."""

from typing import Any

import numpy as np

from .._checks import check_choice, check_int, check_real
from .divergence_curve import DivergenceCurve, long_horizon
from .embedding import Embedding
from .results import Curve, Estimate, standard_error
from .state_space import CleanSeries
from .verdict import Evidence, Verdict

NEIGHBOURS = {"auto": 2, "rosenstein": 1, "kantz": 4}
MAX_DISAGREEMENT = 2
"""A slope within this factor of the Jacobians' rate is as near as slopes are apt to be."""
NOTES = {
    "chaotic": "",
    "regular": "neighbours do not part exponentially",
    "noise": "no scaling region, so this slope is not an exponent",
    "undetermined": "the data neither confirm this slope as an exponent nor rule out chaos",
}


class LyapunovEstimate(Estimate):
    """The result of `lyapunov_exponent`: an `Estimate` with a verdict.

    Attributes
    ----------
    verdict : {"chaotic", "regular", "noise", "undetermined"}
        What the series is. For the last two, the value is a slope and no exponent.
    slope : float
        Of the divergence curve, whatever the method.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.measures.lyapunov_exponent(ec.datasets.mso(2000, 2)).verdict
    'regular'
    """

    slope: float
    _evidence: Evidence

    def __init__(self, *fields: Any, slope: float, evidence: Evidence) -> None:
        super().__init__("Lyapunov exponent", *fields)
        vars(self).update(slope=slope, _evidence=evidence)

    @property
    def verdict(self) -> Verdict:
        verdict = self._evidence.verdict
        # A horizon that the user chose may show no growth, whatever the series does.
        return "undetermined" if verdict == "chaotic" and not self.value > 0 else verdict

    @property
    def note(self) -> str:
        return vars(self)["note"] or NOTES[self.verdict]

    @note.setter
    def note(self, text: str) -> None:
        vars(self)["note"] = text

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

    Parameters
    ----------
    x : array-like of shape (rows,) or (rows, channels)
        The series.
    dt : float, default=1.0
        The time between rows.
    dim : int, optional
        The delays of each channel; by default, chosen by false nearest neighbours.
    lag : int, optional
        The rows between delays; by default, `embedding_delay`.
    theiler : int, optional
        Points within this many rows are no neighbours; by default, about a mean period.
    horizon : int, optional
        The rows for which neighbours are followed.
    method : {"auto", "rosenstein", "kantz"}, default="auto"
        As above.
    n_jobs : int, optional
        Threads; by default, all usable cores.

    Returns
    -------
    LyapunovEstimate
        The exponent and its `verdict`, with the mean log distance against time as the curve.

    Examples
    --------
    >>> import echocast as ec
    >>> x = ec.datasets.henon(5000)[:, 0]
    >>> found = ec.measures.lyapunov_exponent(x)
    >>> round(found.value, 1), found.verdict
    (0.4, 'chaotic')
    """
    check_choice("method", method, NEIGHBOURS)
    dt = check_real("dt", dt, above=True)
    horizon = None if horizon is None else check_int("horizon", horizon)
    embedding = Embedding(CleanSeries(x, n_jobs), dim, lag, theiler)
    return lyapunov_exponent_of(embedding, dt, horizon, method)


def lyapunov_exponent_of(
    embedding: Embedding, dt: float, horizon: int | None = None, method: str = "auto"
) -> LyapunovEstimate:
    space = embedding.space(extra=1)
    evidence = Evidence(space, embedding.dim, 4000 if method == "auto" else 400)
    if horizon is None and method == "auto":
        shown = evidence.curve
    else:
        shown = DivergenceCurve(space, horizon or long_horizon(space), NEIGHBOURS[method], 20_000)
    time = np.arange(shown.horizon + 1, dtype=np.float64) * dt
    # A slope with a named method and horizon stands by itself.
    is_regular = (horizon is None or method == "auto") and evidence.is_regular
    fitted = slice(len(time) // 4, len(time)) if is_regular else shown.scaling_region()
    slopes = shown.slopes(fitted) / dt
    slope = float(slopes.mean())
    value, error, note = slope, standard_error(slopes), ""
    settings = {**space.settings, "horizon": shown.horizon, "method": method, "dt": dt}
    if method == "auto" and evidence.verdict == "chaotic":
        value, error = evidence.growth.rate / dt, evidence.growth.error / dt
        fitted_in, width, ridge = evidence.growth.model
        settings.update(jacobian_dim=fitted_in.dim, jacobian_width=width, jacobian_ridge=ridge)
        if not value / MAX_DISAGREEMENT < slope < value * MAX_DISAGREEMENT:
            note = f"the divergence curve disagrees, with a slope of {slope:.3g}"
    curve = Curve(time, shown.log_distance, "time", "mean log distance", fitted)
    return LyapunovEstimate(value, error, curve, settings, note, slope=slope, evidence=evidence)
