"""`DirectForecaster` against a ridge on windows in NumPy, and its memory on 100 million rows."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import echocast as ec
from harness import Job, main
from speed_long import measure

LAGS, HORIZON, RIDGE = 720, 336, 1.0


def series(rows: int) -> np.ndarray:
    return np.sin(np.arange(rows) * np.pi / 12) + np.random.default_rng(0).normal(0, 0.3, rows)


def ours() -> Callable[[], object]:
    rows, model = series(200_000), ec.DirectForecaster(HORIZON, LAGS, RIDGE)
    return lambda: model.fit(rows).coef_


def on_windows() -> Callable[[], object]:
    """The same regression from one symmetric BLAS product."""
    rows = series(200_000)

    def fit() -> np.ndarray:
        windows = sliding_window_view(rows / rows.std(), LAGS + HORIZON)
        windows = windows - windows[:, :LAGS].mean(axis=1, keepdims=True)
        gram = windows.T @ windows
        return np.linalg.solve(gram[:LAGS, :LAGS] + RIDGE * np.eye(LAGS), gram[:LAGS, LAGS:])

    return fit


def from_disk(path: Path) -> None:
    piece = series(10**6)
    with path.open("wb") as file:
        for _ in range(100):
            piece.tofile(file)
    del piece
    rows = np.memmap(path, np.float64, "r")
    model = ec.DirectForecaster(HORIZON, LAGS, RIDGE)
    print("\n| Fit | Time | Rows a second | Added memory | Whole process |\n|---|---|---|---|---|")
    measure("10^8 rows on disk", len(rows), lambda: model.fit(rows))


if __name__ == "__main__":
    main([Job("200,000 rows, 720 lags, 336 steps", ours, {"NumPy": on_windows})])
    if len(sys.argv) == 1:
        with tempfile.TemporaryDirectory() as folder:
            from_disk(Path(folder) / "rows")
