"""Fields in Dask arrays. Each chunk needs only the few rows before it, so all run at once."""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

import dask.array as da
import numpy as np
from dask import delayed

from .._checks import Array, as_numbers


def over_chunks(
    work: Callable[[Array, int], Any], merge: Callable[[Any, Any], Any], rows: Any, context: int
) -> Any:
    """The merged results of work(chunk after its `context` rows, index of the first of those)."""
    edges = np.unique(np.cumsum([0, *rows.chunks[0]]).clip(context)).tolist()
    task, numbers = delayed(work, traverse=False), delayed(as_numbers)
    parts = [
        task(numbers("X", rows[start - context : end]), start - context)
        for start, end in pairwise(edges)
    ]
    return reduce(delayed(merge), parts).compute()


def predict(work: Callable[[Array], Array], before: Array, rows: Any) -> Any:
    """Lazy outputs for `rows`, where `work` gives none for the rows `before` a chunk."""
    joined, edges = da.concatenate([before, rows]), np.cumsum([0, *rows.chunks[0]]).tolist()
    task = delayed(work, traverse=False)
    return da.concatenate(
        [
            da.from_delayed(task(joined[start : end + len(before)]), rows[start:end].shape, float)
            for start, end in pairwise(edges)
        ]
    )
