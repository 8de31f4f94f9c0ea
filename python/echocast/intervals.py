"""Prediction intervals from rolling-origin errors."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.base import clone

from ._checks import Array, check_real

Bounds = list[tuple[Array, Array]]
"""The lower and upper bounds for each level."""

_ORIGINS, _CONTEXT, _MIN_ROWS = 128, 1000, 20


def check_levels(level: Any) -> list[float]:
    """`level`, a percentage or several, in rising order."""
    if level is None:
        return []
    levels = sorted({check_real("level", each, 0, 100) for each in np.ravel(level).tolist()})
    if levels and not 1 <= levels[0] <= levels[-1] < 100:
        raise ValueError(f"level must be a percentage from 1 to below 100, such as 80; got {level}")
    return levels


def seeded_clone(model: Any) -> Any:
    """An unfitted copy that fits the same way each time."""
    twin = clone(model)
    unset = [key for key, value in twin.get_params().items() if value is None]
    return twin.set_params(**{key: 0 for key in unset if key.endswith("random_state")})


def rolling_errors(
    fit: Callable[[Array, Array | None], Any], series: Array, exog: Array | None, horizon: int
) -> Array:
    """Errors from up to 128 origins in the last third of `series`, as (origins, steps, channels).

    `fit` gives a model of the rows before that third. Steps past the end of the series are NaN.
    """
    rows = len(series)
    if rows < _MIN_ROWS:
        raise ValueError(f"intervals need at least {_MIN_ROWS} training rows, got {rows}")
    split = rows - rows // 3
    steps, context = min(horizon, rows // 4), min(split, _CONTEXT)
    origins = np.unique(np.linspace(split, rows - 1, _ORIGINS).astype(int))

    def windows(values: Array, before: int, after: int, mode: Any) -> Array:
        padded = np.pad(values, ((0, after), (0, 0)), mode)
        view = sliding_window_view(padded, before + after, axis=0)
        return np.ascontiguousarray(view[origins - before].transpose(0, 2, 1))

    try:
        model = fit(series[:split], None if exog is None else exog[:split])
        drivers = None if exog is None else windows(exog, context, steps, "edge")
        forecasts = _forecast_each(model, steps, windows(series, context, 0, "edge"), drivers)
    except ValueError as error:
        raise ValueError(
            f"intervals need a second fit on {split} of the last {rows} training rows, "
            f"which failed: {error}"
        ) from error
    errors = windows(series, 0, steps, "edge") - forecasts
    errors[origins[:, None] + np.arange(steps) >= rows] = np.nan
    return errors[:, ~np.isnan(errors[:, :, 0]).all(axis=0)]


def _forecast_each(model: Any, steps: int, histories: Array, exog: Array | None) -> Array:
    """Forecasts from a batch of histories. Up to half may diverge, and give NaN."""
    shape = (len(histories), steps, histories.shape[2])
    try:
        return np.reshape(model._forecast(steps, histories, exog), shape)
    except ValueError:
        forecasts = np.full(shape, np.nan)
        for i, history in enumerate(histories):
            with suppress(ValueError):
                forecasts[i] = model._forecast(steps, history, None if exog is None else exog[i])
        if np.isnan(forecasts).mean() > 0.5:
            raise
        return forecasts


def half_widths(errors: Array, horizon: int, levels: list[float]) -> Array:
    """Half the width of each level's interval, as (levels, horizon, channels).

    The width at step h is s(h) q. The spread s(h) is the mean absolute error, made non-decreasing
    in h, and q is the level's quantile of |error| / s(h) over the steps from h/2 to 2h, with the
    finite-sample rank of split conformal prediction (Lei et al. 2018). Past the last step that was
    measured, the width goes on growing at the power of h that it last had, at most 1.
    """
    from scipy.optimize import isotonic_regression

    sizes = np.abs(errors)
    counts = np.count_nonzero(~np.isnan(sizes[:, :, 0]), axis=0)
    means = np.nanmean(sizes, axis=0)
    spread = np.column_stack([isotonic_regression(mean, weights=counts).x for mean in means.T])
    scores = sizes / np.where(spread > 0, spread, 1)
    steps = len(spread)
    knots = np.unique(np.geomspace(1, steps, 12).round().astype(int))
    quantiles = []
    for knot in knots:
        near = scores[:, knot // 2 : 2 * knot].reshape(-1, scores.shape[2])
        ranks = np.minimum(np.array(levels) / 100 * (1 + 1 / counts[knot - 1]), 1)
        quantiles.append(np.quantile(near[~np.isnan(near[:, 0])], ranks, axis=0))
    place = np.interp(np.arange(1, steps + 1), knots, np.arange(len(knots)))
    below, share = place.astype(int), (place % 1)[:, None, None]
    table = np.array([*quantiles, quantiles[-1]])
    widths = ((1 - share) * table[below] + share * table[below + 1]).transpose(1, 0, 2) * spread

    earlier = spread[(steps - 1) // 4]
    ratio = np.divide(spread[-1], earlier, out=np.ones_like(earlier), where=earlier > 0)
    power = np.minimum(np.log(ratio) / np.log(4), 1)
    growth = (np.arange(steps + 1, horizon + 1)[:, None] / steps) ** power
    return np.concatenate([widths, widths[:, -1:] * growth], axis=1)
