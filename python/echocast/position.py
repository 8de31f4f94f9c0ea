"""Where a model stands in its data, and how later rows relate to those that it has seen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._checks import Array, as_numbers
from ._kernels import rows as kernels
from .core import Core, State, load_core, save_core
from .intervals import tail_length
from .sequences import Sequences, joined

RECENT_ROWS = kernels.opening_rows
"""Rows kept from each end of the data, to know it again."""
_MOST_OPENINGS = 1024  # of that many sequences; more would outweigh the model


@dataclass(slots=True)
class Position:
    core: Any
    """After the last row known."""
    openings: Array | None = None
    """The first rows of the training sequences, unless they come round again."""
    before_last_y: Any = None
    """If y was the next row: the core after X alone. Later rows may start with the last y."""

    @classmethod
    def after(cls, core: Core, data: Sequences) -> "Position":
        """That of a core which has just been fitted on `data`."""
        core.keep_tail(data)
        return cls._past_last_y(core, _openings(data) if hasattr(core, "predict") else None, data)

    @classmethod
    def _past_last_y(cls, core: Any, openings: Array | None, data: Sequences) -> "Position":
        if not data.successors:
            return cls(core, openings)
        return cls(core.advance(Sequences([data.successors[-1][None]]), 1), openings, core)

    def before(self, data: Sequences) -> tuple[Any, bool]:
        """The core that `data` follows, and whether it starts afresh instead."""
        if data.several or (
            self.openings is not None and kernels.replays(self.openings, data.rows[0])
        ):
            return self.core, True
        return self._followed_by(data), False

    def ending_with(self, seed: Sequences) -> Any:
        """The core whose last rows are those of `seed`, if there is one."""
        cores = [] if seed.several else filter(None, [self.before_last_y, self.core])
        return next((own for own in cores if kernels.ends_alike(own.recent[0], seed.rows[0])), None)

    def advance(self, data: Sequences, threads: int) -> "Position":
        return Position(self._followed_by(data).advance(data, threads), self.openings)

    def learn(self, data: Sequences, forgetting: float, threads: int, progress: bool) -> "Position":
        """After more training. One sequence follows the rows seen, and several are new."""
        before = self._followed_by(data)
        return self.trained(before, before.learn(data, forgetting, threads, progress), data)

    def trained(self, before: Any, core: Core, data: Sequences) -> "Position":
        """That of `core`, which is `before` after learning from `data`."""
        openings, tail = self.openings, before.tail
        if data.several:
            return Position.after(core, data)
        seen = before.recent[0]
        if openings is not None and openings.shape[1] == len(seen) < RECENT_ROWS:  # all there is
            openings = _openings(Sequences([np.vstack([seen, data.rows[0][:RECENT_ROWS]])]))
        if tail:
            new = data.last(tail_length(data.channels))
            core.keep_tail(joined([tail, _rows_between(tail, seen), new]))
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
            "openings": self.openings if training else None,
        }

    @classmethod
    def from_state(cls, state: State) -> "Position":
        last = Sequences([], successors=None if state["last_y"] is None else [state["last_y"]])
        return cls._past_last_y(load_core(state["core"]), state["openings"], last)

    def _followed_by(self, data: Sequences) -> Any:
        if self.before_last_y and kernels.ends_alike(self.core.recent[0], data.rows[0][:1]):
            return self.before_last_y
        return self.core


def _openings(data: Sequences) -> Array:
    sequences = data.rows[:_MOST_OPENINGS]
    if not isinstance(sequences[0], np.ndarray):  # a Dask array
        sequences = [as_numbers("X", sequences[0][: RECENT_ROWS**2])]
    return kernels.openings(sequences)


def _rows_between(tail: Sequences, recent: Array) -> Sequences:
    """The rows that `update` and `step` have passed since `tail`, as far as they are known."""
    ends = range(len(recent), 0, -1)
    end = next((end for end in ends if kernels.ends_alike(tail.rows[0], recent[:end])), 0)
    return tail.cut(0, 0) if tail.exog else Sequences([recent[end:]])
