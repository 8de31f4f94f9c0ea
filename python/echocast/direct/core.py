"""The direct model: a regression on known inputs for each series, and lag weights for all."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from .. import intervals
from .._checks import Array, check_int, check_size
from ..core import Core, Future, State
from ..engine.scaling import scalings_of
from ..frames.timeline import Timeline
from ..sequences import Sequences
from .held_out import HeldOutErrors
from .inputs import WARM_UP
from .lags import TUNING_ROWS, Design, LagReadout, scales_of, tune
from .member import Member
from .stretch import Stretch, local_days, stretches_of
from .training import Settings, add_regressions, lag_readouts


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
        stretches, (horizon, lags, ridge, _) = stretches_of(data), settings
        ends = [own.last(TUNING_ROWS + 2 * (lags or 0)) for own in stretches]
        shared = scalings_of(data, None, True, True)[1][1, : data.channels]
        scales = scales_of(data.rows) if panel else np.tile(shared, (len(data), 1))
        if forgetting and lags and ridge is not None:
            design = Design(lags, horizon, ridge)
        else:
            design = tune([own.rows for own in ends], scales, *settings, threads)
        members = [Member(scale) for scale in scales]
        designs = [design, *add_regressions(members, ends, not panel, settings, design, threads)]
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

    def restart(self, history: Sequences, threads: int) -> Self:
        owners = self.owners if len(self.owners) > 1 else self.owners * len(history)
        ends = stretches_of(history, self._reach)
        return self.changed(owners=owners, ends=ends, timeline=history.timeline)

    def advance(self, data: Sequences, threads: int) -> Self:
        pairs = zip(self.ends, stretches_of(data, self._reach), strict=True)
        ends = [end.followed_by(new.last(self._reach)).last(self._reach) for end, new in pairs]
        return self.changed(ends=ends, timeline=data.timeline)

    def learn(self, data: Sequences, forgetting: float, threads: int, progress: bool) -> Self:
        (member,), (end,), new = self.members, self.ends, stretches_of(data)
        if member.needs_dates(new[0]):
            raise ValueError("the model reads the dates, so further rows need dates too")
        kept = self._tail_rows
        if data.several:
            seen, stretches, tail = 0, new, new[-1]
        else:
            # Only the opening is copied; the rest of a memory map is read in place.
            seen, stretches = len(end), [end.followed_by(new[0][: self._reach])]
            # After `update`, the rows that follow the tail are gone.
            is_joined = member.tail and np.array_equal(member.tail.rows[-seen:], end.rows)
            tail = (member.tail if member.tail and is_joined else end).followed_by(
                new[0].last(kept)
            )
            tail = tail if len(new[0]) < kept else new[0]
        core = self._after(stretches, seen, forgetting, threads)
        if not data.several and len(new[0]) > self._reach:
            core = core._after(new, self._reach, forgetting, threads)
        return core._trained_to([tail], data.timeline)

    def generate(self, steps: int, future: Future, threads: int) -> Array:
        shape = len(self.ends), steps, self.ends[0].rows.shape[1]
        check_size("the forecast", shape[0] * shape[1] * shape[2])
        # Sequences that share a readout and a length are forecast in one matrix product.
        batches: dict[tuple[bool, int], list[tuple[int, Array]]] = {}
        forecasts, effects = np.empty(shape), {}
        for i, (owner, end) in enumerate(zip(self.owners, self.ends, strict=True)):
            member, history = self.members[owner], end.rows
            if member.needs_dates(end) and member.known and member.known.uses_regressors:
                raise ValueError(
                    "the model reads dates beside its regressors, so history needs dates"
                )
            if member.known and not member.needs_dates(end):
                days = local_days(self.timeline, i, np.arange(1, steps + 1))
                both = end.followed_by(Stretch(None, future and future[i][:steps], days))
                past, ahead = np.split(
                    member.known.effects(both.exog, both.days, threads), [len(end)]
                )
                history, effects[i] = (
                    member.known.link.apply(history) - past,
                    (member.known.link, ahead),
                )
            history = history[-self.readouts[i in effects].design.lags :]
            batches.setdefault((i in effects, len(history)), []).append((i, history.T))
        for (explained, _), batch in batches.items():
            histories = np.array([history for _, history in batch], float)
            ahead = self.readouts[explained].forecast(histories, steps)
            forecasts[[i for i, _ in batch]] = ahead.swapaxes(1, 2)
        for i, (link, ahead) in effects.items():
            forecasts[i] = link.invert(forecasts[i] + ahead)
        return forecasts

    def quantiles(
        self, forecasts: Array, future: Future, probabilities: list[float], threads: int
    ) -> Array:
        job = self.members, [own.design for own in self.readouts], forecasts.shape[1], probabilities
        offsets = self.errors.quantiles(set(self.owners), *job, threads)
        quantiles = np.empty((len(probabilities), *forecasts.shape))
        for i, owner in enumerate(self.owners):
            if known := self.members[owner].known:
                quantiles[:, i] = known.link.invert(known.link.apply(forecasts[i]) + offsets[owner])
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
        check_int("the number of readouts", len(readouts), 1 + any(m.known for m in members), 2)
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
        return max(intervals.tail_length(len(self.members[0].scale)), 4 * self._reach)

    def _trained_to(self, ends: list[Stretch], timeline: Any) -> Self:
        """The core that stands where the training rows of each member end."""
        pairs = zip(self.members, ends, strict=True)
        members = [replace(member, tail=end.last(self._tail_rows)) for member, end in pairs]
        owners, ends = list(range(len(ends))), [end.last(self._reach) for end in ends]
        return type(self)(members, self.readouts, owners, ends, timeline)

    def _after(self, stretches: list[Stretch], seen: int, forgetting: float, threads: int) -> Self:
        """With all that follows the first `seen` rows of each stretch learned."""
        (member,), designs = self.members, [own.design for own in self.readouts]
        for own in stretches:
            known = member.known and member.known.learn(own, seen, forgetting, threads)
            member = replace(member, known=known)
        later = lag_readouts(
            [member] * len(stretches), stretches, designs, seen, forgetting, threads
        )
        discount = forgetting ** (len(stretches[-1]) - seen)
        readouts = [
            old.merged(new, discount) for old, new in zip(self.readouts, later, strict=True)
        ]
        return self.changed(members=[member], readouts=readouts)
