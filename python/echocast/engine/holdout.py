"""Held-out rows, and the errors of a network's readouts on them.

A forecaster is judged in closed loop, because one-step error favours readouts that are unstable.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._checks import Array, as_numbers
from ..sequences import Sequences
from .network import GRAM_ROUNDING, Affine, Moments, Network, inputs_of, outputs_of
from .stability import leaves_range, limits_of, touches

ORIGINS = 8  # one for each vector lane
HELD_OUT = 5  # one row in this many
GOOD_ENOUGH = 1e-7  # an error that no other design or noise would visibly improve on
_SAMPLE_ROWS = 8000  # bounds the cost; more rows hardly change the ranking
_HORIZON = 256
_RIDGES = [1e-12, 1e-10, 1e-8, 1e-6, 1e-4, 1e-2, 1.0]  # for each row
_TINY_RIDGES = [1e-24, 1e-21, 1e-18, 1e-15]  # these need the slower QR
_BASELINE_RIDGES = [1e-4, 1e-2, 1e-1, 1.0, 10.0, 1e6]  # the last leaves the baseline alone
_AT_A_TIME = 4  # ridges; on clean data the least few nearly always hold the best
_PLAYOFF_RIDGES = [1e-8, 1e-6, 1e-4]
_PLAYOFF_ORIGINS, _FINAL_ORIGINS = 4 * ORIGINS, 3 * ORIGINS
_CROWDING = 1.5  # origins lie closer towards the end, to see what has only just changed
_CLEAN = 3e-3  # the error of a first step above which no tiny ridge helps
_NEGLIGIBLE = 1e-10  # noise acts as a ridge of its variance; this share of that changes nothing
_NOISE_POWER, _MOST_NOISE = 0.6, 0.1  # the noise that steadies a loop lies well above its error
_RIDGE_POWER = 0.001  # near ties go to the larger ridge, which is steadier and cheaper to solve

_OUT_OF_STEP = 4
"""The squared error of a run that has lost the truth but keeps to its range, at its worst."""
_STEP_WEIGHT = -0.75
"""Step h weighs this power of h. Equal weights would let the mean win wherever the horizon is far
longer than the data can be predicted."""
_FINAL_STEP_WEIGHT = -0.5
"""The same for the errors of single steps, which unlike running means do not favour the first."""
_FIRST_STEP_SHARE = 0.2
"""Of the log of that error. `predict` and `step` only ever take one step."""
_DIGITS_KEPT = 0.7
"""A model that needs its limits keeps this share of its correct digits."""
_RUNAWAY = 100
"""Added for a run that leaves the range, to rank it after all that do not."""
_NEW_RECORDS = 0.9
"""A series trends if its training rows span less than this share of its range."""


@dataclass
class Trial:
    network: Network
    error: float
    """The typical error on held-out rows, in standard deviations."""
    first_error: float
    """The same for the first step."""
    weights: Affine | None = None


def ranked(trials: list[Trial], power: float = _RIDGE_POWER) -> list[Trial]:
    return sorted(trials, key=lambda trial: trial.error / trial.network.ridge**power)


def first_error_of(trials: list[Trial]) -> float:
    return min(trial.first_error for trial in trials)


def noise_for(first_error: float) -> float:
    """The training noise to try on a network whose first step errs by that much."""
    return float(f"{min(_MOST_NOISE, first_error**_NOISE_POWER):.0e}")


class Holdout:
    """A bounded sample of the data, with the last fifth of each sequence held out."""

    def __init__(self, data: Sequences) -> None:
        self.rows, self.extent = sum(data.lengths), data.summary[2:, : data.channels]
        step = -(-len(data) // max(1, _SAMPLE_ROWS * len(data) // self.rows))
        self.sample = data.map(
            lambda own: [as_numbers("X", a[-_SAMPLE_ROWS:]) for a in own[::step]]
        )
        self.train = self.sample.map(lambda own: [array[: _kept(array)] for array in own])
        self.last = data.last(_SAMPLE_ROWS) if len(data) > 1 else self.sample
        self.trends = trends(self.last.rows[0])
        self.limits = None if self.trends or data.exog else limits_of(self.extent)

        lengths = np.array(self.sample.lengths)
        self.usable = usable = np.flatnonzero(lengths >= np.median(lengths))
        self.shortest = int(lengths[usable].min())
        self.horizon = max(1, min(_HORIZON, self.shortest // (2 * HELD_OUT)))
        self.is_clean = False
        self._starts: dict[Any, tuple[Array, Array]] = {}
        self.origins = self._spread(np.linspace(0, 1, ORIGINS), self.horizon)

    def _spread(self, shares: Array, steps: int) -> list[tuple[int, int]]:
        """(sequence, the first row to forecast) at these shares of the way through the sequences
        and through their held-out rows, with room for that many steps."""
        origins = []
        for share in shares:
            rows = self.sample.rows[index := self.usable[round(share * (len(self.usable) - 1))]]
            first = min(_kept(rows), len(rows) - 1)
            origins.append((index, round(first + share * (len(rows) - steps - first))))
        return origins

    def trials(self, network: Network, threads: int) -> list[Trial]:
        tiny, usual = (_felt(ridges, network) for ridges in (_TINY_RIDGES, _RIDGES))
        if self.is_clean and self.limits is not None and not network.has_targets:
            return self._from_small_ridges(network, tiny + usual, threads)
        if self.is_clean:
            return self.with_ridges(network, tiny + usual, threads)
        trials = self.with_ridges(network, usual, threads)
        self.is_clean = first_error_of(trials) < _CLEAN
        return (
            self.with_ridges(network, tiny, threads) + trials if tiny and self.is_clean else trials
        )

    def with_ridges(self, network: Network, ridges: list[float], threads: int) -> list[Trial]:
        return self._judge(network, *self._learn(network, ridges[0], threads), ridges, threads)

    def _from_small_ridges(
        self, network: Network, ridges: list[float], threads: int
    ) -> list[Trial]:
        """Tries a few at a time, and larger ones for as long as the largest is the best."""
        learned = self._learn(network, ridges[0], threads)
        trials: list[Trial] = []
        while ridges and (not trials or ranked(trials)[0] is trials[-1]):
            trials += self._judge(network, *learned, ridges[:_AT_A_TIME], threads)
            ridges = ridges[_AT_A_TIME:]
        return trials

    def _learn(self, network: Network, least_ridge: float, threads: int) -> tuple[Moments, Array]:
        train = self.train
        washout = min(network.washout, max(network.warmup_length, max(train.lengths) // 2))
        job = inputs_of(train), outputs_of(train), network.start_states(len(train))
        empty = Moments(factored=least_ridge < GRAM_ROUNDING)
        moments, states = network.learn(empty, *job, network.washout - washout, threads=threads)
        if moments.weight == 0:
            raise ValueError(f"delays of {washout} rows are too long to tune on; set ridge_alpha")
        return moments, states

    def _judge(
        self, network: Network, moments: Moments, states: Array, ridges: list[float], threads: int
    ) -> list[Trial]:
        fits = network.solve(moments, [ridge * moments.weight for ridge in ridges], threads)
        with np.errstate(all="ignore"):
            if network.has_targets:
                errors = self._open_loop(network, fits, states, threads)
            else:
                errors = self._closed_loop(network, fits, threads)
        errors = np.sqrt(np.nan_to_num(errors, nan=np.inf, posinf=np.inf)).tolist()
        return [
            Trial(network.with_settings(ridge=ridge * self.rows), error, first_error, fit)
            for ridge, fit, error, first_error in zip(ridges, fits, *errors, strict=True)
        ]

    def again(self, trial: Trial, threads: int) -> Trial:
        """An earlier trial, judged on these origins."""
        assert trial.weights
        with np.errstate(all="ignore"):
            (square,), _ = self._closed_loop(trial.network, [trial.weights], threads)
        return replace(trial, error=float(np.sqrt(np.nan_to_num(square, nan=np.inf))))

    def naive_error(self, network: Network, period: int) -> float:
        """That of repeating the last `period` rows."""
        steps, pasts = np.arange(self.horizon), self._around(-period, 0).rows
        runs = np.array([[past[steps % len(past)] for past in pasts]], float)
        return float(np.sqrt(self._errors(network, runs)[0][0]))

    def starts(self, network: Network, threads: int) -> tuple[Array, Array]:
        """For each origin, the state before the last known row, and that row."""
        if (kernel := network.kernel) not in self._starts:
            past = self._around(-kernel.memory - 1, 0)
            if network.baseline:
                states = self._states_in_turn(network, threads)
            else:
                states = kernel.advance(inputs_of(past), network.start_states(len(past)), threads)
            self._starts[kernel] = states, np.array([rows[-1] for rows in past.rows], dtype=float)
        return self._starts[kernel]

    def _states_in_turn(self, network: Network, threads: int) -> Array:
        """For a network that never forgets, each origin goes on from the one before."""
        states = []
        reached: dict[int, tuple[int, Array]] = {}
        for index, at in self.origins:
            start, state = reached.get(index) or (0, network.start_states(1))
            rows = self.sample.select([index]).cut(start, at)
            states.append(state := network.kernel.advance(inputs_of(rows), state, threads))
            reached[index] = at - 1, state
        return np.concatenate(states)

    def _around(self, start: int, stop: int) -> Sequences:
        return self.sample.map(
            lambda arrays: [arrays[i][max(0, at + start) : at + stop] for i, at in self.origins]
        )

    def _open_loop(self, network: Network, fits: list[Affine], states: Array, threads: int) -> Any:
        held = self.sample.map(lambda arrays: [array[_kept(array) - 1 :] for array in arrays])
        assert held.targets
        features, shown = network.kernel.transform([held.rows], states, threads)[0], network.shown
        centre, spread = network.output_scaling[:, shown]
        truth = (np.concatenate(held.targets) - centre) / spread
        return 2 * [[np.mean((features @ w[shown].T + b[shown] - truth) ** 2) for w, b in fits]]

    def _closed_loop(self, network: Network, fits: list[Affine], threads: int) -> Any:
        future, starts = self._around(0, self.horizon), self.starts(network, threads)
        runs = network.generate(fits, *starts, future.exog, self.horizon, threads, self.limits)
        return self._errors(network, runs)

    def _errors(self, network: Network, runs: Array) -> Any:
        truth = np.array(self._around(0, self.horizon).rows)
        squares = (((runs - truth) / network.output_scaling[1]) ** 2).mean(axis=3)
        return self._score(runs, squares)

    def _score(self, runs: Array, squares: Array) -> Any:
        return loop_errors(runs, squares, self.extent, self.limits)


def _felt(ridges: list[float], network: Network) -> list[float]:
    """Those that the network's noise does not drown."""
    return [
        ridge
        for ridge in ridges
        if ridge >= max(_NEGLIGIBLE * network.noise**2, network.least_ridge)
    ]


