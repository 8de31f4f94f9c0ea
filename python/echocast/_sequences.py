"""One or several sequences as the kernels read them, and results back in the user's shape."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from . import _kernels
from ._checks import Array, as_numbers, check_finite, is_several

_LARGEST = 1e300  # differences of larger values overflow


@dataclass(slots=True)
class Sequences:
    arrays: list[Any]
    """Views of shape (rows, channels), float64 or float32."""
    kind: Literal["flat", "table", "list", "batch"]
    summary: Array
    """Each channel's mean, standard deviation, minimum and maximum."""

    @classmethod
    def read(cls, name: str, data: Any, threads: int) -> "Sequences":
        """Checks shapes and values without copying floats."""
        kind: Any
        if not is_several(data):
            array = as_numbers(name, data)
            if array.ndim not in (1, 2):
                raise ValueError(f"{name} must have 1, 2 or 3 dimensions, got shape {array.shape}")
            arrays, kind = ([array], "table") if array.ndim == 2 else ([array[:, None]], "flat")
        elif isinstance(data, list | tuple):
            arrays, kind = [as_numbers(name, part) for part in data], "list"
            names = {tuple(part.columns) for part in data if hasattr(part, "columns")}
            if len({part.shape[1:] for part in arrays}) > 1 or len(names) > 1:
                raise ValueError(f"{name} must hold 2-D arrays with the same columns in order")
        else:
            arrays, kind = list(as_numbers(name, data)), "batch"

        if not arrays or not all(map(len, arrays)):
            raise ValueError(f"{name} is empty, or holds an empty sequence")
        if not arrays[0].shape[1]:
            shape = arrays[0].shape
            raise ValueError(
                f"{name} has 0 feature(s) (shape={shape}) while a minimum of 1 is required."
            )
        return cls(arrays, kind, summarise(name, arrays, threads))

    @property
    def several(self) -> bool:
        return self.kind in ("list", "batch")

    @property
    def channels(self) -> int:
        return self.arrays[0].shape[1]

    @property
    def lengths(self) -> list[int]:
        return list(map(len, self.arrays))

    def expect(self, name: str, channels: int, reader: object) -> "Sequences":
        hint = ". Reshape your data to (rows, channels)" if self.kind == "flat" else ""
        check_channels(name, self.arrays[0].shape[1], channels, reader, hint)
        return self

    def split(self, rows: Array) -> Any:
        """Rows for all the sequences in turn, in the container that the sequences came in."""
        if self.kind == "batch":
            return rows.reshape(len(self.arrays), -1, rows.shape[1])
        if self.kind == "list":
            ends = np.cumsum(self.lengths).tolist()
            return [rows[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        return rows


def summarise(name: str, arrays: list[Any], threads: int, first_row: int = 0) -> Array:
    """As `Sequences.summary`. Refuses values that are not finite or are too large."""
    if (summary := _kernels.rows.summarise(arrays, _LARGEST, threads)) is not None:
        return summary
    for index, array in enumerate(arrays):
        check_finite(name if len(arrays) == 1 else f"sequence {index} of {name}", array, first_row)
    raise ValueError(f"{name} holds values past the limit of {_LARGEST:g}")


def check_channels(name: str, given: int, expected: int, reader: object, hint: str = "") -> None:
    if given != expected:  # in scikit-learn's words
        raise ValueError(
            f"{name} has {given} features, but {type(reader).__name__} is expecting {expected} "
            f"features as input{hint}"
        )
