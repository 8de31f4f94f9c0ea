"""Forecasts from past origins, each made from the rows before it alone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .. import frames
from .._checks import Array, check_int, check_size
from .._runtime import thread_count
from ..forecaster import Forecaster, forecast_with_bounds
from ..frames import Table
from ..frames.filling import refill
from ..frames.resampling import check_rule
from ..intervals import bound_probabilities, check_levels
from ..metrics import naive_error
from ..panel import Failures
from .baselines import lags_of, naive, seasons_of
from .result import Backtest, scores_of

_COLUMNS = {"unique_id", "ds", "cutoff", "channel", "y"}  # of `Backtest.to_frame`


def backtest(
    model: Any,
    series: Any,
    horizon: int,
    windows: int = 3,
    *,
    step: int | None = None,
    season_length: Any = None,
    exog: Any = None,
    level: Any = None,
    quantiles: Any = None,
    refit: bool = True,
) -> Backtest:
    """Scores forecasts from past origins, each made from the rows before it alone.

    Two baselines are scored too: persistence, which repeats the last row, and seasonal naive, which
    repeats the last season.

    Parameters
    ----------
    model : forecaster, or dict of str to forecaster
        The model, or several by name. Clones are fitted, so it stays as it is.
    series : array or frame
        One series or a panel. Missing values are filled for the fits, and are not scored.
    horizon : int
        The number of rows in each forecast.
    windows : int, default=3
        The number of origins. The last window ends with the series.
    step : int, optional
        The rows between origins. None is `horizon`, so that the windows do not overlap.
    season_length : int or list of int, optional
        One length or several, each with its baseline; the shortest scales MASE. None takes the
        models' own, or else those of the dates, or else those found before the first origin.
    exog : array or frame, optional
        Regressors, row for row with the whole series.
    level : float or list of float, optional
        Prediction intervals in percent, as in `forecast`. They add the coverage and pinball loss.
    quantiles : float or list of float, optional
        Probabilities, as in `forecast`. They add the pinball loss.
    refit : bool, default=True
        Fit again at each origin. False fits once, before the first origin, and then gives the
        model the rows so far as its history.

    Returns
    -------
    Backtest
        The scores and every forecast. Printing it gives a table.

    Examples
    --------
    On a line that rises by 1, persistence is off by 1, 2 and 3:

    >>> import numpy as np
    >>> import echocast as ec
    >>> result = ec.backtest(ec.LRNN(), np.arange(50.0), horizon=3)
    >>> round(result.scores["LRNN"]["mae"], 3), result.scores["persistence"]["mae"]
    (0.0, 2.0)
    """
    models = _named(model)
    horizon, windows = check_int("horizon", horizon), check_int("windows", windows)
    step, bounds = (
        horizon if step is None else check_int("step", step),
        bound_probabilities(level, quantiles),
    )
    rules = {check_rule(own.resample) for own in models.values()} - {None}
    if len(rules) > 1:
        raise ValueError("the models are scored on the same rows, so they must resample alike")
    table = frames.read(series, exog, resample=next(iter(rules), None))
    needed = horizon + (windows - 1) * step + 2
    lengths = np.diff(table.offsets).tolist()
    why = f"rows, and {windows:,} windows of {horizon:,} need {needed:,}"
    table = table.without({i: f"it has {n} {why}" for i, n in enumerate(lengths) if n < needed})
    shape = (1 + len(bounds), len(table), windows, horizon, table.values.shape[1])
    check_size("the backtest", (len(models) + 3) * int(np.prod(shape, dtype=float)))
    cuts = horizon + step * np.arange(windows)[::-1]
    seasons = seasons_of(models.values(), _before(table, cuts[0]), season_length)
    lags = lags_of(seasons, max(lengths) - cuts[0])
    if taken := models.keys() & (lags.keys() | _COLUMNS):
        raise ValueError(f"the result uses the name {taken.pop()!r} itself; choose another")

    lines = {name: np.full(shape, np.nan) for name in [*models, *lags]}
    ahead = (table.offsets[1:, None] - cuts)[..., None] + np.arange(horizon)
    scale, fitted, failed = np.empty((len(table), windows, shape[-1])), {}, Failures()
    for window, cut in enumerate(cuts.tolist()):
        past = _before(table, cut)
        scale[:, window] = [naive_error(rows, seasons[0]) for rows in past.sequences.rows]
        for name, lag in lags.items():
            lines[name][:, :, window] = naive(past, lag, horizon, list(bounds.values()))
        future = None if table.exog is None else table.exog[ahead[:, window]]
        for name, own in models.items():
            if is_new := refit or not window:
                fitted[name] = own._clone()._start(past, None, None)
            failures, lines[name][:, :, window] = _forecast(
                fitted[name], past, is_new, future, horizon, bounds
            )
            failed |= failures

    kept = ~np.isin(np.arange(len(table)), list(failed))
    actual, table = table.given[ahead][kept], table.without(failed)
    table.report.warn()
    lines = {name: own[:, kept] for name, own in lines.items()}
    scores = {name: scores_of(actual, own, bounds, scale[kept]) for name, own in lines.items()}
    coverage = {x: next(iter(scores.values()))[f"in-{x:.10g}"] for x in check_levels(level)}

    layout = table.layout
    everything = slice(None)
    axes = (
        0 if layout.ids is None else everything,
        ...,
        everything if layout.kind == "wide" else 0,
    )
    return Backtest(
        scores,
        {name: own[0][axes] for name, own in lines.items()},
        {name + key: lines[name][i][axes] for name in models for i, key in enumerate(bounds, 1)},
        actual[axes],
        seasons[0],
        coverage,
        table.report,
        layout,
        cuts,
    )


def _named(model: Any) -> dict[str, Forecaster]:
    models = dict(model) if isinstance(model, Mapping) else {type(model).__name__: model}
    if not models or not all(isinstance(own, Forecaster) for own in models.values()):
        raise ValueError(f"model must be a forecaster, or a dict of them by name; got {model!r}")
    return {str(name): own for name, own in models.items()}


def _before(table: Table, cut: int) -> Table:
    """Each series without its last `cut` rows. Holes are filled again, so no later value leaks."""
    lengths, layout = np.diff(table.offsets), table.layout
    is_past = np.arange(len(table.values)) < np.repeat(table.offsets[1:] - cut, lengths)
    layout = replace(layout, timeline=layout.timeline and layout.timeline.moved(-cut))
    past = refill(table.take(is_past, lengths - cut))
    return replace(past, layout=layout, report=frames.DataReport())


def _forecast(
    model: Any, past: Table, is_new: bool, future: Any, horizon: int, bounds: dict[str, float]
) -> tuple[Failures, Array]:
    """The series left out, and the forecasts after `past` followed by their bounds.

    Unless the model `is_new`, it was fitted on fewer rows.
    """
    skipped = model.report_.skipped if past.layout.ids is not None else {}
    failures = {i: skipped[label] for i, label in enumerate(past.layout.labels) if label in skipped}
    kept = [i for i in range(len(past)) if i not in failures]
    core, threads = model._position.core, thread_count(model.n_jobs)
    if not is_new:
        core = core.restart(past.sequences.select(kept), threads)
    future = None if future is None else list(future[kept])
    lines = np.full((1 + len(bounds), len(past), horizon, past.values.shape[1]), np.nan)
    lines[:, kept] = list(forecast_with_bounds(core, horizon, future, bounds, threads).values())
    return failures, lines
