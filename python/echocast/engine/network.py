"""A model without its trained weights: blocks, units and the settings of the fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _kernels
from .._checks import Array, check_size
from ..features import Block
from .moments import Moments

Fit = tuple[Array, Array]
"""Weights and intercept, from scaled features to scaled targets."""
Parts = list[list[Any]]
"""Groups of columns that lie side by side, each with an array for every sequence."""
Report = Callable[[int], None] | None


@dataclass(slots=True)
class Data:
    """Sequences of rows, with their regressors or their separate targets, row for row."""

    rows: list[Any]
    exog: list[Any] | None = None
    targets: list[Any] | None = None

    def map(self, change: Callable[[list[Any]], list[Any]]) -> "Data":
        exog, targets = self.exog and change(self.exog), self.targets and change(self.targets)
        return Data(change(self.rows), exog, targets)

    def parts(self) -> tuple[Any, Any, Any]:
        return self.rows, self.exog, self.targets

    def cut(self, start: int | None, stop: int | None) -> "Data":
        return self.map(lambda arrays: [array[start:stop] for array in arrays])

    def inputs(self) -> Parts:
        """Every row but the last, beside the regressors of the row that it predicts."""
        parts = [[rows[:-1] for rows in self.rows]]
        return [*parts, [exog[1:] for exog in self.exog]] if self.exog else parts

    def every_input(self) -> Parts:
        """The same with the last row, for regressors that run one row further."""
        return [self.rows, [exog[1:] for exog in self.exog]] if self.exog else [self.rows]

    def outputs(self) -> Parts:
        """What `inputs` should give: the next row, then any separate targets."""
        parts = [[rows[1:] for rows in self.rows]]
        return [*parts, [targets[:-1] for targets in self.targets]] if self.targets else parts


@dataclass
class Network:
    """Inputs are [row, regressors]. Outputs are [next row, separate targets]."""

    blocks: list[Block]
    channels: int
    input_units: Array
    """Centres and spreads, (2, inputs). The first `channels` equal those of the outputs."""
    output_units: Array
    bounds: Array
    """Lower and upper, (2, outputs)."""
    clip: float = np.inf
    standardize: bool = True
    intercept: bool = True
    increments: bool = False
    ridge: float = 0.0
    noise: float = 0.0
    washout: int = 0
    seed: int = 0
    fenced: bool = False
    """Whether the closed loop is held near the range of the data."""
    stationary: bool = False
    """Whether the data kept to its range, so that a loop which explodes can only be at fault."""

    _kernel = None

    @property
    def kernel(self) -> "_kernels.engine.Network":
        self._kernel = self._kernel or _kernels.engine.Network(
            [block._kernel() for block in self.blocks],
            self.channels,
            self.input_units,
            self.output_units,
            self.bounds,
            self.clip,
            self.standardize,
            self.intercept,
            self.increments,
        )
        return self._kernel

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def with_settings(self, **settings: Any) -> "Network":
        """A copy with other fit settings, which shares the kernel."""
        other = replace(self, **settings)
        other._kernel = self.kernel
        return other

    @property
    def regressors(self) -> int:
        return self.input_units.shape[1] - self.channels

    @property
    def has_targets(self) -> bool:
        return self.output_units.shape[1] > self.channels

    @property
    def shown(self) -> slice:
        """The outputs that the user asked for."""
        return slice(self.channels if self.has_targets else 0, None)

    @property
    def warmup_length(self) -> int:
        return max([block.warmup_length for block in self.blocks])

    def zero_states(self, count: int) -> Array:
        size = self.kernel.state_size
        check_size("the states of the sequences", count * size)
        return np.zeros((count, size))

    def advance(self, inputs: Parts, states: Array, threads: int) -> Array:
        return self.kernel.advance(inputs, states, threads)

    def learn(
        self,
        moments: Moments,
        inputs: Parts,
        outputs: Parts,
        states: Array,
        position: int = 0,
        forgetting: float = 1,
        threads: int = 1,
        report: Report = None,
    ) -> tuple[Moments, Array]:
        """`moments` with rows that start `position` rows into their sequences, and the end states.

        With noise, those are the states of the noisy rows.
        """
        washout, seed = max(0, self.washout - position), (self.seed << 48) % 2**64 + position
        parts, states = self.kernel.learn(
            moments.parts(),
            inputs,
            outputs,
            states,
            washout,
            forgetting,
            self.noise,
            seed,
            threads,
            report,
        )
        return Moments(*parts), states

    def solve(self, moments: Moments, ridges: list[float], threads: int) -> list[Fit]:
        return self.kernel.solve(moments.parts(), ridges, threads)

    def predict(
        self, fit: Fit, inputs: Parts, states: Array, threads: int, report: Report = None
    ) -> tuple[Array, Array]:
        """The shown outputs of all sequences in turn, and the end states."""
        return self.kernel.predict(fit, inputs, states, threads, report)

    def generate(
        self,
        fits: list[Fit],
        states: Array,
        rows: Array,
        exog: list[Any] | None,
        steps: int,
        threads: int,
        fence: Array | None = None,
    ) -> Array:
        """Closed-loop outputs, (fits, origins, steps, outputs). Each origin feeds its row first."""
        check_size("the forecast", len(fits) * len(rows) * steps * self.output_units.shape[1])
        bounds = self.bounds if fence is None else np.clip(fence, *self.bounds)
        return self.kernel.generate(
            fits, bounds, states, rows, [exog] if exog else [], steps, threads
        )
