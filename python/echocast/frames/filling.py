"""Absent dates and missing values: the one rule that fills them."""

from dataclasses import replace

import numpy as np

from .._checks import Array, check_size
from .table import Table, offsets_of
from .timeline import Ints


def fill(table: Table, hops: Ints) -> Table:
    """Adds a row for each absent date and fills every NaN. `hops` counts steps between rows.

    Rows before a series' first value are dropped. Each column of each series needs a value.
    """
    starts, labels = table.offsets[:-1], table.layout.labels
    lengths = np.add.reduceat(hops, starts)
    given = table.values if table.exog is None else np.hstack([table.values, table.exog])
    missing = np.add.reduceat(np.isnan(given).sum(axis=1), starts)
    gaps = lengths - np.diff(table.offsets)
    report = replace(
        table.report,
        gaps={labels[i]: int(gaps[i]) for i in np.flatnonzero(gaps)},
        missing={labels[i]: int(missing[i]) for i in np.flatnonzero(missing)},
    )

    offsets, channels = offsets_of(lengths), table.values.shape[1]
    check_size("filling the absent dates", int(offsets[-1]) * given.shape[1])
    grid = np.full((offsets[-1], given.shape[1]), np.nan)
    grid[np.cumsum(hops) - 1] = given
    observed = ~np.isnan(grid[:, :channels])
    series = np.repeat(np.arange(len(table)), lengths)
    seasons = table.layout.seasons
    for number, column in enumerate(grid.T):
        if np.isnan(column).any():
            season = seasons[0] if seasons and number < channels else 0
            column[:] = _interpolate_seasonally(column, series, offsets, season)

    known = np.flatnonzero(observed.any(axis=1))
    first = known[np.searchsorted(known, offsets[:-1])]
    exog = None if table.exog is None else grid[:, channels:]
    whole = Table(grid[:, :channels], offsets, exog, table.layout, report, observed)
    return whole.take(np.arange(len(grid)) >= first[series], offsets[1:] - first)


def refill(table: Table) -> Table:
    """Fills again a table that was cut short, so that nothing of the rows cut off stays in it."""
    if table.observed is None:
        return table
    values = table.given
    if not np.logical_or.reduceat(table.observed, table.offsets[:-1]).all():
        raise ValueError("a column has no values before the first window")
    return fill(replace(table, values=values), np.ones(len(values), np.int64))


def interpolate(column: Array, series: Ints, offsets: Ints) -> Array:
    """A straight line between the nearest values of the same series; level at its ends."""
    known = np.flatnonzero(~np.isnan(column))
    first = known[np.searchsorted(known, offsets[:-1])]
    last = known[np.searchsorted(known, offsets[1:]) - 1]
    rows = np.clip(np.arange(len(column)), first[series], last[series])
    return 2 * np.interp(rows, known, column[known] / 2)  # halves cannot overflow


def _interpolate_seasonally(column: Array, series: Ints, offsets: Ints, season: int) -> Array:
    """Interpolates with the mean seasonal shape taken out, where three seasons show one."""
    line = interpolate(column, series, offsets)
    if not season or season * (len(offsets) - 1) > len(column) or np.abs(line).max() > 1e300:
        return line
    rows, half = np.arange(len(column)), season // 2
    start, end = offsets[series], offsets[series + 1]
    usable = ~np.isnan(column) & (rows - half >= start) & (rows + half < end)
    # Each series is centred and scaled, so that the running sum loses no small series to a large.
    centred = line - line[start]
    scale = np.maximum.reduceat(np.abs(centred), offsets[:-1])[series]
    centred = np.divide(centred, scale, out=centred, where=scale > 0)
    sums, at = np.concatenate([[0], np.cumsum(centred)]), rows[usable]
    window = sums[at + half + 1] - sums[at - half]
    if season % 2 == 0:
        window -= (centred[at - half] + centred[at + half]) / 2
    cell, cells = series * season + (rows - start) % season, season * (len(offsets) - 1)
    counts = np.bincount(cell[at], minlength=cells)
    totals = np.bincount(cell[at], centred[at] - window / season, minlength=cells)
    enough = (counts.reshape(-1, season).min(axis=1) >= 2)[series]
    shape = (totals / np.maximum(counts, 1))[cell] * scale * enough
    filled = interpolate(column - shape, series, offsets) + shape
    # A series of counts must not gain negative values, nor a positive one zeros.
    floor = np.fmin.reduceat(column, offsets[:-1])[series]
    filled = np.where((floor >= 0) & (filled <= 0), floor, filled)
    return np.where(np.isnan(column), filled, column)
