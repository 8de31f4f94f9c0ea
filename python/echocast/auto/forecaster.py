"""The estimator: checks, panels in and out, and one call of the kernel for all series."""

from collections import Counter
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from .. import frames
from .._checks import Array, check_choice, check_int, check_real, check_size
from .._kernels import auto as kernel
from .._runtime import thread_count
from ..forecaster import Forecaster
from ..frames.timeline import Ints
from ..intervals import Bounds
from . import lists
from .chaos import fit_closed_loops
from .choice import Choice
from .packing import by_series, faults

_MAX_HORIZON = _MAX_SEASON = 100_000
_MAX_REGRESSORS, _EXPLAINED = 256, 10


class AutoForecaster(Forecaster):
    """Forecasts raw series, choosing scale, seasons and methods from the training rows alone.

    Each series is put in a class by cheap measures. Most get the interquartile mean of a theta
    line (Assimakopoulos and Nikolopoulos, 2000), a damped trend and autoregressions on seasonal
    lags, with and without Fourier features and eight reservoirs (Kovantsev and Vysotskiy, 2025).
    A chaotic series gets a closed-loop `ESN`. `explain` says what was chosen and why.

    Parameters
    ----------
    season_length
        Rows in a season, or up to four such lengths; 1 for none. None finds them from the dates
        and the spectrum.
    members
        "all", or "reservoirs" or "no-reservoirs" to see what each part adds.
    strategy
        "recursive", or "hybrid" to add direct corrections at steps 1, 2, 4, ...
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
    report_ : frames.Report
        What was filled in, and which series were left out.
    """

    _fits_panels = True

    def __init__(
        self,
        season_length: Any = None,
        *,
        members: str = "all",
        strategy: str = "recursive",
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.season_length = season_length
        self.members = members
        self.strategy = strategy
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: None = None, *, exog: Any = None) -> Self:
        """Fits a model to each channel of each series.

        `X` is an array or frame with a column a channel, a list of series, or a long frame with
        `unique_id`, `ds` and `y`. `exog` holds regressors, row for row with `X`; the other columns
        of numbers in a long frame are regressors too.
        """
        if y is not None:
            raise ValueError("AutoForecaster takes no y; call fit(series, exog=regressors)")
        given = _check_seasons(self.season_length)
        members = check_choice("members", self.members, ("all", "reservoirs", "no-reservoirs"))
        hybrid = check_choice("strategy", self.strategy, ("recursive", "hybrid")) == "hybrid"
        if self.random_state is not None:
            check_int("random_state", self.random_state, 0)
        threads = thread_count(self.n_jobs)
        if self._fit_in_groups(X, exog):
            return self

        panel, _, _ = self._read(X, exog)
        panel = panel.without(faults(panel, kernel.min_rows))
        if panel.exog is not None and panel.exog.shape[1] > _MAX_REGRESSORS:
            raise ValueError(
                f"exog has {panel.exog.shape[1]} columns; the limit is {_MAX_REGRESSORS}"
            )
        training = by_series(panel)
        offered = panel.layout.seasons if given is None else given
        draws = np.random.default_rng(self.random_state).uniform(-1, 1, kernel.draw_count)
        reservoirs, others = members != "no-reservoirs", members != "reservoirs"
        models, summaries = kernel.fit(
            *training, offered, given is None, reservoirs, others, draws, threads
        )
        loops = fit_closed_loops(self, panel, summaries) if reservoirs else {}

        self._training, self._models, self._draws = training, models, draws
        self._summaries, self._closed_loops, self._hybrid = summaries, loops, hybrid
        self._offered, self._given = offered, given is not None
        self.report_ = panel.report
        self._remember(panel.layout)
        panel.report.warn()
        return self

    @property
    def choices_(self) -> list[Choice]:
        return [choice for part in self._parts() for choice in part._choices(part._labels())]

    @property
    def season_lengths_(self) -> list[int]:
        periods = np.concatenate([part._summaries.ravel()["periods"] for part in self._parts()])
        sets, counts = np.unique(periods, axis=0, return_counts=True)
        return [period for period in sets[counts.argmax()].tolist() if period]

    def explain(self, series: Any = None) -> str:
        """What was chosen and why, for the `series` with this id or for the first ten."""
        if series is not None:
            found = [each for part in self._parts() for each in part._choices([str(series)])]
            if not found and str(series) not in self.report_.skipped:
                raise ValueError(f"the model has no series {series!r}")
            left_out = f"{series}: left out, as {self.report_.skipped.get(str(series))}"
            return "\n".join(map(str, found)) or left_out
        choices = self.choices_
        lines = [str(choice) for choice in choices[:_EXPLAINED]]
        if len(choices) > _EXPLAINED:
            kinds = Counter(choice.kind for choice in choices).most_common()
            counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds)
            lines.append(f"and {len(choices) - _EXPLAINED:,} more; in all {counts}")
        return "\n".join(filter(None, [*lines, str(self.report_)]))

    def _parts(self) -> list["AutoForecaster"]:
        """The fitted models: this one, or one for each partition of a Dask frame."""
        if "report_" not in vars(self):
            raise NotFittedError("this AutoForecaster is not fitted yet; call fit first")
        return getattr(self._groups, "models_", [self])

    def _labels(self) -> list[str]:
        assert self._layout
        return ["y"] if self._layout.ids is None else [str(name) for name in self._layout.ids]

    def _choices(self, labels: list[str]) -> list[Choice]:
        assert self._layout
        channels = self._layout.names if self._summaries.shape[1] > 1 else [None]
        rows, wanted = [len(each) for each in self._training[0]], set(labels)
        settings = (self._offered, self._given)
        return [
            Choice.of(summary, (label, name), rows[i], *settings, str(i) in self._closed_loops)
            for i, label in enumerate(self._labels())
            if label in wanted
            for name, summary in zip(channels, self._summaries[i], strict=True)
        ]

    def _read(self, data: Any, exog: Any = None, name: str = "the series") -> tuple[Any, Any, Any]:
        if not lists.is_list(data):
            return super()._read(data, exog, name)
        panel = lists.read_list(name, data, exog)
        return panel, panel.exog, panel.layout

    def _read_request(self, horizon: int, history: Any, exog: Any) -> tuple[Any, Any, Any, int]:
        check_int("horizon", horizon, maximum=_MAX_HORIZON)
        layout: Any = self._layout
        if lists.is_list(history):
            past, exog = lists.split_list_exog(history, exog)
            history, _, layout = self._read(history, past, "history")
            history.report.warn()
        elif history is not None or not isinstance(layout, lists.ListLayout):
            return super()._read_request(horizon, history, exog)
        future = None if exog is None else lists.read_list_future(layout, exog, horizon)
        return history, future, layout, 0

    def _forecast(self, horizon: int, history: Any, exog: Any) -> Array:
        lines, loops = self._run(horizon, history, exog, [])
        for i, model, rows, drivers in loops:
            lines[0, i] = model._forecast(horizon, rows, drivers)
        return lines[0]

    def _bounds(
        self, point: Array, horizon: int, history: Any, exog: Any, levels: list[float]
    ) -> Bounds:
        lines, loops = self._run(horizon, history, exog, levels)
        for i, model, rows, drivers in loops:
            lines[1:, i] = np.concatenate(model._bounds(point[i], horizon, rows, drivers, levels))
        return list(zip(lines[1::2], lines[2::2], strict=True))

    def _run(
        self, horizon: int, history: frames.Panel | None, future: Array | None, levels: list[float]
    ) -> tuple[Array, list[tuple[Any, ...]]]:
        """The kernel's (lines, series, horizon, channels), and the jobs left to closed loops."""
        fitted, channels = self._summaries.shape
        owners = np.arange(fitted) if history is None else self._owners(history)
        check_size("the forecast", len(owners) * channels * horizon * (1 + 2 * len(levels)))
        ahead = np.empty((len(owners), horizon, 0)) if future is None else future
        past = (None, None) if history is None else by_series(history)
        wanted, given = (
            exog[0].shape[1] if exog else 0
            for _, exog in (self._training, self._training if history is None else past)
        )
        for where, width in (("the horizon", ahead.shape[2]), ("history", given)):
            if width != wanted:
                count = f"{wanted} regressor{'s' * (wanted != 1)}"
                raise ValueError(f"the model has {count}, but exog gives {width} for {where}")
        lines = kernel.forecast(
            self._models,
            *self._training,
            owners,
            *past,
            ahead,
            [0.5 + sign * level / 200 for level in levels for sign in (-1, 1)],
            self._hybrid,
            self._draws,
            thread_count(self.n_jobs),
        )

        loops = []
        for i in np.flatnonzero(np.isin(owners, [int(key) for key in self._closed_loops])):
            rows, drivers = None, None if future is None else future[i]
            if history is not None:
                span = slice(*history.offsets[i : i + 2])
                rows = history.values[span]
                drivers = (
                    None if history.exog is None else np.vstack([history.exog[span], ahead[i]])
                )
            loops.append((i, self._closed_loops[str(owners[i])], rows, drivers))
        return np.ascontiguousarray(lines), loops

    def _owners(self, history: frames.Panel) -> Ints:
        """For each series of `history`, the number of the fitted series that it continues."""
        fitted, channels = self._summaries.shape
        if history.values.shape[1] != channels:
            raise ValueError(
                f"history has {history.values.shape[1]} channels, but the model has {channels}"
            )
        owners = np.zeros(len(history), np.int64)
        if fitted > 1:
            numbers = {label: i for i, label in enumerate(self._labels())}
            if unknown := [label for label in history.labels if label not in numbers]:
                raise ValueError(f"history holds series {unknown[0]}, which was not fitted")
            owners[:] = [numbers[label] for label in history.labels]
        for i, reason in faults(history, self._summaries["rows_needed"].max(1)[owners]).items():
            raise ValueError(f"history of series {history.labels[i]} cannot be used: {reason}")
        return owners


def _check_seasons(lengths: Any) -> list[int] | None:
    """Whole season lengths above 1, in rising order."""
    if lengths is None:
        return None
    given = np.ravel(lengths).tolist()
    periods = {round(check_real("season_length", each, 1, _MAX_SEASON)) for each in given} - {1}
    if len(periods) > kernel.max_seasons:
        raise ValueError(f"season_length takes at most {kernel.max_seasons} lengths, got {given}")
    return sorted(periods)
