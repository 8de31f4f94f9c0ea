"""The seasons of a long series, and the part that each plays."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._checks import Array, check_int
from .filters import delayed, leaky_mean, moving_mean

MOST_ROWS = 1 << 17
"""A model reads this many last rows: 15 years of hours, or 15 months of 5-minute steps."""

_WEEKS_A_YEAR, _MIN_YEARS = 52, 1.5  # whole weeks keep the weekdays in step
_HOURS, _ROWS_FOR_HOURS = 24, 96  # an hour needs four rows to have a shape
_BASE_ROWS = 16  # stand in for the day in a series without seasons
_JUDGED_CYCLES, _LEARNED_CYCLES, _MIN_CYCLES = 300, 12, 2
_MIN_BLOCKS = 14  # over which the standard error is taken: whole cycles, if there are so many
_CLIP = 3  # mean departures; a few wild rows must not make or break a season
_SOME_EVIDENCE, _CLEAR_EVIDENCE = 1, 4  # in standard errors
_SOME_STRENGTH, _CLEAR_STRENGTH = 0.002, 0.02  # shares of the variance


@dataclass
class Seasons:
    """Lengths in rows. The names are those of hourly data, whatever the real ones are."""

    day: int
    """The shortest main season; 0 if there is none."""
    week: int
    """The next that is a multiple of it, or 0."""
    others: list[int]
    year: int
    strengths: list[list[Any]]
    """Each length that was found or given, with the share of the variance that it explains."""

    @classmethod
    def of(cls, strengths: dict[int, float], timeline: Any, rows: int) -> Self:
        """From the strength of each period. Dates add the hour and the year."""
        periods = sorted(period for period in strengths if 2 * period <= rows)
        day, *others = periods or [0]
        week = next((period for period in others if period % day == 0), 0)
        others, year = [period for period in others if period != week], 0
        if timeline and timeline.has_calendar and timeline.days is None:
            per_day = timeline.stamps.per_day / timeline.step
            per_week = 7 * per_day if timeline.week is None else len(timeline.week)
            if per_week % 1 == 0 and rows >= _MIN_YEARS * _WEEKS_A_YEAR * per_week:
                year = _WEEKS_A_YEAR * int(per_week)
            if day == per_day and day >= _ROWS_FOR_HOURS and day % _HOURS == 0:
                others.append(day // _HOURS)
        return cls(day, week, others, year, [[p, strengths[p]] for p in periods])

    def __post_init__(self) -> None:
        for period in (self.day, self.week, self.year):
            check_int("a season", period, 0, MOST_ROWS)
        for period in self.others:
            check_int("a season", period, 2, MOST_ROWS)

    @property
    def base_rows(self) -> int:
        return self.day or _BASE_ROWS

    @property
    def cycle(self) -> int:
        """The rows after which the main seasons repeat."""
        return self.week or self.base_rows


def borne_out(x: Array, suggested: list[int]) -> tuple[dict[int, float], bool]:
    """The `suggested` periods that show in x, and whether any shows beyond doubt.

    Each comes with the share of the variance about the local level that it explains. A season
    shows if the profile of the earlier cycles goes with each next cycle.
    """
    x = x[-_JUDGED_CYCLES * max(suggested, default=0) :]
    x = x - x[-1]
    x, strengths, is_clear = x / (np.abs(x).max() or 1), {}, False
    for period in (period for period in suggested if len(x) >= _MIN_CYCLES * period):
        departures = x - moving_mean(x, period)
        limit = _CLIP * np.abs(departures).mean()
        clipped = np.clip(departures, -limit, limit)
        profile = leaky_mean(clipped, _LEARNED_CYCLES, period)
        # Less its centred mean, or any slow wave would pass for a profile.
        expected = (
            profile[:-period] - moving_mean(profile, period)[period // 2 :][: len(x) - period]
        )
        blocks = max(len(expected) // period, _MIN_BLOCKS)
        seen = clipped[-(len(expected) // blocks * blocks) :]
        agreement = (seen * expected[-len(seen) :]).reshape(blocks, -1).mean(axis=1)
        mean, error = agreement.mean(), agreement.std() / np.sqrt(blocks - 1)
        if mean > max(_SOME_EVIDENCE * error, _SOME_STRENGTH * seen.var()):
            strengths[period] = min(1.0, float(mean / seen.var()))
            is_clear |= bool(mean > _CLEAR_EVIDENCE * error) and strengths[period] > _CLEAR_STRENGTH
            x = x - delayed(leaky_mean(departures, _JUDGED_CYCLES, period), period)
    return strengths, is_clear
