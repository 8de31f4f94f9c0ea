"""Blends that move on from their training rows."""

import numpy as np
import pytest

from echocast._kernels import auto as kernel
from echocast.auto.blends import Blends, Settings
from echocast.sequences import Sequences

DRAWS = np.random.default_rng(0).uniform(-1, 1, kernel.draw_count)


def sequences(*series):
    return Sequences([x[:, None] for x in series])


def fit(*series, periods=(7,), hybrid=False):
    return Blends.fit(
        Settings(list(periods), False, True, True, hybrid, DRAWS), sequences(*series), 1
    )


def weekly(rows, seed=0):
    return 50 + 10 * (np.arange(rows) % 7 == 2) + np.random.default_rng(seed).normal(0, 0.3, rows)


def test_each_series_advances_by_its_own_rows_and_keeps_its_phase_past_the_window():
    y, ends = weekly(9100), [70, 73, 9001]
    moved = fit(y[:70], y[:70], y[:70]).advance(sequences(*(y[70:end] for end in ends)), 1)
    assert moved.history.lengths == [70, 73, 8000]
    forecasts = moved.generate(14, None, 1)
    np.testing.assert_allclose(forecasts[..., 0], [y[end : end + 14] for end in ends], atol=1.5)
    np.testing.assert_array_equal(forecasts[0], fit(y[:70]).generate(14, None, 1)[0])
    loaded = Blends.from_state(moved.to_state(True))
    np.testing.assert_array_equal(loaded.select([2]).generate(14, None, 1), forecasts[2:])


def test_rows_may_come_singly_or_together():
    y = weekly(80)
    singly = blends = fit(y[:70])
    for row in y[70:, None]:
        singly = singly.advance(sequences(row), 1)
    together = blends.advance(sequences(y[70:]), 1)
    np.testing.assert_array_equal(singly.generate(5, None, 1), together.generate(5, None, 1))
    with pytest.raises(ValueError, match="needed for 1 series, got 2"):
        blends.advance(sequences(y, y), 1)
