"""The random reservoir as a transformer."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._checks import (
    Array,
    as_series,
    check_choice,
    check_int,
    check_real,
    check_size,
    is_auto,
    seed_of,
)
from ..features import ReservoirBlock, weights
from ..features.reservoir import ACTIVATIONS
from .transformers import Transformer

_NORMS = {"spectral": weights.spectral_radius, "infinity": weights.infinity_norm}
_WEIGHTS = ("random", "ring", "orthogonal")
_LINKS_A_UNIT = 10  # more cost time and add no accuracy
_MAX_UNITS = 1 << 20
_MAX_SCALING = 1e100
USUAL_RADIUS, USUAL_SCALING = 0.9, 0.5


@dataclass(eq=False, repr=False)
class Reservoir(Transformer):
    """A random recurrent network (Jaeger 2001), as a transformer or a block of a model.

    Its features are the state x, which each input row u moves on::

        x[t] = (1 - a) x[t-1] + a f(W x[t-1] + W_in u[t] + bias)

    As a transformer it takes u as it is, so scale your data to about unit size first.

    Parameters
    ----------
    reservoir_size : int, default=500
        The number of units. Given weights override it.
    spectral_radius : float or "auto", default="auto"
        The largest absolute eigenvalue that W is scaled to. A larger one remembers longer.
        "auto" is 0.9 for random weights, and leaves given ones as they are.
    density : float, optional
        The share of the entries of W that are not zero, with at least one for each unit. None
        gives each unit ten.
    leaking_rate : float in (0, 1], default=1.0
        The rate a. A smaller one makes the state slower.
    input_scaling : float, list of float or "auto", default="auto"
        Random input weights are uniform within plus or minus this: a number, or one for each
        channel. "auto" is 0.5, or 1 / sqrt(channels) if that is less.
    bias_scaling : float, default=1.0
        Random biases are uniform within plus or minus this.
    activation : {"tanh", "sigmoid", "relu", "identity"}, default="tanh"
        The function f. The last two are unbounded, and may overflow past a radius of 1.
    weights : {"random", "ring", "orthogonal"}, default="random"
        How W is drawn. In a ring each unit reads the one before it, whatever the density. Rings
        and orthogonal matrices remember longer.
    normalization : {"spectral", "infinity"}, default="spectral"
        "infinity" scales the largest absolute row sum of W to `spectral_radius` instead. Below
        1, that proves that the reservoir forgets its start (the echo state property).
    W : array or sparse matrix of shape (units, units), optional
        Your own recurrent weights. They are scaled only if `spectral_radius` is a number.
    W_in : array of shape (units, inputs), optional
        Your own input weights, used as they are.
    bias : array of shape (units,), optional
        Your own biases, used as they are.
    random_state : int, NumPy generator or None, default=0
        The seed of the weights. None draws new ones at each fit.
    dtype : {"float64", "float32"}, default="float64"
        The precision and the type of the features. Inside a model or a `Chain`, the outer `dtype`
        holds.
    n_jobs : int, optional
        The number of threads of `transform`. None uses the cores that the process may use.

    Attributes
    ----------
    W_ : sparse array of shape (units, units)
        The recurrent weights.
    W_in_ : ndarray of shape (units, inputs)
        The input weights.
    bias_ : ndarray of shape (units,)
        The biases.
    n_features_in_ : int
        The number of channels seen in `fit`.
    feature_names_in_ : ndarray of str
        The column names of X, if it had any.

    Examples
    --------
    >>> import numpy as np
    >>> import echocast as ec
    >>> reservoir = ec.Reservoir(50, spectral_radius=0.8)
    >>> reservoir.fit_transform(ec.datasets.mackey_glass(200)).shape
    (200, 50)
    >>> round(float(abs(np.linalg.eigvals(reservoir.W_.toarray())).max()), 3)
    0.8

    One linear unit that keeps half of its state:

    >>> unit = ec.Reservoir(W=[[0.5]], W_in=[[1.0]], bias=[0.0], activation="identity")
    >>> unit.fit_transform([1.0, 0.0, 0.0]).tolist()
    [[1.0], [0.5], [0.25]]
    """

    reservoir_size: int = 500
    spectral_radius: float | str = "auto"
    density: float | None = None
    leaking_rate: float = 1.0
    input_scaling: Any = "auto"
    _: KW_ONLY
    bias_scaling: float = 1.0
    activation: str = "tanh"
    weights: str = "random"
    normalization: str = "spectral"
    W: Any = None
    W_in: Any = None
    bias: Any = None
    random_state: Any = 0
    dtype: Any = "float64"
    n_jobs: int | None = None

    W_ = property(lambda self: self._block.links)
    W_in_ = property(lambda self: self._block.input_weights)
    bias_ = property(lambda self: self._block.bias)

    def _size(self, channels: int) -> int:
        for given in (self.W, self.W_in, self.bias):
            if given is not None and np.ndim(given):
                return np.shape(given)[0]
        return check_int("reservoir_size", self.reservoir_size, 1, _MAX_UNITS)

    def _build(self, channels: int) -> ReservoirBlock:
        units = self._size(channels)
        check_size("the input weights", 2 * units * channels)
        leak = check_real("leaking_rate", self.leaking_rate, 0, 1, above=True)
        activation = check_choice("activation", self.activation, ACTIVATIONS)
        gain = self._input_scaling(channels)
        offset = check_real("bias_scaling", self.bias_scaling, 0, _MAX_SCALING)
        random = np.random.default_rng(seed_of(self.random_state))
        input_weights = _given("W_in", self.W_in, gain * random.uniform(-1, 1, (units, channels)))
        bias = _given("bias", self.bias, offset * random.uniform(-1, 1, units))
        return ReservoirBlock(self._links(units, random), input_weights, bias, leak, activation)

    def _input_scaling(self, channels: int) -> Any:
        given = self.input_scaling
        if is_auto(given):
            return weights.shared_among(channels, USUAL_SCALING)
        if np.ndim(given) == 0:
            return check_real("input_scaling", given, 0, _MAX_SCALING)
        if len(given) != channels:
            raise ValueError(f"input_scaling has {len(given)} values for {channels} input channels")
        return np.array([check_real("input_scaling", own, 0, _MAX_SCALING) for own in given])

    def _links(self, units: int, random: np.random.Generator) -> sparse.csr_array:
        norm = _NORMS[check_choice("normalization", self.normalization, _NORMS)]
        automatic = is_auto(self.spectral_radius)
        radius = (
            USUAL_RADIUS
            if automatic
            else check_real("spectral_radius", self.spectral_radius, 0, 1e6)
        )
        kind = check_choice("weights", self.weights, _WEIGHTS)
        if self.W is None:
            links = self._draw(kind, units, random)
        elif kind != "random":
            raise ValueError(f"give either W or weights={kind!r}, not both")
        else:
            links = weights.as_links("W", self.W, units)
            if automatic:
                return links
        # Rings and orthogonal matrices have all their eigenvalues on the unit circle.
        size = 1 if kind != "random" and self.normalization == "spectral" else norm(links)
        if size == 0 and radius > 0:
            raise ValueError(f"W has a spectral radius of 0, so it cannot be scaled to {radius}")
        links.data *= radius / size if radius else 0
        return links

    def _draw(self, kind: str, units: int, random: np.random.Generator) -> sparse.csr_array:
        if kind == "ring":
            return weights.ring(units)
        density = min(1, _LINKS_A_UNIT / units) if self.density is None else self.density
        draw = weights.draw_links if kind == "random" else weights.draw_orthogonal
        return draw(units, check_real("density", density, 0, 1, above=True), random)


def _given(name: str, given: Any, drawn: Array) -> Array:
    if given is None:
        return drawn
    given = given.toarray() if sparse.issparse(given) else given
    values = as_series(name, np.full(drawn.shape, given) if np.ndim(given) == 0 else given)
    if values.shape != drawn.reshape(len(drawn), -1).shape:
        raise ValueError(f"{name} must have shape {drawn.shape}, got {np.shape(given)}")
    return values.reshape(drawn.shape).copy()
