"""Rolling-origin backtests beside naive baselines."""

from .backtest import backtest
from .result import Backtest

__all__ = ["Backtest", "backtest"]
