"""Absent dates and missing values: the one rule that fills them."""

from dataclasses import replace

import numpy as np

from .._checks import Array, check_size
from .table import Table, offsets_of
from .timeline import Ints

_CHANGES_A_REGRESSOR = 10  # with fewer, a regression would fit noise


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
    season, regressors = min(table.layout.seasons, default=0), grid[:, channels:]
    for column in regressors.T:
        if np.isnan(column).any():
            column[:] = interpolate(column, series, offsets)
    for column in grid.T[:channels]:
        if (holes := np.isnan(column)).any():
            effects = _effects(column, regressors, offsets, season)
            filled = _interpolate_seasonally(column - effects, series, offsets, season) + effects
            # A series of counts must not gain negative values, nor a positive one zeros.
            floor = np.fmin.reduceat(column, offsets[:-1])[series]
            column[holes] = np.where((floor >= 0) & (filled <= 0), floor, filled)[holes]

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
    return interpolate(column - shape, series, offsets) + shape


def _effects(column: Array, regressors: Array, offsets: Ints, season: int) -> Array:
    """What the regressors add to each row, from changes over a season, in which it has no part."""
    effects, lag, count = np.zeros(len(column)), max(season, 1), regressors.shape[1]
    has_holes = np.logical_or.reduceat(np.isnan(column), offsets[:-1]) & (count > 0)
    for i in np.flatnonzero(has_holes):
        rows = slice(offsets[i], offsets[i + 1])
        both = np.column_stack([regressors[rows], column[rows]])
        changes = both[lag:] - both[:-lag]
        changes = changes[np.isfinite(changes).all(axis=1)]
        if len(changes) >= _CHANGES_A_REGRESSOR * count:
            changes -= changes.mean(axis=0)
            sizes = np.maximum(np.abs(changes[:, :-1]).max(axis=0), np.finfo(float).tiny)
            weights = np.linalg.lstsq(changes[:, :-1] / sizes, changes[:, -1], 1e-6)[0]
            moved = regressors[rows] - regressors[rows][0]
            effects[rows] = np.divide(moved, sizes, out=0 * moved, where=weights != 0) @ weights
    return effects
