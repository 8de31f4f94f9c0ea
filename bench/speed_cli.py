"""A file to a printed forecast beside the same job as a script, and large files beside pandas."""

import atexit
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from harness import Job, main

PEER = """
import sys
import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoTheta

frame = pd.read_csv(sys.argv[1], parse_dates=["ds"])
peer = StatsForecast([AutoTheta(season_length=24)], freq="h")
if sys.argv[2] == "forecast":
    peer.forecast(df=frame, h=24).to_csv(sys.stdout)
else:
    result = peer.cross_validation(df=frame, h=24, step_size=24, n_windows=3)
    print((result["AutoTheta"] - result["y"]).abs().mean())
"""


def command(rows: int, *arguments: str) -> Callable[[], object]:
    """Runs Python with `arguments`, in which FILE stands for an hourly CSV file."""
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    path = Path(folder.name, "load.csv")
    load = (
        50 + 10 * np.sin(np.arange(rows) * np.pi / 12) + np.random.default_rng(0).normal(size=rows)
    )
    hours = pd.date_range("2020", periods=rows, freq="h")
    pd.DataFrame({"unique_id": "load", "ds": hours, "y": load.round(3)}).to_csv(path, index=False)
    line = [sys.executable, *(str(path) if word == "FILE" else word for word in arguments)]
    return partial(subprocess.run, line, check=True, stdout=subprocess.DEVNULL)


def large_file(kind: str) -> Path:
    """A CSV file of 5 million minutes, or a Parquet panel of 100,000 series of 50 days."""
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    path, values = Path(folder.name, "large"), np.random.default_rng(0).normal(50, 9, 5_000_000)
    if kind == "CSV":
        minutes = pd.date_range("2010", periods=len(values), freq="min")
        pd.DataFrame({"ds": minutes, "y": values.round(3)}).to_csv(path, index=False)
    else:
        ids = np.array([f"item {number}" for number in range(100_000)], object).repeat(50)
        days = np.tile(pd.date_range("2024", periods=50), 100_000)
        pd.DataFrame({"unique_id": ids, "ds": days, "y": values}).to_parquet(path)
    return path


def read_with_echocast(kind: str) -> Callable[[], object]:
    """All that a command does before it fits: the file to sorted, evenly spaced series."""
    from echocast.cli import arguments, commands

    options = arguments.parser().parse_args(["analyze", str(large_file(kind))])
    return lambda: commands._panel(commands._start(options)[0], options)


def read_with_pandas(kind: str) -> Callable[[], object]:
    read = partial(pd.read_csv, parse_dates=["ds"]) if kind == "CSV" else pd.read_parquet
    return partial(read, large_file(kind))


def jobs() -> list[Job]:
    found = [Job("echocast --help", partial(command, 1, "-m", "echocast", "--help"), {})]
    for rows in (200, 2_000, 20_000):
        ours = partial(command, rows, "-m", "echocast")
        for name in ("forecast", "backtest"):
            peers = {"statsforecast AutoTheta": partial(command, rows, "-c", PEER, "FILE", name)}
            if (name, rows) == ("backtest", 20_000):
                peers = {}  # its three fits take a minute each
            call = partial(ours, name, "FILE", "--horizon", "24")
            found.append(Job(f"echocast {name}, {rows:,} rows", call, dict(peers)))
        found.append(Job(f"echocast analyze, {rows:,} rows", partial(ours, "analyze", "FILE"), {}))
    for kind, size in (("CSV", "5 million rows"), ("Parquet", "100,000 series")):
        alone = {"pandas": partial(read_with_pandas, kind)}
        found.append(Job(f"read {kind}, {size}", partial(read_with_echocast, kind), dict(alone)))
    return found


if __name__ == "__main__":
    main(jobs())
