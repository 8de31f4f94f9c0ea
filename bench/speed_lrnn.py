"""LRNN beside a NumPy version of the paper's algorithm, which refits once for each block.

Usage: python bench/speed_lrnn.py [part of a job's name]
       python bench/speed_lrnn.py --long     (time and memory at 10^5 and 10^6 samples)
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import echocast as ec
from harness import Job, main

Array = np.ndarray
PAPER = {"fit_intercept": False, "refine": False, "prune": False}


def solve(states: Array, series: Array) -> Array:
    peaks = np.abs(states).max(axis=0)
    return np.linalg.lstsq(states / peaks, series)[0] / peaks


def trajectory(values: Array, steps: Array) -> Array:
    powers = np.exp(np.outer(steps, np.log(values)))
    return np.hstack([powers.real, powers.imag[:, values.imag > 0]])


def numpy_fit(series: Array, refine: bool, units: int = 70, tolerance: float = 0.5) -> Array:
    """The kept eigenvalues. The trajectories are computed once, which favours this version."""
    from scipy.optimize import least_squares

    random, steps = np.random.default_rng(0), np.arange(len(series))
    inputs, recurrent = random.normal(size=units), random.normal(size=(units, units))
    recurrent /= np.abs(np.linalg.eigvals(recurrent)).max()
    states = np.c_[series, np.full((len(series), units), units**-0.5)]
    drive = np.c_[inputs, recurrent]
    for t in steps[:-1]:
        states[t + 1, 1:] = drive @ states[t]
    values = np.linalg.eigvals(np.vstack([solve(states[:-1], series[1:]), drive]))
    values = values[values.imag >= 0]
    columns = [trajectory(value[None], steps) for value in values]

    def residual(basis: Array) -> Array:
        return series - basis @ solve(basis, series)

    def error(blocks: Any) -> float:
        return float(np.sqrt(np.mean(residual(np.hstack([columns[i] for i in blocks])) ** 2)))

    every = range(len(values))
    ranked = sorted(every, key=lambda omitted: -error([i for i in every if i != omitted]))
    low, high = 1, len(ranked)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if error(ranked[:middle]) <= tolerance else (middle + 1, high)
    size = next((size for size in range(1, low) if error(ranked[:size]) <= tolerance), low)
    kept = values[ranked[:size]]
    if not refine:
        return kept

    def moved(parts: Array) -> Array:
        imaginary = np.zeros(size)
        imaginary[kept.imag > 0] = np.abs(parts[size:])
        return parts[:size] + 1j * imaginary

    start = np.r_[kept.real, kept.imag[kept.imag > 0]]
    limits = {"ftol": 1e-12, "xtol": 1e-12, "gtol": 1e-12, "max_nfev": 200}
    return moved(least_squares(lambda p: residual(trajectory(moved(p), steps)), start, **limits).x)


def our_fit(rows: int, settings: dict[str, Any]) -> Callable[[], object]:
    return partial(ec.LRNN(**settings).fit, ec.datasets.mso(rows))


def their_fit(rows: int, refine: bool) -> Callable[[], object]:
    return partial(numpy_fit, ec.datasets.mso(rows), refine)


def our_forecast(steps: int) -> Callable[[], object]:
    return partial(ec.LRNN().fit(ec.datasets.mso(200)).forecast, steps)


def their_forecast(steps: int) -> Callable[[], object]:
    series = ec.datasets.mso(200)
    values = numpy_fit(series, refine=True)
    readout = solve(trajectory(values, np.arange(200)), series)
    return lambda: trajectory(values, np.arange(200, 200 + steps)) @ readout


def our_predict(rows: int) -> Callable[[], object]:
    series = ec.datasets.mso(200 + rows)
    return partial(ec.LRNN().fit(series[:200]).predict, series[200:])


def jobs() -> Iterator[Job]:
    reservoir = {"reservoir_size": 70, "tolerance": 0.5, "init": "reservoir"}
    routes = [
        ("70 units, refined", reservoir, True),
        ("70 units, unrefined", reservoir | PAPER, False),
        ("defaults", {}, True),
    ]
    for rows in (150, 200, 2000):
        for name, settings, refine in routes:
            peers = {"NumPy": partial(their_fit, rows, refine)}
            yield Job(f"LRNN fit, {rows} rows, {name}", partial(our_fit, rows, settings), peers)
    for steps in (200, 10_000, 100_000):
        peers = {"NumPy": partial(their_forecast, steps)}
        yield Job(f"LRNN forecast, {steps:,} steps", partial(our_forecast, steps), peers)
        yield Job(f"LRNN predict, {steps:,} rows", partial(our_predict, steps), {})


def long_row(rows: int, kind: str) -> None:
    series = ec.datasets.lorenz63(rows)[:, 0] if kind == "Lorenz x" else ec.datasets.mso(rows)
    if kind == "noisy MSO8":
        series += 0.1 * np.random.default_rng(0).normal(size=rows)
    ec.LRNN().fit(series[:300])
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    model = ec.LRNN().fit(series)
    seconds = time.perf_counter() - start
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    megabytes = added / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"| {kind} | {rows:,} | {model.n_states_} | {seconds:.2f} s | {megabytes:.0f} MB |")


if __name__ == "__main__":
    if sys.argv[1:] == ["--long"]:
        print("| Series | Rows | States | LRNN().fit | Added peak memory |", flush=True)
        print("|---|---|---|---|---|", flush=True)
        for kind in ("MSO8", "noisy MSO8", "Lorenz x"):
            for rows in (10**5, 10**6):
                subprocess.run([sys.executable, sys.argv[0], "--long", str(rows), kind], check=True)
    elif sys.argv[1:2] == ["--long"]:
        long_row(int(sys.argv[2]), sys.argv[3])
    else:
        main(jobs())
