from collections.abc import Callable, Sequence
from typing import Any

from .._checks import Array
from .features import Features
from .readout import Moments, Readout, Scaling

_Parts = Sequence[Sequence[Any]]

class Sweep:
    states: Array
    serial_rows: int
    def __init__(
        self,
        features: Features,
        parts: _Parts,
        scaling: Scaling,
        states: Array,
        threads: int,
        report: Callable[[int], None] | None = None,
    ) -> None: ...
    def advance(self) -> None: ...
    def transform(self) -> Array: ...
    def predict(self, readout: Readout, /) -> Array: ...
    def accumulate(
        self,
        moments: Moments,
        targets: _Parts,
        scaling: Scaling,
        increments: int = 0,
        washout: int = 0,
        forgetting: float = 1.0,
        noise: float = 0.0,
        seed: int = 0,
    ) -> None: ...

class Stepper:
    def __init__(
        self,
        features: Features,
        readout: Readout,
        scaling: Scaling,
        state: Array,
        recent: Array,
        scalar: bool,
        /,
    ) -> None: ...
    def step(self, row: Any, /) -> Any: ...

def forecast(
    features: Features,
    readouts: list[Readout],
    scaling: Scaling,
    states: Array,
    rows: Array,
    drivers: _Parts,
    steps: int,
    threads: int,
    /,
) -> Array: ...
def tangent_growth(
    features: Features,
    readout: Readout,
    scaling: Scaling,
    state: Array,
    row: Array,
    count: int,
    blocks: int,
    length: int,
    /,
) -> Array: ...
def summarise(sequences: Sequence[Any], threads: int, /) -> Array: ...
def seam_holds(warmed: Array, truth: Array, /) -> bool: ...
