"""Which columns of a frame are the ids, the times, the values and the regressors."""

import re
from contextlib import suppress
from numbers import Integral
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._checks import as_numbers
from .._kinds import is_frame
from . import regressors
from .layout import ID, TARGET, TIME, Layout
from .periods import YEARS, find_spelling
from .regressors import Columns, first_value, holds_numbers, is_numeric, read_numbers
from .stamps import Ints, Stamps, holds_dates, read_stamps, refuse_nulls
from .table import Table, note, offsets_of
from .timeline import Timeline, infer

_LOCAL_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}\b")
_TELLING_REPEATS = 10
"""Fewer repeated times may differ in a flag or a status by chance."""


def read_table(name: str, data: Any, fitted: Layout | None = None, *, wide: bool = False) -> Table:
    """The values and regressors of `data`, sorted by series and time. Times may repeat.

    Later data is read as that of `fitted` was. With `wide`, `y` is a column like any other.
    """
    if not is_frame(data):
        return _read_array(name, data)
    table, columns, series = _open(name, data, fitted, needs_target=not wide)
    layout, given = table.layout, dict(columns)
    if layout.time_name == TIME and not layout.time_in_index and TARGET in columns and not wide:
        layout.kind, extra, columns = "long", columns, {TARGET: columns.pop(TARGET)}
        if fitted:
            extra = _own_regressors(extra, fitted, layout)
        else:
            extra = regressors.choose(extra, series, layout, with_text=False)
        layout.exog_names = list(extra)
        table.exog = regressors.encode(name, extra, layout.categories) if extra else None
    elif len(columns) > 1 and any(map(holds_numbers, columns.values())):
        # Dates that were not read must not be dropped: the rows may be in any order.
        for key, column in list(columns.items()):
            if not holds_numbers(column) and not _LOCAL_DATE.match(str(first_value(column))):
                layout.unused[str(key)] = "it holds no numbers"
                del columns[key]
    layout.names, table.values = list(columns), read_numbers(name, columns)
    table = _finished(table, series, fitted)
    if layout.ids is None and len(given) > 1:
        _refuse_unnamed_ids(table, given)
    return table


def read_exog(data: Any, fitted: Layout | None = None, wanted: list[Any] | None = None) -> Table:
    """Regressors, as the values of a table: any, or those of `fitted` that are `wanted`."""
    if not is_frame(data):
        if fitted and fitted.categories:
            raise ValueError(f"exog must be a frame, as {list(fitted.categories)} hold categories")
        table = _read_array("exog", data)
        table.layout.exog_names = table.layout.names
        return table
    table, columns, series = _open("exog", data, fitted, needs_target=False)
    layout = table.layout
    if fitted and fitted.exog_names:
        wanted, layout.categories = wanted or fitted.exog_names, fitted.categories
        if not (lacking := [key for key in wanted if key not in columns]):
            for key in [key for key in columns if key not in (TARGET, *fitted.exog_names)]:
                layout.unused[str(key)] = "it was no regressor in training"
            columns = {key: columns[key] for key in wanted}
        elif layout.kind != "series" and all(isinstance(key, str) for key in [*wanted, *columns]):
            raise ValueError(f"exog lacks the columns {lacking}")
        elif len(columns) == len(wanted):  # one side has no names
            columns = dict(zip(wanted, columns.values(), strict=True))
    else:
        columns = regressors.choose(columns, series, layout, with_text=True)
    layout.exog_names, table.values = list(columns), np.empty((len(series), 0))
    if columns:
        table.values = regressors.encode("exog", columns, layout.categories)
    return _finished(table, series, fitted)


