"""A reduced network, and how its state is read from the rows before a forecast."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._checks import Array
from .._kernels import lrnn as kernels
from .blocks import JordanBlock, Spectrum, spectrum

_MOST_DIRECT_PRODUCTS = 1 << 20
"""Up to here, choosing a method would cost SciPy more than the sums do."""
_EXACT_ROWS = 32
"""Windows up to twice this long are cheap, and each of their rows counts, so none is cut."""
_SHORT_RIDGE = 1e-6
"""Rows that barely fix the state would let rounding swamp the filter of `next_steps`."""


@dataclass
class Modes:
    """Blocks in scaled units. The state is the least-squares fit to the last `window` rows."""

    values: Spectrum
    sizes: NDArray[np.int64]
    window: int
    noise: float
    has_level: bool
    """Whether the first block is the chain at 1."""
    hidden: int
    """1 if that block is a constant too small to count as a state, and else 0."""

    @cached_property
    def blocks(self) -> list[JordanBlock]:
        return list(map(JordanBlock, self.values.tolist(), self.sizes.tolist()))

    @property
    def states(self) -> int:
        return int(self.sizes @ (1 + (self.values.imag > 0)))

    def readout(self, rows: Array) -> tuple[int, Array]:
        """How many of the last `rows` set the state, and the weights that fit them."""
        length = self._rows_used(len(rows))
        return length, kernels.solve(self.blocks, rows[-length:], self._ridge(length))

    def next_steps(self, rows: Array, count: int) -> Array:
        """The prediction made after each of the last `count` rows.

        It is linear in the window, so one filter serves all the rows that have a window that long.
        """
        blocks, parts, seen = self.blocks, [], len(rows) - count + 1
        while seen <= len(rows):
            length = self._rows_used(seen)
            last = len(rows)
            if length < self.window:
                last = min(last, length + self._step(seen) - 1, self.window - 1)
            parts.append(_convolve(rows[seen - length : last], self._filter(blocks, length)))
            seen = last + 1
        return np.vstack(parts)

    def _filter(self, blocks: list[JordanBlock], length: int) -> Array:
        """The weight of each row of a window in the next step, the newest first."""
        if not length == self.window == self.states:
            return kernels.next_step_filter(blocks, length, self._ridge(length))[::-1]
        # The characteristic polynomial, multiplied out on the unit circle to keep its digits.
        circle = np.exp(-2j * np.pi * np.arange(length + 1) / (length + 1))
        return -np.fft.ifft(np.prod(1 - np.outer(circle, spectrum(blocks)), axis=1)).real[1:]

    def _rows_used(self, seen: int) -> int:
        return self.window if seen >= self.window else seen - seen % self._step(seen)

    def _step(self, seen: int) -> int:
        """Short windows come in eight lengths an octave, which keeps `next_steps` linear."""
        octave = 1 << (seen.bit_length() - 1)
        return octave // 8 if octave > max(_EXACT_ROWS, self.states) else 1

    def _ridge(self, length: int) -> float:
        """With few rows, no mode is taken to be much larger than the training signal."""
        if length == self.window:
            return kernels.rounding_ridge
        least = _SHORT_RIDGE if length < 2 * self.states else kernels.rounding_ridge
        return max(self.noise / math.sqrt(length), least)

    def jordan_readout(self, length: int, readout: Array, origin: int, mean: Array) -> Array:
        """The A for which row `origin` + h is A J^h y, with `mean` added to the level."""
        weights = kernels.jordan_readout(self.blocks, length, readout, origin)
        if self.has_level:
            weights[:, self.sizes[0] - 1] += mean
        return weights

    def components(self, rows: Array, mean: Array, scale: Array) -> NDArray[np.void]:
        """One record for each block and channel; see `LRNN.components_`."""
        blocks = self.blocks
        length, readout = self.readout(rows)
        weights = self.jordan_readout(length, readout, 0, mean / scale) * scale[:, None]
        ends = np.cumsum([block.states for block in blocks])
        records = []
        for channel, column in enumerate(rows[-length:].T[:, :, None]):
            column = column + self.has_level * mean[channel] / scale[channel]
            errors = kernels.omission_losses(blocks, [column], kernels.rounding_ridge)
            errors += kernels.prefix_errors(blocks, [column])[-1]
            for i, block in list(enumerate(blocks))[self.hidden :]:
                weight = complex(*weights[channel, ends[i] - block.parts : ends[i]])
                angle = abs(np.angle(block.value))
                records.append(
                    (
                        i - self.hidden,
                        channel,
                        block.states,
                        2 * math.pi / angle if angle else math.inf,
                        abs(block.value),
                        abs(weight),
                        np.angle(weight),
                        math.sqrt(errors[i] / length) * abs(scale[channel]),
                    )
                )
        fields = [(name, int) for name in ("block", "channel", "states")]
        measures = ("period", "growth", "amplitude", "phase", "importance")
        return np.array(sorted(records), dtype=[*fields, *((name, float) for name in measures)])


def _convolve(rows: Array, taps: Array) -> Array:
    """Each channel's filtered values, where the taps lie wholly within the rows."""
    if len(taps) * (len(rows) - len(taps) + 1) <= _MOST_DIRECT_PRODUCTS:
        return np.array([np.convolve(channel, taps, "valid") for channel in rows.T]).T
    from scipy.signal import convolve

    return convolve(rows, taps[:, None], "valid")
