"""The core of one long series: known inputs explain what they can, and readouts the rest."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from .._blas import serial_blas
from .._checks import Array, check_size
from ..calendar.placing import placed, warn_of_no_dates
from ..calendar.times import is_dated
from ..core import Core, Future, State
from ..direct.inputs import WARM_UP
from ..direct.known_inputs import KnownInputs
from ..direct.stretch import Stretch, local_days, stretches_of
from ..frames.timeline import Timeline
from ..sequences import Sequences
from .channel import Channel
from .seasons import MOST_ROWS, Seasons
from .tracks import Tracks

_SPREAD_REGRESSORS = 8  # the first ones; each adds three features to the spread
_MATCHED_CYCLES = 8  # of an undated history, to find its phase
_FILLING_CYCLES = 2  # as many as training spends on filling the profiles
_VALUES_A_STEP = 100  # about as many are held for each step while a forecast is made


@dataclass
class Readouts(Core):
    """It stands at the end of one sequence. Its state is the past that the readouts see."""

    channels: list[Channel]
    rows: int
    """Of the series that it was fitted to."""
    known: KnownInputs | None
    roots: Any
    """Whether each channel is seen as its square root. With `known`, its link has that job."""
    past: Array
    """(channels, rows): on that scale, and without the effects of known inputs."""
    floors: Array
    """0 for a channel that has never been negative, and else -inf."""
    recent: Stretch
    """The last rows, which warm the reservoir up."""
    timeline: Timeline | None
    latest: list[tuple[Tracks, Array]] = field(default_factory=list)
    """A cache of each channel's tracks and last forecast, which the quantiles need again."""

    kind = "long-readouts"

    @classmethod
    @serial_blas()
    def fit(cls, data: Sequences, seasons: list[Seasons], threads: int) -> Self:
        """On one sequence, with the seasons of each channel."""
        (stretch,) = stretches_of(data, MOST_ROWS)
        known = KnownInputs.fit([stretch], threads) if data.regressors else None
        known = known if known and known.uses_regressors else None
        roots = (stretch.rows.min(axis=0) >= 0) & (known is None)
        blank = cls([], data.lengths[0], known, roots, np.empty(0), np.empty(0), stretch, None)
        core = blank.restart(data, threads)
        features = core._spread_inputs(stretch)
        pairs = zip(core.past, seasons, strict=True)
        return core.changed(channels=[Channel.fit(*own, features) for own in pairs])

    def keep_tail(self, data: Sequences) -> Self:
        return self  # the spread is fitted already

    @serial_blas()
    def restart(self, history: Sequences, threads: int) -> Self:
        blank = self.changed(
            past=np.empty((history.channels, 0)), floors=np.zeros(history.channels)
        )
        timeline = placed(history, self.timeline, [self.recent.rows]).timeline
        if self.known and self.timeline and not is_dated(timeline):
            timeline = self._place(history, threads)
        (stretch,) = stretches_of(replace(history, timeline=timeline), MOST_ROWS)
        core = blank._after(stretch, 0, timeline, threads)
        return core.changed(past=self._led_in(core.past, timeline))

    def _led_in(self, past: Array, timeline: Any) -> Array:
        """A history too short to fill the profiles is led in by own rows, in level and phase."""
        cycle, count = max((own.seasons.cycle for own in self.channels), default=0), past.shape[1]
        if count >= _FILLING_CYCLES * cycle or not (timeline and self.timeline):
            return past
        last = self.timeline.stamps.convert(timeline.ticks(np.array([0]))[0], timeline.stamps)
        own = self.past[:, : self.past.shape[1] - -int(self.timeline.steps_to(last)[0]) % cycle]
        if own.shape[1] <= count:
            return past
        lift = np.median(past - own[:, -count:], axis=1, keepdims=True)
        return np.hstack([own[:, :-count] + lift, past])

    def advance(self, data: Sequences, threads: int) -> Self:
        (rows,) = data.rows
        if not len(rows):
            return self
        timeline = self.timeline and self.timeline.moved(len(rows))
        (stretch,) = stretches_of(Sequences(data.rows, data.exog, timeline=timeline))
        return self._after(self.recent.followed_by(stretch), len(self.recent), timeline, threads)

    def generate(self, steps: int, future: Future, threads: int) -> Array:
        pairs = self._forecasts(steps)
        paths = [tracks.in_units(forecast)[None] for tracks, forecast in pairs]
        ahead = self._ahead(steps, future)
        if self.known:
            self.known.warn_of_wild(np.vstack([self.recent.exog, ahead.exog]))
        return self._restore(np.stack(paths, axis=-1), ahead, threads)

    def quantiles(
        self, forecasts: Array, future: Future, probabilities: list[float], threads: int
    ) -> Array:
        steps = forecasts.shape[1]
        ahead = self._ahead(steps, future)
        features = self._spread_inputs(ahead)
        paths = [
            tracks.in_units(own.quantiles(tracks, forecast, features, probabilities))
            for own, (tracks, forecast) in zip(self.channels, self._forecasts(steps), strict=True)
        ]
        widening = (
            self.known.widening(self.recent.exog, ahead.exog, probabilities) if self.known else 0
        )
        return self._restore(np.stack(paths, axis=-1) + widening, ahead, threads)[:, None]

    def to_state(self, training: bool) -> State:
        return {
            "channels": [own.to_state() for own in self.channels],
            "rows": self.rows,
            "known": self.known and self.known.to_state(training=False),
            "roots": self.roots,
            "past": self.past,
            "floors": self.floors,
            "recent": self.recent.arrays,
            "timeline": self.timeline and self.timeline.to_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        if not np.isfinite(state["past"]).all():
            raise ValueError("its past rows are not finite")
        return cls(
            [Channel.from_state(own) for own in state["channels"]],
            state["rows"],
            state["known"] and KnownInputs.from_state(state["known"]),
            state["roots"],
            state["past"],
            state["floors"],
            Stretch(*state["recent"]),
            state["timeline"] and Timeline.from_state(state["timeline"]),
        )

    def __getstate__(self) -> State:
        return vars(self) | {"latest": []}

    def _after(self, stretch: Stretch, seen: int, timeline: Any, threads: int) -> Self:
        """Past the rows of `stretch`, of which the first `seen` are in the past already."""
        rows = np.asarray(stretch.rows, float)
        if self.known:
            new = self.known.residuals(stretch, threads)
        else:
            new = np.where(self.roots, np.copysign(np.sqrt(np.abs(rows)), rows), rows)
        return self.changed(
            past=np.hstack([self.past, new[seen:].T])[:, -MOST_ROWS:],
            floors=np.where(rows.min(axis=0) < 0, -np.inf, self.floors),
            recent=stretch.last(WARM_UP),
            timeline=timeline,
            latest=[],
        )

    def _place(self, history: Sequences, threads: int) -> Timeline:
        """Dates for a history that `placed` cannot date, as the known inputs need them.

        It is taken to end within a cycle of where the core stands, at the phase at which its last
        rows go best with the effects of the clock.
        """
        from scipy.signal import fftconvolve

        assert self.known
        assert self.timeline
        cycle = max(own.seasons.cycle for own in self.channels)
        (stretch,) = stretches_of(replace(history, timeline=None), _MATCHED_CYCLES * cycle)
        rows = self.known.link.apply(stretch.rows)
        days = local_days(self.timeline, 0, np.arange(1 - len(rows), cycle))
        if days is None:
            return self.timeline
        if self.known.inputs.yearly:
            warn_of_no_dates("it is taken to end at the same time of year as the model's own rows")
        usual = np.tile(np.median(stretch.exog, axis=0), (len(days), 1))
        effects = self.known.effects(usual, days, threads)
        scores = fftconvolve(effects, (rows - rows.mean(axis=0))[::-1], "valid", axes=0)
        return self.timeline.moved(int(scores.sum(axis=1).argmax()))

    def _forecasts(self, steps: int) -> list[tuple[Tracks, Array]]:
        check_size("the forecast", steps * _VALUES_A_STEP)
        if not (latest := self.latest) or len(latest[0][1]) != steps:
            self.latest = latest = [
                (tracks := Tracks(rows, own.seasons, whole=False), own.forecast(tracks, steps))
                for rows, own in zip(self.past, self.channels, strict=True)
            ]
        return latest

    def _ahead(self, steps: int, future: Future) -> Stretch:
        """What is known of the rows to come."""
        days = local_days(self.timeline, 0, np.arange(1, steps + 1)) if self.known else None
        return Stretch(np.empty((steps, len(self.channels))), future[0] if future else None, days)

    def _restore(self, paths: Array, ahead: Stretch, threads: int) -> Array:
        """(paths, steps, channels), from the scale of `past` to that of the data."""
        if self.known:
            both = self.recent.followed_by(ahead)
            effects = self.known.effects(both.exog, both.days, threads)[len(self.recent) :]
            paths = self.known.link.invert(paths + effects)
        else:
            paths = paths * np.where(self.roots, np.abs(paths), 1)
        return np.maximum(paths, self.floors)

    def _spread_inputs(self, stretch: Stretch) -> Array:
        """Each regressor, and how far it lies past one deviation each way, as (features, rows)."""
        if not self.known:
            return np.empty((0, len(stretch)))
        scores = self.known.inputs.scores(stretch.exog)[:, :_SPREAD_REGRESSORS].T
        return (
            np.tanh(np.vstack([scores, np.maximum(scores - 1, 0), np.minimum(scores + 1, 0)]) / 3)
            * 3
        )
