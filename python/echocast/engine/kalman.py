"""Learns a map from noisy rows, in turns with a Kalman smoother under that map.

A fit to the rows as they are is biased, as the noise is in its inputs too. Each smoothing gives
cleaner rows, and each fit to those a better map to smooth with.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, cast

import numpy as np

from .._checks import Array, as_numbers, is_dask
from .._kernels import engine, kalman
from ..features import ReservoirBlock
from ..features.block import HasKernel
from ..sequences import Sequences
from .network import Affine, Moments, Network, inputs_of, outputs_of
from .stability import limits_of

CONTEXT = 1000
"""The rows after which a filter has forgotten where it started."""
SETTLING = 256
"""Enough rows before a held-out origin for the filter to be about as sure as it gets."""
_UNITS = 100  # in the turns; more cost time and learn no better
_SHARES = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)  # of process noise, to choose from
_FIRST_SHARES = np.geomspace(0.1, 3e-4, 9)  # in each turn, as trust in the map grows
_MORE_SHARES = np.geomspace(3e-3, 3e-4, 3)  # in the turns that take in more rows
_FIRST_RIDGE = 1e-6  # the first turns must not fit the noise that is still in the rows
_MOMENTUM = 0.7  # the turns move the map in small steps of much the same direction
_SLACK = 0.03  # by which a turn's misfit may rise, as the process noise falls ahead of the map
_GRACE = 2  # turns, in which the noise is still too rough a guess to give up on
_LEAST_NOISE = 1e-12  # a variance; the filter divides by it
_WORTHWHILE = 0.9
"""Of the squared one-step error without a filter. Where the noise is in the dynamics, or much of
the state is hidden, a filter that trusts the map errs by more."""


@dataclass
class Kalman(HasKernel):
    """An extended Kalman filter under the map of a network without memory."""

    network: Network
    weights: Affine
    extent: Array
    observation: Array
    """The variance of the noise in each scaled channel."""
    share: float
    """The variance of the process noise, over the mean of those."""
    ridge: float
    """For each row, in the last turn."""

    @classmethod
    def learn(
        cls, network: Network, data: Sequences, ridge: float, threads: int
    ) -> tuple[Self, bool]:
        """A filter under the network's first units, and whether filtering is worthwhile. If it is
        not, the turns end early."""
        network = _first_units(network)
        weights, unfiltered = _fit_map(network, data, _FIRST_RIDGE, threads)
        # The error of a short step holds the noise of two rows.
        start = cls(network, weights, data.summary[2:], unfiltered / 2, _FIRST_SHARES[0], ridge)
        ridges = np.geomspace(_FIRST_RIDGE, ridge, len(_FIRST_SHARES))
        return start._turns(data, zip(_FIRST_SHARES, ridges, strict=True), unfiltered, threads)

    def extended(self, data: Sequences, threads: int) -> Self:
        """After a few more turns, on rows that include new ones."""
        schedule = [(max(share, self.share), self.ridge) for share in _MORE_SHARES]
        wider = replace(self, extent=data.summary[2:])
        return replace(wider._turns(data, schedule, np.inf, threads)[0], share=self.share)

    def _turns(
        self, data: Sequences, schedule: Iterable[Any], unfiltered: Any, threads: int
    ) -> tuple[Self, bool]:
        """Smooths and fits with each share and ridge of the `schedule`, while it is worthwhile."""
        current, ahead, misfit = self, self, np.inf
        for turn, (share, ridge) in enumerate(schedule):
            smoothing = replace(ahead, share=share)._smooth(data, threads)
            if smoothing.misfit > misfit + _SLACK:  # the map has not earned that much trust
                shares = current.share / 2, current.share * 2
                smoothing = current._likeliest(data, shares, threads)
            if turn >= _GRACE and not smoothing.errors_over(unfiltered) < _WORTHWHILE:
                return current, False
            new, old = _fit_map(self.network, smoothing.rows, ridge, threads)[0], current.weights
            observation = np.maximum(current.observation * smoothing.ratios, _LEAST_NOISE)
            current = replace(current, weights=new, observation=observation, share=smoothing.share)
            pace, misfit = _MOMENTUM if turn else 0, smoothing.misfit
            weights = new[0] + pace * (new[0] - old[0]), new[1] + pace * (new[1] - old[1])
            ahead = replace(current, weights=weights)
        return current, True

    def with_likeliest_share(self, data: Sequences, threads: int) -> Self:
        return replace(self, share=self._likeliest(data, _SHARES, threads).share)

    def smoothed(self, data: Sequences, threads: int) -> Sequences:
        """The best estimates of the states, from the rows before and after. Dask stays lazy."""
        if not is_dask(rows := data.rows[0]):
            return self._smooth(data, threads).rows
        depth = {0: min(CONTEXT, len(rows) - 1), 1: 0}
        lazy = rows.map_overlap(self._smooth_chunk, depth, "none", meta=np.empty((0, 0)))
        return replace(data, rows=[lazy], successors=None)

    def unknown(self, count: int) -> tuple[Array, Array]:
        """The means and covariances before the first row of that many sequences."""
        centre = self.network.input_scaling[0]
        return np.tile(centre, (count, 1)), np.full((count, len(centre), len(centre)), np.inf)

    @property
    def noise(self) -> Array:
        """The variances of the observations over those of the process."""
        process = np.full_like(self.observation, self.share * self.observation.mean())
        return np.array([self.observation, process])

    def _build_kernel(self) -> Any:
        network, block = self.network, cast(ReservoirBlock, self.network.blocks[0])
        if not is_plain_map(network):
            raise ValueError("a filter needs a network without memory")
        limits = np.clip(limits_of(self.extent), *network.bounds)
        layers, (centre, spread) = (block.input_weights, block.bias), network.input_scaling
        return kalman.Model(*layers, *self.weights, centre, spread, limits, self.noise)

    def _smooth(self, data: Sequences, threads: int) -> "_Smoothing":
        rows, sums = self.kernel.smooth(data.rows, threads)
        parts = np.split(rows, np.cumsum(data.lengths[:-1], dtype=int))
        ratios, logs = sums.sum(axis=0).reshape(2, -1) / len(rows)
        return _Smoothing(self.share, replace(data, rows=parts, successors=None), ratios, logs)

    def _smooth_chunk(self, rows: Any) -> Array:
        return self.kernel.smooth([as_numbers("X", rows)], 1)[0]

    def _likeliest(self, data: Sequences, shares: Iterable[float], threads: int) -> "_Smoothing":
        tries = (replace(self, share=share)._smooth(data, threads) for share in shares)
        return min(tries, key=lambda own: own.misfit)


class _Smoothing(NamedTuple):
    share: float
    rows: Sequences
    ratios: Array
    """For each channel, the mean squared innovation over its variance."""
    logs: Array
    """The mean logs of those variances."""

    @property
    def misfit(self) -> float:
        """Minus twice the log-likelihood of a value, up to a constant."""
        return float(np.mean(self.ratios + self.logs))

    def errors_over(self, squares: Array) -> float:
        """The filter's squared one-step errors over these, as a geometric mean."""
        own = np.maximum(self.ratios * np.exp(self.logs), _LEAST_NOISE)
        return float(np.prod(own / squares) ** (1 / len(own)))


def is_plain_map(network: Network) -> bool:
    """Whether the network is the one layer of tanh units without memory that the filter knows."""
    block = network.blocks[0]
    if not isinstance(block, ReservoirBlock) or network.noise:
        return False
    return block.activation == "tanh" and block.leak == 1 and not block.links.count_nonzero()


def _first_units(network: Network) -> Network:
    block, first = cast(ReservoirBlock, network.blocks[0]), slice(_UNITS)
    parts = block.links[first, first], block.input_weights[first], block.bias[first]
    return replace(network, blocks=[ReservoirBlock(*parts, leak=1), *network.blocks[1:]])


def _fit_map(network: Network, data: Sequences, ridge: float, threads: int) -> tuple[Affine, Array]:
    """The weights for a ridge for each row, and the squared error of each channel."""
    job = inputs_of(data), outputs_of(data), network.start_states(len(data))
    moments, _ = network.learn(Moments(factored=False), *job, threads=threads)
    (weights,) = network.solve(moments, [ridge * moments.weight], threads)
    return weights, np.maximum(engine.training_errors(moments, weights) ** 2, _LEAST_NOISE)
