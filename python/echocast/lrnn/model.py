"""The estimator."""

import copy
import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.exceptions import NotFittedError

from .._checks import Array, as_series, check_choice, check_int, check_real, check_size, is_several
from .._core import lrnn as core
from ..forecaster import Forecaster
from .inputs import Units, as_sequences, chosen_channels, find_units
from .modes import Modes
from .problem import Problem, project
from .report import Report
from .search import OutOfReach, Search
from .taps import DelayLine, train_delay_line
from .windows import Autoregression

_MIN_ROWS, _MATCH_ROWS, _MOST_UNITS = 6, 32, 2000


class LRNN(Report, RegressorMixin, Forecaster):
    """A linear recurrent network, s(t) = A J^t y, reduced to as few states as the data need.

    After Stolzenburg, Litz, Michael and Obst, "Efficient time-series approximation with linear
    recurrent neural networks", Neural Computing and Applications 37 (2025).

    Parameters
    ----------
    reservoir_size
        With `init="reservoir"`, the units drawn: by default enough to interpolate, up to 200.
        With `init="hankel"`, the most states to use, besides the level.
    tolerance
        The training RMSE to stay within, in the signal's units, with channels summed. None finds
        the order from the data, and gives an autoregression if no sum of modes explains them.
    init
        Where the first eigenvalues come from: "hankel" (no seed needed) or "reservoir" (the paper).
    refine
        Whether to move the eigenvalues to fit the training data.
    prune
        Whether to drop further blocks, one at a time, after the paper's single ranking.
    cluster_distance
        Starting eigenvalues closer than this form one Jordan chain.
    channels
        The columns whose error decides the reduction. All columns are still forecast.
    fit_intercept
        Whether to fit a constant. The paper does not, so its results depend on the offset.
    random_state
        The reservoir's seed.

    Attributes
    ----------
    rmse_
        The training error, measured as `tolerance` is; one step ahead for an autoregression.
    kind_
        "modes", "autoregression", or "delay line" after `fit(X, y)`.
    window_
        How many past rows set the state.
    """

    _rule: Modes | DelayLine
    _flat: bool
    window_: int

    def __init__(
        self,
        reservoir_size: int | None = None,
        tolerance: float | None = None,
        *,
        init: str = "hankel",
        refine: bool = True,
        prune: bool = True,
        cluster_distance: float = 0.0,
        channels: Any = None,
        fit_intercept: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.reservoir_size = reservoir_size
        self.tolerance = tolerance
        self.init = init
        self.refine = refine
        self.prune = prune
        self.cluster_distance = cluster_distance
        self.channels = channels
        self.fit_intercept = fit_intercept
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, exog: Any = None) -> Self:
        """Learns a series or several sequences; with `y`, a linear filter from X to y."""
        _refuse(exog)
        data, _, layout = self._read(X) if y is None else (X, None, None)
        sequences, flat = as_sequences("X", data, _MIN_ROWS)
        series = sequences
        if y is not None:
            targets, flat = as_sequences("y", y)
            if list(map(len, targets)) != list(map(len, sequences)):
                raise ValueError("X and y must have the same number of rows")
            pairs = list(zip(sequences, targets, strict=True))
            is_next_row = all(np.array_equal(x[1:], target[:-1]) for x, target in pairs)
            series = [np.vstack([x[:1], target]) for x, target in pairs] if is_next_row else []
        if series:
            units, fitted = self._reduce(series)
        else:
            units, fitted = self._regress(sequences, targets)
        vars(self).update(fitted, _mean=units.mean, _scale=units.scale, _flat=flat)
        self.n_features_in_ = sequences[0].shape[1]
        self._head = self._scaled(sequences[0][:_MATCH_ROWS])
        self._follow(self._scaled(sequences[-1][-self.window_ :]))
        self._remember(layout, sequences[-1] if series else None)
        return self

    def predict(self, X: Any, generative_steps: int | None = None, *, history: Any = None) -> Any:
        """One output for each row of X, or with `generative_steps`, that many rows after X.

        X follows the rows seen so far, or `history`. If it opens with the first training rows, it
        starts afresh. A seed that is the end of the rows seen continues from there.
        """
        self._check_fitted()
        if is_several(X):
            pasts = history if is_several(history) else [history] * len(X)
            outputs = [
                self.predict(each, generative_steps, history=past)
                for each, past in zip(X, pasts, strict=True)
            ]
            return np.stack(outputs) if len({len(each) for each in outputs}) == 1 else outputs
        rows = self._rows("X", X)
        if history is not None:
            past = self._rows("history", history, 0)
        elif np.array_equal(rows[: len(self._head)], self._head):
            past = rows[:0]
        else:
            past = self._recent
        if generative_steps is None:
            rule = self._rule
            run = rule.predict if isinstance(rule, DelayLine) else rule.next_steps
            outputs = run(np.vstack([past[-self.window_ :], rows]), len(rows))
            return self._shaped(outputs if isinstance(rule, DelayLine) else self._unscaled(outputs))
        if history is not None or not np.array_equal(rows, self._recent[-len(rows) :]):
            rows = np.vstack([past[-self.window_ :], rows])
        else:
            rows = self._recent
        steps = check_int("generative_steps", generative_steps)
        return self._shaped(self._continue(self._series_modes().readout(rows), steps))

    def update(self, rows: Any, exog: Any = None) -> Self:
        """Reads the state afresh from a window that ends with `rows`. The blocks do not change."""
        _refuse(exog)
        self._check_fitted()
        new = self._rows("rows", self._read_more(rows)[0])
        self._follow(np.vstack([self._recent, new]))
        self._rows_appended += len(new)
        return self

    def step(self, row: Any) -> Any:
        """Takes in one row, and returns the prediction made from it."""
        self.update(np.reshape(row, (1, -1)))
        if isinstance(self._rule, DelayLine):
            return self._shaped(self._rule.predict(self._recent, 1))[0]
        return self._forecast(1, None, None)[0]

    def reconstruct(self, X: Any) -> Array:
        """The trajectory of the network, run with no input, that is closest to the series X."""
        rows = self._rows("X", self._read(X)[0])
        return self._shaped(self._unscaled(project(self._series_modes().blocks, rows)))

    def keep(self, blocks: Any) -> Self:
        """A copy with only these blocks of `components_`, and the level, refitted on the window."""
        modes = self._series_modes()
        last = len(modes.values) - modes.hidden - 1
        kept = {check_int("a block", each, 0, last) + modes.hidden for each in np.ravel(blocks)}
        chosen = sorted(kept | ({0} if modes.has_level else set()))
        twin = copy.copy(self)
        twin._rule = replace(modes, values=modes.values[chosen], sizes=modes.sizes[chosen])
        twin._follow(self._recent)
        columns = chosen_channels(self.channels, self.n_features_in_)
        twin.rmse_ = _rmse(twin._rule, [self._recent[:, columns]], self._scale[columns])
        return twin

    def forecast_unreduced(self, horizon: int) -> Array:
        """The rows after the training data, from the dense network of `init="reservoir"`."""
        network = self._dense()
        check_size("the forecast", check_int("horizon", horizon) * self.n_features_in_)
        return self._shaped(self._finite(network.forecast(horizon)))

    def _reduce(self, sequences: list[Array]) -> tuple[Units, dict[str, Any]]:
        size, tolerance = self.reservoir_size, self.tolerance
        size = None if size is None else check_int("reservoir_size", size, 1, _MOST_UNITS)
        tolerance = None if tolerance is None else check_real("tolerance", tolerance, above=True)
        is_random = check_choice("init", self.init, ("hankel", "reservoir")) == "reservoir"
        distance = check_real("cluster_distance", self.cluster_distance)
        rows, width = sum(map(len, sequences)), sequences[0].shape[1]
        columns = chosen_channels(self.channels, width)

        has_level = bool(self.fit_intercept)
        units = find_units(sequences, has_level, columns if tolerance else [])
        drive = [(each - units.mean) / units.scale for each in sequences]
        mean, scale, resolution = (each[columns] for each in units)
        problem = Problem(
            [np.ascontiguousarray(each[:, columns]) for each in drive],
            has_level,
            float(np.abs(resolution / scale).max()),
            size if size and not is_random else 2 * _MOST_UNITS,
        )
        reservoir = size or min(max(rows - len(sequences) - width, 1), 200)
        random = np.random.default_rng(self.random_state)
        options = distance, bool(self.refine), bool(self.prune), random
        search = Search(problem, drive, reservoir if is_random else None, *options)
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
            kind, rmse = "autoregression", modes.noise * math.hypot(*scale)
        else:
            kind, rmse = "modes", _rmse(modes, problem.sequences, scale)
        parts = {"_rule": modes, "_network": search.network}
        return units, parts | {"kind_": kind, "rmse_": rmse, "window_": modes.window}

    def _regress(self, inputs: list[Array], targets: list[Array]) -> tuple[Units, dict[str, Any]]:
        units = find_units(inputs, bool(self.fit_intercept), [])
        scaled = [(each - units.mean) / units.scale for each in inputs]
        pairs = list(zip(scaled, targets, strict=True))
        line = train_delay_line(pairs, bool(self.fit_intercept))
        errors = np.vstack([line.predict(x, len(x)) - target for x, target in pairs])
        rmse = float(np.linalg.norm(errors)) / math.sqrt(len(errors))
        parts = {"_rule": line, "_network": None}
        return units, parts | {"kind_": "delay line", "rmse_": rmse, "window_": len(line.weights)}

    def _forecast(self, horizon: int, history: Any, exog: Any) -> Array:
        _refuse(exog)
        modes = self._series_modes()
        if history is None:
            return self._shaped(self._continue(self._solution, horizon))
        batch = history if is_several(history) else [history]
        check_size("the forecast", len(batch) * horizon * self.n_features_in_)
        needed = max(min(modes.states, modes.window), 1)
        pasts = [self._rows("history", each, needed) for each in batch]
        paths = [self._continue(modes.readout(past), horizon) for past in pasts]
        if is_several(history):
            return np.array(paths).reshape(len(paths), horizon, self.n_features_in_)
        return paths[0][:, 0] if np.ndim(history) == 1 else paths[0]

    def _continue(self, solution: tuple[int, Array], steps: int) -> Array:
        check_size("the forecast", steps * self.n_features_in_)
        length, readout = solution
        blocks = self._series_modes().blocks
        return self._finite(core.roll_out(blocks, length, readout, length, steps))

    def _finite(self, scaled: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            path = self._unscaled(scaled)
        if not np.isfinite(path).all():
            step = np.argmin(np.isfinite(path).all(axis=1)) + 1
            raise OverflowError(
                f"the forecast overflows near step {step}, as the network has a growing mode;"
                " ask for fewer steps, or leave that block out with keep()"
            )
        return path

    def _follow(self, rows: Array) -> None:
        recent = rows[-self.window_ :].copy()
        if isinstance(self._rule, Modes):
            self._solution = self._rule.readout(recent)
        self._recent = recent

    def _rows(self, name: str, data: Any, min_rows: int = 1) -> Array:
        self._check_fitted()
        rows = as_series(name, data, min_rows)
        if rows.shape[1] != self.n_features_in_:
            raise ValueError(
                f"{name} has {rows.shape[1]} features, but LRNN is expecting"
                f" {self.n_features_in_} features as input. Reshape your data to (rows, channels)"
            )
        return self._scaled(rows)

    def _scaled(self, rows: Array) -> Array:
        return (rows - self._mean) / self._scale

    def _unscaled(self, rows: Array) -> Array:
        return rows * self._scale + self._mean

    def _shaped(self, rows: Array) -> Array:
        return rows[:, 0] if self._flat else rows

    def _check_fitted(self) -> None:
        if "_rule" not in vars(self):
            raise NotFittedError("this LRNN is not fitted yet; call fit first")

    def _series_modes(self) -> Modes:
        self._check_fitted()
        if not isinstance(self._rule, Modes):
            raise NotFittedError("this LRNN maps X to y; to forecast, fit it on a series without y")
        return self._rule

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required, tags.target_tags.multi_output = False, True
        return tags


def _refuse(exog: Any) -> None:
    if exog is not None:
        raise ValueError("LRNN takes no exog, as it runs without input; ESN and NGRC do")


def _rmse(modes: Modes, sequences: list[Array], scale: Array) -> float:
    squares = sum(((each - project(modes.blocks, each)) ** 2).sum(axis=0) for each in sequences)
    return math.hypot(*(np.sqrt(squares / sum(map(len, sequences))) * scale))
