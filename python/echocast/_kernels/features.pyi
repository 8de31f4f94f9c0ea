from numpy.typing import ArrayLike

from .._checks import Array

never_forgets: int
activations: tuple[str, ...]

class Block:
    size: int
    state_size: int

class Reservoir(Block):
    def __init__(
        self,
        offsets: ArrayLike,
        columns: ArrayLike,
        values: ArrayLike,
        input_weights: Array,
        bias: Array,
        leak: float,
        activation: int,
        /,
    ) -> None: ...

class Monomials(Block):
    def __init__(
        self,
        channels: int,
        taps: int,
        spacing: int,
        lowest: int,
        highest: int,
        constant: bool,
        linear: bool,
        /,
    ) -> None: ...
    def backward(self, rows: ArrayLike, upstream: ArrayLike, threads: int, /) -> Array: ...

class Fourier(Block):
    def __init__(self, channels: int, terms: int, /) -> None: ...

class Chain(Block):
    def __init__(self, layers: list[Block], /) -> None: ...

class Smoother:
    def __init__(self, periods: list[int], rates: list[float], trend_rate: float, /) -> None: ...
    def error(
        self, series: Array, first: int, leads: list[int], fadings: list[float], /
    ) -> float: ...

class Baseline:
    def __init__(self, smoother: Smoother, gains: Array, /) -> None: ...

def spectral_radius(offsets: ArrayLike, columns: ArrayLike, values: ArrayLike, /) -> float: ...
