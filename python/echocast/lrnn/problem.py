"""The training data as the search sees it, and what a set of blocks costs on it."""

import math
from typing import NamedTuple

import numpy as np

from .._checks import Array
from .._kernels import lrnn as kernels
from .blocks import LEVEL, JordanBlock, count_states

_FIT_ROUNDING = 2e-13
"""What the fit's own arithmetic leaves of an exact series, whose spread is 1."""
_RANKING_RIDGE, _REDUNDANT_RIDGE = 1e-12, 1e-8
"""With more states than rows every block is redundant, and the larger ridge decides the order."""
_LARGEST_EXPONENT = 100
"""Keeps `exp` finite where a penalty is huge."""


class Fit(NamedTuple):
    blocks: list[JordanBlock]
    error: float
    """The sum of squared errors with the best readout."""


class Problem:
    """Scaled sequences. With `has_level`, every list of blocks starts with the level's chain."""

    def __init__(
        self, sequences: list[Array], has_level: bool, resolution: float, most_states: int
    ) -> None:
        self.sequences, self.has_level = sequences, has_level
        self.resolution, self.most_states = resolution, most_states
        self.base = [LEVEL] if has_level else []
        self.values = sum(sequence.size for sequence in sequences)
        self.columns = sum(sequence.shape[1] for sequence in sequences)
        self.longest = max(map(len, sequences))
        # Rounding in the data, in the fit, and in phases that grow with time.
        noise = resolution + _FIT_ROUNDING + self.longest * math.ulp(1)
        self.rounding = self.values * noise**2
        """A squared error this low is an exact fit."""

    def head(self, rows: int) -> "Problem":
        sequences = [each[:rows] for each in self.sequences]
        return Problem(sequences, self.has_level, self.resolution, self.most_states)

    def fit(self, blocks: list[JordanBlock]) -> Fit:
        return Fit(blocks, float(kernels.prefix_errors(blocks, self.sequences)[-1]))

    def refine(self, blocks: list[JordanBlock], goal: float = 0, steps: int = 50) -> Fit:
        """Moves the eigenvalues to lower the error; with a `goal`, only as far as that."""
        values, error = kernels.refine(blocks, self.sequences, steps, self.rounding, goal)
        moved = [
            JordanBlock(value, b.size, b.freedom) for value, b in zip(values, blocks, strict=True)
        ]
        return Fit(moved, error)

    def residuals(self, blocks: list[JordanBlock]) -> list[Array]:
        return [each - project(blocks, each) for each in self.sequences]

    def ranked(self, blocks: list[JordanBlock]) -> list[JordanBlock]:
        """By falling error on omission, the paper's order. The level stays in front."""
        losses = kernels.omission_losses(blocks, self.sequences, self._ridge(blocks))
        losses[: self.has_level] = np.inf
        return [blocks[i] for i in np.argsort(-losses, kind="stable")]

    def eliminated(self, blocks: list[JordanBlock]) -> list[JordanBlock]:
        """By how long each survives backward elimination. The level stays in front."""
        ridge = self._ridge(blocks)
        order = kernels.elimination_order(blocks, self.sequences, self.has_level, ridge)
        return [blocks[i] for i in order]

    def prefixes(self, blocks: list[JordanBlock]) -> list[Fit]:
        """The fit of every leading part of `blocks`, shortest first."""
        errors = kernels.prefix_errors(blocks, self.sequences).tolist()
        return [Fit(blocks[:end], errors[end]) for end in range(self.has_level, len(blocks) + 1)]

    def reach(self, blocks: list[JordanBlock], window: int) -> float:
        """How far the forecast gets in as many steps as there are rows, in ranges of the series."""
        ratios = []
        for each in self.sequences:
            forecast = trajectory(blocks, each[-window:], min(window, len(each)), len(each))
            ratios.append(np.abs(forecast).max() / max(np.ptp(each), 1))
        return float(np.nan_to_num(np.max(ratios), nan=np.inf))

    def penalty(self, own: int, shared: int, searched: int = 0) -> float:
        """Schwarz's penalty, corrected for small samples, for three kinds of parameter.

        Each column has its `own`. The `searched` ones count twice, as a search finds more in noise.
        """
        spare = self.values - own * self.columns - shared - searched - 0.5
        if spare < 0:
            return math.inf
        local = own * self.columns * math.log(self.values / self.columns)
        return (local + (shared + 2 * searched) * math.log(self.values)) * self.values / spare

    def block_penalty(self, blocks: list[JordanBlock]) -> float:
        states = count_states(blocks)
        if states - self.has_level > self.most_states:
            return math.inf
        return self.penalty(states, 0, sum(block.parameters for block in blocks))

    def misfit(self, error: float) -> float:
        return self.values * math.log(max(error, self.rounding))

    def cost(self, fit: Fit) -> float:
        """The information criterion that picks the order when no tolerance is given."""
        return self.misfit(fit.error) + self.block_penalty(fit.blocks)

    def break_even(self, fit: Fit, blocks: list[JordanBlock]) -> float:
        """The error at which `blocks` cost as much as `fit`."""
        saved = self.block_penalty(fit.blocks) - self.block_penalty(blocks)
        return max(fit.error, self.rounding) * math.exp(min(_LARGEST_EXPONENT, saved / self.values))

    def _ridge(self, blocks: list[JordanBlock]) -> float:
        return _REDUNDANT_RIDGE if count_states(blocks) > self.longest else _RANKING_RIDGE


def project(blocks: list[JordanBlock], series: Array) -> Array:
    """The trajectory of `blocks` that is closest to `series`."""
    return trajectory(blocks, series, 0, len(series))


def trajectory(blocks: list[JordanBlock], series: Array, first: int, steps: int) -> Array:
    """Some steps of that trajectory, from row `first` on. They may lie past the series."""
    readout = kernels.solve(blocks, series, kernels.rounding_ridge)
    return kernels.roll_out(blocks, len(series), readout, first, steps)
