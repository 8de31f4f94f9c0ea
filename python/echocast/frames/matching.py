"""Data given after `fit`, matched to the training data by column name, id and date."""

from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._checks import Array, check_finite
from .._kinds import column_names, is_frame, is_scalar, repeated
from .columns import read_exog, read_table
from .layout import TARGET, TIME, Layout
from .reading import id_numbers, is_list, one_each, read, read_rows
from .resampling import averaged
from .table import Table
from .timeline import Ints


def read_future(layout: Layout, exog: Any, horizon: int, ahead: int = 0) -> Array:
    """The regressors for the `horizon` rows to be forecast, as (series, horizon, regressors).

    Columns are matched by name and rows by id and date, where `exog` has them.
    """
    if is_scalar(exog):
        check_finite("exog", values := read_exog(repeated(exog, horizon), layout).values)
        return np.broadcast_to(values, (layout.count, horizon, 1))
    if layout.list_length:
        return _future_of_list(layout, exog, horizon)
    table = read_exog(exog, layout)
    if layout.ids is not None and (table.layout.ids is None or table.ticks is None):
        raise ValueError("exog for a panel must be a frame with unique_id, ds and the regressors")
    values = table.values
    if layout.dated and table.ticks is not None:
        values = _values_due(layout, table, ahead + 1 + np.arange(horizon))
    elif len(values) != horizon:
        raise ValueError(f"exog has {len(values)} rows, but the horizon is {horizon}")
    check_finite("exog", values)
    table.report.warn()
    return values.reshape(layout.count, horizon, -1)


def read_regressors(layout: Layout, exog: Any) -> Array:
    """The regressors of training from `exog`, in time order if it has times."""
    table = read_exog(exog, layout)
    table.report.warn()
    return table.values


def _future_of_list(layout: Layout, exog: Any, horizon: int) -> Array:
    given = one_each(exog, layout.list_length)
    future = [read_exog(given[int(i)], layout).values for i in layout.labels]
    for i, each in zip(layout.labels, future, strict=True):
        if each.shape != (wanted := (horizon, future[0].shape[1])):
            raise ValueError(
                f"exog of series {i} must have shape {wanted} for the horizon, got {each.shape}"
            )
        check_finite(f"exog of series {i}", each)
    return np.array(future)


def _values_due(layout: Layout, table: Table, steps: Ints) -> Array:
    """The values of `table` that lie `steps` after the end of each series of `layout`."""
    assert layout.timeline and table.stamps and table.ticks is not None
    stamps, due = layout.timeline.stamps, layout.timeline.ticks(steps).ravel()
    table = replace(table, ticks=stamps.convert(table.ticks, table.stamps), stamps=stamps)
    table, owners = averaged("exog", table, layout.resample), np.zeros(layout.count, np.int64)
    assert table.ticks is not None
    if layout.ids is not None and table.layout.ids is not None:
        owners = id_numbers(layout.ids, table.layout.ids)
    owners = np.repeat(owners, len(steps))
    found, absent = table.rows_at(owners, due, int(layout.timeline.slack))
    values = table.values[found]
    if layout.resample:  # an empty interval between two others gets the line between them
        inside = absent & (table.series[found] == owners) & (found > table.offsets[owners])
        inside &= table.ticks[found] > due
        after = found[inside]
        share = (table.ticks[after] - due[inside]) / (table.ticks[after] - table.ticks[after - 1])
        values[inside] += share[:, None] * (table.values[after - 1] - table.values[after])
        absent &= ~inside
    if absent.any():
        row = int(absent.argmax())
        owner = "" if layout.ids is None else f"series {layout.ids[row // len(steps)]} at "
        raise ValueError(f"exog has no row for {owner}{stamps.label(int(due[row]))}")
    replace(table.report, unused={}).warn()
    return values


def read_later(layout: Layout, rows: Any, exog: Any) -> Table:
    """Rows with their own regressors and those in `exog`, in the order of training."""
    return read_rows("the rows", in_training_order(layout, rows), exog, None, layout)


