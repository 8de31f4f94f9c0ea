"""Models without a filter step over missing values along their own predictions."""

import copy

import numpy as np
import pandas as pd
import pytest

import echocast as ec

SERIES = ec.datasets.lorenz63(4000)
TRAIN, LATER = SERIES[:2000], SERIES[2000:]
MODELS = [ec.ESN(80, ridge_alpha=1e-6), ec.NGRC(ridge_alpha=1e-6), ec.ESN(80)]


@pytest.fixture(scope="module", params=MODELS, ids=str)
def fitted(request):
    return request.param.fit(TRAIN)


def test_a_missing_value_is_the_prediction_of_it(fitted):
    model, twin = copy.deepcopy(fitted), copy.deepcopy(fitted)
    predicted = twin.forecast(1)[0]
    for row in LATER[:12] * np.resize([[1, 1, 1], [np.nan] * 3, [1, np.nan, 1]], (12, 3)):
        predicted = twin.step(np.where(np.isnan(row), predicted, row))
        np.testing.assert_allclose(model.step(row), predicted, atol=1e-3)
    np.testing.assert_allclose(model.forecast(5), twin.forecast(5), atol=1e-2)


def test_a_history_that_ends_in_a_gap_goes_on_with_the_forecast(fitted):
    history = np.vstack([np.full((5, 3), np.nan), LATER[:500], np.full((10, 3), np.nan)])
    given, expected = history.copy(), fitted.forecast(15, history=LATER[:500])[10:]
    np.testing.assert_allclose(fitted.forecast(5, history=history), expected, atol=1e-4)
    np.testing.assert_allclose(
        fitted.predict(expected[:1], history=history), expected[1:2], atol=1e-4
    )
    np.testing.assert_array_equal(history, given)


def test_holes_from_the_first_row_on_do_not_derail_a_model():
    model, histories = ec.ESN().fit(TRAIN), LATER[:1600].reshape(8, 200, 3).copy()
    histories[np.random.default_rng(0).random(histories.shape) < 0.2] = np.nan
    histories[:, 0, 1] = histories[:, 2::7] = np.nan
    truth = [LATER[at : at + 20] for at in range(200, 1601, 200)]
    np.testing.assert_allclose(model.forecast(20, history=histories), truth, atol=0.01)


def test_regressors_and_a_baseline_go_through_a_gap():
    random = np.random.default_rng(0)
    exog = random.normal(size=700)
    sales = 100 + random.normal(1, size=700).cumsum() + 30 * (np.arange(700) % 7 > 4) + 5 * exog
    model = ec.ESN(30).fit(sales[:600], exog=exog[:600])
    assert model.baseline_
    history = np.r_[sales[:600], [np.nan] * 9]
    expected = model.forecast(14, exog=exog[600:614])
    np.testing.assert_allclose(
        model.forecast(5, history=history, exog=exog[:614]), expected[9:], atol=0.5
    )
    assert model.step(np.nan, exog[600:602]) == pytest.approx(expected[1])


def test_a_separate_y_is_predicted_through_a_hole():
    model = ec.ESN(80, ridge_alpha=1e-6).fit(TRAIN[:, :2], TRAIN[:, 2])
    expected = model.predict(LATER[:1, :2])[0]
    assert model.step([np.nan, np.nan]) == pytest.approx(expected, abs=0.1)


def test_a_row_of_a_frame_may_have_holes():
    frame = pd.DataFrame(SERIES, columns=list("xyz"))
    model = ec.ESN(80, ridge_alpha=1e-6).fit(frame[:2000])
    np.testing.assert_allclose(model.step(frame.iloc[2000] * [1, np.nan, 1]), LATER[1], atol=0.1)


def test_a_dated_history_may_have_holes_and_absent_dates(fitted):
    rows = LATER[:300].copy()
    rows[280:284] = rows[290, 1] = rows[-1] = np.nan
    frame = pd.DataFrame(rows, pd.date_range("2024", periods=300, freq="h"), list("xyz"))
    forecast = fitted.forecast(5, history=frame.drop(frame.index[280:283]))
    np.testing.assert_array_equal(forecast[list("xyz")], fitted.forecast(5, history=rows))
    assert forecast.index[0] == frame.index[-1] + pd.Timedelta(hours=1)


def test_a_history_needs_a_value(fitted):
    with pytest.raises(ValueError, match="history has no values"):
        fitted.forecast(1, history=np.full((50, 3), np.nan))
    with pytest.raises(ValueError, match="infinity at row 1, column 2"):
        fitted.forecast(1, history=[[np.nan, 0, 0], [0, 0, np.inf]])


def test_a_run_through_a_gap_that_diverges_is_reported():
    model = ec.FeatureModel([ec.Polynomial(1)], ridge_alpha=1e-9).fit(1.1 ** np.arange(50))
    with pytest.raises(ec.DivergenceError):
        model.forecast(1, history=np.r_[1.1 ** np.arange(50), [np.nan] * 10_000])
