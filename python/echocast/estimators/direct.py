"""Forecasts of all steps at once, from lags and from inputs that are known in advance."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from sklearn.base import BaseEstimator

from .._checks import Array, check_int, check_real, is_auto
from ..direct.choosing import Settings
from ..direct.core import Direct
from ..direct.lags import USUAL_LAGS, LagReadout
from ..forecaster import Forecaster
from ..panel import Failures
from ..sequences import Sequences

_MOST_LAGS, _MOST_STEPS = 1 << 13, 1 << 16  # 8,192 lags take half a GiB for their Gram matrix
_MOST_AUTOMATIC_LAGS = 2100  # a week of five-minute rows, and a little more


@dataclass(eq=False, repr=False)
class DirectForecaster(Forecaster, BaseEstimator):
    """Forecasts `horizon` steps at once, by a ridge regression on the last `lags` values.

    The last values minus their mean give the next values minus that mean. The weights are shared
    by all channels and by the series of a panel. They are trained on all rows, in constant memory.

    With dates or `exog`, a regression on those inputs, and on a reservoir that they drive, first
    explains what it can. It is kept only if it helps on held-out rows.

    Parameters
    ----------
    horizon : int
        The number of steps to learn. A shorter forecast is the first of them, and a longer one
        goes on from its own output. So does the forecast of a series too short to learn so many.
    lags : int or "auto", default="auto"
        How many past rows a forecast reads. "auto" chooses on held-out rows, from up to 720; more
        if the horizon or a season of the dates is longer.
    ridge_alpha : float or "auto", default="auto"
        The penalty on the lags' squared weights, for channels of unit variance. "auto" chooses it
        on held-out rows.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use, up to
        `OMP_NUM_THREADS`. Results do not depend on it.

    Attributes
    ----------
    lags_ : int
        The number of lags in use. After a regression on known inputs, they are of its residuals.
    ridge_alpha_ : float
        The penalty in use on those lags.
    coef_ : ndarray of shape (steps, lags)
        The weights of the last `lags_` values, oldest first. Each row sums to one.
    effects_ : list of str
        The groups of known inputs in use, for any series: "week", "year", "regressors", "flags"
        and "reservoir".
    n_features_in_ : int
        The number of channels seen in `fit`.
    report_ : DataReport
        What was filled in, averaged or left out. Only after a panel, or a frame that needed it.

    Examples
    --------
    >>> import numpy as np
    >>> import echocast as ec
    >>> load = 50 + 10 * np.sin(2 * np.pi * np.arange(960) / 24)  # 40 days of hours
    >>> ec.DirectForecaster(24).fit(load).forecast(24)[::6].round().tolist()
    [50.0, 60.0, 50.0, 40.0]
    """

    horizon: int
    lags: int | str = "auto"
    ridge_alpha: float | str = "auto"
    _: KW_ONLY
    n_jobs: int | None = None

    _core_type = Direct
    _pools_series = True

    lags_ = property(lambda self: self._readout.design.lags)
    ridge_alpha_ = property(lambda self: self._readout.design.ridge)

    @property
    def coef_(self) -> Array:
        return self._readout.weights(self.lags_)[::-1].T.copy()

    @property
    def effects_(self) -> list[str]:
        knowns = [member.known for member in self._core.members if member.known]
        return list(dict.fromkeys(name for known in knowns for name in known.penalties))

    @property
    def _core(self) -> Direct:
        return (self._partitions or [self])[0]._fitted().core

    @property
    def _readout(self) -> LagReadout:
        return self._core.readouts[-1]

    def _fit_core(self, data: Sequences, threads: int, forgetting: float | None = None) -> Direct:
        return Direct.fit(data, self._settings(data), False, forgetting, threads)

    def _fit_panel(self, data: Sequences, threads: int) -> tuple[Any, Failures]:
        return Direct.fit(data, self._settings(data), True, None, threads), {}

    def _settings(self, data: Sequences) -> Settings:
        horizon = check_int("horizon", self.horizon, 1, _MOST_STEPS)
        lags = None if is_auto(self.lags) else check_int("lags", self.lags, 1, _MOST_LAGS)
        ridge = None if is_auto(self.ridge_alpha) else check_real("ridge_alpha", self.ridge_alpha)
        seasons = data.timeline.seasons if data.timeline else []
        # A twenty-fifth more than a season shows how the last rows differ from a season ago.
        wanted = [
            own for season in seasons if (own := season + season // 25) <= _MOST_AUTOMATIC_LAGS
        ]
        most = max(USUAL_LAGS, min(horizon, _MOST_AUTOMATIC_LAGS), *wanted)
        return Settings(horizon, lags, ridge, most)
