"""float32 against our own float64. The fits lie on both sides of the ridge for float32 products."""

from collections.abc import Callable
from functools import partial
from typing import Any

from harness import Job, main

FIT_ROWS, PREDICTED_ROWS = 20_000, 100_000


def series(rows: int) -> Any:
    import numpy as np

    import echocast as ec

    return ec.datasets.lorenz63(rows) + np.random.default_rng(0).normal(0, 0.5, (rows, 3))


def model(units: int, ridge: float, dtype: str) -> Any:
    import echocast as ec

    return ec.ESN(units, ridge_alpha=ridge, dtype=dtype, progress=False)


def fit(ridge: float, dtype: str) -> Callable[[], object]:
    return partial(model(1000, ridge, dtype).fit, series(FIT_ROWS))


def predict(dtype: str) -> Callable[[], object]:
    return partial(model(500, 1.0, dtype).fit(series(FIT_ROWS)).predict, series(PREDICTED_ROWS))


def forecast(dtype: str) -> Callable[[], object]:
    return partial(model(500, 1.0, dtype).fit(series(FIT_ROWS)).forecast, 10_000)


JOBS = {
    "Fit 1,000 units on 20,000 rows, ridge 1": partial(fit, 1.0),
    "Fit 1,000 units on 20,000 rows, ridge 1e-4": partial(fit, 1e-4),
    "Predict 100,000 rows, 500 units": predict,
    "Forecast 10,000 steps, 500 units": forecast,
}

if __name__ == "__main__":
    main(
        Job(name, partial(job, "float32"), {"float64": partial(job, "float64")})
        for name, job in JOBS.items()
    )
