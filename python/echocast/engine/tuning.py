"""Chooses the ridge, the training noise and the blocks by their error on held-out rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._checks import Array
from .examples import Examples
from .network import Data, Fit, Network

_SAMPLE_ROWS = 8000
_ORIGINS = 16
_HORIZON = 256
_RIDGES = [1e-22, 1e-19, 1e-16, 1e-13, 1e-10, 1e-8, 1e-6, 1e-4, 1e-2, 1.0]  # for each row
_NOISES = [0.0, 1e-6, 1e-4, 1e-2, 1e-1]


@dataclass
class Trial:
    network: Network
    error: float
    """The typical error on held-out rows, in standard deviations."""


def tune(
    networks: list[Network], choose_noise: bool, examples: Examples, threads: int
) -> list[Trial]:
    """The trials, best first."""
    holdout = _Holdout(examples.data, sum(examples.lengths))
    trials: list[Trial] = []
    for network in networks:
        for level in _NOISES if choose_noise and not network.has_targets else [network.noise]:
            trials += holdout.trials(network.with_settings(noise=level), _RIDGES, threads)
    return sorted(trials, key=lambda trial: trial.error)


class _Holdout:
    """A bounded sample of the data, with the last fifth of each sequence held out."""

    def __init__(self, data: Data, rows: int) -> None:
        self.rows = rows
        step = -(-len(data.rows) // max(1, _SAMPLE_ROWS * len(data.rows) // self.rows))
        self.sample = data.map(lambda arrays: [array[-_SAMPLE_ROWS:] for array in arrays[::step]])
        self.train = self.sample.map(lambda arrays: [array[: _kept(array)] for array in arrays])

        lengths = np.array([len(rows) for rows in self.sample.rows])
        usable = np.flatnonzero(lengths >= np.median(lengths))
        self.horizon = max(1, min(_HORIZON, lengths[usable].min() // 10))
        self.origins = []  # (sequence, the first row to forecast)
        for share in np.linspace(0, 1, _ORIGINS):
            index = usable[round(share * (len(usable) - 1))]
            first = _kept(self.sample.rows[index])
            self.origins.append(
                (index, round(first + share * (lengths[index] - self.horizon - first)))
            )

    def trials(self, network: Network, ridges: list[float], threads: int) -> Iterator[Trial]:
        states = network.zero_states(len(self.train.rows))
        sweep = network.sweep(self.train.inputs(), states, threads)
        moments = network.no_moments(factored=True)
        network.accumulate(sweep, self.train.outputs(), moments)
        fits = network.solve(moments, [ridge * moments.weight for ridge in ridges], threads)
        with np.errstate(all="ignore"):
            errors = (
                self._open_loop(network, fits, sweep.states, threads)
                if network.has_targets
                else self._closed_loop(network, fits, threads)
            )
        for ridge, error in zip(ridges, np.nan_to_num(errors, nan=np.inf), strict=True):
            yield Trial(network.with_settings(ridge=ridge * self.rows), float(error))

    def _open_loop(self, network: Network, fits: list[Fit], states: Array, threads: int) -> Array:
        held = self.sample.map(lambda arrays: [array[_kept(array) - 1 :] for array in arrays])
        assert held.targets
        features = network.sweep([held.rows], states, threads).transform()
        centre, spread = network.output_units[:, network.shown]
        truth = (np.concatenate(held.targets) - centre) / spread
        shown = network.shown
        return np.sqrt([np.mean((features @ w[shown].T + b[shown] - truth) ** 2) for w, b in fits])

    def _closed_loop(self, network: Network, fits: list[Fit], threads: int) -> Array:
        def around(start: int, stop: int) -> Data:
            return self.sample.map(
                lambda arrays: [arrays[i][max(0, at + start) : at + stop] for i, at in self.origins]
            )

        past, future = around(-network.features.memory - 1, 0), around(0, self.horizon)
        states = network.advance(past.inputs(), network.zero_states(_ORIGINS), threads)
        last = np.array([rows[-1] for rows in past.rows], dtype=float)
        forecasts = network.generate(fits, states, last, future.exog, self.horizon, threads)
        squares = (((forecasts - np.array(future.rows)) / network.output_units[1]) ** 2).mean(
            axis=3
        )
        running = np.cumsum(squares, axis=2) / np.arange(1, self.horizon + 1)
        return np.exp(np.log(running + 1e-28).mean(axis=(1, 2)) / 2)


def _kept(rows: Array) -> int:
    return len(rows) - len(rows) // 5
