"""`ESNClassifier`, fit and predict, against reservoirpy's recipe at equal size and MiniRocket."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import echocast as ec
from harness import Job, main
from labelled_sequences import load, minirocket, tutorial
from speed_long import measure


def ours(train: list[Any], labels: Any, test: list[Any], **arguments: int) -> Callable[[], Any]:
    model = ec.ESNClassifier(**arguments)
    return lambda: model.fit(train, labels).predict(test)


def prepared(contestant: Callable[..., Any], name: str) -> Callable[[], Any]:
    call = contestant(*load(name, "TRAIN"), load(name, "TEST")[0])
    if contestant is minirocket:
        call()  # Numba compiles
    return call


def job(title: str, name: str, own: Any, peer: str, theirs: Any) -> Job:
    return Job(
        f"{name}, {title}", partial(prepared, own, name), {peer: partial(prepared, theirs, name)}
    )


def growth() -> None:
    print("\n| Fit | Time | Rows a second | Added memory | Whole process |\n|---|---|---|---|---|")
    for count, rows in [(10_000, 20), (100_000, 20), (2, 100_000), (2, 1_000_000)]:
        series = np.random.default_rng(0).normal(size=(count, rows))
        fit = partial(ec.ESNClassifier().fit, series, np.arange(count) % 2)
        measure(f"{count:,} sequences of {rows:,} rows", series.size, fit)


if __name__ == "__main__":
    sets, equal = ["JapaneseVowels", "GunPoint", "OSULeaf"], partial(ours, reservoir_size=500)
    main(
        [job("500 units", name, equal, "reservoirpy", tutorial) for name in sets]
        + [job("defaults", name, ours, "MiniRocket", minirocket) for name in sets]
    )
    if len(sys.argv) == 1:
        growth()