def _open(
    name: str, data: Any, fitted: Layout | None, needs_target: bool
) -> tuple[Table, Columns, Ints]:
    """A table with the ids and times of a frame, its other columns, and each row's series."""
    frame, series_name = _as_frame(data)
    if not len(frame):
        raise ValueError(f"{name} has no rows")
    columns = {_plain(key): frame.get_column(key) for key in frame.columns}
    layout = Layout(str(frame.implementation), "series" if series_name else "wide")
    if ID in columns and not (TIME in columns and (TARGET in columns or not needs_target)):
        raise ValueError(f"a panel needs the columns unique_id, ds and y, got {frame.columns}")
    series = _read_ids(columns.pop(ID), layout) if ID in columns else np.zeros(len(frame), np.int64)
    table = Table(np.empty(0), offsets_of(np.bincount(series)), None, layout)
    _read_times(frame, columns, table, fitted)
    if not columns:
        raise ValueError(f"{name} has no column of values")
    return table, {_plain(series_name[0]): columns["values"]} if series_name else columns, series


def _finished(table: Table, series: Ints, fitted: Layout | None) -> Table:
    """Sorted, and with a report of the unused columns that training did not name already."""
    named = fitted.unused if fitted else {}
    table.report.unused = {key: why for key, why in table.layout.unused.items() if key not in named}
    return table.in_time_order(series)


def _refuse_unnamed_ids(table: Table, columns: Columns) -> None:
    """A column of a few labels that tells apart all rows of the same time names the series."""
    if table.ticks is None or not table.stamps or not (table.ticks[1:] == table.ticks[:-1]).any():
        return
    times, ranks, counts = np.unique(table.ticks, return_inverse=True, return_counts=True)
    repeated = times[counts > 1]
    is_clock_change = 24 * int(np.ptp(repeated)) < table.stamps.per_day
    if len(repeated) < _TELLING_REPEATS or is_clock_change:
        return
    for key, column in columns.items():
        if key != TARGET and isinstance(first_value(column), str | Integral):
            codes, labels = regressors.distinct(column)
            pairs = np.sort(ranks * len(labels) + codes[table.order])
            if len(labels) <= 2 * counts.max() and np.diff(pairs).all():
                raise ValueError(
                    f"the times repeat, once for each value of column {key!r}; if it names the "
                    "series, call it unique_id, and to average them, drop it"
                )


def _own_regressors(columns: Columns, fitted: Layout, layout: Layout) -> Columns:
    """Those of a later long frame, in the order of training. None may pass for another."""
    known, layout.categories = fitted.exog_names, fitted.categories
    own = {key: columns[key] for key in known if key in columns}
    for key, column in columns.items():
        if key in own or str(key) in fitted.unused:
            continue
        if not is_numeric(column):
            layout.unused[str(key)] = "it was no regressor in training"
        elif known and all(isinstance(name, str) for name in known):
            raise ValueError(f"column {key!r} is none of the regressors in training, {known}")
        else:
            own[key] = column
    return own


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
    if hasattr(data, "column_names"):  # Arrow cannot sort or pick the rows of text views
        for number, column in enumerate(data.schema):
            if column.type == "string_view":
                data = data.set_column(number, column.name, data[number].cast("large_string"))
    if levels and data.ndim == 1:  # pandas does this far sooner than narwhals
        return nw.from_native(data.to_frame("values")), [data.name]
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
    if ids.implementation.is_pandas():
        native = ids.to_native()
        if native.dtype.name == "category":
            layout.id_categories = np.asarray(native.cat.categories)
            layout.id_ordered = bool(native.cat.ordered)
        numbers, names = _factorized(native)
        if numbers.min() < 0:
            refuse_nulls(ID, ids)
        layout.ids = np.asarray(names)
        if names.dtype == object and len(set(map(str, names))) < len(names):
            raise ValueError("unique_id holds the same id both as a number and as text")
        return numbers.astype(np.int64, copy=False)
    refuse_nulls(ID, ids)
    if isinstance(ids.dtype, nw.Enum):
        layout.id_categories, layout.id_ordered = np.array(ids.dtype.categories, object), True
    elif ids.dtype == nw.Categorical:
        layout.id_categories = np.empty(0, object)
    ids = ids.cast(nw.String) if layout.id_categories is not None else ids
    layout.ids = ids.unique().sort().to_numpy()
    return ids.rank("dense").to_numpy().astype(np.int64) - 1


