"""Tells frames from arrays without importing a frame library."""

from typing import Any

import numpy as np


def is_frame(data: Any) -> bool:
    """Whether `data` is a frame or series of pandas, polars, Arrow or Dask. Imports none."""
    kind = type(data)
    if kind is np.ndarray or kind is list or hasattr(kind, "nlevels"):  # the last: a pandas index
        return False
    return hasattr(kind, "to_frame") or hasattr(kind, "columns") or hasattr(kind, "iloc")


def is_panel(data: Any) -> bool:
    """Whether `data` is a frame with a `unique_id`."""
    if not is_frame(data):
        return False
    from .frames.columns import column_names

    return "unique_id" in column_names(data)
