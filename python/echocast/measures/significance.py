"""The surrogate test: whether a statistic sets a series apart from noise with the same traits."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from .._checks import Array, as_series, check_choice, check_int
from .cleaning import standardise, varying_columns
from .determinism import cubic_gain
from .results import Curve, Estimate
from .state_space import MIN_ROWS, CleanSeries
from .surrogates import METHODS, normal_scores, surrogates_of

MAX_COUNT = 1_000_000
MAX_TRIMMED = 0.15
"""The share of the rows that may go to make the ends of a series meet."""
MATCHED_ROWS = 3
"""Ends that agree for this many rows agree in value, slope and bend."""
TIE = 1e-14
"""Statistics this close, in relative terms, differ only by rounding."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SurrogateTest(Estimate):
    """The result of `surrogate_test`: an `Estimate` whose value is the series' statistic.

    Attributes
    ----------
    p_value : float
        The chance of so extreme a statistic, if the series is noise of the surrogates' kind.
    surrogate_values : ndarray of shape (count,)
        The statistic of each surrogate. The curve shows them in ascending order.

    Examples
    --------
    >>> import echocast as ec
    >>> test = ec.measures.surrogate_test(ec.datasets.logistic(500), count=19)
    >>> test.p_value, bool(test.value > test.surrogate_values.max())
    (0.05, True)
    """

    p_value: float
    surrogate_values: Array

    def summary(self) -> str:
        """The p-value and the statistic, as one line.

        Returns
        -------
        str
            Such as "p = 0.01 for a statistic of 2.5".
        """
        return f"p = {self.p_value:.3g} for a statistic of {super().summary()}"

    def plot(self, ax: Any = None) -> Any:
        """Draws the surrogates' statistics, and that of the series as a line.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. None makes a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        ax = super().plot(ax)
        ax.axhline(self.value, color="C1", label="series")
        ax.legend()
        return ax


def surrogate_test(
    x: Any,
    statistic: Callable[[Array], Any] | None = None,
    *,
    method: str = "iaaft",
    count: int = 99,
    alternative: str | None = None,
    match_ends: bool = True,
    random_state: Any = 0,
) -> SurrogateTest:
    """Whether a series differs from noise, by the rank of its statistic among its surrogates'.

    A small p-value rules out that kind of noise. It does not show chaos: a cycle, a trend or a
    changing variance can give one too.

    Parameters
    ----------
    x : array-like of shape (rows,) or (rows, channels)
        The series, of 50 rows or more.
    statistic : callable, optional
        Takes an array with the channels of `x` and gives a number or an `Estimate`, as
        `sample_entropy` does. The default is the log of the factor by which a cubic autoregression
        cuts the squared error of a linear one or, for "shuffle", of the mean.
    method : {"iaaft", "phase", "shuffle"}, default="iaaft"
        The noise to rule out: linear Gaussian noise seen through any monotone transform, the same
        without a transform, or independent rows. See `surrogate_data`.
    count : int, default=99
        The number of surrogates. The least p-value is 1 / (count + 1), or twice that if two-sided.
    alternative : {"two-sided", "greater", "less"}, optional
        Where the series' statistic lies if it is not such noise. By default "greater" for the
        default statistic, and "two-sided" for any other.
    match_ends : bool, default=True
        Whether to test the stretch, of 85% of the rows or more, whose end best runs on into its
        start. A jump there makes the surrogates too rough, and gives false alarms on smooth noise.
        Shuffles need no such cut.
    random_state : int, numpy.random.Generator or None, default=0
        The seed. None gives other surrogates at each call.

    Returns
    -------
    SurrogateTest
        With the `p_value`. `settings["rows"]` is the slice of `x` that was tested.

    Examples
    --------
    >>> import echocast as ec
    >>> x = ec.datasets.henon(1000)[:, 0]
    >>> ec.measures.surrogate_test(x).p_value
    0.01
    >>> ec.measures.surrogate_test(x, ec.measures.sample_entropy, method="phase").p_value
    0.02
    """
    method, count = check_choice("method", method, METHODS), check_int("count", count, 1, MAX_COUNT)
    if alternative is None:
        alternative = "greater" if statistic is None else "two-sided"
    check_choice("alternative", alternative, ("two-sided", "greater", "less"))
    if statistic is not None and not callable(statistic):
        raise TypeError(f"statistic must be a function of a series, got {statistic!r}")
    rows, is_flat, step = as_series("x", x, MIN_ROWS), np.ndim(x) == 1, 1
    scores = normal_scores(rows.T[varying_columns(rows)]).T
    if statistic is None:
        # Scores are blind to a monotone transform. Finely sampled rows follow a line, whatever
        # their dynamics, so they are thinned.
        rows = scores if method == "iaaft" else standardise(rows).T
        step = max(1, CleanSeries(scores).lag)
    matched = match_ends and method != "shuffle"
    start, stop = _matching_ends(scores[::step]) if matched else (0, len(rows))
    tested = slice(start * step, min(stop * step, len(rows)), step)
    if not np.ptp(scores[tested], axis=0).all():  # all that a channel does would be cut
        tested = slice(0, len(rows), 1)

    def measure(series: Array, name: str) -> float:
        if statistic is None:
            return cubic_gain(series.T, over_mean=method == "shuffle")
        value = float(statistic(series[:, 0] if is_flat else series))
        if math.isnan(value):
            raise ValueError(f"the statistic of {name} is NaN, so it cannot be ranked")
        return value

    value = measure(rows[tested].copy(), "x")
    surrogates = islice(surrogates_of(rows[tested], method, random_state), count)
    values = np.array([measure(surrogate, "a surrogate") for surrogate in surrogates])
    curve = Curve(np.arange(1.0, count + 1), np.sort(values), "rank of the surrogate", "statistic")
    settings = {"method": method, "count": count, "alternative": alternative, "rows": tested}
    p_value = _p_value(value, values, alternative)
    return SurrogateTest(
        "Surrogate test", value, math.nan, curve, settings, p_value=p_value, surrogate_values=values
    )


def _matching_ends(rows: Array) -> tuple[int, int]:
    """The start and stop of the stretch after which the rows come nearest to repeating its first.

    The Fourier transform takes a series for one period of a cycle. Only lengths that it handles
    quickly are tried.
    """
    from scipy.fft import next_fast_len

    length, options = math.ceil((1 - MAX_TRIMMED) * len(rows)), []
    while (length := next_fast_len(length)) + MATCHED_ROWS <= len(rows):
        gaps = ((rows[length:] - rows[:-length]) ** 2).sum(axis=1)
        jumps = np.convolve(gaps, np.ones(MATCHED_ROWS), "valid")
        options.append((jumps.min(), int(jumps.argmin()), length))
        length += 1
    _, start, length = min(options)
    return start, start + length


def _p_value(value: float, others: Array, alternative: str) -> float:
    """The series counts as one of its surrogates, and ties count against it."""
    tied = np.isclose(others, value, rtol=TIE, atol=0)
    greater = (1 + int((tied | (others > value)).sum())) / (len(others) + 1)
    less = (1 + int((tied | (others < value)).sum())) / (len(others) + 1)
    return {"greater": greater, "less": less}.get(alternative, min(1.0, 2 * min(greater, less)))
