"""A trained model of a field, and the rows at which it stands."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from .. import _kernels, intervals
from .._checks import Array, check_size
from ..core import Core, Future, State
from ..divergence import report_divergence
from ..engine.core import check_lengths
from ..engine.network import Affine, Moments
from ..position import RECENT_ROWS
from ..sequences import Sequences, last_rows, summarise
from .network import SharedNetwork, merged, weighted

_ADVICE = "try a larger noise or ridge_alpha"
_JUMP = 4  # times the largest recent change; a row that far from the last one does not follow it
_INTERVAL_VALUES = 4096  # errors at each step, over origins and sites; more add little
_INTERVAL_ORIGINS = 16


@dataclass
class Field(Core):
    shared: SharedNetwork
    weights: Affine
    moments: Moments | None
    extent: Array
    """The least and the greatest value of each field."""
    recent: list[Array]
    rows_fed: int
    trials: list[dict[str, Any]] = field(default_factory=list)
    """What tuning tried, best first."""

    kind = "field"

    @classmethod
    def of(
        cls, shared: SharedNetwork, moments: Moments, data: Sequences, threads: int, *seen: Array
    ) -> Self:
        """The model that has learned these `moments`, at the end of `data`.

        `seen` holds values of each field from earlier chunks.
        """
        values = np.vstack([shared.patches.grid.summary(data.summary)[2:], *seen])
        extent = np.array([values.min(axis=0), values.max(axis=0)])
        (weights,) = shared.network.solve(moments, [shared.network.ridge], threads)
        for part in weights:  # all that a constant field has learned is the training noise
            part[np.repeat(extent[0] == extent[1], len(part) // extent.shape[1])] = 0
        recent = last_rows(data.rows[-1], max(shared.context, RECENT_ROWS))
        return cls(shared, weights, moments, extent, [recent], data.lengths[-1])

    def learn(self, data: Sequences, forgetting: float, threads: int, progress: bool) -> Self:
        shared, before = self.shared, self.moments
        if before is None:
            raise ValueError("this model was saved with training=False, so it cannot learn more")
        if data.several:
            check_lengths(data.lengths, shared.context + 1, shared.context)
            rows, end = data.rows, self.restart(data.select([-1]), threads)
        else:
            rows = [np.vstack([self._contexts()[0], data.rows[0]])]
            end = self.advance(data, threads)
        new = shared.moments(rows, before.factored, threads, forgetting, self.rows_fed)
        moments = merged(weighted(before, forgetting ** data.lengths[-1]), new)
        return self.of(shared, moments, data, threads, self.extent).changed(
            recent=end.recent,
            rows_fed=self.rows_fed + sum(data.lengths),
            trials=self.trials,
        )

    def refit(self, data: Sequences, threads: int) -> Self:
        assert self.moments, "a model that has its last rows has its moments too"
        shared = self.shared
        check_lengths(data.lengths, shared.context + 1, shared.context)
        moments = shared.moments(data.rows, self.moments.factored, threads)
        # At their old weight, so that the ridge keeps its strength.
        return self.of(
            shared, weighted(moments, self.moments.weight / moments.weight), data, threads
        )

    def restart(self, history: Sequences, threads: int) -> Self:
        shared = self.shared
        if (rows := min(history.lengths)) < (need := self._least_rows):
            raise ValueError(f"history has {rows} rows, but the lags need at least {need}")
        kept = max(shared.context, RECENT_ROWS)
        return self.changed(recent=[last_rows(own, kept) for own in history.rows])

    def advance(self, data: Sequences, threads: int) -> Self:
        kept = max(self.shared.context, RECENT_ROWS)
        pairs = zip(self.recent, data.rows, strict=True)
        return self.changed(recent=[np.vstack([old, new[-kept:]])[-kept:] for old, new in pairs])

    def generate(self, steps: int, future: Future, threads: int) -> Array:
        context, columns = self.shared.context, self.shared.patches.grid.columns
        check_size("the forecast", len(self.recent) * (context + steps) * columns)
        rows = np.empty((len(self.recent), context + steps, columns))
        rows[:, :context] = self._contexts()
        return self.shared.run(self.weights, rows, True, threads)

    def predict(self, data: Sequences, fresh: bool, threads: int, progress: bool) -> Array:
        """After a start or a jump, a row predicts itself until there are rows for all the lags."""
        parts = []
        for i, rows in enumerate(data.rows):
            follows = not fresh and self._is_followed_by(self.recent[i], rows[0])
            before = self._context(self.recent[i] if follows else rows[:1])[1:]
            parts.append(self._predict_after(np.vstack([before, rows]), threads))
            unknown = 0 if follows else self._least_rows - 1
            parts[-1][:unknown] = rows[:unknown]
        return np.concatenate(parts)

    def predict_chunks(self, rows: Any, opening: Sequences, fresh: bool, threads: int) -> Any:
        """`predict` for a Dask array, whose `opening` is in memory."""
        from . import distributed

        def of_chunk(chunk: Any) -> Array:
            summarise("X", [chunk := np.array(chunk, float, order="C")], 1)
            return light._predict_after(chunk, 1)

        light = self.changed(moments=None, tail=None)
        outputs = distributed.predict(of_chunk, self._contexts()[0, 1:], rows)
        outputs[: len(opening.rows[0])] = self.predict(opening, fresh, threads, False)
        return outputs

    def check(self, forecasts: Array) -> None:
        steps = self.steps_in_range(forecasts)
        if (step := min(steps)) < forecasts.shape[1]:
            report_divergence(forecasts, steps.index(step), step, _ADVICE)

    def steps_in_range(self, forecasts: Array, *margin: float) -> list[int]:
        """How long each forecast stays near the values of the data and of the last rows."""
        grid = self.shared.patches.grid
        lasts = grid.by_field(np.array([own[-1] for own in self.recent]))
        seen = np.vstack([self.extent, lasts.min(axis=(0, 2)), lasts.max(axis=(0, 2))])
        return _kernels.rows.steps_near(forecasts, grid.for_columns(seen), *margin)

    def quantiles(
        self, forecasts: Array, future: Future, probabilities: list[float], threads: int
    ) -> Array:
        """The sites of a field share their errors, so a few origins do for many."""
        if (
            self.tail is None
            or self.calibration is None
            or self.tail.lengths[0] < intervals.MIN_ROWS
        ):
            return super().quantiles(forecasts, future, probabilities, threads)  # it says why not
        grid, known, (rows,) = self.shared.patches.grid, self.calibration, self.tail.lengths
        split, horizon = rows - rows // 3, forecasts.shape[1]
        steps = min(horizon, rows // 4)
        if not known.measured or known.measured[0] != steps:
            known.core = known.core or self.refit(self.tail.cut(None, split), threads)
            count = min(-(-_INTERVAL_VALUES // grid.columns), _INTERVAL_ORIGINS)
            origins = np.unique(np.linspace(split, rows - steps, count).astype(int))
            job = self.tail, origins, steps, self.shared.context, threads
            errors = grid.by_field(intervals.rolling_errors(known.core, *job))
            known.measured = steps, np.moveaxis(errors, 3, 0).reshape(-1, steps, grid.fields)
        errors = known.measured[1]
        offsets = _kernels.intervals.error_quantiles(errors, probabilities, horizon, len(errors))
        return forecasts + grid.for_columns(offsets)[:, None]

    def to_state(self, training: bool) -> State:
        return {
            "shared": self.shared.to_state(),
            "weights": self.weights,
            "moments": self.moments._asdict() if training and self.moments else None,
            "extent": self.extent,
            "recent": self.recent[0],
            "rows_fed": self.rows_fed,
            "trials": self.trials,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        state["shared"] = SharedNetwork.from_state(state["shared"], state["recent"].shape[1])
        state["moments"] = state["moments"] and Moments(**state["moments"])
        state["recent"] = [state["recent"]]
        core = cls(**state)
        # Each array goes to a kernel, which checks its shape.
        core.steps_in_range(core.restart(Sequences(core.recent), 1).generate(1, None, 1))
        return core

    @property
    def _least_rows(self) -> int:
        return self.shared.patches.lags + self.shared.network.warmup_length

    def _contexts(self) -> Array:
        return np.array([self._context(rows) for rows in self.recent])

    def _context(self, rows: Array) -> Array:
        """The rows that the next prediction depends on. The first stands in for any before it."""
        return rows[np.arange(len(rows) - self.shared.context, len(rows)).clip(0)].astype(float)

    def _predict_after(self, rows: Array, threads: int) -> Array:
        outputs = self.shared.run(self.weights, rows[None], False, threads)[0]
        if not np.isfinite(outputs).all():
            raise ValueError("the predictions overflow: X lies far outside the training data")
        return outputs

    def _is_followed_by(self, recent: Array, row: Array) -> bool:
        grid = self.shared.patches.grid
        changes = grid.by_field(np.abs(np.diff(np.vstack([recent, row]), axis=0))).mean(axis=2)
        return len(recent) < 2 or bool((changes[-1] <= _JUMP * changes[:-1].max(axis=0)).all())
