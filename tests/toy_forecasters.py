"""A forecaster whose answers are known. Everything but these lines comes from the shell."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from echocast.core import Core
from echocast.forecaster import Forecaster


@dataclass
class Line(Core):
    slope: float
    last: np.ndarray = None
    kind = "line"

    def restart(self, history, threads):
        return self.changed(last=np.array([rows[-1:] for rows in history.rows], float))

    advance = refit = restart

    def generate(self, steps, future, threads):
        path = self.last + self.slope * np.arange(1.0, steps + 1)[:, None]
        return path + np.array(future)[..., :1] if future else path

    def to_state(self, training):
        return {"slope": self.slope, "last": self.last}

    @classmethod
    def from_state(cls, state):
        return cls(**state)


class Drift(Forecaster, BaseEstimator):
    """The last row plus `slope` a step, plus the first regressor."""

    _core_type = Line

    def __init__(self, slope=0.0, min_rows=2):
        self.slope, self.min_rows = slope, min_rows

    def _fit_core(self, data, threads):
        if min(data.lengths) < self.min_rows:
            raise ValueError(f"{self.min_rows} rows are needed")
        return Line(self.slope).restart(data, threads)
