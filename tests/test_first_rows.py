"""Outputs are good from the first row, wherever a sequence starts."""

import numpy as np
import pytest
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

import echocast as ec


@pytest.mark.parametrize(("rows", "seed"), [(4000, 0), (1500, 1), (2500, 2)])
def test_narma_is_sensible_on_its_own_training_rows(rows, seed):
    u, y = ec.datasets.narma(rows + 1000, random_state=seed)
    model = ec.ESN(random_state=seed).fit(u[:rows], y[:rows])
    for start in 0, 1, 777:
        outputs = model.predict(u[start:rows])
        assert -0.2 < outputs.min() < outputs.max() < 1.2
        assert (
            model.score(u[start:rows], y[start:rows]) > model.score(u[rows:], y[rows:]) - 400 / rows
        )


@pytest.mark.parametrize("rows", [2000, 5000])
def test_a_grid_search_with_default_folds_picks_a_good_ridge(lorenz, rows):
    x, ridges = lorenz[: rows + 1000, 0], [1e-10, 1e-6, 1e-2, 100]
    best = GridSearchCV(ec.ESN(100), {"ridge_alpha": ridges}).fit(x[:rows]).best_estimator_
    assert best.ridge_alpha < 1
    assert best.score(x[rows:]) > 0.9999


def test_cross_validation_of_a_linear_network(lorenz):
    assert cross_val_score(ec.LRNN(), ec.datasets.mso(1000, 2)).min() > 0.9
    assert cross_val_score(ec.LRNN(), lorenz[:2000, 0]).min() > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_pipeline_on_the_rows_after_training(seed):
    u, y = ec.datasets.narma(4000, random_state=seed)
    model = make_pipeline(ec.Reservoir(100), ec.ESN(100)).fit(u[:3000, None], y[:3000])
    outputs = model.predict(u[3000:, None])
    assert r2_score(y[3000:], outputs) > 0.75
    # The first stage starts afresh, so for some rows it gives the second unfamiliar inputs.
    assert r2_score(y[3030:], outputs[30:]) > r2_score(y[3200:], outputs[200:]) - 0.02


@pytest.mark.parametrize(
    "model", [ec.ESN(), ec.ESN(100, ridge_alpha=1e-9), ec.NGRC(), ec.LRNN()], ids=repr
)
@pytest.mark.parametrize("channels", [1, 3])
def test_any_start_errs_little_more_than_persistence(lorenz, model, channels):
    series = lorenz[:, :channels]
    model.fit(series[:3000])
    for start in [0, 3000, *range(5000, 9000, 200)]:
        rows = series[start : start + 301]
        errors = np.abs(model.predict(rows[:-1]) - rows[1:]) / series.std(axis=0)
        assert errors.max() < 2.5
        assert errors[100:].max() < 0.2


@pytest.mark.parametrize(
    "model", [ec.ESN(100), ec.EnhancedESN_FAN(), ec.NGRC(), ec.LRNN()], ids=repr
)
def test_rounding_the_rows_moves_the_outputs_by_rounding(lorenz, model):
    x = lorenz[:2000, 0] + np.random.default_rng(0).normal(0, 0.01, 2000)
    model.fit(x)
    for rows, steps in (x[:50], None), (x[-3:], 5):
        for rounded in rows.astype(np.float32), np.nextafter(rows, np.inf):
            np.testing.assert_allclose(
                model.predict(rounded, steps), model.predict(rows, steps), atol=1e-3
            )


def test_a_rounded_y_is_still_the_next_row(lorenz):
    model = ec.NGRC().fit(lorenz[:999], lorenz[1:1000].astype(np.float32))
    np.testing.assert_allclose(model.forecast(3, level=80)["forecast"], lorenz[1000:1003], atol=0.1)


@pytest.mark.parametrize("passed", [1, 20, 100])
def test_intervals_follow_the_rows_that_were_learned_last(passed):
    time = np.arange(2000)
    x = np.sin(time / 5) + np.random.default_rng(0).normal(size=2000) * np.where(
        time < 1000, 0.01, 0.2
    )
    model = ec.ESN(50, ridge_alpha=1).fit(x[:900]).update(x[900 : 900 + passed])
    result = model.partial_fit(x[900 + passed :]).forecast(1, level=80)
    assert 0.4 < result["forecast-hi-80"][0] - result["forecast-lo-80"][0] < 1.2
