"""Prediction intervals from the errors of forecasts at past origins."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _kernels
from ._checks import Array, check_real
from .sequences import Sequences

MIN_ROWS = 20
"""Fewer leave under seven errors to take quantiles of."""
_ORIGINS = 128  # more would overlap so much that they add little
_CONTEXT = 1000  # rows before each origin: the longest washout
_TAIL_ROWS, _MIN_TAIL_ROWS, _TAIL_VALUES = 8192, 1024, 1 << 17  # bound a saved model's size
_RARE = 6  # a step that comes this often is part of the series' pattern
_ABRUPT = 3  # times such a step
_LIMIT_ROWS = 8 * _RARE  # in fewer, any step may be rare
_DOUBTFUL_ROWS = 3  # a change that has lasted longer is seldom a blip


def check_levels(level: Any) -> list[float]:
    """`level`, a percentage or several, in rising order."""
    if level is None:
        return []
    levels = sorted({check_real("level", each, 0, 100) for each in np.ravel(level).tolist()})
    if levels and not 1 <= levels[0] <= levels[-1] < 100:
        raise ValueError(f"level must be a percentage from 1 to below 100, such as 80; got {level}")
    return levels


def bound_probabilities(level: Any, quantiles: Any) -> dict[str, float]:
    """The probability of each bound, by the suffix of its column: "-lo-80" and "-q-10" are 0.1."""
    if level is None and quantiles is None:
        return {}
    shares = [] if quantiles is None else np.ravel(quantiles).tolist()
    if not all(isinstance(share, float) and 0 < share < 1 for share in shares):
        raise ValueError(f"quantiles must lie between 0 and 1, such as 0.9; got {quantiles}")
    levels, sides = check_levels(level), (("lo", -1), ("hi", 1))
    bounds = {f"-{side}-{x:.10g}": 0.5 + sign * x / 200 for x in levels for side, sign in sides}
    return bounds | {f"-q-{100 * share:.10g}": share for share in sorted(shares)}


def tail_length(channels: int) -> int:
    """How many of its last rows a model keeps to measure errors on."""
    return min(_TAIL_ROWS, max(_MIN_TAIL_ROWS, _TAIL_VALUES // channels))


class Calibration:
    """The errors of a model that is fitted on two thirds of a series, from origins in the rest.

    The second fit and the errors are kept for later calls, but are not copied or saved.
    """

    core: Any = None
    measured: tuple[int, Array] | None = None
    """The steps that were asked for last, and the errors."""

    def __getstate__(self) -> None:
        return None

    def quantiles(
        self,
        fit: Callable[[Sequences, int], Any],
        series: Sequences,
        horizon: int,
        probabilities: list[float],
        threads: int,
    ) -> Array:
        """Quantiles of truth minus forecast, as (probabilities, horizon, channels)."""
        (rows,) = series.lengths
        if rows < MIN_ROWS:
            raise ValueError(f"intervals need at least {MIN_ROWS} training rows, got {rows}")
        split, steps, measured = rows - rows // 3, min(horizon, rows // 4), self.measured
        if not measured or measured[0] != steps:
            origins = spread_origins(split, rows)
            try:
                self.core = self.core or fit(series.cut(None, split), threads)
                errors = rolling_errors(self.core, series, origins, steps, _CONTEXT, threads)
            except ValueError as error:
                raise ValueError(
                    f"intervals need a second fit on {split} of the last {rows} training rows, "
                    f"which failed: {error}"
                ) from error
            self.measured = measured = steps, errors
        return _kernels.intervals.error_quantiles(measured[1], probabilities, horizon, rows - split)


def centres(forecasts: Array, recent: list[Array], usual: Array, probabilities: list[float]) -> Any:
    """What the error at each probability is added to.

    That is the forecast, unless the `recent` rows end in a step far larger than the `usual` rows
    take. Nothing tells yet whether it will last, so the intervals also cover the level before it.
    """
    if len(usual) < _LIMIT_ROWS:
        return forecasts
    limits, others = step_limits(usual), forecasts.copy()
    for rows, other in zip(recent, others, strict=False):
        for age in range(1, min(_DOUBTFUL_ROWS + 1, len(rows))):
            before = rows[-age - 1]
            np.copyto(other, before, where=np.abs(rows[-age] - before) > limits)
    sides = np.sign(np.array(probabilities) - 0.5)[:, None, None, None]
    return np.where(sides * (others - forecasts) > 0, others, forecasts)


def step_limits(rows: Array) -> Array:
    """For each channel, the step from row to row above which there may be a shock."""
    if len(rows) < _LIMIT_ROWS:
        return np.zeros(rows.shape[1])
    return _ABRUPT * np.partition(np.abs(np.diff(rows, axis=0)), -_RARE, axis=0)[-_RARE]


def rolling_errors(
    core: Any, series: Sequences, origins: Any, steps: int, context: int, threads: int
) -> Array:
    """Truth minus the forecast from the `context` rows before each origin.

    The shape is (origins, steps, channels), and they are `capped`.
    """
    (rows,) = series.lengths
    history = series.map(lambda own: [own[0][max(at - context, 0) : at] for at in origins])
    if line := series.timeline:
        history.timeline = line.select(np.zeros_like(origins)).moved(origins - rows)
    ahead = origins[:, None] + np.arange(steps)
    truth = series.map(lambda own: list(own[0][np.minimum(ahead, rows - 1)]))
    forecasts = core.restart(history, threads).generate(steps, truth.exog, threads)
    with np.errstate(over="ignore"):
        errors = np.array(truth.rows) - forecasts
    return capped(errors, series.rows[0], ahead)


def spread_origins(first: int, rows: int) -> Any:
    """The rows to forecast from, evenly spaced from `first` to the last."""
    return np.unique(np.linspace(first, rows - 1, _ORIGINS).astype(int))


def capped(errors: Array, rows: Array, ahead: Any) -> Array:
    """Errors at the places `ahead` in `rows`, within the rows' range, and NaN past their end.

    So a run that diverges cannot blow intervals up.
    """
    width = np.ptp(rows, axis=0)
    errors = np.where(np.isnan(errors), width, np.clip(errors, -width, width))
    errors[ahead >= len(rows)] = np.nan
    return errors
