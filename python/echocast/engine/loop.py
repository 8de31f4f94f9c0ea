"""The closed loop of a trained network, and the rescue of runs that slip."""

from typing import Any

import numpy as np

from .._checks import Array
from ..divergence import explodes, fence_of, is_astray, is_stuck, touches
from .network import Network
from .training import Training

_SLIDE_STEPS = 16  # a loop starts to slip some steps before it reaches the fence
_CALM_ROWS = 32


def closed_loop(
    network: Network,
    training: Training,
    states: Array,
    rows: Array,
    exog: Any,
    steps: int,
    threads: int,
    pasts: list[Any] | None = None,
) -> Array:
    """The outputs, (origins, steps, outputs).

    A run that slips is handed to a blunt readout from a little before it reaches the fence.
    `pasts` are the sequences that end in `rows`, unless those are the model's own.
    """
    fit, fence = training.loop_fit(network, threads), training.fence(network)
    outputs = network.generate([fit], states, rows, exog, steps, threads, fence)[0]
    if fence is not None:
        slips = touches(outputs, fence).any(axis=1)
    elif network.stationary and is_astray(outputs, training.extent).any():
        fence = fence_of(training.extent)
        # Nothing is known of what follows rows outside the fence.
        slips = [
            explodes(run, fence) and not touches(past[-_CALM_ROWS:], fence).any()
            for run, past in zip(outputs, pasts or [training.recent], strict=True)
        ]
    else:
        return outputs
    if not len(slipped := np.flatnonzero(slips)):
        return outputs

    kept = np.maximum(touches(outputs[slipped], fence).argmax(axis=1) - _SLIDE_STEPS, 0)
    fed = [np.vstack([rows[i], outputs[i, :count]]) for i, count in zip(slipped, kept, strict=True)]
    states = network.advance([[own[:-1] for own in fed]], states[slipped], threads)
    blunt, last = training.blunt_fit(network, 0.1, threads), np.array([own[-1] for own in fed])
    (rests,) = network.generate([blunt], states, last, None, steps - kept.min(), threads, fence)
    for i, count, rest in zip(slipped, kept, rests, strict=True):
        # A free run that cannot be brought back stays as it is, and is reported.
        if network.fenced or not is_stuck(rest[: steps - count], fence).any():
            outputs[i, count:] = rest[: steps - count]
    return outputs
