"""Sequences and labels, in the forms that a classifier takes."""

from contextlib import suppress
from typing import Any

import numpy as np

from .._checks import as_numbers, warn
from .._kinds import is_frame, is_panel
from ..schema import check_time_order
from ..sequences import Sequences

TRANSPOSE = (
    "each sequence must be (rows, channels), with time first. For aeon's and sktime's order, "
    "(cases, channels, time), pass [x.T for x in X]"
)


def unpacked(X: Any) -> Any:
    """X, or a list if it is an array or a series whose items are sequences."""
    if is_panel(X):
        raise ValueError("X is a panel; pass a list that holds the values of each unique_id")
    if len(getattr(X, "shape", ())) == 1 and len(items := np.asarray(X)) and items.dtype == object:
        return list(items)
    return X


def read_sequences(X: Any, threads: int) -> Sequences:
    """A list of sequences, a 3-D array, or a "table", which has a series in each row."""
    if isinstance(X, list | tuple) and X and np.ndim(X[0]):
        return Sequences.read("X", _as_tables(X), threads)
    array = as_numbers("X", X)
    if array.ndim not in (2, 3):
        raise ValueError(
            f"X must hold several sequences, but has shape {array.shape}. Reshape your data to "
            "(sequences, rows) or (sequences, rows, channels), or pass [X] for one sequence"
        )
    if array.ndim == 3:
        return Sequences.read("X", array, threads)
    if not array.shape[1]:  # in scikit-learn's words
        raise ValueError(
            f"X has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required."
        )
    data = Sequences.read("X", array[:, :, None], threads)
    data.form = "table"
    return data


def _as_tables(X: Any) -> list[Any]:
    tables: list[Any] = []
    for index, given in enumerate(X):
        if is_frame(given):
            check_time_order(given)
        array = as_numbers(name := f"sequence {index} of X", given)
        if array.ndim not in (1, 2):
            raise ValueError(f"{name} must be (rows,) or (rows, channels), got {array.shape}")
        tables.append(array if array.ndim == 2 else array[:, None])
        if (own := tables[-1].shape[1]) != (first := tables[0].shape[1]):
            hint = f"; {TRANSPOSE}" if len(array) == len(tables[0]) else ""
            raise ValueError(f"{name} has {own} channels, but the first has {first}{hint}")
    return tables


def check_axes(data: Sequences) -> None:
    """Objects to training sequences that seem to have their time along the columns."""
    first = data.rows[0]
    if len(first) >= data.channels or len(set(data.lengths)) > 1:
        return
    shapes = f"the sequences of X have shape {first.shape}"
    if len(first) == 1:
        raise ValueError(f"{shapes}, so none has a second row; {TRANSPOSE}")
    if np.abs(np.diff(first, axis=1)).mean() < np.abs(np.diff(first, axis=0)).mean():
        warn(f"{shapes}, and change less from column to column; {TRANSPOSE}", UserWarning)


def encode_labels(labels: Any) -> tuple[Any, Any]:
    """The classes, sorted if they have an order, and each label's place among them."""
    for index, label in enumerate(labels.tolist()):
        if label is None or not isinstance(same := label == label, bool | np.bool_) or not same:
            raise ValueError(f"the label of sequence {index} is missing: y contains {label}")
    if labels.dtype.kind in "fc" and not (np.isfinite(labels) & (labels == labels.round())).all():
        raise ValueError("Unknown label type: continuous. y must hold classes, not measurements")
    if labels.dtype != object:
        return np.unique(labels, return_inverse=True)
    classes = list(dict.fromkeys(labels))
    with suppress(TypeError):
        classes = sorted(classes)
    places = {label: place for place, label in enumerate(classes)}
    return np.fromiter(classes, object), np.array([places[label] for label in labels])
