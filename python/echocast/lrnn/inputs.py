"""Reads an LRNN's data and puts it in units of its own."""

from typing import Any, NamedTuple

import numpy as np

from .._checks import Array
from .._sequences import Sequences

_MIN_ROWS, _MOST_CHANNELS = 6, 4096


def read_training(name: str, data: Any) -> Sequences:
    sequences = Sequences.read(name, data, 1)
    if (rows := min(sequences.lengths)) < _MIN_ROWS:
        raise ValueError(f"{name} has {rows} sample(s), but at least {_MIN_ROWS} rows are needed")
    if sequences.channels > _MOST_CHANNELS:
        raise ValueError(
            f"{name} has {sequences.channels:,} channels; the limit is {_MOST_CHANNELS:,}"
        )
    sequences.arrays = [np.ascontiguousarray(each, dtype=float) for each in sequences.arrays]
    return sequences


def refuse_exog(exog: Any) -> None:
    if exog is not None:
        raise ValueError("LRNN takes no exog, as it runs without input; ESN and NGRC do")


class Units(NamedTuple):
    mean: Array
    scale: Array
    resolution: Array
    """The rounding of each channel's values, in the signal's units."""


def find_units(sequences: list[Array], centre: bool, shared: list[int]) -> Units:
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
    first = np.argmax(np.abs(rows) > spread * 0.618, axis=0)
    sign = np.where(rows[first, np.arange(len(peak))] < 0, -1, 1)
    scale = spread * unit
    resolution = np.where(scale > 0, peak * np.finfo(float).eps / 2, 0)
    if shared:
        scale[shared] = scale[shared].max()
    return Units(mean * unit, sign * np.where(scale > 0, scale, unit), resolution)


def chosen_channels(channels: Any, count: int) -> list[int]:
    if channels is None:
        return list(range(count))
    chosen = np.atleast_1d(channels)
    valid = chosen.ndim == 1 and chosen.dtype.kind in "iu" and chosen.size > 0
    if not (valid and ((chosen >= -count) & (chosen < count)).all()):
        raise ValueError(f"channels must be column numbers below {count}, got {channels!r}")
    return sorted({each % count for each in chosen.tolist()})
