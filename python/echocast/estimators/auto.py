"""Forecasts of raw series and panels with nothing to tune."""

from collections import Counter
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from .._kernels import auto as kernels
from ..auto.choice import Choice
from ..auto.core import Automatic
from ..auto.outputs import Outputs
from ..calendar import wrapper
from ..core import Core
from ..engine import filtered  # noqa: F401 - a saved model may hold its cores
from ..long import core as long_core  # noqa: F401 - likewise
from .auto_shell import AutoShell

_EXPLAINED = 10  # series that fit on a screen


class AutoForecaster(AutoShell, BaseEstimator):
    """Forecasts raw series, choosing scale, seasons and methods from the training rows alone.

    Each series is put in a class by cheap measures. Most get the interquartile mean of a theta
    line (Assimakopoulos and Nikolopoulos, 2000), a damped trend and autoregressions on seasonal
    lags, with and without Fourier features and eight reservoirs (Kovantsev and Vysotskiy, 2025).
    A long series gets direct readouts of its seasonal profiles and its lags, after a reservoir on
    its regressors. A chaotic series gets a closed-loop `ESN`.
    `explain` says what was chosen and why.

    `fit` takes an array or frame with a column a channel, a list of series, or a long frame with
    `unique_id`, `ds` and `y`, whose other columns of numbers or categories are regressors.

    Parameters
    ----------
    season_length
        Rows in a season, or up to four such lengths; 1 for none. None finds them from the dates
        and the spectrum.
    members
        "all", or "reservoirs" or "no-reservoirs" to see what each part adds.
    strategy
        "recursive", or "hybrid" to correct it by a direct forecast.
    point
        "median", or "mean" for forecasts that are to be added up. Skewed data has the larger mean.
    bounds
        (low, high), each None, a number or one for each channel. They hold for quantiles too.
    resample
        An interval such as "15min", "1h", "1D", "1W" or "MS", a timedelta, or a number for times
        that are numbers. The rows of each interval are averaged, in later data too.
    random_state
        The seed of the reservoirs' weights. None draws new ones at each fit.
    n_jobs
        Threads; None uses the cores that the process may use. The result does not depend on it.

    Attributes
    ----------
    choices_ : list of Choice
        One for each channel of each series.
    season_lengths_ : list of int
        The seasons in use; in a panel, those of most series.
    report_ : frames.DataReport
        What was filled in or averaged, and which series and columns were left out.
    """

    @property
    def choices_(self) -> list[Choice]:
        return [choice for part in self._parts() for choice in part._choices(None)]

    @property
    def season_lengths_(self) -> list[int]:
        periods = np.concatenate(
            [_periods_of(wrapper.unwrap(part._calendar_core)) for part in self._parts()]
        )
        sets, counts = np.unique(periods, axis=0, return_counts=True)
        return [period for period in sets[counts.argmax()].tolist() if period]

    def explain(self, series: Any = None) -> str:
        """What was chosen and why, for the `series` with this id or for the first ten."""
        if series is not None:
            found = [each for part in self._parts() for each in part._choices(str(series))]
            if not found and str(series) not in self.report_.skipped:
                raise ValueError(f"the model has no series {series!r}")
            left_out = f"{series}: left out, as {self.report_.skipped.get(str(series))}"
            return "\n".join([*map(str, found), *self._inputs()]) if found else left_out
        choices = self.choices_
        lines = [str(choice) for choice in choices[:_EXPLAINED]]
        if len(choices) > _EXPLAINED:
            kinds = Counter(choice.kind for choice in choices).most_common()
            counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds)
            lines.append(f"and {len(choices) - _EXPLAINED:,} more; in all {counts}")
        return "\n".join(filter(None, [*lines, *self._inputs(), str(self.report_)]))

    def _inputs(self) -> list[str]:
        """A line that names the regressors, and one on resampling, where they apply."""
        layout = self._parts()[0]._schema.layout
        assert layout
        names = [
            f"{name} ({len(own)} categories)" if (own := layout.categories.get(name)) else name
            for name in map(str, layout.exog_names)
        ]
        lines = [f"regressors: {', '.join(names)}"] if names else []
        return lines + [f"rows averaged over each {layout.resample}"] * bool(layout.resample)

    def _parts(self) -> list[Self]:
        """The fitted models: this one, or one for each partition of a Dask frame."""
        if not self._partitions:
            self._fitted()
        return self._partitions or [self]

    def _choices(self, wanted: str | None) -> list[Choice]:
        outer, layout = self._calendar_core, self._schema.layout
        core = wrapper.unwrap(outer)
        assert layout
        channels = layout.names if len(layout.names) > 1 else [None]
        places = core.has_blend.cumsum() - 1

        def choice(i: int, channel: int, names: tuple[str, Any]) -> Choice:
            if not core.has_blend[i]:
                return Choice.of_readouts(core.specialists[i], channel, names, core.settings)
            blends, is_chaotic = core.blends, i in core.specialists
            owner = blends.owners[places[i]]
            rows = len(blends.training.rows[owner])
            return Choice.of(
                blends.summaries[owner, channel], names, rows, core.settings, is_chaotic
            )

        return [
            replace(choice(i, channel, (label, name)), calendar=wrapper.explain(outer, i, channel))
            for i, label in enumerate(layout.labels)
            if wanted in (None, label)
            for channel, name in enumerate(channels)
        ]

    @property
    def _calendar_core(self) -> Core:
        core = self._position.core
        return core.inner if isinstance(core, Outputs) else core


def _periods_of(core: Automatic) -> Any:
    """The season lengths of each channel of each series, as rows that end in zeros."""
    width, blends = kernels.max_seasons, core.blends
    tables = [blends.summaries[blends.owners]["periods"].reshape(-1, width)] if blends else []
    for i in np.flatnonzero(~core.has_blend).tolist():
        for channel in core.specialists[i].channels:
            periods = [period for period, _ in channel.seasons.strengths]
            tables.append([periods + [0] * (width - len(periods))])
    return np.concatenate(tables)
