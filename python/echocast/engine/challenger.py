"""Whether a map with a Kalman filter beats the reservoirs on held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._checks import Array
from .holdout import Holdout, Playoff, Trial
from .kalman import SETTLING, Kalman
from .network import Network

Memoryless = Callable[[float], Network | None]
"""Gives the network without memory for an input scaling, if the user's settings allow one."""

_CHANNELS = range(2, 9)  # one is seldom a whole state, and a hundred units cannot cover many
_LEAST_ROWS = 1000  # fewer hold out too little to judge by
_MOST_ERROR = 0.35  # of a first step; it is that of a flow under noise of a quarter of its spread
_SKILFUL = 0.6  # of the error of persistence; few real series let a reservoir get below it
_ROUGH = 0.3  # standard deviations; a map whose steps are longer may well bend sharply
_RIDGES = {0.12: 1e-11, 0.4: 1e-10, 1.2: 1e-9}
"""For each input scaling, the ridge for each row. Weak inputs learn a gently curved map best, and
strong ones are needed for one that bends sharply."""
_EXACT = 1e-3  # a share of process noise at which the map leaves other models little to find


class FilteredPlayoff(Playoff):
    """Runs start from the filter's estimates."""

    def __init__(self, holdout: Holdout, kalman: Kalman) -> None:
        super().__init__(holdout)
        self.kalman = kalman

    def starts(self, network: Network, threads: int) -> tuple[Array, Array]:
        pasts, kalman = self._around(-SETTLING, 0).rows, self.kalman
        lasts = [kalman.kernel.filter(own, *kalman.unknown(1))[0][-1] for own in pasts]
        return network.start_states(len(pasts)), np.array(lasts)


@dataclass
class Challenger:
    """A filter that was learned without the held-out rows, under the first units of a network."""

    kalman: Kalman
    trial: Trial
    """The whole network, with the error of that filter."""
    holdout: Holdout

    @classmethod
    def of(
        cls, memoryless: Memoryless, first: Trial, holdout: Holdout, threads: int
    ) -> Self | None:
        """None unless the data, and the `first` reservoir's best trial, look like noisy chaos."""
        train = holdout.train
        if holdout.limits is None or holdout.is_clean or first.first_error > _MOST_ERROR:
            return None
        if train.targets or train.channels not in _CHANNELS or holdout.rows < _LEAST_ROWS:
            return None
        if not train.summary[1].all():  # a constant has no noise to estimate
            return None
        steps = np.concatenate([np.diff(rows, axis=0) for rows in train.rows])
        is_rough = np.sqrt(np.mean((steps / first.network.output_scaling[1]) ** 2)) > _ROUGH
        if not is_rough and first.error > _SKILFUL * holdout.naive_error(first.network, 1):
            return None

        found = []
        for scaling, ridge in _RIDGES.items():
            if not (network := memoryless(scaling)):
                break
            kalman, is_worthwhile = Kalman.learn(network, train, ridge, threads)
            if is_worthwhile:
                kalman = kalman.with_likeliest_share(train, threads)
                found.append(cls(kalman, _judged(kalman, network, holdout, threads), holdout))
            if found[-1].is_exact if is_worthwhile else not is_rough:
                break
        return min(found, key=lambda own: own.trial.error, default=None)

    @property
    def is_exact(self) -> bool:
        return self.kalman.share <= _EXACT

    def beats(self, rival: Trial, threads: int, share: float = 1) -> list[Trial]:
        """Both trials, judged on the same origins, if this one wins. To end the search early, it
        must be exact, and get below a `share` of the rival's error."""
        if share < 1 and not self.is_exact:
            return []
        rival = Playoff(self.holdout).again(rival, threads)
        wins = self.trial.error < share * rival.error
        return [self.trial, rival] if wins else []


def _judged(kalman: Kalman, whole: Network, holdout: Holdout, threads: int) -> Trial:
    small, first_error = kalman.network, float(kalman.observation.mean() ** 0.5)
    trial = Trial(small, np.inf, first_error, kalman.weights)
    trial = FilteredPlayoff(holdout, kalman).again(trial, threads)
    # More units share the weights among them, which weakens a ridge by as much.
    ridge = kalman.ridge * holdout.rows * whole.kernel.size / small.kernel.size
    return replace(trial, network=whole.with_settings(ridge=ridge), weights=None)
