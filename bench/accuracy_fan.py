"""ESN-F beside a NumPy version of the original. Usage: accuracy_fan.py [--data DIR]."""

import argparse
import warnings
from pathlib import Path

import numpy as np

import echocast as ec
from echocast._checks import Array
from original_fan import OriginalFAN


def generated(kind: type, series: Array, steps: int, *arguments: float, **options: int) -> Array:
    """The rows after `series`, by the source's recipe: a seed of the last input row."""
    X = series[:-1, None]
    return kind(1, *arguments, **options).fit(X, series[1:]).predict(X[-1:], steps + 1)[1:]


def quick_start() -> None:
    t = np.arange(1250)
    for offset in (0, 5000):
        clean = np.sin(2 * np.pi * t / 50) + 0.25 * np.sin(2 * np.pi * t / 7) + offset
        errors = []
        for seed in range(100):
            signal = clean[:1200] + 0.1 * np.random.default_rng(seed).normal(size=1200)
            future = generated(ec.EnhancedESN_FAN, signal, 50, 800, 0.95, 0.1, 1e-2, 0.3, 2, 8)
            errors.append(np.sqrt(np.mean((future - clean[1200:]) ** 2)))
        print(
            f"Quick start at offset {offset}, 100 noise draws: "
            f"RMSE {np.median(errors):.3f}, worst {max(errors):.3f}"
        )


def real_series(data: Path) -> None:
    print("\n| RMSE, 10 seeds | Steps | Origins | echocast | Original |\n|---|---|---|---|---|")
    for name, horizons, gap in [
        ("airline-passengers", (12, 24), 5),
        ("monthly-sunspots", (12, 24, 120), 170),
    ]:
        series = np.loadtxt(data / f"{name}.csv", delimiter=",", skiprows=1, usecols=1)
        for steps in horizons:
            ends = len(series) - steps - gap * np.arange(8)
            errors = np.sqrt(
                [
                    [
                        [
                            np.mean(
                                (
                                    generated(kind, series[:end], steps, random_state=seed)
                                    - series[end:][:steps]
                                )
                                ** 2
                            )
                            for seed in range(10)
                        ]
                        for end in ends
                    ]
                    for kind in (ec.EnhancedESN_FAN, OriginalFAN)
                ]
            )
            for origins, (ours, original) in [
                ("the last", errors[:, 0].mean(axis=1)),
                ("8", errors.mean(axis=(1, 2))),
            ]:
                print(f"| {name} | {steps} | {origins} | {ours:.1f} | {original:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    data = parser.parse_args().data
    warnings.simplefilter("ignore", ec.DivergenceWarning)
    quick_start()
    if data:
        real_series(data)
