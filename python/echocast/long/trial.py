"""Both readouts are fitted without the last rows, and their errors on those set their weights."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._checks import Array
from ..direct import lags
from ..direct.lags import Design, LagReadout
from .profile import ProfileReadout
from .tracks import TINY, Tracks

_HELD_OUT, _PAIRS = 4, 800  # one row in this many; training pairs for each range
_ORIGINS, _STEPS_AN_ORIGIN = 160, 4  # of the held-out forecasts, for each range
_LAGS, _LAG_STEPS = 256, 256  # the profiles reach further back, and further ahead
_SHARES = np.linspace(0, 1, 11)
_HANDICAP = 0.08  # of the error, for the lag readout: it is not robust, and errs more after shocks
_DOUBT = 0.5  # more of it, over the root of the number of held-out forecasts that do not overlap
_MOST_OPTIMISM = 1.5
_UNSCALED = np.ones((1, 1))


@dataclass
class Trial:
    design: Design
    """Of the lag readout."""
    shares: Array
    """Its weight in each range of steps."""
    optimism: Array
    """For each range: the blend's expected error, over the profile readout's training error."""
    noise: float
    """The blend's squared error one step ahead, as a share of the variance."""

    @classmethod
    def run(cls, tracks: Tracks, profile: ProfileReadout, first: int) -> Self:
        """`profile` was fitted on all rows from `first` on."""
        x, count, split = tracks.x, len(profile.weights), -(len(tracks.x) // _HELD_OUT)
        horizon = min(_LAG_STEPS, 1 << count)
        design = lags.tune([x[:split, None]], _UNSCALED, horizon, most_lags=_LAGS)
        origins, steps = _held_out_pairs(count, split, design.steps)
        earlier, _ = ProfileReadout.fit(tracks, count, first, split, _PAIRS)
        features = profile.features(tracks, origins.ravel(), steps.ravel())
        features = features.reshape(-1, *steps.shape)
        targets = x[origins + steps] - tracks.base[origins]
        held_out, seen = (
            targets - np.einsum("frp,rf->rp", features, own.weights) for own in (earlier, profile)
        )

        lag_errors = _lag_errors(fit_lags(x[:split], design), x, origins, steps)
        shares, reach = _shares(held_out, lag_errors, -split), len(lag_errors)
        held_out[:reach] += shares[:reach, None] * (lag_errors - held_out[:reach])
        ratios = (np.abs(held_out).mean(axis=1) + TINY) / (np.abs(seen).mean(axis=1) + TINY)
        if shares[-1]:
            ratios[reach:] = ratios[reach - 1]
        # A loss counts half, since the final fit has more rows to learn from than the trial had.
        optimism = np.minimum(np.minimum(ratios, np.sqrt(ratios)), _MOST_OPTIMISM)
        return cls(design, shares, optimism, float(np.square(held_out[0]).mean() / (x.var() or 1)))


def fit_lags(x: Array, design: Design) -> LagReadout:
    return LagReadout.fit([x[:, None]], _UNSCALED, design)


def _held_out_pairs(count: int, split: int, lag_steps: int) -> tuple[Any, Any]:
    """Origins and steps, as (ranges, pairs). Ranges that the lag readout reaches share origins."""
    random, least = np.random.default_rng(0), 1 << np.arange(count)[:, None]
    times = np.repeat((np.arange(_ORIGINS) + random.random(_ORIGINS)) / _ORIGINS, _STEPS_AN_ORIGIN)
    origins = split + (times * (-split - np.maximum(2 * least, lag_steps))).astype(int)
    return origins, random.integers(least, 2 * least, origins.shape)


def _lag_errors(readout: LagReadout, x: Array, origins: Any, steps: Any) -> Array:
    """Truth minus forecast at the pairs of those ranges that the readout reaches."""
    reach = readout.design.steps
    steps, starts = steps[: reach.bit_length() - 1], origins[0, ::_STEPS_AN_ORIGIN] + len(x) + 1
    paths = readout.forecast_from(x[:, None], starts, reach)[..., 0]
    return x[origins[0] + steps] - paths[np.arange(steps.shape[1]) // _STEPS_AN_ORIGIN, steps - 1]


def _shares(profile_errors: Array, lag_errors: Array, rows: int) -> Array:
    """The lag readout's best weight in each range, on `rows` rows. Neighbours have a say."""
    shares = _SHARES[:, None, None]
    blends = (1 - shares) * profile_errors[: len(lag_errors)] + shares * lag_errors
    handicaps = _HANDICAP + _DOUBT * np.sqrt(2.0 ** np.arange(len(lag_errors)) / rows)
    losses = np.log(np.abs(blends).mean(axis=2) + TINY) + np.outer(_SHARES, handicaps)
    padded = np.pad(losses, ((0, 0), (1, 1)), "edge")
    best = _SHARES[(padded[:, :-2] + 2 * losses + padded[:, 2:]).argmin(axis=0)]
    # Only a readout that all but knows the series is trusted past the steps that it has learned.
    return np.pad(best, (0, len(profile_errors) - len(best)), constant_values=best[-1] == 1)
