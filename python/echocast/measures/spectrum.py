"""Lyapunov exponents of a trained model's closed loop."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import Array, as_series, check_int, check_real, check_size
from .._runtime import thread_count
from ..divergence import DivergenceError
from ..engine.stability import unusualness
from .cleaning import ROUNDING
from .results import Curve, Estimate

_BLOCKS = 20  # stretches that give the uncertainty; one more lets the tangents settle
_MOST_WIDTHS = 1  # of the data's range, outside it: further out the model has learned nothing
_MOST_HELD = 0.01  # of the steps: an output at a bound has no slope, which biases every exponent
_LEAST_WIDTH = 0.05  # of the last rows' range: a run that ends in less has left the attractor


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Spectrum(Estimate):
    """The result of `lyapunov_spectrum`: an `Estimate` whose value is the largest exponent.

    Attributes
    ----------
    exponents : ndarray of shape (count,)
        The Lyapunov exponents, largest first.
    uncertainties : ndarray of shape (count,)
        Their standard errors.
    kaplan_yorke_dimension : float
        The dimension of the attractor that they imply.

    Examples
    --------
    The exponents of the Hénon map sum to ln 0.3:

    >>> import echocast as ec
    >>> model = ec.NGRC(k=1, ridge_alpha=0).fit(ec.datasets.henon(500))
    >>> spectrum = ec.measures.lyapunov_spectrum(model, count=2)
    >>> round(float(spectrum.exponents.sum()), 2), round(spectrum.kaplan_yorke_dimension, 2)
    (-1.2, 1.26)
    """

    uncertainties: Array

    @property
    def exponents(self) -> Array:
        return self.curve.y

    @property
    def kaplan_yorke_dimension(self) -> float:
        return kaplan_yorke_dimension(self.exponents)

    def summary(self) -> str:
        """The exponents and their Kaplan-Yorke dimension, as one line.

        Returns
        -------
        str
            Such as "0.42, -1.62 (Kaplan-Yorke dimension 1.259)".
        """
        exponents = ", ".join(f"{exponent:.4g}" for exponent in self.exponents)
        return f"{exponents} (Kaplan-Yorke dimension {self.kaplan_yorke_dimension:.4g})"


def lyapunov_spectrum(
    model: Any, dt: float = 1.0, *, count: int | None = None, steps: int = 100_000, exog: Any = None
) -> Spectrum:
    """The `count` largest exponents of a fitted ESN, NGRC or `FeatureModel`, per unit of `dt`.

    Tangents follow the closed loop for `steps` steps from the end of the training data, and are
    made orthogonal at each (Benettin et al. 1980). Exponents below the rate at which the model
    forgets are its own, not the data's.

    Parameters
    ----------
    model : ESN, EnhancedESN_FAN, NGRC or FeatureModel
        A model that was fitted on one system.
    dt : float, default=1.0
        The time between rows.
    count : int, optional
        The number of exponents. By default it is the number of channels, and at least 3 if the
        model has that many.
    steps : int, default=100000
        The length of the run.
    exog : float or list of float, optional
        The value at which each of the model's regressors is held, if it has any. Such a run may
        come to rest, and may go further from the data the more unusual the values are.

    Returns
    -------
    Spectrum
        The `exponents`, their `uncertainties` and the `kaplan_yorke_dimension`.

    Raises
    ------
    DivergenceError
        If the run leaves the data's range, sits at its bounds or collapses.

    Examples
    --------
    >>> import echocast as ec
    >>> model = ec.NGRC().fit(ec.datasets.henon(2000))
    >>> ec.measures.lyapunov_spectrum(model, count=1).exponents.round(2)
    array([0.42])
    """
    if not hasattr(model, "_designs"):
        raise TypeError(f"a spectrum needs a fitted ESN, NGRC or FeatureModel, got {model!r}")
    engine, dt = model._engine, check_real("dt", dt, above=True)
    network = engine.network
    constants = np.empty(0) if exog is None else as_series("exog", np.ravel(exog))[:, 0]
    model._schema.check_regressors(exog is not None, len(constants))
    dimension = network.kernel.state_size + network.channels
    count = min(dimension, max(3, network.channels)) if count is None else count
    check_size("the tangents", check_int("count", count, 1, dimension) * dimension)
    length = check_int("steps", steps, _BLOCKS) // _BLOCKS

    threads = thread_count(model.n_jobs)
    fit = engine.weights("loop", threads)
    (state,), (row,) = engine.states, engine.last_rows
    future = None if exog is None else [np.broadcast_to(constants, (steps, len(constants)))]
    ((run,),) = network.generate([fit], engine.states, engine.last_rows, future, steps, threads)
    _check_run(run, engine, constants)
    job = fit, state, np.r_[row, constants], count, _BLOCKS + 1, length
    growth = network.kernel.tangent_growth(*job)[1:] / dt
    if np.isnan(growth).any():
        raise DivergenceError("the model's closed loop diverges, so it has no spectrum")
    with np.errstate(invalid="ignore"):  # a direction that collapses has an exponent of -inf
        order = np.argsort(-growth.mean(axis=0), kind="stable")
        exponents = growth.mean(axis=0)[order]
        errors = growth.std(axis=0, ddof=1)[order] / np.sqrt(_BLOCKS)
    curve = Curve(np.arange(1.0, count + 1), exponents, "rank", "exponent", slice(0, 1))
    settings = {"dt": dt, "count": count, "steps": length * _BLOCKS}
    largest, error = float(exponents[0]), float(errors[0])
    return Spectrum("Lyapunov spectrum", largest, error, curve, settings, uncertainties=errors)


def _check_run(run: Array, engine: Any, regressors: Array) -> None:
    """Refuses a closed loop whose exponents would say nothing about the data."""
    network, (recent,) = engine.network, engine.recent
    (low, high), width = engine.extent, np.ptp(engine.extent, axis=0)
    run, varies = run[:, : len(width)], width > 0
    margin = _MOST_WIDTHS * width * unusualness(network, regressors)
    near = (run >= low - margin) & (run <= high + margin)
    lowest, highest = network.bounds[:, : len(width)]
    held = ((run <= lowest) | (run >= highest))[:, varies].any(axis=1).mean()
    # Data that end at rest themselves, up to rounding, show a true fixed point.
    least = _LEAST_WIDTH * np.ptp(recent, axis=0) - ROUNDING * width
    if not (stays := near[:, varies].all(axis=1)).all():
        fault = f"diverges from the data's range at step {stays.argmin() + 1:,}"
    elif held > _MOST_HELD:
        fault = f"sits at its bounds in {held:.0%} of the steps"
    elif not len(regressors) and (np.ptp(run[len(run) // 2 :], axis=0) < least)[varies].all():
        fault = "collapses to a fixed point or a tiny cycle"
    else:
        return
    raise DivergenceError(
        f"the model's closed loop {fault}, so its spectrum is not the data's; "
        "try another random_state or ridge_alpha, or lyapunov_exponent on the data"
    )


def kaplan_yorke_dimension(exponents: Array | list[float]) -> float:
    """The dimension of an attractor that its Lyapunov exponents imply.

    It is j + (sum of the j largest) / abs(the next), for the last j at which that sum is not
    negative.

    Parameters
    ----------
    exponents : array
        Lyapunov exponents in any order.

    Returns
    -------
    float
        The dimension. It is NaN if the sum never turns negative: more exponents are needed.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.measures.kaplan_yorke_dimension([1.0, 0.0, -4.0])
    2.25
    """
    falling = np.sort(np.asarray(exponents, dtype=float).ravel())[::-1]
    sums = np.concatenate([[0], np.cumsum(falling)])
    j = int(np.count_nonzero(sums[1:] >= 0))
    return float(j + sums[j] / -falling[j]) if j < len(falling) else np.nan
