"""Seeded series with a known truth, and how a forecaster does on one of them."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from echocast._checks import Array

FAMILIES = ("level", "trend", "season", "growing season", "walk", "counts", "rare counts", "skew")
EVENTS = ("none", "spike", "promotion", "shift", "holes")
SHORTEST, LONGEST = 8, 5000
WILD = 10
"""Ranges outside the data, and the truth, past which an answer is wild."""


@dataclass
class Case:
    seed: int
    family: str
    event: str
    age: int
    """How many rows before the end the event began."""
    season: int
    past: Array
    future: Array

    def __str__(self) -> str:
        event = "" if self.event == "none" else f", {self.event} {self.age} rows ago"
        return f"{self.seed}: {self.family}, {len(self.past)} rows{event}"


@dataclass
class Outcome:
    case: Case
    lines: dict[str, Array]
    error: float
    """The MAE over that of the best naive forecast: the last row, the last season or the mean."""
    reach: float
    """How many ranges the forecast or a 95% bound lies outside the data and the truth."""
    coverage: float
    """The share of the truth inside the 80% interval."""


def case_of(seed: int) -> Case:
    """Families and events take turns. Short series are the commoner, as they are in practice."""
    random = np.random.default_rng(seed)
    family, event = FAMILIES[seed % len(FAMILIES)], EVENTS[seed // len(FAMILIES) % len(EVENTS)]
    rows = round(SHORTEST * (LONGEST / SHORTEST) ** random.uniform() ** 1.5)
    seasons = [period for period in (4, 7, 12, 24, 168) if 3 * period <= rows] or [1]
    season, horizon = int(random.choice(seasons)), int(np.clip(rows // 4, 3, 24))
    age = round(max(rows // 2, 1) ** random.uniform())
    level = np.ones(rows + horizon)
    if event == "shift":
        level[rows - age :] = random.choice([0.5, 1.5, 3])
    values = _draw(family, level, season, rows, random)
    past = values[:rows].copy()
    if event in ("spike", "promotion"):
        width = 1 if event == "spike" else 3
        past[rows - age : rows - age + width] += random.choice([2, 9]) * max(past.mean(), 1)
    if event == "holes":
        past[max(rows - age - rows // 20, 1) : rows - age + 1] = np.nan
    return Case(seed, family, event, age, season, past, values[rows:])


def _draw(family: str, level: Array, season: int, rows: int, random: Any) -> Array:
    time, noise = np.arange(len(level)), random.normal(size=len(level))
    shape = np.sin(2 * np.pi * np.arange(season) / season + random.uniform(0, 7))
    wave = (shape + 0.3 * random.normal(size=season))[time % season] * (season > 1)
    size, growth = random.choice([1, 3, 10]), 1 + random.uniform(-0.3, 1.5) * time / rows
    draws: dict[str, Callable[[], Array]] = {
        "level": lambda: 100 * level + size * noise,
        "trend": lambda: 100 * level * growth + size * noise,
        "season": lambda: 100 * level + 20 * wave + size * noise,
        "growing season": lambda: 100 * level * growth * np.exp(0.2 * wave + size * noise / 100),
        "walk": lambda: 100 * level + noise.cumsum() * size / 3,
        "counts": lambda: random.poisson(5 * size * level * np.exp(0.4 * wave)),
        "rare counts": lambda: (
            random.poisson(0.1 * size * level) * random.integers(1, 9, len(time))
        ),
        "skew": lambda: level * (random.gamma(2, 10, len(time)) if size < 10 else np.exp(noise)),
    }
    return draws[family]().astype(float)


def outcome_of(model: Any, case: Case) -> Outcome | None:
    """None if the model refuses the series, as most do one with holes or very few rows."""
    with warnings.catch_warnings(action="ignore"):
        try:
            fitted = clone(model).fit(case.past)
        except ValueError:
            return None
        try:
            lines = fitted.forecast(len(case.future), level=[80, 95])
        except ValueError as error:
            if "intervals need" not in str(error):
                raise
            lines = {"forecast": fitted.forecast(len(case.future))}
    past, future = case.past[~np.isnan(case.past)], case.future
    naive = [past[-1], np.resize(past[-case.season :], len(future)), past.mean()]
    best = min(np.abs(future - each).mean() for each in naive)
    everything, width = np.append(past, future), np.ptp(np.append(past, future)) or 1
    given = np.array(list(lines.values()))
    reach = max(given.max() - everything.max(), everything.min() - given.min(), 0) / width
    error = (np.abs(future - lines["forecast"]).mean() + 0.01 * width) / (best + 0.01 * width)
    coverage = np.nan
    if len(lines) > 1:
        inside = (lines["forecast-lo-80"] <= future) & (future <= lines["forecast-hi-80"])
        coverage = inside.mean()
    return Outcome(case, lines, error, reach if np.isfinite(given).all() else np.inf, coverage)
