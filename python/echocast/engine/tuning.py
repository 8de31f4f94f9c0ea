"""Chooses the ridge, the noise, the blocks and any baseline by their error on held-out rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..features.baseline import NO_TREND
from ..features.weights import FEW_CHANNELS
from ..sequences import Sequences
from . import stability
from .challenger import Challenger, Memoryless
from .core import Engine
from .filtered import FilteredEngine
from .holdout import (
    GOOD_ENOUGH,
    HELD_OUT,
    ORIGINS,
    Final,
    Holdout,
    Playoff,
    Trial,
    first_error_of,
    growth_of,
    noise_for,
    ranked,
)
from .long_run import WINDOW, LongRun
from .network import Network
from .screening import Smaller, small_trial
from .smoothing import fit_baselines, level_moves, likeliest_period, seasons_of

Train = Callable[[Network, Sequences], Engine]

_TRIAL_STEPS = 1000  # most loops that slide at all do so within these
_SKILFUL = 0.5  # of the naive error; no baseline would improve on a network that gets below it
_CLEARLY_BETTER = 0.9  # what a network must gain to do without a level that seems to move
_LUCK = 4  # over the root of the rows: the log of what the best of many trials gains by chance
_RIDGE_SPAN = (
    80  # a baseline alone is forgiven about a quarter of that luck against the least ridge
)
_DETERMINISTIC = 0.15  # the error of a first step below which a run should keep the statistics
_PLAYOFF = 8  # trials; the best on many origins is seldom further down on few
_RUNNERS_UP, _DIGITS_KEPT = 8, 0.9  # how many may replace the best, and their share of its digits
_CHEAP = 2e8  # multiply-adds of a trial, below which more noise levels are tried
_CLEAR = 0.8  # of the first reservoir's error; a filter seldom gets below that by luck
_FAR = 0.5  # the same for a quarter of its units; on noisy data the others gain less than that
_SHOWN = ("spectral_radius", "leaking_rate", "input_scaling", "bias_scaling")


def tune(
    networks: list[Network],
    smaller: Smaller,
    spares: Callable[[], list[Network]],
    memoryless: Memoryless,
    choose_noise: bool,
    train: Train,
    data: Sequences,
    threads: int,
) -> Engine:
    """The best network, trained on all rows. `smaller` gives a cheap one to try first. On noisy
    chaos, `spares` gives more to try, and `memoryless` one to try with a Kalman filter."""
    holdout = Holdout(data)
    small = small_trial(networks[0], smaller, holdout, threads)
    challenger = small and Challenger.of(memoryless, small, holdout, threads)
    if small and challenger and (won := challenger.beats(small, threads, _FAR)):
        return _with_filter(challenger, won, train, data, threads)
    opening = ranked(holdout.trials(networks[0], threads))
    if holdout.is_clean or not challenger:
        challenger = Challenger.of(memoryless, opening[0], holdout, threads)
    if challenger and (won := challenger.beats(opening[0], threads, _CLEAR)):
        return _with_filter(challenger, won, train, data, threads)
    trials = _all_trials(opening, networks[1:], choose_noise, holdout, threads)
    judge, first = holdout, networks[0]
    if trials[0].error >= GOOD_ENOUGH and not first.has_targets:
        if _is_noisy_chaos(trials[0], holdout):
            judge = Playoff(holdout)
            trials = [judge.again(trial, threads) for trial in trials[:_PLAYOFF]]
            trials = ranked(
                trials + [own for more in spares() for own in judge.trials(more, threads)]
            )
        if first.standardize and first.clip == np.inf:
            suggested = data.timeline.seasons if data.timeline else []
            trials = _on_baseline(trials[0], first.noise, suggested, judge, threads) or trials
    if challenger and (won := challenger.beats(trials[0], threads)):
        return _with_filter(challenger, won, train, data, threads)
    engine = _steadiest(trials, lambda network: train(network, data), holdout, threads)
    return engine.changed(trials=[*map(_describe, trials)])


def _with_filter(
    challenger: Challenger, trials: list[Trial], train: Train, data: Sequences, threads: int
) -> Engine:
    kalman = challenger.kalman.extended(challenger.holdout.sample, threads)
    smoothed = kalman.smoothed(data, threads)
    engine = _steadiest(trials[:1], lambda own: train(own, smoothed), challenger.holdout, threads)
    engine = engine.changed(trials=[*map(_describe, trials)])
    return FilteredEngine.around(engine, kalman, data, threads)


def _is_deterministic(trial: Trial, holdout: Holdout) -> bool:
    """Whether the data keeps to its range, is long, and follows a rule that the trial has found."""
    if holdout.limits is None or trial.network.baseline or holdout.last.lengths[0] < _TRIAL_STEPS:
        return False
    return trial.first_error < _DETERMINISTIC


def _is_noisy_chaos(trial: Trial, holdout: Holdout) -> bool:
    return not holdout.is_clean and _is_deterministic(trial, holdout)


def _all_trials(
    opening: list[Trial],
    networks: list[Network],
    choose_noise: bool,
    holdout: Holdout,
    threads: int,
) -> list[Trial]:
    """Ranked, with those of the `opening`. One that is good enough ends them."""
    rounds = [opening]
    for network in networks:
        if min(trial.error for trial in rounds[-1]) < GOOD_ENOUGH:
            break
        rounds.append(holdout.trials(network, threads))
    trials = ranked([trial for own in rounds for trial in own])
    if choose_noise and trials[0].error >= GOOD_ENOUGH and not trials[0].network.has_targets:
        return ranked(trials + _with_noise(rounds, holdout, threads))
    return trials


def _with_noise(rounds: list[list[Trial]], holdout: Holdout, threads: int) -> list[Trial]:
    """Noise may help the best network, or steady one that is accurate but unstable."""
    best, *others = sorted(rounds, key=lambda own: min(trial.error for trial in own))
    trials = []
    # On noisy chaos, the playoff makes better use of the time.
    more = 0 if _is_noisy_chaos(ranked(best)[0], holdout) else 1
    for own in [best, *sorted(others, key=first_error_of)[:more]]:
        network = own[0].network
        level = noise_for(first_error_of(own))
        cheap = sum(holdout.train.lengths) * network.kernel.size**2 < _CHEAP
        # Many channels seldom fill their space. A faint noise is enough to damp the directions
        # that they leave empty, and more only costs accuracy.
        is_wide = network.channels > FEW_CHANNELS and holdout.is_clean
        for noise in [level, level / 10, level / 100] if cheap or is_wide else [level]:
            trials += holdout.trials(network.with_settings(noise=noise), threads)
    return trials


def _on_baseline(
    best: Trial, noise: float, suggested: list[int], holdout: Holdout, threads: int
) -> list[Trial]:
    """Ranked trials that correct a baseline; none if the `best` so far does well without one."""
    naive = holdout.naive_error(best.network, 1)
    if holdout.is_clean and best.error < naive * (_SKILFUL if holdout.trends else 1):
        return []
    series = holdout.sample.select([int(np.argmax(holdout.sample.lengths))])
    if not holdout.trends and best.error < _SKILFUL * naive:
        seasonal = holdout.naive_error(best.network, likeliest_period(series.rows[0]))
        if best.error < _SKILFUL * seasonal:
            return []

    seasons = seasons_of(series.rows[0], suggested)
    final, luck = (
        Final(holdout, max(seasons, default=1)),
        _LUCK / sum(holdout.sample.lengths) ** 0.5,
    )
    network, trials = replace(best.network, noise=noise), []
    for baseline in fit_baselines(network, series, seasons, final.horizon):
        trials += final.trials(network.on_baseline(baseline, min(holdout.sample.lengths)), threads)
    trials = ranked(trials, luck / _RIDGE_SPAN)

    baseline = trials[0].network.baseline or baseline
    if baseline.trend_rate != NO_TREND and network.has_reservoir:
        return trials  # a reservoir saturates on new records, so it follows a trend only by luck
    share = _CLEARLY_BETTER * np.exp(-luck) if level_moves(baseline) else 1
    return [] if final.again(best, threads).error < share * trials[0].error else trials


def _steadiest(
    trials: list[Trial], train: Callable[[Network], Engine], holdout: Holdout, threads: int
) -> Engine:
    """Fits the best trials on all rows, and takes the first whose long runs are all sound.

    A sound run stays inside the fence and keeps the statistics of deterministic data. If no trial
    has only such runs, the one with the most is taken.
    """
    best, (rows,), exog = trials[0], holdout.last.rows, holdout.last.exog
    growth, long_run = growth_of(rows), None
    if best.network.has_targets:
        return train(best.network.with_settings(growth=growth))
    steps = min(_TRIAL_STEPS, len(rows) // HELD_OUT + 1 if holdout.trends else len(rows))
    is_stationary = holdout.limits is not None and not best.network.baseline
    if _is_deterministic(best, holdout):
        steps, long_run = 2 * WINDOW, LongRun.of(rows)
    future = exog and [exog[0][-steps:]] * ORIGINS
    if is_stationary:  # the fallback serves well there, so little accuracy is given up
        worst = max(best.error, best.error**_DIGITS_KEPT)
        trials = [trial for trial in trials if trial.error <= worst][: 1 + _RUNNERS_UP]

    trained: dict[tuple[Any, float, bool], Any] = {}
    tried = []
    for trial in trials:
        network = trial.network.with_settings(growth=growth)
        # Networks that differ only in their ridge can share their statistics.
        key = network.kernel, network.noise, network.allows_single_products(holdout.rows)
        known = trained.get(key)
        if not known or (network.needs_qr(holdout.rows) and not known.readout.moments.factored):
            known = trained[key] = train(network)
        engine = known.changed(network=network, readout=replace(known.readout, solved={}))
        # The held-out origins, with the end of the data in place of the last one.
        states, lasts = holdout.starts(network, threads)
        probe = engine.changed(
            states=np.concatenate([states[:-1], engine.states]),
            recent=[*lasts[:-1, None], *engine.recent],
        )
        job = probe.states, probe.last_rows, future, steps, threads
        (runs,) = network.generate([engine.weights("loop", threads)], *job)
        strays = [sequence for sequence, *_ in stability.crossings(probe, runs, future, threads)]
        is_lost = long_run.is_lost(runs) if long_run else np.zeros(ORIGINS, bool)
        is_lost[strays] = True
        network = network.with_settings(strays=bool(strays))
        tried.append((is_lost.sum(), engine.changed(network=network, long_run=long_run)))
        if not is_lost.any():
            break
    return min(tried, key=lambda pair: pair[0])[1]


def _describe(trial: Trial) -> dict[str, Any]:
    network, (_, arguments) = trial.network, trial.network.design[0]
    while "blocks" in arguments:  # a chain is described by its first layer
        arguments = arguments["blocks"][0]._arguments()
    return {name: arguments[name] for name in _SHOWN if name in arguments} | {
        "ridge_alpha": network.ridge,
        "noise": network.noise,
        "washout": network.washout,
        "error": trial.error,
    }
