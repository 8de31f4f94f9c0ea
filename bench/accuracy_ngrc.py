"""Gauthier et al.'s three tasks, the record protocol on Lorenz-63, and models' Lyapunov spectra."""

from collections.abc import Callable

import numpy as np
from scipy.integrate import solve_ivp

import echocast as ec
from echocast._checks import Array


def lorenz(_: float, p: Array) -> list[float]:
    return [10 * (p[1] - p[0]), p[0] * (28 - p[2]) - p[1], p[0] * p[1] - 8 / 3 * p[2]]


def double_scroll(_: float, p: Array) -> list[float]:
    diodes = (p[0] - p[1]) / 3.44 + 4.5e-5 * np.sinh(11.6 * (p[0] - p[1]))
    return [p[0] / 1.2 - diodes, diodes - p[2], p[1] - 0.193 * p[2]]


def loosely_integrated(field: Callable, start: list[float], dt: float, end: float) -> Array:
    """As in the paper: RK23 at SciPy's default tolerances."""
    times = np.linspace(0, end, round(end / dt) + 1)
    return solve_ivp(field, (0, end), start, t_eval=times, method="RK23").y.T


def forecast_errors(model: ec.NGRC, orbit: Array, starts: Array, points: int) -> list[float]:
    """Trains on 400 rows. The first test point is the last training row."""
    errors = []
    for start in starts:
        train, truth = orbit[start - 2 : start + 399], orbit[start + 398 :][:points]
        forecast = np.vstack([train[-1], model.fit(train).forecast(points - 1)])
        errors.append(ec.metrics.nrmse(truth, forecast, reference=orbit) / np.sqrt(3))
    return errors


def gauthier() -> None:
    windows, start = np.arange(10), [17.67715816276679, 12.931379185960404, 43.91404334248268]
    orbit = loosely_integrated(lorenz, start, 0.025, 110)
    model = ec.NGRC(standardize=False, ridge_alpha=2.5e-6)
    tasks = {"Lorenz-63 forecast": forecast_errors(model, orbit, 200 + 400 * windows, 44)}

    orbit = loosely_integrated(double_scroll, [0.37926545, 0.058339, -0.08167691], 0.25, 1020)
    model = ec.NGRC(p=3, include_constant=False, standardize=False, ridge_alpha=1e-3)
    tasks["Double scroll forecast"] = forecast_errors(model, orbit, 4 + 400 * windows, 31)

    orbit = loosely_integrated(lorenz, start, 0.05, 255)
    model, tasks["z from x and y"] = ec.NGRC(k=4, s=5, standardize=False, ridge_alpha=0.05), []
    for first in 100 + 400 * windows:
        train, test = orbit[first - 15 : first + 400], orbit[first + 400 :][:900]
        z = model.fit(train[:, :2], train[:, 2]).predict(test[:, :2])
        tasks["z from x and y"].append(ec.metrics.nrmse(test[:, 2], z, reference=orbit[:, 2]))

    print("| Task | NRMSE, mean and standard error of 10 windows |\n|---|---|")
    for name, errors in tasks.items():
        print(f"| {name} | {np.mean(errors):.2e} ± {np.std(errors, ddof=1) / np.sqrt(10):.1e} |")


def record(degree: int, rows: int = 8192) -> None:
    times = []
    for seed in range(50):
        orbit = ec.datasets.lorenz63(rows + 3500, 2**-6, max_step=2**-10, random_state=seed)
        model = ec.NGRC(k=1, p=degree, cumulative=True, ridge_alpha=0).fit(orbit[:rows])
        times.append(
            ec.metrics.valid_prediction_time(
                orbit[rows:],
                model.forecast(3500),
                dt=2**-6,
                lyapunov_exponent=0.9056,
                threshold=0.5,
            )
        )
    print(
        f"| {degree} | {rows:,} | {np.mean(times):.1f} ± {np.std(times, ddof=1) / np.sqrt(50):.1f} |"
    )


def spectra() -> None:
    print(
        "\n| Model | Exponents, least and greatest of 5 trajectories | Kaplan-Yorke |\n|---|---|---|"
    )
    for model in (ec.ESN(), ec.NGRC(), ec.NGRC(k=1, p=5, cumulative=True)):
        orbits = [ec.datasets.lorenz63(5000, random_state=seed) for seed in range(5)]
        found = [ec.measures.lyapunov_spectrum(model.fit(orbit), dt=0.02) for orbit in orbits]
        ranges = [
            f"{min(e):.3f} to {max(e):.3f}" for e in np.transpose([s.exponents for s in found])
        ]
        print(
            f"| `{model}` | {'; '.join(ranges)} | {np.median([s.kaplan_yorke_dimension for s in found]):.3f} |"
        )


if __name__ == "__main__":
    gauthier()
    print("\n| Degree | Rows | Lyapunov times, mean of 50 |\n|---|---|---|")
    record(9)
    spectra()
