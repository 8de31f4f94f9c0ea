"""The features of the profile readout: levels and seasonal profiles, tracked row by row.

A track holds a value for each row, made of the rows up to it. A forecast from row t to row t + h
reads a level at t, and a profile at the last row up to t that has the phase of t + h.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._checks import Array
from .._kernels import auto
from .._kernels import long as kernels
from .filters import delayed, leaky_mean, moving_mean, moving_median, smoothed
from .seasons import Seasons

TINY = 1e-9
"""In units of the series' spread: smaller moves are rounding."""

_CONTEXT_DAYS, _CONTEXT_WEEKS = 200, 32  # about three spans of the slowest tracks
_JUDGED_ROWS, _JUDGED_CYCLES = 1000, 8  # enough to tell a shock at the end from the usual moves
_PULL = 3  # usual moves; no row pulls a robust track harder
_FLOOR = 0.1  # of a size's mean, added before its log is taken
_NEIGHBOURS = 16  # a smoothed profile reaches over one part in this many of the day, each way
_WEEKS_OF_CLIMATE = 24  # and the smoothed year over one part in this many


class Prior(NamedTuple):
    """How a weight is drawn to the one that it had in the range of steps before."""

    penalty: float
    carry: float
    """The share of that weight that it is drawn to."""


# Slow tracks take few independent values, so that their weights are the first to fit noise.
_LOOSE, _PLAIN, _FIRM = Prior(0.2, 0.9), Prior(1, 0.9), Prior(5, 0.9)
_SLOW, _SLOWEST = Prior(10, 0.5), Prior(100, 0.5)


@dataclass
class Track:
    values: Array
    prior: Prior = _PLAIN
    period: int = 0
    """0 for a track that is read at the origin."""
    is_level: bool = False
    """Whether the base at the origin is subtracted."""
    gain: Any = None
    """A factor, read at the origin."""
    is_slope: bool = False
    """Whether it is multiplied by the steps ahead."""


def level(values: Array, prior: Prior = _PLAIN, period: int = 0, gain: Any = None) -> Track:
    return Track(values, prior, period, True, gain)


