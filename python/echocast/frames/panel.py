"""Series of different lengths in one array, and the record of what was done to them."""

import inspect
import warnings
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from .._checks import Array
from .layout import Layout
from .timeline import Flags, Ints

SILENT = ContextVar("silent", default=False)
"""Set while a caller gathers reports, to give one warning for them all."""


class DataWarning(UserWarning):
    """Values were filled in, series of a panel were left out, or dates were not read."""


@dataclass
class Report:
    """What was done to the data. Keys are `unique_id` values as text, or "y" for one series."""

    gaps: dict[str, int] = field(default_factory=dict)
    """Rows added for absent dates."""
    missing: dict[str, int] = field(default_factory=dict)
    """Missing values in the rows given."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Series left out, each with the reason."""
    unbounded: list[str] = field(default_factory=list)
    """Series too short for intervals."""

    def __str__(self) -> str:
        notes = []
        for noun, counts in (("absent date", self.gaps), ("missing value", self.missing)):
            if total := sum(counts.values()):
                where = "" if list(counts) == ["y"] else f" in series {some(counts, len(counts))}"
                notes.append(f"{total:,} {noun}{'s' * (total > 1)}{where}")
        lines = [f"filled {' and '.join(notes)} by interpolation"] if notes else []
        if self.skipped:
            reasons = (f"{name} ({reason})" for name, reason in self.skipped.items())
            lines.append(f"left out series {some(reasons, len(self.skipped))}")
        if self.unbounded:
            names = some(self.unbounded, len(self.unbounded))
            lines.append(f"the bounds are NaN for series {names}, too short to calibrate")
        return "; ".join(lines)

    def warn(self) -> None:
        """Gives one `DataWarning`, if there is anything to say."""
        if not SILENT.get() and (text := str(self)):
            warn(text)


def warn(text: str) -> None:
    """Gives a `DataWarning` at the user's own line."""
    frame, depth = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("echocast."):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(text, DataWarning, stacklevel=depth)


class UnusableError(ValueError):
    """No series of a panel can be used."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return f"no series can be used: {str(self.report) or 'there are no rows'}"


@dataclass
class Panel:
    """Evenly spaced, finite series. One series is a panel of one."""

    values: Array
    """(rows, channels), C-ordered. It may be the caller's own memory: copy it to keep it."""
    offsets: Ints
    """Series i has rows `offsets[i]` to `offsets[i + 1]`; each has at least one."""
    exog: Array | None
    """(rows, regressors), row for row with `values`."""
    layout: Layout
    report: Report = field(default_factory=Report)
    observed: Flags | None = None
    """Which of `values` were given and not filled in; None if all were."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def labels(self) -> list[str]:
        """The series' names in a `Report`."""
        return ["y"] if self.layout.ids is None else [str(name) for name in self.layout.ids]

    @property
    def given(self) -> Array:
        """`values` with NaN where they were filled in."""
        return (
            self.values if self.observed is None else np.where(self.observed, self.values, np.nan)
        )

    def split(self, rows: Array) -> list[Array]:
        """`values` or `exog` as one view a series."""
        return np.split(rows, self.offsets[1:-1])

    def without(self, reasons: dict[int, str]) -> "Panel":
        """Leaves out the series with these numbers and notes why; ValueError if none is left."""
        if not reasons:
            return self
        if self.layout.ids is None:
            raise ValueError(f"the series cannot be used: {reasons[0]}")
        labels = self.labels
        skipped = self.report.skipped | {labels[i]: reason for i, reason in reasons.items()}
        if len(reasons) == len(self):
            raise UnusableError(Report(skipped=skipped))
        keep = np.ones(len(self), bool)
        keep[list(reasons)] = False
        lengths = np.diff(self.offsets)
        kept = self.take(np.repeat(keep, lengths), lengths[keep])
        report = replace(self.report, skipped=skipped)
        return replace(kept, layout=self.layout.select(keep), report=report)

    def take(self, rows: Ints | Flags, lengths: Ints) -> "Panel":
        """These rows, as series of these lengths. The layout stays as it is."""
        return replace(
            self,
            values=self.values[rows],
            offsets=offsets_of(lengths),
            exog=None if self.exog is None else self.exog[rows],
            observed=None if self.observed is None else self.observed[rows],
        )


def offsets_of(lengths: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(lengths)])


def some(items: Iterable[Any], count: int) -> str:
    """The first five of `count` items, for a message."""
    return ", ".join(map(str, islice(items, 5))) + f" and {count - 5:,} more" * (count > 5)
