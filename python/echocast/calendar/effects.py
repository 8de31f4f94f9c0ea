"""The yearly cycle and the events of each channel of each series."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._checks import Array
from .._kernels import calendar as kernels
from ..sequences import Sequences
from .times import is_dated, rows_of

_MONTHS = "January February March April May June July August September October November December"
_FIRST_DATE = 36
"""The events are numbered as in cpp/include/echocast/calendar/effects.hpp."""
_MONTH_DAYS = [
    *(f"the {which} day" for which in ("third last", "second last", "last")),
    *(f"day {day}" for day in range(1, 32)),
    *(f"the {which} business day" for which in ("first", "last")),
]
_NAMED = 6  # runs of events that fit in a sentence


@dataclass
class Effects:
    cycles: Array
    """(series, channels, weights of the harmonics and then 1 if they are on a log scale)."""
    spans: Any
    """(series, channels, 2): where the channel's rows of `events` start and stop."""
    events: Array
    """Rows of an event's number, its factor and its offset."""

    @classmethod
    def fit(cls, data: Sequences, threads: int) -> Self | None:
        """None if no series has any effect."""
        line = data.timeline
        # The year is a whole number of months, and so an ordinary season of monthly rows.
        if not is_dated(line) or line.days is not None or line.halves is not None:
            return None
        day, lengths = line.stamps.per_day, data.lengths
        stride = line.step / day if line.week is None else 7 / len(line.week)
        if max(lengths) * stride < kernels.min_days:
            return None
        exog = data.exog and [own[:n] for own, n in zip(data.exog, lengths, strict=True)]
        effects = cls(
            *kernels.fit(data.rows, exog, *_days(line, lengths), line.step <= day, threads)
        )
        return effects if effects.exist.any() else None

    @property
    def exist(self) -> Any:
        """Whether there are any, as (series, channels)."""
        return self.cycles.any(axis=2) | (self.spans[..., 0] < self.spans[..., 1])

    def select(self, numbers: Any) -> Self:
        return replace(self, cycles=self.cycles[numbers], spans=self.spans[numbers])

    def in_units(self, units: Array) -> Self:
        """The effects on channels whose values are `units` times as large."""
        if (units == 1).all():
            return self
        cycles = self.cycles * np.where(self.cycles[..., -1], 1, units)[..., None]
        parts = [self.events[start:stop] for start, stop in self.spans.reshape(-1, 2)]
        counts = np.array(list(map(len, parts)))
        events, stops = np.concatenate(parts), np.cumsum(counts)
        events[:, 2] *= np.repeat(units.ravel(), counts)
        spans = np.column_stack([stops - counts, stops]).reshape(self.spans.shape)
        return replace(self, cycles=cycles, spans=spans, events=events)

    def remove(self, rows: list[Any], timeline: Any, before: Array, threads: int) -> list[Array]:
        """The adjusted rows, which end at `timeline` and follow the adjusted week `before`."""
        return self._apply(rows, timeline, before, threads)

    def restore(self, rows: list[Any], timeline: Any, threads: int) -> list[Array]:
        return self._apply(rows, timeline, None, threads)

    def describe(self, series: int, channel: int) -> list[str]:
        """A phrase for the cycle, and for each run of events."""
        *weights, multiplies = self.cycles[series, channel]
        phrases = []
        if any(weights):
            waves = np.array(weights[::2]) - 1j * np.array(weights[1::2])
            heights = np.fft.ifft([0, *waves], 366, norm="forward").real
            low, high = (
                _size(np.exp(each), 0) if multiplies else _size(1, each)
                for each in (heights.min(), heights.max())
            )
            phrases.append(f"a yearly cycle from {low} to {high}")
        events = self.events[slice(*self.spans[series, channel])]
        numbers = events[:, 0].astype(int)
        follows = (np.diff(numbers) == 1) & (numbers[:-1] >= _FIRST_DATE)
        runs = np.split(events, np.flatnonzero(~follows) + 1) if len(events) else []
        for run in runs[:_NAMED]:
            days = " to ".join(dict.fromkeys(_name(int(each)) for each in run[[0, -1], 0]))
            phrases.append(f"{_size(*np.median(run[:, 1:], axis=0))} on {days}")
        if rest := sum(map(len, runs[_NAMED:])):
            phrases.append(f"effects on {rest} more day{'s' * (rest > 1)}")
        return phrases

    def _apply(
        self, rows: list[Any], timeline: Any, before: Array | None, threads: int
    ) -> list[Array]:
        days = _days(timeline, list(map(len, rows)))
        return kernels.apply(rows, *days, self.cycles, self.spans, self.events, before, threads)


def _days(timeline: Any, lengths: list[int]) -> tuple[Array, Any]:
    line, steps, ends = rows_of(timeline, lengths)
    return line.local_days(steps)[:, 0], ends


def _name(event: int) -> str:
    if event < _FIRST_DATE:
        return f"{_MONTH_DAYS[event]} of the month"
    date: Any = (np.datetime64("2000-01-01") + (event - _FIRST_DATE)).item()
    return f"{date.day} {_MONTHS.split()[date.month - 1]}"


def _size(factor: float, offset: float) -> str:
    return f"{offset:+.3g}" if offset else f"{factor - 1:+.0%}"
