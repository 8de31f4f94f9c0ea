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
    """Scores forecasts from `windows` past origins, beside persistence and seasonal naive.

    Parameters
    ----------
    model
        A forecaster, or a dict of them by name. Clones are fitted, so it stays as it is.
    step
        The rows between origins, `horizon` by default. The last window ends with the series.
    season_length
        One length or several, each with its baseline; the shortest scales MASE. By default the
        models', or else those of the dates, or else those before the first origin.
    level, quantiles
        As in `forecast`. They add the pinball loss and the coverage.
    refit
        False fits once, before the first origin, and then gives the model the rows so far.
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
    """Each series without its last `cut` rows, and filled from what is left alone."""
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