def loop_errors(runs: Array, squares: Array, extent: Array, limits: Array | None) -> Any:
    """For each readout, a typical squared error over its runs, and that of their first step.

    `runs` is (readouts, origins, steps, channels); `squares` holds their mean squared errors.
    """
    if limits is not None:
        squares = np.minimum(squares, _OUT_OF_STEP)
    steps = np.arange(1.0, squares.shape[2] + 1)
    so_far = _running_means(squares)
    # The usual origin and the worst ones both count.
    logs = (np.log(so_far).mean(axis=1) + np.log(so_far.mean(axis=1))) / 2
    typical = np.exp(np.average(logs, axis=1, weights=steps**_STEP_WEIGHT))
    if limits is not None:
        slides = touches(runs, limits).any(axis=(1, 2))
        typical[slides] = np.maximum(typical, typical**_DIGITS_KEPT)[slides]
    typical[leaves_range(runs, extent).any(axis=1)] += _RUNAWAY
    return typical, squares[..., 0].mean(axis=1)


class Playoff(Holdout):
    """The same rows, for noisy chaos. There a run's life varies so much with its start that the
    best trials are judged again from more origins, by how the usual run fares."""

    def __init__(self, holdout: Holdout) -> None:
        vars(self).update(vars(holdout), _starts={})
        self.origins = self._spread(np.linspace(0, 1, _PLAYOFF_ORIGINS), self.horizon)

    def trials(self, network: Network, threads: int) -> list[Trial]:
        return self.with_ridges(network, _PLAYOFF_RIDGES, threads)

    def _score(self, runs: Array, squares: Array) -> Any:
        so_far = _running_means(np.minimum(squares, _OUT_OF_STEP))
        return np.exp(np.log(so_far).mean(axis=(1, 2))), squares[..., 0].mean(axis=1)


