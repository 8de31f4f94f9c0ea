"""Errors of the measures with default settings, on series whose answers are known."""

import argparse
import math
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from echocast import datasets, measures

System = tuple[str, np.ndarray, float, float, float]
"""A name, a series, its dt, and the true exponent and D2."""

PER_PERIOD = 40
HELD_OUT = [
    "Aizawa",
    "BelousovZhabotinsky",
    "CaTwoPlusQuasiperiodic",
    "Colpitts",
    "DequanLi",
    "ExcitableCell",
    "Finance",
    "GuckenheimerHolmes",
    "PanXuZhou",
    "SprottN",
    "SprottO",
    "SprottQ",
    "WangSun",
]
"""Drawn at random from the autonomous three-variable flows of dysts, and never used for tuning.

The draw went on until ten were chaotic: three settle on a fixed point, a cycle or a torus.
"""


def reference_systems(rows: int) -> Iterator[System]:
    """Published values, most from Sprott's "Common Chaotic Systems"."""

    def iterate(step: Callable[[complex], complex]) -> np.ndarray:
        states = [0.123 + 0j]
        for _ in range(rows + 999):
            states.append(step(states[-1]))
        return np.real(states[1000:])

    def ikeda(z: complex) -> complex:
        return 1 + 0.9 * z * np.exp(1j * (0.4 - 6 / (1 + abs(z) ** 2)))

    yield "Logistic", datasets.logistic(rows), 1, math.log(2), 1
    yield "Tent", iterate(lambda z: 1.9999 * min(z.real, 1 - z.real)), 1, math.log(2), 1
    yield "Hénon", datasets.henon(rows)[:, 0], 1, 0.4192, 1.22
    yield "Ikeda", iterate(ikeda), 1, 0.5075, 1.69
    for dt in (0.05, 0.01):
        yield f"Lorenz, dt {dt}", datasets.lorenz63(rows, dt)[:, 0], dt, 0.9056, 2.05
    yield "Rössler, dt 0.25", datasets.rossler(rows, 0.25)[:, 0], 0.25, 0.0714, 1.991
    for dt in (3, 1):
        yield f"Mackey-Glass, dt {dt}", datasets.mackey_glass(rows, dt), dt, 0.0052, 1.95


