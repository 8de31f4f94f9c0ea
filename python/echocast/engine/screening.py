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
_RIDGE_MARGIN = 2e3  # more units seldom want a ridge that is larger by more than this


def small_trial(first: Network, smaller: Smaller, holdout: Holdout, threads: int) -> Trial | None:
    """None unless the job is large, and forecasts a few channels that keep to their range."""
    if holdout.limits is None or first.has_targets or first.channels > FEW_CHANNELS:
        return None
    most = sum(holdout.train.lengths) / _ROWS_FOR_A_FEATURE
    if not (_LEAST_FEATURES <= first.kernel.size <= most and (small := smaller(_FACTOR))):
        return None
    return ranked(holdout.trials(small, threads))[0]


def first_trials(
    first: Network, small: Trial | None, holdout: Holdout, threads: int
) -> list[Trial]:
    """Ranked. If the `small` trial found the data clean, large ridges are left out."""
    if small and holdout.is_clean:
        largest = _RIDGE_MARGIN * small.network.ridge / holdout.rows
        return ranked(holdout.trials_up_to(first, largest, threads))
    return ranked(holdout.trials(first, threads))