def _factorized(ids: Any) -> tuple[Ints, Any]:
    """pandas' `factorize`. Hashing is slow, so a run of one id is hashed once."""
    is_coded = ids.dtype.name == "category"
    if (is_coded or isinstance(ids.dtype, np.dtype)) and len(ids) > 1:
        values = ids.array.codes if is_coded else ids.to_numpy()
        with suppress(TypeError):  # pandas' NA cannot be compared
            starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
            numbers, names = ids.iloc[starts].factorize(sort=True)
            return numbers.repeat(np.diff(starts, append=len(values))), names
    return ids.factorize(sort=True)


def _read_times(
    frame: nw.DataFrame[Any], columns: Columns, table: Table, fitted: Layout | None
) -> None:
    """Takes the time column out of `columns`, or else reads a pandas index."""
    layout, index = table.layout, nw.maybe_get_index(frame)
    dated = [TIME] if TIME in columns else [key for key in columns if holds_dates(columns[key])]
    if TIME not in columns and (durations := [k for k in dated if columns[k].dtype == nw.Duration]):
        has_dates = len(durations) < len(dated) or hasattr(index, "year")
        dated = [key for key in dated if not (has_dates and key in durations)]
    if len(dated) > 1:
        raise ValueError(f"the columns {dated} all hold dates; keep one")
    if dated:
        layout.time_name = _plain(dated[0])
        table.ticks, table.stamps = read_stamps(f"column {dated[0]!r}", columns.pop(dated[0]))
    elif index is not None:
        layout.time_name, layout.time_in_index = _plain(index.name), True
        if index.nlevels > 1:
            index = _level_of_times(index)
            layout.time_name = _plain(index.name)
        if index.nlevels == 1 and _holds_times(index, fitted):
            table.ticks, table.stamps = read_stamps("the index", _labels(index))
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


def _holds_times(index: Any, fitted: Layout | None) -> bool:
    """Whether an index holds dates, periods such as 202312, or years, and not row numbers."""
    if index.dtype.kind not in "iuf":
        return index.dtype.kind in "mM" or holds_dates(_labels(index))
    if index.hasnans or (index.dtype.kind == "f" and (index.to_numpy() % 1).any()):
        return False
    if YEARS.start <= index.min() and index.max() < YEARS.stop:
        # Rising numbers may as well be some rows of a longer table.
        is_named = str(index.name).casefold() in (TIME, "year")
        return is_named or not index.is_monotonic_increasing or bool(fitted and fitted.dated)
    is_count = bool(fitted and fitted.timeline and not fitted.dated)
    return not is_count and find_spelling(index.to_numpy(np.int64)) is not None


def _level_of_times(index: Any) -> Any:
    """That of a MultiIndex, or else the whole. Several series must not pass for one long one."""
    levels = [index.get_level_values(number) for number in range(index.nlevels)]
    dated = [level for level in levels if _holds_times(level, None)]
    if len(dated) == 1 and dated[0].is_unique and dated[0].dtype.kind not in "iu":
        return dated[0]
    # Fields such as (year, month) are one series.
    is_whole = all(level.dtype.kind in "iu" for level in levels)
    is_calendar = is_whole and levels[0].min() in YEARS and levels[0].max() in YEARS
    if not is_calendar and any(own.has_duplicates for own in [*dated, levels[-1]]):
        raise ValueError(
            f"the index levels {list(index.names)} repeat their times; for a panel name them "
            "unique_id and ds, and for one series join them into one index of times"
        )
    return index


def _continued(index: Any) -> Timeline:
    """The steps of an index of evenly rising numbers, or else row numbers after its own."""
    if index.dtype.kind in "iuf" and index.is_monotonic_increasing and np.isfinite(index).all():
        ticks, stamps = read_stamps("the index", _labels(index))
        if (np.diff(ticks) > 0).all() and not stamps.spelling:
            timeline, hops = infer(ticks, np.array([0, len(ticks)]), stamps)
            if (hops == 1).all():
                return timeline
    last = int(index.max()) if index.dtype.kind in "iu" else len(index) - 1
    return Timeline(Stamps("pandas", "int64"), np.array([last]), 1)
