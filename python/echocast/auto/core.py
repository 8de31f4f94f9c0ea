"""The automatic model of a panel: a blend for each series, or a core of its own."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from .._checks import Array
from ..core import Core, Future, State, load_core, save_core
from ..panel import by_number
from ..sequences import Sequences
from .blends import Settings


@dataclass
class Automatic(Core):
    settings: Settings
    blends: Any
    """None if no series has a blend."""
    has_blend: Any
    """A flag for each series. The blends stand for those that have one, in order."""
    specialists: dict[int, Any]
    """The cores of the series that have no blend, or that do not use it, by their numbers."""

    kind = "automatic"

    def keep_tail(self, data: Sequences) -> Self:
        return self  # the parts keep what they need

    def select(self, numbers: Iterable[int]) -> Self:
        numbers, own = list(numbers), self.specialists
        chosen = {place: own[i] for place, i in enumerate(numbers) if i in own}
        has_blend = self.has_blend[numbers]
        places = (self.has_blend.cumsum() - 1)[numbers][has_blend].tolist()
        blends = self.blends.select(places) if places else None
        return self.changed(blends=blends, has_blend=has_blend, specialists=chosen)

    def restart(self, history: Sequences, threads: int) -> Self:
        own = self.select([0] * len(history)) if len(self.has_blend) == 1 else self
        return own.changed(
            blends=own.blends and own.blends.restart(own._blended(history), threads),
            specialists=own._each(lambda i, core, n: core.restart(history.select([i]), n), threads),
        )

    def advance(self, data: Sequences, threads: int) -> Self:
        """A series with no new rows stays where it is."""

        def advance_one(i: int, core: Any, threads: int) -> Core:
            return core.advance(data.select([i]), threads) if len(data.rows[i]) else core

        blends = self.blends and self.blends.advance(self._blended(data), threads)
        return self.changed(blends=blends, specialists=self._each(advance_one, threads))

    def generate(self, steps: int, future: Future, threads: int) -> Array:
        def generate_one(i: int, core: Core, threads: int) -> Array:
            return core.generate(steps, future and [future[i]], threads)

        blended = self.blends and self.blends.generate(steps, self._future(future), threads)
        return self._joined(blended, self._each(generate_one, threads))

    def quantiles(
        self, forecasts: Array, future: Future, probabilities: list[float], threads: int
    ) -> Array:
        def quantiles_of(i: int, core: Core, threads: int) -> Array:
            job = forecasts[i : i + 1], future and [future[i]], probabilities, threads
            return core.quantiles(*job)

        job = forecasts[self.has_blend], self._future(future), probabilities, threads
        blended = self.blends and self.blends.quantiles(*job)
        return self._joined(blended, self._each(quantiles_of, threads))

    def check(self, forecasts: Array) -> None:
        for i, core in self.specialists.items():
            core.check(forecasts[i : i + 1])

    def to_state(self, training: bool) -> State:
        return {
            "settings": asdict(self.settings),
            "blends": self.blends and save_core(self.blends, training),
            "has_blend": self.has_blend,
            "specialists": [[i, save_core(own, training)] for i, own in self.specialists.items()],
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        specialists = {i: load_core(own) for i, own in state["specialists"]}
        blends = state["blends"] and load_core(state["blends"])
        has_blend = state["has_blend"]
        if has_blend.dtype != bool or not specialists.keys() >= set(np.flatnonzero(~has_blend)):
            raise ValueError("one of its series has no model")
        return cls(Settings(**state["settings"]), blends, has_blend, specialists)

    def _each(self, work: Callable[[int, Any, int], Any], threads: int) -> dict[int, Any]:
        return by_number(lambda i, n: work(i, self.specialists[i], n), self.specialists, threads)

    def _blended(self, data: Sequences) -> Sequences:
        return data if self.has_blend.all() else data.select(np.flatnonzero(self.has_blend))

    def _future(self, future: Future) -> Future:
        return future and [own for own, has in zip(future, self.has_blend, strict=True) if has]

    def _joined(self, blended: Any, own: dict[int, Array]) -> Array:
        """One array of (..., series, steps, channels) from those of the parts."""
        if not own:
            return blended
        *first, _, steps, channels = next(iter(own.values())).shape
        joined = np.empty((*first, len(self.has_blend), steps, channels))
        if self.blends:
            joined[..., self.has_blend, :, :] = blended
        for i, part in own.items():
            joined[..., i : i + 1, :, :] = part
        return joined
