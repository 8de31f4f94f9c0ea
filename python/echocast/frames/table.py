"""The rows of a frame in one array, and the record of what was done to them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

import numpy as np

from .._checks import Array, warn
from ..sequences import Sequences
from .layout import Layout
from .stamps import Stamps
from .timeline import Flags, Ints


class DataWarning(UserWarning):
    """Values were filled in or averaged, series or columns left out, or dates not read.

    It also tells of a regressor far outside its training range, and of a history without dates.
    After `fit`, the model's `report_` has the counts and the reasons.

    Examples
    --------
    >>> import warnings
    >>> import echocast as ec
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     model = ec.AutoForecaster().fit([1.0, 2.0, float("nan"), 4.0])
    >>> caught[0].category.__name__, str(caught[0].message)
    ('DataWarning', 'filled 1 missing value by interpolation')
    """


@dataclass
class DataReport:
    """What was done to the data: a model's `report_`. `str` puts it in words.

    Keys are `unique_id` values as text, or "y" for one series.

    Attributes
    ----------
    gaps : dict of str to int
        The rows added for absent dates.
    missing : dict of str to int
        The missing values in the rows given.
    skipped : dict of str to str
        The series left out, each with the reason.
    repeats : dict of str to int
        The rows whose time an earlier row has too. They are averaged.
    unused : dict of str to str
        The columns left out, by their names, each with the reason.

    Examples
    --------
    >>> import warnings
    >>> import echocast as ec
    >>> with warnings.catch_warnings(action="ignore"):
    ...     model = ec.AutoForecaster().fit([1.0, 2.0, float("nan"), 4.0])
    >>> model.report_.missing
    {'y': 1}
    """

    gaps: dict[str, int] = field(default_factory=dict)
    missing: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    repeats: dict[str, int] = field(default_factory=dict)
    unused: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        holes = [_counted("absent date", self.gaps), _counted("missing value", self.missing)]
        lines = [f"filled {' and '.join(filter(None, holes))} by interpolation"] * any(holes)
        if self.repeats:
            lines.append(f"averaged the rows of {_counted('repeated time', self.repeats)}")
        lines += [f"left out column {name!r} ({why})" for name, why in self.unused.items()]
        if self.skipped:
            reasons = (f"{name} ({reason})" for name, reason in self.skipped.items())
            lines.append(f"left out series {some(reasons, len(self.skipped))}")
        return "; ".join(lines)

    def warn(self) -> None:
        """Gives one `DataWarning`, if there is anything to say."""
        if text := str(self):
            note(text)


def _counted(noun: str, counts: dict[str, int]) -> str:
    total = sum(counts.values())
    where = "" if list(counts) == ["y"] else f" in series {some(counts, len(counts))}"
    return f"{total:,} {noun}{'s' * (total > 1)}{where}" if total else ""


def note(text: str) -> None:
    warn(text, DataWarning)


def warn_of_unbounded(layout: Layout, parts: dict[str, Array]) -> None:
    """Names the series of a panel whose bounds are NaN."""
    if len(parts) > 1 and (lacking := np.isnan(list(parts.values())[-1][:, 0, 0])).any():
        names = some(np.array(layout.labels)[lacking], int(lacking.sum()))
        note(f"the bounds are NaN for series {names}, too short to calibrate")


class UnusableError(ValueError):
    """No series of a panel can be used."""

    def __init__(self, report: DataReport) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return f"no series can be used: {str(self.report) or 'there are no rows'}"


@dataclass
class Table:
    """Series laid end to end, each in time order. After `read`, evenly spaced and finite."""

    values: Array
    """(rows, channels), C-ordered. It may be the caller's own memory: copy it to keep it."""
    offsets: Ints
    """Series i has rows `offsets[i]` to `offsets[i + 1]`; each has at least one."""
    exog: Array | None
    """(rows, regressors), row for row with `values`."""
    layout: Layout
    report: DataReport = field(default_factory=DataReport)
    observed: Flags | None = None
    """Which of `values` were given and not filled in; None if all were."""
    ticks: Ints | None = None
    stamps: Stamps | None = None
    """Before `read`: each row's time, and the type of those times."""
    order: Ints | slice = field(default_factory=lambda: slice(None))
    """Before `read`: where each row stood in the frame."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def series(self) -> Ints:
        """The number of each row's series."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    @cached_property
    def sequences(self) -> Sequences:
        exog = None if self.exog is None else self.split(self.exog)
        timeline = self.layout.timeline if self.layout.dated else None
        return Sequences(self.split(self.values), exog, timeline=timeline)

    @property
    def given(self) -> Array:
        """`values` with NaN where they were filled in."""
        return (
            self.values if self.observed is None else np.where(self.observed, self.values, np.nan)
        )

    def split(self, rows: Array) -> list[Array]:
        """`values` or `exog` as one view a series."""
        return [rows[start:end] for start, end in pairwise(self.offsets.tolist())]

    def without(self, reasons: dict[int, str]) -> "Table":
        """Leaves out the series with these numbers and notes why; ValueError if none is left."""
        if not reasons:
            return self
        if self.layout.ids is None:
            raise ValueError(f"the series cannot be used: {reasons[0]}")
        labels = self.layout.labels
        skipped = self.report.skipped | {labels[i]: reason for i, reason in reasons.items()}
        if len(reasons) == len(self):
            raise UnusableError(DataReport(skipped=skipped))
        keep = np.ones(len(self), bool)
        keep[list(reasons)] = False
        lengths = np.diff(self.offsets)
        kept = self.take(np.repeat(keep, lengths), lengths[keep])
        report = replace(self.report, skipped=skipped)
        return replace(kept, layout=self.layout.select(keep), report=report)

    def in_time_order(self, series: Ints | None = None) -> "Table":
        """Sorted by `series`, the number of each row's, and by time. Ties keep their order."""
        if (ticks := self.ticks) is None:
            return self
        series = self.series if series is None else series
        moves = series[1:] != series[:-1]
        starts = np.concatenate([[0], np.flatnonzero(moves) + 1])
        if len(starts) > len(self) or ((ticks[1:] < ticks[:-1]) & ~moves).any():
            order = np.argsort(series, kind="stable")  # enough for a panel that is listed by date
            if not np.isin(np.flatnonzero(np.diff(ticks[order]) < 0) + 1, self.offsets).all():
                order = np.lexsort([ticks, series])
        elif (series[starts] == np.arange(len(self))).all():
            return self
        else:  # each series is one run in time order, so only the runs are sorted
            shifts = starts[np.argsort(series[starts])] - self.offsets[:-1]
            order = shifts.repeat(np.diff(self.offsets))
            order += np.arange(len(order))
        return replace(self.take(order, np.diff(self.offsets)), ticks=ticks[order], order=order)

    def rows_at(self, series: Ints, ticks: Ints, slack: int = 0) -> tuple[Ints, Flags]:
        """For each series and time, its first row that is not too early; and if that is none."""
        assert self.ticks is not None
        own, count = self.series, len(self.ticks)
        times, ranks = np.unique(np.concatenate([self.ticks, ticks - slack]), return_inverse=True)
        keys, sought = own * len(times) + ranks[:count], series * len(times) + ranks[count:]
        found = np.searchsorted(keys, sought).clip(0, count - 1)
        return found, (own[found] != series) | (np.abs(self.ticks[found] - ticks) > slack)

    def take(self, rows: Ints | Flags | slice, lengths: Ints) -> "Table":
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
