import numpy as np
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
