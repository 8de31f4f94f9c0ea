"""Data given after `fit`, matched to the training data by column name, id and date."""

from typing import Any

import narwhals as nw
import numpy as np

from .._checks import Array, as_series, check_finite
from .._kinds import column_names, is_frame
from .columns import read_table
from .layout import ID, TARGET, TIME, Layout
from .reading import id_numbers, is_list, one_each, read, with_exog
from .table import Table
from .timeline import Ints


def read_future(layout: Layout, exog: Any, horizon: int, ahead: int = 0) -> Array:
    """The regressors for the `horizon` rows to be forecast, as (series, horizon, regressors).

    Columns are matched by name and rows by id and date, where `exog` has them.
    """
    if layout.list_length:
        return _future_of_list(layout, exog, horizon)
    table = read_table("exog", exog, regressors=True, wanted=layout.exog_names)
    if layout.ids is not None and (table.layout.ids is None or table.ticks is None):
        raise ValueError("exog for a panel must be a frame with unique_id, ds and the regressors")
    values = table.values
    if layout.dated and table.ticks is not None:
        values = values[_rows_due(layout, table, ahead + 1 + np.arange(horizon))]
    elif len(values) != horizon:
        raise ValueError(f"exog has {len(values)} rows, but the horizon is {horizon}")
    check_finite("exog", values)
    return values.reshape(layout.count, horizon, -1)


def _future_of_list(layout: Layout, exog: Any, horizon: int) -> Array:
    given = one_each(exog, layout.list_length)
    future = [as_series(f"exog of series {i}", given[int(i)]) for i in layout.labels]
    for i, each in zip(layout.labels, future, strict=True):
        if each.shape != (wanted := (horizon, future[0].shape[1])):
            raise ValueError(
                f"exog of series {i} must have shape {wanted} for the horizon, got {each.shape}"
            )
    return np.array(future)


def _rows_due(layout: Layout, table: Table, steps: Ints) -> Ints:
    """The rows of `table` that lie `steps` after the end of each series of `layout`."""
    assert layout.timeline and table.stamps and table.ticks is not None
    stamps, due = layout.timeline.stamps, layout.timeline.ticks(steps)
    ticks = stamps.convert(table.ticks, table.stamps)
    owners = np.zeros(len(due), np.int64)
    if layout.ids is not None and table.layout.ids is not None:
        owners = id_numbers(layout.ids, table.layout.ids)
    # Each due time seeks the first row of its series that is not too early.
    slack = int(layout.timeline.slack)
    times, ranks = np.unique(np.concatenate([ticks, due.ravel() - slack]), return_inverse=True)
    series, owners = table.series, np.repeat(owners, len(steps))
    keys = series * len(times) + ranks[: len(ticks)]
    found = np.searchsorted(keys, owners * len(times) + ranks[len(ticks) :]).clip(0, len(keys) - 1)
    if (absent := (series[found] != owners) | (np.abs(ticks[found] - due.ravel()) > slack)).any():
        row = int(absent.argmax())
        owner = "" if layout.ids is None else f"series {layout.ids[row // len(steps)]} at "
        raise ValueError(f"exog has no row for {owner}{stamps.label(int(due.flat[row]))}")
    return found


def read_later(layout: Layout, rows: Any, exog: Any) -> Table:
    """Rows with their own regressors and those in `exog`, in the order of training."""
    table, known = read_table("the rows", in_training_order(layout, rows)), layout.exog_names
    if exog is None:
        return table
    table = with_exog(table, exog, [name for name in known if name not in table.layout.exog_names])
    given = table.layout.exog_names
    if table.exog is not None and set(given) == set(known) and len(set(known)) == len(given):
        table.exog = table.exog.take([given.index(name) for name in known], axis=1)
    return table


