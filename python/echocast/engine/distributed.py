"""Training and predicting on Dask arrays.

Every chunk is worked on at once, from a state warmed up on the rows before it. A chain of small
tasks then checks each seam against the true end state of the chunk before, and does a chunk again
only if they disagree. Scheduling, retries and data movement are Dask's.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask import delayed

from .. import _kernels
from .._checks import Array
from ..chunks import chunks_of
from ..sequences import Sequences, joined, summarise
from .network import Affine, Moments, Network, inputs_of
from .training import feed, preceded_by

_FAN_IN = 4  # sets of statistics merged by one task, which holds them all in memory

Work = Callable[[Network, Sequences, Sequences, int, Array], tuple[Any, Array]]
"""(network, the row before, chunk, its first row's index, the state before the row before)
to (result, the state before the chunk's last row)."""


def train(network: Network, data: Sequences, empty: Moments) -> tuple[Moments, Array]:
    """The moments, and the state before the last row."""
    work = partial(_train_chunk, factored=empty.factored)
    parts, end = _each_chunk(network, data, network.start_states(1), work)
    while len(parts) > 1:
        parts = [delayed(_merged)(parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    return dask.compute(parts[0], end)


def predict(network: Network, weights: Affine, rows: Any, state: Array) -> Any:
    """Lazy outputs for `rows`, from the state before them."""
    work = partial(_predict_chunk, weights=weights)
    results, _ = _each_chunk(network, Sequences([rows]), state, work)
    columns, pairs = len(weights[1][network.shown]), zip(results, rows.chunks[0], strict=True)
    return da.concatenate([da.from_delayed(own, (count, columns), float) for own, count in pairs])


def _each_chunk(network: Network, data: Sequences, state: Any, work: Work) -> tuple[list[Any], Any]:
    """The result of `work` on each chunk, as if from the true state, and the end state."""
    chunks, starts = chunks_of(data)
    memory, shared = network.kernel.memory, delayed(network, traverse=False)
    task = delayed(work, traverse=False)
    guesses = memory < _kernels.features.never_forgets
    reach = 2 * memory + 1 if guesses else 1

    results = []
    for index, start in enumerate(starts):
        first = max(0, int(np.searchsorted(starts, start - reach, "right")) - 1)
        lead = [delayed(Sequences.last)(chunk, reach) for chunk in chunks[first:index]]
        job = (task, shared, lead, chunks[index], start)
        guess = delayed(_guess)(*job) if guesses and index else None
        result, state = delayed(_settle, nout=2)(*job, state, guess)
        results.append(result)
    return results, state


def _guess(work: Work, network: Network, lead: list[Any], chunk: Sequences, start: int) -> Any:
    before = joined(lead)
    state = network.kernel.advance(inputs_of(before), network.start_states(1), 1)
    return state, work(network, before.cut(-1, None), chunk, start, state)


def _settle(
    work: Work, network: Network, lead: list[Any], chunk: Any, start: int, state: Array, guess: Any
) -> tuple[Any, Array]:
    if guess and _kernels.engine.seam_holds(guess[0][0], state[0], network.single):
        return guess[1]
    return work(network, (lead[-1] if lead else chunk.cut(0, 0)).cut(-1, None), chunk, start, state)


def _train_chunk(
    network: Network, before: Sequences, chunk: Sequences, start: int, state: Array, factored: bool
) -> tuple[Moments, Array]:
    pieces = [chunk]
    if start:
        target = before.targets[0][0] if before.targets else None
        pieces = preceded_by(chunk, before.rows[0][0], target)
    return feed(network, pieces, Moments(factored), state, max(0, start - 1))[:2]


def _predict_chunk(
    network: Network, before: Sequences, chunk: Sequences, start: int, state: Array, weights: Affine
) -> tuple[Array, Array]:
    (rows,), kernel = chunk.rows, network.kernel
    summarise("X", [rows], 1, start)
    state = kernel.advance([before.rows], state, 1)
    outputs, state = kernel.predict(weights, [[rows[:-1]]], state, 1, None)
    last, _ = kernel.predict(weights, [[rows[-1:]]], state, 1, None)
    return np.concatenate([outputs, last]), state


def _merged(pieces: list[Any]) -> Moments:
    return Moments(*reduce(_kernels.readout.merged, pieces))
