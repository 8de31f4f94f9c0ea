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
    """reservoirpy's `Reservoir` node, with `run` on echocast's kernels.

    The arguments, weights and states are those of `reservoirpy.nodes.Reservoir`, whose help has the
    details. The kernels cover float64, one leaking rate, and tanh, sigmoid, relu or identity.

    Parameters
    ----------
    units : int, optional
        The size of the state. It can be left out if `W` is a matrix.
    lr : float or array of shape (units,), default=1.0
        The leaking rate.
    sr : float, default=1.0
        The spectral radius that W is drawn with.
    input_scaling : float or list of float, default=1.0
        The gain of the input weights, or one for each channel.
    input_connectivity, rc_connectivity : float, default=0.1
        The share of the input weights, and of the recurrent ones, that are not zero.
    Win, W : matrix or callable
        The input and recurrent weights, or functions that draw them. By default they are
        reservoirpy's `bernoulli` and `normal`.
    bias : float, array or callable, default=0.0
        The biases, or a function that draws them.
    activation : str or callable
        The function of the units; tanh by default.
    input_dim : int, optional
        The number of channels. None takes it from the first data.
    dtype : type
        The type of the weights; float64 by default.
    seed : int or NumPy generator, optional
        The seed of the weights.
    name : str, optional
        The node's name in a model.

    Examples
    --------
    >>> import numpy as np
    >>> from reservoirpy import nodes
    >>> from echocast.reservoirpy import Reservoir
    >>> x = np.sin(np.arange(100))[:, None]
    >>> np.allclose(Reservoir(50, seed=0).run(x), nodes.Reservoir(50, seed=0).run(x))
    True
    """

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
    """reservoirpy's `NVAR` node, with `run` on echocast's kernels.

    It gives delay taps and their monomials, as `reservoirpy.nodes.NVAR` does.

    Parameters
    ----------
    delay : int
        The number of taps, with the current row.
    order : int
        The degree of the monomials. The kernels cover 2 and more.
    strides : int, default=1
        The rows between taps.
    input_dim : int, optional
        The number of channels. None takes it from the first data.
    name : str, optional
        The node's name in a model.

    Examples
    --------
    >>> import numpy as np
    >>> from echocast.reservoirpy import NVAR
    >>> NVAR(delay=2, order=2).run(np.array([[2.0], [3.0]]))[-1].tolist()
    [3.0, 2.0, 9.0, 6.0, 4.0]
    """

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
    """reservoirpy's `Ridge` readout, trained on echocast's kernels.

    It learns `y = x @ Wout + bias`, as `reservoirpy.nodes.Ridge` does, whose help has the details.

    Parameters
    ----------
    ridge : float, default=0.0
        The penalty on the squared weights.
    fit_bias : bool, default=True
        Learn a constant too.
    Wout, bias : array or callable, optional
        Weights to use until the node is fitted, or functions that draw them.
    input_dim, output_dim : int, optional
        The number of columns of x and of y. None takes them from the first data.
    solver : {"normal", "cholesky", "qr", "svd"}, default="normal"
        The kernels cover "normal". The others run reservoirpy's own code.
    name : str, optional
        The node's name in a model.

    Attributes
    ----------
    Wout : ndarray of shape (inputs, outputs)
        The fitted weights.
    bias : ndarray of shape (outputs,)
        The fitted constant.

    Examples
    --------
    >>> import numpy as np
    >>> from echocast.reservoirpy import Ridge
    >>> x = np.arange(10.0)[:, None]
    >>> readout = Ridge().fit(x, 2 * x + 1)
    >>> readout.Wout.round(6).tolist(), readout.bias.round(6).tolist()
    ([[2.0]], [1.0])
    """

    def fit(self, x: Any, y: Any = None, warmup: int = 0, workers: int = 1) -> "Ridge":
        # The parent copies x, and its solver makes no use of the matrix being positive definite.
        """Learns `Wout` and `bias`.

        Parameters
        ----------
        x : array of shape (rows, inputs)
            The inputs. A list of such arrays, or a 3-D array, is several sequences.
        y : array of shape (rows, outputs)
            The targets, in the same form.
        warmup : int, default=0
            The first rows of each sequence to leave out.
        workers : int, default=1
            The number of jobs that reservoirpy shares several sequences among.

        Returns
        -------
        self
            The fitted node.
        """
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
        """The sums of one sequence, which reservoirpy adds up when it fits on several.

        Parameters
        ----------
        x : array of shape (rows, inputs)
            The inputs.
        y : array of shape (rows, outputs)
            The targets.

        Returns
        -------
        tuple
            For the "normal" solver: `x.T @ x`, `x.T @ y`, the column sums of x and of y, and the
            number of rows.
        """
        moments = self._moments_of(x, y)
        return _sums_of(moments, x.shape[1]) if moments else super().worker(x, y)

    def _moments_of(self, x: Any, y: Any) -> Moments | None:
        """The means and centred products of [x, y], or None if the kernels cannot take them."""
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
    """Whether `method` is still `function`: neither a subclass nor the user has replaced it."""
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
