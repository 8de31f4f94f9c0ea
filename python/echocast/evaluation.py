"""Rolling-origin backtests beside two baselines."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from . import _kernels, frames
from ._checks import Array, check_int, check_size
from ._runtime import thread_count
from .forecaster import forecast_with_bounds
from .frames import Table
from .frames.filling import refill
from .frames.timeline import Ints
from .intervals import bounds_of, check_levels
from .metrics import naive_error, percentage_errors

PERSISTENCE, SEASONAL_NAIVE = "persistence", "seasonal_naive"
_POLLED = 25  # series whose seasons stand for those of a panel


@dataclass(repr=False)
class Backtest:
    """What `backtest` found. Printing it gives the table of scores.

    Arrays have shape (windows, horizon), with a first axis of series for a panel and a last axis
    of channels for 2-D data.
    """

    scores: dict[str, dict[str, float]]
    """`mae`, `rmse`, `smape` (percent) and `mase` for the model and each baseline."""
    forecasts: dict[str, Array]
    actual: Array
    """NaN where the data had no value. Such rows are not scored."""
    season_length: int
    coverage: dict[float, float]
    """For each level, the percentage of values inside the model's interval."""
    report: frames.DataReport
    _layout: frames.Layout
    _cuts: Ints

    def error_by_horizon(self) -> dict[str, Array]:
        """The mean absolute error at each step ahead."""
        return {
            name: _mean(np.abs(self._full(forecast - self.actual)), axis=(0, 1, 3))
            for name, forecast in self.forecasts.items()
        }

    def to_frame(self) -> Any:
        """Every forecast as `unique_id`, `ds`, `cutoff`, `y` and a column for each model.

        Channels are named in a column `channel`. Arrays give a dict of columns, and count their
        times back from the last row, which is 0.
        """
        layout = self._layout
        shape = self._full(self.actual).shape
        owner, window, step, channel = np.indices(shape).reshape(4, -1)
        cutoff, ds = -self._cuts[window], step + 1 - self._cuts[window]
        columns: dict[str, Any] = {"cutoff": cutoff}
        if layout.timeline:
            first = -self._cuts[0]
            ticks = layout.timeline.ticks(np.arange(first, 1))
            columns["cutoff"] = layout.timeline.stamps.column(ticks[owner, cutoff - first])
            ds = ticks[owner, ds - first]
        else:
            columns = {"ds": ds} | columns
        if shape[3] > 1:
            columns["channel"] = np.array([str(name) for name in layout.names])[channel]
        columns |= {
            name: part.ravel() for name, part in ({"y": self.actual} | self.forecasts).items()
        }
        if layout.library == "numpy":
            return columns
        return replace(layout, time_name="ds", time_in_index=False).frame(columns, ds, owner)

    def __repr__(self) -> str:
        _, windows, horizon, _ = self._full(self.actual).shape
        width = max(map(len, self.scores))
        lines = [
            f"windows {windows}, horizon {horizon}, season {self.season_length}",
            " " * width + "".join(f"{name:>12}" for name in ("MAE", "RMSE", "sMAPE", "MASE")),
        ]
        for name, scores in self.scores.items():
            lines.append(f"{name:{width}}" + "".join(f"{x:12.5g}" for x in scores.values()))
        lines += [f"{key:g}% intervals held {x:.1f}% of values" for key, x in self.coverage.items()]
        return "\n".join(lines)

    def _full(self, values: Array) -> Array:
        return values.reshape(self._layout.count, len(self._cuts), -1, len(self._layout.names))


