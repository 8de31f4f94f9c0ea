from collections.abc import Callable, Sequence
from typing import Any

from .._checks import Array
from .features import Baseline, Block
from .readout import _Moments

_Parts = Sequence[Sequence[Any]]
_Fit = tuple[Array, Array]
_Report = Callable[[int], None] | None

class Stepper:
    def step(self, row: Any, /) -> Any: ...

class Fallbacks: ...

class Network:
    size: int
    state_size: int
    memory: int
    def __init__(
        self,
        blocks: list[Block],
        channels: int,
        input_scaling: Array,
        output_scaling: Array,
        bounds: Array,
        clip: float,
        standardize: bool,
        intercept: bool,
        increments: bool,
        baseline: Baseline | None = None,
        single: bool = False,
        /,
    ) -> None: ...
    def advance(self, inputs: _Parts, states: Array, threads: int, /) -> Array: ...
    def transform(
        self, inputs: _Parts, states: Array, threads: int, /
    ) -> tuple[Array, Array, int]: ...
    def learn(
        self,
        before: _Moments,
        inputs: _Parts,
        outputs: _Parts,
        states: Array,
        washout: int,
        forgetting: float,
        noise: float,
        seed: int,
        threads: int,
        report: _Report,
        single_products: bool = False,
        /,
    ) -> tuple[_Moments, Array]: ...
    def solve(self, moments: _Moments, ridges: list[float], threads: int, /) -> list[_Fit]: ...
    def expects(
        self, fit: _Fit, tolerance: Array, last: _Parts, states: Array, following: list[Any], /
    ) -> tuple[Array, bool]: ...
    def fallbacks(self, fits: list[_Fit], tolerances: Array, rows: int, /) -> Fallbacks: ...
    def predict(
        self,
        fit: _Fit,
        inputs: _Parts,
        states: Array,
        threads: int,
        report: _Report,
        fallbacks: Fallbacks | None = None,
        /,
    ) -> tuple[Array, Array]: ...
    def generate(
        self,
        fits: list[_Fit],
        bounds: Array,
        states: Array,
        rows: Array,
        regressors: _Parts,
        steps: int,
        threads: int,
        /,
    ) -> Array: ...
    def tangent_growth(
        self, fit: _Fit, state: Array, row: Array, count: int, blocks: int, length: int, /
    ) -> Array: ...
    def stepper(self, fit: _Fit, state: Array, recent: Array, scalar: bool, /) -> Stepper: ...

def transform(
    block: Block, inputs: _Parts, states: Array, threads: int, single: bool = False, /
) -> tuple[Array, Array, int]:
    """The features of unscaled rows, the last states, and how many rows had to run serially."""

def training_errors(moments: _Moments, fit: _Fit, /) -> Array: ...
def seam_holds(warmed: Array, truth: Array, single: bool = False, /) -> bool: ...
