"""The base of every forecaster: frames, future dates and intervals around an array-level core."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from . import _kernels
from ._checks import Array, as_numbers, check_int, check_size
from ._kinds import is_frame, is_panel
from .intervals import Bounds, check_levels, half_widths, rolling_errors, seeded_clone
from .persistence import Saveable

if TYPE_CHECKING:
    from .frames import Layout

_TAIL_ROWS, _TAIL_VALUES, _MIN_TAIL_ROWS = 8192, 1 << 17, 1024


class Forecaster(Saveable, BaseEstimator):
    """Gives a subclass `forecast`. The subclass writes `_forecast` and calls these hooks:

        def fit(self, X, y=None, *, exog=None):
            if y is None and self._fit_in_groups(X, exog):  # a panel or a Dask panel
                return self
            series, exog, layout = self._read(X, exog)  # only without y
            ...                                         # train; raising changes nothing here
            self._remember(layout, series, exog)        # as 2-D arrays; after fit(X, y), just None
            return self

        def update(self, rows, exog=None):              # and partial_fit, once fitted
            rows, own_exog = self._read_more(rows)
            ...
            self._rows_appended += len(rows)            # step: self._rows_appended += 1

    Intervals call `fit(series)`, or `fit(series, exog=exog)`, on a clone, then its `_forecast`
    with a batch of histories. A subclass with bounds of its own overrides `_bounds`.

    A subclass that fits whole panels itself, and fills gaps, sets `_fits_panels = True`. Then
    `_read` gives a `frames.Panel` for any data, arrays too, and `fit` ends with

        self.report_ = panel.report
        self._remember(panel.layout)
        panel.report.warn()

    Its `_forecast` and `_bounds` get None or a `Panel` as `history`, which holds the history's own
    regressors, and the horizon's regressors as (series, horizon, regressors). They return values of
    shape (series, horizon, channels); a last axis of length 1 may be left out.
    """

    _fits_panels = False
    _layout: "Layout | None" = None
    _tail: tuple[Array, Array | None] | None = None
    _groups: "Forecaster | None" = None
    _rows_appended: int
    """Rows given since `fit`: the future dates start this much later."""

    def forecast(
        self, horizon: int, *, history: Any = None, exog: Any = None, level: Any = None
    ) -> Any:
        """The next `horizon` rows, as the kind of data that the model was given.

        Parameters
        ----------
        history
            Rows to follow in place of the training data. A (batch, rows, channels) array or a
            list of 2-D arrays gives (batch, horizon, channels).
        exog
            The regressors for the horizon's rows. With `history`, those for its rows come first,
            unless it is a long frame that holds its own.
        level
            A percentage or several, such as `[80, 95]`. A frame gains columns such as
            `forecast-lo-80` and `forecast-hi-80`; in place of an array comes a dict with those
            keys and `forecast`.
        """
        if "_rows_appended" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        horizon, levels = check_int("horizon", horizon), check_levels(level)
        check_size("the forecast", horizon * (1 + 2 * len(levels)))
        if self._groups is not None:
            return self._groups.forecast(horizon, history=history, exog=exog, level=levels)

        history, exog, layout, ahead = self._read_request(horizon, history, exog)
        point = self._forecast(horizon, history, exog)
        parts = {"": point}
        if levels:
            bounds = self._bounds(point, horizon, history, exog, levels)
            for each, (low, high) in zip(levels, bounds, strict=True):
                parts |= {f"-lo-{each:.10g}": low, f"-hi-{each:.10g}": high}
        if layout:
            return layout.write(parts, ahead)
        return {f"forecast{suffix}": part for suffix, part in parts.items()} if levels else point

    def _forecast(self, horizon: int, history: Any, exog: Any) -> Array:
        """The forecast from plain data, which the subclass still has to check.

        `history` is None, (rows,), (rows, channels), (batch, rows, channels) or a list of 2-D
        arrays. `exog` is None or covers the history's rows, if any, and then the horizon's; for a
        batch it is a batch too. The result is (horizon,) for 1-D data, (horizon, channels) for 2-D
        data and (batch, horizon, channels) for a batch.
        """
        raise NotImplementedError

    def _bounds(
        self, point: Array, horizon: int, history: Any, exog: Any, levels: list[float]
    ) -> Bounds:
        """A (lower, upper) pair shaped like `point` for each of the rising percentages `levels`."""
        if self._tail is None:
            raise ValueError("intervals need a model that was fitted on a series, without y")

        def fit(series: Array, exog: Array | None) -> Any:
            twin = seeded_clone(self)
            return twin.fit(series) if exog is None else twin.fit(series, exog=exog)

        widths = half_widths(rolling_errors(fit, *self._tail, horizon), horizon, levels)
        widths = widths[..., 0] if point.ndim == 1 else widths
        return [(point - width, point + width) for width in widths]

    def _read(
        self, data: Any, exog: Any = None, name: str = "the series"
    ) -> tuple[Any, Any, "Layout | None"]:
        """Plain data, plain regressors and the layout to hand to `_remember`.

        Anything but a frame passes through untouched and unchecked, with no layout. A frame comes
        back in time order as float64, 1-D if it was a series; a NaN or a gap is a ValueError.
        """
        if not (is_frame(data) or self._fits_panels):
            return data, exog, None
        from . import frames

        panel = frames.read(data, exog, fill=self._fits_panels, name=name)
        if self._fits_panels:
            return panel, panel.exog, panel.layout
        if panel.layout.ids is not None:
            raise ValueError(f"{name} is a panel, where one series is expected")
        values = panel.values if panel.layout.kind == "wide" else panel.values[:, 0]
        return values, panel.exog, panel.layout

    def _read_more(self, rows: Any, follows: bool = True) -> tuple[Any, Any]:
        """The values and regressors of later rows. With `follows`, any dates must come next."""
        if not is_frame(rows):
            return rows, None
        from . import frames

        rows = frames.in_training_order(self._layout, rows)
        return frames.read_following(self._layout if follows else None, rows, self._rows_appended)

    def _one_row(self, row: Any, channels: int) -> Any:
        """The argument of `step` as a table."""
        if not is_frame(row) or (len(row.shape) == 1 and not hasattr(row, "iloc")):
            return as_numbers("row", row).reshape(1, -1)
        # A row of a pandas frame holds the column names in its index.
        row = row.to_frame().T if len(row.shape) == 1 and channels > 1 else row
        if len(row) != 1:
            raise ValueError(f"step takes one row, but got {len(row)}; use update for more")
        return row

    def _remember(self, layout: "Layout | None", series: Any = None, exog: Any = None) -> None:
        """Call once a fit has succeeded, with 2-D arrays. Copies their last rows, for intervals."""
        self._tail = None if series is None else _tail_of(series, exog)
        self._layout, self._rows_appended, self._groups = layout, 0, None

    def _remember_more(self, previous: Any, series: Any, exog: Any = None) -> None:
        """Call once `partial_fit` has taken the rows after `previous`. The tail gets no gap."""
        if self._tail is not None and np.array_equal(self._tail[0][-1], previous):
            pairs = zip(self._tail, _tail_of(series, exog), strict=True)
            self._tail = _tail_of(
                *(np.vstack([a, b]) for a, b in pairs if a is not None and b is not None)
            )
        self._rows_appended += len(series)

    def _fit_in_groups(self, data: Any, exog: Any = None) -> bool:
        """If `data` is a panel, fits a clone to each series or Dask partition and returns True."""
        if not is_panel(data):
            return False
        from .frames.groups import ByPartition, BySeries

        on_dask = hasattr(data, "map_partitions")
        if self._fits_panels and not on_dask:
            return False
        groups: Any = (ByPartition if on_dask else BySeries)(clone(self)).fit(data, exog)
        groups.report_.warn()
        for name in vars(self).keys() - vars(groups.model).keys():
            delattr(self, name)
        self._remember(None)
        self._groups, self.report_ = groups, groups.report_
        return True

    def _read_request(
        self, horizon: int, history: Any, exog: Any
    ) -> tuple[Any, Any, "Layout | None", int]:
        """Plain history and regressors, the result's layout, and the rows appended to it."""
        if history is None:
            layout, ahead = self._layout, self._rows_appended
            if layout and exog is not None:
                from . import frames

                exog = frames.read_future(layout, exog, horizon, ahead)
                exog = exog if self._fits_panels else exog[0]
            return None, exog, layout, ahead
        if not (is_frame(history) or self._fits_panels):
            return history, exog, None, 0
        from . import frames

        history = frames.in_training_order(self._layout, history)
        past, exog = frames.split_exog(self._layout, history, exog, horizon)
        history, past, layout = self._read(history, past, "history")
        assert layout
        if layout.timeline and self._layout and self._layout.timeline:
            layout.timeline = layout.timeline.on_timetable_of(self._layout.timeline)
        if self._fits_panels:
            history.report.warn()
        if exog is not None:
            exog = frames.read_future(layout, exog, horizon)
            if not self._fits_panels:
                exog = exog[0] if past is None else np.vstack([past, exog[0]])
        return history, exog, layout, 0


def _tail_of(series: Any, exog: Any = None) -> tuple[Array, Array | None]:
    rows = min(_TAIL_ROWS, max(_MIN_TAIL_ROWS, _TAIL_VALUES // series.shape[1]))
    return _kernels.rows.last(series, rows), None if exog is None else _kernels.rows.last(
        exog, rows
    )
