"""Any echocast forecaster as a model of statsforecast."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from ._checks import Array
from .estimators.auto import AutoForecaster
from .forecaster import Forecaster


class EchocastModel:
    """Stands in the `models` of a `StatsForecast`, with intervals and regressors.

    statsforecast hands each series over alone and without its dates. So give `season_length`, as
    its own models need, or the seasons are found from the values.

    Parameters
    ----------
    model : echocast forecaster, optional
        A clone of it is fitted on each series. The default is `AutoForecaster()`.
    alias : str, optional
        The name of its columns. The default is that of the model's class.

    Attributes
    ----------
    model_ : echocast forecaster
        The fitted clone.

    Examples
    --------
    >>> import numpy as np
    >>> import echocast as ec
    >>> from echocast.statsforecast import EchocastModel
    >>> sales = np.tile([10.0, 20.0, 30.0, 20.0], 12)
    >>> EchocastModel(ec.AutoForecaster(season_length=4)).forecast(sales, 3)["mean"].round()
    array([10., 20., 30.])
    """

    def __init__(self, model: Forecaster | None = None, alias: str | None = None) -> None:
        self.model = AutoForecaster() if model is None else model
        self.alias = alias or type(self.model).__name__
        self.uses_exog = self.model._takes_exog

    def __repr__(self) -> str:
        return self.alias

    def new(self) -> Self:
        """A copy to fit on another series.

        Returns
        -------
        EchocastModel
            A shallow copy.
        """
        return copy.copy(self)

    def fit(self, y: Array, X: Array | None = None) -> Self:
        """Fits a clone of the model on one series.

        Parameters
        ----------
        y : ndarray of shape (rows,)
            The series.
        X : ndarray of shape (rows, regressors), optional
            Its regressors. A model that takes none ignores them.

        Returns
        -------
        self
            The fitted adapter.
        """
        self.model_ = clone(self.model).fit(y, exog=X if self.uses_exog else None)
        return self

    def predict(self, h: int, X: Array | None = None, level: Any = None) -> dict[str, Array]:
        """Forecasts the series given to `fit`.

        Parameters
        ----------
        h : int
            The number of steps to forecast.
        X : ndarray of shape (h, regressors), optional
            The regressors for those steps.
        level : list of float, optional
            The coverage of prediction intervals, in percent.

        Returns
        -------
        dict of str to ndarray of shape (h,)
            The forecast under "mean", and its bounds under keys such as "lo-80".
        """
        return self._columns(h, None, X, level)

    def forecast(
        self,
        y: Array,
        h: int,
        X: Array | None = None,
        X_future: Array | None = None,
        level: Any = None,
        fitted: bool = False,
    ) -> dict[str, Array]:
        """Fits on `y` and forecasts it, without keeping the fit.

        Parameters
        ----------
        y : ndarray of shape (rows,)
            The series.
        h : int
            The number of steps to forecast.
        X : ndarray of shape (rows, regressors), optional
            The regressors for the rows of `y`.
        X_future : ndarray of shape (h, regressors), optional
            The regressors for the steps to forecast.
        level : list of float, optional
            The coverage of prediction intervals, in percent.
        fitted : bool, default=False
            True is an error, as the models give no in-sample values.

        Returns
        -------
        dict of str to ndarray of shape (h,)
            The forecast under "mean", and its bounds under keys such as "lo-80".
        """
        _refuse_fitted(fitted)
        return self.new().fit(y, X).predict(h, X_future, level)

    def forward(
        self,
        y: Array,
        h: int,
        X: Array | None = None,
        X_future: Array | None = None,
        level: Any = None,
        fitted: bool = False,
    ) -> dict[str, Array]:
        """Forecasts the rows after `y` with the fitted model, which is not fitted again.

        Parameters
        ----------
        y : ndarray of shape (rows,)
            The history to follow.
        h : int
            The number of steps to forecast.
        X : ndarray of shape (rows, regressors), optional
            The regressors for the rows of `y`.
        X_future : ndarray of shape (h, regressors), optional
            The regressors for the steps to forecast.
        level : list of float, optional
            The coverage of prediction intervals, in percent.
        fitted : bool, default=False
            True is an error, as the models give no in-sample values.

        Returns
        -------
        dict of str to ndarray of shape (h,)
            The forecast under "mean", and its bounds under keys such as "lo-80".
        """
        _refuse_fitted(fitted)
        known = [rows for rows in (X, X_future) if rows is not None]
        return self._columns(h, y, np.vstack(known) if known else None, level)

    def _columns(self, h: int, history: Any, exog: Any, level: Any) -> dict[str, Array]:
        exog, levels = exog if self.uses_exog else None, sorted(level or [])
        result = self.model_.forecast(h, history=history, exog=exog, level=levels)
        if not levels:
            return {"mean": result}
        # statsforecast names a bound by its level as the user wrote it, and lists the lowest first.
        bounds = [("lo", x) for x in levels[::-1]] + [("hi", x) for x in levels]
        return {"mean": result["forecast"]} | {
            f"{side}-{x}": result[f"forecast-{side}-{x:.10g}"] for side, x in bounds
        }


def _refuse_fitted(fitted: bool) -> None:
    if fitted:
        raise ValueError("echocast's models give no in-sample values; leave out fitted=True")
