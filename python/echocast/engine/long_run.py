"""Whether a long run still behaves like the data."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._checks import Array
from ..metrics import statistics_gap, statistics_of
from .stability import report

WINDOW = 2000
"""The last rows of a run, by which it is judged."""
_PIECES, _SLACK = 6, 1.5  # a run may lie this much further off than pieces of the data do
_LEAST_GAP = 0.4  # sound runs of Lorenz-63, which lingers on one wing, come near this


class LongRun(NamedTuple):
    """The statistics of the data, and how far from them a window of a run may lie."""

    quantiles: Array
    spectrum: Array
    tolerance: float

    @classmethod
    def of(cls, rows: Array) -> Self:
        whole, size = statistics_of(rows), min(WINDOW, len(rows) // 2)
        starts = np.linspace(0, len(rows) - size, _PIECES).astype(int)
        gaps = statistics_gap(whole, statistics_of(np.array([rows[i : i + size] for i in starts])))
        return cls(*whole, max(_LEAST_GAP, _SLACK * float(gaps.max())))

    def is_lost(self, runs: Array) -> NDArray[np.bool_]:
        """Marks the runs of (runs, steps, channels) that end unlike the data."""
        with np.errstate(all="ignore"):
            gaps = statistics_gap((self.quantiles, self.spectrum), statistics_of(runs[:, -WINDOW:]))
        return ~(gaps <= self.tolerance)

    def check(self, forecasts: Array) -> None:
        """Reports a long forecast that ends unlike the data."""
        if forecasts.shape[1] >= 2 * WINDOW and (is_lost := self.is_lost(forecasts)).any():
            fault = "loses the data's long-run statistics; try more rows or another random_state"
            report(forecasts, int(is_lost.argmax()), fault)
