"""The shell of every forecaster: users' data on the outside, and a core on the inside."""

import copy
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from . import frames, partitions, updating
from ._checks import Array, as_numbers, check_int, check_real, check_size, is_dask, is_several
from ._kinds import is_frame, is_panel
from ._runtime import thread_count
from .core import Core, Future, State
from .intervals import bound_probabilities
from .panel import Failures, Panel
from .position import Position
from .saving import archive, fitted
from .schema import Schema, read_examples, with_holes
from .sequences import Sequences

_NEEDS = {
    "update": "advance",
    "predict": "predict",
    "score": "predict",
    "step": "predict",
    "partial_fit": "learn",
}
"""The calls that an estimator has only if its core has that method."""


class Forecaster:
    """Gives a core frames, dates, panels, intervals and saving.

    A subclass stores its arguments, names its `_core_type` and writes `_fit_core`. An estimator
    also inherits from `BaseEstimator`; this file leaves scikit-learn out, as it is slow to import.
    """

    _core_type: ClassVar[type[Core]] = Core
    _takes_exog: ClassVar[bool] = True
    _fills_gaps: ClassVar[bool] = False
    """Whether a single series is filled as those of a panel are, and a list is a panel."""
    _pools_series: ClassVar[bool] = False
    """Whether the series of a panel share what they learn, and so must be fitted together."""

    n_jobs: int | None = None
    progress: bool = False
    resample: Any = None

    _schema: Schema
    _position: Position
    _appended: int
    """Rows given since `fit`: the future dates start this much later."""
    _partitions: list[Self] | None = None
    """After a Dask panel, in place of all that: a fitted model for each partition."""
    _opening: list[Array] | None = None
    """The first rows of `learn_online`, and their y, while they are too few to fit on."""
    _stepper: Callable[[Any], Any] | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        for call, method in _NEEDS.items():
            if "_core_type" in vars(cls) and not hasattr(cls._core_type, method):
                setattr(cls, call, _absent(call))
        archive.register(cls)
        super().__init_subclass__(**options)

    def _fit_core(self, data: Sequences, threads: int) -> Core:
        """Checks the arguments and fits one model. Changes nothing.

        If the core can `learn`, a first call of `partial_fit` adds the argument `forgetting`.
        """
        raise NotImplementedError

    def _fit_panel(self, data: Sequences, threads: int) -> tuple[Core, Failures]:
        """A core with a model for each series that can be fitted."""
        return Panel.fit(self._fit_core, data, threads)

    def _check_panel(self, data: Sequences) -> None:
        """Refuses a panel that is too large, before any of it is fitted."""

    def fit(self, X: Any, y: Any = None, *, exog: Any = None) -> Self:
        """Learns y from X or, without y, each next row of X.

        X is an array or a frame of (rows,) or (rows, channels), or a panel with `unique_id`, `ds`
        and `y`. A list of 2-D arrays or a 3-D array is several sequences. `exog` holds regressors
        that are known in advance, row for row with X. Here and in all other calls, a scalar is a
        regressor that stays constant; several sequences may have one each.
        """
        if y is None and is_panel(X) and hasattr(X, "map_partitions"):
            models, report = partitions.fit(self, X, exog)
            self._forget()
            self._partitions, self.report_ = models, report
        else:
            self._start(X, y, exog)
        return self._warn_of_data()

    def partial_fit(
        self, X: Any, y: Any = None, *, exog: Any = None, forgetting: float = 1.0
    ) -> Self:
        """Goes on training with the rows that follow those seen, or with several new sequences.

        The first chunk fixes the scaling and any setting left at "auto". Each row weighs
        `forgetting` times as much as the next. The readout is solved when it is next needed.
        """
        forgetting = check_real("forgetting", forgetting, 0, 1, above=True)
        if "_position" not in vars(self) and not self._partitions:
            return self._start(X, y, exog, forgetting)._warn_of_data()
        position, threads = self._single(), thread_count(self.n_jobs)
        data = self._schema.read_examples(X, y, exog, threads, self._appended)
        self._move(position.learn(data, forgetting, threads, self.progress), len(data.rows[-1]))
        return self

    def forecast(
        self,
        horizon: int,
        *,
        history: Any = None,
        exog: Any = None,
        level: Any = None,
        quantiles: Any = None,
    ) -> Any:
        """The next `horizon` rows, as the kind of data that the model was given.

        Parameters
        ----------
        history
            Rows to follow in place of the training data. A (batch, rows, channels) array or a
            list of 2-D arrays gives (batch, horizon, channels). `ESN` and the other models on
            its engine step over NaN in it.
        exog
            The regressors for the horizon's rows. With `history`, those for its rows come first,
            unless it is a long frame that holds its own.
        level
            A percentage or several, such as `[80, 95]`. A frame gains columns such as
            `forecast-lo-80` and `forecast-hi-80`; in place of an array comes a dict with those
            keys and `forecast`.
        quantiles
            Probabilities, such as `[0.1, 0.5, 0.9]`. They add `forecast-q-10` and so on.
        """
        horizon, bounds = check_int("horizon", horizon), bound_probabilities(level, quantiles)
        check_size("the forecast", horizon * (1 + len(bounds)))
        if self._partitions:
            return partitions.forecast(
                self._partitions, horizon, history, exog, level=level, quantiles=quantiles
            )
        core: Any = self._fitted().core
        schema, threads = self._schema, thread_count(self.n_jobs)
        layout, ahead, given = None, 0, None
        if history is None:
            layout, ahead = schema.layout, self._appended
            future = schema.read_future(exog, horizon, layout, ahead)
        elif schema.targets is None and (is_frame(history) or schema.is_panel or self._fills_gaps):
            fill = self._fills_gaps or core.takes_missing
            table, future = schema.read_history(history, exog, horizon, fill)
            layout = table.layout
            core = core.select(layout.numbers_in(schema.layout)) if schema.is_panel else core
            rows, report = (
                with_holes(table) if core.takes_missing else (table.sequences, table.report)
            )
            core = core.restart(rows, threads)
            report.warn()
        else:
            self._single()
            given = schema.read(
                "history", history, exog, horizon, threads, missing=core.takes_missing
            )
            core, future = core.restart(given, threads), given.future

        # A separate y belongs to the row that is fed, and the first row fed is an old one.
        parts = forecast_with_bounds(core, horizon + bool(schema.targets), future, bounds, threads)
        if schema.targets:
            parts[""] = parts[""][:, 1:]
        if layout:
            frames.warn_of_unbounded(layout, parts)
            return layout.write(parts, ahead)
        if not bounds:
            return schema.shaped(parts[""], given)
        return {f"forecast{suffix}": schema.shaped(part, given) for suffix, part in parts.items()}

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
        position, threads = self._single(), thread_count(self.n_jobs)
        schema = self._schema
        is_lazy = is_dask(X) and hasattr(position.core, "predict_chunks")
        if is_lazy and generative_steps is None and history is None and exog is None:
            return self._predict_chunks(X, threads)
        steps = 1 if generative_steps is None else check_int("generative_steps", generative_steps)
        if history is None:
            data = schema.read("X", X, exog, steps, threads, as_given=generative_steps is None)
            core, fresh = position.before(data)
        else:
            (X, exog), fresh = schema.plain(X, exog, as_given=generative_steps is None), False
            data = schema.read_rows("X", X, threads)
            history = schema.plain(history, None)[0]
            past = schema.read_rows("history", history, threads, position.core.takes_missing)
            if len(past) != len(data):
                raise ValueError(f"X holds {len(data)} sequences, but history {len(past)}")
            past = schema.with_exog(past, exog, [n + steps for n in data.lengths], threads)
            core, data.exog = position.core.restart(past, threads), past.future

        if generative_steps is None:
            outputs = core.predict(data, fresh, threads, self.progress)
            return data.split(outputs[:, 0] if schema.is_flat(data) else outputs)
        if history is None and (end := position.ending_with(data)):
            core = end
        else:
            core = core.restart(data, threads) if fresh else core.advance(data, threads)
        return schema.shaped(forecast_with_bounds(core, steps, data.future, {}, threads)[""], data)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None, *, exog: Any = None) -> float:
        """R² of `predict(X)` against y or, without y, against the next rows of X."""
        from sklearn.metrics import r2_score

        position, schema, threads = self._single(), self._schema, thread_count(self.n_jobs)
        X, exog = schema.plain(X, exog, as_given=y is not None)
        data = schema.with_exog(schema.read_rows("X", X, 1), exog, int(y is not None), 1)
        if y is None:
            if min(data.lengths) < 2:
                raise ValueError("without y, score needs at least 2 rows of X")
            truth = data.cut(1, None).rows
            data = replace(data, rows=data.cut(None, -1).rows, known_summary=None)
        else:
            truth = data.read_beside("y", schema.plain_y(y), 1).rows
        core, fresh = position.before(data)
        outputs = core.predict(data, fresh, threads, self.progress)
        return float(r2_score(np.concatenate(truth), outputs, sample_weight=sample_weight))

    def update(self, rows: Any, exog: Any = None) -> Self:
        """Moves the model past new rows, without learning from them.

        For a panel they are the new rows of any of its series. Where `fit` fills holes, so does
        this, along the model's own forecast.
        """
        if self._partitions:
            self._partitions = partitions.update(self._partitions, rows, exog)
            return self
        core = self._fitted().core
        if self._fills_gaps or self._schema.is_panel:
            core, self._schema = updating.update(
                core, self._schema, rows, self._schema.needed(exog), thread_count(self.n_jobs)
            )
            self._position = Position(core)
            return self
        position, threads = self._single(), thread_count(self.n_jobs)
        data = self._schema.read("rows", rows, exog, 0, threads, self._appended)
        if data.several:
            raise ValueError("update takes one sequence, which follows the rows seen")
        self._move(position.advance(data, threads), len(data.rows[0]))
        return self

    def step(self, row: Any, exog: Any = None) -> Any:
        """`update` for one row; returns the prediction made from it.

        `exog` holds two rows: the regressors of `row` and of the row to predict. `ESN` and the
        other models on its engine step over NaN in `row`.
        """
        if exog is None and (step := self._stepper) and (output := step(row)) is not None:
            self._appended += 1
            return output
        position = self._single()
        schema, row = self._schema, _one_row(row, self._schema.channels)
        data = schema.read(
            "row", row, exog, 1, 1, self._appended, missing=position.core.takes_missing
        )
        if hasattr(position.core, "stepper") and not data.exog:
            if not self._stepper:
                self._position, self._stepper = position.stepper(data, schema.flat)
            if (output := self._stepper(np.array(data.rows[0][0], float))) is not None:
                self._appended += 1
                return output
        moved = position.advance(data, 1)
        outputs = forecast_with_bounds(moved.core, 1, data.future, {}, 1)[""]
        self._move(moved, 1)
        return schema.shaped(outputs, None)[0]

    def save(self, path: str | os.PathLike[str], *, training: bool = True) -> None:
        """Writes the model to exactly `path`. An old file stays whole until the new one is.

        Without `training`, the file lacks the statistics and the rows that only `partial_fit` and
        intervals need.
        """
        archive.write(self, path, training)

    def _start(self, X: Any, y: Any, exog: Any, forgetting: float | None = None) -> Self:
        """A fit that gives no warning. With `forgetting`, X is the first of several chunks."""
        threads, table = thread_count(self.n_jobs), None
        has_names = is_frame(X) or (is_frame(exog) and not is_several(X) and not is_dask(X))
        if y is None and (self._fills_gaps or has_names or isinstance(X, frames.Table)):
            fill = self._fills_gaps
            table = frames.read(X, exog, fill=fill, lists=fill, resample=self.resample)
            data, flat = table.sequences, table.layout.kind != "wide"
        else:
            data, flat = read_examples(X, y, exog, threads, False if forgetting is None else None)

        many = table is not None and table.layout.ids is not None
        if table and many:
            if forgetting is not None:
                raise ValueError("partial_fit takes one series, not a panel")
            self._check_panel(data)
            core, failures = self._fit_panel(data, threads)
            table, position = table.without(failures), Position(core)
        else:
            chunk = {} if forgetting is None else {"forgetting": forgetting}
            position = Position.after(self._fit_core(data, threads, **chunk), data)

        layout = table and table.layout
        self._adopt(position, Schema.of(type(self).__name__, data, flat, X, y, exog, layout))
        if table and (many or self._fills_gaps or str(table.report)):
            self.report_ = table.report
        return self

    def _adopt(self, position: Position, schema: Schema) -> None:
        """Takes a new fit in place of any earlier one."""
        self._forget()
        self._position, self._schema, self._appended = position, schema, 0
        self.n_features_in_ = schema.channels
        if schema.x_names:
            self.feature_names_in_ = np.array(schema.x_names, object)

    def _clone(self) -> Self:
        """A model with the same arguments, which can be fitted without changing this one."""
        return getattr(self, "__sklearn_clone__", partial(copy.copy, self))()

    def _warn_of_data(self) -> Self:
        if "report_" in vars(self):
            self.report_.warn()
        return self

    def _forget(self) -> None:
        (own := self.__dict__).pop("_opening", None)
        if "_position" in own or self._partitions:
            for name in ("_position", "_partitions", "_stepper", "report_", "feature_names_in_"):
                own.pop(name, None)

    def _move(self, position: Position, rows: int) -> None:
        self._position, self._stepper = position, None
        self._appended += rows

    def _fitted(self) -> Position:
        if "_position" not in vars(self) and not self._partitions:
            raise _not_fitted(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._position

    def _single(self) -> Position:
        """The position of a model of one series."""
        if self._partitions or ("_position" in vars(self) and self._schema.is_panel):
            raise _not_fitted("a model that was fitted on a panel can only forecast and update")
        return self._fitted()

    def _predict_chunks(self, X: Any, threads: int) -> Any:
        from . import chunks

        opening = self._schema.read("X", np.asarray(X[: chunks.OPENING_ROWS]), None, 1, 1)
        core, fresh = self._position.before(opening)
        outputs = core.predict_chunks(chunks.as_rows(X), opening, fresh, threads)
        return outputs[:, 0] if self._schema.is_flat(opening) else outputs

    def _to_state(self, training: bool) -> State | None:
        return fitted.state_of(self, training)

    def _from_state(self, state: State) -> Self:
        return fitted.restore(self, state)

    def __getstate__(self) -> State:
        state = dict(super().__getstate__())  # type: ignore[call-overload]
        if state.pop("_stepper", None):  # it writes into the core, which copies must not share
            state["_position"] = self._position.detached()
        return state

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()  # type: ignore[misc]
        if hasattr(self._core_type, "predict"):
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
            tags.target_tags.multi_output = tags.input_tags.three_d_array = True
        return tags


def forecast_with_bounds(
    core: Core, horizon: int, future: Future, bounds: dict[str, float], threads: int
) -> dict[str, Array]:
    """The checked forecasts under the suffix "", and the quantile of each of `bounds`."""
    forecasts = core.generate(horizon, future, threads)
    core.check(forecasts)
    if not bounds:
        return {"": forecasts}
    quantiles = core.quantiles(forecasts, future, list(bounds.values()), threads)
    return {"": forecasts, **dict(zip(bounds, quantiles, strict=True))}


def _not_fitted(message: str) -> Exception:
    from sklearn.exceptions import NotFittedError

    return NotFittedError(message)


def _absent(call: str) -> property:
    """Hides an inherited method, also from `hasattr`."""

    def refuse(estimator: Any) -> None:
        raise AttributeError(f"{type(estimator).__name__} has no {call}; see its forecast method")

    return property(refuse)


def _one_row(row: Any, channels: int) -> Any:
    """The argument of `step` as a table."""
    if not is_frame(row) or (len(row.shape) == 1 and not hasattr(row, "iloc")):
        return as_numbers("row", row).reshape(1, -1)
    # A row of a pandas frame holds the column names in its index.
    row = row.to_frame().T if len(row.shape) == 1 and channels > 1 else row
    if len(row) != 1:
        raise ValueError(f"step takes one row, but got {len(row)}; use update for more")
    return row
