"""Regressors and dates as the inputs of a network, and the groups of features made of them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .. import _kernels
from .._checks import Array, check_int
from ..features import ReservoirBlock, weights
from ..sequences import summarise
from .edges import past
from .lags import scales_of
from .stretch import Stretch

WARM_UP = 200
"""Rows after which the reservoir has forgotten its start, for every practical purpose."""

# The columns: two harmonics of the day and of the year, ones, weekdays, and then the regressors.
_DAY, _YEAR, _ONE, _MONDAY, _SATURDAY, _SUNDAY, _CLOCK = (
    [0, 1, 2, 3],
    [4, 5, 6, 7],
    8,
    9,
    14,
    15,
    16,
)
_FRIDAY = _SATURDAY - 1
_DAYS_A_YEAR, _FIRST_MONDAY = 365.2425, 4
_REPEATS = 1.9  # a cycle must show about twice, or it cannot be told from a drift
_DAILY_HARMONICS, _SLOW_HARMONICS = 12, 4  # of the profile, and of its change over the year
_MOST_FLAGS = 4  # with a daily profile of their own, which costs 25 features each
_ROUNDING = 4  # units in the last place
_FARTHEST = 1e12  # spreads; a regressor further off could overflow
_MOST_UNITS, _ROWS_A_UNIT, _LINKS_A_UNIT = 200, 10, 10
_RADIUS, _CLOCK_GAIN, _REGRESSOR_GAIN = 0.9, 0.25, 0.5
_FULL_GAIN_REGRESSORS = 8  # more share their gain, or they would saturate the units
_LEAKS = 0.1, 0.7
"""Half the units are slow, as for a building's heat, and half are quick, as for a promotion."""


