"""The model of one channel: the profile readout, the lag readout, and the spread of their blend."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from .._checks import Array
from ..core import State
from ..direct.lags import LagReadout
from . import ranges
from .profile import ProfileReadout
from .seasons import Seasons
from .spread import Situation, Spread, growth
from .tracks import Tracks
from .trial import Trial, fit_lags

_MOST_RANGES, _ROWS_A_STEP = 11, 6  # steps up to 2,047 are learned, or a sixth of the rows
_PAIRS = 2000  # for each range; more gain nothing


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
    open_shock: list[Any]
    """The rows of a shock that was open at the end of training, and the share that is followed."""

    @classmethod
    def fit(cls, series: Array, seasons: Seasons, known: Array) -> Self:
        """`known` holds features for the spread, as (features, rows)."""
        tracks, rows = Tracks(series, seasons, whole=True), len(series)
        count = min(_MOST_RANGES, (rows // _ROWS_A_STEP).bit_length() - 1)
        # The first rows only fill the tracks.
        filling = seasons.year if rows >= 3 * seasons.year > 0 else 2 * seasons.cycle
        first = min(filling, rows // 3) - rows
        profile, samples = ProfileReadout.fit(tracks, count, first, 0, _PAIRS)
        trial = Trial.run(tracks, profile, first)

        situation, situations, errors = Situation(tracks), [], []
        for origins, steps, forecasts in samples:
            features, usual = situation.read(origins, steps, forecasts, known[:, origins + steps])
            errors.append(tracks.x[origins + steps] - forecasts)
            situations.append((features, errors[-1] / usual))
        spread = Spread.fit(situations, trial.optimism, rows)
        lag_readout = fit_lags(tracks.x, trial.design) if trial.shares.any() else None
        mean_errors = np.abs(errors).mean(axis=1) * trial.optimism
        fitted = seasons, profile, lag_readout, trial.shares, mean_errors, spread
        return cls(*fitted, trial.noise, [tracks.cleaned.open_rows, tracks.cleaned.followed])

    def forecast(self, tracks: Tracks, horizon: int) -> Array:
        """The rows that follow those of `tracks`, in the tracks' units."""
        steps = np.arange(1, horizon + 1)
        forecasts = self.profile.forecast(tracks, steps)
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
        reach = np.array([[tracks.cleaned.reach(p)] for p in probabilities]) / (tracks.unit or 1)
        return (
            reach
            + forecasts
            + offsets * usual * growth(self.errors, self.profile.steadiness, steps)
        )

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
            state["open_shock"],
        )
