"""A model without its trained weights: blocks, scaling and the settings of the fit."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from .._checks import Array, check_size
from .._kernels import engine
from ..features import Block, load_block
from ..features.baseline import Baseline
from ..features.block import HasKernel
from ..sequences import Sequences

Affine = tuple[Array, Array]
"""Weights and intercept, from scaled features to scaled outputs."""
Parts = list[list[Any]]
"""Groups of columns that lie side by side, each with an array for every sequence."""
OnProgress = Callable[[int], None] | None

GRAM_ROUNDING = 1e-13
"""The ridge for each row below which a Cholesky solve loses its digits."""
SINGLE_RIDGE = 1e-12
"""The ridge for each row below which the rounding of float32 features matters more."""
SINGLE_GRAM_ROUNDING = 2.4e-7
"""Times the root of the number of features: the ridge for each row that is three times the
rounding in a Gram matrix of float32 products, even if that of all tiles is alike."""
USUAL_ROWS = 1e5
"""A first chunk may be followed by more, so at least this many rows are allowed for."""
LONGEST_WASHOUT = 1000
"""A reservoir that forgets more slowly would waste too many rows."""


class Moments(NamedTuple):
    """Of [features, outputs]. `scatter` is the centred Gram matrix's upper triangle, or its R."""

    factored: bool
    weight: float = 0.0
    mean: Array = np.empty(0)
    scatter: Array = np.empty(0)


def inputs_of(data: Sequences, with_last: bool = False) -> Parts:
    """Each row beside the regressors of the row that it predicts. The last row is optional."""
    rows = data.rows if with_last else [own[:-1] for own in data.rows]
    if not data.exog:
        return [rows]
    return [rows, [exog[1 : len(own) + 1] for exog, own in zip(data.exog, rows, strict=True)]]


def outputs_of(data: Sequences) -> Parts:
    """What `inputs_of` should give: the next row, then any separate targets."""
    parts = [[rows[1:] for rows in data.rows]]
    return [*parts, [targets[:-1] for targets in data.targets]] if data.targets else parts


