"""The estimator."""

import copy
import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from .._checks import Array, check_choice, check_int, check_real
from .._scoring import one_step_score
from .._sequences import Sequences
from ..features.block import check_columns
from ..features.reservoir import seed_of
from .autoregression import Autoregression
from .inputs import Units, chosen_channels, find_units, read_training, refuse_exog
from .modes import Modes
from .problem import Problem, project
from .report import Report
from .search import OutOfReach, Search
from .taps import train_delay_line

_HEAD_ROWS, _MOST_UNITS = 32, 2000


class LRNN(RegressorMixin, Report):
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

    rmse_: float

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
        refuse_exog(exog)
        if y is None and self._fit_in_groups(X, None):
            return self
        data, _, layout = self._read(X) if y is None else (X, None, None)
        inputs = read_training("X", data)
        targets = inputs if y is None else Sequences.read("y", y, 1)
        if targets.lengths != inputs.lengths:
            raise ValueError("X and y must have the same number of rows")
        pairs = list(zip(inputs.arrays, targets.arrays, strict=True))
        series = inputs.arrays if y is None else []
        if y is not None and all(np.array_equal(x[1:], target[:-1]) for x, target in pairs):
            series = [np.vstack([x[:1], target]) for x, target in pairs]
        units, fitted = self._reduce(series) if series else self._regress(pairs)

        check_columns(self, None if layout else X, reset=True)
        self.__dict__.update(fitted, _mean=units.mean, _scale=units.scale)
        self.n_features_in_, self._flat = inputs.channels, targets.kind == "flat"
        self._head = self._scaled(inputs.arrays[0][:_HEAD_ROWS])
        origin = self._scaled(series[-1]) if series and y is not None else None
        self._follow(self._scaled(inputs.arrays[-1][-self.window_ :]), origin)
        self._remember(layout, series[-1] if series else None)
        return self

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """R² of `predict(X)` against y or, without y, against the next rows of X."""
        rows = Sequences.read("X", self._plain(X), 1)
        return one_step_score(self.predict, rows, y, sample_weight)

    def keep(self, blocks: Any) -> Self:
        """A copy with only these blocks of `components_`, and the level, refitted on the window."""
        modes = self._modes()
        last = len(modes.values) - modes.hidden - 1
        numbers = np.ravel(blocks).tolist()
        kept = {check_int("a block", each, 0, last) + modes.hidden for each in numbers}
        chosen = sorted(kept | ({0} if modes.has_level else set()))
        twin = copy.copy(self)
        twin._rule = replace(modes, values=modes.values[chosen], sizes=modes.sizes[chosen])
        twin._follow(self._recent, self._origin)
        columns = chosen_channels(self.channels, self.n_features_in_)
        twin.rmse_ = _rmse(twin._rule, [self._origin[:, columns]], self._scale[columns])
        return twin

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
        random = np.random.default_rng(seed_of(self.random_state))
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

    def _regress(self, pairs: list[tuple[Array, Array]]) -> tuple[Units, dict[str, Any]]:
        units = find_units([x for x, _ in pairs], bool(self.fit_intercept), [])
        pairs = [((x - units.mean) / units.scale, target) for x, target in pairs]
        line = train_delay_line(pairs, bool(self.fit_intercept))
        errors = np.vstack([line.predict(x, len(x)) - target for x, target in pairs])
        rmse = float(np.hypot.reduce(errors.ravel(), initial=0)) / math.sqrt(len(errors))
        parts = {"_rule": line, "_network": None}
        return units, parts | {"kind_": "delay line", "rmse_": rmse, "window_": len(line.weights)}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required, tags.target_tags.multi_output = False, True
        tags.input_tags.three_d_array = True
        return tags


def _rmse(modes: Modes, sequences: list[Array], scale: Array) -> float:
    squares = sum(((each - project(modes.blocks, each)) ** 2).sum(axis=0) for each in sequences)
    return math.hypot(*(np.sqrt(squares / sum(map(len, sequences))) * scale))
