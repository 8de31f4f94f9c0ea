"""NG-RC, ESN-F and the reservoirpy and PyTorch backends, beside what they replace."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module

import numpy as np

import echocast as ec
import harness
from echocast._checks import Array
from harness import Job
from original_fan import OriginalFAN
from speed_esn import Call, series

RIDGE = 1e-3


def numpy_ngrc(x: Array, k: int) -> Array:
    """Features by rows of a transposed matrix, then one symmetric product."""
    rows, taps = len(x) - k, 3 * k
    features = np.empty((1 + taps + taps * (taps + 1) // 2, rows))
    features[0] = 1
    for j in range(k):
        features[1 + 3 * j : 4 + 3 * j] = x[k - 1 - j :][:rows].T
    linear, start = features[1 : 1 + taps], 1 + taps
    for i in range(taps):
        np.multiply(linear[i], linear[i:], out=features[start : start + taps - i])
        start += taps - i
    gram = features @ features.T + RIDGE * np.eye(len(features))
    return np.linalg.solve(gram, features @ (x[k:] - x[k - 1 : -1]))


def ngrc(library: str, task: str, k: int, rows: int) -> Call:
    x = series(max(rows, 2000) if task != "fit" else rows)
    if library == "NumPy":
        return partial(numpy_ngrc, x, k)
    if library == "echocast":
        bounds = (-9, 9) if task == "forecast" else None  # rclib returns overflows; echocast raises
        model = ec.NGRC(k, ridge_alpha=RIDGE, output_bounds=bounds).fit(x)
        calls = {
            "fit": lambda: model.fit(x),
            "predict": lambda: model.predict(x[:rows]),
            "forecast": lambda: model.forecast(rows),
        }
        return calls[task]
    from rclib import ESN, readouts, reservoirs

    def fit() -> ESN:
        model = ESN()
        model.add_reservoir(reservoirs.Nvar(k, 2))
        model.set_readout(readouts.Ridge(RIDGE, include_bias=True))
        model.fit(x[:-1], x[1:], k)
        return model

    model = fit()
    return {
        "fit": fit,
        "predict": lambda: model.predict(x[:rows]),
        "forecast": lambda: model.predict_generative(x[-k:], rows),
    }[task]


def fan(library: str, task: str, rows: int, units: int) -> Call:
    t = np.arange(rows)
    x = (
        np.sin(2 * np.pi * t / 50)
        + 0.25 * np.sin(2 * np.pi * t / 7)
        + 0.1 * np.random.default_rng(0).normal(size=rows)
    )
    kind, X = ec.EnhancedESN_FAN if library == "echocast" else OriginalFAN, x[:-1, None]

    def fit() -> OriginalFAN:
        return kind(1, units, 0.95, 0.1, 1e-2, 0.3, 2, 8).fit(X, x[1:])

    return fit if task == "fit" else partial(fit().predict, X[-1:], generative_steps=300)


def node(library: str, name: str, size: int, rows: int) -> Call:
    nodes = import_module("echocast.reservoirpy" if library == "echocast" else "reservoirpy.nodes")
    x = series(rows)
    if name == "Ridge":
        states = np.tanh(x @ np.random.default_rng(0).normal(size=(3, size)))
        return lambda: nodes.Ridge(1e-6).fit(states, x)
    block = (
        getattr(nodes, name)(size, 2) if name == "NVAR" else nodes.Reservoir(size, sr=0.9, seed=0)
    )
    block.run(x[:9])
    return partial(block.run, x)


def first_run(library: str, units: int, rows: int) -> float:
    """Seconds for drawing a `Reservoir` and running it once: the best of three new processes."""
    script = f"""
import time, numpy as np
from {"echocast.reservoirpy" if library == "echocast" else "reservoirpy.nodes"} import Reservoir
x = np.sin(np.arange({rows})[:, None] / [7, 11, 13])
start = time.perf_counter()
Reservoir({units}, sr=0.9, seed=0).run(x)
print(time.perf_counter() - start)"""
    return min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(3))


def layer(library: str, backward: bool, batch: int, rows: int, k: int) -> Call:
    import torch

    x = torch.from_numpy(series(batch * rows).reshape(batch, rows, 3)).requires_grad_(backward)
    if library == "echocast" and not backward:
        return partial(ec.NGReservoir(3, k), x.numpy())
    kind = (
        import_module("echocast.torch").NGReservoir
        if library == "echocast"
        else import_module("resdag.layers").NGReservoirLayer
    )
    module = kind(3, k)
    upstream = torch.ones_like(module(x))
    return (lambda: module(x).backward(upstream)) if backward else partial(module, x)


def start_up(library: str) -> Call:
    script = {
        "echocast": "import echocast; echocast.ESN()",
        "rclib": "import rclib; rclib.ESN()",
        "reservoirpy": "from reservoirpy.nodes import Reservoir; Reservoir(100)",
    }[library]
    return partial(subprocess.run, [sys.executable, "-c", script], check=True)


def job(name: str, prepare: Callable, others: list[str], *arguments: object) -> Job:
    return Job(
        name,
        partial(prepare, "echocast", *arguments),
        {peer: partial(prepare, peer, *arguments) for peer in others},
    )


def jobs() -> Iterator[Job]:
    for k, features, rows in [(2, 28, 10**6), (6, 190, 200_000), (2, 28, 200), (2, 28, 20_000)]:
        yield job(
            f"NGRC fit {rows:,} rows, {features} features", ngrc, ["NumPy", "rclib"], "fit", k, rows
        )
    for task in ("predict", "forecast"):
        for rows in (200, 20_000, 200_000):
            yield job(f"NGRC {task} {rows:,} rows, 28 features", ngrc, ["rclib"], task, 2, rows)
    for rows, units in [(1200, 800), (200, 100), (12_000, 800)]:
        yield job(f"ESN-F fit {rows:,} rows, {units} units", fan, ["NumPy"], "fit", rows, units)
    for units in (800, 100):
        yield job(
            f"ESN-F generate 300 steps, {units} units", fan, ["NumPy"], "generate", 1200, units
        )
    for name, size in [("Reservoir", 500), ("NVAR", 2), ("Ridge", 500)]:
        for rows in (200, 5000, 50_000):
            yield job(
                f"reservoirpy's {name}({size}) on {rows:,} rows",
                node,
                ["reservoirpy"],
                name,
                size,
                rows,
            )
    for rows in (5000, 50_000):
        name = f"reservoirpy's Reservoir(500) on {rows:,} rows, first call"
        yield job(name, first_run, ["reservoirpy"], 500, rows)
    for name, backward in [("NGReservoir", False), ("torch forward and backward", True)]:
        for batch, rows, k in [(1, 200, 2), (32, 1000, 2), (32, 10_000, 2), (1, 50_000, 4)]:
            yield job(
                f"{name}, {batch} x {rows:,} rows, k={k}",
                layer,
                ["resdag"],
                backward,
                batch,
                rows,
                k,
            )
    yield job("import up to a usable model", start_up, ["rclib", "reservoirpy"])


if __name__ == "__main__":
    harness.main(jobs())
