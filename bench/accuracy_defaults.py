"""Valid prediction times with no arguments, beside resdag's defaults.

Usage: accuracy_defaults.py [--data DIR]. DIR holds santafe_laser.npy.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from joblib import Memory

import echocast as ec
from echocast._checks import Array

ROWS = 5000
TUNED_ON = ["Chen", "Halvorsen", "SprottB", "Aizawa", "Thomas", "Rucklidge", "Hadley", "NoseHoover"]
HELD_OUT = [
    "Arneodo",
    "Bouali2",
    "BurkeShaw",
    "ChenLee",
    "Coullet",
    "Dadras",
    "Finance",
    "GenesioTesi",
    "GuckenheimerHolmes",
    "HyperCai",
    "HyperLorenz",
    "HyperXu",
    "IsothermalChemical",
    "Laser",
    "Lorenz84",
    "LorenzStenflo",
    "LuChen",
    "MooreSpiegel",
    "NewtonLiepnik",
    "QiChen",
    "RabinovichFabrikant",
    "RikitakeDynamo",
    "ShimizuMorioka",
]
Method = Callable[[Array, int], Array]


def ours(model: Callable) -> Method:
    return lambda train, horizon: model().fit(train).forecast(horizon)


def resdag_defaults(train: Array, horizon: int) -> Array:
    import resdag
    import torch

    series = torch.from_numpy(train.reshape(len(train), -1).copy())
    return resdag.ESN(seed=0).fit(series).forecast(horizon=horizon).numpy().reshape(horizon, -1)


METHODS = {"ESN()": ours(ec.ESN), "NGRC()": ours(ec.NGRC), "resdag": resdag_defaults}


@Memory(Path(__file__).parents[1] / "build/cache", verbose=0).cache
def dysts_orbit(name: str) -> tuple[Array, float]:
    """9,000 samples at 50 a period, and the Lyapunov times that one sample lasts."""
    from dysts import flows

    system = getattr(flows, name)()
    times, orbit = system.make_trajectory(
        9500, pts_per_period=50, return_times=True, method="DOP853", rtol=1e-11, atol=1e-11
    )
    return orbit[500:], (times[1] - times[0]) * system.maximum_lyapunov_estimated


def valid_steps(method: Method, series: Array, horizon: int, noise: float = 0) -> float:
    train, truth = series[:ROWS], series[ROWS : ROWS + horizon]
    seen = train + noise * train.std(axis=0) * np.random.default_rng(0).normal(size=train.shape)
    try:
        forecast = np.nan_to_num(method(seen, len(truth)), nan=1e100, posinf=1e100, neginf=1e100)
    except ArithmeticError:
        return 0
    return ec.metrics.valid_prediction_time(truth, forecast, reference=train)


def row(name: str, cases: list[Array], horizon: int, unit: float, noise: float = 0) -> list[float]:
    medians = [
        unit * np.median([valid_steps(method, case, horizon, noise) for case in cases])
        for method in METHODS.values()
    ]
    print(f"| {name} | " + " | ".join(f"{value:.1f}" for value in medians) + " |", flush=True)
    return medians


def header(title: str) -> None:
    print(f"\n| {title} | {' | '.join(METHODS)} |\n" + "|---" * (len(METHODS) + 1) + "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    data = parser.parse_args().data
    warnings.simplefilter("ignore")

    header("Lorenz-63, Lyapunov times, median of 8")
    orbits = [ec.datasets.lorenz63(ROWS + 2000, random_state=100 + seed) for seed in range(8)]
    row("x, y, z", orbits, 2000, 0.02 * 0.9056)
    row("x alone", [orbit[:, 0] for orbit in orbits], 2000, 0.02 * 0.9056)
    row("x, y, z with 1% noise", orbits, 2000, 0.02 * 0.9056, noise=0.01)

    header("dysts, Lyapunov times, median of 3")
    table = []
    for name in HELD_OUT:
        orbit, unit = dysts_orbit(name)
        table.append(row(name, [orbit[start:] for start in (0, 500, 1000)], 3000, unit))
    print("| Median | " + " | ".join(f"{value:.1f}" for value in np.median(table, axis=0)) + " |")
    print(f"\nESN() lasts longer than resdag on {sum(r[0] > r[2] for r in table)} of {len(table)}")

    if data:
        header("Santa Fe laser, steps, median of 16")
        laser = np.load(data / "santafe_laser.npy").astype(float).ravel()
        row("laser", [laser[start:] for start in range(0, 4500, 290)], 500, 1)


if __name__ == "__main__":
    main()
