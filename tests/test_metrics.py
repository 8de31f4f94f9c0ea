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
