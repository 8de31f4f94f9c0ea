from numpy.typing import ArrayLike

from .._checks import Array

never_forgets: int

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
        linear: bool,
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

def spectral_radius(offsets: ArrayLike, columns: ArrayLike, values: ArrayLike, /) -> float: ...
