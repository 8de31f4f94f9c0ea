"""The paper's unreduced network: a random linear reservoir with trained output weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .. import _kernels
from .._checks import Array
from ..features import ReservoirBlock
from .blocks import Spectrum

_CHUNK_ROWS = 8192


@dataclass
class DenseNetwork:
    """x(t + 1) = weights @ x(t), where x = [channels; reservoir; 1 if there is an intercept]."""

    weights: Array
    state: Array
    channels: int
    has_intercept: bool

    def eigenvalues(self) -> Spectrum:
        size = len(self.weights) - self.has_intercept
        return np.linalg.eigvals(self.weights[:size, :size]).astype(complex)

    def forecast(self, horizon: int) -> Array:
        return _kernels.lrnn.roll_out_dense(self.weights, self.state, horizon, self.channels)


def train_network(
    sequences: list[Array], units: int, has_intercept: bool, random: np.random.Generator
) -> DenseNetwork:
    channels = sequences[0].shape[1]
    inputs = random.standard_normal((units, channels)) / np.sqrt(channels)
    recurrent = random.standard_normal((units, units))
    # The Krylov method gives 0 where it does not converge.
    radius = _kernels.features.spectral_radius(*_links(recurrent))
    recurrent /= radius or np.abs(np.linalg.eigvals(recurrent)).max()

    size = channels + units + has_intercept
    factor, peaks, count = np.zeros((size + channels,) * 2), np.zeros(size), 0
    for sequence in sequences:
        for first, states in _states(sequence, inputs, recurrent):
            now = sequence[first : first + len(states)]
            full = np.hstack([now, states, np.ones((len(now), int(has_intercept)))])
            targets = sequence[first + 1 : first + 1 + len(states)]
            factor = _kernels.lrnn.absorb(factor, np.hstack([full[: len(targets)], targets]))
            peaks = np.maximum(peaks, np.abs(full[: len(targets)]).max(axis=0, initial=0))
            count += len(targets)
    peaks[peaks == 0] = 1
    cutoff = np.finfo(float).eps * max(count, size)
    outputs = np.linalg.lstsq(factor[:size, :size] / peaks, factor[:size, size:], cutoff)[0]

    weights = np.eye(size)
    weights[:channels] = outputs.T / peaks
    weights[channels : channels + units, : channels + units] = np.hstack([inputs, recurrent])
    return DenseNetwork(weights, full[-1].copy(), channels, has_intercept)


def _states(sequence: Array, inputs: Array, recurrent: Array) -> Iterator[tuple[int, Array]]:
    """The reservoir's state before each row, in chunks, each with its first row's number."""
    units = len(inputs)
    reservoir = ReservoirBlock(
        sparse.csr_array(recurrent), inputs, np.zeros(units), 1.0, "identity"
    )
    state = np.full((1, units), units**-0.5)
    for first in range(0, len(sequence), _CHUNK_ROWS):
        after, last = reservoir.run([sequence[first : first + _CHUNK_ROWS]], state, 1)
        yield first, np.vstack([state, after[:-1]])
        state = last


def _links(matrix: Array) -> tuple[Any, Any, Array]:
    """A dense matrix as the engine's compressed rows."""
    units = len(matrix)
    return np.arange(units + 1) * units, np.tile(np.arange(units), units), matrix.ravel()
