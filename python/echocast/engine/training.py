"""Feeding rows through a network into the training statistics."""

import numpy as np

from .._checks import Array
from ..sequences import Sequences
from .network import Moments, Network, OnProgress, inputs_of, outputs_of

_NO_SAMPLES = np.empty((0, 0))
_COPIED_ROWS = 4096  # enough that a short chunk stays in one piece


def feed(
    network: Network,
    pieces: list[Sequences],
    moments: Moments,
    states: Array,
    rows_fed: int,
    forgetting: float = 1,
    threads: int = 1,
    on_progress: OnProgress = None,
) -> tuple[Moments, Array, int]:
    """The moments, the states and the count of rows fed after consecutive pieces."""
    for piece in pieces:
        inputs = inputs_of(piece)
        job = moments, inputs, outputs_of(piece), states, rows_fed, forgetting, threads
        moments, after = network.learn(*job, on_progress, own_ridge=True)
        # Forecasts must start from the state of the rows as they are.
        states = network.kernel.advance(inputs, states, threads) if network.noise else after
        rows_fed += len(inputs[0][-1])
    return moments, states, rows_fed


def preceded_by(data: Sequences, row: Array, target: Array | None) -> list[Sequences]:
    """`data` with one row before it, in pieces that overlap by a row, so that little is copied."""
    lead = data.map(lambda own: [np.vstack([own[0][:1], own[0][:_COPIED_ROWS]], dtype=float)])
    lead.rows[0][0] = row
    if lead.targets and target is not None:
        lead.targets[0][0] = target
    return [lead, data.cut(_COPIED_ROWS - 1, None)] if len(data.rows[0]) > _COPIED_ROWS else [lead]


def last_samples(data: Sequences, states: Array) -> Array:
    """With y: each sequence's [state, last row, y]."""
    if not (targets := data.successors or (data.targets and [own[-1] for own in data.targets])):
        return _NO_SAMPLES
    return np.concatenate([states, [rows[-1] for rows in data.rows], targets], axis=1)
