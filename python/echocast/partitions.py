"""Dask panels: read as one, and fitted in runs of whole series on Dask's scheduler."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from . import frames
from ._kinds import is_panel
from .frames.layout import ID
from .frames.table import DataReport, Table, UnusableError


def fit(model: Any, data: Any, exog: Any) -> tuple[list[Any], DataReport]:
    """The fitted clones of `model`, and one report for them all."""
    import dask

    # The frequency and the regressors are those of the whole panel. It fits into memory if the
    # models do, as they keep their rows.
    table = frames.read(data, exog, resample=model.resample)
    model._check_panel(table.sequences)
    # A model of a lone series would warn of things that a panel's does not.
    count = 1 if model._pools_series else max(1, min(data.npartitions, len(table) // 2))
    runs = np.array_split(np.arange(len(table)), count)
    jobs = (partial(_fit_one, model._clone(), _part(table, run)) for run in runs)
    results = dask.compute(*(dask.delayed(job)() for job in jobs))
    for _, skipped in results:
        table.report.skipped |= skipped
    if not (models := [fitted for fitted, _ in results if fitted is not None]):
        raise UnusableError(DataReport(skipped=table.report.skipped))
    return models, table.report


def forecast(models: list[Any], horizon: int, history: Any, exog: Any, **bounds: Any) -> Any:
    """A lazy Dask frame with a partition for each model."""
    import dask.dataframe as dd

    exog = _in_memory(exog)
    if history is None:
        return dd.from_map(lambda model: model.forecast(horizon, exog=exog, **bounds), models)
    jobs = [
        partial(model.forecast, horizon, history=rows, exog=own, **bounds)
        for model, rows, own in _shared_out(models, history, exog)
        if len(rows)
    ]
    return dd.from_map(lambda job: job(), jobs)


def update(models: list[Any], rows: Any, exog: Any) -> list[Any]:
    """The models after their own new rows. Those given stay as they are."""
    return [
        copy.copy(model).update(new, own) if len(new) else model
        for model, new, own in _shared_out(models, rows, _in_memory(exog))
    ]


def _shared_out(models: list[Any], rows: Any, exog: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each model with the rows and the regressors of its series."""
    if not all(is_panel(own) and hasattr(own, "loc") for own in (rows, exog) if own is not None):
        raise ValueError("a model fitted on a Dask frame takes panels of pandas or Dask")
    rows = _in_memory(rows)
    if not len(rows):
        raise ValueError("the panel has no rows")
    owners = {own: i for i, model in enumerate(models) for own in model._schema.layout.ids}

    def numbers(frame: Any) -> Any:
        """A series that was not fitted goes to the first model, which refuses it."""
        ids = frame[ID] if ID in frame else frame.index.get_level_values(ID)
        return ids.astype(object).map(owners).fillna(0).to_numpy()

    of_rows, of_exog = numbers(rows), None if exog is None else numbers(exog)
    for i, model in enumerate(models):
        yield model, rows[of_rows == i], None if exog is None else exog[of_exog == i]


def _in_memory(frame: Any) -> Any:
    return frame.compute() if hasattr(frame, "compute") else frame


def _part(table: Table, run: Any) -> Table:
    rows = slice(table.offsets[run[0]], table.offsets[run[-1] + 1])
    part = table.take(rows, np.diff(table.offsets)[run])
    return replace(part, layout=table.layout.select(run), report=DataReport(), order=slice(None))


def _fit_one(model: Any, part: Table) -> tuple[Any, dict[str, str]]:
    """The fitted model, if any series can be used, and the series left out."""
    try:
        return model._start(part, None, None), model.report_.skipped
    except UnusableError as error:
        return None, error.report.skipped
