"""The frequency of dated series, found from the dates, and the dates that follow."""

from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .periods import first_day, months_of
from .stamps import Ints, Stamps

Flags = NDArray[np.bool_]

_FIRST_WEEKDAY, _LAST_WEEKDAY, _MONTH_END = -1, -2, 31
_NTH_WEEKDAY = 100
"""Plus 7 for each week of the month that has passed (4: the last), plus the weekday."""
_JITTER = 0.25
"""A row may lie this share of a step from where it is due."""
_BUSINESS_DAYS = np.array([0, 1, 4, 5, 6])
"""Counted from day 0, which was a Thursday."""
_WEEKLY_ROWS_A_DAY = 288
"""With steps under 5 minutes a week is too long a season, and the hour takes its place."""
_SHORTEST_MONTH, _HALF_MONTH = 27, (13, 17)
"""In days. February has 28, less an hour if the clocks change."""
_MOST_VOTERS, _FEWEST_VOTES = 100_003, 7
"""A sample of rises settles the frequency as well as all do. Each series shows a week's worth."""
_ALIKE = 16
"""If all series have the same dates, this many show the frequency and any timetable."""
_COMMON_RISE = 0.2
"""A rise this frequent, beside the commonest, is the step of rows with gaps, and no stray."""
_TIMETABLE_REPEATS, _TIMETABLE_FILL = 3, 0.8
"""Sparse rows leave some steps of the week empty by chance. A timetable repeats, and is kept."""


