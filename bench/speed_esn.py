"""The ESN beside rclib and reservoirpy and, on the usual sizes, four other libraries."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import echocast as ec
import esn_peers as peers
import harness
from echocast._checks import Array
from harness import Job

FAST = {"rclib": peers.Rclib, "reservoirpy": peers.Reservoirpy}
BATCHED = {"reservoirpy JAX": peers.ReservoirpyJax, "resdag": peers.Resdag}
COMPILED = {"OpenReservoirComputing": peers.OpenReservoirComputing}
ALL = FAST | BATCHED | COMPILED | {"pyrcn": peers.Pyrcn}
Call = Callable[[], object]


def series(rows: int, channels: int = 3) -> Array:
    """Standardised, since only echocast does that itself."""
    x = (
        ec.datasets.lorenz96(rows, channels=channels)
        if channels > 3
        else ec.datasets.lorenz63(rows)
    )
    return np.ascontiguousarray(((x - x.mean(axis=0)) / x.std(axis=0))[:, :channels])


def trained(kind: type, units: int, density: float, channels: int = 3) -> peers.Contender:
    model, x = kind(units, density), series(5001, channels)
    model.fit(x[:-1], x[1:])
    return model


def fit(kind: type, units: int, density: float, rows: int, channels: int = 3) -> Call:
    x, model = series(rows + 1, channels), kind(units, density)
    model.fit(x[:199], x[1:200])  # imports
    return partial(model.fit, x[:-1], x[1:])


def predict(kind: type, units: int, density: float, rows: int, channels: int = 3) -> Call:
    return partial(trained(kind, units, density, channels).predict, series(rows + 9, channels)[9:])


def closed_loop(kind: type, units: int, density: float, steps: int, channels: int = 3) -> Call:
    return partial(trained(kind, units, density, channels).generate, series(100, channels), steps)


def fit_sequences(kind: type, units: int, density: float, count: int) -> Call:
    x, model = series(51 * count).reshape(count, 51, 3), trained(kind, units, density)
    return partial(model.fit, x[:, :-1], x[:, 1:])


def predict_sequences(kind: type, units: int, density: float, count: int) -> Call:
    return partial(trained(kind, units, density).predict, series(50 * count).reshape(count, 50, 3))


def histories(kind: type, units: int, density: float, count: int) -> Call:
    return partial(
        trained(kind, units, density).generate, series(200 * count).reshape(count, 200, 3), 300
    )


def steps(kind: type, units: int, density: float, count: int) -> Call:
    step, x = trained(kind, units, density).step, series(count)
    rows = list(x[:, None] if kind is peers.Rclib else x)
    return lambda: [step(row) for row in rows]


def default_fit(library: str, channels: int, noise: float) -> Call:
    x = series(5000, channels) + noise * np.random.default_rng(0).normal(size=(5000, channels))
    if library == "echocast":
        return lambda: ec.ESN().fit(x)
    import resdag
    import torch

    return lambda: resdag.ESN().fit(torch.from_numpy(x))


def job(
    name: str, prepare: Callable, others: dict[str, type], units: int, density: float, *size: int
) -> Job:
    channels = f", {size[1]} ch." if len(size) > 1 else ""
    return Job(
        f"{name.format(f'{size[0]:,}')}{channels}: {units} units at {density}",
        partial(prepare, peers.Echocast, units, density, *size),
        {peer: partial(prepare, kind, units, density, *size) for peer, kind in others.items()},
    )


def jobs() -> Iterator[Job]:
    for name, prepare in [("fit {} rows", fit), ("predict {} rows", predict)]:
        for shape in [(100, 0.1, 200_000), (500, 0.1, 50_000), (1000, 0.01, 50_000)]:
            yield job(name, prepare, FAST, *shape)
        for shape in [(100, 0.1, 200), (300, 0.05, 10_000)]:
            yield job(name, prepare, ALL, *shape)
        for shape in [
            (300, 0.05, 100_000),
            (37, 0.2, 20_000, 1),
            (200, 0.05, 20_000, 40),
            (3000, 0.003, 10_000),
        ]:
            yield job(name, prepare, FAST, *shape)
    rclib = {"rclib": peers.Rclib}
    for shape in [
        (100, 0.1, 50_000),
        (500, 0.1, 20_000),
        (100, 0.1, 200),
        (37, 0.2, 20_000, 1),
        (200, 0.05, 5000, 40),
        (3000, 0.003, 2000),
    ]:
        others = FAST | COMPILED if shape[0] in (100, 500) else FAST
        yield job("closed loop of {} steps", closed_loop, others, *shape)
    for shape in [(100, 0.1, 50_000), (500, 0.1, 20_000)]:
        usual = job("closed loop of {} steps, scattered weights", closed_loop, FAST, *shape)
        yield Job(usual.name, partial(closed_loop, peers.EchocastScattered, *shape), usual.peers)
    yield job(
        "fit {} sequences of 50 rows",
        fit_sequences,
        {"reservoirpy": peers.Reservoirpy, "reservoirpy with workers": peers.ReservoirpyWorkers},
        100,
        0.1,
        10_000,
    )
    yield job(
        "predict {} sequences of 50 rows",
        predict_sequences,
        rclib | {"resdag": peers.Resdag},
        100,
        0.1,
        10_000,
    )
    for units in (100, 500):
        yield job(
            "forecast 300 steps from {} histories",
            histories,
            rclib | {"resdag": peers.Resdag},
            units,
            0.1,
            256,
        )
        yield job("step {} times", steps, FAST, units, 0.1, 5000)
    for name, data in [("clean", (3, 0)), ("x alone", (1, 0)), ("1% noise", (3, 0.01))]:
        yield Job(
            f"default fit of 5,000 rows, {name}",
            partial(default_fit, "echocast", *data),
            {"resdag": partial(default_fit, "resdag", *data)},
        )


if __name__ == "__main__":
    harness.main(jobs())
