"""AutoForecaster beside statsforecast, from a long frame to a frame of forecasts, on all cores.

    python bench/speed_auto.py [part of a job's name]

AutoETS sits out M3 monthly, where it takes five times as long as AutoTheta.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from competition_data import competition
from harness import Job, main

Data = Callable[[], pd.DataFrame]


def long_frame(series: list[np.ndarray]) -> pd.DataFrame:
    lengths = [len(each) for each in series]
    ids, times = (
        np.repeat(np.arange(len(series)), lengths),
        np.concatenate([*map(np.arange, lengths)]),
    )
    return pd.DataFrame({"unique_id": ids, "ds": times, "y": np.concatenate(series)})


def m3_monthly(count: int) -> pd.DataFrame:
    series = competition("M3", "monthly").train
    return long_frame([series[i % len(series)] for i in range(count)])


def one_series(rows: int) -> pd.DataFrame:
    noise = np.random.default_rng(0).normal(size=(2, rows))
    season = 10 * np.sin(2 * np.pi * np.arange(rows) / 12)
    return long_frame([500 + season + noise[0] + noise[1].cumsum() / 2])


def ours(data: Data, level: list[int] | None) -> Callable[[], object]:
    from echocast import AutoForecaster

    frame = data()
    return lambda: AutoForecaster(12).fit(frame).forecast(18, level=level)


def peer(name: str, data: Data, level: list[int] | None) -> Callable[[], object]:
    from statsforecast import StatsForecast, models

    frame, model = data(), getattr(models, name)(season_length=12)
    model.forecast(frame["y"].to_numpy()[:50], 18)  # compiles what numba compiles, untimed
    n_jobs = -1 if frame["unique_id"].nunique() > 1 else 1
    return lambda: StatsForecast([model], 1, n_jobs).forecast(df=frame, h=18, level=level)


def job(name: str, data: Data, peers: list[str], level: list[int] | None = None) -> Job:
    return Job(
        name, partial(ours, data, level), {each: partial(peer, each, data, level) for each in peers}
    )


def jobs() -> Iterator[Job]:
    both = ["AutoTheta", "AutoETS"]
    for rows in 200, 500, 5_000:
        yield job(f"auto, one series of {rows:,} rows", partial(one_series, rows), both)
    yield job("auto with intervals, one series of 200 rows", partial(one_series, 200), both, [80])
    yield job("auto, M3 monthly", partial(m3_monthly, 1428), ["AutoTheta"])
    yield job("auto with intervals, M3 monthly", partial(m3_monthly, 1428), ["AutoTheta"], [80])
    yield job("auto, 100,000 monthly series", partial(m3_monthly, 100_000), [])


if __name__ == "__main__":
    main(jobs())
