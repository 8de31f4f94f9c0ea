"""Finds the chaotic series of a panel, and gives each a closed-loop ESN."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from .._kernels import auto as kernels
from ..core import Core, Fit
from ..intervals import rolling_errors
from ..sequences import Sequences
from .blends import Blends

_JUDGED_ROWS, _FITTED_ROWS, _ORIGINS = 5_000, 50_000, 8  # these bound the cost
NONLINEAR = 1.3  # the kernel's measure; noisy linear series stay below it
_NOISE_FREE = 1e-5  # of the variance; a finely sampled flow looks linear one step ahead


def closed_loops(blends: Blends, fit_esn: Fit, threads: int) -> dict[int, Core]:
    """Only series that the kernel found nonlinear, or all but free of noise, take the tests."""
    summaries, data, loops = blends.summaries, blends.training, {}
    suspect = (summaries["nonlinearity"] > NONLINEAR) | (summaries["noise"] < _NOISE_FREE)
    suspect &= summaries["kind"] > 0  # not constant
    is_long = np.array(data.lengths) >= kernels.chaos_rows
    for i in np.flatnonzero(suspect.any(axis=1) & is_long).tolist():
        series = data.select([i]).cut(-_FITTED_ROWS, None)
        with suppress(ValueError):  # a series that cannot be measured keeps its blend
            if _esn_wins(blends, i, series.cut(-_JUDGED_ROWS, None), fit_esn, threads):
                loops[i] = fit_esn(series, threads).keep_tail(series)
    return loops


def _esn_wins(blends: Blends, number: int, series: Sequences, fit_esn: Fit, threads: int) -> bool:
    """Whether the series is chaotic, and an ESN beats the blend on its last fifth."""
    from ..measures import lyapunov_exponent

    (rows,) = series.rows
    exponent = lyapunov_exponent(rows, n_jobs=threads)
    if exponent.verdict != "chaotic":
        return False
    seasons = [period for period in blends.summaries["periods"][number, 0].tolist() if period]
    # A sharp season can pass for chaos, so the trial runs through one, or for a Lyapunov time.
    horizon = min(round(max(1 / max(exponent.value, 1e-3), 2, *seasons[:1])), len(rows) // 10)
    split, spread = len(rows) - len(rows) // 5, rows.std(axis=0)
    origins = np.linspace(split, len(rows) - horizon, _ORIGINS).astype(int)

    def error(core: Core) -> float:
        errors = rolling_errors(core, series, origins, horizon, split, threads)
        return float(np.mean(np.abs(errors) / np.where(spread > 0, spread, 1)))

    settings = replace(
        blends.settings, periods=seasons, detect=False, reservoirs=False, others=True
    )
    past = series.cut(None, split)
    return error(fit_esn(past, threads)) < error(Blends.fit(settings, past, threads))
