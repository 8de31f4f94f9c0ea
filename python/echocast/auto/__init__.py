"""Forecasts of raw series and panels with nothing to tune. See docs/auto-forecaster.md."""

from .choice import Choice
from .forecaster import AutoForecaster

__all__ = ["AutoForecaster", "Choice"]
