import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import echocast as ec

ESTIMATORS = [
    ec.ESN(20),
    ec.EnhancedESN_FAN(reservoir_size=20, fan_terms=1),
    ec.NGRC(k=2, p=1),
    ec.FeatureModel([ec.Polynomial(1), ec.Reservoir(5)]),
    ec.Reservoir(10),
    ec.Chain([ec.Reservoir(5), ec.Reservoir(4)]),
    ec.NGReservoir(),
    ec.Polynomial(),
    ec.Fourier(),
]


def expected_failures(estimator):
    failures = {"check_fit1d": "a 1-D array is a series"}
    if not isinstance(estimator, ec.Polynomial | ec.Fourier):
        for check in ("check_methods_subset_invariance", "check_methods_sample_order_invariance"):
            failures[check] = "rows have an order"
    return failures


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_pipelines_and_grid_search(lorenz):
    X, y = lorenz[:1500, :2], lorenz[:1500, 2]
    pipeline = make_pipeline(StandardScaler(), ec.Reservoir(60), Ridge(1e-6)).fit(X, y)
    assert pipeline.score(X, y) > 0.9
    search = GridSearchCV(ec.ESN(40), {"ridge_alpha": [1e5, 1e-4]}, cv=TimeSeriesSplit(3))
    for data in [(X, y), (X,)]:
        assert search.fit(*data).best_params_ == {"ridge_alpha": 1e-4}
        assert np.isfinite(search.best_estimator_.forecast(3)).all()
