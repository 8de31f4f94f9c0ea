"""The base of every forecaster. It reads users' data into arrays for a core, the model proper."""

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
"""Each public method, with the method of the core that it needs. Without that, it is hidden."""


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
    """After a fit on a Dask panel, a model for each partition; the fields above are then unused."""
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
        """Learns to predict each next row of X or, if it is given, y.

        Any earlier fit is forgotten. Bad input raises a ValueError, and leaves the model as it was.

        Parameters
        ----------
        X : array or frame of shape (rows,) or (rows, channels)
            The series, oldest row first. A list of 2-D arrays or a 3-D array is several sequences
            of one system. A long frame with the columns `unique_id`, `ds` and `y` is a panel,
            whose series each get a forecast.
        y : array of shape (rows,) or (rows, outputs), optional
            Targets: `y[t]` is learned from the rows of X up to t. `AutoForecaster`,
            `DirectForecaster` and `SpatialModel` learn only the series itself.
        exog : array or frame of shape (rows,) or (rows, regressors), optional
            Regressors that are known in advance, row for row with X. Here and in all other calls,
            a scalar is a regressor that stays constant; several sequences may have one each.
            `LRNN` and `SpatialModel` take none.

        Returns
        -------
        self
            The fitted model.

        Examples
        --------
        >>> import numpy as np
        >>> import echocast as ec
        >>> price = np.random.default_rng(0).uniform(1, 3, 200)
        >>> sales = 100 - 10 * price
        >>> model = ec.NGRC(k=1, p=1).fit(sales, exog=price)
        >>> model.forecast(2, exog=[1.5, 2.5]).round().tolist()
        [85.0, 75.0]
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

        On a model that is not fitted, the first chunk fixes the scaling and any setting left at
        "auto", so it should be typical. The readout is solved when it is next needed.

        Parameters
        ----------
        X : array or frame of shape (rows,) or (rows, channels)
            The next chunk of the series. It cannot be a panel.
        y : array of shape (rows,) or (rows, outputs), optional
            Its targets, if the model has them.
        exog : array or frame, optional
            Its regressors, row for row, if the model has them.
        forgetting : float in (0, 1], default=1.0
            Each row weighs this many times as much as the next. Below 1, the model follows drift.

        Returns
        -------
        self
            The fitted model.

        Examples
        --------
        >>> import numpy as np
        >>> import echocast as ec
        >>> series = ec.datasets.henon(601)
        >>> model = ec.NGRC(k=1, ridge_alpha=1e-8)
        >>> for chunk in np.split(series[:600], 3):
        ...     model = model.partial_fit(chunk)
        >>> np.allclose(model.forecast(1), series[600:])
        True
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

        They follow the last row given to `fit`, `partial_fit` or `update`. The model is unchanged.

        Parameters
        ----------
        horizon : int
            The number of rows to forecast.
        history : array or frame, optional
            Rows to follow in place of the training data. A (batch, rows, channels) array or a
            list of 2-D arrays gives (batch, horizon, channels). `ESN`, `EnhancedESN_FAN`, `NGRC`
            and `FeatureModel` step over NaN in it.
        exog : array or frame, optional
            The regressors for the horizon's rows, if the model has them. With `history`, those
            for its rows come first, unless it is a long frame that holds its own.
        level : float or list of float, optional
            The coverage of prediction intervals in percent, such as `[80, 95]`. Each adds two
            columns, such as `forecast-lo-80` and `forecast-hi-80`.
        quantiles : float or list of float, optional
            Probabilities, such as `[0.1, 0.5, 0.9]`. They add `forecast-q-10` and so on.

        Returns
        -------
        ndarray, frame or dict
            For arrays, an array of (horizon,) or (horizon, channels); with `level` or
            `quantiles`, a dict of such arrays under `forecast` and the names above. For frames,
            a frame of the same library, with the future dates. After `fit(X, y)`, an array of y
            for the rows that follow X.

        Warns
        -----
        DivergenceWarning
            If the forecast strays far from the data.

        Raises
        ------
        DivergenceError
            If it overflows.

        Examples
        --------
        >>> import numpy as np
        >>> import echocast as ec
        >>> model = ec.AutoForecaster().fit(np.tile([10.0, 20.0, 30.0, 20.0], 12))
        >>> model.forecast(4).round().tolist()
        [10.0, 20.0, 30.0, 20.0]
        >>> list(model.forecast(4, level=80))
        ['forecast', 'forecast-lo-80', 'forecast-hi-80']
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

        # With a separate y, the first output is the y of the last known row, so it is dropped.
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
        opens with the first training rows, it replays them from the start. With
        `generative_steps`, an X that is the end of the training data continues from there.
        Several sequences each start afresh. The model stays as it is.

        Parameters
        ----------
        X : array or frame of shape (rows,) or (rows, channels)
            The input rows, or several sequences of them.
        generative_steps : int, optional
            Read X, and then make this many outputs, each fed back as the next input. The first
            is the prediction made from the last row of X.
        history : array or frame, optional
            The rows before X, in place of the training data.
        exog : array or frame, optional
            The regressors for the rows of `history` and X, and then for the rows to predict after
            X: one row, or `generative_steps`.

        Returns
        -------
        ndarray
            Row t is the prediction of `X[t + 1]`, or of `y[t]` if the model was fitted with y.
            With `generative_steps`, it has that many rows instead. Several sequences give a
            result for each.

        Examples
        --------
        The logistic map takes x to 4 x (1 - x):

        >>> import echocast as ec
        >>> model = ec.NGRC(k=1, ridge_alpha=0).fit(ec.datasets.logistic(200))
        >>> model.predict([0.1, 0.25]).round(3).tolist()
        [0.36, 0.75]
        >>> model.predict([0.1], generative_steps=3).round(3).tolist()
        [0.36, 0.922, 0.289]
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
        """R² of `predict(X)` against y or, without y, against the next rows of X.

        It measures one step ahead. For the error of longer forecasts, see `backtest`.

        Parameters
        ----------
        X : array or frame of shape (rows,) or (rows, channels)
            The input rows, as for `predict`.
        y : array of shape (rows,) or (rows, outputs), optional
            The true outputs.
        sample_weight : array, optional
            A weight for each prediction. Without y, a sequence has one fewer than its rows.
        exog : array or frame, optional
            The regressors for the rows of X and, with y, for one row more.

        Returns
        -------
        float
            1 - squared error / variance, as a mean over the outputs. The best is 1.

        Examples
        --------
        >>> import echocast as ec
        >>> series = ec.datasets.henon(600)
        >>> round(ec.NGRC().fit(series[:500]).score(series[500:]), 3)
        1.0
        """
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

        Later forecasts start after these rows. Where `fit` fills holes, so does this, along the
        model's own forecast.

        Parameters
        ----------
        rows : array or frame of shape (rows,) or (rows, channels)
            The rows that follow those seen. For a panel, the new rows of any of its series.
        exog : array or frame, optional
            Their regressors, row for row, if the model has them.

        Returns
        -------
        self
            The model, moved on.

        Examples
        --------
        >>> import numpy as np
        >>> import echocast as ec
        >>> model = ec.LRNN().fit(np.arange(50.0))
        >>> model.update([50.0, 51.0]).forecast(2).round(3).tolist()
        [52.0, 53.0]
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
        """Moves the model past one row, like `update`, and predicts from it.

        Parameters
        ----------
        row : float or array of shape (channels,)
            The row that follows those seen. `ESN`, `EnhancedESN_FAN`, `NGRC` and `FeatureModel`
            step over NaN in it.
        exog : array of shape (2,) or (2, regressors), optional
            The regressors of `row` and of the row to predict, if the model has them.

        Returns
        -------
        float or ndarray of shape (outputs,)
            The prediction of the next row, or of this row's y. It is a float for 1-D data.

        Examples
        --------
        >>> import echocast as ec
        >>> model = ec.NGRC(k=1, ridge_alpha=0).fit(ec.datasets.logistic(200))
        >>> round(float(model.step(0.25)), 3)  # 4 x (1 - x)
        0.75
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
        """Writes the model to one file, for `load`. An old file stays whole until the new one is.

        Parameters
        ----------
        path : str or path-like
            The file to write. No suffix is added.
        training : bool, default=True
            Keep the statistics and the training rows that only `partial_fit` and intervals need.
            False gives a smaller file. `AutoForecaster` and `LRNN` forecast from their series, so
            their files hold it either way.

        Examples
        --------
        >>> import echocast as ec
        >>> model = ec.NGRC().fit(ec.datasets.henon(300))
        >>> model.save("henon.echocast")
        >>> bool((ec.load("henon.echocast").forecast(5) == model.forecast(5)).all())
        True
        """
        archive.write(self, path, training)

    def _start(self, X: Any, y: Any, exog: Any, forgetting: float | None = None) -> Self:
        """Fits without warning of mended data. With `forgetting`, X is the first of many chunks."""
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
        """The fitted core and its place in the series. It refuses a model of a panel."""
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
    """A property that hides an inherited method, so that `hasattr` is False for it."""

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
