"""Training data, checked and summarised."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _kernels
from .._checks import Array, as_numbers, is_several
from .._sequences import Sequences
from .network import Data


@dataclass
class Examples:
    data: Data
    """Holds targets only if they are not the next rows."""
    last_targets: list[Array]
    """The last y of each sequence, if y was given."""
    inputs: Array
    """The summary of [rows, regressors], as in `Sequences`."""
    outputs: Array
    """The summary of [rows, separate targets]."""
    lengths: list[int]
    several: bool
    flat: bool
    """Whether the outputs came as a 1-D array."""

    @classmethod
    def read(cls, X: Any, y: Any, exog: Any, threads: int, separate: bool = False) -> "Examples":
        """With `separate`, y counts as a separate target even if it is X's next row."""
        rows = Sequences.read("X", X, threads)
        data, inputs, outputs = Data(rows.arrays), rows.summary, rows.summary
        last_targets, flat = [], rows.kind == "flat"
        if exog is not None:
            if y is not None:
                raise ValueError("exog is for a series without y; with y, put regressors in X")
            drivers = read_beside(rows, "exog", exog, threads)
            data.exog, inputs = drivers.arrays, np.hstack([inputs, drivers.summary])
        if y is not None:
            targets = read_beside(rows, "y", y, threads)
            last_targets = [array[-1] for array in targets.arrays]
            flat = np.ndim(y[0]) == 1 if rows.several else targets.kind == "flat"
            if separate or not all(map(_kernels.rows.is_next, rows.arrays, targets.arrays)):
                data.targets, outputs = targets.arrays, np.hstack([outputs, targets.summary])
        return cls(data, last_targets, inputs, outputs, rows.lengths, rows.several, flat)


def read_beside(rows: Sequences, name: str, other: Any, threads: int, extra: Any = 0) -> Sequences:
    """Reads values that go row for row with `rows`, and `extra` rows beyond."""
    if rows.several and not is_several(other):
        parts = other if isinstance(other, list | tuple) else np.atleast_1d(as_numbers(name, other))
        other = [as_numbers(name, part).reshape(-1, 1) for part in parts]
    beside = Sequences.read(name, other, threads)
    if len(beside.arrays) != len(rows.arrays):
        raise ValueError(
            f"{name} holds {len(beside.arrays)} sequences, but {len(rows.arrays)} are needed"
        )
    extras = extra if isinstance(extra, list) else [extra] * len(rows.arrays)
    for given, own, more in zip(beside.lengths, rows.lengths, extras, strict=True):
        if given != own + more:
            why = f": {own} for the rows given, then {more} for those after" if more else ""
            raise ValueError(f"{name} has {given} rows, but {own + more} are needed{why}")
    return beside
