"""Shows a core that counts rows a series on the local clock, where every day is equally long."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._checks import Array
from ..core import Core, Fit, Future, State
from ..frames.timeline import Timeline
from ..sequences import Sequences
from .times import is_dated, rows_of
from .wrapper import Wrapper

_MOST_ROWS_A_DAY = 86_400  # at finer steps the skipped hour could outweigh the data
_PROBE_DAYS = np.arange(0, 400, 20)  # summer time lasts longer than their spacing
_CLEARLY_LESS = 0.7  # a ratio of errors; people keep the clock, so it has the benefit of the doubt


@dataclass
class OnLocalClock(Wrapper):
    """The inner core sees an even grid of local times.

    An hour that the clocks skip is filled with the row after it, and one that they repeat is seen
    once. Both passes through a repeated hour get the same forecast.
    """

    follows: Any
    """For each series, whether it keeps the local clock. Sunshine, for one, does not."""
    reached: Any
    """For each series, the latest local time seen, in rows. Its last row may lie before that."""

    kind = "local-clock"

    @classmethod
    def fit(cls, fit_inner: Fit, data: Sequences, threads: int) -> Core:
        """The inner core itself if the clocks change neither in the data nor in the next year."""
        line = data.timeline
        if _can_shift(line):
            places = _places(line, data.lengths, np.ones(len(data), bool))
            if _changes_soon(line) or any((np.diff(own) != 1).any() for own in places):
                day = line.stamps.per_day / line.step
                pairs = zip(data.rows, places, strict=True)
                follows = np.array([_keeps_clock(rows, own, day) for rows, own in pairs])
                if follows.any():
                    grid, reached = _on_grid(data, line, follows, None)
                    return cls(fit_inner(grid, threads).keep_tail(grid), line, follows, reached)
        return fit_inner(data, threads).keep_tail(data)

    def select(self, numbers: Iterable[int]) -> Self:
        own = np.fromiter(numbers, int)
        return self.changed(
            inner=self.inner.select(own.tolist()),
            timeline=self.timeline.select(own),
            follows=self.follows[own],
            reached=self.reached[own],
        )

    def restart(self, history: Sequences, threads: int) -> Any:
        if not _can_shift(line := history.timeline):
            return self.inner.restart(history, threads)
        own = self._matching(history)
        grid, reached = _on_grid(history, line, own.follows, None)
        return own.changed(inner=own.inner.restart(grid, threads), timeline=line, reached=reached)

    def advance(self, data: Sequences, threads: int) -> Self:
        line = self.timeline.moved(np.array(data.lengths))
        grid, reached = _on_grid(data, line, self.follows, self.reached)
        inner = self.inner.advance(grid, threads) if any(grid.lengths) else self.inner
        return self.changed(inner=inner, timeline=line, reached=reached)

    def generate(self, steps: int, future: Future, threads: int) -> Array:
        picks, future = self._ahead(steps, future)
        forecasts = self.inner.generate(int(picks.max()) + 1, future, threads)
        return np.take_along_axis(forecasts, picks[..., None], 1)

    def quantiles(
        self, forecasts: Array, future: Future, probabilities: list[float], threads: int
    ) -> Array:
        picks, future = self._ahead(forecasts.shape[1], future)
        own = self.inner.generate(int(picks.max()) + 1, future, threads)
        quantiles = self.inner.quantiles(own, future, probabilities, threads)
        return np.take_along_axis(quantiles, picks[None, ..., None], 2)

    def check(self, forecasts: Array) -> None:
        self.inner.check(forecasts)

    def describe(self, series: int, channel: int) -> list[str]:
        return [f"the local clock of {self.timeline.stamps.zone}"] if self.follows[series] else []

    def to_state(self, training: bool) -> State:
        return self._shared_state(training) | {"follows": self.follows, "reached": self.reached}

    @classmethod
    def from_state(cls, state: State) -> Self:
        core = cls(*cls._shared_parts(state), state["follows"], state["reached"])
        if _can_shift(line := core.timeline):
            last = np.concatenate(_places(line, [1] * len(line.last), core.follows))
            if (np.abs(core.reached - last) <= _MOST_ROWS_A_DAY).all():
                return core
        raise ValueError("its local clock does not fit its dates")

    def _ahead(self, steps: int, future: Future) -> tuple[Any, Future]:
        """The step of the grid for each step of each series, and the regressors on the grid."""
        places = _places(self.timeline.moved(steps), [steps] * len(self.follows), self.follows)
        picks = np.maximum(np.array(places) - self.reached[:, None] - 1, 0)
        grid = np.arange(picks.max() + 1)
        return picks, future and [x[_first_at(p, grid)] for x, p in zip(future, picks, strict=True)]


def _can_shift(line: Any) -> bool:
    """Whether the rows come at even times within the day, and in a time zone."""
    if not is_dated(line) or not line.stamps.zone or line.wall:
        return False
    return bool(line.step < line.stamps.per_day <= line.step * _MOST_ROWS_A_DAY)


def _shifts(line: Timeline, ticks: Any) -> Any:
    """How far local clocks are ahead of UTC, to the nearest row."""
    return (line.stamps.to_wall(ticks) - ticks + line.step // 2) // line.step


def _changes_soon(line: Timeline) -> bool:
    ticks = np.unique(line.last)[:, None] + _PROBE_DAYS * line.stamps.per_day
    return bool(np.ptp(_shifts(line, ticks.ravel())))


def _places(line: Timeline, lengths: list[int], follows: Any) -> list[Any]:
    """For each series, the place of each of its rows on the grid."""
    each, steps, ends = rows_of(line, lengths)
    ticks = each.ticks(steps)[:, 0]
    even = ticks // line.step
    local = even + _shifts(line, ticks)
    series = zip(follows, ends, lengths, strict=True)
    return [(local if own else even)[end - count : end] for own, end, count in series]


def _first_at(places: Any, grid: Any) -> Any:
    """The first row that reaches each place of the grid, or else the last row."""
    return np.minimum(np.searchsorted(np.maximum.accumulate(places), grid), len(places) - 1)


def _on_grid(data: Sequences, line: Timeline, follows: Any, reached: Any) -> tuple[Sequences, Any]:
    """The rows past the places already `reached`, and the places that they reach."""
    places = _places(line, data.lengths, follows)
    starts = [own[0] - 1 for own in places] if reached is None else reached
    ends = np.array([own.max(initial=start) for own, start in zip(places, starts, strict=True)])
    picks = [
        _first_at(own, np.arange(start, end) + 1)
        for own, start, end in zip(places, starts, ends, strict=True)
    ]
    grid = data.map(lambda arrays: [x[own] for x, own in zip(arrays, picks, strict=True)])
    last = ends * line.step + line.last % line.step
    # A grid in whole rows may be a fraction of a row off the clock, as in India.
    last += line.stamps.to_wall(line.last) - line.last - _shifts(line, line.last) * line.step
    grid.timeline = Timeline(replace(line.stamps, zone=None), last, line.step)
    return grid, ends


def _keeps_clock(rows: Array, places: Any, day: float) -> bool:
    """True, unless the week after a change is more like the one before with the clocks ignored."""
    lag = round(day * (7 if len(rows) >= 14 * day else 1))
    shifts = places[lag:] - places[:-lag] - lag
    after = np.flatnonzero(shifts) + lag
    local = np.clip(after - lag + shifts[after - lag], 0, len(rows) - 1)
    if len(after) < day:
        return True
    # Changes from row to row show the timing, whatever the level of the two weeks.
    errors = [np.abs(np.diff(rows[after] - rows[x], axis=0)).sum(0) for x in (after - lag, local)]
    return bool(2 * np.count_nonzero(errors[0] < _CLEARLY_LESS * errors[1]) <= rows.shape[1])
