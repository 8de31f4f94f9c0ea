"""Which columns of a frame are the ids, the times, the values and the regressors."""

import re
from numbers import Number
from typing import Any

import narwhals as nw
import numpy as np

from .._checks import Array, as_numbers
from .._kinds import is_frame
from .layout import ID, TARGET, TIME, Layout
from .stamps import Ints, Stamps, holds_dates, read_stamps, refuse_nulls
from .table import Table, note, offsets_of, some
from .timeline import Timeline, infer

_LOCAL_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}\b")


def read_table(
    name: str, data: Any, *, regressors: bool = False, wanted: list[Any] | None = None
) -> Table:
    """The columns of `data`, sorted by series and time.

    With `regressors` no column is `y`; `wanted` picks some by name.
    """
    if not is_frame(data):
        return _read_array(name, data)
    frame, series_name = _as_frame(data)
    if not len(frame):
        raise ValueError(f"{name} has no rows")
    columns = {column: frame.get_column(column) for column in frame.columns}
    layout = Layout(str(frame.implementation), "wide")
    if ID in columns and not (TIME in columns and (TARGET in columns or regressors)):
        raise ValueError(f"a panel needs the columns unique_id, ds and y, got {frame.columns}")

    series = _read_ids(columns.pop(ID), layout) if ID in columns else np.zeros(len(frame), np.int64)
    table = Table(np.empty(0), offsets_of(np.bincount(series)), None, layout)
    _read_times(frame, columns, table)
    if layout.time_name == TIME and not layout.time_in_index and TARGET in columns:
        if not regressors:
            layout.kind = "long"
        # Text beside a long frame, such as a region's name, describes the series.
        columns = {key: c for key, c in columns.items() if key == TARGET or _is_numeric(c)}
    if layout.kind == "long":
        extra, columns = columns, {TARGET: columns.pop(TARGET)}
        layout.exog_names = list(extra)
        table.exog = _read_numbers(name, extra) if extra else None
    elif series_name:
        layout.kind = "series"
    elif wanted and all(isinstance(key, str) for key in [*wanted, *columns]):
        if lacking := [key for key in wanted if key not in columns]:
            raise ValueError(f"{name} lacks the columns {lacking}")
        columns = {key: columns[key] for key in wanted}
    if not columns:
        raise ValueError(f"{name} has no column of values")
    layout.names = [_plain(key) for key in series_name or columns]
    table.values = _read_numbers(name, columns)
    if table.ticks is not None and not isinstance(order := _time_order(table, series), slice):
        ticks, table = table.ticks[order], table.take(order, np.diff(table.offsets))
        table.ticks, table.order = ticks, order
    return table


def _time_order(table: Table, series: Ints) -> Ints | slice:
    """The rows by series and time. Duplicates are an error."""
    assert table.ticks is not None and table.stamps
    ticks = table.ticks
    later = (series[1:] == series[:-1]) & (ticks[1:] > ticks[:-1])
    if (later | (series[1:] > series[:-1])).all():
        return slice(None)
    order = np.lexsort([ticks, series])
    series, ticks = series[order], ticks[order]
    repeats = (series[1:] == series[:-1]) & (ticks[1:] == ticks[:-1])
    if repeats.any():
        rows, ids = np.flatnonzero(np.diff(repeats, prepend=False) & repeats), table.layout.ids
        labels = (
            table.stamps.label(ticks[row]) + ("" if ids is None else f" in {ids[series[row]]}")
            for row in rows
        )
        advice = "; if a column names several series, call it unique_id" * (ids is None)
        raise ValueError(f"duplicate timestamps: {some(labels, len(rows))}{advice}")
    return order


def _read_array(name: str, data: Any) -> Table:
    array = as_numbers(name, data)
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(f"{name} must have shape (rows,) or (rows, channels), got {array.shape}")
    values = np.ascontiguousarray(array.reshape(len(array), -1), dtype=np.float64)
    layout = Layout("numpy", "series" if array.ndim == 1 else "wide", list(range(values.shape[1])))
    return Table(values, np.array([0, len(values)]), None, layout)


def _as_frame(data: Any) -> tuple[nw.DataFrame[Any], list[Any]]:
    """`data` as a frame in memory, and the name in a list if it was a series."""
    if hasattr(data, "map_partitions"):
        data = data.compute()
    levels = getattr(getattr(data, "index", None), "names", ())
    if ID in levels or (TIME in levels and ID in getattr(data, "columns", ())):
        data = data.reset_index()
    frame = nw.from_native(data, allow_series=True)
    if isinstance(frame, nw.Series):
        return frame.alias("values").to_frame(), [frame.name]
    return frame.collect() if isinstance(frame, nw.LazyFrame) else frame, []


