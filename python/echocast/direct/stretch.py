"""Consecutive rows of one series, beside what is known about them in advance."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..sequences import Sequences


@dataclass(slots=True)
class Stretch:
    rows: Any
    """(rows, channels)."""
    exog: Any = None
    """(rows, regressors), if there are any."""
    days: Any = None
    """(rows,), if they are dated: what local clocks show, in days since 1970."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> "Stretch":
        return Stretch(*(None if own is None else own[part] for own in self.arrays))

    @property
    def arrays(self) -> list[Any]:
        return [self.rows, self.exog, self.days]

    def last(self, count: int) -> "Stretch":
        """A copy of the last rows, in memory and in float64."""
        return Stretch(*(None if a is None else np.array(a[-count:], float) for a in self.arrays))

    def followed_by(self, later: "Stretch") -> "Stretch":
        return joined([self, later])


def joined(stretches: list[Stretch]) -> Stretch:
    """End to end, with the arrays that all of them have."""
    groups = zip(*(own.arrays for own in stretches), strict=True)
    return Stretch(
        *(None if any(a is None for a in own) else np.concatenate(own) for own in groups)
    )


def stretches_of(data: Sequences, most: int | None = None) -> list[Stretch]:
    """Each sequence, or its `most` last rows, without the regressors that lie past its end."""
    stretches = []
    for i, rows in enumerate(data.rows):
        first = max(0, len(rows) - (most or len(rows)))
        exog = data.exog[i][first : len(rows)] if data.exog else None
        days = data.timeline and local_days(data.timeline, i, np.arange(first - len(rows), 0) + 1)
        stretches.append(Stretch(rows[first:], exog, days))
    return stretches


def local_days(timeline: Any, series: int, steps: Any) -> Any:
    """The days of the rows that lie `steps` after the last of a series; None without dates."""
    if timeline is None or not timeline.has_calendar:
        return None
    return timeline.select([series]).local_days(steps)[0] if len(steps) else np.empty(0)
