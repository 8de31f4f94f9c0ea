"""Tells frames from arrays without importing a frame library."""

from typing import Any

import numpy as np

_PLAIN = {np.ndarray, list, type(None)}


def is_frame(data: Any) -> bool:
    """Whether `data` is a frame or series of pandas, polars, Arrow or Dask. Imports none."""
    kind = type(data)
    if kind in _PLAIN or hasattr(kind, "nlevels"):  # the second: a pandas index
        return False
    return hasattr(kind, "to_frame") or hasattr(kind, "columns") or hasattr(kind, "iloc")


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
