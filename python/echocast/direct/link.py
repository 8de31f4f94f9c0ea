"""The scale on which the effects of known inputs add up: that of the values, or of their logs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._checks import Array
from ..sequences import summarise
from .lags import scales_of

_FLOOR = 0.1  # of the mean: smaller values are shifted up to it, or they would rule the logarithm
_HEADROOM = 4  # times the greatest value: room for growth


@dataclass
class Link:
    """A rising map for each channel. It is logarithmic from `low` up, and straight beyond.

    So any value has an image, and no effect grows exponentially far outside the training range.
    """

    low: Array
    unit: Array
    bend: Array
    """The length of the logarithmic part, in units. It is 0 for a plain scaling."""
    gain: Array

    @classmethod
    def candidates(cls, rows: Array) -> Self:
        """For two copies of the channels: plain, and logarithmic if they are never negative.

        Both have the same mean log slope on `rows`, which makes their squared errors comparable
        (Box and Cox, 1964).
        """
        mean, _, low, high = summarise("X", [rows], 1)
        (spread,) = scales_of([rows])
        bends = (low >= 0) & (high > low)
        unit = np.where(bends, np.maximum(low, _FLOOR * mean), spread)
        bend = bends * _HEADROOM * (high / unit)
        gain = np.exp(np.log1p(np.minimum((rows - low) / unit, bend)).mean(axis=0)) * unit / spread
        return cls(
            np.r_[low, low], np.r_[spread, unit], np.r_[0 * bend, bend], np.r_[0 * gain + 1, gain]
        )

    def select(self, channels: Array) -> Self:
        return type(self)(*(own[channels] for own in vars(self).values()))

    def apply(self, rows: Array) -> Array:
        units = (rows - self.low) / self.unit
        inside = np.clip(units, 0, self.bend)
        return self.gain * (np.log1p(inside) + (units - inside) / (1 + inside))

    def invert(self, images: Array) -> Array:
        logs = images / self.gain
        inside = np.clip(logs, 0, np.log1p(self.bend))
        return self.low + self.unit * (np.expm1(inside) + (logs - inside) * np.exp(inside))
