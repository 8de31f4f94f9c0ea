"""The model of one channel: the profile readout, the lag readout, and the spread of their blend."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from .._checks import Array
from ..core import State
from ..direct import lags
from ..direct.lags import LagReadout
from . import ranges
from .profile import ProfileReadout
from .seasons import Seasons
from .spread import Situation, Spread, growth
from .tracks import TINY, Tracks

_MOST_RANGES, _ROWS_A_STEP = 11, 6  # steps up to 2,047 are learned, or a sixth of the rows
_PAIRS, _TRIAL_PAIRS, _SPREAD_PAIRS = 2400, 800, 2000  # for each range; more gain nothing
_HELD_OUT = 4  # one row in this many
_ORIGINS, _STEPS_AN_ORIGIN = 160, 4  # of the held-out forecasts, for each range
_LAGS, _LAG_STEPS = 256, 256  # the profiles reach further back, and further ahead
_SHARES = np.linspace(0, 1, 11)
_HANDICAP = 0.02  # of the error, for the lag readout: it is not robust, and errs more after shocks
_MOST_OPTIMISM = 1.5


@dataclass
class Channel:
    seasons: Seasons
    profile: ProfileReadout
    lag_readout: LagReadout | None
    shares: Array
    """The weight of the lag readout in each range of steps."""
    errors: Array
    """The blend's mean error in each range, in units of the series' spread."""
    spread: Spread
    noise: float
    """The blend's held-out squared error one step ahead, as a share of the variance."""

    @classmethod
    def fit(cls, series: Array, seasons: Seasons, known: Array) -> Self:
        """`known` holds features for the spread, as (features, rows)."""
        tracks = Tracks(series, seasons, whole=True)
        x, rows = tracks.x, len(series)
        count = min(_MOST_RANGES, (rows // _ROWS_A_STEP).bit_length() - 1)
        # The first rows only fill the tracks.
        filling = seasons.year if rows >= 3 * seasons.year > 0 else 2 * seasons.cycle
        first, split = min(filling, rows // 3) - rows, -(rows // _HELD_OUT)
        profile = ProfileReadout.fit(tracks, count, first, 0, _PAIRS)

        # Both members are fitted again without the last rows, and forecast those.
        past, scales = [x[:split, None]], np.ones((1, 1))
        design = lags.tune(past, scales, min(_LAG_STEPS, 1 << count), most_lags=_LAGS)
        origins, steps = _held_out_pairs(count, split, design.steps)
        truth = x[origins + steps]
        earlier = ProfileReadout.fit(tracks, count, first, split, _TRIAL_PAIRS)
        held_out, seen = (
            truth - own.predict(tracks, origins.ravel(), steps.ravel()).reshape(steps.shape)
            for own in (earlier, profile)
        )
        lag_errors = _lag_errors(LagReadout.fit(past, scales, design), x, origins, steps)
        shares = _shares(held_out, lag_errors, count)
        blended = held_out.copy()
        blended[: len(lag_errors)] += shares[: len(lag_errors), None] * (
            lag_errors - held_out[: len(lag_errors)]
        )
        ratios = (np.abs(blended).mean(axis=1) + TINY) / (np.abs(seen).mean(axis=1) + TINY)
        ratios[len(lag_errors) :] = np.where(
            shares[-1], ratios[len(lag_errors) - 1], ratios[len(lag_errors) :]
        )
        # Half way, since the final fit has more rows to learn from than the trial had.
        optimism = np.minimum(np.minimum(ratios, np.sqrt(ratios)), _MOST_OPTIMISM)

        situation, samples, errors = Situation(tracks), [], []
        for number in range(count):
            origins, steps = ranges.sample(number, first, 0, _SPREAD_PAIRS)
            forecasts = profile.predict(tracks, origins, steps)
            features, usual = situation.read(origins, steps, forecasts, known[:, origins + steps])
            misses = x[origins + steps] - forecasts
            samples.append((features, misses / usual))
            errors.append(np.abs(misses).mean() * optimism[number])
        lag_readout = LagReadout.fit([x[:, None]], scales, design) if shares.any() else None
        noise = float(np.square(blended[0]).mean() / (x.var() or 1))
        spread = Spread.fit(samples, optimism, rows)
        return cls(seasons, profile, lag_readout, shares, np.array(errors), spread, noise)

    def forecast(self, tracks: Tracks, horizon: int) -> Array:
        """The rows that follow those of `tracks`, in the tracks' units."""
        steps = np.arange(1, horizon + 1)
        forecasts = self.profile.predict(tracks, np.full(horizon, -1), steps)
        shares = ranges.at_steps(self.shares, steps)
        if self.lag_readout and shares.any() and len(tracks.x) >= self.lag_readout.design.lags:
            reach, limit = np.flatnonzero(shares)[-1] + 1, np.ptp(tracks.x)
            gaps = self.lag_readout.forecast(tracks.x, reach) - forecasts[:reach]
            # Far ahead it runs on its own output, which may grow without bound.
            forecasts[:reach] += shares[:reach] * np.clip(np.nan_to_num(gaps), -limit, limit)
        return forecasts

    def quantiles(
        self, tracks: Tracks, forecasts: Array, known: Array, probabilities: list[float]
    ) -> Array:
        """About the result of `forecast`, in its units, as (probabilities, steps)."""
        steps = np.arange(1, len(forecasts) + 1)
        features, usual = Situation(tracks).read(np.full(len(steps), -1), steps, forecasts, known)
        offsets = self.spread.offsets(features, steps, probabilities)
        return forecasts + offsets * usual * growth(self.errors, self.profile.steadiness, steps)

    def to_state(self) -> State:
        parts = {name: asdict(getattr(self, name)) for name in ("seasons", "profile", "spread")}
        lag_readout = self.lag_readout and self.lag_readout.to_state(training=False)
        return vars(self) | parts | {"lag_readout": lag_readout}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            Seasons(**state["seasons"]),
            ProfileReadout(**state["profile"]),
            state["lag_readout"] and LagReadout.from_state(state["lag_readout"]),
            state["shares"],
            state["errors"],
            Spread(**state["spread"]),
            state["noise"],
        )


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


def _shares(profile_errors: Array, lag_errors: Array, count: int) -> Array:
    """The lag readout's best weight in each range. Neighbouring ranges have a say in it."""
    shares = _SHARES[:, None, None]
    blends = (1 - shares) * profile_errors[: len(lag_errors)] + shares * lag_errors
    losses = np.log(np.abs(blends).mean(axis=2) + TINY) + _HANDICAP * _SHARES[:, None]
    padded = np.pad(losses, ((0, 0), (1, 1)), "edge")
    best = _SHARES[(padded[:, :-2] + 2 * losses + padded[:, 2:]).argmin(axis=0)]
    # Only a readout that all but knows the series is trusted past the steps that it has learned.
    return np.pad(best, (0, count - len(best)), constant_values=best[-1] == 1)
