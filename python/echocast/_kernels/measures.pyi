import numpy as np
from numpy.typing import NDArray

_Array = NDArray[np.float64]
_Integers = NDArray[np.intp]
_Embedding = tuple[_Array, int, int]

def count_pairs(
    embedding: _Embedding, radii: _Array, theiler: int, maximum: bool, threads: int, /
) -> _Integers: ...
def ordinal_patterns(embedding: _Embedding, counted: bool, /) -> _Integers: ...
def nearest_neighbours(
    embedding: _Embedding,
    library: _Integers,
    queries: _Integers,
    count: int,
    theiler: int,
    threads: int,
    /,
) -> _Integers: ...
def follow_neighbours(
    embedding: _Embedding,
    references: _Integers,
    neighbours: _Integers,
    horizon: int,
    floor: float,
    far: float,
    groups: int,
    threads: int,
    /,
) -> tuple[_Array, _Array]: ...
def local_jacobians(
    embedding: _Embedding,
    times: _Integers,
    neighbours: _Integers,
    width: float,
    ridge: float,
    threads: int,
    /,
) -> tuple[_Array, _Array]: ...
def log_stretches(jacobians: _Array, dim: int, count: int, /) -> _Array: ...
def window_statistics(channels: _Array, size: int, /) -> tuple[float, float]: ...
def prefix_rescaled_ranges(series: _Array, /) -> _Array: ...
