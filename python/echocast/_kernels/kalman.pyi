from typing import Any

from .._checks import Array
from .engine import Network

unknown_variance: float

class Model:
    def __init__(
        self,
        input_weights: Array,
        bias: Array,
        weights: Array,
        intercept: Array,
        centre: Array,
        spread: Array,
        limits: Array,
        noise: Array,
        /,
    ) -> None: ...
    def filter(
        self, rows: Any, mean: Array, covariance: Array, /
    ) -> tuple[Array, Array, Array]: ...
    def smooth(self, sequences: list[Any], threads: int, /) -> tuple[Array, Array]: ...

def fill_missing(
    network: Network,
    weights: Array,
    intercept: Array,
    fallbacks: Any,
    tolerance: Array,
    settled: bool,
    state: Array,
    rows: Array,
    regressors: Array,
    /,
) -> Array: ...
