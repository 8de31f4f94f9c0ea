"""Argument checks whose errors name the cause."""

import inspect
import math
import warnings
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

MAX_BYTES = 8 << 30
"""The most that one array made from a size argument may take."""


def check_int(name: str, value: Any, minimum: int = 1, maximum: int = 2**62) -> int:
    if type(value) is int and minimum <= value <= maximum:  # the abstract types are slow to test
        return value
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, got {value!r}")
    if int(value) > maximum:
        raise ValueError(f"{name} must be at most {maximum:,}, got {value!r}")
    return int(value)


def check_real(
    name: str, value: Any, low: float = 0, high: float = math.inf, *, above: bool = False
) -> float:
    """A finite number from `low` to `high`; with `above`, `low` itself is refused."""
    number = float(value) if isinstance(value, (float, int, Real)) else math.nan
    if not (math.isfinite(number) and low <= number <= high) or (above and number == low):
        interval = f"{'(' if above else '['}{low:g}, {high:g}{')' if high == math.inf else ']'}"
        raise ValueError(f"{name} must be a number in {interval}, got {value!r}")
    return number


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")
    return value


def is_single(dtype: Any) -> bool:
    """Whether `dtype` is float32 and not float64, by name or as NumPy's type."""
    return check_choice("dtype", dtype_name(dtype), ("float64", "float32")) == "float32"


def dtype_name(value: Any) -> Any:
    """The name of a NumPy type. Anything else comes back as it is."""
    is_type = isinstance(value, np.dtype) or value is np.float32 or value is np.float64
    return np.dtype(value).name if is_type else value


def check_size(what: str, values: int) -> None:
    """Refuses a job before it allocates `values` doubles past the size limit."""
    if 8 * values > MAX_BYTES:
        raise ValueError(f"{what} would need {8 * values:,} bytes; the limit is {MAX_BYTES:,}")


def as_numbers(name: str, data: Any) -> NDArray[np.floating]:
    """`data` as float64, or as float32 if it is that already. Floats are not copied."""
    if type(data) is np.ndarray and data.dtype == np.float64:
        return data
    if hasattr(data, "toarray"):
        raise TypeError(f"{name} is sparse; pass a dense array, such as {name}.toarray()")
    try:
        array = np.asarray(data)
        if array.dtype.kind == "c":
            raise ValueError("Complex data not supported")
        if array.dtype.kind in "mM":
            raise ValueError("it holds dates or durations")
        if array.dtype != np.float32:
            array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{name} must be an array of real numbers: {error}") from None
    if np.ma.isMaskedArray(data):
        return np.where(np.ma.getmaskarray(data), np.nan, array)
    return array


def check_finite(name: str, array: NDArray[np.floating], first_row: int = 0) -> None:
    """Names the first NaN or infinity of a 1-D or 2-D array."""
    step = 1 << 16
    for start in range(0, len(array), step):
        finite = np.isfinite(array[start : start + step])
        if not finite.all():
            row, column = np.argwhere(~finite.reshape(len(finite), -1))[0] + (start, 0)
            kind = "NaN" if np.isnan(np.atleast_1d(array[row])[column]) else "infinity"
            raise ValueError(f"{name} contains {kind} at row {first_row + row}, column {column}")


def as_series(name: str, data: Any, min_rows: int = 1) -> Array:
    """One finite series as a C-ordered float64 array of shape (rows, channels)."""
    array = as_numbers(name, data)
    if array.ndim not in (1, 2) or 0 in array.shape[1:]:
        raise ValueError(f"{name} must have shape (rows,) or (rows, channels), got {array.shape}")
    if len(array) < min_rows:
        raise ValueError(f"{name} has {len(array)} rows, but at least {min_rows} are needed")
    check_finite(name, array)
    return np.require(array if array.ndim == 2 else array[:, None], np.float64, ["C", "A", "E"])


def is_several(data: Any) -> bool:
    """Whether `data` is several sequences: a 3-D array, or a list of 2-D arrays."""
    if isinstance(data, (list, tuple)):
        return len(data) > 0 and np.ndim(data[0]) == 2
    return getattr(data, "ndim", None) == 3


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def is_dask(data: Any) -> bool:
    """Whether `data` is a Dask array. Does not import Dask."""
    return hasattr(data, "map_blocks") and hasattr(data, "to_delayed")


def seed_of(random_state: Any) -> int:
    """An integer seed from an integer, a NumPy generator of either kind, or None."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    return check_int("random_state", random_state, 0, 2**64 - 1)


def check_channels(name: str, given: int, expected: int, reader: str, flat: bool = False) -> None:
    if given != expected:  # in scikit-learn's words
        hint = ". Reshape your data to (rows, channels)" if flat else ""
        raise ValueError(
            f"{name} has {given} features, but {reader} is expecting {expected} "
            f"features as input{hint}"
        )


_INNER = ("echocast.", "contextlib")  # the second wraps decorated methods


def warn(text: str, category: type[Warning]) -> None:
    """Gives a warning at the user's own line."""
    frame, depth = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(_INNER):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(text, category, stacklevel=depth)