@dataclass
class Network(HasKernel):
    """Inputs are [row, regressors]. Outputs are [next row, separate targets]."""

    blocks: list[Block]
    channels: int
    input_scaling: Array
    """Centres and spreads, (2, inputs). The first `channels` equal those of the outputs."""
    output_scaling: Array
    bounds: Array
    """Lower and upper, (2, outputs)."""
    clip: float = np.inf
    standardize: bool = True
    intercept: bool = True
    increments: bool = False
    ridge: float = 0.0
    noise: float = 0.0
    washout: int = 0
    design: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """The name and the arguments of the transformer that built each block."""
    baseline: Baseline | None = None
    """If there is one, the blocks read its errors, and the readout adds to its forecast."""
    growth: float | None = None
    """The rate for each row at which the data's range grew. Without one there is no fence."""
    strays: bool = False
    """Whether a trial run crossed the fence."""
    start: Array | None = None
    """The state of the blocks before each sequence, unless it is zero."""
    single: bool = False
    """Whether the long loops run in float32."""

    def _build_kernel(self) -> Any:
        return engine.Network(
            [block.kernel for block in self.blocks],
            self.channels,
            self.input_scaling,
            self.output_scaling,
            self.bounds,
            self.clip,
            self.standardize,
            self.intercept,
            self.increments,
            self.baseline.kernel if self.baseline else None,
            self.single,
        )

    def to_state(self) -> dict[str, Any]:
        return self.__getstate__() | {
            "blocks": [block.to_state() for block in self.blocks],
            "baseline": self.baseline and self.baseline.__getstate__(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Network":
        state["blocks"] = list(map(load_block, state["blocks"]))
        state["baseline"] = state["baseline"] and Baseline(**state["baseline"])
        return cls(**state)

    def on_baseline(self, baseline: Baseline, rows: int) -> "Network":
        """The same blocks, reading the errors of `baseline`, for sequences of that many rows."""
        washout = max(self.washout, min(baseline.periods[-1], rows // 3))
        return replace(self, baseline=baseline, washout=washout, increments=True, intercept=False)

    def with_settings(self, **settings: Any) -> "Network":
        """A copy with other fit settings, which shares the kernel."""
        other = replace(self, **settings)
        other._kernel = self.kernel
        return other

    @property
    def has_targets(self) -> bool:
        return self.output_scaling.shape[1] > self.channels

    @property
    def has_reservoir(self) -> bool:
        return any(block.has_reservoir for block in self.blocks)

    @property
    def shown(self) -> slice:
        """The outputs that the user asked for."""
        return slice(self.channels if self.has_targets else 0, None)

    @property
    def warmup_length(self) -> int:
        return max([block.warmup_length for block in self.blocks])

    def needs_qr(self, rows: float) -> bool:
        """Whether rounding in a Gram matrix of this many rows would rival the ridge."""
        if self.single:  # the features have fewer digits than the Gram matrix
            return False
        return self.ridge < GRAM_ROUNDING * max(rows, USUAL_ROWS) * (1 - 1e-9)

    @property
    def least_ridge(self) -> float:
        """For each row, the least that is worth trying at this precision."""
        return SINGLE_RIDGE if self.single else 0.0

    def allows_single_products(self, rows: float) -> bool:
        """Whether the ridge hides the rounding of float32 products over this many rows."""
        floor = SINGLE_GRAM_ROUNDING * self.kernel.size**0.5 * rows
        return self.single and self.standardize and self.ridge >= floor

    def start_states(self, count: int) -> Array:
        """Those before any row."""
        size = self.kernel.state_size
        check_size("the states of the sequences", count * size)
        states = np.zeros((count, size))
        if self.start is not None:
            states[:, : len(self.start)] = self.start  # a baseline's state comes after
        return states

    def at_rest(self) -> Array:
        """The state, (1, size), in which the mean input leaves the network."""
        centre = self.input_scaling[0]
        steady = np.broadcast_to(centre, (min(self.kernel.memory, LONGEST_WASHOUT), len(centre)))
        return self.kernel.advance([[steady]], self.start_states(1), 1)

    def learn(
        self,
        moments: Moments,
        inputs: Parts,
        outputs: Parts,
        states: Array,
        rows_fed: int = 0,
        forgetting: float = 1,
        threads: int = 1,
        on_progress: OnProgress = None,
        own_ridge: bool = False,
    ) -> tuple[Moments, Array]:
        """`moments` with rows that start `rows_fed` rows into their sequences, and the end states.

        With noise, those are the states of the noisy rows. `rows_fed` seeds it.
        `own_ridge` promises that the moments will not be solved with a smaller ridge.
        """
        rows = max(moments.weight, rows_fed) + sum(map(len, inputs[0]))
        single_products = own_ridge and self.allows_single_products(rows)
        settings = max(0, self.washout - rows_fed), forgetting, self.noise, rows_fed
        parts, states = self.kernel.learn(
            moments, inputs, outputs, states, *settings, threads, on_progress, single_products
        )
        return Moments(*parts), states

    def origin(self) -> Array:
        """The [features, outputs] through which a readout without an intercept passes."""
        origin = np.zeros(self.kernel.size + self.output_scaling.shape[1])
        if self.baseline:
            rest, _, _ = self.kernel.transform([[self.input_scaling[:1]]], self.at_rest(), 1)
            origin[: self.kernel.size] = rest[0]
        return origin

    def solve(self, moments: Moments, ridges: list[float], threads: int) -> list[Affine]:
        """A readout for each ridge.

        One that corrects a baseline gives 0 where that has long been right. A constant in its
        output would pile up in the level as a false trend.
        """
        if not self.baseline:
            return self.kernel.solve(moments, ridges, threads)
        origin = self.origin()
        rest, about_rest = origin[: self.kernel.size], moments._replace(mean=moments.mean - origin)
        return [(own, -own @ rest) for own, _ in self.kernel.solve(about_rest, ridges, threads)]

    def generate(
        self,
        weights: list[Affine],
        states: Array,
        rows: Array,
        exog: list[Any] | None,
        steps: int,
        threads: int,
        limits: Array | None = None,
    ) -> Array:
        """Closed-loop outputs, (weights, origins, steps, outputs). Each feeds its row first."""
        check_size("the forecast", len(weights) * len(rows) * steps * self.bounds.shape[1])
        bounds = self.bounds if limits is None else np.clip(limits, *self.bounds)
        exog = [exog] if exog else []
        return self.kernel.generate(weights, bounds, states, rows, exog, steps, threads)
