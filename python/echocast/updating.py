"""`update` for models that take holes, and for panels."""

from dataclasses import replace
from typing import Any

import numpy as np

from . import frames
from ._checks import Array, check_channels
from .frames.filling import interpolate
from .schema import Schema
from .sequences import LARGEST


def update(core: Any, schema: Schema, rows: Any, exog: Any, threads: int) -> tuple[Any, Schema]:
    """The core after the new rows, and the schema whose dates end with them."""
    assert schema.layout
    table = frames.read_new_rows(schema.layout, rows, exog)
    check_channels("the rows", table.values.shape[1], schema.channels, schema.estimator)
    schema.check_regressors(table.exog is not None, table.sequences.regressors)
    if any(
        (np.abs(part) > LARGEST).any() for part in (table.values, table.exog) if part is not None
    ):
        raise ValueError(f"the rows hold values past the limit of {LARGEST:g}")
    if table.report.gaps or table.report.missing:
        _fill(core, table, schema.is_panel, threads)
    core = core.advance(table.sequences, threads)
    table.report.warn()
    return core, replace(schema, layout=table.layout)


def _fill(core: Any, table: frames.Table, is_panel: bool, threads: int) -> None:
    """Fills in place. A hole gets the model's forecast, shifted to meet the values beside it."""
    data, labels = table.sequences, table.layout.labels
    reported = table.report.gaps | table.report.missing
    holed = [i for i, label in enumerate(labels) if label in reported]
    steps, future = max(len(data.rows[i]) for i in holed), None
    if data.exog:
        for i in holed:
            if np.isnan(data.exog[i]).all(axis=0).any():
                raise ValueError(f"a regressor of series {labels[i]} has no values in the new rows")
            data.exog[i][:] = _interpolated(data.exog[i])
        future = [
            np.pad(data.exog[i], ((0, steps - len(data.exog[i])), (0, 0)), "edge") for i in holed
        ]
    own = core.select(holed) if is_panel else core
    forecasts = own.generate(steps, future, threads)
    own.check(forecasts)
    for i, forecast in zip(holed, forecasts, strict=True):
        rows, expected = data.rows[i], forecast[: len(data.rows[i])]
        # The row before the new ones is where the forecast starts, so it has no error.
        errors = _interpolated(np.vstack([np.zeros_like(rows[:1]), rows - expected]))[1:]
        never_negative = np.fmin(expected, rows).min(axis=0) >= 0
        filled = np.maximum(expected + errors, np.where(never_negative, 0, -np.inf))
        rows[:] = np.where(np.isnan(rows), filled, rows)


def _interpolated(rows: Array) -> Array:
    one_series = np.zeros(len(rows), np.int64), np.array([0, len(rows)])
    return np.column_stack([interpolate(column, *one_series) for column in rows.T])
