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

    `fit` takes an array or frame with a column for each channel, a list of series, or a long frame
    with `unique_id`, `ds` and `y`, whose other columns of numbers or categories are regressors. It
    fills missing values. The model has no `predict`, `score`, `step` or `partial_fit`.

    Parameters
    ----------
    season_length : int or list of int, optional
        The rows in a season, such as 12 for monthly data, or up to four such lengths; 1 for no
        season. None finds them from the dates and the spectrum.
    members : {"all", "reservoirs", "no-reservoirs"}, default="all"
        The methods that are combined. The last two show what each part adds.
    strategy : {"recursive", "hybrid"}, default="recursive"
        "recursive" feeds each step's forecast back. "hybrid" corrects that by a direct forecast.
    point : {"median", "mean"}, default="median"
        What the forecast estimates. Take "mean" for forecasts that are to be added up; for skewed
        data it is the larger.
    bounds : (low, high), optional
        Limits on the forecasts and their quantiles. Each is None, a number or one number for each
        channel.
    resample : str, timedelta or number, optional
        An interval such as "15min", "1h", "1D", "1W" or "MS", or a number for times that are
        numbers. The rows of each interval are averaged, in later data too. None keeps the rows.
    random_state : int or None, default=0
        The seed of the reservoirs' weights. None draws new ones at each fit.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use, up to
        `OMP_NUM_THREADS`. Results do not depend on it.

    Attributes
    ----------
    choices_ : list of Choice
        What was chosen for each channel of each series, such as its class (`kind`), `seasons`,
        `log` scale and the methods' `weights`. `str` puts one in words.
    season_lengths_ : list of int
        The seasons in use; in a panel, those of most series.
    report_ : DataReport
        What was filled in (`gaps`, `missing`) or averaged (`repeats`), and which series
        (`skipped`) and columns (`unused`) were left out. `str` puts it in words.
    n_features_in_ : int
        The number of channels seen in `fit`.

    Examples
    --------
    >>> import numpy as np
    >>> import echocast as ec
    >>> months = np.arange(72)
    >>> sales = 100.0 + 20 * (months % 12 == 11)  # a peak each December
    >>> model = ec.AutoForecaster().fit(sales)
    >>> model.season_lengths_
    [12]
    >>> model.forecast(12)[-3:].round().tolist()
    [100.0, 100.0, 120.0]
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
        """What was chosen and why, in words.

        Parameters
        ----------
        series : optional
            The `unique_id` of one series, or its position in a list. None gives the first ten.

        Returns
        -------
        str
            The class, seasons, scale and methods of each series, and what was done to the data.

        Examples
        --------
        >>> import echocast as ec
        >>> print(ec.AutoForecaster().fit([5.0] * 30).explain())
        y: 30 rows, class constant (every value is the same)
          forecast: smoothed level 100%
        """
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
