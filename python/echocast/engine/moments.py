"""Training statistics as plain arrays, which can be saved, sent and merged."""

from collections.abc import Iterable
from dataclasses import dataclass

from .. import _core
from .._checks import Array


@dataclass
class Moments:
    """Of [features, targets]. `scatter` is the centred Gram matrix's upper triangle, or its R."""

    factored: bool
    weight: float
    mean: Array
    scatter: Array

    @classmethod
    def of(cls, kernel: "_core.readout.Moments") -> "Moments":
        return cls(kernel.factored, kernel.weight, kernel.mean, kernel.scatter)

    def kernel(self, discount: float = 1) -> "_core.readout.Moments":
        """A copy to work on, with every sample's weight multiplied by `discount`."""
        kernel = _core.readout.Moments(self.factored, self.weight, self.mean, self.scatter)
        if discount != 1:
            kernel.discount(discount)
        return kernel


def merged(parts: Iterable[Moments]) -> Moments:
    first, *others = parts
    total = first.kernel()
    for other in others:
        total.merge(other.kernel())
    return Moments.of(total)


def needs_qr(ridge: float, rows: float) -> bool:
    """Whether rounding in a Gram matrix of this many standardised rows would rival the ridge."""
    return ridge < 1e-13 * max(rows, 1e5) * (1 - 1e-9)
