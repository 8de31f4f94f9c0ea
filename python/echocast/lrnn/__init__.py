"""Linear recurrent networks, reduced to their smallest size."""

from .model import LRNN

__all__ = ["LRNN"]
