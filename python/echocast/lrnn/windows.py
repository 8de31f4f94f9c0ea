"""The matrix of sliding windows, and the eigenvalues that it reveals."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._checks import Array
from .._kernels import lrnn as kernels
from .blocks import JordanBlock, cluster
from .problem import Problem

WIDEST = 256
"""The cost of a window grows with the square of its width."""
_MOST_WINDOWS = 16384
"""Bounds the cost on a long series, where refinement makes up for the windows left out."""
_MOST_NOISY_STATES = 64
"""Bounds the cost of refining a start that is mostly noise."""
_ABOVE_NOISE = 3
"""White noise gives no singular value this many times its median."""
_CLIFF = 30
"""Nor one this many times the next, unless among the last two."""
_GOLDEN_RATIO = 0.6180339887498949


def window_factor(sequences: list[Array], width: int, centre: bool = False) -> tuple[Array, int]:
    """The triangular factor of the matrix whose rows are windows, and how many it holds.

    Any windows span the same signal, so a fixed sample stands in for a long series. With `centre`
    each channel's mean window is subtracted, which removes a constant and nothing else.
    """
    usable = [each for each in sequences if len(each) >= width]
    total = sum((len(each) - width + 1) * each.shape[1] for each in usable)
    factor, count = np.zeros((width, width)), 0
    for each in usable:
        windows = sliding_window_view(each, width, axis=0)
        if total > _MOST_WINDOWS:
            # Golden-ratio steps cover the series evenly without locking onto a period.
            steps = np.arange(len(windows) * _MOST_WINDOWS // total + 2) * _GOLDEN_RATIO
            windows = windows[(steps % 1 * len(windows)).astype(int)]
        rows = (windows - windows.mean(axis=0) if centre else windows).reshape(-1, width)
        factor, count = kernels.absorb(factor, rows), count + len(rows)
    return factor, count


class Hankel:
    """ESPRIT: the leading singular vectors of the windows are a shifted copy of themselves."""

    def __init__(self, problem: Problem, widest: int = WIDEST) -> None:
        # More channels or sequences give more windows, so each can be longer.
        columns = min(problem.columns, 3)
        width = min(problem.longest * columns // (columns + 1) + 1, widest)
        factor, count = window_factor(problem.sequences, width, problem.has_level)
        _, singular, self._vectors = np.linalg.svd(factor)
        singular = singular[: max(count - problem.has_level * problem.columns, 1)]
        self.highest_order = min(len(singular), width - 1, problem.most_states)

        noise = np.sqrt(problem.rounding / problem.values) * (np.sqrt(count) + np.sqrt(width))
        self.order = int(np.sum(singular > noise))
        """The number of states that the singular values suggest."""
        if self.order == len(singular):
            above_noise = int(np.sum(singular > _ABOVE_NOISE * np.median(singular)))
            # When the signal fills over half the spectrum, a cliff marks its end.
            drops = singular[:-1] / singular[1:]
            cliffs = np.flatnonzero(drops[:-2] > _CLIFF) + 1
            self.order = min(max([above_noise, *cliffs]), _MOST_NOISY_STATES)
        self.order = min(self.order, self.highest_order)

    def blocks(self, order: int, distance: float = 0) -> list[JordanBlock]:
        if order == 0:
            return []
        basis = self._vectors[:order].T
        shift = np.linalg.lstsq(basis[:-1], basis[1:])[0]
        return cluster(np.linalg.eigvals(shift).astype(complex), distance)
