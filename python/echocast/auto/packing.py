"""Panels in the form that the kernel takes."""

from typing import Any

import numpy as np

from .. import frames
from .._checks import Array

_MAX_VALUE = 1e300


def faults(panel: frames.Panel, needed: Any) -> dict[int, str]:
    """Why series cannot be used, by their numbers."""
    lengths, reasons = np.diff(panel.offsets), dict[int, str]()
    for values in (panel.values, panel.exog):
        if values is not None and max(values.max(), -values.min()) > _MAX_VALUE:
            huge = np.logical_or.reduceat((np.abs(values) > _MAX_VALUE).any(1), panel.offsets[:-1])
            reasons |= dict.fromkeys(np.flatnonzero(huge).tolist(), "it has values beyond 1e300")
    needed = np.broadcast_to(needed, len(panel))
    for i in np.flatnonzero(lengths < needed).tolist():
        rows = f"{lengths[i]} row{'s' * int(lengths[i] > 1)}"
        reasons[i] = f"it has {rows}, but at least {needed[i]} are needed"
    return reasons


def by_series(panel: frames.Panel) -> tuple[list[Array], list[Array] | None]:
    """Copies of each series' rows and regressors."""
    exog = None if panel.exog is None else panel.split(panel.exog.copy())
    return panel.split(panel.values.copy()), exog
