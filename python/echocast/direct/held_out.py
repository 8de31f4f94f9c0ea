"""Forecasts of the last training rows by weights that have not seen them, and their errors."""

from typing import Any

import numpy as np

from .. import _kernels, intervals
from .._checks import Array
from .lags import Design, LagReadout, held_out_rows
from .member import Member


class Backtest:
    """A lag readout of all but the last rows of some numbered sequences."""

    def __init__(self, rows: dict[int, Array], scales: Any, design: Design, threads: int) -> None:
        self.rows, self.cuts = rows, {}
        for i, own in rows.items():
            held_out = held_out_rows(len(own), design.lags, design.steps)
            self.cuts[i] = len(own) - min(held_out, len(own) // 2)
        earlier = [own[: self.cuts[i]] for i, own in rows.items()]
        self.readout = LagReadout.fit(earlier, np.array(scales), design, threads)

    def errors(self, number: int, first: int, steps: int) -> tuple[Any, Array]:
        """The places of the rows forecast from origins from `first` on, and truth minus forecast.

        Both are (origins, steps, ...). Errors past the end are NaN.
        """
        rows = self.rows[number]
        origins = intervals.spread_origins(first, len(rows))
        ahead = origins[:, None] + np.arange(steps)
        places = np.minimum(ahead, len(rows) - 1)
        errors = rows[places] - self.readout.forecast_from(rows, origins, steps)
        return places, intervals.capped(errors, rows, ahead)


class HeldOutErrors:
    """Those on the members' tails. Its second fit is kept for later calls, but is not saved."""

    backtests: dict[bool, Backtest] | None = None
    """By whether they are of residuals."""

    def __getstate__(self) -> None:
        return None

    def quantiles(
        self,
        numbers: set[int],
        members: list[Member],
        designs: list[Design],
        horizon: int,
        probabilities: list[float],
        threads: int,
    ) -> dict[int, Array]:
        """Of truth minus forecast, after any link, as (probabilities, steps, channels)."""
        self.backtests = self.backtests or _backtests(members, designs, threads)
        quantiles = {}
        for i in numbers:
            backtest = self.backtests[bool(members[i].known)]
            rows, cut = backtest.rows[i], backtest.cuts[i]
            if len(rows) >= intervals.MIN_ROWS and backtest.readout.windows:
                _, errors = backtest.errors(i, cut, min(horizon, (len(rows) - cut + 1) // 2))
                job = errors, probabilities, horizon, len(rows) - cut
                quantiles[i] = _kernels.intervals.error_quantiles(*job)
            elif len(members) > 1:  # one series too short to calibrate must not lose the others
                quantiles[i] = np.full((len(probabilities), 1, 1), np.nan)
            else:
                needed = max(intervals.MIN_ROWS, 2 * sum(backtest.readout.design[:2]))
                raise ValueError(f"intervals need at least {needed} training rows, got {len(rows)}")
        return quantiles


def _backtests(members: list[Member], designs: list[Design], threads: int) -> dict[bool, Backtest]:
    parts: dict[bool, tuple[dict[int, Array], list[Any]]] = {}
    for i, member in enumerate(members):
        if not member.tail:
            raise ValueError(
                "intervals need the training rows, which a model lacks if it was saved with "
                "training=False"
            )
        rows, scales = parts.setdefault(bool(member.known), ({}, []))
        rows[i] = member.signals[-1].earlier().of(member.tail, threads)
        scales.append(member.signals[-1].scale)
    return {kind: Backtest(*own, designs[kind], threads) for kind, own in parts.items()}
