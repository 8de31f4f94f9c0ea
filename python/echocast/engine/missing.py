"""Stepping over missing values along a model's own predictions."""

from typing import Any

import numpy as np

from .. import _kernels
from .._checks import Array
from ..sequences import Sequences
from . import stability


def from_first_value(history: Sequences) -> Sequences:
    """Without the leading rows of which nothing is known."""
    firsts = []
    for rows in history.rows:
        if (is_empty := np.isnan(rows).all(axis=1)).all():
            raise ValueError("history has no values, or holds a sequence that has none")
        firsts.append(int(is_empty.argmin()))
    return history.map(lambda arrays: [own[at:] for own, at in zip(arrays, firsts, strict=True)])


def filled_history(engine: Any, history: Sequences, threads: int) -> Sequences:
    """Nothing predicts a first row, so there a channel takes its next value, or else its mean."""
    history, network, filled = from_first_value(history), engine.network, []
    centre, (state,) = network.input_scaling[0, : network.channels], network.start_states(1)
    for i, given in enumerate(history.rows):
        rows = np.array(given, float)
        firsts = rows[np.isnan(rows).argmin(axis=0), np.arange(network.channels)]
        rows[0] = np.where(np.isnan(firsts), centre, firsts)
        exog = history.exog and history.exog[i][1:]
        filled.append(_filled(engine, state, rows, exog, False, threads))
    return Sequences(filled, history.exog)


def filled_rows(engine: Any, data: Sequences, threads: int) -> Sequences:
    """One sequence that follows where the engine stands."""
    rows, exog = np.vstack([engine.last_rows, *data.rows]), data.exog and data.exog[0]
    return Sequences([_filled(engine, engine.states[0], rows, exog, True, threads)[1:]], data.exog)


def _filled(
    engine: Any, state: Array, rows: Array, exog: Any, settled: bool, threads: int
) -> Array:
    """`state` is that before the first row, and `exog` starts with the regressors of the second."""
    if not (is_missing := np.isnan(rows)).any():
        return rows
    network, readout = engine.network, engine.readout
    weights, intercept = engine.weights("loop", threads)
    tolerance = readout.tolerance("loop", network, threads)
    # Fallbacks mend the outputs that are shown, which with a separate y are not the rows.
    fallbacks = None if network.has_targets else engine.fallbacks(network.washout, threads)
    regressors = np.empty((len(rows), 0)) if exog is None else exog
    filled = _kernels.kalman.fill_missing(
        network.kernel, weights, intercept, fallbacks, tolerance, settled, state, rows, regressors
    )
    extent = engine.extent[:, : network.channels]
    stability.check_range(filled[None], np.vstack([extent, np.where(is_missing, extent[0], rows)]))
    return filled
