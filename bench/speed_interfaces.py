"""A fit and a forecast with intervals through each interface, at three sizes.

The series has a row every 20 minutes and one regressor, a shape on which nothing was tuned.
"""

import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from statsforecast import StatsForecast

import echocast as ec
from echocast import cli
from echocast.sktime import EchocastForecaster
from echocast.statsforecast import EchocastModel
from harness import best_time, duration

STEP, DAY, HORIZON, SIZES = "20min", 72, 36, (200, 7000, 70_000)
MODELS = [ec.AutoForecaster(), ec.DirectForecaster(HORIZON), ec.ESN(), ec.NGRC()]
INTERFACES = ["NumPy", "pandas", "polars", "sktime", "statsforecast", "Command line"]


def demand(rows: int) -> pd.DataFrame:
    random, steps = np.random.default_rng(0), np.arange(rows)
    price = random.normal(size=rows)
    y = 60 + 9 * np.sin(2 * np.pi * steps / DAY) ** 3 - 2 * price + random.normal(size=rows)
    times = pd.date_range("2021-03-01", periods=rows, freq=STEP)
    return pd.DataFrame({"ds": times, "y": y, "price": price})


def calls(model: Any, rows: int, folder: Path) -> Iterator[Callable[[], object]]:
    """In the order of `INTERFACES`. The command line has only `AutoForecaster`."""
    frame = demand(rows + HORIZON)
    past, future = frame[:rows], frame[rows:].drop(columns="y")

    def own(known: Any, ahead: Any, **exog: Any) -> Callable[[], object]:
        return lambda: model.fit(known, **exog).forecast(HORIZON, exog=ahead, level=80)

    yield own(past["y"].to_numpy(), future["price"].to_numpy(), exog=past["price"].to_numpy())
    yield own(past, future)
    yield own(pl.from_pandas(past), pl.from_pandas(future))

    before, after = (own.set_index("ds").asfreq(STEP) for own in (past, future))
    wrapped, steps = EchocastForecaster(model), np.arange(1, HORIZON + 1)
    yield lambda: wrapped.fit(before["y"], before[["price"]], steps).predict_interval(X=after)

    known, ahead = past.assign(unique_id=0), future.assign(unique_id=0)
    host = StatsForecast([EchocastModel(model)], STEP)
    yield lambda: host.forecast(HORIZON, known, ahead, level=[80])

    if isinstance(model, ec.AutoForecaster):
        past.to_csv(folder / "past.csv", index=False)
        future.to_csv(folder / "future.csv", index=False)
        line = f"forecast {folder}/past.csv --horizon {HORIZON} --level 80 --regressor price"
        line += f" --future {folder}/future.csv --output {folder}/forecast.csv"
        yield lambda: cli.main(line.split()) and sys.exit("the command failed")


def main() -> None:
    warnings.simplefilter("ignore")
    print(f"| Model | Rows | {' | '.join(INTERFACES)} |\n" + "|---" * (len(INTERFACES) + 2) + "|")
    for model in MODELS:
        for rows in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                times = [duration(best_time(call)) for call in calls(model, rows, Path(folder))]
            times += [""] * (len(INTERFACES) - len(times))
            print(f"| `{type(model).__name__}` | {rows:,} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    main()