def held_out_systems(rows: int) -> Iterator[System]:
    """Flows of dysts (Gilpin 2021), with the D2 that it lists."""
    from dysts import flows

    for name in HELD_OUT:
        flow = getattr(flows, name)()
        series, exponent = integrate(flow, max(rows, 40_000) // PER_PERIOD + 1)
        exponent = exponent if exponent * flow.period > 0.03 else 0
        yield name, series[:rows], flow.period / PER_PERIOD, exponent, flow.correlation_dimension


def integrate(flow: Any, periods: int) -> tuple[np.ndarray, float]:
    """The first variable, and the exponent from a twin orbit that is pulled back once a period."""
    from scipy.integrate import odeint

    def rates(both: np.ndarray, time: float) -> tuple[float, ...]:
        return *flow.rhs(both[:3], time), *flow.rhs(both[3:], time)

    times, gap, transient = np.linspace(0, flow.period, PER_PERIOD + 1), 1e-7, 50
    state, offset, series, growths = np.array(flow.ic), np.full(3, gap), [], []
    for _ in range(transient + periods):
        path = odeint(
            rates, [*state, *(state + offset)], times, rtol=1e-9, atol=1e-11, mxstep=10**5
        )
        state, offset = path[-1, :3], path[-1, 3:] - path[-1, :3]
        growths.append(np.linalg.norm(offset) / gap)
        offset /= growths[-1]
        series.append(path[1:, 0])
    return np.ravel(series[transient:]), np.log(growths[transient:]).mean() / flow.period


def peer_estimates(x: np.ndarray, dt: float) -> list[float]:
    """With their defaults. nolds has no default dimension for D2, and is given 5."""
    with warnings.catch_warnings(action="ignore"):
        import neurokit2
        import nolds

        return [
            nolds.lyap_r(x, tau=dt),
            nolds.corr_dim(x, 5),
            neurokit2.complexity_lyapunov(x)[0] / dt,
            neurokit2.fractal_correlation(x)[0],
        ]


def print_errors(systems: Iterable[System], peers: bool) -> None:
    names = ["echocast", "nolds", "neurokit2"][: 3 if peers else 1]
    headings = [f"{name} {what}, %" for name in names for what in ("exponent", "D2")]
    print_row(["System", "Exponent", "D2", "Verdict", *headings], heading=True)
    errors = []
    for name, x, dt, exponent, dimension in systems:
        ours = measures.lyapunov_exponent(x, dt)
        if exponent == 0:
            print_row([name, "not chaotic", "", ours.verdict, *[""] * len(headings)])
            continue
        values = [ours.value, measures.correlation_dimension(x).value]
        values += peer_estimates(x, dt) if peers else []
        errors.append(100 * (np.array(values) / ([exponent, dimension] * len(names)) - 1))
        truth = [f"{exponent:.4g}", f"{dimension:.3g}"]
        print_row([name, *truth, ours.verdict, *(f"{error:+.1f}" for error in errors[-1])])
    medians = np.median(np.nan_to_num(np.abs(errors), nan=np.inf), axis=0)
    print_row(["Median size", "", "", "", *(f"{median:.1f}" for median in medians)])


def fractional_noise(hurst: float, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Exact, by embedding the covariance in a circulant matrix."""
    covariance = np.diff(np.abs(np.arange(-1, rows + 2)) ** (2 * hurst), 2) / 2
    gains = np.sqrt(np.fft.hfft(covariance)[: rows + 1])
    return np.fft.irfft(gains * np.fft.rfft(rng.standard_normal(2 * rows)))[:rows]


def print_hurst_errors() -> None:
    rng, methods = np.random.default_rng(0), ("whittle", "dfa", "rs")
    print_row(["H", *(f"{method} RMSE" for method in methods)], heading=True)
    for hurst in (0.3, 0.5, 0.7, 0.9):
        samples = [fractional_noise(hurst, 5000, rng) for _ in range(100)]
        values = np.array([[measures.hurst_exponent(x, m).value for m in methods] for x in samples])
        print_row(
            [str(hurst), *(f"{e:.3f}" for e in np.sqrt(((values - hurst) ** 2).mean(axis=0)))]
        )


def print_verdicts() -> None:
    from scipy.signal import lfilter

    rng, verdicts = np.random.default_rng(1), ("chaotic", "regular", "noise", "undetermined")
    tallies: dict[str, list[str]] = {}
    for rows in [200, 1000, 5000, 20_000] * 10:
        noise, (a, b) = rng.standard_normal(rows), rng.uniform(0.05, 1, 2)
        first, second = np.sin(a * np.arange(rows)), np.sin(b * np.arange(rows))
        for name, x in {
            "White noise": noise,
            "Random walk": noise.cumsum(),
            "AR(1)": lfilter([1], [1, -0.99 * b], noise),
            "AR(2)": lfilter([1], [1, -1.96 * np.cos(a), 0.98**2], noise),
            "Sine": first,
            "Sine with 10% noise": first + 0.07 * noise,
            "Torus": first + 0.7 * second,
            "Exponential of a torus": np.exp(first + 0.7 * second),
            "Pulses at random times": np.convolve(noise > 2, np.hanning(15), "same"),
        }.items():
            tallies.setdefault(name, []).append(measures.lyapunov_exponent(x).verdict)
    print_row(["Series", *verdicts], heading=True)
    for name, tally in tallies.items():
        print_row([name, *(str(tally.count(verdict)) for verdict in verdicts)])


def print_surrogate_rejections(rows: int = 500, trials: int = 200) -> None:
    from scipy.signal import lfilter

    def autoregression(*weights: float) -> Callable[[int], np.ndarray]:
        def make(seed: int) -> np.ndarray:
            noise = np.random.default_rng(seed).standard_normal(2 * rows)
            return lfilter([1], [1, *np.negative(weights)], noise)[rows:]

        return make

    print_row(["Series", "Rejected"], heading=True)
    for name, make in {
        "AR(1), 0.5": autoregression(0.5),
        "AR(1), 0.95": autoregression(0.95),
        "Exponential of AR(1), 0.8": lambda seed: np.exp(autoregression(0.8)(seed)),
        "AR(2), poles of radius 0.9": autoregression(1.6, -0.81),
        "AR(2), poles of radius 0.98": autoregression(1.87, -0.96),
        "Hénon": lambda seed: datasets.henon(rows, random_state=seed)[:, 0],
        "Lorenz, dt 0.05": lambda seed: datasets.lorenz63(rows, 0.05, random_state=seed)[:, 0],
    }.items():
        seeds = range(1000, 1000 + trials)
        tests = [measures.surrogate_test(make(s), count=19, random_state=2 * s) for s in seeds]
        print_row([name, f"{np.mean([test.p_value <= 0.05 for test in tests]):.3f}"])


def print_recordings(folder: Path) -> None:
    for name, x, dt in [
        ("Santa Fe laser", np.load(folder / "santafe_laser.npy"), 1),
        ("ECG, MIT-BIH record 208", np.load(folder / "ecg_mitbih208.npz")["ecg"], 1 / 360),
    ]:
        start, report = time.perf_counter(), measures.predictability(x, dt)
        print(f"\n{name} ({time.perf_counter() - start:.2f} s)\n{report}")


def print_row(cells: list[str], heading: bool = False) -> None:
    line = f"| {' | '.join(cells)} |"
    print(f"\n{line}\n{'|---' * len(cells)}|" if heading else line, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "table", nargs="?", choices=["reference", "dysts", "verdicts", "surrogates", "hurst"]
    )
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--peers", action="store_true", help="they need n^2 time and memory")
    parser.add_argument("--data", type=Path, help="a folder with the laser and ECG recordings")
    options = parser.parse_args()
    tables = {
        "reference": lambda: print_errors(reference_systems(options.rows), options.peers),
        "dysts": lambda: print_errors(held_out_systems(options.rows), options.peers),
        "verdicts": print_verdicts,
        "surrogates": print_surrogate_rejections,
        "hurst": print_hurst_errors,
    }
    if options.data:
        print_recordings(options.data)
    for table in [options.table] if options.table else tables:
        tables[table]()
