"""The linear network for a target that is not the next row: a delay line and its readout."""

from dataclasses import dataclass

import numpy as np

from .._checks import Array
from .._kernels import lrnn as kernels

_MOST_TAPS, _MOST_STATES, _CHUNK_ROWS = 64, 512, 8192
"""These bound the time and the memory of a fit."""
_ROWS_PER_WEIGHT = 4
"""With fewer, the longest filters fit the noise."""
_ROUNDING = 1e-12
"""An error or a singular value this small, beside the largest, counts as none."""


@dataclass
class DelayLine:
    """y(t) = intercept + sum over k of x(t - k) @ weights[k], with zeros before the first row."""

    weights: Array
    intercept: Array

    def predict(self, rows: Array, count: int) -> Array:
        """The outputs for the last `count` rows."""
        lagged = _lagged(rows, len(self.weights), len(rows) - count, len(rows))
        return sum(map(np.matmul, lagged, self.weights), self.intercept)


def train_delay_line(pairs: list[tuple[Array, Array]], has_intercept: bool) -> DelayLine:
    """Least squares, with as many taps as Schwarz's criterion finds worthwhile."""
    channels, outputs = (each.shape[1] for each in pairs[0])
    shortest = min(len(inputs) for inputs, _ in pairs)
    most = max(1, min(_MOST_TAPS, min(_MOST_STATES, shortest // _ROWS_PER_WEIGHT) // channels))
    size = 1 + most * channels
    # A power of two keeps the squares in range and adds no rounding.
    peaks = np.max([np.abs(targets).max(axis=0) for _, targets in pairs], axis=0)
    unit = np.ldexp(1.0, np.frexp(peaks)[1])
    factor, count = np.zeros((size + outputs,) * 2), 0
    for inputs, targets in pairs:
        for first in range(most - 1, len(inputs), _CHUNK_ROWS):
            last = min(first + _CHUNK_ROWS, len(inputs))
            constant = np.full((last - first, 1), float(has_intercept))
            columns = [constant, *_lagged(inputs, most, first, last), targets[first:last] / unit]
            factor, count = kernels.absorb(factor, np.hstack(columns)), count + last - first

    tails = np.cumsum(factor[::-1, size:] ** 2, axis=0)[::-1]
    ends = 1 + channels * np.arange(1, most + 1)
    errors = np.maximum(tails[ends], _ROUNDING**2 * tails[1] + np.finfo(float).tiny)
    end = ends[np.argmin(np.log(errors).mean(axis=1) + ends * np.log(count) / count)]
    solution = np.linalg.lstsq(factor[:end, :end], factor[:end, size:], _ROUNDING)[0] * unit
    return DelayLine(solution[1:].reshape(-1, channels, outputs), solution[0])


def _lagged(rows: Array, taps: int, first: int, last: int) -> list[Array]:
    start = first - taps + 1
    padded = np.pad(rows[max(start, 0) : last], ((max(-start, 0), 0), (0, 0)))
    return [padded[taps - 1 - lag : len(padded) - lag] for lag in range(taps)]
