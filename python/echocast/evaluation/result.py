"""What a backtest found."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._checks import Array
from ..frames import DataReport, Layout
from ..frames.timeline import Ints
from ..metrics import percentage_errors

_HEADINGS = {"mae": "MAE", "rmse": "RMSE", "smape": "sMAPE", "mase": "MASE"}


@dataclass(repr=False)
class Backtest:
    """What `backtest` found. Printing it gives the table of scores.

    Arrays have shape (windows, horizon), with a first axis of series for a panel and a last axis
    of channels for 2-D data.

    Attributes
    ----------
    scores : dict of str to dict of str to float
        `mae`, `rmse`, `smape` (percent) and `mase` for each model and baseline. Intervals or
        quantiles add `pinball`, their mean loss, and the percentage of values inside each
        interval, such as `in-80`.
    forecasts : dict of str to ndarray
        The forecasts of each model and baseline.
    bounds : dict of str to ndarray
        The models' bounds and quantiles, by names such as `ESN-lo-80`.
    actual : ndarray
        The true values. They are NaN where the data had none; such rows are not scored.
    season_length : int
        The season that scales MASE, and that the baseline `seasonal_naive` repeats.
    coverage : dict of float to float
        For each level, the percentage of values inside the first model's interval.
    report : DataReport
        What was filled in or averaged, and which series were left out.

    Examples
    --------
    >>> import numpy as np
    >>> import echocast as ec
    >>> result = ec.backtest(ec.LRNN(), np.arange(50.0), horizon=3, windows=2)
    >>> result.actual.tolist()
    [[44.0, 45.0, 46.0], [47.0, 48.0, 49.0]]
    >>> result.error_by_horizon()["persistence"].tolist()
    [1.0, 2.0, 3.0]
    >>> list(result.to_frame())
    ['ds', 'cutoff', 'y', 'LRNN', 'persistence', 'seasonal_naive']
    """

    scores: dict[str, dict[str, float]]
    forecasts: dict[str, Array]
    bounds: dict[str, Array]
    actual: Array
    season_length: int
    coverage: dict[float, float]
    report: DataReport
    _layout: Layout
    _cuts: Ints

    def error_by_horizon(self) -> dict[str, Array]:
        """The mean absolute error at each step ahead.

        Returns
        -------
        dict of str to ndarray of shape (horizon,)
            For each model and baseline, the mean over windows, series and channels.
        """
        return {
            name: known_mean(np.abs(self._full(forecast - self.actual)), axis=(0, 1, 3))
            for name, forecast in self.forecasts.items()
        }

    def to_frame(self) -> Any:
        """Every forecast as a long table, with a row for each series, window, step and channel.

        Returns
        -------
        frame, or dict of str to ndarray
            The columns are `ds`, `cutoff` (the time of the last row before the forecast), `y`,
            and one for each model, baseline and bound. A panel adds `unique_id`, and several
            channels add `channel`. Arrays give a dict, whose times count back from 0 at the last
            row.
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
        parts = {"y": self.actual} | self.forecasts | self.bounds
        columns |= {name: part.ravel() for name, part in parts.items()}
        if layout.library == "numpy":
            return columns
        return replace(layout, time_name="ds", time_in_index=False).frame(columns, ds, owner)

    def __repr__(self) -> str:
        _, windows, horizon, _ = self._full(self.actual).shape
        width = max(map(len, self.scores))
        headings = [_HEADINGS.get(key, key) for key in next(iter(self.scores.values()))]
        lines = [
            f"windows {windows}, horizon {horizon}, season {self.season_length}",
            " " * width + "".join(f"{name:>12}" for name in headings),
        ]
        for name, scores in self.scores.items():
            lines.append(f"{name:{width}}" + "".join(f"{x:12.5g}" for x in scores.values()))
        return "\n".join(lines)

    def _full(self, values: Array) -> Array:
        return values.reshape(self._layout.count, len(self._cuts), -1, len(self._layout.names))


def scores_of(
    actual: Array, lines: Array, bounds: dict[str, float], scale: Array
) -> dict[str, float]:
    """The scores of the forecasts `lines[0]`, and of their quantiles `lines[1:]`."""
    error = np.abs(lines[0] - actual)
    largest = float(np.fmax.reduce(error, axis=None)) or 1.0  # squares of raw errors may overflow
    scores = {
        "mae": known_mean(error),
        "rmse": largest * known_mean((error / largest) ** 2) ** 0.5,
        "smape": known_mean(percentage_errors(actual, lines[0])),
        "mase": known_mean(known_mean(error, axis=2) / np.where(scale > 0, scale, np.nan)),
    }
    excess = dict(zip(bounds, actual - lines[1:], strict=True))
    if bounds:
        losses = [excess[key] * (share - (excess[key] < 0)) for key, share in bounds.items()]
        scores["pinball"] = known_mean(np.array(losses))
    for level in [key.removeprefix("-lo-") for key in bounds if key.startswith("-lo-")]:
        low, high = excess[f"-lo-{level}"], excess[f"-hi-{level}"]
        inside = np.where(np.isnan(low), np.nan, (low >= 0) & (high <= 0))
        scores[f"in-{level}"] = 100 * known_mean(inside)
    return {name: float(score) for name, score in scores.items()}


def known_mean(values: Array, axis: Any = None) -> Array:
    """The mean of the values that are not NaN; NaN if there are none."""
    counts = np.count_nonzero(~np.isnan(values), axis=axis)
    return np.nansum(values, axis=axis) / np.where(counts, counts, np.nan)
