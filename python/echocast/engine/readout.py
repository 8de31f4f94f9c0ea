"""Readouts: where a network's output weights come from."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from .._checks import Array
from .network import Affine, Moments, Network

Role = Literal["predict", "loop", "washout", "rescue"]
"""What weights are for: the open loop, the closed loop, the first rows of a fresh start, and a
closed loop that has left the data's range. The last two meet states unlike those of training."""

_FALLBACK_RIDGES = {"washout": 1e-4, "rescue": 0.1}
"""For each row. The first keeps most skill; the second tends towards the mean."""


@dataclass
class Readout:
    """Given weights. A role that has none uses those for "predict".

    A readout that learns overrides `solve`.
    """

    solved: dict[str, Affine]

    def weights(self, role: Role, network: Network, threads: int) -> Affine:
        if role not in self.solved:
            self.solved[role] = self.solve(role, network, threads)
        return self.solved[role]

    def solve(self, role: Role, network: Network, threads: int) -> Affine:
        return self.solved["predict"]

    def to_state(self) -> dict[str, Any]:
        return {"solved": self.solved}


@dataclass
class RidgeReadout(Readout):
    """Ridge regression, solved from the training statistics on first use."""

    moments: Moments
    last_samples: Array = field(default_factory=lambda: np.empty((0, 0)))
    """After fit(X, y): each sequence's [state, last row, y], which has no next row to learn."""
    rows_fed: int = 0
    forgetting: float = 1.0

    def solve(self, role: Role, network: Network, threads: int) -> Affine:
        if self.moments.weight == 0:
            raise ValueError(
                f"the model has seen {self.rows_fed + 1} rows, but needs at least "
                f"{network.washout + 2} with a washout of {network.washout}"
            )
        if role == "loop" and not network.has_targets:
            return self.weights("predict", network, threads)
        moments = self._with_last_samples(network) if role == "predict" else self.moments
        ridge = max(network.ridge, _FALLBACK_RIDGES.get(role, 0) * moments.weight)
        ((weights, intercept),) = network.kernel.solve(moments, [ridge], threads)
        if role == "loop":  # the last samples say nothing about next rows, but much about y
            shown, known = network.shown, self.weights("predict", network, threads)
            weights[shown], intercept[shown] = known[0][shown], known[1][shown]
        return weights, intercept

    def to_state(self) -> dict[str, Any]:
        return vars(self) | {"moments": self.moments._asdict()}

    def _with_last_samples(self, network: Network) -> Moments:
        if not len(self.last_samples):
            return self.moments
        size, channels = network.kernel.state_size, network.channels
        samples = self.last_samples[:, None, size:]
        rows, targets = list(samples[..., :channels]), list(samples[..., channels:])
        outputs = [rows, targets] if network.has_targets else [targets]
        states, fed = self.last_samples[:, :size], network.washout + self.rows_fed
        return network.learn(self.moments, [rows], outputs, states, fed, self.forgetting)[0]


def load_readout(state: dict[str, Any]) -> Readout:
    if "moments" not in state:
        return Readout(**state)
    return RidgeReadout(moments=Moments(**state.pop("moments")), **state)
