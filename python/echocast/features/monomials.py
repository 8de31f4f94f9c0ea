"""Delay taps and their monomials: the next-generation reservoir of Gauthier et al. (2021)."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement
from math import comb
from typing import Any

import numpy as np

from .. import _kernels
from .._checks import Array, as_numbers, check_int, check_size
from .._runtime import thread_count
from .._sequences import Sequences
from .block import Block, run_block

_MANY_FEATURES = 10_000
_MAX_TERMS = 1 << 21


@dataclass(frozen=True)
class Basis:
    """Which monomials of which taps. Variable i is channel i % channels, i // channels taps ago."""

    channels: int
    taps: int
    spacing: int
    degree: int
    cumulative: bool
    constant: bool
    linear: bool

    @property
    def depth(self) -> int:
        return (self.taps - 1) * self.spacing

    @property
    def degrees(self) -> list[int]:
        nonlinear = range(1 if self.cumulative else self.degree, self.degree + 1)
        return sorted({*nonlinear, *[0] * bool(self.constant), *[1] * bool(self.linear)})

    @cached_property
    def size(self) -> int:
        return sum(comb(self.channels * self.taps + g - 1, g) for g in self.degrees)

    def terms(self) -> Iterator[tuple[int, ...]]:
        for degree in self.degrees:
            yield from combinations_with_replacement(range(self.channels * self.taps), degree)

    def name(self, term: tuple[int, ...], inputs: list[str]) -> str:
        """Such as `x0^2 x1[t-1]`."""
        factors = []
        for variable, power in Counter(term).items():
            tap, channel = divmod(variable, self.channels)
            lag = f"[t-{tap * self.spacing}]" if tap else ""
            factors.append(inputs[channel] + lag + (f"^{power}" if power > 1 else ""))
        return " ".join(factors) or "1"

    @cached_property
    def kernel(self) -> "_kernels.features.Monomials":
        check_int("p", self.degree, 1, 64)
        built = comb(self.channels * self.taps + self.degree, self.degree)
        if built > _MAX_TERMS:
            raise ValueError(
                f"{self.size:,} features take {built:,} monomials to build, {8 * built:,} bytes a "
                f"row; the limit is {_MAX_TERMS:,} monomials"
            )
        check_int("(k - 1) * s * channels", self.depth * self.channels, 0, 1 << 22)
        lowest = 2 if self.cumulative else max(2, self.degree)
        spacing = self.spacing if self.taps > 1 else 1
        return _kernels.features.Monomials(
            self.channels, self.taps, spacing, lowest, self.degree, self.constant, 1 in self.degrees
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


shared_basis = lru_cache(64)(Basis)
"""One object for equal settings, so that its size and its kernel are worked out once."""


class _Monomials(Block):
    def _basis(self, channels: int) -> Basis:
        raise NotImplementedError

    def _size(self, channels: int) -> int:
        return self._basis(channels).size

    def _prepare(self, channels: int) -> None:
        self.basis_ = self._basis(channels)

    def _kernel(self) -> "_kernels.features.Block":
        return self.basis_.kernel

    def _names(self, inputs: list[str]) -> list[str]:
        return [self.basis_.name(term, inputs) for term in self.basis_.terms()]


class Polynomial(_Monomials):
    """Every monomial of the current row from degree 1 to `degree`. Degree 1 is the row itself."""

    def __init__(self, degree: int = 2, *, n_jobs: int | None = None) -> None:
        self.degree = degree
        self.n_jobs = n_jobs

    def _basis(self, channels: int) -> Basis:
        return shared_basis(
            channels, 1, 1, check_int("degree", self.degree, 1, 64), True, False, True
        )


class NGReservoir(_Monomials):
    """[1, k taps spaced s rows apart (newest first), their monomials of degree p].

    Calling it on (batch, time, input_dim) carries a delay buffer from call to call. `transform`
    always starts from an empty one. Empty taps are zero.

    Parameters
    ----------
    input_dim
        The number of channels. None takes it from the data.
    cumulative
        Include every degree up to p, not p alone.
    include_constant, include_linear
        Include the 1 and the taps. Monomials of degree 1 are never there twice.
    """

    _buffer: Any = None
    _buffer_was_set = False

    def __init__(
        self,
        input_dim: int | None = None,
        k: int = 2,
        s: int = 1,
        p: int = 2,
        cumulative: bool = False,
        include_constant: bool = True,
        include_linear: bool = True,
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.input_dim = input_dim
        self.k = k
        self.s = s
        self.p = p
        self.cumulative = cumulative
        self.include_constant = include_constant
        self.include_linear = include_linear
        self.n_jobs = n_jobs
        if input_dim is not None:
            with suppress(ValueError):  # bad arguments are reported on first use
                _warn_if_many(self.feature_dim)

    @property
    def feature_dim(self) -> int:
        return self._size(self._channels())

    @property
    def warmup_length(self) -> int:
        return (check_int("k", self.k, 1, 1 << 20) - 1) * check_int("s", self.s, 1, 1 << 22)

    def __call__(self, x: Any) -> Array:
        """(batch, time, input_dim) to (batch, time, feature_dim), continuing the last call."""
        return self._run(as_numbers("x", x), thread_count(self.n_jobs))[0]

    def _run(self, x: Any, threads: int) -> tuple[Array, Array, "_kernels.features.Monomials"]:
        """The features, the buffer that they started from, and the kernel."""
        if x.ndim != 3:
            raise ValueError(f"x must have shape (batch, time, input_dim), got {x.shape}")
        basis = self._basis(x.shape[2])
        kernel, buffer = basis.kernel, self._buffer_for(len(x), basis)
        if x.size == 0:
            return np.empty((*x.shape[:2], basis.size)), buffer, kernel
        rows = Sequences.read("x", x, threads)
        features, states = run_block(kernel, rows.arrays, buffer.reshape(len(x), -1), threads)
        self._buffer, self._buffer_was_set = states.reshape(buffer.shape), False
        return rows.split(features), buffer, kernel

    def get_state(self) -> Array | None:
        """A copy of the delay buffer, (batch, warmup_length, input_dim), oldest row first."""
        return None if self._buffer is None else self._buffer.copy()

    def set_state(self, state: Any) -> None:
        buffer = as_numbers("state", state).astype(np.float64)
        self._check_state(buffer.shape)
        if not np.isfinite(buffer).all():
            raise ValueError("state contains NaN or infinity")
        self._buffer, self._buffer_was_set = buffer, True

    def reset_state(self, batch_size: int | None = None) -> None:
        """Empties the delay buffer. With `batch_size`, `get_state` then gives its zeros."""
        self._buffer, self._buffer_was_set = None, False
        if batch_size is not None:
            basis = self._basis(self._channels())
            self._buffer = self._buffer_for(check_int("batch_size", batch_size), basis)

    def transform(self, X: Any) -> Any:
        return Block.transform(self._ready(), X)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return Block.get_feature_names_out(self._ready(), input_features)

    def _ready(self) -> "NGReservoir":
        """With `input_dim` given there is nothing to fit."""
        return self if self.input_dim is None else self.prepared(self.input_dim)

    def _channels(self) -> int:
        if self.input_dim is not None:
            return self.input_dim
        return self.n_features_in_ if self._buffer is None else self._buffer.shape[2]

    def _prepare(self, channels: int) -> None:
        self.basis_ = self._basis(channels)
        if self.input_dim is None:
            _warn_if_many(self.basis_.size)

    def _basis(self, channels: int) -> Basis:
        if self.input_dim is not None and check_int("input_dim", self.input_dim) != channels:
            raise ValueError(f"the data has {channels} channels, but input_dim is {self.input_dim}")
        return shared_basis(
            int(channels),
            check_int("k", self.k),
            check_int("s", self.s),
            check_int("p", self.p, 1, 64),
            bool(self.cumulative),
            bool(self.include_constant),
            bool(self.include_linear),
        )

    def _check_state(self, shape: tuple[int, ...]) -> None:
        depth, channels = self.warmup_length, self.input_dim
        if len(shape) != 3 or shape[1] != depth or channels not in (None, shape[2]):
            raise ValueError(f"state must have shape (batch, {depth}, {channels}), got {shape}")

    def _buffer_for(self, batch: int, basis: Basis) -> Any:
        """The buffer to continue from. Another batch size starts afresh, unless it was set."""
        shape = (batch, basis.depth, basis.channels)
        if self._buffer is not None and self._buffer.shape == shape:
            return self._buffer
        if self._buffer_was_set:
            raise ValueError(
                f"the state that was set has shape {tuple(self._buffer.shape)}, but this call "
                f"needs {shape}; set another or call reset_state()"
            )
        check_size("the delay buffer", batch * basis.depth * basis.channels)
        return np.zeros(shape)


def _warn_if_many(features: int) -> None:
    if features > _MANY_FEATURES:
        message = f"feature_dim={features} exceeds 10,000; reduce k, p or the input dimension"
        warnings.warn(message, stacklevel=3)
