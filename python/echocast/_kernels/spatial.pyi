from typing import Any

from .._checks import Array

def run(
    blocks: list[Any],
    centre: Array,
    spread: Array,
    weights: Array,
    intercept: Array,
    reads: Any,
    writes: Any,
    signs: Array,
    constants: Array,
    lags: int,
    warm_up: int,
    rows: Array,
    closed: bool,
    threads: int,
    /,
) -> Array: ...
