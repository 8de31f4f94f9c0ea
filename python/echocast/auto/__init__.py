"""The core of `AutoForecaster`: a blend of methods for each series. See docs/auto-forecaster.md."""

from .choice import Choice

__all__ = ["Choice"]
