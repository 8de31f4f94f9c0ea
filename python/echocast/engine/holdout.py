"""Held-out rows, and the errors of a network's readouts on them.

A forecaster is judged in closed loop, because one-step error favours readouts that are unstable.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import Array
from ..divergence import fence_of, is_astray, touches
from .examples import Examples
from .moments import Moments, needs_qr
from .network import Data, Fit, Network

ORIGINS = 8
_SAMPLE_ROWS = 8000
_HORIZON = 256
_RIDGES = [1e-12, 1e-10, 1e-8, 1e-6, 1e-4, 1e-2, 1.0]  # for each row
_TINY_RIDGES = [1e-24, 1e-21, 1e-18, 1e-15]  # these need the slower QR
_CLEAN = 3e-3  # the error of a first step above which no tiny ridge helps


@dataclass
class Trial:
    network: Network
    error: float
    """The typical error on held-out rows, in standard deviations."""
    first_error: float
    """The same for the first step."""


class Holdout:
    """A bounded sample of the data, with the last fifth of each sequence held out."""

    def __init__(self, examples: Examples) -> None:
        self.rows, count = sum(examples.lengths), len(examples.lengths)
        self.extent, last = examples.outputs[2:], examples.data.rows[-1][-_SAMPLE_ROWS:]
        self.trends = _trends(last)
        self.fence = None if self.trends or examples.data.exog else fence_of(self.extent)

        step = -(-count // max(1, _SAMPLE_ROWS * count // self.rows))
        self.sample = examples.data.map(
            lambda arrays: [array[-_SAMPLE_ROWS:] for array in arrays[::step]]
        )
        self.train = self.sample.map(lambda arrays: [array[: _kept(array)] for array in arrays])
        self.size = sum(map(len, self.train.rows))

        lengths = np.array([len(rows) for rows in self.sample.rows])
        usable = np.flatnonzero(lengths >= np.median(lengths))
        self.horizon = max(1, min(_HORIZON, lengths[usable].min() // 10))
        self._is_clean = False
        self._starts: dict[Any, tuple[Array, Array]] = {}
        self.origins = []  # (sequence, the first row to forecast)
        for share in np.linspace(0, 1, ORIGINS):
            index = usable[round(share * (len(usable) - 1))]
            first = min(_kept(self.sample.rows[index]), lengths[index] - 1)
            self.origins.append(
                (index, round(first + share * (lengths[index] - self.horizon - first)))
            )

    def trials(self, network: Network, threads: int) -> list[Trial]:
        # Noise acts as a ridge too, beside which the smallest ones make no difference.
        least = 1e-10 * network.noise**2
        tiny, usual = ([r for r in ridges if r >= least] for ridges in (_TINY_RIDGES, _RIDGES))
        if self._is_clean:
            return self._try(network, tiny + usual, threads)
        trials = self._try(network, usual, threads)
        self._is_clean = min(trial.first_error for trial in trials) < _CLEAN
        return self._try(network, tiny, threads) + trials if tiny and self._is_clean else trials

    def _try(self, network: Network, ridges: list[float], threads: int) -> list[Trial]:
        washout = min(
            network.washout, max(network.warmup_length, max(map(len, self.train.rows)) // 2)
        )
        moments, states = network.learn(
            Moments.none(needs_qr(ridges[0] * 1e5, 1e5)),
            self.train.inputs(),
            self.train.outputs(),
            network.zero_states(len(self.train.rows)),
            network.washout - washout,
            threads=threads,
        )
        if moments.weight == 0:
            raise ValueError(f"delays of {washout} rows are too long to tune on; set ridge_alpha")
        fits = network.solve(moments, [ridge * moments.weight for ridge in ridges], threads)
        with np.errstate(all="ignore"):
            errors = (
                self._open_loop(network, fits, states, threads)
                if network.has_targets
                else self._closed_loop(network, fits, threads)
            )
        errors = np.sqrt(np.nan_to_num(errors, nan=np.inf, posinf=np.inf)).tolist()
        return [
            Trial(network.with_settings(ridge=ridge * self.rows), *error)
            for ridge, *error in zip(ridges, *errors, strict=True)
        ]

    def starts(self, network: Network, threads: int) -> tuple[Array, Array]:
        """For each origin, the state before the last known row, and that row."""
        if (kernel := network.kernel) not in self._starts:
            past = self._around(-kernel.memory - 1, 0)
            states = network.advance(past.inputs(), network.zero_states(ORIGINS), threads)
            self._starts[kernel] = states, np.array([rows[-1] for rows in past.rows], dtype=float)
        return self._starts[kernel]

    def _around(self, start: int, stop: int) -> Data:
        return self.sample.map(
            lambda arrays: [arrays[i][max(0, at + start) : at + stop] for i, at in self.origins]
        )

    def _open_loop(self, network: Network, fits: list[Fit], states: Array, threads: int) -> Array:
        held = self.sample.map(lambda arrays: [array[_kept(array) - 1 :] for array in arrays])
        assert held.targets
        features, shown = network.kernel.transform([held.rows], states, threads)[0], network.shown
        centre, spread = network.output_units[:, shown]
        truth = (np.concatenate(held.targets) - centre) / spread
        return np.array(
            2 * [[np.mean((features @ w[shown].T + b[shown] - truth) ** 2) for w, b in fits]]
        )

    def _closed_loop(self, network: Network, fits: list[Fit], threads: int) -> Array:
        """Squared errors: the geometric mean over horizons of the mean so far, and the first."""
        future = self._around(0, self.horizon)
        states, last = self.starts(network, threads)
        forecasts = network.generate(
            fits, states, last, future.exog, self.horizon, threads, self.fence
        )
        squares = (((forecasts - np.array(future.rows)) / network.output_units[1]) ** 2).mean(
            axis=3
        )
        if self.fence is not None:  # a run that slips is rescued, and then merely out of step
            squares = np.minimum(squares, 4)
        so_far = np.cumsum(squares, axis=2) / np.arange(1, self.horizon + 1) + 1e-30
        # The usual origin and the worst ones both count. Early steps weigh more, or the mean
        # would win wherever the horizon is far longer than the data can be predicted.
        logs = (np.log(so_far).mean(axis=1) + np.log(so_far.mean(axis=1))) / 2
        typical = np.exp(
            np.average(logs, axis=1, weights=np.arange(1.0, self.horizon + 1) ** -0.75)
        )
        if self.fence is not None:  # needing the fence costs a sharp model some of its digits
            slips = touches(forecasts, self.fence).any(axis=(1, 2))
            typical[slips] = np.maximum(typical, typical**0.7)[slips]
        typical[is_astray(forecasts, self.extent).any(axis=1)] += 100
        return np.array([typical, squares[..., 0].mean(axis=1)])


def _trends(rows: Array) -> bool:
    """Whether a series may rightly leave its range: it was breaking its records, or heading out."""
    if (np.ptp(rows[: _kept(rows)], axis=0) < 0.9 * np.ptp(rows, axis=0)).any():
        return True
    last = rows[-max(16, len(rows) // 5) :]
    return bool(((last[1:] > last[:-1]).all(axis=0) | (last[1:] < last[:-1]).all(axis=0)).any())


def _kept(rows: Array) -> int:
    return len(rows) - len(rows) // 5
