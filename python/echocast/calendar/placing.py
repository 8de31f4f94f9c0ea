"""The dates of a history that has none, from rows that the model has seen with their dates."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._checks import Array
from ..frames.table import note
from ..sequences import Sequences
from .times import is_dated

MATCHED_ROWS = 32
_FEWEST_ROWS = 12  # fewer small counts could match by chance


def placed(history: Sequences, timeline: Any, last_rows: list[Array]) -> Sequences:
    """With dates, if each sequence holds the `last_rows` at `timeline` once; or else unchanged."""
    if is_dated(history.timeline) or not is_dated(timeline):
        return history
    steps = [_rows_after(*pair) for pair in zip(history.rows, last_rows, strict=True)]
    if any(len(own) != 1 for own in steps):
        return history
    return replace(history, timeline=timeline.moved(np.concatenate(steps)))


def warn_of_no_dates(consequence: str) -> None:
    note(
        f"history has no dates, and its rows do not tell them, so {consequence}; "
        "give it as a series or a frame with dates"
    )


def _rows_after(rows: Any, last: Array) -> Any:
    """For each place where `last` ends in `rows`, how many rows follow. Its start may be cut."""
    ends = np.arange(_FEWEST_ROWS - 1, len(rows))
    for back, row in enumerate(last[::-1][:MATCHED_ROWS]):
        ends = ends[(ends < back) | (rows[np.maximum(ends - back, 0)] == row).all(axis=1)]
    return len(rows) - 1 - ends
