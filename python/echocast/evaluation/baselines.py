"""The naive forecasts that every backtest shows."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import _kernels
from .._checks import Array, check_int
from ..frames import Table
from ..metrics import seasonal_changes

_POLLED = 25  # series whose seasons stand for those of a panel


def seasons_of(models: Iterable[Any], past: Table, asked: Any) -> list[int]:
    """Rising: those asked for, or else the models', the dates' or those that the values show."""
    if asked is not None:
        return sorted(
            {check_int("season_length", each) for each in np.ravel(asked).tolist()} or {1}
        )
    stated = [own for model in models for own in np.ravel(getattr(model, "season_length", []))]
    if lengths := {round(float(own)) for own in stated if own is not None}:
        return sorted(check_int("season_length", each) for each in lengths)
    if (timeline := past.layout.timeline) and timeline.stamps.per_day:
        return timeline.seasons or [1]
    sample = [np.ascontiguousarray(own[:, 0]) for own in past.sequences.rows[:_POLLED]]
    found = [_kernels.auto.find_seasons(own, []) or [1] for own in sample]
    return max(found, key=found.count)


def lags_of(seasons: list[int], rows: int) -> dict[str, int]:
    """How far back each baseline looks, by its name. A longer season must fit into `rows`."""
    longer = {f"seasonal_naive_{season}": season for season in seasons[1:] if season <= rows}
    return {"persistence": 1, "seasonal_naive": seasons[0], **longer}


def naive(past: Table, lag: int, horizon: int, probabilities: list[float]) -> Array:
    """The last `lag` rows over again, then their quantiles, as (lines, series, horizon, channels).

    The quantiles are those of a random walk over seasons with normal steps.
    """
    lags, steps = np.where(np.diff(past.offsets) >= lag, lag, 1)[:, None], np.arange(horizon)
    forecasts = past.values[past.offsets[1:, None] - lags + steps % lags]
    if not probabilities:
        return forecasts[None]
    from scipy.special import ndtri

    changes = [seasonal_changes(own, lag) for own in past.sequences.rows]
    sizes = np.array([np.hypot.reduce(own, initial=0) / len(own) ** 0.5 for own in changes])
    spread = sizes[:, None] * np.sqrt(steps // lags + 1)[..., None]
    return forecasts + np.multiply.outer([0, *ndtri(probabilities)], spread)