def backtest(
    model: Any,
    series: Any,
    horizon: int,
    windows: int = 3,
    *,
    step: int | None = None,
    season_length: int | None = None,
    exog: Any = None,
    level: Any = None,
) -> Backtest:
    """Scores forecasts from `windows` past origins, beside persistence and seasonal naive.

    A clone of `model` is fitted on the rows before each origin. Origins are `step` rows apart
    (`horizon` by default), and the last window ends with the series. The season of the baseline and
    of MASE is `season_length`, or else the model's shortest, or else that of the dates, or else the
    one that the values before the first origin show.
    """
    horizon, windows = check_int("horizon", horizon), check_int("windows", windows)
    step, levels = horizon if step is None else check_int("step", step), check_levels(level)
    panel = frames.read(series, exog)
    needed = horizon + (windows - 1) * step + 2
    lengths = np.diff(panel.offsets).tolist()
    why = f"rows, and {windows:,} windows of {horizon:,} need {needed:,}"
    panel = panel.without({i: f"it has {n} {why}" for i, n in enumerate(lengths) if n < needed})
    shape = (len(panel), windows, horizon, panel.values.shape[1])
    check_size("the backtest", len(panel) * windows * horizon * shape[3] * (4 + 2 * len(levels)))
    cuts = horizon + step * np.arange(windows)[::-1]
    season = _season(model, panel, cuts[0], season_length)

    actual, last, seasonal = (np.empty(shape) for _ in range(3))
    results = np.full((1 + 2 * len(levels), *shape), np.nan)
    scale, failed = np.empty((len(panel), windows, shape[3])), dict[int, str]()
    for window, cut in enumerate(cuts.tolist()):
        rows = (panel.offsets[1:] - cut)[:, None] + np.arange(horizon)
        actual[:, window] = panel.given[rows]
        past = _before(panel, cut)
        last[:, window], seasonal[:, window], scale[:, window] = _baselines(past, horizon, season)
        future = None if panel.exog is None else panel.exog[rows]
        kept, failures, parts = _forecast(model, past, future, horizon, bounds_of(levels))
        results[:, kept, window] = parts
        failed |= failures

    keep = ~np.isin(np.arange(len(panel)), list(failed))
    panel = panel.without(failed)
    panel.report.warn()
    actual, scale, results = actual[keep], scale[keep], results[:, keep]
    name = type(model).__name__
    forecasts = {name: results[0], PERSISTENCE: last[keep], SEASONAL_NAIVE: seasonal[keep]}
    scores = {name: _scores(actual, forecast, scale) for name, forecast in forecasts.items()}
    coverage = {}
    for each, low, high in zip(levels, results[1::2], results[2::2], strict=True):
        inside = (low <= actual) & (actual <= high)
        coverage[each] = 100 * float(_mean(np.where(np.isnan(actual + low), np.nan, inside)))

    layout = panel.layout
    index = (
        0 if layout.ids is None else slice(None),
        ...,
        slice(None) if layout.kind == "wide" else 0,
    )
    forecasts = {name: forecast[index] for name, forecast in forecasts.items()}
    return Backtest(scores, forecasts, actual[index], season, coverage, panel.report, layout, cuts)


def _before(panel: Table, cut: int) -> Table:
    """Each series without its last `cut` rows, and filled from what is left alone."""
    lengths, layout = np.diff(panel.offsets), panel.layout
    past = panel.take(
        np.arange(len(panel.values)) < np.repeat(panel.offsets[1:] - cut, lengths), lengths - cut
    )
    timeline = layout.timeline and layout.timeline.moved(-cut)
    return replace(
        refill(past), layout=replace(layout, timeline=timeline), report=frames.DataReport()
    )


def _forecast(
    model: Any, past: Table, future: Any, horizon: int, bounds: dict[str, float]
) -> tuple[Any, dict[int, str], Array]:
    """The series forecast, those left out, and the forecasts followed by their bounds."""
    fitted, labels = clone(model)._start(past, None, None), past.layout.labels
    skipped = fitted.report_.skipped if past.layout.ids is not None else {}
    kept = np.array([label not in skipped for label in labels])
    future, threads = None if future is None else list(future[kept]), thread_count(fitted.n_jobs)
    parts = forecast_with_bounds(fitted._position.core, horizon, future, bounds, threads)
    failures = {i: skipped[labels[i]] for i in np.flatnonzero(~kept).tolist()}
    return kept, failures, np.array(list(parts.values()))


def _baselines(past: Table, horizon: int, season: int) -> tuple[Array, Array, Array]:
    """Persistence, seasonal naive, and the latter's mean error one step ahead in the past."""
    values, ends = past.values, past.offsets[1:, None]
    scale = [naive_error(own, season if len(own) > season else 1) for own in past.split(values)]
    lags = np.where(np.diff(past.offsets) >= season, season, 1)[:, None]
    return values[ends - 1], values[ends - lags + np.arange(horizon) % lags], np.array(scale)


def _scores(actual: Array, forecast: Array, scale: Array) -> dict[str, float]:
    error = np.abs(forecast - actual)
    largest = float(np.fmax.reduce(error, axis=None)) or 1.0  # squares of raw errors may overflow
    return {
        "mae": float(_mean(error)),
        "rmse": largest * float(_mean((error / largest) ** 2)) ** 0.5,
        "smape": float(_mean(percentage_errors(actual, forecast))),
        "mase": float(_mean(_mean(error, axis=2) / np.where(scale > 0, scale, np.nan))),
    }


def _mean(values: Array, axis: Any = None) -> Array:
    """The mean of the values that are not NaN; NaN if there are none."""
    counts = np.count_nonzero(~np.isnan(values), axis=axis)
    return np.nansum(values, axis=axis) / np.where(counts, counts, np.nan)


def _season(model: Any, panel: Table, cut: int, asked: int | None) -> int:
    if asked is not None:
        return check_int("season_length", asked)
    stated = getattr(model, "season_length", None)
    if stated is not None and np.size(stated):
        return check_int("season_length", round(float(np.min(stated))))
    if (timeline := panel.layout.timeline) and timeline.stamps.per_day:
        return min(timeline.seasons, default=1)
    past = _before(panel, cut)
    sample = [np.ascontiguousarray(own[:, 0]) for own in past.split(past.values)[:_POLLED]]
    found = [min(_kernels.auto.find_seasons(own, []), default=1) for own in sample]
    return max(found, key=found.count)
