"""Finds the chaotic series of a panel, and gives each a closed-loop ESN."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone

from .. import frames
from .._checks import Array
from .._kernels import auto as kernel
from ..divergence import DivergenceWarning

_JUDGED_ROWS, _FITTED_ROWS, _ORIGINS = 5_000, 50_000, 8


def fit_closed_loops(model: Any, panel: frames.Panel, summaries: Any) -> dict[str, Any]:
    """An `ESN` over all channels of each chaotic series, by the series' number as text.

    Only series that the kernel found nonlinear, or all but free of noise, take the dearer tests.
    """
    suspect = (summaries["nonlinearity"] > 1.3) | (summaries["noise"] < 1e-5)
    suspect &= summaries["kind"] > 0  # not constant
    loops = {}
    for i in np.flatnonzero(suspect.any(axis=1) & (np.diff(panel.offsets) >= kernel.chaos_rows)):
        start, end = panel.offsets[i : i + 2]
        rows = slice(max(start, end - _FITTED_ROWS), end)
        series, exog = panel.values[rows], None if panel.exog is None else panel.exog[rows]
        seasons = [period for period in summaries["periods"][i, 0].tolist() if period]
        try:
            if esn := _closed_loop(model, series, exog, seasons):
                loops[str(i)] = esn
        except ValueError:
            continue  # a series that cannot be measured keeps its blend
    return loops


def _closed_loop(model: Any, series: Array, exog: Array | None, seasons: list[int]) -> Any:
    """A fitted `ESN`, if the series is chaotic and the ESN beats the blend on held-out rows."""
    from ..measures import lyapunov_exponent
    from ..models import ESN

    recent = slice(-_JUDGED_ROWS, None)
    exponent = lyapunov_exponent(series[recent], n_jobs=model.n_jobs)
    if exponent.verdict != "chaotic":
        return None
    # A sharp season can pass for chaos, so the trial runs through one, or for a Lyapunov time.
    horizon = round(max(1 / max(exponent.value, 1e-3), 2, *seasons[:1]))
    esn = ESN(random_state=model.random_state, n_jobs=model.n_jobs, progress=False)
    blend = clone(model).set_params(season_length=seasons, members="no-reservoirs")
    trial = series[recent], None if exog is None else exog[recent], horizon
    if _held_out_error(esn, *trial) < _held_out_error(blend, *trial):
        return esn.fit(series, exog=exog)
    return None


def _held_out_error(model: Any, series: Array, exog: Array | None, horizon: int) -> float:
    """The mean absolute error, in standard deviations, from origins in the last fifth."""
    split = len(series) - len(series) // 5
    horizon = min(horizon, len(series) // 10)
    origins = np.linspace(split, len(series) - horizon, _ORIGINS).astype(int)

    def windows(values: Array, before: int, after: int) -> Array:
        return values[origins[:, None] + np.arange(-before, after)]

    model.fit(series[:split], exog=None if exog is None else exog[:split])
    drivers = None if exog is None else windows(exog, split, horizon)
    # A trial that diverges simply loses.
    with warnings.catch_warnings(action="ignore", category=DivergenceWarning):
        forecasts = model.forecast(horizon, history=windows(series, split, 0), exog=drivers)
    spread = series.std(axis=0)
    errors = np.abs(forecasts - windows(series, 0, horizon)) / np.where(spread > 0, spread, 1)
    return float(errors.mean())
