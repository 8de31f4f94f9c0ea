"""Predictions and forecasts, which change nothing."""

from typing import Any

import numpy as np

from .. import _kernels
from .._checks import Array, check_int, check_size, is_dask
from .._progress import Progress
from .._runtime import thread_count
from .._sequences import Sequences
from ..divergence import check_forecast
from ..engine.loop import closed_loop
from ..engine.network import Data
from ..intervals import Bounds
from .reading import ReadingModel

_NO_ROWS = Sequences([np.empty((0, 1))], "table", np.empty(0))


class RunningModel(ReadingModel):
    tuning_: list[dict[str, Any]]

    def predict(
        self, X: Any, generative_steps: int | None = None, *, history: Any = None, exog: Any = None
    ) -> Any:
        """One output for each row of X or, with `generative_steps`, a closed-loop run from X[-1].

        X is taken to follow the rows given to `fit` and `update`, or those of `history`. If it
        opens with the first training rows, it replays them from the start. A seed that is the end
        of the training data continues from there. Several sequences each start afresh.

        `exog` covers the rows of `history` and X, and then the rows to predict after X: one row,
        or `generative_steps`.
        """
        network, training, threads = self._fitted(), self._training, thread_count(self.n_jobs)
        if is_dask(X) and generative_steps is None and history is None and exog is None:
            return self._predict_lazily(X)
        steps = 1 if generative_steps is None else check_int("generative_steps", generative_steps)
        X, exog = self._plain(X, exog)
        rows = self._rows("X", X, threads)
        states: Array | None
        if history is not None:
            states, data = self._after_history(rows, history, exog, steps, threads)
        else:
            data = Data(rows.arrays, self._regressors(rows, exog, steps, threads))
            if (
                generative_steps
                and not rows.several
                and (origin := training.origin_of(network, rows.arrays[0]))
            ):
                return self._shaped(
                    self._generate(*origin, data.cut(-steps, None).exog, steps, threads), rows
                )
            states = self._states_before(rows, data.exog)

        if generative_steps:
            return self._shaped(self._generate_after(states, data, steps, threads), rows)
        outputs = rows.split(self._open_loop(states, data, threads))
        if not self._is_flat(rows):
            return outputs
        return [part[:, 0] for part in outputs] if rows.kind == "list" else outputs[..., 0]

    def _open_loop(self, states: Array | None, data: Data, threads: int) -> Array:
        """The outputs of all sequences in turn. No states means a fresh start."""
        network, total = self._network, sum(map(len, data.rows))
        fit = self._training.fit(network, threads)
        check_size("the predictions", total * len(fit[1][network.shown]))
        start = network.zero_states(len(data.rows)) if states is None else states
        with Progress("predict", total, self.progress) as report:
            outputs, _ = network.predict(fit, data.every_input(), start, threads, report)
        if states is None and self.tuning_ and network.washout:
            self._calm_washout(outputs, data, threads)
        return outputs

    def _calm_washout(self, outputs: Array, data: Data, threads: int) -> None:
        """A tuned readout can be so sharp that it is wild on the untrained rows of a fresh start.

        There, where it is far from a blunt readout, the blunt one's outputs replace it.
        """
        network = self._network
        early = [[rows[: network.washout] for rows in part] for part in data.every_input()]
        fit = self._training.blunt_fit(network, 1e-4, threads)
        blunt, _ = network.predict(fit, early, network.zero_states(len(data.rows)), threads)
        lengths = list(map(len, data.rows))
        ranks = np.arange(len(outputs)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        low, high = self._training.extent[:, network.shown]
        sharp = outputs[ranks < network.washout]
        outputs[ranks < network.washout] = np.where(
            np.abs(sharp - blunt) > (high - low) / 10, blunt, sharp
        )

    def _forecast(self, horizon: int, history: Any, exog: Any) -> Array:
        network, threads = self._fitted(), thread_count(self.n_jobs)
        # Separate targets belong to the row that is fed, and the first row fed is an old one.
        skip = int(network.has_targets)
        if history is not None:
            rows = self._history(history, threads)
            data = Data(rows.arrays, self._regressors(rows, exog, horizon, threads))
            return self._shaped(
                self._generate_after(None, data, horizon + skip, threads)[:, skip:], rows
            )
        future = self._regressors(_NO_ROWS, exog, horizon, threads)
        outputs = self._generate(*self._training.origin(network), future, horizon + skip, threads)[
            0, skip:
        ]
        return outputs[:, 0] if self._flat else outputs

    def _bounds(
        self, point: Array, horizon: int, history: Any, exog: Any, levels: list[float]
    ) -> Bounds:
        low, high = self._network.bounds[:, self._network.shown]
        pairs = super()._bounds(point, horizon, history, exog, levels)
        return [(np.maximum(lower, low), np.minimum(upper, high)) for lower, upper in pairs]

    def _states_before(self, rows: Sequences, exog: Any) -> Array | None:
        network, training = self._network, self._training
        if rows.several or training.is_replay(rows.arrays[0]):
            return None
        return training.before(network, rows.arrays[0][0]).after_last(network, exog)

    def _after_history(
        self, rows: Sequences, history: Any, exog: Any, steps: int, threads: int
    ) -> tuple[Array, Data]:
        """The states after `history`, and the rows with their share of the regressors."""
        past = self._history(history, threads)
        if (count := len(past.arrays)) != len(rows.arrays):
            raise ValueError(f"X holds {len(rows.arrays)} sequences, but history {count}")
        inputs, own = [past.arrays], None
        if drivers := self._regressors(
            past, exog, [length + steps for length in rows.lengths], threads
        ):
            pairs = list(zip(drivers, past.lengths, strict=True))
            inputs.append([array[1 : length + 1] for array, length in pairs])
            own = [array[length:] for array, length in pairs]
        return self._network.advance(inputs, self._network.zero_states(count), threads), Data(
            rows.arrays, own
        )

    def _generate_after(self, states: Array | None, data: Data, steps: int, threads: int) -> Array:
        past = Data(data.rows, data.exog and data.cut(None, -steps).exog)
        states = self._network.zero_states(len(data.rows)) if states is None else states
        states = self._network.advance(past.inputs(), states, threads)
        last = np.array([rows[-1] for rows in data.rows], dtype=float)
        future = data.exog and data.cut(-steps, None).exog
        return self._generate(states, last, future, steps, threads, data.rows)

    def _generate(
        self, states: Array, rows: Array, exog: Any, steps: int, threads: int, pasts: Any = None
    ) -> Array:
        network, training = self._network, self._training
        outputs = closed_loop(network, training, states, rows, exog, steps, threads, pasts)
        seen = training.extent
        if network.has_targets:
            outputs, seen = outputs[..., network.shown], seen[:, network.shown]
        else:
            seen = np.concatenate([seen, rows])
        check_forecast(outputs, seen, training.fence(network))
        return outputs

    def _predict_lazily(self, X: Any) -> Any:
        from ..engine import distributed

        array, network = distributed.as_rows(X), self._network
        opening = np.asarray(array[:1024])
        head = self._rows("X", opening[:, 0] if X.ndim == 1 else opening, 1)
        states = self._states_before(head, self._regressors(head, None, 1, 1))
        fit = self._training.fit(network, thread_count(self.n_jobs))
        outputs = distributed.predict(
            network, fit, array, (network.zero_states(1) if states is None else states)[0]
        )
        if states is None:  # the washout of a fresh start gets the same care as in memory
            outputs[: len(opening)] = self._open_loop(None, Data(head.arrays), 1)
        return outputs[:, 0] if self._is_flat(head) else outputs

    def _shaped(self, forecasts: Array, rows: Sequences) -> Array:
        if rows.several:
            return forecasts
        return forecasts[0, :, 0] if self._is_flat(rows) else forecasts[0]

    def _check_loaded(self) -> None:
        """Hands each array to a kernel, which checks its shape."""
        if "_training" in vars(self):
            network, training = self._network, self._training
            exog = [np.zeros((1, network.regressors))] if network.regressors else None
            training.after_last(network, exog)
            _kernels.readout.uncentred(training.moments.parts())
            for fit in training.fits.values():
                network.generate([fit], training.state[None], training.recent[-1:], exog, 1, 1)
