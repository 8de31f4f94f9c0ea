"""From scaled training data to a reduced network, by the route that the settings choose."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._checks import Array
from .autoregression import Autoregression
from .blocks import JordanBlock, cluster
from .modes import Modes
from .network import DenseNetwork, train_network
from .problem import Fit, Problem
from .reduction import reduce_to
from .selection import cheapest_prefix, select
from .windows import Hankel

_MOST_DRAWS = 10
"""A reservoir may miss a frequency by chance, but hardly this many in a row."""
_LEVEL_STEPS = 5
"""The steps of refinement in which the other blocks may make up for the level."""


class OutOfReach(Exception):
    """No start met the limit. The argument is the lowest squared error that was seen."""


@dataclass
class Search:
    problem: Problem
    drive: list[Array]
    """All the channels, of which the problem may hold only some."""
    units: int | None
    """The size of the reservoir, or None for the Hankel start."""
    distance: float
    refine: bool
    prune: bool
    random: np.random.Generator
    network: DenseNetwork | None = None

    def within(self, limit: float) -> Fit:
        lowest = math.inf
        for blocks in self._reservoir_starts() if self.units else self._hankel_starts():
            fit = reduce_to(self.problem, blocks, limit, self.refine, self.prune)
            if fit.error <= limit:
                return fit
            lowest = min(lowest, fit.error)
        raise OutOfReach(lowest)

    def unaided(self) -> Fit | Autoregression:
        start = next(self._reservoir_starts()) if self.units else None
        if self.refine and self.prune:
            return select(self.problem, self.distance, start)
        if start is None:
            hankel = Hankel(self.problem)
            start = self.problem.base + hankel.blocks(hankel.order, self.distance)
        fit = cheapest_prefix(self.problem, start)
        return self.problem.refine(fit.blocks) if self.refine else fit

    def _reservoir_starts(self) -> Iterator[list[JordanBlock]]:
        assert self.units
        for _ in range(_MOST_DRAWS):
            self.network = train_network(
                self.drive, self.units, self.problem.has_level, self.random
            )
            yield self.problem.base + cluster(self.network.eigenvalues(), self.distance)

    def _hankel_starts(self) -> Iterator[list[JordanBlock]]:
        """What the data suggest, then ever higher orders."""
        if self.refine and self.prune and isinstance(fit := self.unaided(), Fit):
            yield fit.blocks
        hankel = Hankel(self.problem)
        order = hankel.order
        while True:
            yield self.problem.base + hankel.blocks(order, self.distance)
            if order == hankel.highest_order:
                return
            order = min(order * 3 // 2 + 2, hankel.highest_order)

    def modes(self, found: Fit | Autoregression, limit: float | None, level: Array) -> Modes:
        """`level` is the mean that was taken out of the problem's channels."""
        problem = self.problem
        if isinstance(found, Autoregression):
            blocks, has_level, hidden = found.blocks, found.integrated, False
            window = found.window
        else:
            blocks, has_level = problem.ranked(found.blocks), problem.has_level
            window = len(problem.sequences[-1])
            hidden = has_level and blocks[0].size == 1
            hidden = hidden and self._can_spare_level(Fit(blocks, found.error), limit, level)
        values = np.array([block.value for block in blocks], dtype=complex)
        sizes = np.array([block.size for block in blocks], dtype=np.int64)
        noise = math.sqrt(found.error / problem.values)
        return Modes(values, sizes, window, noise, has_level, int(hidden))

    def _can_spare_level(self, fit: Fit, limit: float | None, level: Array) -> bool:
        problem, others = self.problem, fit.blocks[1:]
        raw = Problem([each + level for each in problem.sequences], False, problem.resolution, 0)
        if limit is None:
            # Twice the usual margin: a wrong verdict here changes a count, never a forecast.
            limit = problem.break_even(Fit(fit.blocks, problem.break_even(fit, others)), others)
        return raw.refine(others, limit, _LEVEL_STEPS * self.refine).error <= limit
