"""How a grid is cut into patches, and what each of them reads and writes."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._checks import Array, check_choice, check_int, check_size

Sizes = tuple[int, ...]
"""A number for each axis of the grid."""

BOUNDARIES = {
    "even": (1, 1),
    "even about the last site": (0, 1),
    "odd": (1, -1),
    "odd about the last site": (0, -1),
    "odd about the next site": (2, -1),
}
"""The mirror images by which a field may go on beyond an edge: how many half sites the mirror
lies beyond the last site, and the image's sign. Even ones are exact for a wall without flux, and
odd ones for a wall at 0."""


@dataclass(frozen=True)
class Grid:
    """A row holds one field after another, each with its sites in C order."""

    shape: Sizes
    periodic: tuple[bool, ...]
    fields: int

    @property
    def columns(self) -> int:
        return self.fields * math.prod(self.shape)

    def by_field(self, rows: Array) -> Array:
        """(..., columns) as (..., fields, sites)."""
        return rows.reshape(*rows.shape[:-1], self.fields, -1)

    def summary(self, of_columns: Array) -> Array:
        """The mean, standard deviation, minimum and maximum of each field."""
        means, spreads, lows, highs = self.by_field(of_columns)
        low, high = lows.min(axis=1, keepdims=True), highs.max(axis=1, keepdims=True)
        unit = np.where(high > low, high - low, 1)  # squares of the values could overflow
        means, spreads = (means - low) / unit, spreads / unit
        spread = np.sqrt((spreads**2).mean(axis=1) + means.var(axis=1))
        low, high, unit = low[:, 0], high[:, 0], unit[:, 0]
        return np.array([low + unit * means.mean(axis=1), unit * spread, low, high])

    def for_columns(self, of_fields: Array) -> Array:
        """(..., fields) repeated to (..., columns)."""
        return np.repeat(of_fields, math.prod(self.shape), axis=-1)


class Tables(NamedTuple):
    """A row for each patch, as cpp/include/echocast/spatial/patches.hpp describes."""

    reads: Any
    writes: Any
    signs: Array
    constants: Array


@dataclass(frozen=True)
class Patches:
    """A patch's inputs are its own sites, its halo, both again for earlier rows, and constants.

    Where the patches do not divide an axis, the last one overlaps the one before. Beyond an edge
    the halo reads a mirror image of the field, and a constant tells how much of it lies there.
    """

    grid: Grid
    patch: Sizes
    halo: Sizes
    stride: Sizes
    """The halo reads one site in this many, which is enough where the field is smooth."""
    lags: int
    boundary: str = "even"

    def __post_init__(self) -> None:
        axes = zip(self.grid.shape, self.patch, self.halo, self.stride, strict=True)
        for sites, patch, halo, stride in axes:
            check_int("patch", patch, 1, sites)
            check_int("halo", halo, 0, sites)
            check_int("stride", stride)
        check_int("fields", self.grid.fields)
        check_int("lags", self.lags)
        check_choice("boundary", self.boundary, BOUNDARIES)

    @property
    def counts(self) -> Sizes:
        return tuple(-(-n // size) for n, size in zip(self.grid.shape, self.patch, strict=True))

    @property
    def count(self) -> int:
        return math.prod(self.counts)

    @property
    def outputs(self) -> int:
        return self.grid.fields * math.prod(self.patch)

    @property
    def inputs(self) -> int:
        window = math.prod(map(len, self._reach()))
        return self.lags * self.grid.fields * window + 2 * self.grid.periodic.count(False)

    def tables(self, numbers: Any) -> Tables:
        """The tables of some patches, which are numbered in C order."""
        check_size("the inputs of the patches", len(numbers) * self.inputs)
        grid, patch, (offsets, fields) = self.grid, self.patch, self._window()
        columns, is_written, signs, beyond = fields, np.True_, np.ones(1), []
        for axis, index in enumerate(np.unravel_index(numbers, self.counts)):
            size, start = grid.shape[axis], index[:, None] * patch[axis]
            places = np.minimum(start, size - patch[axis]) + offsets[:, axis]
            is_written = is_written & (places >= start)
            if not grid.periodic[axis]:
                beyond += [(places < 0).mean(axis=1), (places >= size).mean(axis=1)]
                places, own = _mirrored(places, size, *BOUNDARIES[self.boundary])
                signs = signs * own
            columns = columns * size + places % size
        return Tables(
            np.hstack([columns - lag * grid.columns for lag in range(self.lags)]),
            np.where(is_written, columns, -1)[:, : self.outputs].copy(),
            np.tile(signs, self.lags) if (signs < 1).any() else np.empty((len(numbers), 0)),
            np.reshape(beyond, (len(beyond), len(numbers))).T.copy(),
        )

    def scaling(self, of_fields: Array) -> Array:
        """Centres over spreads of the inputs, from those of the fields."""
        centres, spreads = of_fields[:, self._window()[1]]
        return np.array([self._for_inputs(centres, 0), self._for_inputs(spreads, 1)])

    def distances(self) -> Array:
        """How far each input lies from the middle of the patch, where the halo ends at 1."""
        patch = np.array(self.patch)
        shares = (self._window()[0] - (patch - 1) / 2) / (patch / 2 + self.halo)
        return self._for_inputs(np.linalg.norm(shares, axis=1), 0)

    def ages(self) -> Array:
        """How many rows ago each input was seen; -1 for the constants."""
        ages = np.arange(self.lags).repeat(len(self._window()[1]))
        return np.pad(ages, (0, self.inputs - len(ages)), constant_values=-1)

    def _for_inputs(self, of_window: Array, of_constants: float) -> Array:
        values = np.tile(of_window, self.lags)
        return np.pad(values, (0, self.inputs - len(values)), constant_values=of_constants)

    def _reach(self) -> list[Any]:
        """Along each axis, the sites that a patch reads, counted from its first."""
        reach = []
        for patch, halo, stride in zip(self.patch, self.halo, self.stride, strict=True):
            side = np.arange(stride, halo + 1, stride)
            reach.append(np.concatenate([-side[::-1], np.arange(patch), patch - 1 + side]))
        return reach

    def _window(self) -> tuple[Any, Any]:
        """The offsets and the field of each value that a patch reads in a row; its own first."""
        fields, *axes = np.meshgrid(np.arange(self.grid.fields), *self._reach(), indexing="ij")
        offsets = np.column_stack([axis.ravel() for axis in axes])
        order = np.argsort(((offsets < 0) | (offsets >= self.patch)).any(axis=1), kind="stable")
        return offsets[order], fields.ravel()[order]


def _mirrored(places: Any, size: int, gap: int, sign: int) -> tuple[Any, Any]:
    """The sites whose images lie at `places`, and their signs: 0 at an odd mirror."""
    period = max(2 * (size - 1 + gap), 1)
    places = places % period
    is_image, images = places >= size, period - gap - places
    is_mirror = is_image & ((images < 0) | (images >= size))
    return np.where(is_image, images, places).clip(0, size - 1), np.where(
        is_image, sign, 1
    ) * ~is_mirror
