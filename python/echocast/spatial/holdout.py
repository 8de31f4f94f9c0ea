"""Rows set aside for judging closed loops, and the scales of the field in space and time."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._checks import Array, is_dask
from ..engine.network import Affine
from ..sequences import Sequences
from .network import SharedNetwork
from .patches import Grid, Patches, Tables

MIN_ROWS = 16
"""Of each sequence, so that some can be held out."""
JUDGED_PATCHES = 400
"""Over all origins. Their mean error is then known to about a tenth."""
_HELD_OUT = 5  # one row in this many
_MOST_ROWS = 10_000  # of a sequence; trials learn from no more samples than about this
_DASK_VALUES = 1 << 24  # fetched for the trials
_NEW_RECORDS = 0.9  # a field trends if its training rows span less than this share of its range
_SNAPSHOTS = 32  # rows that show the correlation in space
_MOST_ORIGINS = 16
_HORIZONS = 6  # times that of persistence: long enough to show most instabilities
_SHORTEST, _LONGEST = 12, 100  # steps
_EXACT, _LOST = 1e-12, 10  # errors, in standard deviations, past which all count alike


class Holdout:
    """The last fifth of each sequence."""

    def __init__(self, data: Sequences, grid: Grid, scaling: Array) -> None:
        if is_dask(data.rows[0]):
            data = data.last(min(_MOST_ROWS, max(_DASK_VALUES // grid.columns, 2 * _LONGEST)))
        self.grid, self.scaling = grid, grid.for_columns(scaling)
        self.sequences = [rows[-_MOST_ROWS:] for rows in data.rows]
        self.train = [rows[: len(rows) - len(rows) // _HELD_OUT] for rows in self.sequences]
        self.shortest = min(map(len, self.train))
        longest = max(self.sequences, key=len)
        widths = [_widths(own, grid) for own in (max(self.train, key=len), longest)]
        self.trends = bool((widths[0] < _NEW_RECORDS * widths[1]).any())
        starts = np.unique(np.linspace(0, len(longest) * 3 // 4, _SNAPSHOTS).astype(int))
        self.lengths = _correlation_lengths(self._scaled(longest[starts]), grid)
        """Along each axis, in sites."""
        most = min(_LONGEST, len(longest) // _HELD_OUT)
        self.steps = min(max(_HORIZONS * self._persistence(longest, starts, most), _SHORTEST), most)

    def judge(self, shared: SharedNetwork) -> Callable[[Affine, int], float]:
        """What gives a readout's error over the later half of the steps, in standard deviations."""
        tables, columns = _corner(shared.patches)
        count = min(-(-JUDGED_PATCHES // len(tables.reads)), _MOST_ORIGINS)
        origins = [
            (rows, at)
            for rows, train in zip(self.sequences, self.train, strict=True)
            for at in range(len(train), len(rows) - self.steps + 1)
        ]
        chosen = np.unique(np.linspace(0, len(origins) - 1, count).astype(int))
        spans = [(origins[i][0], origins[i][1] - shared.context) for i in chosen]
        length, judged = shared.context + self.steps, tables.writes[tables.writes >= 0]
        truth = np.array([rows[at : at + length, columns] for rows, at in spans], float, order="C")
        later = np.s_[:, self.steps // 2 - self.steps :, judged]

        def error(weights: Affine, threads: int) -> float:
            runs = shared.run(weights, truth.copy(), True, threads, tables)
            with np.errstate(all="ignore"):
                gaps = (runs[later] - truth[later]) / self.scaling[1, columns[judged]]
                sizes = np.fmin(np.sqrt(np.mean(gaps**2, axis=(0, 2))), _LOST)
            return float(np.exp(np.log(sizes + _EXACT).mean()))

        return error

    def _scaled(self, rows: Array) -> Array:
        return (rows - self.scaling[0]) / self.scaling[1]

    def _persistence(self, rows: Array, starts: Any, most: int) -> int:
        """The steps after which the field has changed by half its standard deviation."""
        first = self._scaled(rows[starts])
        for step in range(1, most // _HORIZONS + 1):
            if np.std(self._scaled(rows[starts + step]) - first) > 0.5:
                return step
        return most


def _widths(rows: Array, grid: Grid) -> Array:
    """Of each field's range."""
    return np.ptp(grid.by_field(np.array([rows.min(axis=0), rows.max(axis=0)])), axis=(0, 2))


def _correlation_lengths(snapshots: Array, grid: Grid) -> list[float]:
    """The distances at which the correlation between sites has fallen to a half."""
    fields, lengths = snapshots.reshape(-1, *grid.shape), []
    for axis, sites in enumerate(grid.shape, 1):
        lines = np.moveaxis(fields, axis, -1).reshape(-1, sites)
        power = (np.abs(np.fft.rfft(lines - lines.mean(axis=1, keepdims=True))) ** 2).mean(axis=0)
        covariance = np.fft.irfft(power, sites) if power.any() else np.zeros(1)
        far = int(np.argmax(covariance <= covariance[0] / 2))
        between = covariance[[far, far - 1]], [far, far - 1]
        lengths.append(float(np.interp(covariance[0] / 2, *between)) if far else 0)
    return lengths


def _corner(patches: Patches) -> tuple[Tables, Any]:
    """The tables of a block of patches, for rows that hold only the columns that it reads.

    A large field is thus judged at the cost of a small one, with the truth around the block.
    """
    side = math.floor(JUDGED_PATCHES ** (1 / len(patches.counts)))
    numbers = np.arange(patches.count).reshape(patches.counts)[(slice(side),) * len(patches.counts)]
    reads, writes, signs, constants = patches.tables(numbers.ravel())
    lags, places = np.divmod(reads, patches.grid.columns)
    columns = np.unique(places)
    reads = lags * len(columns) + np.searchsorted(columns, places)
    writes = np.where(writes < 0, -1, np.searchsorted(columns, writes))
    return Tables(reads, writes, signs, constants), columns
