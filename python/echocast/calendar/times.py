"""The times of the rows of a panel whose series differ in length."""

from typing import Any

import numpy as np


def is_dated(timeline: Any) -> bool:
    return timeline is not None and timeline.has_calendar


def rows_of(timeline: Any, lengths: Any) -> tuple[Any, Any, Any]:
    """A timeline with an entry for each row, the steps from its end to that row, and `ends`.

    The rows of series i are those that stop before `ends[i]`. Series that end together share them.
    """
    _, firsts, groups = np.unique(timeline.last, return_index=True, return_inverse=True)
    longest = np.ones(len(firsts), int)
    np.maximum.at(longest, groups, lengths)
    ends = np.cumsum(longest)
    steps = np.arange(1, ends[-1] + 1) - np.repeat(ends, longest)
    return timeline.select(np.repeat(firsts, longest)), steps[:, None], ends[groups]
