"""A core of cores: a model for each series of a panel."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ._checks import Array
from .core import Core, Fit, Future, State, load_core, save_core
from .sequences import Sequences

Failures = dict[int, str]
"""Why series could not be fitted, by their numbers."""


@dataclass
class Panel(Core):
    """Sequence i belongs to `members[i]`. The threads go to the members, one each."""

    members: list[Core]

    kind = "panel"

    @classmethod
    def fit(cls, fit: Fit, data: Sequences, threads: int) -> tuple[Self, Failures]:
        def fit_one(number: int) -> Core | str:
            series = data.select([number])
            try:
                return fit(series, 1).keep_tail(series)
            except ValueError as error:
                return str(error)

        results = _each(fit_one, len(data), threads)
        failures = {i: why for i, why in enumerate(results) if isinstance(why, str)}
        return cls([each for each in results if isinstance(each, Core)]), failures

    def select(self, numbers: Iterable[int]) -> Self:
        """The panel of these series."""
        return self.changed(members=[self.members[i] for i in numbers])

    def restart(self, history: Sequences, threads: int) -> Self:
        def restart_one(i: int) -> Core:
            return self.members[i].restart(history.select([i]), 1)

        return self.changed(members=_each(restart_one, len(history), threads))

    def advance(self, data: Sequences, threads: int) -> Self:
        """A series with no new rows stays where it is."""
        members: list[Any] = self.members

        def advance_one(i: int) -> Core:
            return members[i].advance(data.select([i]), 1) if len(data.rows[i]) else members[i]

        return self.changed(members=_each(advance_one, len(data), threads))

    def generate(self, steps: int, future: Future, threads: int) -> Array:
        def generate_one(i: int) -> Array:
            return self.members[i].generate(steps, future and [future[i]], 1)

        return np.concatenate(_each(generate_one, len(self.members), threads))

    def quantiles(
        self, forecasts: Array, future: Future, probabilities: list[float], threads: int
    ) -> Array:
        def quantiles_of(i: int) -> Array:
            own = forecasts[i : i + 1]
            try:
                return self.members[i].quantiles(own, future and [future[i]], probabilities, 1)
            except ValueError:  # one series too short to calibrate must not lose the others
                if self.members[i].tail is None:  # then all lack their rows
                    raise
                return np.full((len(probabilities), *own.shape), np.nan)

        return np.hstack(_each(quantiles_of, len(self.members), threads))

    def check(self, forecasts: Array) -> None:
        for member, own in zip(self.members, forecasts, strict=True):
            member.check(own[None])

    def to_state(self, training: bool) -> State:
        return {"members": [save_core(member, training) for member in self.members]}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls([load_core(member) for member in state["members"]])


def by_number(
    work: Callable[[int, int], Any], numbers: Iterable[int], threads: int
) -> dict[int, Any]:
    """work(number, threads) for each series. One series gets all threads, and several one each."""
    numbers = list(numbers)
    if len(numbers) < 2 or threads == 1:
        return {i: work(i, threads) for i in numbers}
    pool = ThreadPoolExecutor(threads)
    try:
        results = dict(zip(numbers, pool.map(lambda i: work(i, 1), numbers), strict=True))
    except BaseException:  # Ctrl-C reaches only this thread, and the others change nothing
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()
    return results


def _each(work: Callable[[int], Any], count: int, threads: int) -> list[Any]:
    return list(by_number(lambda i, _: work(i), range(count), threads).values())
