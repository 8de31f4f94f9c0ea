"""A file to a printed forecast, in a new process each time, beside the same job as a script."""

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
    return found


if __name__ == "__main__":
    main(jobs())
