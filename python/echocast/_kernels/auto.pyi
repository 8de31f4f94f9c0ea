from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Array

_Ints = NDArray[np.int64]
_Panel = tuple[Array, _Ints, Array]

min_rows: int
chaos_rows: int
max_seasons: int
draw_count: int

def fit(
    training: _Panel,
    periods: list[int],
    detect: bool,
    reservoirs: bool,
    others: bool,
    draws: Array,
    threads: int,
) -> tuple[Array, _Ints, NDArray[Any]]: ...
def forecast(
    records: Array,
    record_bounds: _Ints,
    training: _Panel,
    models: _Ints,
    history: _Panel | None,
    future: Array,
    shares: Array,
    hybrid: bool,
    draws: Array,
    threads: int,
) -> Array: ...