def _plain(label: Any) -> Any:
    """A column label that can be saved."""
    if isinstance(label, tuple):
        return tuple(map(_plain, label))
    return (
        label if label is None or isinstance(label, str | int | float | np.number) else str(label)
    )


def _read_ids(ids: nw.Series[Any], layout: Layout) -> Ints:
    refuse_nulls(ID, ids)
    if ids.implementation.is_pandas():
        native = ids.to_native()
        if native.dtype.name == "category":
            layout.id_categories = np.asarray(native.cat.categories)
            layout.id_ordered = bool(native.cat.ordered)
        numbers, names = native.factorize(sort=True)
        layout.ids = np.asarray(names)
        if names.dtype == object and len(set(map(str, names))) < len(names):
            raise ValueError("unique_id holds the same id both as a number and as text")
        return numbers.astype(np.int64)
    if isinstance(ids.dtype, nw.Enum):
        layout.id_categories, layout.id_ordered = np.array(ids.dtype.categories, object), True
    elif ids.dtype == nw.Categorical:
        layout.id_categories = np.empty(0, object)
    ids = ids.cast(nw.String) if layout.id_categories is not None else ids
    layout.ids = ids.unique().sort().to_numpy()
    return ids.rank("dense").to_numpy().astype(np.int64) - 1


def _read_times(frame: nw.DataFrame[Any], columns: dict[Any, nw.Series[Any]], table: Table) -> None:
    """Takes the time column out of `columns`, or else reads a pandas index."""
    layout, index = table.layout, nw.maybe_get_index(frame)
    dated = [TIME] if TIME in columns else [key for key in columns if holds_dates(columns[key])]
    if len(dated) > 1:
        raise ValueError(f"the columns {dated} all hold dates; keep one")
    if dated:
        layout.time_name = _plain(dated[0])
        table.ticks, table.stamps = read_stamps(f"column {dated[0]!r}", columns.pop(dated[0]))
    elif index is not None:
        layout.time_name, layout.time_in_index = _plain(index.name), True
        if index.nlevels > 1:
            _refuse_stacked(index)
        elif index.dtype.kind not in "iuf" and holds_dates(labels := _labels(index)):
            table.ticks, table.stamps = read_stamps("the index", labels)
            return
        elif isinstance(first := index[0], str) and _LOCAL_DATE.match(first):
            note(
                f"the index holds text such as {first!r}, so the rows are taken in the order "
                "given; convert it with pandas.to_datetime to use the dates"
            )
        # Row numbers say nothing of time, so they are continued but never sorted or filled.
        layout.timeline = _continued(index)


def _labels(index: Any) -> nw.Series[Any]:
    return nw.from_native(index.to_series(), series_only=True)


def _refuse_stacked(index: Any) -> None:
    """Several series under one MultiIndex would pass for one long series."""
    for number, level in enumerate(index.levels):
        if holds_dates(_labels(level)) and index.get_level_values(number).has_duplicates:
            raise ValueError(
                f"the index levels {list(index.names)} repeat their dates; for a panel name them "
                "unique_id and ds, and for one series join them into one index of times"
            )


def _continued(index: Any) -> Timeline:
    """The steps of an index of evenly rising numbers, or else row numbers after its own."""
    if index.dtype.kind in "iuf" and index.is_monotonic_increasing and np.isfinite(index).all():
        ticks, stamps = read_stamps("the index", _labels(index))
        if (np.diff(ticks) > 0).all():
            timeline, hops = infer(ticks, np.array([0, len(ticks)]), stamps)
            if (hops == 1).all():
                return timeline
    last = int(index.max()) if index.dtype.kind in "iu" else len(index) - 1
    return Timeline(Stamps("pandas", "int64"), np.array([last]), 1)


def _is_numeric(column: nw.Series[Any]) -> bool:
    if column.dtype == nw.Object and column.implementation.is_pandas():
        return isinstance(next(iter(column.to_native().dropna()), None), Number)
    return column.dtype.is_numeric() or column.dtype == nw.Boolean


def _read_numbers(name: str, columns: dict[Any, nw.Series[Any]]) -> Array:
    values = np.empty((len(next(iter(columns.values()))), len(columns)))
    for number, (key, column) in enumerate(columns.items()):
        if column.implementation.is_pandas():
            native = column.to_native()
            plain = isinstance(native.dtype, np.dtype) and native.dtype != object
            array = native.to_numpy() if plain else native.to_numpy(object, na_value=np.nan)
        else:
            array = (column.cast(nw.Float64) if _is_numeric(column) else column).to_numpy()
        values[:, number] = as_numbers(f"column {key!r} of {name}", array)
    return values
