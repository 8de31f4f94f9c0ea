"""Panels fitted in pieces: a model for each series, or for each partition of a Dask frame."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from .._checks import Array
from .._runtime import thread_count
from ..forecaster import Forecaster
from ..intervals import Bounds
from .layout import ID
from .panel import SILENT, Panel, Report, UnusableError


class BySeries(Forecaster):
    """A clone of `model` for each series of a panel."""

    _fits_panels = True

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, data: Any, exog: Any = None) -> Self:
        panel, _, _ = self._read(data, exog)

        def fit_one(series: Array, exog: Array | None) -> Any:
            twin = clone(self.model)
            if hasattr(twin, "n_jobs"):
                twin.n_jobs = 1
            try:
                return twin.fit(series) if exog is None else twin.fit(series, exog=exog)
            except ValueError as error:
                return str(error)

        fitted = self._map(fit_one, *_pieces(panel))
        panel = panel.without({i: why for i, why in enumerate(fitted) if isinstance(why, str)})
        self.models_ = dict(
            zip(panel.labels, (each for each in fitted if not isinstance(each, str)), strict=True)
        )
        self.report_ = panel.report
        self._remember(panel.layout)
        return self

    def _forecast(self, horizon: int, history: Any, exog: Any) -> Array:
        def forecast_one(model: Any, series: Any, exog: Any) -> Array:
            return model._forecast(horizon, series, exog)

        return np.array(self._map(forecast_one, *self._requests(history, exog)))

    def _bounds(
        self, point: Array, horizon: int, history: Any, exog: Any, levels: list[float]
    ) -> Bounds:
        def bound_one(point: Array, model: Any, series: Any, exog: Any) -> Array:
            try:
                return np.array(model._bounds(point, horizon, series, exog, levels))
            except ValueError:  # one series too short to calibrate must not lose the others
                return np.full((len(levels), 2, *point.shape), np.nan)

        bounds = np.stack(self._map(bound_one, point, *self._requests(history, exog)), axis=2)
        labels = history.labels if history else list(self.models_)
        lacking = np.flatnonzero(np.isnan(bounds[0, 0]).reshape(len(labels), -1).any(axis=1))
        Report(unbounded=[labels[i] for i in lacking]).warn()
        return [(low, high) for low, high in bounds]

    def _requests(self, history: Panel | None, future: Any) -> tuple[list[Any], ...]:
        """Each series' model, history and regressors."""
        labels = history.labels if history else list(self.models_)
        if unknown := [label for label in labels if label not in self.models_]:
            raise ValueError(f"history holds series {unknown[0]}, which was not fitted")
        series, past = _pieces(history) if history else ([None] * len(labels),) * 2
        exog = past
        if future is not None:
            pairs = zip(past, future, strict=True)
            exog = [new if old is None else np.vstack([old, new]) for old, new in pairs]
        return [self.models_[label] for label in labels], series, exog

    def _map(self, work: Callable[..., Any], *arguments: Iterable[Any]) -> list[Any]:
        with ThreadPoolExecutor(thread_count(getattr(self.model, "n_jobs", None))) as pool:
            return list(pool.map(work, *arguments))


def _pieces(panel: Panel) -> tuple[list[Any], list[Any]]:
    exog = [None] * len(panel) if panel.exog is None else panel.split(panel.exog)
    return panel.split(panel.values), exog


class ByPartition(Forecaster):
    """A clone of `model` for each partition, after a shuffle that brings each series together."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, data: Any, exog: Any = None) -> Self:
        import dask

        if exog is not None:
            raise ValueError("the regressors of a Dask panel are its extra columns; leave exog out")
        parts = data.shuffle(ID).to_delayed()
        results = dask.compute(*(dask.delayed(_fit_partition)(self.model, part) for part in parts))
        self.models_ = [model for model, _ in results if model is not None]
        self.report_ = Report()
        for _, report in results:
            self.report_.gaps |= report.gaps
            self.report_.missing |= report.missing
            self.report_.skipped |= report.skipped
        if not self.models_:
            raise UnusableError(self.report_)
        return self

    def forecast(
        self, horizon: int, *, history: Any = None, exog: Any = None, level: Any = None
    ) -> Any:
        """A lazy Dask frame with a partition for each fitted model."""
        import dask.dataframe as dd

        if history is not None:
            raise ValueError("a model fitted on a Dask frame takes no history; fit it again")
        request = {"exog": exog.compute() if hasattr(exog, "compute") else exog, "level": level}
        return dd.from_map(lambda model: model.forecast(horizon, **request), self.models_)


def _fit_partition(model: Any, part: Any) -> tuple[Any, Report]:
    if part.empty:
        return None, Report()
    token = SILENT.set(True)  # the joint report speaks for all partitions
    try:
        fitted = clone(model).fit(part)
    except UnusableError as error:
        return None, error.report
    finally:
        SILENT.reset(token)
    return fitted, fitted.report_
