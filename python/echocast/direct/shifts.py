"""Rare, abrupt and lasting shifts of level, which are taken out before lags are read.

Least squares would let one such shift rule the weights, and a forecast made soon after it would
fall back to the old level.
"""

from typing import Any

import numpy as np

from .._checks import Array

_RARE = 6  # a step that comes this often is part of the series' pattern
_ABRUPT = 3  # times such a step
_MIN_ROWS = 8 * _RARE  # in fewer, no step is rare
_SIDE, _MIN_SIDE = 48, 3  # rows compared on either side; after fewer, it may be an outlier
_MIN_GAP = 1 / 8  # of the step: the room between the values before and after


def step_limits(rows: Array) -> Array:
    """For each channel, the step from row to row above which the level may have shifted."""
    if len(rows) < _MIN_ROWS:
        return np.full(rows.shape[1], np.inf)
    return _ABRUPT * np.partition(np.abs(np.diff(rows, axis=0)), -_RARE, axis=0)[-_RARE]


def without_shifts(rows: Any, limits: Array) -> Array:
    """The rows, with those before each shift moved to the last level.

    A shift must pass `limits`, from the training rows, and these rows' own limits too.
    """
    steps = np.diff(rows, axis=0)
    if not (np.abs(steps, out=steps) > limits).any():
        return rows
    rows = np.array(rows, float)
    moves, is_abrupt = np.zeros_like(rows), steps > np.maximum(limits, step_limits(rows))
    for last, channel in np.argwhere(is_abrupt):
        before = rows[max(0, last + 1 - _SIDE) : last + 1, channel]
        after = rows[last + 1 : last + 1 + _SIDE, channel]
        gap, step = (
            max(after.min() - before.max(), before.min() - after.max()),
            after[0] - before[-1],
        )
        if min(len(before), len(after)) >= _MIN_SIDE and gap > _MIN_GAP * abs(step):
            usual = (before[-1] - before[-3] + after[2] - after[0]) / 4
            moves[: last + 1, channel] += step - usual
    return rows + moves
