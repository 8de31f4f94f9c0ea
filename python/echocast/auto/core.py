"""The automatic model of a panel: a blend for each series, or a core of its own."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from .._checks import Array
from ..core import Core, Future, State, load_core, save_core
from ..sequences import Sequences


@dataclass
class Automatic(Core):
    blends: Any
    specialists: dict[int, Any]
    """The cores that replace the blends of some series, by the series' numbers."""

    kind = "automatic"

    def keep_tail(self, data: Sequences) -> Self:
        return self  # the parts keep what they need

    def select(self, numbers: Iterable[int]) -> Self:
        numbers, own = list(numbers), self.specialists
        chosen = {place: own[i] for place, i in enumerate(numbers) if i in own}
        return self.changed(blends=self.blends.select(numbers), specialists=chosen)

    def restart(self, history: Sequences, threads: int) -> Self:
        own = self.select([0] * len(history)) if len(self.blends.owners) == 1 else self
        blends, cores = own.blends.restart(history, threads), own.specialists.items()
        moved = {i: core.restart(history.select([i]), threads) for i, core in cores}
        return own.changed(blends=blends, specialists=moved)

    def generate(self, steps: int, future: Future, threads: int) -> Array:
        forecasts = self.blends.generate(steps, future, threads)
        for i, core in self.specialists.items():
            forecasts[i] = core.generate(steps, future and [future[i]], threads)[0]
        return forecasts

    def quantiles(
        self, forecasts: Array, future: Future, probabilities: list[float], threads: int
    ) -> Array:
        quantiles = self.blends.quantiles(forecasts, future, probabilities, threads)
        for i, core in self.specialists.items():
            job = forecasts[i : i + 1], future and [future[i]], probabilities, threads
            quantiles[:, i : i + 1] = core.quantiles(*job)
        return quantiles

    def check(self, forecasts: Array) -> None:
        for i, core in self.specialists.items():
            core.check(forecasts[i : i + 1])

    def to_state(self, training: bool) -> State:
        specialists = [[i, save_core(own, training)] for i, own in self.specialists.items()]
        return {"blends": save_core(self.blends, training), "specialists": specialists}

    @classmethod
    def from_state(cls, state: State) -> Self:
        specialists = {i: load_core(own) for i, own in state["specialists"]}
        return cls(load_core(state["blends"]), specialists)
