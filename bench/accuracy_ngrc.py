"""Gauthier et al.'s three tasks, the record protocol on Lorenz-63, and models' Lyapunov spectra."""

from collections.abc import Callable

import numpy as np
from scipy.integrate import solve_ivp
from scipy.stats import sem

import echocast as ec
from echocast._checks import Array

STEPS = 3200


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
        train, truth = orbit[start - 2 : start + 400], orbit[start + 399 :][:points]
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
        print(f"| {name} | {np.mean(errors):.2e} ± {sem(errors):.1e} |")


def valid_times(name: str, forecast: Callable[[Array], Array], rows: int = 8192) -> None:
    """RK4 with a step of 2^-10, sampled every 2^-6."""
    orbits = np.array(
        [
            ec.datasets.lorenz63(rows + STEPS, 2**-6, max_step=2**-10, random_state=seed)
            for seed in range(50)
        ]
    )
    times = [
        ec.metrics.valid_prediction_time(
            truth, own, dt=2**-6, lyapunov_exponent=0.9056, threshold=0.5
        )
        for truth, own in zip(orbits[:, rows:], forecast(orbits[:, :rows]), strict=True)
    ]
    print(f"| {name} | {rows:,} | {np.mean(times):.1f} ± {sem(times):.1f} |", flush=True)


def learned(degree: int) -> Callable[[Array], Array]:
    model = ec.NGRC(k=1, p=degree, cumulative=True, ridge_alpha=0)
    return lambda pasts: np.array([model.fit(past).forecast(STEPS) for past in pasts])


def true_equations(pasts: Array) -> Array:
    """The same integrator in extended precision. Only the data's own rounding limits it."""
    state, step, samples = pasts[:, -1].T.astype(np.longdouble), 2.0**-10, []
    for _ in range(STEPS):
        for _ in range(16):
            slopes = [np.array(lorenz(0, state))]
            for part in (0.5, 0.5, 1):
                slopes.append(np.array(lorenz(0, state + part * step * slopes[-1])))
            state = state + step / 6 * (slopes[0] + 2 * slopes[1] + 2 * slopes[2] + slopes[3])
        samples.append(state)
    return np.array(samples, float).transpose(2, 0, 1)


def spectra() -> None:
    print("\n| Model | Exponents over 5 trajectories | Kaplan-Yorke |\n|---|---|---|")
    for model in (ec.ESN(), ec.NGRC(), ec.NGRC(k=1, p=5, cumulative=True)):
        orbits = [ec.datasets.lorenz63(5000, random_state=seed) for seed in range(5)]
        found = [ec.measures.lyapunov_spectrum(model.fit(orbit), dt=0.02) for orbit in orbits]
        ranges = [
            f"{min(e):.3f} to {max(e):.3f}" for e in np.transpose([s.exponents for s in found])
        ]
        dimension = np.median([spectrum.kaplan_yorke_dimension for spectrum in found])
        print(f"| `{model}` | {'; '.join(ranges)} | {dimension:.3f} |")


if __name__ == "__main__":
    gauthier()
    print("\n| Model | Rows | Lyapunov times, mean of 50 |\n|---|---|---|")
    for degree, rows in [(9, 8192), (10, 8192), (9, 32_768)]:
        valid_times(f"Degree {degree}", learned(degree), rows)
    valid_times("The true equations", true_equations)
    spectra()
