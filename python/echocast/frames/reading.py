"""Frames and arrays to evenly spaced, finite series."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Array, as_numbers, check_finite, is_several
from .._kinds import by_name, is_scalar, names_of, repeated
from . import filling
from .columns import read_exog, read_table
from .layout import Layout
from .resampling import averaged, check_rule, fitting_rule, floor, timeline_of
from .stamps import Stamps
from .table import DataReport, Table, UnusableError, offsets_of
from .timeline import Ints, infer, no_gaps

_MAX_STRETCH = 10
"""Filling may make a series at most this many times as long."""


def read(
    data: Any,
    exog: Any = None,
    *,
    fill: bool = True,
    lists: bool = False,
    name: str = "the series",
    resample: Any = None,
    fitted: Layout | None = None,
) -> Table:
    """`data` as evenly spaced, finite series in time order.

    `data` is an array, a series, a frame with a column for each channel, or a long frame with
    `ds`, `y` and perhaps `unique_id`, whose other numbers and categories are regressors. With
    `lists` it may be a list of series too. `exog` gives further regressors, by date or row for row.
    `resample` is an interval, such as "15min", whose rows are averaged. Data that is given after
    training is read as the layout `fitted` was.

    Repeated times are averaged. Absent dates and NaN are filled, or without `fill` are a
    ValueError; a panel is always filled, and loses only its unusable series. All this is noted in
    the result's `report`, and the caller decides when to call `report.warn()`.
    """
    if isinstance(data, Table):
        return data
    rule = check_rule(resample)
    if lists and is_list(data):
        if rule:
            raise ValueError("resample needs the times of the rows; make the list a panel")
        return _read_list(name, data, exog, fitted)
    table = read_rows(name, data, exog, rule, fitted)
    fill = fill or table.layout.ids is not None
    if not fill:
        check_finite(name, table.values)
        if table.exog is not None:
            check_finite("exog", table.exog)
    hops, reasons = no_gaps(len(table.values)), dict[int, str]()

    ticks, stamps, table.ticks, has_gaps = table.ticks, table.stamps, None, False
    if ticks is not None and stamps:
        rule, job = table.layout.resample, (ticks, table.offsets, stamps)
        table.layout.timeline, hops = timeline_of(*job, rule) if rule else infer(*job)
        table.layout.dated = True
        if has_gaps := bool((hops != 1).any()):
            reasons = _badly_spaced(ticks, hops, table.offsets, stamps, bool(rule))
            if not fill and not reasons:
                row = int((hops > 1).argmax())
                raise ValueError(
                    f"{name} has no rows between {_between(ticks, row, stamps)}; fill the "
                    "gap, use AutoForecaster, which fills gaps, or pass the values without dates"
                )

    finite = all(part is None or np.isfinite(part).all() for part in (table.values, table.exog))
    if not finite:
        reasons |= _badly_valued(table)
    if reasons:
        hops = hops[~np.isin(table.series, list(reasons))]
        table = table.without(reasons)
    return table if finite and not (has_gaps and hops.max() > 1) else filling.fill(table, hops)


def read_rows(name: str, data: Any, exog: Any, rule: str | None, fitted: Layout | None) -> Table:
    """`data` beside its regressors, with one row for each time. Nothing is filled."""
    table = read_table(name, data, fitted)
    if fitted and fitted.dated and fitted.timeline and table.stamps and table.ticks is not None:
        rule, due, given = fitted.resample, fitted.timeline.stamps, table.stamps
        is_whole = all(own.spelling or own.dtype == "int64" for own in (due, given))
        if is_whole and due.spelling != given.spelling:
            table.ticks = due.convert(table.ticks, given)
            table.stamps = replace(due, library=given.library)
        elif due.zone:  # the model has learned the hours of that clock
            table.stamps = given.in_zone(due.zone, table.ticks)
    table.layout.resample = rule
    if rule and table.stamps:  # the intervals are no longer the periods given
        table.stamps = replace(table.stamps, period=None, spelling=None)
    return averaged(name, table if exog is None else _with_exog(table, exog, fitted), rule)


def is_list(data: Any) -> bool:
    """Whether `data` is several series. Nested Python lists of one length are rows of one."""
    if isinstance(data, list | tuple) and len(data):
        if isinstance(data[0], list | tuple) and np.ndim(data[0]) == 1:
            return len({np.size(row) for row in data}) > 1
        return np.ndim(data[0]) > 0
    return is_several(data)


def one_each(exog: Any, count: int) -> list[Any]:
    """The regressors of each series of a list."""
    if exog is None or is_scalar(exog):
        return [exog] * count
    if len(exog) != count:
        raise ValueError(f"exog must hold one array for each of {count} series, got {len(exog)}")
    return list(exog)


def _read_list(name: str, data: Any, exog: Any, fitted: Layout | None) -> Table:
    report, pieces, data = DataReport(), {}, by_name(name, data, names_of(data))
    for i, (item, own) in enumerate(zip(data, one_each(exog, len(data)), strict=True)):
        try:
            pieces[i] = piece = read(as_numbers("it", item), own, name="it", fitted=fitted)
        except ValueError as error:
            report.skipped[str(i)] = str(error).removeprefix("the series cannot be used: ")
            continue
        fitted = fitted or piece.layout  # the first one's regressors name those of the others
        report.unused |= piece.report.unused
        report.missing |= {str(i): count for count in piece.report.missing.values()}
    if not pieces:
        raise UnusableError(report)
    kept = list(pieces.values())
    if len({(p.values.shape[1], p.exog is not None and p.exog.shape[1]) for p in kept}) > 1:
        raise ValueError(f"the items of {name} must all have the same channels and regressors")
    return Table(
        np.concatenate([piece.values for piece in kept]),
        offsets_of(np.array([len(piece.values) for piece in kept])),
        None if kept[0].exog is None else np.concatenate([piece.exog for piece in kept]),
        replace(kept[0].layout, ids=np.array(list(pieces)), list_length=len(data)),
        report,
    )


def _with_exog(table: Table, given: Any, fitted: Layout | None) -> Table:
    """`table` with more regressors, matched by date if both have dates and by position if not."""
    layout, known = table.layout, fitted.exog_names if fitted else []
    given = repeated(given, len(table.values))
    exog = read_exog(given, fitted, [name for name in known if name not in layout.exog_names])
    if table.ticks is not None and exog.ticks is not None:
        values = _by_date(table, exog)
    elif len(exog.values) != len(table.values):
        raise ValueError(
            f"exog has {len(exog.values)} rows, but the series has {len(table.values)}"
        )
    elif (table.ticks is None) != (exog.ticks is None) and _last_time(table) == _last_time(exog):
        values = exog.values  # the same years, which one of them has in rising order
    else:
        values = np.empty_like(exog.values)
        values[exog.order] = exog.values
        values = values[table.order]
    layout.exog_names = layout.exog_names + exog.layout.exog_names
    layout.categories = layout.categories | exog.layout.categories
    layout.unused |= exog.layout.unused
    table.report.unused |= exog.report.unused
    values = values if table.exog is None else np.hstack([table.exog, values])
    names, due = layout.regressors, fitted.regressors if fitted else []
    if sorted(names) == sorted(set(due)):
        values = values.take([names.index(name) for name in due], axis=1)
        layout.exog_names = known
    return replace(table, exog=values if values.size else None)


def _last_time(table: Table) -> int | None:
    """That of the last row, or else its number in a pandas index."""
    line = table.layout.timeline
    return table.ticks[-1] if table.ticks is not None else line.last[0] if line else None


def _by_date(table: Table, exog: Table) -> Array:
    """The values of `exog` for each row of `table`. An interval that has none gets NaN."""
    assert table.stamps and exog.stamps and table.ticks is not None and exog.ticks is not None
    ids, rule, stamps = table.layout.ids, table.layout.resample, table.stamps
    given = stamps.convert(exog.ticks, exog.stamps)
    owners = np.zeros(len(table), np.int64)
    if ids is not None and exog.layout.ids is not None:
        if (numbers := id_numbers(exog.layout.ids, ids)).min() < 0:
            raise ValueError(f"exog holds the unknown series {exog.layout.ids[numbers.argmin()]}")
        owners = id_numbers(ids, exog.layout.ids)
    elif len(exog) > 1:
        raise ValueError("exog holds several series, but the data is one")
    in_step = len(exog) == 1 or (owners == np.arange(len(table))).all()
    if in_step and np.array_equal(given, table.ticks):
        return exog.values
    exog = averaged("exog", replace(exog, ticks=given, stamps=stamps), rule)
    ticks = floor(table.ticks, stamps, rule) if rule else table.ticks
    rows, absent = exog.rows_at(owners[table.series], ticks)
    if absent.all() or (absent.any() and not rule):
        lacking = stamps.label(ticks[absent.argmax()])
        raise ValueError(f"exog must have the series' dates, but differs at {lacking}")
    table.report.repeats |= exog.report.repeats
    return np.where(absent[:, None], np.nan, exog.values[rows])


def id_numbers(ids: NDArray[Any], known: NDArray[Any]) -> Ints:
    """The position of each of `ids` among `known`; -1 where it is absent."""
    numbers = {name: number for number, name in enumerate(known.tolist())}
    return np.array([numbers.get(name, -1) for name in ids.tolist()])


def _between(ticks: Ints, row: int, stamps: Stamps) -> str:
    return f"{stamps.label(ticks[row - 1])} and {stamps.label(ticks[row])}"


def _badly_spaced(
    ticks: Ints, hops: Ints, offsets: Ints, stamps: Stamps, resampled: bool
) -> dict[int, str]:
    starts, rows = offsets[:-1], np.diff(offsets)
    stray = np.minimum.reduceat(hops, starts) == 0
    sparse = np.add.reduceat(hops.astype(float), starts) > _MAX_STRETCH * rows
    inner = hops.copy()
    inner[starts] = 0
    slower = (np.gcd.reduceat(inner, starts) > 1) & (rows > 4) & (not resampled)
    # One long silence is no reason to resample.
    uneven = stray | (sparse & (np.add.reduceat(inner > 1, starts, dtype=int) > rows // 2))
    reasons, advice = {}, ""
    if uneven.any():
        is_rise = np.repeat(uneven, rows)
        is_rise[starts] = False
        rule = fitting_rule(np.diff(ticks)[is_rise[1:]], stamps)
        advice = f"; resample={rule!r} has AutoForecaster average the rows of each such interval"
    for i in np.flatnonzero(stray | sparse | slower).tolist():
        own = hops[offsets[i] : offsets[i + 1]]
        if stray[i]:
            span = _between(ticks, offsets[i] + own.argmin(), stamps)
            reasons[i] = f"its dates are not evenly spaced, as between {span}{advice}"
        elif slower[i]:
            reasons[i] = "its frequency differs from that of the other series"
        else:
            span = _between(ticks, offsets[i] + own.argmax(), stamps)
            reasons[i] = (
                f"over 90% of its dates are absent, as between {span}{advice * int(uneven[i])}"
            )
    return reasons


def _badly_valued(table: Table) -> dict[int, str]:
    reasons, starts = {}, table.offsets[:-1]
    for name, values in (("exog", table.exog), ("it", table.values)):
        if values is None:
            continue
        empty = np.logical_and.reduceat(np.isnan(values), starts)
        for i, column in np.argwhere(empty).tolist():
            reasons[i] = f"{name} has no values" + f" in column {column}" * (values.shape[1] > 1)
        rows, columns = np.nonzero(np.isinf(values))
        owners, firsts = np.unique(np.searchsorted(starts, rows, "right") - 1, return_index=True)
        for i, at in zip(owners.tolist(), firsts, strict=True):
            row = rows[at] - starts[i]
            reasons[i] = f"{name} contains infinity at row {row}, column {columns[at]}"
    return reasons