def read_following(
    layout: Layout, rows: Any, exog: Any, ahead: int | None, as_given: bool = False
) -> tuple[Array, Array | None]:
    """A frame's values and regressors. Given `ahead`, any dates must come next after that many.

    With `as_given` something goes row for row with the frame, so its rows must stay as they are.
    """
    table = read_later(layout, rows, exog)
    if table.layout.ids is not None:
        raise ValueError("the rows are a panel, but the model was fitted on one series")
    if as_given and (table.report.repeats or not isinstance(table.order, slice)):
        raise ValueError(
            "the rows of X are not in time order, or repeat a time; sort X, and y or exog, by date"
        )
    line = layout.timeline
    if line and layout.dated and table.ticks is not None and table.stamps:
        given = line.stamps.convert(table.ticks, table.stamps)
        if ahead is not None:
            due = line.ticks(ahead + 1 + np.arange(len(given)))[0]
            if (wrong := np.abs(given - due) > line.slack).any():
                row = int(wrong.argmax())
                raise ValueError(
                    f"the rows must follow those seen: {line.stamps.label(due[row])} is due, "
                    f"but row {row} is dated {line.stamps.label(given[row])}"
                )
        elif (wrong := np.diff(line.steps_to(given)) > 1).any():
            before, after = map(line.stamps.label, given[wrong.argmax() :][:2])
            raise ValueError(f"the rows have a gap between {before} and {after}; fill it")
    table.report.warn()
    return table.values if table.layout.kind == "wide" else table.values[:, 0], table.exog


def read_history(
    layout: Layout | None, history: Any, exog: Any, horizon: int, fill: bool
) -> tuple[Table, Any]:
    """`history` as `read` gives it, and the part of `exog` that is left for the horizon."""
    history = in_training_order(layout, history)
    past, exog = (None, None) if exog is None else _split_exog(layout, history, exog, horizon)
    fitted = layout.timeline if layout else None
    table = read(history, past, fill=fill, lists=True, name="history", fitted=layout)
    if layout:  # the future regressors are matched to this layout
        table.layout.unused |= layout.unused
    if (line := table.layout.timeline) and fitted:
        line.check_frequency("history", fitted)
        table.layout.timeline = line.on_timetable_of(fitted)
    return table, exog


def in_training_order(layout: Layout | None, data: Any) -> Any:
    """`data` with its columns in the order they had in training, if it has the same ones."""
    if not (layout and layout.library != "numpy" and layout.kind == "wide"):
        return data
    if not hasattr(data, "columns"):
        return data
    frame = nw.from_native(data)
    given, known = frame.collect_schema().names(), layout.names
    if not set(known) <= set(given):
        if all(isinstance(name, str) for name in [*known, *given]):
            raise ValueError(f"the model was fitted on the columns {known}, but got {given}")
        return data
    if [name for name in given if name in known] == known:
        return data
    others = [name for name in given if name not in known]
    return frame[:, [given.index(name) for name in others + known]].to_native()


def _split_exog(layout: Layout | None, history: Any, exog: Any, horizon: int) -> tuple[Any, Any]:
    """The regressors for the rows of `history`, unless it holds its own, and for the horizon."""
    if is_list(history) and not is_scalar(exog):
        pairs = list(zip(map(len, history), one_each(exog, len(history)), strict=True))
        return [each[:rows] for rows, each in pairs], [each[rows:] for rows, each in pairs]
    columns = column_names(history) if is_frame(history) else []
    wanted = layout.exog_names if layout else []
    if TIME in columns and TARGET in columns and all(name in columns for name in wanted):
        return None, exog
    if is_scalar(exog):
        return exog, exog
    rows, table = len(history), read_exog(exog, layout) if is_frame(exog) else None
    if table and table.ticks is not None and read_table("history", history, layout).stamps:
        return exog, exog  # each takes the dates that it needs
    if len(exog) != rows + horizon:
        raise ValueError(
            f"exog must have {rows + horizon} rows, {rows} for the history and then {horizon} "
            f"for the horizon, but has {len(exog)}"
        )
    if not table:
        return exog[:rows], exog[rows:]
    frame = nw.from_native(exog, allow_series=True)[table.order]
    return frame[:rows].to_native(), frame[rows:].to_native()
