import numpy as np
import pytest

import echocast as ec
import reference


@pytest.mark.parametrize("standardize", [True, False])
def test_coefficients_are_the_henon_map_in_its_own_units(standardize):
    model = ec.NGRC(k=1, p=2, standardize=standardize, ridge_alpha=0).fit(ec.datasets.henon(500))
    changes = {
        "1": [1, 0],
        "x": [-1, 0.3],
        "y": [1, -1],
        "x^2": [-1.4, 0],
        "x y": [0, 0],
        "y^2": [0, 0],
    }
    found = model.coefficients(["x", "y"])
    assert list(found) == list(changes)
    np.testing.assert_allclose(list(found.values()), list(changes.values()), atol=1e-10)


def test_it_learns_increments(lorenz):
    x = lorenz[:9000]
    features = reference.monomials((x - x.mean(axis=0)) / x.std(axis=0), 2, 1, [1, 2])
    readout = reference.ridge(features[1:-1], np.diff(x, axis=0)[1:], 5.0)
    np.testing.assert_allclose(
        ec.NGRC(ridge_alpha=5.0).fit(x).predict(x)[1:], (x + readout(features))[1:], atol=1e-9
    )


def test_without_a_constant_there_is_no_intercept(lorenz):
    X, y = lorenz[:300, :2], lorenz[:300, 2]
    features = reference.monomials(X, 1, 1, [1, 3])
    expected = np.linalg.solve(features.T @ features + 2 * np.eye(6), features.T @ y)
    model = ec.NGRC(1, 1, 3, include_constant=False, standardize=False, ridge_alpha=2).fit(X, y)
    np.testing.assert_allclose(model.coef_[0], expected, rtol=1e-7)
    assert model.intercept_ == 0


def test_it_infers_z_from_x_and_y(lorenz):
    x = lorenz[::2]
    model = ec.NGRC(k=4, s=5).fit(x[:2000, :2], x[:2000, 2])
    assert ec.metrics.nrmse(x[2000:3000, 2], model.predict(x[2000:3000, :2])) < 0.03


def test_degree_nine_forecasts_for_over_twenty_lyapunov_times():
    x = ec.datasets.lorenz63(11_000, 2**-6, max_step=2**-10)
    model = ec.NGRC(k=1, p=9, cumulative=True, ridge_alpha=0).fit(x[:8192])
    time = ec.metrics.valid_prediction_time(
        x[8192:], model.forecast(2808), dt=2**-6, lyapunov_exponent=0.9056
    )
    assert time > 20


def test_700_000_features_are_refused_with_the_count_and_the_bytes():
    with pytest.raises(ValueError, match=r"695,680 features would need [\d,]+ bytes"):
        ec.NGRC(k=4, p=3).fit(np.zeros((50, 40)))


def test_divergence_is_reported_with_its_step():
    growth = 1.05 ** np.arange(100)
    model = ec.NGRC(k=1, p=1, ridge_alpha=0).fit(growth)
    with pytest.warns(ec.DivergenceWarning, match="from step 22 "):  # 1.05^23 > 3
        model.forecast(50)
    with pytest.raises(ec.DivergenceError, match="step 22 "):
        model.forecast(20_000)
