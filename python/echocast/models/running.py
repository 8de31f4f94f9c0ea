"""Everything that a fitted model does without learning."""

from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from .. import _core
from .._checks import Array, as_numbers, check_int, check_size, is_dask
from .._progress import Progress
from .._runtime import thread_count
from .._sequences import Sequences
from ..divergence import check_forecast
from ..engine.examples import read_beside
from ..engine.network import Data, Network
from ..engine.training import Training
from ..features.block import check_columns
from ..forecaster import Forecaster, is_frame


class RunningModel(Forecaster):
    n_jobs: int | None
    progress: bool

    _network: Network
    _training: Training
    _flat: bool | None
    """Whether y was 1-D. None if there was no y, and results are shaped like the rows given."""
    _flat_series: bool
    _step: Any = None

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
        network, threads = self._fitted(), thread_count(self.n_jobs)
        if is_dask(X) and generative_steps is None and history is None and exog is None:
            return self._predict_lazily(X)
        steps = 1 if generative_steps is None else check_int("generative_steps", generative_steps)
        rows = self._rows("X", X, threads)
        if history is None:
            data = Data(rows.arrays, self._regressors(rows, exog, steps, threads))
            if (
                generative_steps
                and not rows.several
                and (start := self._tail_start(rows.arrays[0]))
            ):
                future = data.cut(-steps, None).exog
                return self._shaped(self._generate(*start, future, steps, threads), rows)
            states = self._states_before(rows, data.exog)
        else:
            states, data = self._after_history(rows, history, exog, steps, threads)

        if generative_steps:
            return self._shaped(self._generate_after(states, data, steps, threads), rows)
        readout = self._training.readout(network, threads)
        total = sum(rows.lengths)
        check_size("the predictions", total * len(network.output_units[0, network.shown]))
        inputs = [data.rows, [exog[1:] for exog in data.exog]] if data.exog else [data.rows]
        with Progress("predict", total, self.progress) as report:
            outputs = network.sweep(inputs, states, threads, report).predict(readout)
        if not np.isfinite(outputs).all():
            raise ValueError("the predictions overflow: X lies far outside the training data")
        if rows.kind == "list" and self._flat:
            return [part[:, 0] for part in rows.split(outputs)]
        return rows.split(outputs)[..., 0] if self._is_flat(rows) else rows.split(outputs)

    def update(self, rows: Any, exog: Any = None) -> Self:
        """Moves the state past new rows. The readout stays as it is."""
        network, threads = self._fitted(), thread_count(self.n_jobs)
        if self._layout:
            rows, exog = self._read_more(rows, exog)
        new = self._rows("rows", rows, threads)
        if new.several:
            raise ValueError("update takes one sequence, which follows the rows seen")
        data = Data(new.arrays, self._regressors(new, exog, 0, threads))
        state = network.advance(data.inputs(), self._state_after_last(data.exog), threads)[0]
        self._training, self._step = self._training.moved(state, new.arrays[0]), None
        self._rows_appended += len(new.arrays[0])
        return self

    def step(self, row: Any, exog: Any = None) -> Any:
        """`update` for one row; returns the prediction made from it.

        `exog` holds two rows: the regressors of `row` and of the row to predict.
        """
        if exog is None and (step := self._step) and (output := step(row)) is not None:
            self._rows_appended += 1
            return output
        return self._step_with_checks(row, exog)

    def _step_with_checks(self, row: Any, exog: Any) -> Any:
        network, training = self._fitted(), self._training
        rows = self._rows("row", as_numbers("row", row).reshape(1, -1), 1)
        scalar = self._flat_series if self._flat is None else self._flat
        if drivers := self._regressors(rows, exog, 1, 1):
            output = self.predict(rows.arrays[0], exog=drivers[0])[0]
            self.update(rows.arrays[0], drivers[0][:1])
            return float(output[0]) if scalar else output
        if self._step is None:
            readout = training.readout(network, 1)
            # The stepper writes to these two in place.
            training.state, training.recent = (
                np.array(training.state),
                np.array(training.recent, order="C"),
            )
            self._step = _core.engine.Stepper(
                network.features, readout, network.scaling, training.state, training.recent, scalar
            ).step
        return self.step(np.array(rows.arrays[0][0], dtype=float))

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_step": None}

    def _forecast(self, horizon: int, history: Any, exog: Any) -> Array:
        network, threads = self._fitted(), thread_count(self.n_jobs)
        # Separate targets belong to the row that is fed, and the first row fed is an old one.
        skip = int(network.has_targets)
        if history is not None:
            rows = self._history(history, threads)
            data = Data(rows.arrays, self._regressors(rows, exog, horizon, threads))
            states = network.zero_states(len(data.rows))
            return self._shaped(
                self._generate_after(states, data, horizon + skip, threads)[:, skip:], rows
            )

        future = self._regressors(
            Sequences([np.empty((0, 1))], "table", np.empty(0)), exog, horizon, threads
        )
        outputs = self._generate(*self._origin(), future, horizon + skip, threads)[0, skip:]
        return (
            outputs[:, 0] if (self._flat_series if self._flat is None else self._flat) else outputs
        )

    def _origin(self) -> tuple[Array, Array]:
        """The last row known, which may be the last y, and the state before it."""
        training = self._training
        following = None if self._network.has_targets else training.pending_target()
        if following is None:
            return training.state[None], training.recent[-1:]
        return self._state_after_last(None), following[None]

    def _tail_start(self, seed: Any) -> tuple[Array, Array] | None:
        """Where to generate from, if the seed is the end of the training data."""
        training = self._training
        if training.is_tail(seed):
            return training.state[None], training.recent[-1:]
        following = training.pending_target()
        if (
            following is not None
            and training.is_tail(seed[:-1])
            and np.array_equal(seed[-1], following)
        ):
            return self._origin()
        return None

    def _states_before(self, rows: Sequences, exog: Any) -> Array:
        if rows.several or self._training.is_replay(rows.arrays[0]):
            return self._network.zero_states(len(rows.arrays))
        return self._state_after_last(exog)

    def _state_after_last(self, exog: Any) -> Array:
        """Feeds the last row seen, with the first of the regressors that follow it."""
        training = self._training
        inputs = [[training.recent[-1:]], [exog[0][:1]]] if exog else [[training.recent[-1:]]]
        return self._network.advance(inputs, training.state[None], 1)

    def _after_history(
        self, rows: Sequences, history: Any, exog: Any, steps: int, threads: int
    ) -> tuple[Array, Data]:
        """The states after `history`, and the rows with their share of the regressors."""
        past = self._history(history, threads)
        if len(past.arrays) != len(rows.arrays):
            raise ValueError(
                f"X holds {len(rows.arrays)} sequences, but history {len(past.arrays)}"
            )
        inputs, own = [past.arrays], None
        if drivers := self._regressors(past, exog, rows.lengths[0] + steps, threads):
            pairs = list(zip(drivers, past.lengths, strict=True))
            inputs.append([array[1 : length + 1] for array, length in pairs])
            own = [array[length:] for array, length in pairs]
        states = self._network.advance(inputs, self._network.zero_states(len(past.arrays)), threads)
        return states, Data(rows.arrays, own)

    def _generate_after(self, states: Array, data: Data, steps: int, threads: int) -> Array:
        past = Data(data.rows, data.cut(None, -steps).exog if data.exog else None)
        states = self._network.advance(past.inputs(), states, threads)
        last = np.array([rows[-1] for rows in data.rows], dtype=float)
        return self._generate(
            states, last, data.exog and data.cut(-steps, None).exog, steps, threads
        )

    def _generate(self, states: Array, rows: Array, exog: Any, steps: int, threads: int) -> Array:
        network, training = self._network, self._training
        fit = training.fit(network, threads, closed_loop=True)
        outputs = network.generate([fit], states, rows, exog, steps, threads)[0, ..., network.shown]
        low, high = training.extent[:, network.shown]
        if not network.has_targets:
            low, high = np.minimum(low, rows.min(axis=0)), np.maximum(high, rows.max(axis=0))
        check_forecast(outputs, low, high)
        return outputs

    def _predict_lazily(self, X: Any) -> Any:
        from ..engine import distributed

        X, network = distributed.as_rows(X), self._network
        head = self._rows("X", np.asarray(X[:64]), 1)
        readout = self._training.fit(network, thread_count(self.n_jobs))
        outputs = distributed.predict(
            network, readout, X, self._states_before(head, self._regressors(head, None, 1, 1))[0]
        )
        return outputs[:, 0] if self._is_flat(head) else outputs

    def _fitted(self) -> Network:
        if self._groups is not None:
            raise ValueError("a model that was fitted on a panel can only forecast")
        if "_training" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._network

    def _rows(self, name: str, rows: Any, threads: int) -> Sequences:
        if is_frame(rows):
            if self._layout:
                from ..frames import in_training_order

                rows = self._read(in_training_order(self._layout, rows), name=name)[0]
            else:
                check_columns(self, rows)
        return Sequences.read(name, rows, threads).expect(name, self._network.channels, self)

    def _history(self, history: Any, threads: int) -> Sequences:
        rows, need = self._rows("history", history, threads), self._network.warmup_length + 1
        if min(rows.lengths) < need:
            raise ValueError(
                f"history has {min(rows.lengths)} rows, but the delays need at least {need}"
            )
        return rows

    def _regressors(self, rows: Sequences, exog: Any, extra: int, threads: int) -> list[Any] | None:
        count = self._network.regressors
        if (exog is None) != (count == 0):
            raise ValueError(
                "the model was fitted with exog, so it needs exog here too"
                if count
                else "the model was fitted without exog"
            )
        if exog is None:
            return None
        return read_beside(rows, "exog", exog, threads, extra).expect("exog", count, self).arrays

    def _is_flat(self, rows: Sequences) -> bool:
        return rows.kind == "flat" if self._flat is None else self._flat

    def _shaped(self, forecasts: Array, rows: Sequences) -> Array:
        if rows.several:
            return forecasts
        return forecasts[0, :, 0] if self._is_flat(rows) else forecasts[0]

    def _check_loaded(self) -> None:
        if "_training" in vars(self):
            self._state_after_last(
                [np.zeros((1, self._network.regressors))] if self._network.regressors else None
            )
            self._training.moments.kernel()
            for fit in self._training.fits.values():
                self._network.readout(fit)
