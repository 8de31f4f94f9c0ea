"""reservoirpy's `Reservoir`, `NVAR` and `Ridge` on echocast's kernels.

They are subclasses that draw the same weights and give the same numbers. Whatever the kernels do
not cover (another activation or dtype, a leak for each unit, other solvers, NaN, a subclass's
`_step`) runs the parent's code.
"""

from typing import Any

import numpy as np
from reservoirpy import activationsfunc, nodes
from scipy import sparse

from . import _kernels
from ._checks import Array
from ._runtime import thread_count
from .engine.network import Moments, Network
from .features import ReservoirBlock
from .features.monomials import monomials, polynomial
from .features.reservoir import ACTIVATIONS
from .features.weights import as_links

State = dict[str, Any]

__all__ = ["NVAR", "Reservoir", "Ridge"]

_ACTIVATIONS = [(np.tanh, "tanh"), *((getattr(activationsfunc, own), own) for own in ACTIVATIONS)]


class Reservoir(nodes.Reservoir):
    __doc__ = nodes.Reservoir.__doc__

    def _run(self, state: State, x: Any) -> tuple[State, Array]:
        activation = next((name for own, name in _ACTIVATIONS if own is self.activation), None)
        if not (
            activation
            and _is_own(self._step, nodes.Reservoir._step)
            and self.dtype == np.float64
            and np.ndim(self.lr) == 0
            and _is_plain(x)
            and all(map(_is_real, [self.W, self.Win, self.bias, state["out"]]))
        ):
            return super()._run(state, x)
        # Built anew each time, since reservoirpy's users change weights in place.
        input_weights = self.Win.toarray() if sparse.issparse(self.Win) else self.Win
        bias = np.broadcast_to(self.bias, self.units)
        links = as_links("W", self.W, self.units)
        block = ReservoirBlock(links, input_weights, bias, self.lr, activation)
        states, last = block.run(
            [_floats(x)], np.reshape(state["out"], (1, -1)), thread_count(None)
        )
        return {"out": last[0]}, states


class NVAR(nodes.NVAR):
    __doc__ = nodes.NVAR.__doc__

    def _run(self, state: State, x: Any) -> tuple[State, Array]:
        # At order 1 the parent gives the taps twice.
        if self.order < 2 or not (_is_own(self._step, nodes.NVAR._step) and _is_plain(x)):
            return super()._run(state, x)
        block = monomials(self.input_dim, self.delay, self.strides, self.order, False, False, True)
        store = state["store"]  # newest row first
        buffer = store[: block.warmup_length][::-1].reshape(1, -1)
        features, _ = block.run([_floats(x)], buffer, thread_count(None))
        store = np.concatenate([x[::-1][: len(store)], store])[: len(store)]
        return {"out": features[-1].copy(), "store": store}, features


class Ridge(nodes.Ridge):
    __doc__ = nodes.Ridge.__doc__

    def fit(self, x: Any, y: Any = None, warmup: int = 0, workers: int = 1) -> "Ridge":
        # The parent copies x, and its solver makes no use of the matrix being positive definite.
        if not (
            _is_own(self.worker, Ridge.worker)
            and _is_own(self.master, nodes.Ridge.master)
            and np.ndim(self.ridge) == 0
            and _is_table(x)
            and _is_plain(y)
            and len(x) == len(y)
            and self.input_dim in (None, x.shape[1])
            and self.output_dim in (None, y.shape[1])
            and (moments := self._moments_of(x[warmup:], y[warmup:]))
        ):
            return super().fit(x, y, warmup, workers)
        if not self.initialized:
            self.initialize(x, y)
        size = x.shape[1]
        *_, mean, scatter = moments if self.fit_bias else _kernels.readout.uncentred(moments)
        weights = _kernels.readout.solve_positive(scatter[:size], self.ridge, thread_count(None))
        if weights is None:
            self.master([_sums_of(moments, size)])
        else:
            self.Wout, self.bias = weights, mean[size:] - mean[:size] @ weights
        return self

    def worker(self, x: Any, y: Any) -> Any:
        moments = self._moments_of(x, y)
        return _sums_of(moments, x.shape[1]) if moments else super().worker(x, y)

    def _moments_of(self, x: Any, y: Any) -> Moments | None:
        """Of [x, y] as they are, if the kernels cover them."""
        # The parent multiplies in the type of x, where booleans saturate and integers may wrap.
        if self.solver != "normal" or not (_is_table(x) and x.dtype.kind == "f" and _is_table(y)):
            return None
        inputs, outputs = (np.repeat([[0.0], [1.0]], rows.shape[1], axis=1) for rows in (x, y))
        unbounded = np.where(outputs, np.inf, -np.inf)
        try:
            network = Network([polynomial(x.shape[1], 1)], 1, inputs, outputs, unbounded)
            parts, states = ([[_floats(x)]], [[_floats(y)]]), network.start_states(1)
            return network.learn(Moments(False), *parts, states, threads=thread_count(None))[0]
        except ValueError:  # NaN or an overflow
            return None


def _sums_of(moments: Moments, size: int) -> tuple[Array, Array, Array, Array, int]:
    """What the parent's worker returns, for `size` inputs."""
    sums, products = moments.weight * moments.mean, _kernels.readout.uncentred(moments)[3]
    upper, cross = products[:size, :size], products[:size, size:].copy()
    return upper + np.triu(upper, 1).T, cross, sums[:size], sums[size:], round(moments.weight)


def _is_own(method: Any, function: Any) -> bool:
    """Whether neither a subclass nor the user has replaced it."""
    return getattr(method, "__func__", None) is function


def _is_table(rows: Any) -> bool:
    return (
        type(rows) in (np.ndarray, np.memmap)
        and rows.ndim == 2
        and rows.size > 0
        and rows.dtype.kind in "fiub"
    )


def _is_plain(rows: Any) -> bool:
    return _is_table(rows) and _is_real(rows)


def _is_real(values: Any) -> bool:
    values = np.asarray(values.tocsr().data if sparse.issparse(values) else values)
    return values.dtype.kind in "fiub" and bool(np.isfinite(values.sum()))


def _floats(rows: Any) -> Any:
    return rows if rows.dtype == np.float32 else rows.astype(float, copy=False)
