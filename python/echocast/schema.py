"""What kind of data a model was fitted on. Later data is matched to it, and results follow it."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from . import _kernels, frames
from ._checks import Array, as_numbers, check_channels, is_dask
from ._kinds import by_name, column_names, is_frame, names_of, repeated
from .core import Future, State
from .frames import Layout, Table
from .frames.periods import YEARS
from .sequences import Sequences


def read_examples(
    X: Any, y: Any, exog: Any, threads: int, separate: bool | None = False
) -> tuple[Sequences, bool]:
    """Training data that is no frame of a series, and whether the outputs are 1-D.

    With `separate`, y is a target of its own even if it is X's next row. With None, so it is if X
    is at rest, which cannot show what y is.
    """
    if y is not None and exog is not None:
        raise ValueError("exog is for a series without y; with y, put regressors in X")
    check_time_order(X)
    if is_dask(X) and separate is False:
        from . import chunks

        return chunks.read(X, y, exog), np.ndim(X if y is None else y) == 1
    data = Sequences.read("X", X, threads)
    if y is None and exog is None:
        return data, data.form == "flat"
    if y is None:
        beside, flat = data.read_exog(exog, threads), data.form == "flat"
        data.exog = beside.rows
    else:
        beside = data.read_beside("y", y, threads)
        flat = np.ndim(y[0]) == 1 if data.several else beside.form == "flat"
        separate = not data.summary[1].any() if separate is None else separate
        if not separate and all(map(_kernels.rows.is_next, data.rows, beside.rows)):
            data.successors = [np.array(own[-1], float) for own in beside.rows]
            return data, flat
        data.targets = beside.rows
    data.known_summary = np.hstack([data.summary, beside.summary])
    return data, flat


@dataclass
class Schema:
    estimator: str
    """Its name, for messages."""
    channels: int
    regressors: int
    targets: int | None
    """The columns of y: 0 if it was the next row, and None if there was no y."""
    flat: bool
    """Whether y, or the series if there was no y, was 1-D."""
    y_names: list[str]
    exog_names: list[str]
    layout: Layout | None = None
    """The names, ids and dates of data that was read as a table."""
    x_names: list[str] = field(default_factory=list)
    """The column names of frames that were not."""

    @classmethod
    def of(
        cls, estimator: str, data: Sequences, flat: bool, X: Any, y: Any, exog: Any, layout: Any
    ) -> "Schema":
        targets = None if y is None else data.targets[0].shape[1] if data.targets else 0
        names = names_of(y), [] if layout else names_of(exog), layout, [] if layout else names_of(X)
        return cls(estimator, data.channels, data.regressors, targets, flat, *names)

    @property
    def is_panel(self) -> bool:
        return self.layout is not None and self.layout.ids is not None

    def read(
        self,
        name: str,
        rows: Any,
        exog: Any,
        extra: Any,
        threads: int,
        ahead: int | None = None,
        as_given: bool = False,
        missing: bool = False,
    ) -> Sequences:
        """Later rows, with regressors that run `extra` rows further.

        Given `ahead`, the rows seen since `fit`, any dates must be the next ones. With `missing`,
        the rows may hold NaN.
        """
        rows, exog = self.plain(rows, exog, ahead, paired=not extra, as_given=as_given, extra=extra)
        data = self.with_exog(self.read_rows(name, rows, threads, missing), exog, extra, threads)
        return data if ahead is None else self._dated(data, ahead)

    def _dated(self, data: Sequences, ahead: int) -> Sequences:
        """Rows that follow a dated series are dated too."""
        if self.layout and self.layout.dated and self.layout.timeline and not data.several:
            data.timeline = self.layout.timeline.moved(ahead + len(data.rows[0]))
        return data

    def read_rows(self, name: str, rows: Any, threads: int, missing: bool = False) -> Sequences:
        data = Sequences.read(name, rows, threads, missing)
        check_channels(name, data.channels, self.channels, self.estimator, data.form == "flat")
        return data

    def with_exog(self, data: Sequences, exog: Any, extra: Any, threads: int) -> Sequences:
        self._check_exog_given(exog is not None)
        if exog is not None:
            data.exog = data.read_exog(exog, threads, extra).rows
            check_channels("exog", data.regressors, self.regressors, self.estimator)
        return data

    def read_examples(self, X: Any, y: Any, exog: Any, threads: int, ahead: int) -> Sequences:
        """More training data, of the same kind as the first."""
        X, exog = self.plain(X, exog, ahead, paired=True, as_given=y is not None)
        X = as_numbers("X", X) if is_dask(X) else X
        data, _ = read_examples(X, self.plain_y(y), exog, threads, bool(self.targets))
        check_channels("X", data.channels, self.channels, self.estimator)
        self.check_regressors(exog is not None, data.regressors)
        if (data.targets[0].shape[1] if data.targets else 0) != (self.targets or 0):
            wanted = f"have {self.targets} columns" if self.targets else "be the next row of X"
            raise ValueError(f"y must {wanted}, as in the first chunk")
        return self._dated(data, ahead)

    def plain(
        self,
        rows: Any,
        exog: Any,
        ahead: int | None = None,
        paired: bool = False,
        as_given: bool = False,
        extra: int = 1,
    ) -> tuple[Any, Any]:
        """A frame's values in the training order, and its own regressors followed by `exog`.

        If `paired`, `exog` is for those rows alone, and is matched to them as in `fit`. With
        `as_given`, the caller pairs something with the rows, so they must not need sorting.
        After a frame's own regressors, a scalar `exog` lasts for `extra` rows.
        """
        rows, exog = by_name("X", rows, self.x_names), self.needed(exog)
        if paired and self.layout and is_frame(rows):
            return frames.read_following(self.layout, rows, exog, ahead, as_given)
        if exog is not None and self.layout and (self.layout.categories or is_frame(exog)):
            exog = frames.read_regressors(self.layout, repeated(exog, extra))
        else:
            exog = by_name("exog", exog, self.exog_names)
        if not is_frame(rows):
            return rows, exog
        if not self.layout:
            check_time_order(rows)
            return rows, exog
        as_given = as_given or exog is not None
        values, own = frames.read_following(self.layout, rows, None, ahead, as_given)
        if own is None or exog is None:
            return values, exog if own is None else own
        later = as_numbers("exog", repeated(exog, extra))
        return values, np.vstack([own, later.reshape(-1, own.shape[1])])

    def needed(self, exog: Any) -> Any:
        """`exog`, or None if training left out all its columns."""
        if not self.regressors and self.layout and self.layout.unused and is_frame(exog):
            names = column_names(exog) if hasattr(exog, "columns") else [getattr(exog, "name", "")]
            if self.layout.unused.keys() & set(map(str, names)):
                return None
        return exog

    def plain_y(self, y: Any) -> Any:
        return by_name("y", y, self.y_names)

    def read_future(self, exog: Any, horizon: int, layout: Layout | None, ahead: int) -> Future:
        """The regressors of the `horizon` rows that come `ahead` rows after those of `layout`."""
        self._check_exog_given((exog := self.needed(exog)) is not None)
        if exog is None:
            return None
        if not layout:
            return self.with_exog(_NO_ROWS.cut(0, 0), self.plain(None, exog)[1], horizon, 1).exog
        future = frames.read_future(layout, exog, horizon, ahead)
        check_channels("exog", future.shape[2], self.regressors, self.estimator)
        return list(future)

    def read_history(
        self, history: Any, exog: Any, horizon: int, fill: bool
    ) -> tuple[Table, Future]:
        """A history with dates or ids, and the regressors that follow it."""
        table, exog = frames.read_history(self.layout, history, self.needed(exog), horizon, fill)
        check_channels("history", table.values.shape[1], self.channels, self.estimator)
        future = self.read_future(exog, horizon, table.layout, 0)
        self.check_regressors(table.exog is not None, table.sequences.regressors)
        return table, future

    def shaped(self, forecasts: Array, given: Sequences | None) -> Array:
        """(sequences, steps, outputs) with the axes that the data had."""
        if given is not None and given.several:
            return forecasts
        return forecasts[0, :, 0] if self.is_flat(given) else forecasts[0]

    def is_flat(self, given: Sequences | None) -> bool:
        return self.flat if given is None or self.targets is not None else given.form == "flat"

    def check_regressors(self, given: bool, count: int) -> None:
        self._check_exog_given(given)
        check_channels("exog", count, self.regressors, self.estimator)

    def _check_exog_given(self, given: bool) -> None:
        if given and not self.regressors:
            raise ValueError("the model was fitted without exog")
        if not given and self.regressors:
            raise ValueError("the model was fitted with exog, so it needs exog here too")

    def to_state(self) -> State:
        return asdict(self)

    @classmethod
    def from_state(cls, state: State) -> "Schema":
        state["layout"] = state["layout"] and Layout.from_state(state["layout"])
        return cls(**state)


_NO_ROWS = Sequences([np.empty((0, 1))])


def with_holes(table: Table) -> tuple[Sequences, frames.DataReport]:
    """A filled table's series with NaN where they were filled, and what is left to report."""
    data, report = table.sequences, table.report
    if table.observed is None:
        return data, report
    data = replace(
        data, rows=table.split(table.given), known_summary=data.summary, has_missing=True
    )
    return data, report if data.exog else replace(report, gaps={}, missing={})


def check_time_order(rows: Any) -> None:
    """Rows that are paired with others as they come must be in the order of their dates."""
    index: Any = getattr(rows, "index", None)
    if not hasattr(index, "is_monotonic_increasing"):
        return
    is_years = index.dtype.kind in "iu" and index.is_monotonic_decreasing and len(index) > 2
    is_years = is_years and int(index[0]) in YEARS and int(index[-1]) in YEARS
    if (is_years or hasattr(index, "to_period")) and not index.is_monotonic_increasing:
        raise ValueError("the rows of X are not in time order; sort X, and y or exog, by date")
