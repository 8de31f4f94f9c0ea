"""The lag readout: the last values minus their mean give the next values minus that mean.

That is a ridge regression whose weights sum to one. One matrix of weights serves every channel of
every sequence. Sequences are (rows, channels) arrays, and `scales`, (sequences, channels), say how
much each channel counts in training. Forecasts need no scale.
"""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpotrf

from .. import _kernels
from .._checks import Array, check_size
from ..engine.scaling import scalings_of
from ..sequences import Sequences

USUAL_LAGS = 720
"""The most that are tried by default: a month of hours. The cost grows with their cube."""
TUNING_ROWS = 1 << 17
"""Settings are chosen on this many last rows. More would not change them."""
MIN_SPARE_ROWS = 4
"""Beside the lags: two windows to train on, and two to hold out."""

_HELD_OUT = 5  # one row in this many
_PROBES = 8  # steps that stand for all in the search; neighbouring steps err alike
_ROUNDING = 1e-12  # of the Gram matrix's trace: a smaller ridge would not keep it positive
_ATTEMPTS = 5  # to factor it; exactly periodic rows add their rounding errors up
_FIRST_POWER, _POWERS = -1, range(-10, 3)  # ridges, as powers of ten of a lag's sum of squares
_MIN_GAIN = 1e-3  # in log error; a smaller ridge must gain this much, and a larger one anything
_DOUBT = 0.3  # see `_handicaps`
_LENGTH_BITS = 5  # short histories are rounded down to this many, so that few solves serve all


class Design(NamedTuple):
    lags: int
    steps: int
    """Forecast at once: the horizon, or fewer if the series is too short to learn so many."""
    ridge: float


