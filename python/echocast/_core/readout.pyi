from typing import overload

from .._checks import Array

class Scaling:
    def __init__(self, centre: Array, spread: Array, limit: float, /) -> None: ...

class Readout:
    def __init__(
        self,
        weights: Array,
        intercept: Array,
        units: Scaling,
        low: Array,
        high: Array,
        increments: int,
        /,
    ) -> None: ...

class Moments:
    factored: bool
    weight: float
    mean: Array
    scatter: Array
    @overload
    def __init__(self, size: int, factored: bool, /) -> None: ...
    @overload
    def __init__(self, factored: bool, weight: float, mean: Array, scatter: Array, /) -> None: ...
    def merge(self, other: Moments, /) -> None: ...
    def discount(self, factor: float, /) -> None: ...
    def uncentre(self) -> None: ...
    def solve(
        self, features: int, ridges: list[float], standardize: bool, threads: int, /
    ) -> list[tuple[Array, Array]]: ...
