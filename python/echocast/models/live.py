"""Moving a fitted model past new rows, without learning."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from .._checks import as_numbers
from .._runtime import thread_count
from ..engine.network import Data
from ..engine.training import Training
from .running import RunningModel


class LiveModel(RunningModel):
    _step: Any = None
    """The kernel of `step`, which updates the state and the recent rows of `_training` in place."""

    def update(self, rows: Any, exog: Any = None) -> Self:
        """Moves the state past new rows. The readout stays as it is."""
        network, threads = self._fitted(), thread_count(self.n_jobs)
        rows, exog = self._plain(rows, exog, follows=True)
        new = self._rows("rows", rows, threads)
        if new.several:
            raise ValueError("update takes one sequence, which follows the rows seen")
        self._check_near("a row", new.summary)
        data = Data(new.arrays, self._regressors(new, exog, 0, threads))
        training = self._training.before(network, new.arrays[0][0])
        state = network.advance(data.inputs(), training.after_last(network, data.exog), threads)[0]
        self._training, self._step = training.moved(state, new.arrays[0]), None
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
        network = self._fitted()
        row, exog = self._plain(self._one_row(row, network.channels), exog, follows=True)
        rows = self._rows("row", as_numbers("row", row).reshape(1, -1), 1)
        self._check_near("the row", rows.summary)
        if drivers := self._regressors(rows, exog, 1, 1):
            output = self.predict(rows.arrays[0], exog=drivers[0])[0]
            self.update(rows.arrays[0], drivers[0][:1])
            return float(output[0]) if self._flat else output
        values = np.array(rows.arrays[0][0], dtype=float)
        if self._step is None:
            fit = self._training.fit(network, 1)
            self._training = own = _detached(self._training.before(network, values))
            self._step = network.kernel.stepper(fit, own.state, own.recent, self._flat).step
        self._rows_appended += 1
        return self._step(values)

    def __getstate__(self) -> dict[str, Any]:
        state = {**super().__getstate__(), "_step": None}
        return state | {"_training": _detached(self._training)} if self._step else state


def _detached(training: Training) -> Training:
    """A copy that shares nothing that `step` writes to."""
    return replace(training, state=training.state.copy(), recent=training.recent.copy())
