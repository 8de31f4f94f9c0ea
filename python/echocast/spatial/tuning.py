"""Chooses the patches, blocks, noise and ridge by their closed-loop error on held-out rows.

Small models are tried, from a few starts and then one setting at a time. The best is enlarged and
fitted on all rows, and must then keep to the data's range in a long run.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._checks import Array
from .._kernels import engine
from ..engine.core import check_lengths
from ..engine.network import GRAM_ROUNDING, Moments
from ..engine.scaling import scalings_of
from ..features import ReservoirBlock
from ..features.monomials import polynomial
from ..sequences import Sequences
from .core import Field
from .holdout import JUDGED_PATCHES, MIN_ROWS, Holdout
from .network import Blocks, SharedNetwork, samples
from .patches import BOUNDARIES, Grid, Patches, Sizes

_HALO_LENGTHS = 4  # correlation lengths in the first halo of a line; a grid must do with fewer
_SITES_A_LENGTH = 4  # a halo that reads more in each correlation length learns nothing new
_LAGS = (1, 2, 3, 5, 8)
_RIDGES = (GRAM_ROUNDING, 1e-10, 1e-7, 1e-5, 1e-3, 1e-1)  # for each sample
_GAIN = 0.2  # the spread of a unit's input: nearly linear, as a short step of most fields is
_TAPER = 0.28  # the width of the bell that weighs a unit's inputs, where the halo ends at 1
_NOISE_RATIO, _MOST_NOISE = 2.0, 0.3  # to the error of a step; less leaves short waves unstable
_NOISE_STEP = 3.0
_UNSTABLE = 100  # times the noise; chaos alone leaves a smaller error within the held-out steps

_TRIAL_UNITS, _UNITS, _FEWEST_UNITS = 300, 1000, 16
_SAMPLES_A_UNIT = 50  # with fewer, more units only overfit
_TRIAL_SAMPLES, _QUICK_SAMPLES = 15_000, 5000  # for a closed loop, and for the error of a step
_MOST_INPUTS, _MOST_MONOMIALS = 700, 700  # more would make one trial cost as much as ten
_BUDGET = 9e10  # multiply-adds of all trials: some seconds. Unlike a clock, it repeats exactly
_WORTHWHILE = 0.93  # of the best error; smaller gains are within chance
_HOPELESS = 30  # times the best error; other settings seldom gain so much

_LONG_RUN_COST, _LONG_RUN_STEPS = 2e10, 4000  # multiply-adds, and the most steps
_FENCE = 0.5  # widths of the data's range, within which a sound run stays
_STEADIER = 4  # times the noise, and its square times the ridge, after a run that strays


@dataclass
class Arguments:
    """What the user fixed. None leaves a setting to be chosen."""

    grid: Grid
    patch: Sizes | None
    halo: Sizes | None
    lags: int | None
    boundary: str | None
    blocks: Callable[[Patches], Blocks] | None
    ridge: float | None
    noise: float | None
    max_samples: float
    seed: int


class Design(NamedTuple):
    patches: Patches
    gain: float | None
    """That of the tanh units. Without one, the blocks are the user's or quadratic monomials."""
    taper: float = _TAPER
    noise_ratio: float = _NOISE_RATIO


class Trial(NamedTuple):
    error: float
    design: Design
    noise: float
    ridge: float
    """For each sample."""


def fit(given: Arguments, data: Sequences, forgetting: float, threads: int) -> Field:
    """A model of `data`, with whatever was not `given` chosen."""
    fields = Sequences(
        [np.empty((0, given.grid.fields))], known_summary=given.grid.summary(data.summary)
    )
    scaling, _ = scalings_of(fields, None, True, True)
    if given.blocks and None not in vars(given).values():
        fixed: Any = (
            given.patch,
            given.halo,
            (1,) * len(given.grid.shape),
            given.lags,
            given.boundary,
        )
        patches = Patches(given.grid, *fixed)
        shared = _shared(given, patches, given.blocks(patches), scaling, min(data.lengths))
        shared.network.noise = given.noise or 0
        return _trained(shared, given, 0, data, forgetting, threads)

    check_lengths(data.lengths, MIN_ROWS + 2 * (given.lags or 0), 0)
    search, best = Search(given, data, scaling, threads), None
    for trial in search.finalists():
        shared = search.shared(trial.design, _UNITS, given.max_samples, min(data.lengths))
        shared.network.noise = trial.noise
        core = _trained(shared, given, trial.ridge, data, forgetting, threads)
        cost = shared.patches.count * _step_cost(shared)
        steps = int(np.clip(_LONG_RUN_COST / cost, search.holdout.steps, _LONG_RUN_STEPS))
        (sound,) = core.steps_in_range(core.generate(steps, None, threads), _FENCE)
        if not best or sound == steps or sound > best[0]:
            best = sound, core
        if sound == steps:
            break
    assert best
    return best[1].changed(trials=[search.describe(trial) for trial in search.ranked()])


