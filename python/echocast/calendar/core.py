"""Takes the calendar's effects out of what a core sees, and puts them back in its forecasts."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from .._checks import Array
from ..core import Core, Fit, Future, State
from ..frames.timeline import Timeline
from ..sequences import Sequences
from .clock import OnLocalClock
from .effects import Effects
from .placing import MATCHED_ROWS, placed, warn_of_no_dates
from .times import is_dated
from .wrapper import Wrapper

_LONGEST_WEEK = 7 * 86_400  # in rows
_OTHER_UNITS = 5  # a ratio of sizes that seasons and growth seldom reach
_ARRAYS = ("recent", "last_rows", "floors", "sizes")


@dataclass
class OnCalendar(Wrapper):
    """Wraps the core of a panel, which needs `select` as well.

    An estimator returns `OnCalendar.fit(fit_inner, data, threads)` in place of
    `fit_inner(data, threads)`, once it has left out the series that cannot be fitted. It reaches
    its own core through `wrapper.unwrap(core)`, and gets a line for each channel of each series
    from `wrapper.explain(core, series, channel)`.
    """

    effects: Effects
    recent: Array
    """The last adjusted week, as (series, rows, channels); NaN before a series starts."""
    last_rows: Array
    """The last rows as they were given, in the same layout. They date a history that holds them."""
    floors: Array
    """(series, channels): 0 where a channel with effects was never negative, and else -inf."""
    sizes: Array
    """(series, channels, 2): the mean size of the training values, and of their changes."""

    kind = "calendar"

    @classmethod
    def fit(cls, fit_inner: Fit, data: Sequences, threads: int, clock: bool = True) -> Core:
        """The inner core itself if no series has an effect, and the clocks do not change.

        Without `clock`, the inner core gets the rows as they come, and must read the clock itself.
        """
        fit_inner = partial(OnLocalClock.fit, fit_inner) if clock else fit_inner
        if not (effects := Effects.fit(data, threads)):
            return fit_inner(data, threads)
        floors = np.where(effects.exist, 0, -np.inf)
        blank = cls(
            None, data.timeline, effects, _no_week(data), _no_rows(data), floors, _sizes(data)
        )
        core, adjusted = blank._after(data, data.timeline, threads)
        return core.changed(inner=fit_inner(adjusted, threads).keep_tail(adjusted))

    def select(self, numbers: Iterable[int]) -> Self:
        own = np.fromiter(numbers, int)
        return self.changed(
            inner=self.inner.select(own.tolist()),
            timeline=self.timeline.select(own),
            effects=self.effects.select(own),
            recent=self.recent[own],
            last_rows=self.last_rows[own],
            floors=self.floors[own],
            sizes=self.sizes[own],
        )

    def restart(self, history: Sequences, threads: int) -> Any:
        own = self._matching(history)
        history = placed(history, own.timeline, list(own.last_rows))
        if not is_dated(history.timeline):
            if own.effects.exist.any():
                warn_of_no_dates("the forecast lacks the calendar effects that the model found")
            return self.inner.restart(history, threads)
        units = _units(own.sizes, _sizes(history))
        effects, sizes = own.effects.in_units(units), own.sizes * units[..., None]
        blank = own.changed(
            effects=effects, sizes=sizes, recent=_no_week(history), last_rows=_no_rows(history)
        )
        core, adjusted = blank._after(history, history.timeline, threads)
        return core.changed(inner=core.inner.restart(adjusted, threads))

    def advance(self, data: Sequences, threads: int) -> Self:
        core, adjusted = self._after(data, self.timeline.moved(np.array(data.lengths)), threads)
        return core.changed(inner=self.inner.advance(adjusted, threads))

    def generate(self, steps: int, future: Future, threads: int) -> Array:
        return self._restore(self.inner.generate(steps, future, threads), threads)

    def quantiles(
        self, forecasts: Array, future: Future, probabilities: list[float], threads: int
    ) -> Array:
        # A closed day's forecast does not tell what the inner core gave.
        adjusted = self.inner.generate(forecasts.shape[1], future, threads)
        quantiles = self.inner.quantiles(adjusted, future, probabilities, threads)
        return np.array([self._restore(own, threads) for own in quantiles])

    def check(self, forecasts: Array) -> None:
        end = self.timeline.moved(forecasts.shape[1])
        self.inner.check(np.array(self.effects.remove(list(forecasts), end, self.recent, 1)))

    def describe(self, series: int, channel: int) -> list[str]:
        return self.effects.describe(series, channel)

    def to_state(self, training: bool) -> State:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        return self._shared_state(training) | {"effects": asdict(self.effects)} | arrays

    @classmethod
    def from_state(cls, state: State) -> Self:
        effects = Effects(**state["effects"])
        return cls(*cls._shared_parts(state), effects, *(state[name] for name in _ARRAYS))

    def _after(self, data: Sequences, end: Timeline, threads: int) -> tuple[Self, Sequences]:
        """All but the inner core moved past `data`, and the adjusted rows for the inner core."""
        rows = self.effects.remove(data.rows, end, self.recent, threads)
        recent, last_rows = _shifted(self.recent, rows), _shifted(self.last_rows, data.rows)
        is_negative = np.array([own.min(axis=0, initial=0) for own in data.rows]) < 0
        floors = np.where(is_negative, -np.inf, self.floors)
        core = self.changed(timeline=end, recent=recent, last_rows=last_rows, floors=floors)
        return core, Sequences(rows, data.exog, timeline=end, form=data.form)

    def _restore(self, adjusted: Array, threads: int) -> Array:
        end = self.timeline.moved(adjusted.shape[1])
        return np.maximum(self.effects.restore(list(adjusted), end, threads), self.floors[:, None])


def _shifted(windows: Array, rows: list[Any]) -> Array:
    """Each series' window, moved on past its new rows."""
    pairs = zip(windows, rows, strict=True)
    return np.array([np.concatenate([old[len(new) :], new[-len(old) :]]) for old, new in pairs])


def _no_rows(data: Sequences) -> Array:
    return np.full((len(data), MATCHED_ROWS, data.channels), np.nan)


def _no_week(data: Sequences) -> Array:
    line = data.timeline
    week = round(7 * line.stamps.per_day / line.step) if line.week is None else len(line.week)
    return np.full((len(data), min(max(week, 1), _LONGEST_WEEK), data.channels), np.nan)


def _sizes(data: Sequences) -> Array:
    rows, lengths = np.concatenate(data.rows, dtype=float), np.array(data.lengths)
    starts = np.cumsum(lengths) - lengths
    changes = np.diff(rows, axis=0, prepend=0)
    changes[starts] = 0
    sums = [np.add.reduceat(np.abs(own, out=own), starts) for own in (rows, changes)]
    return np.stack(sums, axis=2) / lengths[:, None, None]


def _units(trained: Array, given: Array) -> Array:
    """The scale of each history: 1, unless its values and its changes are both far off."""
    with np.errstate(all="ignore"):
        ratios = given / trained
    is_far = (ratios > _OTHER_UNITS).all(axis=2) | (ratios < 1 / _OTHER_UNITS).all(axis=2)
    return np.where(is_far & (given > 0).all(2) & (trained > 0).all(2), ratios[..., 0], 1)
