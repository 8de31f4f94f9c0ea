import numpy as np
import pandas as pd
import polars as pl
import pytest

from echocast import metrics


def test_values_worked_by_hand():
    assert metrics.nrmse([1, 3], [2, 4]) == 1
    assert metrics.nrmse([1, 3], [2, 4], reference=[0, 4]) == 0.5
    assert metrics.smape([1, 0], [3, 0]) == 50
    assert metrics.mase([5, 5], [6, 8], [0, 9, 4, 13], season_length=2) == 0.5
    truth = np.array([1.0, -1, 1, -1])
    off = np.array([0, 0.3, 0.5, 0])
    assert metrics.valid_prediction_time(truth, truth + off, dt=0.5, lyapunov_exponent=3) == 3
    assert metrics.valid_prediction_time(truth, truth) == 4


def test_a_column_and_a_flat_series_do_not_broadcast():
    assert metrics.smape(np.ones(3), np.ones((3, 1))) == 0
    with pytest.raises(ValueError, match="shape"):
        metrics.smape(np.ones(3), np.ones(4))
    with pytest.raises(ValueError, match="constant"):
        metrics.nrmse([2, 2], [1, 1])


def test_a_constant_that_rounding_gives_a_variance():
    for metric in (metrics.nrmse, metrics.valid_prediction_time):
        with pytest.raises(ValueError, match="constant"):
            metric(np.full(30, 0.1), np.zeros(30))


def test_frames_are_matched_by_name_and_date():
    truth = pd.DataFrame({"a": [1.0, 2, 4], "b": [9.0, 7, 8]}, pd.date_range("2024", periods=3))
    assert metrics.smape(truth, truth[["b", "a"]][::-1]) == 0
    assert metrics.smape(pl.from_pandas(truth), pl.from_pandas(truth[["b", "a"]])) == 0
    assert metrics.mase(truth.a, truth.a + 3, truth.a.iloc[[1, 0, 2]]) == 2
    assert metrics.nrmse(truth.a[1:], truth.a[:-1]) == metrics.nrmse([2, 4], [1, 2])


@pytest.mark.parametrize("times", [{"ds": [1, 2]}, {"day": pd.date_range("2024", periods=2)}])
def test_times_are_not_scored_as_values(times):
    frame = pl.from_pandas(pd.DataFrame(times | {"y": [1.0, 2]}))
    with pytest.raises(ValueError, match="only its columns of values"):
        metrics.smape(frame, frame)


@pytest.mark.parametrize("scale", [1e-300, 1e-200, 1e200, 1e299])
def test_units_do_not_matter(scale):
    truth, errors, train = np.random.default_rng(0).standard_normal((3, 200, 2))
    forecast = truth + np.linspace(0, 1, 200)[:, None] * errors

    def scores(truth, forecast, train):
        return [
            metrics.nrmse(truth, forecast),
            metrics.nrmse(truth, forecast, reference=train),
            metrics.smape(truth, forecast),
            metrics.mase(truth, forecast, train),
            metrics.valid_prediction_time(truth, forecast),
            metrics.statistics_distance(truth, forecast),
        ]

    expected = scores(truth, forecast, train)
    assert scores(scale * truth, scale * forecast, scale * train) == pytest.approx(expected)


def test_values_of_very_different_sizes():
    wave = np.tile([1.0, -1], 100)
    assert metrics.nrmse(wave, 1e200 * wave) == pytest.approx(1e200)
    assert metrics.statistics_distance(wave, 1e200 * wave) == pytest.approx(1e200)
    level = np.full(200, 1e200 / 3)
    assert metrics.nrmse(np.c_[wave, level], np.c_[1.5 * wave, level]) == pytest.approx(0.5)
    both = np.c_[1e-200 * wave, 1e200 * wave]
    assert metrics.valid_prediction_time(both, 1.3 * both) == 200


def test_a_missing_series_is_not_replaced_by_the_truth():
    with pytest.raises(ValueError, match="y_train must be a series"):
        metrics.mase([8, 10], [7, 11], None)
    with pytest.raises(ValueError, match="y_pred must be a series"):
        metrics.statistics_distance(np.arange(200), None)
