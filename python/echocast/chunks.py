"""Dask arrays as `Sequences`, checked and summarised chunk by chunk on the workers."""

from typing import Any

import dask
import dask.array as da
import numpy as np
from dask import delayed

from . import _kernels
from ._checks import Array, as_numbers, is_dask
from ._kinds import repeated
from .sequences import Sequences, summarise

OPENING_ROWS = 1024
"""Enough of an array's first rows to hold any automatic washout."""


def as_rows(array: Any, name: str = "X") -> Any:
    """2-D, and chunked along time alone."""
    array = array if is_dask(array) else da.asarray(as_numbers(name, array))
    if array.ndim not in (1, 2):
        raise ValueError(f"a Dask array must be one sequence, but {name} has shape {array.shape}")
    if np.isnan(array.shape).any():
        array = array.copy().compute_chunk_sizes()
    if not array.size:
        raise ValueError(f"{name} is empty")
    array = array if array.ndim == 2 else array[:, None]
    return array.rechunk((tuple(filter(None, array.chunks[0])), -1))


def read(X: Any, y: Any, exog: Any) -> Sequences:
    rows = as_rows(X)
    data, name = Sequences([rows]), "exog" if y is None else "y"
    if y is not None or exog is not None:
        beside = as_rows(repeated(exog, len(rows)) if y is None else y, name)
        if len(beside) != len(rows):
            raise ValueError(f"{name} has {len(beside)} rows, but {len(rows)} are needed")
        setattr(data, "exog" if y is None else "targets", [beside.rechunk((rows.chunks[0], -1))])

    results = dask.compute(*map(delayed(_inspect), *chunks_of(data)))
    summaries, follows, firsts, lasts = zip(*results, strict=True)
    data.known_summary = _pooled(np.array(summaries), rows.chunks[0])
    if all(follows) and np.array_equal(firsts[1:], lasts[:-1]):
        data.targets, data.successors = None, [lasts[-1]]
        data.known_summary = data.known_summary[:, : data.channels]
    return data


def chunks_of(data: Sequences) -> tuple[list[Any], list[int]]:
    """A delayed `Sequences` for each chunk, and the index of its first row."""
    starts = np.cumsum([0, *data.rows[0].chunks[0]])[:-1].tolist()
    blocks = data.map(lambda own: list(own[0].to_delayed().ravel()))
    columns = [part or [None] * len(starts) for part in (blocks.rows, blocks.exog, blocks.targets)]
    return list(map(delayed(_chunk), *columns)), starts


def _chunk(*parts: Any) -> Sequences:
    rows, exog, targets = (
        None if part is None else [as_numbers("the chunk", part)] for part in parts
    )
    return Sequences(rows or [], exog, targets)


def _inspect(chunk: Sequences, start: int) -> tuple[Array, bool, Any, Any]:
    """The summary, whether y is the next row within the chunk, the first row and the last y."""
    parts = {"X": chunk.rows, "exog": chunk.exog, "y": chunk.targets}.items()
    summary = np.hstack([summarise(name, own, 1, start) for name, own in parts if own])
    if not chunk.targets:
        return summary, False, None, None
    (rows,), (targets,) = chunk.rows, chunk.targets
    return summary, _kernels.rows.is_next(rows, targets), rows[0], np.array(targets[-1], float)


def _pooled(summaries: Array, counts: tuple[int, ...]) -> Array:
    means, spreads, lows, highs = summaries.transpose(1, 0, 2)
    low, high = lows.min(axis=0), highs.max(axis=0)
    unit = np.where(high > low, high - low, 1)
    mean = low + np.average(means - low, axis=0, weights=counts)
    squares = (spreads / unit) ** 2 + ((means - mean) / unit) ** 2
    return np.array([mean, unit * np.sqrt(np.average(squares, axis=0, weights=counts)), low, high])
