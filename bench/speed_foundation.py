"""AutoForecaster on 44,000 hourly rows, beside Chronos-2 and MSTL, in CPU time on one thread.

    make bench TOPIC=foundation DATA=DIR

The job is nine deciles of the next 48 hours of Beijing's temperature. The peers get the last 8,192
rows, which is all that Chronos-2 reads. Its weights come from Hugging Face, and load untimed.
"""

import os
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from chronos import Chronos2Pipeline
from statsforecast.models import MSTL
from threadpoolctl import threadpool_limits

import echocast as ec
from harness import duration

HORIZON, CONTEXT, UPDATES = 48, 8192, 50
DECILES = [k / 10 for k in range(1, 10)]


def cpu_time(call: Callable[[], object], runs: int) -> float:
    """The least of several runs."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    if not (folder := os.environ.get("DATA")):
        print("Skipped: set DATA to the folder that holds long-series.parquet")
        return
    frame = pd.read_parquet(Path(folder) / "long-series.parquet")
    series = frame[frame["unique_id"] == "beijing-temperature"].set_index("ds")["y"]
    past, context = series.iloc[:-UPDATES], series.to_numpy(float)[-UPDATES - CONTEXT : -UPDATES]
    new_rows = iter([series.iloc[[i]] for i in range(-UPDATES, 0)])

    torch.set_num_threads(1)
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    inputs, model = [context.astype(np.float32)], ec.AutoForecaster(n_jobs=1)
    with threadpool_limits(1):
        chronos = cpu_time(lambda: pipeline.predict_quantiles(inputs, HORIZON, DECILES), 3)
        mstl = cpu_time(
            lambda: MSTL([24, 168]).forecast(context, HORIZON, level=[20, 40, 60, 80]), 3
        )
        fit = cpu_time(lambda: model.fit(past).forecast(HORIZON, quantiles=DECILES), 10)
        update = cpu_time(
            lambda: model.update(next(new_rows)).forecast(HORIZON, quantiles=DECILES), UPDATES
        )

    print(f"| Job | CPU time | Chronos-2, {duration(chronos)} | MSTL, {duration(mstl)} |")
    print("|---" * 4 + "|")
    for job, ours in ("Fit and nine deciles", fit), ("Update and nine deciles", update):
        print(f"| {job} | {duration(ours)} | {chronos / ours:.1f}x | {mstl / ours:.1f}x |")


if __name__ == "__main__":
    main()
