"""The `score` of the models that have `predict`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from ._sequences import Sequences
from .engine.examples import read_beside


def one_step_score(predict: Callable[[Any], Any], rows: Sequences, y: Any, weights: Any) -> float:
    """R² of the predictions for `rows` against y or, without y, against the next rows."""
    if y is None:
        inputs, truth = [part[:-1] for part in rows.arrays], [part[1:] for part in rows.arrays]
    else:
        inputs, truth = rows.arrays, read_beside(rows, "y", y, 1).arrays
    outputs = predict(inputs) if rows.several else [predict(inputs[0])]
    return float(r2_score(np.concatenate(truth), np.concatenate(outputs), sample_weight=weights))