def read_following(
    layout: Layout, rows: Any, exog: Any, ahead: int | None
) -> tuple[Array, Array | None]:
    """A frame's values and regressors. Given `ahead`, any dates must come next after that many."""
    table = read_later(layout, rows, exog)
    if table.layout.ids is not None:
        raise ValueError("the rows are a panel, but the model was fitted on one series")
    line = layout.timeline
    if ahead is not None and line and layout.dated and table.ticks is not None and table.stamps:
        given = line.stamps.convert(table.ticks, table.stamps)
        due = line.ticks(ahead + 1 + np.arange(len(given)))[0]
        if (wrong := np.abs(given - due) > line.slack).any():
            row = int(wrong.argmax())
            raise ValueError(
                f"the rows must follow those seen: {line.stamps.label(due[row])} is due, "
                f"but row {row} is dated {line.stamps.label(given[row])}"
            )
    return table.values if table.layout.kind == "wide" else table.values[:, 0], table.exog


def read_history(
    layout: Layout | None, history: Any, exog: Any, horizon: int, fill: bool
) -> tuple[Table, Any]:
    """`history` as `read` gives it, and the part of `exog` that is left for the horizon."""
    history = in_training_order(layout, history)
    past, exog = (None, None) if exog is None else _split_exog(layout, history, exog, horizon)
    fitted = layout.timeline if layout else None
    zone = fitted.stamps.zone if fitted else None  # the model has learned the hours of that clock
    table = read(history, past, fill=fill, lists=True, name="history", zone=zone)
    if (line := table.layout.timeline) and fitted:
        line.check_frequency("history", fitted)
        table.layout.timeline = line.on_timetable_of(fitted)
    return table, exog


def in_training_order(layout: Layout | None, data: Any) -> Any:
    """`data` with its columns in the order they had in training, if it has the same ones."""
    if not (layout and layout.library != "numpy" and hasattr(data, "columns")):
        return data
    frame = nw.from_native(data)
    given = frame.collect_schema().names()
    known = layout.names if layout.kind == "wide" else layout.exog_names
    if layout.kind == "long" and known:
        _check_regressor_names(known, frame)
    if not set(known) <= set(given):
        if layout.kind == "wide" and all(isinstance(name, str) for name in [*known, *given]):
            raise ValueError(f"the model was fitted on the columns {known}, but got {given}")
        return data
    if [name for name in given if name in known] == known:
        return data
    others = [name for name in given if name not in known]
    return frame[:, [given.index(name) for name in others + known]].to_native()


def _check_regressor_names(known: list[Any], frame: Any) -> None:
    """A long frame's further columns of numbers are regressors, and none may pass for another."""
    types = frame.collect_schema()
    if TARGET in types and all(isinstance(name, str) for name in known):
        for name in [name for name in types if name not in (ID, TIME, TARGET, *known)]:
            if types[name].is_numeric() or types[name] == nw.Boolean:
                raise ValueError(f"column {name!r} is none of the regressors in training, {known}")


def _split_exog(layout: Layout | None, history: Any, exog: Any, horizon: int) -> tuple[Any, Any]:
    """The regressors for the rows of `history`, unless it holds its own, and for the horizon."""
    if is_list(history):
        pairs = list(zip(map(len, history), one_each(exog, len(history)), strict=True))
        return [each[:rows] for rows, each in pairs], [each[rows:] for rows, each in pairs]
    columns = column_names(history) if is_frame(history) else []
    wanted = layout.exog_names if layout else []
    if TIME in columns and TARGET in columns and all(name in columns for name in wanted):
        return None, exog
    rows = len(history)
    if len(exog) != rows + horizon:
        raise ValueError(
            f"exog must have {rows + horizon} rows, {rows} for the history and then {horizon} "
            f"for the horizon, but has {len(exog)}"
        )
    if not is_frame(exog):
        return exog[:rows], exog[rows:]
    table = read_table("exog", exog, regressors=True, wanted=wanted)
    frame = nw.from_native(exog, allow_series=True)[table.order]
    if isinstance(frame, nw.DataFrame) and set(wanted) <= set(frame.columns) and wanted:
        times = [table.layout.time_name] if table.layout.time_name in frame.columns else []
        frame = frame[:, [frame.columns.index(name) for name in times + wanted]]
    return frame[:rows].to_native(), frame[rows:].to_native()
