"""The general call of `learn_online`: reading its arguments, and starting from nothing."""

import copy
from typing import Any

import numpy as np

from .._checks import Array, check_channels, check_real, is_auto, is_several
from .._kinds import is_frame, is_scalar
from .._runtime import thread_count
from ..engine import online
from ..position import Position
from ..schema import Schema, read_examples

_OPENING_ROWS = 100  # they fix the scaling; a fixed number, so that the calls' lengths do not
_RIDGE = 1e-3  # for "auto", as there are no rows to tune on


def learn(model: Any, X: Any, y: Any, forgetting: float) -> Any:
    forgetting = check_real("forgetting", forgetting, 0, 1, above=True)
    is_fitted = "_position" in vars(model) or model._partitions
    if is_fitted:
        model._single()
        channels = model.n_features_in_
    else:
        channels = model._opening[0].shape[1] if "_opening" in vars(model) else 1
    if is_scalar(X) or (channels > 1 and not is_frame(X) and np.ndim(X) == 1):
        return model.learn_online(np.array([X]), None if y is None else np.array([y]), forgetting)[
            0
        ]
    if is_several(X):
        raise ValueError("learn_online takes one sequence; use partial_fit for several")
    return (_go_on if is_fitted else _start)(model, X, y, forgetting)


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
    data, flat = read_examples(X, y, None, thread_count(model.n_jobs), separate=True)
    given = [*data.rows, *(data.targets or [])]
    held = vars(model).get("_opening") or [own[:0] for own in given]
    if len(held) != len(given):
        raise ValueError("y must be given in every call or in none")
    for name, old, new in zip("Xy", held, given, strict=False):
        check_channels(name, new.shape[1], old.shape[1], type(model).__name__)
    wanted = _OPENING_ROWS if model.input_stats is None else 1
    count = max(wanted - len(held[0]), 1)
    opening = [
        np.vstack([old, new[:count]], dtype=float) for old, new in zip(held, given, strict=True)
    ]
    out = np.vstack([np.zeros_like(opening[-1][:1]), opening[-1][:-1]])[len(held[0]) :]

    twin = copy.copy(model)
    twin.ridge_alpha = _RIDGE if is_auto(model.ridge_alpha) else model.ridge_alpha
    first, _ = read_examples(opening[0], opening[1] if y is not None else None, None, 1, True)
    core = twin._fit_core(first, 1, forgetting)  # it checks the arguments, also in early calls
    out = np.clip(out, *core.network.bounds[:, core.network.shown])
    if len(opening[0]) < wanted:
        model._opening = opening
        return out[:, 0] if flat else out

    core.readout.spreads = np.ones(core.network.kernel.size)
    twin._schema = Schema.of(type(model).__name__, first, flat, X, y, None, None)
    twin._position, twin._appended = Position.after(core, first), 0
    twin.n_features_in_ = data.channels
    if twin._schema.x_names:
        twin.feature_names_in_ = np.array(twin._schema.x_names, object)
    if len(given[0]) > count:
        rest = _go_on(twin, given[0][count:], None if y is None else given[1][count:], forgetting)
        out = np.vstack([out, rest.reshape(len(rest), -1)])
    vars(model).update(vars(twin), ridge_alpha=model.ridge_alpha)
    vars(model).pop("_opening", None)
    return out[:, 0] if flat else out
