"""Feature blocks. Each is a transformer alone, and a part of a `FeatureModel`."""

from .block import Block
from .fourier import Fourier
from .monomials import NGReservoir, Polynomial
from .reservoir import Reservoir

__all__ = ["Block", "Fourier", "NGReservoir", "Polynomial", "Reservoir"]