class Final(Holdout):
    """The same rows, judged as noisy data must be: by absolute errors, from many origins up to the
    very end, over a horizon that reaches past a season."""

    def __init__(self, holdout: Holdout, season: int) -> None:
        vars(self).update(vars(holdout), _starts={})
        self.horizon = max(1, min(max(_HORIZON, 3 * season // 2), self.shortest // HELD_OUT))
        shares = 1 - np.linspace(1, 0, _FINAL_ORIGINS) ** _CROWDING
        self.origins = sorted(set(self._spread(shares, 1)))

    def trials(self, network: Network, threads: int) -> list[Trial]:
        return self.with_ridges(network, _BASELINE_RIDGES, threads)

    def _closed_loop(self, network: Network, fits: list[Affine], threads: int) -> Any:
        future, steps = self._around(0, self.horizon), np.arange(self.horizon)
        is_known = steps < np.array(future.lengths)[:, None]
        future = future.map(lambda arrays: [own[np.minimum(steps, len(own) - 1)] for own in arrays])
        starts = self.starts(network, threads)
        runs = network.generate(fits, *starts, future.exog, self.horizon, threads)
        errors = np.abs((runs - np.array(future.rows)) / network.output_scaling[1]).mean(axis=3)
        weights = is_known * (steps + 1.0) ** _FINAL_STEP_WEIGHT
        typical = np.where(is_known, errors * weights, 0).sum(axis=(1, 2)) / weights.sum()
        first = errors[..., 0].mean(axis=1)
        return (typical ** (1 - _FIRST_STEP_SHARE) * first**_FIRST_STEP_SHARE) ** 2, first**2


def _running_means(squares: Array) -> Array:
    return np.cumsum(squares, axis=2) / np.arange(1, squares.shape[2] + 1) + 1e-30


def growth_of(rows: Array) -> float:
    """The rate for each row at which the range kept growing, or the series is heading out of it."""
    count = max(1, len(rows) // HELD_OUT)
    widths = np.array([np.ptp(rows[: max(1, len(rows) - i * count)], axis=0) for i in range(4)])
    sizes = np.log(np.where(widths[-1] > 0, widths, 1))
    lasting = (sizes[:-1] - sizes[1:]).min(axis=0)  # skewed noise sets two records by chance
    last = np.ptp(rows[-count - 1 :], axis=0) / np.where(widths[0] > 0, widths[0], 1)
    return float(np.maximum(lasting, last * _heads_out(rows)).max()) / count


def trends(rows: Array) -> bool:
    """Whether a series may rightly leave its range: it was breaking its records, or heading out."""
    if (np.ptp(rows[: _kept(rows)], axis=0) < _NEW_RECORDS * np.ptp(rows, axis=0)).any():
        return True
    return bool(_heads_out(rows).any())


def _heads_out(rows: Array) -> Any:
    last = rows[-max(16, len(rows) // HELD_OUT) :]  # fewer rows rise in a row by chance
    return (last[1:] > last[:-1]).all(axis=0) | (last[1:] < last[:-1]).all(axis=0)


def _kept(rows: Array) -> int:
    return len(rows) - len(rows) // HELD_OUT
