"""Chooses the ridge, the training noise and the blocks by their error on held-out rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..sequences import Sequences
from .core import Engine
from .holdout import HELD_OUT, ORIGINS, Holdout, Trial
from .network import Network
from .stability import is_stuck, leaves_range

Train = Callable[[Network], Engine]

_TRIAL_STEPS = 1000  # most loops that slide at all do so within these
_GOOD_ENOUGH = 1e-7  # an error that no other design or noise would visibly improve on
_CHEAP = 2e8  # multiply-adds of a trial, below which more noise levels are tried
_NOISE_POWER, _MOST_NOISE = 0.6, 0.1  # the noise that steadies a loop lies well above its error
_RIDGE_POWER = 0.001  # near ties go to the larger ridge, which is steadier and cheaper to solve
_LAST_RESORTS = (1e2, 1e4, 1e8)  # ridges for each row that leave little but the mean
_SHOWN = ("spectral_radius", "leaking_rate", "input_scaling")


def tune(
    networks: list[Network], choose_noise: bool, train: Train, data: Sequences, threads: int
) -> Engine:
    """The best network, trained on all rows."""
    holdout = Holdout(data)
    trials = ranked(_search(networks, choose_noise, holdout, threads))
    return _first_steady(trials, train, holdout, threads).changed(trials=[*map(_describe, trials)])


def ranked(trials: list[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda trial: trial.error / trial.network.ridge**_RIDGE_POWER)


def _search(
    networks: list[Network], choose_noise: bool, holdout: Holdout, threads: int
) -> list[Trial]:
    trials: list[Trial] = []
    rounds = []  # (best error, best first error, network)
    for network in networks:
        own = holdout.trials(network, threads)
        trials += own
        rounds.append((min(t.error for t in own), min(t.first_error for t in own), network))
        if rounds[-1][0] < _GOOD_ENOUGH:
            return trials

    if choose_noise and not networks[0].has_targets:
        # Noise may help the best network, or steady one that is accurate but unstable.
        best, *others = sorted(rounds, key=lambda row: row[0])
        for _, first_error, network in [best, *sorted(others, key=lambda row: row[1])[:1]]:
            level = float(f"{min(_MOST_NOISE, first_error**_NOISE_POWER):.0e}")
            cheap = sum(holdout.train.lengths) * network.kernel.size**2 < _CHEAP
            for noise in [level, level / 10, level / 100] if cheap else [level]:
                trials += holdout.trials(network.with_settings(noise=noise), threads)
    return trials


def _first_steady(trials: list[Trial], train: Train, holdout: Holdout, threads: int) -> Engine:
    """The best trial that, fitted on all rows, stays near the data's range in long runs.

    One that slides may be bounded, which leaves it as it is until it does.
    """
    best, last, limits = trials[0].network, holdout.last, holdout.limits
    if best.has_targets:
        return train(best)
    (rows,) = last.lengths
    steps = min(_TRIAL_STEPS, rows // HELD_OUT + 1 if holdout.trends else rows)
    future = last.exog and [last.exog[0][-steps:]] * ORIGINS
    trained: dict[tuple[int, float], Any] = {}
    last_resorts = [best.with_settings(ridge=ridge * holdout.rows) for ridge in _LAST_RESORTS]
    for network in [*(trial.network for trial in trials), *last_resorts]:
        # Networks that differ only in their ridge can share their statistics.
        known = trained.get(key := (id(network.blocks), network.noise))
        if not known or (network.needs_qr(holdout.rows) and not known.readout.moments.factored):
            known = trained[key] = train(network)
        engine = known.changed(network=network, readout=replace(known.readout, solved={}))
        # The held-out origins, with the end of the data in place of the last one.
        states, lasts = holdout.starts(network, threads)
        probe = engine.changed(
            states=np.concatenate([states[:-1], engine.states]),
            recent=[*lasts[:-1, None], *engine.recent],
        )
        if not leaves_range(probe.generate(steps, future, threads), engine.extent).any():
            return engine.changed(network=network.with_settings(stationary=limits is not None))
        if limits is not None:
            probe.network = bounded = network.with_settings(bounded=True)
            if not is_stuck(probe.generate(steps, future, threads), limits).any():
                return engine.changed(network=bounded)
    return train(best)


def _describe(trial: Trial) -> dict[str, Any]:
    network, (_, arguments) = trial.network, trial.network.design[0]
    return {name: arguments[name] for name in _SHOWN if name in arguments} | {
        "ridge_alpha": network.ridge,
        "noise": network.noise,
        "washout": network.washout,
        "error": trial.error,
    }
