"""The smoothed forecast that a network's blocks and readout may correct."""

from dataclasses import dataclass
from typing import Any

from .._checks import Array
from .._kernels import features
from .block import HasKernel

NO_TREND = -1.0


@dataclass
class Baseline(HasKernel):
    """Additive Holt-Winters smoothing of each input, with any number of seasons."""

    periods: list[int]
    """Rising from 1, which is the level."""
    rates: list[float]
    """The share of an error that the profile of each period takes up."""
    trend_rate: float
    """The same for the trend. At 0 it is the mean of all changes."""
    errors: Array
    """Each input's usual one-step error, scaled. The blocks read errors in these units."""

    def _build_kernel(self) -> Any:
        smoother = features.Smoother(self.periods, self.rates, self.trend_rate)
        return features.Baseline(smoother, 1 / self.errors)

    def describe(self) -> dict[str, Any]:
        return {
            "level_rate": self.rates[0],
            "season_rates": dict(zip(self.periods[1:], self.rates[1:], strict=True)),
            "trend_rate": None if self.trend_rate == NO_TREND else self.trend_rate,
        }
