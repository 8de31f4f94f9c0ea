"""ESN() on chaos seen through noise, with its Kalman filter and with reservoirs alone.

Usage: accuracy_noisy.py [--only TABLE]
"""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np

import echocast as ec
from accuracy_defaults import dysts_orbit
from echocast._checks import Array

ROWS, HISTORY, ORIGINS, LEVELS, SEEDS = 5000, 300, 100, (0.01, 0.05), range(5)
FLOWS = [
    "Arneodo",
    "BurkeShaw",
    "Dadras",
    "Finance",
    "HyperLorenz",
    "Lorenz84",
    "RikitakeDynamo",
    "ShimizuMorioka",
]
LORENZ_UNIT = 0.02 * 0.9056
LONGEST = 12  # Lyapunov times, or 1,500 rows


class Unfiltered(ec.ESN):
    """The same search, without the candidate that has a filter."""

    def _memoryless_designs(self, *_: object) -> list:
        return []


class Case:
    """An orbit whose rows last `unit` Lyapunov times, with noise of `level` standard deviations."""

    def __init__(self, orbit: Array, unit: float, level: float, seed: int = 0) -> None:
        self.orbit, self.unit, self.seed = orbit, unit, seed
        noise = np.random.default_rng(seed).normal(size=orbit.shape)
        self.noisy = orbit + level * orbit[:ROWS].std(axis=0) * noise
        self.horizon = min(1500, round(LONGEST / unit))
        origins = np.linspace(ROWS + HISTORY, len(orbit) - self.horizon, ORIGINS).astype(int)
        self.histories = self.noisy[origins[:, None] - np.arange(HISTORY, 0, -1)]
        self.ahead = origins[:, None] + np.arange(self.horizon)

    def fit(self, kind: type[ec.ESN] = ec.ESN) -> ec.ESN:
        return kind(random_state=self.seed).fit(self.noisy[:ROWS])

    def valid_time(self, model: ec.ESN, missing: float = 0) -> float:
        holes = np.random.default_rng(self.seed).random(self.histories.shape) < missing
        runs = model.forecast(self.horizon, history=np.where(holes, np.nan, self.histories))
        steps = [
            ec.metrics.valid_prediction_time(truth, run, reference=self.orbit[:ROWS])
            for truth, run in zip(self.orbit[self.ahead], runs, strict=True)
        ]
        return self.unit * float(np.mean(steps))

    def coverage(self, model: ec.ESN) -> Array:
        """Of the 80% intervals, in each Lyapunov time of the horizon."""
        bands = model.forecast(self.horizon, history=self.histories, level=80)
        truth = self.noisy[self.ahead]
        inside = (bands["forecast-lo-80"] <= truth) & (truth <= bands["forecast-hi-80"])
        return np.array([own.mean() for own in np.array_split(inside, LONGEST, axis=1)])


def lorenz_table() -> None:
    print("\n| Noise | ESN() | Range | Reservoirs alone | 30% missing | 80% intervals hold |")
    print("|---" * 6 + "|")
    for level in LEVELS:
        results, held = [], []
        for seed in SEEDS:
            orbit = ec.datasets.lorenz63(30_000, random_state=200 + seed)
            case = Case(orbit, LORENZ_UNIT, level, seed)
            model, plain = case.fit(), case.fit(Unfiltered)
            results.append([*map(case.valid_time, (model, plain)), case.valid_time(model, 0.3)])
            held.append(case.coverage(model))
        (ours, alone, holed), shares = np.transpose(results), np.mean(held, axis=0)
        print(
            f"| {level:.0%} | {ours.mean():.1f} | {ours.min():.1f} to {ours.max():.1f} "
            f"| {alone.mean():.1f} | {holed.mean():.1f} "
            f"| {shares.min():.0%} to {shares.max():.0%} |",
            flush=True,
        )


def other_systems() -> Iterator[tuple[str, Array, float]]:
    yield "Rössler", ec.datasets.rossler(20_000), 0.1 * 0.0714
    yield "Double scroll", ec.datasets.double_scroll(20_000), 0.25 / 7.81
    yield "Hénon", ec.datasets.henon(20_000), 0.419
    for name in FLOWS:
        yield name, *dysts_orbit(name)


def systems_table() -> None:
    columns = [f"{level:.0%}: {name}" for level in LEVELS for name in ("ESN()", "reservoirs alone")]
    print(f"\n| Lyapunov times | {' | '.join(columns)} |\n" + "|---" * (len(columns) + 1) + "|")
    for name, orbit, unit in other_systems():
        cells = []
        for level in LEVELS:
            case = Case(orbit, unit, level)
            model = case.fit()
            cells.append(
                f"{case.valid_time(model):.1f}" + ("" if model.filter_ else " (no filter)")
            )
            cells.append(f"{case.valid_time(case.fit(Unfiltered)):.1f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    tables = {"lorenz": lorenz_table, "systems": systems_table}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="not used: every series is synthetic")
    parser.add_argument("--only", choices=tables)
    only = parser.parse_args().only
    warnings.simplefilter("ignore")
    for name, table in tables.items():
        if only in (None, name):
            table()


if __name__ == "__main__":
    main()