@dataclass
class Timeline:
    """One frequency, and where each series ends on it."""

    stamps: Stamps
    last: Ints
    """Each series' last tick, on local clocks if `wall`."""
    step: int
    """In months if there are `days`, and in ticks otherwise."""
    wall: bool = False
    days: Ints | None = None
    """Each series' day of the month, or the code of a rule such as `_LAST_WEEKDAY`."""
    week: Ints | None = None
    """The steps of the week that occur, if not all do: business days, or opening hours."""
    halves: Ints | None = None
    """The two days of the month of twice-monthly rows."""

    @property
    def seasons(self) -> list[int]:
        """The lengths of the day, week or year in rows, shortest first."""
        day = self.stamps.per_day
        if self.days is not None:
            cycles = [12 / self.step]
        elif self.halves is not None:
            cycles = [24]
        elif self.week is not None:
            open_days = len(np.unique(self.week * self.step // day))
            cycles = [len(self.week) / open_days, len(self.week)]
        elif day and self.step >= 7 * day:
            cycles = [round(365.25 * day / self.step)]
        elif self.step * _WEEKLY_ROWS_A_DAY >= day:
            cycles = [day / self.step, 7 * day / self.step]
        else:
            cycles = [day / 24 / self.step, day / self.step]
        return sorted({int(cycle) for cycle in cycles if cycle > 1 and cycle % 1 == 0})

    @property
    def slack(self) -> float:
        """How many ticks a row may lie from where it is due."""
        return _JITTER * self._stride

    @property
    def _stride(self) -> int:
        """About how many ticks a step takes."""
        return self.step * (1 if self.days is None else 30 * self.stamps.per_day)

    def check_frequency(self, name: str, fitted: "Timeline") -> None:
        """Lags and seasons count rows, so they mean nothing at another frequency."""
        if self.has_calendar and fitted.has_calendar:
            own, due = (timedelta(line._stride / line.stamps.per_day) for line in (self, fitted))
            if abs(own - due) > _JITTER * due:
                raise ValueError(
                    f"the rows of {name} are {own} apart, but those in training were {due} apart"
                )

    def select(self, series: Ints | Flags) -> "Timeline":
        days = None if self.days is None else self.days[series]
        return replace(self, last=self.last[series], days=days)

    def on_timetable_of(self, other: "Timeline") -> "Timeline":
        """Takes the open days and hours of `other`, which a short history may not show."""
        day = self.stamps.per_day
        if other.week is None or self.step * other.stamps.per_day != other.step * day:
            return self
        last = self.last if self.wall else self.stamps.to_wall(self.last)
        slots = last % (7 * day) // self.step
        is_open = np.isin(slots, other.week).all()
        return replace(self, last=last, wall=True, week=other.week) if is_open else self

    def to_state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Timeline":
        return cls(Stamps(**state.pop("stamps")), **state)

    def moved(self, steps: int | Ints) -> "Timeline":
        """The timeline of series that end this many rows later: all alike, or each its own."""
        return replace(self, last=self._local_ticks(np.reshape(steps, (-1, 1)))[:, 0])

    def steps_to(self, ticks: Ints) -> Ints:
        """About how many rows after each series' last its time in `ticks` lies."""
        times, day = self.stamps.to_wall(ticks) if self.wall else ticks, self.stamps.per_day
        if self.days is not None:
            return (months_of(times // day) - months_of(self.last // day)) // self.step
        if self.halves is not None:
            return _half_rank(times // day, self.halves) - _half_rank(self.last // day, self.halves)
        if self.week is not None:
            centred = times + self.step // 2 - self.last % self.step
            return self._week_rank(centred) - self._week_rank(self.last)
        return (times - self.last + self.step // 2) // self.step

    @property
    def has_calendar(self) -> bool:
        """Whether the times are dates, and not durations or plain numbers."""
        return self.stamps.dtype.startswith("datetime")

    def local_days(self, steps: Ints) -> NDArray[np.float64]:
        """What local clocks show `steps` rows after each series' last, in days since 1970.

        `steps` may be negative. The shape is (series, steps).
        """
        ticks = self._local_ticks(steps)
        if not self.wall:
            ticks = self.stamps.to_wall(ticks.ravel()).reshape(ticks.shape)
        return ticks / self.stamps.per_day

    def ticks(self, steps: Ints) -> Ints:
        """The times `steps` rows after each series' last, as (series, steps)."""
        ticks = self._local_ticks(steps)
        return self.stamps.from_wall(ticks.ravel()).reshape(ticks.shape) if self.wall else ticks

    def _local_ticks(self, steps: Ints) -> Ints:
        last, day = self.last[:, None], self.stamps.per_day
        self._check_reach(int(steps.max()))
        if self.days is not None:
            months = months_of(last // day) + steps * self.step
            return _day_in(months, self.days[:, None]) * day + last % day
        if self.halves is not None:
            months, half = np.divmod(_half_rank(last // day, self.halves) + steps, 2)
            return _day_in(months, self.halves[half]) * day + last % day
        if self.week is not None:
            weeks, slot = np.divmod(self._week_rank(last) + steps, len(self.week))
            return weeks * 7 * day + self.week[slot] * self.step + last % self.step
        return last + steps * self.step

    def _check_reach(self, steps: int) -> None:
        day = self.stamps.per_day
        stride = self.step * (30.5 * day if self.days is not None else 1)
        stride = stride if self.week is None else 7 * day / len(self.week)
        if int(self.last.max()) + steps * stride >= 2**63:
            raise ValueError(
                f"{steps:,} steps ahead is past the last time that {self.stamps.dtype} can hold"
            )

    def _week_rank(self, ticks: Ints) -> Ints:
        assert self.week is not None
        weeks, rest = np.divmod(ticks, 7 * self.stamps.per_day)
        return weeks * len(self.week) + np.searchsorted(self.week, rest // self.step)


def infer(ticks: Ints, offsets: Ints, stamps: Stamps) -> tuple[Timeline, Ints]:
    """The timeline of series whose `ticks` rise, and the steps from each row's predecessor.

    A series' first row counts 1, and a row that is off the frequency 0.
    """
    count, length = len(offsets) - 1, offsets[1]
    if count > _ALIKE and (np.diff(offsets) == length).all():
        rows = ticks.reshape(count, length)
        if (rows == rows[0]).all():
            line, hops = infer(rows[:_ALIKE].ravel(), offsets[: _ALIKE + 1], stamps)
            hops = np.tile(hops[:length], count) if (hops != 1).any() else no_gaps(len(ticks))
            return line.select(np.zeros(count, np.int64)), hops

    follows = np.ones(len(ticks), bool)
    follows[offsets[:-1]] = False
    ends, day = offsets[1:] - 1, stamps.per_day
    wall = stamps.to_wall(ticks)
    if day and not follows.any():
        raise ValueError("at least 2 dated rows are needed to find the frequency, but there is 1")
    voters = _voters(offsets)
    step = _usual_step(ticks[voters] - ticks[voters - 1]) if follows.any() else 10**stamps.digits
    step_days = step / day if stamps.dtype.startswith("datetime") else 0
    if step_days >= _SHORTEST_MONTH:
        by_month = _infer_months(wall, offsets, follows, voters, stamps, step)
        if by_month:
            return by_month

    if _HALF_MONTH[0] <= step_days <= _HALF_MONTH[1]:
        dates = wall // day
        for halves in np.array([[1, 15], [1, 16], [15, _MONTH_END]]):
            ranks = _half_rank(dates, halves)
            if len(dates) > 3 and (_day_in(ranks // 2, halves[ranks % 2]) == dates).all():
                twice = Timeline(stamps, wall[ends], 15 * day, wall=True, halves=halves)
                return twice, np.where(follows, _rises(ranks), 1)

    line = Timeline(stamps, ticks[ends], step)
    if stamps.zone:
        # Across a clock change, hours keep their length and days keep their time of day.
        rises = _rises(wall)[voters]
        wall_step = _usual_step(rises) if (rises > 0).all() else step
        strays = np.count_nonzero(_rises(ticks)[voters] % step)
        wall_strays = np.count_nonzero(rises % wall_step)
        if wall_strays < strays or (wall_strays == strays and wall_step % day == 0):
            line = Timeline(stamps, wall[ends], wall_step, wall=True)
    hops = _hops(_rises(wall if line.wall else ticks), line.step, follows)

    if day and hops.max() > 1 and (week := _open_steps(wall, line.step, day)) is not None:
        weekly = Timeline(stamps, wall[ends], line.step, wall=True, week=week)
        fewer = np.where(follows & (hops > 0), _rises(weekly._week_rank(wall)), hops)
        if np.count_nonzero(fewer) >= _TIMETABLE_FILL * fewer.sum() and fewer.sum() < hops.sum():
            return weekly, fewer
    return line, hops


def no_gaps(rows: int) -> Ints:
    """The steps from each row's predecessor, if all are 1. They take no memory."""
    return np.broadcast_to(np.int64(1), rows)


def _voters(offsets: Ints) -> Ints:
    """The rows whose rises settle the frequency. Every series has as many, whatever its length."""
    rises = np.diff(offsets) - 1
    seconds, rises = offsets[:-1][rises > 0] + 1, rises[rises > 0]
    each = min(int(rises.max(initial=1)), max(_FEWEST_VOTES, _MOST_VOTERS // max(len(rises), 1)))
    return (seconds[:, None] + np.arange(each) * rises[:, None] // each).ravel()


def _rises(values: Ints) -> Ints:
    rises = np.zeros_like(values)
    np.subtract(values[1:], values[:-1], out=rises[1:])
    return rises


def _usual_step(rises: Ints) -> int:
    """The commonest rise, or a common one that divides it; for jittered times, their mean."""
    sizes, counts = np.unique(rises, return_counts=True)
    mode = sizes[counts.argmax()]
    step = sizes[(mode % sizes == 0) & (counts >= _COMMON_RISE * counts.max())][0]
    if np.mean(rises % step == 0) > 0.5:
        return int(step)
    median = np.sort(rises)[len(rises) // 2]
    near = rises[np.abs(rises - median) <= 2 * _JITTER * median]
    mean, rounded = near.mean(), float(f"{near.mean():.3g}")
    return round(rounded if abs(rounded - mean) <= 4 * near.std() / len(near) else mean)


def _hops(rises: Ints, step: int, follows: Flags) -> Ints:
    if ((rises == step) | ~follows).all():
        return no_gaps(len(rises))
    hops = (rises + step // 2) // step
    return np.where(follows, hops * (np.abs(rises - hops * step) < _JITTER * step), 1)


def _infer_months(
    wall: Ints, offsets: Ints, follows: Flags, voters: Ints, stamps: Stamps, step: int
) -> tuple[Timeline, Ints] | None:
    dates, starts, ends = wall // stamps.per_day, offsets[:-1], offsets[1:] - 1
    months = months_of(dates)
    day_of_month = dates - first_day(months) + 1
    days, settled = day_of_month[ends], np.zeros(len(ends), bool)
    latest = np.maximum.reduceat(day_of_month, starts)
    is_steady = np.minimum.reduceat(day_of_month, starts) == latest
    rules: list[int | Ints] = [_MONTH_END, latest, _LAST_WEEKDAY, _FIRST_WEEKDAY]
    spans = dates[voters] - dates[voters - 1]
    if not (spans % 7).any() and (spans % max(spans.min(), 7)).any():  # four weeks apart, or five
        same_weekday = _NTH_WEEKDAY + dates[ends] % 7
        rules += [same_weekday + 7 * ((days - 1) // 7), same_weekday + 7 * 4]
    for rule in rules:
        tried = np.broadcast_to(rule, len(ends))
        fits = ~settled & (_day_in(months[ends], tried) == dates[ends])
        # A series that keeps one day of the month has shown all by its last row.
        if fits.any() and (fits & ~(is_steady & (tried == latest))).any():
            due = _day_in(months, np.repeat(tried, np.diff(offsets)))
            fits &= np.logical_and.reduceat(due == dates, starts)
        days, settled = np.where(fits, tried, days), settled | fits
        if settled.all():
            break
    rises = _rises(months)
    forward = rises[voters][rises[voters] > 0]
    if not settled[np.diff(offsets) > 1].any():
        every_few_weeks = not (_rises(dates)[follows] % round(step / stamps.per_day)).any()
        if every_few_weeks:
            return None
    if 2 * len(forward) < len(voters):
        return None
    step = _usual_step(forward)
    return Timeline(stamps, wall[ends], step, wall=True, days=days), _hops(rises, step, follows)


def _open_steps(wall: Ints, step: int, day: int) -> Ints | None:
    """The steps of the week that have rows, if the dates are enough to show a timetable."""
    if day % step or day // step > 86_400:
        return None
    week = np.unique(wall % (7 * day) // step)
    if step == day and np.isin(week, _BUSINESS_DAYS).all() and len(wall) < _TIMETABLE_REPEATS * 5:
        return _BUSINESS_DAYS
    if step < day and len(wall) < _TIMETABLE_REPEATS * len(week):
        # Too few weeks of rows: the same hours on every business day, or on every day.
        hours, days = np.unique(week % (day // step)), week // (day // step)
        open_days = _BUSINESS_DAYS if np.isin(days, _BUSINESS_DAYS).all() else np.arange(7)
        week = (open_days[:, None] * (day // step) + hours).ravel()
        return week if len(wall) >= _TIMETABLE_REPEATS * len(hours) else None
    return week if len(wall) >= _TIMETABLE_REPEATS * len(week) else None


def _half_rank(dates: Ints, halves: Ints) -> Ints:
    months = months_of(dates)
    return 2 * months + (dates - first_day(months) >= halves[0])


def _day_in(months: Ints, days: Ints) -> Ints:
    first, last = first_day(months), first_day(months + 1) - 1
    dates = np.minimum(first + days - 1, last)
    if (days < 0).any():
        opening = np.busday_offset(first.view("datetime64[D]"), 0, "forward").view(np.int64)
        closing = np.busday_offset(last.view("datetime64[D]"), 0, "backward").view(np.int64)
        dates = np.select(
            [days == _FIRST_WEEKDAY, days == _LAST_WEEKDAY], [opening, closing], dates
        )
    if (days >= _NTH_WEEKDAY).any():
        weeks, weekday = np.divmod(days - _NTH_WEEKDAY, 7)
        nth = first + (weekday - first) % 7 + 7 * weeks
        dates = np.where(days >= _NTH_WEEKDAY, nth - 7 * (nth > last), dates)
    return dates