@dataclass
class LagReadout:
    design: Design
    gram: Array | None
    """Lags by [lags, steps], oldest first. None in a model that was saved without it."""
    windows: float
    solved: dict[int, Array] = field(default_factory=dict)
    """Weights, (lags, steps) with the newest lag first, by their number of lags."""

    @classmethod
    def fit(
        cls, rows: list[Any], scales: Array, design: Design, threads: int = 1, forgetting: float = 1
    ) -> Self:
        """One pass over the rows, in place. The weights are solved when first needed."""
        lags, width = design.lags, design.lags + design.steps
        check_size(f"{lags:,} lags and {design.steps:,} steps", 4 * lags * width)
        gram = _kernels.direct.window_gram(rows, scales, lags, width, forgetting, threads)
        return cls(design, gram, sum(max(0, len(own) - width + 1) for own in rows))

    def merged(self, later: Self, discount: float = 1) -> Self:
        """The readout of both sets of windows. Ours count `discount` times."""
        gram = discount * self._statistics() + later._statistics()
        return type(self)(self.design, gram, self.windows + later.windows)

    def weights(self, rows: int) -> Array:
        """Those for a history of this many rows, which may be fewer than the lags."""
        spare_bits = max(0, rows.bit_length() - _LENGTH_BITS)
        lags = self.design.lags if rows >= self.design.lags else rows >> spare_bits << spare_bits
        if lags not in self.solved:
            if not self.windows:
                width = self.design.lags + self.design.steps
                raise ValueError(f"the model needs {width} rows in a row for its lags and horizon")
            inputs, targets = _newest_first(self._statistics())
            ridge = self.design.ridge * (lags / self.design.lags)  # a pattern's energy falls alike
            self.solved[lags] = _solve(inputs[:lags, :lags], targets[:lags], ridge)
        return self.solved[lags]

    def forecast(self, histories: Array, steps: int) -> Array:
        """From (..., rows) to (..., steps). Past `design.steps` it goes on from its own output."""
        weights = self.weights(histories.shape[-1])
        lags, stride = weights.shape
        check_size("the forecast", histories[..., 0].size * (lags + steps))
        last = histories[..., -1:].reshape(-1, 1)
        path = np.empty((len(last), lags + steps))
        path[:, :lags] = histories[..., -lags:].reshape(-1, lags) - last
        with np.errstate(over="ignore", invalid="ignore"):  # the caller checks the result
            for at in range(0, steps, stride):
                newest_first = np.ascontiguousarray(path[:, at : at + lags][:, ::-1])
                path[:, at + lags : at + lags + stride] = newest_first @ weights[:, : steps - at]
            return (path[:, lags:] + last).reshape(*histories.shape[:-1], steps)

    def forecast_from(self, rows: Array, origins: Any, steps: int) -> Array:
        """The forecasts of `rows[origin:]` from the rows before, as (origins, steps, channels)."""
        lags = min(self.design.lags, int(origins.min()))
        return self.forecast(sliding_window_view(rows, lags, 0)[origins - lags], steps).swapaxes(
            1, 2
        )

    def to_state(self, training: bool) -> dict[str, Any]:
        if not training:
            self.weights(self.design.lags)
        return {
            "design": self.design._asdict(),
            "gram": self.gram if training else None,
            "windows": self.windows,
            "weights": list(self.solved.values()),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        design, gram, weights = Design(**state["design"]), state["gram"], state["weights"]
        is_whole = gram is None or gram.shape == (design.lags, design.lags + design.steps)
        if min(design[:2]) < 1 or not is_whole or any(w.shape[1] != design.steps for w in weights):
            raise ValueError("its lag readout has arrays of the wrong size")
        return cls(design, gram, state["windows"], {len(own): own for own in weights})

    def _statistics(self) -> Array:
        if self.gram is None:
            raise ValueError(
                "a model that was saved with training=False cannot learn, "
                f"and needs a history of {self.design.lags} rows"
            )
        return self.gram


def scales_of(rows: list[Any]) -> Array:
    """The standard deviation of each channel of each sequence; 1 for a constant."""
    return np.array([scalings_of(Sequences([own]), None, True, True)[0][1] for own in rows])


def held_out_rows(rows: int, lags: int, steps: int) -> int:
    """How many last rows of a sequence are held out: a fifth, or two forecasts if that is more."""
    return max(min(rows // _HELD_OUT, (rows - lags) // 2), 2 * steps)


def tune(
    rows: list[Any],
    scales: Array,
    horizon: int,
    lags: int | None = None,
    ridge: float | None = None,
    most_lags: int = USUAL_LAGS,
    threads: int = 1,
) -> Design:
    """Chooses what is None by the squared error on the last rows, of a fit on those before."""
    rows = [own[-TUNING_ROWS:] for own in rows]
    lengths = np.sort([len(own) for own in rows])
    usual = int(lengths[np.searchsorted(lengths.cumsum(), lengths.sum() / 2)])
    spare = usual - (lags or max(usual // 3, 2))
    if spare < MIN_SPARE_ROWS:
        needed, why = (lags or 2) + MIN_SPARE_ROWS, f" for {lags} lags" if lags else ""
        raise ValueError(f"the series has {usual} rows, but at least {needed} are needed{why}")
    if lags and ridge is not None:
        return Design(lags, min(horizon, spare // 2), ridge)

    steps = min(horizon, spare // MIN_SPARE_ROWS)
    most = lags or min(most_lags, (usual - held_out_rows(usual, 0, steps) - steps) // 2)
    counts = [lags] if lags else [most >> halvings for halvings in range(most.bit_length())]
    trial = _Trial(rows, scales, Design(most, steps, 0), threads)
    handicaps = _handicaps(counts, trial.forecasts)
    if ridge is not None:
        return Design(counts[np.argmin(trial.log_errors(counts, ridge) + handicaps)], steps, ridge)

    @cache
    def errors(power: float) -> Array:
        return trial.log_errors(counts, trial.unit * 10.0**power) + handicaps

    def gains(power: int, before: int) -> bool:
        """For the best lags, or for the most, which may yet become the best."""
        if power not in _POWERS:
            return False
        new, old = errors(power), errors(before)
        return max(old.min() - new.min(), old[0] - new[0]) > (_MIN_GAIN if power < before else 0)

    best_power = _FIRST_POWER
    for direction in (1, -1):
        power = _FIRST_POWER
        while gains(power + direction, power):
            power += direction
            best_power = min(best_power, power, key=lambda own: errors(own).min())
        if errors(best_power).min() < errors(_FIRST_POWER).min() - _MIN_GAIN:
            break
    halves = [best_power, best_power + 0.5, best_power - 0.5]
    chosen = min(halves, key=lambda own: errors(own).min())
    # The final fit has the held-out rows too, and the penalty keeps its share.
    ridge = float(trial.unit * 10.0**chosen * _HELD_OUT / (_HELD_OUT - 1))
    return Design(counts[errors(chosen).argmin()], steps, ridge)


class _Trial:
    """Held-out errors at a few steps, from the Gram matrices of the two parts of the rows."""

    def __init__(self, rows: list[Any], scales: Array, design: Design, threads: int) -> None:
        lags, steps = design.lags, design.steps
        cuts = [max(len(own) - held_out_rows(len(own), lags, steps), lags) for own in rows]
        earlier = [own[:cut] for own, cut in zip(rows, cuts, strict=True)]
        later = [own[cut - lags :] for own, cut in zip(rows, cuts, strict=True)]
        probes = np.unique(((np.arange(_PROBES) + 0.5) * steps / _PROBES).astype(int))

        def products(part: list[Any]) -> tuple[Array, Array]:
            gram = LagReadout.fit(part, scales, design, threads)._statistics()
            inputs, targets = _newest_first(gram)
            return np.ascontiguousarray(inputs), targets[:, probes]

        self.training, self.held_out = products(earlier), products(later)
        self.squares = self.forecasts = 0.0
        for own, scale in zip(later, scales, strict=True):
            if (windows := len(own) - lags - steps + 1) > 0:
                shifted = sliding_window_view(np.asarray(own, float) / scale, windows, 0)
                self.squares += np.square(shifted[lags + probes] - shifted[0]).sum()
                self.forecasts += windows / steps
        inputs = self.training[0]
        self.unit = max(inputs.trace() / lags - inputs.mean(), inputs[0, 0] / lags) or 1.0

    def log_errors(self, counts: list[int], ridge: float) -> Array:
        weights, (inputs, targets) = _solve(*self.training, ridge, counts), self.held_out
        change = (weights * (inputs @ weights - 2 * np.tile(targets, len(counts)))).sum(axis=0)
        errors = self.squares + change.reshape(len(counts), -1).sum(axis=1)
        return np.log(np.maximum(errors, _ROUNDING * self.squares or 1))


def _handicaps(counts: list[int], forecasts: float) -> Array:
    """Added to log errors. Few held-out `forecasts` cannot show that older lags are of no use."""
    return _DOUBT * (1 - np.array(counts) / counts[0]) / np.sqrt(max(forecasts, 1))


def _newest_first(gram: Array) -> tuple[Array, Array]:
    """The products of lags with lags and with targets. Fewer lags are then a leading block."""
    lags = len(gram)
    return gram[::-1, lags - 1 :: -1], gram[::-1, lags:]


def _solve(inputs: Array, targets: Array, ridge: float, counts: list[int] | None = None) -> Array:
    """Ridge weights that sum to one; with `counts`, those for each number of lags side by side."""
    lags, trace = len(inputs), inputs.trace() or 1.0
    for floor in _ROUNDING * trace * 100.0 ** np.arange(_ATTEMPTS):
        # A constant added to every entry changes no such weights, and makes the matrix regular.
        system = inputs + trace / lags
        system.flat[:: lags + 1] += max(ridge, floor)
        factor, failed = dpotrf(system.T, lower=True, clean=False, overwrite_a=True)
        if not failed:
            break
    else:
        raise ValueError("the lagged products overflow: the rows outgrew the scale of the first")
    sides = np.column_stack([np.ones(lags), targets])
    halfway = solve_triangular(factor, sides, lower=True, check_finite=False)
    parts = np.zeros((lags, len(counts or [lags]), targets.shape[1]))
    for i, count in enumerate(counts or [lags]):
        ones, free = halfway[:count, 0], halfway[:count, 1:]
        parts[:count, i] = free + np.outer(ones, (1 - ones @ free) / (ones @ ones))
    return solve_triangular(factor, parts.reshape(lags, -1), "T", True, check_finite=False)
