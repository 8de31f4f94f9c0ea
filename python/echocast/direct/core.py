"""The direct model: a regression on known inputs for each series, and lag weights for all."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from .. import intervals
from .._blas import serial_blas
from .._checks import Array, check_int, check_size
from ..calendar.placing import placed, warn_of_no_dates
from ..core import Core, Future, State
from ..engine.scaling import scalings_of
from ..frames.timeline import Timeline
from ..sequences import Sequences
from .choosing import Settings, choose
from .held_out import HeldOutErrors
from .inputs import WARM_UP
from .lags import TUNING_ROWS, Design, LagReadout, scales_of
from .member import Member, Signal
from .shocks import without_shocks
from .stretch import Stretch, local_days, stretches_of
from .training import lag_readouts

_TAIL_VALUES = 1 << 16  # kept for intervals; enough for errors from more than one time of year
_MOST_PACE = 4


@dataclass
class Direct(Core):
    members: list[Member]
    """One for each series of a panel; otherwise one."""
    readouts: list[LagReadout]
    """That of the values and, if any member has a regression, that of the residuals."""
    owners: list[int] = field(default_factory=list)
    """The member of each sequence at whose end the core stands."""
    ends: list[Stretch] = field(default_factory=list)
    timeline: Any = None
    errors: HeldOutErrors = field(default_factory=HeldOutErrors)

    kind = "direct"

    @classmethod
    @serial_blas()
    def fit(
        cls,
        data: Sequences,
        settings: Settings,
        panel: bool,
        forgetting: float | None,
        threads: int,
    ) -> Self:
        """Unless they are a `panel`, the sequences share a scaling and a regression.

        With `forgetting`, they are the first of several chunks.
        """
        _refuse_y(data)
        stretches, (horizon, lags, ridge, _) = stretches_of(data), settings
        ends = [own.last(TUNING_ROWS + 2 * (lags or 0)) for own in stretches]
        shared = scalings_of(data, None, True, True)[1][1, : data.channels]
        scales = scales_of(data.rows) if panel else np.tile(shared, (len(data), 1))
        # A first chunk may be too short for settings that the user has fixed.
        fixed = Design(lags, horizon, ridge) if forgetting and lags and ridge is not None else None
        members, designs = choose(ends, scales, not panel, settings, fixed, threads)
        readouts = lag_readouts(members, stretches, designs, 0, forgetting or 1, threads)
        if not forgetting:
            readouts[-1].weights(designs[-1].lags)
        first = 0 if panel else len(data) - 1
        return cls(members[first:], readouts)._trained_to(ends[first:], data.timeline)

    @property
    def recent(self) -> list[Array]:
        return [end.rows for end in self.ends]

    def keep_tail(self, data: Sequences) -> Self:
        return self  # each member keeps its own, with the dates

    def select(self, numbers: Iterable[int]) -> Self:
        numbers = list(numbers)
        timeline = self.timeline and self.timeline.select(np.array(numbers, int))
        owners, ends = [self.owners[i] for i in numbers], [self.ends[i] for i in numbers]
        return self.changed(owners=owners, ends=ends, timeline=timeline)

    @serial_blas()
    def restart(self, history: Sequences, threads: int) -> Self:
        own = self if len(self.owners) > 1 else self.select([0] * len(history))
        knowns = [known for i in set(own.owners) if (known := self.members[i].known)]
        if any(known.inputs.dated for known in knowns):
            history = placed(history, own.timeline, own.recent)
        ends = stretches_of(history, self._reach)
        # Lags can follow the day and the week, but not the year. With regressors it is an error.
        if ends[0].days is None and any(
            "year" in k.penalties and not k.uses_regressors for k in knowns
        ):
            warn_of_no_dates("the forecast lacks the yearly cycle")
        return own.changed(ends=ends, timeline=history.timeline)

    def advance(self, data: Sequences, threads: int) -> Self:
        pairs = zip(self.ends, stretches_of(data, self._reach), strict=True)
        ends = [end.followed_by(new.last(self._reach)).last(self._reach) for end, new in pairs]
        return self.changed(ends=ends, timeline=data.timeline)

    @serial_blas()
    def learn(self, data: Sequences, forgetting: float, threads: int, progress: bool) -> Self:
        _refuse_y(data)
        (member,), (end,), new = self.members, self.ends, stretches_of(data)
        if member.signals[-1].needs_dates(new[0]):
            raise ValueError("the model reads the dates, so further rows need dates too")
        if data.several:
            return self._after(new, 0, forgetting, threads)._trained_to(new[-1:], None)
        # Only the opening is copied; the rest of a memory map is read in place.
        core = self._after([end.followed_by(new[0][: self._reach])], len(end), forgetting, threads)
        if len(new[0]) > self._reach:
            core = core._after(new, self._reach, forgetting, threads)
        # After `update`, the tail no longer leads up to the new rows.
        if member.tail and np.array_equal(member.tail.rows[-len(end) :], end.rows):
            end = member.tail
        return core._trained_to([end.followed_by(new[0].last(self._tail_rows))], data.timeline)

    def generate(self, steps: int, future: Future, threads: int) -> Array:
        shape = len(self.ends), steps, self.ends[0].rows.shape[1]
        check_size("the forecast", shape[0] * shape[1] * shape[2])
        # Sequences that share a readout and a length are forecast in one matrix product.
        batches: dict[tuple[bool, int], dict[int, Array]] = {}
        forecasts, explained, limits = np.empty(shape), {}, []
        for i, end in enumerate(self.ends):
            signal, history = self._signal(i), end.rows
            if known := signal.known:
                days = local_days(self.timeline, i, np.arange(1, steps + 1))
                both = end.followed_by(Stretch(None, future and future[i][:steps], days))
                known.warn_of_wild(both.exog)
                effects = known.effects(both.exog, both.days, threads)
                history = known.link.apply(history) - effects[: len(end)]
                explained[i] = known.link, effects[len(end) :]
            lags = self.readouts[bool(known)].design.lags
            history = without_shocks(history, signal.step_limits)
            limits.append(_within_reach(history, steps))
            batches.setdefault((bool(known), min(len(history), lags)), {})[i] = history[-lags:].T
        for (kind, _), batch in batches.items():
            ahead = self.readouts[kind].forecast(np.array(list(batch.values()), float), steps)
            forecasts[list(batch)] = ahead.swapaxes(1, 2)
        forecasts = np.clip(forecasts, *np.swapaxes(limits, 0, 1))
        for i, (link, effects) in explained.items():
            forecasts[i] = link.invert(forecasts[i] + effects)
        return forecasts

    def quantiles(
        self, forecasts: Array, future: Future, probabilities: list[float], threads: int
    ) -> Array:
        job = self.members, [own.design for own in self.readouts], forecasts.shape[1], probabilities
        offsets = self.errors.quantiles(set(self.owners), *job, threads)
        quantiles = np.empty((len(probabilities), *forecasts.shape))
        for i, owner in enumerate(self.owners):
            if known := self.members[owner].known:
                images = known.link.apply(forecasts[i]) + offsets[owner]
                ahead = future and future[i][: forecasts.shape[1]]
                widening = known.widening(self.ends[i].exog, ahead, probabilities)
                quantiles[:, i] = known.link.invert(images + widening)
            else:
                quantiles[:, i] = forecasts[i] + offsets[owner]
        return quantiles

    def to_state(self, training: bool) -> State:
        if not training:  # series shorter than the lags have weights of their own
            for owner, end in zip(self.owners, self.ends, strict=True):
                self.readouts[bool(self.members[owner].known)].weights(len(end))
        return {
            "members": [member.to_state(training) for member in self.members],
            "readouts": [readout.to_state(training) for readout in self.readouts],
            "ends": [end.arrays for end in self.ends],
            "timeline": self.timeline and self.timeline.to_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        members = [Member.from_state(own) for own in state["members"]]
        readouts = [LagReadout.from_state(own) for own in state["readouts"]]
        check_int("the number of readouts", len(readouts), max(len(m.signals) for m in members), 2)
        check_int("the number of series", len(state["ends"]), len(members), len(members))
        ends = [Stretch(*arrays) for arrays in state["ends"]]
        timeline = state["timeline"] and Timeline.from_state(state["timeline"])
        return cls(members, readouts, list(range(len(members))), ends, timeline)

    @property
    def _reach(self) -> int:
        """Rows kept from the end of a sequence: a window, and what warms a reservoir up for it."""
        return max(own.design.lags + own.design.steps for own in self.readouts) + WARM_UP

    @property
    def _tail_rows(self) -> int:
        channels = len(self.members[0].signals[0].scale)
        share = _TAIL_VALUES // (channels * len(self.members))
        return max(share, intervals.tail_length(channels), 4 * self._reach)

    def _signal(self, sequence: int) -> Signal:
        """The best that a sequence allows: an undated one does without the clock."""
        signals = self.members[self.owners[sequence]].signals
        if not signals[-1].needs_dates(self.ends[sequence]):
            return signals[-1]
        if signals[-1].known and signals[-1].known.uses_regressors:
            raise ValueError("the model reads dates beside its regressors, so history needs dates")
        return signals[0]

    def _trained_to(self, ends: list[Stretch], timeline: Any) -> Self:
        """The core that stands where the training rows of each member end."""
        pairs, kept = zip(self.members, ends, strict=True), self._tail_rows
        members = [replace(member, tail=end.last(kept)) for member, end in pairs]
        owners, ends = list(range(len(ends))), [end.last(self._reach) for end in ends]
        return type(self)(members, self.readouts, owners, ends, timeline)

    def _after(self, stretches: list[Stretch], seen: int, forgetting: float, threads: int) -> Self:
        """With all that follows the first `seen` rows of each stretch learned."""
        (member,), designs = self.members, [own.design for own in self.readouts]
        if known := member.known:
            for own in stretches:
                known = known.learn(own, seen, forgetting, threads)
            member = Member([member.signals[0], member.signals[1]._replace(known=known)])
        job = [member] * len(stretches), stretches, designs, seen, forgetting, threads
        pairs = zip(self.readouts, lag_readouts(*job), strict=True)
        readouts = [
            old.merged(new, forgetting ** (len(stretches[-1]) - seen)) for old, new in pairs
        ]
        return self.changed(members=[member], readouts=readouts)


def _within_reach(rows: Array, steps: int) -> tuple[Array, Array]:
    """Bounds that open from the range of `rows` at several times the pace of any trend in them.

    Weights that few windows decided can be wild on a shock, and no series behaves like that.
    """
    low, high = rows.min(axis=0), rows.max(axis=0)
    room = (high - low) * (1 + _MOST_PACE * np.arange(1, steps + 1)[:, None] / len(rows))
    return low - room, high + room


def _refuse_y(data: Sequences) -> None:
    if data.targets or data.successors:
        raise ValueError("DirectForecaster takes no y; call fit(series, exog=regressors)")
