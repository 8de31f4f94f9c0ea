"""How a fitted model reads the data of later calls, and shapes its results."""

from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from .._checks import Array, as_numbers
from .._kinds import is_frame
from .._sequences import Sequences
from ..engine.examples import read_beside
from ..engine.network import Network
from ..engine.training import Training
from ..features.block import check_columns
from ..forecaster import Forecaster

_FAR = 1e30  # standard deviations; products of larger inputs can overflow


class ReadingModel(Forecaster):
    n_jobs: int | None
    progress: bool

    _network: Network
    _training: Training
    _had_y: bool
    _flat: bool
    """Whether y, or the series if there was no y, was 1-D."""
    _columns: dict[str, list[str]]
    """The column names that y and exog had, if they were frames."""

    def _fitted(self) -> Network:
        if self._groups is not None:
            raise ValueError("a model that was fitted on a panel can only forecast")
        if "_training" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._network

    def _plain(self, rows: Any, exog: Any, follows: bool = False) -> tuple[Any, Any]:
        """A frame's values in the training order, and its own regressors followed by `exog`.

        With `follows`, its dates must be the next ones.
        """
        exog = self._by_name("exog", exog)
        if not is_frame(rows):
            return rows, exog
        if not self._layout:
            check_columns(self, rows)
            check_time_order(rows)
            return rows, exog
        values, own = self._read_more(rows, follows)
        if own is None or exog is None:
            return values, exog if own is None else own
        return values, np.vstack([own, as_numbers("exog", exog).reshape(-1, own.shape[1])])

    def _by_name(self, name: str, data: Any) -> Any:
        """A frame given as y or exog, with the columns that it had in training."""
        known, given = self._columns.get(name), names_of(data)
        if not known or not given:
            return data
        if not set(known) <= set(given):
            raise ValueError(f"{name} had the columns {known} in training, but has {given}")
        return data[known]

    def _rows(self, name: str, rows: Any, threads: int) -> Sequences:
        return Sequences.read(name, rows, threads).expect(name, self._network.channels, self)

    def _check_near(self, name: str, summary: Array) -> None:
        centre, spread = self._network.input_units[:, : summary.shape[1]]
        if not (np.abs(summary[2:] - centre) / _FAR < spread).all():
            raise ValueError(
                f"{name} lies over {_FAR:g} standard deviations from the training data"
            )

    def _history(self, history: Any, threads: int) -> Sequences:
        rows = self._rows("history", self._plain(history, None)[0], threads)
        if (shortest := min(rows.lengths)) < (need := self._network.warmup_length + 1):
            raise ValueError(f"history has {shortest} rows, but the delays need at least {need}")
        return rows

    def _regressors(self, rows: Sequences, exog: Any, extra: Any, threads: int) -> list[Any] | None:
        """`exog` for `rows` and for `extra` more: a count, or one for each sequence."""
        count = self._network.regressors
        if exog is None and count:
            raise ValueError("the model was fitted with exog, so it needs exog here too")
        if exog is None:
            return None
        if not count:
            raise ValueError("the model was fitted without exog")
        return (
            read_beside(rows, "exog", self._by_name("exog", exog), threads, extra)
            .expect("exog", count, self)
            .arrays
        )

    def _read_request(self, horizon: int, history: Any, exog: Any) -> Any:
        # The outputs of a model with y are not the history's columns, so they stay an array.
        return (
            (history, exog, None, 0)
            if self._had_y
            else super()._read_request(horizon, history, exog)
        )

    def _is_flat(self, rows: Sequences) -> bool:
        return self._flat if self._had_y else rows.kind == "flat"


def names_of(data: Any) -> list[str]:
    """The column names of a pandas or polars frame, if they are text."""
    if not is_frame(data) or len(data.shape) != 2:
        return []
    names = list(data.columns)
    return names if all(isinstance(name, str) for name in names) else []


def check_time_order(rows: Any) -> None:
    """With y, rows are taken as they come, so a pandas index of dates must be in order."""
    index: Any = getattr(rows, "index", None)
    if hasattr(index, "to_period") and not index.is_monotonic_increasing:
        raise ValueError("the rows of X are not in time order; sort X and y by their dates")
