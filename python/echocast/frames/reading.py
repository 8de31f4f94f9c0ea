"""Frames and arrays to evenly spaced, finite series."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import as_numbers, check_finite, is_several
from . import filling
from .columns import read_table
from .layout import Layout
from .stamps import Stamps
from .table import DataReport, Table, UnusableError, offsets_of
from .timeline import Ints, infer

_MAX_STRETCH = 10
"""Filling may make a series at most this many times as long."""


def read(
    data: Any,
    exog: Any = None,
    *,
    fill: bool = True,
    lists: bool = False,
    name: str = "the series",
    zone: str | None = None,
) -> Table:
    """`data` as evenly spaced, finite series in time order.

    `data` is an array, a series, a frame with a column for each channel, or a long frame with
    `ds`, `y` and perhaps `unique_id`, whose other columns of numbers are regressors. With `lists`
    it may be a list of series too. `exog` gives further regressors, row for row with `data`.
    Times that have a time zone are read on the clocks of `zone`, if it is given.

    Duplicate times are a ValueError. Absent dates and NaN are filled, or without `fill` are a
    ValueError; a panel is always filled, and loses only its unusable series. All this is noted in
    the result's `report`, and the caller decides when to call `report.warn()`.
    """
    if isinstance(data, Table):
        return data
    if lists and is_list(data):
        return _read_list(name, data, exog)
    table = read_table(name, data)
    if zone and table.stamps and table.ticks is not None:
        table.stamps = table.stamps.in_zone(zone, table.ticks)
    if exog is not None:
        table = with_exog(table, exog)
    fill = fill or table.layout.ids is not None
    if not fill:
        check_finite(name, table.values)
        if table.exog is not None:
            check_finite("exog", table.exog)
    hops, reasons = np.ones(len(table.values), np.int64), dict[int, str]()

    ticks, stamps, table.ticks = table.ticks, table.stamps, None
    if ticks is not None and stamps:
        table.layout.timeline, hops = infer(ticks, table.offsets, stamps)
        table.layout.dated = True
        if (hops != 1).any():
            reasons = _badly_spaced(ticks, hops, table.offsets, stamps)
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
    return table if finite and hops.max() == 1 else filling.fill(table, hops)


def is_list(data: Any) -> bool:
    """Whether `data` is several series. Nested Python lists of one length are rows of one."""
    if isinstance(data, list | tuple) and len(data):
        if isinstance(data[0], list | tuple) and np.ndim(data[0]) == 1:
            return len({np.size(row) for row in data}) > 1
        return np.ndim(data[0]) > 0
    return is_several(data)


def one_each(exog: Any, count: int) -> list[Any]:
    """The regressors of each series of a list."""
    if exog is not None and len(exog) != count:
        raise ValueError(f"exog must hold one array for each of {count} series, got {len(exog)}")
    return [None] * count if exog is None else list(exog)


def _read_list(name: str, data: Any, exog: Any) -> Table:
    report, pieces = DataReport(), {}
    for i, (item, own) in enumerate(zip(data, one_each(exog, len(data)), strict=True)):
        try:
            pieces[i] = piece = read(as_numbers("it", item), own, name="it")
        except ValueError as error:
            report.skipped[str(i)] = str(error).removeprefix("the series cannot be used: ")
            continue
        report.missing |= {str(i): count for count in piece.report.missing.values()}
    if not pieces:
        raise UnusableError(report)
    kept = list(pieces.values())
    if len({(p.values.shape[1], p.exog is not None and p.exog.shape[1]) for p in kept}) > 1:
        raise ValueError(f"the items of {name} must all have the same channels and regressors")
    return Table(
        np.concatenate([piece.values for piece in kept]),
        offsets_of(np.array([len(piece.values) for piece in kept])),
        None if exog is None else np.concatenate([piece.exog for piece in kept]),
        replace(kept[0].layout, ids=np.array(list(pieces)), list_length=len(data)),
        report,
    )


def with_exog(table: Table, regressors: Any, wanted: list[Any] | None = None) -> Table:
    """`table` with more regressors, matched by date if both have dates and by position if not."""
    exog = read_table("exog", regressors, regressors=True, wanted=wanted)
    if len(exog.values) != len(table.values):
        raise ValueError(
            f"exog has {len(exog.values)} rows, but the series has {len(table.values)}"
        )
    if table.ticks is not None and exog.ticks is not None and table.stamps and exog.stamps:
        rows = _in_series_order(exog, table.layout)
        ticks = table.stamps.convert(exog.ticks[rows], exog.stamps)
        if (differs := ticks != table.ticks).any():
            lacking = table.stamps.label(table.ticks[differs.argmax()])
            raise ValueError(f"exog must have the series' dates, but differs at {lacking}")
        values = exog.values[rows]
    else:
        values = np.empty_like(exog.values)
        values[exog.order] = exog.values
        values = values[table.order]
    table.layout.exog_names += exog.layout.names
    return replace(table, exog=values if table.exog is None else np.hstack([table.exog, values]))


def _in_series_order(exog: Table, layout: Layout) -> Ints | slice:
    """Ids sort by their type, so two frames may order the same series differently."""
    if layout.ids is None or exog.layout.ids is None:
        return slice(None)
    numbers = id_numbers(exog.layout.ids, layout.ids)
    if (numbers < 0).any():
        raise ValueError(f"exog holds the unknown series {exog.layout.ids[numbers.argmin()]}")
    return np.argsort(numbers[exog.series], kind="stable")


def id_numbers(ids: NDArray[Any], known: NDArray[Any]) -> Ints:
    """The position of each of `ids` among `known`; -1 where it is absent."""
    numbers = {name: number for number, name in enumerate(known.tolist())}
    return np.array([numbers.get(name, -1) for name in ids.tolist()])


def _between(ticks: Ints, row: int, stamps: Stamps) -> str:
    return f"{stamps.label(ticks[row - 1])} and {stamps.label(ticks[row])}"


def _badly_spaced(ticks: Ints, hops: Ints, offsets: Ints, stamps: Stamps) -> dict[int, str]:
    starts, rows = offsets[:-1], np.diff(offsets)
    stray = np.minimum.reduceat(hops, starts) == 0
    sparse = np.add.reduceat(hops.astype(float), starts) > _MAX_STRETCH * rows
    inner = hops.copy()
    inner[starts] = 0
    slower = (np.gcd.reduceat(inner, starts) > 1) & (rows > 4)
    reasons = {}
    for i in np.flatnonzero(stray | sparse | slower).tolist():
        own = hops[offsets[i] : offsets[i + 1]]
        if stray[i]:
            span = _between(ticks, offsets[i] + own.argmin(), stamps)
            reasons[i] = f"its dates are not evenly spaced, as between {span}"
        elif slower[i]:
            reasons[i] = "its frequency differs from that of the other series"
        else:
            span = _between(ticks, offsets[i] + own.argmax(), stamps)
            reasons[i] = f"over 90% of its dates are absent, as between {span}"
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
