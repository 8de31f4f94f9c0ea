"""Panels in the form that the kernel takes."""

from typing import Any

import numpy as np

from .. import frames
from .._checks import Array, check_size
from ..frames.timeline import Ints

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


def by_channel(panel: frames.Panel) -> tuple[Array, Ints, Array]:
    """A copy in which each channel is a series: all series' first channel, then their second..."""
    rows, channels = panel.values.shape
    starts = panel.offsets[:-1] + rows * np.arange(channels)[:, None]
    exog = np.empty((rows, 0)) if panel.exog is None else panel.exog
    check_size("a copy of exog for each channel", exog.size * channels)
    return (
        panel.values.flatten("F"),
        np.append(starts, rows * channels),
        np.tile(exog, (channels, 1)),
    )
