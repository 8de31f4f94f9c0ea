"""Training statistics as plain arrays, which can be saved, sent and merged."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from .. import _kernels
from .._checks import Array

_NOTHING = np.empty(0)


@dataclass
class Moments:
    """Of [features, targets]. `scatter` is the centred Gram matrix's upper triangle, or its R."""

    factored: bool
    weight: float
    mean: Array
    scatter: Array

    @classmethod
    def none(cls, factored: bool) -> "Moments":
        return cls(factored, 0.0, _NOTHING, _NOTHING)

    def parts(self) -> tuple[bool, float, Array, Array]:
        return self.factored, self.weight, self.mean, self.scatter


def merged(pieces: Iterable[Moments]) -> Moments:
    return Moments(*reduce(_kernels.readout.merged, map(Moments.parts, pieces)))


def needs_qr(ridge: float, rows: float) -> bool:
    """Whether rounding in a Gram matrix of this many standardised rows would rival the ridge."""
    return ridge < 1e-13 * max(rows, 1e5) * (1 - 1e-9)
