"""Frames and arrays to panels."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import check_finite
from . import filling
from .columns import Table, read_table
from .panel import Panel, offsets_of, some
from .stamps import Stamps
from .timeline import Ints, infer

_MAX_STRETCH = 10
"""Filling may make a series at most this many times as long."""


def read(data: Any, exog: Any = None, *, fill: bool = True, name: str = "the series") -> Panel:
    """`data` as evenly spaced, finite series in time order.

    `data` is an array, a series, a frame with a column for each channel, or a long frame with
    `ds`, `y` and perhaps `unique_id`, whose other columns of numbers are regressors. `exog` gives
    further regressors, row for row with `data`.

    Duplicate times are a ValueError. Absent dates and NaN are filled, or without `fill` are a
    ValueError; a panel is always filled, and loses only its unusable series. All this is noted in
    the result's `report`, and the caller decides when to call `report.warn()`.
    """
    if isinstance(data, Panel):
        return data
    table = read_table(name, data)
    if exog is not None:
        table = with_exog(table, exog)
    layout, count = table.layout, len(table.values)
    fill = fill or layout.ids is not None
    if not fill:
        check_finite(name, table.values)
        if table.exog is not None:
            check_finite("exog", table.exog)
    panel = Panel(table.values, np.array([0, count]), table.exog, layout)
    hops, reasons = np.ones(count, np.int64), dict[int, str]()

    if table.ticks is not None and table.stamps:
        order = time_order(table)
        ticks = table.ticks[order]
        panel.offsets = offsets_of(np.bincount(table.series))
        if not isinstance(order, slice):
            panel = panel.take(order, np.diff(panel.offsets))
        timeline, hops = infer(ticks, panel.offsets, table.stamps)
        panel.layout = replace(layout, timeline=timeline, dated=True)
        if (hops != 1).any():
            reasons = _badly_spaced(ticks, hops, panel.offsets, table.stamps)
            if not fill and not reasons:
                row = int((hops > 1).argmax())
                raise ValueError(
                    f"{name} has no rows between {_between(ticks, row, table.stamps)}; fill the "
                    "gap, use AutoForecaster, which fills gaps, or pass the values without dates"
                )

    finite = all(part is None or np.isfinite(part).all() for part in (panel.values, panel.exog))
    if not finite:
        reasons |= _badly_valued(panel)
    if reasons:
        usable = ~np.isin(np.arange(len(panel)), list(reasons))
        hops = hops[np.repeat(usable, np.diff(panel.offsets))]
        panel = panel.without(reasons)
    return panel if finite and hops.max() == 1 else filling.fill(panel, hops)


def with_exog(table: Table, regressors: Any, wanted: list[Any] | None = None) -> Table:
    """`table` with more regressors, matched by date if both have dates and by position if not."""
    exog = read_table("exog", regressors, regressors=True, wanted=wanted)
    if len(exog.values) != len(table.values):
        raise ValueError(
            f"exog has {len(exog.values)} rows, but the series has {len(table.values)}"
        )
    values = exog.values
    if table.ticks is not None and exog.ticks is not None and table.stamps and exog.stamps:
        ours, theirs = time_order(table), time_order(_numbered_like(table, exog))
        ticks = table.stamps.convert(exog.ticks[theirs], exog.stamps)
        if (differs := ticks != table.ticks[ours]).any():
            lacking = table.stamps.label(table.ticks[ours][differs.argmax()])
            raise ValueError(f"exog must have the series' dates, but differs at {lacking}")
        values = np.empty_like(values)
        values[ours] = exog.values[theirs]
    names = table.layout.exog_names + exog.layout.names
    values = values if table.exog is None else np.hstack([table.exog, values])
    return replace(table, exog=values, layout=replace(table.layout, exog_names=names))


def _numbered_like(table: Table, exog: Table) -> Table:
    """Ids sort by their type, so two frames may number the same series differently."""
    if table.layout.ids is None or exog.layout.ids is None:
        return exog
    numbers = id_numbers(exog.layout.ids, table.layout.ids)
    if (numbers < 0).any():
        raise ValueError(f"exog holds the unknown series {exog.layout.ids[numbers.argmin()]}")
    return replace(exog, series=numbers[exog.series], layout=table.layout)


def id_numbers(ids: NDArray[Any], known: NDArray[Any]) -> Ints:
    """The position of each of `ids` among `known`; -1 where it is absent."""
    numbers = {name: number for number, name in enumerate(known.tolist())}
    return np.array([numbers.get(name, -1) for name in ids.tolist()])


def time_order(table: Table) -> Ints | slice:
    """The rows by series and time. Duplicates are an error."""
    assert table.ticks is not None and table.stamps
    series, ticks = table.series, table.ticks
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


def _badly_valued(panel: Panel) -> dict[int, str]:
    reasons, starts = {}, panel.offsets[:-1]
    for name, values in (("exog", panel.exog), ("it", panel.values)):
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
