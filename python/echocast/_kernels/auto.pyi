from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Array

min_rows: int
chaos_rows: int
max_seasons: int
draw_count: int

class Calibrations:
    """The rolling-origin errors of one set of models, which `forecast` fills as it needs them."""

    @property
    def runs(self) -> int:
        """How often the origins of a blend have been run."""

def fit(
    rows: list[Array],
    exog: list[Array] | None,
    periods: list[int],
    detect: bool,
    reservoirs: bool,
    others: bool,
    draws: Array,
    threads: int,
) -> tuple[dict[str, NDArray[Any]], NDArray[Any]]:
    """The models as named arrays, and a (series, channels) array of summaries.

    Each series is (rows, channels), and its exog (rows, regressors).
    """

def forecast(
    models: dict[str, NDArray[Any]],
    rows: list[Array],
    exog: list[Array] | None,
    owners: NDArray[np.int64],
    history: list[Array] | None,
    history_exog: list[Array] | None,
    starts: NDArray[np.int64],
    future: Array,
    probabilities: Array | list[float],
    hybrid: bool,
    draws: Array,
    calibrations: Calibrations,
    threads: int,
) -> Array:
    """The forecast, then its quantiles, as (1 + probabilities, owners, horizon, channels).

    `rows` and `exog` are those of `fit`, and `owners` numbers the series to forecast. `history` has
    an array for each owner, and `future` is (owners, horizon, regressors). `starts` is as
    `find_starts` gives it.
    """

def find_starts(
    models: dict[str, NDArray[Any]],
    rows: list[Array],
    exog: list[Array] | None,
    owners: NDArray[np.int64],
    history: list[Array],
    history_exog: list[Array] | None,
    threads: int,
) -> NDArray[np.int64]:
    """Where each history opens in the seasons, in rows after the first training row.

    The shape is (owners, channels).
    """

def find_seasons(series: Array, suggested: list[int]) -> list[int]:
    """The season lengths of a 1-D series, rising. Those `suggested` need less evidence."""

class Cleaned:
    @property
    def values(self) -> Array:
        """The series with its blips replaced, and the rows before a shift at the new level."""

    @property
    def open_rows(self) -> int:
        """Of a shock at the end, if they are too few to tell a blip from a shift."""

    @property
    def followed(self) -> float:
        """The share of that shock which `values` keeps."""

    def reach(self, probability: float) -> float:
        """What to add to a forecast's quantile, so that intervals cover both ends of that shock."""

def without_shocks(series: Array, periods: list[int], exog: Array | None = None) -> Cleaned:
    """Of a 1-D series with these season lengths, rising. Events in `exog` are no shocks."""
