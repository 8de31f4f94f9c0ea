from typing import Any

from .._checks import Array
from .features import Block

class Profiles(Block):
    def __init__(self, inputs: int, factors: list[int], harmonics: int, /) -> None: ...

def window_gram(
    sequences: list[Any], scales: Array, lags: int, width: int, forgetting: float, threads: int, /
) -> Array: ...
