"""Chooses the ridge, the training noise and the blocks by their error on held-out rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..divergence import is_astray, is_stuck
from .examples import Examples
from .holdout import ORIGINS, Holdout, Trial
from .loop import closed_loop
from .moments import needs_qr
from .network import Network
from .training import Training

Train = Callable[[Network], Training]

_TRIAL_RUN = 1000
_GOOD_ENOUGH = 1e-7
_CHEAP = 2e8  # multiply-adds of a trial, below which more noise levels are tried


def tune(
    networks: list[Network], choose_noise: bool, train: Train, examples: Examples, threads: int
) -> tuple[Network, Training, list[Trial]]:
    """The chosen network, its training on all rows, and every trial, best first."""
    holdout = Holdout(examples)
    trials = _search(networks, choose_noise, holdout, threads)
    return *_first_steady(trials, train, examples, holdout, threads), trials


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
            choose_noise = False
            break

    if choose_noise and not networks[0].has_targets:
        # Noise may help the best network, or rescue one that is sharp but unstable.
        best, *others = sorted(rounds, key=lambda row: row[0])
        for _, first_error, network in [best, *sorted(others, key=lambda row: row[1])[:1]]:
            # The noise that steadies a loop best lies well above the model's own error.
            level = float(f"{min(0.1, first_error**0.6):.0e}")
            cheap = holdout.size * network.kernel.size**2 < _CHEAP
            for noise in [level, level / 10, level / 100] if cheap else [level]:
                trials += holdout.trials(network.with_settings(noise=noise), threads)
    # Near ties go to the larger ridge, which is steadier and cheaper to solve.
    return sorted(trials, key=lambda trial: trial.error / trial.network.ridge**0.001)


def _first_steady(
    trials: list[Trial], train: Train, examples: Examples, holdout: Holdout, threads: int
) -> tuple[Network, Training]:
    """The best trial that, fitted on all rows, stays near the data's range in long runs.

    One that slips may be fenced, which leaves it as it is until it does. The last resort is a very
    large ridge.
    """
    best, total = trials[0].network, sum(examples.lengths)
    if best.has_targets:
        return best, train(best)
    rows, fence = examples.data.rows[-1], holdout.fence
    steps = min(_TRIAL_RUN, len(rows) // 5 + 1 if holdout.trends else len(rows))
    exog = examples.data.exog and [examples.data.exog[-1][-steps:]] * ORIGINS
    trained: dict[tuple[int, float], Training] = {}
    blunt = [best.with_settings(ridge=ridge * total) for ridge in (1e2, 1e4, 1e8)]
    for network in [*(trial.network for trial in trials), *blunt]:
        # Networks that differ only in their ridge can share their statistics.
        key = (id(network.blocks), network.noise)
        if key not in trained or (
            needs_qr(network.ridge, total) and not trained[key].moments.factored
        ):
            trained[key] = train(network)
        training = replace(trained[key], fits={})
        origins = zip(holdout.starts(network, threads), training.origin(network), strict=True)
        states, lasts = (np.concatenate([held[:-1], end]) for held, end in origins)
        job = (states, lasts, exog, steps, threads)
        if not is_astray(closed_loop(network, training, *job), training.extent).any():
            return network.with_settings(stationary=fence is not None), training
        fenced = network.with_settings(fenced=True)
        if fence is not None and not is_stuck(closed_loop(fenced, training, *job), fence).any():
            return fenced, training
    return best, train(best)
