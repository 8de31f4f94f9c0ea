"""Tries the first candidate with a quarter of its units, to learn cheaply what the data is like."""

from collections.abc import Callable

from ..features.weights import FEW_CHANNELS
from .holdout import Holdout, Trial, ranked
from .network import Network

Smaller = Callable[[int], Network | None]
"""Gives the first candidate with its units divided by a factor, if they can be."""

_FACTOR = 4
_LEAST_FEATURES = 400  # a quarter of fewer tells little, and saves little
_ROWS_FOR_A_FEATURE = 4  # with fewer, the rows limit the error, which a small model cannot show


def small_trial(first: Network, smaller: Smaller, holdout: Holdout, threads: int) -> Trial | None:
    """None unless the job is large, and forecasts a few channels that keep to their range."""
    if holdout.limits is None or first.has_targets or first.channels > FEW_CHANNELS:
        return None
    most = sum(holdout.train.lengths) / _ROWS_FOR_A_FEATURE
    if not (_LEAST_FEATURES <= first.kernel.size <= most and (small := smaller(_FACTOR))):
        return None
    return ranked(holdout.trials(small, threads))[0]
