"""A model without its trained weights: blocks, units and the settings of the fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .. import _core
from .._checks import Array, check_size
from ..features import Block

Fit = tuple[Array, Array]
"""Weights and intercept, from scaled features to scaled targets."""
Report = Callable[[int], None] | None


@dataclass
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

    def inputs(self) -> list[list[Any]]:
        """Every row but the last, beside the regressors of the row that it predicts."""
        parts = [[rows[:-1] for rows in self.rows]]
        return [*parts, [exog[1:] for exog in self.exog]] if self.exog else parts

    def every_input(self) -> list[list[Any]]:
        """The same with the last row, for regressors that run one row further."""
        return [self.rows, [exog[1:] for exog in self.exog]] if self.exog else [self.rows]

    def outputs(self) -> list[list[Any]]:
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

    @cached_property
    def features(self) -> "_core.features.Features":
        return _core.features.Features([block._kernel() for block in self.blocks])

    @cached_property
    def scaling(self) -> "_core.readout.Scaling":
        return _core.readout.Scaling(self.input_units[0], self.input_units[1], self.clip)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def with_settings(self, **settings: Any) -> "Network":
        """A copy with other fit settings, which shares the kernels."""
        other = replace(self, **settings)
        other.features = self.features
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
        return max(block.warmup_length for block in self.blocks)

    def zero_states(self, count: int) -> Array:
        check_size("the states of the sequences", count * self.features.state_size)
        return np.zeros((count, self.features.state_size))

    def no_moments(self, factored: bool) -> "_core.readout.Moments":
        return _core.readout.Moments(self.features.size + self.output_units.shape[1], factored)

    def sweep(
        self, inputs: list[list[Any]], states: Array, threads: int, report: Report = None
    ) -> "_core.engine.Sweep":
        return _core.engine.Sweep(self.features, inputs, self.scaling, states, threads, report)

    def advance(self, inputs: list[list[Any]], states: Array, threads: int) -> Array:
        sweep = self.sweep(inputs, states, threads)
        sweep.advance()
        return sweep.states

    def accumulate(
        self,
        sweep: "_core.engine.Sweep",
        outputs: list[list[Any]],
        moments: "_core.readout.Moments",
        position: int = 0,
        forgetting: float = 1,
    ) -> None:
        """Adds a sweep that starts `position` rows into its sequences to `moments`."""
        sweep.accumulate(
            moments,
            outputs,
            _core.readout.Scaling(self.output_units[0], self.output_units[1], np.inf),
            increments=self.channels * self.increments,
            washout=max(0, self.washout - position),
            forgetting=forgetting,
            noise=self.noise,
            seed=(self.seed << 48) % 2**64 + position,
        )

    def solve(
        self, moments: "_core.readout.Moments", ridges: list[float], threads: int
    ) -> list[Fit]:
        check_moments(moments)
        if not self.intercept:
            moments = _core.readout.Moments(
                moments.factored, moments.weight, moments.mean, moments.scatter
            )
            moments.uncentre()
        return moments.solve(self.features.size, ridges, self.standardize, threads)

    def readout(
        self, fit: Fit, outputs: slice = slice(None), fence: Array | None = None
    ) -> "_core.readout.Readout":
        units, bounds = (
            self.output_units,
            self.bounds if fence is None else np.clip(fence, *self.bounds),
        )
        scaling = _core.readout.Scaling(units[0, outputs], units[1, outputs], np.inf)
        increments = 0 if outputs.start else self.channels * self.increments
        return _core.readout.Readout(
            fit[0][outputs],
            fit[1][outputs],
            scaling,
            bounds[0, outputs],
            bounds[1, outputs],
            increments,
        )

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
        readouts = [self.readout(fit, fence=fence) for fit in fits]
        drivers = [exog] if exog else []
        return _core.engine.forecast(
            self.features, readouts, self.scaling, states, rows, drivers, steps, threads
        )


def check_moments(moments: "_core.readout.Moments") -> None:
    if not np.isfinite(moments.mean + moments.scatter.diagonal()).all():
        raise ValueError("the features overflow; standardise the data or lower the degree")
