"""Dask panels: a model for each partition, after a shuffle that brings each series together."""

from typing import Any

from sklearn.base import clone

from .frames.layout import ID
from .frames.table import DataReport, UnusableError


def fit(model: Any, data: Any, exog: Any) -> tuple[list[Any], DataReport]:
    """The fitted clones of `model`, and one report for them all."""
    import dask

    if exog is not None:
        raise ValueError("the regressors of a Dask panel are its extra columns; leave exog out")
    parts, blank = data.shuffle(ID).to_delayed(), clone(model)
    results = dask.compute(*(dask.delayed(_fit_one)(blank, part) for part in parts))
    joint = DataReport()
    for _, report in results:
        joint.gaps |= report.gaps
        joint.missing |= report.missing
        joint.skipped |= report.skipped
    if not (models := [fitted for fitted, _ in results if fitted is not None]):
        raise UnusableError(joint)
    return models, joint


def forecast(models: list[Any], horizon: int, history: Any, exog: Any, **bounds: Any) -> Any:
    """A lazy Dask frame with a partition for each model."""
    import dask.dataframe as dd

    if history is not None:
        raise ValueError("a model fitted on a Dask frame takes no history; fit it again")
    exog = exog.compute() if hasattr(exog, "compute") else exog
    return dd.from_map(lambda model: model.forecast(horizon, exog=exog, **bounds), models)


def _fit_one(model: Any, part: Any) -> tuple[Any, DataReport]:
    if part.empty:
        return None, DataReport()
    try:
        fitted = clone(model)._start(part, None, None)
    except UnusableError as error:
        return None, error.report
    return fitted, fitted.report_