@dataclass
class Inputs:
    scaling: Array
    """The centre, spread, least and greatest value of each regressor."""
    flags: list[int]
    """The regressors that take two values, such as holidays."""
    harmonics: int
    """Of the day; 0 if rows are a day or more apart."""
    weekly: bool
    yearly: bool
    reservoirs: list[ReservoirBlock] = field(default_factory=list)

    @classmethod
    def of(cls, stretches: list[Stretch]) -> Self:
        longest, scaling, flags = max(stretches, key=len), np.empty((4, 0)), []
        step = span = 0.0
        if longest.days is not None and len(longest) > 1:
            step, span = np.median(np.diff(longest.days[:WARM_UP])), np.ptp(longest.days)
        if longest.exog is not None:
            exog = _without_rounding(np.vstack([own.exog for own in stretches], dtype=float))
            (mean, _, low, high), (spread,) = summarise("exog", [exog], 1), scales_of([exog])
            is_flag = ((exog == low) | (exog == high)).all(axis=0) & (high > low)
            flags = np.flatnonzero(is_flag).tolist()
            centre, spread = np.where(is_flag, [low, high - low], [mean, spread])
            scaling = np.array([centre, spread, low, high])
        daily = span >= _REPEATS and step > 0
        inputs = cls(
            scaling,
            flags,
            min(_DAILY_HARMONICS, round(1 / step) // 2) if daily else 0,
            bool(span >= 7 * _REPEATS and step < 7),
            bool(span >= _DAYS_A_YEAR * _REPEATS and step < _DAYS_A_YEAR / 2),
        )
        if inputs.regressors:
            inputs.reservoirs = inputs._draw_reservoirs(sum(map(len, stretches)))
        return inputs

    @property
    def regressors(self) -> int:
        return self.scaling.shape[1]

    @property
    def width(self) -> int:
        return _CLOCK + self.regressors

    @property
    def dated(self) -> bool:
        return bool(self.harmonics or self.weekly or self.yearly)

    def columns(self, stretch: Stretch) -> Any:
        """The network's input rows. Single precision is enough for them, and quicker."""
        exog, days = stretch.exog, stretch.days
        columns = np.zeros((self.width, len(days if exog is None else exog)), np.float32)
        columns[_ONE] = 1
        cycles = (self.harmonics, _DAY, 1), (self.yearly, _YEAR, _DAYS_A_YEAR)
        for first, period in [(places[0], period) for used, places, period in cycles if used]:
            turns = days / period
            angles = (2 * np.pi * (turns - np.floor(turns))).astype(np.float32)
            columns[first : first + 4] = [f(k * angles) for k in (1, 2) for f in (np.cos, np.sin)]
        if self.weekly:
            weekdays = (np.floor(days).astype(int) - _FIRST_MONDAY) % 7
            columns[_MONDAY:_CLOCK] = weekdays == np.arange(7)[:, None]
        if self.regressors:
            columns[_CLOCK:] = self.scores(np.clip(exog, *self.scaling[2:])).T
        return columns.T

    def scores(self, exog: Any) -> Array:
        """The regressors, standardised."""
        centre, spread, _, _ = self.scaling
        with np.errstate(over="ignore"):
            return np.clip((exog - centre) / spread, -_FARTHEST, _FARTHEST)

    @property
    def widths(self) -> Array:
        """Of the training ranges, in scores."""
        return np.ptp(self.scores(self.scaling[2:]), axis=0)

    def excess(self, exog: Any) -> Array:
        """The scores past each edge of the training range; 0 for a regressor that was constant."""
        return past(self.scores(exog), *self.scores(self.scaling[2:])) * (self.widths > 0)

    def covering(self, exog: Array) -> Self:
        """With ranges that hold these rows too, but for one at each end, which may be a typo."""
        centre, spread, low, high = self.scaling
        ordered = np.sort(np.vstack([exog, low, low, high, high]), axis=0)
        low, high = np.where(high > low, ordered[[1, -2]], [low, high])
        return replace(self, scaling=np.array([centre, spread, low, high]))

    @cached_property
    def groups(self) -> dict[str, list[Any]]:
        """The kernels of each group of features. A group has one penalty, or is left out."""

        def profiles(factors: Any, harmonics: int = 0) -> Any:
            return _kernels.direct.Profiles(self.width, list(factors), harmonics)

        groups = {}
        if self.harmonics or self.weekly:
            days = (
                [_ONE, _MONDAY, _FRIDAY, _SATURDAY, _SUNDAY]
                if self.regressors
                else [_ONE, _SATURDAY, _SUNDAY]
            )
            groups["week"] = [profiles(days if self.weekly else [_ONE], self.harmonics)]
            if self.weekly:
                groups["week"].append(profiles(range(_MONDAY, _SATURDAY)))
        if self.yearly:
            groups["year"] = [profiles(_YEAR, min(self.harmonics, _SLOW_HARMONICS))]
        if self.regressors:
            groups["regressors"] = [profiles(range(_CLOCK, self.width))]
        if self.flags and self.harmonics:
            flags = [_CLOCK + flag for flag in self.flags[:_MOST_FLAGS]]
            groups["flags"] = [profiles(flags, self.harmonics)]
        if self.reservoirs:
            groups["reservoir"] = [own.kernel for own in self.reservoirs]
        return groups

    def to_state(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return state | {"reservoirs": [own.__getstate__() for own in self.reservoirs]}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        check_int("harmonics", state["harmonics"], 0, _DAILY_HARMONICS)
        state["reservoirs"] = [ReservoirBlock(**own) for own in state["reservoirs"]]
        return cls(**state)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "groups"}

    def _draw_reservoirs(self, rows: int) -> list[ReservoirBlock]:
        units = min(_MOST_UNITS, rows // _ROWS_A_UNIT) // len(_LEAKS)
        gains, random, blocks = np.zeros(self.width), np.random.default_rng(0), []
        gains[[*_DAY, *_YEAR[:2], _SATURDAY, _SUNDAY]] = _CLOCK_GAIN
        gains[_CLOCK:] = _REGRESSOR_GAIN * min(1, _FULL_GAIN_REGRESSORS / self.regressors) ** 0.5
        for leak in _LEAKS if units >= _LINKS_A_UNIT else []:
            links = weights.draw_links(units, _LINKS_A_UNIT / units, random)
            links.data *= _RADIUS / weights.spectral_radius(links)
            input_weights = gains * random.uniform(-1, 1, (units, self.width))
            blocks.append(ReservoirBlock(links, input_weights, random.uniform(-1, 1, units), leak))
        return blocks


def _without_rounding(exog: Array) -> Array:
    """A regressor that differs only in its last bits, as a double or a float, is made constant."""
    with np.errstate(over="ignore"):
        is_float = (exog.astype(np.float32) == exog).all(axis=0)
    step = np.abs(exog[0]) * np.where(is_float, np.finfo(np.float32).eps, np.finfo(float).eps)
    return np.where(np.ptp(exog, axis=0) <= _ROUNDING * step, exog[0], exog)