class Tracks:
    """The tracks of one series, about its mean and in units of its spread.

    Origins count back from the end: -1 is the last row. The features are unchanged by the series'
    offset and units, so weights that were fitted to one history serve another.
    """

    def __init__(self, series: Array, seasons: Seasons, whole: bool) -> None:
        """Unless `whole`, the tracks cover only the rows that a forecast from the end needs."""
        self.seasons, day = seasons, seasons.base_rows
        context = max(_CONTEXT_DAYS * day, _CONTEXT_WEEKS * max([seasons.cycle, *seasons.others]))
        series = _lengthened(series if whole or seasons.year else series[-context:], seasons)
        series, self.cleaned = _with_open_shock_weighed(series, seasons)
        series = kernels.remove_shocks(series, seasons.cycle if seasons.day else 1)
        moves = series[-context:] - series[-1]
        self.centre = series[-1] + (moves / len(moves)).sum()
        self.unit = (np.abs(series[-context:] - self.centre) / len(moves)).sum()
        self.all_rows = (series - self.centre) / (self.unit or 1)
        self.x = x = self.all_rows if whole else self.all_rows[-context:]
        self.trend_rows = context // 2

        self.base = moving_mean(x, day)
        self.daily = self._profile(x - self.base, 8)
        self.adjusted = x - delayed(self.daily, day)
        """Without the daily profile."""
        self.misses = np.abs(self.adjusted - self.base)
        self.noise = _typical(moving_mean(self.misses, max(day // 4, 3)), 8 * day)
        self.drift = _typical(np.abs(self.base - delayed(self.base, day)), 16 * day)
        if seasons.week:
            self.weekly = x - moving_mean(x, seasons.week)
            self.shape = leaky_mean(self.weekly, 8, seasons.week, _PULL * self.noise)
        else:
            self.shape = self._profile(x - self.base, 30)
        self.plain = x - delayed(self.shape, seasons.cycle)
        """Without the daily and the weekly profile."""

    @cached_property
    def features(self) -> list[Track]:
        seasons = self.seasons
        return [
            *self._levels(),
            *(self._daily() if seasons.day else []),
            *(self._weekly() if seasons.week else []),
            *(track for period in seasons.others for track in self._other(period)),
            *(self._yearly() if seasons.year else []),
        ]

    @cached_property
    def slope(self) -> Array:
        """The mean rise from row to row over a long stretch, whose ends are whole cycles."""
        ends, rows = moving_mean(self.x, self.seasons.cycle), np.arange(len(self.x))
        earlier = np.maximum(rows - self.trend_rows, self.seasons.cycle - 1)
        return (ends - ends[earlier]) / np.maximum(rows - earlier, 4 * self.seasons.base_rows)

    def read(self, tracks: list[Track], origins: Any, steps: Any, reach: float = np.inf) -> Array:
        """The values for each pair of an origin and a step, as (tracks, pairs).

        A slope is followed for at most `reach` steps.
        """
        values, base = np.empty((len(tracks), len(origins))), self.base[origins]
        rows = {0: origins}
        for track, own in zip(tracks, values, strict=True):
            if track.period not in rows:
                rows[track.period] = origins - -steps % track.period
            track.values.take(rows[track.period] + len(track.values), out=own, mode="clip")
            if track.is_level:
                own -= base
            if track.gain is not None:
                own *= track.gain[origins]
            if track.is_slope:
                own *= np.minimum(steps, reach)
        return values

    def in_units(self, values: Array) -> Array:
        """From the units of the tracks to those of the series."""
        return self.centre + self.unit * values

    def _profile(self, departures: Array, days: int) -> Array:
        day = self.seasons.day
        return leaky_mean(departures, days, day) if day else np.zeros_like(departures)

    def _levels(self) -> list[Track]:
        x, day, noise, plain = self.x, self.seasons.base_rows, self.noise, self.plain
        pull = _PULL * self.drift
        return [
            level(x),
            level(delayed(x, 1)),
            level(moving_median(plain, 1)),
            *(level(leaky_mean(self.adjusted, span), _LOOSE) for span in (1, 3, 10)),
            level(leaky_mean(plain, 40), _LOOSE),
            level(moving_mean(plain, day), _FIRM),
            level(leaky_mean(plain, 3 * day), _FIRM),
            level(leaky_mean(plain, 3 * day, 1, _PULL * noise), _FIRM),
            level(leaky_mean(plain, 10 * day, 1, pull + _PULL * noise), _FIRM),
            *(level(leaky_mean(self.base, days * day, 1, pull), _SLOW) for days in (4, 16, 64)),
            level(leaky_mean(x, 8 * day, 1, noise), _SLOW),
            Track(noise, _SLOWEST),  # the median of a skewed series lies off its mean
            Track(self.slope, _SLOW, is_slope=True),
        ]

    def _daily(self) -> list[Track]:
        day, cycle, departures = self.seasons.day, self.seasons.cycle, self.x - self.base
        profiles = [self.daily, *(self._profile(departures, days) for days in (1, 3, 30))]
        # How much the latest rows have overdone the usual shape, as on a fine day or a holiday.
        usual = delayed(self.shape, cycle)
        excess, power = usual * (self.plain - leaky_mean(self.plain, 3 * day)), usual**2
        floor = leaky_mean(power, 4 * day) / 3 + self.noise**2
        spans = max(day // 4, 2), day, 4 * day
        gains = [leaky_mean(excess, n) / (leaky_mean(power, n) + floor) for n in spans]
        return [
            *(Track(profile, _LOOSE, day) for profile in profiles),
            Track(moving_median(departures, day), _PLAIN, day),
            Track(smoothed(self.daily, day // _NEIGHBOURS + 1, day), _PLAIN, day),
            Track(self.daily_misses, _SLOWEST, day),
            level(moving_median(self.x, day), Prior(10, 0.9), day),
            *(Track(self.shape, _PLAIN, cycle, gain=gain) for gain in gains),
        ]

    @cached_property
    def daily_misses(self) -> Array:
        return self._profile(self.misses, 16)

    def _weekly(self) -> list[Track]:
        day, week, weekly = self.seasons.day, self.seasons.week, self.weekly
        slow, rest = leaky_mean(weekly, 12, week), self.plain - moving_mean(self.plain, day)
        profiles = [weekly, leaky_mean(weekly, 3, week), slow, self.shape]
        profiles += [smoothed(slow, reach, week) for reach in (day // _NEIGHBOURS + 1, day // 2)]
        return [
            *(Track(profile, _PLAIN, week) for profile in profiles),
            Track(moving_median(weekly, week), _FIRM, week),
            level(moving_median(self.x, week), Prior(10, 0.9), week),
            *(Track(self._profile(rest, days), _PLAIN, day) for days in (1, 4)),
            *(level(leaky_mean(self.plain, span), _LOOSE) for span in (1, 3, 10)),
        ]

    def _other(self, period: int) -> list[Track]:
        # The daily profile holds any shorter season already, but learns it more slowly.
        x = self.x if period < self.seasons.day else self.plain
        departures = x - moving_mean(x, period)
        profile = leaky_mean(departures, 24, period)
        present = leaky_mean(x - delayed(profile, period), 3)
        quick = leaky_mean(departures, 3, period)
        return [Track(profile, _PLAIN, period), Track(quick, _PLAIN, period), level(present)]

    def _yearly(self) -> list[Track]:
        year, rows = self.seasons.year, len(self.all_rows)
        profile = leaky_mean(self.all_rows, 4, year)
        climate = smoothed(profile, year // _WEEKS_OF_CLIMATE, year)
        is_known = np.arange(rows - len(self.x), rows) >= year
        return [
            level(climate, _LOOSE, year, is_known),
            level(delayed(climate, year), _LOOSE, 0, is_known),
            Track(profile - climate, _PLAIN, year, gain=is_known),
        ]


def _typical(sizes: Array, span: int) -> Array:
    """A running geometric mean, which a wild stretch hardly moves."""
    return np.exp(leaky_mean(np.log(sizes + (_FLOOR * sizes.mean() + TINY)), span))


def _lengthened(series: Array, seasons: Seasons) -> Array:
    """A history too short to fill the profiles is taken to have repeated itself."""
    if (missing := 3 * seasons.cycle - len(series)) <= 0:
        return series
    period = next(p for p in (seasons.cycle, seasons.base_rows, len(series)) if p <= len(series))
    return np.concatenate([series[np.arange(-missing, 0) % period], series])


def _with_open_shock_weighed(series: Array, seasons: Seasons) -> tuple[Array, Any]:
    """A shock in the last rows is judged as in a short series. Also gives what was found.

    Older ones are left to `remove_shocks`, which takes only those without precedent: a long series
    has many real storms, and the readouts learn from them.
    """
    periods = sorted({seasons.cycle, *seasons.others})[: auto.max_seasons] if seasons.day else []
    tail = series[-max(_JUDGED_ROWS, _JUDGED_CYCLES * max(periods, default=0)) :]
    cleaned = auto.without_shocks(tail, periods)
    if not cleaned.open_rows:
        return series, cleaned
    lift = np.median((cleaned.values - tail)[: seasons.base_rows])
    return np.append(series[: -len(tail)] + lift, cleaned.values), cleaned
