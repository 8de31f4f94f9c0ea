"""The scaling in which an LRNN works."""

from typing import NamedTuple

import numpy as np

from .._checks import Array

_SIZEABLE = 0.618  # of the spread; irrational, so that no tidy signal lies on it


class Scaling(NamedTuple):
    mean: Array
    scale: Array
    resolution: Array
    """The rounding of each channel's values, in the signal's units."""


def find_scaling(sequences: list[Array], centre: bool, shared: list[int]) -> Scaling:
    """Each channel's mean and RMS about it. The `shared` channels get one scale between them.

    The scale takes the sign of the first sizeable value, so that -x is scaled to the same rows.
    """
    rows = np.vstack(sequences) if len(sequences) > 1 else sequences[0]
    peak = np.abs(rows).max(axis=0)
    # A power of two keeps the squares in range and adds no rounding.
    unit = np.ldexp(1.0, np.frexp(peak)[1] - 1)
    rows = rows / unit
    mean = rows[0] + (rows - rows[0]).mean(axis=0) if centre else np.zeros_like(peak)
    rows -= mean
    spread = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
    first = np.argmax(np.abs(rows) > spread * _SIZEABLE, axis=0)
    sign = np.where(rows[first, np.arange(len(peak))] < 0, -1, 1)
    scale = spread * unit
    resolution = np.where(scale > 0, peak * np.finfo(float).eps / 2, 0)
    if shared:
        scale[shared] = scale[shared].max()
    return Scaling(mean * unit, sign * np.where(scale > 0, scale, unit), resolution)
