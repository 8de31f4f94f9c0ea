"""Finds the chaotic series of a panel, and gives each a closed-loop ESN."""

from typing import Any

import numpy as np

from .. import frames
from .._core import auto as kernel

_JUDGED_ROWS, _FITTED_ROWS = 5_000, 50_000


def fit_closed_loops(
    panel: frames.Panel, summaries: Any, random_state: int | None, n_jobs: int | None
) -> dict[str, Any]:
    """An `ESN` over all channels of each chaotic series, by the series' number as text.

    Only series that the kernel found nonlinear, or all but free of noise, are put to the dearer
    test of `measures.lyapunov_exponent`.
    """
    suspect = (summaries["nonlinearity"] > 1.3) | (summaries["noise"] < 1e-5)
    suspect &= summaries["kind"] > 0  # not constant
    loops = {}
    for i in np.flatnonzero(suspect.any(axis=1) & (np.diff(panel.offsets) >= kernel.chaos_rows)):
        from ..measures import lyapunov_exponent
        from ..models import ESN

        rows = slice(
            max(panel.offsets[i], panel.offsets[i + 1] - _FITTED_ROWS), panel.offsets[i + 1]
        )
        series, exog = panel.values[rows], None if panel.exog is None else panel.exog[rows]
        try:
            if lyapunov_exponent(series[-_JUDGED_ROWS:], n_jobs=n_jobs).verdict == "chaotic":
                model = ESN(random_state=random_state, n_jobs=n_jobs, progress=False)
                loops[str(i)] = model.fit(series, exog=exog)
        except ValueError:
            continue  # a series that cannot be measured keeps its blend
    return loops
