import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import echocast as ec

pytest.importorskip("sktime")
from sktime.forecasting.model_evaluation import evaluate
from sktime.forecasting.model_selection import ForecastingGridSearchCV
from sktime.performance_metrics.forecasting import MeanAbsoluteError
from sktime.split import ExpandingWindowSplitter
from sktime.utils.estimator_checks import check_estimator

from echocast.sktime import EchocastForecaster

MODELS = [ec.AutoForecaster(), ec.DirectForecaster(6), ec.ESN(30), ec.NGRC()]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


def shop(rows=300):
    """Daily sales that follow the week and the price."""
    rng, days = np.random.default_rng(0), pd.date_range("2021-01-04", periods=rows)
    price = pd.DataFrame({"price": rng.uniform(1, 3, rows)}, days)
    sales = 100 + 20 * (days.day_of_week == 5) - 10 * price["price"] + rng.normal(0, 1, rows)
    return sales.rename("sales"), price


def test_sktimes_own_checks():
    results = check_estimator(EchocastForecaster, raise_exceptions=True, verbose=False)
    assert set(results.values()) == {"PASSED"}


@each_model
def test_forecasts_and_intervals_are_the_models_own(model):
    y, X = shop()
    own = clone(model).fit(y[:294], exog=X[:294]).forecast(6, exog=X[294:], level=80)
    adapter = EchocastForecaster(model).fit(y[:294], X[:294], fh=[2, 6])
    own, forecast = own.iloc[[1, 5]], adapter.predict(X=X[294:])
    assert forecast.index.equals(own.index)
    assert_array_equal(forecast, own["forecast"])
    bounds = adapter.predict_interval(X=X[294:], coverage=0.8)
    assert_allclose(bounds, own[["forecast-lo-80", "forecast-hi-80"]])


def test_quantiles_of_several_channels_keep_their_labels():
    y, _ = shop()
    y = pd.DataFrame({"small": y, "large": 1000 * y.to_numpy()[::-1]})
    own = ec.AutoForecaster().fit(y).forecast(3, quantiles=[0.1, 0.9])
    got = EchocastForecaster().fit(y).predict_quantiles([1, 2, 3], alpha=[0.9, 0.1])
    for name in y:
        assert_array_equal(got[name, 0.1], own[f"{name}-q-10"])
        assert_array_equal(got[name, 0.9], own[f"{name}-q-90"])


@each_model
def test_update_refits_or_follows(model):
    y, X = shop()
    fitted = clone(model).fit(y[:280], exog=X[:280])
    expected = {
        False: fitted.forecast(6, history=y[:294], exog=X),
        True: fitted.fit(y[:294], exog=X[:294]).forecast(6, exog=X[294:]),
    }
    for refit, own in expected.items():
        adapter = EchocastForecaster(model).fit(y[:280], X[:280])
        adapter.update(y[275:294], X[275:294], update_params=refit)
        assert_array_equal(adapter.predict(range(1, 7), X[294:]), own)


def test_a_model_without_regressors_says_so():
    y, X = shop()
    adapter = EchocastForecaster(ec.LRNN())
    assert not adapter.get_tag("capability:exogenous")
    forecast = adapter.fit(y[:294], X[:294]).predict([1, 2], X[294:])
    assert_array_equal(forecast, ec.LRNN().fit(y[:294]).forecast(2))


def test_evaluate_gives_the_scores_of_our_backtest():
    y, X = shop()
    folds = ExpandingWindowSplitter(range(1, 8), initial_window=279, step_length=7)
    scores = evaluate(
        EchocastForecaster(), folds, y, X, scoring=MeanAbsoluteError(), error_score="raise"
    )["test_MeanAbsoluteError"]
    own = ec.backtest(ec.AutoForecaster(), y, 7, 3, exog=X)
    assert_allclose(scores, np.abs(own.forecasts["AutoForecaster"] - own.actual).mean(axis=1))
    assert scores.max() < 2


def test_a_grid_search_reaches_the_models_arguments():
    y, X = shop()
    folds = ExpandingWindowSplitter(range(1, 8), initial_window=286, step_length=7)
    adapter = EchocastForecaster(ec.DirectForecaster(7, lags=14))
    search = ForecastingGridSearchCV(adapter, folds, {"model__ridge_alpha": [1e9, 1.0]})
    undated = (y + 10 * X["price"]).reset_index(drop=True)
    assert search.fit(undated).best_params_ == {"model__ridge_alpha": 1.0}
