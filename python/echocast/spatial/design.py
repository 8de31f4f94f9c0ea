"""The models that tuning may try: where it starts, how it moves, and the blocks of each."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._checks import Array, check_int
from ..features import ReservoirBlock
from ..features.monomials import polynomial
from .network import Blocks, samples
from .patches import Grid, Patches, Sizes

GAIN = 0.2
"""The spread of a unit's input: nearly linear, as a short step of most fields is."""
NOISE_STEP = 3.0
"""Between the noise levels that are tried."""
_TAPER = 0.28  # the width of the bell that weighs a unit's inputs, where the halo ends at 1
_NOISE_RATIO = 2.0  # to the error of a step; less leaves short waves unstable
_HALO_LENGTHS = 4  # correlation lengths in the first halo of a line
_SITES_A_LENGTH = 4  # a halo that reads more in each correlation length learns nothing new
_LAGS = (1, 2, 3, 5, 8)
_MOST_FEATURES = 700  # inputs or monomials; more would make one trial cost as much as ten
_MAX_INPUTS = 4096  # even if the user asks for them
_GAIN_SAMPLES = 300  # of inputs and of units, from which the spread is measured


@dataclass
class Arguments:
    """What the user fixed. None leaves a setting to be chosen."""

    grid: Grid
    patch: Sizes | None
    halo: Sizes | None
    lags: int | None
    boundary: str | None
    blocks: Callable[[Patches], Blocks] | None
    ridge: float | None
    noise: float | None
    max_samples: float
    seed: int


class Design(NamedTuple):
    patches: Patches
    gain: float
    """That of the tanh units. At 0 there are none, but the user's blocks or quadratic monomials."""
    taper: float = _TAPER
    noise_ratio: float = _NOISE_RATIO

    def with_patches(self, **settings: Any) -> "Design":
        return self._replace(patches=replace(self.patches, **settings))


def first_patches(given: Arguments, correlation_lengths: list[float]) -> Patches:
    lengths, shape = np.array(correlation_lengths), np.array(given.grid.shape)
    share = 1 / max(1, int(np.count_nonzero(shape > 1))) ** 2  # a grid has far more neighbours
    stride = _sizes(1 if given.halo else lengths / _SITES_A_LENGTH, 1, shape)
    halo = given.halo or _sizes(np.maximum(_HALO_LENGTHS * lengths * share, 2), 0, shape // 2)
    patch = given.patch or _sizes(lengths * share, 1, shape)
    return Patches(given.grid, patch, halo, stride, given.lags or 1, given.boundary or "even")


def moves(given: Arguments) -> Iterator[Callable[[Design, int], Design]]:
    """For each free setting, what takes a design a step the likelier way (1) or back (-1)."""
    shape = np.array(given.grid.shape)

    def noise(design: Design, sign: int) -> Design:
        return design._replace(noise_ratio=design.noise_ratio / NOISE_STEP**sign)

    def lags(design: Design, sign: int) -> Design:
        place = np.clip(_LAGS.index(design.patches.lags) + sign, 0, len(_LAGS) - 1)
        return design.with_patches(lags=_LAGS[place])

    def halo(design: Design, sign: int) -> Design:
        old = np.array(design.patches.halo)
        new = old - sign * np.maximum(old / 3, design.patches.stride)
        return design.with_patches(halo=_sizes(new, 0, shape // 2))

    def gain(design: Design, sign: int) -> Design:
        return design._replace(gain=design.gain * 2.0**sign)

    def taper(design: Design, sign: int) -> Design:
        return design._replace(taper=design.taper * 1.5**sign) if design.gain else design

    def patch(design: Design, sign: int) -> Design:
        new = np.array(design.patches.patch) / 2.0**sign
        return design.with_patches(patch=_sizes(new, 1, shape))

    fixed = given.noise, given.lags, given.halo, given.blocks, given.blocks, given.patch
    pairs = zip((noise, lags, halo, gain, taper, patch), fixed, strict=True)
    return (move for move, value in pairs if value is None)


def is_affordable(given: Arguments, design: Design, first: Patches) -> bool:
    if given.blocks or design.gain:
        return design.patches.inputs <= max(_MOST_FEATURES, first.inputs)
    return math.comb(design.patches.inputs + 2, 2) <= _MOST_FEATURES


def automatic_blocks(design: Design, units: int, rows: Array, scaling: Array, seed: int) -> Blocks:
    """Quadratic monomials, or tanh units without memory beside the inputs.

    Each unit reads one row, and mostly near the middle: what is not linear in a short step comes
    from nearby. `rows` of the field and its `scaling` show how strongly the units are driven.
    """
    patches, degree = design.patches, 1 if design.gain else 2
    inputs = check_int("the number of a patch's inputs", patches.inputs, 1, _MAX_INPUTS)
    monomials = polynomial(inputs, degree), "Polynomial", {"degree": degree}
    if not design.gain:
        return [monomials]

    random, ages = np.random.default_rng(seed), patches.ages()
    weights = random.normal(size=(units, inputs))
    weights *= np.exp(-0.5 * (patches.distances() / design.taper) ** 2)
    weights *= (ages == np.arange(units)[:, None] % patches.lags) | (ages < 0)
    times = random.integers(patches.lags - 1, len(rows) - 1, _GAIN_SAMPLES)
    tables = patches.tables(random.integers(patches.count, size=_GAIN_SAMPLES))
    seen, _ = samples(tables, rows, times, np.arange(_GAIN_SAMPLES))
    centres, spreads = patches.scaling(scaling)
    # Without BLAS, whose sums depend on its threads.
    drives = np.einsum("si,ui->su", (seen - centres) / spreads, weights[:_GAIN_SAMPLES])
    weights *= design.gain / (drives.std() or 1)
    bias = random.uniform(-1, 1, units)
    block = ReservoirBlock(sparse.csr_array((units, units)), weights, bias, 1.0)
    arguments = {"reservoir_size": units, "spectral_radius": 0, "W_in": weights, "bias": bias}
    return [(block, "Reservoir", arguments), monomials]


def _sizes(values: Any, least: int, most: Any) -> Sizes:
    return tuple(np.clip(np.rint(values), least, most).astype(int).tolist())
