from .._checks import Array

def leaky_mean(x: Array, span: float, lag: int = 1, limits: Array | None = None) -> Array:
    """An exponential mean over `span` rows `lag` apart. A row pulls by at most its limit."""

def moving_mean(x: Array, width: int) -> Array: ...
def moving_median(x: Array, lag: int) -> Array:
    """Of the last five rows that lie `lag` apart."""

def remove_shocks(x: Array, period: int) -> Array:
    """x without the spikes and the shifts of level that have no precedent in it."""

def weighted_gram(features: Array, weights: Array) -> Array:
    """`(features * weights) @ features.T`, on one thread."""
