"""Every measure of a series as one report, and the reports of many series as a table."""

import math
from collections.abc import Mapping, Sized
from dataclasses import dataclass, fields, replace
from typing import Any

from .._checks import check_real, is_several
from .._runtime import thread_count
from .correlation import correlation_dimension_of
from .drift import has_plain_drift
from .embedding import Embedding, embedding_delay_of
from .entropy import correlation_entropy_of, settled_block_entropy
from .hurst import hurst_exponent
from .lyapunov import LyapunovEstimate, lyapunov_exponent_of
from .noise import noise_factor
from .peaks import PeakCount, spectral_peaks_of
from .results import Estimate
from .state_space import MIN_ROWS, CleanSeries

HEADINGS = ("Lyapunov", "D2", "K2", "block", "Hurst", "noise", "peaks", "lag", "dim")
"""Of a table's columns, in the order of a report's estimates."""


@dataclass(frozen=True, repr=False)
class Report:
    """The result of `predictability` for one series. Printing it gives a table.

    Attributes
    ----------
    rows : int
        The length of the series.
    verdict : {"chaotic", "regular", "noise", "undetermined"}
        What the series is, according to its Lyapunov exponent.
    lyapunov_time : float
        The time in which errors grow e-fold; NaN unless chaotic.
    lyapunov_exponent : LyapunovEstimate
        The rate at which nearby states part. Like those below, it is what the function of this
        name returns.
    correlation_dimension : Estimate
        D2, the dimension of the attractor.
    correlation_entropy, block_entropy : Estimate
        Two estimates of the rate at which the series makes information. The second is NaN for
        a sampled flow.
    hurst_exponent : Estimate
        How persistent the values are.
    noise_factor : Estimate
        How smooth the series is.
    spectral_peaks : PeakCount
        Its cycles.
    embedding_delay, embedding_dimension : Estimate
        The lag and the number of delays that unfold it.
    estimates : dict of str to Estimate
        Those nine, by name.

    Examples
    --------
    >>> import echocast as ec
    >>> report = ec.measures.predictability(ec.datasets.logistic(2000))
    >>> round(report.lyapunov_time, 1), report.to_dict()["embedding_delay"]
    (1.4, 1)
    """

    rows: int
    lyapunov_exponent: LyapunovEstimate
    correlation_dimension: Estimate
    correlation_entropy: Estimate
    block_entropy: Estimate
    hurst_exponent: Estimate
    noise_factor: Estimate
    spectral_peaks: PeakCount
    embedding_delay: Estimate
    embedding_dimension: Estimate

    @property
    def verdict(self) -> str:
        return self.lyapunov_exponent.verdict

    @property
    def lyapunov_time(self) -> float:
        """The time, in units of `dt`, in which errors grow e-fold; NaN unless chaotic."""
        return 1 / self.lyapunov_exponent.value if self.verdict == "chaotic" else math.nan

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def to_dict(self) -> dict[str, Any]:
        """The report as plain values.

        Returns
        -------
        dict
            `rows`, `verdict`, and the value of each estimate under its name.
        """
        values = {name: estimate.value for name, estimate in self.estimates.items()}
        return {"rows": self.rows, "verdict": self.verdict, **values}

    def plot(self) -> Any:
        """Draws the curve of every estimate.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure with nine panes.
        """
        from matplotlib import pyplot

        figure, axes = pyplot.subplots(3, 3, figsize=(15, 11), layout="constrained")
        for estimate, ax in zip(self.estimates.values(), axes.flat, strict=True):
            estimate.plot(ax)
        return figure

    def __repr__(self) -> str:
        meaning = {
            "chaotic": f"errors grow e-fold in a time of {self.lyapunov_time:.3g}",
            "regular": "nearby states stay near, as in a periodic or quasi-periodic series",
            "noise": "nothing tells it from a random series",
            "undetermined": "too short, noisy or high-dimensional to confirm or rule out chaos",
        }
        lines = [
            ["Verdict", f"{self.verdict}: {meaning[self.verdict]}"],
            ["Rows", f"{self.rows:,}"],
        ]
        return _aligned(lines + [[e.name, e.summary()] for e in self.estimates.values()])


