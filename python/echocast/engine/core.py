"""A trained network and where it stands."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from .. import _kernels
from .._checks import Array, check_size, is_dask
from .._progress import Progress
from ..core import Core, Future, State
from ..position import RECENT_ROWS
from ..sequences import Sequences, last_rows
from . import missing, stability
from .long_run import LongRun
from .network import LONGEST_WASHOUT, Affine, Moments, Network, Parts, inputs_of
from .readout import Readout, RidgeReadout, load_readout
from .scaling import without_rounding
from .training import feed, last_samples, preceded_by

FAR = 1e30  # standard deviations; products of larger inputs can overflow


@dataclass
class Engine(Core):
    """The last row seen is always still to be fed: its regressors and its successor come later."""

    network: Network
    readout: Readout
    extent: Array
    """The outputs' least and greatest values."""
    states: Array
    """Before the last row of each sequence."""
    recent: list[Array]
    rows_fed: int
    """Of the current sequence."""
    trials: list[dict[str, Any]] = field(default_factory=list)
    """What tuning tried, best first."""
    long_run: LongRun | None = None
    """The statistics that forecasts should keep, if the data is deterministic."""

    kind = "engine"
    takes_missing = True
    _handover = stability.NO_HANDOVER
    """The first that `generate` met from where the core stands, for `check` to report."""

    @classmethod
    def fit(
        cls,
        network: Network,
        data: Sequences,
        threads: int,
        forgetting: float = 1,
        progress: bool = False,
    ) -> Self:
        moments = Moments(network.needs_qr(rows := sum(data.lengths)))
        if is_dask(data.rows[0]):
            from . import distributed

            moments, states = distributed.train(network, data, moments)
            data, fed, summary = data.last(RECENT_ROWS), rows - 1, data.summary
        else:
            job = [data], moments, network.start_states(len(data)), 0, forgetting, threads
            with Progress("fit", rows, progress) as on_progress:
                moments, states, fed = feed(network, *job, on_progress)
            summary = data.summary
        readout = RidgeReadout({}, moments, last_samples(data, states), fed, forgetting)
        extent, recent = (
            summary[2:, : network.bounds.shape[1]],
            [last_rows(data.rows[-1], RECENT_ROWS)],
        )
        return cls(
            network, readout, extent, states if len(data) == 1 else states[-1:].copy(), recent, fed
        )

    def learn(self, data: Sequences, forgetting: float, threads: int, progress: bool) -> Self:
        network, before = self.network, self.ridge_readout()
        self._check_near("the chunk", data.summary[:, : network.input_scaling.shape[1]])
        data, samples = without_rounding(data, network.input_scaling[0]), before.last_samples
        if data.several:
            check_lengths(data.lengths, network.washout + 2, network.washout)
            pieces, states, fed = [data], network.start_states(len(data)), 0
        elif (target := self._last_y(before)) is None and network.has_targets:
            pieces, states, fed = [data], self.states_after(None), self.rows_fed + 1
        else:  # the last row has a successor now, so its sample joins the others
            pieces, states = preceded_by(data, self.recent[0][-1], target), self.states
            samples, fed = samples if target is None else samples[:-1], self.rows_fed
        with Progress("fit", sum(data.lengths), progress) as on_progress:
            job = pieces, before.moments, states, fed, forgetting, threads, on_progress
            moments, states, fed = feed(network, *job)

        if len(new := last_samples(data, states)):
            samples = np.vstack([samples, new]) if len(samples) else new
        seen = np.vstack([self.extent, data.summary[2:, : self.extent.shape[1]]])
        return self.changed(
            readout=RidgeReadout({}, moments, samples, fed, forgetting),
            extent=np.array([seen.min(axis=0), seen.max(axis=0)]),
            states=states[-1:].copy(),
            recent=data.last(RECENT_ROWS).rows if data.several else self._recent_after(data),
            rows_fed=fed,
            long_run=None,  # it no longer describes all the data
        )

    def ridge_readout(self) -> RidgeReadout:
        if not isinstance(self.readout, RidgeReadout):
            raise ValueError("this model was saved with training=False, so it cannot learn more")
        return self.readout

    def refit(self, data: Sequences, threads: int) -> "Engine":
        washout = max(min(self.network.washout, min(data.lengths) // 2), self.network.warmup_length)
        return self.fit(self.network.with_settings(washout=washout), data, threads)

    def weights(self, role: str, threads: int) -> Affine:
        return self.readout.weights(role, self.network, threads)

    def restart(self, history: Sequences, threads: int) -> Self:
        network = self.network
        if history.has_missing:
            history = missing.filled_history(self, history, threads)
        if (shortest := min(history.lengths)) < (need := network.warmup_length + 1):
            raise ValueError(f"history has {shortest} rows, but the delays need at least {need}")
        start = network.start_states(len(history))
        states = network.kernel.advance(inputs_of(history), start, threads)
        return self.changed(states=states, recent=[rows[-RECENT_ROWS:] for rows in history.rows])

    def advance(self, data: Sequences, threads: int) -> Self:
        self._check_near("a row", data.summary[:, : data.channels])
        if data.has_missing:
            data = missing.filled_rows(self, data, threads)
        states = self.network.kernel.advance(inputs_of(data), self.states_after(data.exog), threads)
        fed = self.rows_fed + len(data.rows[0])
        return self.changed(states=states, recent=self._recent_after(data), rows_fed=fed)

    def states_after(self, exog: list[Any] | None) -> Array:
        return self.network.kernel.advance(self._last_inputs(exog), self.states, 1)

    def _last_inputs(self, exog: list[Any] | None) -> Parts:
        """The last rows, which are fed with the first of the regressors."""
        rows = [own[-1:] for own in self.recent]
        return [rows, [own[:1] for own in exog]] if exog else [rows]

    def predict(self, data: Sequences, fresh: bool, threads: int, progress: bool) -> Array:
        """Until the state has forgotten a start or a jump, fallback readouts mend the outputs."""
        network, rows = self.network, sum(data.lengths)
        weights = self.weights("predict", threads)
        check_size("the predictions", rows * len(weights[1][network.shown]))
        if fresh:
            states, unsettled = network.start_states(len(data)), network.washout
        else:
            loop = self.weights("loop", threads), self.readout.tolerance("loop", network, threads)
            last = self._last_inputs(data.exog)
            states, is_expected = network.kernel.expects(*loop, last, self.states, data.rows)
            unsettled = 0 if is_expected else min(network.kernel.memory, LONGEST_WASHOUT)
        fallbacks = self.fallbacks(unsettled, threads) if unsettled else None
        with Progress("predict", rows, progress) as on_progress:
            inputs = inputs_of(data, with_last=True)
            return network.kernel.predict(weights, inputs, states, threads, on_progress, fallbacks)[
                0
            ]

    def fallbacks(self, rows: int, threads: int) -> Any:
        return self._measured().fallbacks(rows, self.network, threads)

    def _measured(self) -> Readout:
        """The readout, told how much a row differs from the one before: its naive error."""
        if "naive" not in self.readout.errors and self.tail and len(self.tail.rows[0]) > 1:
            changes = np.diff(self.tail.rows[0], axis=0) / self.network.output_scaling[1]
            self.readout.errors["naive"] = np.sqrt(np.mean(changes**2, axis=0))
        return self.readout

    def predict_chunks(self, rows: Any, opening: Sequences, fresh: bool, threads: int) -> Any:
        """`predict` for a Dask array, whose `opening` is in memory."""
        from . import distributed

        states = self.network.start_states(1) if fresh else self.states_after(None)
        outputs = distributed.predict(self.network, self.weights("predict", threads), rows, states)
        outputs[: len(opening.rows[0])] = self.predict(opening, fresh, 1, False)
        return outputs

    def generate(self, steps: int, future: Future, threads: int) -> Array:
        network, weights = self.network, self.weights("loop", threads)
        (runs,) = network.generate([weights], self.states, self.last_rows, future, steps, threads)
        if network.growth is not None:
            first = stability.fence(self, runs, future, threads)
            # A shorter run in another thread must not hide what a longer one met.
            if min(first.crossed, self._handover.crossed) < steps:
                self._handover = first
        return runs[..., network.shown] if network.has_targets else runs

    @property
    def last_rows(self) -> Array:
        recent = self.recent
        return recent[0][-1:] if len(recent) == 1 else np.array([own[-1] for own in recent], float)

    def check(self, forecasts: Array) -> None:
        if self.network.has_targets:
            seen = self.extent[:, self.network.shown]
        else:
            seen = np.concatenate([self.extent, self.last_rows])
        crossed, step, sequence = self._handover
        if crossed < forecasts.shape[1]:
            fallback = "the baseline" if self.network.baseline else "a fallback readout"
            fault = f"strays from the data's range, so from step {step} it comes from {fallback}"
            stability.report(forecasts, sequence, fault)
        elif not stability.check_range(forecasts, seen) and self.long_run:
            self.long_run.check(forecasts)

    def quantiles(
        self, forecasts: Array, future: Future, probabilities: list[float], threads: int
    ) -> Array:
        quantiles = super().quantiles(forecasts, future, probabilities, threads)
        return np.clip(quantiles, *self.network.bounds)

    def filter_noise(self) -> dict[str, Array] | None:
        """The standard deviations that a Kalman filter assumes, if there is one."""
        return None

    def stepper(self, scalar: bool) -> Callable[[Any], Any]:
        """The kernel of `step`. It moves this core in place, and gives None for a bad row."""
        weights = self.weights("predict", 1)
        return self.network.kernel.stepper(weights, self.states[0], self.recent[0], scalar).step

    def detached(self) -> Self:
        return self.changed(states=self.states.copy(), recent=[self.recent[0].copy()])

    def to_state(self, training: bool) -> State:
        readout = self.readout if training else self._measured().fixed(self.network)
        return {
            "network": self.network.to_state(),
            "readout": readout.to_state(),
            "extent": self.extent,
            "state": self.states[0],
            "recent": self.recent[0] if training else self.recent[0][-1:],
            "rows_fed": self.rows_fed,
            "trials": self.trials,
            "long_run": self.long_run and self.long_run._asdict(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        network, readout = Network.from_state(state["network"]), load_readout(state["readout"])
        position = state["state"][None], [state["recent"]], state["rows_fed"]
        core = cls(network, readout, state["extent"], *position, state["trials"])
        core.long_run = state["long_run"] and LongRun(**state["long_run"])
        # Each array goes to a kernel, which checks its shape.
        regressors = network.input_scaling.shape[1] - network.channels
        exog = [np.zeros((1, regressors))] if regressors else None
        core.states_after(exog)
        for weights in readout.solved.values():
            network.generate([weights], core.states, core.last_rows, exog, 1, 1)
        if isinstance(readout, RidgeReadout):
            _kernels.readout.uncentred(readout.moments)
        return core

    def _recent_after(self, data: Sequences) -> list[Array]:
        pairs = zip(self.recent, data.rows, strict=True)
        return [np.concatenate([old, new[-RECENT_ROWS:]])[-RECENT_ROWS:] for old, new in pairs]

    def _last_y(self, readout: RidgeReadout) -> Array | None:
        """The y that came with the last row, if one did."""
        key, samples = np.concatenate([self.states[0], self.recent[0][-1]]), readout.last_samples
        if len(samples) and np.array_equal(samples[-1, : len(key)], key):
            return samples[-1, len(key) :]
        return None

    def _check_near(self, name: str, summary: Array) -> None:
        centre, spread = self.network.input_scaling[:, : summary.shape[1]]
        if not (np.abs(summary[2:] - centre) / FAR < spread).all():
            raise ValueError(f"{name} lies over {FAR:g} standard deviations from the training data")


def check_lengths(lengths: list[int], need: int, washout: int) -> None:
    if (shortest := min(lengths)) < need:
        which = "X" if len(lengths) == 1 else f"sequence {lengths.index(shortest)} of X"
        why = f" with a washout of {washout}" if washout > 1 else ""
        raise ValueError(f"{which} has {shortest} sample rows, but at least {need} are needed{why}")
