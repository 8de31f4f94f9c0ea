"""Forecasters whose answers are known, for testing what surrounds a model."""

import numpy as np

from echocast.forecaster import Forecaster


class Drift(Forecaster):
    """The last row plus `slope` a step, plus the first regressor."""

    def __init__(self, slope=0.0, min_rows=2):
        self.slope, self.min_rows = slope, min_rows

    def fit(self, X, exog=None):
        if self._fit_in_groups(X, exog):
            return self
        series, exog, layout = self._read(X, exog)
        if len(series) < self.min_rows:
            raise ValueError(f"{self.min_rows} rows are needed")
        self.seen_ = np.array(series, dtype=float)
        drivers = None if exog is None else np.reshape(exog, (len(series), -1))
        self._remember(layout, self.seen_.reshape(len(series), -1), drivers)
        return self

    def update(self, rows):
        rows, _ = self._read_more(rows)
        self.seen_ = np.concatenate([self.seen_, rows])
        self._rows_appended += len(rows)
        return self

    def _forecast(self, horizon, history, exog):
        rows = self.seen_ if history is None else np.asarray(history)
        path = self.slope * np.arange(1.0, horizon + 1)[:, None]
        if exog is not None:
            path = path + np.asarray(exog)[..., -horizon:, :1]
        return rows[-1] + path[:, 0] if rows.ndim == 1 else rows[..., -1:, :] + path
