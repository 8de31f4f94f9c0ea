"""The one container in which series reach the cores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from . import _kernels
from ._checks import Array, as_numbers, check_finite, is_several
from ._kinds import column_names, is_frame, is_scalar, repeated

LARGEST = 1e300
"""Differences of larger values overflow."""


@dataclass(slots=True)
class Sequences:
    """One series or several, each as a (rows, columns) view of float64 or float32 values."""

    rows: list[Any]
    exog: list[Any] | None = None
    """Regressors, row for row. They may run on past the rows, into the future."""
    targets: list[Any] | None = None
    """y, row for row, unless it is the next row."""
    successors: list[Array] | None = None
    """If y is the next row: the row after each sequence."""
    timeline: Any = None
    """The `frames.Timeline` on which the sequences end, if they are dated."""
    form: Literal["flat", "table", "list", "batch"] = "table"
    """How they were given: as a 1-D array, a 2-D one, a list of 2-D ones or a 3-D one."""
    known_summary: Array | None = field(default=None, repr=False)
    has_missing: bool = False
    """Whether the rows hold NaN. The summary then has other values in its place."""

    @classmethod
    def read(cls, name: str, data: Any, threads: int, missing: bool = False) -> "Sequences":
        """Checks shapes and values without copying floats. With `missing`, NaN is allowed."""
        form: Any
        if not is_several(data):
            array = as_numbers(name, data)
            if array.ndim not in (1, 2):
                raise ValueError(f"{name} must have 1, 2 or 3 dimensions, got shape {array.shape}")
            rows, form = ([array], "table") if array.ndim == 2 else ([array[:, None]], "flat")
        elif isinstance(data, list | tuple):
            rows, form = [as_numbers(name, part) for part in data], "list"
            names = {tuple(column_names(part)[: part.shape[1]]) for part in data if is_frame(part)}
            if len({part.shape[1:] for part in rows}) > 1 or len(names) > 1:
                raise ValueError(f"{name} must hold 2-D arrays with the same columns in order")
        else:
            rows, form = list(as_numbers(name, data)), "batch"

        if not rows or not all(map(len, rows)):
            raise ValueError(f"{name} is empty, or holds an empty sequence")
        if not rows[0].shape[1]:
            shape = rows[0].shape
            raise ValueError(
                f"{name} has 0 feature(s) (shape={shape}) while a minimum of 1 is required."
            )
        try:
            return cls(rows, form=form, known_summary=summarise(name, rows, threads))
        except ValueError:
            if not missing:
                raise
        summary = summarise(name, [np.where(np.isnan(own), 0, own) for own in rows], threads)
        return cls(rows, form=form, known_summary=summary, has_missing=True)

    def read_beside(self, name: str, data: Any, threads: int, extra: Any = 0) -> "Sequences":
        """Reads values that go row for row with these, and `extra` rows further."""
        if self.several and not is_several(data):
            parts = (
                data if isinstance(data, list | tuple) else np.atleast_1d(as_numbers(name, data))
            )
            data = [as_numbers(name, part).reshape(-1, 1) for part in parts]
        beside = Sequences.read(name, data, threads)
        if len(beside) != len(self):
            raise ValueError(f"{name} holds {len(beside)} sequences, but {len(self)} are needed")
        extras = extra if isinstance(extra, list) else [extra] * len(self)
        for given, own, more in zip(beside.lengths, self.lengths, extras, strict=True):
            if given != own + more:
                why = f": {own} for the rows given, then {more} for those after" if more else ""
                raise ValueError(f"{name} has {given} rows, but {own + more} are needed{why}")
        return beside

    def read_exog(self, exog: Any, threads: int, extra: Any = 0) -> "Sequences":
        """As `read_beside`. A scalar is a constant, for all the sequences or for one of them."""
        lengths = np.add(self.lengths, extra).tolist()
        if not self.several:
            exog = repeated(exog, lengths[0])
        elif is_scalar(exog):
            exog = [repeated(exog, length) for length in lengths]
        elif isinstance(exog, list | tuple | np.ndarray) and len(exog) == len(self):
            exog = list(map(repeated, exog, lengths))
        return self.read_beside("exog", exog, threads, extra)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def several(self) -> bool:
        return self.form in ("list", "batch")

    @property
    def channels(self) -> int:
        return self.rows[0].shape[1]

    @property
    def regressors(self) -> int:
        return self.exog[0].shape[1] if self.exog else 0

    @property
    def lengths(self) -> list[int]:
        return list(map(len, self.rows))

    @property
    def future(self) -> list[Any] | None:
        """The regressors that lie past the rows."""
        return self.exog and [own[n:] for own, n in zip(self.exog, self.lengths, strict=True)]

    @property
    def summary(self) -> Array:
        """The mean, standard deviation, minimum and maximum of [rows, regressors or targets]."""
        if self.known_summary is None:
            parts = {"X": self.rows, "exog": self.exog, "y": self.targets}.items()
            self.known_summary = np.hstack([summarise(name, own, 1) for name, own in parts if own])
        return self.known_summary

    def map(self, change: Callable[[list[Any]], list[Any]]) -> "Sequences":
        """Changes the rows, the regressors and the targets alike."""
        exog, targets = self.exog and change(self.exog), self.targets and change(self.targets)
        return Sequences(change(self.rows), exog, targets)

    def cut(self, start: int | None, stop: int | None) -> "Sequences":
        return self.map(lambda arrays: [array[start:stop] for array in arrays])

    def select(self, numbers: Iterable[int]) -> "Sequences":
        numbers = list(numbers)
        chosen = self.map(lambda arrays: [arrays[i] for i in numbers])
        chosen.timeline = self.timeline and self.timeline.select(np.array(numbers, int))
        return chosen

    def last(self, count: int) -> "Sequences":
        """A copy, in memory and in float64, of the last rows of the last sequence."""
        exog = self.exog and [last_rows(self.exog[-1], count)]
        targets = self.targets and [last_rows(self.targets[-1], count)]
        successors = self.successors and self.successors[-1:]
        return Sequences([last_rows(self.rows[-1], count)], exog, targets, successors)

    def split(self, rows: Array) -> Any:
        """Rows for all the sequences in turn, in the container that the sequences came in."""
        if self.form == "batch":
            return rows.reshape(len(self), -1, *rows.shape[1:])
        if self.form == "list":
            ends = np.cumsum(self.lengths).tolist()
            return [rows[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        return rows


def last_rows(rows: Any, count: int) -> Array:
    return np.array(rows[-count:], np.float64, order="C")


def summarise(name: str, arrays: list[Any], threads: int, first_row: int = 0) -> Array:
    """As `Sequences.summary`. Refuses values that are not finite or are too large."""
    if (summary := _kernels.rows.summarise(arrays, LARGEST, threads)) is not None:
        return summary
    for index, array in enumerate(arrays):
        check_finite(name if len(arrays) == 1 else f"sequence {index} of {name}", array, first_row)
    raise ValueError(f"{name} holds values past the limit of {LARGEST:g}")


def joined(pieces: list[Sequences]) -> Sequences:
    """One sequence from consecutive pieces of it."""
    columns = zip(*((piece.rows, piece.exog, piece.targets) for piece in pieces), strict=True)
    rows, exog, targets = (own[0] and [np.vstack([part[0] for part in own])] for own in columns)
    return Sequences(rows, exog, targets)
