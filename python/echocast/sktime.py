"""Any echocast forecaster as a forecaster of sktime."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sktime.datatypes import update_data
from sktime.forecasting.base import BaseForecaster, ForecastingHorizon

from ._checks import Array
from .estimators.auto import AutoForecaster
from .forecaster import Forecaster


class EchocastForecaster(BaseForecaster):
    """Lets sktime's pipelines, tuners and `evaluate` drive an echocast model.

    The model sees the dates of `y`, and takes `X` as its regressors. sktime fits a copy on each
    series of a panel. `update` fits again on all rows; with `update_params=False`, the fitted
    model only follows them.

    Parameters
    ----------
    model : echocast forecaster, optional
        A clone of it is fitted. The default is `AutoForecaster()`.

    Attributes
    ----------
    model_ : echocast forecaster
        The fitted clone.

    Examples
    --------
    >>> import pandas as pd
    >>> from echocast.sktime import EchocastForecaster
    >>> months = pd.period_range("2020-01", periods=48, freq="M")
    >>> sales = pd.Series(100.0 + 10 * (months.month == 12), months)
    >>> EchocastForecaster().fit(sales).predict(fh=[11, 12]).round().tolist()
    [100.0, 110.0]
    """

    _tags: ClassVar = {
        "authors": "echocast",
        "maintainers": "echocast",
        "y_inner_mtype": "pd.DataFrame",
        "requires-fh-in-fit": False,
        "capability:multivariate": True,
        "capability:update": True,
        "capability:pred_int": True,
        "capability:insample": False,
        "capability:pred_int:insample": False,
        "capability:non_contiguous_X": False,
    }

    def __init__(self, model: Forecaster | None = None) -> None:
        self.model = model
        super().__init__()
        chosen = AutoForecaster if model is None else model
        abilities = {"exogenous": chosen._takes_exog, "missing_values": chosen._fills_gaps}
        self.set_tags(**{f"capability:{name}": has for name, has in abilities.items()})

    def _fit(self, y: pd.DataFrame, X: pd.DataFrame | None, fh: Any = None) -> Self:
        model = AutoForecaster() if self.model is None else clone(self.model)
        self.model_ = model.fit(y, exog=X)
        self._rows, self._regressors, self._is_fitted_on_all = y, X, True
        return self

    def _update(self, y: pd.DataFrame, X: Any = None, update_params: bool = True) -> Self:
        y = update_data(self._rows, y)
        X = None if self._regressors is None else update_data(self._regressors, X)
        if update_params:
            return self._fit(y, None if X is None else X.reindex(y.index))
        self._rows, self._regressors, self._is_fitted_on_all = y, X, False
        return self

    def _predict(self, fh: ForecastingHorizon, X: pd.DataFrame | None) -> pd.DataFrame:
        index = fh.to_absolute_index(self.cutoff)
        return pd.DataFrame(self._forecast(fh, X)[..., 0], index, self._rows.columns)

    def _predict_quantiles(self, fh: ForecastingHorizon, X: Any, alpha: Any) -> pd.DataFrame:
        rising, places = np.unique(alpha, return_inverse=True)
        values = self._forecast(fh, X, rising)[..., 1 + places].reshape(len(fh), -1)
        columns = self._get_columns("predict_quantiles", alpha=alpha)
        return pd.DataFrame(values, fh.to_absolute_index(self.cutoff), columns)

    def _forecast(self, fh: ForecastingHorizon, X: Any, quantiles: Any = None) -> Array:
        """The forecast and then each quantile, as (rows of `fh`, channels, 1 + quantiles)."""
        steps = fh.to_indexer(self.cutoff).to_numpy()
        horizon, history = int(steps.max()) + 1, self._rows.loc[: self.cutoff[0]]
        if self._is_fitted_on_all and len(history) == len(self._rows):
            history = None
        exog = None
        if self._regressors is not None:
            ahead = ForecastingHorizon(range(1, horizon + 1)).to_absolute_index(self.cutoff)
            known = update_data(self._regressors, X)
            exog = known.reindex(ahead if history is None else history.index.append(ahead))
        frame = self.model_.forecast(horizon, history=history, exog=exog, quantiles=quantiles)
        return frame.to_numpy().reshape(horizon, self._rows.shape[1], -1)[steps]

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """The arguments that sktime's `check_estimator` tries.

        Parameters
        ----------
        parameter_set : str, default="default"
            Ignored: there is only one set.

        Returns
        -------
        list of dict
            The arguments of each instance to check.
        """
        return [{}, {"model": AutoForecaster(season_length=2)}]
