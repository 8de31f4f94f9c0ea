"""An engine whose forecasts start from a Kalman filter's estimate, not from the last row."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .. import _kernels, intervals
from .._checks import Array
from .._progress import Progress
from ..core import Future, State
from ..panel import by_number
from ..position import RECENT_ROWS
from ..sequences import Sequences, summarise
from .core import FAR, Engine
from .kalman import CONTEXT, SETTLING, Kalman
from .missing import from_first_value

_LOST = 2.0  # the variance of the gap between two unrelated states, in that of the data
_POOLS = 12  # of steps, each longer than the one before by the same factor
_REVIEW = 256  # rows of `partial_fit` after which the process noise is chosen again


@dataclass(kw_only=True)
class FilteredEngine(Engine):
    """Its network has no memory, so all that it knows of a sequence is in the filter."""

    kalman: Kalman
    estimates: Array
    """The state at the last row of each sequence."""
    covariances: Array
    """Of those, scaled."""

    kind = "filtered engine"

    @classmethod
    def around(cls, engine: Engine, like: Kalman, data: Sequences, threads: int) -> Self:
        """An engine that was trained on smoothed rows, at the end of the noisy `data`."""
        kalman = _under(engine, like, threads)
        estimates, covariances = kalman.unknown(1)
        parts = {name: getattr(engine, name) for name in Engine.__dataclass_fields__}
        core = cls(**parts, kalman=kalman, estimates=estimates, covariances=covariances)
        return core.restart(data.last(CONTEXT), threads)

    @property
    def last_rows(self) -> Array:
        return self.estimates

    def filter_noise(self) -> dict[str, Array]:
        observation, process = np.sqrt(self.kalman.noise) * self.network.input_scaling[1]
        return {"observation_noise": observation, "process_noise": process}

    def learn(self, data: Sequences, forgetting: float, threads: int, progress: bool) -> Self:
        self._check_near("the chunk", data.summary)
        kalman, fed, before = self.kalman, self.rows_fed, self
        if data.several or (fed + len(data.rows[0])) // _REVIEW > fed // _REVIEW:
            # If the dynamics have changed, the smoother must not force the old map on the rows.
            past = self.tail.rows if self.tail and not data.several else []
            rows = np.vstack([*past, *(own[-CONTEXT:] for own in data.rows[-CONTEXT:])])
            kalman = kalman.with_likeliest_share(Sequences([rows[-CONTEXT:]]), threads)
        if data.several:
            smoothed, moved = kalman.smoothed(data, threads), self.restart(data.last(CONTEXT), 1)
        else:
            (lead,), moved = self.recent, self.advance(data, threads)
            (rows,) = kalman.smoothed(Sequences([np.vstack([lead, *data.rows])]), threads).rows
            before = self.changed(recent=[rows[: len(lead)]])
            smoothed = Sequences([rows[len(lead) :]])
        learned = Engine.learn(before, smoothed, forgetting, threads, progress)
        return learned.changed(
            kalman=_under(learned, kalman, threads),
            recent=moved.recent,
            estimates=moved.estimates,
            covariances=moved.covariances,
        )

    def refit(self, data: Sequences, threads: int) -> Self:
        """It has only the units that the turns use."""
        washout = min(self.network.washout, min(data.lengths) // 2)
        network = self.network.with_settings(washout=washout)
        kalman, _ = Kalman.learn(network, data, self.kalman.ridge, threads)
        kalman = replace(kalman, share=self.kalman.share).extended(data, threads)
        network = kalman.network.with_settings(ridge=kalman.ridge * sum(data.lengths))
        engine = Engine.fit(network, kalman.smoothed(data, threads), threads)
        return self.around(engine, kalman, data, threads)

    def restart(self, history: Sequences, threads: int) -> Self:
        self._check_near("history", history.summary)
        history = from_first_value(history) if history.has_missing else history
        return self._afresh(len(history))._filtered(history.cut(-CONTEXT, None), threads)[0]

    def advance(self, data: Sequences, threads: int) -> Self:
        self._check_near("a row", data.summary)
        return self._filtered(data, threads)[0].changed(rows_fed=self.rows_fed + len(data.rows[0]))

    def predict(self, data: Sequences, fresh: bool, threads: int, progress: bool) -> Array:
        return (self._afresh(len(data)) if fresh else self)._predicted(data, threads, progress)[0]

    def predict_chunks(self, rows: Any, opening: Sequences, fresh: bool, threads: int) -> Any:
        """Each chunk waits for the filter to pass the one before."""
        import dask.array as da
        from dask import delayed

        from ..chunks import chunks_of

        core, pieces = delayed(self._afresh(1) if fresh else self.detached(), traverse=False), []
        for chunk, start, count in zip(*chunks_of(Sequences([rows])), rows.chunks[0], strict=True):
            outputs, core = delayed(_predict_chunk, nout=2)(core, chunk, start)
            pieces.append(da.from_delayed(outputs, (count, rows.shape[1]), float))
        return da.concatenate(pieces)

    def quantiles(
        self, forecasts: Array, future: Future, probabilities: list[float], threads: int
    ) -> Array:
        """The spread of each start, times the quantiles of past errors over their own spreads."""
        tail, known, horizon = self.tail, self.calibration, forecasts.shape[1]
        if not (tail and known and (rows := tail.lengths[0]) >= intervals.MIN_ROWS):
            return super().quantiles(forecasts, future, probabilities, threads)  # it names the lack
        split, steps, measured = rows - rows // 3, min(horizon, rows // 4), known.measured
        if not measured or measured[0] != steps:
            known.core = core = known.core or self.refit(tail.cut(None, split), threads)
            origins = intervals.spread_origins(split, rows)
            errors = intervals.rolling_errors(core, tail, origins, steps, SETTLING, threads)
            pasts = Sequences([tail.rows[0][max(0, at - SETTLING) : at] for at in origins])
            spreads = core.restart(pasts, threads)._spreads(steps, threads)
            known.measured = measured = steps, errors / spreads
        sizes = _quantiles_by_step(measured[1], probabilities, horizon, rows - split)
        offsets = sizes[:, None] * self._spreads(horizon, threads)
        return np.clip(forecasts + offsets, *self.network.bounds)

    def stepper(self, scalar: bool) -> Callable[[Any], Any]:
        (recent,), (centre, spread) = self.recent, self.network.input_scaling
        estimates, covariances, kernel = self.estimates, self.covariances, self.kalman.kernel
        # This one keeps `estimates` up to date, as the last rows that it has seen.
        predict = self.network.kernel.stepper(
            self.kalman.weights, self.states[0], estimates, scalar
        )

        def step(row: Any) -> Any:
            is_plain = type(row) is np.ndarray and row.shape == centre.shape and row.dtype == float
            if not (is_plain and (np.abs(row - centre) / FAR < spread).all()):
                return None
            estimate, _, covariances[0] = kernel.filter(row[None], estimates, covariances)
            recent[:-1], recent[-1] = recent[1:], row
            return predict.step(estimate[0])

        return step

    def detached(self) -> Self:
        copies = {"estimates": self.estimates.copy(), "covariances": self.covariances.copy()}
        return super().detached().changed(**copies)

    def to_state(self, training: bool) -> State:
        return super().to_state(training) | {
            "filter": {
                name: getattr(self.kalman, name) for name in ("observation", "share", "ridge")
            },
            "estimate": self.estimates[0],
            "covariance": self.covariances[0],
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        engine = Engine.from_state(state)
        like = Kalman(*_map_of(engine, 1), **state["filter"])
        core = cls.around(engine, like, Sequences(engine.recent), 1)
        core.estimates, core.covariances = state["estimate"][None], state["covariance"][None]
        core._spreads(1, 1)  # the kernel checks the shapes
        return core

    def _afresh(self, count: int) -> Self:
        estimates, covariances = self.kalman.unknown(count)
        states, recent = self.network.start_states(count), [estimates[:0]] * count
        return self.changed(
            states=states, recent=recent, estimates=estimates, covariances=covariances
        )

    def _run(self, sequences: list[Any], threads: int) -> list[Any]:
        """The estimates, their variances and the last covariance, each for all the sequences."""
        kernel = self.kalman.kernel

        def run(i: int, _: int) -> Any:
            return kernel.filter(sequences[i], self.estimates[i], self.covariances[i])

        results = by_number(run, range(len(sequences)), threads).values()
        return list(map(list, zip(*results, strict=True)))

    def _filtered(self, data: Sequences, threads: int) -> tuple[Self, list[Array]]:
        """The core after the rows, and the estimate at each."""
        estimates, _, covariances = self._run(data.rows, threads)
        pairs = zip(data.rows, estimates, strict=True)
        ends = [(seen[-RECENT_ROWS:], own[-RECENT_ROWS:]) for seen, own in pairs]
        recent = Sequences([np.where(np.isnan(seen), own, seen) for seen, own in ends])
        moved = self.changed(
            recent=self._recent_after(recent),
            estimates=np.array([own[-1] for own in estimates]),
            covariances=np.array(covariances),
        )
        return moved, estimates

    def _predicted(self, data: Sequences, threads: int, progress: bool) -> tuple[Array, Self]:
        self._check_near("X", data.summary)
        with Progress("predict", sum(data.lengths), progress) as on_progress:
            moved, estimates = self._filtered(data, threads)
            job = self.kalman.weights, [estimates], self.states, threads, on_progress
            return self.network.kernel.predict(*job)[0], moved

    def _spreads(self, steps: int, threads: int) -> Array:
        """The standard deviations of the rows to come about their forecasts."""
        unseen = np.broadcast_to(np.nan, (steps, self.network.channels))
        variances = np.array(self._run([unseen] * len(self.estimates), threads)[1])
        is_lost = (variances >= _kernels.kalman.unknown_variance).any(axis=2, keepdims=True)
        variances = np.where(np.logical_or.accumulate(is_lost, axis=1), _LOST, variances)
        return np.sqrt(variances + self.kalman.observation) * self.network.input_scaling[1]


def _quantiles_by_step(errors: Array, probabilities: list[float], horizon: int, span: int) -> Array:
    """Of (origins, steps, channels) errors, as (probabilities, horizon, channels).

    Early errors are Gaussian and later ones have heavy tails, so only nearby steps are pooled.
    """
    _, steps, channels = errors.shape
    edges = np.unique(np.geomspace(1, steps + 1, _POOLS + 1).round().astype(int)) - 1
    pools = [own.reshape(-1, 1, channels) for own in np.split(errors, edges[1:-1], axis=1)]
    sizes = [_kernels.intervals.error_quantiles(own, probabilities, 1, span)[:, 0] for own in pools]
    middles, ahead = (edges[:-1] + edges[1:] - 1) / 2, np.arange(horizon)
    return np.apply_along_axis(lambda own: np.interp(ahead, middles, own), 1, np.stack(sizes, 1))


def _map_of(engine: Engine, threads: int) -> tuple[Any, Any, Array]:
    return engine.network, engine.weights("predict", threads), engine.extent


def _under(engine: Engine, like: Kalman, threads: int) -> Kalman:
    """A filter under the engine's map, with the noise of another."""
    return Kalman(*_map_of(engine, threads), like.observation, like.share, like.ridge)


def _predict_chunk(core: FilteredEngine, chunk: Sequences, start: int) -> Any:
    return core._predicted(
        replace(chunk, known_summary=summarise("X", chunk.rows, 1, start)), 1, False
    )
