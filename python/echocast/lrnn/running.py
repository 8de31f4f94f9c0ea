"""Everything that a fitted LRNN does without learning."""

from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from .._checks import Array, check_int, check_size
from .._kernels import lrnn as kernels
from .._kinds import is_frame
from .._sequences import Sequences
from ..features.block import check_columns
from ..forecaster import Forecaster
from .inputs import refuse_exog
from .modes import Modes
from .problem import project
from .taps import DelayLine

_LONG_MATCH = 8


class Running(Forecaster):
    n_features_in_: int
    window_: int

    _rule: Modes | DelayLine
    _mean: Array
    _scale: Array
    _flat: bool
    """Whether y, or else the series, was 1-D."""
    _head: Array
    _recent: Array
    """The first and the last rows seen, scaled."""
    _origin: Array
    """The window that a forecast follows. It ends with the last y, if that was the next row."""
    _solution: tuple[int, Array]

    def predict(self, X: Any, generative_steps: int | None = None, *, history: Any = None) -> Any:
        """One output for each row of X or, with `generative_steps`, that many rows after X.

        X is taken to follow the rows given to `fit` and `update`, or those of `history`. If it
        opens with the first training rows, it replays them from the start. A seed that is the end
        of the training data continues from there. Several sequences each start afresh.
        """
        given = self._rows("X", X)
        if history is not None:
            pasts = self._rows("history", history).arrays
            if len(pasts) != len(given.arrays):
                raise ValueError(f"X holds {len(given.arrays)} sequences, but history {len(pasts)}")
        elif given.several or self._is_replay(given.arrays[0]):
            pasts = [self._recent[:0]] * len(given.arrays)
        else:
            pasts = [self._past_of(given.arrays[0]) if generative_steps else self._recent]
        runs = [
            np.vstack([a[-self.window_ :], b]) for a, b in zip(pasts, given.arrays, strict=True)
        ]
        if generative_steps is not None:
            return self._generate(runs, check_int("generative_steps", generative_steps), given)
        outputs = np.vstack(list(map(self._outputs, runs, given.lengths)))
        if isinstance(self._rule, DelayLine) and self._flat:
            parts = given.split(outputs)
            return [each[:, 0] for each in parts] if given.kind == "list" else parts[..., 0]
        return (
            outputs[:, 0]
            if given.kind == "flat" and outputs.shape[1] == 1
            else given.split(outputs)
        )

    def update(self, rows: Any, exog: Any = None) -> Self:
        """Reads the state afresh from a window that ends with `rows`. The blocks do not change."""
        refuse_exog(exog)
        new = self._rows("rows", self._read_more(rows)[0] if self._layout else rows)
        if new.several:
            raise ValueError("update takes one sequence, which follows the rows seen")
        self._follow(np.vstack([self._recent, *new.arrays]))
        self._rows_appended += new.lengths[0]
        return self

    def step(self, row: Any) -> Any:
        """`update` for one row; returns the prediction made from it."""
        self._check_fitted()
        self.update(self._one_row(row, self.n_features_in_))
        if isinstance(self._rule, DelayLine):
            return self._shaped(self._outputs(self._recent, 1))[0]
        return self._forecast(1, None, None)[0]

    def reconstruct(self, X: Any) -> Any:
        """The trajectory of the network, run with no input, that is closest to the series X."""
        given, blocks = self._rows("X", X), self._modes().blocks
        paths = self._in_units(np.vstack([project(blocks, each) for each in given.arrays]))
        return paths[:, 0] if given.kind == "flat" else given.split(paths)

    def _forecast(self, horizon: int, history: Any, exog: Any) -> Array:
        refuse_exog(exog)
        modes = self._modes()
        if history is None:
            return self._shaped(self._continue(self._solution, horizon))
        given, needed = self._rows("history", history), min(modes.states, modes.window)
        if (rows := min(given.lengths)) < needed:
            raise ValueError(f"history has {rows} rows, but at least {needed} are needed")
        return self._generate(given.arrays, horizon, given)

    def _generate(self, pasts: list[Array], steps: int, given: Sequences) -> Array:
        check_size("the forecast", len(pasts) * steps * self.n_features_in_)
        paths = np.stack([self._continue(self._modes().readout(past), steps) for past in pasts])
        return paths if given.several else paths[0, :, 0] if given.kind == "flat" else paths[0]

    def _continue(self, solution: tuple[int, Array], steps: int) -> Array:
        check_size("the forecast", steps * self.n_features_in_)
        length, readout = solution
        return self._in_units(
            kernels.roll_out(self._modes().blocks, length, readout, length, steps)
        )

    def _outputs(self, rows: Array, count: int) -> Array:
        if isinstance(self._rule, DelayLine):
            return self._rule.predict(rows, count)
        return self._in_units(self._rule.next_steps(rows, count))

    def _is_replay(self, rows: Array) -> bool:
        count = min(len(rows), len(self._head))
        is_long = count >= min(_LONG_MATCH, len(self._head))
        if not (is_long and np.array_equal(rows[:count], self._head[:count])):
            return False
        if isinstance(self._rule, DelayLine):
            return True
        # After whole periods, the rows that come next are the first rows over again.
        rows = rows[: max(self.window_, count)]
        length, readout = self._rule.readout(self._recent)
        expected = kernels.roll_out(self._rule.blocks, length, readout, length, len(rows))
        return not np.allclose(rows, expected, rtol=0, atol=1e-4)

    def _past_of(self, seed: Array) -> Array:
        """The rows before a seed, which may itself be the end of the rows seen."""
        for known in (self._recent, self._origin):
            if np.array_equal(seed, known[-len(seed) :]):
                return known[: -len(seed)]
        return self._recent

    def _follow(self, rows: Array, origin: Array | None = None) -> None:
        recent = rows[-self.window_ :].copy()
        origin = recent if origin is None else origin[-self.window_ :].copy()
        if isinstance(self._rule, Modes):
            self._solution = self._rule.readout(origin)
        self._recent, self._origin = recent, origin

    def _plain(self, data: Any) -> Any:
        """A frame's values with the columns in training order, or else `data` itself."""
        self._check_fitted()
        if is_frame(data) and self._layout:
            return self._read_more(data, follows=False)[0]
        check_columns(self, data)
        return data

    def _rows(self, name: str, data: Any) -> Sequences:
        """The checked and scaled rows of `data`."""
        given = Sequences.read(name, self._plain(data), 1)
        given.expect(name, self.n_features_in_, self)
        given.arrays = [self._scaled(each) for each in given.arrays]
        return given

    def _scaled(self, rows: Array) -> Array:
        return (rows - self._mean) / self._scale

    def _in_units(self, scaled: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            path = scaled * self._scale + self._mean
        if not np.isfinite(path).all():
            step = np.argmin(np.isfinite(path).all(axis=1)) + 1
            raise ValueError(
                f"the forecast overflows near step {step}, as the network has a growing mode;"
                " ask for fewer steps, or leave that block out with keep()"
            )
        return path

    def _shaped(self, rows: Array) -> Array:
        return rows[:, 0] if self._flat else rows

    def _check_fitted(self) -> None:
        if self._groups is not None:
            raise NotFittedError("a model that was fitted on a panel can only forecast")
        if "_rule" not in vars(self):
            raise NotFittedError("this LRNN is not fitted yet; call fit first")

    def _modes(self) -> Modes:
        self._check_fitted()
        if not isinstance(self._rule, Modes):
            raise NotFittedError("this LRNN maps X to y; to forecast, fit it on a series without y")
        return self._rule

    def _check_loaded(self) -> None:
        if isinstance(vars(self).get("_rule"), Modes):
            self._continue(self._solution, 0)