class Search:
    def __init__(self, given: Arguments, data: Sequences, scaling: Array, threads: int) -> None:
        self.given, self.scaling, self.threads = given, scaling, threads
        self.holdout, self.rows = Holdout(data, given.grid, scaling), sum(data.lengths)
        self.trials: dict[Design, Trial] = {}
        self.step_errors: dict[Design, float] = {}
        self.spent = 0.0

    def finalists(self) -> Iterator[Trial]:
        """The best trial, then ever steadier ones."""
        for design in self._starts():
            self._try_until_stable(design)
        # Tanh units and monomials want different settings, so each kind is improved by itself.
        kinds = {trial.design.gain is None: trial for trial in reversed(self.ranked())}
        for start in sorted(kinds.values(), key=lambda trial: trial.error):
            if start.error < _HOPELESS * self.ranked()[0].error:
                self._descend(start)
        best = self.ranked()[0]
        yield best
        # Tanh units are bounded, so they stray less than monomials do.
        steady = next((own for own in self.ranked() if own.design.gain), best)
        if self.given.noise is not None and self.given.ridge is not None:
            return
        for trial, power in dict.fromkeys([(best, 1), (steady, 1), (steady, 2), (steady, 4)]):
            noise = min(trial.noise * _STEADIER**power, _MOST_NOISE)
            ridge = min(trial.ridge * _STEADIER ** (2 * power), _RIDGES[-1])
            yield trial._replace(
                noise=noise if self.given.noise is None else trial.noise, ridge=ridge
            )

    def ranked(self) -> list[Trial]:
        return sorted(self.trials.values(), key=lambda trial: trial.error)

    def describe(self, trial: Trial) -> dict[str, Any]:
        patches, gain, taper, _ = trial.design
        return {
            "patch": patches.patch,
            "halo": patches.halo,
            "lags": patches.lags,
            "blocks": "given" if self.given.blocks else "tanh" if gain else "quadratic",
            "gain": gain,
            "taper": gain and taper,
            "noise": trial.noise,
            "ridge_alpha": self.given.ridge or trial.ridge * self.rows * patches.count,
            "error": trial.error,
        }

    def shared(self, design: Design, units: int, max_samples: float, rows: int) -> SharedNetwork:
        """The network of a design, with at most this many units, for sequences of `rows` rows."""
        given, (patches, gain, *_) = self.given, design
        if given.blocks:
            blocks = given.blocks(patches)
        else:
            degree = 1 if gain else 2
            blocks = [(polynomial(patches.inputs, degree), "Polynomial", {"degree": degree})]
        if gain:
            most = min(self.rows * patches.count, given.max_samples) / _SAMPLES_A_UNIT
            blocks = self._units(design, int(np.clip(most, _FEWEST_UNITS, units))) + blocks
        return replace(_shared(given, patches, blocks, self.scaling, rows), max_samples=max_samples)

    def _units(self, design: Design, units: int) -> Blocks:
        """Tanh units without memory, each of which reads one row, and mostly near the middle.

        What is not linear in a short step comes from nearby; the linear block reads the rest.
        """
        patches, gain, taper, _ = design
        random, rows = np.random.default_rng(self.given.seed), max(self.holdout.train, key=len)
        weights = random.normal(size=(units, patches.inputs))
        weights *= np.exp(-0.5 * (patches.distances() / taper) ** 2)
        weights *= (patches.ages() == np.arange(units)[:, None] % patches.lags) | (
            patches.ages() < 0
        )
        times = random.integers(patches.lags - 1, len(rows) - 1, _TRIAL_UNITS)
        inputs, _ = samples(patches, rows, times, random.integers(patches.count, size=len(times)))
        centres, spreads = patches.scaling(self.scaling)
        # Without BLAS, whose sums depend on its threads.
        drives = np.einsum("si,ui->su", (inputs - centres) / spreads, weights[:_TRIAL_UNITS])
        weights *= gain / (drives.std() or 1)
        bias = random.uniform(-1, 1, units)
        block = ReservoirBlock(sparse.csr_array((units, units)), weights, bias, 1.0)
        arguments = {"reservoir_size": units, "spectral_radius": 0, "W_in": weights, "bias": bias}
        return [(block, "Reservoir", arguments)]

    def _starts(self) -> Iterator[Design]:
        given, lengths = self.given, np.array(self.holdout.lengths)
        shape = np.array(given.grid.shape)
        axes = max(1, np.count_nonzero(shape > 1))
        stride = _sizes(1 if given.halo else lengths / _SITES_A_LENGTH, 1, shape)
        halo = _sizes(np.maximum(_HALO_LENGTHS * lengths / axes**2, 2), 0, shape // 2)
        patch = given.patch or _sizes(lengths / axes**2, 1, shape)
        first = Patches(given.grid, patch, given.halo or halo, stride, given.lags or 1)
        gain, boundaries = (
            None if given.blocks else _GAIN,
            [given.boundary] if given.boundary else BOUNDARIES,
        )
        design, *others = [Design(replace(first, boundary=own), gain) for own in boundaries]
        if others:  # a wrong boundary shows in the very first step
            design = min(design, *others, key=self._step_error)
        yield design
        first = design.patches
        for lags in [given.lags] if given.lags else [1, 3]:
            for gain in [None] if given.blocks else [_GAIN, None]:
                if self._is_allowed(design := Design(replace(first, lags=lags), gain)):
                    yield design

    def _descend(self, best: Trial) -> None:
        """Changes one setting at a time for as long as that pays."""
        has_moved = True
        while has_moved:
            has_moved = False
            for move in self._moves():
                for direction in (1, -1):
                    start = best
                    while self.spent < _BUDGET and self._is_allowed(
                        own := move(best.design, direction)
                    ):
                        if (trial := self._try(own)).error >= _WORTHWHILE * best.error:
                            break
                        best, has_moved = trial, True
                    if best is not start:
                        break

    def _moves(self) -> Iterator[Callable[[Design, int], Design]]:
        """For each free setting, what takes a design a step the likelier way (1) or back (-1)."""
        given, shape = self.given, np.array(self.given.grid.shape)

        def noise(design: Design, sign: int) -> Design:
            return design._replace(noise_ratio=design.noise_ratio / _NOISE_STEP**sign)

        def lags(design: Design, sign: int) -> Design:
            place = np.clip(_LAGS.index(design.patches.lags) + sign, 0, len(_LAGS) - 1)
            return design._replace(patches=replace(design.patches, lags=_LAGS[place]))

        def halo(design: Design, sign: int) -> Design:
            old = np.array(design.patches.halo)
            new = _sizes(old - sign * np.maximum(old / 3, design.patches.stride), 0, shape // 2)
            return design._replace(patches=replace(design.patches, halo=new))

        def gain(design: Design, sign: int) -> Design:
            return design._replace(gain=design.gain and design.gain * 2.0**sign)

        def taper(design: Design, sign: int) -> Design:
            return design._replace(taper=design.taper * 1.5**sign) if design.gain else design

        def patch(design: Design, sign: int) -> Design:
            new = _sizes(np.array(design.patches.patch) / 2.0**sign, 1, shape)
            return design._replace(patches=replace(design.patches, patch=new))

        fixed = given.noise, given.lags, given.halo, given.blocks, given.blocks, given.patch
        moves = zip((noise, lags, halo, gain, taper, patch), fixed, strict=True)
        return (move for move, value in moves if value is None)

    def _is_allowed(self, design: Design) -> bool:
        patches, gain, *_ = design
        is_quadratic = not self.given.blocks and not gain
        if is_quadratic and math.comb(patches.inputs + 2, 2) > _MOST_MONOMIALS:
            return False
        is_short = patches.lags > max(self.holdout.shortest // 4, self.given.lags or 1)
        return patches.inputs <= _MOST_INPUTS and not is_short

    def _try_until_stable(self, design: Design) -> None:
        """Too little noise would hide that a design is good."""
        trial = self._try(design)
        while self.given.noise is None and trial.error > _UNSTABLE * trial.noise > 0:
            trial = self._try(
                design := design._replace(noise_ratio=_NOISE_STEP * design.noise_ratio)
            )

    def _try(self, design: Design) -> Trial:
        if design in self.trials:
            return self.trials[design]
        given, holdout = self.given, self.holdout
        shared = self._small(design, _TRIAL_SAMPLES)
        network = shared.network
        network.noise = given.noise or 0
        if given.noise is None:
            network.noise = min(design.noise_ratio * self._step_error(design), _MOST_NOISE)
        moments = self._moments(shared, _needs_qr(given, shared, self.rows))
        shares = (
            [given.ridge / (self.rows * shared.patches.count)]
            if given.ridge is not None
            else _RIDGES
        )
        # Upwards from the least ridge, until a larger one is clearly worse.
        trials: list[Trial] = []
        judge = holdout.judge(shared)
        for share in shares:
            (weights,) = network.solve(moments, [share * moments.weight], self.threads)
            error = judge(weights, self.threads)
            self.spent += (
                JUDGED_PATCHES * holdout.steps * _step_cost(shared) + len(moments.mean) ** 3 / 3
            )
            trials.append(Trial(error, design, network.noise, share))
            if _WORTHWHILE * error > min(trial.error for trial in trials):
                break
        self.trials[design] = min(trials, key=lambda trial: trial.error)
        return self.trials[design]

    def _step_error(self, design: Design) -> float:
        """The error of one step after a quick fit without noise, to two digits."""
        if (key := design._replace(noise_ratio=0)) not in self.step_errors:
            shared = self._small(design, _QUICK_SAMPLES)
            moments = self._moments(shared, False)
            (weights,) = shared.network.solve(moments, [_RIDGES[0] * moments.weight], self.threads)
            self.step_errors[key] = float(f"{engine.training_errors(moments, weights).mean():.1e}")
        return self.step_errors[key]

    def _small(self, design: Design, count: int) -> SharedNetwork:
        rows = self.holdout.shortest
        shared = self.shared(design, _TRIAL_UNITS, min(count, self.given.max_samples), rows)
        check_lengths([rows], shared.context + 1, shared.context)
        return shared

    def _moments(self, shared: SharedNetwork, factored: bool) -> Moments:
        moments = shared.moments(self.holdout.train, factored, self.threads)
        count = min(moments.weight, max(shared.max_samples, sum(map(len, self.holdout.train))))
        self.spent += count * (_step_cost(shared) + len(moments.mean) ** 2 / 2)
        return moments


def _shared(
    given: Arguments, patches: Patches, blocks: Blocks, scaling: Array, rows: int
) -> SharedNetwork:
    network = SharedNetwork.network_of(patches, blocks, scaling, rows // 5)
    return SharedNetwork(patches, network, given.max_samples, given.seed)


def _trained(
    shared: SharedNetwork,
    given: Arguments,
    share: float,
    data: Sequences,
    forgetting: float,
    threads: int,
) -> Field:
    """On all rows, with the given ridge or else with this much for each sample."""
    check_lengths(data.lengths, shared.context + 1, shared.context)
    factored = _needs_qr(given, shared, sum(data.lengths))
    moments = shared.moments(data.rows, factored, threads, forgetting)
    shared.network.ridge = share * moments.weight if given.ridge is None else given.ridge
    return Field.of(shared, moments, data, threads)


def _needs_qr(given: Arguments, shared: SharedNetwork, rows: int) -> bool:
    if given.ridge is None:
        return False
    return shared.network.with_settings(ridge=given.ridge).needs_qr(rows * shared.patches.count)


def _step_cost(shared: SharedNetwork) -> float:
    """Multiply-adds for one row of one patch, roughly. A tanh counts as 30."""
    patches, network = shared.patches, shared.network
    units = network.kernel.state_size
    return (
        units * (patches.inputs + 30)
        + network.kernel.size * (patches.outputs + 4)
        + 30 * patches.inputs
    )


def _sizes(values: Any, least: int, most: Any) -> Sizes:
    return tuple(np.clip(np.rint(values), least, most).astype(int).tolist())