class ReportTable(dict[Any, Report]):
    """A dict of each `Report`, by the name or position of its series.

    Attributes
    ----------
    refused : dict
        The reason for each series that could not be measured.

    Examples
    --------
    >>> import echocast as ec
    >>> table = ec.measures.predictability({"map": ec.datasets.logistic(2000), "short": [1, 2]})
    >>> table["map"].verdict, list(table.refused)
    ('chaotic', ['short'])
    """

    def __init__(self) -> None:
        self.refused: dict[Any, str] = {}

    def to_records(self) -> list[dict[str, Any]]:
        """The table as rows, which `pandas.DataFrame` and `polars.DataFrame` accept.

        Returns
        -------
        list of dict
            For each series, its name under `series`, and the items of `Report.to_dict`.
        """
        return [{"series": name, **report.to_dict()} for name, report in self.items()]

    def __repr__(self) -> str:
        lines = [["series", "rows", "verdict", *HEADINGS]]
        for name, report in self.items():
            cells = [f"{e.value:.4g}{'*' * bool(e.note)}" for e in report.estimates.values()]
            lines.append([str(name), str(report.rows), report.verdict, *cells])
        notes = []
        if any(e.note for report in self.values() for e in report.estimates.values()):
            notes = ["* limited, as by a missing scaling region; the series' own report says how"]
        notes += [f"{name}: not measured, as {reason}" for name, reason in self.refused.items()]
        return "\n".join([_aligned(lines), *notes])


def predictability(x: Any, dt: float = 1.0, *, n_jobs: int | None = None) -> Any:
    """Every measure of a series of shape (rows,) or (rows, channels), as a `Report`.

    A dict of series, a list of series or a 3-D array gives a `ReportTable`, in which a series that
    cannot be measured is listed with the reason. Rates are per unit of `dt`.

    Parameters
    ----------
    x : array-like, dict or list
        One series or several, each of 50 rows or more.
    dt : float, default=1.0
        The time between rows.
    n_jobs : int, optional
        Threads; by default, all usable cores.

    Returns
    -------
    Report or ReportTable
        The verdict and the estimates of one series, or of each.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.measures.predictability(ec.datasets.logistic(2000)).verdict
    'chaotic'
    """
    dt, threads = check_real("dt", dt, above=True), thread_count(n_jobs)
    if not (isinstance(x, Mapping) or is_several(x) or _is_list_of_series(x)):
        return _report(CleanSeries(x, threads), dt)
    table = ReportTable()
    for name, one in x.items() if isinstance(x, Mapping) else enumerate(x):
        try:
            table[name] = _report(CleanSeries(one, threads), dt)
        except (TypeError, ValueError) as error:
            table.refused[name] = str(error)
    return table


def _is_list_of_series(x: Any) -> bool:
    """A list of short sequences of one length is the rows of one series instead."""
    if not isinstance(x, list | tuple) or not x or not all(isinstance(one, Sized) for one in x):
        return False
    lengths = set(map(len, x))
    return max(lengths) >= MIN_ROWS or (len(lengths) > 1 and not isinstance(x[0], str))


def _report(series: CleanSeries, dt: float) -> Report:
    embedding = Embedding(series)
    exponent = lyapunov_exponent_of(embedding, dt)
    level = (
        embedding.series if has_plain_drift(series) else series
    )  # as `without_plain_drift` gives

    def of_attractor(estimate: Estimate) -> Estimate:
        if exponent.verdict != "noise" or estimate.note:
            return estimate
        return replace(estimate, note="noise has no attractor, so this holds at one scale only")

    return Report(
        series.rows,
        exponent,
        of_attractor(correlation_dimension_of(embedding)),
        of_attractor(correlation_entropy_of(embedding, dt)),
        of_attractor(settled_block_entropy(level, dt)),
        hurst_exponent(series.raw),
        noise_factor(series.raw),
        spectral_peaks_of(series, dt),
        embedding_delay_of(level),
        embedding.false_neighbours,
    )


def _aligned(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
