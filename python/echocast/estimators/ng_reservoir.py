"""The next-generation reservoir as a transformer, with resdag's interface."""

import copy
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self, cast

import numpy as np

from .._checks import Array, as_numbers, check_int, check_size, is_single, seed_of, warn
from .._runtime import thread_count
from ..core import State
from ..features.monomials import MAX_DEGREE, MonomialBlock, monomials
from ..sequences import Sequences
from .transformers import Transformer

_MANY_FEATURES = 10_000  # where resdag warns


@dataclass(eq=False, repr=False)
class NGReservoir(Transformer):
    """Delay taps and their monomials, as a transformer, a block of a model, or resdag's layer.

    The features of row t are, with the newest tap first::

        z[t] = [u[t], u[t-s], ..., u[t-(k-1)s]]
        features[t] = [1, z[t], monomials of z[t]]

    Taps from before the first row are zero. Calling the object on (batch, time, input_dim) carries
    the last rows from call to call in a delay buffer, its state. `transform` always starts from an
    empty one.

    Parameters
    ----------
    input_dim : int, optional
        The number of channels; with it, no `fit` is needed. None takes it from the data.
    k : int, default=2
        The number of delay taps: the current row and `k - 1` earlier ones.
    s : int, default=1
        The rows between taps.
    p : int, default=2
        The degree of the monomials of the taps.
    cumulative : bool, default=False
        Include the monomials of every degree up to `p`, not those of `p` alone.
    include_constant : bool, default=True
        Include the 1.
    include_linear : bool, default=True
        Include the taps. Monomials of degree 1 are never there twice.
    dtype : {"float64", "float32"}, default="float64"
        The precision and the type of the features. Inside a model or a `Chain`, the outer `dtype`
        holds.
    n_jobs : int, optional
        The number of threads of `transform`. None uses the cores that the process may use.

    Attributes
    ----------
    n_features_in_ : int
        The number of channels seen in `fit`.
    feature_names_in_ : ndarray of str
        The column names of X, if it had any.

    Examples
    --------
    >>> import echocast as ec
    >>> layer = ec.NGReservoir(input_dim=1)
    >>> layer.get_feature_names_out(["u"]).tolist()
    ['1', 'u', 'u[t-1]', 'u^2', 'u u[t-1]', 'u[t-1]^2']
    >>> layer([[[2.0]]]).tolist()
    [[[1.0, 2.0, 0.0, 4.0, 0.0, 0.0]]]
    >>> layer([[[3.0]]]).tolist()  # the 2 is in the buffer
    [[[1.0, 3.0, 2.0, 9.0, 6.0, 4.0]]]
    >>> layer.get_state().tolist()
    [[[3.0]]]
    """

    input_dim: int | None = None
    k: int = 2
    s: int = 1
    p: int = 2
    cumulative: bool = False
    include_constant: bool = True
    include_linear: bool = True
    dtype: Any = field(default="float64", kw_only=True)
    n_jobs: int | None = field(default=None, kw_only=True)

    _buffer = cast(Any, None)
    _buffer_was_set = False

    def __post_init__(self) -> None:
        if self.input_dim is not None:
            with suppress(ValueError):  # bad arguments are reported on first use
                _warn_if_many(self.feature_dim)

    @property
    def feature_dim(self) -> int:
        """The number of features of a row."""
        return self._size(self._channels())

    @property
    def warmup_length(self) -> int:
        """`(k - 1) * s`: the length of the delay buffer, and the first rows with empty taps."""
        return (check_int("k", self.k, 1, 1 << 20) - 1) * check_int("s", self.s, 1, 1 << 22)

    def __call__(self, x: Any) -> Array:
        """The features of x, continuing from the rows of the last call.

        Parameters
        ----------
        x : array of shape (batch, time, channels)
            The next rows of each sequence. Another batch size starts from an empty buffer, or is
            an error after `set_state`.

        Returns
        -------
        ndarray of shape (batch, time, feature_dim)
            The features of each row.
        """
        x = as_numbers("x", x)
        self._check_rows(x.shape)
        block, threads = self._build(x.shape[2]), thread_count(self.n_jobs)
        buffer, single = self._buffer_for(len(x), block), is_single(self.dtype)
        features, self._buffer = continued(block, x, buffer, threads, single)
        self._buffer_was_set = False
        return features

    @property
    def state(self) -> Array | None:
        """The delay buffer itself. Assigning sets it, and None empties it."""
        return self._buffer

    @state.setter
    def state(self, state: Any) -> None:
        if state is None:
            self.reset_state()
        else:
            self.set_state(state)

    def get_state(self) -> Array | None:
        """A copy of the delay buffer.

        Returns
        -------
        ndarray of shape (batch, warmup_length, channels) or None
            The last rows, oldest first. None while the buffer is empty.
        """
        return None if self._buffer is None else self._buffer.copy()

    def set_state(self, state: Any) -> None:
        """Makes the next call continue from a copy of `state`.

        Parameters
        ----------
        state : array of shape (batch, warmup_length, channels)
            The last rows, oldest first. The next call must have this batch size.
        """
        buffer = as_numbers("state", state).astype(np.float64)
        self._check_state(buffer.shape)
        if not np.isfinite(buffer).all():
            raise ValueError("state contains NaN or infinity")
        self._buffer, self._buffer_was_set = buffer, True

    def reset_state(self, batch_size: int | None = None) -> None:
        """Empties the delay buffer.

        Parameters
        ----------
        batch_size : int, optional
            Fill it with zeros for this many sequences. Without it, the state becomes None.
        """
        self._buffer, self._buffer_was_set = None, False
        if batch_size is not None:
            block = self._build(self._channels())
            self._buffer = self._buffer_for(check_int("batch_size", batch_size), block)

    def set_random_state(self, batch_size: int | None = None, *, random_state: Any = None) -> None:
        """Fills the delay buffer with standard normal draws.

        Parameters
        ----------
        batch_size : int, optional
            The number of sequences. It is needed, and used, only if there is no buffer yet.
        random_state : int or NumPy generator, optional
            The seed. None gives new draws at each call.
        """
        random = np.random.default_rng(seed_of(random_state))
        if self._buffer is None:
            if batch_size is None:
                raise RuntimeError("the state is not initialised; pass batch_size")
            self.reset_state(batch_size)
        self._buffer = random.standard_normal(self._buffer.shape)

    def fit(self, X: Any, y: Any = None) -> Self:
        super().fit(X)
        if self.input_dim is None:
            _warn_if_many(self.feature_dim)
        return self

    def transform(self, X: Any) -> Any:
        return Transformer.transform(self._ready(), X)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return Transformer.get_feature_names_out(self._ready(), input_features)

    def _ready(self) -> "NGReservoir":
        """A transformer that can run: with `input_dim` given, a copy that needs no `fit`."""
        if self.input_dim is None:
            return self
        return copy.copy(self)._holding(self._build(self.input_dim))

    def _channels(self) -> int:
        if self.input_dim is not None:
            return self.input_dim
        return self.n_features_in_ if self._buffer is None else self._buffer.shape[2]

    def _build(self, channels: int) -> MonomialBlock:
        self._check_channels(channels)
        return monomials(
            int(channels),
            check_int("k", self.k),
            check_int("s", self.s),
            check_int("p", self.p, 1, MAX_DEGREE),
            bool(self.cumulative),
            bool(self.include_constant),
            bool(self.include_linear),
        )

    def _to_state(self, training: bool) -> State:
        return super()._to_state(training) | {
            "buffer": self._buffer,
            "buffer_was_set": self._buffer_was_set,
        }

    def _from_state(self, state: State) -> Self:
        self._buffer, self._buffer_was_set = state["buffer"], state["buffer_was_set"]
        return super()._from_state(state)

    def _check_channels(self, channels: int) -> None:
        if self.input_dim is not None and check_int("input_dim", self.input_dim) != channels:
            raise ValueError(f"the data has {channels} channels, but input_dim is {self.input_dim}")

    def _check_rows(self, shape: tuple[int, ...]) -> None:
        if len(shape) != 3:
            raise ValueError(f"x must have shape (batch, time, input_dim), got {tuple(shape)}")
        self._check_channels(shape[2])

    def _check_state(self, shape: tuple[int, ...]) -> None:
        depth, channels = self.warmup_length, self.input_dim
        if len(shape) != 3 or shape[1] != depth or channels not in (None, shape[2]):
            raise ValueError(f"state must have shape (batch, {depth}, {channels}), got {shape}")

    def _buffer_for(self, batch: int, block: MonomialBlock) -> Any:
        """The buffer to continue from. Another batch size starts afresh, unless it was set."""
        shape = (batch, block.warmup_length, block.channels)
        if self._buffer is not None and self._buffer.shape == shape:
            return self._buffer
        if self._buffer_was_set:
            raise ValueError(
                f"the state that was set has shape {tuple(self._buffer.shape)}, but this call "
                f"needs {shape}; set another or call reset_state()"
            )
        check_size("the delay buffer", batch * block.warmup_length * block.channels)
        return np.zeros(shape)


def continued(
    block: MonomialBlock, x: Any, buffer: Array, threads: int, single: bool = False
) -> tuple[Array, Array]:
    """The features of (batch, time, channels) from a delay buffer, and the buffer afterwards."""
    if x.size == 0:
        return np.empty((*x.shape[:2], block.kernel.size), "float32" if single else float), buffer
    rows = Sequences.read("x", x, threads)
    features, states = block.run(rows.rows, buffer.reshape(len(x), -1), threads, single)
    return rows.split(features), states.reshape(buffer.shape)


def _warn_if_many(features: int) -> None:
    if features > _MANY_FEATURES:
        message = f"feature_dim={features} exceeds 10,000; reduce k, p or the input dimension"
        warn(message, UserWarning)
