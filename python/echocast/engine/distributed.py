"""Fitting and predicting on Dask arrays.

Every chunk is worked on at once, from a state warmed up on the rows before it. A chain of small
tasks then checks each seam against the true end state of the chunk before, and does a chunk again
only if they disagree. Scheduling, retries and data movement are Dask's.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask import delayed

from .. import _kernels
from .._checks import Array, as_numbers, is_dask
from .._sequences import summarise
from . import training
from .examples import Examples
from .moments import Moments, merged
from .network import Data, Fit, Network
from .training import Training

_SAMPLE_ROWS = 10_000
_FAN_IN = 4

Work = Callable[[Network, Data, Data, int, Array], tuple[Any, Array]]
"""(network, the row before, chunk, its first row's index, the state before the row before)
to (result, the state before the chunk's last row)."""


@dataclass
class ChunkedExamples(Examples):
    """`data` is a sample from the end, to tune on. `chunks` holds the whole Dask arrays."""

    chunks: Data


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


def read(X: Any, y: Any, exog: Any) -> ChunkedExamples:
    rows = as_rows(X)
    beside = {
        name: as_rows(other, name)
        for name, other in [("y", y), ("exog", exog)]
        if other is not None
    }
    for name, other in beside.items():
        if len(other) != len(rows):
            raise ValueError(f"{name} has {len(other)} rows, but {len(rows)} are needed")
    arrays = {"X": rows} | {
        name: other.rechunk((rows.chunks[0], -1)) for name, other in beside.items()
    }

    starts = np.cumsum([0, *rows.chunks[0]]).tolist()
    blocks = {name: _blocks(array) for name, array in arrays.items()}
    parts = {
        name: list(map(partial(delayed(_summarise), name), own, starts))
        for name, own in blocks.items()
    }
    follows = [
        delayed(_follows)(*pair) for pair in zip(blocks["X"], blocks.get("y", []), strict=False)
    ]
    parts, follows, tails = dask.compute(
        parts, follows, {name: array[-_SAMPLE_ROWS:] for name, array in arrays.items()}
    )
    summary = {name: _pooled(np.array(own), rows.chunks[0]) for name, own in parts.items()}

    seams = pairwise(follows)
    separate = not all(own[0] for own in follows) or any(
        not np.array_equal(a[2], b[1]) for a, b in seams
    )
    sample = Examples.read(tails["X"], tails.get("y"), tails.get("exog"), 1, separate)
    chunks = Data(
        [rows], [arrays["exog"]] if exog is not None else None, [arrays["y"]] if separate else None
    )
    inputs = np.hstack([summary[name] for name in ("X", "exog") if name in summary])
    outputs = np.hstack([summary["X"], summary["y"]]) if separate else summary["X"]
    flat = np.ndim(X if y is None else y) == 1
    return ChunkedExamples(
        sample.data, sample.last_targets, inputs, outputs, [len(rows)], False, flat, chunks
    )


def train(network: Network, examples: Examples, chunks: Data, factored: bool) -> Training:
    work = partial(_train_chunk, factored=factored)
    parts, end = _each_chunk(network, chunks, network.zero_states(1)[0], work)
    while len(parts) > 1:
        parts = [delayed(merged)(parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    opening = chunks.rows[0][: min(64, examples.lengths[0] - len(examples.data.rows[0]))]
    moments, state, opening = dask.compute(parts[0], end, opening)

    (rows,) = examples.data.rows
    recent, heads = training.ends([np.vstack([opening, rows])], None)
    samples = np.hstack([state, rows[-1], *examples.last_targets])[None][
        : len(examples.last_targets)
    ]
    return Training(
        moments, state, recent, heads, samples, examples.lengths[0] - 1, examples.outputs[2:]
    )


def predict(network: Network, fit: Fit, rows: Any, state: Array) -> Any:
    """Lazy outputs for `rows`, from the state before them."""
    results, _ = _each_chunk(network, Data([rows]), state, partial(_predict_chunk, fit=fit))
    columns = len(fit[1][network.shown])
    pairs = zip(results, rows.chunks[0], strict=True)
    return da.concatenate(
        [da.from_delayed(result, (count, columns), float) for result, count in pairs]
    )


def _each_chunk(network: Network, arrays: Data, state: Array, work: Work) -> tuple[list[Any], Any]:
    """The result of `work` on each chunk, as if from the true state, and the end state."""
    starts = np.cumsum([0, *arrays.rows[0].chunks[0]]).tolist()
    blocks = arrays.map(lambda own: _blocks(own[0]))
    columns = [part or [None] * len(blocks.rows) for part in blocks.parts()]
    chunks = list(map(delayed(_chunk), *columns))
    memory, shared = network.kernel.memory, delayed(network, traverse=False)
    task = delayed(work, traverse=False)
    guesses = memory < _kernels.features.never_forgets
    reach = 2 * memory + 1 if guesses else 1

    results = []
    for index, start in enumerate(starts[:-1]):
        first = max(0, int(np.searchsorted(starts, start - reach, "right")) - 1)
        lead = [delayed(_tail)(chunk, reach) for chunk in chunks[first:index]]
        job = (task, shared, lead, chunks[index], start)
        guess = delayed(_guess)(*job) if guesses and index else None
        result, state = delayed(_settle, nout=2)(*job, state, guess)
        results.append(result)
    return results, state


def _guess(work: Work, network: Network, lead: list[Data], chunk: Data, start: int) -> Any:
    before = _stacked(lead)
    state = network.advance(before.inputs(), network.zero_states(1), 1)[0]
    return state, work(network, before.cut(-1, None), chunk, start, state)


def _settle(
    work: Work,
    network: Network,
    lead: list[Data],
    chunk: Data,
    start: int,
    state: Array,
    guess: Any,
) -> tuple[Any, Array]:
    if guess and _kernels.engine.seam_holds(guess[0], state):
        return guess[1]
    return work(network, (lead[-1] if lead else chunk.cut(0, 0)).cut(-1, None), chunk, start, state)


def _train_chunk(
    network: Network, before: Data, chunk: Data, start: int, state: Array, factored: bool
) -> tuple[Moments, Array]:
    pieces = (
        training.joined(chunk, before.rows[0][0], before.targets[0][0] if before.targets else None)
        if start
        else [chunk]
    )
    moments, states, _ = training.feed(
        network, pieces, Moments.none(factored), state[None], max(0, start - 1), 1, 1, None
    )
    return moments, states[0]


def _predict_chunk(
    network: Network, before: Data, chunk: Data, start: int, state: Array, fit: Fit
) -> tuple[Array, Array]:
    (rows,) = chunk.rows
    _summarise("X", rows, start)
    states = network.advance([before.rows], state[None], 1)
    outputs, states = network.predict(fit, [[rows[:-1]]], states, 1)
    last, _ = network.predict(fit, [[rows[-1:]]], states, 1)
    return np.concatenate([outputs, last]), states[0]


def _blocks(array: Any) -> list[Any]:
    return list(array.to_delayed().ravel())


def _chunk(*parts: Any) -> Data:
    rows, *others = (None if part is None else [as_numbers("the chunk", part)] for part in parts)
    return Data(rows or [], *others)


def _tail(chunk: Data, rows: int) -> Data:
    return chunk.map(lambda own: [own[0][-rows:].copy()])


def _stacked(pieces: list[Data]) -> Data:
    parts = zip(*(piece.parts() for piece in pieces), strict=True)
    return Data(*(part[0] and [np.concatenate([own[0] for own in part])] for part in parts))


def _summarise(name: str, block: Any, start: int) -> Array:
    return summarise(name, [as_numbers(name, block)], 1, start)


def _follows(rows: Any, targets: Any) -> tuple[bool, Any, Any]:
    return (
        _kernels.rows.is_next(as_numbers("X", rows), as_numbers("y", targets)),
        rows[0],
        targets[-1],
    )


def _pooled(summaries: Array, counts: tuple[int, ...]) -> Array:
    means, spreads, lows, highs = summaries.transpose(1, 0, 2)
    low, high = lows.min(axis=0), highs.max(axis=0)
    unit = np.where(high > low, high - low, 1)
    mean = low + np.average(means - low, axis=0, weights=counts)
    squares = (spreads / unit) ** 2 + ((means - mean) / unit) ** 2
    return np.array([mean, unit * np.sqrt(np.average(squares, axis=0, weights=counts)), low, high])
