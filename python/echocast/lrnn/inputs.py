"""Reads an LRNN's data and puts it in units of its own."""

from typing import Any, NamedTuple

import numpy as np

from .._checks import Array, as_series, is_several

_MOST_CHANNELS = 4096


def as_sequences(name: str, data: Any, min_rows: int = 1) -> tuple[list[Array], bool]:
    """The sequences in `data`, and whether it was one 1-D series."""
    if not is_several(data):
        sequences, flat = [as_series(name, data, min_rows)], np.asarray(data).ndim == 1
    else:
        sequences = [as_series(f"{name}[{i}]", each, min_rows) for i, each in enumerate(data)]
        flat = False
    widths = sorted({each.shape[1] for each in sequences})
    if len(widths) != 1:
        raise ValueError(f"{name} needs sequences with one number of channels, got {widths}")
    if widths[0] > _MOST_CHANNELS:
        raise ValueError(f"{name} has {widths[0]:,} channels; the limit is {_MOST_CHANNELS:,}")
    return sequences, flat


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
