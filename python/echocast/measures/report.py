"""Every measure of a series as one report, and the reports of many series as a table."""

import math
from collections.abc import Iterator, Mapping, Sized
from dataclasses import dataclass, fields, replace
from typing import Any

from .._checks import check_real, is_several
from .._runtime import thread_count
from .correlation import correlation_dimension_of, spaces_after
from .embedding import delay_of, dimension_of
from .entropy import block_entropy_of, correlation_entropy_of
from .hurst import hurst_exponent
from .lyapunov import LyapunovEstimate, lyapunov_of
from .noise import noise_factor
from .peaks import PeakCount, peaks_of
from .results import Estimate
from .space import MIN_ROWS, Series

HEADINGS = {
    "lyapunov_exponent": "Lyapunov",
    "correlation_dimension": "D2",
    "correlation_entropy": "K2",
    "block_entropy": "block",
    "hurst_exponent": "Hurst",
    "noise_factor": "noise",
    "spectral_peaks": "peaks",
    "embedding_delay": "lag",
    "embedding_dimension": "dim",
}


@dataclass(frozen=True, repr=False)
class Report:
    """The estimates of one series, each under the name of its function."""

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
        exponent = self.lyapunov_exponent.value
        return 1 / exponent if self.verdict == "chaotic" and exponent > 0 else math.nan

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def to_dict(self) -> dict[str, Any]:
        values = {name: estimate.value for name, estimate in self.estimates.items()}
        return {"rows": self.rows, "verdict": self.verdict, **values}

    def plot(self) -> Any:
        """Draws every estimate's curve, and returns the Matplotlib figure."""
        from matplotlib import pyplot

        figure, axes = pyplot.subplots(3, 3, figsize=(15, 11), layout="constrained")
        for estimate, ax in zip(self.estimates.values(), axes.flat, strict=True):
            estimate.plot(ax)
        return figure

    def __repr__(self) -> str:
        meaning = {
            "chaotic": f"errors grow e-fold in a time of {self.lyapunov_time:.3g}",
            "regular": "nearby states stay near, as in a periodic or quasi-periodic series",
            "noise": "random, or too short or too high-dimensional to show its dynamics",
        }
        lines = [
            ["Verdict", f"{self.verdict}: {meaning[self.verdict]}"],
            ["Rows", f"{self.rows:,}"],
        ]
        return _aligned(lines + [[e.name, e.summary()] for e in self.estimates.values()])


@dataclass(frozen=True, repr=False)
class ReportTable(Mapping[Any, Report]):
    """Reports by the name or position of their series. `refused` gives the reasons of the rest."""

    reports: dict[Any, Report]
    refused: dict[Any, str]

    def __getitem__(self, name: Any) -> Report:
        return self.reports[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.reports)

    def __len__(self) -> int:
        return len(self.reports)

    def to_records(self) -> list[dict[str, Any]]:
        """One dict a series, as `pandas.DataFrame` and `polars.DataFrame` take them."""
        return [{"series": name, **report.to_dict()} for name, report in self.items()]

    def __repr__(self) -> str:
        lines = [["series", "rows", "verdict", *HEADINGS.values()]]
        for name, report in self.items():
            cells = [f"{e.value:.4g}{'*' * bool(e.note)}" for e in report.estimates.values()]
            lines.append([str(name), str(report.rows), report.verdict, *cells])
        noted = any(cell.endswith("*") for line in lines for cell in line[3:])
        notes = [
            "* limited, as by a missing scaling region; the series' own report says how"
        ] * noted
        notes += [f"{name}: not measured, as {reason}" for name, reason in self.refused.items()]
        return "\n".join([_aligned(lines), *notes])


def predictability(x: Any, dt: float = 1.0, *, n_jobs: int | None = None) -> Any:
    """Every measure of a series of shape (rows,) or (rows, channels), as a `Report`.

    A dict of series, a list of series or a 3-D array gives a `ReportTable`, in which a series that
    cannot be measured is listed with the reason. Rates are per unit of `dt`.
    """
    dt, threads = check_real("dt", dt, above=True), thread_count(n_jobs)
    if not (isinstance(x, Mapping) or is_several(x) or _is_list_of_series(x)):
        return _report(Series(x, threads), dt)
    reports, refused = {}, {}
    for name, one in x.items() if isinstance(x, Mapping) else enumerate(x):
        try:
            reports[name] = _report(Series(one, threads), dt)
        except (TypeError, ValueError) as error:
            refused[name] = str(error)
    return ReportTable(reports, refused)


def _is_list_of_series(x: Any) -> bool:
    """A list of short sequences of one length is the rows of one series instead."""
    if not isinstance(x, list | tuple) or not x or not all(isinstance(one, Sized) for one in x):
        return False
    lengths = set(map(len, x))
    return max(lengths) >= MIN_ROWS or (len(lengths) > 1 and not isinstance(x[0], str))


def _report(series: Series, dt: float) -> Report:
    steady = series.steadied()
    dimension = dimension_of(steady)
    unfolded = int(dimension.value)
    exponent = lyapunov_of(steady, dt, unfolded=unfolded)

    def of_attractor(estimate: Estimate) -> Estimate:
        if exponent.verdict != "noise" or estimate.note:
            return estimate
        return replace(estimate, note="noise has no attractor, so this holds at one scale only")

    return Report(
        series.rows,
        exponent,
        of_attractor(correlation_dimension_of(spaces_after(steady, unfolded))),
        of_attractor(correlation_entropy_of(steady.embed(unfolded), dt)),
        block_entropy_of(series, dt),
        hurst_exponent(series.raw),
        noise_factor(series.raw),
        peaks_of(series, dt),
        delay_of(series),
        dimension,
    )


def _aligned(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
