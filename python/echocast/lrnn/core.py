"""A fitted linear network, and the windows of rows from which it reads its state."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from .._checks import Array, check_size
from .._kernels import lrnn as kernels
from ..core import Core, Future, State
from ..divergence import check_overflow
from ..position import RECENT_ROWS
from ..sequences import Sequences
from .autoregression import Autoregression
from .modes import Modes
from .network import DenseNetwork
from .problem import Problem, project
from .scaling import find_scaling
from .search import OutOfReach, Search
from .taps import DelayLine, train_delay_line

MOST_UNITS = 2000
"""The eigenvalues of a larger dense network take minutes."""
_USUAL_UNITS = 200  # drawn by default, unless fewer can interpolate
_SURPRISE, _ROUNDING = 6, 1e-4  # training errors, plus standard deviations
_MIN_ROWS, _MOST_CHANNELS = 6, 4096


@dataclass
class Settings:
    """The checked arguments of `LRNN`."""

    size: int | None
    tolerance: float | None
    from_reservoir: bool
    cluster_distance: float
    refine: bool
    prune: bool
    columns: list[int]
    has_level: bool
    seed: int


@dataclass
class LinearNetwork(Core):
    settings: Settings
    rule: Modes | DelayLine
    mean: Array
    scale: Array
    method: str
    """modes, autoregression or delay line."""
    rmse: float
    unreduced: DenseNetwork | None = None
    windows: list[Array] = field(default_factory=list)
    """The scaled rows that set the state of each sequence."""
    recent: list[Array] = field(default_factory=list)
    solutions: list[tuple[int, Array]] = field(default_factory=list)
    """For each window, the rows used and the weights that fit them."""

    kind = "linear network"

    @classmethod
    def fit(cls, settings: Settings, data: Sequences) -> Self:
        if (rows := min(data.lengths)) < _MIN_ROWS:
            raise ValueError(f"X has {rows} sample(s), but at least {_MIN_ROWS} rows are needed")
        if data.channels > _MOST_CHANNELS:
            raise ValueError(f"X has {data.channels:,} channels; the limit is {_MOST_CHANNELS:,}")
        plain = data.map(lambda arrays: [np.ascontiguousarray(a, dtype=float) for a in arrays])
        series = plain.rows
        if data.successors:
            series = list(map(np.vstack, zip(series, data.successors, strict=True)))
        core = cls._regress(settings, plain) if data.targets else cls._reduce(settings, series)
        return core._after([None], plain.rows[-1:])

    @classmethod
    def _reduce(cls, settings: Settings, sequences: list[Array]) -> Self:
        size, tolerance, columns = settings.size, settings.tolerance, settings.columns
        rows, width = sum(map(len, sequences)), sequences[0].shape[1]
        scaling = find_scaling(sequences, settings.has_level, columns if tolerance else [])
        drive = [(each - scaling.mean) / scaling.scale for each in sequences]
        mean, scale, resolution = (each[columns] for each in scaling)
        problem = Problem(
            [np.ascontiguousarray(each[:, columns]) for each in drive],
            settings.has_level,
            float(np.abs(resolution / scale).max()),
            size if size and not settings.from_reservoir else 2 * MOST_UNITS,
        )
        units = size or min(max(rows - len(sequences) - width, 1), _USUAL_UNITS)
        random = np.random.default_rng(settings.seed)
        options = settings.cluster_distance, settings.refine, settings.prune, random
        search = Search(problem, drive, units if settings.from_reservoir else None, *options)
        limit = None if tolerance is None else rows * min(tolerance / abs(scale[0]), 1e9) ** 2
        try:
            found = search.unaided() if limit is None else search.within(limit)
        except OutOfReach as failure:
            lowest = math.sqrt(failure.args[0] / rows) * abs(scale[0])
            raise ValueError(
                f"tolerance={tolerance:g} cannot be met: the lowest training RMSE was {lowest:.3g}."
                " Raise tolerance or reservoir_size, or leave tolerance at None"
            ) from None

        modes = search.modes(found, limit, mean / scale)
        if isinstance(found, Autoregression):
            method, rmse = "autoregression", modes.noise * math.hypot(*scale)
        else:
            method, rmse = "modes", _rmse(modes, problem.sequences, scale)
        return cls(settings, modes, scaling.mean, scaling.scale, method, rmse, search.network)

    @classmethod
    def _regress(cls, settings: Settings, data: Sequences) -> Self:
        mean, scale, _ = find_scaling(data.rows, settings.has_level, [])
        pairs = list(zip([(x - mean) / scale for x in data.rows], data.targets or [], strict=True))
        line = train_delay_line(pairs, settings.has_level)
        errors = np.vstack([line.predict(x, len(x)) - target for x, target in pairs])
        rmse = float(np.hypot.reduce(errors.ravel(), initial=0)) / math.sqrt(len(errors))
        return cls(settings, line, mean, scale, "delay line", rmse)

    def refit(self, data: Sequences, threads: int) -> "LinearNetwork":
        return self.fit(self.settings, data)

    @property
    def modes(self) -> Modes:
        if not isinstance(self.rule, Modes):
            raise NoModesError("this LRNN maps X to y; to forecast, fit it on a series without y")
        return self.rule

    @property
    def window(self) -> int:
        return self.rule.window if isinstance(self.rule, Modes) else len(self.rule.weights)

    def keeping(self, blocks: list[int]) -> Self:
        """With only these blocks, fitted again to the window."""
        modes, columns = self.modes, self.settings.columns
        rule = replace(modes, values=modes.values[blocks], sizes=modes.sizes[blocks])
        rmse = _rmse(rule, [self.windows[0][:, columns]], self.scale[columns])
        return self.changed(rule=rule, rmse=rmse)._solved()

    def restart(self, history: Sequences, threads: int) -> Self:
        needed = min(self.rule.states, self.window) if isinstance(self.rule, Modes) else 1
        if (rows := min(history.lengths)) < needed:
            raise ValueError(f"history has {rows} rows, but at least {needed} are needed")
        return self._after([None] * len(history), history.rows)

    def advance(self, data: Sequences, threads: int) -> Self:
        return self._after(list(zip(self.windows, self.recent, strict=True)), data.rows)

    def predict(self, data: Sequences, fresh: bool, threads: int, progress: bool) -> Array:
        runs = list(map(self.scaled, data.rows))
        if isinstance(self.rule, DelayLine):
            runs = runs if fresh else list(map(np.vstack, zip(self.windows, runs, strict=True)))
            return np.vstack(list(map(self.rule.predict, runs, data.lengths)))
        if fresh:
            parts = [self.rule.next_steps(rows, len(rows)) for rows in runs]
        else:
            parts = list(map(self._following, self.windows, runs))
        outputs = self.unscaled(np.vstack(parts))
        self.check(outputs[None])
        return outputs

    def _following(self, window: Array, rows: Array) -> Array:
        """The predictions from rows that should follow `window`, but may start anywhere else.

        After a surprise, each comes from whichever has erred less since: the rows with the
        window before them, or the rows alone.
        """
        modes, early = self.modes, rows[: self.window]
        outputs = modes.next_steps(np.vstack([window, rows]), len(rows) + 1)
        errors = np.abs(outputs[: len(early)] - early).max(axis=1)
        if (surprises := errors > _SURPRISE * modes.noise + _ROUNDING).any():
            alone = modes.next_steps(early, len(early))
            errors[1:] -= np.abs(alone[:-1] - early[1:]).max(axis=1)
            errors[: surprises.argmax()] = 0
            is_better = np.cumsum(errors) > 0
            outputs[1 : len(early) + 1][is_better] = alone[is_better]
        return outputs[1:]

    def generate(self, steps: int, future: Future, threads: int) -> Array:
        if isinstance(self.rule, DelayLine) and steps == 1:
            return np.array([self.rule.predict(window, 1) for window in self.windows])
        blocks = self.modes.blocks
        check_size("the forecast", len(self.windows) * steps * len(self.mean))
        paths = [kernels.roll_out(blocks, used, own, used, steps) for used, own in self.solutions]
        return self.unscaled(paths[0][None] if len(paths) == 1 else np.array(paths))

    def check(self, forecasts: Array) -> None:
        advice = "the network has a growing mode: ask for fewer steps, or leave it out with keep()"
        check_overflow(forecasts, advice)

    def scaled(self, rows: Array) -> Array:
        return (rows - self.mean) / self.scale

    def unscaled(self, rows: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            return rows * self.scale + self.mean

    def to_state(self, training: bool) -> State:
        return {
            "settings": asdict(self.settings),
            "method": self.method,
            "rule": asdict(self.rule),
            "mean": self.mean,
            "scale": self.scale,
            "rmse": self.rmse,
            "unreduced": self.unreduced and asdict(self.unreduced),
            "window": self.windows[0],
            "recent": self.recent[0],
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        rule = (DelayLine if state["method"] == "delay line" else Modes)(**state["rule"])
        fitted = (state[name] for name in ("mean", "scale", "method", "rmse"))
        core = cls(Settings(**state["settings"]), rule, *fitted)
        core.unreduced = state["unreduced"] and DenseNetwork(**state["unreduced"])
        return core.changed(windows=[state["window"]], recent=[state["recent"]])._solved()

    def _after(self, pasts: list[Any], sequences: list[Array]) -> Self:
        """At the end of `sequences`. Each past is None, or the window and recent rows before."""
        windows, recent = [], []
        for past, rows in zip(pasts, sequences, strict=True):
            new = self.scaled(rows[-self.window :]), np.array(rows[-RECENT_ROWS:], float)
            window, last = map(np.concatenate, zip(past, new, strict=True)) if past else new
            windows.append(window[-self.window :])
            recent.append(last[-RECENT_ROWS:])
        return self.changed(windows=windows, recent=recent)._solved()

    def _solved(self) -> Self:
        if isinstance(self.rule, Modes):
            self.solutions = list(map(self.rule.readout, self.windows))
        return self


class NoModesError(ValueError, AttributeError):
    """A delay line has no forecast and no spectrum."""


def _rmse(modes: Modes, sequences: list[Array], scale: Array) -> float:
    squares = sum(((each - project(modes.blocks, each)) ** 2).sum(axis=0) for each in sequences)
    return math.hypot(*(np.sqrt(squares / sum(map(len, sequences))) * scale))
