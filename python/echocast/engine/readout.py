"""Readouts: where a network's output weights come from."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._checks import Array
from .._kernels import engine
from ..features.block import HasKernel
from .network import Affine, Moments, Network

FALLBACKS = {"naive": np.inf, "coarse": 0.1, "medium": 1e-4, "fine": 1e-8}
"""Larger ridges, for each row, for states unlike those of training."""
_WORTHWHILE = 30  # times the model's own ridge; a closer one is no steadier
_ROUNDING = 1e-7  # standard deviations; smaller training errors are lost in a Gram matrix
_LEAST_SPREAD = 1e-13  # a feature of scaled rows that varies less does so by rounding
_TOLERANCE = 4  # training errors, which familiar states seldom exceed


@dataclass
class Readout(HasKernel):
    """Given weights, by role: "predict" for the open loop, "loop" for the closed one, or the name
    of a fallback. A role that has none uses those for "predict".

    A readout that learns overrides `solve`, `measure` and `fallback_roles`.
    """

    solved: dict[str, Affine]
    errors: dict[str, Array] = field(default_factory=dict, kw_only=True)
    """The training error of each scaled output."""

    def weights(self, role: str, network: Network, threads: int) -> Affine:
        if role not in self.solved:
            self.solved[role] = self.solve(role, network, threads)
        return self.solved[role]

    def tolerance(self, role: str, network: Network, threads: int) -> Array:
        """How far each scaled output may lie from the truth without being a surprise."""
        if role not in self.errors:
            self.errors[role] = self.measure(self.weights(role, network, threads))
        return _TOLERANCE * self.errors[role]

    def fallbacks(self, rows: int, network: Network, threads: int) -> Any:
        """The kernel that mends the first `rows` outputs of each sequence, if there can be one."""
        if (known := self._kernel) and known[0] == rows:
            return known[1]
        if not (roles := self.fallback_roles(network)):
            return None
        weights = [self.weights(role, network, threads) for role in roles]
        tolerances = [self.tolerance(role, network, threads)[network.shown] for role in roles]
        self._kernel = known = rows, network.kernel.fallbacks(weights, tolerances, rows)
        return known[1]

    def solve(self, role: str, network: Network, threads: int) -> Affine:
        return self.solved["predict"]

    def measure(self, weights: Affine) -> Array:
        return np.full(len(weights[1]), np.inf)

    def fallback_roles(self, network: Network) -> list[str]:
        return [role for role in FALLBACKS if role in self.errors]

    def fixed(self, network: Network) -> "Readout":
        """Every weight that it can come to need, without what they were learned from."""
        for role in ["loop", *self.fallback_roles(network)]:
            self.tolerance(role, network, 1)
        self.weights("coarse", network, 1)
        return Readout(self.solved, errors=self.errors)

    def to_state(self) -> dict[str, Any]:
        return {"solved": self.solved, "errors": self.errors}


@dataclass
class RidgeReadout(Readout):
    """Ridge regression, solved from the training statistics on first use."""

    moments: Moments
    last_samples: Array = field(default_factory=lambda: np.empty((0, 0)))
    """After fit(X, y): each sequence's [state, last row, y], which has no next row to learn."""
    rows_fed: int = 0
    forgetting: float = 1.0
    spreads: Array | None = None
    """After online learning: those of the features when it began, which scale the ridge."""
    learned_online: int = 0
    filter_map: tuple[Affine, Array] | None = None
    """The weights and the extent under which a Kalman filter runs during online learning."""

    def solve(self, role: str, network: Network, threads: int) -> Affine:
        if self.moments.weight == 0:
            raise ValueError(
                f"the model has seen {self.rows_fed + 1} rows, but needs at least "
                f"{network.washout + 2} with a washout of {network.washout}"
            )
        if role == "loop" and not network.has_targets:
            return self.weights("predict", network, threads)
        if role == "naive":
            size = network.kernel.size
            return np.zeros((len(self.moments.mean) - size, size)), self.moments.mean[size:]
        moments = self._with_last_samples(network) if role == "predict" else self.moments
        ridge = max(network.ridge, FALLBACKS.get(role, 0) * moments.weight)
        weights, intercept = self._regress(moments, ridge, network, threads)
        if role == "loop":  # the last samples say nothing about next rows, but much about y
            shown, known = network.shown, self.weights("predict", network, threads)
            weights[shown], intercept[shown] = known[0][shown], known[1][shown]
        return weights, intercept

    def measure(self, weights: Affine) -> Array:
        return np.maximum(engine.training_errors(self.moments, weights), _ROUNDING)

    def fallback_roles(self, network: Network) -> list[str]:
        least = _WORTHWHILE * network.ridge / self.moments.weight
        return [role for role, ridge in FALLBACKS.items() if ridge > least]

    def to_state(self) -> dict[str, Any]:
        return self.__getstate__() | {"moments": self.moments._asdict()}

    def feature_spreads(self, network: Network) -> Array:
        """The ridge penalises each weight times its feature's spread."""
        if self.spreads is not None:
            return self.spreads
        moments, size = self._with_last_samples(network), network.kernel.size
        if not (network.standardize and moments.weight):
            return np.ones(size)
        scatter = moments.scatter
        variances = (
            np.sum(scatter**2, 0) if moments.factored else scatter.diagonal()
        ) / moments.weight
        if not network.intercept:
            variances += (moments.mean - network.origin()) ** 2
        spreads = np.sqrt(variances[:size])
        return np.where(spreads > _LEAST_SPREAD, spreads, 1)

    def _regress(self, moments: Moments, ridge: float, network: Network, threads: int) -> Affine:
        if self.spreads is None:
            return network.solve(moments, [ridge], threads)[0]
        origin, size = network.origin(), len(self.spreads)
        gains = 1 / np.concatenate([self.spreads, np.ones(len(origin) - size)])
        scatter = moments.scatter * (gains if moments.factored else np.outer(gains, gains))
        scaled = moments._replace(mean=(moments.mean - origin) * gains, scatter=scatter)
        kernel = replace(network, standardize=False).kernel
        ((weights, intercept),) = kernel.solve(scaled, [ridge], threads)
        weights = weights / self.spreads
        return weights, intercept - weights @ origin[:size]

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
