"""Where a model stands in its data, and how later rows relate to those that it has seen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _kernels
from ._checks import Array, as_numbers
from .core import Core, State, load_core, save_core
from .sequences import Sequences, joined

RECENT_ROWS = _kernels.rows.opening_rows
"""Rows kept from each end of the data, to know it again."""
_MOST_OPENINGS = 1024  # of that many sequences; more would outweigh the model
_ROUNDING = 1e-14  # relative; rows that went through a scaling and back differ by less


class Openings(NamedTuple):
    """The first rows of the training sequences, as (sequences, rows, channels)."""

    rows: Array
    periodic: bool
    """Whether they come round again."""

    @classmethod
    def of(cls, data: Sequences) -> "Openings":
        sequences = data.rows[:_MOST_OPENINGS]
        if not isinstance(sequences[0], np.ndarray):  # a Dask array
            sequences = [as_numbers("X", sequences[0][: RECENT_ROWS**2])]
        if len(rows := _kernels.rows.openings(sequences)):
            return cls(rows, False)
        return cls(np.array([sequences[-1][:RECENT_ROWS]], float), True)

    def replayed_by(self, rows: Array, core: Any) -> bool:
        """Rows that open alike may also be what comes next. They are, unless the core can tell."""
        if not self.periodic:
            return _kernels.rows.replays(self.rows, rows)
        opening = self.rows[0]
        is_alike = len(rows) >= len(opening) and _same(rows[: len(opening)], opening)
        return is_alike and hasattr(core, "expects") and not core.expects(rows)


@dataclass(slots=True)
class Position:
    core: Any
    """After the last row known."""
    openings: Openings | None = None
    before_last_y: Any = None
    """If y was the next row: the core after X alone. Later rows may start with the last y."""

    @classmethod
    def after(cls, core: Core, data: Sequences) -> "Position":
        """That of a core which has just been fitted on `data`."""
        core.keep_tail(data)
        return cls._past_last_y(core, Openings.of(data) if hasattr(core, "predict") else None, data)

    @classmethod
    def _past_last_y(cls, core: Any, openings: Openings | None, data: Sequences) -> "Position":
        if not data.successors:
            return cls(core, openings)
        return cls(core.advance(Sequences([data.successors[-1][None]]), 1), openings, core)

    def before(self, data: Sequences) -> tuple[Any, bool]:
        """The core that `data` follows, and whether it starts afresh instead."""
        if data.several or (self.openings and self.openings.replayed_by(data.rows[0], self.core)):
            return self.core, True
        return self._followed_by(data), False

    def ending_with(self, seed: Sequences) -> Any:
        """The core whose last rows are those of `seed`, if there is one."""
        for core in [] if seed.several else filter(None, [self.before_last_y, self.core]):
            count = min(len(seed.rows[0]), len(core.recent[0]))
            if _same(seed.rows[0][-count:], core.recent[0][-count:]):
                return core
        return None

    def advance(self, data: Sequences, threads: int) -> "Position":
        return Position(self._followed_by(data).advance(data, threads), self.openings)

    def learn(self, data: Sequences, forgetting: float, threads: int, progress: bool) -> "Position":
        """After more training. One sequence follows the rows seen, and several are new."""
        before, openings = self._followed_by(data), self.openings
        core, tail = before.learn(data, forgetting, threads, progress), before.tail
        if data.several:
            return Position.after(core, data)
        seen = before.recent[0]
        if openings and openings.rows.shape[1] == len(seen) < RECENT_ROWS:  # all there is
            openings = Openings.of(Sequences([np.vstack([seen, data.rows[0][:RECENT_ROWS]])]))
        if tail and _same(tail.rows[0][-1], seen[-1]):  # else it would get a gap
            core.keep_tail(joined([tail, core.keep_tail(data).tail]))
        return self._past_last_y(core, openings, data)

    def stepper(self, data: Sequences, scalar: bool) -> tuple["Position", Callable[[Any], Any]]:
        """A position before `data`, and the quick `step` that moves it in place."""
        position = Position(self._followed_by(data), self.openings).detached()
        return position, position.core.stepper(scalar)

    def detached(self) -> "Position":
        """A copy that shares nothing that a stepper writes to."""
        return Position(self.core.detached(), self.openings)

    def to_state(self, training: bool) -> State:
        return {
            "core": save_core(self.before_last_y or self.core, training),
            "last_y": self.before_last_y and self.core.recent[0][-1],
            "openings": self.openings._asdict() if training and self.openings else None,
        }

    @classmethod
    def from_state(cls, state: State) -> "Position":
        last = Sequences([], successors=None if state["last_y"] is None else [state["last_y"]])
        openings = state["openings"] and Openings(**state["openings"])
        return cls._past_last_y(load_core(state["core"]), openings, last)

    def _followed_by(self, data: Sequences) -> Any:
        if self.before_last_y and _same(data.rows[0][0], self.core.recent[0][-1]):
            return self.before_last_y
        return self.core


def _same(given: Array, known: Array) -> bool:
    return bool((np.abs(given - known) <= _ROUNDING * np.abs(known).max(axis=0)).all())
