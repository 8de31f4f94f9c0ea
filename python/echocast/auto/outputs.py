"""What the user asks of the outputs: bounds, and the mean in place of the median."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._checks import Array
from ..core import Core, Future, State, load_core, save_core
from ..intervals import rolling_errors
from ..panel import by_number
from ..sequences import Sequences

_ORIGINS, _MOST_STEPS = 24, 48  # over longer forecasts, a chance drift would pass for skew
_CONTEXT = 8000  # rows before each origin; the blend reads no more


@dataclass
class Outputs(Core):
    inner: Any
    bounds: Array
    """Lower and upper, (2, channels)."""
    corrections: Array
    """For each series, factors over offsets that turn its forecasts into means."""

    kind = "outputs"

    @classmethod
    def of(cls, inner: Any, bounds: Array, mean: bool, data: Sequences, threads: int) -> Self:
        corrections = np.tile([[1.0], [0.0]], (len(data), 1, data.channels))

        def correct(i: int, threads: int) -> None:
            corrections[i] = _correction(inner.select([i]), data.select([i]), threads)

        by_number(correct, range(len(data)) if mean else [], threads)
        return cls(inner, bounds, corrections)

    def keep_tail(self, data: Sequences) -> Self:
        return self

    def select(self, numbers: Iterable[int]) -> Self:
        numbers = list(numbers)
        return self.changed(inner=self.inner.select(numbers), corrections=self.corrections[numbers])

    def restart(self, history: Sequences, threads: int) -> Self:
        return self.changed(inner=self.inner.restart(history, threads))

    def advance(self, data: Sequences, threads: int) -> Self:
        return self.changed(inner=self.inner.advance(data, threads))

    def generate(self, steps: int, future: Future, threads: int) -> Array:
        forecasts = self.inner.generate(steps, future, threads)
        factors, offsets = self.corrections[:, :1], self.corrections[:, 1:]
        return np.clip(factors * forecasts + offsets, *self.bounds)

    def quantiles(
        self, forecasts: Array, future: Future, probabilities: list[float], threads: int
    ) -> Array:
        medians = self.inner.generate(forecasts.shape[1], future, threads)
        return np.clip(self.inner.quantiles(medians, future, probabilities, threads), *self.bounds)

    def check(self, forecasts: Array) -> None:
        self.inner.check(forecasts)

    def to_state(self, training: bool) -> State:
        inner = save_core(self.inner, training)
        return {"inner": inner, "bounds": self.bounds, "corrections": self.corrections}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(load_core(state.pop("inner")), **state)


def _correction(core: Core, series: Sequences, threads: int) -> Any:
    """What makes short forecasts, laid end to end over its later rows, add up to their total."""
    (rows,), channels = series.rows, series.channels
    for first in len(rows) // 2, 2 * len(rows) // 3:  # the second leaves long lags their rows
        steps = min(-(-(len(rows) - first) // _ORIGINS), _MOST_STEPS)
        origins = np.arange(len(rows) - steps, first - 1, -steps)[:_ORIGINS]
        with suppress(ValueError):
            errors = rolling_errors(core, series, origins, steps, _CONTEXT, threads)
            truth, shortfall = rows[origins[-1] :].mean(axis=0), errors.mean(axis=(0, 1))
            # A factor keeps the zeros and the seasons of a series that is never negative.
            scales = (rows.min(axis=0) >= 0) & (truth > 0) & (truth - shortfall > truth / 10)
            factors = np.divide(truth, truth - shortfall, out=np.ones(channels), where=scales)
            return factors, np.where(scales, 0, shortfall)
    return np.ones(channels), np.zeros(channels)
