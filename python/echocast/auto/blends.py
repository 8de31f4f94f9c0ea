"""The blends of all the series of a panel, fitted and run by one call of the kernel."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from .._checks import Array, check_int, check_size
from .._kernels import auto as kernels
from ..core import Core, Future, State
from ..frames.timeline import Timeline
from ..panel import Failures
from ..sequences import LARGEST, Sequences

MAX_HORIZON = 100_000
MAX_REGRESSORS = 256  # each adds up to five features to every autoregression


@dataclass
class Settings:
    """The checked arguments of `AutoForecaster`."""

    periods: list[int]
    detect: bool
    """Whether `periods` are only what the dates suggest."""
    reservoirs: bool
    others: bool
    hybrid: bool
    draws: Array
    """The reservoirs' weights, which all series share."""


class Calibrations(kernels.Calibrations):
    """A copy or a pickle is empty, so that neither shows which forecasts were made."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Calibrations, ()


@dataclass
class Blends(Core):
    settings: Settings
    models: dict[str, Any]
    summaries: Any
    """What was chosen, as (series, channels) records."""
    training: Sequences
    owners: Any
    """The numbers of the fitted series that it stands for."""
    starts: Any
    """Where the rows that it follows open, in rows after the first training row, by channel."""
    history: Sequences | None = None
    """The rows that it follows, unless they are the training rows."""
    calibrations: Calibrations = field(default_factory=Calibrations)
    """Shared by all the cores that come from one fit."""

    kind = "blends"

    @classmethod
    def fit(cls, settings: Settings, data: Sequences, threads: int) -> Self:
        """`data` must hold no series that `unusable` names."""
        if data.regressors > MAX_REGRESSORS:
            raise ValueError(f"exog has {data.regressors} columns; the limit is {MAX_REGRESSORS}")
        timeline = data.timeline
        data = data.map(lambda arrays: [np.array(own, float, order="C") for own in arrays])
        data.timeline = timeline
        choices = settings.periods, settings.detect, settings.reservoirs, settings.others
        models, summaries = kernels.fit(data.rows, data.exog, *choices, settings.draws, threads)
        starts = np.zeros(summaries.shape, np.int64)
        return cls(settings, models, summaries, data, np.arange(len(data)), starts)

    def keep_tail(self, data: Sequences) -> Self:
        return self  # the kernel measures errors on `training`

    def select(self, numbers: Iterable[int]) -> Self:
        numbers = list(numbers)
        history = self.history and self.history.select(numbers)
        return self.changed(
            owners=self.owners[numbers], starts=self.starts[numbers], history=history
        )

    def restart(self, history: Sequences, threads: int) -> Self:
        own = self.select([0] * len(history)) if len(self.owners) == 1 else self
        for i, why in unusable(history, self.summaries["rows_needed"].max(1)[own.owners]).items():
            raise ValueError(f"history {i} cannot be used: {why}")
        exog = history.exog and [x[:n] for x, n in zip(history.exog, history.lengths, strict=True)]
        starts = own._dated_starts(history)
        if starts is None:
            starts = kernels.find_starts(*own._fitted(), history.rows, exog, threads)
        return own.changed(history=Sequences(history.rows, exog), starts=starts)

    def advance(self, data: Sequences, threads: int) -> Self:
        """Moves each series past its new rows, of which there may be none."""
        if len(data) != len(self.owners):
            raise ValueError(f"rows are needed for {len(self.owners)} series, got {len(data)}")
        for i, why in unusable(data, 0).items():
            raise ValueError(f"the new rows of series {i} cannot be used: {why}")
        past, added = self.history or self.training.select(self.owners.tolist()), data.lengths
        windows = self.models["window"].reshape(self.summaries.shape).max(axis=1)[self.owners]
        dropped = np.maximum(np.add(past.lengths, added) - windows, 0)

        def extended(old: list[Array], new: list[Array]) -> list[Array]:
            pieces = zip(old, new, added, dropped.tolist(), strict=True)
            return [
                np.concatenate([a[skip:], b[max(skip - len(a), 0) : count]], dtype=float)
                for a, b, count, skip in pieces
            ]

        exog = past.exog and extended(past.exog, data.exog or [])
        history = Sequences(extended(past.rows, data.rows), exog)
        return self.changed(history=history, starts=self.starts + dropped[:, None])

    def generate(self, steps: int, future: Future, threads: int) -> Array:
        return self._run(steps, future, [], threads)[0]

    def quantiles(
        self, forecasts: Array, future: Future, probabilities: list[float], threads: int
    ) -> Array:
        return self._run(forecasts.shape[1], future, probabilities, threads)[1:]

    def to_state(self, training: bool) -> State:
        return {
            "settings": asdict(self.settings),
            "models": self.models,
            "summaries": {name: self.summaries[name] for name in self.summaries.dtype.names},
            "training": _packed(self.training),
            "owners": self.owners,
            "starts": self.starts,
            "history": self.history and _packed(self.history),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        columns = state["summaries"]
        fields = [(name, own.dtype, own.shape[2:]) for name, own in columns.items()]
        summaries = np.rec.fromarrays(list(columns.values()), fields).view(np.ndarray)
        fitted = Settings(**state["settings"]), state["models"], summaries
        history = state["history"] and _unpacked(state["history"])
        return cls(*fitted, _unpacked(state["training"]), state["owners"], state["starts"], history)

    def _dated_starts(self, history: Sequences) -> Any:
        """`starts` from the dates, or None unless the history is dated as the training rows are."""
        fitted, given = self.training.timeline, history.timeline
        if not (fitted and given and fitted.has_calendar):
            return None
        if (fitted.stamps, fitted.step) != (given.stamps, given.step):
            return None
        ahead = fitted.select(self.owners).steps_to(given.ticks(np.zeros(1, np.int64))[:, 0])
        starts = ahead + [len(self.training.rows[i]) for i in self.owners] - history.lengths
        return np.repeat(starts[:, None], self.training.channels, axis=1)

    def _fitted(self) -> tuple[dict[str, Any], list[Array], list[Array] | None, Any]:
        return self.models, self.training.rows, self.training.exog, self.owners

    def _run(self, steps: int, future: Future, probabilities: list[float], threads: int) -> Array:
        count, history = len(self.owners), self.history
        check_int("horizon", steps, maximum=MAX_HORIZON)
        check_size(
            "the forecast", count * self.training.channels * steps * (1 + len(probabilities))
        )
        return kernels.forecast(
            *self._fitted(),
            history.rows if history else None,
            history.exog if history else None,
            self.starts,
            np.array(future) if future else np.empty((count, steps, 0)),
            probabilities,
            self.settings.hybrid,
            self.settings.draws,
            self.calibrations,
            threads,
        )


def _packed(data: Sequences) -> State:
    """A few large arrays are saved far more quickly than one for each series."""
    exog = data.exog and np.concatenate(data.exog)
    return {
        "lengths": np.array(data.lengths),
        "rows": np.concatenate(data.rows),
        "exog": exog,
        "timeline": data.timeline and data.timeline.to_state(),
    }


def _unpacked(state: State) -> Sequences:
    cuts = np.cumsum(state["lengths"])[:-1]
    exog = None if state["exog"] is None else np.split(state["exog"], cuts)
    timeline = state["timeline"] and Timeline.from_state(state["timeline"])
    return Sequences(np.split(state["rows"], cuts), exog, timeline=timeline)


def unusable(data: Sequences, needed: Any = kernels.min_rows) -> Failures:
    """The series that are too short or hold too large values."""
    lengths, failures = np.array(data.lengths), Failures()
    for arrays in filter(None, [data.rows, data.exog]):
        huge_rows = (np.abs(np.concatenate(arrays)) > LARGEST).nonzero()[0]
        owners = lengths.cumsum().searchsorted(huge_rows, "right")
        failures |= dict.fromkeys(owners.tolist(), f"it has values beyond {LARGEST:g}")
    needed = np.full(len(data), needed)
    for i in (lengths < needed).nonzero()[0].tolist():
        rows = f"{lengths[i]} row{'s' * int(lengths[i] > 1)}"
        failures[i] = f"it has {rows}, but at least {needed[i]} are needed"
    return failures
