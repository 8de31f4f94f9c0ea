"""Chooses the patches, blocks, noise and ridge by their closed-loop error on held-out rows.

Small models are tried, from a few starts and then one setting at a time. The best is enlarged and
fitted on all rows, and must then keep to the data's range in a long run.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._checks import Array
from .._kernels import engine
from ..engine.core import check_lengths
from ..engine.network import GRAM_ROUNDING, Moments
from ..engine.scaling import scalings_of
from ..sequences import Sequences
from . import design as designs
from .core import Field
from .design import GAIN, NOISE_STEP, Arguments, Design
from .holdout import JUDGED_PATCHES, MIN_ROWS, Holdout
from .network import Blocks, SharedNetwork, network_of
from .patches import BOUNDARIES, Patches

_RIDGES = (GRAM_ROUNDING, 1e-10, 1e-7, 1e-5, 1e-3, 1e-1)  # for each sample
_MOST_NOISE = 0.3  # standard deviations; more would drown the field
_ROUNDING = 1e-8  # smaller errors are lost in a Gram matrix
_UNSTABLE = 100  # times the noise; chaos alone leaves a smaller error within the held-out steps

_TRIAL_UNITS, _UNITS, _FEWEST_UNITS = 300, 1000, 16
_SAMPLES_A_UNIT = 50  # with fewer, more units only overfit
_TRIAL_SAMPLES, _QUICK_SAMPLES = 15_000, 5000  # for a closed loop, and for the error of a step
_BUDGET = 9e10  # multiply-adds of all trials: some seconds. Unlike a clock, it repeats exactly
_WORTHWHILE = 0.93  # of the best error; smaller gains are within chance
_HOPELESS = 30  # times the best error; other settings seldom gain so much

_LONG_RUN_COST, _LONG_RUN_STEPS = 2e10, 4000  # multiply-adds, and the most steps
_FENCE = 0.5  # widths of the data's range, within which a sound run stays
_STEADIER = 4  # times the noise, and its square times the ridge, after a run that strays


class Trial(NamedTuple):
    error: float
    design: Design
    noise: float
    ridge: float
    """For each sample."""


def fit(given: Arguments, data: Sequences, forgetting: float, threads: int) -> Field:
    """A model of `data`, with whatever was not `given` chosen."""
    summary = given.grid.summary(data.summary)
    scaling, _ = scalings_of(Sequences([summary], known_summary=summary), None, True, True)

    def train(shared: SharedNetwork, noise: float, ridge_a_sample: float) -> Field:
        network = shared.network
        check_lengths(data.lengths, shared.context + 1, shared.context)
        network.noise, factored = noise, _needs_qr(given, shared, sum(data.lengths))
        moments = shared.moments(data.rows, factored, threads, forgetting)
        network.ridge = ridge_a_sample * moments.weight if given.ridge is None else given.ridge
        return Field.of(shared, moments, data, threads)

    if given.blocks and None not in vars(given).values():
        patches = designs.first_patches(given, [0] * len(given.grid.shape))
        shared = _shared(given, patches, given.blocks(patches), scaling, min(data.lengths))
        return train(shared, given.noise or 0, 0)

    check_lengths(data.lengths, MIN_ROWS + 2 * (given.lags or 0), 0)
    search, tried = Search(given, data, scaling, threads), []
    for trial in search.finalists():
        core = train(search.shared(trial.design, _UNITS, min(data.lengths)), *trial[2:])
        cost = core.shared.patches.count * _step_cost(core.shared)
        most = 0 if search.holdout.trends else min(_LONG_RUN_COST // cost, _LONG_RUN_STEPS)
        steps = max(int(most), search.holdout.steps)  # a trend rightly leaves the range later
        (sound,) = core.steps_in_range(core.generate(steps, None, threads), _FENCE)
        tried.append((sound / steps, core))
        if sound == steps:
            break
    _, core = max(tried, key=lambda pair: pair[0])
    return core.changed(trials=[search.describe(trial) for trial in search.ranked()])


class Search:
    def __init__(self, given: Arguments, data: Sequences, scaling: Array, threads: int) -> None:
        self.given, self.scaling, self.threads = given, scaling, threads
        self.holdout, self.rows = Holdout(data, given.grid, scaling), sum(data.lengths)
        self.first = designs.first_patches(given, self.holdout.lengths)
        self.trials: dict[Design, Trial] = {}
        self.step_errors: dict[Design, float] = {}
        self.spent = 0.0

    def finalists(self) -> Iterator[Trial]:
        """The best trial, then ever steadier ones."""
        for design in filter(self._is_allowed, self._starts()):
            self._try_until_stable(design)
        # Tanh units and monomials want different settings, so each kind is improved by itself.
        kinds = {bool(trial.design.gain): trial for trial in reversed(self.ranked())}
        for start in sorted(kinds.values(), key=lambda trial: trial.error):
            if start.error < _HOPELESS * self.ranked()[0].error:
                self._descend(start)
        yield (best := self.ranked()[0])

        if self.given.noise is not None and self.given.ridge is not None:
            return
        # Tanh units are bounded, so they stray less than monomials do.
        steady = next((own for own in self.ranked() if own.design.gain), best)
        for trial, power in dict.fromkeys([(best, 1), (steady, 1), (steady, 2), (steady, 4)]):
            ridge = min(trial.ridge * _STEADIER ** (2 * power), _RIDGES[-1])
            yield trial._replace(noise=self._noise(trial.noise * _STEADIER**power), ridge=ridge)

    def ranked(self) -> list[Trial]:
        return sorted(self.trials.values(), key=lambda trial: trial.error)

    def describe(self, trial: Trial) -> dict[str, Any]:
        patches, gain, taper, _ = trial.design
        units = {"blocks": "tanh", "gain": gain, "taper": taper}
        return {
            "patch": patches.patch,
            "halo": patches.halo,
            "lags": patches.lags,
            **(units if gain else {"blocks": "given" if self.given.blocks else "quadratic"}),
            "noise": trial.noise,
            "ridge_alpha": trial.ridge * self.rows * patches.count,
            "error": trial.error,
        }

    def shared(self, design: Design, units: int, rows: int) -> SharedNetwork:
        """The network of a design, with at most this many units, for sequences of `rows` rows."""
        given, patches = self.given, design.patches
        if given.blocks:
            return _shared(given, patches, given.blocks(patches), self.scaling, rows)
        most = min(self.rows * patches.count, given.max_samples) / _SAMPLES_A_UNIT
        units, field = int(np.clip(most, _FEWEST_UNITS, units)), max(self.holdout.train, key=len)
        blocks = designs.automatic_blocks(design, units, field, self.scaling, given.seed)
        return _shared(given, patches, blocks, self.scaling, rows)

    def _starts(self) -> Iterator[Design]:
        given = self.given
        first = Design(self.first, 0 if given.blocks else GAIN)
        if not given.boundary:  # a wrong one shows in the very first step; in waves, given two rows
            probe = first.with_patches(lags=given.lags or 2)
            errors = {own: self._step_error(probe.with_patches(boundary=own)) for own in BOUNDARIES}
            first = first.with_patches(boundary=min(errors, key=errors.__getitem__))
        for lags in [given.lags] if given.lags else [1, 3]:
            yield first.with_patches(lags=lags)
            yield first.with_patches(lags=lags)._replace(gain=0)

    def _descend(self, best: Trial) -> None:
        """Changes one setting at a time for as long as that pays."""
        before = None
        while best is not before:
            before = best
            for move in designs.moves(self.given):
                start = best
                for sign in (1, -1):
                    while better := self._improvement(best, move(best.design, sign)):
                        best = better
                    if best is not start:
                        break

    def _improvement(self, best: Trial, design: Design) -> Trial | None:
        if self.spent >= _BUDGET or not self._is_allowed(design):
            return None
        return trial if (trial := self._try(design)).error < _WORTHWHILE * best.error else None

    def _is_allowed(self, design: Design) -> bool:
        has_rows = design.patches.lags <= max(self.holdout.shortest // 4, self.first.lags)
        return has_rows and designs.is_affordable(self.given, design, self.first)

    def _try_until_stable(self, design: Design) -> None:
        """Too little noise would hide that a design is good."""
        trial = self._try(design)
        while self.given.noise is None and trial.error > _UNSTABLE * trial.noise:
            design = design._replace(noise_ratio=NOISE_STEP * design.noise_ratio)
            trial = self._try(design)

    def _try(self, design: Design) -> Trial:
        """With ridges upwards from the least, until a larger one is clearly worse."""
        if design in self.trials:
            return self.trials[design]
        given, shared = self.given, self._small(design, _TRIAL_SAMPLES)
        noise = shared.network.noise = self._noise(design.noise_ratio * self._step_error(design))
        moments = self._moments(shared, _needs_qr(given, shared, self.rows))
        samples = self.rows * design.patches.count
        judge, trials = self.holdout.judge(shared), []
        for ridge in _RIDGES if given.ridge is None else [given.ridge / samples]:
            (weights,) = shared.network.solve(moments, [ridge * moments.weight], self.threads)
            trials.append(Trial(judge(weights, self.threads), design, noise, ridge))
            self.spent += JUDGED_PATCHES * self.holdout.steps * _step_cost(shared)
            self.spent += len(moments.mean) ** 3 / 3
            self.trials[design] = best = min(trials, key=lambda trial: trial.error)
            if _WORTHWHILE * trials[-1].error > best.error:
                break
        return self.trials[design]

    def _noise(self, wanted: float) -> float:
        return min(wanted, _MOST_NOISE) if self.given.noise is None else self.given.noise

    def _step_error(self, design: Design) -> float:
        """The error of one step after a quick fit without noise, to two digits."""
        if (key := design._replace(noise_ratio=0)) not in self.step_errors:
            shared = self._small(design, _QUICK_SAMPLES)
            moments = self._moments(shared, False)
            (weights,) = shared.network.solve(moments, [_RIDGES[0] * moments.weight], self.threads)
            error = max(engine.training_errors(moments, weights).mean(), _ROUNDING)
            self.step_errors[key] = float(f"{error:.1e}")
        return self.step_errors[key]

    def _small(self, design: Design, samples: int) -> SharedNetwork:
        shared = self.shared(design, _TRIAL_UNITS, self.holdout.shortest)
        check_lengths([self.holdout.shortest], shared.context + 1, shared.context)
        return replace(shared, max_samples=min(samples, shared.max_samples))

    def _moments(self, shared: SharedNetwork, factored: bool) -> Moments:
        moments = shared.moments(self.holdout.train, factored, self.threads)
        count = min(moments.weight, max(shared.max_samples, sum(map(len, self.holdout.train))))
        self.spent += count * (_step_cost(shared) + len(moments.mean) ** 2 / 2)
        return moments


def _shared(
    given: Arguments, patches: Patches, blocks: Blocks, scaling: Array, rows: int
) -> SharedNetwork:
    network = network_of(patches, blocks, scaling, rows)
    return SharedNetwork(patches, network, given.max_samples, given.seed)


def _needs_qr(given: Arguments, shared: SharedNetwork, rows: int) -> bool:
    if given.ridge is None:
        return False
    return shared.network.with_settings(ridge=given.ridge).needs_qr(rows * shared.patches.count)


def _step_cost(shared: SharedNetwork) -> float:
    """Multiply-adds for one row of one patch, roughly. A tanh or fetching an input counts as 30."""
    inputs, kernel = shared.patches.inputs, shared.network.kernel
    units = kernel.state_size
    return units * inputs + 30 * (units + inputs) + kernel.size * (shared.patches.outputs + 4)
