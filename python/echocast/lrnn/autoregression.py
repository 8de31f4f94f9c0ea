"""The linear network for a series that noise keeps driving, which no sum of modes explains."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._checks import Array
from .._kernels import lrnn as kernels
from .blocks import LEVEL, JordanBlock, cluster, count_states
from .problem import Problem
from .windows import window_factor

RUNAWAY = 4
"""A forecast that gets this many ranges of the series from its mean has run away."""
_HIGHEST_LAG = 200
"""Enough for a week of hours; the cost grows with its square."""
_ROWS_PER_LAG = 3
"""With fewer, the longest recurrences fit the noise."""
NOISE_LEVELS = (1e-6, 1e-4, 1e-2, 0.1, 0.3, 1)
"""In units of the series' spread. The first only keeps the equations solvable."""
_FEWEST_RADIANS = 8
"""A mode that turns or decays by less over the series has not shown that it returns to the mean."""


class Autoregression(NamedTuple):
    """The state is set by as many past rows as there are states."""

    blocks: list[JordanBlock]
    integrated: bool
    """Whether it was fitted to the differences, which makes the level its first block."""
    error: float
    cost: float

    @property
    def window(self) -> int:
        return max(count_states(self.blocks), 1)


def autoregression(problem: Problem, levels: Sequence[float] = NOISE_LEVELS) -> Autoregression:
    """The better of two least-squares recurrences: of the series, and of its differences.

    A smooth series can give one that amplifies any surprise hugely. Fitting as if the series held
    some white noise tames it, so that noise is raised until the forecast stays near the data.
    """
    for noise in levels:
        plain, best = (_recurrence(problem, integrated, noise) for integrated in (False, True))
        slowest = min((abs(1 - block.value) for block in plain.blocks), default=np.inf)
        if plain.cost <= best.cost and slowest * problem.longest > _FEWEST_RADIANS:
            best = plain
        if problem.reach(best.blocks, best.window) < RUNAWAY:
            break
    return best


def _recurrence(problem: Problem, integrated: bool, noise: float) -> Autoregression:
    sequences = [np.diff(each, int(integrated), axis=0) for each in problem.sequences]

    def regress(order: int) -> tuple[Array, int]:
        """The factor of the columns lag 1, ..., lag `order`, target."""
        factor, count = window_factor(sequences, order + 1)
        return kernels.absorb(
            noise * np.sqrt(count) * np.eye(order + 1), _lags_first(factor)
        ), count

    highest = min(_HIGHEST_LAG, problem.longest // _ROWS_PER_LAG, problem.most_states)
    factor, count = regress(highest)
    orders = np.arange(min(highest + 1, max(count - 2, 1)))
    errors = np.log(np.cumsum(factor[::-1, -1] ** 2)[::-1][orders])
    # Akaike's criterion, which suits forecasting, with its small-sample correction.
    order = int(np.argmin(errors + 2 * (orders + 1) / np.maximum(count - orders - 2, 0.5)))
    factor, count = regress(order)
    # The last rows set the state, yet are hardly ever lags, so nothing would keep a spike among
    # them from being amplified. Read backwards, they are.
    ends = [each[: -2 * order - 1 : -1] for each in sequences]
    factor = kernels.absorb(factor, _lags_first(window_factor(ends, order + 1)[0]))
    coefficients = np.linalg.solve(factor[:order, :order], factor[:order, -1])
    roots = np.roots([1, *-coefficients]).astype(complex)
    # Noise can push a root outside the unit circle, where the forecast would explode.
    blocks = [LEVEL] * integrated + cluster(roots / np.maximum(np.abs(roots), 1))

    error = float(problem.values * factor[-1, -1] ** 2 / max(count - order, 1))
    # Each column's first rows have fewer lags to go on. One column is let off, in favour of the
    # safer model, and differencing gets the benefit of the doubt, as in a unit-root test.
    start_up = (problem.columns - 1) * np.sum(errors[:order] - errors[order])
    penalty = problem.penalty(1, order - 1 if integrated else order + 1)
    return Autoregression(blocks, integrated, error, problem.misfit(error) + start_up + penalty)


def _lags_first(windows: Array) -> Array:
    return np.roll(windows[:, ::-1], -1, axis=1)
