"""The general call of `learn_online`: reading its arguments, and starting from nothing."""

import copy
from typing import Any

import numpy as np

from .. import frames
from .._checks import Array, as_numbers, check_channels, check_real, is_auto, is_several
from .._kinds import is_frame, is_scalar
from .._runtime import thread_count
from ..engine import online
from ..position import Position
from ..schema import Schema, read_examples

_OPENING_ROWS = 100  # they fix the scaling; a fixed number, so that the calls' lengths do not
_RIDGE = 1e-3  # for "auto", as there are no rows to tune on
_DATED_ROWS = 3  # the fewest whose dates show a frequency


def learn(model: Any, X: Any, y: Any, forgetting: float) -> Any:
    forgetting = check_real("forgetting", forgetting, 0, 1, above=True)
    is_fitted = "_position" in vars(model) or model._partitions
    if is_fitted:
        model._single()
        channels = model.n_features_in_
    else:
        channels = model._opening[0].shape[1] if model._opening else 1
    if is_several(X):
        raise ValueError("learn_online takes one sequence; use partial_fit for several")
    if (row := _lone_row(X, channels)) is not None:
        (out,) = model.learn_online(row, None if y is None else _as_table("y", y), forgetting)
        return out
    return (_go_on if is_fitted else _start)(model, X, y, forgetting)


def _lone_row(X: Any, channels: int) -> Any:
    """X as a table, if it is one row that stands alone. Otherwise None."""
    if is_frame(X):
        is_row = channels > 1 and hasattr(X, "iloc") and X.ndim == 1
    else:
        is_row = is_scalar(X) or (channels > 1 and np.ndim(X) == 1 and len(X) > 0)
    return _as_table("X", X) if is_row else None


def _as_table(name: str, row: Any) -> Any:
    # A row of a pandas frame holds the column names in its index.
    return row.to_frame().T if hasattr(row, "iloc") else as_numbers(name, row)[None]


def _go_on(model: Any, X: Any, y: Any, forgetting: float) -> Array:
    schema, threads = model._schema, thread_count(model.n_jobs)
    if schema.regressors:
        raise ValueError("learn_online takes no exog; use partial_fit, or give y and put them in X")
    data = schema.read_examples(X, y, None, threads, model._appended)
    position, out = model._position, None
    if isinstance(position, online.Learning) and not data.successors:
        targets = data.targets and data.targets[0]
        out = position.learn_few(data.rows[0], targets, forgetting)
    if out is None:
        position, out = online.learn(position, data, forgetting, threads)
    model._move(position, len(out))
    return out[:, 0] if schema.is_flat(data) else out


def _start(model: Any, X: Any, y: Any, forgetting: float) -> Array:
    """Collects the opening rows, and fits a copy of the model on them, which learns the rest."""
    given, flat, layout = _read(X, y, thread_count(model.n_jobs))
    held = model._opening or [own[:0] for own in given]
    if len(held) != len(given):
        raise ValueError("y must be given in every call or in none")
    for name, old, new in zip("Xy", held, given, strict=False):
        check_channels(name, new.shape[1], old.shape[1], type(model).__name__)

    # Rows at rest show no scale, so the opening begins with the last of them.
    wanted = _OPENING_ROWS if model.input_stats is None else 1
    rows = [np.vstack(pair, dtype=float) for pair in zip(held, given, strict=True)]
    first = _rows_at_rest(rows[0]) - 1 if wanted > 1 else 0
    end = max(first + wanted, len(held[0]) + 1)
    opening = [own[first:end] for own in rows]
    twin = _fitted_copy(model, opening, forgetting)  # it checks the arguments, also in early calls
    network = twin._position.core.network

    last_values = np.vstack([np.zeros_like(rows[-1][:1]), rows[-1][:end][:-1]])
    out = np.clip(last_values[len(held[0]) :], *network.bounds[:, network.shown])
    if len(opening[0]) < wanted:
        model._opening = [own.copy() for own in opening]
        return out[:, 0] if flat else out

    if len(rows[0]) > end:
        rest = _go_on(twin, rows[0][end:], None if y is None else rows[1][end:], forgetting)
        out = np.vstack([out, rest])
    data, _ = read_examples(opening[0], None if y is None else opening[1], None, 1, True)
    model._adopt(twin._position, Schema.of(type(model).__name__, data, flat, X, y, None, layout))
    return out[:, 0] if flat else out


def _read(X: Any, y: Any, threads: int) -> tuple[list[Array], bool, Any]:
    """X and any y as arrays, whether the outputs are 1-D, and the layout of a frame."""
    if y is not None or not is_frame(X) or len(X) < _DATED_ROWS:
        data, flat = read_examples(X, y, None, threads, separate=True)
        return [*data.rows, *(data.targets or [])], flat, None
    table = frames.read(X, None, fill=False, lists=False)
    if table.layout.ids is not None or table.sequences.exog:
        raise ValueError("learn_online takes one series without regressors")
    table.report.warn()
    return table.sequences.rows, table.layout.kind != "wide", table.layout


def _rows_at_rest(rows: Array) -> int:
    """How many at the start equal the first."""
    moves = (rows != rows[0]).any(axis=1)
    return int(moves.argmax()) if moves.any() else len(rows)


def _fitted_copy(model: Any, opening: list[Array], forgetting: float) -> Any:
    twin, (X, y) = copy.copy(model), [*opening, None][:2]
    twin.ridge_alpha = _RIDGE if is_auto(model.ridge_alpha) else model.ridge_alpha
    data, flat = read_examples(X, y, None, 1, separate=True)
    core = twin._fit_core(data, 1, forgetting)
    core.readout.spreads = np.ones(core.network.kernel.size)
    schema = Schema.of(type(model).__name__, data, flat, X, y, None, None)
    twin._adopt(Position.after(core, data), schema)
    return twin
