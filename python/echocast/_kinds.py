"""Tells frames from arrays without importing a frame library."""

from numbers import Real
from typing import Any

import numpy as np

from ._checks import check_size

_PLAIN = {np.ndarray, list, type(None)}


def is_frame(data: Any) -> bool:
    """Whether `data` is a frame or series of pandas, polars, Arrow or Dask. Imports none."""
    kind = type(data)
    if kind in _PLAIN or hasattr(kind, "nlevels"):  # the second: a pandas index
        return False
    return hasattr(kind, "to_frame") or hasattr(kind, "columns") or hasattr(kind, "iloc")


def is_scalar(data: Any) -> bool:
    return isinstance(data, Real) or getattr(data, "shape", None) == ()


def repeated(exog: Any, rows: int) -> Any:
    """A scalar as a regressor that stays constant for that many rows. Others stay as they are."""
    if not is_scalar(exog):
        return exog
    check_size("exog", rows)
    return np.full(rows, exog)


def is_panel(data: Any) -> bool:
    """Whether `data` is a frame with a `unique_id`."""
    return is_frame(data) and "unique_id" in column_names(data)


def column_names(data: Any) -> list[Any]:
    """The names of a frame's columns and index levels. A lazy frame is not computed."""
    kind = type(data)
    if hasattr(kind, "map_partitions"):  # Dask
        return list(getattr(data, "columns", ()))
    if hasattr(kind, "iloc"):  # pandas
        return [*(data.columns.tolist() if data.ndim == 2 else ()), *data.index.names]
    if hasattr(kind, "collect_schema"):  # polars
        return data.collect_schema().names()
    return list(getattr(data, "column_names", ()))  # Arrow


def names_of(data: Any) -> list[str]:
    """The column names of a frame, or of the first of a list, if any is text."""
    data = data[0] if isinstance(data, list | tuple) and data else data
    if not is_frame(data) or len(data.shape) != 2:
        return []
    names = column_names(data)[: data.shape[1]]
    return names if any(isinstance(name, str) for name in names) else []


def by_name(name: str, data: Any, known: list[str]) -> Any:
    """A frame, or each of a list, with its columns in the order of `known`."""
    if not known or not (given := names_of(data)):
        return data
    if isinstance(data, list | tuple):
        return [by_name(name, own, known) for own in data]
    if given == known:
        return data
    if set(given) != set(known) or len(given) != len(set(known)):
        raise ValueError(f"{name} had the feature names {known} in training, but has {given}")
    return data.select(known) if hasattr(data, "column_names") else data[known]
